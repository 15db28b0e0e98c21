"""Models from and to the objects of other libraries. Reading imports none of them: the caller has done that."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise, product
from operator import index
from typing import Any

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.source import Source
from dbncheck.formats.graphs.links import drawn_network, from_links
from dbncheck.formats.graphs.marks import Link, disputed
from dbncheck.formats.graphs.nodes import is_latent, is_selected, selection_refusal
from dbncheck.formats.networks.jgum import fold_ktbn
from dbncheck.formats.slices.folding import Layout, fold
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.layouts import Entry, in_rows, keyed_rows
from dbncheck.model.tables import NO_STATES
from dbncheck.model.template import Model
from dbncheck.model.unrolling import unrolled_edges, unrolled_nodes

_CLASS = "equivalence_class"  # an attribute of a networkx graph
_ENDS = {"TAIL": "-", "ARROW": ">", "CIRCLE": "o"}  # causal-learn's


def _require(condition: bool, wanted: str, given: object) -> None:
    if not condition:
        raise InputError(f"a {type(given).__name__} is not {wanted}", "see docs/python.md for what each function takes")


def _as_pair(node: Any) -> tuple[str, int | None] | None:
    """A node's name and slice, if it is such a pair."""
    if hasattr(node, "to_tuple"):  # pgmpy's DynamicNode
        node = node.to_tuple()
    if not (isinstance(node, tuple) and len(node) == 2):
        return None
    name, time = node
    if time is None:
        return normal(str(name)), None
    return (normal(str(name)), index(time)) if hasattr(time, "__index__") else None


def _label(node: Any) -> str:
    name, time = _as_pair(node) or (normal(str(node)), None)
    return name if time is None else f"{name}[{time}]"


def _finish(network: Network, nodes: Sequence[Any], time_pattern: str | None) -> Model:
    pairs = filter(None, map(_as_pair, nodes))
    places = {_label((name, time)): (name, time) for name, time in pairs if time is not None}
    if not places or time_pattern:
        return interpret(network, Reading(time_pattern=time_pattern))
    relative = min(time for _, time in places.values()) < 0
    return fold(network, Layout(places, "in the nodes, as (name, slice)", relative, stated=True))


def _latent_nodes(graph: Any, source: Source) -> list[Any]:
    """Of a networkx graph, which pgmpy's models are too. Those keep their marks as `roles`."""
    found = list(getattr(graph, "latents", ()))
    for node, data in graph.nodes(data=True):
        marks = {str(key): value for key, value in data.items()} | dict.fromkeys(data.get("roles", ()), True)
        if is_selected(marks):
            raise selection_refusal(source, _label(node), None)
        if is_latent(marks) or "latents" in marks:
            found.append(node)
    return found


def from_pgmpy(model: Any, *, time_pattern: str | None = None) -> Model:
    """From a `DynamicBayesianNetwork`, a `DiscreteBayesianNetwork` or a `DAG`."""
    directed = hasattr(model, "get_parents") and hasattr(model, "is_directed") and model.is_directed()
    if not directed:  # a MAG keeps its marks on the edges of an undirected graph, and stands for many DAGs
        hint = "give a DAG; for hidden causes, use from_networkx with `bidirected=True` on those edges"
        raise InputError(f"a {type(model).__name__} is not a directed pgmpy model", hint)
    network = Network(Source("<pgmpy>"))
    cpds: dict[str, Any] = {}
    for cpd in getattr(model, "cpds", ()):
        if hasattr(cpd, "state_names"):
            cpds.setdefault(_label(cpd.variable), cpd)  # of two for one node, pgmpy uses the first
    states = {_label(v): list(map(str, names)) for cpd in cpds.values() for v, names in cpd.state_names.items()}
    states |= {name: list(map(str, cpd.state_names[cpd.variable])) for name, cpd in cpds.items()}
    for node in model.nodes():
        other_slice = [_label((node[0], time)) for time in (0, 1)] if hasattr(node, "to_tuple") else []
        known = [states[name] for name in (_label(node), *other_slice) if name in states]
        network.declare(_label(node), known[0] if known else NO_STATES)
    network.latent.update(map(_label, _latent_nodes(model, network.source)))
    for parent, child in model.edges():
        network.link(_label(parent), _label(child))
    for name, cpd in cpds.items():
        parents = cpd.variables[1:]
        own = [[str(state) for state in cpd.state_names[parent]] for parent in parents]
        declared = [states[_label(parent)] for parent in parents]
        # A CPD that names no states numbers them, whatever its parent's own CPD calls them.
        order = [
            [d.index(s) for s in o] if set(o) == set(d) else range(len(o)) for o, d in zip(own, declared, strict=True)
        ]
        entries = list(map(Entry, product(*order), cpd.get_values().T.tolist(), strict=False))
        network.define(name, list(map(_label, parents)), partial(keyed_rows, list(map(len, own)), entries))
    return _finish(network, list(model.nodes()), time_pattern)


