"""Turning what a caller gives as specifications into claims about one model."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import File, Position, Source, read_file, text_file
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import digest, nearest, shorten
from dbncheck.model.template import Model
from dbncheck.spec.atom_binding import QUOTED
from dbncheck.spec.atoms import Atom
from dbncheck.spec.binding import Binder
from dbncheck.spec.formula import Formula, Property
from dbncheck.spec.guards import check_bound, check_property, no_property
from dbncheck.spec.sharing import needed_parts, words
from dbncheck.spec.syntax import Specification, parse_specification
from dbncheck.temporal.blame import Culprit
from dbncheck.temporal.horizons import ALL_TIME, Horizon, horizons
from dbncheck.temporal.lasso import Moment
from dbncheck.temporal.vacuous_times import Doubt
from dbncheck.verification.arguments import bind_atom, shared_specifications

if TYPE_CHECKING:
    from dbncheck.temporal.automata import Automaton


class Automata(list["Automaton"]):
    """Those of one file."""


Parsed = Specification | Automata
SpecLike = str | os.PathLike[str] | File | Parsed


class Acceptance(NamedTuple):
    """The claim that an automaton accepts the trace, with a formula for each of its propositions."""

    automaton: Automaton
    propositions: dict[str, Formula]
    expanded: str

    @property
    def name(self) -> str:
        return self.automaton.name

    @property
    def text(self) -> str:
        return f"automaton in {self.automaton.source.name}"

    @property
    def position(self) -> Position:
        return Position(self.automaton.source, self.automaton.line)

    @property
    def atoms(self) -> list[Atom]:
        return Formula("and", *self.propositions.values()).atoms()


Claim = Property | Acceptance


class Ruling(NamedTuple):
    """A claim's value, with why it is unknown, any doubt about vacuous times, and when and what is to blame."""

    value: bool | None
    reason: str = ""
    doubt: Doubt | None = None
    moment: Moment | None = None
    culprits: Sequence[Culprit] = ()
    notes: tuple[str, ...] = ()
    recurs: bool = False  # whether the culprits fail again and again, so that no one time is to blame


def stochastic_horizons(claim: Claim) -> dict[Atom, Horizon]:
    """When the claim looks at each of its atoms that are about numbers."""
    atoms = [atom for atom in claim.atoms if not atom.structural]
    if isinstance(claim, Acceptance) or not atoms:
        return dict.fromkeys(atoms, ALL_TIME)
    looked_at = horizons(claim.formula)
    return {atom: looked_at[atom] for atom in atoms}


def looked_at_once(horizons: Mapping[Atom, Horizon]) -> set[Atom]:
    """The atoms that look ahead from a single time."""
    return {
        atom
        for atom, (first, last) in horizons.items()
        if first == last and any(quantity.looks_ahead for quantity in atom.quantities)
    }


def parsed(spec: SpecLike) -> Parsed:
    """The part of the work that does not depend on a model."""
    if isinstance(spec, Specification | Automata):
        return spec
    if not isinstance(spec, str | os.PathLike | File):
        raise InputError(
            f"a {type(spec).__name__} is not a specification", "give each as its own argument: a text, or a Path"
        )
    if isinstance(spec, str):
        spec = text_file("<formula>", spec, limits.SPEC_BYTES)
    elif not isinstance(spec, File):
        spec = read_file(spec, limits.SPEC_BYTES)
    source = spec.decode()
    if source.name.lower().endswith((".hoa", ".never")) or re.match(r"\s*(HOA:\s*v\d|never\s*\{)", source.text):
        from dbncheck.temporal.automata import read_automata

        if automata := read_automata(source):
            return Automata(automata)
    else:
        specification = parse_specification(source)
        if any(isinstance(item, Syntax) for item in specification.items):
            return specification
    raise no_property(source.name)


def claims(model: Model, specs: Sequence[SpecLike], never_claims: str | None = None) -> list[Claim]:
    binder, shared = Binder(model), {os.path.realpath(file.name) for file in model.shared.files}
    texts = [parsed(spec) for spec in specs]
    if shared:
        named = [
            text for text in texts if isinstance(text, Specification) and os.path.realpath(text.source.name) in shared
        ]
        texts = [text for text in texts if all(text is not each for each in named)]
        used = [word for text in texts if isinstance(text, Specification) for word in words(text.items)]
        automata = (each for text in texts if isinstance(text, Automata) for each in text)
        used += (word for each in automata for name in each.propositions for word in re.findall(r"\w+", name))
        texts[:0] = needed_parts(shared_specifications(model), used, properties=model.shared.checked or bool(named))
    bound = [binder.bind(text) if isinstance(text, Specification) else [] for text in texts]
    found: list[Claim] = []
    for text, properties in zip(texts, bound, strict=True):
        for claim in properties:
            check_property(claim, model)
        found += properties
        if isinstance(text, Automata):
            found += (_acceptance(binder, each.as_meant(never_claims)) for each in text)
    if not found:
        if shared and not specs:
            hint = "write a .ltl file of the same name beside it, or exclude it; the project's have only definitions"
            raise model.error("this model has no specification", hint)
        raise no_property(texts[-1].source.name if texts and isinstance(texts[-1], Specification) else None)
    return found


def _acceptance(binder: Binder, automaton: Automaton) -> Acceptance:
    source, propositions = automaton.source, {}
    if not binder.model.dynamic:
        raise source.error("an automaton, but the model is a plain network", "check atoms with -f", automaton.line)
    if not automaton.propositions:
        raise source.error("this automaton has no proposition, so it checks nothing", "give it one", automaton.line)
    for name in automaton.propositions:
        try:
            if name not in binder.formulas and "(" not in name:
                hint = "define it with `let` in a .ltl file of the same call, or name it by an atom's text"
                raise InputError("it is not defined", nearest(name, binder.formulas) if binder.formulas else hint)
            propositions[name] = binder.formulas.get(name) or Formula(
                "atom", atom=bind_atom(binder, Source(source.name, name))
            )
            for atom in propositions[name].atoms():
                check_bound(atom, binder.model)
        except InputError as fault:
            place = source.at(source.text.find(name)) if name in source.text else source.at(0)
            raise place.error(f"the proposition `{shorten(name)}`: {fault.message}", fault.hint) from None
    tokens = [word for word in re.findall(rf"(?s){QUOTED}|/\*.*?\*/|\w+|\S", source.text) if word[:2] != "/*"]
    meaning = [*tokens, str(automaton.negated), *map(binder.expanded, automaton.propositions)]
    return Acceptance(automaton, propositions, f"automaton {automaton.place} of {digest(' '.join(meaning))}")
