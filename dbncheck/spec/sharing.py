"""A project's specifications serve many models, so a definition counts only where it is used."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lark import Token

from dbncheck.base.names import normal, unquoted
from dbncheck.base.syntax import Syntax
from dbncheck.spec.syntax import Specification


def _name(token: Token) -> str:
    return normal(unquoted(str(token)))


def words(items: Iterable[Syntax | Token | None]) -> Iterator[str]:
    """All that could be a name."""
    waiting = list(items)
    while waiting:
        item = waiting.pop()
        if isinstance(item, Syntax):
            waiting += item.parts
        elif item is not None:
            yield _name(item)
            if item.type in ("PLAIN_NAMES", "TESTED", "SUBSCRIPT", "BOUNDS"):
                yield from re.findall(r"\w+", item)


def needed_parts(shared: Sequence[Specification], used: Iterable[str], *, properties: bool) -> list[Specification]:
    """Without the definitions that nothing later mentions, and perhaps without the properties."""
    mentioned, found = set(used), []
    for source, items in reversed(shared):
        kept: list[Syntax | Token] = []
        for item in reversed(items):
            if isinstance(item, Token):
                kept.append(item)
                continue
            is_definition = item.rule == "definition"
            if (is_definition and _name(item.parts[0]) in mentioned) or (properties and not is_definition):
                kept.append(item)
                mentioned.update(words([item]))
        found.append(Specification(source, kept[::-1]))
    return found[::-1]
