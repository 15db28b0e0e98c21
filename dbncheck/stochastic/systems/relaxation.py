"""The relaxation of an open model in which each uncertain row is chosen anew in every slice, knowing the state.

It has every completion among its behaviours, so a bound on it is a bound on all of them. A closed table is the case of
one choice in each row.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from dbncheck.model.completions import Choice, RowRange, UncertainTable, as_ranges
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table
from dbncheck.model.template import STEP
from dbncheck.spec.events import LOTTERY
from dbncheck.stochastic.axes import Array, Axes, Role
from dbncheck.stochastic.kernel.inner_maximisation import InnerMaximiser, inner_maximiser
from dbncheck.stochastic.kernel.robust import Elimination, Maximised, SparseMatrix, UpperArithmetic, UpperBound
from dbncheck.stochastic.systems.backup_order import order_of
from dbncheck.stochastic.systems.factored import System
from dbncheck.stochastic.systems.product_step import Step, monitor_axis
from dbncheck.stochastic.systems.slices import Slices, aged, node_of

type Box = Mapping[Choice, Sequence[RowRange]]  # the tables whose ranges have been narrowed

_MOST_MAXIMISERS = 4096


class Relaxation:
    """The slices of the middle completion, the uncertain tables that theirs stand for, and what all backups share."""

    def __init__(self, slices: Slices, open_tables: Sequence[UncertainTable]) -> None:
        self.slices, self.budget = slices, slices.budget
        self.open_tables = {slices.model.tables[each.name, each.places[0]]: each for each in open_tables}
        self._orders: dict[object, list[Elimination]] = {}
        self._matrices: dict[tuple[Table, bool], SparseMatrix] = {}
        self._maximisers: dict[object, tuple[object, InnerMaximiser]] = {}

    @cached_property
    def only_the_start_is_open(self) -> bool:
        return bool(self.open_tables) and all(STEP not in each.places for each in self.open_tables.values())

    def order(self, axes: Axes, slice_: int, only: Axes | None) -> list[Elimination]:
        key = axes, min(slice_, self.slices.model.opening), only
        if key not in self._orders:
            self._orders[key] = order_of(self.slices, axes, key[1], self.open_tables, only)
        return self._orders[key]

    def matrix(self, table: SparseTable, exact: bool) -> SparseMatrix:
        if (table, exact) not in self._matrices:
            self.budget.spend(2 * len(table.values) + len(table.codes))
            self._matrices[table, exact] = SparseMatrix(table, exact)
        return self._matrices[table, exact]

    def maximiser(self, step: Maximised, ranges: Sequence[RowRange] | None, exact: bool) -> InnerMaximiser:
        """None stands for the table's own rows."""
        key = id(step), id(ranges), exact
        if key not in self._maximisers:
            if len(self._maximisers) > _MOST_MAXIMISERS:
                self._maximisers.clear()
            made = inner_maximiser(ranges or as_ranges(step.table.numbers), step.rows, exact, self.budget)
            self._maximisers[key] = ranges, made  # the ranges are kept, so that no others get their id
        return self._maximisers[key][1]


class RobustBackup(UpperArithmetic):
    """Backward steps on the relaxation, over the rows of one box."""

    def __init__(self, relaxation: Relaxation, box: Box, *, exact: bool = False) -> None:
        super().__init__(relaxation.budget, exact=exact)
        self.relaxation, self.box = relaxation, box

    def on_monitor_states(self, function: UpperBound, places: Array) -> UpperBound:
        """Returns the entries at these places of the monitor's axis, with 0 for each place -1."""
        at = next(place for place, axis in enumerate(function.axes) if axis.role == Role.MONITOR)
        if np.array_equal(places, np.arange(function.axes[at].width)):
            return function
        picked = self.taken(function, at, places)
        return picked if places.min() >= 0 else self.masked(picked, picked.axes[at : at + 1], places >= 0)

    def entered(self, function: UpperBound, step: Step) -> UpperBound:
        """As `Step.entered`, but without the step's weight."""
        terms = [self.on_monitor_states(function, move.targets) for move in step.moves]
        if step.axes:
            terms = [self.masked(term, step.axes, move.mask) for term, move in zip(terms, step.moves, strict=True)]
        return self.added(terms) if terms else self.constant(Fraction(0), (monitor_axis(step.width),))

    def paid(self, amount: Fraction, step: Step) -> UpperBound:
        """Returns the function of a slice that is this amount where the step moves, and else 0."""
        return self.entered(self.constant(amount, (monitor_axis(1),)), step)

    def through(self, function: UpperBound, slice_: int, *, any_later: bool = False) -> UpperBound:
        """Eliminates a slice. For `any_later` one, the box's rows for the decisions of this one slice do not count."""
        function = self.summed(function, slice_, None, None if any_later else slice_)
        return self.reshaped(function, aged(function.axes, -1))

    def summed(self, function: UpperBound, slice_: int, only: Axes | None, time: int | None) -> UpperBound:
        """Eliminates the nodes of a slice, or `only` some that have no child.

        Decisions are as in the box at that time.
        """
        relaxation = self.relaxation

        def maximiser(step: Maximised) -> InnerMaximiser:
            return relaxation.maximiser(step, self.ranges(step.table, time), self.exact)

        order = relaxation.order(function.axes, slice_, only)
        return self.eliminated(function, order, maximiser, partial(relaxation.matrix, exact=self.exact))

    def without_lotteries(self, function: UpperBound, slice_: int) -> UpperBound:
        """Eliminates the utilities' own nodes, lest a sum of such functions get an axis for each."""
        model = self.relaxation.slices.model
        nodes = (axis for axis in function.axes if axis.role == Role.NODE and not axis.age)
        own = tuple(axis for axis in nodes if model.states[model.unfolding.names[node_of(axis, slice_)[0]]] == LOTTERY)
        return self.summed(function, slice_, own, slice_) if own else function

    def ranges(self, table: Table, time: int | None) -> Sequence[RowRange] | None:
        """Returns None for a closed table."""
        uncertain = self.relaxation.open_tables.get(table)
        return ranges_of(self.box, (uncertain, time)) if uncertain else None

    def avoiding(self, system: System, moves: Sequence[Step], among: Array) -> Array:
        """Returns the states from which some choice of rows may stay among these for ever, and take none of those
        moves.

        A run that the system's step drops counts as staying. The result may hold more states, but never fewer.
        """
        backup, step = RobustBackup(self.relaxation, self.box), system.step
        taken = [backup.paid(Fraction(-1), move) for move in moves]
        while among.any():
            entered = backup.added([backup.entered(backup.of_floats(system.axes, among - 1.0), step), *taken])
            kept = among & (backup.through(entered, step.slice, any_later=True).over(system.axes).ravel() >= 0)
            if (kept == among).all():
                break
            among = kept
        return among


def ranges_of(box: Box, choice: Choice) -> Sequence[RowRange]:
    return box.get(choice) or box.get((choice[0], None), choice[0].rows)
