"""Giving a parsed specification its meaning on one model."""

import re

from lark import Token

from dbncheck.base import limits
from dbncheck.base.names import read_name, spell, unquoted
from dbncheck.base.parsing import position_of, read_token
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import digest, nearest, shorten
from dbncheck.model.formulas.expressions import literal
from dbncheck.model.template import Model
from dbncheck.spec.atom_binding import NAMES
from dbncheck.spec.atoms import Atom
from dbncheck.spec.comparisons import ComparisonBinder
from dbncheck.spec.formula import TEMPORAL, Formula, Property
from dbncheck.spec.operators import operator_of, prefixes
from dbncheck.spec.signs import is_number, truth_value, with_arithmetic
from dbncheck.spec.syntax import Specification

_RESERVED = r"[FGX]+|[URWMV]|x?or|and|not|let|for|in|except|dsep|reaches|indep|mi|prob|(?i:true|false)"
_LONGEST_EXPANDED = 10_000  # definitions that use each other can double a text on each line
_AS_ATOM = "ask for its probability, as in `prob(F A = yes) <= 0.01`"


class Binder(ComparisonBinder):
    """Binds the specifications of one call, in order. Each sees the `let` names of those before it."""

    def __init__(self, model: Model, *, quantities: bool = False) -> None:
        super().__init__(model, quantities=quantities)
        self.formulas: dict[str, Formula] = {}
        self._definitions: dict[str, str] = {}  # as text, with the names in it written out

    def expanded(self, text: str) -> str:
        """With each `let` name replaced by what it stands for. A state or a subscript is no such name."""
        if not self._definitions:
            return text

        def written_out(word: str) -> str:
            names = word.split("*")  # between formulas a star is "and", and elsewhere it makes a glob
            if all(name in self.formulas for name in names if name):
                return "*".join(self._definitions.get(name, name) for name in names)
            return self._definitions.get(unquoted(word), word)

        text = re.sub(NAMES, lambda found: written_out(found[1]) if found[1] else found[0], text)
        return text if len(text) <= _LONGEST_EXPANDED else f"({digest(text)})"

    def bind(self, specification: Specification) -> list[Property]:
        self.source, items = with_arithmetic(specification, self.numbers)
        properties: list[Property] = []
        defined: set[str] = set()
        labels: set[str] = set()
        for index, item in enumerate(items):
            if isinstance(item, Token):
                continue
            if item.rule == "definition":
                name, end = self._define(item.parts[0], item.parts[1], defined), items[index + 1]
                assert isinstance(end, Token)
                text = self.expanded(self.text(item.parts[0].end_pos, end.start_pos or 0).removeprefix("=").strip())
                self._definitions[name] = (
                    text if item.parts[1].rule in ("term", "call", "comparison", "group") else f"({text})"
                )
                continue
            label, _, _, colon, _ = item.parts
            before, after = colon or label, items[index + 1]  # the tokens between which the formula's text lies
            if before is None and index:
                before = items[index - 1]
            assert not isinstance(before, Syntax) and isinstance(after, Token)
            start = before.end_pos if before else 0
            properties += self._properties(item, start or 0, after.start_pos or 0, labels)
            if len(properties) > limits.PROPERTIES:
                raise self.error(item, f"more properties than the limit of {limits.PROPERTIES:,}", "split the file")
        return properties

    def _new_name(self, token: Token) -> str:
        name: str = read_token(token, self.source, read_name)
        if name in self.model.states:
            raise self.error(token, f"`{name}` is already a variable of the model", "choose another name")
        if name in self.model.parameters:
            raise self.error(token, f"`{name}` is a parameter of the model", "choose another name, or use --set")
        if re.fullmatch(_RESERVED, name):
            raise self.error(token, f"`{name}` is an operator or a keyword", "choose another name")
        return name

    def _define(self, token: Token, value: Syntax, defined: set[str]) -> str:
        name = self._new_name(token)
        if name in defined:
            raise self.error(token, f"`{name}` is defined twice", "remove or rename one of them")
        defined.add(name)
        self.bits.pop(name, None)
        if (bit := truth_value(value)) is not None:
            self.bits[name] = literal(bit)
        kinds = self.sets, self.events, self.formulas, self.numbers
        if value.rule in ("term", "difference"):
            kept: object = self.sets
            self.sets[name] = self.expand(value)
        elif is_number(value, self.numbers) and bit is None:
            kept = self.numbers
            self.numbers[name] = self.arithmetic(value)
        elif self.is_event(value):
            kept = self.events
            self.events[name] = self.conjunction([value])
        else:
            kept = self.formulas
            self.formulas[name] = self._formula(value, 0)
        for kind in kinds:  # an earlier file may have given the name another kind of meaning
            if kind is not kept:
                kind.pop(name, None)
        self.labels.discard(name)
        return name

    def _properties(self, syntax: Syntax, start: int, end: int, labels: set[str]) -> list[Property]:
        label, variable, members, _, body = syntax.parts
        position = position_of(syntax.first_token(), self.source)
        name = label and read_token(label, self.source, _read_label)
        if name in labels:
            raise self.error(label, f"two properties are named `{name}`", "rename one of them")
        labels.update([name] if name else [])
        if variable is None:
            text = self.text(start, end)
            return [Property(name or text, text, self._formula(body, 0), position, self.expanded(text))]
        bound, references = self._new_name(variable), self.expand(members)
        if bound in self.sets or bound in self.events or bound in self.formulas or bound in self.numbers:
            raise self.error(variable, f"`{bound}` is already defined by a `let`", "choose another name")
        if not references:
            raise self.error(members, "this `for` matches nothing, so it checks nothing", "give it a member")
        properties = []
        for member, span in references:
            self.sets[bound], self.member = {(member, span): None}, (bound, f"{spell(member)}{span}")
            text = self.text(start, end)
            own = f"{name}[{member}{span}]" if name else text
            properties.append(Property(own, text, self._formula(body, 0), position, self.expanded(text)))
        del self.sets[bound]
        self.member = None
        return properties

    def _formula(self, syntax: Syntax, depth: int) -> Formula:
        if depth > limits.NESTING:
            raise self.too_deep(syntax)
        while syntax.rule == "group":
            syntax = syntax.parts[0]
        parts = syntax.parts
        if syntax.rule == "constant" or truth_value(syntax) is not None:
            return Formula("true" if parts[0].lower() in ("1", "true") else "false")
        if syntax.rule != "count" and is_number(syntax, self.numbers):
            return Formula("atom", atom=self.number(syntax))
        if syntax.rule in ("call", "textbook"):
            return Formula("atom", atom=self.independence(syntax))
        if syntax.rule == "comparison" and not self.is_event(syntax):
            return Formula("atom", atom=self.comparison(syntax))
        if syntax.rule == "use":
            return self._use(syntax)
        if syntax.rule in ("test", "count", "comparison", "observed"):
            raise self.error(syntax, "this is an event, which is true on some runs and false on others", _AS_ATOM)
        operands = [self._formula(part, depth + 1) for part in syntax.operands]
        if syntax.rule == "unary":
            formula = operands[0]
            for operator, low, high in prefixes(parts[0], parts[1] and self.worked_out(parts[1]), self.source):
                formula = Formula(operator, formula, low=low, high=high)
        elif syntax.rule == "binary":
            if isinstance(parts[2], Token):
                raise self.error(parts[2], "only in an event does `U` take bounds", "write `(a U b) & F[0:n] b`")
            formula = Formula(operator_of(parts[1]), *operands)
        else:
            formula = Formula("and" if syntax.rule == "conjunction" else "or", *operands)
        if formula.temporal and formula.operator not in TEMPORAL:
            formula.stray = _stray_atom(syntax.operands, operands)
        if formula.depth > limits.NESTING:
            raise self.too_deep(syntax)
        return formula

    def _use(self, syntax: Syntax) -> Formula:
        token, subscript = syntax.parts
        name = read_token(token, self.source, read_name)
        if name in self.formulas:
            if subscript:
                raise self.error(subscript, "a formula takes no subscript", f"write `X[n] {name}` for a later time")
            return self.formulas[name]
        if name in self.events or name in self.labels:
            raise self.error(token, f"`{name}` is an event, which is true on some runs and false on others", _AS_ATOM)
        if name in self.model.states or name in self.sets:
            hint = f"use it inside an atom, such as `dsep({spell(name)}, B)`"
            raise self.error(token, f"`{name}` is a variable or a set, not a formula", hint)
        hint = nearest(name, self.formulas) if self.formulas else "define it first with `let`, or write an atom"
        raise self.error(token, f"unknown name `{shorten(name)}`", hint)


def _stray_atom(written: list[Syntax], operands: list[Formula]) -> Atom | None:
    """An atom about slice t that follows an operand with a temporal operator still open."""
    opened = False
    for syntax, operand in zip(written, operands, strict=True):
        if opened:
            for part in operand.outermost():
                if part.atom and part.atom.moves:
                    return part.atom
        opened = opened or _leaves_operator_open(syntax, operand)
    return None


def _leaves_operator_open(syntax: Syntax, formula: Formula) -> bool:
    """Whether an `F`, `G` or `X` stands here with no parenthesis round it. `X[0]` changes no time."""
    if syntax.rule not in ("unary", "binary", "conjunction", "disjunction"):
        return False
    if formula.operator in ("F", "G") or (formula.operator == "X" and formula.low):
        return True
    return any(map(_leaves_operator_open, syntax.operands, formula.operands, strict=False))


def _read_label(token: str) -> str:
    word = token[:-1].strip()
    return read_name(word) if word[0] == '"' else word
