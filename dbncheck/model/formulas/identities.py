"""Proving that a number is 0 by algebra alone, as `p * q + p * (1 - q) - p` is for any p and q.

Each unknown parameter, and each value of a function such as `exp`, is taken as an indeterminate. The number is then a
quotient of polynomials in them. If its numerator is the zero polynomial, it is 0 at their true values too, since each
divisor was shown not to be 0 when it was used. The converse does not hold: `exp(2) - exp(1)^2` is not seen to be 0.
"""

from fractions import Fraction
from typing import Any

_MOST_TERMS = 10**6  # that one product of polynomials may have
_HIGHEST_POWER = 64


def operands_first(number: Any) -> list[Any]:
    """An `Enclosed` number and those that it is made of, each once."""
    found: dict[int, Any] = {}
    waiting = [number]
    while waiting:
        fresh = [each for each in waiting[-1].operands if hasattr(each, "operands") and id(each) not in found]
        if fresh:
            waiting += fresh
        else:
            found.setdefault(id(waiting[-1]), waiting.pop())
    return list(found.values())


def _is_algebraic(part: Any) -> bool:
    if part.operator == "^":
        return isinstance(part.operands[1], int) and 0 <= part.operands[1] <= _HIGHEST_POWER
    return part.operator in ("+", "-", "*", "/", "rational")


def is_identically_0(number: Any) -> bool:
    from flint import fmpq, fmpq_mpoly_ctx

    parts = operands_first(number)
    labels: dict[int, int] = {}  # equal for parts that are made alike
    shapes: dict[object, int] = {}
    for part in parts:
        shape = part.operator, *((labels[id(each)],) if id(each) in labels else each for each in part.operands)
        labels[id(part)] = shapes.setdefault(shape, len(shapes))
    opaque = dict.fromkeys(labels[id(part)] for part in parts if not _is_algebraic(part))
    ring = fmpq_mpoly_ctx.get(("x", len(opaque)))
    indeterminates, one = dict(zip(opaque, ring.gens(), strict=True)), ring.constant(1)
    quotients: dict[int, tuple[Any, Any]] = {}

    def quotient(operand: Any) -> tuple[Any, Any]:
        if isinstance(operand, int | Fraction):
            return ring.constant(fmpq(operand.numerator, operand.denominator)), one
        return quotients[id(operand)]

    for part in parts:
        if not _is_algebraic(part):
            quotients[id(part)] = indeterminates[labels[id(part)]], one
        elif (found := _applied(part, *map(quotient, part.operands))) is None:
            return False
        else:
            quotients[id(part)] = found
    return bool(quotients[id(number)][0].is_zero())


def _applied(part: Any, first: tuple[Any, Any], second: tuple[Any, Any] | None = None) -> tuple[Any, Any] | None:
    """None where the polynomials would grow too large."""
    if second is None:
        return first
    (a, b), (c, d) = first, second
    if part.operator == "^":
        exponent = part.operands[1]
        is_small = max(len(a), len(b)) ** exponent <= _MOST_TERMS and _size(a, b) * exponent <= _MOST_TERMS
        return (a**exponent, b**exponent) if is_small else None
    if max(len(a), len(b)) * max(len(c), len(d)) > _MOST_TERMS or _size(a, b, c, d) > _MOST_TERMS:
        return None
    if part.operator in "*/":
        return (a * c, b * d) if part.operator == "*" else (a * d, b * c)
    c = c if part.operator == "+" else -c
    return (a + c, b) if b == d else (a * d + c * b, b * d)


def _size(*polynomials: Any) -> int:
    """The bits of their coefficients."""
    return sum(coefficient.height_bits() for each in polynomials for coefficient in each.coeffs())
