"""Tables that the engine cannot take as they are, in terms of ones that it can.

A wide formula is divorced, and a clock's table becomes sparse. A utility whose values are intervals reads a further
variable, whose open table chooses between the two ends in each row, so its mean can be any value between them. None of
this changes the distribution of the model's own variables. A further variable is constant where nothing reads it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from dbncheck.base.errors import InputError
from dbncheck.base.source import Position, Source
from dbncheck.model.edges import Edge
from dbncheck.model.entries import Between, ends_of, point_mass
from dbncheck.model.formulas.divorcing import hidden_name
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.formulas.tables import Divorced, FormulaTable
from dbncheck.model.sparse import table_from_outcomes
from dbncheck.model.tables import DerivedTable, Table
from dbncheck.model.template import STEP, Model, Tables

_EITHER = (Between(Fraction(0), Fraction(1)),) * 2


def with_small_tables(model: Model) -> Model:
    """The model must have a table of its own for each early slice that has any. One that fails stays, and says why."""
    replacements: dict[tuple[str, int], Divorced] = {}
    for key, table in model.tables.items():
        if table.is_compact or (table.is_utility and model.unknowns):
            with suppress(InputError):
                if (found := _in_parts(table)).table is not table:
                    replacements[key] = found
    if not replacements:
        return model
    states, tables, static = dict(model.states), dict(model.tables), list(model.static)
    for (name, time), found in replacements.items():
        static += [each for each in found.states if each not in states and name in model.is_static]
        states |= found.states
        tables |= {(table.name, time): table for table in (*found.intermediates, found.table)}
    added = [name for name in states if name not in model.states]
    times = [*range(model.opening), STEP] if model.dynamic else [0]
    for name in added:
        constant = DerivedTable(name, (), states, [point_mass(0, len(states[name]))], Position(Source(model.file)))
        tables |= {(name, time): tables.get((name, time), constant) for time in ([0] if name in static else times)}
    edges, replaced = _edges(model, tables, {*added, *(name for name, _ in replacements)}, set(static))
    moving = tuple(name for name in states if name not in static)
    bare = replace(model.part(model.states, ()), variables=moving, static=tuple(static), states=states)
    return replace(bare, replaced=replaced).part(states, edges, tables)


@lru_cache(maxsize=256)  # each question about a model must find the same tables
def _in_parts(table: Table) -> Divorced:
    found = Divorced([], table, {})
    if isinstance(table, FormulaTable) and table.is_wide:
        found = table.divorced
    elif isinstance(table, FormulaTable) and table.is_compact:
        small = table_from_outcomes(table.name, table.parents, table.states, table.outcomes, table.position)
        found = Divorced([], small, {})
    if not (table.is_utility and found.table.is_open):
        return found
    table, end = found.table, hidden_name()
    states = {**table.states, end: ("low", "high")}
    choice = DerivedTable(end, table.parents, states, [_EITHER] * len(table.entries), table.position)
    values = [(value,) for (entry,) in table.entries for value in ends_of(entry)]
    own = DerivedTable(table.name, [*table.parents, (end, 0)], states, values, table.position)
    return Divorced([*found.intermediates, choice], own, {**found.states, end: states[end]})


def _edges(
    model: Model, tables: Tables, changed: set[str], static: set[str]
) -> tuple[list[Edge], frozenset[tuple[str, int]]]:
    """Returns all edges, and the nodes of early slices whose edges are not the step's."""
    edges = [edge for edge in model.edges if edge.bidirected or edge.child not in changed]
    replaced = {node for node in model.replaced if node[0] not in changed}

    def parents(name: str, time: int) -> Sequence[Parent]:
        table = tables.get((name, STEP if time == model.opening else time))
        return table.parents if table else model.parents(name, time)

    for name in sorted(changed):
        edges += [Edge(parent, name, 0, initial=True) for parent, _ in parents(name, 0)]
        if model.dynamic and name not in static:
            step = parents(name, model.opening)
            edges += [Edge(parent, name, lag) for parent, lag in step]
            for time in range(1, model.opening):
                if set(own := parents(name, time)) != {(parent, lag) for parent, lag in step if lag <= time}:
                    replaced.add((name, time))
                    edges += [Edge(parent, name, lag, into=time) for parent, lag in own]
    return edges, frozenset(replaced)
