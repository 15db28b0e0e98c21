"""The ways in which a model's open links may be taken together.

No cycle may arise. In an equivalence class, an arrowhead that is chosen may not meet another from a node that is not
linked to its own, since the algorithm would have found that collider. Both rules are about the graph as it was learned,
before any intervention.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OverBudget
from dbncheck.base.search import reachable
from dbncheck.base.text import listing
from dbncheck.model.edges import Edge
from dbncheck.model.links import BACKWARD, CONFOUNDED, FORWARD, OpenLink
from dbncheck.model.template import Model

Chosen = Mapping[OpenLink, str]
WAYS = FORWARD, BACKWARD, CONFOUNDED
_Place = tuple[bool, str]  # a variable, in slice 0 or in the step


class _Head(NamedTuple):
    """An arrowhead that comes from a variable `offset` slices later. `way` is None where that is still open."""

    origin: str
    offset: int
    way: str | None
    disputed: bool = False


def strong_components(pairs: Iterable[tuple[str, str]]) -> list[set[str]]:
    import networkx

    return [nodes for nodes in networkx.strongly_connected_components(networkx.DiGraph(pairs)) if len(nodes) > 1]


class Orienter:
    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self._drawn = model.edges + model.severed
        self._links_at: dict[str, list[OpenLink]] = defaultdict(list)
        self._children: dict[_Place, list[str]] = defaultdict(list)  # in the same slice
        self._fixed_heads: dict[_Place, list[_Head]] = defaultdict(list)
        self._adjacent: set[tuple[bool, str, str, int]] = set()
        for link in model.links:
            for name in dict.fromkeys(link.ends):
                self._links_at[name].append(link)
        for edge in self._drawn:
            self._fixed_heads[edge.initial, edge.child].append(_Head(edge.parent, -edge.lag, edge.arrow))
            if edge.bidirected:
                self._fixed_heads[edge.initial, edge.parent].append(_Head(edge.child, edge.lag, CONFOUNDED))
            elif not edge.lag:
                self._children[edge.initial, edge.parent].append(edge.child)
        for parent, child, lag, initial, *_ in [*self._drawn, *edges_of(dict.fromkeys(model.links, FORWARD))]:
            self._adjacent |= {(initial, parent, child, lag), (initial, child, parent, -lag)}

    def ways(self, link: OpenLink, chosen: Chosen, order: Sequence[str] = WAYS) -> list[str]:
        """Those that the rules allow beside what is chosen. They need not lead to a whole orientation."""
        return [way for way in order if self._allows(link, way, chosen)]

    def _allows(self, link: OpenLink, way: str, chosen: Chosen) -> bool:
        self.budget.spend(10)
        if way == BACKWARD and not link.reversible:
            return False
        if way == CONFOUNDED and self.model.equivalence == "cpdag":
            return False
        if way != CONFOUNDED and not link.lag and any(self._closes_cycle(edge, chosen) for edge in link.edges(way)):
            return False
        return not self.model.equivalence or link.disputed or not self._makes_collider(link, way, chosen)

    def _closes_cycle(self, edge: Edge, chosen: Chosen) -> bool:
        def children(name: str) -> list[str]:
            own = edges_of({link: chosen[link] for link in self._links_at[name] if link in chosen and not link.lag})
            directed = (each for each in own if each.initial == edge.initial and not each.bidirected)
            return self._children[edge.initial, name] + [each.child for each in directed if each.parent == name]

        descendants = reachable([edge.child], children)
        self.budget.spend(10 * sum(2 + len(self._links_at[name]) for name in descendants))
        return edge.parent in descendants

    def _makes_collider(self, link: OpenLink, way: str, chosen: Chosen) -> bool:
        new = []
        if way != FORWARD:
            new.append((link.one, link.other, link.lag))
        if way != BACKWARD and link.reversible:
            new.append((link.other, link.one, 0))
        return any(
            not head.disputed and not self._are_linked(initial, (origin, offset), (head.origin, head.offset))
            for name, origin, offset in new
            for initial in link.blocks
            for head in self._heads((initial, name), chosen)
        )

    def _are_linked(self, initial: bool, one: tuple[str, int], other: tuple[str, int]) -> bool:
        (name, time), (other_name, other_time) = one, other
        return one == other or (initial, name, other_name, other_time - time) in self._adjacent

    def _heads(self, place: _Place, chosen: Chosen) -> Iterator[_Head]:
        """Those that are there however the other links are taken."""
        initial, name = place
        yield from self._fixed_heads[place]
        for link in self._links_at[name]:
            way = chosen.get(link)
            if initial not in link.blocks:
                continue
            if link.other == name and (way in (FORWARD, CONFOUNDED) or not link.reversible):
                yield _Head(link.one, -link.lag, way, link.disputed)
            if link.one == name and way in (BACKWARD, CONFOUNDED):
                yield _Head(link.other, link.lag, FORWARD if way == BACKWARD else way, link.disputed)

    @cached_property
    def _groups(self) -> list[list[OpenLink]]:
        """Links that share no variable and no cycle do not restrict each other. Neighbours follow each other."""
        pairs = [edge.ends for edge in self._drawn if not edge.lag and not edge.bidirected]
        pairs += [ends for link in self.model.links if not link.lag for ends in (link.ends, link.ends[::-1])]
        on_cycles: dict[str, list[str]] = {}
        for component in strong_components(pairs):
            names = sorted(component)
            on_cycles |= {name: [following] for name, following in zip(names, names[1:] + names[:1], strict=True)}

        def near(name: str) -> list[str]:
            return [end for link in self._links_at[name] for end in link.ends] + on_cycles.get(name, [])

        groups, seen = [], set[str]()
        for link in self.model.links:
            if link.one not in seen:
                seen.update(names := reachable([link.one], near))
                groups.append(list(dict.fromkeys(each for name in names for each in self._links_at[name])))
        return groups

    @cached_property
    def first(self) -> Chosen:
        """One whole orientation. It is an error if there is none."""
        whole: dict[OpenLink, str] = {}
        own = copy(self)
        own.budget = Budget(limits.ORIENTING)  # whether a model is in order does not depend on --budget
        for group in self._groups:
            try:
                found, problem = own._extended(group, {}, WAYS), "there is no way"
            except OverBudget:
                found, problem = None, "no way was found"
            if found is None:
                links = listing(f"`{self.model.link_statement(link)}`" for link in group)
                message = f"{problem} to orient {links} with no cycle and no new collider"
                hint = "drop --equivalence-class, mark one of them `x-x`, or orient it"
                raise self.model.error(message, hint, group[0].line)
            whole |= found
        return whole

    def whole(self, chosen: Chosen, order: Sequence[str] = WAYS) -> Chosen | None:
        """An orientation of all links that agrees with those chosen, and else prefers the ways in this order."""
        whole = dict(self.first)
        for group in self._groups:
            if order != WAYS or any(link in chosen for link in group):
                found = self._extended(group, {link: chosen[link] for link in group if link in chosen}, order)
                if found is None:
                    return None
                whole |= found
        return whole

    def _extended(self, group: list[OpenLink], chosen: dict[OpenLink, str], order: Sequence[str]) -> Chosen | None:
        """By backtracking. `untried` has the ways that are left for each link that is taken so far."""
        rest = [link for link in group if link not in chosen]
        untried: list[list[str]] = []
        while len(untried) < len(rest):
            untried.append(self.ways(rest[len(untried)], chosen, order))
            while not untried[-1]:
                chosen.pop(rest[len(untried) - 1], None)
                untried.pop()
                if not untried:
                    return None
            chosen[rest[len(untried) - 1]] = untried[-1].pop(0)
        return chosen

    def invisible_arrows(self, chosen: Chosen) -> list[Edge]:
        """In a PAG, those that are not known to be visible. A slice 0 that copies the step takes after it in that."""
        if self.model.equivalence != "pag":
            return []
        edges = [*self._drawn, *edges_of(chosen)]
        first = {edge.identity for edge in edges if edge.initial}
        is_a_copy = first == {edge._replace(initial=True).identity for edge in edges if not (edge.initial or edge.lag)}
        return [
            edge
            for edge in self.uncut(edges)
            if not edge.bidirected and not self._is_visible(edge._replace(initial=False) if is_a_copy else edge, chosen)
        ]

    def confounded(self, whole: Chosen, arrow: Edge) -> Model:
        """With a hidden cause beside one arrow. Two at once could show in the data."""
        twins = (each for each in self.invisible_arrows(whole) if (each.ends, each.lag) == (arrow.ends, arrow.lag))
        return self.graph(whole, [each._replace(bidirected=True) for each in twins])

    def _is_visible(self, arrow: Edge, chosen: Chosen) -> bool:
        """Whether a node that is not linked to the child points at the parent, or does so along colliders that are all
        parents of the child. pcalg's `visibleEdge` makes the same test.
        """
        initial, child = arrow.initial, (arrow.child, 0)
        heads = self._heads((initial, arrow.child), chosen)
        parents = {(head.origin, head.offset) for head in heads if head.way == FORWARD}

        def pointing_at(node: tuple[str, int]) -> list[tuple[tuple[str, int], str | None]]:
            name, time = node
            return [((head.origin, time + head.offset), head.way) for head in self._heads((initial, name), chosen)]

        def colliding(node: tuple[str, int]) -> list[tuple[str, int]]:
            return [other for other, way in pointing_at(node) if way == CONFOUNDED and other in parents]

        colliders = reachable([(arrow.parent, -arrow.lag)], colliding)
        return any(not self._are_linked(initial, other, child) for node in colliders for other, _ in pointing_at(node))

    def uncut(self, edges: Iterable[Edge]) -> list[Edge]:
        return [edge for edge in edges if not edge.is_cut_by(self.model.intervened)]

    def graph(self, chosen: Chosen, more: Iterable[Edge] = ()) -> Model:
        """A model with these links and edges, and without the other links."""
        model = self.model
        self.budget.spend(25 * (len(model.states) + len(model.edges) + len(chosen)))
        edges = {edge.identity: edge for edge in self.uncut([*more, *edges_of(chosen), *model.edges])}
        return model.oriented(list(edges.values()))


def one_orientation(model: Model) -> Model:
    """For a question to which no link matters. It is an error if there is none."""
    orienter = Orienter(model, Budget(limits.ORIENTING))
    return orienter.graph(orienter.first)


def edges_of(chosen: Chosen) -> list[Edge]:
    return [edge for link, way in chosen.items() for edge in link.edges(way)]
