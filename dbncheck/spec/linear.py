"""The algebra of comparisons between quantities: which are linear, and which no model can change."""

from contextlib import suppress
from fractions import Fraction
from math import inf, prod
from typing import NamedTuple

from dbncheck.base.errors import InputError
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.expressions import (
    MIRRORED,
    Expression,
    applied,
    difference,
    expression,
    literal,
    quantities_in,
)
from dbncheck.model.formulas.reals import signs
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom

Affine = dict[Atom | None, Fraction]  # the weight of each quantity, and under None a constant
_ONE: Affine = {None: Fraction(1)}
_FAR = 10**300  # in the place of infinity, in a test that only refuses


class LinearFraction(NamedTuple):
    """A quantity keeps its place even where its weight is 0, since it may be infinite."""

    numerator: Affine
    denominator: Affine


def quotient_of(formula: Expression) -> LinearFraction | None:
    """None unless it is rational and linear, but for one division by something linear."""
    if formula.operator == "quantity":
        return LinearFraction({formula.label: Fraction(1)}, _ONE)
    if not quantities_in(formula):
        with suppress(InputError):
            if isinstance(value := constant(formula), int | Fraction):
                return LinearFraction({None: Fraction(value)}, _ONE)
        return None
    operands = [found for found in map(quotient_of, formula.operands) if found]
    divisions = [each for each in operands if each.denominator is not _ONE]
    if len(operands) < len(formula.operands) or len(divisions) > 1:
        return None
    below = divisions[0].denominator if divisions else _ONE
    varying = [each for each in operands if not _is_constant(each)]
    match formula.operator:
        case "-":
            return LinearFraction(_sum([(operands[0].numerator, Fraction(-1))]), below)
        case "+" if not divisions:
            return LinearFraction(_sum([(each.numerator, Fraction(1)) for each in operands]), _ONE)
        case "+" if len(varying) == 1:
            constants = [(below, each.numerator[None]) for each in operands if _is_constant(each)]
            return LinearFraction(_sum([(varying[0].numerator, Fraction(1)), *constants]), below)
        case "*" if len(varying) == 1:
            factor = prod((each.numerator[None] for each in operands if _is_constant(each)), start=Fraction(1))
            return LinearFraction(_sum([(varying[0].numerator, factor)]), below)
        case "/" if _is_constant(operands[1]) and operands[1].numerator[None]:
            return LinearFraction(_sum([(operands[0].numerator, 1 / operands[1].numerator[None])]), below)
        case "/" if not divisions and not _is_constant(operands[1]):
            return LinearFraction(operands[0].numerator, operands[1].numerator)
    return None


def _is_constant(quotient: LinearFraction) -> bool:
    return quotient.denominator is _ONE and list(quotient.numerator) == [None]


def _sum(terms: list[tuple[Affine, Fraction]]) -> Affine:
    total: Affine = {}
    for affine, factor in terms:
        for key, weight in affine.items():
            total[key] = total.get(key, Fraction(0)) + weight * factor
    return total


def without_abs(link: Expression) -> Expression:
    """A comparison of `abs(x)` with a constant, as two of x. Any other is given back."""
    sign, (left, right) = link.operator, link.operands
    if right.operator == "abs":
        sign, left, right = MIRRORED[sign], right, left
    if left.operator != "abs" or sign == "=" or quantities_in(right):
        return link
    inner = left.operands[0]
    return applied(
        "and" if "<" in sign else "or", applied(sign, inner, right), applied(sign, applied("-", inner), right)
    )


def comes_out_the_same(link: Expression, model: Model) -> bool:
    """Whether the ranges of its quantities settle it, or they cancel. That is not always found."""
    excess = difference(*link.operands)
    if (quotient := quotient_of(excess)) and not any(weight for key, weight in quotient.numerator.items() if key):
        return quotient.denominator is _ONE or not any(quotient.numerator.values())
    places = {each: place for place, each in enumerate(quantities_in(link))}

    quotients = [part for part in link.parts() if part.operator == "/"]
    divisors = {
        part.operands[1] for part in quotients if len(quotients) == 1 and part.operands[1].operator == "quantity"
    }

    def as_a_range(part: Expression) -> Expression:
        if part.operator != "quantity":
            return part
        least, most = part.label.kind.range_in(part.label, model)
        least = Fraction(1, _FAR) if part in divisors and least == 0 else least
        ends = (literal(Fraction(end) if abs(end) < inf else _FAR if end > 0 else -_FAR) for end in (least, most))
        return expression("unknown", ends, f"quantity {places[part.label]}")

    with suppress(InputError):
        constant(link.rewritten(as_a_range))
        return True
    return False


def has_no_room(chain: Expression) -> bool:
    """Whether no number lies between its two ends."""
    first, second = chain.operands
    low, high = first.operands[0], second.operands[1]
    with suppress(InputError):
        gap = signs(constant(difference(high, low) if "<" in first.operator else difference(low, high)))
        return max(gap) < (0 if "=" in first.operator and "=" in second.operator else 1)
    return False
