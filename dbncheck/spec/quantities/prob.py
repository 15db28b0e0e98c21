"""`prob(EVENT | CONDITION)`: a conditional probability."""

from dataclasses import replace
from typing import Any

from dbncheck.model.template import Model
from dbncheck.spec.atom_binding import AtomBinder
from dbncheck.spec.atoms import Atom, references
from dbncheck.spec.events import Event, all_of
from dbncheck.spec.forms import Form, Ratio
from dbncheck.spec.guards import settled_event
from dbncheck.spec.kinds import Masses, QuantityKind
from dbncheck.spec.tautologies import is_settled


class Probability(QuantityKind):
    caption, greatest, is_probability = "probability", 1.0, True

    def bind(self, binder: AtomBinder, atom: Atom, arguments: list[Any]) -> Atom:
        if not (binder.shows_numbers and all(map(binder.is_set, arguments))):
            return super().bind(binder, atom, arguments)
        marginal = binder.side(arguments)
        if any(binder.model.is_utility(name) for name, _ in references(marginal)):
            return super().bind(binder, atom, arguments)  # which says why it has no probabilities
        return replace(atom, marginal=marginal)

    def check(self, atom: Atom, model: Model) -> None:
        if atom.marginal:
            return
        event = atom.event
        is_given = not event.temporal and {(test.name, test.span) for test in event.tests()} <= set(
            references(atom.given)
        )
        if is_given or is_settled(event, atom.condition):
            raise settled_event(atom)

    def ratio(self, atom: Atom, masses: Masses) -> Ratio:
        def part(event: Event, only_sign: bool) -> Form:
            return masses.mass(all_of([event, atom.condition]), only_sign=only_sign)

        return masses.fraction(atom, part, needs_a_solver=atom.event.temporal or atom.condition.temporal)


KIND = Probability("prob")
