"""Formulas: their syntax, their meaning, and the tables that they stand for."""
