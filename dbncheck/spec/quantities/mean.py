"""`mean(TERMS, discount D, until EVENT | CONDITION)`: an expected total reward."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from math import inf
from typing import Any

from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.parsing import read_token
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import shorten
from dbncheck.model.formulas.evaluation import constant, spell_value
from dbncheck.model.formulas.expressions import Expression, quantities_in
from dbncheck.model.formulas.reals import ends
from dbncheck.model.numbers import exact
from dbncheck.model.template import Model
from dbncheck.spec.atom_binding import AtomBinder, options_start
from dbncheck.spec.atoms import Atom, Side, grouped, references
from dbncheck.spec.events import (
    ALWAYS,
    COSTS,
    LOTTERY,
    NEVER,
    PAYS,
    Event,
    Test,
    all_of,
    always,
    any_of,
    eventually,
    first_time,
    negated,
    passes,
)
from dbncheck.spec.forms import Ratio
from dbncheck.spec.guards import check_awaited_event
from dbncheck.spec.kinds import Masses, QuantityKind
from dbncheck.spec.sets import References
from dbncheck.spec.spans import FOREVER, NOW, Span

_LIKELY_A_RATE = Fraction(1, 5)


class ExpectedReward(QuantityKind):
    """The terms are the atom's left side, and the event of `until` is its event."""

    caption, least, conditions_hide_sides = "expected sum", -inf, False

    def bind(self, binder: AtomBinder, atom: Atom, arguments: list[Any]) -> Atom:
        """Terms come first, and then options. Events after `until` belong to it."""
        terms, options = arguments[: options_start(arguments)], arguments[options_start(arguments) :]
        summed: References = {}
        counted: dict[str, frozenset[int]] = {}
        for term in terms:
            if term.rule == "count" and len(terms) == 1:
                for test in _counted_tests(binder, term):
                    if counted.setdefault(test.name, test.passing) != test.passing or (test.name, test.span) in summed:
                        hint = "count each by itself, as in `mean(count(...)) + mean(count(...))`"
                        raise binder.error(term, f"`{test.name}` is in two tests of this count", hint)
                    summed[test.name, test.span] = None
                continue
            if not binder.is_set(term):
                hint = "write `mean(Cost)`, `mean(count(A[0..9] = yes))` or `mean(A) - mean(B)`; or use `prob`"
                raise binder.error(term, "`mean` takes utilities, or variables whose states are numbers", hint)
            summed |= binder.expand(term, open_ended=True)
        discounts = [item for item in options if item.rule == "discount"]
        stops = [item for item in options if item.rule != "discount"]
        repeated = discounts[1:] + [item for item in stops[1:] if item.rule == "stop"]
        if repeated or (stops and stops[0].rule != "stop"):
            hint = "write `mean(Cost[t..], discount 0.97, until EVENT | CONDITION)`"
            raise binder.error((repeated or stops)[0], "this cannot follow the options before it", hint)
        discount, discounting = _discount(binder, discounts[0].parts[1]) if discounts else (Fraction(1), None)
        stop = binder.conjunction([stops[0].parts[1], *stops[1:]]) if stops else NEVER
        return replace(
            atom,
            left=grouped(summed),
            event=stop,
            discount=discount,
            discounting=discounting,
            counted=tuple(counted.items()),
        )

    def check(self, atom: Atom, model: Model) -> None:
        _check_sum(atom, model)
        if atom.event not in (ALWAYS, NEVER):
            check_awaited_event(atom, "until")

    def range_in(self, atom: Atom, model: Model) -> tuple[float, float]:
        if not atom.counted:
            return -inf, inf
        is_plain = atom.discount == 1 and not atom.discounting
        return 0, sum(span.length for _, span in references(atom.left)) if is_plain else inf

    def needed_sides(self, atom: Atom) -> list[Side]:
        return [atom.left]

    def first_time(self, atom: Atom) -> int:
        return min((span.first_time for span, _ in atom.left), default=0)

    def looks_ahead(self, atom: Atom) -> bool:
        return any(span.low_moves and span.low < span.high > 0 for span, _ in atom.left)

    def stops_from_slice_0(self, atom: Atom) -> bool:
        return atom.event != NEVER and any(not span.low_moves for span, _ in atom.left)

    def diverging(self, atom: Atom, model: Model) -> Event:
        """With `until`, the sum is infinite if its event may never come, as in PRISM.

        With none, if a reward recurs for ever.
        """
        endless = [name for name, span in references(atom.left) if span.endless]
        if not endless or atom.discount < 1:
            return NEVER
        if atom.event != NEVER:
            return all_of([atom.condition, always(negated(atom.event))])
        return all_of([atom.condition, always(eventually(any_of(_is_not_0(name, atom, model) for name in endless)))])

    def ratio(self, atom: Atom, masses: Masses) -> Ratio:
        return masses.expectation(atom, masses.total(atom))


