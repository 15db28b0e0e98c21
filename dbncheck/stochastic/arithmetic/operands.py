"""The quantities of an arithmetic atom, each on its own model, and the formula's value from bounds on them.

Interval arithmetic encloses the value, whatever ties the quantities together. On an open model each is bounded over all
completions by itself, so the result holds for all too. A quantity that is proved infinite is a float.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial, reduce
from math import inf, lcm
from typing import Any

from dbncheck.base.budget import Budget, OutOfReach
from dbncheck.model.formulas.evaluation import compared, constant
from dbncheck.model.formulas.expressions import COMPARISONS, Expression
from dbncheck.model.formulas.reals import FUNCTIONS, Interval, Real, Undecided, Undefined, decided, ends, exact_value
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, references
from dbncheck.stochastic.arithmetic.arms import own_question, unknowns_in
from dbncheck.stochastic.compile.infinity import has_losses
from dbncheck.stochastic.conditions import count_settings, given_setting, settings
from dbncheck.stochastic.kernel.bounds import PROMISED, Bounds, as_floats, exactly, hull
from dbncheck.stochastic.measures import Measure
from dbncheck.stochastic.openness import closed_model
from dbncheck.stochastic.ranges import Range
from dbncheck.temporal.horizons import Horizon

Extended = Real | float
OperandValues = Mapping[Atom, Extended]

_SHARP = 1e-40
_MOST_CASES = 1024
_UNBOUNDED = "a quantity in it may be infinite"


def with_parameters(model: Model, formula: Expression) -> Expression:
    """Returns it with the model's parameters, which may have narrower ranges than when it was read."""
    return formula.rewritten(lambda part: model.parameters[part.label] if part.operator == "parameter" else part)


def plain_questions(model: Model, quantity: Atom) -> list[tuple[Model, Atom]]:
    """Returns one, or two whose values enclose the quantity's.

    With no negative reward, and no slice before t, a sum rises with its discount. So one that is irrational or unknown
    is taken at both ends.
    """
    own, quantity = own_question(model, quantity)
    if quantity.discounting is None:
        return [(own, quantity)]
    discounts = dict.fromkeys(ends(constant(with_parameters(model, quantity.discounting))))
    found = [(own, replace(quantity, discount=Fraction(each), discounting=None)) for each in discounts]
    if len(found) > 1 and any(span.low_moves and span.low < 0 for span, _ in quantity.left):
        raise OutOfReach("a discount that is irrational or unknown needs a sum that begins at t or later")
    if len(found) > 1 and has_losses(own, quantity, any_sum=True):
        raise OutOfReach(
            "a discount that is irrational or unknown needs rewards that are not negative; sum costs apart"
        )
    return found


class Operand:
    """None stands for a condition that is impossible."""

    def __init__(self, model: Model, quantity: Atom, budget: Budget, horizon: Horizon) -> None:
        self._budget, self._questions = budget, plain_questions(model, quantity)
        self._closed = [closed_model(own, atom, budget.limit, horizon) for own, atom in self._questions]
        self.is_open = None in self._closed

    @cached_property
    def _measures(self) -> list[Measure]:
        pairs = zip(self._closed, self._questions, strict=True)
        return [Measure(closed, atom, self._budget) for closed, (_, atom) in pairs if closed]

    @cached_property
    def _ranges(self) -> list[Range]:
        return [Range(own, atom, self._budget) for own, atom in self._questions]

    def bounds(self, time: int, tolerance: float) -> Bounds | None:
        if not self.is_open:
            found = [measure.best(time, tolerance) for measure in self._measures]
            return None if None in found else hull([each for each in found if each])
        if not self._ranges[0].is_possible(time):
            return None
        return hull([exactly(each.end(sign, time)) for each in self._ranges for sign in (-1, 1)])

    def value(self, time: int, tolerance: float) -> Extended | None:
        """With a tolerance of 0, the number itself."""
        if not tolerance and len(self._questions) == 1:
            return self._measures[0].exact(time)
        found = self.bounds(time, tolerance or _SHARP)
        return None if found is None else as_number(found, self)

    def limits(self) -> list[Bounds]:
        """Returns one for each phase, or none."""
        if self.is_open:
            return []
        if not (self._questions[0][0].dynamic and self._questions[0][1].moves):
            return [found] if (found := self.bounds(0, PROMISED)) else []
        each = [measure.limits() for measure in self._measures]
        phases = lcm(*map(len, each))
        return [hull([own[phase % len(own)] for own in each]) for phase in range(phases)]


