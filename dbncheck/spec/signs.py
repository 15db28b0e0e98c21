"""`+`, `*` and `^` are logical operators in Spot's syntax, but arithmetic next to a number or a quantity.

The two readings differ in precedence, and only the model and the definitions say which names are numbers. So a text is
first parsed as logic. If any sign then stands next to a number, it is parsed again with those signs marked.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise

from lark import Token

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, unquoted
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.model.formulas.arithmetic import ARITHMETIC
from dbncheck.spec.syntax import Specification, parse_specification

_INFIX = ("binary", "conjunction", "disjunction", "alternatives")
MARKS = {"+": "\x01", "*": "\x02", "^": "\x03", "=": "\x04"}


def with_arithmetic(specification: Specification, numbers: Collection[str]) -> Specification:
    """`numbers` are the names that are known to be numbers before this text."""
    source, items = specification
    known = set(numbers)
    names, offsets = _Numbers(known), list[int]()
    for item in (item for item in items if isinstance(item, Syntax)):
        offsets += names.arithmetic_signs(item)
        if item.rule == "definition":
            is_new = names.is_number(item.parts[1]) and truth_value(item.parts[1]) is None
            (known.add if is_new else known.discard)(_name(item.parts[0]))
    if not offsets:
        return specification
    letters = list(source.text)
    for offset in offsets:
        letters[offset] = " " if letters[offset - 1] == MARKS["="] else MARKS[letters[offset]]
    try:
        again = parse_specification(Source(source.name, "".join(letters))).items
    except InputError as fault:
        hint = "next to a number or a quantity, `+`, `*` and `^` are arithmetic; for logic, write `or`, `&` or `xor`"
        message = fault.message.translate({ord(mark): sign for sign, mark in MARKS.items()})
        raise source.error(message, hint, fault.line, fault.column) from None
    kept = {end.start_pos for item, end in pairwise(items) if isinstance(item, Syntax) and isinstance(end, Token)}
    pairs = zip(again, [*again[1:], None], strict=True)
    return Specification(
        source, [item for item, end in pairs if isinstance(item, Token) or getattr(end, "start_pos", 0) in kept]
    )


def is_number(syntax: Syntax, numbers: Collection[str]) -> bool:
    """For a text whose arithmetic signs are marked."""
    while syntax.rule == "group":
        syntax = syntax.parts[0]
    return syntax.rule not in _INFIX and _Numbers(numbers).is_number(syntax)


def truth_value(syntax: Syntax) -> int | None:
    """Of `0` or `1`, which are also false and true. A name for one makes no sign arithmetic by itself."""
    while syntax.rule == "group":
        syntax = syntax.parts[0]
    return int(syntax.parts[0]) if syntax.rule == "number" and syntax.parts[0] in ("0", "1") else None


def _name(token: Token) -> str:
    return normal(unquoted(str(token)))


class _Numbers:
    """Knows the names that stand for numbers."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def arithmetic_signs(self, statement: Syntax) -> Iterator[int]:
        """Their offsets in the text."""
        waiting = [statement]
        while waiting:
            syntax = waiting.pop()
            waiting += (operands := syntax.operands)
            if self._is_equation(syntax):
                for token in (syntax.parts[0].parts[0], syntax.parts[1]):
                    yield from (token.start_pos + place for place, sign in enumerate(token) if sign in "*=")
            elif syntax.rule in _INFIX:
                for left, sign, right in zip(operands, _signs(syntax), operands[1:], strict=False):
                    if sign in ("+", "*", "^") and (self._ends_in_one(left) or self._starts_with_one(right)):
                        yield sign.start_pos or 0

    def is_number(self, syntax: Syntax) -> bool:
        """Whether it is a number or a quantity, and no comparison."""
        waiting, found = [syntax], False
        while waiting:
            part = waiting.pop()
            if part.rule == "group" or (part.rule in _INFIX and all(sign in ("+", "*", "^") for sign in _signs(part))):
                waiting += part.operands
            elif part.rule == "use":
                found = found or _name(part.parts[0]) in self._names
            elif is_quantity(part) or part.rule in (*ARITHMETIC, "function", "count"):
                found = True
            else:
                return False
        return found

    def _is_equation(self, syntax: Syntax) -> bool:
        """Whether it was taken for a test of a variable, as `ratio = 1` is."""
        if syntax.rule != "test" or syntax.parts[1] not in ("=", "==") or syntax.parts[0].rule != "term":
            return False
        subject = syntax.parts[0].parts[0]
        factors = [] if isinstance(subject, Syntax) else [subject] if subject[0] == '"' else subject.split("*")
        return bool(factors) and all(_name(factor) in self._names or factor.isdigit() for factor in factors)

    def _ends_in_one(self, syntax: Syntax) -> bool:
        while syntax.rule in (*_INFIX, "unary"):
            syntax = syntax.operands[-1]
        return self._is_numeric(syntax)

    def _starts_with_one(self, syntax: Syntax) -> bool:
        while syntax.rule in _INFIX:
            syntax = syntax.operands[0]
        return self._is_numeric(syntax)

    def _is_numeric(self, leaf: Syntax) -> bool:
        """Whether it has a number at both ends. A comparison in parentheses has not, but `(1)` has."""
        return leaf.rule == "comparison" or self._is_equation(leaf) or self.is_number(leaf)


def _signs(operation: Syntax) -> list[Token]:
    return [part for part in operation.parts if isinstance(part, Token) and part.type != "BOUNDS"]


def is_quantity(syntax: Syntax) -> bool:
    return syntax.rule == "call" and (syntax.parts[0].type == "OF_EVENT" or syntax.parts[0][0] in "mM")
