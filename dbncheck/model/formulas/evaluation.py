"""Working out an expression for settings of its parents.

It becomes nested closures, and never Python source. A part that has fewer parents than the whole remembers its values,
so the cost follows each part's own settings.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from dbncheck.base.errors import InputError
from dbncheck.base.text import shorten
from dbncheck.model.formulas.expressions import COMPARISONS, REST, Expression, Literal, Parent, value_of
from dbncheck.model.formulas.reals import FUNCTIONS, Enclosed, Interval, Real, Undefined, decided, ends, signs
from dbncheck.model.numbers import spell_number

Places = Sequence[int]  # for each parent, the place of its value
Function = Callable[[Places], Any]

_ORDERS = dict(
    zip(COMPARISONS, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge), strict=True)
)


class KeyedDistribution(NamedTuple):
    """Its probabilities sum to 1, and none is known to be 0. A key may repeat."""

    keys: tuple[Any, ...]
    probabilities: tuple[Real, ...]


@lru_cache(maxsize=1024)
def state_values(states: tuple[str, ...]) -> tuple[Literal, ...]:
    """Where two states are one number, as `1` and `01` are, all are names."""
    values = tuple(map(value_of, states))
    return values if len(set(values)) == len(values) else states


def spell_value(value: object) -> str:
    if isinstance(value, Interval):
        return f"between {float(value.low):.6g} and {float(value.high):.6g}"
    return shorten(spell_number(Fraction(value)) if isinstance(value, int | Fraction) else str(value), 30)


def constant(expression: Expression) -> Any:
    """The value of one that has no parents."""
    if expression.constant is None:
        expression.constant = _function(expression, {})(())
    return expression.constant


def function_of(expression: Expression, domains: Mapping[Parent, Sequence[object]]) -> Function:
    """A setting has the parents in the order of `domains`. A value that is an error is raised if it is read."""
    return _part(
        expression, {parent: _Slot(*pair) for parent, pair in zip(domains, enumerate(domains.values()), strict=True)}
    )


class _Slot(NamedTuple):
    place: int
    values: Sequence[object]


def _part(expression: Expression, slots: Mapping[Parent, _Slot], consumer: Expression | None = None) -> Function:
    if not expression.parents:
        if expression.operator == "literal":
            value = expression.label
            return lambda _: value
        return lambda _: constant(expression)
    function = _function(expression, slots)
    if expression.operator == "node" or len(expression.parents) == len(consumer.parents if consumer else slots):
        return function
    key, known = operator.itemgetter(*(slots[parent].place for parent in expression.parents)), dict[object, object]()

    def remembered(setting: Places) -> object:
        if (value := known.get(own := key(setting))) is None:
            value = known[own] = function(setting)
        return value

    return remembered


def _function(expression: Expression, slots: Mapping[Parent, _Slot]) -> Function:
    name, label = expression.operator, expression.label
    parts = [_part(operand, slots, expression) for operand in expression.operands]
    match name:
        case "literal":
            return lambda _: label
        case "node":
            return _reader(*slots[label])
        case "parameter":
            return parts[0]
        case "unknown":
            return lambda setting: _unknown(label, *(part(setting) for part in parts))
        case "if":
            return _cases(list(zip(parts[:-1:2], parts[1::2], strict=True)), parts[-1])
        case "and":
            return lambda setting: all(part(setting) for part in parts)
        case "or":
            return lambda setting: any(part(setting) for part in parts)
        case "not":
            return lambda setting: not parts[0](setting)
        case "count":
            return lambda setting: sum([part(setting) for part in parts])
        case "in":
            return lambda setting: any(compared("=", parts[0](setting), part(setting)) for part in parts[1:])
        case "distribution":
            rest = expression.operands.index(REST) // 2 if REST in expression.operands else None
            keys, given = parts[::2], [part for place, part in enumerate(parts[1::2]) if place != rest]
            return lambda setting: distribution([key(setting) for key in keys], [part(setting) for part in given], rest)
        case "lookup" | "table":
            return lambda setting: label.value_at([part(setting) for part in parts])
    if name in _ORDERS:
        left, right = parts
        return lambda setting: compared(name, left(setting), right(setting))
    return _arithmetic(FUNCTIONS[name], parts)


def _reader(place: int, values: Sequence[object]) -> Function:
    if not any(isinstance(value, InputError) for value in values):
        return lambda setting: values[setting[place]]

    def read(setting: Places) -> object:
        if isinstance(value := values[setting[place]], InputError):
            raise value.with_traceback(None)
        return value

    return read


def _cases(cases: list[tuple[Function, Function]], otherwise: Function) -> Function:
    def chosen(setting: Places) -> object:
        for condition, result in cases:
            if condition(setting):
                return result(setting)
        return otherwise(setting)

    return chosen


def _arithmetic(function: Callable[..., Real], parts: list[Function]) -> Function:
    first, last = parts[0], parts[-1]
    if len(parts) == 1:
        return lambda setting: function(first(setting))
    if len(parts) == 2:
        return lambda setting: function(first(setting), last(setting))
    return lambda setting: reduce(function, [part(setting) for part in parts])


def _unknown(name: str, low: Real, high: Real) -> Real:
    if isinstance(low, Enclosed) or isinstance(high, Enclosed):
        raise Undefined(f"an end of the range of `{name}` is irrational or unknown", "write each as a plain number")
    if low > high:
        raise Undefined(f"the range of `{name}` is reversed", "write the lower end first, as in [0.1, 0.2]")
    return low if low == high else Interval("unknown", (name, low, high), low, high)


def compared(comparison: str, one: Any, other: Any) -> bool:
    order = _ORDERS[comparison]
    if (isinstance(one, Enclosed) or isinstance(other, Enclosed)) and str not in (type(one), type(other)):
        return decided(lambda sign: order(sign, 0), one - other, f"how a comparison with `{comparison}` comes out")
    return bool(order(one, other))


def distribution(keys: list[Any], given: list[Real], rest: int | None) -> KeyedDistribution:
    """`given` lacks the probability at the place `rest`."""
    remainder: Real = reduce(operator.sub, given, 1)
    if rest is not None:
        given.insert(rest, remainder)
    elif signs(remainder) != range(1):
        raise _not_1(remainder)
    possible = [_is_possible(probability, place == rest) for place, probability in enumerate(given)]
    if not all(possible):
        keys, given = ([each for each, is_kept in zip(own, possible, strict=True) if is_kept] for own in (keys, given))
    return KeyedDistribution(tuple(keys), tuple(given) if len(given) > 1 else (1,))


def _not_1(remainder: Real) -> InputError:
    total = "more or less than 1"
    with suppress(OverflowError):
        total = f"{float(1 - ends(remainder)[0]):.15g}"
    if 0 in signs(remainder):
        return Undefined("its probabilities are not seen to sum to exactly 1", "write `rest` for one of them")
    return Undefined(f"its probabilities sum to {total}", "correct them, or write `rest` for one")


def _is_possible(probability: Real, is_rest: bool) -> bool:
    possible = signs(probability)
    if possible.start < 0:
        what = "its probabilities sum to more than 1" if is_rest else "a probability is negative"
        decided(lambda sign: sign < 0, probability, f"whether {what}")
        raise Undefined(what, "correct the formula, or bound it with `min` and `max`")
    return possible.stop > 1
