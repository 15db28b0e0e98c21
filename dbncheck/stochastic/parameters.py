"""Boxes of values for unknown parameters, and bounds on a quantity over all of one.

On a box, each entry of a table lies in an interval. Letting the entries vary by themselves can only add completions,
so bounds on that open model hold for all values in the box. They tighten as the box shrinks, so boxes are split, and
only their parameters. This is parameter lifting: see Storm's `SparseDtmcParameterLiftingModelChecker`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Context
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from math import inf, isfinite, nan, sqrt

from dbncheck.base.budget import BUDGET_RAN_OUT, Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.text import listing
from dbncheck.model.formulas.reals import Undecided, Undefined, ends
from dbncheck.model.numbers import spell_number
from dbncheck.model.template import Model
from dbncheck.results.traces import Quantity

Valuation = dict[str, Fraction]
Region = dict[str, tuple[Fraction, Fraction]]

_LEAST_INFLUENCE = 0.02  # of the greatest, so that each parameter is split in the end
_WORK_PER_MODEL, _WORK_PER_CELL = 30_000, 60
_CLOSE_ENOUGH = 0.01  # of the range of the values that are attained


def short_number_between(low: Fraction, high: Fraction) -> Fraction:
    """Returns one near the middle with few digits. Over several powers of ten, the middle is the geometric one."""
    middle = Fraction(sqrt(low) * sqrt(high)) if 0 < 10 * low < high < 10**300 and low > 1e-300 else (low + high) / 2
    room = min(middle - low, high - middle) / 4
    for digits in range(1, 40):
        if abs((short := Fraction(Context(prec=digits).divide(middle.numerator, middle.denominator))) - middle) <= room:
            return short
    return middle


def centre_of(region: Region) -> Valuation:
    return {name: short_number_between(*sides) for name, sides in region.items()}


class ParameterSpace:
    """The ranges of some unknown parameters. What it learns of their effects guides a search, and proves nothing."""

    def __init__(self, model: Model, names: Sequence[str], budget: Budget) -> None:
        self._model, self._budget = model, budget
        self.whole: Region = {}
        for name in names:
            low, high = ends(model.parameter(name))
            self.whole[name] = Fraction(low), Fraction(high)
        self._influences = dict.fromkeys(names, 0.0)
        tables = {table for table in model.tables.values() if not table.is_compact and table.unknowns}
        self._work = _WORK_PER_MODEL + 100 * len(model.edges) + _WORK_PER_CELL * sum(table.size for table in tables)

    def model(self, values: Valuation | Region) -> Model:
        self._budget.spend(self._work)
        return self._model.set(values)

    def corners(self, numbers: Callable[[Model], Sequence[float]]) -> list[Valuation]:
        """Returns where the first of some numbers is likely least and greatest, from moving each parameter alone."""
        centre, corners = centre_of(self.whole), (dict[str, Fraction](), dict[str, Fraction]())
        middle = numbers(self.model(centre))
        for name, sides in self.whole.items():
            at_low, at_high = (numbers(self.model(centre | {name: side})) for side in sides)
            corners[0][name], corners[1][name] = sides[::-1] if at_low[0] > at_high[0] else sides
            for own in list(zip(at_low, middle, at_high, strict=True))[1:]:
                if all(map(isfinite, own)) and any(own):
                    self._influences[name] += (abs(own[0] - own[1]) + abs(own[2] - own[1])) / max(map(abs, own))
        return list(corners)

    def halves(self, region: Region) -> list[Region]:
        least = _LEAST_INFLUENCE * max(self._influences.values()) or 1

        def effect(name: str) -> float:
            (low, high), (first, last) = region[name], self.whole[name]
            return max(least, self._influences[name]) * float((high - low) / (last - first))

        name = max(region, key=effect)
        low, high = region[name]
        middle = short_number_between(low, high)
        return [region | {name: (low, middle)}, region | {name: (middle, high)}]


def with_values(fault: InputError, values: Valuation) -> InputError:
    texts = (f"{spell(name)} = {spell_number(value)}" for name, value in values.items())
    if not fault.message.startswith("with "):
        fault.message = f"with {listing(texts, 12)}, {fault.message}"
    return fault


def midpoint(quantity: Quantity) -> float:
    return nan if quantity.lower is None or quantity.upper is None else (quantity.lower + quantity.upper) / 2


class _Extremes:
    """Branch and bound, for the least and the greatest value of one quantity."""

    def __init__(self, space: ParameterSpace, measure: Callable[[Model, int], Quantity], budget: Budget) -> None:
        self._space, self._measure, self._budget = space, measure, budget
        self.attained: list[float] = []

    def _quantity(self, model: Model) -> Quantity:
        with self._budget.paying() as limit:
            return self._measure(model, min(limit, self._budget.limit // 10))

    def at(self, model: Model) -> list[float]:
        found = self._quantity(model)
        self.attained += (each for each in (found.value, found.least, found.greatest) if each is not None)
        return [midpoint(found)] * 2

    def try_out(self, values: Valuation) -> None:
        try:
            self.at(self._space.model(values))
        except InputError as fault:
            raise with_values(fault, values) from None

    def bound(self, region: Region, sign: int) -> float:
        """Returns an upper bound on the quantity times the sign."""
        with suppress(Undecided, Undefined):  # of the intervals, and perhaps of no values
            found = self._quantity(self._space.model(region))
            end = found.upper if sign > 0 else found.lower
            return -inf if end is None else sign * end
        return inf

    def bounds(self, sign: int) -> Iterator[float]:
        """Yields ever tighter ones."""
        numbers = count()
        regions = [(-self.bound(self._space.whole, sign), next(numbers), self._space.whole)]
        while True:
            yield (worst := -regions[0][0])
            best = max((sign * each for each in self.attained), default=-inf)
            if worst <= best or worst - best <= _CLOSE_ENOUGH * (
                max(self.attained, default=0) - min(self.attained, default=0)
            ) + 1e-9 * abs(best):
                return
            region = regions[0][2]
            self.try_out(centre_of(region))
            halves = [(-min(worst, self.bound(half, sign)), next(numbers), half) for half in self._space.halves(region)]
            heappop(regions)
            for half in halves:
                heappush(regions, half)


def over_parameters(
    model: Model, names: Sequence[str], asked: Quantity, measure: Callable[[Model, int], Quantity], limit: int
) -> Quantity:
    """Fills in the bounds of the quantity that is `asked`. `measure` gives it on any model, within a budget."""
    budget, found = Budget(limit), {-1: -asked.subject.extent[0], 1: asked.subject.extent[1]}
    space = ParameterSpace(model, names, budget)
    extremes, reason = _Extremes(space, measure, budget), None
    try:
        extremes.try_out(centre_of(space.whole))
        for corner in space.corners(extremes.at):
            extremes.try_out(corner)
    except OverBudget:
        reason = BUDGET_RAN_OUT
    for sign in found:
        with suppress(OverBudget), budget.up_to(budget.spent + limit // 4):
            for bound in extremes.bounds(sign):
                found[sign] = min(found[sign], bound)
    if found[1] == -inf:
        return asked
    lower, upper, values = -found[-1], found[1], extremes.attained
    if (
        not reason
        and (lower, upper) == asked.subject.extent
        and (min(values, default=0), max(values, default=0)) != (lower, upper)
    ):
        reason = "no bounds were found that hold for all values of its parameters"
    least, greatest = (min(values), max(values)) if values else (None, None)
    return replace(asked, lower=lower, upper=upper, reason=reason, least=least, greatest=greatest)
