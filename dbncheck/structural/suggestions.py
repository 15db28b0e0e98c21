"""A first specification: separators for all pairs of nodes, or the smallest for one pair."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OverBudget
from dbncheck.base.names import spell
from dbncheck.model.orientations import Orienter, one_orientation
from dbncheck.model.template import Model
from dbncheck.results.suggestions import Separator, Suggestions, Survey
from dbncheck.results.verification import Fix, Hop
from dbncheck.spec.atoms import Atom, Reference, Side, references, separation, spell_reference, spell_side
from dbncheck.spec.spans import FOREVER, NOW, Span, shifted
from dbncheck.structural.covers import Covers
from dbncheck.structural.orientations import Widest, relevant_links
from dbncheck.structural.repairs import TimeRange, nodes_to_observe
from dbncheck.structural.separators import survey

_MOST_SURVEYED = 200  # variables; the search for minimal separators is near cubic
_MANY = 30  # names, from which a set is spelt by what it lacks
_Atoms = dict[str, list[Atom]]


def _covering_graph(model: Model) -> Model:
    """Its separations hold in every orientation."""
    if not model.links:
        return model
    graph = one_orientation(model)
    return graph if model.separates_alike else Widest(Orienter(model, Budget(limits.ORIENTING)), {}).graph


def all_suggestions(model: Model, allowed: Collection[str], limit: int) -> Suggestions:
    graph, found = _covering_graph(model), Survey({}, {}, {}, {}, complete=False)
    if len(graph.states) == len(model.states) <= _MOST_SURVEYED:
        with suppress(OverBudget):
            found = survey(graph, allowed, Budget(limit))
    always = {
        name: [separation(model, [(name, NOW)], [(other, NOW) for other in others], given) for given, others in groups]
        for name, groups in found.separated.items()
    }
    surveyed: dict[str, set[str]] = {name: set() for name in model.states}
    for name, groups in found.separated.items():
        for other in (other for _, others in groups for other in others):
            surveyed[name].add(other)
            surveyed[other].add(name)
    first: _Atoms = {} if model.dynamic else always
    later: _Atoms = {}
    complete = False
    with suppress(OverBudget):
        covers = Covers(graph, model.states, allowed, model.longest_lag if model.dynamic else 0, Budget(limit))
        wanted = [] if found.complete else [(first, name, True) for name in model.states]
        wanted += [(later, name, False) for name in model.variables if model.dynamic]
        for atoms, name, at_start in wanted:
            for given, cut_off in covers.of(name, at_start=at_start):
                if others := _without(cut_off, surveyed[name], (NOW, FOREVER)):
                    atoms.setdefault(name, []).append(_compact(model, name, others, given))
        complete = True
    return Suggestions(model, always, first if model.dynamic else {}, later, found, complete)


def _without(side: Side, names: set[str], spans: Collection[Span]) -> Side:
    groups = ((span, tuple(filterfalse(names.__contains__, own)) if span in spans else own) for span, own in side)
    return tuple((span, own) for span, own in groups if own)


def _compact(model: Model, name: str, others: Side, given: list[Reference]) -> Atom:
    """A long list becomes ranges of lags, and sets of all variables but a few."""
    if sum(len(names) for _, names in others) < _MANY:
        return separation(model, [(name, NOW)], references(others), given)
    past = {span: names for span, names in others if span not in (NOW, FOREVER)}
    if len(past) == model.longest_lag > 1:
        first, *rest = past.values()
        always = set(first).intersection(*rest)
        ranged = (Span(-model.longest_lag, -1), tuple(filter(always.__contains__, first)))
        others = _without((*others, ranged), always, past)
    items = []
    for span, names in others:
        lacking = sorted(model.states.keys() - names, key=model.unfolding.numbers.__getitem__)
        if len(names) > max(_MANY, len(lacking)):
            items.append(f"{{* except {{{', '.join(map(spell, lacking))}}}}}{span}" if lacking else f"{{*}}{span}")
        else:
            items.append(spell_side(((span, names),)))
    atom = separation(model, [(name, NOW)], [], given)
    condition = f" | {spell_side(atom.given)}" if given else ""
    return replace(atom, right=others, text=f"dsep({spell(name)}, {{{', '.join(items)}}}{condition})")


def smallest_separator(
    model: Model, one: Reference, other: Reference, allowed: Collection[str], limit: int
) -> Separator:
    """A pair in slice t gets one there if that will do. Otherwise it may lie up to one lag before the pair."""
    earliest = min((span.low for _, span in (one, other) if span.low_moves), default=0)

    def observable(lowest: int, hop: Hop, time: int) -> Reference | None:
        offset = 0 if hop.time is None else hop.time - time
        too_early = hop.time is not None and offset < lowest
        if hop.variable not in allowed or too_early or (offset and hop.variable in model.terminals):
            return None
        return hop.variable, shifted(offset)

    graph = _covering_graph(model)
    atom, times = separation(model, [one], [other], []), TimeRange(0, None if model.dynamic else 0)
    fix: Fix[Reference] = Fix(None, proved=False)
    if {one[1], other[1]} <= {NOW, FOREVER}:
        fix = nodes_to_observe(graph, atom, times, partial(observable, 0), limit // 2)
    in_slice = fix.items is not None
    if not in_slice and model.dynamic:
        fix = nodes_to_observe(graph, atom, times, partial(observable, earliest - graph.unfolding.opening), limit // 2)
    separating = None if fix.items is None else separation(model, [one], [other], fix.items)
    is_exact = model.separates_alike or not relevant_links(model, atom.names)
    one_name, other_name = (spell_reference((name, span)) if str(span) else name for name, span in (one, other))
    return Separator(model, one_name, other_name, fix.items, separating, fix.proved and is_exact, in_slice)
