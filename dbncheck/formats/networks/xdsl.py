"""Reading GeNIe's `.xdsl`. Contemporal and anchor nodes are static; a terminal node is read as "if t were last"."""

from contextlib import suppress
from functools import partial
from itertools import accumulate
from xml.etree.ElementTree import Element

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import File, Source
from dbncheck.base.text import nearest
from dbncheck.formats.identifiers import PLACEHOLDER, decoded
from dbncheck.formats.networks.functions import foreign_formula, reading_all
from dbncheck.formats.networks.noisy import noisy_rows
from dbncheck.formats.networks.xml import Document, contents, words
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.builder import Builder
from dbncheck.model.distributions import mended
from dbncheck.model.entries import point_mass
from dbncheck.model.formulas.expressions import Expression, Parent
from dbncheck.model.formulas.expressions import node as node_of
from dbncheck.model.layouts import RawRows, in_rows
from dbncheck.model.tables import States, unread
from dbncheck.model.template import Model
from dbncheck.model.totals import Total

_KINDS = {
    None: "contemporal",
    "contemporal": "contemporal",
    "anchor": "anchor",
    "plate": "plate",
    "terminal": "terminal",
}
_FUNCTIONS = ("abs", "exp", "if", "ln", "log10", "log2", "max", "min", "pow", "sqrt", "tanh")


def read_xdsl(file: File, reading: Reading) -> Model:
    document = Document(file, "smile")
    nodes: dict[str, Element] = {}
    for node in document.child(document.root, "nodes"):
        if nodes.setdefault(name := decoded(document.attribute(node, "id")), node) is not node:
            raise document.error(node, f"`{name}` is declared twice", "remove or rename one of them")
        if node.get("dynamic") not in _KINDS:
            raise document.error(node, f"`{name}` has the unknown temporal type `{node.get('dynamic')}`")
    states = {
        name: tuple(decoded(document.attribute(s, "id")) for s in node.findall("state")) for name, node in nodes.items()
    }
    temporal = [entry for section in document.root.findall("dynamic") for entry in section]
    if temporal or any(node.get("dynamic") in ("plate", "anchor", "terminal") for node in nodes.values()):
        return _template(document, nodes, states, temporal)
    network = Network(Source(file.name))
    writer = "".join(genie.get("app", "") for genie in document.root.findall("extensions/genie"))
    for name, node in nodes.items():
        network.declare(name, states[name], document.lines[node], node.tag == "decision")
    for name, node in nodes.items():
        parents = [parent for parent, _ in _parents(node, 0)]
        read = partial(_rows, node, name, parents, states) if _has_table(node) else None
        if writer.startswith("aGrUM") and len(parents) > 1:
            parents = parents[::-1]  # it lists a table's parents in the reverse of GeNIe's order
            if not writer.startswith("aGrUM 3.3."):
                read = partial(unread, f"tables from {writer}, which may order its parents either way")
        network.define(name, parents, read, _line_of_arcs(document, node))
        if (total := _total(node, states)) is not None:
            network.totals[network.known(name, None)] = total
    return interpret(network, reading)


def _has_table(definition: Element) -> bool:
    marked = any(mark.get("id") == PLACEHOLDER for mark in definition.findall("property"))
    return definition.tag != "decision" and not (marked and len(set(words(definition, "probabilities"))) < 2)


def _total(definition: Element, states: States) -> Total | Expression | None:
    """A MAU node over utilities: their weighted sum, or one expression. Its nodes have lag 0."""
    parents, weights = [parent for parent, _ in _parents(definition, 0)], words(definition, "weights")
    tags = [part.tag for part in definition if part.tag not in ("parents", "property")]
    if definition.tag == "mau" and weights and set(tags) == {"weights"}:
        return Total(tuple(weights))
    if definition.tag == "maux" and tags == ["expression"] and "order" not in definition.attrib:
        with suppress(InputError):  # it says so if its table is needed
            if not any(states.get(parent, True) for parent in parents):
                return _expression(definition, parents)
    return None


def _expression(definition: Element, parents: list[str]) -> Expression:
    operands = {parent: node_of((parent, 0)) for parent in parents}
    found = foreign_formula(definition.findtext("expression", ""), operands, _FUNCTIONS)
    return reading_all(found, operands.values())


def _line_of_arcs(document: Document, definition: Element) -> int:
    return document.lines[next(definition.iter("parents"), definition)]


def _parents(node: Element, lag: int) -> list[Parent]:
    return [(decoded(parent), lag) for parent in words(node, "parents")]


def _template(document: Document, nodes: dict[str, Element], states: States, temporal: list[Element]) -> Model:
    builder, lines = Builder(Source(document.name)), document.lines
    builder.has_initial = builder.has_step = True
    kinds = {name: _KINDS[node.get("dynamic")] for name, node in nodes.items()}
    for name, node in nodes.items():
        builder.variable(name, states[name], static=kinds[name] in ("contemporal", "anchor"), line=lines[node])
    builder.decisions += [name for name, node in nodes.items() if node.tag == "decision"]
    builder.terminals += [name for name in nodes if kinds[name] == "terminal"]
    orders: dict[str, dict[int, Element]] = {name: {} for name in nodes}
    for entry in temporal:
        name, order = decoded(document.attribute(entry, "id")), document.attribute(entry, "order")
        if kinds.get(name) != "plate":
            hint = "move it onto the temporal plate" if name in kinds else nearest(name, kinds)
            raise document.error(entry, f"`{name}` has temporal arcs, but is not a plate node", hint)
        if not (order.isdecimal() and len(order) < 10 and 1 <= int(order) <= limits.LAG):
            raise document.error(
                entry, f"`{name}` has order `{order[:20]}`", f"use one from 1 up to the limit of {limits.LAG:,}"
            )
        if orders[name].setdefault(int(order), entry) is not entry:
            raise document.error(entry, f"`{name}` has two definitions of order {order}")
    plate = _Plate(document, builder, kinds, states)
    for name, node in nodes.items():
        plate.add(name, node, orders[name])
    return builder.build("GeNIe temporal plate")


