"""Real numbers as formulas make them: rationals, irrationals within proved bounds, and intervals.

An `Irrational` is one number, held in a ball: see "Using ball arithmetic" in FLINT's manual. An `Interval` holds the
values that a formula takes as its unknown parameters range over theirs. Both remember how they were made, since bounds
can never show that `p + (1 - p)` is exactly 1; `identities.py` can.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from math import floor
from typing import Any

from dbncheck.base.errors import InputError
from dbncheck.model.formulas.identities import is_identically_0, operands_first

BITS = 320
_MOST_BITS = 4096  # for a ball whose digits cancelled, as in 1 - exp(-1e-300)
_SHARP_BITS = 70  # of relative accuracy, which is well beyond a float's
_LONGEST_EXACT = 2**15  # bits of a rational; a longer one is held in a ball
_LONGEST_END = 256  # bits of an interval's end; a longer one is rounded outwards
_GREATEST_EXPONENT = 2**17  # of two, in a number or in its reciprocal

type Rational = int | Fraction
type Real = Rational | Irrational | Interval


class Undefined(InputError):
    """An operation has no value, as with a division by 0."""


class Undecided(InputError):
    """The bounds on a number are too wide to tell what a formula needs to know of it."""


@cache
def _flint() -> Any:
    import flint

    return flint


@contextmanager
def precision(bits: int = BITS) -> Iterator[None]:
    """A ball is valid at any precision. This makes it narrow."""
    with _flint().ctx.workprec(bits):
        yield


class Enclosed:
    """A number that is known by its bounds, and by the `operator` and the `operands` that made it."""

    __slots__ = ("operands", "operator")
    operator: str
    operands: tuple[Any, ...]

    def __add__(self, other: Real) -> Any:
        return _combined("+", self, other) if other else self

    def __sub__(self, other: Real) -> Any:
        return _combined("-", self, other) if other else self

    def __rsub__(self, other: Real) -> Any:
        return _combined("-", other, self)

    def __mul__(self, other: Real) -> Any:
        return _combined("*", self, other) if other else other

    def __truediv__(self, other: Real) -> Any:
        return divided(self, other)  # type: ignore[arg-type]

    def __neg__(self) -> Any:
        return _combined("-", 0, self)

    __radd__, __rmul__ = __add__, __mul__


class Irrational(Enclosed):
    """It may in truth be rational. Two are equal only if that is proved."""

    __slots__ = ("_hash", "ball")

    def __init__(self, operator: str, operands: tuple[Any, ...], ball: Any) -> None:
        self.operator, self.operands, self.ball = operator, operands, ball
        self._hash: int | None = None

    def __float__(self) -> float:
        return float(self.ball)

    def __hash__(self) -> int:
        if self._hash is None:  # it must not change when the ball is narrowed
            self._hash = hash(float(self.ball))
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Irrational):
            return False
        return self is other or (self.ball.overlaps(other.ball) and is_identically_0(_combined("-", self, other)))

    def __reduce__(self) -> tuple[object, ...]:
        """A ball cannot be pickled."""
        return _unpickled, (self.operator, *self.operands)

    def __repr__(self) -> str:
        return f"≈{self.ball.str(25, radius=False)}"

    def is_sharp(self) -> bool:
        """Whether the ball is far narrower than a float's rounding. If it is not, it is first made narrower."""
        if self.ball.rel_accuracy_bits() < _SHARP_BITS:
            self._refine()
        return bool(self.ball.rel_accuracy_bits() >= _SHARP_BITS)

    def _refine(self) -> None:
        with precision(_MOST_BITS):
            for part in operands_first(self):
                part.ball = _ON_BALLS[part.operator](*map(as_ball, part.operands))


class Interval(Enclosed):
    """Some number from `low` to `high`.

    One that `is_unknown` is told by its operands, and the others are made of those.
    """

    __slots__ = ("high", "low", "unknowns")

    def __init__(self, operator: str, operands: tuple[Any, ...], low: Rational, high: Rational) -> None:
        self.operator, self.operands, self.low, self.high = operator, operands, low, high
        inner = [each.unknowns for each in operands if isinstance(each, Interval)]
        self.unknowns: frozenset[object] = inner[0].union(*inner[1:]) if inner else frozenset([operands[0]])

    def __hash__(self) -> int:
        return hash((self.low, self.high))

    def __eq__(self, other: object) -> bool:
        """Only if they are proved to be the same function of the unknowns."""
        if not (isinstance(other, Interval) and (self.low, self.high) == (other.low, other.high)):
            return False
        return self is other or is_identically_0(Interval("-", (self, other), -1, 1))

    @property
    def is_unknown(self) -> bool:
        return self.operator == "unknown"


def as_ball(number: Rational | Irrational) -> Any:
    if isinstance(number, Irrational):
        return number.ball
    flint = _flint()
    return flint.arb(number if isinstance(number, int) else flint.fmpq(number.numerator, number.denominator))


