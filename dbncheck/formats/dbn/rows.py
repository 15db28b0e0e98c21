"""The rows of a `.dbn` table, read when their numbers are first needed."""

import re
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace

from lark import Token

from dbncheck.base.errors import InputError
from dbncheck.base.names import read_name
from dbncheck.base.parsing import Language
from dbncheck.base.text import counted, nearest
from dbncheck.model.formulas.binding import FormulaBinder
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.formulas.syntax import parse_formulas
from dbncheck.model.layouts import Entry, RawRows, keyed_rows
from dbncheck.model.totals import Total

_WORDS = {"NUMBERS": "a row", "_END": "`,` or the end of the line", "_CLOSE": "`}`"}
_HINTS = (("", "a row looks like `low, 1: 0.25, 3/4`, with commas; an interval is `[0.2, 0.3]`"),)
_LANGUAGE = Language("table", SimpleNamespace(start=list, row=tuple), _WORDS, _HINTS)
_WORD = r'(?:#|//)[^\n]*|("(?:[^"\\]|\\.)*"|[^\s,:]+)'


def read_rows(
    binder: FormulaBinder, scope: Scope, rows: Token, parents: Sequence[tuple[str, tuple[str, ...]]]
) -> RawRows:
    source, start, end = binder.source, rows.start_pos or 0, rows.end_pos or 0
    places = [{state: place for place, state in enumerate(states)} for _, states in parents]
    entries = []
    for setting, numbers in _LANGUAGE.parse(source, start, end):
        words = [word for word in re.findall(_WORD, setting or "") if word]
        position = partial(source.at, start + (setting or numbers).start_pos)
        try:
            if len(words) != len(parents):
                message = f"this row names {counted(len(words), 'state')} for {counted(len(parents), 'parent')}"
                raise InputError(message, "start it with one state or `*` for each parent, then a colon")
            key: list[int | None] = []
            for word, (parent, states), place in zip(words, parents, places, strict=True):
                is_made = "$" in word and word[0] != '"' and word not in place
                state = binder.filled_in(word, scope) if is_made else read_name(word)
                if word != "*" and state not in place:
                    raise InputError(f"`{parent}` has no state `{word}`", nearest(word, states))
                key.append(None if word == "*" else place[state])
            row = _numbers(numbers) if numbers.type == "NUMBERS" else _formulas(binder, scope, numbers)
        except InputError as fault:
            raise position().error(fault.message, fault.hint) from None
        if numbers.type == "FORMULAS":
            binder.refuse_slashes_after(start + numbers.end_pos, scope)
        entries.append(Entry(key, row, position))
    if not parents and len(entries) > 1:
        raise InputError("it has no parents, so it needs one row", "join the numbers with commas")
    return keyed_rows([len(place) for place in places], entries)


def _formulas(binder: FormulaBinder, scope: Scope, written: str) -> Sequence[object]:
    """An interval is a pair of expressions."""
    return [
        tuple(binder.bound(binder.number, end, scope) for end in entry.operands)
        if entry.rule == "interval"
        else binder.bound(binder.probability, entry, scope)
        for entry in parse_formulas(str(written))
    ]


def _numbers(written: str) -> Sequence[object]:
    """An interval is a pair of texts."""
    text = re.sub(r"(?:#|//)[^\n]*|\s+", "", written)
    if "[" not in text:
        return text.split(",")
    return [number or (low, high) for low, high, number in re.findall(r"\[([^,]+),([^\]]+)\]|([^,]+)", text)]


def read_total(rows: str) -> Total | None:
    """As in `{ sum 1, -1 }`."""
    found = re.fullmatch(r"\{\s*+(sum|product)\s++(.*)\}", re.sub(r"(#|//).*", "", rows), re.IGNORECASE | re.DOTALL)
    if not found:
        return None
    return Total(tuple(map(str.strip, found[2].split(","))), multiplies=found[1].lower() == "product")
