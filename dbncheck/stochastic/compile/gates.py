"""Events about the past and the present, and utilities, as further variables of the model.

A gate is a deterministic variable, as in a fault tree. It reads only nodes that are there already, so their
distribution is unchanged, and every rule for a plain atom applies to an atom about the gates. A large event becomes a
chain of small counters, which variable elimination takes one by one. A test of a node before slice 0 fails.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from math import prod
from typing import Any

import numpy as np

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position
from dbncheck.model.edges import Edge
from dbncheck.model.entries import Number, ends_of, point_mass
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.formulas.reals import decided
from dbncheck.model.numbers import exact
from dbncheck.model.tables import DerivedTable, Table
from dbncheck.model.template import STEP, Model
from dbncheck.spec.atoms import Reference
from dbncheck.spec.events import (
    ALWAYS,
    COSTS,
    LOTTERY,
    PAYS,
    Event,
    Test,
    all_of,
    any_of,
    negated,
    passes,
    postponed,
    rebuilt,
    truth,
    with_leaves,
)
from dbncheck.spec.spans import FOREVER, NOW, Span, numbered, shifted
from dbncheck.stochastic.axes import Array, require_room

NodeStates = Mapping[Reference, Array]  # the state of each node, as arrays that broadcast together
MOST_IN_ONE_TABLE = 64  # settings
_LONGEST_LAG = 32  # of a gate over numbered slices


def settings_of(event: Event) -> int:
    return prod({(test.name, test.span): test.width for test in event.tests()}.values())


def all_settings(widths: Mapping[Reference, int]) -> NodeStates:
    require_room(prod(widths.values()), len(widths))
    return dict(zip(widths, np.indices(tuple(widths.values()), sparse=True), strict=True))


def holds(event: Event, settings: NodeStates) -> Array:
    """Returns 1 for each setting in which the event holds, and 0 for the others."""

    def outcome(test: Test) -> Any:
        if (test.name, test.span) not in settings:
            return 0
        passing = np.zeros(test.width, np.int32)
        passing[list(test.passing)] = 1
        return passing[settings[test.name, test.span]]

    return np.asarray(truth(event, outcome))


def last_offset(event: Event) -> int:
    return max((test.span.high for test in event.tests() if test.span.high_moves), default=0)


def is_numbered(span: Span) -> bool:
    return not span.high_moves and span != FOREVER


class Gates:
    def __init__(self, model: Model, position: Position, budget: Budget) -> None:
        self._model, self._position, self._budget = model, position, budget
        self._states, self._tables = dict(model.states), dict(model.tables)
        self._edges: list[Edge] = []
        self._gates: dict[Event, Test] = {}
        self._counters: dict[tuple[object, ...], Test] = {}
        self._payoffs: dict[str, dict[Test, Fraction]] = {}

    @property
    def model(self) -> Model:
        model = self._model
        if self._states == model.states:
            return model
        return replace(
            model,
            variables=tuple(name for name in self._states if name not in model.is_static),
            states=self._states,
            tables=self._tables,
            initial=model.initial + tuple(edge for edge in self._edges if edge.initial),
            step=model.step + tuple(edge for edge in self._edges if not edge.initial),
        )

    def without_ranges(self, event: Event) -> Event:
        """Returns the same event, with each test about one slice."""
        if event.test and event.test.span.single:
            return event
        ranges: dict[Span, list[Event]] = defaultdict(list)
        operands = []
        for operand in event.operands if not event.test else [event]:
            shares_a_counter = operand.operator == "each" or event.operator in ("and", "is")
            if shares_a_counter and operand.test and not operand.test.span.single:
                ranges[operand.test.span].append(passes(operand.test._replace(span=NOW)))
            else:
                operands.append(self.without_ranges(operand))
        for span, members in ranges.items():
            if event.operator == "count":
                operands += self._counted(members, span, event.low if event.high is None else event.high + 1)
            else:
                operands.append(self._throughout(all_of(members), span))
        return operands[0] if event.test else rebuilt(event, operands)

    def without_operators(self, event: Event) -> Event:
        """Returns the same event, with later nodes in place of its temporal operators.

        It must be bounded, and have no ranges.
        """
        operands = [self.without_operators(operand) for operand in event.operands]
        if event.operator != "U":
            return rebuilt(event, operands)
        (keep, goal), low, high = operands, event.low, event.high
        assert high is not None
        self._budget.foresee(100 * (high - low) ** 2)
        if keep == ALWAYS and low < high and not any(is_numbered(test.span) for test in goal.tests()):
            return negated(self._throughout(negated(goal), Span(low, high)))
        self._budget.spend(100 * (high - low + 1) * (1 if keep == ALWAYS else high + 1))
        kept = [] if keep == ALWAYS else [postponed(keep, step) for step in range(high)]
        return any_of(all_of([*kept[:step], postponed(goal, step)]) for step in range(low, high + 1))

    def with_numbered_parts_joined(self, event: Event) -> Event:
        """Returns the same event, with one test for each part that is only about a few numbered slices."""
        spans = [test.span for test in event.tests()]
        slices = [span.low for span in spans if is_numbered(span)]
        if event.test or not slices:
            return event
        if event.temporal or any(span.high_moves for span in spans) or max(slices) - min(slices) > _LONGEST_LAG:
            return rebuilt(event, [self.with_numbered_parts_joined(operand) for operand in event.operands])

        def from_the_last(leaf: Event, test: Test) -> Event:
            return passes(test._replace(span=shifted(test.span.low - max(slices)))) if is_numbered(test.span) else leaf

        return passes(self.single(with_leaves(event, from_the_last))._replace(span=numbered(max(slices))))

    def single(self, event: Event) -> Test:
        """Returns one test for an event that has no range, no temporal operator and no numbered slice."""
        if event.test:
            return event.test
        if event.operator == "not":
            return self.single(event.operands[0]).opposite
        offset = last_offset(event)
        event = postponed(event, -offset)
        if event not in self._gates:
            self._gates[event] = (
                self._in_one_table(event) if settings_of(event) <= MOST_IN_ONE_TABLE else self._chained(event)
            )
        test = self._gates[event]
        return test._replace(span=test.span.later(offset))

    def payoffs(self, name: str) -> dict[Test, Fraction]:
        """Returns tests whose probabilities, times these numbers, add up to the mean of a variable."""
        if name not in self._payoffs:
            self._payoffs[name] = self._lottery(name)
        return self._payoffs[name]

    def _lottery(self, name: str) -> dict[Test, Fraction]:
        """Replaces each value u by a lottery that pays or costs the largest size m, with probability |u| / m."""
        model, amounts = self._model, dict[tuple[str, int], tuple[Sequence[Parent], Sequence[Number]]]()
        if model.states[name]:
            own, span = self._new_name(), NOW
            values: Sequence[Number] = list(map(exact, model.states[name]))
            amounts = {(own, time): ([(name, 0)], values) for time in ((0, STEP) if model.dynamic else (0,))}
            self._link(own, [(name, 0)], [(name, 0)])
        else:
            own, span = name, FOREVER if name in model.is_static else NOW
            for key, table in model.tables.items():
                with suppress(InputError):  # it says so if it is ever needed
                    if key[0] == name:
                        amounts[key] = table.parents, [row[0] for row in table.numbers]
        distinct = {value for _, values in amounts.values() for value in values}
        self._budget.spend(30 * len(distinct) + sum(len(values) for _, values in amounts.values()))
        size = max(map(_size, distinct), default=Fraction(0)) or Fraction(1)
        if size >= 10**limits.AMOUNT_DIGITS:
            message = f"a value of `{name}` has more digits than the limit of {limits.AMOUNT_DIGITS}"
            raise self._position.error(message, "give it in a larger unit")
        rows = {u: _lottery_row(u, size) for u in distinct}
        self._states[own] = LOTTERY
        for key, (parents, values) in amounts.items():
            self._tables[key] = DerivedTable(own, parents, self._states, [rows[u] for u in values], self._position)
        found = {Test(own, span, COSTS, 3): -size} if any(row[1] for row in rows.values()) else {}
        if any(row[0] for row in rows.values()) or not found:
            found[Test(own, span, PAYS, 3)] = size
        return found

    def _in_one_table(self, event: Event) -> Test:
        name = self._new_name()
        self._define(name, 2, event.tests(), lambda settings, _: holds(event, settings))
        return Test(name, NOW, frozenset([1]), 2)

    def _chained(self, event: Event) -> Test:
        members, low, high = list(event.operands), event.low, event.high
        if event.operator == "and":
            members, low, high = list(map(negated, members)), 0, 0
        elif event.operator == "or":
            low, high = 1, None
        counter = self._counter(members, low if high is None else high + 1)
        return counter._replace(passing=frozenset(range(low, counter.width if high is None else high + 1)))

    def _counter(self, members: Sequence[Event], most: int, since: int | None = None) -> Test:
        """Returns a variable that counts the members that hold, up to `most`.

        With `since`, it counts in all slices from that one on.
        """
        key = *members, most, since
        if key in self._counters:
            return self._counters[key]
        members = [each if settings_of(each) <= MOST_IN_ONE_TABLE else passes(self.single(each)) for each in members]
        members.sort(key=last_offset)
        names = [self._new_name() for _ in members]
        self._states |= dict.fromkeys(names, tuple(map(str, range(most + 1))))
        for place, (name, member) in enumerate(zip(names, members, strict=True)):
            offset = last_offset(member)
            lag = offset - last_offset(members[place - 1]) if place else 1
            before = Test(names[place - 1], shifted(-lag), frozenset(), most + 1)
            member = postponed(member, -offset)
            reads = member.tests() + ([before] if place or since is not None else [])
            self._define(name, most + 1, reads, partial(_count_on, member, before, most), since or 0)
        self._counters[key] = Test(names[-1], shifted(last_offset(members[-1])), frozenset(), most + 1)
        return self._counters[key]

    def _counted(self, members: list[Event], span: Span, most: int) -> list[Event]:
        """Returns tests of which as many hold as members do in all the slices of the span, up to `most`."""
        if span.low_moves:
            self._budget.spend(100 * len(members) * (span.high - span.low))
            return [postponed(member, offset) for offset in range(span.low, span.high + 1) for member in members]
        counter = self._counter(members, most, span.low)._replace(
            span=span._replace(low=span.high, low_moves=span.high_moves)
        )
        return [passes(counter._replace(passing=frozenset(range(least, most + 1)))) for least in range(1, most + 1)]

    def _throughout(self, event: Event, span: Span) -> Event:
        """Returns an event that says that this one holds at all times of the span."""
        if not span.low_moves:
            return negated(self._counted([negated(event)], span, 1)[0])
        length, test = span.high - span.low + 1, self.single(event)
        now, key = passes(test._replace(span=NOW) if test.span.high_moves else test), (event, length)
        if key not in self._counters:
            before = Test(self._new_name(), shifted(-1), frozenset([length]), length + 1)

            def in_a_row(settings: NodeStates, _: bool) -> Array:
                run: Array = np.minimum(settings.get((before.name, before.span), length) + 1, length)
                return run * holds(now, settings)

            self._define(before.name, length + 1, [*now.tests(), before], in_a_row)
            self._counters[key] = before
        return passes(self._counters[key]._replace(span=shifted(span.high + last_offset(passes(test)))))

    def _new_name(self) -> str:
        name = f"\0{len(self._states)}"  # no file can hold it
        self._states[name] = ()
        return name

    def _define(
        self, name: str, width: int, reads: list[Test], rule: Callable[[NodeStates, bool], Array], since: int = 0
    ) -> None:
        """Adds a deterministic variable. The rule is given the nodes that exist, and whether slice `since` has come."""
        self._budget.spend(5 * width**2 + 10 * since)
        self._states[name] = tuple(map(str, range(width)))
        widths = {(test.name, test.span): test.width for test in reads}
        lags = {reference: 0 if reference[1] == FOREVER else -reference[1].low for reference in widths}
        masses = [point_mass(state, width) for state in range(width)]

        @cache
        def table(reach: int, begun: bool) -> Table:
            present = {reference: size for reference, size in widths.items() if lags[reference] <= reach}
            self._budget.spend(300 + prod(present.values()) * width)
            states = np.broadcast_to(rule(all_settings(present), begun), tuple(present.values()))
            parents = [(reference[0], lags[reference]) for reference in present]
            rows = [masses[state] for state in states.ravel().tolist()]
            return DerivedTable(name, parents, self._states, rows, self._position)

        longest = max(lags.values(), default=0)
        for time in range(max(1, longest, since)):
            self._tables[name, time] = table(min(time, longest), time >= since)
        if self._model.dynamic:
            self._tables[name, STEP] = table(longest, True)
        self._link(name, self._tables[name, 0].parents, table(longest, True).parents)

    def _link(self, name: str, first: Iterable[Parent], later: Iterable[Parent]) -> None:
        self._edges += [Edge(parent, name, 0, initial=True) for parent, _ in first]
        if self._model.dynamic:
            self._edges += [Edge(parent, name, lag) for parent, lag in later]


def _size(value: Number) -> Fraction:
    """Returns a rational that is at least as large. It is larger if the value is irrational."""
    return abs(value) if isinstance(value, Fraction) else 2 * max(map(abs, ends_of(value)))


def _lottery_row(value: Number, size: Fraction) -> tuple[Number, Number, Number]:
    is_gain = decided(lambda sign: sign >= 0, value, "the sign of a utility")
    probability = (value if is_gain else -value) / size
    return (probability, Fraction(0), 1 - probability) if is_gain else (Fraction(0), probability, 1 - probability)


def _count_on(member: Event, before: Test, most: int, settings: NodeStates, begun: bool) -> Array:
    so_far: Array = np.minimum(settings.get((before.name, before.span), 0) + begun * holds(member, settings), most)
    return so_far
