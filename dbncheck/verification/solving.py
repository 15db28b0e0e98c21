"""Finding where a verdict changes with a parameter, by bisection. Each of the two values is verified by itself."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from dbncheck.base.errors import InputError
from dbncheck.base.verdicts import HOLDS, UNKNOWN, VIOLATED
from dbncheck.model.sweeps import SearchRange
from dbncheck.model.template import Model
from dbncheck.results.verification import Report, Solution
from dbncheck.stochastic.parameters import short_number_between, with_values
from dbncheck.verification.claims import SpecLike, parsed
from dbncheck.verification.verifier import Settings, verified

_CLOSE = Fraction(1, 1000)
_NEAR_0 = Fraction(1, 10**15)  # of the range; no two values round 0 are within 0.1%
_SCANS = 4  # halvings of the whole range, where its ends do not differ


def solved(model: Model, specs: Sequence[SpecLike], span: SearchRange, settings: Settings) -> Solution:
    search = _Search(model, list(map(parsed, specs)), span, settings)
    pair, reason = search.bracket(), None
    while pair and not search.are_close(*pair):
        if (narrower := search.narrowed(*pair)) is None:
            reason = search.why_no_narrower()
            break
        pair = narrower
    if pair is None:
        return search.failure()
    holds, violated = pair if search.verdicts[pair[0]] == HOLDS else pair[::-1]
    reports = tuple(search.report(value, settings) for value in (holds, violated))
    return Solution(span.name, holds, violated, reports, UNKNOWN if reason else HOLDS, reason)


class _Search:
    def __init__(self, model: Model, specs: Sequence[SpecLike], span: SearchRange, settings: Settings) -> None:
        self._model, self._specs, self._span, self._settings = model, specs, span, settings
        self.verdicts: dict[Fraction, str] = {}
        self._faults: list[InputError] = []

    def report(self, value: Fraction, settings: Settings) -> Report:
        values = {self._span.name: value}
        try:
            return verified(self._model.set(values), self._specs, settings)
        except InputError as fault:
            raise with_values(fault, values) from None

    def _try(self, value: Fraction) -> None:
        """A value at which the input is refused, as a bound of 0 may be, has no verdict."""
        if value not in self.verdicts:
            try:
                self.verdicts[value] = self.report(
                    value, self._settings._replace(explain=False, evidence=False)
                ).verdict
            except InputError as fault:
                self.verdicts[value] = UNKNOWN
                self._faults.append(fault)

    def _between(self, low: Fraction, high: Fraction) -> Fraction:
        return Fraction((low + high) // 2) if self._span.is_whole else short_number_between(low, high)

    def _change(self, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction] | None:
        """The first two values in turn, from low to high, that have opposite verdicts."""
        decided = sorted(
            value for value, verdict in self.verdicts.items() if verdict != UNKNOWN and low <= value <= high
        )
        return next((pair for pair in pairwise(decided) if self.verdicts[pair[0]] != self.verdicts[pair[1]]), None)

    def _halvings(self, low: Fraction, high: Fraction, times: int) -> Iterator[Fraction]:
        values = [low, high]
        yield from values
        for _ in range(times):
            yield from (fresh := [self._between(*pair) for pair in pairwise(values)])
            values = sorted({*values, *fresh})

    def bracket(self) -> tuple[Fraction, Fraction] | None:
        for value in self._halvings(self._span.low, self._span.high, _SCANS):
            self._try(value)
            if found := self._change(self._span.low, self._span.high):
                return found
        return None

    def narrowed(self, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction] | None:
        for value in self._halvings(low, high, 2):
            self._try(value)
            if (found := self._change(low, high)) != (low, high):
                return found
        return None

    def why_no_narrower(self) -> str:
        if not self._faults:
            return "the verdict is unknown at the values tried between them"
        hint = "" if self._span.is_whole else f"; for whole numbers, write {self._span.name}=LOW..HIGH"
        return f"no value tried between them has a verdict: {self._faults[-1].message}{hint}"

    def are_close(self, low: Fraction, high: Fraction) -> bool:
        if self._span.is_whole:
            return high - low == 1
        return high - low <= max(
            _CLOSE * min(abs(low), abs(high)), _NEAR_0 * (self._span.high - self._span.low) * (low * high <= 0)
        )

    def failure(self) -> Solution:
        verdicts = set(self.verdicts.values())
        if self._faults and (verdicts == {UNKNOWN} or len(self._faults) > 2):
            raise self._faults[0]
        verdict = HOLDS if HOLDS in verdicts else VIOLATED if VIOLATED in verdicts else UNKNOWN
        values = [value for value, own in self.verdicts.items() if own == verdict]
        outcome = {HOLDS: "all holds", VIOLATED: "something is violated", UNKNOWN: "the verdict is unknown"}[verdict]
        reason = f"{outcome} at {len(values)} of the {len(self.verdicts)} values that were tried, and no other differs"
        holds, violated = (values[0] if verdict == each else None for each in (HOLDS, VIOLATED))
        reports = (self.report(values[0], self._settings),)
        return Solution(self._span.name, holds, violated, reports, UNKNOWN if verdict == HOLDS else verdict, reason)
