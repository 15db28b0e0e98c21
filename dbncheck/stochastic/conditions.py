"""A condition with no state, such as `Wear` in `prob(Sys = down | Wear)`, taken in each of its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from dbncheck.model.formulas.expressions import expression
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, Reference, references
from dbncheck.spec.events import Event, Test, all_of, passes
from dbncheck.spec.kinds import kind_named
from dbncheck.spec.spans import FOREVER, numbered, shifted


def single_nodes(atom: Atom, time: int | None) -> list[Reference]:
    """Returns the nodes of the condition at one time; or with None, at all late times, for which no range may grow."""
    found: dict[Reference, None] = {}
    for name, span in references(atom.given):
        if span == FOREVER:
            found[name, span] = None
        elif not span.high_moves:
            found |= dict.fromkeys((name, numbered(slice_)) for slice_ in span.at(0))
        elif time is None:
            found |= dict.fromkeys((name, shifted(offset)) for offset in range(span.low, span.high + 1))
        else:
            found |= dict.fromkeys((name, shifted(slice_ - time)) for slice_ in span.at(time))
    return list(found)


def count_settings(model: Model, nodes: Sequence[Reference]) -> int:
    return prod(len(model.states[name]) for name, _ in nodes)


def settings(model: Model, nodes: Sequence[Reference]) -> Iterator[tuple[dict[str, str], Event]]:
    """Yields each setting in words and as an event, with the last node changing fastest."""
    domains = [model.states[name] for name, _ in nodes]
    for states in product(*(range(len(domain)) for domain in domains)):
        chosen = list(zip(nodes, domains, states, strict=True))
        named = {f"{name}{span}": domain[state] for (name, span), domain, state in chosen}
        yield named, all_of(passes(Test(*node, frozenset([state]), len(domain))) for node, domain, state in chosen)


def given_setting(quantity: Atom, setting: Event) -> Atom:
    if quantity.formula:
        return _for_each_quantity(quantity, setting)
    return replace(quantity, given=(), condition=all_of([setting, quantity.condition]))


def _for_each_quantity(atom: Atom, setting: Event) -> Atom:
    """Information is a mean over its own conditions, so it stays as it is."""
    free = [each for each in atom.quantities if each.given and not each.about_dependence]
    fixed = {each: expression("quantity", (), given_setting(each, setting)) for each in free}

    def changed(own: Atom) -> Atom:
        assert own.formula
        formula = own.formula.rewritten(
            lambda part: fixed.get(part.label, part) if part.operator == "quantity" else part
        )
        return replace(own, given=(), formula=formula, compared=tuple(map(changed, own.compared)))

    return changed(atom)


def never_atom(atom: Atom, event: Event) -> Atom:
    """Returns the atom that says that this event has probability 0."""
    run = atom.run if any(part.operator == "observed" for part in event.conjuncts) else None
    return Atom(kind_named("prob"), (), (), (), "", atom.position, event, run=run, comparison="<=")
