"""A deterministic step from a free start, such as a Boolean network, by the sets of states that it can be in.

Each start has one run, and any completion mixes runs. So an event has probability 1 in all completions if it holds in
every state of the set, probability 0 if in none, and otherwise either, by the choice of one start. A set depends only
on the one before, so once one comes round again, all do. The first step is taken from every start, and leaves few
states.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.model.completions import Completion, UncertainTable
from dbncheck.model.entries import point_mass
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import ALWAYS
from dbncheck.spec.spans import FOREVER, NOW
from dbncheck.stochastic.axes import Array
from dbncheck.stochastic.compile.gates import holds
from dbncheck.stochastic.questions.question import satisfied
from dbncheck.stochastic.rules.findings import Proved

_MOST_STATES, _CHUNK = 2**26, 2**16  # a chunk's arrays stay in the cache
_RULE = "runs from every start"
_States = dict[str, Array]


class _Rule(NamedTuple):
    """A table with one outcome in each row."""

    table: Table
    outcomes: Array

    def applied(self, before: _States, now: _States) -> Array:
        row = np.zeros((), np.int32)
        for (parent, lag), width in zip(self.table.parents, self.table.shape, strict=False):
            row = row * width + (before if lag else now)[parent]
        return np.asarray(self.outcomes.take(row))


class Probabilities(NamedTuple):
    """Of one time: for each probability that the event can have, 0 or 1, a start that gives it."""

    time: int
    starts: dict[int, int]


class Orbits:
    """After `stages` has ended, `period` is that of the last ones."""

    @staticmethod
    def accepts(part: Model, atom: Atom) -> bool:
        """Whether it asks for the probability of an event in one slice, and all that is not deterministic is a free
        start.
        """
        plain = atom.is_probability and atom.condition == ALWAYS and not (atom.given or atom.other or atom.looks_ahead)
        of_one_slice = all(test.name and test.span in (NOW, FOREVER) for test in atom.event.tests())
        if not (plain and of_one_slice and part.dynamic and part.opening == 1):
            return False
        if not 0 < prod(map(len, part.states.values())) <= _MOST_STATES or any(edge.bidirected for edge in part.edges):
            return False
        return all(
            _is_deterministic(part, name, time) for name, time in part.places() if time or not part.is_free(name, 0)
        )

    def __init__(self, part: Model, atom: Atom, budget: Budget) -> None:
        self._part, self._atom, self._budget, self.period = part, atom, budget, 0
        self._widths = {name: len(states) for name, states in part.states.items()}
        unfolding = part.unfolding
        first = [unfolding.names[variable] for variable, _ in unfolding.first_nodes()]
        later = [unfolding.names[variable] for variable in unfolding.in_order(range(len(part.variables)), 1)]
        self._free = {name: self._widths[name] for name in first if part.is_free(name, 0)}
        self._first = {name: self._rule(name, 0) for name in first if name not in self._free}
        self._step = {name: self._rule(name, 1) for name in later}

    def _rule(self, name: str, time: int) -> _Rule:
        table = self._part.table(name, time)
        self._budget.spend(table.size)
        return _Rule(table, np.array([row.index(Fraction(1)) for row in table.numbers], np.int32))

    def stages(self) -> Iterator[Probabilities]:
        count = prod(self._free.values())
        self._budget.foresee(self._work(count))
        chunks = (np.arange(low, min(count, low + _CHUNK), dtype=np.int32) for low in range(0, count, _CHUNK))
        stage, codes, starts = self._advanced(0, ((self._started(chunk), chunk) for chunk in chunks))
        seen: dict[bytes, int] = {}
        while True:
            yield stage
            time = stage.time + 1
            self.period = time - seen.setdefault(codes.tobytes(), time)
            if self.period:
                return
            parts = [(codes[low : low + _CHUNK], starts[low : low + _CHUNK]) for low in range(0, len(codes), _CHUNK)]
            stage, codes, starts = self._advanced(time, ((_decoded(own, self._widths), its) for own, its in parts))

    def _started(self, starts: Array) -> _States:
        states = _decoded(starts, self._free)
        for name, rule in self._first.items():
            states[name] = rule.applied({}, states)
        return states

    def _advanced(self, time: int, chunks: Iterator[tuple[_States, Array]]) -> tuple[Probabilities, Array, Array]:
        """Returns, from the states of one time and their starts: its stage, and each next state once, with a start that
        leads to it.
        """
        stage, images, origins = Probabilities(time, {}), [], []
        for states, starts in chunks:
            self._budget.spend(self._work(len(starts)))
            settings = {(name, span): values for name, values in states.items() for span in (NOW, FOREVER)}
            probabilities = np.broadcast_to(holds(self._atom.event, settings), starts.shape)
            for place in (probabilities.argmin(), probabilities.argmax()):
                stage.starts.setdefault(int(probabilities[place]), int(starts[place]))
            following = {name: states[name] for name in self._part.static}
            for name, rule in self._step.items():
                following[name] = rule.applied(states, following)
            codes = sum(following[name] * stride for name, stride in _strides(self._widths).items())
            image, places = np.unique(np.broadcast_to(codes, starts.shape), return_index=True)
            images.append(image)
            origins.append(starts[places])
        image, places = np.unique(np.concatenate(images), return_index=True)
        return stage, image, np.concatenate(origins)[places]

    def _work(self, count: int) -> int:
        operations = sum(6 + 2 * len(rule.table.parents) for rule in self._step.values())
        return operations * (5 + count // 500)

    def values(self, stage: Probabilities) -> dict[bool, int]:
        """Returns, for each value that the atom can have, a start that gives it."""
        atom = self._atom
        signs = {
            start: (probability > atom.bound) - (probability < atom.bound)
            for probability, start in stage.starts.items()
        }
        if atom.comparison == "=":
            return {sign == 0: start for start, sign in signs.items()}
        return {bool(satisfied(atom, sign)): start for start, sign in signs.items()}

    def proofs(self) -> Iterator[Proved]:
        letters: list[bool | None] = []
        for stage in self.stages():
            between = self._atom.comparison == "=" and len(stage.starts) > 1 and 0 < self._atom.bound < 1
            value, *others = self.values(stage)
            letters.append(None if others or between else value)
            if letters[-1] is not None:
                yield Proved(stage.time, stage.time + 1, value, _RULE)
        for time in range(len(letters) - self.period, len(letters)):
            if (letter := letters[time]) is not None:
                yield Proved(time, None, letter, _RULE, self.period)

    def completion(self, start: int, open_tables: list[UncertainTable]) -> Completion:
        states = _decoded(np.array(start), self._free)
        return {
            (uncertain, None): [point_mass(int(states[uncertain.name]), self._widths[uncertain.name])]
            * len(uncertain.rows)
            for uncertain in open_tables
        }


def _is_deterministic(model: Model, name: str, time: int) -> bool:
    table = model.find_table(name, time)
    try:
        return bool(table and table.size <= limits.TABLE_CELLS and table.is_deterministic)
    except InputError:
        return False


def _strides(widths: dict[str, int]) -> dict[str, int]:
    return dict(zip(widths, accumulate(widths.values(), mul, initial=1), strict=False))


def _decoded(codes: Array, widths: dict[str, int]) -> _States:
    states = {}
    for name, width in widths.items():
        rest = codes // width
        states[name], codes = codes - rest * width, rest
    return states
