"""Candidate counterexamples: completions on which an atom may take an unwanted value."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random
from typing import NamedTuple

from dbncheck.base.budget import STOPS, Budget
from dbncheck.model.completions import Completion, Openness, UncertainTable, completed, middle_of, uncertain_tables
from dbncheck.model.entries import Row
from dbncheck.model.rows import map_rows
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import ALWAYS
from dbncheck.spec.kinds import DSEP
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.counterexamples.frank_wolfe import best_completion, stand_in
from dbncheck.stochastic.inference.robust import OpenQuery
from dbncheck.stochastic.measures import Measure
from dbncheck.stochastic.pairs import parting_number, share_a_distribution, sides
from dbncheck.stochastic.rules.open_independence import drawn
from dbncheck.stochastic.rules.orbits import Orbits
from dbncheck.stochastic.rules.relaxation import Attempt, attempts, proof_obligations
from dbncheck.stochastic.rules.structure import separation_trace
from dbncheck.structural.witness import open_path
from dbncheck.temporal.horizons import Horizon

_SAMPLES = 4
_ATTEMPTS = 200  # times, among which the worst is taken


class Candidate(NamedTuple):
    """Rows for some uncertain tables of a `part` of the model."""

    part: Model
    open_tables: Sequence[UncertainTable]
    rows: Completion

    def within(self, model: Model) -> Model:
        """Returns the whole model with these rows, and with the middle of every other uncertain table."""
        if model.chain:
            return replace(model, chain=self.within(model.chain))
        filled = completed(self.part, self.open_tables, self.rows).tables
        own = {(uncertain.name, place) for uncertain in self.open_tables for place in uncertain.places}
        own |= {(uncertain.name, time) for uncertain, time in self.rows if time is not None}
        closed = {name for name, _ in own}
        decisions = tuple(name for name in model.decisions if name not in closed)
        whole = replace(model, tables={**model.tables, **{key: filled[key] for key in own}}, decisions=decisions)
        return completed(whole, uncertain_tables(whole), {})


def extreme(model: Model, atom: Atom, value: bool, horizon: Horizon, budget: Budget) -> Iterator[Candidate]:
    """Yields those that come nearest to denying the atom this value: at the first time that is in doubt, and at the
    worst.
    """
    if Orbits.accepts(part := relevant_part(model, atom.names), atom):
        with suppress(*STOPS):
            yield from _single_starts(part, atom, value, horizon, Budget(2 * budget.limit))
            return
    for sign in ("<=", ">=") if atom.comparison == "=" else (atom.comparison,):
        whole = replace(atom, comparison=sign)
        linear = not atom.other or (share_a_distribution(atom) and atom.condition == atom.other.condition)
        for own in [whole] if linear else _against_the_middle(model, whole, horizon, budget):
            if shorter := stand_in(own, horizon.first if horizon.last is None else horizon.last):
                short, time = shorter
                with suppress(*STOPS), budget.up_to(budget.spent + budget.limit // 4):
                    yield from _local_optima(OpenQuery(model, short, budget), value, Horizon(time, time))
            yield from _local_optima(OpenQuery(model, own, budget), value, horizon)


def _single_starts(part: Model, atom: Atom, value: bool, horizon: Horizon, budget: Budget) -> list[Candidate]:
    orbits, open_tables = Orbits(part, atom, budget), uncertain_tables(part)
    starts = {stage.time: orbits.values(stage).get(not value) for stage in orbits.stages()}
    looping = len(starts) - orbits.period
    first = horizon.first if horizon.first < looping else looping + (horizon.first - looping) % orbits.period
    times = [*range(first, len(starts)), *range(looping, first)]
    denying = [start for time in times if (start := starts[time]) is not None]
    chosen = dict.fromkeys(denying[:1] + denying[-1:])
    return [Candidate(part, open_tables, orbits.completion(start, open_tables)) for start in chosen]


def _local_optima(problem: OpenQuery, value: bool, horizon: Horizon) -> Iterator[Candidate]:
    has_decisions = any(each.kind == Openness.DECISION for each in problem.open_tables)
    for attempt in _doubts(problem, value, horizon):
        assert attempt.failed
        for anew in (False, True) if has_decisions else (False,):
            found = best_completion(problem, attempt.failed.form, {}, attempt.start, anew)
            yield Candidate(problem.part, problem.open_tables, found.rows)


def _against_the_middle(model: Model, atom: Atom, horizon: Horizon, budget: Budget) -> list[Atom]:
    middle, quantities = middle_of(relevant_part(model, atom.names)), sides(atom)
    threshold = parting_number([Measure(middle, side, budget) for side in quantities], budget, horizon)
    return [replace(side, bound=threshold) for side in quantities if not side.about_dependence]


def _doubts(problem: OpenQuery, value: bool, horizon: Horizon) -> list[Attempt]:
    wanted, failures = proof_obligations(problem, value) or [], list[Attempt]()
    with (
        suppress(*STOPS),
        problem.budget.up_to(problem.budget.spent + (problem.budget.limit - problem.budget.spent) // 3),
    ):
        failures.extend(
            islice((attempt for attempt in attempts(problem, wanted, {}, horizon) if attempt.failed), _ATTEMPTS)
        )
    if not failures:  # the bound could not be worked out, but single completions may be
        time = max(horizon.first, problem.atom.first_time)
        return [Attempt(time, time + 1, obligation) for obligation in wanted]
    worst = max(failures, key=lambda attempt: attempt.excess)
    return list({attempt.start: attempt for attempt in (failures[0], worst)}.values())


def at_random(model: Model, atoms: Sequence[Atom], times: Mapping[Atom, int], limit: int) -> Iterator[Candidate]:
    """Yields first some whose tables leak only along one open path, which keeps them small; then inner points, and
    corners.
    """
    part, rng = relevant_part(model, [name for atom in atoms for name in atom.names]), Random(0)
    open_tables = uncertain_tables(part)
    for atom in atoms:
        if (
            atom in times
            and separation_trace(part, atom, limit)[times[atom]] is False
            and atom.condition.plain
            and not atom.other
        ):
            hops = open_path(part, replace(atom, kind=DSEP, given=atom.held, condition=ALWAYS), times[atom]) or ()
            edges = {(hop.origin.parent, hop.origin.child, hop.origin.lag) for hop in hops if hop.origin}
            for _ in range(2):
                yield Candidate(part, open_tables, drawn(part, open_tables, rng, edges))
    for _ in range(_SAMPLES):
        yield Candidate(part, open_tables, drawn(part, open_tables, rng, None))
    yield Candidate(part, open_tables, {})
    for _ in range(_SAMPLES):
        yield Candidate(part, open_tables, {(each, None): _corner(each, rng) for each in open_tables})


def _corner(uncertain: UncertainTable, rng: Random) -> list[Row]:
    """Ties and bounds near 0 or 1 often fail only there."""
    values = [rng.random() for _ in uncertain.rows[0].low]
    return map_rows(lambda row: row.best(values), uncertain.rows)
