"""Giving a parsed event its meaning on one model."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, islice, pairwise
from math import inf
from typing import Any

from lark import Token

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, read_name, spell, whole_number
from dbncheck.base.parsing import read_token
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.evaluation import compared, constant, spell_value, state_values
from dbncheck.model.formulas.expressions import MIRRORED, Expression, quantities_in
from dbncheck.model.template import Model
from dbncheck.spec.events import (
    ALWAYS,
    NEVER,
    Event,
    Test,
    all_of,
    always,
    any_of,
    counting,
    eventually,
    negated,
    passes,
    recorded,
    until,
)
from dbncheck.spec.operators import operator_of, prefixes
from dbncheck.spec.sets import SetBinder
from dbncheck.spec.spans import NOW, Span
from dbncheck.spec.subscripts import read_bounds

_LEAVES = ("test", "count", "observed")
_BINARY_TEMPORAL = frozenset("URWM")
_OF_A_UTILITY = "use `mean`; `trace --steps` gives the limit of that, which is the amount per step in the long run"
_ONE_RUN = "an event is about one run, as `F A = yes` is"
_PARENTHESES = "write `F (a & b)` or `(F a) & b`: PRISM and Spot read `F a & b` in different ways"


class EventBinder(SetBinder):
    """Knows the named events."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.events: dict[str, Event] = {}
        self.labels = set(model.labels)  # of a chain; a `let` may take such a name for itself

    def is_event(self, syntax: Syntax) -> bool:
        """Whether a `let` defines one, rather than a formula of atoms."""
        for part in _outside_atoms(syntax):
            sides = part.operands if part.rule == "comparison" else ()
            if any(side.rule == "use" and self._word(side.parts[0]) in self.model.states for side in sides):
                return True
            if part.rule in _LEAVES or (part.rule == "use" and self._names_an_event(part.parts[0])):
                return True
        return False

    def is_set(self, item: Syntax) -> bool:
        """Whether an item of a call names variables. The name of an event looks the same."""
        if item.rule != "term":
            return item.rule == "difference"
        name = item.parts[0]
        return not isinstance(name, Token) or name[0] in "@*?" or not self._names_an_event(name)

    def _names_an_event(self, token: Token) -> bool:
        name = self._word(token)
        return name in self.events or (name in self.labels and name not in self.sets)

    def conjunction(self, items: Sequence[Syntax]) -> Event:
        """Of events between commas."""
        self._require_parentheses(items)
        return self._of_fair_size(all_of(self._event(item, 0) for item in items), items)

    def _word(self, token: Token) -> str:
        name: str = read_token(token, self.source, read_name) if token[0] == '"' else normal(token)
        return name

    def _of_fair_size(self, event: Event, written: Sequence[Syntax]) -> Event:
        """`let` can double an event with each line, so this looks at no more of it than the limit."""
        level, size = [event], 0
        for _ in range(limits.NESTING):
            size += len(level)
            if size > limits.EVENT_PARTS:
                message = (
                    f"with its names written out, this event has more parts than the limit of {limits.EVENT_PARTS:,}"
                )
                raise self.error(written[0], message, "give a part of it a variable of its own in the model")
            level = list(islice(chain.from_iterable(part.operands for part in level), limits.EVENT_PARTS))
        if level:
            raise self.too_deep(written[0])
        return event

    def too_deep(self, syntax: Syntax) -> InputError:
        message = f"the formula is nested deeper than the limit of {limits.NESTING}"
        return self.error(syntax, message, "split it into several properties, or write X[n] for a run of X")

    def _event(self, syntax: Syntax, depth: int) -> Event:
        if depth > limits.NESTING:
            raise self.too_deep(syntax)
        while syntax.rule == "group":
            syntax = syntax.parts[0]
        parts = syntax.parts
        match syntax.rule:
            case "test":
                return all_of(map(passes, self.tests(syntax)))
            case "comparison":
                return self._comparison(syntax, depth)
            case "count":
                hint = "compare the count with a number: `count({A, B, C} = failed) >= 2`; or take its `mean`"
                raise self.error(syntax, "a count is no event", hint)
            case "number" if parts[0] in ("0", "1"):
                return ALWAYS if parts[0] == "1" else NEVER
            case "number" | "sum" | "product" | "signed" | "power" | "function":
                hint = "compare a variable with a number, as in `Age = (n - 1)`; for logic, write `or` and `&`"
                raise self.error(syntax, "a number is no event", hint)
            case "intervention":
                raise self.error(syntax, "`do` is no event", "put it after the bar, as in `prob(A = yes | do(B = no))`")
            case "observed":
                return self._observed(*parts)
            case "constant":
                return ALWAYS if parts[0].lower() == "true" else NEVER
            case "use" if parts[1] is None:
                return self._named(parts[0])
            case "term" if not self.is_set(syntax) and parts[1] is None:
                return self._named(parts[0])
            case "unary" | "binary" | "conjunction" | "disjunction" | "alternatives":
                return self._operation(syntax, [self._event(part, depth + 1) for part in syntax.operands])
            case "use":
                raise self.error(syntax, "an event needs a state for each of its variables", "write `A = yes`")
            case "term" | "difference":
                if any(self.model.is_utility(name) for name, _ in self.expand(syntax)):
                    raise self.error(syntax, "a utility has no states, so it is no event", _OF_A_UTILITY)
                raise self.error(syntax, "an event needs a state for each of its variables", "write `A = yes`")
            case "discount" | "stop":
                raise self.error(syntax, "only `mean` takes `discount` and `until`", "in an event, write `a U b`")
        raise self.error(syntax, "an atom cannot stand inside an event", _ONE_RUN)

    def _named(self, token: Token) -> Event:
        name = read_token(token, self.source, read_name)
        if name in self.events:
            return self.events[name]
        if self._names_an_event(token):
            return passes(Test(name, NOW, frozenset([1]), 2))
        if name in self.model.states and self.model.is_utility(name):
            raise self.error(token, f"utility `{name}` has no states, so it is no event", _OF_A_UTILITY)
        if name in self.model.states or name in self.sets:
            raise self.error(token, f"`{name}` needs a state to be an event", f"write `{spell(name)} = STATE`")
        if name in self.model.lost_labels:
            hint = "write the event with the chain's variables"
            raise self.error(token, f"the label `{name}` does not outlast --do or --vary on a chain with columns", hint)
        known = [*self.events, *self.model.labels]
        hint = nearest(name, known) if known else "define it first, as in `let lost = (A = failed)`"
        raise self.error(token, f"unknown event `{shorten(name)}`", hint)

    def tests(self, syntax: Syntax, *, open_ended: bool = False) -> list[Test]:
        subject, relation, written = syntax.parts
        tests = []
        for name, span in self.expand(subject, open_ended=open_ended):
            tokens = [token for token in written.parts if token.type != "BRACE"]
            named = frozenset(read_token(token, self.source, partial(self._state, name)) for token in tokens)
            test = Test(name, span, named, len(self.model.states[name]))
            if len(named) == test.width > 1:
                message = f"these are all the states of `{name}`, so this tells no run from another"
                raise self.error(tokens[0], message, "leave one out")
            tests.append(test if operator_of(relation) == "=" else test.opposite)
        if not tests:
            raise self.error(subject, "this set is empty, so the event checks nothing", "give it a member")
        return tests

    def _state(self, name: str, word: str) -> int:
        state, states = read_name(word), self.model.states.get(name, ())
        if state in self.numbers:
            if state in states:
                raise InputError(f"`{state}` could be the state or the number of that name", "rename one of them")
            value = self._constant(self.numbers[state])
            if value not in state_values(states):
                raise InputError(
                    f"`{state}` is {spell_value(value)}, which is no state of `{name}`", nearest("", states)
                )
            return state_values(states).index(value)
        return self.model.state_index(name, state)

    def arithmetic(self, syntax: Syntax, depth: int = 0) -> Expression:
        raise NotImplementedError

    def _constant(self, number: Expression) -> Any:
        if quantities_in(number) or number.names_of("unknown"):
            raise InputError("in an event, this must be a single number", "use no quantity, and no unknown parameter")
        return constant(number)

    def _comparison(self, syntax: Syntax, depth: int) -> Event:
        """Of a count, or of a variable whose states are numbers, with constants."""
        events = []
        for sign, (left, right) in zip(syntax.parts[1::2], pairwise(syntax.parts[::2]), strict=True):
            comparison = operator_of(sign)
            if not self._is_random(left):
                left, right, comparison = right, left, MIRRORED.get(comparison, comparison)
            if not self._is_random(left) or self._is_random(right):
                if any(part.rule == "call" for part in _outside_atoms(syntax)):
                    raise self.error(syntax, "an atom cannot stand inside an event", _ONE_RUN)
                if left.rule == "use" and self._word(left.parts[0]) in self.model.states:
                    self._numeric_states(left)
                hint = "write `Age >= 3` or `count(...) >= 2`; for more, give the model a variable with a formula"
                raise self.error(sign, "an event compares one variable or count with a number", hint)
            bound = self._bound_in_event(right)
            if left.rule == "count":
                events.append(self._count(left, comparison, bound, right.first_token(), depth))
            else:
                events.append(self._ordered(left, comparison, bound))
        return all_of(events)

    def _bound_in_event(self, syntax: Syntax) -> Any:
        number = self.arithmetic(syntax)
        return read_token(syntax.first_token(), self.source, lambda _: self._constant(number))

    def _is_random(self, side: Syntax) -> bool:
        return side.rule == "count" or (
            side.rule == "use" and self._word(side.parts[0]) not in {**self.numbers, **self.bits}
        )

    def _numeric_states(self, side: Syntax) -> dict[tuple[str, Span], tuple[Any, ...]]:
        found = {
            (name, span): state_values(self.model.states[name])
            for name, span in self.expand(Syntax("term", side.parts))
        }
        for (name, _), values in found.items():
            if not values or any(isinstance(value, str) for value in values):
                hint = f"list the states: `{spell(name)} = {{worn, bad}}`" if values else _OF_A_UTILITY
                raise self.error(side, f"`{name}` has no states that are numbers", hint)
        return found

    def _ordered(self, side: Syntax, comparison: str, bound: Any) -> Event:
        tests = []
        for (name, span), values in self._numeric_states(side).items():
            passing = frozenset(place for place, value in enumerate(values) if compared(comparison, value, bound))
            if len(passing) in (0, len(values)):
                hint = f"change the number or the sign: `{name}` is from {min(values)} to {max(values)}"
                raise self.error(side, "this comparison comes out the same on every run", hint)
            tests.append(Test(name, span, passing, len(values)))
        return all_of(map(passes, tests))

    def _count(self, syntax: Syntax, comparison: str, bound: Any, written: Token, depth: int) -> Event:
        items = syntax.parts[1]
        self._require_parentheses(items.parts)
        members: list[Event] = []
        for item in items.parts:
            if item.rule == "test":
                members += (Event("is" if test.span.single else "each", test=test) for test in self.tests(item))
            else:
                members.append(self._event(item, depth + 1))
        self._refuse_observed(syntax, members)
        if not isinstance(bound, int | Fraction) or bound < 0 or bound.denominator > 1:
            raise self.error(
                written, f"`{spell_value(bound)}` is not a count", "compare with a whole number, such as 2"
            )
        number = read_token(written, self.source, lambda _: whole_number(str(bound), limits.OFFSET, "the count"))
        low, high = {
            "<": (0, number - 1),
            "<=": (0, number),
            ">": (number + 1, None),
            ">=": (number, None),
        }.get(comparison, (number, number))
        most = sum(member.test.span.length if member.operator == "each" and member.test else 1 for member in members)
        if low > most or high == -1 or (low == 0 and (high is None or high >= most)):
            hint = "change the number or the sign" + (f": the count is from 0 to {most:,}" if most < inf else "")
            raise self.error(written, "this comparison comes out the same on every run", hint)
        event = counting(members, low, high)
        return negated(event) if comparison == "!=" else event

    def _observed(self, token: Token, subscript: Token | None) -> Event:
        run = self.model.observed
        if run is None:
            raise self.error(token, "`@observed` needs a recorded run", "give one with --observed run.csv")
        span = self.span(subscript, max(limits.OFFSET, len(run.rows)))
        if subscript and not span.low_moves and span.low >= len(run.rows):
            message = f"`@observed{subscript}` lies wholly past the recorded run, so it would condition on nothing"
            raise self.error(subscript, message, f"the run has the slices 0 to {len(run.rows) - 1}")
        return recorded(span)

    def _operation(self, syntax: Syntax, operands: list[Event]) -> Event:
        signs = [part for part in syntax.parts if isinstance(part, Token)]
        for sign in signs:
            if sign in ("|", "+", "*"):
                hint = (
                    "in an event, write `or` and `&`; a single `|` is the conditioning bar, and stands outside brackets"
                )
                raise self.error(sign, f"`{sign}` does not join events", hint)
        if syntax.rule != "conjunction":
            self._refuse_observed(syntax, operands)
        if syntax.rule == "unary":
            return self._unary(syntax, operands[0])
        if operator_of(signs[0]) in _BINARY_TEMPORAL:
            event = self._until(syntax, *operands)
        else:
            self._require_parentheses(syntax.operands)
            event = _boolean(syntax.rule, operator_of(signs[0]), operands)
        return event

    def _unary(self, syntax: Syntax, event: Event) -> Event:
        for operator, low, high in prefixes(
            syntax.parts[0], syntax.parts[1] and self.worked_out(syntax.parts[1]), self.source
        ):
            if operator == "not":
                event = negated(event)
            elif operator == "G":
                event = always(event, low, high)
            else:
                event = eventually(event, low, low if operator == "X" else high)
        return event

    def _until(self, syntax: Syntax, left: Event, right: Event) -> Event:
        _, sign, bounds, _ = syntax.parts
        operator = operator_of(sign)
        low, high = (
            read_token(self.worked_out(bounds), self.source, partial(read_bounds, operator)) if bounds else (0, None)
        )
        if operator == "U":
            return until(left, right, low, high)
        if operator == "R":
            return negated(until(negated(left), negated(right)))
        if operator == "W":
            return negated(until(negated(right), all_of([negated(left), negated(right)])))
        return until(right, all_of([left, right]))

    def _refuse_observed(self, syntax: Syntax, operands: Sequence[Event]) -> None:
        if any(part.operator == "observed" for operand in operands for part in operand.conjuncts):
            raise self.error(syntax, "`@observed` cannot stand under this operator", "join it to the rest with a comma")

    def _require_parentheses(self, operands: Sequence[Syntax]) -> None:
        """A prefix at the very end, as in `a -> F b`, can be read in only one way."""
        for place, operand in enumerate(operands if len(operands) > 1 else ()):
            sign = _open_temporal(operand, prefix_too=place < len(operands) - 1)
            if sign:
                raise self.error(sign, f"it is not clear how far `{sign}` reaches", _PARENTHESES)


def _outside_atoms(syntax: Syntax) -> Iterator[Syntax]:
    waiting = [syntax]
    while waiting:
        yield (part := waiting.pop())
        waiting += () if part.rule in ("call", "textbook") else part.operands


def _boolean(rule: str, operator: str, operands: list[Event]) -> Event:
    if rule == "conjunction":
        return all_of(operands)
    if rule != "binary":
        return any_of(operands)
    if operator == "implies":
        return any_of([negated(operands[0]), operands[1]])
    differ = counting(operands, 1, 1)
    return differ if operator == "xor" else negated(differ)


def _open_temporal(syntax: Syntax, prefix_too: bool) -> Token | None:
    """A temporal operator at the right end of an operand, with no parenthesis round it."""
    while syntax.rule in ("unary", "binary", "conjunction", "disjunction", "alternatives"):
        sign = syntax.first_token()
        if syntax.rule == "binary" and operator_of(sign) in _BINARY_TEMPORAL:
            return sign
        if syntax.rule == "unary" and operator_of(sign) != "not" and prefix_too:
            return sign
        syntax = syntax.operands[-1]
    return None