def from_pyagrum(model: Any, *, time_pattern: str | None = None) -> Model:
    """From a `BayesNet`, whose names may hold time, or a `KTBN`."""
    flat = model.toBN() if hasattr(model, "atemporalVarNames") else model
    _require(hasattr(flat, "cpt") and not hasattr(flat, "utility"), "a pyAgrum BayesNet or KTBN", model)
    network, nodes = Network(Source("<pyAgrum>")), sorted(flat.nodes())
    for node in nodes:
        network.declare(flat.variable(node).name(), flat.variable(node).labels())
    for node in nodes:
        name, *parents = flat.cpt(node).names  # the array's axes run the other way
        numbers = flat.cpt(node).toarray().ravel().tolist()
        network.define(name, parents[::-1], partial(in_rows, numbers, flat.variable(node).domainSize()))
    if flat is model:
        return interpret(network, Reading(time_pattern=time_pattern))
    return fold_ktbn(network, list(model.atemporalVarNames()))


def _tigramite_links(graph: Any) -> Iterator[tuple[Any, Any, int, str]]:
    if not isinstance(graph, Mapping):
        for cause, effect, lag in zip(*graph.nonzero(), strict=True):
            mark = graph[cause, effect, lag]
            if not isinstance(mark, str):  # in older, numeric arrays, a link with no direction is set both ways
                mark = "o-o" if not lag and graph[effect, cause, 0] else "-->"
            yield int(cause), int(effect), int(lag), str(mark)
        return
    for effect, causes in graph.items():
        for cause in causes:
            if isinstance(cause[0], tuple | list):
                (variable, lag), coefficient, *_ = cause
                if coefficient == 0:  # such a link is none, as in tigramite
                    continue
            else:
                variable, lag = cause
            yield variable, effect, index(lag), causes[cause] if isinstance(causes, Mapping) else "-->"


def from_tigramite(graph: Any, names: Sequence[Hashable] | None = None) -> Model:
    """From a graph array of shape (N, N, lags + 1), a result that holds one, or a dictionary of links."""
    graph = graph["graph"] if isinstance(graph, Mapping) and "graph" in graph else graph
    wanted = "an array of shape (N, N, lags + 1), or a dictionary from each effect to its (cause, lag) pairs"
    _require(
        isinstance(graph, Mapping) or (getattr(graph, "ndim", 0) == 3 and len(graph) == graph.shape[1]), wanted, graph
    )
    try:
        found = list(_tigramite_links(graph))
        effects = graph if isinstance(graph, Mapping) else range(len(graph))
        variables = sorted({*effects, *(cause for cause, *_ in found)})
    except (TypeError, ValueError, IndexError) as fault:
        raise InputError(f"these are not tigramite's links: {fault}", f"give {wanted}") from None
    names = [names] if isinstance(names, str) and len(variables) == 1 else names
    if names is not None and len(names) != len(variables):
        raise InputError(f"{len(names)} names for {len(variables)} variables", "give one name for each")
    label = dict(zip(variables, map(str, variables if names is None else names), strict=True))
    links = [Link(label[cause], label[effect], lag, None, mark) for cause, effect, lag, mark in found if mark]
    return from_links(Source("<tigramite>"), links, "in tigramite's lags", label.values())


