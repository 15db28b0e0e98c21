"""Translates an atom into its query.

An event becomes columns in three steps. Tests that must all pass stay as they are. Numbered slices that are mixed with
moving ones split the rest into disjoint cases, whose probabilities add. In each case, what has no temporal operator
becomes a gate, and what has one becomes the objective.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OutOfReach, TooLarge
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import (
    ALWAYS,
    NEVER,
    Event,
    Test,
    all_of,
    eventually,
    negated,
    passes,
    postponed,
    rebuilt,
    with_leaves,
)
from dbncheck.spec.forms import ONE, Form, Ratio, difference, weighted_sum
from dbncheck.spec.spans import FOREVER, NO_END, NOW, Span, numbered
from dbncheck.stochastic.axes import MOST_CELLS
from dbncheck.stochastic.compile.functions import on_the_state
from dbncheck.stochastic.compile.gates import MOST_IN_ONE_TABLE, Gates, is_numbered, last_offset, settings_of
from dbncheck.stochastic.compile.queries import Column, Objective, Query, Reward

_MOST_COLUMNS = 256
_FEW_SLICES = 16  # of a numbered range, which then gets a column for each
_TOO_MANY_CASES = "its numbered slices, or the terms of its sum, make too many cases"
_HALF = Fraction(1, 2)
_Case = tuple[tuple[Test, ...], Event, Event]


def lowered(
    model: Model, atom: Atom, budget: Budget, *, measured: bool = False, homogeneous: bool = False, signed: bool = False
) -> Query:
    """Returns the atom's query. A `measured` one gives the number, and not only its side of the bound.

    A `homogeneous` one has no test over a growing range. A `signed` one keeps a sum's positive and negative rewards in
    one column.
    """
    if any(
        each.formula or each.interventions or each.discounting or each.marginal for each in (atom, *atom.quantities)
    ):
        raise OutOfReach("this is not worked out for arithmetic, or under `do`")
    lowering = _Lowering(model, atom, budget, measured, homogeneous, signed)
    if atom.about_dependence:
        lowering.mass(atom.condition)
        ratios: tuple[Ratio, ...] = ()
    else:
        ratios = tuple(quantity.kind.ratio(quantity, lowering) for quantity in atom.quantities)
    if atom.other and (atom.bound or atom.factor != 1):
        numerator, denominator, endless, _ = ratios[1]
        numerator = weighted_sum([(numerator, atom.factor), (denominator, atom.bound)])
        ratios = ratios[0], Ratio(numerator, denominator, endless)
    columns = tuple(lowering.columns) or (Column((), (), Objective(NEVER)),)
    cancels = any(weight < 0 for ratio in ratios for weight in ratio.numerator.values())
    return Query(model, lowering.gates.model, atom, columns, ratios, precise=cancels or not measured)


class _Lowering:
    def __init__(
        self, model: Model, atom: Atom, budget: Budget, measured: bool, homogeneous: bool, signed: bool
    ) -> None:
        self._model, self._atom, self._budget = model, atom, budget
        self._measured, self._homogeneous, self._signed = measured, homogeneous, signed
        self.gates = Gates(model, atom.position, budget)
        self.columns: dict[Column, int] = {}
        self._carried = {edge.parent for edge in model.step if edge.lag} | model.is_static

    def mass(self, event: Event, *, only_sign: bool = False) -> Form:
        return self._columns(event, only_sign=only_sign)

    def long_run_mass(self, condition: Event, event: Event) -> Form:
        return self._columns(condition, event)

    def steps_until(self, condition: Event, stop: Event) -> Form:
        return self._columns(condition, stop, Reward(((ALWAYS, Fraction(1)),), Span(0, NO_END), Fraction(1), stop))

    def total(self, quantity: Atom) -> Form:
        return weighted_sum(pair for span, names in quantity.left for pair in self._sums(quantity, span, names))

    def expectation(self, quantity: Atom, total: Form) -> Ratio:
        diverging, from_slice_0 = (
            quantity.kind.diverging(quantity, self._model),
            quantity.kind.stops_from_slice_0(quantity),
        )
        endless = self._columns(diverging, only_sign=True, from_slice_0=from_slice_0)
        return Ratio(total, self._whole(quantity), endless)

    def _whole(self, quantity: Atom) -> Form:
        known = self._measured and quantity.condition == ALWAYS and not self._atom.given and not self._atom.other
        return ONE if known else self.mass(quantity.condition)

    def fraction(self, quantity: Atom, part: Callable[[Event, bool], Form], *, needs_a_solver: bool) -> Ratio:
        """A probability near 1 is as well known as one near 0 only if its complement has a column."""
        event, bound = quantity.event, self._atom.bound
        against_a_number = not self._measured and not self._atom.other
        if needs_a_solver:  # so only the smaller of the two gets one
            if not (against_a_number and bound > _HALF and _has_complement(event)):
                return Ratio(
                    part(event, against_a_number and bound == 0), self._whole(quantity), {}, is_probability=True
                )
            whole = self._whole(quantity)
            return Ratio(difference(whole, part(negated(event), bound == 1)), whole, {}, is_probability=True)
        hit = part(event, False)
        wanted = against_a_number or quantity.condition != ALWAYS
        if wanted and not self._atom.other and _has_complement(event) and (bound == 1 or self._is_compact(event)):
            return Ratio(
                hit,
                weighted_sum([(hit, Fraction(1)), (part(negated(event), False), Fraction(1))]),
                {},
                is_probability=True,
            )
        return Ratio(hit, self._whole(quantity), {}, is_probability=True)

    def _is_compact(self, event: Event) -> bool:
        """Whether the complement costs little more than the event, though it ties all its nodes together."""
        if any(part.operator != "is" for part in event.conjuncts):
            return True
        span, *others = {test.span for test in event.tests()}
        if others:
            return False
        if span.single:
            return bool(event.test) or settings_of(event) <= MOST_IN_ONE_TABLE
        return span.grows and self._homogeneous

    def _sums(self, quantity: Atom, span: Span, names: Sequence[str]) -> Iterator[tuple[Form, Fraction]]:
        counted, model = dict(quantity.counted), self._model
        payoffs = {
            name: {
                Test(
                    name, FOREVER if name in model.is_static else NOW, counted[name], len(model.states[name])
                ): Fraction(1)
            }
            if counted
            else self.gates.payoffs(name)
            for name in names
        }
        span = numbered(0) if span == FOREVER else span
        discount, few = quantity.discount, not span.high_moves and span.length <= _FEW_SLICES and self._atom.moves
        if quantity.event == NEVER and (span.single or few):
            for slice_ in range(span.low, span.high + 1):
                for test, weight in chain.from_iterable(each.items() for each in payoffs.values()):
                    at = test.span if test.span == FOREVER else span._replace(low=slice_, high=slice_)
                    yield (
                        self.mass(all_of([passes(test._replace(span=at)), quantity.condition])),
                        weight * discount**slice_,
                    )
            return
        if self._signed and not (span.endless and discount == 1 and quantity.event == NEVER):
            terms = [(passes(test), weight) for each in payoffs.values() for test, weight in each.items()]
            yield (
                self._columns(quantity.condition, quantity.event, Reward(tuple(terms), span, discount, quantity.event)),
                Fraction(1),
            )
            return
        # Utilities that depend on the same state share a solution. Others may each be easy, and together too large.
        groups: dict[tuple[frozenset[str], int], list[tuple[Event, Fraction]]] = defaultdict(list)
        for name in names:
            unfolding = self._model.unfolding
            ancestors = unfolding.ancestors([unfolding.numbers[name]])
            state = (
                frozenset(unfolding.names[each] for each in ancestors if not unfolding.is_hidden(each)) & self._carried
            )
            for test, weight in payoffs[name].items():
                groups[state, 1 if weight > 0 else -1].append((passes(test), abs(weight)))
        for (_, sign), terms in groups.items():
            reward = Reward(tuple(terms), span, discount, quantity.event)
            yield self._columns(quantity.condition, quantity.event, reward), Fraction(sign)

    def _columns(
        self,
        event: Event,
        inner: Event | None = None,
        reward: Reward | None = None,
        only_sign: bool = False,
        from_slice_0: bool = False,
    ) -> Form:
        """Returns the expectation of the event's indicator, times something that depends on the `inner` event, if there
        is one.

        With a reward, that is the total reward until the watched event. With none, it is that event's long-run average.
        """
        gates = self.gates
        if event == NEVER:
            return {}
        for test in event.tests():
            if test.name in self._model.states and self._model.is_utility(test.name):
                gates.payoffs(test.name)
        event = all_of(on_the_state(self._model, part) if part.temporal else part for part in event.conjuncts)
        if inner and len({test.span for test in inner.tests()}) == 1:
            inner = on_the_state(self._model, inner)
        as_they_are = [part for part in event.conjuncts if part.test and not self._needs_a_gate(part)]
        tests = tuple(part.test for part in as_they_are if part.operator == "is" and part.test)
        recorded = tuple(part.test.span for part in as_they_are if part.operator == "observed" and part.test)
        rest = gates.without_ranges(
            all_of(part for part in event.conjuncts if not part.test or self._needs_a_gate(part))
        )
        letter = gates.without_operators(gates.without_ranges(inner or ALWAYS))
        form: Form = {}
        for numbered_tests, left, its_letter in self._cases((), *map(gates.with_numbered_parts_joined, (rest, letter))):
            gated = tuple(gates.single(part) for part in left.conjuncts if not part.temporal)
            ahead = self._with_letters(all_of(part for part in left.conjuncts if part.temporal))
            objective = self._objective(ahead, its_letter, reward) if inner else None
            if ahead != ALWAYS and not inner:
                objective = Objective(ahead, only_sign=only_sign, from_slice_0=from_slice_0)
            column = Column(tuple(dict.fromkeys(tests + numbered_tests + gated)), recorded, objective)
            form[self.columns.setdefault(column, len(self.columns)),] = Fraction(1)
            if len(self.columns) > _MOST_COLUMNS:
                raise TooLarge(_TOO_MANY_CASES)
        return form

    def _cases(self, tests: tuple[Test, ...], event: Event, other: Event) -> Iterator[_Case]:
        """Yields the Shannon expansion of two events on their numbered slices, without the cases that falsify the
        first.
        """
        if event == NEVER:
            return
        present = event.tests() + other.tests()
        self._budget.spend(20 * len(present))
        split = next((test for test in present if is_numbered(test.span)), None)
        if split is None:
            yield tests, event, other
            return
        if len(tests) > limits.NESTING:
            raise TooLarge(_TOO_MANY_CASES)
        for test in (split, split.opposite):
            change = partial(_substituted, {test: ALWAYS, test.opposite: NEVER})
            yield from self._cases((*tests, test), with_leaves(event, change), with_leaves(other, change))

    def _needs_a_gate(self, leaf: Event) -> bool:
        return self._homogeneous and leaf.operator == "is" and bool(leaf.test and leaf.test.span.grows)

    def _objective(self, event: Event, inner: Event, reward: Reward | None) -> Objective:
        delay = max(0, last_offset(inner))
        letter = self._narrow(postponed(inner, -delay))
        if reward is None:
            return Objective(event, average=letter)
        terms = tuple((postponed(term, -delay), weight) for term, weight in reward.terms)
        return Objective(event, reward._replace(terms=terms, stop=letter, delay=delay))

    def _with_letters(self, event: Event) -> Event:
        """Returns the same event, in which no atomic proposition names a later node, or very many nodes."""
        if not event.temporal:
            delay = max(0, last_offset(event))
            return eventually(self._narrow(postponed(event, -delay)), delay, delay)
        operands = list(event.operands)
        if event.operator in ("and", "or"):
            at_once = rebuilt(event, [operand for operand in operands if not operand.temporal])
            operands = [at_once, *(operand for operand in operands if operand.temporal)]
        return rebuilt(event, list(map(self._with_letters, operands)))

    def _narrow(self, letter: Event) -> Event:
        """Returns a gate for the proposition if a mask on its nodes would multiply the size of the state."""
        others = [passes(test) for test in letter.tests() if test.name not in self._carried or test.span.low < 0]
        if settings_of(all_of(others)) <= MOST_IN_ONE_TABLE and settings_of(letter) <= MOST_CELLS:
            return letter
        return passes(self.gates.single(letter))


def _has_complement(event: Event) -> bool:
    return all(part.operator != "observed" for part in event.conjuncts)


def _substituted(known: Mapping[Test, Event], leaf: Event, test: Test) -> Event:
    return known.get(test, leaf)
