"""The verdict on a claim about an open model, where bounds over all completions did not prove it.

`violated` is only ever the verdict of one closed model, which is then the witness. `holds` may still come from
tighter bounds, on parts of the completions that together cover all.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, product
from math import isfinite

from dbncheck.base.budget import BUDGET_RAN_OUT, STOPS, Budget
from dbncheck.base.errors import InputError
from dbncheck.base.verdicts import HOLDS, UNKNOWN, VIOLATED
from dbncheck.formats.dbn.writer import write_dbn
from dbncheck.model.completions import Completion, is_completion, middle_of, uncertain_tables
from dbncheck.model.template import Model
from dbncheck.results.traces import Quantity
from dbncheck.results.verification import Result, Witness
from dbncheck.spec.atoms import Atom
from dbncheck.stochastic.arithmetic.arms import own_question
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.counterexamples.branching import SplitAdvisor
from dbncheck.stochastic.counterexamples.candidates import Candidate, at_random, extreme
from dbncheck.stochastic.explain.completions import chosen_rows
from dbncheck.stochastic.inference.robust import OpenQuery
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.measures import atom_quantity
from dbncheck.stochastic.pairs import share_a_distribution
from dbncheck.stochastic.ranges import open_quantity
from dbncheck.stochastic.rules.findings import times_of
from dbncheck.stochastic.rules.relaxation import proof_obligations
from dbncheck.stochastic.rules.splitting import by_splitting
from dbncheck.temporal.horizons import Horizon
from dbncheck.temporal.trace import Trace
from dbncheck.temporal.vacuous_times import Traces
from dbncheck.verification.atoms import atom_traces
from dbncheck.verification.claims import Claim, stochastic_horizons
from dbncheck.verification.judging import Check, Judge

_CHECK_SHARE, _SEARCH_SHARE = 10, 4  # of the budget: for one closed model, and for finding those of one atom
_SHOWN_SHARE = 100  # for bounds that the verdict does not need


class Completing:
    """`judge` rules on the claim from any traces, and `check` verifies it on a closed model within a budget."""

    def __init__(self, model: Model, claim: Claim, traces: Traces, judge: Judge, check: Check, limit: int) -> None:
        self._model, self._judge, self._check, self._limit = model, judge, check, limit
        self._traces = {atom: traces[atom] for atom in claim.atoms}
        self._horizons = {atom: horizon for atom, horizon in stochastic_horizons(claim).items() if traces[atom].is_open}
        self._tried: list[Completion] = []

    def result(self) -> Result:
        first = self._judge(self._traces).result
        if first.verdict == HOLDS:
            once = [atom for atom, horizon in self._horizons.items() if horizon.first == horizon.last]
            return replace(
                first, bounds=self._bounds({atom: self._horizons[atom].first for atom in once}, _SHOWN_SHARE)
            )
        with computing():
            for method in (self._by_likely_completions, self._by_tighter_bounds, self._by_random_completions):
                if (found := method()) is not None:
                    return found
        last = self._judge(self._traces).result
        if last.verdict == VIOLATED:
            reason = "the bounds refute it for every completion, but no single one could be checked within the budget"
            return replace(last, verdict=UNKNOWN, reason=reason, time=None, first=None)
        times = {atom: horizon.first for atom in self._horizons if (horizon := self._open_times(atom))}
        return replace(last, bounds=self._bounds(times, _CHECK_SHARE))

    def _open_times(self, atom: Atom) -> Horizon | None:
        """From the first time that is looked at and undecided."""
        first, last = self._horizons[atom]
        moment = self._traces[atom].open_times.next_true(first)
        return Horizon(moment.time, last) if moment and (last is None or moment.time <= last) else None

    def _wanted(self) -> dict[Atom, bool]:
        """Values for the undecided letters with which the claim would hold. None are given if there are no such."""
        atoms = [atom for atom in self._horizons if self._open_times(atom)]
        for values in islice(product((True, False), repeat=len(atoms)), 64):
            wanted = dict(zip(atoms, values, strict=True))
            with suppress(InputError):
                if self._judge(
                    self._traces | {atom: self._filled(atom, value) for atom, value in wanted.items()}
                ).result:
                    return wanted
        return {}

    def _filled(self, atom: Atom, value: bool) -> Trace:
        """With that value at the undecided times that are looked at."""
        old = self._traces[atom]
        times, trace = Trace(times_of(self._horizons[atom]) & old.open_times), copy(old)
        filled = old | times if value else old & ~times
        trace.surely, trace.possibly = filled.surely, filled.possibly
        trace.engines, trace.reason = tuple(dict.fromkeys([*old.engines, "splitting"])), ""
        return trace

    def _by_likely_completions(self) -> Result | None:
        """No bound says where a dependence is greatest, so for that the random ones come first."""
        if any(atom.about_dependence for atom in self._horizons):
            return self._violation(chain(self._extremes(), self._at_random()))
        part = relevant_part(self._model, [name for atom in self._horizons for name in atom.names])
        return self._violation(chain([Candidate(part, uncertain_tables(part), {})], self._extremes()))

    def _by_random_completions(self) -> Result | None:
        if any(atom.about_dependence for atom in self._horizons):
            return None
        return self._violation(self._at_random())

    def _extremes(self) -> Iterator[Candidate]:
        wanted = self._wanted()
        for atom in self._horizons:
            if atom.formula:
                yield from self._extremes_of_operands(atom)
            elif (horizon := self._open_times(atom)) and (atom.other or not atom.about_dependence):
                for value in [wanted[atom]] if wanted else (True, False):
                    with suppress(*STOPS):
                        yield from extreme(self._model, atom, value, horizon, Budget(self._limit // _SEARCH_SHARE))

    def _extremes_of_operands(self, atom: Atom) -> Iterator[Candidate]:
        """Those that make each quantity of some arithmetic least and greatest."""
        horizon, share = self._open_times(atom), self._limit // _SEARCH_SHARE // len(atom.quantities)
        for each, sign in product(atom.quantities if horizon else (), ("<", ">")):
            model, quantity = own_question(self._model, each)
            with suppress(*STOPS):
                middle = middle_of(relevant_part(model, quantity.names))
                value = atom_quantity(middle, quantity, horizon.first if horizon else 0, share).value
                if horizon and value is not None and isfinite(value) and not quantity.about_dependence:
                    bounded = replace(quantity, comparison=sign, bound=Fraction(value))
                    yield from extreme(model, bounded, True, horizon, Budget(share))

    def _at_random(self) -> Iterator[Candidate]:
        dependences = (atom for atom in self._horizons if atom.about_dependence and not atom.other)
        times = {atom: horizon.first for atom in dependences if (horizon := self._open_times(atom))}
        yield from at_random(self._model, list(self._horizons), times, self._limit)

    def _violation(self, candidates: Iterable[Candidate]) -> Result | None:
        for candidate in candidates:
            if candidate.rows in self._tried:
                continue
            self._tried.append(candidate.rows)
            closed = candidate.within(self._model)
            with suppress(InputError):  # the claim may rest on vacuous times in this one
                result = self._check(closed, self._limit // _CHECK_SHARE)
                if result.verdict == VIOLATED and is_completion(closed, self._model):
                    return self._with_completion(result, candidate)
        return None

    def _with_completion(self, result: Result, candidate: Candidate) -> Result:
        witness = result.witness
        if witness is None:
            witness = Witness(next(iter(self._horizons)), result.time or 0, False, blames=False)
        rows = tuple(chosen_rows(candidate.part, candidate.rows))
        return replace(
            result,
            model=self._model,
            witness=replace(witness, completion=write_dbn(result.model.chain or result.model).text, chosen=rows),
        )

    def _by_tighter_bounds(self) -> Result | None:
        model, share = self._model, self._limit // 2 // len(self._horizons)
        again = [
            atom for atom in self._horizons if self._open_times(atom) and BUDGET_RAN_OUT in self._traces[atom].reason
        ]
        if again:
            self._traces |= atom_traces(model, again, "auto", self._limit, share, self._horizons)
            result = self._judge(self._traces).result
            if result or (found := self._by_likely_completions()) is not None:
                return result if result else found
        for atom, value in self._wanted().items():
            horizon = self._open_times(atom)
            if (
                not horizon
                or atom.formula
                or atom.about_dependence
                or atom.comparison == "="
                or not share_a_distribution(atom)
            ):
                return None
            with suppress(*STOPS):
                problem = OpenQuery(model, atom, Budget(share))
                wanted = proof_obligations(problem, value)
                if not wanted:
                    return None
                proved, rows = by_splitting(problem, wanted, horizon, SplitAdvisor(problem, wanted, horizon).advise)
                if proved:
                    self._traces[atom] = self._filled(atom, value)
                    continue
                if rows:
                    return self._violation([Candidate(problem.part, problem.open_tables, rows)])
            return None
        result = self._judge(self._traces).result
        return result if result else None

    def _bounds(self, times: Mapping[Atom, int], share: int) -> tuple[Quantity, ...]:
        wanted = [(each, time) for atom, time in times.items() for each in atom.quantities if not each.about_dependence]
        found = (
            open_quantity(*own_question(self._model, each), time, self._limit // share // len(wanted), searching=False)
            for each, time in wanted
        )
        return tuple(each for each in found if each.reason is None and each.lower is not None)
