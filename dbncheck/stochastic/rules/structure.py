"""Independence that d-separation proves, with three facts about the tables to help it.

An edge that its table ignores may be dropped. A variable that is a function of the conditions may be added to them,
since that adds no information. It is one if its table is deterministic in parents that are all given. It is one too if
a given child reveals it, each of the child's states being possible under only one of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, Reference, grouped, references
from dbncheck.spec.events import ALWAYS
from dbncheck.spec.kinds import DSEP
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.compile.tables import table_of
from dbncheck.structural.engines import structural_traces
from dbncheck.temporal.lasso import FALSE, TRUE
from dbncheck.temporal.trace import Trace


def separation_trace(model: Model, atom: Atom, limit: int) -> Trace:
    """Returns the times at which `dsep` proves the two sides independent.

    Knowing that an event holds is not knowing its nodes, unless it fixes each: `A != low` may leave a path through A
    open.
    """
    if not atom.about_dependence or atom.other or atom.interventions or not atom.condition.plain:
        return Trace(FALSE)
    if any(name not in model.states for name in atom.names):  # a chain's label is no node of its graph
        return Trace(FALSE)
    return structural_traces(model, [replace(atom, kind=DSEP, given=atom.held, condition=ALWAYS)], "auto", limit)[0]


def separation_by_tables(model: Model, atom: Atom, limit: int) -> tuple[Model, Trace]:
    """Returns the part of the model that matters, and when the sides are separated in it.

    Tables are read only if needed.
    """
    separated = separation_trace(model, atom, limit)
    if separated.surely == TRUE:
        return model, separated
    part = relevant_part(model, atom.names)
    if model.chain or not atom.about_dependence:  # a chain's one state variable hides what its columns show
        return part, separated
    return part, separation_trace(part, _with_determined(part, atom), limit)


def _with_determined(model: Model, atom: Atom) -> Atom:
    """Returns the atom with the functions of its conditions among them. Only edges within a slice are followed."""
    given = references(atom.held)
    known = set(given)

    def determined(reference: Reference) -> Iterator[Reference]:
        name, span = reference
        known.add(reference)
        for other in model.states:
            if (other in model.is_static) == (name in model.is_static) and (other, span) not in known:
                spanned = {each for each, its_span in known if its_span == span}
                if _revealed_by(model, other, name) or _function_of(model, other, name, spanned):
                    yield other, span

    found = reachable(given, determined)
    return atom if len(found) == len(given) else replace(atom, given=grouped(found))


def _tables(model: Model, name: str, parent: str) -> list[Table]:
    """Returns a variable's table in each kind of slice; none unless all are usable, and have that parent in their
    slice.
    """
    unfolding = model.unfolding
    if unfolding.numbers[parent] not in unfolding.folded.get(unfolding.numbers[name], ()):
        return []
    times = range(model.opening + 1 if model.dynamic else 1)
    try:
        tables = [table_of(model, unfolding.node(name, time)) for time in times]
        usable = all(
            (parent, 0) in table.parents and not isinstance(table, SparseTable) and table.numbers for table in tables
        )
    except InputError:
        return []
    return tables if usable else []


def _function_of(model: Model, name: str, parent: str, known: set[str]) -> bool:
    tables = _tables(model, name, parent)
    parents_known = all(lag == 0 and other in known for table in tables for other, lag in table.parents)
    return bool(tables) and parents_known and all(table.is_deterministic for table in tables)


def _revealed_by(model: Model, name: str, child: str) -> bool:
    tables = _tables(model, child, name)
    for table in tables:
        place, causes = table.parents.index((name, 0)), dict[int, int]()
        for setting, row in zip(product(*map(range, table.shape[:-1])), table.numbers, strict=True):
            for state, probability in enumerate(row):
                if probability and causes.setdefault(state, setting[place]) != setting[place]:
                    return False
    return bool(tables)
