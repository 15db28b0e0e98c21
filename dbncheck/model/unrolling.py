"""The first slices of a template, as a plain network."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from dbncheck.base import limits
from dbncheck.base.source import Source
from dbncheck.model.builder import Builder
from dbncheck.model.edges import Edge
from dbncheck.model.formulas.expressions import Expression, with_nodes
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.layouts import RawRows
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.totals import Total, TotalTable

Place = tuple[str, int | None]  # a variable and its slice, which is None for a static one


def unrolled_nodes(model: Model, slices: int, *, all_terminals: bool = False) -> list[Place]:
    """A terminal node is in the last slice only, unless `all_terminals`."""
    if not model.dynamic:
        raise model.error("a plain network cannot be unrolled", "drop --unroll")
    if not 1 <= slices * max(1, len(model.variables)) <= limits.VARIABLES or slices * len(model.step) > limits.EDGES:
        hint = f"use at least 1, and stay within the limits of {limits.VARIABLES:,} nodes and {limits.EDGES:,} edges"
        raise model.error(f"cannot unroll {slices} slices", hint)
    late = set() if all_terminals else set(model.terminals)
    moving = [
        (name, time) for time in range(slices) for name in model.variables if name not in late or time == slices - 1
    ]
    return [*((name, None) for name in model.static), *moving]


def place(model: Model, name: str, time: int) -> Place:
    return name, None if name in model.is_static else time


def unrolled_edges(model: Model, slices: int, nodes: list[Place]) -> Iterator[tuple[Place, Place, Edge]]:
    present = set(nodes)
    for time in range(slices):
        for edge in model.edges_of_slice(time):
            ends = place(model, edge.parent, time - edge.lag), place(model, edge.child, time)
            if present.issuperset(ends):
                yield *ends, edge


def unrolled(model: Model, slices: int, pattern: str = "{name}_{t}", *, all_terminals: bool = False) -> Model:
    nodes = unrolled_nodes(model, slices, all_terminals=all_terminals)

    def label(node: Place) -> str:
        name, time = node
        return name if time is None else pattern.format(name=name, t=time)

    builder = Builder(Source(model.file))
    builder.has_initial = True
    for name, time in nodes:
        builder.variable(label((name, time)), model.states[name])
        if name in model.decisions:
            builder.decisions.append(label((name, time)))
    for parent, child, edge in unrolled_edges(model, slices, nodes):
        builder.initial(label(parent), label(child), bidirected=edge.bidirected, line=edge.line)
    for name, time in nodes:
        if table := model.find_table(name, time or 0):
            parents = [label(place(model, parent, (time or 0) - lag)) for parent, lag in table.parents]
            builder.table(label((name, time)), parents, _rows(table, parents), line=table.position.line)
    builder.latent += (label(node) for node in nodes if node[0] in model.latent)
    return replace(
        builder.build(),
        equivalence=model.equivalence,
        decisions_as_drawn=model.decisions_as_drawn,
        parameters=model.parameters,
        shaping=model.known_parameters,
    )


def _rows(table: Table, parents: list[str]) -> Callable[[], RawRows] | Total | Expression:
    """Parameters are shared by all slices. Intervals would not be, so they are refused."""
    if isinstance(table, FormulaTable):
        return with_nodes(table.formula, {old: (new, 0) for old, new in zip(table.parents, parents, strict=True)})
    return table.total if isinstance(table, TotalTable) else partial(getattr, table, "numbers")
