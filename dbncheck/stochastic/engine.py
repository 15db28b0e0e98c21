"""The traces of atoms about numbers, with their vacuous times, and notes on infinite values and unfaithful
independences.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial, reduce
from operator import and_

from dbncheck.base.budget import STOPS, Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position
from dbncheck.base.text import listing, shorten
from dbncheck.base.verdicts import letter
from dbncheck.model.completions import middle_of
from dbncheck.model.runs import Run
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import ALWAYS, NEVER, Event, recorded
from dbncheck.spec.kinds import INDEP, kind_named
from dbncheck.spec.spans import HISTORY
from dbncheck.stochastic.compile.infinity import has_losses, require_one_sign
from dbncheck.stochastic.compile.slicing import relevant_part
from dbncheck.stochastic.conditions import never_atom
from dbncheck.stochastic.deciding import OTHER_TIMES, explained_by, stochastic_trace
from dbncheck.stochastic.inference.distributions import Distributions
from dbncheck.stochastic.inference.precision import value_at
from dbncheck.stochastic.kernel.bounds import PROMISED, is_sharp, proved_digits, side_of
from dbncheck.stochastic.kernel.floats import FLOATS
from dbncheck.stochastic.kernel.settings import computing
from dbncheck.stochastic.measures import Measure
from dbncheck.stochastic.openness import closed_model
from dbncheck.stochastic.pairs import cases, pair_trace, share_a_distribution
from dbncheck.stochastic.questions.question import satisfied
from dbncheck.stochastic.rules.findings import Findings, Proved, times_of
from dbncheck.stochastic.rules.structure import separation_trace
from dbncheck.temporal.horizons import ALL_TIME, Horizon
from dbncheck.temporal.lasso import FALSE, TRUE
from dbncheck.temporal.trace import Trace

_WORK_PER_ROW = 20_000  # a long run earns a budget of its own: the work is linear in it


def stochastic_traces(model: Model, atoms: Mapping[Atom, Horizon], engine: str, limit: int) -> list[Trace]:
    traces = []
    for atom, horizon in atoms.items():
        if engine != "auto":
            raise atom.position.error(
                f"--engine {engine} cannot handle `{atom.kind}`, which is about tables", "use --engine auto"
            )
        traces.append(_trace(model, atom, limit, horizon))
    return traces


def _trace(model: Model, atom: Atom, limit: int, horizon: Horizon) -> Trace:
    if atom.formula:
        from dbncheck.stochastic.arithmetic.deciding import arithmetic_trace

        return arithmetic_trace(model, atom, limit, horizon, _trace)
    closed = closed_model(model, atom, limit, horizon)
    if closed is not None and (measured := _by_measuring(closed, atom, limit, horizon)) is not None:
        return measured
    vacuous = _impossible_times(model, atom, limit, horizon)
    if closed is None:
        trace = _of_open_tables(model, atom, limit, horizon, vacuous)
    else:
        trace = _of_closed_tables(closed, atom, limit, horizon, vacuous)
        if closed is not model and closed_model(model, atom, limit, ALL_TIME) is None:
            trace = _only_within(trace, horizon)
    if vacuous is not None and vacuous.surely == TRUE:
        trace.notes += (f"vacuous: the condition of {shorten(atom.text)} is never possible",)
    return trace


def _only_within(trace: Trace, horizon: Horizon) -> Trace:
    """Returns the trace with the other times undecided, since completions may differ there."""
    inside, found = Trace(times_of(horizon)), copy(trace)
    found.surely, found.possibly = (trace & inside).surely, (trace | ~inside).possibly
    found.reason = trace.reason or OTHER_TIMES
    found.vacuous = None if trace.vacuous is None else _only_within(trace.vacuous, horizon)
    return found


def _by_measuring(model: Model, atom: Atom, limit: int, horizon: Horizon) -> Trace | None:
    """Returns the value at the one time that is looked at, if the quantity's own bounds in floats decide it.

    The report shows that number anyway, so it is worked out only once. A bound at the end of the quantity's range is
    left to graph searches, which cost less.
    """
    is_timeless, time = not (model.dynamic and atom.moves), horizon.first
    if not atom.comparison or atom.about_dependence or atom.given or atom.other or atom.bound in atom.extent:
        return None
    if not is_timeless and horizon.last != time:
        return None
    found = None
    with computing(time), suppress(*STOPS):
        found = next(Measure(model, atom, Budget(limit // 2)).bounds(time, PROMISED))
    if (
        found is None
        or not (found.upper.is_finite() and is_sharp(found, PROMISED))
        or not (sign := side_of(found, atom.bound))
    ):
        return None
    findings, vacuous = Findings(Trace(FALSE, TRUE)), Findings(Trace(FALSE, TRUE))
    start, stop = (0, None) if is_timeless else (time, time + 1)
    findings.add(Proved(start, stop, atom.comparison != "=" and bool(satisfied(atom, sign)), "calculation"))
    trace = findings.as_trace(OTHER_TIMES)
    if atom.condition != ALWAYS:
        vacuous.add(Proved(start, stop, False, "calculation"))
        trace.vacuous = vacuous.as_trace(OTHER_TIMES)
    trace.digits = proved_digits(found)
    return trace


def _of_closed_tables(model: Model, atom: Atom, limit: int, horizon: Horizon, vacuous: Trace | None) -> Trace:
    trace = _compared(model, atom, limit, horizon, vacuous)
    for quantity in atom.quantities:
        trace = _minding_infinity(model, quantity, trace, limit, horizon)
    against_0 = atom.about_dependence and not atom.bound and not atom.other and atom.comparison in ("<=", ">", "=")
    if atom.kind is INDEP or against_0:
        trace.notes = _unfaithfulness(model, atom, ~trace if atom.comparison == ">" else trace, limit)
    trace.vacuous = vacuous
    return trace


def _of_open_tables(model: Model, atom: Atom, limit: int, horizon: Horizon, vacuous: Trace | None) -> Trace:
    """`vacuous` has the times at which the atom is so in the middle completion, and therefore in every one."""
    from dbncheck.stochastic.deciding_open import open_trace, possibly_impossible

    trace, surely = open_trace(model, atom, limit, horizon), Trace(FALSE) if vacuous is None else vacuous
    for quantity in atom.quantities:
        endless = quantity.kind.diverging(quantity, model)
        if endless != NEVER:
            finite = open_trace(
                model, never_atom(quantity, endless), limit, horizon if quantity.moves else Horizon(0, 0)
            )
            if (~finite).within(*horizon if quantity.moves else (0, 0)) is not False:
                require_one_sign(model, quantity)
                trace.notes += (f"infinite: {shorten(quantity.quantity)} may be infinite in some completions",)
        if quantity.condition != ALWAYS:
            own = possibly_impossible(model, never_atom(quantity, quantity.condition), surely, limit, horizon)
            trace.vacuous = own if trace.vacuous is None else trace.vacuous | own
            trace.always_vacuous = surely
    trace.is_open = True
    return trace


def _compared(model: Model, atom: Atom, limit: int, horizon: Horizon, vacuous: Trace | None) -> Trace:
    if parts := atom.kind.equivalent_atoms(atom):
        traces = [_compared(model, part, limit, horizon, vacuous) for part in parts]
        return explained_by(reduce(and_, traces), *traces)
    if share_a_distribution(atom):
        return stochastic_trace(model, atom, limit, horizon)
    if each_case := cases(model, atom):
        traces = [stochastic_trace(model, case, limit // len(each_case), horizon) for _, case in each_case]
        return explained_by(reduce(and_, traces), *traces)
    trace, empty = pair_trace(model, atom, limit, horizon), Trace.of("1" * atom.first_time, "0")
    return explained_by(trace | (empty if vacuous is None else empty | vacuous), trace)


def _never(model: Model, atom: Atom, event: Event, limit: int, horizon: Horizon) -> Trace:
    return stochastic_trace(model, never_atom(atom, event), limit, horizon)


def _impossible_times(model: Model, atom: Atom, limit: int, horizon: Horizon) -> Trace | None:
    """Returns the times at which a condition has probability 0 in every completion.

    With no tables, it counts as possible.
    """
    times = Trace(FALSE)
    for quantity in atom.quantities:
        parts = [part for part in quantity.condition.conjuncts if part.operator != "observed"]
        if parts:  # a recorded run that is impossible by itself has been refused
            try:
                times |= _never_in_any(model, never_atom(quantity, quantity.condition), limit, horizon)
            except InputError:
                for part in parts:
                    with suppress(InputError):
                        times |= _never_in_any(model, never_atom(quantity, part), limit, horizon)
    return None if times.possibly == FALSE else times


def _never_in_any(model: Model, never: Atom, limit: int, horizon: Horizon) -> Trace:
    return stochastic_trace(middle_of(relevant_part(model, never.names)), never, limit, horizon)


def _minding_infinity(model: Model, quantity: Atom, trace: Trace, limit: int, horizon: Horizon) -> Trace:
    """Returns the trace with a note on where a quantity is infinite.

    A sum with a negative term has no value there, and is refused.
    """
    event = quantity.kind.diverging(quantity, model)
    if event == NEVER:
        return trace
    moves = model.dynamic and quantity.moves
    finite = _never(model, quantity, event, limit, horizon if moves else Horizon(0, 0))
    if not moves:  # its stop is looked for from slice 0 on
        finite = Trace.of("", letter(finite[0]))
    endless = finite.next(False, horizon.first)
    if endless and (horizon.last is None or endless.time <= horizon.last):
        require_one_sign(model, quantity)
        when = f" at t={endless.time}" if moves else ""
        cause = "its terms may never stop" if quantity.event == NEVER else "its event may never come"
        trace.notes += (f"infinite: {shorten(quantity.quantity)} is infinite{when}, since {cause}",)
    elif not finite.decided and (~finite).within(*horizon) is None:
        trace.notes += (f"it is not known whether {shorten(quantity.quantity)} is finite at all times",)
    if has_losses(model, quantity):
        return explained_by(Trace((trace & finite).surely, (trace | ~finite).possibly), trace, finite)
    return trace


@lru_cache(maxsize=1)  # each atom of a command asks
def require_possible_run(model: Model, run: Run, limit: int) -> None:
    """Raises InputError at the first recorded row that the model rules out, given those before it."""
    position = Position(run.source)
    whole = Atom(kind_named("prob"), (), (), (), "", position, recorded(HISTORY), run=run)
    distributions = Distributions(
        middle_of(relevant_part(model, run.names)), whole, Budget(limit + _WORK_PER_ROW * len(run.rows)), measured=True
    )

    def impossible(last: int) -> bool:
        with computing():
            _, likelihood = distributions.at(last, FLOATS)
        return not likelihood.high.any()

    try:
        if not impossible(len(run.rows) - 1):
            return
        row = bisect_left(range(len(run.rows)), True, key=impossible)
    except OverBudget:
        hint = "record fewer variables, or raise --budget"
        raise run.source.error("it takes too much work to check that this run is possible", hint, 1) from None
    cells = listing(f"{name} = {model.states[name][state]}" for name, state in run.rows[row])
    after = ", after the rows above it" if row else ""
    message = f"the model gives probability 0 to this row, which is slice {row}{after}: {cells}"
    raise run.source.error(
        message,
        "correct the row or leave its cells empty, or give it a positive probability in the tables",
        run.lines[row],
    )


def _unfaithfulness(model: Model, atom: Atom, independent: Trace, limit: int) -> tuple[str, ...]:
    atom = replace(atom, kind=INDEP, comparison="")
    moment = independent.next(True) and (independent & ~separation_trace(model, atom, limit)).next(True)
    if not moment:
        return ()
    when = f", first at t={moment.time}" if model.dynamic else ""
    note = (
        f"unfaithful: the sides of {shorten(atom.text)} are independent by the numbers but not by the structure{when}"
    )
    causes = []
    with suppress(OverBudget):
        causes = _zero_priors_to_blame(relevant_part(model, atom.names), atom, moment.time, Budget(limit // 10))
    return (
        note
        + (
            f"; the cause is a zero in the prior of {listing(causes)}"
            if causes
            else "; any change to the tables may break that"
        ),
    )


def _zero_priors_to_blame(model: Model, atom: Atom, time: int, budget: Budget) -> list[str]:
    """Returns the priors with a zero that let the dependence show if they are made uniform: those that do so alone, or
    else all.
    """

    def shows(keys: Iterable[tuple[str, int]]) -> bool:
        tables = dict(model.tables)
        for key in keys:
            table, width = tables[key], len(model.states[key[0]])
            tables[key] = Table(key[0], (), model.states, partial(list, [[Fraction(1, width)] * width]), table.position)
        budget.spend(20 * len(tables))
        with computing(time):
            return not value_at(Distributions(replace(model, tables=tables), atom, budget), time)

    zeros = []
    for key, table in model.tables.items():
        with suppress(InputError):
            if not table.parents and 0 in table.numbers[0]:
                zeros.append(key)
    with suppress(InputError):
        if zeros and shows(zeros):
            return list(dict.fromkeys(name for name, _ in [key for key in zeros if shows([key])] or zeros))
    return []
