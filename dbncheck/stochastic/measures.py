"""The number behind an atom on a closed model, with proved bounds: at one time, as a curve, and in the limit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import isinf

from dbncheck.base.budget import BUDGET_RAN_OUT, STOPS, Budget, OutOfReach, why_stopped
from dbncheck.base.errors import InputError
from dbncheck.model.tables import UnreadTable
from dbncheck.model.template import Model
from dbncheck.results.traces import Curve, Point, Quantity
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import ALWAYS
from dbncheck.spec.spans import NO_END, Span
from dbncheck.stochastic.compile.infinity import has_losses, require_one_sign
from dbncheck.stochastic.inference.distributions import Distributions
from dbncheck.stochastic.inference.precision import exact_rung, ladder
from dbncheck.stochastic.inference.process import Process
from dbncheck.stochastic.kernel.bounds import (
    PROMISED,
    ZERO,
    Bounds,
    as_floats,
    exactly,
    is_sharp,
    logarithm,
    proved_digits,
)
from dbncheck.stochastic.kernel.inequalities import worst_for
from dbncheck.stochastic.kernel.ratios import Exact
from dbncheck.stochastic.kernel.semirings import INTEGERS, BoundingSemiring, as_fraction, each
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.limits import limits
from dbncheck.stochastic.questions.comparison import Comparison
from dbncheck.stochastic.rules.collatz_wielandt import far_probability
from dbncheck.stochastic.rules.growth import only_grows
from dbncheck.stochastic.rules.structure import separation_by_tables
from dbncheck.temporal.lasso import TRUE

_FAR, _FEW_STATES = 2048, 256


class Measure:
    """One atom's number, at any times. None stands for a condition that is impossible."""

    def __init__(self, model: Model, atom: Atom, budget: Budget) -> None:
        model, separated = separation_by_tables(model, atom, budget.limit)
        self._separated = separated.surely
        self.distributions = Distributions(model, atom, budget, measured=True)
        self._rates: Process | None = None
        self.reason = "even long numbers do not narrow it"  # why the latest bounds were no tighter

    def bounds(self, time: int, tolerance: float) -> Iterator[Bounds | None]:
        """Yields ever tighter bounds, until they are within the tolerance.

        Raises OverBudget where the work for more runs out.
        """
        distributions, atom = self.distributions, self.distributions.atom
        if self._separated[time] and atom.condition == ALWAYS:
            yield ZERO
            return
        if far := self.by_decay(time, tolerance):
            yield far
            return
        for rung in ladder(distributions, time):
            if isinstance(rung.semiring, BoundingSemiring):
                found = rung.asked.quantity(rung.asked.balls(rung.distribution, rung.semiring))
                self._require_a_value(found)
                yield (found := ZERO if found and self._separated[time] else found)
                if found is None or is_sharp(found, tolerance):
                    return
            elif isinstance(rung.asked, Comparison):
                values = rung.asked.exact_values(each(as_fraction, rung.cells)).values()
                yield exactly(worst_for(atom.comparison)(sides[0] for sides in values)) if values else None
            elif rung.shows_dependence():
                raise OutOfReach(self.reason)
            elif rung.semiring is INTEGERS:  # no bounds tell an information of 0 from very little
                yield ZERO

    def exact(self, time: int) -> Exact | None:
        """Returns the number itself. Information has none, unless it is 0."""
        if self.distributions.atom.about_dependence:
            found = self.best(time, PROMISED)
            if found not in (None, ZERO):
                raise OutOfReach("bounds on information do not decide it")
            return None if found is None else Fraction(0)
        rung = exact_rung(self.distributions, time)
        assert isinstance(rung.asked, Comparison)
        return next((sides[0] for sides in rung.asked.exact_values(each(as_fraction, rung.cells)).values()), None)

    def by_decay(self, time: int, tolerance: float) -> Bounds | None:
        """Returns Collatz-Wielandt bounds for a far time on a chain that is costly to square, if they are within the
        tolerance.
        """
        distributions = self.distributions
        if (
            time < _FAR
            or not distributions.atom.is_probability
            or not distributions.process
            or distributions.process.states <= _FEW_STATES
        ):
            return None
        with suppress(OutOfReach):
            if self._rates is None:  # against a bound, the complement gets a column too
                self._rates = Distributions(
                    distributions.model,
                    replace(distributions.atom, comparison="<=", bound=Fraction(1, 2)),
                    distributions.budget,
                ).process
            process = self._rates
            tried = islice(far_probability(process, time), time.bit_length() - _FAR.bit_length() + 4) if process else ()
            return next((found for found in tried if is_sharp(found, tolerance / 10)), None)
        return None

    def best(self, time: int, tolerance: float) -> Bounds | None:
        """Returns the tightest bounds that the budget allows."""
        found: list[Bounds | None] = []
        try:
            found.extend(self.bounds(time, tolerance))
        except STOPS as stop:
            if not found:
                raise
            self.reason = why_stopped(stop)
            self.distributions.budget.refund()
        return found[-1]

    def limits(self) -> list[Bounds]:
        if self._separated == TRUE:
            return [ZERO]
        distributions, atom = self.distributions, self.distributions.atom
        if only_grows(distributions.query) and any(span.grows for span, _ in atom.left):
            return self._whole_sum()
        try:
            found = limits(distributions.process) if distributions.process else []
        except UnreadTable:  # of a later slice than was asked for
            return []
        for bounds in found:
            self._require_a_value(bounds)
        return found

    def _whole_sum(self) -> list[Bounds]:
        """A growing sum tends to the sum with no end, if that has a value."""
        distributions, atom = self.distributions, self.distributions.atom
        endless = tuple(
            (Span(span.low, NO_END, False, False) if span.grows else span, names) for span, names in atom.left
        )
        if atom.given and has_losses(distributions.model, replace(atom, left=endless)):
            return []  # a setting under which it diverges would count as plus infinity
        with suppress(InputError):
            whole = Measure(distributions.model, replace(atom, left=endless, other=None), distributions.budget)
            if (found := whole.best(0, PROMISED)) and is_sharp(found, PROMISED):
                return [found]
        return []

    def _require_a_value(self, bounds: Bounds | None) -> None:
        if bounds and not bounds.lower.is_finite() and bounds.lower > 0:
            require_one_sign(self.distributions.model, self.distributions.atom)