class _Plate:
    """Gives each node of a temporal model its edges and tables."""

    def __init__(self, document: Document, builder: Builder, kinds: dict[str, str], states: States) -> None:
        self.document, self.builder, self.kinds, self.states = document, builder, kinds, states
        self._skipped_orders = 0

    def add(self, name: str, node: Element, orders: dict[int, Element]) -> None:
        builder, kinds = self.builder, self.kinds
        parents, line = _parents(node, 0), _line_of_arcs(self.document, node)
        for parent, _ in parents:
            builder.initial(parent, name, line=line)
        self._define(name, parents, node, 0)
        if name in builder.statics:
            return
        lasting = [parent for parent in parents if kinds[parent[0]] != "anchor" or kinds[name] == "terminal"]
        for parent, _ in lasting:
            builder.step(parent, name, 0, line=line)
        if orders:
            self._add_orders(name, lasting, node, orders)
        elif _has_table(node) and lasting == parents:
            builder.use(builder.table_of(name, 0), time=None)
        elif _has_table(node):
            builder.notes.append(f"`{name}` has no table after slice 0, since its only one has an anchor parent")

    def _add_orders(self, name: str, parents: list[Parent], node: Element, orders: dict[int, Element]) -> None:
        previous, previous_lag = node, 0
        for lag, entry in sorted(orders.items()):
            if _has_table(previous):
                self._mark_skipped_orders(name, parents, previous, range(previous_lag + 1, lag))
            for parent, _ in _parents(entry, lag):
                if self.kinds.get(parent, "plate") != "plate":
                    raise self.document.error(entry, f"a temporal arc leaves `{parent}`, which is not a plate node")
                self.builder.step(parent, name, lag, line=_line_of_arcs(self.document, entry))
            parents = parents + _parents(entry, lag)
            self._define(name, parents, entry, None if lag == max(orders) else lag)
            previous, previous_lag = entry, lag

    def _mark_skipped_orders(self, name: str, parents: list[Parent], previous: Element, times: range) -> None:
        """GeNIe has some table for these slices, so they must not seem to lack one."""
        if not times:
            return
        self._skipped_orders += len(times)
        if self._skipped_orders > limits.EDGES:
            message = f"the nodes skip more temporal orders than the limit of {limits.EDGES:,}"
            raise self.document.error(previous, message, "split the model")
        read = partial(unread, "a slice whose temporal order has no definition", contents(previous))
        for time in times:
            self.builder.table(name, parents, read, time=time, line=self.document.lines[previous])

    def _define(self, name: str, parents: list[Parent], definition: Element, time: int | None) -> None:
        if _has_table(definition):
            read = partial(_rows, definition, name, [parent for parent, _ in parents], self.states)
            self.builder.table(
                name, parents, _total(definition, self.states) or read, time=time, line=self.document.lines[definition]
            )


def _rows(definition: Element, name: str, parents: list[str], states: States) -> RawRows:
    own = states[name]
    if definition.tag == "cpt":
        return in_rows(words(definition, "probabilities"), len(own))
    if definition.tag == "utility":
        return in_rows(words(definition, "utilities"), 1)
    if definition.tag == "deterministic":
        masses = {state: point_mass(index, len(own)) for index, state in enumerate(own)}
        return [masses.get(decoded(state)) for state in words(definition, "resultingstates")]
    if definition.tag == "noisymax":
        return _noisy_max(definition, len(own), [len(states[parent]) for parent in parents])
    if definition.tag == "mau":
        return unread("a MAU node that is not a weighted sum of utilities", contents(definition))
    if definition.tag == "maux":
        return unread(_why_unread(definition, parents), contents(definition))
    return unread(f"<{definition.tag}> nodes", contents(definition))


def _why_unread(definition: Element, parents: list[str]) -> str:
    try:
        _expression(definition, parents)
    except InputError as fault:
        return f"this MAU expression: {fault.message}"
    return "MAU expressions with a discrete or a temporal parent"


def _noisy_max(definition: Element, width: int, sizes: list[int]) -> RawRows:
    """Each parent and the leak draw a state, and the strongest, which is the first listed, wins.

    A parent's parameters are in order of strength; `strengths` says which of its states each belongs to. Without
    it, the states are in that order already.
    """
    written = [column or () for column in in_rows(words(definition, "parameters"), width)]
    strengths = words(definition, "strengths") or [str(state) for size in sizes for state in range(size)]
    if len(written) != sum(sizes) + 1 or len(written[-1]) != width or len(strengths) != sum(sizes):
        raise InputError("its noisy-max parameters do not fit its parents")
    columns = [mended(column, "one of its noisy-max columns")[0] for column in written]
    choices = []
    for start, size in zip(accumulate(sizes, initial=0), sizes, strict=False):
        order = strengths[start : start + size]
        if sorted(order) != sorted(map(str, range(size))):
            raise InputError("its noisy-max strengths do not list each state of a parent once")
        choices.append([columns[start + order.index(str(state))] for state in range(size)])
    return noisy_rows(columns[-1], choices, min)
