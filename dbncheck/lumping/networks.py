"""D1, D2 and D3 for a plain network, with the cheap tests first.

The lumped distribution factorises over the graph (D1) exactly when, in an order with parents first, each node's block
depends on the earlier blocks only through its parents'. D2 asks that of every prior of the sources, and D3 with one set
of tables. So D3 implies D2, which implies D1. The tests, in order:

1. If merged rows have equal block sums wherever they can be reached (Kemeny and Snell), D3 holds. A failure in a node
   whose parents are all sources refutes D3; a deeper one decides nothing.
2. If the ends of every chain and fork are adjacent, D2 holds for all tables. A node's parents are then all its
   ancestors, and no other earlier node shares an ancestor with it. So it and its parents are independent of the other
   earlier nodes, and their blocks are too.
3. Otherwise only the failing nodes and their ancestors matter: put them first, and every later node passes by 1.
   The condition is linear in each source's prior for D3, so point masses suffice. For D2 it is a quadratic form in each
   prior, which is zero if it vanishes on the point masses and their midpoints.

The definitions are Hoessly's, from his work on lumping the state spaces of Bayesian networks. All three questions are
coNP-hard, so the walk in 3 has a budget.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, product
from random import Random

from flint import fmpq

from dbncheck.base.budget import Budget, OverBudget
from dbncheck.lumping.histories import Basis, Disagreement, History, Walker
from dbncheck.lumping.partitions import Labels, Partition
from dbncheck.lumping.rows import failures, possible_states
from dbncheck.model.entries import NotRational, Row, point_mass
from dbncheck.model.template import Model
from dbncheck.model.unfolding import Node
from dbncheck.results.lumping import Finding
from dbncheck.stochastic.exact.enumeration import Move

Forecasts = dict[Labels, tuple[Row, History]]
Priors = Callable[[int], list[Row]]  # the priors to try on a source with so many states


def decided(test: Callable[[Budget], object], how: str, limit: int) -> Finding:
    budget = Budget(limit)
    try:
        test(budget)
    except Disagreement as found:
        return Finding(False, how, found.evidence)
    except NotRational as refusal:
        return Finding(None, str(refusal))
    except OverBudget:
        return Finding(None, budget.reason)
    return Finding(True, how)


def check_network(model: Model, partition: Partition, limit: int) -> dict[str, Finding]:
    failing = dict(failures(model, partition))
    if failing:
        failing = dict(failures(model, partition, possible_states(model)))
    if not failing:
        return dict.fromkeys(("D1", "D2", "D3"), Finding(True, "Kemeny-Snell on every reachable row"))

    def sweep(priors: Priors | None) -> Finding:
        return decided(
            lambda budget: NetworkWalk(model, partition, failing, budget).linear(priors), "exact sweep", limit
        )

    shallow = [name for name in failing if not any(model.parents(parent, 0) for parent, _ in model.parents(name, 0))]
    if shallow:
        third = Finding(False, "Kemeny-Snell fails below sources", failing[shallow[0]])
    else:
        third = sweep(_point_masses)
    if third.value or _shielded(model):
        implied = Finding(True, "implied by D3" if third.value else "the graph alone")
        return {"D1": implied, "D2": implied, "D3": third}
    first = sweep(None)
    second = first if first.value is False else sweep(_some_prior)
    if second.value is not False:
        second = decided(
            lambda budget: NetworkWalk(model, partition, failing, budget).quadratic(),
            "exact sweep over a grid of priors",
            limit,
        )
    if first.value is None and second.value:
        first = Finding(True, "implied by D2")
    if third.value is None and second.value is False:
        third = Finding(False, "D2 fails", second.evidence)
    return {"D1": first, "D2": second, "D3": third}


def _shielded(model: Model) -> bool:
    """Whether the ends of every chain and fork are adjacent."""
    neighbours: dict[str, set[str]] = {name: set() for name in model.states}
    for edge in model.initial:
        neighbours[edge.parent].add(edge.child)
        neighbours[edge.child].add(edge.parent)
    return all(neighbours[edge.parent] - {edge.child} <= neighbours[edge.child] for edge in model.initial)


def _point_masses(width: int) -> list[Row]:
    return [point_mass(state, width) for state in range(width)]


def _grid(width: int) -> list[Row]:
    """A quadratic form that vanishes on the point masses and their midpoints is zero."""
    pairs = combinations(_point_masses(width), 2)
    return _point_masses(width) + [tuple((a + b) / 2 for a, b in zip(*pair, strict=True)) for pair in pairs]


def _some_prior(width: int) -> list[Row]:
    """One lopsided prior refutes D2 in most cases, for far less than the grid."""
    weights = Random(width).sample(range(1, 9 + 3 * width), width)
    return [tuple(Fraction(weight, sum(weights)) for weight in weights)]


class NetworkWalk(Walker):
    """Walks the failing nodes and their ancestors, parents first. The other nodes cannot change a verdict."""

    def __init__(self, model: Model, partition: Partition, failing: Iterable[str], budget: Budget) -> None:
        super().__init__(model, partition, budget)
        self._moves = self.planner.moves([], [model.unfolding.node(name, 0) for name in failing], [])

    def _under(self, priors: Priors, move: Move, histories: tuple[History, ...]) -> Iterator[list[list[History]]]:
        """For each prior of a source, the branches of each history."""
        for prior in priors(len(self.partition[self.name(move.node)])):
            chosen = move._replace(rows={(): [(s, fmpq(p.numerator, p.denominator)) for s, p in enumerate(prior) if p]})
            yield [
                list(self.branches(h._replace(priors=(h.priors, move.node, prior)), chosen).values()) for h in histories
            ]

    def linear(self, priors: Priors | None) -> dict[Node, Forecasts]:
        """Require one lumped table for each node under all the priors, or under the model's own. Returns the tables."""
        histories, tables = [self.start], dict[Node, Forecasts]()
        for move in self._moves:
            span, seen = Basis(self.budget), tables.setdefault(move.node, {})
            if priors and not move.parents:
                grown = (each for h in histories for [branches] in self._under(priors, move, (h,)) for each in branches)
            else:
                grown = (each for history in histories for each in self.checked_branches(history, move, seen))
            histories = [history for history in grown if span.add(history.blocks, history.distribution)]
        return tables

    def quadratic(self) -> None:
        """Require pairs of histories under the same prior to agree, for every prior."""
        pairs: list[tuple[History, ...]] = [(self.start, self.start)]
        for move in self._moves:
            span, grown = Basis(self.budget), []
            for pair in pairs:
                seen: Forecasts = {}
                if move.parents:
                    options = [[list(self.checked_branches(history, move, seen)) for history in pair]]
                else:
                    options = list(self._under(_grid, move, pair))
                grown += [both for branches in options for both in product(*branches) if span.add_pair(*both)]
            pairs = grown
