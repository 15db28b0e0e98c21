"""The number that arithmetic on quantities comes to, with proved bounds: at one time, as a curve, and in the limit."""

from contextlib import suppress
from math import inf, lcm

from dbncheck.base.budget import STOPS, Budget, OutOfReach, why_stopped
from dbncheck.base.errors import InputError
from dbncheck.model.formulas.expressions import Expression, quantities_in
from dbncheck.model.formulas.reals import Undecided, Undefined
from dbncheck.model.template import Model
from dbncheck.results.traces import Curve, Point, Quantity
from dbncheck.spec.atoms import Atom
from dbncheck.spec.guards import no_value
from dbncheck.stochastic.arithmetic.arms import open_in
from dbncheck.stochastic.arithmetic.operands import Evaluation, as_bounds, as_number, evaluated
from dbncheck.stochastic.kernel.bounds import PROMISED, Bounds, as_floats, is_sharp
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.measures import as_point, sharp_quantity
from dbncheck.temporal.horizons import ALL_TIME, Horizon

_TOO_WIDE = "the bounds on its quantities are too wide; a divisor may be 0"


class Calculation:
    """For an atom with no comparison and no free condition."""

    def __init__(self, model: Model, atom: Atom, limit: int, horizon: Horizon) -> None:
        self._evaluation = Evaluation(model, atom, Budget(limit), horizon)
        self.is_open = self._evaluation.is_a_range
        self.reason = _TOO_WIDE  # why the latest bounds were no tighter

    def bounds(self, time: int, *, or_negligible: bool = False) -> Bounds | None:
        """Returns None where a quantity is vacuous. Raises Undefined where it has no value."""
        found = None
        try:
            for values in self._evaluation.attempts(time):
                if values is None:
                    return None
                with suppress(Undecided):
                    found = as_bounds(evaluated(self._evaluation.formula, values))
                    if self.is_open or is_sharp(found, PROMISED, or_negligible):
                        break
        except OutOfReach as refusal:
            self.reason = why_stopped(refusal)
        if found is None:
            raise OutOfReach(self.reason)
        return found

    def limits(self) -> list[Bounds]:
        """Returns one for each phase, or none.

        A formula that has a value at its quantities' limits is continuous there, unless it has `floor`, `mod` or 0^x,
        or a limit is infinite.
        """
        formula = self._evaluation.formula
        if any(map(_may_jump, formula.parts())):
            return []
        each = {quantity: operand.limits() for quantity, operand in self._evaluation.operands.items()}
        found = []
        with suppress(InputError):
            for phase in range(lcm(*map(len, each.values()))):
                values = {key: as_number(own[phase % len(own)], key) for key, own in each.items()}
                if inf in values.values():
                    return []
                found.append(as_bounds(evaluated(formula, values)))
            return found
        return []


def _may_jump(part: Expression) -> bool:
    if part.operator == "^":
        base, exponent = part.operands
        return bool(quantities_in(exponent)) and not (base.operator == "literal" and base.label > 0)
    return part.operator in ("floor", "mod") and bool(quantities_in(part))


def arithmetic_quantity(model: Model, atom: Atom, time: int, limit: int) -> Quantity:
    with computing(time):
        try:
            calculation = Calculation(model, atom, limit, Horizon(time, time))
            found = calculation.bounds(time)
        except Undefined as fault:
            raise fault if fault.line else no_value(model, atom, time, fault.message) from None
        except STOPS as stop:
            return Quantity(atom, time, *atom.extent, reason=why_stopped(stop))
        if found and calculation.is_open:
            return Quantity(atom, time, *as_floats(found), left_open=open_in(model, [atom]))
        if found and not is_sharp(found, PROMISED):
            return Quantity(atom, time, *as_floats(found), reason=calculation.reason)
        return sharp_quantity(atom, time, found)


def arithmetic_curve(model: Model, atom: Atom, last: int, limit: int) -> Curve:
    """A time at which it has no value has no point."""
    points: list[Point | None] = []
    with computing():
        try:
            calculation = Calculation(model, atom, limit, Horizon(0, last))
            for time in range(last + 1):
                points.append(_point_at(calculation, time))
        except STOPS as stop:
            return Curve(atom, last, points, reason=why_stopped(stop))
        phases = []
        with suppress(*STOPS):
            phases = [] if calculation.is_open else Calculation(model, atom, limit, ALL_TIME).limits()
        return Curve(atom, last, points, list(map(as_point, phases)), is_open=calculation.is_open)


def _point_at(calculation: Calculation, time: int) -> Point | None:
    try:
        found = calculation.bounds(time, or_negligible=True)
    except Undefined as fault:
        if fault.line:  # of a table
            raise
        return None
    if found and not (calculation.is_open or is_sharp(found, PROMISED, or_negligible=True)):
        raise OutOfReach(calculation.reason)
    return None if found is None else Point(*as_floats(found)) if calculation.is_open else as_point(found)
