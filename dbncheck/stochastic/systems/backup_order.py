"""The order in which a robust Bellman backup eliminates a slice's nodes.

A row that is chosen for each setting of the remaining axes may see more than its parents. So the result bounds every
completion, in any order that takes children first. The less a row sees, the tighter the bound: closed nodes go first,
and decisions last. A decision that has all the remaining axes as parents sees just what it may, and is then exact.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from dbncheck.base import limits
from dbncheck.base.budget import Budget, TooLarge
from dbncheck.base.search import reachable
from dbncheck.model.completions import Openness, UncertainTable
from dbncheck.model.entries import are_rational
from dbncheck.model.rows import map_rows
from dbncheck.model.sparse import FunctionTable, SparseTable
from dbncheck.model.tables import Table
from dbncheck.stochastic.axes import Array, Axes, Axis, Role, cells, require_room, spread_over
from dbncheck.stochastic.compile.tables import parent_nodes, table_of
from dbncheck.stochastic.kernel.robust import COPIES, Elimination, Maximised, Multiplied, Substituted
from dbncheck.stochastic.systems.slices import Slices, node_of


class _Family(NamedTuple):
    table: Table
    parents: Axes


def order_of(
    slices: Slices,
    axes: Axes,
    slice_: int,
    open_tables: Mapping[Table, UncertainTable],
    only: Collection[Axis] | None = None,
) -> list[Elimination]:
    """Returns the steps for the nodes of the slice that a function of these axes depends on; or for `only` some that
    have no child.
    """
    waiting, order = (
        _families(slices, axes if only is None else only, slice_, only is None),
        list[Elimination](),
    )
    certain = _certain_ones(waiting, open_tables)
    if len(certain) > 1 or any(isinstance(family.table, FunctionTable) for family in certain.values()):
        order.append(_substituted(axes, certain, slices.budget))
        axes, waiting = order[0].axes, {node: family for node, family in waiting.items() if node not in certain}

    def rank(node: Axis) -> tuple[int, int]:
        table, parents = waiting[node]
        openness = 1 + (open_tables[table].kind == Openness.DECISION) if table in open_tables else 0
        return openness, cells({*axes, *parents} - {node})

    while waiting:
        slices.budget.spend(100 + 30 * len(waiting))
        node = min(_childless(waiting), key=rank)
        family = waiting.pop(node)
        order.append((_multiplied if isinstance(family.table, SparseTable) else _maximised)(axes, node, family))
        axes = order[-1].axes
    return order


def _families(slices: Slices, axes: Iterable[Axis], slice_: int, with_ancestors: bool) -> dict[Axis, _Family]:
    model, found = slices.model, dict[Axis, _Family]()

    def inside(nodes: Iterable[Axis]) -> list[Axis]:
        return [
            axis
            for axis in nodes
            if (axis.role == Role.NODE and not axis.age) or (axis.role == Role.STATIC and not slice_)
        ]

    def parents(axis: Axis) -> list[Axis]:
        node = node_of(axis, slice_)
        table = table_of(model, node)
        found[axis] = _Family(table, tuple(slices.axis(parent, slice_) for parent in parent_nodes(model, table, node)))
        return inside(found[axis].parents) if with_ancestors else []

    reachable(inside(axes), parents)
    return found


def _childless(families: Mapping[Axis, _Family]) -> list[Axis]:
    parents = {parent for family in families.values() for parent in family.parents}
    return [node for node in families if node not in parents]


def _certain_ones(families: Mapping[Axis, _Family], open_tables: Collection[Table]) -> dict[Axis, _Family]:
    """Returns the deterministic nodes that can go first, children before parents."""

    @cache
    def is_certain(table: Table) -> bool:
        if isinstance(table, SparseTable):
            return isinstance(table, FunctionTable)
        return table not in open_tables and table.is_deterministic

    left, found = dict(families), dict[Axis, _Family]()
    while ready := [node for node in _childless(left) if is_certain(left[node].table)]:
        found |= {node: left.pop(node) for node in ready}
    return found


def _substituted(axes: Axes, families: dict[Axis, _Family], budget: Budget) -> Substituted:
    read = {*axes, *(parent for family in families.values() for parent in family.parents)}
    result = tuple(sorted(read - families.keys(), key=repr))
    require_room(COPIES * cells(result), len(result))
    budget.spend(cells(result) * len(axes) // 200 + sum(cells(family.parents) for family in families.values()))
    states = dict(zip(result, np.indices([axis.width for axis in result], sparse=True), strict=True))
    for node, (table, parents) in reversed(families.items()):
        states[node] = _outcomes(table)[tuple(states[parent] for parent in parents)]
    terms = [states[axis] * cells(axes[place + 1 :]) for place, axis in enumerate(axes)]
    while len(terms) > 1:  # in pairs, so that few of the sums have the full size
        terms = [reduce(np.add, terms[place : place + 2]) for place in range(0, len(terms), 2)]
    return Substituted(result, np.broadcast_to(terms[0], [axis.width for axis in result]))


def _outcomes(table: Table) -> Array:
    if isinstance(table, FunctionTable):
        return table.outcomes
    return np.array(map_rows(lambda row: row.index(1), table.numbers)).reshape(table.shape[:-1])


def _multiplied(axes: Axes, node: Axis, family: _Family) -> Multiplied | Maximised:
    assert isinstance(family.table, SparseTable)
    is_a_matrix = len(family.parents) == 1 and are_rational(family.table.values)
    if not is_a_matrix or any(parent in axes for parent in family.parents):
        if family.table.size > limits.TABLE_CELLS:
            raise TooLarge
        return _maximised(axes, node, family)
    rest = [axis for axis in axes if axis != node]
    result = (*family.parents, *rest)
    require_room(COPIES * cells(result), len(result))
    return Multiplied(family.table, [axes.index(axis) for axis in (node, *rest)], result)


def _maximised(axes: Axes, node: Axis, family: _Family) -> Maximised:
    shared = [axis for axis in axes if axis in family.parents]
    new = [axis for axis in family.parents if axis not in axes]
    rest = [axis for axis in axes if axis != node and axis not in shared]
    result = (*shared, *new, *rest)
    require_room(COPIES * cells(result) * node.width, len(result))
    numbers = np.arange(cells(family.parents)).reshape([axis.width for axis in family.parents])
    rows = spread_over(numbers, family.parents, shared + new).reshape(cells(shared), cells(new))
    order = [axes.index(axis) for axis in (*shared, node, *rest)]
    return Maximised(family.table, order, (cells(shared), node.width, cells(rest)), result, rows)
