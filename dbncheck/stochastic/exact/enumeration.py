"""Enumerating the settings that can occur, one node at a time.

A distribution is a dictionary of its positive entries.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from math import inf
from typing import Any, NamedTuple

from flint import fmpq

from dbncheck.base.budget import Budget, TooLarge
from dbncheck.model.entries import Number, rationals
from dbncheck.model.rows import map_rows
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.unfolding import STATIC, Node
from dbncheck.stochastic.compile.tables import parent_nodes, table_of

NO_EXACT_CHAIN = "bounds do not decide it, and the states have too many successors for exact numbers"
Setting = tuple[int, ...]
Distribution = dict[Setting, Any]  # masses are flint rationals, which are many times faster than Python's
Rows = dict[Setting, list[tuple[int, Any]]]  # for each setting of the parents, the states that can follow


def total(distribution: Distribution) -> Any:
    return sum(distribution.values(), fmpq())


def cost(distribution: dict[Any, Any]) -> int:
    """Returns the work of one pass over a distribution, which grows with the length of its numbers."""
    return 3 + len(distribution) * (4 + next(iter(distribution.values())).height_bits() // 64) if distribution else 1


class Move(NamedTuple):
    """Draw `node`, given the nodes at places `parents`, append it, and keep only the places `kept`."""

    node: Node
    parents: tuple[int, ...]
    rows: Rows
    kept: tuple[int, ...]

    def apply(
        self, distribution: Distribution, budget: Budget, labels: Sequence[int] | None = None
    ) -> dict[int, Distribution]:
        """Returns the next distribution, split by the label of the state that was drawn."""
        parts: dict[int, Distribution] = {}
        parents, rows, kept = self.parents, self.rows, self.kept
        budget.spend(cost(distribution) * len(next(iter(rows.values()))) * (1 + len(kept) // 8))
        for setting, mass in distribution.items():
            for state, probability in rows[tuple([setting[place] for place in parents])]:
                part, whole = parts.setdefault(labels[state] if labels else 0, {}), (*setting, state)
                key = tuple([whole[place] for place in kept])
                part[key] = part[key] + mass * probability if key in part else mass * probability
        return parts


class Planner:
    """Makes the moves that take a distribution on some nodes to one on others."""

    def __init__(self, model: Model, budget: Budget, *, only_support: bool = False) -> None:
        """With `only_support`, each entry that is not 0 counts as 1, so it need not be rational."""
        self.model, self.budget, self._only_support = model, budget, only_support
        self._rows = cache(self._sparse_rows)

    def _masses(self, entries: Sequence[Number]) -> list[Any]:
        if self._only_support:
            return [fmpq(int(bool(entry))) for entry in entries]
        return [fmpq(entry.numerator, entry.denominator) for entry in rationals(entries)]

    def _sparse_rows(self, table: Table) -> Rows:
        if isinstance(table, SparseTable):
            self.budget.spend(5 * len(table.codes))
            values, listed = self._masses(table.values), Rows()
            for (*setting, state), code in zip(table.places.T.tolist(), table.codes.tolist(), strict=True):
                listed.setdefault(tuple(setting), []).append((state, values[code]))
            return listed
        rows = map_rows(self._masses, table.numbers)
        self.budget.spend(len(rows) * table.shape[-1])
        return {
            setting: [(state, mass) for state, mass in enumerate(row) if mass]
            for setting, row in zip(product(*map(range, table.shape[:-1])), rows, strict=True)
        }

    def moves(self, known: Sequence[Node], drawn: Iterable[Node], wanted: Sequence[Node]) -> list[Move]:
        """Returns moves that draw the given nodes and whatever else `wanted` needs, and end with `wanted` in that
        order.
        """
        order = list(self._parents_first([*drawn, *wanted], set(known)))
        tables = [table_of(self.model, node) for node in order]
        families = [parent_nodes(self.model, table, node) for node, table in zip(order, tables, strict=True)]
        last_use = {parent: step for step, family in enumerate(families) for parent in family}
        last_use |= dict.fromkeys(wanted, len(order))
        nodes, moves = list(known), []
        for step, (node, table, family) in enumerate(zip(order, tables, families, strict=True)):
            self.budget.spend(len(nodes))
            places = {each: place for place, each in enumerate([*nodes, node])}
            nodes = (
                [each for each in places if last_use.get(each, -1) > step] if step + 1 < len(order) else list(wanted)
            )
            moves.append(
                Move(
                    node,
                    tuple(map(places.__getitem__, family)),
                    self._rows(table),
                    tuple(map(places.__getitem__, nodes)),
                )
            )
        return moves or [Move((STATIC, STATIC), (), {(): [(0, fmpq(1))]}, tuple(map(list(known).index, wanted)))]

    def _parents_first(self, targets: list[Node], known: Collection[Node]) -> Iterator[Node]:
        """Slice by slice, and depth first inside one, which keeps few nodes waiting for their children."""
        unfolding, needed = self.model.unfolding, dict.fromkeys(node for node in targets if node not in known)
        work = list(needed)
        for node in work:
            fresh = [
                p
                for p in unfolding.parents(node)
                if p not in known and p not in needed and not unfolding.is_hidden(p[0])
            ]
            needed |= dict.fromkeys(fresh)
            work += fresh
        self.budget.spend(len(work))
        stack = sorted(needed, key=lambda node: node[1])[::-1]
        while stack:
            if waiting := [parent for parent in unfolding.parents(stack[-1]) if parent in needed]:
                stack += waiting
            elif (node := stack.pop()) in needed:
                del needed[node]
                yield node


def run(moves: Iterable[Move], distribution: Distribution, budget: Budget, widest: float = inf) -> Distribution:
    """Returns the distribution after the moves. Raises TooLarge if one on the way has more than `widest` settings."""
    for move in moves:
        if len(distribution) > widest:
            raise TooLarge(NO_EXACT_CHAIN)
        distribution = move.apply(distribution, budget)[0]
    return distribution


def certain(setting: Setting = ()) -> Distribution:
    return {setting: fmpq(1)}