def as_number(bounds: Bounds, source: object) -> Extended:
    """Two numbers from one `source` are taken to be the same number."""
    if not bounds.lower.is_finite() and bounds.lower > 0:
        return inf
    if not (bounds.lower.is_finite() and bounds.upper.is_finite()):
        raise OutOfReach(_UNBOUNDED)
    try:
        low, high = exact_value(bounds.lower), exact_value(bounds.upper)
    except Undefined:  # it is too small to write out
        low, high = map(Fraction, as_floats(bounds))
    return low if low == high else Interval("unknown", (("quantity", id(source)),), low, high)


def as_bounds(value: Extended) -> Bounds:
    return exactly(value) if isinstance(value, float) else hull([exactly(Fraction(end)) for end in ends(value)])


class Evaluation:
    """One arithmetic atom with no free condition, at any times of a horizon."""

    def __init__(self, model: Model, atom: Atom, budget: Budget, horizon: Horizon) -> None:
        assert atom.formula
        self.formula, self._budget = with_parameters(model, atom.formula), budget
        self.operands = {each: Operand(model, each, budget, horizon) for each in atom.quantities}
        self.is_open = any(each.is_open for each in self.operands.values())
        self.is_a_range = self.is_open or bool(unknowns_in(model, [atom]))  # which no precision narrows

    def attempts(self, time: int) -> Iterator[OperandValues | None]:
        """Yields ever tighter values for the quantities; None if one is vacuous."""
        for tolerance in (PROMISED,) if self.is_a_range else (PROMISED / 1000, _SHARP, 0):
            self._budget.spend(300 * self.formula.size)
            found = {quantity: each.value(time, tolerance) for quantity, each in self.operands.items()}
            known = {quantity: value for quantity, value in found.items() if value is not None}
            yield known if len(known) == len(found) else None


def evaluated(formula: Expression, values: OperandValues) -> Any:
    """Raises Undefined where it has no value, and Undecided where the bounds do not tell."""
    known: dict[Expression, Any] = {}

    def value(part: Expression) -> Any:
        if part not in known:
            known[part] = _value(part, value, values)
        return known[part]

    return value(formula)


def _value(part: Expression, value: Callable[[Expression], Any], values: OperandValues) -> Any:
    operator = part.operator
    if operator == "quantity":
        return values[part.label]
    if operator in ("literal", "parameter"):
        return constant(part)
    if operator == "and":
        return _both(part, value)
    operands = list(map(value, part.operands))
    if operator in COMPARISONS:
        one, other = operands
        if isinstance(one, float) or isinstance(other, float):
            one, other = (each if isinstance(each, float) else 0 for each in operands)
        return compared(operator, one, other)
    function = partial(_applied, operator)
    return function(operands[0]) if len(operands) == 1 else reduce(function, operands)


def _both(chain: Expression, value: Callable[[Expression], Any]) -> bool:
    try:
        first = value(chain.operands[0])
    except Undecided:
        if value(chain.operands[1]):
            raise
        return False
    return bool(first and value(chain.operands[1]))


def _applied(operator: str, *operands: Extended) -> Extended:
    infinite = [each for each in operands if isinstance(each, float)]
    finite = [each for each in operands if not isinstance(each, float)]
    if not infinite:
        return FUNCTIONS[operator](*finite)
    first, hint = infinite[0], "guard it, as with `prob(F EVENT) >= 1 -> ...`; or end the range"
    match operator:
        case "-" | "abs":
            return -first if operator == "-" else inf
        case "+" if len(set(infinite)) == 1:
            return first
        case "min" | "max":
            wins = inf if operator == "max" else -inf
            return wins if wins in infinite else finite[0] if finite else first
        case "*" if not finite:
            return first * infinite[1]
        case "/" if finite and isinstance(operands[1], float):
            return 0
        case "*" | "/" if finite:
            if not decided(lambda sign: sign == 0, finite[0], "whether a number is 0"):
                return first if decided(lambda sign: sign > 0, finite[0], "the sign of a number") else -first
    what = {"+": "∞ - ∞", "*": "0 × ∞", "/": "∞ / 0" if finite else "∞ / ∞"}.get(operator, f"`{operator}` of ∞")
    raise Undefined(f"it comes to {what}", hint)


def each_case(model: Model, atom: Atom) -> Iterator[tuple[dict[str, str], Atom]]:
    """Yields it under each setting of its conditions with no state."""
    assert atom.formula
    if not atom.given:
        yield {}, atom
        return
    if not 0 < count_settings(model, nodes := references(atom.given)) <= _MOST_CASES:
        message = f"in arithmetic, the conditions with no state must have from 1 to {_MOST_CASES:,} settings"
        raise atom.position.error(message, "give some of them a state")
    for named, setting in settings(model, nodes):
        yield named, given_setting(atom, setting)
