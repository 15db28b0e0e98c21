"""Conditional probability tables: exact, and read only when something needs their numbers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from math import prod
from typing import Any, cast

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position
from dbncheck.base.text import counted
from dbncheck.model.distributions import mended
from dbncheck.model.entries import (
    Between,
    Number,
    OpenRow,
    Row,
    as_entry,
    dense_row,
    ends_of,
    rationals,
)
from dbncheck.model.formulas.evaluation import constant, distribution
from dbncheck.model.formulas.expressions import REST, Expression
from dbncheck.model.formulas.expressions import Parent as Parent
from dbncheck.model.formulas.reals import (
    Enclosed,
    Irrational,
    Undecided,
    Undefined,
    precision,
)
from dbncheck.model.formulas.text import meaning_text
from dbncheck.model.layouts import RawRows
from dbncheck.model.numbers import as_number
from dbncheck.model.rows import distinct_rows, map_rows

States = Mapping[str, tuple[str, ...]]


class NoStates(tuple[str, ...]):
    """The states of a variable of which a file gives only the edges. It may be continuous, and is no utility."""


NO_STATES = NoStates()


class UnreadTable(InputError):
    """A table of a kind that is not read. `definition` is its text, by which two versions can still be compared."""

    definition: str | None = None


class OpenPart(InputError):
    """One number was asked for where the model leaves a choice: an interval, a missing table or a decision."""


def has_formulas(row: Sequence[object]) -> bool:
    """Then all its entries are expressions, or pairs of them."""
    return any(isinstance(entry[0] if isinstance(entry, tuple) and entry else entry, Expression) for entry in row[:1])


def _comparable(entry: object) -> object:
    if isinstance(entry, tuple):
        return tuple(map(_comparable, entry))
    return meaning_text(entry) if isinstance(entry, Expression) else entry


def _with_rest(given: list[Any], rest: int | None) -> tuple[object, ...]:
    """For a row with intervals."""
    pairs = [entry if isinstance(entry, tuple) else (entry, entry) for entry in given]
    if any(isinstance(end, Enclosed) for pair in pairs for end in pair):
        raise Undefined("beside an interval, an entry is irrational or unknown", "give it an interval of its own")
    if rest is not None:
        lows, highs = zip(*pairs, strict=True)
        pairs.insert(rest, (max(0, 1 - sum(highs)), max(0, 1 - sum(lows))))
    return tuple(Fraction(low) if low == high else (Fraction(low), Fraction(high)) for low, high in pairs)


def _read_entry(written: object) -> Fraction | Between:
    if not isinstance(written, tuple):
        return as_number(written)
    if len(written) != 2:
        raise InputError("an interval needs two ends", "write [0.9, 0.99]")
    return Between(*map(as_number, written))


def unusable(reason: str, definition: str | None = None) -> RawRows:
    """In place of rows that are no discrete probabilities."""
    fault = UnreadTable(reason, "replace it with a plain table; `dsep` and `reaches` need no tables")
    fault.definition = definition
    raise fault


def unread(kind: str, definition: str | None = None) -> RawRows:
    """The same for a table that a file may rightly hold."""
    return unusable(f"dbncheck does not read {kind}", definition)


class Table:
    """The distribution of `name` given `parents`: one row for each setting of them, the last parent changing fastest.

    A variable with no states is a utility, and each of its rows is one number.
    """

    may_have_formulas = False  # a reader says so, and no other table is searched for them

    def __init__(
        self,
        name: str,
        parents: Sequence[Parent],
        states: States,
        read: Callable[[], RawRows],
        position: Position,
        cells: Budget | None = None,
    ) -> None:
        """`cells` counts for all the tables of a model, since a few rows with `*` can stand for millions."""
        self.name, self.parents, self.position = name, tuple(parents), position
        self._rescaled = False
        self._original: Table | None = None  # of one that is varied
        self.states, self._read, self._cells = states, read, cells

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each parent, then of the variable itself."""
        return (*(len(self.states[parent]) for parent, _ in self.parents), len(self.states[self.name]))

    @property
    def is_utility(self) -> bool:
        return not self.shape[-1]

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return prod(self.shape[:-1]) * max(1, self.shape[-1])

    def settings(self) -> Iterable[tuple[str, ...]]:
        """The parents' states, row by row."""
        return product(*(self.states[parent] for parent, _ in self.parents))

    @cached_property
    def rows(self) -> list[Row]:
        """The entries of a table that has only rationals. Raises OutOfReach for an irrational one."""
        for row in distinct_rows(self.numbers):
            rationals(row)
        return cast(list[Row], self.numbers)

    @cached_property
    def numbers(self) -> list[tuple[Number, ...]]:
        """The entries of a table that has no interval."""
        if self.is_open:
            hint = (
                "this needs one number for each entry: drop --vary, replace the intervals, or --set unknown parameters"
            )
            raise self.position.error(f"the table of `{self.name}` has intervals", hint).as_a(OpenPart)
        return cast(list[tuple[Number, ...]], self.entries)

    @property
    def is_deterministic(self) -> bool:
        return all(1 in row for row in distinct_rows(self.numbers))

    @cached_property
    def is_open(self) -> bool:
        return any(isinstance(entry, Between) for row in distinct_rows(self.entries) for entry in row)

    @cached_property
    def entries(self) -> list[OpenRow]:
        """Distributions sum to exactly 1, or can.

        Raises InputError, naming the variable, where the table is unusable.
        """
        try:
            return self._checked_rows()
        except OpenPart, Undefined, Undecided:
            raise
        except InputError as fault:
            preamble = f"the table of `{self.name}` cannot be used: "  # a varied table has it from the original
            message = preamble + fault.message.removeprefix(preamble)
            if fault.line:
                raise InputError(message, fault.hint, fault.file, fault.line, fault.column, fault.excerpt).as_a(
                    type(fault)
                ) from None
            hint = fault.hint or "correct it; `dsep` and `reaches` need no tables"
            raise self.position.error(message, hint).as_a(type(fault)) from None

    @property
    def is_compact(self) -> bool:
        """Whether it is a formula that is never written out as rows, unless a command needs them."""
        return False

    @property
    def expressions(self) -> list[Expression]:
        """The formulas among its entries."""
        if self._original:
            return self._original.expressions
        if not self.may_have_formulas:
            return []
        try:
            entries = [entry for row in distinct_rows(self.written_rows()) for entry in row or ()]
        except InputError:
            return []
        parts = (part for entry in entries for part in (entry if isinstance(entry, tuple) else [entry]))
        return [part for part in parts if isinstance(part, Expression)]

    @property
    def unknowns(self) -> list[str]:
        """The unknown parameters that it depends on."""
        return [name for each in self.expressions for name in each.names_of("unknown")]

    def written_rows(self) -> RawRows:
        return self._read() if prod(self.shape[:-1]) <= limits.TABLE_CELLS else ()

    @property
    def is_varied(self) -> bool:
        return self._original is not None

    @property
    def rescaled(self) -> bool:
        """Whether a row missed 1 as it was written. This reads the table."""
        return bool(self.entries) and self._rescaled

    def as_written(self) -> object:
        """What the file says, usable or not: equal for equal tables. None where even that cannot be read."""
        if prod(self.shape[:-1]) > limits.TABLE_CELLS:
            return None
        try:
            return [row and list(map(_comparable, row)) for row in self._read()]
        except UnreadTable as fault:
            return fault.definition
        except InputError:
            return None

    def ordered_rows(self, parents: Sequence[Parent]) -> list[Row]:
        return [self.rows[place] for place in self.row_order(parents)]

    def row_order(self, parents: Sequence[Parent]) -> list[int]:
        """The places of the rows for another order of its parents, among which may be some that make no difference."""
        strides = {parent: prod(self.shape[position + 1 : -1]) for position, parent in enumerate(self.parents)}
        places = [0]
        for parent in parents:
            states = range(len(self.states[parent[0]]))
            places = [place + state * strides.get(parent, 0) for place in places for state in states]
        return places

    def varied(self, fraction: Fraction) -> Table:
        """With each probability other than 0 and 1 free to differ by this fraction of itself."""

        def widened(entry: Number | Between) -> Number | Between:
            low, high = ends_of(entry)
            return entry if entry in (0, 1) else Between(low * (1 - fraction), min(Fraction(1), high * (1 + fraction)))

        def read() -> RawRows:
            return map_rows(lambda row: tuple(map(widened, row)), self.entries)

        if not fraction:
            return self
        table = Table(self.name, self.parents, self.states, read, self.position)
        table._original = self
        return table

    def _require_room(self) -> None:
        if not all(self.shape[:-1]):
            parent = self.parents[self.shape.index(0)][0]
            unread(f"a table with a parent that has no states, such as `{parent}`")
        if self.size > limits.TABLE_CELLS:
            raise InputError(f"it has more cells than the limit of {limits.TABLE_CELLS:,}", "give it fewer parents")
        try:
            cells, self._cells = self._cells, None  # a table that fails to load is counted only once
            if cells:
                cells.spend(self.size)
        except OverBudget:
            self._cells = cells
            message = f"the tables have more cells in all than the limit of {limits.MODEL_CELLS:,}"
            raise InputError(message, "give them fewer parents") from None

    def _checked_rows(self) -> list[OpenRow]:
        if not all(self.shape[:-1]):
            self._read()  # it may give a better reason than the next line's
        self._require_room()
        written, expected = list(self._read()), prod(self.shape[:-1])
        if len(written) != expected:
            raise InputError(f"it has {counted(len(written), 'row')}, and needs {expected:,}")
        checked: dict[tuple[object, ...], OpenRow] = {}
        rows = []
        for setting, raw in zip(self.settings(), written, strict=True):
            if raw is None:
                raise InputError(f"{self._label(setting)} is missing", "add that row")
            key = tuple(tuple(entry) if isinstance(entry, list) else entry for entry in raw)
            if (row := checked.get(key)) is None:
                row = checked[key] = self._checked_row(key, setting)
            rows.append(row)
        return rows

    def _checked_row(self, raw: tuple[object, ...], setting: tuple[str, ...]) -> OpenRow:
        if any(isinstance(entry, Irrational) for entry in raw):  # only a checked table has one
            return cast(OpenRow, raw)
        if has_formulas(raw):
            return self._worked_out(raw, setting)
        if any(isinstance(entry, tuple | list) for entry in raw):
            return self._checked_intervals(raw, setting)
        row = tuple(map(as_number, raw))
        if self.is_utility:
            if len(row) != 1:
                hint = "a variable with no states is a utility: give it one number in each row, or give it states"
                raise InputError(f"{self._label(setting)} has {counted(len(row), 'number')}", hint)
            return row
        if len(row) != self.shape[-1]:
            raise InputError(f"{self._label(setting)} has {counted(len(row), 'number')} for {self.shape[-1]} states")
        row, was_mended = mended(raw, self._label(setting))
        self._rescaled |= was_mended
        return row

    def _worked_out(self, raw: tuple[Any, ...], setting: tuple[str, ...]) -> OpenRow:
        """A row of formulas is exact as it stands, so it is never rescaled."""
        label, rest = self._label(setting), raw.index(REST) if REST in raw else None
        if len(raw) != max(1, self.shape[-1]) or raw.count(REST) > (not self.is_utility):
            hint = "give a utility one number, and any other variable one for each state, with `rest` once at most"
            raise InputError(f"{label} has {counted(len(raw), 'entry', 'entries')}, or a `rest` too many", hint)
        try:
            with precision():
                given: list[Any] = [
                    tuple(map(constant, entry)) if isinstance(entry, tuple) else constant(entry)
                    for entry in raw
                    if entry is not REST
                ]
                if any(isinstance(entry, tuple) for entry in given):
                    return self._checked_intervals(_with_rest(given, rest), setting)
                if self.is_utility:
                    return (as_entry(given[0]),)
                found = distribution(list(range(len(raw))), given, rest)
                entries = (as_entry(each, most=1) for each in found.probabilities)
                return dense_row(tuple(zip(found.keys, entries, strict=True)), len(raw))
        except (Undefined, Undecided) as fault:
            message = f"the table of `{self.name}` cannot be used, in {label}: {fault.message}"
            raise self.position.error(message, fault.hint).as_a(type(fault)) from None

    def _checked_intervals(self, raw: tuple[object, ...], setting: tuple[str, ...]) -> OpenRow:
        row, label = tuple(map(_read_entry, raw)), self._label(setting)
        if self.is_utility:
            raise InputError(f"{label} has an interval, which a utility cannot", "give it the number that is worst")
        if len(row) != self.shape[-1]:
            raise InputError(f"{label} has {counted(len(row), 'entry', 'entries')} for {self.shape[-1]} states")
        ranges = list(map(ends_of, row))
        if not all(0 <= low <= high <= 1 for low, high in ranges):
            raise InputError(f"{label} has an interval that is reversed, or outside 0 to 1", "write [0.9, 0.99]")
        if not sum(low for low, _ in ranges) <= 1 <= sum(high for _, high in ranges):
            raise InputError(f"no choice within the intervals of {label} sums to 1", "widen them")
        return row

    def _label(self, setting: tuple[str, ...]) -> str:
        pairs = ", ".join(f"{parent} = {state}" for (parent, _), state in zip(self.parents, setting, strict=True))
        return f"the row for {pairs}" if pairs else "its row"


class DerivedTable(Table):
    """One that is worked out from others, so that its rows need no check."""

    def __init__(
        self, name: str, parents: Sequence[Parent], states: States, rows: Sequence[OpenRow], position: Position
    ) -> None:
        super().__init__(name, parents, states, partial(list, rows), position)
        self.entries = list(rows)
