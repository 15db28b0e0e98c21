"""The robust Bellman backup: upper bounds on signed functions of the state, over all the rows that are allowed.

Every operation is monotone, so it takes an upper bound to an upper bound. A lower bound is an upper bound on the
negated function. Before a sequence of products with k roundings, each entry x is raised by 2k·2^-53·|x|. For the rows
that are truly best, the floats then give at least the exact mean, and the greatest mean over all rows is no less.
Entries near underflow are raised too, to 0 if they are negative. So 0 stays 0, and a function that is nowhere positive
stays so.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import frexp, inf, isfinite, ldexp
from typing import Any, NamedTuple, cast

import numpy as np
from flint import fmpq

from dbncheck.base.budget import Budget, TooLarge
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table
from dbncheck.stochastic.axes import Array, Axes, Role, cells, require_room, spread_over
from dbncheck.stochastic.kernel.envelopes import Reachable
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.inner_maximisation import InnerMaximiser
from dbncheck.stochastic.kernel.rounding import BEYOND_FLOATS, relative_error, rounded_up
from dbncheck.stochastic.kernel.semirings import GREATEST, RATIONALS, as_fraction, each
from dbncheck.stochastic.kernel.tensors import Enclosure, Tensor

COPIES = 4  # a step that chooses rows holds so many times the arrays of a plain product
_TINY_BITS, _MOST_DEPTH = 400, 600
_TINY = 2.0**-_TINY_BITS
_FAR_FROM_1 = 100  # bits


@dataclass(frozen=True, eq=False)
class UpperBound:
    """No entry of the true function is above its entry here. The values are floats, or exact rationals."""

    axes: Axes
    values: Array

    def over(self, axes: Axes) -> Array:
        return spread_over(self.values, self.axes, axes)

    def over_all_states(self) -> UpperBound:
        """Returns the greatest entry over the nodes that change, for each setting of the other axes."""
        moving = tuple(place for place, axis in enumerate(self.axes) if axis.role == Role.NODE)
        values = np.asarray(self.values.max(axis=moving), self.values.dtype)
        return UpperBound(tuple(axis for axis in self.axes if axis.role != Role.NODE), values)

    def over_reachable_states(self, reachable: Reachable) -> UpperBound:
        found = reachable(Tensor.exact(self.axes, self.values), GREATEST)
        return UpperBound(found.axes, found.high)

    def in_floats(self) -> UpperBound:
        if self.values.dtype != object:
            return self
        return UpperBound(self.axes, each(lambda value: rounded_up(as_fraction(value)), self.values).astype(float))

    def infinite_where(self, other: UpperBound) -> UpperBound:
        """Returns it with infinity wherever the other may be positive."""
        axes = tuple(dict.fromkeys(self.axes + other.axes))
        where = np.asarray(other.over(axes) > 0, bool)
        return UpperBound(axes, np.where(where, inf, self.in_floats().over(axes))) if where.any() else self

    def largest(self, exponent: int = 0) -> float:
        """Returns a float that is not below any entry times 2^exponent. It is positive only if an entry is."""
        value = float(self.in_floats().values.max())
        if value != inf and not isfinite(value):
            raise TooLarge(BEYOND_FLOATS)
        found = ldexp(value, max(exponent, -3000))
        if value and abs(found) < sys.float_info.min:
            return sys.float_info.min if value > 0 else 0.0
        return found


class Maximised(NamedTuple):
    """Eliminates one node. The function is put in this `order` of axes, as a stack of this `shape`, and gets the
    `axes`.
    """

    table: Table
    order: list[int]
    shape: tuple[int, int, int]
    axes: Axes
    rows: Array  # the number of the table's row, for each (shared, new)


class Substituted(NamedTuple):
    """Eliminates deterministic nodes. `places` has the flat place that each new entry comes from."""

    axes: Axes
    places: Array


class SparseMatrix:
    """A sparse table, which has no row to choose."""

    def __init__(self, table: SparseTable, exact: bool) -> None:
        if not exact and min(filter(None, cast(list[Fraction], table.values))) < Fraction(1, 2**_MOST_DEPTH):
            raise TooLarge(BEYOND_FLOATS)
        semiring, (origins, targets), size = RATIONALS if exact else FLOATS, table.places, table.shape[-1]
        entries = (semiring.numbers(table.values).high if exact else np.array(table.values, float))[table.codes]
        self.times = semiring.sparse(origins, targets, entries, (table.shape[0], size))
        self.transposed = semiring.sparse(targets, origins, entries, (size, table.shape[0]))
        self.roundings = int(np.bincount(origins).max()) + 1


class Multiplied(NamedTuple):
    """Eliminates one node with a sparse table, whose parent the function lacks. This `order` of axes puts it first."""

    table: SparseTable
    order: list[int]
    axes: Axes


type Elimination = Maximised | Substituted | Multiplied


class UpperArithmetic:
    """Operations on upper bounds, in floats that are rounded upwards or in `exact` rationals."""

    def __init__(self, budget: Budget, *, exact: bool = False) -> None:
        self.budget, self.exact = budget, exact

    def constant(self, number: Fraction, axes: Axes = ()) -> UpperBound:
        shape = [axis.width for axis in axes]
        return UpperBound(axes, np.full(shape, self._number(number), object if self.exact else float))

    def of_floats(self, axes: Axes, values: Array) -> UpperBound:
        """Returns the function that has exactly these values, which must be finite."""
        if self.exact:
            values = each(lambda value: self._number(Fraction(value)), values)
        return UpperBound(axes, values.reshape([axis.width for axis in axes]))

    def of_tensor(self, tensor: Tensor, weight: Fraction) -> UpperBound:
        """Returns a bound on the weight times a tensor, which must be in rationals if this is exact, and else in
        floats.
        """
        low, high = tensor.ends if self.exact else FLOATS.plain(tensor)
        values = np.asarray(high if weight > 0 else -low, object if self.exact else float)
        return self.scaled(UpperBound(tensor.axes, values), abs(weight))

    def masked(self, function: UpperBound, axes: Axes, mask: Array) -> UpperBound:
        """Returns it with 0 where the mask is false."""
        whole = self._joined(function.axes, axes)
        zero = np.array(self._number(Fraction(0)))
        return UpperBound(whole, np.where(spread_over(mask, axes, whole), function.over(whole), zero))

    def scaled(self, function: UpperBound, factor: Fraction) -> UpperBound:
        """The factor must be positive."""
        if factor == 1:
            return function
        if not self.exact and factor < Fraction(1, 2**_MOST_DEPTH):
            raise TooLarge(BEYOND_FLOATS)
        self.spend(function.values.size, 3)
        values = self._raised(function.values, 3) * self._number(factor)
        return UpperBound(function.axes, np.asarray(values, function.values.dtype))

    def normalised(self, function: UpperBound) -> tuple[UpperBound, int]:
        """Returns it times 2^k, and k, which is 0 unless its floats are on their way to underflow."""
        exponent = 0 if self.exact else frexp(float(np.abs(function.values).max()))[1]
        shift = 0 if exponent > -_FAR_FROM_1 else min(-exponent, 3 * _FAR_FROM_1)
        return self.scaled(function, Fraction(2**shift)), shift

    def plus(self, one: UpperBound, other: UpperBound) -> UpperBound:
        whole = self._joined(one.axes, other.axes)
        return UpperBound(whole, self._raised(np.asarray(one.over(whole) + other.over(whole), one.values.dtype), 1))

    def added(self, functions: Sequence[UpperBound]) -> UpperBound:
        return reduce(self.plus, functions)

    def taken(self, function: UpperBound, at: int, places: Array) -> UpperBound:
        """Returns the entries at these places of one axis."""
        axes = (*function.axes[:at], function.axes[at]._replace(width=len(places)), *function.axes[at + 1 :])
        self.spend(cells(axes) + 18 * len(places), 3)
        return UpperBound(axes, function.values.take(places, at))

    def reshaped(self, function: UpperBound, axes: Axes) -> UpperBound:
        """Returns it with or without axes of width 1, or under other names."""
        return UpperBound(axes, function.values.reshape([axis.width for axis in axes]))

    def eliminated(
        self,
        function: UpperBound,
        steps: Sequence[Elimination],
        maximiser: Callable[[Maximised], InnerMaximiser],
        matrix: Callable[[SparseTable], SparseMatrix],
    ) -> UpperBound:
        """Returns a bound on the function's mean under any allowed rows.

        The steps must take children before parents.
        """
        maximisers = [maximiser(step) if isinstance(step, Maximised) else None for step in steps]
        roundings, depth = sum(rows.roundings for rows in maximisers if rows), _MOST_DEPTH
        for step, rows in zip(steps, maximisers, strict=True):
            self.spend(cells(step.axes))
            if isinstance(step, Substituted):
                function = self._substituted(function, step)
            elif isinstance(step, Multiplied):
                function, depth = self._multiplied(function, step, matrix(step.table)), _MOST_DEPTH
            elif rows:
                values = function.values
                if rows.depth > _MOST_DEPTH and not self.exact:
                    raise TooLarge(BEYOND_FLOATS)
                if (
                    roundings and depth + rows.depth >= _MOST_DEPTH
                ):  # at first, and again before a product could underflow
                    values, depth = self._raised(values, roundings), 0
                depth += rows.depth
                function = self._maximised(function, step, rows, values.transpose(step.order).reshape(step.shape))
        return function

    def spend(self, size: int, part: int = 1) -> None:
        """For one part in so many of the work of eliminating a node from an array of this size."""
        self.budget.spend((60 + (4 * size if self.exact else size // 60)) // part)

    def _maximised(self, function: UpperBound, step: Maximised, rows: InnerMaximiser, stack: Array) -> UpperBound:
        return UpperBound(step.axes, rows.best(stack).reshape([axis.width for axis in step.axes]))

    def _substituted(self, function: UpperBound, step: Substituted) -> UpperBound:
        return UpperBound(step.axes, np.asarray(function.values.ravel()[step.places], function.values.dtype))

    def _multiplied(self, function: UpperBound, step: Multiplied, matrix: SparseMatrix) -> UpperBound:
        flat = function.values.transpose(step.order).reshape(step.table.shape[-1], -1)
        self.spend(5 * len(step.table.codes) * flat.shape[1])
        values = matrix.times(self._raised(flat, matrix.roundings))
        return UpperBound(step.axes, values.reshape([axis.width for axis in step.axes]))

    def _joined(self, one: Axes, other: Axes) -> Axes:
        whole = tuple(dict.fromkeys(one + other))
        require_room(COPIES * cells(whole), len(whole))
        self.spend(cells(whole), 2)
        return whole

    def _number(self, number: Fraction) -> Any:
        if self.exact:
            return fmpq(number.numerator, number.denominator)
        if abs(number) > 2**_TINY_BITS:
            raise TooLarge(BEYOND_FLOATS)
        return rounded_up(number)

    def _raised(self, values: Array, roundings: int) -> Array:
        if self.exact:
            return values
        size = np.abs(values)
        raised = np.asarray(values + size * relative_error(roundings))
        tiny = size < _TINY
        return np.where(tiny, (values > 0) * _TINY, raised) if tiny.any() else raised


def two_sided(negated: UpperBound, function: UpperBound, exponents: tuple[int, int]) -> Enclosure:
    """Returns bounds on all entries of a function that is not negative, from upper bounds on it and on its negation."""
    return Enclosure(np.array(max(0.0, -negated.largest(exponents[0]))), np.array(function.largest(exponents[1])))
