"""The syntax tree of a text, before its names mean anything."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from lark import Token


class Syntax(NamedTuple):
    """A rule of a grammar and what it matched."""

    rule: str
    parts: list[Any]

    @property
    def operands(self) -> list[Syntax]:
        return [part for part in self.parts if isinstance(part, Syntax)]

    def first_token(self) -> Token:
        part: Any = self
        while isinstance(part, Syntax):
            part = part.parts[1] if part.rule == "binary" else next(item for item in part.parts if item is not None)
        assert isinstance(part, Token)
        return part

    def tokens(self) -> Iterator[Token]:
        """In the order of the text."""
        waiting: list[Any] = [self]
        while waiting:
            if isinstance(part := waiting.pop(), Syntax):
                waiting += reversed(part.parts)
            elif part is not None:
                yield part


def as_trees(rules: str) -> SimpleNamespace:
    """Callbacks that make a `Syntax` for each of these rules."""
    return SimpleNamespace(**{rule: partial(Syntax, rule) for rule in rules.split()})