def from_causallearn(graph: Any, *, time_pattern: str | None = None) -> Model:
    """From a `GeneralGraph`, or from the result of `pc`, `fci` or `ges` that holds one. Its names may hold time."""
    if isinstance(graph, tuple):
        graph = graph[0]
    graph = graph["G"] if isinstance(graph, Mapping) and "G" in graph else getattr(graph, "G", graph)
    _require(hasattr(graph, "get_graph_edges"), "a causal-learn graph", graph)
    triples = [[node.get_name() for node in triple] for triple in graph.get_ambiguous_triples()]
    links, ambiguous = [], {frozenset(pair) for triple in triples for pair in pairwise(triple)}
    for edge in graph.get_graph_edges():
        left, right = edge.get_endpoint1().name, edge.get_endpoint2().name
        mark = _ENDS.get(left, left).replace(">", "<") + "-" + _ENDS.get(right, right)
        ends = edge.get_node1().get_name(), edge.get_node2().get_name()
        links.append(
            Link(str(ends[0]), str(ends[1]), 0, None, disputed(mark) if frozenset(ends) in ambiguous else mark)
        )
    latent = [str(node.get_name()) for node in graph.get_nodes() if node.get_node_type().name in ("LATENT", "ERROR")]
    network = drawn_network(Source("<causal-learn>"), links, map(str, graph.get_node_names()), latent)
    model = interpret(network, Reading(time_pattern=time_pattern))
    # `fci` sets the flag and the arrows' properties; `dag2pag` leaves only its circles to tell.
    is_pag = graph.is_pag() or any(edge.properties for edge in graph.get_graph_edges())
    return model.in_class("pag") if is_pag or any("o" in link.mark for link in links) else model


def from_networkx(graph: Any, *, time_pattern: str | None = None) -> Model:
    """From a directed graph whose nodes are (name, slice) pairs, whose edges have a `lag`, or whose names hold time.

    A hidden common cause is an edge with `bidirected=True`, or as `unroll` makes it, a source with `hidden=True`.
    """
    _require(hasattr(graph, "is_directed") and graph.is_directed(), "a directed networkx graph", graph)
    source, flagged = Source("<networkx>"), (node for node, flag in graph.nodes(data="hidden") if flag)
    hidden = {node: [*graph[node]] for node in flagged if _is_a_plain_fork(graph, node)}
    latent = [_label(node) for node in _latent_nodes(graph, source) if node not in hidden]
    nodes = [node for node in graph if node not in hidden]
    lagged = not any(map(_as_pair, nodes)) and any(
        {"lag", "time_lag"} & data.keys() for *_, data in graph.edges(data=True)
    )
    links = [Link(_label(one), _label(other), 0, None, "<->") for one, other in hidden.values()]
    for cause, effect, data in graph.edges(nodes, data=True):
        lags = data.get("lag", data.get("time_lag", 0)) if lagged else 0
        for lag in lags if isinstance(lags, Iterable) else [lags]:
            if not (hasattr(lag, "__float__") and float(lag).is_integer()):
                raise source.error(f"the edge from `{cause}` to `{effect}` has lag {lag!r}", "use a whole number")
            links.append(Link(_label(cause), _label(effect), int(lag), None, "<->" if data.get("bidirected") else "->"))
    if lagged:
        model = from_links(source, links, "in each edge's lag", map(_label, nodes), latent)
    else:
        model = _finish(drawn_network(source, links, map(_label, nodes), latent), nodes, time_pattern)
    return model.in_class(graph.graph[_CLASS]) if _CLASS in graph.graph else model


def _is_a_plain_fork(graph: Any, node: Any) -> bool:
    """Whether it has no parent and two children, with no lag, so that `<->` says all about it."""
    lagged = any(data.get("lag") or data.get("time_lag") for *_, data in graph.edges(node, data=True))
    return not graph.in_degree(node) and len(graph[node]) == 2 and not lagged


def to_networkx(model: Model, slices: int) -> Any:
    import networkx

    graph, nodes = networkx.DiGraph(), unrolled_nodes(model, slices)
    graph.add_nodes_from((node, {"latent": True} if node[0] in model.latent else {}) for node in nodes)
    if model.equivalence:
        graph.graph[_CLASS] = model.equivalence
    for parent, child, edge in unrolled_edges(model, slices, nodes):
        if edge.bidirected:
            cause = parent, "<->", child
            graph.add_node(cause, hidden=True)
            graph.add_edges_from([(cause, parent), (cause, child)])
        else:
            graph.add_edge(parent, child)
    return graph
