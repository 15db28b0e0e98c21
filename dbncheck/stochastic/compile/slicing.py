"""Slicing: the part of a model on which an atom's numbers depend, also called its cone of influence."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from math import prod

from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.model.edges import Edge
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import DerivedTable, Table, UnreadTable
from dbncheck.model.template import STEP, Model
from dbncheck.model.totals import is_total, terms_first, worked_out
from dbncheck.model.unfolding import STATIC, Node
from dbncheck.stochastic.compile.formulas import with_small_tables
from dbncheck.stochastic.compile.tables import table_or_utility


def essential(model: Model, table: Table) -> Table:
    """Returns the table without the parents that make no difference to it."""
    if isinstance(table, SparseTable) or table.is_compact:  # a chain's reader has dropped them
        return table
    rows, sizes, parents = table.numbers, list(table.shape[:-1]), list(table.parents)
    for position in reversed(range(len(parents))):
        stride, size = prod(sizes[position + 1 :]), sizes[position]
        groups = [rows[start : start + stride] for start in range(0, len(rows), stride)]
        if all(group == groups[place - place % size] for place, group in enumerate(groups)):
            rows = [row for group in groups[::size] for row in group]
            del parents[position], sizes[position]
    if len(parents) == len(table.parents):
        return table
    return DerivedTable(table.name, parents, model.states, rows, table.position)


def interface(model: Model, nodes: Iterable[Node], first_homogeneous: int) -> list[Node]:
    """Returns the nodes before a slice through which the past reaches these nodes, or their later copies."""

    def feeding(node: Node) -> list[Node]:
        return model.unfolding.named_parents(node) if node[1] >= first_homogeneous else later([node])

    return sorted(node for node in reachable(nodes, feeding) if node[1] < first_homogeneous)


def later(nodes: list[Node]) -> list[Node]:
    return [(variable, time if time == STATIC else time + 1) for variable, time in nodes]


def relevant_part(model: Model, names: Iterable[str]) -> Model:
    """Returns the ancestors of some variables, along the edges that the tables use.

    An unusable table keeps all its edges.
    """
    if model.chain:
        model = replace(model.chain, observed=model.observed)
    unfolding, work = model.unfolding, list(dict.fromkeys(names))
    found, edges, tables = set(work), dict[Edge, None](), dict[tuple[str, int], Table]()
    replaced: list[tuple[str, int]] = []  # a total takes the parents of its terms
    for name in work:
        for time in range(model.opening + 1 if model.dynamic and name not in model.is_static else 1):
            node = unfolding.node(name, time)
            used = [unfolding.edge(parent, node) for parent in unfolding.parents(node)]
            if table := model.find_table(name, time):
                if is_total(table):
                    table, early = (
                        _total(model, name, time),
                        time if 0 < time < model.opening else None,
                    )
                    used = [Edge(parent, name, lag, time == 0, into=early) for parent, lag in table.parents]
                    replaced += [(name, time)] if early else []
                else:
                    with suppress(InputError):
                        table = _pruned(model, table_or_utility(model, node))
                        used = [edge for edge in used if (edge.parent, edge.lag) in table.parents]
                tables[name, STEP if time == model.opening else time] = table
            edges |= dict.fromkeys(used)
            fresh = sorted({end for edge in used for end in edge.ends} - found)
            found.update(fresh)
            work += fresh
    return with_small_tables(model.part(work, edges, tables, replaced))


def _pruned(model: Model, table: Table) -> Table:
    """A table keeps all its parents if, without its long lags, it would serve an early slice that has no table."""
    has_long_lags = any(lag > 1 for _, lag in table.parents)
    if has_long_lags and not all(model.find_table(table.name, time) for time in range(1, model.opening)):
        return table
    return essential(model, table)


def _total(model: Model, name: str, time: int) -> Table:
    for term in terms_first(model, name, time):
        table_or_utility(model, model.unfolding.node(term, time))  # it refuses a hidden cause
    table = worked_out(model, name, time)
    with suppress(UnreadTable):
        return table if table.is_compact or table.is_open else _pruned(model, table)
    return table
