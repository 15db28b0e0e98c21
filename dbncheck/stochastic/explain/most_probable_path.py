"""The most probable path on which an event happens, or fails, by the Viterbi algorithm.

It is the backward induction that gives the event's probability, in the max-product semiring: see "Max-product message
passing" in Stanford's CS228 notes. A path ends in the first slice in which the event is settled, so an event that only
an infinite run can settle has none.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from math import inf, log
from typing import NamedTuple

import numpy as np

from dbncheck.base.budget import STOPS, Budget, TooLarge
from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.model.entries import Number, ends_of
from dbncheck.model.formulas.divorcing import is_hidden_name
from dbncheck.model.template import Model
from dbncheck.results.verification import Assignment, Numbers, Story
from dbncheck.spec.atoms import Atom, references
from dbncheck.spec.events import ALWAYS, Event, Test, all_of, negated, passes
from dbncheck.spec.spans import FOREVER, numbered, shifted
from dbncheck.stochastic.axes import Array, Axes, Role, cells, require_room, spread_over
from dbncheck.stochastic.compile.lowering import lowered
from dbncheck.stochastic.compile.monitors import ACCEPTED
from dbncheck.stochastic.compile.queries import Column
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.inference.backward import BackwardPass
from dbncheck.stochastic.kernel.entrywise import plus
from dbncheck.stochastic.kernel.products import indicator
from dbncheck.stochastic.kernel.semirings import Extremes
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.kernel.tensors import Tensor, aligned
from dbncheck.stochastic.objectives.stages import ValueFunction
from dbncheck.stochastic.questions.asking import question
from dbncheck.stochastic.questions.question import Question
from dbncheck.stochastic.systems.product_step import monitor_axis
from dbncheck.stochastic.systems.slices import SliceEvidence, node_of

_MOST_IN_A_SLICE = 2**22  # settings
_LONGEST = 100_000  # slices


class _MaxProduct(Extremes):
    """Logarithms of probabilities, with the greatest in place of their sum. It illustrates, and proves nothing."""

    def numbers(self, probabilities: Sequence[Number]) -> Tensor:
        near = (ends_of(probability).high for probability in probabilities)
        values = np.array([log(p.numerator) - log(p.denominator) if p else self.zero for p in near])
        return Tensor.exact((), values)


_MAX_PRODUCT = _MaxProduct(np.maximum, -np.inf)


class _Run(NamedTuple):
    logarithm: float
    slices: list[dict[int, int]]  # the state of each variable


def most_probable_path(model: Model, atom: Atom, time: int, numbers: Numbers, limit: int) -> Story | None:
    """Returns the path for the setting of the free conditions that the numbers are about; None if there is none to
    show.
    """
    if not atom.is_probability or atom.other or not model.dynamic or numbers.against is None:
        return None
    happens = numbers.joint > numbers.against if numbers.joint != numbers.against else "<" in atom.comparison
    if not happens and any(part.operator == "observed" for part in atom.event.conjuncts):
        return None
    model, time = relevant_part(model, atom.names), time if atom.moves else 0
    event = all_of(
        [atom.event if happens else negated(atom.event), atom.condition, *_chosen(model, atom, time, numbers)]
    )
    wanted, budget = replace(atom.alone, event=event, condition=ALWAYS, given=()), Budget(limit)
    with suppress(*STOPS, InputError), computing():  # a table that the probability did not need may be missing
        backward = BackwardPass(lowered(model, wanted, budget, measured=True), budget)
        asked = question(backward.query, time)
        runs = [run for column in backward.query.columns if (run := _Search(backward, asked, column).best())]
        return (
            _as_story(model, backward.query.model, max(runs, key=lambda run: run.logarithm), happens) if runs else None
        )
    return None


def _chosen(model: Model, atom: Atom, time: int, numbers: Numbers) -> Iterator[Event]:
    for name, span in references(atom.given):
        for slice_ in span.at(time):
            state = numbers.given[spell(name) + ("" if span == FOREVER else f"[{slice_}]")]
            at = span if span == FOREVER else shifted(slice_ - time) if atom.moves else numbered(slice_)
            yield passes(Test(name, at, frozenset([model.state_index(name, state)]), len(model.states[name])))


def _as_story(model: Model, with_gates: Model, run: _Run, happens: bool) -> Story:
    changes, before = dict[int, Assignment](), dict[str, int]()
    for time, states in enumerate(run.slices):
        now = {
            name: states[number] for name in model.states if (number := with_gates.unfolding.numbers[name]) in states
        }
        own = {name: state for name, state in now.items() if not is_hidden_name(name)}
        if changed := {name: model.states[name][state] for name, state in own.items() if before.get(name) != state}:
            changes[time] = changed
        before = now
    return Story(happens, changes, len(run.slices) - 1, round(run.logarithm / log(10), 9))


class _Search:
    def __init__(self, backward: BackwardPass, asked: Question, column: Column) -> None:
        self._slices, self._induction, self._time = backward.slices, backward.induction(column), asked.time
        self._evidence = partial(asked.evidence_of, column)
        self._last_evidence = max([asked.time, *(slices[-1] for slices in asked.with_evidence(column))])
        self._networks: dict[tuple[int, SliceEvidence], list[Tensor]] = {}

    def best(self) -> _Run | None:
        """Forwards, each slice takes the setting that is best with all that can follow it."""
        ahead, monitor = self._likeliest_from_each_slice(), self._induction.monitor
        state, run, logarithm = monitor.start, list[dict[int, int]](), 0.0
        for slice_ in range(_LONGEST):
            if state == ACCEPTED and slice_ > self._last_evidence:
                return _Run(logarithm, run)
            stage = self._induction.stage(self._time, slice_)
            place, axes = stage.states.index(state), self._axes(slice_)
            known = partial(self._known, run=run, place=place, axes=axes)
            own: Array = reduce(np.add, map(known, self._network(slice_)), np.zeros([axis.width for axis in axes]))
            total = own + known(
                stage.moving.entered(ahead(slice_ + 1).on(stage.states, _MAX_PRODUCT).probability, _MAX_PRODUCT)
            )
            self._slices.budget.spend(200 * len(axes) + total.size * len(axes) // 100)
            best = np.unravel_index(total.argmax(), total.shape)
            if total[best] == -inf:
                return None
            logarithm += float(own[best])
            [move] = [each for each in stage.moving.moves if known(Tensor.exact(stage.moving.axes, each.mask))[best]]
            run.append({node_of(axis, slice_)[0]: int(value) for axis, value in zip(axes, best, strict=True)})
            state = stage.states[move.targets[place]]
        return None

    def _likeliest_from_each_slice(self) -> Callable[[int], ValueFunction]:
        """Returns the value function of each slice.

        Where a backward step changes nothing, no earlier one of the same stage does.
        """
        induction, time, budget = self._induction, self._time, self._slices.budget
        budget.foresee(self._last_evidence * (1000 + cells(self._axes(self._last_evidence)) // 2))
        cuts = sorted({*induction.cuts(time), induction.regular, self._last_evidence + 1})
        last = induction.stage(time, cuts[-1])
        settling = [
            self._ended(ValueFunction(last.states, indicator([monitor_axis(len(last.states))], False, _MAX_PRODUCT)))
        ]
        while last.pending_states and not _same(settling[-1], earlier := self._before(settling[-1], cuts[-1])):
            settling.append(earlier)
            require_room(len(settling) * earlier.probability.high.size)
        found = dict(enumerate(reversed(settling), cuts[-1]))
        slice_ = cuts[-1]
        while slice_:
            began = budget.spent
            values, earlier = found[slice_], self._before(found[slice_], slice_ - 1)
            slice_ -= 1
            budget.foresee((budget.spent - began) // 2 * min(slice_, self._last_evidence) * (len(found) > 2))
            if slice_ > max(self._last_evidence, induction.regular) and _same(values, earlier):
                slice_ = max(cut for cut in cuts if cut <= slice_)
            found[slice_] = earlier
            require_room(len(found) * earlier.probability.high.size)
        starts = sorted(found)
        return lambda wanted: found[starts[bisect_right(starts, wanted) - 1]]

    def _before(self, values: ValueFunction, slice_: int) -> ValueFunction:
        stage = self._induction.stage(self._time, slice_)
        entered = stage.moving.entered(values.on(stage.states, _MAX_PRODUCT).probability, _MAX_PRODUCT)
        whole = entered.over(tuple(dict.fromkeys(entered.axes + self._axes(slice_))))  # so that no table is skipped
        earlier = ValueFunction(
            stage.states,
            self._slices.backward(whole, min(slice_, self._induction.regular), [self._evidence(slice_)], _MAX_PRODUCT),
        )
        return self._ended(earlier) if slice_ > self._last_evidence else earlier

    def _ended(self, values: ValueFunction) -> ValueFunction:
        """A run that is accepted need not go on."""
        accepted = indicator([monitor_axis(len(values.states))], np.array(values.states) == ACCEPTED, _MAX_PRODUCT)
        return ValueFunction(values.states, plus(values.probability, accepted, _MAX_PRODUCT, self._slices.budget))

    def _axes(self, slice_: int) -> Axes:
        model = self._slices.model
        axes = tuple(
            self._slices.axis(model.unfolding.node(name, slice_), slice_)
            for name in (model.variables if slice_ else model.states)
        )
        if cells(axes) > _MOST_IN_A_SLICE:
            raise TooLarge
        return axes

    def _network(self, slice_: int) -> list[Tensor]:
        first, evidence = min(slice_, self._induction.regular), self._evidence(slice_)
        if (first, evidence) not in self._networks:
            self._networks[first, evidence] = self._slices.network(
                self._axes(slice_), first, [evidence], _MAX_PRODUCT
            ).factors
        return self._networks[first, evidence]

    def _known(self, tensor: Tensor, run: list[dict[int, int]], place: int, axes: Axes) -> Array:
        """Returns the tensor as a function of the path's next slice alone."""
        fixed = dict.fromkeys(tensor.having(Role.MONITOR), place)
        for axis in set(tensor.having(Role.NODE, Role.STATIC)) - set(axes):
            variable, slice_ = node_of(axis, len(run))
            fixed[axis] = run[max(0, slice_)][variable]
        rest = tuple(axis for axis in tensor.axes if axis not in fixed)
        if tensor.places is None:
            values = np.asarray(tensor.high[tuple(fixed.get(axis, slice(None)) for axis in tensor.axes)])
        else:
            rows = dict(zip(tensor.axes, tensor.places, strict=True))
            chosen = np.all(
                [rows[axis] == fixed[axis] for axis in tensor.axes if axis in fixed] or [tensor.high < inf], axis=0
            )
            values = np.full([axis.width for axis in rest], -inf)
            values[tuple(rows[axis][chosen] for axis in rest)] = tensor.high[chosen]
        return spread_over(values, rest, axes)


def _same(one: ValueFunction, other: ValueFunction) -> bool:
    if one.states != other.states:
        return False
    first, second = aligned(one.probability, other.probability)
    return np.array_equal(first.high, second.high)
