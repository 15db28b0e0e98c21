"""The verdict on a claim that depends on unknown parameters.

It holds if it does on each of some boxes that together cover their ranges; `stochastic/parameters.py` says why a box
can be judged as an open model. It is violated only if it is so at some values, with which the model is verified by
itself.
"""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import floor, prod

from dbncheck.base.budget import BUDGET_RAN_OUT, Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.verdicts import HOLDS, UNKNOWN, VIOLATED
from dbncheck.model.formulas.reals import Undefined
from dbncheck.model.template import Model
from dbncheck.results.verification import Result, Witness
from dbncheck.spec.atoms import Atom
from dbncheck.stochastic.answers import quantity_at
from dbncheck.stochastic.arithmetic.arms import open_in, unknowns_in
from dbncheck.stochastic.parameters import ParameterSpace, Region, Valuation, centre_of, midpoint, with_values
from dbncheck.verification.atoms import atom_traces
from dbncheck.verification.claims import Claim, stochastic_horizons
from dbncheck.verification.judging import Check, judge

_FIRST_SHARE, _CHECK_SHARE = 50, 10  # of the budget: for one box at first, and at most for one box or point
_LATE = 50  # steps, at which the effect of each parameter is also looked at


class OverParameters:
    """`check` verifies the claim on a model, within a budget; `glance` does so with no evidence."""

    def __init__(self, model: Model, claim: Claim, check: Check, glance: Check, checker: str, limit: int) -> None:
        self._model, self._claim, self._check, self._glance, self._checker = model, claim, check, glance, checker
        self._budget, self._limit, self._effort = Budget(limit), limit, limit // _FIRST_SHARE
        self._horizons = stochastic_horizons(claim)
        self._space = ParameterSpace(model, unknowns_in(model, claim.atoms), self._budget)
        self._tried: list[Valuation] = []
        self._proved: list[Result] = []

    def result(self) -> Result:
        """The claim must hold at the centre too, which shows that it checks something for some values."""
        values = centre_of(self._space.whole)
        try:
            centre = self._glance(self._model.set(values), self._limit)
        except InputError as fault:
            raise with_values(fault, values) from None
        left_open = open_in(self._model, [atom for atom in self._claim.atoms if not atom.structural])
        found = self._violation(values) if centre.verdict == VIOLATED else self._searched(centre)
        return replace(found, model=self._model, left_open=left_open)

    def _searched(self, centre: Result) -> Result:
        regions = deque([self._space.whole])
        try:
            while regions:
                if centre.verdict == HOLDS and self._holds_on(regions[0]):
                    regions.popleft()
                    continue
                candidates = [centre_of(regions[0])] if self._tried else self._corners()
                if (values := next(filter(self._is_violated, candidates), None)) is not None:
                    return self._violation(values)
                regions += self._space.halves(regions.popleft())
        except OverBudget:
            reason = (
                centre.reason or f"{self._share_proved(regions)} of its parameters' range is proved: {BUDGET_RAN_OUT}"
            )
            return replace(centre, verdict=UNKNOWN, reason=reason, witness=None, margins=(), bounds=(), timelines=())
        engines = tuple(dict.fromkeys(engine for result in self._proved for engine in result.engines))
        splitting = ("splitting",) * (len(self._proved) > 1 and "splitting" not in engines)
        return replace(self._proved[0], engines=engines + splitting)

    def _share_proved(self, regions: Sequence[Region]) -> str:
        whole = self._space.whole
        left = sum(
            prod((high - low) / (whole[name][1] - whole[name][0]) for name, (low, high) in each.items())
            for each in regions
        )
        return f"{floor(1000 * (1 - left)) / 10:g}%"

    def _holds_on(self, region: Region) -> bool:
        """An error may be one of the intervals, and of no values."""
        model, atoms = self._space.model(region), self._claim.atoms
        with self._budget.paying() as left, suppress(InputError):
            traces = atom_traces(model, atoms, "auto", self._limit, min(left, self._effort), self._horizons)
            result = judge(model, self._claim, traces, self._checker, self._limit).result
            if result:
                self._proved.append(result)
                return True
            if not self._proved and BUDGET_RAN_OUT in (result.reason or ""):
                self._effort = min(2 * self._effort, self._limit // _CHECK_SHARE)
        return False

    def _is_violated(self, values: Valuation) -> bool:
        """A formula that fails at some values is an error. A claim that checks nothing there is not."""
        self._tried.append(values)
        model = self._space.model(values)
        with self._budget.paying() as left:
            try:
                return self._glance(model, min(left, self._limit // _CHECK_SHARE)).verdict == VIOLATED
            except Undefined as fault:
                raise with_values(fault, values) from None
            except InputError:
                return False

    def _violation(self, values: Valuation) -> Result:
        result = self._check(self._model.set(values), self._limit)
        witness = result.witness or Witness(next(iter(self._horizons)), result.time or 0, False, blames=False)
        return replace(result, witness=replace(witness, parameters=values)) if result.verdict == VIOLATED else result

    def _corners(self) -> list[Valuation]:
        """Those at which each comparison is likely to fare best and worst, early and late."""
        found = [{name: sides[end] for name, sides in self._space.whole.items()} for end in (0, 1)]
        for atom, (first, last) in self._horizons.items():
            late = first + _LATE if last is None else min(last, first + _LATE)
            for time in {max(first, atom.first_time), late} if self._model.dynamic and atom.moves else {0}:
                with suppress(InputError):
                    found[:0] = self._space.corners(partial(self._numbers, atom, time))
        return [values for place, values in enumerate(found) if values not in found[:place]]

    def _numbers(self, atom: Atom, time: int, model: Model) -> list[float]:
        """How far one side is above the next, and then the numbers that it is made of."""
        sides = atom.compared or atom.quantities
        operands = [each for each in atom.quantities if atom.compared and not each.discounting]
        with self._budget.paying() as left:
            share = min(left, self._effort)
            own = [midpoint(quantity_at(model, each.alone, time, share)) for each in (*sides, *operands)]
        return [own[0] - own[1] if len(sides) > 1 else own[0], *own]
