"""Lark parsers for the grammars in grammars/, with syntax errors in the user's words."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position, Source
from dbncheck.base.text import shorten

_GRAMMARS = Path(__file__).parent.parent / "grammars"


class Language:
    """A grammar, the callbacks that build its values, and the words for its errors.

    `words` names terminals. `hints` pairs advice with a pattern that is searched in the faulty line, in which
    a NUL marks the fault; the last one should match anything.
    """

    def __init__(
        self,
        name: str,
        callbacks: object,
        words: Mapping[str, str],
        hints: Sequence[tuple[str, str]],
        postlex: PostLex | None = None,
    ) -> None:
        self._postlex = postlex
        self._name, self._callbacks, self._words, self._hints = name, callbacks, words, hints

    @cached_property
    def _parser(self) -> Lark:
        grammar = (_GRAMMARS / f"{self._name}.lark").read_text("utf-8")
        options: dict[str, Any] = {"transformer": self._callbacks, "import_paths": [str(_GRAMMARS)]}
        return Lark(grammar, parser="lalr", cache=_cache_file(self._name), postlex=self._postlex, **options)

    def parse(self, source: Source, start: int = 0, end: int | None = None) -> Any:
        """Parse the text, or a part of it. Tokens count their positions from `start`."""
        if not start and len(source.text) > limits.TOKENS:  # counting costs a small part of what parsing does
            tokens = re.finditer(r"\{[^{}:]*+:[^{}]*+\}|\w++(?:'|\[[^\]\n]{0,20}\])?|<?->|\S", source.text)
            if past := next(islice(tokens, limits.TOKENS, None), None):
                raise source.at(past.start()).error(
                    f"more words and signs than the limit of {limits.TOKENS:,}", "split the file"
                )
        try:
            return self._parser.parse(source.text[start:end] + "\n")
        except (UnexpectedToken, UnexpectedCharacters) as fault:
            raise self._explain(fault, source, start, end) from None

    def _explain(self, fault: UnexpectedInput, source: Source, start: int, end: int | None) -> InputError:
        text = source.text[:end]
        ended = isinstance(fault, UnexpectedToken) and fault.token.type == "$END"
        offset = len(text.rstrip()) if ended else min(start + (fault.pos_in_stream or 0), len(text))
        word = re.compile(r"[^\S\n]*(\w+|[-<>=&|]+|\S)?").match(text, offset)
        assert word
        if word[1]:
            offset, found = word.start(1), f"`{shorten(word[1], 30)}`"
        else:
            found = "the end of the text" if ended else "the end of the line"
        accepted = fault.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        *others, last = list(dict.fromkeys(w for t, w in self._words.items() if t in accepted)) or ["something else"]
        position = source.at(offset)
        marked = text[max(0, offset - 200) : offset].rpartition("\n")[2] + "\0" + text[offset : offset + 200]
        hint = next(hint for pattern, hint in self._hints if re.search(pattern, marked.partition("\n")[0]))
        return position.error(f"expected {', '.join(others) + ' or ' if others else ''}{last}, found {found}", hint)


def _cache_file(name: str) -> str | bool:
    """Lark's cache is a pickle, so it lives in the user's own folder or nowhere."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dbncheck"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid():
            return str(folder / f"{name}.lark.cache")
    return False


def position_of(token: Token, source: Source) -> Position:
    return Position(source, token.line, token.column)


def read_token(token: Token, source: Source, read: Callable[[Token], Any]) -> Any:
    """Convert a token, and point at it if that fails."""
    try:
        return read(token)
    except InputError as fault:
        raise position_of(token, source).error(fault.message, fault.hint) from None
