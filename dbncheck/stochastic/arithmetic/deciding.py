"""The trace of an arithmetic comparison. Three methods each prove some times.

- One that is linear in one or two quantities is a plain atom, for which every rule applies and ties are exact. A
  quotient is multiplied out, at the times at which its divisor is proved positive, or negative.
- Otherwise a box is guessed round the quantities' limits, on all of which the comparison has one value. It has that
  value wherever each quantity is proved to lie within its side of the box.
- Single times are worked out, with ever tighter bounds.

As with any atom, it counts as true where it is vacuous. Where it has no value, it stays undecided.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from math import inf, lcm
from operator import and_, or_

from dbncheck.base.budget import STOPS, Budget, OutOfReach, why_stopped
from dbncheck.base.errors import Contradiction, InputError
from dbncheck.base.text import shorten
from dbncheck.base.verdicts import letter
from dbncheck.model.completions import middle_of
from dbncheck.model.formulas.evaluation import compared
from dbncheck.model.formulas.expressions import MIRRORED, Expression, difference, quantities_in
from dbncheck.model.formulas.reals import Interval, Undecided, Undefined, ends
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import ALWAYS, NEVER
from dbncheck.spec.linear import Affine, quotient_of, without_abs
from dbncheck.stochastic.arithmetic.arms import own_question
from dbncheck.stochastic.arithmetic.operands import (
    Evaluation,
    OperandValues,
    as_number,
    each_case,
    evaluated,
    plain_questions,
)
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.conditions import never_atom
from dbncheck.stochastic.deciding import OTHER_TIMES, explained_by
from dbncheck.stochastic.kernel.bounds import PROMISED
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.pairs import share_a_distribution
from dbncheck.stochastic.rules.findings import Findings, Proved
from dbncheck.temporal.horizons import Horizon
from dbncheck.temporal.lasso import FALSE, TRUE
from dbncheck.temporal.trace import Trace

Tracer = Callable[[Model, Atom, int, Horizon], Trace]  # of a plain atom, within a budget

_SINGLE_TIMES = 100  # that are tried where nothing proves the rest
_FEW_TIMES, _MOST_PHASES, _LATE = 32, 32, 200
_NO_BOX = "no bounds on its quantities decide it for all later times"
_TOO_WIDE = "the bounds on its quantities are too wide to decide it; a divisor may be 0, or the two sides equal"


class _NotLinear(Exception):
    pass


def arithmetic_trace(model: Model, atom: Atom, limit: int, horizon: Horizon, tracer: Tracer) -> Trace:
    cases = [case for _, case in each_case(model, atom)]
    traces = [_Decision(model, case, limit // len(cases), horizon, tracer).trace() for case in cases]
    if len(traces) == 1:
        return traces[0]
    found = explained_by(reduce(and_, traces), *traces)
    found.notes, found.is_open = tuple(dict.fromkeys(found.notes)), any(each.is_open for each in traces)
    found.undefined = reduce(or_, (Trace(each.undefined) for each in traces)).surely
    found.why_undefined = max(each.why_undefined for each in traces)
    found.vacuous = reduce(and_, (~each.active for each in traces))
    found.always_vacuous = reduce(and_, (~each.ever_active for each in traces))
    return found


class _Decision:
    def __init__(self, model: Model, atom: Atom, limit: int, horizon: Horizon, tracer: Tracer) -> None:
        self._model, self._atom, self._limit, self._tracer = model, atom, limit, tracer
        self._is_timeless = not (model.dynamic and atom.moves)
        self._horizon = Horizon(0, 0) if self._is_timeless else horizon
        self._findings = Findings(Trace(FALSE, TRUE), self._horizon)
        self._used: list[Trace] = []  # for their rules and their notes
        self._undefined, self._why_undefined, self._reason = Trace(FALSE), "it divides by 0", ""
        self._budget = Budget(limit // 2)

    def trace(self) -> Trace:
        vacuous, always_vacuous = self._vacuous_times()
        self._add(Trace(always_vacuous.surely, TRUE))
        is_open = False
        with computing(self._horizon.last or self._horizon.first):
            try:
                self._evaluation = Evaluation(self._model, self._atom, self._budget, self._horizon)
                is_open = self._evaluation.is_open
                self._decide(vacuous)
            except STOPS as stop:
                self._reason = why_stopped(stop)
        known = self._findings.as_trace(self._reason or (OTHER_TIMES if self._findings.is_done() else _NO_BOX))
        found = Trace(known.surely, known.possibly, known.engines, known.reason)
        found.notes = tuple(dict.fromkeys(note for each in self._used for note in each.notes))
        if always_vacuous.surely == TRUE:
            found.notes += (f"vacuous: a condition of {shorten(self._atom.text)} is never possible",)
        found.undefined, found.is_open = (self._undefined & ~vacuous).surely, is_open
        if found.undefined != FALSE:
            found.why_undefined = self._why_undefined
            found.reason = f"at some times it has no value, since {self._why_undefined}"
        if vacuous.possibly != FALSE:
            found.vacuous, found.always_vacuous = vacuous, always_vacuous
        return found

    def _decide(self, vacuous: Trace) -> None:
        first, last = self._horizon
        methods = [self._by_linearity, self._by_boxes, self._by_single_times]
        if last is not None and last - first < _FEW_TIMES:
            methods = [self._by_single_times, self._by_linearity]
        for method in methods:
            for proved in () if self._findings.is_done() else method():
                self._add(Trace(proved.surely, (proved | vacuous).possibly, proved.engines))

    def _add(self, proved: Trace) -> None:
        old = self._findings.trace
        both = Trace((old | proved).surely, (old & proved).possibly, (*self._findings.rules, *proved.engines))
        if (both.surely & ~both.possibly).next_true(0) is not None:
            raise Contradiction("two methods disagree on arithmetic")
        self._findings = Findings(both, self._horizon)

    def _vacuous_times(self) -> tuple[Trace, Trace]:
        """Returns those in some completion, and those in all."""
        some = every = Trace.of("1" * self._atom.first_time, "0")
        for quantity in self._atom.quantities:
            if quantity.condition != ALWAYS:
                own, quantity = own_question(self._model, quantity)
                never = never_atom(quantity, quantity.condition)
                some |= self._plain(own, never, self._limit // 8)
                every |= self._plain(middle_of(relevant_part(own, never.names)), never, self._limit // 8)
        return some, every

    def _plain(self, model: Model, atom: Atom, limit: int) -> Trace:
        """One that does not move has its value of time 0 at all times."""
        is_timeless = not (model.dynamic and atom.moves)
        found = self._tracer(model, atom, limit, Horizon(0, 0) if is_timeless else self._horizon)
        return explained_by(Trace.of("", letter(found[0])), found) if is_timeless else found

    def _by_single_times(self) -> Iterator[Trace]:
        findings, time = self._findings, self._findings.next_open()
        is_endless = self._horizon.last is None and findings.open_for_ever()
        last = self._horizon.first + _SINGLE_TIMES if is_endless else inf
        found, undefined = Findings(Trace(FALSE, TRUE)), Findings(Trace(FALSE, TRUE))
        try:
            while time is not None and time <= last:
                stop = None if self._is_timeless else time + 1
                try:
                    if (value := self._value_at(time)) is not None:
                        found.add(Proved(time, stop, value, "calculation"))
                except Undefined as fault:
                    if fault.line:  # of a table
                        raise
                    undefined.add(Proved(time, stop, True, ""))
                    self._why_undefined = fault.message
                time = findings.next_open(time + 1)
        except STOPS as stopped:
            self._reason = self._reason or why_stopped(stopped)
        self._undefined |= Trace(undefined.as_trace("").surely)
        yield found.as_trace("")

    def _value_at(self, time: int) -> bool | None:
        try:
            for values in self._evaluation.attempts(time):
                with suppress(Undecided):
                    return values is None or bool(evaluated(self._evaluation.formula, values))
        except OutOfReach as refusal:
            self._reason = self._reason or why_stopped(refusal)
        self._reason = self._reason or _TOO_WIDE
        return None

    def _by_linearity(self) -> Iterator[Trace]:
        with suppress(_NotLinear):
            found = self._linear(self._evaluation.formula)
            yield Trace(found.surely, found.possibly, tuple(name for each in self._used for name in each.engines))

    def _linear(self, formula: Expression) -> Trace:
        if formula.operator in ("and", "or"):
            return reduce(and_ if formula.operator == "and" else or_, map(self._linear, formula.operands))
        if (split := without_abs(formula)) is not formula:
            return self._linear(split)
        if (excess := quotient_of(difference(*formula.operands))) is None:
            raise _NotLinear
        sign, (numerator, denominator) = formula.operator, excess
        found, divides_by_0 = self._against_0(numerator, sign), Trace(FALSE)
        if any(denominator):
            positive, negative = self._against_0(denominator, ">"), self._against_0(denominator, "<")
            mirrored = self._against_0(numerator, MIRRORED[sign]) if negative.possibly != FALSE else found
            true, false = (positive & found) | (negative & mirrored), (positive & ~found) | (negative & ~mirrored)
            found = Trace(true.surely, ~false.surely)
            divides_by_0 = ~positive & ~negative
        if len(quantities := quantities_in(formula)) == 1 and not any(denominator) and _occurs_once(formula):
            return found
        finite = reduce(and_, map(self._finite_times, quantities))
        self._undefined |= Trace((divides_by_0 & finite).surely)
        return Trace((found & finite).surely, (found | ~finite).possibly)

    def _finite_times(self, quantity: Atom) -> Trace:
        own, quantity = own_question(self._model, quantity)
        event = quantity.kind.diverging(quantity, own)
        if event == NEVER:
            return Trace(TRUE)
        found = self._plain(own, never_atom(quantity, event), self._limit // 8)
        return found if quantity.moves else Trace.of("", letter(found[0]))

    def _against_0(self, affine: Affine, sign: str) -> Trace:
        """Valid only where no quantity is vacuous."""
        constant, terms = (
            affine.get(None, Fraction(0)),
            [(key, weight) for key, weight in affine.items() if key and weight],
        )
        if not terms:
            return Trace(TRUE if compared(sign, constant, 0) else FALSE)
        (_, weight), *others = terms
        questions = [plain_questions(self._model, each) for each, _ in terms]
        if len(terms) > 2 or any(len(each) > 1 for each in questions):
            raise _NotLinear
        (own, atom), sign = questions[0][0], sign if weight > 0 else MIRRORED[sign]
        atom = replace(atom, comparison=sign, bound=-constant / weight)
        if not others:
            return self._bounded(own, atom)
        (other_model, other), [(_, other_weight)] = questions[1][0], others
        atom = replace(atom, other=other, factor=-other_weight / weight)
        is_closed = not self._evaluation.is_open
        if (
            other_model is not own
            or not share_a_distribution(atom)
            or not (is_closed or atom.condition == other.condition)
        ):
            raise _NotLinear
        self._used.append(self._plain(own, atom, self._limit // 4))
        return self._used[-1]

    def _bounded(self, model: Model, atom: Atom) -> Trace:
        """For one quantity, whose bound may lie outside its range."""
        least, greatest = atom.extent
        at_the_ends = {compared(atom.comparison, end, atom.bound) for end in (least, greatest)}
        if len(at_the_ends) == 1 and (atom.comparison != "=" or not least <= atom.bound <= greatest):
            return Trace(TRUE if True in at_the_ends else FALSE)
        self._used.append(self._plain(model, atom, self._limit // 4))
        return self._used[-1]

    def _by_boxes(self) -> Iterator[Trace]:
        guesses = {}
        with suppress(*STOPS), self._budget.up_to(self._budget.spent + self._limit // 4):
            for quantity, operand in self._evaluation.operands.items():
                late = operand.limits() if self._horizon.last is None else []
                if not late and (found := operand.bounds(self._horizon.last or self._horizon.first + _LATE, PROMISED)):
                    late = [found]
                guesses[quantity] = [as_number(each, operand) for each in late]
        self._budget.refund()
        if len(guesses) < len(self._evaluation.operands):
            return
        for phase in range(min(_MOST_PHASES, lcm(*map(len, guesses.values())))):
            centre = {quantity: own[phase % len(own)] for quantity, own in guesses.items()}
            if box := _widest_box(self._evaluation.formula, centre):
                inside = reduce(and_, (self._within(*side) for side in box.items()))
                rules = tuple(name for each in self._used for name in each.engines)
                is_true = evaluated(self._evaluation.formula, box)
                yield Trace(inside.surely, TRUE, rules) if is_true else Trace(FALSE, ~inside.surely, rules)

    def _within(self, quantity: Atom, side: Interval) -> Trace:
        atoms = [
            (own, replace(atom, comparison=sign, bound=Fraction(end)))
            for own, atom in plain_questions(self._model, quantity)
            for sign, end in ((">=", side.low), ("<=", side.high))
        ]
        return reduce(and_, (self._bounded(*each) for each in atoms))


def _occurs_once(formula: Expression) -> bool:
    """Whether its one quantity does, and with a weight that is not 0. Then infinity can do no harm."""

    def occurrences(part: Expression) -> int:
        return (part.operator == "quantity") + sum(map(occurrences, part.operands if quantities_in(part) else ()))

    excess = quotient_of(difference(*formula.operands))
    return occurrences(formula) == 1 and excess is not None and all(w for key, w in excess.numerator.items() if key)


def _widest_box(formula: Expression, centre: OperandValues) -> dict[Atom, Interval] | None:
    """Returns intervals round these values, on which the formula has one value."""
    finite = {quantity: ends(value) for quantity, value in centre.items() if not isinstance(value, float)}
    for halvings in range(1, 40) if len(finite) == len(centre) else ():
        box = {}
        for quantity, (low, high) in finite.items():
            room = Fraction(max(-low, high) or 1) / 2**halvings
            least, greatest = quantity.extent
            sides = max(least, float(low - room)), min(greatest, float(high + room))
            box[quantity] = Interval("unknown", (("quantity", id(quantity)),), *map(Fraction, sides))
        with suppress(InputError):
            evaluated(formula, box)
            return box
    return None
