"""Parsing `.dbn`, and the words for its syntax errors."""

from functools import lru_cache
from typing import Any, NamedTuple

from lark import Token

from dbncheck.base.parsing import Language
from dbncheck.base.source import File, Source
from dbncheck.base.syntax import Syntax, as_trees
from dbncheck.model.formulas.syntax import HINTS, RULES, WORDS, InsideBrackets

_WORDS = {
    "KIND": "`variables`, `param`",
    "BLOCK": "`initial`, `step`, `slice`",
    "NAME": "a variable",
    "STATE": "a state",
    "ARROW": "`->`",
    "MARK": "`o-o`",
    "_COMMA": "`,`",
    "_OPEN": "`{`",
    "ROWS": "rows between `{` and `}`",
    "_ASSIGN": "`:=`",
    "_END": "the end of the line",
    "_CLOSE": "`}`",
}
_HINTS = (
    (r":=.*\0\s*//", "`//` starts a comment; divide with `floor(n / 2)`"),
    *HINTS,
    (r"^[^:=]*\w'?\s*\0=", "a formula is written `A' := ...`, and a parameter `param p = ...`"),
    (r"^\s*\0.*:=", "formulas go inside `initial { ... }`, `step { ... }` or `slice { ... }`"),
    (r"^\s*\0\s*[-+*/&]", "end the line above with this operator, or put the formula in parentheses"),
    (r"\0(?:param|data)\b|\b(?:param|data)\s*\0", "declare it outside the blocks, as in `param p = 0.1`"),
    (r"\bfor\b", "a loop is written `for i in 1..n { ... }`"),
    (r":=|\b(?:param|let)\b", "a formula looks like `if A = yes then {on: 0.1, off: rest} else off`"),
    (r"(?i)^\s*(variables|static).*\{[^}]*\0", 'a state is a name, a whole number or a quoted text, such as "0.5"'),
    (r"->.*\0\s*<?->", "a statement has one arrow: write `A -> B; B -> C`"),
    (r"\0\s*(<-(?!>)|=>|-->|→|-(?!>))", "an edge is written `A -> B`, and a hidden common cause `A <-> B`"),
    (r"\0[\"“”]", 'a quoted name has straight double quotes at both ends, on one line: "heart rate"'),
    (r"'\0'", "for a lag above 1, write `A[t-2] -> B[t]`"),
    (r"^\s*\0.*->", "edges go inside `initial { ... }` or `step { ... }`"),
    (r"\w\s*\0[\w.-]|\0\d", 'separate names with commas, and quote unusual ones: "heart rate", "0"'),
    (r"\0\s*$", "finish the statement, and close each brace"),
    ("", "a model looks like `variables A, B; step { A -> B' }`"),
)


class Mention(NamedTuple):
    """A name's token, and its prime or subscript if it has one."""

    token: Token
    mark: Any

    @property
    def bracketed(self) -> bool:
        return bool(self.mark) and self.mark.startswith("[")


_CALLBACKS = as_trees(
    "declaration parameters parameter data repeated_items block edges links table assignment let repeated " + RULES
)
vars(_CALLBACKS).update(dict.fromkeys(("start", "variable", "states", "references"), list), reference=Mention._make)
_LANGUAGE = Language("dbn", _CALLBACKS, WORDS | _WORDS, _HINTS, InsideBrackets())


def parse_dbn(file: File) -> tuple[Source, list[Syntax]]:
    return _parsed_once(file) if b"param" in file.data else _parsed(file)


def _parsed(file: File) -> tuple[Source, list[Syntax]]:
    source = file.decode()
    return source, _LANGUAGE.parse(source)


_parsed_once = lru_cache(maxsize=1)(_parsed)  # a model is read again for each value of a parameter
