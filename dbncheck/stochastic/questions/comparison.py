"""`prob`, `wait`, `longrun` and `mean`: a ratio of columns under each condition, against a bound or another ratio."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import inf
from operator import itemgetter

import numpy as np

from dbncheck.model.formulas.expressions import MIRRORED
from dbncheck.spec.forms import difference
from dbncheck.stochastic.axes import Array
from dbncheck.stochastic.compile.queries import Query
from dbncheck.stochastic.kernel.bounds import Bounds, extreme_bounds
from dbncheck.stochastic.kernel.inequalities import Inequality, compares, worst_for
from dbncheck.stochastic.kernel.ratios import Exact, exact_ratio, ratio_bounds
from dbncheck.stochastic.kernel.semirings import as_ball
from dbncheck.stochastic.kernel.signs import Signs, evaluated, signs_from_support, whole_multiple
from dbncheck.stochastic.kernel.tensors import Enclosure
from dbncheck.stochastic.questions.question import Question

_MOST_THRESHOLDS = 64


class Comparison(Question):
    """True if, for each setting of the free conditions, the comparison holds or the setting is impossible."""

    signed = True

    def __init__(self, query: Query, time: int) -> None:
        super().__init__(query, time)
        self.ratios = query.ratios

    @cached_property
    def inequality(self) -> Inequality:
        return Inequality(self.ratios[0], self.atom.comparison, self.ratios[1] if self.atom.other else self.atom.bound)

    @property
    def degree(self) -> int:
        return self.inequality.degree

    def forms(self, distribution: Array) -> Array:
        """The denominators are squared where the excess is of degree 2, so that one recurrence fits all."""
        excess, *masses = (evaluated(whole_multiple(form), distribution) for form in self.inequality.forms)
        return np.concatenate([excess, *(mass**self.degree for mass in masses)])

    def from_signs(self, signs: Sequence[int | None]) -> bool | None:
        shape = -1, self.shape.conditions
        least, most = (np.array([end if sign is None else sign for sign in signs]).reshape(shape) for end in (-1, 1))
        return self.inequality.from_signs(list(map(Signs, least, most, strict=False))).value

    def exact(self, distribution: Array) -> bool:
        return bool(self.from_signs(np.sign(self.forms(distribution)).tolist()))

    def bounded(self, bounds: Enclosure) -> bool | None:
        return self.inequality.between(bounds).value

    def from_support(self, possible: Array) -> bool | None:
        return self.inequality.from_signs([signs_from_support(form, possible) for form in self.inequality.forms]).value

    def possible(self, cells: Array) -> Array:
        """Returns the conditions under which the comparison is made, given the cells that are not 0."""
        return np.asarray(
            np.all([signs_from_support(mass, cells).least > 0 for mass in self.inequality.masses], axis=0)
        )

    def on_mixtures(self, bounds: Enclosure) -> tuple[Array, Array]:
        """Returns, for each condition, whether the comparison passes on all mixtures of some distributions, and whether
        it fails on all.
        """
        if self.degree == 1:
            passes, fails, _ = self.inequality.between(bounds)
            return np.asarray(passes.all(axis=0)), np.asarray(fails.all(axis=0))
        # Each ratio of a mixture lies among those of its parts, so a number that parts the two sides will do.
        passes, fails = np.zeros((2, self.shape.conditions), bool)
        for z in range(self.shape.conditions if self.shape.conditions <= _MOST_THRESHOLDS else 0):
            distributions = bounds.mapped(itemgetter((..., slice(z, z + 1))))
            threshold, comparison = self._between_the_sides(distributions.high), self.atom.comparison
            left = Inequality(self.ratios[0], comparison, threshold).between(distributions)
            right = Inequality(self.ratios[1], MIRRORED[comparison], threshold).between(distributions)
            passes[z], fails[z] = left.passes.all() and right.passes.all(), left.fails.all() and right.fails.all()
        return passes, fails

    def _between_the_sides(self, distributions: Array) -> Fraction:
        """Returns a guess at a number that separates the two quantities."""
        ranges = []
        with np.errstate(all="ignore"):
            for ratio in self.ratios:
                above, below = (
                    evaluated(
                        {columns: float(as_ball(weight)) for columns, weight in form.items()},
                        distributions.astype(float),
                    )
                    for form in (ratio.numerator, ratio.denominator)
                )
                values = (above / below)[below > 0]
                ranges.append((values.min(initial=inf), values.max(initial=-inf)))
            lower, upper = sorted(ranges)
            middle = (lower[1] + upper[0]) / 2
        return Fraction(middle) if np.isfinite(middle) else Fraction(0)

    def on_hull(self, distributions: Array) -> bool | None:
        if self.degree == 1:
            return True if all(map(self.exact, distributions)) else self.on_span(distributions)
        worst, best = worst_for(self.atom.comparison), worst_for(MIRRORED[self.atom.comparison])
        for z in range(self.shape.conditions):
            lefts, rights = (
                {exact_ratio(ratio, distribution, z) for distribution in distributions} - {None}
                for ratio in self.ratios
            )
            if lefts and rights and not compares(self.atom.comparison, _sign(worst(lefts), best(rights))):
                return self.on_span(distributions)
        return True

    def exact_values(self, distribution: Array) -> dict[int, list[Exact]]:
        """Returns the value of each side, under each condition that is possible.

        The distribution must hold the true numbers.
        """
        found = {
            z: [exact_ratio(ratio, distribution, z) for ratio in self.ratios]
            for z in range(0 if self.empty else self.shape.conditions)
        }
        return {z: [each for each in values if each is not None] for z, values in found.items() if None not in values}

    def values(self, balls: Enclosure) -> dict[int, list[Bounds]]:
        """Returns bounds on each side, under each condition that may be possible."""
        found = {
            z: [ratio_bounds(ratio, balls, z) for ratio in self.ratios]
            for z in range(0 if self.empty else self.shape.conditions)
        }
        return {z: [each for each in values if each] for z, values in found.items() if all(values)}

    def quantity(self, balls: Enclosure) -> Bounds | None:
        values = [sides[0] for sides in self.values(balls).values()]
        if not values:
            return None
        return extreme_bounds(worst_for(self.atom.comparison), values)

    @property
    def event_and_complement(self) -> dict[int, bool]:
        """For a probability with no condition: the columns that are it or its complement, each with whether it is the
        complement.
        """
        ratio = self.ratios[0]
        if not ratio.is_probability or self.atom.other or self.atom.given or self.restricted:
            return {}
        sides = {False: ratio.numerator, True: difference(ratio.denominator, ratio.numerator)}
        return {
            column: side for side, form in sides.items() if list(form.values()) == [1] for column in next(iter(form))
        }


def _sign(one: Exact, other: Exact) -> int:
    return (one > other) - (one < other)
