"""The semirings in which tensors are multiplied, apart from floats.

Each says what its work costs, in units of the budget.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from dbncheck.model.entries import Number, rationals
from dbncheck.model.formulas.reals import Irrational
from dbncheck.stochastic.axes import Array
from dbncheck.stochastic.kernel.tensors import Enclosure, Tensor

CALL = 60  # the work of one product, however small
BALL_BITS = 320
_SAMPLE = 17
_FLINT_PAYS = 8  # from matrices of this size on, converting them costs less than Python's loops


class Semiring:
    """`product` takes two stacks of matrices, each of which is indexed first by what is summed."""

    dtype: Any = object
    add: Any = np.add
    multiply: Any = np.multiply
    zero: Any = 0
    block_cells = 64  # tables are fused into blocks up to this size

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        """Returns a flat tensor, whose axes the caller names."""
        raise NotImplementedError

    def indicator(self, truth: Array) -> Array:
        return truth.astype(int).astype(self.dtype)

    def product(self, left: Array, right: Array) -> Array:
        result: Array = left.transpose(0, 2, 1) @ right
        return result

    def sparse(self, rows: Array, columns: Array, entries: Array, shape: tuple[int, int]) -> Callable[[Array], Array]:
        """Returns multiplication by a matrix that is given by its entries."""

        def times(values: Array) -> Array:
            result = np.full((shape[0], values.shape[1]), self.zero, self.dtype)
            self.add.at(result, rows, self.multiply(entries[:, None], values[columns]))
            return result

        return times

    def tidy(self, tensor: Tensor) -> Tensor:
        """Returns the result of a product in a form that is fit for the next."""
        return tensor

    def on_one_scale(self, one: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
        """Returns both with the same exponents and count of roundings, so that they can be added or compared."""
        return one, other

    def work(self, moved: int, products: int, spread: int) -> int:
        raise NotImplementedError


class BoundingSemiring(Semiring):
    """One that gives bounds on the true numbers. An upper bound is 0 exactly where the truth is."""

    def ends(self, tensor: Tensor) -> tuple[Array, Array]:
        """Returns the low and the high entries, in a form that can be sorted."""
        raise NotImplementedError

    def enclosure(self, tensor: Tensor) -> Enclosure:
        """Returns bounds on the entries, all times one positive factor."""
        raise NotImplementedError

    def balls(self, tensor: Tensor) -> Enclosure:
        """Returns bounds on the entries themselves, however small they are."""
        raise NotImplementedError

    def enclosure_of_sums(self, tensor: Tensor, arrange: Callable[[Array], Array], terms: int) -> Enclosure:
        """As `enclosure`, after a rearrangement in which each new entry is a sum of at most so many old ones."""
        return self.enclosure(tensor._replace(roundings=tensor.roundings + terms)).mapped(arrange)

    def balls_of_sums(self, tensor: Tensor, arrange: Callable[[Array], Array]) -> Enclosure:
        """As `balls`, after a rearrangement in which each new entry is a sum of old ones."""
        low, high = self.balls(tensor).mapped(arrange)
        return Enclosure(each(arb.lower, low), each(arb.upper, high))

    def precision(self, tensor: Tensor) -> Any:
        """Returns a relative width below which bounds are mostly rounding."""
        raise NotImplementedError


def _by_flint(matrix: Any, left: Array, right: Array) -> Array:
    pairs = zip(left, right, strict=True)
    return np.array([(matrix(one.T.tolist()) * matrix(other.tolist())).tolist() for one, other in pairs], object)


class Integers(Semiring):
    """Whole numbers that are the true ones times a common positive factor."""

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        probabilities = rationals(probabilities)
        scale = lcm(*{probability.denominator for probability in probabilities})
        values = np.array(
            [probability.numerator * (scale // probability.denominator) for probability in probabilities],
            object,
        )
        return Tensor((), values, values, spread=scale.bit_length() - 1)

    def product(self, left: Array, right: Array) -> Array:
        if min(*left.shape[1:], right.shape[2]) < _FLINT_PAYS:
            return super().product(left, right)
        return each(int, _by_flint(fmpz_mat, left, right))

    def work(self, moved: int, products: int, spread: int) -> int:
        return CALL + products * (300 + spread + spread**2 // 20_000) // 1500


class Modular(Integers):
    """The same whole numbers modulo a prime, so small that no sum of a row's products overflows."""

    prime, dtype, block_cells = 524_287, np.int64, 256

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        values = (super().numbers(probabilities).high % self.prime).astype(self.dtype)
        return Tensor((), values, values)

    def product(self, left: Array, right: Array) -> Array:
        return Semiring.product(self, left, right)

    def tidy(self, tensor: Tensor) -> Tensor:
        values = np.asarray(tensor.high % self.prime)
        return Tensor(tensor.axes, values, values)

    def work(self, moved: int, products: int, spread: int) -> int:
        return CALL + moved // 40 + products // 150


