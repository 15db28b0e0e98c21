"""What `trace` and its relatives return, apart from a `Trace` itself."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dbncheck.base.display import Described
from dbncheck.base.errors import require_ordered
from dbncheck.base.verdicts import gravest, verdict_of
from dbncheck.model.formulas.expressions import value_of
from dbncheck.spec.atoms import Atom
from dbncheck.temporal.trace import Trace


class TraceList(Described, list[Trace]):
    """One trace for each of the `atoms`."""

    def __init__(self, traces: Iterable[Trace], atoms: Iterable[str]) -> None:
        super().__init__(traces)
        self.atoms = tuple(atoms)

    @property
    def verdict(self) -> str:
        return gravest(trace.verdict for trace in self)


@dataclass(frozen=True)
class Point:
    """Proved bounds on one number of a curve, and the `digits` on which they agree, if there are any."""

    lower: float
    upper: float
    digits: Decimal | None = None

    def __post_init__(self) -> None:
        require_ordered(self.lower, self.upper)

    @property
    def value(self) -> float | None:
        """None where no digit is known, or the number is too small for a float. It is 0 only if that is proved."""
        if self.digits is None or 0 < abs(self.digits) < sys.float_info.min:
            return None
        return float(self.digits)


@dataclass(frozen=True, repr=False)
class Curve(Described):
    """`points[t]` is the quantity at t, or None if the condition is impossible.

    It stops short of `steps` where the budget does, and `reason` says why. `limit_points` has one for each residue of
    t, or none if not found. If the model `is_open`, the bounds hold for every completion. Under a condition with no
    state, there are no points, but `rows`: a curve for each setting that is `given`.
    """

    subject: Atom
    steps: int
    points: list[Point | None] = field(default_factory=list)
    limit_points: list[Point] = field(default_factory=list)
    reason: str | None = None
    is_open: bool = False
    given: dict[str, str] = field(default_factory=dict)
    rows: tuple[Curve, ...] = ()

    @property
    def atom(self) -> str:
        return self.subject.text

    @property
    def values(self) -> list[float | None]:
        return [point.value if point else None for point in self.points]

    @property
    def bounds(self) -> list[tuple[float, float] | None]:
        return [(point.lower, point.upper) if point else None for point in self.points]

    @property
    def records(self) -> list[dict[str, object]]:
        """A dictionary for each time of each row, which `pandas.DataFrame` takes."""
        return [
            as_record(row.given, time=time, value=value, lower=ends and ends[0], upper=ends and ends[1])
            for row in self.rows or [self]
            for time, (value, ends) in enumerate(zip(row.values, row.bounds, strict=True))
        ]

    @property
    def limit(self) -> list[float | None]:
        return [point.value for point in self.limit_points]

    @property
    def verdict(self) -> str:
        return verdict_of(None if self.reason else True)


@dataclass(frozen=True, repr=False)
class Quantity(Described):
    """A number at one time. `lower` and `upper` are proved, and `value` has the digits on which they agree.

    Each may be infinite, and all are None where the condition is impossible. Where the bounds are too wide for a value,
    `reason` says why. `digits` is the value again; it is there also where that is too small for a float. Where the
    model has something `left_open`, the bounds hold for every completion, there is no value, and some completions
    attain `least` and `greatest`. Under a condition with no state there is no value either, but `rows`: a quantity for
    each setting that is `given`. The bounds then enclose them all. An infinite `time` is the limit, and its bounds
    enclose all its `phases`.
    """

    subject: Atom
    time: float
    lower: float | None = None
    upper: float | None = None
    value: float | None = None
    log10: float | None = None
    digits: Decimal | None = None
    reason: str | None = None
    least: float | None = None
    greatest: float | None = None
    left_open: tuple[str, ...] = ()
    given: dict[str, str] = field(default_factory=dict)
    rows: tuple[QuantityRow, ...] = ()
    phases: int = 1

    def __post_init__(self) -> None:
        if self.lower is not None:
            require_ordered(self.lower, self.upper)

    def __float__(self) -> float:
        if self.digits is None:
            cause = "it has rows" if self.rows else "it has only bounds" if self.lower is not None else "it is vacuous"
            raise ValueError(f"{self.atom} is no single number: {self.reason or cause}")
        return float(self.digits)

    @property
    def atom(self) -> str:
        return self.subject.text

    @property
    def verdict(self) -> str:
        return verdict_of(None if self.reason else True)


class QuantityRow(dict[str, object]):
    """A row of a `Quantity`, with the attributes of one.

    As a dictionary it has its setting, and then `value`, `lower` and `upper`, so `pandas.DataFrame` takes a list of
    them.
    """

    def __init__(self, quantity: Quantity) -> None:
        super().__init__(as_record(quantity.given, value=quantity.value, lower=quantity.lower, upper=quantity.upper))
        self.quantity = quantity

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "quantity":
            raise AttributeError(name)
        return getattr(self.quantity, name)

    def __float__(self) -> float:
        return float(self.quantity)


def as_record(given: Mapping[str, str], **numbers: object) -> dict[str, object]:
    """A state that is a number becomes one. A variable that is named like one of the numbers gets an underscore."""
    setting = {name + "_" * (name in numbers): value_of(state) for name, state in given.items()}
    return {name: float(each) if isinstance(each, Fraction) else each for name, each in setting.items()} | numbers


@dataclass(frozen=True)
class ParameterEffect:
    """`effect` is the change in the quantity if the parameter rises by 1% of its `value`."""

    parameter: str
    value: float
    derivative: float
    effect: float


@dataclass(frozen=True)
class Effect:
    """One entry of a table, in a `slice` or else in the step. When it moves, the rest of its row keeps its proportions.

    `effect` is the change in the quantity if it rises by 1% of itself, or of its complement where that is smaller.
    """

    variable: str
    slice: int | None
    given: dict[str, str]
    state: str
    value: Fraction
    derivative: float
    effect: float
    line: int | None


@dataclass(frozen=True, repr=False)
class Sensitivity(Described):
    """The `entries` that a quantity depends on, the largest effect first; or its `parameters`, if the model has any.

    Unless they were found, `reason` says why.
    """

    quantity: Quantity
    entries: list[Effect]
    reason: str | None = None
    parameters: list[ParameterEffect] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return verdict_of(None if self.reason else True)


@dataclass(frozen=True, repr=False)
class StateSequence(Described):
    """For t = 0, 1, 2, ...: the pairs that a collision-free path through slices before t joins.

    After the last listed state comes the one at `loop_start`; that is None where the list was cut short.
    """

    pairs: list[list[tuple[str, str]]]
    loop_start: int | None

    @property
    def verdict(self) -> str:
        return verdict_of(self.loop_start is not None or None)
