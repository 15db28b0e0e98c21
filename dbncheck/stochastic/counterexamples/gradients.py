"""The derivatives of a bound by the entries of the tables, by reverse-mode differentiation.

They are plain floats. They guide the search for a counterexample, choose what to split, and rank entries; they prove
nothing.

See "You Only Derive Once" (arXiv 2206.08687) on differentiating variable elimination.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import inf
from typing import NamedTuple, cast
from weakref import proxy

import numpy as np

from dbncheck.base.budget import TooLarge
from dbncheck.model.completions import Openness
from dbncheck.model.tables import Table
from dbncheck.spec.events import Event
from dbncheck.spec.forms import Form
from dbncheck.stochastic.axes import Array, Axes, spread_over
from dbncheck.stochastic.inference.robust import FormBound, OpenQuery, Part
from dbncheck.stochastic.kernel.inner_maximisation import InnerMaximiser, mean_under
from dbncheck.stochastic.kernel.robust import Maximised, Multiplied, SparseMatrix, Substituted, UpperBound
from dbncheck.stochastic.objectives.bellman import BellmanEquation
from dbncheck.stochastic.objectives.robust import NEARLY_1, Bound, RobustObjective
from dbncheck.stochastic.objectives.stages import Stage
from dbncheck.stochastic.systems.policies import Policy, PolicyBackup
from dbncheck.stochastic.systems.relaxation import Box, Relaxation

_MOST_RECORDED = 2**26  # cells


class Gradient(NamedTuple):
    """For each row of a table: the derivative by each entry, and what the rows that were chosen gave in all."""

    derivatives: Array
    attained: Array


type Gradients = dict[tuple[Table, int | None], Gradient]  # a decision has one for each slice


def gradients_of(problem: OpenQuery, form: Form, box: Box, time: int) -> tuple[Part, Gradients]:
    """Returns the bound, roughly, and its derivatives under the free condition that makes it largest."""
    backup = _Taped(problem.relaxation, box, None)
    part = _FormGradient(problem, form, backup).at(time)
    values = part.function.values
    backup.gradients = {}
    backup.backwards(part.function, 1.0 * (np.arange(values.size) == values.argmax()).reshape(values.shape))
    return part, backup.gradients


class _Taped(PolicyBackup):
    """Records, for each operation, how to take derivatives from its result back to its operand."""

    def __init__(self, relaxation: Relaxation, box: Box, policy: Policy | None) -> None:
        super().__init__(relaxation, box, policy)
        self._tape: list[tuple[UpperBound, UpperBound, Callable[[Array], Array]]] = []
        self._cells, self._time = 0, cast(int | None, None)
        self.gradients: Gradients | None = None  # filled while the tape runs backwards

    def record(self, result: UpperBound, operand: UpperBound, backwards: Callable[[Array], Array]) -> UpperBound:
        if result is not operand:
            self._tape.append((result, operand, backwards))
            self._cells += result.values.size
        if self._cells > _MOST_RECORDED:
            raise TooLarge("the slices whose derivatives must be kept are too many for memory")
        return result

    def backwards(self, result: UpperBound, weights: Array) -> dict[UpperBound, Array]:
        """Returns the derivative of the result's weighted sum by each function that it was made from."""
        found = {result: weights}
        for made, operand, backwards in reversed(self._tape):
            if made in found:
                self.spend(60 * 60 + 2 * made.values.size)
                part = backwards(found[made])
                found[operand] = found[operand] + part if operand in found else part
        return found

    def masked(self, function: UpperBound, axes: Axes, mask: Array) -> UpperBound:
        result = super().masked(function, axes, mask)
        kept = spread_over(mask, axes, result.axes)
        return self.record(result, function, lambda weights: _summed_to(weights * kept, result.axes, function.axes))

    def scaled(self, function: UpperBound, factor: Fraction) -> UpperBound:
        return self.record(super().scaled(function, factor), function, lambda weights: weights * float(factor))

    def plus(self, one: UpperBound, other: UpperBound) -> UpperBound:
        result = super().plus(one, other)
        for term in (one, other):
            self.record(result, term, partial(_summed_to, whole=result.axes, axes=term.axes))
        return result

    def taken(self, function: UpperBound, at: int, places: Array) -> UpperBound:
        def backwards(weights: Array) -> Array:
            found = np.zeros(function.values.shape)
            np.add.at(np.moveaxis(found, at, 0), places, np.moveaxis(weights, at, 0))
            return found

        return self.record(super().taken(function, at, places), function, backwards)

    def reshaped(self, function: UpperBound, axes: Axes) -> UpperBound:
        shape = function.values.shape
        return self.record(super().reshaped(function, axes), function, lambda weights: weights.reshape(shape))

    def summed(self, function: UpperBound, slice_: int, only: Axes | None, time: int | None) -> UpperBound:
        self._time = time
        return super().summed(function, slice_, only, time)

    def _substituted(self, function: UpperBound, step: Substituted) -> UpperBound:
        def backwards(weights: Array) -> Array:
            flat = np.bincount(step.places.ravel(), weights.ravel(), function.values.size)
            return flat.reshape(function.values.shape)

        return self.record(super()._substituted(function, step), function, backwards)

    def _multiplied(self, function: UpperBound, step: Multiplied, matrix: SparseMatrix) -> UpperBound:
        def backwards(weights: Array) -> Array:
            return _in_order(matrix.transposed(weights.reshape(step.table.shape[0], -1)), function, step.order)

        return self.record(super()._multiplied(function, step, matrix), function, backwards)

    def _maximised(self, function: UpperBound, step: Maximised, rows: InnerMaximiser, stack: Array) -> UpperBound:
        weights, uncertain = self.weights(step, rows, stack), self.relaxation.open_tables.get(step.table)
        means = mean_under(weights, stack)
        key = step.table, self._time if uncertain and uncertain.kind == Openness.DECISION else None
        owner = proxy(self)  # a cycle would keep the whole tape until the next collection, which may be far off

        def backwards(outer: Array) -> Array:
            outer = outer.reshape(means.shape)
            if owner.gradients is not None:
                count, width = step.rows.size, step.shape[1]
                gradient = owner.gradients.setdefault(key, Gradient(np.zeros((count, width)), np.zeros(count)))
                gradient.derivatives[step.rows] += outer @ stack.transpose(0, 2, 1)
                gradient.attained[step.rows] += (outer * means).sum(axis=2)
            return _in_order((weights * outer[:, :, None]).sum(axis=1), function, step.order)

        return self.record(self.of_floats(step.axes, means), function, backwards)


