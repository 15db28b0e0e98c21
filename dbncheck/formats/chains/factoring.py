"""A chain on the settings of several variables, as a table for each variable with only the parents that it needs.

By the chain rule, each variable is drawn given the last state and the variables before it. A parent is dropped where
all the listed settings that differ only in it have exactly the same conditional distribution.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dbncheck.model.layouts import Entry, RawRows, keyed_rows
from dbncheck.model.sparse import Array

type Distribution = tuple[tuple[int, Fraction], ...]  # the states that can occur, each with its probability


class Moves(NamedTuple):
    """Transitions, each with the probability `values[codes[k]]`, and the variables' values at both of their ends."""

    origins: Array
    codes: Array
    values: list[Fraction]
    before: list[Array]
    after: list[Array]


class Conditional(NamedTuple):
    """A variable's distribution is `distributions[kinds[k]]` where each candidate parent j is `candidates[j][k]`."""

    candidates: list[Array]
    kinds: Array
    distributions: list[Distribution]

    def rows(self, parents: Sequence[int], sizes: Sequence[int], width: int) -> RawRows:
        """A setting that the chain does not list gets a uniform row."""
        dense = [[dict(each).get(state, Fraction(0)) for state in range(width)] for each in self.distributions]
        return rows_by_setting([self.candidates[j] for j in parents], sizes, self.kinds, dense, Fraction(1, width))


def rows_by_setting(
    parents: list[Array], sizes: Sequence[int], kinds: Array, rows: list[list[Fraction]], default: Fraction
) -> RawRows:
    listed = np.unique(np.stack([*parents, kinds], axis=1), axis=0).tolist()
    entries = [Entry(setting, rows[kind]) for *setting, kind in listed]
    return keyed_rows(sizes, [*entries, Entry([None] * len(sizes), [default] * len(rows[0]))])


def _joined(groups: Array, values: Array) -> Array:
    """Numbers the distinct pairs from 0."""
    numbers: Array = np.unique(groups * (int(values.max()) + 1) + values, return_inverse=True)[1]
    return numbers


def conditional(moves: Moves, place: int) -> Conditional:
    """Of the variable at this place. Its candidates are all of the old state, then the earlier ones of the new."""
    contexts = moves.origins.astype(np.int64)
    for earlier in moves.after[:place]:
        contexts = _joined(contexts, earlier)
    order = np.lexsort((moves.codes, moves.after[place], contexts))
    states, codes = moves.after[place][order], moves.codes[order]
    starts = np.flatnonzero(np.diff(contexts[order], prepend=-1))
    stops = np.append(starts[1:], len(order))
    width = int(states.max()) + 1
    numbered: dict[Distribution, int] = {((state, Fraction(1)),): state for state in range(width)}
    kinds, known = states[starts].astype(np.int64), dict[bytes, int]()
    for context in np.flatnonzero(states[starts] != states[stops - 1]).tolist():
        own = slice(starts[context], stops[context])
        pattern = states[own].tobytes() + codes[own].tobytes()
        if pattern not in known:
            distribution = _normalised(states[own], [moves.values[code] for code in codes[own].tolist()])
            known[pattern] = numbered.setdefault(distribution, len(numbered))
        kinds[context] = known[pattern]
    candidates = [values[order[starts]] for values in (*moves.before, *moves.after[:place])]
    return Conditional(candidates, kinds, list(numbered))


def _normalised(states: Array, masses: list[Fraction]) -> Distribution:
    """The states are sorted, and may repeat."""
    total, starts = sum(masses), np.flatnonzero(np.diff(states, prepend=-1)).tolist()
    runs = pairwise([*starts, len(masses)])
    return tuple((int(states[start]), sum(masses[start:stop], Fraction(0)) / total) for start, stop in runs)


def needed_parents(candidates: list[Array], kinds: Array) -> list[int]:
    """The places of candidates that determine the kind, none of which can be left out. Later ones go first."""
    prefixes = [np.zeros(len(kinds), np.int64)]
    for values in candidates[:-1]:
        prefixes.append(_joined(prefixes[-1], values))
    needed, kept = list[int](), np.zeros(len(kinds), np.int64)
    for place in reversed(range(len(candidates))):
        groups = _joined(prefixes[place], kept)
        kind_of_group = np.empty_like(kinds)
        kind_of_group[groups] = kinds
        if (kind_of_group[groups] != kinds).any():
            needed.insert(0, place)
            kept = _joined(kept, candidates[place])
    return needed
