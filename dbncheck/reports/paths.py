"""Paths, as text and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from dbncheck.base.names import spell
from dbncheck.base.text import capped
from dbncheck.model.edges import Edge
from dbncheck.model.template import Model
from dbncheck.results.verification import Hop

_SHORT = 14  # nodes, up to which a path is printed in full
_SHORT_STRETCH = 5  # likewise for a stretch that repeats
_FEWEST_FOLDED = 4  # nodes; for fewer, the count takes more room than it saves
_MOST_PARTS, _MOST_EDGES = 200, 40  # what a reader can still take in
_LONGEST_REPEAT = 600  # the search for a repeat is quadratic in this


def path_text(path: Sequence[Hop], dynamic: bool) -> str:
    """One line. In a long path, a stretch that repeats with a shift in time is printed once, with its count."""

    def node(hop: Hop) -> str:
        return spell(hop.variable) + (f"[{hop.time}]" if dynamic and hop.time is not None else "")

    def text(hop: Hop) -> str:
        return f"{hop.edge} {node(hop)}" if hop.edge else node(hop)

    if len(path) <= _SHORT:
        return " ".join(map(text, path))
    moves = [(hop.variable, hop.edge, hop.origin) for hop in path]
    parts, place = list[str](), 0
    while place < len(path) - 1 and len(parts) < _MOST_PARTS:
        length, times = _repeat(moves, place)
        stretch = [text(hop) for hop in path[place : place + length]]
        if length > _SHORT_STRETCH:
            stretch[2:-1] = [f"... {length - 3} more ..."]
        place += length * times
        if times == 1:
            parts += stretch
        else:
            parts.append(f"({' '.join(stretch)}) ×{times} to {node(path[place - 1])}")
    if place < len(path) - 1:
        parts.append(f"... {len(path) - 1 - place:,} more ...")
    if place < len(path):
        parts.append(text(path[-1]))
    return " ".join(parts)


def _repeat(moves: Sequence[object], start: int) -> tuple[int, int]:
    """The length of a stretch that starts here and is repeated at once, and how often it stands."""
    for length in range(1, min(_LONGEST_REPEAT, (len(moves) - start) // 2) + 1):
        if moves[start + length] == moves[start]:
            end = start + length
            while end < len(moves) and moves[end] == moves[end - length]:
                end += 1
            times = (end - start) // length
            if times > 1 and length * times >= _FEWEST_FOLDED:
                return length, times
    return 1, 1


def edge_line(model: Model, edge: Edge) -> str:
    text = model.statement(edge)
    if edge.line:
        text = f"{model.file}:{edge.line}  {text}"
    if loop := model.loops.get(edge.identity) or model.loops.get(edge._replace(initial=False).identity):
        text += f"  (with {loop})"
    if edge.initial and model.dynamic and edge.child not in model.is_static:
        text += "  (in slice 0)"
    return text


def path_lines(model: Model, path: Sequence[Hop]) -> Iterator[str]:
    """The path, then each of its template edges once, with its line."""
    yield path_text(path, model.dynamic) + (" is on both sides" if len(path) == 1 else "")
    edges = dict.fromkeys(hop.origin for hop in path if hop.origin)
    lines = (f"  {edge_line(model, edge)}" for edge in edges)
    yield from capped(lines, _MOST_EDGES, "  and {} more edges; --format json lists them all")


def path_json(path: Sequence[Hop] | None) -> list[dict[str, Any]] | None:
    if path is None:
        return None
    nodes: list[dict[str, Any]] = []
    for hop in path:
        nodes.append({"variable": hop.variable, "time": hop.time})
        if hop.edge:
            nodes[-1] |= {"edge": hop.edge, "line": hop.line}
    return nodes
