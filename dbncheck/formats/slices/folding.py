"""Folding a network with several slices into its template.

Slice 0 is the initial slice, and a variable's last slice is its step. Where the slices were guessed from names, every
slice between must repeat the step, since that is the evidence for the guess. Otherwise it may have edges of its own.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.source import Position
from dbncheck.base.text import listing
from dbncheck.formats.graphs.marks import Link, add_link, forward_in_time
from dbncheck.formats.slices.network import Arc, Network
from dbncheck.model.builder import Builder
from dbncheck.model.entries import OpenRow
from dbncheck.model.formulas.expressions import Expression, Parent, with_nodes
from dbncheck.model.layouts import RawRows
from dbncheck.model.tables import Table, unread, unusable
from dbncheck.model.template import Model
from dbncheck.model.totals import Total

MISFIT_HINT = "if the network has no time, use --time-pattern none; otherwise give its pattern, or correct the file"


class Layout(NamedTuple):
    """`places` gives a node's variable and time; other nodes are static.

    With `relative` times, earlier slices may leave out arcs. With `stated` ones, the format itself gave them,
    and with `declared` ones the user did.
    """

    places: dict[str, tuple[str, int]]
    convention: str
    relative: bool = False
    stated: bool = False
    declared: bool = False


def fold(network: Network, layout: Layout) -> Model:
    return _Folder(network, layout).build()


def _latest_copy(copies: dict[int, str], time: int) -> str | None:
    return copies.get(max((earlier for earlier in copies if earlier <= time), default=time))


class _Folder:
    def __init__(self, network: Network, layout: Layout) -> None:
        self.network, self.layout, self.builder = network, layout, Builder(network.source)
        times = sorted({time for _, time in layout.places.values()})
        counted = layout.relative or layout.stated
        if not counted and len({later - earlier for earlier, later in pairwise(times)}) > 1:
            raise self._misfit("the slices are not evenly spaced", 1)
        slices = {time: time - times[0] if counted else rank for rank, time in enumerate(times)}
        self.places = {node: (name, slices[time]) for node, (name, time) in layout.places.items()}
        self.last = slices[times[-1]]
        self.trusted = (layout.stated or layout.declared) and not layout.relative
        self._place_terminals()
        self.copies: dict[str, dict[int, str]] = {}
        for node in network.variables:
            name, time = self.places.get(node, (node, 0))
            other = self.copies.setdefault(name, {}).setdefault(time, node)
            if other != node or (name in network.variables and name not in self.places and node != name):
                raise self._misfit(f"`{node}` and `{other if other != node else name}` are the same node", None)
        self.arcs: dict[str, dict[tuple[str, int, bool], Arc]] = {node: {} for node in network.variables}
        for arc in network.arcs:
            if arc.mark:
                continue
            if arc.bidirected and self._order(arc.parent) > self._order(arc.child):
                arc = arc._replace(parent=arc.child, child=arc.parent)
            name, lag = self._parent(arc.parent, arc.child)
            if lag < 0:
                raise self._misfit(f"the arc `{arc.parent} -> {arc.child}` goes back in time", arc.line)
            self.arcs[arc.child].setdefault((name, lag, arc.bidirected), arc)

    def _misfit(self, message: str, line: int | None) -> InputError:
        hint = "make every slice after the first repeat the last one" if self.layout.stated else MISFIT_HINT
        return self.network.source.error(f"time is {self.layout.convention}, but {message}", hint, line)

    def _order(self, node: str) -> tuple[int, str]:
        return self.places[node][::-1] if node in self.places else (-1, node)

    def _parent(self, node: str, child: str) -> Parent:
        if node not in self.places:
            return node, 0
        name, time = self.places[node]
        return name, self.places.get(child, (child, 0))[1] - time

    def _place_terminals(self) -> None:
        """A node that is in no slice, and reads the last one, is a terminal node. One that reads slice 0 is static."""
        read = [node for node, (_, time) in self.places.items() if time or not self.trusted]
        terminals = [node for node in self.network.descendants(read) if node not in self.places]
        self.places |= {node: (node, self.last) for node in terminals}
        self.builder.terminals += terminals
        self.terminals = set(terminals)
        for parent, child, line, *_ in self.network.arcs:
            if child in self.terminals and self.places.get(parent, ("", self.last))[1] != self.last:
                raise self._misfit(f"`{child}` is in no slice, and depends on `{parent}`", line)
            if parent in self.terminals and child not in self.terminals:
                raise self._misfit(f"`{parent}` is in no slice, and lies between nodes that are", line)

    def build(self) -> Model:
        self._declare()
        only_a_step = self.network.drawn and self.layout.relative
        self._add_open_links(only_a_step)
        if only_a_step:
            self._add_drawn_step()
        else:
            self._add_slices()
        return replace(self.builder.build(self.layout.convention), learned=only_a_step)

    def _add_open_links(self, only_a_step: bool) -> None:
        """Unless all that is drawn is the step, a link between the first slice and the last must repeat there."""
        slices: dict[Link, set[int]] = {}
        lines: dict[Link, int | None] = {}
        for arc in (arc for arc in self.network.arcs if arc.mark):
            (one, start), (other, end) = (self.places.get(node, (node, 0)) for node in (arc.parent, arc.child))
            if not arc.directed and (end, other) < (start, one):
                (one, start), (other, end) = (other, end), (one, start)
            [link] = forward_in_time(self.network.source, [Link(one, other, end - start, None, arc.mark)])
            slices.setdefault(link, set()).add(self.last if only_a_step else max(start, end))
            lines.setdefault(link, arc.line)
        for link, times in slices.items():
            if any(times) and self.last not in times:
                message = f"the link between `{link.cause}` and `{link.effect}` is not in the last slice"
                raise self._misfit(message, lines[link])
            for time in times:
                add_link(self.builder, link._replace(line=lines[link]), link.lag if time else None)

    def _declare(self) -> None:
        builder, variables = self.builder, self.network.variables
        builder.has_step, builder.notes = True, list(self.network.notes)
        for name, copies in self.copies.items():
            final = copies[max(copies)]
            builder.variable(name, variables[final].states, static=final not in self.places, line=variables[final].line)
            if any(variables[node].decision for node in copies.values()):
                builder.decisions.append(name)
            if not self.network.latent.isdisjoint(copies.values()):
                builder.latent.append(name)

    def _add_drawn_step(self) -> None:
        """Each arc is one of the step, in whichever slice it is drawn. Slice 0 then copies the step."""
        for node, arcs in self.arcs.items():
            for (parent, lag, bidirected), arc in arcs.items():
                if node in self.places:
                    self.builder.step(parent, self.places[node][0], lag, bidirected=bidirected, line=arc.line)
                else:
                    self.builder.initial(parent, node, bidirected=bidirected, line=arc.line)
        self.builder.has_initial = False

    def _add_slices(self) -> None:
        builder = self.builder
        moving = {name: copies for name, copies in self.copies.items() if name not in builder.statics}
        longest = max((lag for arcs in self.arcs.values() for _, lag, _ in arcs), default=1)
        self.opening, builder.has_initial = max(1, self.last if self.layout.stated else longest), True
        if self.layout.declared and self.trusted:
            self.opening = max(self.opening, self._regular_slice(moving))
        for name, copies in self.copies.items():
            if first := copies.get(self.last if name in self.terminals else 0):
                for (parent, _, bidirected), arc in self.arcs[first].items():
                    builder.initial(parent, name, bidirected=bidirected, line=arc.line)
            if name in moving:
                self._add_step(name, copies)
        for name, copies in self.copies.items():
            self._add_tables(name, copies)
        if not (self.layout.relative or self.layout.stated):
            if late := [name for name, copies in moving.items() if 0 not in copies and name not in self.terminals]:
                builder.notes.append(f"not in the file's first slice, so without parents there: {listing(late)}")
            if early := [name for name, copies in moving.items() if set(copies) == {0}]:
                builder.notes.append(f"only in the file's first slice, so repeated as they are there: {listing(early)}")

    def _regular_slice(self, moving: dict[str, dict[int, str]]) -> int:
        """The slice after the last one that has edges of its own. A step that is seen only once does not count."""
        regular = 1
        for name, copies in moving.items():
            for time in range(1, max(copies) - 1):
                if time in copies and name not in self.terminals and self._difference(copies, time):
                    regular = max(regular, time + 1)
        return regular

    def _difference(self, copies: dict[int, str], time: int) -> tuple[Arc, str] | None:
        """An arc that only one of a slice and the step has, and the node that lacks it."""
        final = copies[max(copies)]
        here, step = self.arcs[copies[time]], self.arcs[final]
        for key, arc in here.items():
            if key not in step:
                return arc, final
        for (parent, lag, bidirected), arc in step.items():
            if lag <= time and (parent, lag, bidirected) not in here and not self.layout.relative:
                return arc, copies[time]
        return None

    def _not_repeated(self, arc: Arc, node: str) -> InputError:
        message = f"the arc `{arc.parent} -> {arc.child}` does not repeat: `{node}` has none like it"
        return self._misfit(message, arc.line)

    def _add_early(self, name: str, copies: dict[int, str], time: int) -> None:
        """A slice with no copy repeats the one before it, as in OpenMarkov."""
        node = _latest_copy(copies, time)
        arcs = self.arcs[node] if node else {}
        step = self.arcs[copies[max(copies)]]
        for key in arcs.keys() ^ step.keys():
            _, lag, bidirected = key
            if bidirected and lag <= time:
                raise self._not_repeated(arcs.get(key) or step[key], f"{name}[{time}]")
        self.builder.early(name, time, [])
        for (parent, lag, bidirected), arc in arcs.items():
            if not bidirected:
                self.builder.early(name, time, [(parent, lag)], line=arc.line)

    def _add_step(self, name: str, copies: dict[int, str]) -> None:
        final = copies[max(copies)]
        step = self.arcs[final]
        for (parent, lag, bidirected), arc in step.items():
            if lag == self.last > 2 and not (self.layout.relative or self.layout.stated):
                raise self._misfit(
                    f"the arc `{arc.parent} -> {arc.child}` spans all slices, so it does not repeat", arc.line
                )
            self.builder.step(parent, name, lag, bidirected=bidirected, line=arc.line)
        strict = not self.layout.relative and name not in self.terminals
        between = range(1, max(copies)) if strict else sorted(copies.keys() - {0, max(copies)})
        for time in between:
            if time not in copies and not self.layout.stated:
                raise self._misfit(f"`{final}` has no copy in slice {time}", self.network.variables[final].line)
            if self.trusted and time < self.opening:
                self._add_early(name, copies, time)
            elif difference := self._difference(copies, time):
                raise self._not_repeated(*difference)
        if strict and not self.layout.stated and max(copies) < self.last - 1 and (max(copies) or step):
            raise self._misfit(f"`{final}` has no copy in slice {max(copies) + 1}", self.network.variables[final].line)

    def _add_tables(self, name: str, copies: dict[int, str]) -> None:
        definitions, final = self.network.definitions, copies[max(copies)]
        wanted: dict[int | None, str] = {time: node for time, node in copies.items() if time < self.opening}
        if self.layout.stated:
            wanted |= {time: node for time in range(max(copies)) if (node := _latest_copy(copies, time))}
        if name in self.terminals:
            wanted = {0: final}
        elif self.layout.relative:  # the tables of the slices between describe no slice of the unfolding
            wanted = {0: copies[0]} if 0 in copies else {}
        if name not in self.builder.statics:
            wanted[None] = final
        made: dict[str, Table] = {}
        for time, node in wanted.items():
            if node in made:
                self.builder.use(made[node], time=time)
            elif node in definitions:
                repeats = []
                if time is None and not self.layout.relative:
                    repeats = [copy for at, copy in copies.items() if at >= self.opening]
                made[node] = self._add_table(name, node, repeats, time)
        self._mark_unplaced_tables(name, copies, set(made))

    def _add_table(self, name: str, node: str, repeats: list[str], time: int | None) -> Table:
        parents, line = self._parents(node), self.network.definitions[node].line
        total = self._total(node)
        is_total = all(self._total(other) == total and self._parents(other) == parents for other in repeats if total)
        rows = total if total and is_total else partial(self._rows, node, repeats)
        return self.builder.table(name, parents, rows, time=time, line=line).table_of(name, time)

    def _total(self, node: str) -> Total | Expression | None:
        total = self.network.totals.get(node)
        if isinstance(total, Expression):
            return with_nodes(total, {(each, 0): self._parent(each, node) for each, _ in total.parents})
        return total

    def _parents(self, node: str) -> list[Parent]:
        return [self._parent(parent, node) for parent in self.network.definitions[node].parents]

    def _mark_unplaced_tables(self, name: str, copies: dict[int, str], placed: set[str]) -> None:
        """A slice must not seem to lack a table where the file has one for it."""
        definitions, final = self.network.definitions, copies[max(copies)]
        step = [(parent, lag) for parent, lag, bidirected in self.arcs[final] if not bidirected]
        unplaced = {time: node for time, node in copies.items() if node in definitions and node not in placed}
        for time, node in unplaced.items():
            fitting = [(parent, lag) for parent, lag in step if lag <= time]
            if self.layout.relative and (final not in definitions or fitting != step):
                read = partial(unread, f"the table of `{node}`, which lies between the first slice and the step")
                self.builder.table(name, fitting, read, time=time, line=definitions[node].line)
            elif self.layout.relative:
                self.builder.notes.append(f"the table of `{node}` is not used, since that of `{final}` is the step")
            elif final not in definitions:
                read = partial(unread, f"the table of `{node}` as the step, since `{final}` has none")
                self.builder.table(name, step, read, time=None, line=definitions[node].line)
                return

    def _rows(self, node: str, repeats: list[str]) -> RawRows:
        variables, definitions = self.network.variables, self.network.definitions
        for member in (node, *definitions[node].parents):
            name = self.places.get(member, (member,))[0]
            if tuple(map(normal, variables[member].states)) != self.builder.states[name]:
                return unusable(f"`{member}` has other states than `{name}` has in its last slice")
        for other in repeats:
            if other != node and (other not in definitions or self._ordered(other) != self._ordered(node)):
                raise InputError(
                    f"`{other}` and `{node}` have different tables", "read the file with --time-pattern none"
                )
        return definitions[node].read()

    def _ordered(self, node: str) -> list[OpenRow]:
        """A node's rows, in an order that is the same in every slice."""
        parents, read, line = self.network.definitions[node]
        states = {member: tuple(self.network.variables[member].states) for member in (node, *parents)}
        table = Table(node, [(parent, 0) for parent in parents], states, read, Position(self.network.source, line))
        order = table.row_order(sorted(table.parents, key=lambda parent: self._parent(parent[0], node)))
        return [table.entries[place] for place in order]
