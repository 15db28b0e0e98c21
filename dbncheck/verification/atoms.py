"""Sending each atom to the engine for its kind."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.model.template import Model
from dbncheck.results.traces import Curve
from dbncheck.results.verification import Report
from dbncheck.spec.atoms import Atom
from dbncheck.spec.emptiness import empty_times
from dbncheck.spec.guards import lacks_states, no_value
from dbncheck.spec.kinds import DSEP, REACHES
from dbncheck.structural.engines import structural_value
from dbncheck.structural.tracing import graph_traces
from dbncheck.temporal.horizons import ALL_TIME, Horizon
from dbncheck.temporal.lasso import TRUE
from dbncheck.temporal.trace import Trace

_CURVE_STEPS, _MOST_CURVES = 30, 60  # of a report's illustrations
_CURVE_BUDGET = limits.BUDGET // 25  # a picture must not take longer than the proof


def atom_traces(
    model: Model,
    atoms: Iterable[Atom],
    engine: str,
    budget: int,
    effort: int | None = None,
    horizons: Mapping[Atom, Horizon] | None = None,
) -> dict[Atom, Trace]:
    """Atoms that mean the same are traced once. The stochastic ones may get a smaller budget, and fewer times."""
    distinct: dict[object, Atom] = {}
    representative = {atom: distinct.setdefault(atom.meaning, atom) for atom in atoms}
    structural = [atom for atom in distinct.values() if atom.structural]
    found = dict(zip(structural, _structural_traces(model, structural, engine, budget), strict=True))
    found |= {
        atom: _by_the_graph(model, atom, engine, budget) for atom in distinct.values() if lacks_states(model, atom)
    }
    if stochastic := [atom for atom in distinct.values() if atom not in found]:
        from dbncheck.stochastic.engine import stochastic_traces

        wanted = {atom: horizons[atom] if horizons else ALL_TIME for atom in stochastic}
        traces = stochastic_traces(for_numbers(model, stochastic), wanted, engine, budget if effort is None else effort)
        found |= zip(stochastic, traces, strict=True)
    found = {atom: with_empty_times(atom, trace) for atom, trace in found.items()}
    return {atom: found[same] for atom, same in representative.items()}


def _structural_traces(model: Model, atoms: list[Atom], engine: str, limit: int) -> list[Trace]:
    if model.is_one_graph:
        return graph_traces(model, atoms, engine, limit)
    from dbncheck.model.orientations import Orienter
    from dbncheck.structural.orientations import trace_over_orientations

    return [trace_over_orientations(Orienter(model, Budget(limit)), atom, engine) for atom in atoms]


def _by_the_graph(model: Model, independence: Atom, engine: str, limit: int) -> Trace:
    """With no states there is no table that could show a dependence, so `indep` is true or unknown."""
    [separated] = _structural_traces(model, [replace(independence, kind=DSEP)], engine, limit)
    reason = separated.reason or "`dsep` does not prove it, and the model is only a graph, with no states or tables"
    return Trace(separated.surely, TRUE, ("structure",), "" if separated.surely == TRUE else reason)


def for_numbers(model: Model, atoms: Sequence[Atom]) -> Model:
    """Numbers need one graph. Any will do if no open link can matter to them."""
    for name in (name for atom in atoms for name in atom.names if not model.chain):
        model.known(name)  # a chain's labels do not outlast a change to its columns' tables
    if not model.links:
        return model
    from dbncheck.model.orientations import one_orientation
    from dbncheck.structural.orientations import relevant_links

    model.require_oriented(relevant_links(model, [name for atom in atoms for name in atom.names]))
    return one_orientation(model)


def with_empty_times(atom: Atom, trace: Trace) -> Trace:
    if "1" in (times := empty_times(atom)):
        empty = Trace.of(times[:-1], times[-1])
        trace.vacuous = empty if trace.vacuous is None else trace.vacuous | empty
        trace.always_vacuous = None if trace.always_vacuous is None else trace.always_vacuous | empty
    return trace


def atom_value(model: Model, atom: Atom, time: int, engine: str, budget: int) -> bool | None:
    if atom.kind in (DSEP, REACHES) and engine == "auto" and model.is_one_graph:
        return structural_value(model, atom, time, budget)
    trace = atom_traces(model, [atom], engine, budget, horizons={atom: Horizon(time, time)})[atom]
    if Trace(trace.undefined)[time]:
        raise no_value(model, atom, time, trace.why_undefined)
    return trace[time]


def require_drawn_decisions(model: Model, atoms: Iterable[Atom]) -> None:
    """A decision that every quantity holds with `do` has no arcs left to doubt."""
    held = [{name for name, _ in each.interventions} for atom in atoms for each in atom.quantities]
    if not all(names.issuperset(model.decisions) for names in held):
        model.require_drawn_decisions()


def require_observed_in_use(model: Model, atoms: Iterable[Atom], budget: int) -> None:
    """A recorded run conditions on nothing by itself, so one that no atom names is a mistake."""
    run = model.observed
    if run is None:
        return
    if not any(atom.recorded for atom in atoms):
        hint = "put `@observed[0..t]` after the bar, as in `prob(A = yes | @observed[0..t])`, or drop --observed"
        raise run.source.error("no atom uses this recorded run", hint, 1)
    from dbncheck.stochastic.engine import require_possible_run

    require_possible_run(model, run, budget)


def report_curves(report: Report) -> dict[Atom, Curve]:
    """The first steps of a report's stochastic atoms, for its pictures. Those of failing properties come first."""
    results = sorted(report.properties, key=bool)
    atoms = [line.atom for result in results for line in result.timelines if not line.atom.structural]
    atoms = [atom for atom in atoms if not lacks_states(report.model, atom)]
    curves: dict[Atom, Curve] = {}
    if atoms and report.model.dynamic:
        from dbncheck.stochastic.answers import curve_until
        from dbncheck.stochastic.measures import atom_curve

        for atom in atoms[:_MOST_CURVES]:
            with suppress(InputError):  # an atom that structure proves may have no tables
                model = for_numbers(report.model, [atom])
                if atom.formula:
                    curves[atom] = curve_until(model, atom.alone, _CURVE_STEPS, _CURVE_BUDGET)
                else:
                    curves[atom] = atom_curve(model, atom, _CURVE_STEPS, _CURVE_BUDGET, with_limit=True)
    return curves
