"""Floats with a proved relative error. Each tensor counts its roundings, which `rounding.py` turns into a bound.

The bound is relative, so a probability of 1e-12 is as well known as one of 0.5. It holds only if nothing underflows or
overflows, so neither is allowed to happen. Entries other than 0 are kept between 2^-490 and 2^490, by exact scaling
with powers of two. If they lie too far apart for that, the least are raised in `high`, and set to 0 in `low`. Sums of
products are monotone, so these remain bounds. It follows that an entry of `high` is 0 exactly where the truth is.
"""

from collections.abc import Callable, Sequence
from operator import sub

import numpy as np
from flint import arb

from dbncheck.base.budget import TooLarge
from dbncheck.model.entries import Number
from dbncheck.model.formulas.reals import Irrational
from dbncheck.stochastic.axes import Array, Axes, Role
from dbncheck.stochastic.kernel.rounding import BEYOND_FLOATS, relative_error, widened
from dbncheck.stochastic.kernel.semirings import CALL, BoundingSemiring, each
from dbncheck.stochastic.kernel.tensors import Enclosure, Tensor, by_column

_WIDEST = 490  # a sum of 2^26 products of two such entries still fits in a float
_LEAST_KEPT = -2 * _WIDEST + 2  # the exponent of the smallest entry, with the largest at 0
_NEVER_RESCALED = -(2**62)  # as a spread


