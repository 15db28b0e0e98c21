"""A digest of all in a model that the verdict on a claim can depend on, and of nothing else.

An atom depends only on the ancestors of its variables: a structural one on their edges, and any other also on their
states and tables. Lines, and the order of declarations and edges, do not count.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from dbncheck.base.errors import InputError
from dbncheck.base.text import digest
from dbncheck.model.formulas.expressions import Expression, literal
from dbncheck.model.formulas.text import meaning_text
from dbncheck.model.rows import map_rows
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.totals import is_total
from dbncheck.spec.atoms import Atom, references
from dbncheck.spec.events import Event
from dbncheck.spec.formula import Formula
from dbncheck.verification.claims import Acceptance, Claim


def dependency_digest(model: Model, claim: Claim) -> str:
    atoms = claim.atoms
    formulas = claim.propositions.values() if isinstance(claim, Acceptance) else [claim.formula]
    numeric, tabled = [atom for atom in atoms if not atom.structural], model.chain or model
    quantities = [each for atom in atoms for each in atom.quantities]
    parts = [
        list(map(_formula, formulas)),  # a glob or a definition may change while the claim's own text does not
        _graph(model, _ancestors(model, [atom for atom in atoms if atom.structural])),
        _graph(tabled, behind_numbers := _ancestors(tabled, numeric)),
        list(_tables(tabled, behind_numbers)),
        [atom.run.rows for atom in quantities if atom.run],
    ]
    return digest(ascii(parts))


def _formula(formula: Formula) -> object:
    places = {part: place for place, part in enumerate(formula.parts())}
    return [
        (part.operator, part.low, part.high, [places[each] for each in part.operands], part.atom and _atom(part.atom))
        for part in places
    ]


def _atom(atom: Atom) -> object:
    sides = [sorted((name, str(span)) for name, span in references(side)) for side in atom.sides]
    against = _atom(atom.other) if atom.other else str(atom.bound)
    if atom.formula:
        return _arithmetic(atom.formula)
    if atom.counted or atom.interventions or atom.discounting:
        counted = sorted((name, sorted(states)) for name, states in atom.counted)
        plain = replace(atom, counted=(), interventions=(), discounting=None)
        return _atom(plain), counted, atom.interventions, atom.discounting and meaning_text(atom.discounting)
    return (
        atom.kind.name,
        sides,
        _event(atom.event),
        _event(atom.condition),
        str(atom.discount),
        atom.comparison,
        against,
    )


def _arithmetic(formula: Expression) -> object:
    def as_text(part: Expression) -> Expression:
        return literal(digest(ascii(_atom(part.label)))) if part.operator == "quantity" else part

    return meaning_text(formula.rewritten(as_text))


def _event(event: Event) -> str:
    """A glob lists its members in the order of their declarations, so only the operands of `U` keep their order."""
    operands = list(map(_event, event.operands))
    test = event.test and (event.test.name, str(event.test.span), sorted(event.test.passing))
    return digest(
        ascii((event.operator, event.low, event.high, test, operands if event.operator == "U" else sorted(operands)))
    )


def _ancestors(model: Model, atoms: Iterable[Atom]) -> set[str]:
    """In an equivalence class, any edge may restrict how a link is oriented, or make an arrow visible.

    So may the edges that an intervention has cut, and their ancestors.
    """
    found = model.possible_ancestors(name for atom in atoms for name in atom.names)
    touches_a_link = any(not found.isdisjoint(link.ends) for link in model.links)
    is_restricted = touches_a_link and (model.equivalence or model.intervened)
    return set(model.states) if found and (model.equivalence == "pag" or is_restricted) else found


def _graph(model: Model, names: set[str]) -> object:
    kinds = model.static, model.terminals, model.decisions, model.latent
    links = [
        (sorted(link.ends) if link.reversible else list(link.ends), link.lag, link.mark, link.blocks)
        for link in model.links
        if names.issuperset(link.ends)
    ]
    return (
        (model.dynamic, model.equivalence, sorted(names)),
        [sorted(names.intersection(kind)) for kind in kinds],
        sorted(ascii(edge.identity) for edge in model.edges if names.issuperset(edge.ends)),
        sorted(node for node in model.replaced if node[0] in names),
        sorted(links),
        sorted(ascii(edge.identity) for edge in model.severed if links),
    )


def _tables(model: Model, names: set[str]) -> Iterator[object]:
    yield [(name, model.states[name]) for name in sorted(names)]
    for name, time in sorted(key for key in model.tables if key[0] in names):
        table = model.tables[name, time]
        yield name, time, digest(ascii(_numbers(table)))


def _numbers(table: Table) -> object:
    """As they are meant, so that 0.50 is 1/2; or as they are written, where the table cannot be used."""
    if isinstance(table, SparseTable):
        values = list(map(str, table.values))
        return table.parents, table.places.tolist(), [values[code] for code in table.codes.tolist()]
    if table.unknowns and table.is_varied:
        return table.parents, table.as_written(), list(map(meaning_text, table.expressions))
    if not (is_total(table) or table.is_compact or table.unknowns):
        with suppress(InputError):
            rows, parents = map_rows(lambda row: " ".join(map(str, row)), table.entries), sorted(table.parents)
            return parents, [rows[place] for place in table.row_order(parents)]
    return table.parents, table.as_written()
