"""The numbers that `trace` shows, on closed and open models. A condition with no state gives a row for each setting."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from dbncheck.base import limits
from dbncheck.base.budget import STOPS, Budget, OutOfReach, why_stopped
from dbncheck.model.template import Model
from dbncheck.results.traces import Curve, Quantity, QuantityRow
from dbncheck.spec.atoms import Atom, Reference
from dbncheck.stochastic.arithmetic.arms import open_in, own_question, unknowns_in
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.conditions import count_settings, given_setting, settings, single_nodes
from dbncheck.stochastic.inference.distributions import Distributions
from dbncheck.stochastic.kernel.bounds import PROMISED, Bounds, as_floats, hull, is_sharp
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.measures import Measure, atom_curve, atom_quantity, sharp_quantity
from dbncheck.stochastic.openness import closed_model
from dbncheck.stochastic.questions.comparison import Comparison
from dbncheck.temporal.horizons import ALL_TIME, Horizon

_MOST_SHARES = 10  # of the budget, for the rows of a marginal: each takes the same work, and all are wanted


def quantity_at(model: Model, atom: Atom, time: float, limit: int) -> Quantity:
    """At an infinite time, it is the limit."""
    if not atom.has_rows:
        return _one_quantity(model, atom, time, limit)
    cases = _cases(model, atom, None if time == inf else int(time))
    known = {}
    if time < inf and not (atom.formula or atom.marginal):
        closed = closed_model(model, atom, limit, Horizon(int(time), int(time)))
        known = {} if closed is None else _rows_from_one_distribution(closed, atom, int(time), len(cases), limit // 2)
    share = limit // max(1, min(len(cases) - len(known), _MOST_SHARES if atom.marginal else len(cases)))
    rows = []
    for place, (given, case) in enumerate(cases):
        rows.append(replace(known[place] if place in known else _one_quantity(model, case, time, share), given=given))
    return of_rows(atom, time, rows)


def of_rows(atom: Atom, time: float, rows: Sequence[Quantity]) -> Quantity:
    return Quantity(
        atom,
        time,
        lower=min((row.lower for row in rows if row.lower is not None), default=None),
        upper=max((row.upper for row in rows if row.upper is not None), default=None),
        reason=next((row.reason for row in rows if row.reason), None),
        left_open=tuple(dict.fromkeys(part for row in rows for part in row.left_open)),
        rows=tuple(map(QuantityRow, rows)),
    )


def curve_until(model: Model, atom: Atom, last: int, limit: int) -> Curve:
    if not atom.has_rows:
        return _one_curve(model, atom, last, limit)
    cases = _cases(model, atom, None)
    share = limit // min(len(cases), _MOST_SHARES if atom.marginal else len(cases))
    rows = tuple(replace(_one_curve(model, case, last, share), given=given) for given, case in cases)
    return Curve(atom, last, reason=next((row.reason for row in rows if row.reason), None), rows=rows)


def _cases(model: Model, atom: Atom, time: int | None) -> list[tuple[dict[str, str], Atom]]:
    """Returns the quantity of each row, with its setting. None stands for all late times."""
    if time is None and any(span.grows for span, _ in (*atom.given, *atom.marginal)):
        message = "a condition that grows with t has other settings at each time, so it has no curve"
        raise atom.position.error(message, "give it a state, or ask about one time with --at")
    conditions, outcomes = single_nodes(atom, time), single_nodes(replace(atom, given=atom.marginal), time)
    _require_few_rows(model, atom, conditions + outcomes)
    if not set(conditions).isdisjoint(outcomes):
        raise atom.position.error("a node is on both sides of the bar", "remove it from one")
    cases = [(named, given_setting(atom, setting)) for named, setting in settings(model, conditions)]
    if not atom.marginal:
        return cases
    return [
        (named | outcome, replace(case, marginal=(), event=event))
        for named, case in cases
        for outcome, event in settings(model, outcomes)
    ]


def _require_few_rows(model: Model, atom: Atom, nodes: list[Reference]) -> int:
    count = count_settings(model, nodes)
    if not count:
        raise atom.position.error("a utility has no states, so it is no condition", "leave it out")
    if count > limits.ANSWER_ROWS:
        message = f"this condition has more settings than the limit of {limits.ANSWER_ROWS:,} rows"
        raise atom.position.error(message, "give some of its variables a state, or let `verify` bound them all")
    return count


def _unwrapped(model: Model, atom: Atom) -> tuple[Model, Atom]:
    """A quantity under `do` is a plain one on another model."""
    formula = atom.formula
    if formula and formula.operator == "quantity" and not formula.label.discounting:
        return own_question(model, formula.label)
    return own_question(model, atom) if atom.interventions and not atom.discounting else (model, atom)


def _one_quantity(model: Model, atom: Atom, time: float, limit: int) -> Quantity:
    if names := unknowns_in(model, [atom]):
        from dbncheck.stochastic.parameters import over_parameters

        def measure(own: Model, share: int) -> Quantity:
            return _within_bounds(own, atom, time, share)

        return over_parameters(model, names, Quantity(atom, time, left_open=open_in(model, [atom])), measure, limit)
    return _within_bounds(model, atom, time, limit)


def _within_bounds(model: Model, whole: Atom, time: float, limit: int) -> Quantity:
    """Unknown parameters are only taken as intervals here, so no value is searched for among those."""
    own, atom = _unwrapped(model, whole)
    if time == inf and own.dynamic and atom.moves:
        return replace(_in_the_limit(own, atom, limit), subject=whole)
    at = 0 if time == inf else int(time)
    if atom.formula:
        from dbncheck.stochastic.arithmetic.measures import arithmetic_quantity

        found = arithmetic_quantity(own, atom, at, limit)
    elif (closed := closed_model(own, atom, limit, Horizon(at, at))) is None:
        from dbncheck.stochastic.ranges import open_quantity

        found = open_quantity(own, atom, at, limit, searching=not unknowns_in(model, [whole]))
    else:
        found = atom_quantity(closed, atom, at, limit)
    return replace(found, subject=whole, time=time)


def _in_the_limit(model: Model, atom: Atom, limit: int) -> Quantity:
    with computing():
        try:
            phases = _phases(model, atom, limit)
        except STOPS as stop:
            return Quantity(atom, inf, *atom.extent, reason=why_stopped(stop))
        if is_sharp(whole := hull(phases), PROMISED):
            return replace(sharp_quantity(atom, 0, whole), time=inf)
        if all(is_sharp(each, PROMISED, or_negligible=True) for each in phases):
            return Quantity(atom, inf, *as_floats(whole), phases=len(phases))
        return Quantity(atom, inf, *as_floats(whole), reason="the bounds on its limit are no tighter")


def _phases(model: Model, atom: Atom, limit: int) -> list[Bounds]:
    if atom.formula:
        from dbncheck.stochastic.arithmetic.measures import Calculation

        phases = Calculation(model, atom, limit, ALL_TIME).limits()
    elif (closed := closed_model(model, atom, limit, ALL_TIME)) is None:
        raise OutOfReach("no limit is worked out on an open model; ask for `longrun`, or for a late time")
    else:
        phases = Measure(closed, atom, Budget(limit)).limits()
    if not phases:
        raise OutOfReach("no limit was found")
    return phases


def _one_curve(model: Model, whole: Atom, last: int, limit: int) -> Curve:
    model, atom = _unwrapped(model, whole)
    if atom.formula:
        from dbncheck.stochastic.arithmetic.measures import arithmetic_curve

        found = arithmetic_curve(model, atom, last, limit)
    elif (closed := closed_model(model, atom, limit, Horizon(0, last))) is None:
        from dbncheck.stochastic.ranges import open_curve

        found = open_curve(model, atom, last, limit)
    else:
        found = atom_curve(closed, atom, last, limit, with_limit=closed_model(model, atom, limit, ALL_TIME) is not None)
    return replace(found, subject=whole)


def _rows_from_one_distribution(model: Model, atom: Atom, time: int, count: int, limit: int) -> dict[int, Quantity]:
    """Returns the rows that one evaluation in floats settles, by their place. An infinite one is left out."""
    found = {}
    with computing(time), suppress(*STOPS):
        distributions = Distributions(relevant_part(model, atom.names), atom, Budget(limit), measured=True)
        asked, distribution = distributions.at(time, FLOATS)
        assert isinstance(asked, Comparison)
        if asked.shape.conditions != count:  # a numbered node is also one that moves, so some settings clash
            return {}
        values = asked.values(asked.balls(distribution, FLOATS))
        for place in range(count):
            bounds = values[place][0] if place in values else None
            if bounds is None or (bounds.upper.is_finite() and is_sharp(bounds, PROMISED)):
                found[place] = sharp_quantity(atom, time, bounds)
    return found