class _ObjectiveGradient(RobustObjective):
    """It takes policy iteration's guess in place of a proved solution, and leaves out what is infinite."""

    def _solved(self, stage: Stage) -> Bound:
        return Bound(super()._solved(stage).finite)

    def _long_run_average(self, event: Event) -> UpperBound:
        _, equation = self._discounted(event, NEARLY_1)
        return self._backup.scaled(self._solution(equation, 0.0 * equation.unknown), 1 - NEARLY_1)

    def _solution(self, equation: BellmanEquation, fixed: Array, least: float = -inf) -> UpperBound:
        """The derivative is that of one step, weighted by the expected number of visits to each state."""
        outer, axes, guess = cast(_Taped, self._backup), equation.axes, equation.search.guess(fixed)
        inner = _Taped(outer.relaxation, outer.box, equation.policy)
        before = inner.of_floats(axes, guess)
        after = inner.plus(equation.step(inner, before), inner.constant(Fraction(0), axes))

        def transposed(weights: Array) -> Array:
            shaped = inner.of_floats(axes, equation.unknown * weights).over(after.axes)
            return np.ravel(inner.backwards(after, shaped).get(before, np.zeros(len(weights))))

        def backwards(weights: Array) -> Array:
            visits = equation.search.solution(equation.unknown * weights.ravel(), transposed)
            inner.gradients = outer.gradients
            transposed(visits)
            inner.gradients = None
            return np.zeros(())

        return outer.record(outer.of_floats(axes, guess), outer.constant(Fraction(0)), backwards)


class _FormGradient(FormBound):
    objective_type = _ObjectiveGradient


def _in_order(flat: Array, function: UpperBound, order: list[int]) -> Array:
    """Undoes the transposition of a function into this order."""
    return flat.reshape([function.axes[at].width for at in order]).transpose(np.argsort(order).tolist())


def _summed_to(weights: Array, whole: Axes, axes: Axes) -> Array:
    summed = np.asarray(weights.sum(axis=tuple(place for place, axis in enumerate(whole) if axis not in axes)))
    return spread_over(summed, tuple(axis for axis in whole if axis in axes), axes)
