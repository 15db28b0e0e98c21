"""The model on which each quantity of an atom is taken, as with the arms of a trial, and what is open in those."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from dbncheck.base.names import spell
from dbncheck.base.text import listing
from dbncheck.model.completions import unknowns_of
from dbncheck.model.formulas.reals import Interval, ends
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.stochastic.explain.completions import left_open


@lru_cache(maxsize=16)
def _intervened(model: Model, interventions: tuple[tuple[str, str], ...]) -> Model:
    return model.do(dict(interventions)) if interventions else model


def own_question(model: Model, quantity: Atom) -> tuple[Model, Atom]:
    """Returns the model on which a quantity is taken, and the quantity without its `do`."""
    return _intervened(model, quantity.interventions), replace(quantity, interventions=())


def unknowns_in(model: Model, atoms: Sequence[Atom]) -> list[str]:
    """Returns the parameters with a range on which the numbers of these atoms depend."""
    atoms = [atom for atom in atoms if not atom.structural]
    if not (model.unknowns and atoms):
        return []
    found = {name for atom in atoms for name in atom.unknowns}
    for own, quantity in (own_question(model, each) for atom in atoms for each in atom.quantities):
        found.update(unknowns_of(own, own.possible_ancestors(quantity.names)))
    return [name for name in model.unknowns if name in found and isinstance(model.parameter(name), Interval)]


def open_in(model: Model, atoms: Sequence[Atom]) -> tuple[str, ...]:
    """Returns, in words, the open parts and the unknown parameters that these atoms depend on."""
    groups: dict[Model, list[Atom]] = {}
    for own, quantity in (own_question(model, each) for atom in atoms for each in atom.quantities):
        groups.setdefault(own, []).append(quantity)
    names = unknowns_in(model, atoms)
    if names:  # any values will do to find what else is open
        closed = model.set({name: ends(model.parameter(name))[0] for name in names})
        return (f"the value of {listing(map(spell, names), 12)}", *open_in(closed, atoms))
    return tuple(dict.fromkeys(part for pair in groups.items() for part in left_open(*pair)))
