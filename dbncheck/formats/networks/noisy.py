"""Independence of causal influence: each cause draws a value by itself, and an operator such as `max` combines them."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from dbncheck.model.entries import Row

_Masses = dict[int, Fraction]


def noisy_rows(
    leak: Row, causes: Sequence[Sequence[Row]], combine: Callable[[int, int], int], state_of: Callable[[int], int] = int
) -> Iterator[list[Fraction]]:
    """A cause has a distribution for each of its states, and the last one changes fastest from row to row."""

    def rows(so_far: _Masses, place: int) -> Iterator[list[Fraction]]:
        if place == len(causes):
            row = [Fraction(0)] * len(leak)
            for value, mass in so_far.items():
                row[state_of(value)] += mass
            yield row
            return
        for drawn in causes[place]:
            masses: _Masses = {}
            for value, mass in so_far.items():
                for own, probability in enumerate(drawn):
                    if probability:
                        both = combine(value, own)
                        masses[both] = masses.get(both, 0) + mass * probability
            yield from rows(masses, place + 1)

    return rows(dict(enumerate(leak)), 0)
