"""The product of two tensors, summed over some axes, as one stack of matrix products."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain, groupby
from operator import add
from typing import NamedTuple

import numpy as np

from dbncheck.base.budget import Budget, TooLarge
from dbncheck.stochastic.axes import Array, Axes, Axis, cells, require_room
from dbncheck.stochastic.kernel.semirings import Semiring
from dbncheck.stochastic.kernel.tensors import Tensor, by_column

_PER_STACKED_MATRIX = 30  # NumPy's overhead, in cells moved
_PER_SPARSE_ENTRY = 5
_SHORT_RUN, _MANY_CELLS = 16, 4096


class _Layout(NamedTuple):
    """How to multiply a factor into tensors with one order of axes."""

    order: list[int]
    matrices: tuple[int, ...]
    times_low: Callable[[Array], Array]
    times_high: Callable[[Array], Array]
    factor: Tensor
    terms: int  # of the longest sum
    axes: Axes
    shape: list[int]
    moved: int
    products: int


def indicator(axes: Sequence[Axis], truth: Array | bool, semiring: Semiring) -> Tensor:
    values = semiring.indicator(np.broadcast_to(truth, [axis.width for axis in axes]))
    return Tensor(tuple(axes), values, values)


def contract(tensor: Tensor, factor: Tensor, summed: Collection[Axis], semiring: Semiring, budget: Budget) -> Tensor:
    if tensor.places is not None:
        tensor, factor = factor, tensor
    if tensor.places is not None:  # both are sparse, so the smaller is written out
        tensor, factor = sorted((tensor, factor), key=lambda each: cells(each.axes))
        require_room(cells(tensor.axes))
        tensor = with_zeros(tensor, [axis.width for axis in tensor.axes], semiring)
    return Multiplier(factor, summed, semiring, budget).times(tensor)


def with_zeros(sparse: Tensor, shape: Sequence[int], semiring: Semiring) -> Tensor:
    def scattered(entries: Array) -> Array:
        assert sparse.places is not None
        dense = semiring.indicator(np.zeros(shape, bool))
        dense[tuple(sparse.places)] = entries
        return dense

    return sparse.mapped(sparse.axes, scattered)._replace(places=None)


class Multiplier:
    """A factor that is to be multiplied into many tensors."""

    def __init__(self, factor: Tensor, summed: Collection[Axis], semiring: Semiring, budget: Budget) -> None:
        self._factor, self._summed, self._semiring, self._budget = factor, summed, semiring, budget
        self._layouts: dict[Axes, _Layout] = {}

    def times(self, tensor: Tensor) -> Tensor:
        layout = self._layouts.get(tensor.axes)
        if layout is None:
            layout = self._layouts[tensor.axes] = self._arrange(tensor)
        factor = layout.factor
        bounds = 1 if tensor.low is tensor.high and factor.low is factor.high else 2
        spread = tensor.spread + factor.spread + (layout.terms - 1).bit_length()
        self._budget.spend(bounds * self._semiring.work(layout.moved, layout.products, spread))
        low = high = layout.times_high(tensor.high.transpose(layout.order).reshape(layout.matrices)).reshape(
            layout.shape
        )
        if bounds == 2:
            low = layout.times_low(tensor.low.transpose(layout.order).reshape(layout.matrices)).reshape(layout.shape)
        roundings = tensor.roundings + factor.roundings + layout.terms
        exponents = by_column(add, tensor.exponents, factor.exponents)
        return self._semiring.tidy(Tensor(layout.axes, low, high, roundings, spread, exponents))

    def _arrange(self, tensor: Tensor) -> _Layout:
        """Axes keep their order as far as they can, since a copy that breaks up contiguous memory is slow."""
        if tensor.places is not None:
            raise TooLarge
        factor, axes = self._factor, tensor.axes
        self._budget.spend(100 + 10 * len(axes + factor.axes))
        if lone := [axis for axis in factor.axes if axis in self._summed and axis not in axes]:
            factor = contract(indicator(lone, True, self._semiring), factor, lone, self._semiring, self._budget)
        inner = [axis for axis in axes if axis in self._summed]
        shared = [axis for axis in axes if axis in factor.axes and axis not in inner]
        rest = _longest_run_last(axes, {*factor.axes, *inner})
        new = [axis for axis in factor.axes if axis not in axes]
        result = shared + rest + new if factor.places is None else shared + new + rest
        require_room(cells(result), len(result))
        order = [axes.index(axis) for axis in shared + inner + rest]
        moved = cells(axes) + cells(result)
        matrices: tuple[int, ...]
        if factor.places is None:
            matrices, terms = (cells(shared), cells(inner), cells(rest)), cells(inner)
            arranged, shape = factor.over(shared + inner + new), (cells(shared), terms, cells(new))
            low, high = (partial(self._semiring.product, right=end.reshape(shape)) for end in arranged.ends)
            times: list[Callable[[Array], Array]] = [low, high]
            moved += cells(arranged.axes) + _PER_STACKED_MATRIX * cells(shared) * (terms > 1)
            products = cells(result) * terms
        else:
            matrices = cells(shared + inner), cells(rest)
            rows, columns = _flat_places(factor, shared + new), _flat_places(factor, shared + inner)
            times = [
                self._semiring.sparse(rows, columns, end, (cells(shared + new), matrices[0])) for end in factor.ends
            ]
            terms, products = int(np.bincount(rows).max()), len(rows) * cells(rest)
            moved += _PER_SPARSE_ENTRY * products
        widths = [axis.width for axis in result]
        return _Layout(order, matrices, times[0], times[1], factor, terms, tuple(result), widths, moved, products)


def _longest_run_last(axes: Axes, taken: Collection[Axis]) -> list[Axis]:
    """Returns the other axes. NumPy copies along the last run of adjacent ones, and is slow if that is short."""
    runs = [list(run) for is_taken, run in groupby(axes, taken.__contains__) if not is_taken]
    if runs and cells(runs[-1]) < _SHORT_RUN and cells(axes) >= _MANY_CELLS:
        runs.append(runs.pop(runs.index(max(reversed(runs), key=cells))))
    return list(chain(*runs))


def _flat_places(factor: Tensor, axes: Sequence[Axis]) -> Array:
    assert factor.places is not None
    flat = np.zeros(len(factor.high), np.int64)
    for axis in axes:
        if axis not in factor.axes:
            raise TooLarge
        flat = flat * axis.width + factor.places[factor.axes.index(axis)]
    return flat