class Rationals(Semiring):
    """The true numbers. They cost more than integers, but can be added to those of another product."""

    zero = fmpq(0)

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        values = np.array([fmpq(each.numerator, each.denominator) for each in rationals(probabilities)], object)
        return self.tidy(Tensor((), values, values))

    def indicator(self, truth: Array) -> Array:
        return np.where(truth, np.array(fmpq(1), object), np.array(self.zero, object))

    def product(self, left: Array, right: Array) -> Array:
        if min(*left.shape[1:], right.shape[2]) < _FLINT_PAYS:
            return super().product(left, right)
        return _by_flint(fmpq_mat, left, right)

    def tidy(self, tensor: Tensor) -> Tensor:
        """Their length, which sets their cost, is taken from a sample."""
        sample = tensor.high.flat[:: 1 + tensor.high.size // _SAMPLE]
        return tensor._replace(spread=max(number.height_bits() for number in sample))

    def work(self, moved: int, products: int, spread: int) -> int:
        return CALL + moved // 2 + products * (60 + spread + spread**2 // 10_000) // 300


class Balls(BoundingSemiring):
    """Ball arithmetic: long numbers of any magnitude that carry their own error. Use them inside `computing`.

    See "Using ball arithmetic" in FLINT's manual.
    """

    zero = arb(0)

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        values = np.array([as_ball(probability) for probability in probabilities], object)
        return Tensor((), values, values)

    def indicator(self, truth: Array) -> Array:
        return np.where(truth, np.array(arb(1), object), np.array(arb(0), object))

    def product(self, left: Array, right: Array) -> Array:
        if min(*left.shape[1:], right.shape[2]) < _FLINT_PAYS:
            return super().product(left, right)
        return _by_flint(arb_mat, left, right)

    def ends(self, tensor: Tensor) -> tuple[Array, Array]:
        return each(lambda ball: max(ball.lower(), self.zero), tensor.low), each(arb.upper, tensor.high)

    def enclosure(self, tensor: Tensor) -> Enclosure:
        return Enclosure(*self.ends(tensor))

    def balls(self, tensor: Tensor) -> Enclosure:
        return self.enclosure(tensor)

    def precision(self, tensor: Tensor) -> Any:
        return arb(2) ** (-BALL_BITS // 2)

    def work(self, moved: int, products: int, spread: int) -> int:
        return CALL + moved + products * 3 // 2


class Extremes(Semiring):
    """The min-plus or max-plus semiring: the least or greatest value over the successors, in place of their mean.

    A possible successor adds 0 and an impossible one an infinity, so nothing is rounded.
    """

    dtype, multiply, block_cells = float, np.add, 16

    def __init__(self, pick: np.ufunc, never: float) -> None:
        self.add, self.zero = pick, never

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        values = self.indicator(np.array([bool(probability) for probability in probabilities]))
        return Tensor((), values, values)

    def indicator(self, truth: Array) -> Array:
        weights: Array = np.where(truth, 0.0, self.zero)
        return weights

    def product(self, left: Array, right: Array) -> Array:
        result: Array = left[:, 0, :, None] + right[:, 0, None, :]
        for state in range(1, left.shape[1]):
            self.add(result, left[:, state, :, None] + right[:, state, None, :], out=result)
        return result

    def work(self, moved: int, products: int, spread: int) -> int:
        return 2 * CALL + moved // 150 + products // 80


def as_ball(number: Number) -> Any:
    if isinstance(number, Irrational):
        number.is_sharp()
        return number.ball
    return arb(fmpq(number.numerator, number.denominator))


def each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


INTEGERS, RESIDUES, RATIONALS, BALLS = Integers(), Modular(), Rationals(), Balls()
LEAST, GREATEST = Extremes(np.minimum, np.inf), Extremes(np.maximum, -np.inf)


def as_fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def span_basis(vectors: Array) -> Array:
    """Returns rows of whole numbers that are a basis of the linear span of these rows of whole numbers."""
    reduced, _, rank = fmpz_mat(vectors.tolist()).rref()
    return np.array([list(map(int, row)) for row in reduced.tolist()[:rank]], object).reshape(rank, vectors.shape[1])