def exact_value(end: Any) -> Fraction:
    """Of a ball with no radius."""
    mantissa, exponent = map(int, end.man_exp())
    if mantissa and abs(exponent + mantissa.bit_length()) > _GREATEST_EXPONENT:
        raise _too_far()
    return Fraction(mantissa << exponent) if exponent >= 0 else Fraction(mantissa, 1 << -exponent)


def _too_far() -> InputError:
    message = f"a number or its reciprocal is past the limit of 2^{_GREATEST_EXPONENT:,}"
    return Undefined(message, "use smaller powers")


def ends(number: Real) -> tuple[Rational, Rational]:
    if isinstance(number, Interval):
        return number.low, number.high
    if not isinstance(number, Irrational):
        return number, number
    number.is_sharp()
    with precision(_LONGEST_END // 2):
        return exact_value(number.ball.lower()), exact_value(number.ball.upper())


def signs(number: Real) -> range:
    """Those of -1, 0 and 1 that it may have."""
    if isinstance(number, Irrational):
        if number.ball > 0 or (not number.ball < 0 and number.is_sharp() and number.ball > 0):
            return range(1, 2)
        least, most = -1, -1 if number.ball < 0 else 1
    elif isinstance(number, Interval):
        least, most = ((end > 0) - (end < 0) for end in ends(number))
    else:
        least = most = (number.numerator > 0) - (number.numerator < 0)  # far quicker than comparing fractions
    return range(1) if least < most and is_identically_0(number) else range(least, most + 1)


def simplified(number: Irrational) -> Fraction | Irrational:
    """A short rational in its place, if it is proved to be one."""
    low, high = ends(number)
    guess = Fraction(low).limit_denominator(10**15)
    return guess if low <= guess <= high and is_identically_0(_combined("-", number, guess)) else number


def decided(question: Callable[[int], bool], number: Real, what: str) -> bool:
    """The answer to a question about the number's sign."""
    answer, *others = set(map(question, signs(number)))
    if not others:
        return answer
    if isinstance(number, Interval):
        raise Undecided(f"over the range of the unknown parameters, it is not known {what}", "narrow the range")
    raise Undecided(f"irrational numbers are too close to tell {what}", "write the formula so that they cancel")


_ON_BALLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "exp": lambda ball: ball.exp(),
    "log": lambda ball: ball.log(),
    "min": lambda one, other: one.min(other),
    "max": lambda one, other: one.max(other),
    "rational": lambda ball: ball,
}


def _irrational(operator: str, *operands: Any) -> Irrational:
    return Irrational(operator, operands, _ON_BALLS[operator](*map(as_ball, operands)))


def _precise(operator: str, *operands: Any) -> Irrational:
    with precision():
        return _irrational(operator, *operands)


def _unpickled(operator: str, *operands: Any) -> Irrational:
    number = _precise(operator, *operands)
    number.is_sharp()  # which narrows it again, if its digits cancel
    return number


def _interval(operator: str, operands: tuple[Any, ...], values: list[Rational]) -> Real:
    """The hull of the values."""
    low, high = min(values), max(values)
    first, last = operands[0], operands[-1]
    if low < high and len(operands) == 2 and isinstance(first, Interval) and isinstance(last, Interval):
        if not first.unknowns.isdisjoint(last.unknowns):
            from dbncheck.model.formulas.narrowing import narrowed_ends

            low, high = narrowed_ends(Interval(operator, operands, low, high))
    if low == high:
        return low
    return Interval(operator, operands, ends(_shortened(low, _LONGEST_END))[0], ends(_shortened(high, _LONGEST_END))[1])


def _combined(sign: str, one: Any, other: Any) -> Real:
    if not (isinstance(one, Interval) or isinstance(other, Interval)):
        return Irrational(sign, (one, other), _ON_BALLS[sign](as_ball(one), as_ball(other)))
    (a, b), (c, d) = ends(one), ends(other)
    if sign in "+-":
        return _interval(sign, (one, other), [a + c, b + d] if sign == "+" else [a - d, b - c])
    c, d = (c, d) if sign == "*" else (1 / Fraction(d), 1 / Fraction(c))
    return _interval(sign, (one, other), [a * c, b * d] if a >= 0 and c >= 0 else [a * c, a * d, b * c, b * d])


def _shortened(number: Real, bits: int) -> Real:
    if isinstance(number, Enclosed) or max(number.numerator.bit_length(), number.denominator.bit_length()) <= bits:
        return number
    if abs(number.numerator.bit_length() - number.denominator.bit_length()) > _GREATEST_EXPONENT:
        raise _too_far()
    return _precise("rational", number)


def held(number: Real) -> Real:
    """The same number in a form whose size is bounded, since each product can double a rational's digits."""
    return _shortened(number, _LONGEST_EXACT)


def divided(one: Real, other: Real) -> Real:
    if decided(lambda sign: sign == 0, other, "whether a divisor is 0"):
        raise Undefined("it divides by 0", "guard the division with `if`")
    if isinstance(one, Enclosed) or isinstance(other, Enclosed):
        return _combined("/", one, other) if one else 0
    return held(Fraction(one, other))


