"""A finite network as most formats store one: any time lives in its nodes' names."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.names import normal
from dbncheck.base.search import reachable
from dbncheck.base.source import Source
from dbncheck.base.text import nearest, shorten
from dbncheck.model.builder import Builder
from dbncheck.model.formulas.expressions import Expression
from dbncheck.model.layouts import RawRows
from dbncheck.model.tables import NO_STATES
from dbncheck.model.template import Model
from dbncheck.model.totals import Total


class Reading(NamedTuple):
    """What the user said about a file."""

    format: str | None = None
    columns: str | None = None
    time_pattern: str | None = None
    distinct_names: bool = False
    equivalence_class: str | None = None
    parameters: tuple[tuple[str, str], ...] = ()  # the text of each value that is set


class Variable(NamedTuple):
    states: Sequence[str]
    line: int | None
    decision: bool


class Arc(NamedTuple):
    parent: str
    child: str
    line: int | None
    bidirected: bool = False
    mark: str = ""  # of a link whose direction is open

    @property
    def directed(self) -> bool:
        """Whether it has an arrowhead at the child, and none at the parent."""
        return not self.bidirected and self.mark[-1:] in ("", ">")


class Definition(NamedTuple):
    parents: list[str]
    read: Callable[[], RawRows]
    line: int | None


class Network:
    """`drawn` marks formats that hold only a picture: with relative times, it is one of the step."""

    def __init__(self, source: Source, *, drawn: bool = False) -> None:
        self.source, self.drawn = source, drawn
        self.variables: dict[str, Variable] = {}
        self.arcs: list[Arc] = []
        self.definitions: dict[str, Definition] = {}
        self.totals: dict[str, Total | Expression] = {}  # the defined nodes that are functions of other utilities
        self.latent: set[str] = set()
        self.notes: list[str] = []

    def declare(
        self, name: str, states: Sequence[str] = NO_STATES, line: int | None = None, decision: bool = False
    ) -> None:
        if normal(name) in self.variables:
            raise self.source.error(f"`{shorten(name)}` is declared twice", "remove or rename one of them", line)
        if len(self.variables) == limits.VARIABLES:
            raise self.source.error(f"more nodes than the limit of {limits.VARIABLES:,}", "split the model", line)
        self.variables[normal(name)] = Variable(states, line, decision)

    def known(self, name: str, line: int | None) -> str:
        if (name := normal(name)) not in self.variables:
            raise self.source.error(f"unknown variable `{shorten(name)}`", nearest(name, self.variables), line)
        return name

    def link(self, parent: str, child: str, line: int | None = None, bidirected: bool = False, mark: str = "") -> None:
        self.arcs.append(Arc(self.known(parent, line), self.known(child, line), line, bidirected, mark))

    def define(
        self, name: str, parents: Sequence[str], read: Callable[[], RawRows] | None, line: int | None = None
    ) -> None:
        """Give a node its parents and, unless `read` is None, its table. Of two definitions, the fuller one counts."""
        name, parents = self.known(name, line), [self.known(parent, line) for parent in parents]
        self.arcs += [Arc(parent, name, line) for parent in parents]
        if earlier := self.definitions.get(name):
            if not (set(earlier.parents) < set(parents) or set(parents) < set(earlier.parents)):
                raise self.source.error(
                    f"`{name}` has a second table; the first is on line {earlier.line}", "remove one", line
                )
            self.notes.append(f"`{name}` has two tables; the one with more parents was taken")
        if read and not (earlier and len(earlier.parents) > len(parents)):
            self.definitions[name] = Definition(parents, read, line)

    def descendants(self, nodes: Iterable[str]) -> list[str]:
        """With the nodes themselves."""
        children: dict[str, dict[str, None]] = {}
        for arc in self.arcs:
            if arc.directed:
                children.setdefault(arc.parent, {})[arc.child] = None
        return reachable(nodes, lambda node: children.get(node, ()))

    def plain(self) -> Model:
        builder = Builder(self.source)
        builder.has_initial, builder.notes = True, self.notes
        for name, variable in self.variables.items():
            builder.variable(name, variable.states, line=variable.line)
            if variable.decision:
                builder.decisions.append(name)
        builder.latent += [name for name in self.variables if name in self.latent]
        for arc in self.arcs:
            if arc.mark:
                builder.link(arc.parent, arc.child, None, arc.mark, line=arc.line)
            else:
                builder.initial(arc.parent, arc.child, bidirected=arc.bidirected, line=arc.line)
        for name, (parents, read, line) in self.definitions.items():
            builder.table(name, parents, self.totals.get(name, read), line=line)
        return builder.build()
