"""Large tables that are mostly 0, as arrays of their other entries."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, cast

from dbncheck.base import limits
from dbncheck.base.source import Position
from dbncheck.model.entries import Between, Number, SparseRow, dense_row
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.layouts import RawRows
from dbncheck.model.rows import distinct_rows, map_rows
from dbncheck.model.tables import DerivedTable, States, Table

if TYPE_CHECKING:
    import numpy as np

type Array = np.ndarray[Any, Any]

_MOST_DENSE_CELLS, _FEW_STATES = 2**17, 32


class SparseTable(Table):
    """Entry k is `values[codes[k]]`. `places[:, k]` has the states of its parents, and then its own.

    Every row is listed, and sums to 1. `dense` is the same table with its zeros, within the limit on cells.
    """

    def __init__(
        self,
        name: str,
        parents: Sequence[Parent],
        states: States,
        places: Array,
        codes: Array,
        values: Sequence[Number],
        position: Position,
        rescaled: bool = False,
    ) -> None:
        super().__init__(name, parents, states, self._with_zeros, position)
        self.places, self.codes, self.values = places, codes, values
        self.is_open, self._rescaled = False, rescaled

    @property
    def rescaled(self) -> bool:
        return self._rescaled

    @cached_property
    def dense(self) -> Table:
        table = Table(self.name, self.parents, self.states, self._with_zeros, self.position)
        table._rescaled = self._rescaled
        return table

    def _with_zeros(self) -> RawRows:
        rows: list[list[Number]] = [[Fraction(0)] * self.shape[-1] for _ in range(prod(self.shape[:-1]))]
        for (*setting, state), code in zip(self.places.T.tolist(), self.codes.tolist(), strict=True):
            row = 0
            for own, size in zip(setting, self.shape, strict=False):
                row = row * size + own
            rows[row][state] = self.values[code]
        return rows


class FunctionTable(SparseTable):
    """A variable that is in the state `outcomes[s]` whenever its one parent, of the same slice, is in state s."""

    def __init__(self, name: str, parent: str, states: States, outcomes: Array, position: Position) -> None:
        Table.__init__(self, name, [(parent, 0)], states, self._with_zeros, position)
        self.outcomes, self.values, self.is_open = outcomes, [Fraction(1)], False

    @cached_property
    def places(self) -> Array:  # type: ignore[override]
        import numpy as np

        return np.stack([np.arange(len(self.outcomes)), self.outcomes])

    @cached_property
    def codes(self) -> Array:  # type: ignore[override]
        return self.outcomes * 0


def is_sparse(shape: Sequence[int]) -> bool:
    """Whether a formula's table is too large to be written out with its zeros, as a clock's is."""
    return shape[-1] > _FEW_STATES and len(shape) > 1 and prod(shape) > _MOST_DENSE_CELLS


def table_from_outcomes(
    name: str, parents: Sequence[Parent], states: States, rows: Sequence[SparseRow], position: Position
) -> Table:
    """A sparse one where that pays, and it has no interval."""
    shape = [len(states[each]) for each in (*(parent for parent, _ in parents), name)]
    if not is_sparse(shape) or any(isinstance(entry, Between) for row in distinct_rows(rows) for _, entry in row):
        if prod(shape) > limits.TABLE_CELLS:
            message = f"with unknown parameters, `{name}` has more cells than the limit of {limits.TABLE_CELLS:,}"
            raise position.error(message, "give it fewer states")
        return DerivedTable(name, parents, states, map_rows(lambda row: dense_row(row, shape[-1]), rows), position)
    import numpy as np

    flat = [number * shape[-1] + state for number, row in enumerate(rows) for state, _ in row]
    values = distinct_rows(cast(Number, entry) for row in distinct_rows(rows) for _, entry in row)
    numbers = {id(value): code for code, value in enumerate(values)}
    codes = np.array([numbers[id(entry)] for row in rows for _, entry in row])
    return SparseTable(name, parents, states, np.stack(np.unravel_index(flat, shape)), codes, values, position)
