"""Giving a model's formulas their meanings.

Each part is read as what its place calls for: a condition, a number, a value that may also be a state, or an outcome
that may also be a distribution. A name is a state only where one can stand.
"""

import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise

from lark import Token

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, unquoted
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.arithmetic import (
    ARITHMETIC,
    FUNCTION_NAMES,
    called,
    joined,
    operation,
    refuse_double_slash,
)
from dbncheck.model.formulas.data import Lookup
from dbncheck.model.formulas.evaluation import constant, spell_value, state_values
from dbncheck.model.formulas.expressions import REST, Expression, applied, expression, literal, node
from dbncheck.model.formulas.globs import Globs
from dbncheck.model.formulas.names import NameBinder
from dbncheck.model.formulas.reals import Undecided, Undefined
from dbncheck.model.formulas.scopes import Scope

StateNames = tuple[str, ...]
_Reading = Callable[[Syntax, Scope], Expression]

CONDITIONS = ("disjunction", "conjunction", "negation", "comparison")
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
TRUE, FALSE = expression("and"), expression("or")


class FormulaBinder(NameBinder):
    def __init__(
        self,
        source: Source,
        states: Mapping[str, StateNames],
        statics: Container[str] = (),
        parameters: Mapping[str, Expression] | None = None,
    ) -> None:
        super().__init__(source, states, parameters)
        self._statics, self._depth, self._has_slashes = statics, 0, "//" in source.text
        self._globs = Globs(self)
        self._aggregates: dict[object, Expression] = {}
        self._all_states: set[str] = set()
        self._counted = 0  # variables, whose states those are

    def bound(self, reading: _Reading, syntax: Syntax, scope: Scope) -> Expression:
        """A whole formula, within the limits."""
        self._depth = 0
        found = reading(syntax, scope)
        if found.depth > limits.NESTING:
            raise self._too_deep(syntax)
        if found.size > limits.FORMULA_PARTS:
            message = f"written out, this formula has more parts than the limit of {limits.FORMULA_PARTS:,}"
            raise self.error(syntax, message, "give a part of it a variable of its own")
        return found

    def definition(self, name: str, syntax: Syntax, scope: Scope) -> Expression:
        """Of a parameter: a number, or a range."""
        if syntax.rule == "interval":
            return expression("unknown", [self.bound(self.number, end, scope) for end in syntax.operands], name)
        return self.bound(self.number, syntax, scope)

    def refuse_double_slash(self, syntax: Syntax, scope: Scope) -> None:
        if self._has_slashes:
            for token in syntax.tokens():
                if token.type in ("NAME", "NUMBER", "PRIME", "SUBSCRIPT"):
                    self.refuse_slashes_after(token.end_pos or 0, scope)

    def refuse_slashes_after(self, end: int, scope: Scope) -> None:
        refuse_double_slash(
            self.source, end, lambda: {*self.parameters, *self.data, *scope.loops, *scope.lets, *self.states}
        )

    def _too_deep(self, syntax: Syntax) -> InputError:
        message = f"with its parameters, the formula is nested deeper than the limit of {limits.NESTING}"
        return self.error(syntax, message, "give a part of it a variable of its own")

    def inside(self, reading: _Reading, scope: Scope, syntax: Syntax) -> Expression:
        self._depth += 1
        if self._depth > limits.NESTING // 2:
            message = f"the formula has more operators inside each other than the limit of {limits.NESTING // 2}"
            raise self.error(syntax, message, "give a part of it a variable of its own")
        try:
            return reading(syntax, scope)
        finally:
            self._depth -= 1

    def condition(self, syntax: Syntax, scope: Scope) -> Expression:
        syntax = _ungrouped(syntax)
        match syntax.rule:
            case "disjunction" | "conjunction":
                return self._connected(syntax, scope)
            case "negation":
                inner = self.inside(self.condition, scope, syntax.parts[1])
                return FALSE if inner is TRUE else TRUE if inner is FALSE else applied("not", inner)
            case "comparison":
                sides = pairwise(syntax.parts[::2])
                links = zip(syntax.parts[1::2], sides, strict=True)
                found = joined("and", [self._compared(sign, *pair, scope) for sign, pair in links])
                return self._settled(found, syntax, scope)
            case "conditional":
                return self._cases(syntax, scope, self.condition)
            case "mention" if self._is_let(syntax, scope):
                return self._abbreviated(syntax, scope, self.condition, "condition")
        raise self.error(syntax, "a condition must stand here", "compare it with a state or a number, as in `A = yes`")

    def _settled(self, found: Expression, syntax: Syntax, scope: Scope) -> Expression:
        """A test of a loop's value is made at once, so that a branch that is not taken may name `X_0`."""
        if found.parents or not (scope.loops and _mentions(syntax, scope.loops)) or found.names_of("unknown"):
            return found
        try:
            return TRUE if self.shape(found) else FALSE
        except InputError as fault:
            raise self.placed(syntax, fault) from None

    def _connected(self, syntax: Syntax, scope: Scope) -> Expression:
        operator, deciding = ("or", TRUE) if syntax.rule == "disjunction" else ("and", FALSE)
        operands: list[Expression] = []
        for written in syntax.parts[::2]:
            operand = self.inside(self.condition, scope, written)
            if operand is deciding:
                return joined(operator, [*operands, deciding])
            operands += operand.operands if operand.operator == operator else [operand]
        return joined(operator, operands)

    def _compared(self, sign: Token, left: Syntax, right: Syntax, scope: Scope) -> Expression:
        comparison = _SPELLINGS.get(sign, str(sign))
        if comparison not in ("=", "!="):
            return applied(comparison, *(self.inside(self.number, scope, side) for side in (left, right)))
        if _ungrouped(left).rule == "braces" or not self._variable_of(left, scope):
            left, right = (left, right) if _ungrouped(right).rule == "braces" else (right, left)
        name, right = self._variable_of(left, scope), _ungrouped(right)
        read = partial(self.value, states=self.states[name] if name else None)
        subject = self.inside(self.value, scope, left)
        members = [self._member(each) for each in right.operands] if right.rule == "braces" else [right]
        values = [self.inside(read, scope, member) for member in members]
        if name and self.states[name]:
            values = [self._as_state(*pair, name) for pair in zip(values, members, strict=True)]
            for value, member in zip(values, members, strict=True):
                self._check_compared(name, _ungrouped(left), value, member)
        elif _is_numeric(subject) or any(map(_is_numeric, values)):
            for side in (left, *members):
                self.inside(self.number, scope, side)
        if len(values) == 1:
            return applied(comparison, subject, values[0])
        found = applied("in", subject, *values)
        return found if comparison == "=" else applied("not", found)

    def _check_compared(self, name: str, subject: Syntax, value: Expression, syntax: Syntax) -> None:
        """Each of two variables may be a state of the other. A constant may be worked out from parameters."""
        if value.operator == "node" and subject.parts[0] == name:
            self._require_one_reading(subject, name, "a variable", self.states[value.label[0]])
        elif not value.parents and value.operator != "literal" and not value.names_of("unknown"):
            with suppress(Undefined, Undecided):  # that counts only if this comparison is made
                if (own := constant(value)) not in state_values(self.states[name]):
                    message = f"this is {spell_value(own)}, which is no state of `{name}`"
                    raise self.error(syntax, message, nearest("", self.states[name]))

    def _member(self, member: Syntax) -> Syntax:
        if len(member.parts) > 1:
            raise self.error(member, "a distribution cannot be compared", "give it a variable of its own")
        inner: Syntax = member.parts[0]
        return inner

    def _variable_of(self, syntax: Syntax, scope: Scope) -> str | None:
        """The variable that a part is, if it is just one."""
        syntax = _ungrouped(syntax)
        while syntax.rule == "mention" and self._is_let(syntax, scope):
            let = scope.lets[self.name(syntax.parts[0], scope)]
            syntax, scope = _ungrouped(let.syntax), let.scope
        if syntax.rule != "mention":
            return None
        name = self._mentioned(syntax.parts[0], scope)
        return name if name in self.states else None

    def _as_state(self, value: Expression, syntax: Syntax, name: str) -> Expression:
        """Refuses a constant that the variable can never be, and another variable that it can never equal."""
        states = self.states[name]
        values = state_values(states)
        if value.operator == "node" and (others := self.states[value.label[0]]):
            if set(values).isdisjoint(state_values(others)):
                raise self.error(syntax, f"`{name}` and `{value.label[0]}` share no state", "compare each with a state")
        elif value.operator == "literal" and value.label not in values:
            text = spell_value(value.label)
            if text not in states:
                raise self.error(syntax, f"`{name}` has no state `{text}`", nearest(text, states))
            return literal(values[states.index(text)])
        elif _is_numeric(value) and all(isinstance(each, str) for each in values):
            raise self.error(syntax, f"the states of `{name}` are names, and this is a number", nearest("", states))
        return value

    def number(self, syntax: Syntax, scope: Scope) -> Expression:
        syntax = _ungrouped(syntax)
        try:
            if syntax.rule in ARITHMETIC:
                return operation(syntax, partial(self.inside, self.number, scope))
            if syntax.rule == "call":
                return self.call(syntax, scope)
        except InputError as fault:
            raise fault if fault.line else self.placed(syntax, fault) from None
        match syntax.rule:
            case "conditional":
                return self._cases(syntax, scope, self.number)
            case "lookup":
                return self.lookup(syntax, scope, is_number=True)
            case "mention" if self._is_let(syntax, scope):
                return self._abbreviated(syntax, scope, self.number, "number")
            case "mention":
                return self._numeric(self._mention(syntax, scope, ()), syntax)
        raise self._misplaced(syntax, "a number")

    def _numeric(self, found: Expression, syntax: Syntax) -> Expression:
        if found.operator == "literal" and isinstance(found.label, str):
            raise self.error(syntax, f"`{shorten(found.label)}` is no number", "compare it with `=`")
        if found.operator == "node":
            name = found.label[0]
            if named := [each for each in state_values(self.states.get(name, ())) if isinstance(each, str)]:
                hint = (
                    f"write `{name} = {named[0]}` or `{name} = {{a, b}}`; or declare numbers, as in `{name} {{0..5}}`"
                )
                raise self.error(syntax, f"the state `{named[0]}` of `{name}` is a name, with no order or size", hint)
        return found

    def _misplaced(self, syntax: Syntax, wanted: str) -> InputError:
        if syntax.rule in CONDITIONS:
            hint = "write `if CONDITION then a else b`, or `count(CONDITION)`"
            return self.error(syntax, f"{wanted} must stand here, and this is a condition", hint)
        hint = "a distribution is a whole result, as in `X := {a: 0.1, b: rest}`; a range is a whole `param`"
        return self.error(syntax, f"{wanted} must stand here", hint)

    def value(self, syntax: Syntax, scope: Scope, states: StateNames | None = None) -> Expression:
        """A number, or one of these states. With None, it may be a state of any variable."""
        syntax = _ungrouped(syntax)
        match syntax.rule:
            case "conditional":
                return self._cases(syntax, scope, partial(self.value, states=states))
            case "lookup":
                return self.lookup(syntax, scope, is_number=False)
            case "mention" if self._is_let(syntax, scope):
                return self._abbreviated(syntax, scope, partial(self.value, states=states), "value", states)
            case "mention":
                return self._mention(syntax, scope, states)
            case "call" | "sum" | "product" | "signed" | "power" | "number":
                return self.number(syntax, scope)
        raise self._misplaced(syntax, "a state or a number")

    def outcome(self, syntax: Syntax, scope: Scope, name: str | None) -> Expression:
        """What a formula yields for a variable that has states. With None, for any."""
        syntax = _ungrouped(syntax)
        reading = partial(self.outcome, name=name)
        if syntax.rule == "conditional":
            return self._cases(syntax, scope, reading)
        if syntax.rule == "braces":
            return self._distribution(syntax, scope, name)
        if syntax.rule == "mention" and self._is_let(syntax, scope):
            return self._abbreviated(syntax, scope, reading, "outcome", name and self.states[name])
        return self._key(syntax, scope, name)

    def _key(self, syntax: Syntax, scope: Scope, name: str | None) -> Expression:
        found = self.value(syntax, scope, self.states[name] if name else None)
        return self._as_state(found, syntax, name) if name else found

    def _distribution(self, syntax: Syntax, scope: Scope, name: str | None) -> Expression:
        """A constant key is given once, unless a loop makes it."""
        entries: dict[object, tuple[Expression, list[Expression]]] = {}
        written: set[Expression] = set()
        for place, member in enumerate(syntax.operands):
            if len(member.parts) < 2:
                raise self.error(member, "this state has no probability", "write `{a: 0.1, b: rest}`")
            key = self.inside(partial(self._key, name=name), scope, member.parts[0])
            if key.operator == "literal" and not (scope.loops and _mentions(member.parts[0], scope.loops)):
                if key in written:
                    raise self.error(member, f"`{spell_value(key.label)}` is given twice", "add up its probabilities")
                written.add(key)
            _, terms = entries.setdefault(key if key.operator == "literal" else place, (key, []))
            terms.append(self.probability(member.parts[1], scope))
        if sum(terms.count(REST) for _, terms in entries.values()) > 1:
            raise self.error(syntax, "`rest` stands twice in this distribution", "give one of them a number")
        pairs = ((key, REST if REST in terms else joined("+", terms)) for key, terms in entries.values())
        return expression("distribution", chain.from_iterable(pairs))

    def probability(self, syntax: Syntax, scope: Scope) -> Expression:
        if syntax.rule == "mention" and syntax.parts == ["rest", None]:
            if "rest" in self.states:
                raise self.error(
                    syntax, "`rest` could be the keyword or the variable", 'for the variable, write "rest"'
                )
            return REST
        return self.inside(self.number, scope, syntax)

    def _cases(self, syntax: Syntax, scope: Scope, reading: _Reading) -> Expression:
        operands: list[Expression] = []
        while syntax.rule == "conditional":
            _, written, result, syntax = syntax.parts
            condition = self.inside(self.condition, scope, written)
            if condition is TRUE:
                syntax = result
            elif condition is not FALSE:
                operands += condition, self.inside(reading, scope, result)
        return joined("if", [*operands, self.inside(reading, scope, syntax)])

    def _is_let(self, mention: Syntax, scope: Scope) -> bool:
        return bool(scope.lets) and mention.parts[0].type != "GLOB" and self.name(mention.parts[0], scope) in scope.lets

    def _abbreviated(
        self, mention: Syntax, scope: Scope, reading: _Reading, kind: str, states: StateNames | str | None = None
    ) -> Expression:
        name = self.name(mention.parts[0], scope)
        self._require_one_reading(mention, name, "an abbreviation", states or ())
        let, key = scope.lets[name], (kind, states, scope.timing)
        if key not in let.meanings:
            let.meanings[key] = self.inside(reading, let.scope._replace(timing=scope.timing), let.syntax)
        return let.meanings[key]

    def _require_one_reading(self, mention: Syntax, name: str, kind: str, states: Container[str]) -> None:
        if mention.parts[1] and kind != "a variable":
            raise self.error(mention, f"`{name}` is {kind}, which takes no prime or subscript", f"write `{name}`")
        if name in states and not mention.parts[1]:
            raise self.error(mention, f"`{name}` could be the state or {kind}", "rename one of them")

    def _mentioned(self, token: Token, scope: Scope) -> str:
        if token.type != "GLOB":
            return self.name(token, scope)
        if token not in scope.members:
            hint = "write it inside `count(...)` or `sum(...)`; for a product, put spaces round `*`; a power is `x^2`"
            raise self.error(token, f"the glob `{token}` cannot stand here", hint)
        return scope.members[token]

    def _mention(self, syntax: Syntax, scope: Scope, states: StateNames | None) -> Expression:
        token, mark = syntax.parts
        name = self._mentioned(token, scope)
        if name in self.states:
            self._require_one_reading(syntax, name, "a variable", states or ())
            if scope.timing is None:
                raise self.error(token, f"the variable `{name}` cannot stand here", "use numbers and parameters")
            try:
                return node(
                    (name, scope.timing.lag(token, mark, name in self._statics, lambda text: self.whole(text, scope)))
                )
            except InputError as fault:
                raise self.placed(token, fault) from None
        if name in scope.loops:
            self._require_one_reading(syntax, name, "a loop's value", states or ())
            return literal(scope.loops[name])
        if name in self.parameters:
            self._require_one_reading(syntax, name, "a parameter", states or ())
            return self.parameters[name]
        if not mark and name in (self._any_state() if states is None else states):
            return literal(name if states is None else state_values(states)[states.index(name)])
        raise self._unknown(token, name, scope, states)

    def _any_state(self) -> set[str]:
        if self._counted != len(self.states):
            self._all_states, self._counted = set().union(*set(self.states.values())), len(self.states)
        return self._all_states

    def _unknown(self, token: Token, name: str, scope: Scope, states: StateNames | None) -> InputError:
        if name == "rest":
            return self.error(token, "`rest` is a whole probability", "write it alone, as in `{a: 0.1, b: rest}`")
        if name in self._any_state():
            hint = nearest(name, states) if states else "compare a variable with it, as in `A = yes`"
            return self.error(token, f"the state `{shorten(name)}` cannot stand here", hint)
        if name == "e":
            return self.error(token, "unknown name `e`", "write `exp(x)` for e^x")
        known = [*(states or ()), *scope.loops, *scope.lets, *self.parameters, *(self.states if scope.timing else ())]
        hint = nearest(name, known) if scope.timing else f"declare it above this line; {nearest(name, known)}"
        return self.error(token, f"unknown name `{shorten(name)}`", hint if known else "declare it above with `param`")

    def lookup(self, syntax: Syntax, scope: Scope, *, is_number: bool) -> Expression:
        table, column, *_ = syntax.parts
        if (data := self.data.get(self.name(table, scope))) is None:
            hint = nearest(table, self.data) if self.data else 'declare it first, as in `data life = "life.csv"`'
            raise self.error(table, f"unknown data table `{table}`", hint)
        try:
            keys = tuple(data.column(self.name(key.parts[0], scope)) for key in syntax.operands)
            found = Lookup(data, data.column(self.name(column, scope)), keys, is_number)
        except InputError as fault:
            raise self.placed(column, fault) from None
        pairs = zip(keys, syntax.operands, strict=True)
        values = [self.inside(partial(self.value, states=data.texts(key)), scope, own.parts[1]) for key, own in pairs]
        return expression("lookup", values, found)

    def call(self, syntax: Syntax, scope: Scope) -> Expression:
        name, arguments = str(syntax.parts[0]), syntax.operands
        if name in ("count", "sum"):
            return self._aggregate(syntax, scope)
        if name not in FUNCTION_NAMES:
            hint = nearest(name, [*FUNCTION_NAMES, "count", "sum"]) if name != "sqrt" else "write `x^0.5`"
            raise InputError(f"unknown function `{shorten(name)}`", hint)
        if any(len(argument.parts) > 1 for argument in arguments):
            raise InputError(f"`{name}` takes no loop", "only `count` and `sum` do")
        return called(name, [self.inside(self.number, scope, argument.parts[0]) for argument in arguments])

    def _aggregate(self, syntax: Syntax, scope: Scope) -> Expression:
        """One that is the same in each pass of a loop is worked out once."""
        is_shared = not _mentions(syntax, {*scope.loops, *scope.lets})
        key = id(syntax), scope.timing
        if is_shared and key in self._aggregates:
            return self._aggregates[key]
        counts = syntax.parts[0] == "count"
        reading, inner = self.condition if counts else self.number, scope._replace(members={})
        terms = [
            self.inside(reading, own, argument.parts[0])
            for argument in syntax.operands
            for own in self._globs.terms(argument, argument.parts[1:], inner)
        ]
        found = expression("count", terms) if counts else joined("+", terms or [literal(0)])
        if is_shared and scope.timing:
            self._aggregates[key] = found
        return found


def _ungrouped(syntax: Syntax) -> Syntax:
    while syntax.rule == "group":
        syntax = syntax.parts[1]
    return syntax


def _is_numeric(found: Expression) -> bool:
    """Whether it is surely a number."""
    if found.operator == "literal":
        return not isinstance(found.label, str)
    return found.operator not in ("node", "lookup", "if")


def _mentions(syntax: Syntax, names: Container[str]) -> bool:
    """Whether it may use one of these names, also in a subscript or through a `$`."""
    return any(
        "$" in token or any(normal(word) in names for word in (unquoted(token), *re.findall(r"\w+", token)))
        for token in syntax.tokens()
    )
