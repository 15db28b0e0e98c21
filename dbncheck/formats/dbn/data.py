"""The data tables of a `.dbn` model: CSV files beside it, or rows in its own text."""

import os
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, read_name
from dbncheck.base.source import File, Source, suffix_of
from dbncheck.base.text import counted
from dbncheck.formats.cells import Line, split_rows
from dbncheck.model.formulas.arithmetic import read_number
from dbncheck.model.formulas.data import Data
from dbncheck.model.formulas.expressions import Literal, literal, value_of

DATA_EXTENSIONS = (".csv", ".tsv", ".txt")
_QUOTED = r'"(?>[^"\\\n]|\\.)*+"'
_DECLARATION = rf'(?:#|//)[^\n]*+|\bdata\s++(?:[^\s="]++|{_QUOTED})\s*+=\s*+({_QUOTED})|{_QUOTED}'
_MOST_TITLES = 20


def data_path(model: str, written: str) -> str:
    """`written` is in quotes. A backslash separates folders, as it does where it is typed."""
    return os.path.normpath(os.path.join(os.path.dirname(model), written[1:-1].replace("\\", "/")))


def data_paths(model: File) -> list[str]:
    """The files that a model's text names. It is not parsed, so that a batch can ask this of each model."""
    if not re.search(rb'\bdata\s[^=\n]*+=\s*+"', model.data):
        return []
    written = filter(None, re.findall(_DECLARATION, model.data.decode(errors="replace")))
    return [
        path for each in dict.fromkeys(written) if suffix_of(path := data_path(model.name, each)) in DATA_EXTENSIONS
    ]


@lru_cache(maxsize=16)  # a sweep reads the model again for each value
def read_data(name: str, file: File) -> Data:
    source = file.decode()
    separator = max("\t;,|", key=lambda each: _width(source, each))
    rows = [(line, cells) for line, cells in split_rows(source, separator) if any(cells)]
    if any(_filled(cells) > 1 for _, cells in rows[:_MOST_TITLES]):  # a title above the header has one cell
        rows = rows[next(place for place, (_, cells) in enumerate(rows) if _filled(cells) > 1) :]
    return _table(name, source, rows, decimal_comma=separator != ",")


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _width(source: Source, separator: str) -> tuple[int, int]:
    """How many of the first rows agree on a number of cells above 1, and that number."""
    widths: Counter[int] = Counter()
    with suppress(InputError):
        widths.update(len(cells) for _, cells in islice(split_rows(source, separator), 5 * _MOST_TITLES))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


@lru_cache(maxsize=16)
def inline_data(name: str, file: str, text: str, line: int) -> Data:
    """From rows between braces, which start on this line."""
    rows: list[Line] = [(line, [""])]
    for word in re.findall(rf'(?:#|//)[^\n]*+|({_QUOTED}|[,;\n]|(?>[^,;\n"#/]|/(?!/))++)', text[1:-1]):
        cells = rows[-1][1]
        if word in (";", "\n"):
            line += word == "\n"
            rows.append((line, [""]))
        elif word == ",":
            cells.append("")
        elif word.strip():
            cells[-1] += read_name(word) if word[0] == '"' else word.strip()
    return _table(name, Source(file), [row for row in rows if any(row[1])], decimal_comma=False)


def _table(name: str, source: Source, rows: list[Line], *, decimal_comma: bool) -> Data:
    if len(rows) < 2:
        hint = "give it a row of headings, and then its rows"
        raise source.error(f"the data table `{name}` has no rows", hint, rows[0][0] if rows else 1)
    (_, headings), *rows = rows
    while not headings[-1]:
        headings.pop()
    for line, cells in rows:
        if len(cells) < len(headings) or any(cells[len(headings) :]):
            message = f"this row has {counted(len(cells), 'cell')} for {counted(len(headings), 'column')}"
            hint = "give it one for each, and write a decimal with a point; remove any note, or title with commas"
            raise source.error(message, hint, line)
    columns = list(zip(*(cells[: len(headings)] for _, cells in rows), strict=True))
    if decimal_comma:
        columns = _with_decimal_points(source, [line for line, _ in rows], columns)
    values = zip(*(map(_cell_value, column) for column in columns), strict=True)
    return Data(name, tuple(map(normal, headings)), tuple(values), source, tuple(line for line, _ in rows))


def _with_decimal_points(source: Source, lines: list[int], columns: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """`1,200` and `1.200` may each have a decimal mark or a thousands mark. Only the other cells can tell."""
    numbers = [
        (line, cell, found[1])
        for column in columns
        for line, cell in zip(lines, column, strict=True)
        if (found := re.fullmatch(r"[-+]?[0-9]*+([.,])[0-9]++(?:[eE][-+]?[0-9]++| ?%)?", cell))
    ]
    unclear = {cell for _, cell, _ in numbers if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}", cell)}
    sure = {mark for _, cell, mark in numbers if cell not in unclear}
    grouped = r"[-+]?[0-9]{1,3}([.,])[0-9]{3}(?:\1[0-9]{3})*[.,][0-9]++"  # with two marks, the first is for thousands
    thousands = {found[1] for column in columns for cell in column if (found := re.fullmatch(grouped, cell))}
    for line, cell, mark in numbers:
        if sure != {mark} or (cell in unclear and mark in thousands):
            message = f"it is not clear whether the `{mark}` of `{cell}` marks decimals or thousands"
            raise source.error(message, "write it with no thousands mark, or with more or fewer decimals", line)
    changed = {cell: cell.replace(",", ".") for _, cell, _ in numbers}
    return [tuple(changed.get(cell, cell) for cell in column) for column in columns]


def _cell_value(cell: str) -> Literal:
    if cell.endswith("%"):
        with suppress(InputError):
            number: Literal = literal(read_number(cell)).label
            return number
    return value_of(normal(cell)) if cell else ""
