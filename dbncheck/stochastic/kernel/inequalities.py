"""A quantity against a number or another quantity, decided by the signs of a few forms.

Denominators are positive, so N/D is below c where N - cD is negative, and below N'/D' where ND' - N'D is. An infinite
quantity is above every finite one, and equal to another. Under an impossible condition the comparison is not made.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from dbncheck.base.errors import Contradiction
from dbncheck.spec.forms import Ratio, difference, form_product, weighted_sum
from dbncheck.stochastic.axes import Array
from dbncheck.stochastic.kernel.signs import Signs, signs_between
from dbncheck.stochastic.kernel.tensors import Enclosure

_COMPARISONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}


def compares(comparison: str, sign: Any) -> Any:
    """Whether it is true when the left side minus the right has this sign, or each of these signs."""
    return _COMPARISONS[comparison](sign, 0)


def worst_for(comparison: str) -> Any:
    """Returns `max` or `min`: whichever picks the value of the left side with which the comparison fares worst."""
    return max if "<" in comparison else min


class Outcomes(NamedTuple):
    """For each distribution and condition: whether the comparison surely passes or fails if made, and whether it surely
    is.
    """

    passes: Array
    fails: Array
    made: Array

    @property
    def value(self) -> bool | None:
        if (self.fails & self.made).any():
            return False
        return True if self.passes.all() else None


class Inequality:
    """`forms` are the excess, the denominators, and then what makes each side infinite if either can be."""

    def __init__(self, left: Ratio, comparison: str, right: Ratio | Fraction) -> None:
        self.comparison = comparison
        if isinstance(right, Fraction):
            right = Ratio(weighted_sum([(left.denominator, right)]), left.denominator, {})
        if left.denominator == right.denominator:
            self.degree, excess, masses = 1, difference(left.numerator, right.numerator), [left.denominator]
        else:
            crosswise = form_product(left.numerator, right.denominator), form_product(right.numerator, left.denominator)
            self.degree, excess, masses = 2, difference(*crosswise), [left.denominator, right.denominator]
        self.masses = masses
        self.endless = [left.endless, right.endless] if left.endless or right.endless else []
        self.forms = [excess, *masses, *self.endless]

    def between(self, bounds: Enclosure) -> Outcomes:
        return self.from_signs([signs_between(form, bounds) for form in self.forms])

    def from_signs(self, signs: Sequence[Signs]) -> Outcomes:
        if any(np.any(each.least > each.most) for each in signs):
            raise Contradiction("a form was proved to be both positive and negative")
        (least, most), masses = signs[0], signs[1 : 1 + len(self.masses)]
        if self.endless:
            least, most = _with_infinities(signs[0], *signs[-2:])
        impossible = np.any([mass.most <= 0 for mass in masses], axis=0)
        made = np.all([mass.least > 0 for mass in masses], axis=0)
        with_least, with_most = compares(self.comparison, least), compares(self.comparison, most)
        return Outcomes(impossible | (with_least & with_most), impossible | ~(with_least | with_most), made)


def _with_infinities(finite: Signs, left: Signs, right: Signs) -> Signs:
    may_end, may_not = (left.least <= 0, right.least <= 0), (left.most > 0, right.most > 0)
    ways: list[tuple[Array, Any, Any]] = [
        (may_end[0] & may_end[1], finite.least, finite.most),
        (may_not[0] & may_end[1], 1, 1),
        (may_end[0] & may_not[1], -1, -1),
        (may_not[0] & may_not[1], 0, 0),
    ]
    least = np.min([np.where(possible, sign, 1) for possible, sign, _ in ways], axis=0)
    return Signs(least, np.max([np.where(possible, sign, -1) for possible, _, sign in ways], axis=0))
