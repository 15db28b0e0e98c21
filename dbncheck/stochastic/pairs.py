"""Two quantities that cannot share one joint distribution: one is information, or only one has a condition with no
state.

A condition with few values is given each in turn. Otherwise, at a single time, their bounds are compared. For all time,
a number between their limits separates them wherever each is proved to keep to its own side of it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf

from dbncheck.base.budget import STOPS, Budget, OverBudget, why_stopped
from dbncheck.model.formulas.expressions import MIRRORED
from dbncheck.model.template import Model
from dbncheck.results.verification import Assignment
from dbncheck.spec.atoms import Atom, references
from dbncheck.stochastic.conditions import count_settings, given_setting, settings
from dbncheck.stochastic.deciding import stochastic_trace
from dbncheck.stochastic.kernel.bounds import PROMISED, Bounds
from dbncheck.stochastic.kernel.inequalities import compares
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.measures import Measure
from dbncheck.stochastic.rules.findings import Findings, Proved
from dbncheck.temporal.horizons import Horizon
from dbncheck.temporal.lasso import FALSE, TRUE
from dbncheck.temporal.trace import Trace

_SINGLE_TIMES = 100  # that are tried where nothing proves the rest
_MOST_CASES = 16
_SHARP = 1e-40


def share_a_distribution(atom: Atom) -> bool:
    if atom.other is None:
        return True
    return not (atom.about_dependence or atom.other.about_dependence) and bool(atom.given) == bool(atom.other.given)


def cases(model: Model, atom: Atom) -> list[tuple[Assignment, Atom]]:
    """Returns the atom for each value of the conditions with no state, if only one side has them and the values are
    few.
    """
    if not atom.other or atom.about_dependence or atom.other.about_dependence:
        return []
    free = references(atom.given or atom.other.given)
    if not 0 < count_settings(model, free) <= _MOST_CASES or any(
        not span.single or span.first_time for _, span in free
    ):
        return []
    found = []
    for named, setting in settings(model, free):
        own, other = (given_setting(side, setting) if side.given else side for side in (atom, atom.other))
        found.append((named, replace(own, other=other)))
    return found


def sides(atom: Atom) -> tuple[Atom, Atom]:
    """Returns each side, with the comparison that it must pass against the other."""
    assert atom.other
    return replace(atom, other=None), replace(atom.other, comparison=MIRRORED[atom.comparison])


def pair_trace(model: Model, atom: Atom, limit: int, horizon: Horizon) -> Trace:
    """Returns the atom's trace, which is valid only at the times at which both conditions are possible."""
    if not model.dynamic or not atom.moves:
        horizon = Horizon(0, 0)
    findings, budget = Findings(Trace(FALSE, TRUE), horizon), Budget(limit // 2)
    reason = "no number separates the two quantities for all later times, and their bounds do not at single ones"
    with computing(horizon.last or horizon.first):
        try:
            measures = [Measure(model, side, budget) for side in sides(atom)]
            if horizon.first != horizon.last:
                parted = _parted(model, atom, parting_number(measures, budget, horizon), limit // 4, horizon)
                findings = Findings(parted, horizon)
            last = horizon.first + _SINGLE_TIMES if horizon.last is None and findings.open_for_ever() else inf
            time = findings.next_open()
            while time is not None and time <= last:
                value = _value_at(measures, atom.comparison, time)
                if value is not None:
                    findings.add(Proved(time, time + 1 if model.dynamic and atom.moves else None, value, "calculation"))
                time = findings.next_open(time + 1)
        except STOPS as stop:
            reason = why_stopped(stop)
    return findings.as_trace(reason)


def parting_number(measures: list[Measure], budget: Budget, horizon: Horizon) -> Fraction:
    """Returns a guess: the middle of the gap between the limits; or else 0, since information is often just that."""
    ends = []
    for measure in measures:
        with suppress(OverBudget), budget.up_to(budget.spent + budget.limit // 4):
            late: Sequence[Bounds | None] = measure.limits() if horizon.last is None else []
            if not late:
                late = [measure.best(horizon.last or 0, PROMISED)]
            numbers = [float(each.lower) for each in late if each]
            ends += [(min(numbers), max(numbers))] if numbers and max(numbers) < inf else []
    if len(ends) < 2:
        return Fraction(0)
    lower, upper = sorted(ends)
    middle = Fraction((lower[1] + upper[0]) / 2)
    return (
        max(Fraction(0), middle) if any(measure.distributions.atom.about_dependence for measure in measures) else middle
    )


def _parted(model: Model, atom: Atom, threshold: Fraction, limit: int, horizon: Horizon) -> Trace:
    left, right = (stochastic_trace(model, replace(side, bound=threshold), limit, horizon) for side in sides(atom))
    return Trace((left & right).surely, (left | right).possibly, left.engines + right.engines)


def _value_at(measures: list[Measure], comparison: str, time: int) -> bool | None:
    for tolerance in (PROMISED, _SHARP):
        left, right = (measure.best(time, tolerance) for measure in measures)
        if left is None or right is None:
            return True
        least = 1 if left.lower > right.upper else -int(not left.lower >= right.upper)
        most = -1 if left.upper < right.lower else int(not left.upper <= right.lower)
        if compares(comparison, least) == compares(comparison, most):
            return bool(compares(comparison, least))
    return None
