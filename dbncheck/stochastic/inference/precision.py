"""The ladder of precision: an atom's distribution at one time, in ever more costly numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dbncheck.base.budget import OutOfReach
from dbncheck.stochastic.axes import Array
from dbncheck.stochastic.inference.distributions import Distributions
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.semirings import BALLS, INTEGERS, RATIONALS, RESIDUES, BoundingSemiring, Semiring
from dbncheck.stochastic.kernel.tensors import Tensor
from dbncheck.stochastic.questions.question import Question

_SHORT_TIME = 50  # up to which exact numbers cost no more than balls


class Rung(NamedTuple):
    asked: Question
    distribution: Tensor
    semiring: Semiring

    @property
    def cells(self) -> Array:
        """In an exact semiring. For whole numbers and residues, they are on any one scale."""
        return np.asarray(self.asked.exact_distributions(self.distribution)[0])

    def value(self) -> bool | None:
        """Returns the atom's value, if these numbers decide it. Whole numbers always do."""
        if isinstance(self.semiring, BoundingSemiring):
            return self.asked.of_one_distribution(self.distribution, self.semiring)
        if self.semiring is RESIDUES:
            return self.asked.from_signs([1]) if self.shows_dependence() else None
        return self.asked.exact(self.cells)

    def shows_dependence(self) -> bool:
        """In whole numbers this is exact. Modulo a prime it may miss one, but what is not 0 there is not 0."""
        forms = self.asked.forms(self.cells)
        return bool((forms % RESIDUES.prime if self.semiring is RESIDUES else forms).any())


def ladder(distributions: Distributions, time: int) -> Iterator[Rung]:
    """Yields floats, residues, balls and exact numbers, as far as each can help and fits.

    Raises TooLarge if the exact ones are asked for, and do not fit.
    """
    atom, measured = distributions.atom, distributions.measured
    wants_residues = [RESIDUES] * (atom.about_dependence and (measured or not atom.bound))
    wants_balls = [BALLS] * (measured or bool(distributions.query.objectives) or atom.last_slice(time) > _SHORT_TIME)
    for semiring in (FLOATS, *(wants_balls + wants_residues if measured else wants_residues + wants_balls)):
        try:
            found = rung(distributions, time, semiring)
            if semiring is FLOATS:
                FLOATS.precision(found.distribution)
        except OutOfReach:  # a far time has too many roundings for floats; if it is the size, the last rung says so
            continue
        yield found
    try:
        yield exact_rung(distributions, time)
    except OutOfReach:  # perhaps for an irrational number
        if not wants_balls:
            yield rung(distributions, time, BALLS)
        raise


def exact_rung(distributions: Distributions, time: int) -> Rung:
    """A comparison needs only signs, for which whole numbers on one scale do. A number needs rationals."""
    needs_rationals = distributions.measured and not distributions.atom.about_dependence
    return rung(distributions, time, RATIONALS if needs_rationals else INTEGERS)


def rung(distributions: Distributions, time: int, semiring: Semiring) -> Rung:
    asked, distribution = distributions.at(time, semiring)
    distributions.budget.spend(2 * asked.cost + 50 * distribution.high.size * distributions.measured)
    return Rung(asked, distribution, semiring)


def value_at(distributions: Distributions, time: int) -> bool:
    return next(value for found in ladder(distributions, time) if (value := found.value()) is not None)
