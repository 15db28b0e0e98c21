"""Reading XMLBIF."""

from functools import partial
from xml.etree.ElementTree import Element

from dbncheck.base.source import File, Source
from dbncheck.formats.networks.xml import Document, contents, words
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.layouts import RawRows, in_rows
from dbncheck.model.tables import unread
from dbncheck.model.template import Model


def read_xmlbif(file: File, reading: Reading) -> Model:
    document, network = Document(file, "BIF"), Network(Source(file.name))
    for element in document.root.iter():
        element.tag = element.tag.upper()
    children = list(
        document.only(document.child(document.root, "NETWORK"), "NAME PROPERTY VARIABLE DEFINITION PROBABILITY")
    )
    kinds = {}
    for variable in (child for child in children if child.tag == "VARIABLE"):
        name = _text(document.child(variable, "NAME"))
        kinds[name] = (variable.get("TYPE") or variable.get("type") or "nature").lower()
        states = [_text(state) for state in variable if state.tag in ("OUTCOME", "VALUE")]
        network.declare(name, states, document.lines[variable], kinds[name] == "decision")
    for definition in (child for child in children if child.tag in ("DEFINITION", "PROBABILITY")):
        name, line = _text(document.child(definition, "FOR")), document.lines[definition]
        parents = [_text(part) for part in document.only(definition, "FOR GIVEN TABLE PROPERTY") if part.tag == "GIVEN"]
        width = len(network.variables[network.known(name, line)].states)
        if kinds.get(name) == "utility":
            read = partial(unread, "utilities in XMLBIF", contents(definition))
        else:
            read = partial(_rows, definition, width)
        network.define(name, parents, None if kinds.get(name) == "decision" else read, line)
    return interpret(network, reading)


def _text(element: Element) -> str:
    return (element.text or "").strip()


def _rows(definition: Element, width: int) -> RawRows:
    return in_rows(words(definition, "TABLE"), width)
