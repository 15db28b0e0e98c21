"""Writing an expression so that reading it back gives the same one."""

from collections.abc import Callable
from fractions import Fraction

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import quoted, spell
from dbncheck.model.formulas.expressions import (
    COMPARISONS,
    Expression,
    Literal,
    Parent,
    difference,
    expression,
    literal,
)
from dbncheck.model.formulas.identities import operands_first
from dbncheck.model.formulas.reals import Irrational, Rational
from dbncheck.model.numbers import spell_number

_IF, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _OPERAND = range(10)
_INFIX = {"or": (" or ", _OR), "and": (" & ", _AND), "*": (" * ", _PRODUCT), "/": (" / ", _PRODUCT)}
_INFIX |= {"mod": (" mod ", _PRODUCT)} | {sign: (f" {sign} ", _COMPARISON) for sign in COMPARISONS}
_LONGEST = 10_000  # parts
KEYWORDS = ("if", "then", "else", "for", "in", "mod", "or", "and", "not", "rest")


def spell_name(name: str) -> str:
    return quoted(name) if name in KEYWORDS else spell(name)


def spell_literal(value: Literal) -> str:
    return spell_name(value) if isinstance(value, str) else spell_number(Fraction(value))


def as_expression(number: Rational | Irrational) -> Expression:
    """The formula that made a number."""
    if not isinstance(number, Irrational):
        return literal(number)
    formulas: dict[int, Expression] = {}
    for part in operands_first(number):
        first, *others = (formulas.get(id(each)) or literal(each) for each in part.operands)
        if part.operator == "-":
            found = difference(first, others[0])
        else:
            found = expression(part.operator, [first, *others]) if part.operator != "rational" else first
        if found.depth > limits.NESTING // 3 or found.size > _LONGEST:
            raise InputError("the formula of an irrational number is too long to write", "round it in the model")
        formulas[id(part)] = found
    return formulas[id(number)]


def expression_text(whole: Expression, reference: Callable[[Parent], str] = lambda parent: spell(parent[0])) -> str:
    def text(part: Expression, least: int = _IF) -> str:
        own, level = _text(part, text, reference)
        return f"({own})" if level < least else own

    return text(whole)


def _text(part: Expression, text: Callable[..., str], reference: Callable[[Parent], str]) -> tuple[str, int]:
    """With the precedence of its outermost operator."""
    name, label, operands = part.operator, part.label, part.operands
    if name in _INFIX and operands:
        sign, level = _INFIX[name]
        first = text(operands[0], level + (level == _COMPARISON))
        return sign.join([first, *(text(each, level + 1) for each in operands[1:])]), level
    match name:
        case "literal":
            own = spell_literal(label)
            if isinstance(label, str):
                return own, _OPERAND
            if "/" in own:
                return own, _PRODUCT
            return own, _SIGNED if label < 0 else _OPERAND
        case "node":
            own = reference(label)
            return quoted(label[0]) + own[len(label[0]) :] if label[0] in KEYWORDS else own, _OPERAND
        case "parameter":
            return spell_name(label), _OPERAND
        case "rest":
            return "rest", _OPERAND
        case "and" | "or":
            return "0 = 0" if name == "and" else "0 = 1", _COMPARISON
        case "not":
            return "!" + text(operands[0], _OPERAND), _NOT
        case "in":
            return f"{text(operands[0], _SUM)} = {{{', '.join(map(text, operands[1:]))}}}", _COMPARISON
        case "+":
            terms = (
                f" - {text(each.operands[0], _PRODUCT)}" if each.operator == "-" else f" + {text(each, _PRODUCT)}"
                for each in operands[1:]
            )
            return text(operands[0], _PRODUCT) + "".join(terms), _SUM
        case "-":
            return "-" + text(operands[0], _POWER), _SIGNED
        case "^":
            return f"{text(operands[0], _OPERAND)}^{text(operands[1], _OPERAND)}", _POWER
        case "if":
            cases = zip(operands[:-1:2], operands[1::2], strict=True)
            return "".join(f"if {text(a, _OR)} then {text(b, _OR)} else " for a, b in cases) + text(operands[-1]), _IF
        case "distribution":
            pairs = zip(operands[::2], operands[1::2], strict=True)
            return "{" + ", ".join(f"{text(key, _OR)}: {text(value)}" for key, value in pairs) + "}", _OPERAND
        case "unknown":
            return f"[{text(operands[0])}, {text(operands[1])}]", _OPERAND
        case "lookup":
            headings = [spell_name(label.data.columns[column]) for column in (label.column, *label.keys)]
            keys = ", ".join(f"{key} = {text(value)}" for key, value in zip(headings[1:], operands, strict=True))
            return f"{spell_name(label.data.name)}.{headings[0]}" + (f"({keys})" if keys else ""), _OPERAND
    return (f"{name}({', '.join(map(text, operands))})" if operands else "0"), _OPERAND


def meaning_text(whole: Expression) -> str:
    """With what its parameters and lookups stand for. It is for comparing, and is the same in every run."""
    parts = list(whole.parts())
    definitions = [(part.label, expression_text(part.operands[0])) for part in parts if part.operator == "parameter"]
    data = [(part.label.data.columns, part.label.data.rows) for part in parts if part.operator == "lookup"]
    return ascii((expression_text(whole, str), definitions, data))
