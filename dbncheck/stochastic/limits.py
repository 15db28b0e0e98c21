"""Proved bounds on the number that an atom tends to, from the envelopes that also prove its tail."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import cast

import numpy as np

from dbncheck.stochastic.axes import Role
from dbncheck.stochastic.exact.chains import can_enumerate, period_of
from dbncheck.stochastic.inference.process import Process
from dbncheck.stochastic.kernel.bounds import PROMISED, ZERO, Bounds, hull, is_sharp
from dbncheck.stochastic.kernel.envelopes import has_converged, over_all_states
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.semirings import BALLS, GREATEST, LEAST, BoundingSemiring
from dbncheck.stochastic.kernel.tensors import Enclosure, Tensor
from dbncheck.stochastic.objectives.long_run_average import long_run_average
from dbncheck.stochastic.questions.comparison import Comparison
from dbncheck.stochastic.rules.reachable_envelope import late_bounds
from dbncheck.stochastic.search.scheduler import Contender, Scheduler
from dbncheck.stochastic.systems.end_components import bottom_components
from dbncheck.stochastic.systems.explicit import ExplicitSystem, system_of
from dbncheck.stochastic.systems.product_step import monitor_axis, plain_step

_SOUGHT = 1e-10
_FIRST_SHARE = 300_000
_FEW_STATES = 4096  # for each of which a ratio is worked out in balls
_Attempts = Iterator[list[Bounds | None]]


def limits(process: Process) -> list[Bounds]:
    """Returns one for each residue of t, or none if no bounds close in."""
    best: list[Bounds] = []

    def take(found: list[Bounds | None]) -> bool:
        sharp = [each for each in found if each and is_sharp(each, PROMISED, or_negligible=True)]
        if len(sharp) == len(found) and (not best or _width(sharp) <= _width(best)):
            best[:] = sharp
        return bool(best) and all(is_sharp(each, _SOUGHT) for each in best)

    scheduler = Scheduler(process.budget, take, lambda: bool(best))
    step = plain_step(process.slices, process.first_homogeneous)
    if isinstance(system := system_of(step, (monitor_axis(1), *process.state)), ExplicitSystem):
        scheduler.in_order([Contender(partial(_by_long_run_average, process, system))])
    contenders = []
    for semiring, weight in ((FLOATS, 3), (BALLS, 1)):
        contenders.append(Contender(partial(_by_envelope, process, semiring), weight))
        phases = (False, True) if can_enumerate(process) else (False,)
        contenders += [Contender(partial(_by_reachable_envelope, process, semiring, each), weight) for each in phases]
    scheduler.in_turns(contenders, _FIRST_SHARE // 3)
    if any(not each.lower > 0 and not each.upper < 0 for each in best) and _may_vanish(process):
        Scheduler(process.budget, take, lambda: False).in_order([Contender(partial(_by_vanishing, process))])
    return _as_one(best)


def _width(phases: list[Bounds]) -> float:
    return max(float(each.upper - each.lower) if each.lower < each.upper else 0.0 for each in phases)


def _as_one(phases: list[Bounds]) -> list[Bounds]:
    """Returns the phases, or their hull if they agree to the digits that are shown."""
    if not phases:
        return []
    whole = hull(phases)
    return [whole] if is_sharp(whole, _SOUGHT, or_negligible=True) else phases


def _quantity(process: Process, distribution: Tensor, semiring: BoundingSemiring) -> Bounds | None:
    asked = process.question
    process.budget.spend(2 * asked.cost + 50 * distribution.high.size)
    balls = asked.balls(distribution, semiring)
    surely, perhaps = ((end > 0).any(axis=(0, 1)) for end in balls)
    conditional = asked.restricted or asked.atom.given
    if conditional and (not surely.any() or (asked.signed and (surely != perhaps).any())):
        return None  # a condition may die away, and the number with it
    return asked.quantity(balls)


def _by_envelope(process: Process, semiring: BoundingSemiring) -> _Attempts:
    steps, tensor = 0, process.start(semiring)
    while True:
        bounds = over_all_states(tensor, semiring)
        yield [_quantity(process, process.expectation(bounds, semiring), semiring)]
        if process.question.restricted:
            yield [_over_states(process, tensor, semiring)]
        elif has_converged(bounds, semiring):
            return
        more = steps + 4 if process.worth_jumping(steps + 4, semiring) else 4 + steps // 4
        steps, tensor = steps + more, process.advance(tensor, more, semiring)


def _over_states(process: Process, tensor: Tensor, semiring: BoundingSemiring) -> Bounds | None:
    """Returns the hull of the conditional probabilities given each state.

    That is valid even while the condition's probability decays.
    """
    asked, distributions = process.question, process.given_each_state(tensor, semiring)
    if not isinstance(asked, Comparison) or asked.shape.conditions > 1 or distributions.high.size > _FEW_STATES:
        return None
    process.budget.spend(100 * distributions.high.size)
    balls = semiring.balls(distributions).mapped(partial(asked.distributions, distributions))
    found = (asked.quantity(balls.mapped(itemgetter(state))) for state in range(len(balls.high)))
    probabilities = [each for each in found if each]
    if not probabilities or not process.stays_possible(tensor, semiring).any():
        return None
    return hull(probabilities)


def _by_reachable_envelope(process: Process, semiring: BoundingSemiring, periodic: bool) -> _Attempts:
    process.start(FLOATS)  # if that does not fit, there is no need to list the states
    period = period_of(process) if periodic else 1
    if periodic and period == 1:
        return
    for start, distributions in late_bounds(process, period, semiring):
        yield [_quantity(process, distributions[(residue - start) % period], semiring) for residue in range(period)]


def _may_vanish(process: Process) -> bool:
    """The condition must not move, so that its probability stays as it is."""
    atom = process.question.atom
    moves = atom.condition.temporal or any(test.span.high_moves for test in atom.condition.tests())
    return isinstance(process.question, Comparison) and not (atom.given or moves)


def _by_vanishing(process: Process) -> _Attempts:
    """Yields a limit of exactly 0, which no envelope reaches.

    A run ends in a BSCC. So the mean of a function tends to 0, unless the start can reach a state from all of whose
    successors the function's support can still be reached.
    """
    asked = cast(Comparison, process.question)
    start = process.start(FLOATS)
    support = np.asarray(start.high > 0, float)
    lasting = Tensor.exact(start.axes, support)
    for extreme in (GREATEST, LEAST, GREATEST):
        lasting = process.over_reachable(lasting, extreme)
    stays = asked.enclosure(process.expectation(lasting, FLOATS), FLOATS).high > 0
    ratio = asked.ratios[0]  # the one that `quantity` gives
    vanishes = not any(stays[column].any() for [column] in (*ratio.numerator, *ratio.endless))
    if vanishes:
        yield [ZERO]


def _by_long_run_average(process: Process, system: ExplicitSystem) -> _Attempts:
    """For a long, thin chain. If it is aperiodic, the distribution tends to its long-run average."""
    if not system.is_aperiodic(bottom_components(system)):
        return
    start = process.start(FLOATS)
    cells = start.having(Role.COLUMN, Role.OUTCOME)
    rewards = FLOATS.plain(start.over([*cells, *system.axes])).mapped(lambda values: values.reshape(-1, system.states))
    gains = []
    for cell in range(len(rewards.high)):
        reward = FLOATS.between(system.axes, rewards.mapped(itemgetter(cell)))
        gains.append(FLOATS.plain(system.flat(long_run_average(system, reward, FLOATS, precise=True))))
    bounds = FLOATS.between((*cells, *process.state), Enclosure.stacked(gains))
    limit = process.expectation(bounds, FLOATS)
    if not _has_a_fading_sign(process, limit):
        yield [_quantity(process, limit, FLOATS)]


def _has_a_fading_sign(process: Process, limit: Tensor) -> bool:
    """Whether a column tends to 0 that may be positive at every time, and would then make the quantity infinite or a
    value of its condition possible.
    """
    asked = process.question
    if not isinstance(asked, Comparison):
        return False
    anywhere = process.expectation(over_all_states(process.start(FLOATS), FLOATS), FLOATS)
    fades = (asked.enclosure(anywhere, FLOATS).high > 0) & ~(asked.enclosure(limit, FLOATS).low > 0)
    ratio = asked.ratios[0]
    return any(fades[column].any() for columns in (*ratio.endless, *ratio.denominator) for column in columns)
