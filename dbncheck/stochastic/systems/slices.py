"""A model's slices as operations on tensors: backward steps on functions of the state, and forward steps on
distributions.

The joint transition matrix is never built. Axes are named by age, not by time, so one plan serves all slices that are
alike. A backward step takes in only the ancestors of what is asked, since the other tables sum to 1.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OutOfReach, TooLarge
from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.model.rows import distinct_rows
from dbncheck.model.sparse import FunctionTable, SparseTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.unfolding import STATIC, Node
from dbncheck.stochastic.axes import Axes, Axis, Role
from dbncheck.stochastic.compile.tables import parent_nodes, table_of
from dbncheck.stochastic.kernel.products import contract, indicator, with_zeros
from dbncheck.stochastic.kernel.semirings import Semiring
from dbncheck.stochastic.kernel.tensors import Tensor
from dbncheck.stochastic.kernel.variable_elimination import Plan
from dbncheck.stochastic.search.elimination_order import elimination_order

_MOST_PLANS = 1024  # each row of a recorded run may need its own


class EvidenceFactor(NamedTuple):
    """What a question does to one variable of a slice.

    With no `axis`, it holds the variable in the one set of `states`. With no states, the axis copies the variable. With
    both, each place of the axis has its own set.
    """

    variable: int
    states: tuple[frozenset[int], ...] = ()
    axis: Axis | None = None


SliceEvidence = tuple[EvidenceFactor, ...]


class Subnetwork(NamedTuple):
    factors: list[Tensor]
    nodes: set[Axis]


@lru_cache(maxsize=4096)
def aged(axes: Axes, slices: int) -> Axes:
    return tuple(axis._replace(age=axis.age + slices) if axis.role == Role.NODE else axis for axis in axes)


class Slices:
    """Slice 0 takes in the static nodes, since each may read the other."""

    def __init__(self, model: Model, budget: Budget, watched: Collection[str] = ()) -> None:
        """The `watched` static nodes are read in every slice, if not by any table."""
        self.model, self.budget, self._watched = model, budget, watched
        self.planning = 0  # the work that went on making plans, which is done only once
        self._plans: dict[object, Plan] = {}
        self._too_large: set[object] = set()
        self._numbers: dict[tuple[Table, Semiring], Tensor] = {}

    def axis(self, node: Node, now: int) -> Axis:
        variable, time = node
        width = len(self.model.states[self.model.unfolding.names[variable]])
        if variable in self.model.unfolding.static:
            return Axis(Role.STATIC, variable, 0, width)
        return Axis(Role.NODE, variable, now - time, width)

    def backward(self, tensor: Tensor, first: int, evidence: Sequence[SliceEvidence], semiring: Semiring) -> Tensor:
        """Eliminates the slices from `first` on, one for each entry of `evidence`, in any order that suits.

        Ages count from the last of them in what is given, and from the slice before them in what is returned.
        """
        key = min(first, self.model.opening), frozenset(tensor.axes), tuple(evidence), semiring
        tensor = self._plan(key, lambda: self._backward(tensor.axes, first, evidence, semiring)).run(tensor)
        return tensor.renamed(aged(tensor.axes, -len(evidence)))

    def forward(self, distribution: Tensor, time: int, evidence: SliceEvidence, semiring: Semiring) -> Tensor:
        """Returns the distribution of all that the slices after `time` read, from the same for `time - 1`."""
        distribution = distribution.renamed(aged(distribution.axes, 1))
        key = "forward", min(time, self.model.opening), frozenset(distribution.axes), evidence, semiring
        return self._plan(key, lambda: self._forward(distribution.axes, time, evidence, semiring)).run(distribution)

    def mean(self, tensor: Tensor, distribution: Tensor, semiring: Semiring) -> Tensor:
        """Returns the mean of a value function, under the distribution of the state that it is a function of."""
        nodes = set(distribution.having(Role.NODE, Role.STATIC))
        assert nodes.issuperset(tensor.having(Role.NODE, Role.STATIC))
        return contract(distribution, tensor, nodes, semiring, self.budget)

    def evidence_factor(self, observed: EvidenceFactor, time: int, now: int, semiring: Semiring) -> Tensor:
        own = self.axis((observed.variable, time), now)
        if observed.axis and not observed.states:
            self.budget.spend(observed.axis.width**2 // 100)
            return indicator([observed.axis, own], np.eye(own.width, dtype=bool), semiring)
        allowed = np.zeros((len(observed.states), own.width), bool)
        for place, states in enumerate(observed.states):
            allowed[place, list(states)] = True
        return (
            indicator([observed.axis, own], allowed, semiring)
            if observed.axis
            else indicator([own], allowed[0], semiring)
        )

    def _plan(self, key: object, make: Callable[[], Plan]) -> Plan:
        self.budget.spend(20)
        plan = self._plans.get(key)
        if plan is None:
            if key in self._too_large:
                raise TooLarge
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            before = self.budget.spent
            try:
                plan = self._plans[key] = make()
            except OutOfReach:
                self._too_large.add(key)
                raise
            self.planning += self.budget.spent - before
        return plan

    def _backward(self, axes: Axes, first: int, evidence: Sequence[SliceEvidence], semiring: Semiring) -> Plan:
        return planned(axes, *self.network(axes, first, evidence, semiring), semiring, self.budget)

    def network(self, axes: Axes, first: int, evidence: Sequence[SliceEvidence], semiring: Semiring) -> Subnetwork:
        """Returns the evidence of some slices, and the tables in them on which that or the given axes depend."""
        now = first + len(evidence) - 1
        factors = [
            self.evidence_factor(observed, time, now, semiring)
            for time, some in enumerate(evidence, first)
            for observed in some
        ]
        read = [
            node_of(axis, now)
            for axis in (*axes, *(axis for factor in factors for axis in factor.axes))
            if axis.role in (Role.NODE, Role.STATIC)
        ]

        def inside(nodes: Sequence[Node]) -> list[Node]:
            return [node for node in nodes if first == 0 or node[1] >= first]

        def parents(node: Node) -> list[Node]:
            self.budget.spend(100)
            return inside(parent_nodes(self.model, table_of(self.model, node), node))

        nodes = sorted(reachable(inside(read), parents))
        factors += [self._factor(node, now, semiring) for node in nodes]
        return Subnetwork(factors, {self.axis(node, now) for node in nodes})

    def _forward(self, axes: Axes, time: int, evidence: SliceEvidence, semiring: Semiring) -> Plan:
        model = self.model
        nodes = [model.unfolding.node(name, time) for name in (model.variables if time else model.states)]
        try:
            factors = [self._factor(node, time, semiring) for node in nodes]
        except InputError:  # going back, that table may not be needed
            raise TooLarge from None
        read = {self.axis(model.unfolding.node(name, 0), time) for name in self._watched}
        for edge in (*model.step, *model.early):
            variable = model.unfolding.numbers[edge.parent]
            ages = range(1 if edge.parent in model.is_static else edge.lag)
            read.update(self.axis((variable, time - age), time) for age in ages)
        present = {axis for axis in axes if axis.role in (Role.NODE, Role.STATIC)}
        present.update(self.axis(node, time) for node in nodes)
        factors += [self.evidence_factor(observed, time, time, semiring) for observed in evidence]
        return planned(axes, factors, present - read, semiring, self.budget)

    def _factor(self, node: Node, now: int, semiring: Semiring) -> Tensor:
        table = table_of(self.model, node)
        family = (*parent_nodes(self.model, table, node), node)
        return self.numbers(table, semiring).renamed(tuple(self.axis(member, now) for member in family))

    def numbers(self, table: Table, semiring: Semiring) -> Tensor:
        if (table, semiring) not in self._numbers:
            self._numbers[table, semiring] = self._converted(table, semiring)
        return self._numbers[table, semiring]

    def _converted(self, table: Table, semiring: Semiring) -> Tensor:
        """Each distinct number or row is converted once."""
        if isinstance(table, SparseTable):
            self.budget.spend(100 + 2 * len(table.values) + len(table.codes) // 10)
            listed = semiring.numbers(table.values).mapped((), lambda values: values[table.codes])
            listed = listed._replace(places=table.places)
            is_small = isinstance(table, FunctionTable) and table.size <= limits.TABLE_CELLS
            return with_zeros(listed, table.shape, semiring) if is_small else listed  # dense ones plan more freely
        distinct = distinct_rows(table.numbers)
        self.budget.spend(100 + len(table.numbers) + 2 * len(distinct) * table.shape[-1])
        numbers = {id(row): number for number, row in enumerate(distinct)}
        places = [numbers[id(row)] for row in table.numbers]
        converted = semiring.numbers([probability for row in distinct for probability in row])
        return converted.mapped((), lambda values: values.reshape(len(distinct), -1)[places].reshape(table.shape))


def node_of(axis: Axis, now: int) -> Node:
    assert isinstance(axis.label, int)
    return axis.label, STATIC if axis.role == Role.STATIC else now - axis.age


def planned(
    axes: Axes, factors: Sequence[Tensor], summed: Collection[Axis], semiring: Semiring, budget: Budget
) -> Plan:
    """Returns a plan for variable elimination, in the order that the heuristic proposes."""
    order = elimination_order([axes, *(factor.axes for factor in factors)], summed, budget)
    return Plan(axes, factors, summed, order, semiring, budget)
