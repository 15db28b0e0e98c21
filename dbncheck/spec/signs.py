"""`+`, `*` and `^` are logical operators in Spot's syntax. Next to a number or a quantity, a reader sees arithmetic."""

from lark import Token

from dbncheck.spec.syntax import Syntax

_INFIX = ("binary", "conjunction", "disjunction", "alternatives")


def arithmetic_sign(operation: Syntax) -> Token | None:
    """The first of its own signs that stands next to a number or a quantity."""
    if operation.rule not in _INFIX:
        return None
    signs = [part for part in operation.parts if isinstance(part, Token) and part.type != "BOUNDS"]
    for left, sign, right in zip(operation.operands, signs, operation.operands[1:], strict=False):
        if sign in ("+", "*", "^") and (_ends_in_a_number(left) or _starts_with_a_number(right)):
            return sign
    return None


def _ends_in_a_number(syntax: Syntax) -> bool:
    while syntax.rule in (*_INFIX, "unary"):
        syntax = syntax.operands[-1]
    return _is_numeric(syntax)


def _starts_with_a_number(syntax: Syntax) -> bool:
    while syntax.rule in _INFIX:
        syntax = syntax.operands[0]
    return _is_numeric(syntax)


def _is_numeric(leaf: Syntax) -> bool:
    """Whether it has a number or a quantity at both ends. A comparison in parentheses has not, but `(1)` has."""
    inner = leaf
    while inner.rule == "group":
        inner = inner.parts[0]
    if inner.rule == "constant":
        return bool(inner.parts[0].isdigit())
    if leaf.rule == "atom":
        return bool(leaf.parts[1] or leaf.parts[0].parts[0].type == "OF_EVENT")
    return leaf.rule == "count"