class Floats(BoundingSemiring):
    dtype, block_cells = float, 2**13

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        """Python rounds a quotient of integers correctly. An irrational is positive, and its narrow ball adds two."""
        inexact = [probability for probability in probabilities if isinstance(probability, Irrational)]
        if not all(probability.is_sharp() for probability in inexact):
            raise TooLarge("an entry of a table is not known to a float's precision")
        values, roundings = np.array(list(map(float, probabilities))), 3 if inexact else 1
        possible = np.array(list(map(bool, probabilities)))
        tiny = possible & (values < 2.0**_LEAST_KEPT)
        if tiny.any():
            low, high = np.where(tiny, 0, values), np.where(tiny, 2.0**_LEAST_KEPT, values)
            return _rescaled(Tensor((), low, high, roundings))
        spread = 1 - int(np.frexp(values.min(where=possible, initial=1))[1])
        return self.tidy(Tensor((), values, values, roundings, spread))

    def between(self, axes: Axes, bounds: Enclosure, roundings: int = 0, exponent: int = 0) -> Tensor:
        """Returns a tensor from proved bounds, which must be finite and not negative, in units of 2^exponent."""
        shape = [axis.width for axis in axes]
        tensor = Tensor(axes, *bounds, roundings, exponents=(exponent,))
        return _rescaled(tensor.mapped(axes, lambda values: values.reshape(shape)))

    def of_balls(self, axes: Axes, balls: Enclosure) -> Tensor:
        """Returns a tensor from proved bounds of any magnitude."""
        low, high = each(lambda ball: max(ball.lower(), arb(0)), balls.low), each(arb.upper, balls.high)
        mantissa, exponent = max(high.flat).man_exp()
        exponent = int(exponent + mantissa.bit_length())
        least, most = (np.asarray(end * arb((1, -exponent))).astype(float) for end in (low, high))
        tiny = 2.0**_LEAST_KEPT
        bounds = Enclosure(np.where(least > tiny, least, 0), np.where(high > 0, np.maximum(most, tiny), 0))
        return self.between(axes, bounds, roundings=2, exponent=exponent)

    def guess(self, axes: Axes, values: Array) -> Tensor:
        """Returns entries of any sign that go through the same products.

        They bound nothing, and serve only a solver.
        """
        values = values.reshape([axis.width for axis in axes])
        return Tensor(axes, values, values, spread=_NEVER_RESCALED)

    def product(self, left: Array, right: Array) -> Array:
        if left.shape[1] == 1:  # BLAS is slow at outer products
            result: Array = left.transpose(0, 2, 1) * right
            return result
        return super().product(left, right)

    def sparse(self, rows: Array, columns: Array, entries: Array, shape: tuple[int, int]) -> Callable[[Array], Array]:
        from scipy.sparse import csr_array

        times: Callable[[Array], Array] = csr_array((entries, (rows, columns)), shape).dot
        return times

    def tidy(self, tensor: Tensor) -> Tensor:
        return _rescaled(tensor) if tensor.spread > _WIDEST else tensor

    def ends(self, tensor: Tensor) -> tuple[Array, Array]:
        return tensor.low, tensor.high

    def enclosure(self, tensor: Tensor) -> Enclosure:
        top = max(tensor.exponents)
        low, high = tensor.low, tensor.high
        if min(tensor.exponents) < top:
            low, high = _shifted(tensor, [exponent - top for exponent in tensor.exponents], 2.0**_LEAST_KEPT)
        return widened(low, high, tensor.roundings)

    def balls(self, tensor: Tensor) -> Enclosure:
        scales = _along_columns(tensor, np.array([arb((1, exponent)) for exponent in tensor.exponents], object))
        low, high = (each(arb, end) for end in widened(tensor.low, tensor.high, tensor.roundings))
        return Enclosure(np.asarray(low * scales), np.asarray(high * scales))

    def precision(self, tensor: Tensor) -> float:
        return 4 * relative_error(tensor.roundings)

    def work(self, moved: int, products: int, spread: int) -> int:
        return CALL + moved // 180 + products // 4000

    def plain(self, tensor: Tensor, unit: int = 0) -> Enclosure:
        """Returns bounds on the entries themselves, in units of 2^unit. They must be of ordinary size."""
        exponents = [exponent - unit for exponent in tensor.exponents]
        if max(exponents) > _WIDEST:
            raise TooLarge(BEYOND_FLOATS)
        return widened(*_shifted(tensor, exponents, 2.0**_LEAST_KEPT), tensor.roundings)

    def of_vector(self, axes: Axes, values: Array) -> Tensor:
        """Returns a tensor that is exactly these floats, which must be finite and not negative."""
        return self.between(axes, Enclosure(values, values))

    def on_one_scale(self, one: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
        exponents = by_column(max, one.exponents, other.exponents)
        roundings = max(one.roundings, other.roundings)

        def moved(tensor: Tensor) -> Tensor:
            shifts = by_column(sub, tensor.exponents, exponents)
            if not any(shifts):
                return tensor._replace(roundings=roundings, exponents=exponents)
            spread = min(_WIDEST, tensor.spread - min(shifts))
            return Tensor(tensor.axes, *_shifted(tensor, shifts, 2.0**-spread), roundings, spread, exponents)

        return moved(one), moved(other)


def _along_columns(tensor: Tensor, numbers: Array) -> Array:
    """One number for each column, or one for all, shaped to broadcast."""
    return numbers.reshape([len(numbers) if axis.role == Role.COLUMN else 1 for axis in tensor.axes])


def _shifted(tensor: Tensor, shifts: Sequence[int], least: float) -> tuple[Array, Array]:
    """Each column times a power of two. What falls below `least` is raised to it in `high`, and dropped in `low`."""
    powers = _along_columns(tensor, np.array([max(shift, -4000) for shift in shifts], np.int32))
    with np.errstate(under="ignore"):
        high = np.asarray(np.ldexp(tensor.high, powers))
        low = high if tensor.low is tensor.high else np.asarray(np.ldexp(tensor.low, powers))
    tiny = (high < least) & (tensor.high > 0)
    if low is high and not tiny.any():
        return low, high
    return np.where(low < least, 0, low), np.where(tiny, least, high)


def _rescaled(tensor: Tensor) -> Tensor:
    """Returns the same tensor with its entries centred on 1, and the largest of each column level."""
    others = tuple(place for place, axis in enumerate(tensor.axes) if axis.role != Role.COLUMN)
    across = others if tensor.axes else None
    peaks = np.frexp(np.ravel(tensor.high.max(axis=across)))[1].tolist()
    ends = np.where(tensor.low > 0, tensor.low, tensor.high) if tensor.low is not tensor.high else tensor.high
    troughs = np.frexp(np.ravel(ends.min(axis=across, where=ends > 0, initial=2.0**1020)))[1].tolist()
    spread = min(_WIDEST, max(0, *(peak - trough for peak, trough in zip(peaks, troughs, strict=True))) // 2 + 2)
    shifts = tuple(spread - peak for peak in peaks)
    exponents = by_column(sub, tensor.exponents, shifts)
    return Tensor(tensor.axes, *_shifted(tensor, shifts, 2.0**-spread), tensor.roundings, spread, exponents)


FLOATS = Floats()
