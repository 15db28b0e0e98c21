"""What to change so that a violated `G dsep(...)` or `F G dsep(...)` holds, and what a same-slice atom that holds does
not say.
"""

from dataclasses import replace
from functools import partial

from dbncheck.base.verdicts import UNKNOWN, VIOLATED
from dbncheck.model.template import Model
from dbncheck.results.verification import Explanation, Hop, Result, Witness
from dbncheck.spec.atoms import Atom, Reference, references, separation
from dbncheck.spec.formula import Property
from dbncheck.spec.kinds import ADJUSTS, DSEP
from dbncheck.spec.spans import BEFORE, FOREVER, HISTORY, NOW, Span, shifted
from dbncheck.structural.engines import structural_traces
from dbncheck.structural.repairs import TimeRange, edges_to_remove, nodes_to_observe, observing
from dbncheck.structural.witness import open_path
from dbncheck.verification.claims import Claim


def explained(claim: Claim, result: Result, limit: int) -> Result:
    if not isinstance(claim, Property) or result.verdict == UNKNOWN:
        return result
    formula = claim.formula
    eventually = formula.operator == "F" and formula.operands[0].operator == "G"
    eventually = eventually and formula.high is None and formula.operands[0].high is None
    formula = formula.operands[0] if eventually else formula
    always = formula.operator == "G"
    atom = formula.operands[0].atom if always else formula.atom
    if atom is None or atom.kind not in (DSEP, ADJUSTS):
        return result
    if result.verdict == VIOLATED:
        times = TimeRange(formula.low, formula.high, eventually) if always else TimeRange(0, 0)
        return replace(result, explanation=_repairs(result.model, atom, times, limit))
    if always and not eventually and atom.kind is DSEP:
        return replace(result, explanation=Explanation(across_time=_across_time(result.model, atom, limit)))
    return result


def _repairs(model: Model, atom: Atom, times: TimeRange, limit: int) -> Explanation:
    """Half the budget is for edges, and a quarter for each way of observing."""
    if atom.kind is ADJUSTS:
        added = nodes_to_observe(model, atom, times, partial(_measurable, model), limit)
        return Explanation(observe=added, repaired=observing(model, atom, added.items).text if added.items else None)
    observed = nodes_to_observe(model, atom, times, partial(_observable, model, atom, NOW), limit // 4)
    if not observed.items and times.last != 0:
        observed = nodes_to_observe(model, atom, times, partial(_observable, model, atom, HISTORY), limit // 4)
    repaired = observing(model, atom, observed.items).text if observed.items else None
    return Explanation(edges_to_remove(model, atom, times, limit // 2), observed, repaired)


def _measurable(model: Model, hop: Hop, time: int) -> Reference | None:
    """A mediator is offered too, but no set that holds one is ever proved to adjust."""
    if hop.variable in model.terminals or hop.variable in model.latent:
        return None
    return hop.variable, FOREVER if hop.time is None else shifted(hop.time - time)


def _observable(model: Model, atom: Atom, span: Span, hop: Hop, time: int) -> Reference | None:
    """The reference with this subscript that would observe a node of the path, unless it could empty a side."""
    on_sides = [own for name, own in references(atom.left + atom.right) if name == hop.variable]
    if hop.variable in model.terminals or any(own != NOW for own in on_sides):
        return None
    if on_sides and span == NOW:
        return None
    if on_sides:
        span = BEFORE
    if hop.time is None:
        return hop.variable, FOREVER
    return (hop.variable, span) if hop.time in span.at(time) else None


def _across_time(model: Model, atom: Atom, limit: int) -> Witness | None:
    if not set(atom.spans) <= {NOW, FOREVER}:
        return None
    sides = (
        [(name, span if name in model.terminals else HISTORY) for name, span in references(side)] for side in atom.sides
    )
    histories = separation(model, *sides)
    moment = structural_traces(model, [histories], "auto", limit)[0].next(False)
    if moment is None:
        return None
    return Witness(histories, moment.time, False, open_path(model, histories, moment.time))
