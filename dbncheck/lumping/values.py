"""What a partition must keep apart, so that utilities, and the best that decisions can make of them, stay as they are.

A strongly lumpable partition on whose blocks a utility is constant is a bisimulation. If each decision sees all that
the future depends on, an optimal policy then needs only the blocks (Givan, Dean and Greig, 2003). Otherwise a state
that changes nothing may still tell of one that is not seen, so all that a decision sees is kept.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.lumping.partitions import Partition, block_count, merges, row_classes
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.totals import TotalTable, terms_first, worked_out
from dbncheck.model.unfolding import Node


def term_tables(model: Model, utilities: Collection[str]) -> list[Table]:
    """The tables over discrete parents that these are made of."""
    places = ((name, time) for name, time in model.places() if name in utilities)
    tables = (
        _over_discrete_parents(model, term, time) for name, time in places for term in terms_first(model, name, time)
    )
    return [table for table in dict.fromkeys(tables) if not isinstance(table, TotalTable)]


def _over_discrete_parents(model: Model, name: str, time: int) -> Table:
    table = model.table(name, time)
    return worked_out(model, name, time) if isinstance(table, FormulaTable) and table.names_utilities else table


def blurred_utility(model: Model, partition: Partition) -> str | None:
    """One that differs within a block."""
    for table in model.tables.values():
        if isinstance(table, FormulaTable) and (table.is_compact or table.names_utilities or table.unknowns):
            if table.is_utility and any(merges(partition[parent]) for parent, _ in table.parents):
                return table.name  # for all that is known
            continue
        with suppress(InputError):  # a total follows its terms, and an unusable table stays so
            classes = row_classes(table, partition).values() if table.is_utility else ()
            if any(table.numbers[row] != table.numbers[rows[0]] for rows in classes for row in rows):
                return table.name
    return None


def needed_by_decisions(model: Model, partition: Partition, utilities: Iterable[str]) -> set[str]:
    """The variables that must keep all their states."""
    relevant = {name for name, labels in partition.items() if block_count(labels) > 1}
    choices = [(name, time) for name, time in model.places() if name in model.decisions and name in relevant]
    if all(_sees_all(model, name, time, relevant | set(utilities)) for name, time in choices):
        return set()
    return {parent for name, time in choices for parent, _ in model.parents(name, time)}


def _sees_all(model: Model, decision: str, time: int, relevant: set[str]) -> bool:
    """Whether it has for parents all the nodes that do not follow it, and feed one that does or a later slice."""
    unfolding = model.unfolding
    own = unfolding.node(decision, time)

    def parents(node: Node) -> Iterator[Node]:
        return (parent for parent in unfolding.parents(node) if unfolding.names[parent[0]] in relevant)

    children: dict[Node, list[Node]] = {}
    for node in (unfolding.node(name, time) for name in relevant):
        for parent in parents(node):
            children.setdefault(parent, []).append(node)
    following = set(reachable([own], lambda node: children.get(node, ())))
    slices = range(time + 1, time + model.opening + 1) if model.dynamic else ()
    following.update(unfolding.node(name, later) for name in relevant - model.is_static for later in slices)
    fed = (node for node in following if unfolding.names[node[0]] not in model.decisions)
    return {parent for node in fed for parent in parents(node)} - following <= set(parents(own))
