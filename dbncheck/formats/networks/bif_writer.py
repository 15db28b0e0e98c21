"""Writing BIF. It has no time, so a template is written as its first slices."""

from collections.abc import Iterator
from itertools import product

from dbncheck.formats.identifiers import PLACEHOLDER, encoded
from dbncheck.formats.writing import Written, decimal, flattened, rows_or_placeholder, table_parents
from dbncheck.model.entries import Row
from dbncheck.model.template import Model

_KEYWORDS = "network|variable|probability|property|type|discrete|table|default"


def write_bif(model: Model) -> Written:
    network, pattern = flattened(model, "{name}_t{t}")
    declarations, definitions = ["network unknown {", "}"], list[str]()
    for name in (*network.static, *network.variables):
        parents = table_parents(network, name, 0)
        rows, is_placeholder = rows_or_placeholder(network, name, 0, parents)
        declarations += _declaration(network, name, is_placeholder)
        definitions += _definition(network, name, [parent for parent, _ in parents], rows)
    return Written("\n".join(declarations + definitions) + "\n", pattern)


def _word(text: str) -> str:
    return encoded(text, rf"(?!^(?:{_KEYWORDS})$)(?!^[0-9])[A-Za-z0-9_]")


def _states(network: Model, name: str) -> list[str]:
    """Unlike a name, a state may be a whole number."""
    return [state if state.isascii() and state.isdigit() else _word(state) for state in network.states[name]]


def _declaration(network: Model, name: str, is_placeholder: bool) -> Iterator[str]:
    states = _states(network, name)
    yield f"variable {_word(name)} {{"
    yield f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};"
    if is_placeholder:
        yield f"  property {PLACEHOLDER} uniform;"
    yield "}"


def _definition(network: Model, name: str, parents: list[str], rows: list[Row]) -> Iterator[str]:
    given = " | " + ", ".join(map(_word, parents)) if parents else ""
    yield f"probability ( {_word(name)}{given} ) {{"
    for setting, row in zip(product(*(_states(network, parent) for parent in parents)), rows, strict=True):
        key = f"({', '.join(setting)})" if parents else "table"
        yield f"  {key} {', '.join(map(decimal, row))};"
    yield "}"
