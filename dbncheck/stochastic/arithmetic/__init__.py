"""Arithmetic on quantities: bounds on its value, and the trace of a comparison."""
