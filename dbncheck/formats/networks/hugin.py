"""Reading Hugin's `.net` and `.oobn`, with temporal clones, and NIP's `NIP_next` attribute."""

import re
from functools import partial
from itertools import pairwise

from dbncheck.base.errors import InputError
from dbncheck.base.source import File
from dbncheck.base.text import shorten
from dbncheck.formats.networks.blocks import STRING, blocks, without_comments, words
from dbncheck.formats.slices.folding import Layout, fold
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.layouts import RawRows, in_rows
from dbncheck.model.tables import unread
from dbncheck.model.template import Model

_ATTRIBUTES = rf'(?>\s*+\w++\s*+=(?>[^;"]++|{STRING})*+;)*+\s*+'
_NODE = r"(?:(?P<kind>discrete|continuous)\s+)?(?P<category>node|decision|utility|function)\s+(?P<name>\S+)"


def read_hugin(file: File, reading: Reading) -> Model:
    source = file.decode()
    text = without_comments(source.text, r"%[^\n]*+").rstrip()
    if (wrapper := re.match(r"\s*class\s+\S+?\s*\{", text)) and text.endswith("}"):
        text = "\n" * wrapper[0].count("\n") + text[wrapper.end() : -1]
    network, potentials = Network(source), []
    successors: dict[str, tuple[str, int]] = {}  # a node of the previous slice, its node in the next, and its line
    unread_kinds: dict[str, str] = {}
    for whole_head, body, line in blocks(source, text):
        head = re.sub(rf"^{_ATTRIBUTES}", "", whole_head)  # a class's own attributes stand between its blocks
        line += whole_head.count("\n") - head.count("\n")
        if found := re.fullmatch(_NODE, head):
            name, category = found["name"], found["category"]
            network.declare(name, () if category == "utility" else _states(body), line, category == "decision")
            if category == "function":
                unread_kinds[network.known(name, line)] = "function nodes"
            elif found["kind"] == "continuous":
                unread_kinds[network.known(name, line)] = "continuous nodes"
            if successor := words(_attribute(body, "NIP_next")):
                successors[name] = successor[0], line
        elif found := re.fullmatch(r"temporal\s+([^\s:]+)\s*:\s*(\S+)", head):
            network.declare(found[1], (), line)
            successors[found[1]] = found[2], line
        elif found := re.fullmatch(r"potential\s*\(\s*([^\s|]+)\s*(?:\|([^|]*))?\)", head):
            potentials.append((found[1], (found[2] or "").split(), body, line))
        elif head.startswith("instance"):
            raise source.error(
                "instances of other classes are not read", "save the runtime domain as a .net file", line
            )
        elif head != "net":
            hint = "expected `net`, `node NAME`, `temporal CLONE : NAME` or `potential ( CHILD | PARENTS )`"
            raise source.error(f"`{shorten(head, 40)}` is not a block of a Hugin file", hint, line)
    for written, (name, line) in successors.items():
        clone = network.known(written, line)
        if not network.variables[clone].states:
            states = network.variables[network.known(name, line)].states
            network.variables[clone] = network.variables[clone]._replace(states=states)
        if kind := unread_kinds.get(network.known(name, line)):
            unread_kinds[clone] = kind
    for name, parents, body, line in potentials:
        variable = network.variables[network.known(name, line)]
        read = partial(_rows, body, len(variable.states), unread_kinds.get(network.known(name, line)))
        network.define(name, parents, None if variable.decision else read, line)
        if variable.decision and (_attribute(body, "data") or _attribute(body, "model_data")):
            network.notes.append(f"dbncheck does not use the policy of `{name}`, as on line {line}")
    if not successors or reading.time_pattern:
        return interpret(network, reading)
    places = {node: (node, 0) for node in network.variables}
    for clone, (name, line) in successors.items():
        if name in successors:
            raise source.error(f"`{clone}` is a clone of the clone `{name}`", "use clones of regular nodes only", line)
        places[network.known(clone, line)] = network.known(name, line), -1
    return fold(network, Layout(places, "in temporal clones, which form slice 0", stated=True))


def _states(body: str) -> list[str]:
    """A node's labels. Where they are blank, a numbered node has its values, and an interval node its intervals."""
    labels, values = (words(_attribute(body, name).strip()[1:-1]) for name in ("states", "state_values"))
    subtype = _attribute(body, "subtype").strip()
    if any(labels):
        return labels
    if values and subtype == "interval":
        return [f"{low} - {high}" for low, high in pairwise(values)]
    if values:
        return values
    return [str(state) for state in range(len(labels))]


def _attribute(body: str, name: str) -> str:
    for found in re.finditer(rf'(?<!\w)(\w++)\s*+=((?>[^;"(]++|{STRING}|\([^"()]*+\)|\()*+)', body):
        if found[1] == name:
            return found[2]
    return ""


def _rows(body: str, width: int, unread_kind: str | None) -> RawRows:
    """The first parent is the outermost level of `data`. A utility has no level of its own."""
    if unread_kind:
        return unread(unread_kind, " ".join(body.split()))
    if len(re.findall(r"(?<!\w)data\s*+=", re.sub(STRING, "", body))) > 1:
        raise InputError("its potential has `data` twice", "remove one")
    numbers = re.sub("[()]", " ", _attribute(body, "data")).split()
    if not numbers:
        return unread("a potential with no `data`, such as one given by expressions", " ".join(body.split()))
    return in_rows(numbers, width)
