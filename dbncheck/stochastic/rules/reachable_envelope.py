"""The envelope for a chain that never mixes, because it has several BSCCs or a period.

Let B(s) be the greatest f over the states that s can reach in whole periods. It bounds f after any number of periods.
So B after j backward steps bounds the distribution j steps later, and at every period from there. Each BSCC then has a
bound of its own, weighted by the probability of ending in it. Any number may serve as the period; the true one makes
the bounds tight.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dbncheck.stochastic.exact.chains import period_of
from dbncheck.stochastic.inference.process import Process
from dbncheck.stochastic.kernel.envelopes import has_converged, over_all_states, over_reachable_states
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.semirings import BoundingSemiring
from dbncheck.stochastic.kernel.tensors import Tensor, aligned
from dbncheck.stochastic.rules.findings import Findings, Proved, Rule


class LateDistributions(NamedTuple):
    """`distributions[r]` bounds the distribution at `start + r`, and at every `len(distributions)` steps from there."""

    start: int
    distributions: list[Tensor]


def reachable_envelope(process: Process, tensor: Tensor, period: int, semiring: BoundingSemiring) -> Tensor:
    """Returns B, and the lower bound that matches it."""
    process.budget.spend(40 * tensor.high.size * (semiring is not FLOATS))
    return over_reachable_states(tensor, semiring, partial(process.over_reachable, period=period))


def late_bounds(
    process: Process, period: int, semiring: BoundingSemiring, *, to_the_end: bool = False
) -> Iterator[LateDistributions]:
    """Yields ever tighter bounds.

    They end where rounding takes over; or unless `to_the_end`, where the plain envelope is as good.
    """
    steps, tensor = 0, process.start(semiring)
    while True:
        bounds = reachable_envelope(process, tensor, period, semiring)
        if period == 1 and steps and not to_the_end and _same_for_all_states(bounds, semiring):
            return
        bounds, distributions = process.advance(bounds, steps, semiring), []
        for _ in range(period):
            distributions.append(process.expectation(bounds, semiring))
            bounds = process.backward(bounds, semiring)
        yield LateDistributions(process.start_time + 2 * steps, distributions)
        if all(has_converged(distribution, semiring) for distribution in distributions):
            return
        steps, tensor = 2 * steps + 4, process.advance(tensor, steps + 4, semiring)


def by_reachable_envelope(process: Process, findings: Findings, periodic: bool) -> Rule:
    asked, period = process.question, period_of(process) if periodic else 1
    if periodic and period == 1:
        return
    for phases in late_bounds(process, period, FLOATS):
        for start, distribution in enumerate(phases.distributions, phases.start):
            process.budget.spend(asked.cost)
            value = asked.bounded(asked.enclosure(distribution, FLOATS))
            if value is not None:
                yield Proved(start, None, value, "envelope", period)
        findings.update()
        if not findings.open_for_ever():
            return
        yield None


def _same_for_all_states(bounds: Tensor, semiring: BoundingSemiring) -> bool:
    each, overall = aligned(bounds, over_all_states(bounds, semiring))
    return np.array_equal(each.low, overall.low) and np.array_equal(each.high, overall.high)
