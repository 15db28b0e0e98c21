"""What a verdict on a bound owes to its tables: how far they may be off, or which entries matter most."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from dbncheck.base.budget import STOPS, Budget
from dbncheck.base.errors import InputError
from dbncheck.model.template import Model
from dbncheck.results.traces import Effect
from dbncheck.results.verification import Result
from dbncheck.stochastic.explain.sensitivity import effects

_PERCENTAGES = [Decimal(text) for text in ("0.001", "0.01", "0.1", "0.2", "0.5")] + [
    Decimal(whole) for whole in range(1, 101)
]
_TRIALS = 8  # that a bisection of those takes, with one to spare
_MOST_ENTRIES, _NEGLIGIBLE = 5, 1e-9
_LATE = 1000  # slices


def tolerance(model: Model, holds: Callable[[Model, int], bool], limit: int) -> Decimal | None:
    """The largest percentage at which the claim was proved; 0 if none. None where there is nothing to vary."""

    def fails(percentage: Decimal) -> bool:
        try:
            return not holds(model.vary(f"{percentage}%"), limit // _TRIALS)
        except InputError:
            return True

    if not model.tables:
        return None
    # Each step of the bisection moves up only past a percentage that was proved, so the last of those is one.
    place = bisect_left(_PERCENTAGES, True, key=fails)
    return _PERCENTAGES[place - 1] if place else Decimal(0)


def chief_entries(result: Result, limit: int) -> tuple[Effect, ...]:
    """Returns those that move the witness's number most.

    A failure that recurs is taken late, when the start has faded.
    """
    if (witness := result.witness) is None or witness.subject.formula or witness.parameters:
        return ()
    time = witness.time
    if result.time is None:
        trace = next(line.trace for line in result.timelines if line.atom.text == witness.atom)
        time = late.time if (late := trace.next(witness.value, time + _LATE)) else time
    with suppress(*STOPS, InputError):
        found = effects(result.model, witness.subject, time, Budget(limit))
        return tuple(entry for entry in found[:_MOST_ENTRIES] if abs(entry.effect) > _NEGLIGIBLE * abs(found[0].effect))
    return ()