def _monotone(name: str, number: Real) -> Real:
    if not isinstance(number, Interval):
        return _precise(name, number)
    low, high = (FUNCTIONS[name](end) for end in ends(number))
    return _interval(name, (number,), [ends(low)[0], ends(high)[1]])


def exponential(number: Real) -> Real:
    size = abs(number.ball) if isinstance(number, Irrational) else max(-ends(number)[0], ends(number)[1])
    if not size < _GREATEST_EXPONENT // 2:
        raise _too_far()
    return _monotone("exp", number) if number else 1


def logarithm(number: Real) -> Real:
    if not decided(lambda sign: sign > 0, number, "whether a logarithm's argument is positive"):
        raise Undefined("it takes the logarithm of a number that is not positive", "guard it with `if`")
    return 0 if number == 1 else _monotone("log", number)


def power(base: Real, exponent: Real) -> Real:
    if not isinstance(exponent, Enclosed) and exponent.denominator == 1:
        return _whole_power(base, int(exponent))
    if decided(lambda sign: sign < 0, base, "whether the base of a power is negative"):
        raise Undefined("it raises a negative number to a power that is not whole", "use `abs`, or guard it with `if`")
    if isinstance(base, Interval) or isinstance(exponent, Interval):  # it is monotone in each
        if 0 in signs(base):
            decided(lambda sign: sign < 0, exponent, "whether 0 has a negative exponent")
        corners = [end for one in ends(base) for other in ends(exponent) for end in ends(power(one, other))]
        return _interval("^", (base, exponent), corners)
    if signs(base) == range(1):
        return 0 if decided(lambda sign: sign > 0, exponent, "whether 0 has a positive exponent") else divided(1, 0)
    if (
        isinstance(exponent, Fraction)
        and not isinstance(base, Enclosed)
        and (root := _root(base, exponent.denominator))
    ):
        return _whole_power(root, exponent.numerator)
    return 1 if base == 1 else exponential(exponent * logarithm(base))


def _root(number: Rational, degree: int) -> Fraction | None:
    """If it is rational."""
    parts = number.numerator, number.denominator
    if degree > max(parts).bit_length():
        return None
    root = Fraction(*(int(_flint().fmpz(part).root(degree)) for part in parts))
    return root if root**degree == number else None


def _whole_power(base: Real, exponent: int) -> Real:
    if exponent < 0:
        return divided(1, _whole_power(base, -exponent))
    if exponent <= 1:
        return base if exponent else 1
    if isinstance(base, Interval):
        values = [end for each in ends(base) for end in ends(_whole_power(each, exponent))]
        return _interval("^", (base, exponent), values + [0] * (base.low < 0 < base.high))
    if not isinstance(base, Irrational):
        if (max(abs(base.numerator), base.denominator) - 1).bit_length() * exponent <= _LONGEST_EXACT:
            return base**exponent
    elif signs(base) == range(1):
        return 0
    result = _precise("^", base, exponent)
    if not result.ball.is_finite():
        raise _too_far()
    ends(result)  # which refuses one that is past the limit
    return result


def _extreme(name: str, one: Real, other: Real) -> Real:
    if not (isinstance(one, Enclosed) or isinstance(other, Enclosed)):
        return min(one, other) if name == "min" else max(one, other)
    order = signs(one - other)
    if len(order) < 3:
        return one if (-1 in order) == (name == "min") else other
    if not (isinstance(one, Interval) or isinstance(other, Interval)):
        return _irrational(name, one, other)
    pick = min if name == "min" else max
    return _interval(name, (one, other), [pick(*pair) for pair in zip(ends(one), ends(other), strict=True)])


def absolute(number: Real) -> Real:
    if isinstance(number, Interval) and number.low < 0 < number.high:
        return _interval("abs", (number,), [0, -number.low, number.high])
    return _extreme("max", number, -number)


def rounded_down(number: Real) -> int:
    least, most = map(floor, ends(number))
    if most - least == 1 or least == most:
        return most if decided(lambda sign: sign >= 0, number - most, "what `floor` or `mod` gives") else least
    raise Undecided("it is not known what `floor` or `mod` gives", "give its parameters single numbers")


def modulo(one: Real, other: Real) -> Real:
    """It is never negative."""
    if isinstance(one, int) and isinstance(other, int) and other:
        return one % abs(other)
    return one - absolute(other) * rounded_down(divided(one, absolute(other)))


FUNCTIONS: dict[str, Callable[..., Real]] = {
    "+": lambda one, other: one + other if isinstance(one, int) else held(one + other),
    "*": lambda one, other: held(one * other),
    "/": divided,
    "mod": modulo,
    "^": power,
    "-": operator.neg,
    "exp": exponential,
    "log": logarithm,
    "min": lambda one, other: _extreme("min", one, other),
    "max": lambda one, other: _extreme("max", one, other),
    "abs": absolute,
    "floor": rounded_down,
}
