"""The verdict on one claim, given the traces of its atoms, with what is to blame for it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from typing import NamedTuple

from dbncheck.base.budget import OverBudget
from dbncheck.base.errors import Contradiction, InputError
from dbncheck.base.text import shorten
from dbncheck.base.verdicts import verdict_of
from dbncheck.model.template import Model
from dbncheck.results.verification import Result, Timeline
from dbncheck.spec.formula import Formula, Property
from dbncheck.spec.guards import check_early_times, no_value
from dbncheck.spec.kinds import ADJUSTS
from dbncheck.temporal.blame import Blame, Culprit
from dbncheck.temporal.effort import operators_within
from dbncheck.temporal.horizons import ALL_TIME
from dbncheck.temporal.lasso import FALSE
from dbncheck.temporal.ltl import Values, evaluate
from dbncheck.temporal.trace import Trace
from dbncheck.temporal.vacuity import weaknesses
from dbncheck.temporal.vacuous_times import Doubt, Traces, Window, earned, leaning, unseen, vacuous_windows
from dbncheck.verification.claims import Acceptance, Claim, Ruling, looked_at_once, stochastic_horizons
from dbncheck.verification.omissions import omission_notes

_TOO_LONG = "the atoms' loops are too long to combine, at least within the budget"


class Judgement(NamedTuple):
    """A result that has no evidence yet, and the atom whose path or numbers would be its witness."""

    result: Result
    culprit: Culprit | None


Judge = Callable[[Traces], Judgement]
Check = Callable[[Model, int], Result]  # verifies one claim on a model, within a budget


def judge(model: Model, claim: Claim, traces: Traces, checker: str, budget: int) -> Judgement:
    traces = {atom: traces[atom] for atom in claim.atoms}
    if isinstance(claim, Acceptance):
        from dbncheck.verification.acceptance import rule_on_automaton

        ruling, checker = rule_on_automaton(claim, traces), "spot"
    else:
        checker = "spot" if checker == "spot" else "dp"
        try:
            with operators_within(budget):
                ruling = _rule_on_formula(claim.formula, traces, checker)
                if model.learned and all(atom.structural for atom in traces):
                    ruling = ruling._replace(notes=(*ruling.notes, *_about_the_start(claim, traces)))
        except OverBudget:
            ruling = Ruling(None, _TOO_LONG)
    if any(trace.undefined != FALSE for trace in traces.values()):
        _require_values(model, claim, traces, ruling, budget)
    if ruling.doubt and ruling.doubt.sure:
        raise ruling.doubt.refusal(claim.name)
    for atom, horizon in stochastic_horizons(claim).items() if ruling.value else ():
        check_early_times(atom, horizon.first)
    if ruling.doubt and ruling.value:
        atom = ruling.doubt.atom
        why = traces[atom].reason or "it is not known for all times whether its condition is possible"
        ruling = Ruling(None, f"it may hold only because of times at which {shorten(atom.text)} is vacuous: {why}")
    return _result(model, claim, traces, ruling, checker)


def _require_values(model: Model, claim: Claim, traces: Traces, ruling: Ruling, budget: int) -> None:
    """A time at which arithmetic has no value is an error if the result depends on what is taken for it."""
    if ruling.value or (ruling.value is False and (ruling.moment is None or ruling.moment.first)):
        return

    def outcome(value: bool) -> object:
        filled = {atom: _filled(trace, value) for atom, trace in traces.items()}
        with suppress(InputError):
            result = judge(model, claim, filled, "auto", budget).result
            return result.verdict, result.time
        return None

    if outcome(True) == outcome(False):
        return
    for atom, horizon in stochastic_horizons(claim).items():
        moment = traces[atom].undefined.next_true(horizon.first)
        if moment and (horizon.last is None or moment.time <= horizon.last):
            raise no_value(model, atom, moment.time, traces[atom].why_undefined)


def _filled(trace: Trace, value: bool) -> Trace:
    """With this value where it has none."""
    found, gaps = copy(trace), Trace(trace.undefined)
    filled = trace | gaps if value else trace & ~gaps
    found.surely, found.possibly, found.undefined = filled.surely, filled.possibly, FALSE
    return found


def _rule_on_formula(formula: Formula, traces: Traces, checker: str) -> Ruling:
    values = evaluate(formula, traces)
    value = ours = values[formula][0]
    reason = ""
    if checker == "spot":
        from dbncheck.temporal.automata import satisfies

        outcome = satisfies(formula, values)
        if None not in (ours, outcome.value) and ours != outcome.value:
            raise Contradiction("the two checkers disagree")
        value, reason = outcome.value, outcome.reason
    doubt = _doubt(formula, values, traces, value)
    if value is False and ours is False:
        blame = Blame(formula, values)
        return Ruling(False, doubt=doubt, moment=blame.moment, culprits=blame.culprits, recurs=blame.recurs)
    return Ruling(value, reason, doubt, notes=tuple(weaknesses(formula, values)) if value else ())


def _about_the_start(claim: Property, traces: Traces) -> Iterator[str]:
    """A learned graph describes a process that has long been running, and its slice 0 is only where we cut it off."""
    formula = claim.formula
    starts = evaluate(formula, traces)[formula]
    if starts[0] is not None and (~starts if starts[0] else starts).settles:
        inner = formula.operands[0] if formula.operator in ("F", "G") else formula
        negated = inner.operator == "not"
        atom = inner.operands[0].atom if negated else inner.atom
        late = f"F G {'!' if negated else ''}{atom.text}" if atom else f"F G ({claim.text})"
        yield (
            f"artificial start: it {'holds' if starts[0] else 'fails'} only because slice 0 has no past; "
            f"for the running process, ask `{shorten(late, 200)}`"
        )


def _doubt(formula: Formula, values: Values, traces: Traces, value: bool | None) -> Doubt | None:
    if all(trace.vacuous is None for trace in traces.values()):
        return None
    looked_at = vacuous_windows([Window(formula)], traces)
    doubt = unseen(looked_at, traces)
    if doubt or not value:
        return doubt
    strictly = earned(formula, values)[0]
    if not strictly:
        candidates = [atom for atom, window in looked_at if window.choice] or [atom for atom, _ in looked_at]
        return Doubt(candidates[0], sure=strictly is False)
    return leaning(looked_at, traces, lambda blurred: evaluate(formula, blurred)[formula][0])


def _result(model: Model, claim: Claim, traces: Traces, ruling: Ruling, checker: str) -> Judgement:
    blamed = {culprit.atom.text for culprit in ruling.culprits}
    atoms, once = {atom.text: atom for atom in traces}.values(), looked_at_once(stochastic_horizons(claim))
    timelines = tuple(Timeline(atom, traces[atom], atom.text in blamed, atom in once) for atom in atoms)
    notes = [note for atom in atoms for note in traces[atom].notes]
    notes += omission_notes(model, claim)
    if any(atom.kind is ADJUSTS for atom in atoms):
        notes += model.doubts_about_arrows
    for atom, time, _ in ruling.culprits:
        if traces[atom].vacuous is not None and traces[atom].active[time] is False:
            notes.append(f"{shorten(atom.text)} is vacuous at t={time}, and has its conventional value there")
    moment = ruling.moment
    result = Result(
        model=model,
        name=claim.name,
        formula=claim.text,
        expanded=claim.expanded,
        verdict=verdict_of(ruling.value),
        reason=(ruling.reason or _why_unknown(claim, timelines)) if ruling.value is None else None,
        engines=tuple(dict.fromkeys(engine for atom in atoms for engine in traces[atom].engines)),
        checker=checker,
        file=claim.position.source.name,
        line=claim.position.line or 1,
        timelines=timelines,
        time=moment.time if moment else None,
        first=moment.first if moment else None,
        notes=(*notes, *ruling.notes),
    )
    return Judgement(result, ruling.culprits[0] if (moment or ruling.recurs) and ruling.culprits else None)


def _why_unknown(claim: Claim, timelines: Iterable[Timeline]) -> str:
    horizons = stochastic_horizons(claim)
    for line in timelines:
        trace, (first, last) = line.trace, horizons.get(line.atom, ALL_TIME)
        open_from = None if trace.decided else trace.open_times.next_true(first)
        if open_from and (last is None or open_from.time <= last):
            time = open_from.time
            known = f"is decided only up to t={time - 1}" if time > first else f"is not decided at t={time}"
            return f"{shorten(line.atom.text)} {known}: {trace.reason}"
    return _TOO_LONG
