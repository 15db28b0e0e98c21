"""The truth of an atom or a formula over all time, as far as it is known."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.budget import OverBudget
from dbncheck.base.display import Described
from dbncheck.base.verdicts import HOLDS, UNDECIDED, UNKNOWN, VIOLATED
from dbncheck.temporal.lasso import FALSE, TRUE, Lasso, Moment, Word, aligned


class Shape(NamedTuple):
    stem: int
    period: int


class Trace(Described):
    """`trace[t]` is True, False, or None where undecided.

    It is a pair of words: `surely` true and `possibly` true. An engine says in `reason` why they differ. For an atom,
    `vacuous` gives the times at which it says nothing, and is None if there are none. If it `is_open`, its letters are
    those of every completion of the model, and `always_vacuous` gives the times at which it says nothing in any.
    """

    def __init__(self, surely: Word, possibly: Word | None = None, engines: tuple[str, ...] = (), reason: str = ""):
        self.surely = surely
        self.possibly = surely if possibly is None or possibly == surely else possibly
        self.engines, self.reason = engines, reason
        self.notes: tuple[str, ...] = ()
        self.vacuous: Trace | None = None
        self.always_vacuous: Trace | None = None
        self.is_open = False
        self.undefined: Word = FALSE  # the times at which its arithmetic has no value
        self.why_undefined = ""
        self.digits: Decimal | None = None  # of a quantity that was measured at the one time that is looked at

    @classmethod
    def of(cls, stem: str, loop: str, engines: tuple[str, ...] = (), reason: str = "") -> Trace:
        """From strings of 1, 0 and ?."""
        if UNDECIDED not in stem + loop:
            return cls(Lasso.of(stem, loop), None, engines)
        surely, possibly = (Lasso.of(stem.replace(UNDECIDED, bit), loop.replace(UNDECIDED, bit)) for bit in "01")
        return cls(surely, possibly, engines, reason)

    @property
    def decided(self) -> bool:
        return self.surely is self.possibly

    @property
    def open_times(self) -> Word:
        """Those at which it is undecided."""
        return self.possibly & ~self.surely

    @property
    def active(self) -> Trace:
        return Trace(TRUE) if self.vacuous is None else ~self.vacuous

    @property
    def ever_active(self) -> Trace:
        """In some completion."""
        return self.active if self.always_vacuous is None else ~self.always_vacuous

    @property
    def verdict(self) -> str:
        """On the claim that it is true at all times. A trace that is always vacuous proves nothing."""
        if (~self).within(0, None):
            return VIOLATED
        return HOLDS if self.surely == TRUE and self.ever_active.within(0, None) else UNKNOWN

    def next_in_loop(self, value: bool, start: int = 0) -> Moment | None:
        """As `next`, but past the stem, so that the value comes back for ever."""
        shape = self.shape()
        return self.next(value, max(start, shape.stem if shape else 0))

    @property
    def settles(self) -> bool:
        """Whether it is surely true at all times from some time on."""
        always = ~TRUE.until(~self.surely)
        return TRUE.until(always)[0]

    def within(self, first: int, last: int | None) -> bool | None:
        """Whether it is true at some time from `first` to `last`. None for `last` means without end."""
        sure, possible = self.surely.next_true(first), self.possibly.next_true(first)
        if sure and (last is None or sure.time <= last):
            return True
        if possible is None or (possible.first and last is not None and possible.time > last):
            return False
        return None

    def __getitem__(self, time: int) -> bool | None:
        if time < 0:
            raise IndexError("time starts at 0")
        if self.surely[time]:
            return True
        return None if self.possibly[time] else False

    __iter__ = None  # a trace has no end

    def letters(self, length: int) -> str:
        """The first letters, as 1, 0 and ?."""
        surely, possibly = (
            format(word.prefix(length), f"0{length}b")[:length] for word in (self.surely, self.possibly)
        )
        if self.decided:
            return surely
        return "".join(low if low == high else UNDECIDED for low, high in zip(surely, possibly, strict=True))

    def shape(self) -> Shape | None:
        """The lengths of the shortest stem and loop, or None where they are too long to list."""
        if isinstance(self.surely, Lasso) and isinstance(self.possibly, Lasso):
            try:
                stem, period = aligned(self.surely, self.possibly)
            except OverBudget:
                return None
            if stem + period <= limits.LISTED_LETTERS:
                return Shape(stem, period)
        return None

    @property
    def stem(self) -> str | None:
        shape = self.shape()
        return self.letters(shape.stem) if shape else None

    @property
    def loop(self) -> str | None:
        shape = self.shape()
        return self.letters(shape.stem + shape.period)[shape.stem :] if shape else None

    def next(self, value: bool, start: int = 0) -> Moment | None:
        """The first time from `start` on at which the trace surely has this value."""
        sure, possible = (self.surely, self.possibly) if value else (~self.possibly, ~self.surely)
        found = sure.next_true(start)
        if found is None or self.decided:
            return found
        return Moment(found.time, found == possible.next_true(start) and found.first)

    def __invert__(self) -> Trace:
        return Trace(~self.possibly, None if self.decided else ~self.surely)

    def apply(self, operator: Callable[..., Word], *others: Trace) -> Trace:
        """Apply an operator that is monotone in each operand: it then maps bounds to bounds."""
        traces = self, *others
        surely = _applied(operator, [trace.surely for trace in traces])
        if all(trace.decided for trace in traces):
            return Trace(surely)
        return Trace(surely, _applied(operator, [trace.possibly for trace in traces]))

    def __and__(self, other: Trace) -> Trace:
        return self.apply(lambda left, right: left & right, other)

    def __or__(self, other: Trace) -> Trace:
        return ~(~self & ~other)


def _applied(operator: Callable[..., Word], words: list[Word]) -> Word:
    try:
        return operator(*words)
    except OverBudget:  # two loops that can each be written out may together be too long
        from dbncheck.temporal.symbolic import symbolic

        if not all(isinstance(word, Lasso) for word in words):
            raise
        return operator(*map(symbolic, words))
