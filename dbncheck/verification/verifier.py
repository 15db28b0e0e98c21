"""Verifying one model: bind the claims, trace their atoms, and judge each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.verdicts import UNKNOWN, VIOLATED
from dbncheck.model.template import Model
from dbncheck.results.verification import Explanation, Report, Result
from dbncheck.spec.atoms import Atom
from dbncheck.temporal.horizons import Horizon, merged
from dbncheck.temporal.trace import Trace
from dbncheck.temporal.vacuous_times import Traces
from dbncheck.verification.atoms import atom_traces, require_drawn_decisions, require_observed_in_use
from dbncheck.verification.claims import (
    Acceptance,
    Claim,
    SpecLike,
    claims,
    looked_at_once,
    stochastic_horizons,
)
from dbncheck.verification.evidence import with_evidence
from dbncheck.verification.judging import judge

CHECKERS = ("auto", "dp", "spot")
# A violation usually shows early, so stochastic atoms first get only a part of the budget, and then more.
_FIRST_TRY, _LATER_TRIES = 100, (10, 1)


class Settings(NamedTuple):
    engine: str = "auto"
    checker: str = "auto"
    budget: int = limits.BUDGET
    explain: bool = False
    never_claims: str | None = None
    digests: bool = False  # whether to give each violation a digest of what it depends on, for a baseline
    evidence: bool = True  # whether to find witnesses and margins


def verified(model: Model, specs: Sequence[SpecLike], settings: Settings) -> Report:
    found = claims(model, specs, settings.never_claims)
    _require_checker(settings.checker, found)
    atoms = [atom for claim in found for atom in claim.atoms]
    require_drawn_decisions(model, atoms)
    require_observed_in_use(model, atoms, settings.budget)
    rule = _on_one_graph if model.is_one_graph else _over_orientations
    results = rule(model, found, settings)
    if settings.digests:
        from dbncheck.verification.dependencies import dependency_digest

        results = [
            replace(result, digest=dependency_digest(model, claim)) if result.verdict == VIOLATED else result
            for claim, result in zip(found, results, strict=True)
        ]
    return Report(model, tuple(results))


def _on_one_graph(model: Model, found: list[Claim], settings: Settings) -> list[Result]:
    results = _results(model, found, settings)
    if settings.explain:
        return [_explained(claim, result, settings) for claim, result in zip(found, results, strict=True)]
    return results


def _over_orientations(model: Model, found: list[Claim], settings: Settings) -> list[Result]:
    """The claims to which no link can matter are verified together, on any one orientation."""
    from dbncheck.model.orientations import one_orientation
    from dbncheck.verification.orienting import Orienting, depends_on_links

    def searched(claim: Claim) -> Result:
        def check(graph: Model, limit: int) -> Result:
            return _results(graph, [claim], settings._replace(budget=limit))[0]

        rule = partial(judge, model, claim, checker=settings.checker, budget=settings.budget)
        result = Orienting(model, claim, rule, check, settings.engine, settings.budget).result()
        if settings.explain and result.verdict == VIOLATED:
            return replace(result, notes=(*result.notes, "repairs need one graph, with no open link and no class"))
        return result

    depends = [depends_on_links(model, claim) for claim in found]
    others = [claim for claim, open_to_links in zip(found, depends, strict=True) if not open_to_links]
    results = iter(_on_one_graph(one_orientation(model), others, settings))
    return [searched(claim) if own else next(results) for claim, own in zip(found, depends, strict=True)]


def _results(model: Model, found: list[Claim], settings: Settings, completed: bool = False) -> list[Result]:
    """A model that was `completed` must be closed. It is not where a table was too large to fill in."""
    atoms, engine, budget = [atom for claim in found for atom in claim.atoms], settings.engine, settings.budget
    if model.unknowns and engine == "auto" and not all(atom.structural for atom in atoms):
        from dbncheck.stochastic.arithmetic.arms import unknowns_in

        if len(found) > 1:
            return [result for claim in found for result in _results(model, [claim], settings, completed)]
        if unknowns_in(model, atoms):
            return [_over_parameters(model, found[0], settings)]
    horizons = _looked_at(found)
    # One time has no early answer, so a small first try would only be lost.
    at_once = {atom for atom, (first, last) in horizons.items() if first == last and atom.comparison}
    at_once |= looked_at_once(horizons)
    traces = atom_traces(
        model, [atom for atom in atoms if atom not in at_once], engine, budget, budget // _FIRST_TRY, horizons
    )
    traces |= atom_traces(model, [atom for atom in atoms if atom in at_once], engine, budget, budget, horizons)
    judgements = [judge(model, claim, traces, settings.checker, budget) for claim in found]
    efforts = [budget // _FIRST_TRY if at_once.isdisjoint(claim.atoms) else budget for claim in found]
    for part in _LATER_TRIES:
        pending = [
            place for place, (result, _) in enumerate(judgements) if result.verdict == UNKNOWN or result.first is False
        ]
        horizons = _looked_at([found[place] for place in pending])
        again = [
            atom for atom, horizon in horizons.items() if atom not in at_once and _is_undecided(traces[atom], horizon)
        ]
        if not again:
            break
        traces |= atom_traces(model, again, engine, budget, budget // part, horizons)
        for place in pending:
            efforts[place] = max(efforts[place], budget // part)
            judgements[place] = judge(model, found[place], traces, settings.checker, budget)
    if completed and any(trace.is_open for trace in traces.values()):
        raise model.error("a table is too large to complete")
    if completed and all(result.verdict != VIOLATED for result, _ in judgements):
        return [result for result, _ in judgements]  # a completion is shown only if it fails
    return [
        _over_completions(model, claim, traces, settings)
        if any(traces[atom].is_open for atom in claim.atoms)
        else with_evidence(claim, judgement, effort)
        if settings.evidence
        else judgement.result
        for claim, judgement, effort in zip(found, judgements, efforts, strict=True)
    ]


def _over_parameters(model: Model, claim: Claim, settings: Settings) -> Result:
    from dbncheck.verification.parameters import OverParameters

    def check(closed: Model, limit: int, evidence: bool = settings.evidence) -> Result:
        return _results(closed, [claim], settings._replace(budget=limit, evidence=evidence))[0]

    return OverParameters(
        model, claim, check, partial(check, evidence=False), settings.checker, settings.budget
    ).result()


def _over_completions(model: Model, claim: Claim, traces: Traces, settings: Settings) -> Result:
    from dbncheck.stochastic.arithmetic.arms import open_in
    from dbncheck.verification.completing import Completing

    def check(closed: Model, limit: int) -> Result:
        return _results(closed, [claim], settings._replace(budget=limit), completed=True)[0]

    rule = partial(judge, model, claim, checker=settings.checker, budget=settings.budget)
    result = Completing(model, claim, traces, rule, check, settings.budget).result()
    return replace(result, left_open=open_in(model, [atom for atom in claim.atoms if traces[atom].is_open]))


def _explained(claim: Claim, result: Result, settings: Settings) -> Result:
    from dbncheck.verification.explanations import explained

    if not any(atom.comparison and not atom.about_dependence for atom in claim.atoms) or result.verdict == UNKNOWN:
        return explained(claim, result, settings.budget)
    from dbncheck.verification.tolerance import chief_entries, tolerance

    def holds(varied: Model, limit: int) -> bool:
        traces = atom_traces(varied, claim.atoms, settings.engine, settings.budget, limit, _looked_at([claim]))
        return bool(judge(varied, claim, traces, settings.checker, settings.budget).result)

    if result:
        return replace(result, explanation=Explanation(tolerance=tolerance(result.model, holds, settings.budget)))
    return replace(result, explanation=Explanation(entries=chief_entries(result, settings.budget)))


def _looked_at(found: list[Claim]) -> dict[Atom, Horizon]:
    return merged(pair for claim in found for pair in stochastic_horizons(claim).items())


def _is_undecided(trace: Trace, horizon: Horizon) -> bool:
    """And a larger budget may help. For an open model, a search for a violation comes first."""
    return not trace.is_open and any(Trace(each.open_times).within(*horizon) for each in (trace, trace.active))


def _require_checker(checker: str, found: list[Claim]) -> None:
    if checker not in CHECKERS:
        raise InputError(f"unknown checker `{checker}`", f"use one of {', '.join(CHECKERS)}")
    if checker == "spot":
        from dbncheck.temporal.automata import require_spot

        require_spot()
    for claim in found:
        if checker == "dp" and isinstance(claim, Acceptance):
            raise claim.position.error("only Spot checks automata", "drop --checker dp")
