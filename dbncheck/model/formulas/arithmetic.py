"""Giving arithmetic its meaning. Models and properties differ only in their operands."""

import re
from collections.abc import Callable, Container, Sequence
from fractions import Fraction

from dbncheck.base.errors import InputError
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import counted
from dbncheck.model.formulas.expressions import Expression, applied, expression, literal
from dbncheck.model.numbers import exact

ARITHMETIC = ("sum", "product", "signed", "power", "number")
FUNCTION_NAMES = ("exp", "log", "min", "max", "abs", "floor")


def read_number(text: str) -> Fraction:
    return exact(text[:-1].rstrip()) / 100 if text[-1] == "%" else exact(str(text))


def operation(syntax: Syntax, operand: Callable[[Syntax], Expression]) -> Expression:
    """For a rule in `ARITHMETIC`. A run of terms, or of factors, becomes one expression."""
    parts = syntax.parts
    match syntax.rule:
        case "number":
            return literal(read_number(parts[0]))
        case "signed":
            return operand(parts[1]) if parts[0].type != "MINUS" else _negative(operand(parts[1]))
        case "power":
            return applied("^", operand(parts[0]), operand(parts[2]))
    gathered = [operand(parts[0])]
    for sign, written in zip(parts[1::2], parts[2::2], strict=True):
        if sign.type in ("DIVIDE", "MODULO"):
            gathered = [applied("/" if sign.type == "DIVIDE" else "mod", joined("*", gathered), operand(written))]
        else:
            gathered.append(_negative(operand(written)) if sign.type == "MINUS" else operand(written))
    return joined("+" if syntax.rule == "sum" else "*", gathered)


def _negative(operand: Expression) -> Expression:
    return literal(-operand.label) if operand.operator == "literal" else applied("-", operand)


def joined(operator: str, operands: Sequence[Expression]) -> Expression:
    return operands[0] if len(operands) == 1 else expression(operator, operands)


def called(name: str, operands: Sequence[Expression]) -> Expression:
    """For one of the `FUNCTION_NAMES`."""
    if (len(operands) > 1) != (name in ("min", "max")):
        needed = "two or more" if len(operands) == 1 else "one"
        hint = "`log` is the natural logarithm; write log(x) / log(2) for another" if name == "log" else "correct it"
        raise InputError(f"`{name}` is given {counted(len(operands), 'value')}, and takes {needed}", hint)
    return expression(name, operands)


_AFTER_SLASHES = re.compile(
    r"(?m)[ \t)]*+//[ \t]*+(?:[0-9(]|(?:count|sum|exp|log|min|max|abs|floor)\(|\w*+\$"
    r"|(\w++)(?:'(?!\w)|\[|\.\w|[ \t]*+(?:$|[-+*/^),;}#]|(?:then|else|mod)\b)))"
)


def refuse_double_slash(source: Source, end: int, numbers: Callable[[], Container[str]]) -> None:
    """An operand ends at this offset. What follows is a comment, but in Python it would be a divisor."""
    found = _AFTER_SLASHES.match(source.text, end)
    if found and (found[1] is None or found[1] in numbers()):
        hint = "divide with `floor(n / 2)`, or start the comment with `#`"
        raise source.at(source.text.index("//", found.start())).error("`//` would start a comment here", hint)
