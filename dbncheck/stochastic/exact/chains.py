"""Explicit state-space exploration: a model as a Markov chain on its reachable states, in exact rationals."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import inf, lcm, prod
from typing import Any

import numpy as np
from flint import fmpz_mat

from dbncheck.base.budget import Budget
from dbncheck.graphs.cycles import cyclicities
from dbncheck.model.entries import NotRational
from dbncheck.model.template import Model
from dbncheck.model.unfolding import Node
from dbncheck.stochastic.axes import Array, Axis, require_room
from dbncheck.stochastic.compile.slicing import later
from dbncheck.stochastic.exact.enumeration import Planner, Setting, certain, cost, run
from dbncheck.stochastic.inference.process import Process
from dbncheck.stochastic.kernel.semirings import RATIONALS

Vector = dict[int, Any]
_Masses = Callable[[Setting, dict[Node, int]], Iterator[tuple[int, Any]]]  # of the cells, given a state and the pinned
_WIDEST = 5000  # states that one state may lead to; the exact rules give out well before


class Chain:
    """A state gives the values of `nodes`, which move on by one slice in each step, and of `pinned`, which stay."""

    def __init__(
        self,
        model: Model,
        nodes: list[Node],
        pinned: list[Node],
        budget: Budget,
        widest: float = inf,
        *,
        only_support: bool = False,
    ) -> None:
        self.budget, self.planner, self.nodes = budget, Planner(model, budget, only_support=only_support), nodes
        start = run(self.planner.moves([], [], nodes + pinned), certain(), budget, widest)
        step = self.planner.moves(nodes, [], later(nodes))
        self.states = sorted(start)
        numbers = {state: number for number, state in enumerate(self.states)}
        self.start: Vector = {numbers[state]: mass for state, mass in start.items()}
        self._vectors = [self.start]
        self.rows: list[Vector] = []
        began = budget.spent
        for state in self.states:
            budget.foresee((budget.spent - began) // max(1, len(self.rows)) * (len(self.states) - len(self.rows)) // 2)
            self.rows.append({})
            for following, probability in run(step, certain(state[: len(nodes)]), budget, widest).items():
                following += state[len(nodes) :]
                if numbers.setdefault(following, len(numbers)) == len(self.states):
                    self.states.append(following)
                self.rows[-1][numbers[following]] = probability

    @cached_property
    def period(self) -> int:
        edges = ((state, following, 1) for state, row in enumerate(self.rows) for following in row)
        self.budget.spend(10 * sum(map(len, self.rows)))
        return lcm(*(cyclicity for _, cyclicity in cyclicities(edges, closed=True)))

    def times(self, vector: Vector, rows: list[Vector]) -> Vector:
        result: Vector = {}
        self.budget.spend(cost(vector) * (1 + sum(len(rows[state]) for state in vector) // max(1, len(vector))) // 2)
        for state, mass in vector.items():
            for column, probability in rows[state].items():
                result[column] = result.get(column, 0) + mass * probability
        return result

    def vector(self, step: int) -> Vector:
        """Returns the distribution of the state after so many steps."""
        while len(self._vectors) <= step:
            self._vectors.append(self.times(self._vectors[-1], self.rows))
        return self._vectors[step]


def whole_matrix(rows: list[Vector], columns: int) -> tuple[Any, int]:
    """Returns the rows as a matrix of integers, and the factor that made them so."""
    require_room(8 * len(rows) * columns)
    scale = lcm(*{int(mass.q) for row in rows for mass in row.values()})
    matrix = fmpz_mat(len(rows), columns)
    for place, row in enumerate(rows):
        for column, mass in row.items():
            matrix[place, column] = (mass * scale).p
    return matrix, scale


def can_enumerate(process: Process) -> bool:
    """With a recorded run, a state would have to hold all of it."""
    return not process.question.atom.recorded


def period_of(process: Process) -> int:
    """It depends only on which entries are 0, so it is found also where some are irrational."""
    try:
        return ObservedChain.of(process).period
    except NotRational:
        return Chain(process.model, process.interface, [], process.budget, _WIDEST, only_support=True).period


class ObservedChain(Chain):
    """With `cells`, which has the distribution of an atom's cells given each state.

    Step k is the atom's time `start_time + k`.
    """

    def __init__(self, process: Process) -> None:
        assert can_enumerate(process)
        self.question, unfolding = process.question, process.model.unfolding
        evidence = [
            (unfolding.node(unfolding.names[observed.variable], time), observed)
            for time in range(process.first_homogeneous if process.query.objectives else process.top + 1)
            for observed in self.question.evidence(time)
        ]
        self._evidence, self._pinned = evidence, [node for node, _ in evidence if node[1] < process.first_homogeneous]
        super().__init__(process.model, process.interface, self._pinned, process.budget, _WIDEST)
        self._process = process

    @cached_property
    def cells(self) -> list[Vector]:
        size, cells = len(self.nodes), list[Vector]()
        masses = self._looking_ahead() if self._process.query.objectives else self._walking()
        for state in self.states:
            cells.append({})
            for cell, mass in masses(state[:size], dict(zip(self._pinned, state[size:], strict=True))):
                cell %= prod(self.question.shape)  # for dependence, the columns add up
                cells[-1][cell] = cells[-1].get(cell, 0) + mass
        return cells

    def _walking(self) -> _Masses:
        moving = self._process.moving
        moves = self.planner.moves(self.nodes, [], moving)

        def masses(state: Setting, pinned: dict[Node, int]) -> Iterator[tuple[int, Any]]:
            for setting, mass in run(moves, certain(state), self.budget, _WIDEST).items():
                yield from ((cell, mass) for cell in self._allowed(pinned | dict(zip(moving, setting, strict=True))))

        return masses

    def _looking_ahead(self) -> _Masses:
        process = self._process
        distributions = process.start(RATIONALS).over([*process.state, *self.question.axes]).high

        def masses(state: Setting, pinned: dict[Node, int]) -> Iterator[tuple[int, Any]]:
            distribution = distributions[state].ravel()
            return ((cell, distribution[cell]) for cell in self._allowed(pinned))

        return masses

    def _allowed(self, states: dict[Node, int]) -> list[int]:
        """Returns the flat numbers of the cells that the evidence leaves."""
        self.budget.spend(10 + 3 * len(self._evidence))
        places: dict[Axis, Sequence[int]] = {axis: range(axis.width) for axis in self.question.axes}
        for node, observed in self._evidence:
            if observed.axis and observed.states:
                places[observed.axis] = [
                    place for place in places[observed.axis] if states[node] in observed.states[place]
                ]
            elif observed.axis:
                places[observed.axis] = [states[node]]
            elif states[node] not in observed.states[0]:
                return []
        cells = [0]
        for axis, own in places.items():
            cells = [cell * axis.width + place for cell in cells for place in own]
        return cells

    @classmethod
    def of(cls, process: Process) -> ObservedChain:
        """Built once for all the rules that ask."""
        if not isinstance(process.enumerated, cls):
            process.enumerated = cls(process)
        return process.enumerated

    def shaped(self, cells: list[Any]) -> Array:
        return np.array(list(map(int, cells)), object).reshape(self.question.shape)

    def distribution(self, vector: Vector) -> Array:
        return self.shaped(whole_matrix([self.times(vector, self.cells)], prod(self.question.shape))[0].entries())

    @cached_property
    def matrices(self) -> tuple[Any, Any, Any, int]:
        """Integer multiples of the start, the step and the cells, and the step's factor."""
        size = len(self.states)
        step, scale = whole_matrix(self.rows, size)
        return whole_matrix([self.start], size)[0], step, whole_matrix(self.cells, prod(self.question.shape))[0], scale
