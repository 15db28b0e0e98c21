"""The syntax tree of a specification, before its names mean anything."""

from typing import NamedTuple

from lark import Token

from dbncheck.base.parsing import Language
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax, as_trees

_RULES = (
    "start definition property binary disjunction alternatives conjunction unary group constant use comparison call "
    "textbook test count observed items discount stop states sets fixed difference term braces "
    "intervention function sum product signed power number"
)


_WORDS = {
    "OF_GRAPH": "a formula",
    "PATTERN": "a variable",
    "STATE": "a state",
    "NUMBER": "a number",
    "AND": "an operator",
    "RELATION": "`=`",
    "_COMMA": "`,`",
    "BAR": "`|`",
    "_INDEPENDENT": "`⊥`",
    "CLOSE": "`)`",
    "_END_BRACE": "`}`",
    "COLON": "`:`",
    "_IN": "`in`",
    "END": "the end of the line",
}
_HINTS = (
    (r"\0\s*(⊥|⫫|_\|\|_)", "the textbook notation needs its parentheses: `(A ⊥ B | C)`"),
    (r"\0/\*|\0\*/", "comments start with `#` or `//`"),
    (r"\b[FGU]\s*\0\s*[<>]", "a bound is written `F[0:100]`, with both ends included"),
    (r"^\s*let\b[^=]*\0", "write `let name = formula`, `let name = (A = yes)` or `let name = {A, B}`"),
    (r"^\s*let\b[^({]*\0\s*[,*@]|^\s*let\b[^({]*\0except", "a `let` that defines a set has braces: `let s = {A, B}`"),
    (r"\bfor\b[^:]*\0", "write `for v in {A, B}: formula`"),
    (r"\0['′’]", "a specification has no primes: write `A[t+1]` for the next slice"),
    (r"\0[\"“”]", 'a quoted name has straight double quotes at both ends, on one line: "heart rate"'),
    (r"\b[FGX]+(dsep|reaches|indep|mi|prob|wait|longrun|mean)\0", "put a space between the operator and the atom"),
    (r"\w\s*\0\(", "the atoms are dsep, reaches, indep, mi, prob, wait, longrun and mean; X, F and G are capitals"),
    (
        r"[({][^()]*\0\d|[({][^()]*\w\s*\0[\w.-]",
        'separate names with commas, and quote unusual ones: "heart rate", "0"',
    ),
    (r"\0\s*$", "finish the property, and close each bracket"),
    (r"\)\s*\0\w", "put an operator such as `&` between two formulas, or start a new line"),
    ("", "a property looks like `no_leak: G dsep(A, B | C)`"),
)
_LANGUAGE = Language("ltl", as_trees(_RULES), _WORDS, _HINTS)


class Specification(NamedTuple):
    """A parsed text: statements, and the tokens that end them. It can be bound to any number of models."""

    source: Source
    items: list[Syntax | Token]


def parse_specification(source: Source) -> Specification:
    return Specification(source, _LANGUAGE.parse(source).parts)
