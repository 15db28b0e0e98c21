"""The terms of a `count` or a `sum`: one for each pass of its loops, and each variable that its glob matches."""

import re
from collections.abc import Iterator
from fnmatch import filter as matching

from lark import Token

from dbncheck.base.errors import InputError
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.names import NameBinder
from dbncheck.model.formulas.scopes import Scope


class Globs:
    def __init__(self, names: NameBinder) -> None:
        self._names = names
        self._matches: dict[str, list[str]] = {}

    def terms(self, argument: Syntax, loops: list[Syntax], scope: Scope) -> Iterator[Scope]:
        """The scope of each term that an argument of `count` or `sum` stands for."""
        if loops:
            for own in self._names.passes(loops[0], scope):
                yield from self.terms(argument, loops[1:], own)
            return
        globs = list(dict.fromkeys(_globs(argument.parts[0])))
        if len(argument.parts) == 1:
            self._refuse_bare_star(argument.parts[0])
        if not globs:
            yield scope
            return
        glob, *others = globs
        if others:
            raise self._names.error(
                others[0], "a term has two different globs", "use a loop, as in `A_$i * B_$i for i in 1..n`"
            )
        names = self._matching(glob, scope)
        self._names.repeat(len(names), Scope())
        yield from (scope._replace(members={glob: name}) for name in names)

    def _matching(self, glob: Token, scope: Scope) -> list[str]:
        pattern = self._names.filled_in(glob, scope)
        known = (
            self._names.states.keys() | self._names.parameters.keys() | scope.loops.keys() if pattern[-1] != "*" else ()
        )
        if all(factor in known or factor.isdigit() for factor in pattern.split("*")) and "?" not in pattern:
            raise self._star_error(glob)
        if pattern not in self._matches:
            self._matches[pattern] = matching(self._names.states, pattern)
        if not self._matches[pattern]:
            raise self._names.error(
                glob, f"`{shorten(pattern)}` matches no variable", nearest(pattern, self._names.states)
            )
        return self._matches[pattern]

    def _refuse_bare_star(self, syntax: Syntax) -> None:
        tokens = list(_own_tokens(syntax))
        for before, star, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            is_joined = before.end_pos == star.start_pos and star.end_pos == after.start_pos
            if star == "*" and is_joined and before.type == "NAME" and re.match(r"\w", after):
                raise self._star_error(star)

    def _star_error(self, token: Token) -> InputError:
        hint = "for a product, put spaces round `*`; for a glob, put it beside an underscore or at the end"
        return self._names.error(token, "this `*` could make a glob or a product", hint)


def _own_tokens(syntax: Syntax) -> Iterator[Token]:
    """But for those of a `count` or a `sum` inside it."""
    waiting: list[Syntax | Token | None] = [syntax]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Token):
            yield part
        elif part is not None and not (part.rule == "call" and part.parts[0] in ("count", "sum")):
            waiting += reversed(part.parts)


def _globs(syntax: Syntax) -> list[Token]:
    return [token for token in _own_tokens(syntax) if token.type == "GLOB"]
