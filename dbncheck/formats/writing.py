"""What the writers share. `convert` reads each result back, so a writer need not list what it cannot hold."""

from fractions import Fraction
from math import prod
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.model.entries import Number, Row, ends_of
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.numbers import spell_number
from dbncheck.model.rows import map_rows
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.unrolling import unrolled


class Written(NamedTuple):
    text: str
    time_pattern: str | None = None  # what reads it back, where that is not the format's own business


def decimal(number: Fraction) -> str:
    """Exact where a decimal can be, and otherwise to the precision of a double."""
    text = spell_number(number)
    return repr(float(number)) if "/" in text else text


def flattened(model: Model, pattern: str) -> tuple[Model, str]:
    """A plain network that folds back into the model, and the time pattern that folds it."""
    if not model.dynamic:
        return model, "none"
    slices = model.opening + 1
    if model.opening > 2 or model.replaced:
        slices += 1  # to confirm that the step repeats
    return unrolled(model, slices, pattern, all_terminals=True), pattern


def table_parents(model: Model, name: str, time: int) -> list[Parent]:
    table = model.find_table(name, time)
    return list(table.parents) if table else model.parents(name, time)


def rows_or_placeholder(model: Model, name: str, time: int, parents: list[Parent]) -> tuple[list[Row], bool]:
    """A table with its parents in the given order, and whether it is a uniform one that stands for a missing one."""
    count = prod(len(model.states[parent]) for parent, _ in parents)
    width = len(model.states[name])
    if not width or width * count > limits.TABLE_CELLS:
        cause = f"more cells than the limit of {limits.TABLE_CELLS:,}" if width else "no discrete states"
        raise model.error(f"this format needs a table for `{name}`, which would have {cause}", "write .dbn or .dot")
    table = model.find_table(name, time)
    if table is None:
        return [(Fraction(1, width),) * width] * count, True
    rows = nearest_rows(table)
    return [rows[place] for place in table.row_order(parents)], False


def nearest_rows(table: Table) -> list[Row]:
    """An irrational entry becomes the decimal that its float prints as."""

    def nearest(number: Number) -> Fraction:
        return number if isinstance(number, Fraction) else Fraction(repr(float(ends_of(number).low)))

    return map_rows(lambda row: tuple(map(nearest, row)), table.numbers)