def _counted_tests(binder: AtomBinder, count: Syntax) -> Iterator[Test]:
    for item in count.parts[1].parts:
        if item.rule == "test":
            yield from binder.tests(item, open_ended=True)
        elif (event := binder.conjunction([item])).operator == "is" and event.test:
            yield event.test
        else:
            hint = "write `mean(count(Flu[0..9] = yes))`; for more, give the model a variable with a formula"
            raise binder.error(item, "an expected count takes tests of single variables", hint)


def _is_not_0(name: str, atom: Atom, model: Model) -> Event:
    if atom.counted:
        return passes(Test(name, NOW, dict(atom.counted)[name], len(model.states[name])))
    if model.is_utility(name):
        return passes(Test(name, NOW, PAYS | COSTS, len(LOTTERY)))
    states = model.states[name]
    return passes(Test(name, NOW, frozenset(place for place, state in enumerate(states) if exact(state)), len(states)))


def _check_sum(atom: Atom, model: Model) -> None:
    _check_overlaps(atom)
    stops = atom.event != NEVER
    for name, span in references(atom.left):
        try:
            for state in () if atom.counted else model.states[name]:
                exact(state)
        except InputError:
            message = f"`{name}` is no utility, and its state `{shorten(state)}` is no number"
            raise atom.position.error(message, f"give it a utility, or ask `prob({spell(name)} = STATE)`") from None
        if name in model.averaged and _looks_past(atom, span):
            message = f"`{name}` is a mean over the next transition, so no condition or `until` can look at that"
            hint = "`convert` the chain to .dbn, and write a utility that reads both slices"
            raise atom.position.error(message, hint)
        if stops and span == FOREVER:
            raise atom.position.error(f"static `{name}` is in no slice, so `until` cannot end its sum", "leave it out")
        if stops and span.low < 0:
            raise atom.position.error("this sum begins before t, where `until` is first looked at", "begin it at t")
        if stops and not span.low_moves and atom.moves:
            message = "in a sum from a numbered slice with `until`, neither its end nor its condition can move with t"
            raise atom.position.error(message, "begin it at t, as in `Cost[t..]`, or number the slices of the rest")
        if stops and not span.low_moves and first_time(atom.event):
            raise atom.position.error("at slice 0, the event of `until` fixes a value at no node", "shift it later")


def _looks_past(atom: Atom, summed: Span) -> bool:
    """Whether the condition or the stop of a sum may depend on a later slice than one that is summed."""

    def is_later(span: Span) -> bool:
        if span.high_moves:
            return not summed.low_moves or span.high > summed.low
        return span.high > max(0, summed.low)

    conditioned = [test.span for test in atom.condition.tests()] + [span for span, _ in atom.given]
    stops_ahead = any(test.span.high > 0 for test in atom.event.tests())
    return atom.condition.temporal or atom.event.temporal or stops_ahead or any(map(is_later, conditioned))


def _check_overlaps(atom: Atom) -> None:
    """In this order numbered ranges come first, then one that grows, then those that move; so near ones tell."""
    ranges: dict[str, list[Span]] = {}
    for name, span in references(atom.left):
        ranges.setdefault(name, []).append(span)
    for name, spans in ranges.items():
        spans.sort(key=lambda span: (span.low_moves, span.high_moves, span.low))
        for one, other in (*pairwise(spans), *zip(spans, spans[2:], strict=False)):
            if one.meets(other):
                message = f"`{spell(name)}{one}` and `{spell(name)}{other}` overlap, so a slice would count twice"
                raise atom.position.error(message, "write ranges that share no slice at any time")


def _discount(binder: AtomBinder, syntax: Syntax) -> tuple[Fraction, Expression | None]:
    """A factor that is irrational or unknown has its upper end, and its formula."""
    formula = binder.arithmetic(syntax)
    if quantities_in(formula):
        raise binder.error(syntax, "a discount cannot depend on a quantity", "use numbers and parameters")
    value = read_token(syntax.first_token(), binder.source, lambda _: constant(formula))
    if syntax.rule == "number" and syntax.parts[0].endswith("%"):
        return 1 / (1 + Fraction(value)), None
    if formula.operator == "literal" and any(token.endswith("%") for token in syntax.tokens()):
        raise binder.error(syntax, "this could be a rate or a factor", "write `discount 3%`, or `discount 0.97`")
    low, high = ends(value)
    if not 0 < low <= high <= 1:
        hint = "give the factor for each step, above 0 and up to 1; or a rate, as in `discount 3%`"
        raise binder.error(syntax, f"the discount {spell_value(value)} is out of range", hint)
    is_fraction = syntax.rule == "product" and all(each.isdigit() or each == "/" for each in syntax.tokens())
    if low <= _LIKELY_A_RATE and not is_fraction:
        hint = "for a rate, write `discount 3%` or `discount 1/(1 + d)`; for so small a factor, a fraction such as 1/10"
        message = f"the discount {spell_value(value)} looks like a rate, but is the factor for each step"
        raise binder.error(syntax, message, hint)
    return Fraction(high), None if low == high else formula


KIND = ExpectedReward("mean")
