"""The part of a model's text that is worked out while it is read: loops, the names that they make, and ranges."""

import re
from collections.abc import Container, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from lark import Token

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, read_name
from dbncheck.base.parsing import position_of
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.data import Data
from dbncheck.model.formulas.evaluation import constant, spell_value
from dbncheck.model.formulas.expressions import Expression, Literal
from dbncheck.model.formulas.reals import Enclosed, Irrational, ends
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.formulas.syntax import parse_formula
from dbncheck.model.formulas.text import KEYWORDS
from dbncheck.model.numbers import spell_number

_INSERT = r"\$(\((?>[^()]++|\((?>[^()]++|\([^()]*+\))*+\))*+\)|\w++)"


@lru_cache(maxsize=4096)
def _pieces(template: str) -> list[str]:
    """Fixed texts and insertions, in turn."""
    return re.split(_INSERT, template)


class NameBinder:
    """`shaping` gathers the parameters on which the variables, their states or their edges depend."""

    def __init__(
        self, source: Source, states: Mapping[str, tuple[str, ...]], parameters: Mapping[str, Expression] | None = None
    ) -> None:
        self.source, self.states, self.parameters = source, states, dict(parameters or {})
        self.data: dict[str, Data] = {}
        self.shaping: set[str] = set()
        self._repetitions = self._states_in_ranges = 0
        self._shaped: set[Expression] = set()

    def value(self, syntax: Syntax, scope: Scope, states: tuple[str, ...] | None = None) -> Expression:
        raise NotImplementedError

    def lookup(self, syntax: Syntax, scope: Scope, *, is_number: bool) -> Expression:
        raise NotImplementedError

    def error(self, place: Token | Syntax, message: str, hint: str) -> InputError:
        token = place if isinstance(place, Token) else place.first_token()
        return position_of(token, self.source).error(message, hint)

    def placed(self, place: Token | Syntax, fault: InputError) -> InputError:
        """An error of a data file has its own place."""
        return fault if fault.file and fault.file != self.source.name else self.error(place, fault.message, fault.hint)

    def name(self, token: Token, scope: Scope) -> str:
        try:
            if "$" not in token or token[0] == '"':
                return read_name(token)
            if re.search(r"\$\w++$", token) and re.match(r"[-+][\w(]", self._after(token)):
                hint = "write `X_$(i + 1)` for the next name; or put spaces round the sign, to add to this one"
                raise InputError(f"it is not clear how far the `$` of `{token}` reaches", hint)
            return self.filled_in(token, scope)
        except InputError as fault:
            raise self.placed(token, fault) from None

    def _after(self, token: Token) -> str:
        """Nothing for a token of a text that was parsed by itself."""
        start, end = token.start_pos or 0, token.end_pos or 0
        return self.source.text[end : end + 2] if self.source.text[start:end] == token else ""

    def filled_in(self, template: str, scope: Scope) -> str:
        pieces = list(_pieces(str(template)))
        pieces[1::2] = (self._inserted(word, scope) for word in pieces[1::2])
        return normal("".join(pieces))

    def _inserted(self, word: str, scope: Scope) -> str:
        """In `$i_left`, the name may end at any underscore."""
        if word[0] == "(":
            return _as_text(self.shape(self.value(parse_formula(word), scope._replace(timing=None))))
        starts = [word[: found.start()] for found in re.finditer("_|$", word)]
        known = [name for name in starts if name in scope.loops or name in self.parameters]
        if not known:
            raise InputError(
                f"`${shorten(word)}` names no loop or parameter", nearest(word, [*scope.loops, *self.parameters])
            )
        name, *others = known
        if others:
            raise InputError(
                f"`${word}` could insert `{name}` or `{others[0]}`", f"write `$({name})` or `$({others[0]})`"
            )
        return (
            _as_text(scope.loops[name] if name in scope.loops else self.shape(self.parameters[name]))
            + word[len(name) :]
        )

    def new_name(self, token: Token, scope: Scope) -> str:
        """For a parameter, a data table, a loop or an abbreviation."""
        name = self.name(token, scope)
        if name in KEYWORDS:
            raise self.error(token, f"`{name}` is a keyword", "choose another name")
        self.require_unused(token, name, scope)
        if name in self.states:
            raise self.error(token, f"`{name}` is already a variable", "choose another name")
        return name

    def require_unused(self, token: Token, name: str, scope: Scope) -> None:
        kinds: dict[str, Container[str]] = {
            "a parameter": self.parameters,
            "a data table": self.data,
            "a loop's": scope.loops,
            "a `let`": scope.lets,
        }
        for kind, names in kinds.items():
            if name in names:
                raise self.error(token, f"the name `{name}` is already {kind}", "choose another name")

    def shape(self, expression: Expression) -> Any:
        """The value of one that the model's shape depends on."""
        if expression not in self._shaped and expression.operator != "literal":
            if unknown := expression.names_of("unknown"):
                hint = "give it one, or try several with `trace --over` or `verify --solve`"
                raise InputError(
                    f"`{unknown[0]}` shapes the model or a range of times, so it must be a single number", hint
                )
            self.shaping.update(expression.names_of("parameter"))
            self._shaped.add(expression)
        return constant(expression)

    def whole(self, written: Syntax | str, scope: Scope) -> int:
        if isinstance(written, str) and (plain := re.fullmatch(r"0?([-+]?) *([0-9]{1,18})", written)):
            return int(plain[1] + plain[2])
        syntax = parse_formula(written) if isinstance(written, str) else written
        number = self.shape(self.value(syntax, scope._replace(timing=None)))
        if isinstance(number, Irrational):
            ends(number)  # which refuses one that is past the limit
        if isinstance(number, str | Enclosed) or number.denominator != 1:
            raise InputError(f"`{spell_value(number)}` is not a whole number", "round it with `floor`")
        return int(number)

    def span(self, syntax: Syntax, scope: Scope) -> range:
        first, last = (self.whole(end, scope) for end in syntax.parts)
        if last < first - 1:
            raise InputError(
                f"the range {spell_value(first)}..{spell_value(last)} is reversed", "write the lower end first"
            )
        return range(first, last + 1)

    def passes(self, loop: Syntax, scope: Scope) -> Iterator[Scope]:
        """The scope of each pass through a loop."""
        token, domain = loop.parts
        name = self.new_name(token, scope)
        try:
            values = self.span(domain, scope) if domain.rule == "span" else self._column(domain, scope)
            count = values.stop - values.start if isinstance(values, range) else len(values)
            self.repeat(count, scope)
        except InputError as fault:
            raise self.placed(domain, fault) from None
        for value in values:
            yield scope._replace(loops={**scope.loops, name: value}, passes=scope.passes * count)

    def repeat(self, count: int, scope: Scope) -> None:
        """A loop that would pass the limit, if each pass of those round it were like this one, is refused at once."""
        self._repetitions += count
        if max(self._repetitions, count * scope.passes) > limits.REPETITIONS:
            message = f"the loops and globs repeat more often than the limit of {limits.REPETITIONS:,}"
            raise InputError(message, "make them shorter")

    def count_states(self, count: int) -> None:
        self._states_in_ranges += count
        if self._states_in_ranges > limits.RANGE_STATES:
            raise InputError(
                f"the ranges have more states than the limit of {limits.RANGE_STATES:,}", "make them shorter"
            )

    def _column(self, syntax: Syntax, scope: Scope) -> list[Literal]:
        found = self.lookup(syntax, scope._replace(timing=None), is_number=False)
        data = found.label.data
        rows = data.matching(found.label.keys, list(map(self.shape, found.operands)))
        return list(dict.fromkeys(data.cell(row, found.label.column) for row in rows))


def _as_text(value: object) -> str:
    if isinstance(value, Enclosed):
        raise InputError("an irrational number cannot be part of a name", "round it with `floor`")
    return spell_number(value) if isinstance(value, Fraction) else str(value)
