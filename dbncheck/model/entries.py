"""The entries of a table, each a rational, an irrational or an interval, and rows of them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, cast

from dbncheck.base.budget import OutOfReach
from dbncheck.model.formulas.reals import (
    Interval,
    Irrational,
    Real,
    ends,
    signs,
)
from dbncheck.model.formulas.text import as_expression, expression_text
from dbncheck.model.numbers import spell_number

Row = tuple[Fraction, ...]


Number = Fraction | Irrational


class NotRational(OutOfReach):
    """A method needs exact numbers."""


class Between(NamedTuple):
    """An interval in place of a table's number."""

    low: Fraction
    high: Fraction

    def __str__(self) -> str:
        return f"[{spell_number(self.low)}, {spell_number(self.high)}]"


OpenRow = tuple[Number | Between, ...]


SparseRow = tuple[tuple[int, Number | Between], ...]  # the states that are possible, each with its entry


_ZERO, _ONE = Fraction(0), Fraction(1)


def ends_of(entry: Number | Between) -> Between:
    if isinstance(entry, Irrational):
        return Between(*map(Fraction, ends(entry)))
    return entry if isinstance(entry, Between) else Between(entry, entry)


def are_rational(numbers: Iterable[Number]) -> bool:
    return not any(isinstance(number, Irrational) for number in numbers)


def rationals(numbers: Sequence[Number]) -> Sequence[Fraction]:
    if not are_rational(numbers):
        raise NotRational("that takes exact numbers, and an entry of a table is irrational")
    return cast(Sequence[Fraction], numbers)


def as_entry(number: Real, most: int | None = None) -> Number | Between:
    """What depends on unknown parameters becomes an interval. `most` is a bound that it is known to keep."""
    if isinstance(number, Interval):
        return Between(Fraction(number.low), Fraction(number.high if most is None else min(number.high, most)))
    if isinstance(number, Irrational):
        return Fraction(0) if most is None and signs(number) == range(1) else number
    return number if isinstance(number, Fraction) else _ONE if number == 1 else Fraction(number)


def dense_row(row: SparseRow, width: int) -> OpenRow:
    """A utility has no states, and one number."""
    entries: list[Number | Between] = [_ZERO] * max(1, width)
    for state, entry in row:
        entries[state] = entry
    return tuple(entries)


def spell_entry(entry: Number | Between) -> str:
    if isinstance(entry, Irrational):
        return expression_text(as_expression(entry))
    return str(entry) if isinstance(entry, Between) else spell_number(entry)


def point_mass(index: int, width: int) -> Row:
    return (_ZERO,) * index + (_ONE,) + (_ZERO,) * (width - index - 1)
