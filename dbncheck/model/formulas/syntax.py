"""Parsing formulas: what a model's parser needs for them, and a parser for one that stands alone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lark import Token
from lark.lark import PostLex

from dbncheck.base.errors import InputError
from dbncheck.base.parsing import Language
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax, as_trees
from dbncheck.base.text import shorten

RULES = (
    "interval span conditional disjunction conjunction negation comparison sum product signed power number mention "
    "group call argument loop lookup key braces member"
)
WORDS = {
    "NUMBER": "a value",
    "PLUS": "an operator",
    "_THEN": "`then`",
    "_ELSE": "`else`",
    "_END_PARENTHESIS": "`)`",
    "_END_INTERVAL": "`]`",
    "_EQUALS": "`=`",
    "_DOTS": "`..`",
}
HINTS = (
    (r"(?:[-+*/^&!<>=]|\b(?:or|and|mod))\s*(?:\0\s*if\b|if\s*\0)", "put an `if` that is an operand in parentheses"),
    (r"(?i:\b(?:if|then|else)\s*\0|\0\s*(?:then|else)\b)", "write `if A = yes then x else y`, in lower case"),
    (r"\*\0?\*", "a power is written `x^2`"),
    (r"\0\s*%", "a remainder is written `x mod 4`"),
    (r":\s*\0\s*\[", "give the range a name, as in `param p = [0.1, 0.2]`"),
    (r":=.*\0\s*\|", "write `or`"),
    (r"[0-9]\s*\0\s*\(|[0-9]\0[A-Za-z]", "a product needs its sign, as in `2 * x`"),
    (r"\bif\b(?!.*\belse\b)", "each `if` needs a `then` and an `else`"),
)
_OPENING, _CLOSING = ("PARENTHESIS", "BRACE", "INTERVAL"), ("_END_PARENTHESIS", "_CLOSE", "_END_INTERVAL")


class InsideBrackets(PostLex):
    """A line end inside a formula's brackets ends nothing."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth = 0
        for token in stream:
            if token.type in _OPENING:
                depth += 1
            elif depth and token.type in _CLOSING:
                depth -= 1
            elif depth and token.type == "_END" and ";" not in re.sub("(#|//).*", "", token):
                continue
            yield token


_LANGUAGE = Language(
    "formula",
    as_trees(f"start {RULES}"),
    WORDS | {"_COMMA": "`,`"},
    (*HINTS, ("", "write a number, or a formula such as `1 - exp(-rate)`")),
    InsideBrackets(),
)


@lru_cache(maxsize=4096)
def parse_formulas(text: str) -> list[Syntax]:
    """Those between commas. An error has no place, which the caller knows better."""
    try:
        found: Syntax = _LANGUAGE.parse(Source("", text))
    except InputError as fault:
        raise InputError(f"in `{shorten(text.strip())}`, {fault.message}", fault.hint) from None
    return found.parts


def parse_formula(text: str) -> Syntax:
    first, *others = parse_formulas(text)
    if others or re.search(r"#|//", re.sub(r'"(?>[^"\\]|\\.)*+"', "", text)):
        raise InputError(
            f"`{shorten(text)}` is not one formula", "write a decimal with a point, and divide with one `/`"
        )
    return first
