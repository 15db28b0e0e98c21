"""The orders in which files list a table's rows, each turned into ours: the last parent changes fastest."""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position

RawRows = Iterable[Sequence[object] | None]  # None stands for a row that the file lacks


_MOST_OVERLAP = 16  # past this, filling in the rows would cost far more than the table's size


class Entry(NamedTuple):
    """A row that names its parents' states by number. None stands for any state."""

    setting: Sequence[int | None]
    numbers: Sequence[object]
    place: Callable[[], Position] | None = None


def in_rows(numbers: Sequence[object], width: int) -> RawRows:
    """Cut a flat list in which the child's state changes fastest. A utility has no states, and one number in a row."""
    width = max(1, width)
    return (numbers[start : start + width] for start in range(0, len(numbers), width))


def last_parent_fastest(rows: RawRows, sizes: Sequence[int]) -> RawRows:
    """Reorder rows in which the first parent changes fastest."""
    rows, places, stride = list(rows), [0], 1
    for size in sizes:
        places, stride = [place + state * stride for place in places for state in range(size)], stride * size
    return [rows[place] for place in places] if len(rows) == len(places) else rows


def keyed_rows(sizes: Sequence[int], entries: Iterable[Entry]) -> RawRows:
    """Order rows that name their parents' states. The first row that matches wins."""
    rows: list[Sequence[object] | None] = [None] * prod(sizes)
    budget = _MOST_OVERLAP * len(rows) + limits.TABLE_CELLS
    for entry in entries:
        places = [0]
        for size, state in zip(sizes, entry.setting, strict=True):
            places = [place * size + each for place in places for each in (range(size) if state is None else (state,))]
        if (budget := budget - len(places)) < 0:
            raise InputError(f"its rows overlap more than {_MOST_OVERLAP} times over", "use fewer rows with `*`")
        free = [place for place in places if rows[place] is None]
        if entry.place and not free and any(state is not None for state in entry.setting):
            message = "this row can never match, since the rows above it cover all its cases"
            raise entry.place().error(message, "move it above the rows with `*`, or remove it")
        for place in free:
            rows[place] = entry.numbers
    return rows
