"""Looking up a node's table, and saying why it has none that can be used."""

from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.unfolding import Node


def table_of(model: Model, node: Node) -> Table:
    """Returns a node's conditional distribution. Raises InputError for a utility, or for a node with a hidden cause."""
    table = table_or_utility(model, node)
    if table.is_utility and table.numbers:  # a table that cannot be read says so itself
        hint = "only `mean` takes a utility; `dsep` and `reaches` need no states"
        raise table.position.error(f"`{table.name}` has no discrete states, so it has no probabilities", hint)
    return table


def table_or_utility(model: Model, node: Node) -> Table:
    unfolding, name = model.unfolding, model.unfolding.names[node[0]]
    for parent in unfolding.parents(node):
        if unfolding.is_hidden(parent[0]):
            edge = unfolding.edge(parent, node)
            message = f"`{name}` has a hidden common cause (`{model.statement(edge)}`), which has no table"
            raise model.error(message, "make the cause a variable with a table, or ask `dsep`", edge.line)
    return model.table(name, max(0, node[1]))


def parent_nodes(model: Model, table: Table, node: Node) -> list[Node]:
    return [model.unfolding.node(parent, max(0, node[1]) - lag) for parent, lag in table.parents]