def atom_quantity(model: Model, atom: Atom, time: int, limit: int) -> Quantity:
    """Returns the number at one time.

    Under a condition with no state, it is the one that fares worst in the atom's comparison.
    """
    budget = Budget(limit)
    with computing(time):
        try:
            measure = Measure(model, atom, budget)
            found = measure.best(time, PROMISED)
        except STOPS as stop:
            return Quantity(atom, time, *atom.extent, reason=why_stopped(stop))
        if found and not is_sharp(found, PROMISED):
            return Quantity(atom, time, *as_floats(found), reason=measure.reason)
        return sharp_quantity(atom, time, found)


def sharp_quantity(atom: Atom, time: int, found: Bounds | None) -> Quantity:
    """Returns the result for bounds that are as narrow as promised, or for None, which stands for an impossible
    condition.
    """
    if found is None:
        return Quantity(atom, time)
    digits = proved_digits(found)
    if digits.is_finite() and isinf(digits):
        return Quantity(atom, time, *as_floats(found), digits=digits, reason="it is too large for a float")
    log10 = logarithm(found) if atom.is_probability else None
    return Quantity(atom, time, *as_floats(found), as_point(found).value, log10, digits)


def atom_curve(model: Model, atom: Atom, last: int, limit: int, *, with_limit: bool) -> Curve:
    """Returns the numbers up to a time, and their limit.

    At most half of the budget goes on long numbers for values near 0.
    """
    points: list[Point | None] = []
    budget = Budget(limit)
    with computing():
        try:
            measure = Measure(model, atom, budget)
            for time in range(last + 1):
                found = next(measure.bounds(time, PROMISED))
                if found and not is_sharp(found, PROMISED):
                    found = _refined(measure, time, found, limit)
                if found and not is_sharp(found, PROMISED, or_negligible=True):
                    raise OutOfReach(measure.reason if budget.spent <= limit // 2 else BUDGET_RAN_OUT)
                points.append(as_point(found) if found else None)
        except STOPS as stop:
            return Curve(atom, last, points, reason=why_stopped(stop))
        with suppress(*STOPS):
            return Curve(atom, last, points, list(map(as_point, measure.limits() if with_limit else [])))
    return Curve(atom, last, points)


def limit_digits(model: Model, atom: Atom, limit: int) -> list[Decimal]:
    """Returns the limit for each phase of t, or none unless all have proved digits."""
    with computing(), suppress(*STOPS):
        phases = Measure(model, atom, Budget(limit)).limits()
        if all(is_sharp(each, PROMISED) for each in phases):
            return list(map(proved_digits, phases))
    return []


def as_point(bounds: Bounds) -> Point:
    digits, is_zero = proved_digits(bounds), bounds.lower == 0 and bounds.upper == 0
    return Point(*as_floats(bounds), digits if digits or is_zero else None)


def _refined(measure: Measure, time: int, rough: Bounds, limit: int) -> Bounds | None:
    budget = measure.distributions.budget
    if budget.spent > limit // 2:
        return rough
    with suppress(*STOPS), budget.up_to(budget.spent + limit // 50):
        return measure.best(time, PROMISED)
    return rough
