"""What `lump_check`, `lump_find` and `lump_apply` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from dbncheck.base.display import Described, Judged
from dbncheck.base.errors import InputError
from dbncheck.base.verdicts import HOLDS, verdict_of
from dbncheck.model.entries import Row
from dbncheck.model.template import Model

LOSS_TIME = 10  # at which information loss is measured: late enough for a first slice full of zeros to have faded


@dataclass(frozen=True)
class Case:
    """A row or a history, the probability that it gives the event, and the prior, if that is at issue."""

    given: dict[str, str]
    probability: Fraction
    prior: dict[str, Row] | None = None


@dataclass(frozen=True)
class Evidence:
    """Two cases that the lumped model cannot tell apart, and that disagree on `event`."""

    variable: str | None
    event: dict[str, str]
    cases: tuple[Case, Case]


class Finding(Judged):
    """`value` is None where it is unknown; `how` names the test that decided it, or says why none did."""

    def __init__(self, value: bool | None, how: str, evidence: Evidence | None = None) -> None:
        self.value, self.how, self.evidence, self.verdict = value, how, evidence, verdict_of(value)


class _FailedProperty(str):
    """The name of a property that is not proved. It is false, so that `all(lumpability)` cannot pass over it."""

    def __bool__(self) -> bool:
        return False


class Lumpability(Judged, dict[str, Finding]):
    """A finding for each property. The verdict is that of the `required` one; `order` is the Markov order."""

    def __init__(self, findings: Mapping[str, Finding], order: int | None, required: str | None) -> None:
        super().__init__(findings)
        self.order, self.required = order, required or ("D3" if "D3" in findings else "strong")
        if self.required not in findings:
            hint = f"use one of {', '.join(findings)}; --unroll makes a model plain"
            raise InputError(f"{required} does not apply to this model", hint)
        self.verdict = findings[self.required].verdict

    def __iter__(self) -> Iterator[str]:
        return (name if finding else _FailedProperty(name) for name, finding in self.items())


@dataclass(frozen=True)
class ErrorBounds:
    """In total variation. After t steps, the distribution of the whole lumped run is off by at most `initial + t *
    step`.
    """

    deviation: Fraction = Fraction(0)
    worst: str | None = None
    initial: Fraction = Fraction(0)
    step: Fraction = Fraction(0)


@dataclass(frozen=True, repr=False)
class Lumping(Described):
    """A partition of every variable, and the joint states of one slice: all, of the relevant variables, and lumped."""

    model: Model
    partition: dict[str, list[list[str]]]
    irrelevant: list[str]
    merged: list[str]
    before: int
    relevant: int
    after: int
    bounds: ErrorBounds

    @property
    def approximate(self) -> bool:
        return self.bounds.deviation > 0


@dataclass(repr=False)
class Reduction(Judged):
    """`model` is None where it was refused; `exact` says why. `bounds` is set where the model is approximate."""

    model: Model | None
    exact: Finding
    dropped: list[str] = field(default_factory=list)
    bounds: ErrorBounds | None = None
    losses: dict[str, float] = field(default_factory=dict)  # bits, by edge

    def __post_init__(self) -> None:
        self.verdict = HOLDS if self.model else self.exact.verdict
