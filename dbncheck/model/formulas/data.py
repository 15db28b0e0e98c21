"""Data tables, and looking values up in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.source import Source
from dbncheck.base.text import counted, listing, nearest, shorten
from dbncheck.model.formulas.evaluation import spell_value
from dbncheck.model.formulas.expressions import Literal
from dbncheck.model.formulas.reals import Interval, Irrational, Undecided, Undefined


@dataclass(frozen=True, eq=False)
class Data:
    """A cell is a number where it reads as one, and else its text. `lines` has the line of each row in the `source`."""

    name: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Literal, ...], ...]
    source: Source
    lines: tuple[int, ...]

    def column(self, heading: str) -> int:
        """Letter case may differ, where that leaves one choice."""
        places = [place for place, own in enumerate(self.columns) if own == normal(heading)] or [
            place for place, own in enumerate(self.columns) if own.casefold() == normal(heading).casefold()
        ]
        if not places:
            raise InputError(f"`{self.name}` has no column `{shorten(heading)}`", nearest(heading, self.columns))
        if len(places) > 1:
            raise InputError(f"`{self.name}` has two columns `{heading}`", f"rename one in {self.source.name}")
        return places[0]

    @cached_property
    def _texts(self) -> list[tuple[str, ...]]:
        columns = zip(*self.rows, strict=True)
        return [tuple(dict.fromkeys(cell for cell in cells if isinstance(cell, str))) for cells in columns]

    def texts(self, column: int) -> tuple[str, ...]:
        """The cells of a column that are no numbers. A formula names them as it does states."""
        return self._texts[column]

    @cached_property
    def _indices(self) -> dict[tuple[int, ...], dict[tuple[Literal, ...], list[int]]]:
        return {}

    def matching(self, columns: tuple[int, ...], values: Sequence[Any]) -> list[int]:
        """The places of the rows that have these values in those columns."""
        if any(isinstance(value, Interval | Irrational) for value in values):
            raise Undecided(f"a key of `{self.name}` is unknown or irrational", "give it a single rational value")
        if columns not in self._indices:
            index: dict[tuple[Literal, ...], list[int]] = {}
            for place in range(len(self.rows)):
                index.setdefault(tuple(self._key(place, column) for column in columns), []).append(place)
            self._indices[columns] = index
        return self._indices[columns].get(tuple(values), [])

    def _key(self, row: int, column: int) -> Literal:
        if (value := self.rows[row][column]) == "":
            message = f"this row has no `{self.columns[column]}`, by which rows are looked up"
            raise self.source.error(message, "fill the cell in, or remove the row", self.lines[row])
        return value

    def cell(self, row: int, column: int, *, is_number: bool = False) -> Literal:
        value = self.rows[row][column]
        if value == "" or (is_number and isinstance(value, str)):
            found = f"`{spell_value(value)}`, which is no number" if value else "empty"
            hint = "write a number such as 0.25 or 1200, with no unit or thousands mark" if value else "fill it in"
            raise self.source.error(f"`{self.columns[column]}` in this row is {found}", hint, self.lines[row])
        return value


@dataclass(frozen=True)
class Lookup:
    """The cell of a `column`, in the one row that has given values in the columns `keys`."""

    data: Data
    column: int
    keys: tuple[int, ...]
    is_number: bool

    def rows_at(self, values: Sequence[Any]) -> list[int]:
        if not (rows := self.data.matching(self.keys, values)):
            raise Undefined(f"{self._table} has no row{self._with(values)}", "add one, or correct the key")
        return rows

    def value_at(self, values: Sequence[Any]) -> Literal:
        if len(rows := self.rows_at(values)) > 1:
            lines = listing(str(self.data.lines[row]) for row in rows)
            message = f"{self._table} has {counted(len(rows), 'row')}{self._with(values)}, on lines {lines}"
            raise Undefined(message, "remove all but one, or look it up by more columns")
        return self.data.cell(rows[0], self.column, is_number=self.is_number)

    @property
    def _table(self) -> str:
        return f"`{self.data.name}` in {self.data.source.name}"

    def _with(self, values: Sequence[Any]) -> str:
        pairs = [
            f"{self.data.columns[key]} = {spell_value(value)}" for key, value in zip(self.keys, values, strict=True)
        ]
        return f" with {', '.join(pairs)}" if pairs else ""
