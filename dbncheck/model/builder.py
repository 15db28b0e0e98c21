"""The one way to make a model, for readers and for scripts. It enforces every rule of a template."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Self

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.source import Position, Source
from dbncheck.base.text import nearest, shorten
from dbncheck.model.edges import Edge
from dbncheck.model.formulas.expressions import Expression, Parent
from dbncheck.model.formulas.tables import FormulaTable, Intermediates
from dbncheck.model.layouts import RawRows
from dbncheck.model.links import OPEN_MARKS, OpenLink
from dbncheck.model.tables import NoStates, Table
from dbncheck.model.template import STEP, Model
from dbncheck.model.totals import Total, TotalTable

BINARY = ("0", "1")


class Builder:
    """Declare variables, add edges and tables, then call `build`. Each method returns the builder."""

    def __init__(self, source: Source | None = None) -> None:
        self.source = source or Source("<model>")
        self.states: dict[str, tuple[str, ...]] = {}
        self.statics: set[str] = set()
        self.decisions: list[str] = []
        self.terminals: list[str] = []
        self.latent: list[str] = []
        self.notes: list[str] = []
        self._lines: dict[str, int | None] = {}
        self._links: dict[tuple[str, str, int, str], OpenLink] = {}
        self.has_initial = self.has_step = False
        self.edges: dict[tuple[object, ...], Edge] = {}
        self.loop = ""  # the values of the loops that are making what is added now
        self._loops: dict[tuple[object, ...], str] = {}
        self._intermediates = Intermediates(), Intermediates()  # for nodes in slices, and for static ones
        self._replaced: set[tuple[str, int]] = set()
        self._cells = Budget(limits.MODEL_CELLS)
        self._tables: dict[tuple[str, int], Table] = {}

    def variable(
        self, name: str, states: Iterable[object] = BINARY, *, static: bool = False, line: int | None = None
    ) -> Self:
        """Declare a variable: one node in each slice, or one for all time if `static`."""
        name = normal(name)
        labels = (
            states
            if states is BINARY or isinstance(states, NoStates)
            else tuple(normal(str(state)) for state in states)
        )
        if name in self.states:
            raise self.error(f"`{name}` is declared twice", "remove or rename one of them", line, name)
        if len(set(labels)) < len(labels):
            raise self.error(f"`{name}` has the same state twice", "give each state its own name", line, name)
        if not name or any("\n" in text or "\r" in text for text in (name, *labels)):
            raise self.error(f"the name `{name}` is empty, or it or a state spans lines", "rename it", line)
        if len(self.states) == limits.VARIABLES:
            raise self.error(f"more variables than the limit of {limits.VARIABLES:,}", "split the model", line)
        self.states[name], self._lines[name] = labels, line
        if static:
            self.statics.add(name)
        return self

    def initial(self, parent: str, child: str, *, bidirected: bool = False, line: int | None = None) -> Self:
        """Add an edge to slice 0, among static nodes or between the two, or to a plain network."""
        self.has_initial = True
        parent, child = self._known(parent, line), self._known(child, line)
        return self._add(Edge(parent, child, 0, True, bidirected, line))

    def step(self, parent: str, child: str, lag: int = 1, *, bidirected: bool = False, line: int | None = None) -> Self:
        """Add an edge to every later slice, from `lag` slices back. A static parent has no lag."""
        self.has_step = True
        parent, child = self._known(parent, line), self._known(child, line)
        if child in self.statics or (bidirected and parent in self.statics):
            name = child if child in self.statics else parent
            message = f"static `{name}` cannot have a parent or a hidden cause in the step"
            raise self.error(message, "give those in `initial`", line, name)
        if not 0 <= lag <= limits.LAG:
            message = f"the edge from `{parent}` to `{child}` has lag {shorten(str(lag))}"
            raise self.error(message, f"use a lag from 0 up to the limit of {limits.LAG:,}", line, parent)
        return self._add(Edge(parent, child, 0 if parent in self.statics else lag, False, bidirected, line))

    def link(self, one: str, other: str, lag: int | None = 0, mark: str = "o-o", *, line: int | None = None) -> Self:
        """Add a link whose direction is open to the step, or with a lag of None to slice 0. It is one link in both."""
        one, other = self._known(one, line), self._known(other, line)
        if mark not in OPEN_MARKS:
            raise self.error(f"`{shorten(mark)}` marks no open link", f"use one of {', '.join(OPEN_MARKS)}", line)
        if not 0 <= (lag or 0) <= limits.LAG or (one == other and not lag):
            hint = f"join two different nodes, with a lag from 0 up to the limit of {limits.LAG:,}"
            raise self.error(f"`{one}` and `{other}` cannot be linked like this", hint, line)
        if len(self._links) == limits.EDGES:
            raise self.error(f"more links than the limit of {limits.EDGES:,}", "split the model", line)
        link = OpenLink(one, other, lag or 0, mark, False, False, line)
        first, second = sorted(link.ends) if link.reversible else link.ends
        link = self._links.get(key := (first, second, link.lag, mark), link)
        if lag is None:
            self.has_initial, self._links[key] = True, link._replace(initial=True)
        else:
            self.has_step, self._links[key] = True, link._replace(step=True)
        return self

    def early(self, child: str, time: int, parents: str | Sequence[str | Parent], *, line: int | None = None) -> Self:
        """Give a node of an early slice parents of its own, each a name and a lag. They replace those of the step."""
        self.has_step = True
        child = self._known(child, line)
        if child in self.statics:
            raise self.error(f"static `{child}` is in no slice", "give its parents in `initial`", line, child)
        if not 1 <= time <= limits.LAG:
            hint = f"use one from 1 up to the limit of {limits.LAG:,}; slice 0 is `initial`"
            raise self.error(f"slice {time} cannot have edges of its own here", hint, line, child)
        self._replaced.add((child, time))
        for parent, lag in self._parents(parents, line):
            if not 0 <= lag <= time:
                raise self.error(f"`{parent}` would lie outside slices 0 to {time}", "leave it out", line, parent)
            self._add(Edge(parent, child, lag, line=line, into=time))
        return self

    def table(
        self,
        name: str,
        parents: str | Sequence[str | Parent],
        rows: RawRows | Callable[[], RawRows] | Total | Expression,
        *,
        time: int | None = 0,
        line: int | None = None,
    ) -> Self:
        """Give the table of slice `time`, or of the step if that is None, and with it the edges into the node.

        A parent is a name or a name and a lag. The last parent changes fastest from row to row.
        """
        name = self._known(name, line)
        pairs = self._parents(parents, line)
        self.require_no_table(name, time, line)
        position = Position(self.source, line)
        if isinstance(rows, Expression):
            shared = self._intermediates[name in self.statics]
            return self.use(FormulaTable(name, rows, self.states, position, self._cells, self.loop, shared), time=time)
        if isinstance(rows, Total):
            return self.use(TotalTable(name, pairs, self.states, rows, position), time=time)
        read = rows if callable(rows) else partial(list, list(rows))
        return self.use(Table(name, pairs, self.states, read, position, self._cells), time=time)

    def require_no_table(self, name: str, time: int | None, line: int | None) -> None:
        if (name, STEP if time is None else time) in self._tables:
            raise self.error(f"`{name}` has two tables or formulas for the same slice", "remove one", line, name)

    def table_of(self, name: str, time: int | None) -> Table:
        """The table that was given for a slice, or for the step."""
        return self._tables[normal(name), STEP if time is None else time]

    def use(self, table: Table, *, time: int | None) -> Self:
        """Let this very table serve a slice, or the step, in place of any other. One table may serve several."""
        name, pairs, line = table.name, table.parents, table.position.line
        if len(set(pairs)) < len(pairs):
            raise self.error(f"the table of `{name}` lists a parent twice", "list each once", line, name)
        if time != 0 and name in self.statics:
            raise self.error(f"static `{name}` cannot have a table in the step", "give it in `initial`", line, name)
        for parent, lag in pairs:
            if time is not None and lag > time:
                raise self.error(f"`{parent}` would lie before slice 0 in this table", "leave it out", line, parent)
            if time == 0:
                self.initial(parent, name, line=line)
            elif time is None:
                self.step(parent, name, lag, line=line)
        if time:
            self.early(name, time, pairs, line=line)
        self.has_initial |= time == 0 and name not in self.statics
        self.has_step |= time != 0
        self._tables[name, STEP if time is None else time] = table
        return self

    def build(self, convention: str = "") -> Model:
        """With nothing in `initial`, slice 0 copies the step's same-slice edges; with no step there is no time."""
        if not self.states:
            raise self.error("the model has no variables", "declare some, as in `variables A, B`", 1)
        initial = [edge for edge in self.edges.values() if edge.initial]
        step = [edge for edge in self.edges.values() if not edge.initial and not edge.into]
        early, replaced = self._differing_early_edges(step)
        self._refuse_cycle(initial)
        self._refuse_cycle(step)
        tables, links = dict(self._tables), list(self._links.values())
        if not self.has_initial:
            links = [link._replace(initial=not link.lag) for link in links]
            initial += [edge._replace(initial=True) for edge in step if not edge.lag]
            for (name, time), table in self._tables.items():
                if time == STEP and not any(lag for _, lag in table.parents):
                    tables[name, 0] = table
        model = Model(
            variables=tuple(name for name in self.states if name not in self.statics),
            static=tuple(name for name in self.states if name in self.statics),
            states=dict(self.states),
            initial=tuple(edge for edge in initial if not edge.bidirected),
            step=tuple(edge for edge in step if not edge.bidirected),
            initial_bidirected=tuple(edge for edge in initial if edge.bidirected),
            step_bidirected=tuple(edge for edge in step if edge.bidirected),
            early=tuple(early),
            replaced=frozenset(replaced),
            dynamic=self.has_step,
            tables=tables,
            decisions=tuple(self.decisions),
            terminals=tuple(self.terminals),
            file=self.source.name,
            convention=convention,
            notes=tuple(self.notes),
            links=tuple(links),
            lines=dict(self._lines),
            loops=self._loops,
            latent=tuple(dict.fromkeys(self.latent)),
        )
        self._refuse_misplaced_links(model)
        for time in sorted({edge.into for edge in early if edge.into and not edge.lag}):
            self._refuse_cycle(model.edges_of_slice(time))
        self._refuse_edges_beside_tables(model)
        self._refuse_edges_from_terminals(model)
        return model

    def error(self, message: str, hint: str, line: int | None, near: str = "") -> InputError:
        """An error on a line of the source, with the caret at the word `near` if it is there."""
        text = self.source.line_text(line)
        if not text:
            return self.source.error(message, hint, line)
        found = re.search(rf"(?<!\w){re.escape(near)}(?!\w)", text) if near else None
        column = found.start() if found else len(text) - len(text.lstrip())
        return self.source.error(message, hint, line, column + 1)

    def _known(self, name: str, line: int | None) -> str:
        if name not in self.states and (name := normal(name)) not in self.states:
            raise self.error(f"unknown variable `{shorten(name)}`", nearest(name, self.states), line, name)
        return name

    def _parents(self, written: str | Sequence[str | Parent], line: int | None) -> list[Parent]:
        """A bare name has lag 0, and so has a static node."""
        parents = []
        for parent in [written] if isinstance(written, str) else written:
            name, lag = (parent, 0) if isinstance(parent, str) else parent
            name = self._known(name, line)
            parents.append((name, 0 if name in self.statics else lag))
        return parents

    def _add(self, edge: Edge) -> Self:
        if edge.bidirected and not edge.lag and edge.parent == edge.child:
            raise self.error(f"`<->` joins `{edge.child}` to itself", "name two different nodes", edge.line)
        if len(self.edges) == limits.EDGES:
            raise self.error(f"more edges than the limit of {limits.EDGES:,}", "split the model", edge.line)
        if self.edges.setdefault(identity := edge.identity, edge) is edge and self.loop:
            self._loops[identity] = self.loop
        return self

    def _differing_early_edges(self, step: list[Edge]) -> tuple[list[Edge], set[tuple[str, int]]]:
        """The early edges and their nodes, without the nodes whose own parents are just those of the step."""
        if not self._replaced:
            return [], set()
        of_step: dict[str, set[Parent]] = {}
        for edge in step:
            if not edge.bidirected:
                of_step.setdefault(edge.child, set()).add((edge.parent, edge.lag))
        early = [edge for edge in self.edges.values() if edge.into]
        own: dict[tuple[str, int | None], set[Parent]] = {}
        for edge in early:
            own.setdefault((edge.child, edge.into), set()).add((edge.parent, edge.lag))
        replaced = {
            (name, time)
            for name, time in self._replaced
            if own.get((name, time), set()) != {(parent, lag) for parent, lag in of_step.get(name, ()) if lag <= time}
        }
        return [edge for edge in early if (edge.child, edge.into) in replaced], replaced

    def _refuse_cycle(self, edges: list[Edge]) -> None:
        edges = [edge for edge in edges if not edge.lag and not edge.bidirected]
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for edge in edges:
            sorter.add(edge.child, edge.parent)
        try:
            sorter.prepare()
        except CycleError as fault:
            cycle = fault.args[1]
            pairs = set(pairwise(cycle))
            last = [edge for edge in edges if edge.ends in pairs][-1]
            start = cycle.index(last.child)
            cycle = cycle[start:-1] + cycle[: start + 1]
            message = f"a cycle inside one slice: {shorten(' -> '.join(cycle), 400)}"
            raise self.error(message, "remove one of its edges, or give one a lag", last.line) from None

    def _refuse_edges_beside_tables(self, model: Model) -> None:
        unfolding = model.unfolding
        for (name, time), table in self._tables.items():
            listed = set(table.parents)
            for edge in unfolding.edges_into(unfolding.node(name, unfolding.opening if time == STEP else time)):
                if (edge.parent, edge.lag) not in listed:
                    message = f"the edge `{model.statement(edge)}` is not in the table of `{name}`"
                    raise self.error(message, "add that parent to the table, or remove the edge", edge.line)

    def _refuse_misplaced_links(self, model: Model) -> None:
        tabled = {name for name, _ in self._tables}
        for link in model.links:
            model.require_regular("have links with no direction", link.line)
            if name := next((end for end in link.ends if end in tabled), None):
                message = f"`{name}` has a table, which says what its parents are, and also a link with no direction"
                raise self.error(message, "orient the link, or remove the table", link.line, name)

    def _refuse_edges_from_terminals(self, model: Model) -> None:
        terminals = set(self.terminals)
        if not terminals:
            return
        for edge in model.edges:
            if edge.parent in terminals and (edge.lag or (edge.child not in terminals and not edge.bidirected)):
                message = f"terminal node `{edge.parent}` cannot feed `{edge.child}`"
                raise self.error(message, "a terminal node may only feed other terminal nodes", edge.line)
