"""Lumped histories, each with its masses over the true states behind it.

Every condition on them is linear in those masses, so only linearly independent ones need be kept and tested.
"""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from dbncheck.base.budget import Budget
from dbncheck.lumping.partitions import Labels, Partition, block_count, block_text
from dbncheck.model.entries import Row
from dbncheck.model.template import Model
from dbncheck.model.unfolding import STATIC, Node
from dbncheck.results.lumping import Case, Evidence
from dbncheck.stochastic.exact.enumeration import Distribution, Move, Planner, certain, cost, total
from dbncheck.stochastic.kernel.semirings import as_fraction

Trail = tuple[Any, ...]  # () or (an earlier trail, a node, what was seen or chosen there)


class History(NamedTuple):
    distribution: Distribution
    blocks: Labels  # of the nodes that the distribution is on
    trail: Trail = ()
    priors: Trail = ()


class Disagreement(Exception):
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence


class Basis:
    """Sparse vectors in echelon form, in one space for each key."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._bases: dict[Hashable, dict[Any, Distribution]] = {}

    def add(self, key: Hashable, vector: Distribution) -> bool:
        """Whether the vector was outside the span."""
        basis, rest = self._bases.setdefault(key, {}), dict(vector)
        self._budget.spend(len(basis))
        for pivot, row in basis.items():
            if factor := rest.get(pivot):
                self._budget.spend(cost(row))
                for place, value in row.items():
                    if remainder := rest.get(place, 0) - factor * value:
                        rest[place] = remainder
                    else:
                        del rest[place]
        if rest:
            pivot, scale = next(iter(rest.items()))
            basis[pivot] = {place: value / scale for place, value in rest.items()}
        return bool(rest)

    def add_pair(self, one: History, other: History) -> bool:
        """The same for the tensor product of two histories, in which quadratic conditions are linear."""
        self._budget.spend(cost(one.distribution) * len(other.distribution))
        tensor = {(*s, *t): x * y for s, x in one.distribution.items() for t, y in other.distribution.items()}
        return self.add((one.blocks, other.blocks), tensor)


def unwound(trail: Trail) -> list[tuple[Node, Any]]:
    steps = []
    while trail:
        trail, node, seen = trail
        steps.append((node, seen))
    return steps[::-1]


class Walker:
    """Extends histories on one model, and compares what they predict."""

    def __init__(self, model: Model, partition: Partition, budget: Budget) -> None:
        self.model, self.partition, self.budget = model, partition, budget
        self.planner = Planner(model, budget)
        self.start = History(certain(), ())

    def name(self, node: Node) -> str:
        return self.model.unfolding.names[node[0]]

    def branches(self, history: History, move: Move) -> dict[int, History]:
        """The history after each block that the move's node can fall in."""
        found = {}
        for block, distribution in move.apply(
            history.distribution, self.budget, self.partition[self.name(move.node)]
        ).items():
            blocks = (*history.blocks, block)
            found[block] = History(
                distribution,
                tuple(blocks[place] for place in move.kept),
                (history.trail, move.node, block),
                history.priors,
            )
        return found

    def forecast(self, history: History, move: Move, branches: dict[int, History]) -> Row:
        mass, width = total(history.distribution), block_count(self.partition[self.name(move.node)])
        return tuple(
            as_fraction(total(branches[b].distribution) / mass) if b in branches else Fraction(0) for b in range(width)
        )

    def checked_branches(
        self, history: History, move: Move, seen: dict[Labels, tuple[Row, History]]
    ) -> Iterator[History]:
        """Branch, and require the forecast to be that of the first history with the same blocks of the parents."""
        branches = self.branches(history, move)
        row = self.forecast(history, move, branches)
        self.compare(
            move.node,
            seen.setdefault(tuple(history.blocks[place] for place in move.parents), (row, history)),
            (row, history),
        )
        return iter(branches.values())

    def compare(self, node: Node, one: tuple[Row, History], other: tuple[Row, History]) -> None:
        (row, history), (other_row, other_history) = one, other
        for block, (a, b) in enumerate(zip(row, other_row, strict=True)):
            if a != b:
                cases = self.case(history, a), self.case(other_history, b)
                raise Disagreement(Evidence(self.name(node), self.event([(node, block)]), cases))

    def event(self, steps: list[tuple[Node, int]]) -> dict[str, str]:
        prefix = "next " if self.model.dynamic else ""
        return {
            prefix + (name := self.name(node)): block_text(self.model, name, self.partition[name], block)
            for node, block in steps
        }

    def case(self, history: History, probability: Fraction) -> Case:
        """One plan serves every step, so a variable's slice is the number of times that the trail has met it."""
        given, visits = {}, dict[str, int]()
        for node, block in unwound(history.trail):
            name = self.name(node)
            visits[name] = visits.get(name, -1) + 1
            if block_count(self.partition[name]) > 1:
                label = f"{name}[{visits[name]}]" if self.model.dynamic and node[1] != STATIC else name
                given[label] = block_text(self.model, name, self.partition[name], block)
        return Case(given, probability, {self.name(node): row for node, row in unwound(history.priors)} or None)
