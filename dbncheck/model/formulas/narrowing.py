"""Narrower bounds on an interval that reads one unknown twice, as `x^k - y^k` does.

Plain interval arithmetic lets the two occurrences differ. So the derivative by each unknown is bounded over the whole
box. Where it has one sign, the extreme lies at an end of that unknown's range. Each other one is put in the middle, and
by the mean value theorem moves the value by at most its greatest slope times its radius. At a kink of `min`, `max` or
`abs`, the slopes of both sides count.
"""

import operator
from fractions import Fraction
from typing import Any

from dbncheck.model.formulas.identities import operands_first
from dbncheck.model.formulas.reals import FUNCTIONS, Interval, Rational, Real, as_ball, ends, exact_value, precision

_MOST_PARTS = 200
_OPERATIONS = FUNCTIONS | {"-": operator.sub}
Slopes = dict[Any, Any]  # a ball for each unknown


def narrowed_ends(number: Interval) -> tuple[Rational, Rational]:
    parts = [part for part in operands_first(number) if isinstance(part, Interval)]
    if len(parts) > _MOST_PARTS:
        return ends(number)
    with precision(64):
        known: dict[int, Slopes] = {}
        for part in parts:
            known[id(part)] = _slopes(part, known)
        slopes = known[id(number)]
        if not all(slope.is_finite() for slope in slopes.values()):
            return ends(number)
        steepest = {
            key: exact_value(abs(slope).upper()) for key, slope in slopes.items() if not (slope > 0 or slope < 0)
        }
    unknowns = {part.operands: part for part in parts if part.is_unknown}
    slack = sum(slope * Fraction(unknowns[key].high - unknowns[key].low, 2) for key, slope in steepest.items())

    def extreme(end: int) -> Rational:
        point = {
            key: Fraction(each.low + each.high, 2)
            if key in steepest
            else ends(each)[end if slopes[key] > 0 else 1 - end]
            for key, each in unknowns.items()
        }
        return ends(_value_at(parts, point))[end]

    return max(number.low, extreme(0) - slack), min(number.high, extreme(1) + slack)


def _value_at(parts: list[Interval], point: dict[Any, Rational]) -> Real:
    values: dict[int, Real] = {}
    with precision():
        for part in parts:
            operands = (values.get(id(each), each) for each in part.operands)
            values[id(part)] = point[part.operands] if part.is_unknown else _OPERATIONS[part.operator](*operands)
    return values[id(parts[-1])]


def _ball(number: Real) -> Any:
    return as_ball(number.low).union(as_ball(number.high)) if isinstance(number, Interval) else as_ball(number)


def _slopes(part: Interval, known: dict[int, Slopes]) -> Slopes:
    """By the chain rule."""
    if part.is_unknown:
        return {part.operands: as_ball(1)}
    found: Slopes = {}
    for place, operand in enumerate(part.operands):
        if isinstance(operand, Interval):
            factor = _partial_derivative(part, place)
            for key, slope in known[id(operand)].items():
                found[key] = found.get(key, 0) + factor * slope
    return found


def _partial_derivative(part: Interval, place: int) -> Any:
    first, last, one = _ball(part.operands[0]), _ball(part.operands[-1]), as_ball(1)
    match part.operator, place:
        case ("+", _) | ("-", 0):
            return one
        case "-", _:
            return -one
        case "*", _:
            return first if place else last
        case "/", _:
            return -_ball(part) / last if place else 1 / last
        case "^", _:
            return _ball(part) * first.log() if place else last * first ** (last - 1)
        case "exp", _:
            return _ball(part)
        case "log", _:
            return 1 / first
    return one.union(-one if part.operator == "abs" else as_ball(0))
