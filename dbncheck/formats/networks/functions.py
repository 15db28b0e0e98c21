"""The arithmetic in other tools' files, as our own expressions."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from dbncheck.base.errors import InputError
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import shorten
from dbncheck.model.formulas.arithmetic import FUNCTION_NAMES, called, joined
from dbncheck.model.formulas.binding import FormulaBinder
from dbncheck.model.formulas.expressions import Expression, applied, difference, literal
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.formulas.syntax import parse_formula


def _tanh(x: Expression) -> Expression:
    rising = applied("+", applied("exp", applied("*", literal(2), x)), literal(1))
    return difference(literal(1), applied("/", literal(2), rising))


_IN_OUR_TERMS: dict[str, Callable[..., Expression]] = {
    "pow": lambda base, exponent: applied("^", base, exponent),
    "sqrt": lambda x: applied("^", x, applied("/", literal(1), literal(2))),
    "ln": lambda x: applied("log", x),
    "log10": lambda x: applied("/", applied("log", x), applied("log", literal(10))),
    "log2": lambda x: applied("/", applied("log", x), applied("log", literal(2))),
    "tanh": _tanh,
}


def foreign_formula(text: str, operands: Mapping[str, Expression], functions: Collection[str]) -> Expression:
    """`operands` are by their spellings in the text.

    `functions` are those of the tool that are known, in lower case.
    """
    spellings = sorted(operands, key=len, reverse=True)
    pattern = "|".join([*(rf"(?<![\w.]){re.escape(each)}(?![\w(])" for each in spellings), "(?!)"])
    ours = re.sub(pattern, lambda found: f" operand{spellings.index(found[0])} ", text)
    if re.search(r'[%"$\[{#]|\b(?:mod|then|for)\b', ours) or re.search(r"\boperand[0-9]", text):
        raise InputError(f"`{shorten(text)}` has a name or a sign that is not known")
    named = {f"operand{place}": operands[each] for place, each in enumerate(spellings)}
    binder = _Binder(named, functions)
    return binder.bound(binder.number, parse_formula(" ".join(ours.split())), Scope())


class _Binder(FormulaBinder):
    def __init__(self, operands: Mapping[str, Expression], functions: Collection[str]) -> None:
        super().__init__(Source(""), {}, parameters=operands)
        self._functions = functions

    def number(self, syntax: Syntax, scope: Scope) -> Expression:
        is_unclear = syntax.rule in ("signed", "power") and syntax.parts[-1].rule == "power"
        if is_unclear:
            raise InputError("tools differ on `-a^b` and on `a^b^c`")
        return super().number(syntax, scope)

    def call(self, syntax: Syntax, scope: Scope) -> Expression:
        name, arguments = syntax.parts[0].lower(), [argument.parts[0] for argument in syntax.operands]
        if name not in self._functions:
            raise InputError(f"the function `{shorten(syntax.parts[0])}` is not known")
        if name == "if" and len(arguments) == 3:
            if _has_a_chain(arguments[0]):
                raise InputError("tools differ on `a < b < c`")
            return self.number(Syntax("conditional", [syntax.parts[0], *arguments]), scope)
        operands = [self.inside(self.number, scope, argument) for argument in arguments]
        if name in FUNCTION_NAMES:
            return called(name, operands)
        if name == "if" or len(operands) != 1 + (name == "pow"):
            raise InputError(f"`{syntax.parts[0]}` has too many values, or too few")
        return _IN_OUR_TERMS[name](*operands)


def _has_a_chain(syntax: Syntax) -> bool:
    parts = [syntax]
    for part in parts:
        parts += part.operands
    return any(part.rule == "comparison" and len(part.operands) > 2 for part in parts)


def reading_all(formula: Expression, nodes: Iterable[Expression]) -> Expression:
    """The same value, with each of these nodes for a parent: a file may draw an arc that its formula ignores."""
    ignored = [applied("*", literal(0), each) for each in nodes if each.label not in formula.parents]
    return joined("+", [formula, *ignored])
