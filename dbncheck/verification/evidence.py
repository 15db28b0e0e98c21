"""What a verdict is shown with: the path or the numbers to blame, and how near each number comes to its bound.

The verdict stands without them, so they get a smaller budget.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import isfinite

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.text import listing, shorten
from dbncheck.base.verdicts import UNKNOWN
from dbncheck.model.tables import OpenPart
from dbncheck.model.template import Model
from dbncheck.results.verification import Farthest, Margin, Numbers, Result, Witness
from dbncheck.spec.atoms import Atom
from dbncheck.spec.guards import lacks_states
from dbncheck.spec.kinds import ADJUSTS
from dbncheck.structural.adjustment import Adjustment
from dbncheck.structural.witness import folded_path, open_path
from dbncheck.temporal.blame import Culprit
from dbncheck.temporal.horizons import Horizon
from dbncheck.verification.atoms import atom_value, for_numbers
from dbncheck.verification.claims import Claim, stochastic_horizons
from dbncheck.verification.judging import Judgement

_NUMBERS_BUDGET, _PATH_BUDGET = limits.BUDGET // 5, limits.BUDGET // 10


def with_evidence(claim: Claim, judgement: Judgement, effort: int) -> Result:
    """`effort` is the budget on which the verdict was reached."""
    try:
        return _with_evidence(claim, *judgement, effort)
    except OpenPart, MemoryError:  # the evidence needs an open table, or more room, and the verdict did not
        return judgement.result


def _with_evidence(claim: Claim, result: Result, culprit: Culprit | None, effort: int) -> Result:
    if culprit and culprit.atom.formula:
        return _with_arithmetic(result, culprit, effort)
    if culprit:
        digits = next((line.trace.digits for line in result.timelines if line.atom.text == culprit.atom.text), None)
        result = replace(result, witness=_witness(result.model, culprit, effort, digits))
        if result.time is None and culprit.atom.comparison and culprit.atom.moves and result.model.dynamic:
            return replace(result, notes=(*result.notes, *_limit_notes(result.model, culprit.atom)))
        return result
    if result.verdict == UNKNOWN or not any(line.atom.comparison for line in result.timelines):
        return result
    return replace(result, margins=tuple(_margins(claim, result, effort)))


def _with_arithmetic(result: Result, culprit: Culprit, effort: int) -> Result:
    """The two sides that fail, in the first setting in which they do, and the quantities that they are made of."""
    from dbncheck.stochastic.answers import quantity_at
    from dbncheck.stochastic.arithmetic.operands import each_case

    (atom, time, value), model = culprit, result.model
    cases = list(each_case(model, atom))
    share = max(effort, _NUMBERS_BUDGET) // len(cases)
    failing = (each for each in cases if len(cases) == 1 or atom_value(model, each[1], time, "auto", share) == value)
    given, case = next(failing, cases[0])
    share //= len(case.quantities) + len(case.compared)
    sides = [quantity_at(model, side, time, share) for side in case.compared]
    own = next(side for side in sides if side.subject is case.alone)
    others = [side for side in sides if side is not own and side.digits is not None]
    numbers = None
    if own.digits is not None and len(others) == len(sides) - 1:
        other = min(others, key=lambda side: abs(float(side) - float(own)))
        name = other.subject.quantity if other.subject.quantities else None
        joint, against = (Fraction(each.digits or 0) if isfinite(float(each)) else float(each) for each in (own, other))
        numbers = Numbers({}, {}, given, joint, exact=False, quantity=own.subject.quantity, other=name, against=against)
    inner = [
        each
        for each in case.quantities
        if not each.discounting and all(side.subject.quantity != each.quantity for side in sides)
    ]
    bounds = tuple(quantity_at(model, each, time, share) for each in inner)
    return replace(result, witness=Witness(atom, time, value, numbers=numbers), bounds=bounds)


def _sides_at_one_time(model: Model, atom: Atom, horizon: Horizon, limit: int) -> Iterator[Margin]:
    from dbncheck.stochastic.answers import quantity_at

    if not atom.given and (horizon.first == horizon.last or not (model.dynamic and atom.moves)):
        for side in (side for side in atom.compared if side.quantities):
            with suppress(InputError):
                if (digits := quantity_at(model, side, horizon.first, limit).digits) is not None:
                    yield Margin(side, horizon.first, digits, proved=True, alone=True)


def _limit_notes(model: Model, atom: Atom) -> Iterator[str]:
    """No one time is to blame for a failure that recurs, so its limit says more than its witness."""
    from dbncheck.stochastic.measures import limit_digits

    for quantity in atom.quantities:
        if not quantity.given and (phases := limit_digits(model, quantity, _PATH_BUDGET)):
            numbers = listing(f"{digits:.9g}" for digits in phases)
            yield f"{shorten(quantity.quantity)} tends to {numbers}{' in turn' * (len(phases) > 1)}"


def _witness(model: Model, culprit: Culprit, effort: int, digits: Decimal | None) -> Witness:
    atom, time, value = culprit
    if lacks_states(model, atom):
        return Witness(atom, time, value)
    if not atom.structural:
        from dbncheck.stochastic.explain.most_probable_path import most_probable_path
        from dbncheck.stochastic.explain.numbers import numbers
        from dbncheck.stochastic.openness import closed_model

        closed = closed_model(model, atom, effort, Horizon(time, time))
        found = None if closed is None else numbers(closed, atom, time, max(effort, _NUMBERS_BUDGET), digits)
        likeliest = most_probable_path(model, atom, time, found, _PATH_BUDGET) if found else None
        return Witness(atom, time, value, numbers=found, story=likeliest)
    if not atom.has_path(value):
        return Witness(atom, time, value)
    if atom.kind is ADJUSTS:
        flaw = Adjustment(model, atom).flaw(time)
        if flaw is None:
            return Witness(atom, time, value)
        return Witness(atom, time, value, flaw.path, forbidden=flaw.path[-1] if flaw.forbidden else None)
    if path := open_path(model, atom, time):
        return Witness(atom, time, value, path)
    return Witness(atom, time, value, folded=folded_path(model, atom, time))


def _margins(claim: Claim, result: Result, limit: int) -> Iterator[Margin]:
    """Of the atoms that stay on one side of their bound."""
    from dbncheck.stochastic.explain.margins import both_sides, margin

    horizons = stochastic_horizons(claim)
    bounded = [line for line in result.timelines if line.atom.comparison and line.trace.engines != ("structure",)]
    for line in bounded:
        horizon = horizons[line.atom]
        if line.atom.formula:
            yield from _sides_at_one_time(result.model, line.atom, horizon, limit // len(bounded))
            continue
        if line.trace.digits is not None:
            time = horizon.first if result.model.dynamic and line.atom.moves else 0
            yield Margin(
                line.atom.alone if line.atom.comparison == "=" else line.atom,
                time,
                line.trace.digits,
                proved=True,
                alone=True,
            )
            continue
        if line.atom.other or line.atom.comparison == "=":
            yield from both_sides(result.model, line.atom, horizon, limit // len(bounded))
            continue
        for value, against in ((True, ~line.trace), (False, line.trace)):
            if against.within(*horizon) is False:
                found = margin(result.model, line.atom, value, horizon, limit // len(bounded))
                if found is not None:
                    yield found


def farthest(model: Model, quantity: Atom, rising: bool, horizon: Horizon, limit: int) -> Farthest | None:
    """None where it is open, or out of reach."""
    from dbncheck.stochastic.arithmetic.arms import own_question
    from dbncheck.stochastic.explain.margins import extreme_value

    model, quantity = own_question(model, quantity)
    atom = replace(quantity.alone, comparison="<=" if rising else ">=")
    if not model.dynamic or not atom.moves:
        horizon = Horizon(0, 0)
    with suppress(InputError):
        return extreme_value(for_numbers(model, [atom]), atom, 1 if rising else -1, horizon, limit)
    return None
