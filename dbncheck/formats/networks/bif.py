"""Reading BIF, the Bayesian Interchange Format."""

import re
from collections.abc import Sequence
from functools import partial
from math import prod

from dbncheck.base.errors import InputError
from dbncheck.base.source import File
from dbncheck.base.text import shorten
from dbncheck.formats.identifiers import PLACEHOLDER, decoded
from dbncheck.formats.networks.blocks import STRING, blocks, without_comments, words
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.layouts import Entry, RawRows, keyed_rows
from dbncheck.model.template import Model


def read_bif(file: File, reading: Reading) -> Model:
    source = file.decode()
    network, families, placeholders = Network(source), [], set()
    for head, body, line in blocks(source, without_comments(source.text, r"(?<!:)//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)")):
        if (found := re.fullmatch(r"(?is)variable\s(.+)", head)) and len(names := words(found[1])) == 1:
            listed = re.search(rf'(?i)\bdiscrete\s*+\[([^\]]*+)\]\s*+\{{((?>[^}}"]++|{STRING})*+)\}}', body)
            own = list(map(decoded, words(listed[2]))) if listed else []
            if listed and listed[1].strip() != str(len(own)):
                message = (
                    f"`{shorten(names[0])}` is said to have {shorten(listed[1].strip())} states, and lists {len(own)}"
                )
                raise source.error(message, "correct the number, or quote states that hold blanks", line)
            network.declare(decoded(names[0]), own, line)
            placeholders.update([decoded(names[0])] if PLACEHOLDER in body else [])
        elif (found := re.fullmatch(r"(?is)probability\s*\((.+)\)", head)) and (names := _family(found[1])):
            families.append((names, body, line))
        elif not re.match(r"(?i)network\b[^;()]*$", head):
            hint = "expected `network`, `variable NAME` or `probability ( CHILD | PARENTS )`"
            raise source.error(f"`{shorten(head, 40)}` is not a BIF block", hint, line)
    for (child, *parents), body, line in families:
        states = [network.variables[network.known(parent, line)].states for parent in parents]
        missing = child in placeholders and len(set(words(re.sub(r"\([^)]*\)|table|;", " ", body)))) < 2
        network.define(child, parents, None if missing else partial(_rows, body, states), line)
    return interpret(network, reading)


def _family(text: str) -> list[str]:
    """The child, then its parents. The oldest files have no bar between them."""
    child, bar, parents = text.partition("|")
    return [] if bar and len(words(child)) != 1 else list(map(decoded, words(child) + words(parents)))


def _rows(body: str, states: Sequence[Sequence[str]]) -> RawRows:
    places = [{state: place for place, state in enumerate(each)} for each in states]
    sizes = [len(each) for each in states]
    entries: dict[tuple[int | None, ...], list[str]] = {}
    defaults: list[Entry] = []
    tables: list[list[str]] = []
    for statement in map(str.strip, re.findall(rf'(?>[^;"]++|{STRING})++', body)):
        keyword = re.match(r"\w*", statement)[0].lower()  # type: ignore[index]
        if statement.startswith("("):
            setting, _, numbers = statement[1:].rpartition(")")
            key = [place.get(decoded(state)) for place, state in zip(places, words(setting), strict=False)]
            if len(words(setting)) != len(places) or None in key:
                raise InputError(f"its row `({shorten(setting)})` does not name one declared state of each parent")
            row = numbers.replace(",", " ").split()
            if entries.setdefault(tuple(key), row) != row:
                raise InputError(f"it has two different rows for `({shorten(setting)})`")
        elif keyword == "default":
            defaults.append(Entry([None] * len(sizes), words(statement)[1:]))
        elif keyword == "table":
            tables.append(words(statement)[1:])
        elif statement and keyword != "property":
            raise InputError(f"`{shorten(statement, 30)}` is not a row")
    if len(defaults) + len(tables) > 1 or (tables and entries):
        hint = "give one `table`, or else rows and at most one `default`"
        raise InputError("it gives some of its rows in two ways", hint)
    if tables:  # the child's state changes slowest
        count = prod(sizes)
        return [tables[0][row::count] for row in range(count)]
    return keyed_rows(sizes, [*(Entry(key, row) for key, row in entries.items()), *defaults])
