"""What a model leaves open, and the closed models that fill it in."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import NamedTuple, cast

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.source import Position, Source
from dbncheck.base.text import listing
from dbncheck.model.entries import Number, OpenRow, Row, are_rational, ends_of
from dbncheck.model.formulas.divorcing import is_hidden_name
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.formulas.reals import Interval
from dbncheck.model.rows import map_rows
from dbncheck.model.tables import DerivedTable, Table
from dbncheck.model.template import STEP, Model

_WORDS = "the start of", "the table of", "the intervals of", "the policy of"
_ZERO, _ONE = Fraction(0), Fraction(1)


class RowRange(NamedTuple):
    """The distributions whose entries lie between these. Make one with `of`, so that each end is attained."""

    low: Row
    high: Row

    @classmethod
    def of(cls, low: Row, high: Row) -> RowRange:
        spare, excess = 1 - sum(low), sum(high) - 1
        pairs = list(zip(low, high, strict=True))
        return cls(tuple(max(a, b - excess) for a, b in pairs), tuple(min(b, a + spare) for a, b in pairs))

    @property
    def widths(self) -> Row:
        return tuple(high - low for low, high in zip(self.low, self.high, strict=True))

    @property
    def middle(self) -> Row:
        """It is positive wherever any of the distributions is."""
        fraction = (1 - sum(self.low)) / (sum(self.widths) or _ONE)
        return tuple(low + fraction * width for low, width in zip(self.low, self.widths, strict=True))

    def contains(self, row: Row) -> bool:
        ends = zip(self.low, row, self.high, strict=False)
        return len(row) == len(self.low) and sum(row) == 1 and all(low <= entry <= high for low, entry, high in ends)

    def best(self, values: Sequence[float]) -> Row:
        """The distribution under which the mean of these is greatest."""
        row, spare, widths = list(self.low), 1 - sum(self.low), self.widths
        for state in sorted(range(len(row)), key=lambda state: -values[state]):
            row[state] += min(spare, widths[state])
            spare -= min(spare, widths[state])
        return tuple(row)

    def cut(self, state: int, low: Fraction, high: Fraction) -> RowRange:
        """With narrower ends for one entry."""
        return self.of(
            (*self.low[:state], low, *self.low[state + 1 :]), (*self.high[:state], high, *self.high[state + 1 :])
        )


def middles(ranges: Sequence[RowRange]) -> list[Row]:
    return map_rows(lambda row: row.middle, ranges)


def as_ranges(rows: Sequence[tuple[Number, ...]]) -> list[RowRange]:
    """An irrational entry has the range of its bounds."""
    return map_rows(lambda row: RowRange(*[cast(Row, row)] * 2) if are_rational(row) else _range_of(row), rows)


def _range_of(row: OpenRow) -> RowRange:
    return RowRange.of(*zip(*map(ends_of, row), strict=True))


class Openness(Enum):
    INTERVALS, MISSING, DECISION = range(3)


@dataclass(frozen=True, eq=False)
class UncertainTable:
    """One table that a completion chooses.

    It serves these `places`: slices, or STEP. A decision's is chosen anew in each.
    """

    name: str
    kind: Openness
    places: tuple[int, ...]
    parents: tuple[Parent, ...]
    rows: tuple[RowRange, ...]
    position: Position

    def table(self, model: Model, rows: Iterable[Row]) -> Table:
        return DerivedTable(self.name, self.parents, model.states, list(rows), self.position)

    @cached_property
    def middle(self) -> list[Row]:
        return middles(self.rows)


Choice = tuple[UncertainTable, int | None]  # a table; or a decision's in one slice
Completion = Mapping[Choice, Sequence[Row]]


def uncertain_tables(model: Model) -> list[UncertainTable]:
    """Tables that cannot be used, or that would be too large, are left out: they stay errors."""
    places: dict[Table | tuple[str, int], list[int]] = {}
    for name, time in model.places():
        late = time == model.opening and name not in model.is_static
        table = model.find_table(name, time)
        if table and _has_intervals(table):
            places.setdefault(table, []).append(STEP if late else time)
        elif model.is_free(name, time):
            like_the_step = time and model.is_free(name, model.opening) and (name, time) not in model.replaced
            as_step = like_the_step and model.parents(name, time) == model.parents(name, model.opening)
            places.setdefault((name, STEP if late or as_step else time), []).append(STEP if late else time)
    found = [
        _within(key, times) if isinstance(key, Table) else _free(model, key[0], times) for key, times in places.items()
    ]
    return [uncertain for uncertain in found if uncertain]


def _has_intervals(table: Table) -> bool:
    try:
        return not (table.is_compact or table.is_utility) and table.is_open
    except InputError:
        return False


def _within(table: Table, places: list[int]) -> UncertainTable:
    rows = tuple(map_rows(_range_of, table.entries))
    return UncertainTable(table.name, Openness.INTERVALS, tuple(places), table.parents, rows, table.position)


def _free(model: Model, name: str, places: list[int]) -> UncertainTable | None:
    parents, width = model.parents(name, model.opening if places[-1] == STEP else places[-1]), len(model.states[name])
    count = prod(len(model.states[parent]) for parent, _ in parents)
    if count * width > limits.WRITTEN_CELLS:
        return None
    kind = Openness.DECISION if name in model.decisions else Openness.MISSING
    rows = (RowRange.of((_ZERO,) * width, (_ONE,) * width),) * count
    return UncertainTable(name, kind, tuple(places), tuple(parents), rows, Position(Source(model.file)))


def completed(model: Model, open_tables: Sequence[UncertainTable], chosen: Completion) -> Model:
    """A table that is not chosen gets its middle."""
    tables = dict(model.tables)
    for uncertain in open_tables:
        table = uncertain.table(model, chosen.get((uncertain, None), uncertain.middle))
        tables |= {(uncertain.name, place): table for place in uncertain.places}
    for (uncertain, time), rows in chosen.items():
        if time is not None:
            tables[uncertain.name, time] = uncertain.table(model, rows)
    closed = {uncertain.name for uncertain in open_tables}
    return replace(model, tables=tables, decisions=tuple(name for name in model.decisions if name not in closed))


def is_completion(closed: Model, model: Model) -> bool:
    """Whether the closed model's tables are the model's own, or lie in its open ones. A search may propose anything."""
    if model.chain:
        return closed.chain is not None and is_completion(closed.chain, model.chain)
    if closed.states != model.states:
        return False
    open_at = {
        (uncertain.name, place): uncertain for uncertain in uncertain_tables(model) for place in uncertain.places
    }
    chosen: dict[UncertainTable, list[Row]] = {}

    def is_allowed(name: str, time: int) -> bool:
        table, uncertain = closed.find_table(name, time), open_at.get((name, STEP if time >= model.opening else time))
        if uncertain is None or table is None:
            return table is model.find_table(name, time)
        if not set(table.parents) <= set(uncertain.parents):
            return False
        rows = table.ordered_rows(uncertain.parents)
        if uncertain in chosen and uncertain.kind != Openness.DECISION:
            return rows == chosen[uncertain]
        chosen[uncertain] = rows
        # A large table repeats a few row objects, and comparing fractions is slow.
        distinct = {(id(ranges), id(row)): (ranges, row) for ranges, row in zip(uncertain.rows, rows, strict=True)}
        return all(ranges.contains(row) for ranges, row in distinct.values())

    return all(is_allowed(name, time) for name, time in (*model.places(), *closed.places()))


def middle_of(model: Model) -> Model:
    """The completion in which all is possible that is so in any."""
    open_tables = uncertain_tables(model)
    return completed(model, open_tables, {}) if open_tables else model


def open_parts(model: Model) -> tuple[str, ...]:
    """In words, such as `the policy of Action`."""
    groups: dict[str, dict[str, None]] = {words: {} for words in _WORDS}
    for uncertain in uncertain_tables(model):
        table = model.tables.get((uncertain.name, uncertain.places[0]))
        if not (is_hidden_name(uncertain.name) or (table and table.unknowns and not table.is_varied)):
            groups[_words(model, uncertain)][spell(uncertain.name)] = None
    groups["the value of"] = dict.fromkeys(map(spell, unknowns_of(model)))
    return tuple(f"{words} {listing(names, 12)}" for words, names in groups.items() if names)


def unknowns_of(model: Model, names: Collection[str] | None = None) -> list[str]:
    """The unknown parameters in the tables of these variables, or of all."""
    if not model.unknowns:
        return []
    tables = {table for (name, _), table in model.tables.items() if names is None or name in names}
    used = {name for table in tables for name in table.unknowns if isinstance(model.parameter(name), Interval)}
    return [name for name in model.unknowns if name in used]


def _words(model: Model, uncertain: UncertainTable) -> str:
    start, table, intervals, policy = _WORDS
    if uncertain.kind == Openness.MISSING:
        return start if model.dynamic and uncertain.places == (0,) else table
    return intervals if uncertain.kind == Openness.INTERVALS else policy


def given_names(model: Model, parents: Iterable[Parent], setting: Iterable[str]) -> dict[str, str]:
    """A row's parents and their states, for people to read."""
    names = (model.reference(name, lag, brackets=True) if lag else spell(name) for name, lag in parents)
    return dict(zip(names, setting, strict=True))
