"""What `verify` returns. docs/commands.md describes the fields."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from dbncheck.base.display import Judged, Shown
from dbncheck.base.verdicts import gravest
from dbncheck.model.edges import Edge
from dbncheck.model.template import Model
from dbncheck.results.traces import Effect, Quantity
from dbncheck.spec.atoms import Atom, Reference
from dbncheck.temporal.trace import Trace

Assignment = dict[str, str]


@dataclass(frozen=True)
class Hop:
    """A node of a path. `edge` (`->`, `<-` or `<->`) joins it to the one before, by `origin` in the template."""

    variable: str
    time: int | None
    edge: str | None = None
    origin: Edge | None = None

    @property
    def line(self) -> int | None:
        return self.origin.line if self.origin else None


@dataclass(frozen=True, repr=False)
class Numbers(Shown):
    """`joint` is P(left, right | given). For `indep` and `mi`, `product` is P(left | given) P(right | given).

    Any other quantity has its text in `quantity`, and its value in `joint`, which may be infinite; `given` then holds
    only the conditions that had no state. A comparison has its bound, or the `other` quantity's value, in `against`.
    Unless they are `exact`, the numbers are rounded to the digits that are proved.
    """

    left: Assignment
    right: Assignment
    given: Assignment
    joint: Fraction | float
    product: Fraction | None = None
    bits: float | None = None
    exact: bool = True
    quantity: str | None = None
    other: str | None = None
    against: Fraction | float | None = None


@dataclass(frozen=True, repr=False)
class Story(Shown):
    """The most probable path on which an event `happens`, or on which it fails, up to the `last` slice that matters.

    `changes` has all the variables that matter in slice 0, and in each later slice those that differ from the one
    before. `log10` is of the probability of this one run. It is an illustration, found in plain floats.
    """

    happens: bool
    changes: dict[int, Assignment]
    last: int
    log10: float


@dataclass(frozen=True)
class ChosenRow:
    """A row of a completion, from slice `first` to `last`. None stands for the step's first, and for no end."""

    variable: str
    first: int | None
    last: int | None
    given: Assignment
    distribution: dict[str, Fraction]


@dataclass(frozen=True)
class Oriented:
    """An open link, or an arrow that is not visible, and the edge that a completion takes for it."""

    link: str
    edge: str
    line: int | None


@dataclass(frozen=True, repr=False)
class Witness(Shown):
    """An atom that has the unwanted `value` at `time`, and the path or the numbers that make it so.

    On an open model, all that is about the `completion`, a `.dbn` text, in which these rows were `chosen` and all
    others lie in the middle of their ranges. `orientations` has the links that it needs. Unless it `blames` the atom,
    the completion is all that it has. All is about these values of the unknown `parameters`. For `adjusts`, the path
    may lead to a `forbidden` member of the set.
    """

    subject: Atom
    time: int
    value: bool
    path: tuple[Hop, ...] | None = None
    numbers: Numbers | None = None
    folded: tuple[Hop, ...] | None = None  # in place of a path that is too long to list
    story: Story | None = None
    completion: str | None = None
    chosen: tuple[ChosenRow, ...] | None = None
    orientations: tuple[Oriented, ...] | None = None
    forbidden: Hop | None = None
    blames: bool = True
    parameters: dict[str, Fraction] | None = None

    @property
    def atom(self) -> str:
        return self.subject.text


@dataclass(frozen=True, repr=False)
class Margin(Shown):
    """The value of an atom's number that comes nearest to its bound, at `time` or, if that is None, in the limit.

    Its digits are proved. If it is not `proved` to be the nearest, it is the nearest of the times that were tried.
    It is `alone` if the property looks at no other time.
    """

    subject: Atom
    time: int | None
    value: Decimal
    proved: bool
    alone: bool

    @property
    def atom(self) -> str:
        return self.subject.text


@dataclass(frozen=True)
class Farthest:
    """The greatest or the least value of a quantity among the times tried. A `time` of None is the limit."""

    time: int | None
    value: Decimal


@dataclass(frozen=True)
class Fix[Item]:
    """`items` is None if there is no fix. If not `proved`, there may be a smaller one, or one after all."""

    items: list[Item] | None
    proved: bool

    def __bool__(self) -> bool:
        return self.items is not None


@dataclass(frozen=True)
class Explanation:
    """For a violation, two ways to repair it, and the atom with `observe` added. For a proof, what it leaves out.

    For a bound that holds, the `tolerance`: a percentage by which every probability may be off. For one that fails, the
    `entries` that matter most.
    """

    remove: Fix[Edge] | None = None
    observe: Fix[Reference] | None = None
    repaired: str | None = None
    across_time: Witness | None = None
    tolerance: Decimal | None = None
    entries: tuple[Effect, ...] = ()


@dataclass(frozen=True)
class Timeline:
    """An atom's trace. It is looked at only `once` if it looks ahead from a single time."""

    atom: Atom
    trace: Trace
    blamed: bool
    once: bool = False


@dataclass(frozen=True, repr=False)
class Result(Judged):
    """The verdict on one property."""

    model: Model
    name: str
    formula: str
    verdict: str
    reason: str | None
    engines: tuple[str, ...]
    checker: str
    file: str
    line: int
    timelines: tuple[Timeline, ...]
    time: int | None = None
    first: bool | None = None
    witness: Witness | None = None
    notes: tuple[str, ...] = ()
    explanation: Explanation | None = None
    margins: tuple[Margin, ...] = ()
    left_open: tuple[str, ...] = ()
    bounds: tuple[Quantity, ...] = ()  # over all completions
    expanded: str = ""  # the formula, with its `let` names written out
    digest: str | None = None  # of the part of the model that it depends on; only for a baseline


class Report(Judged):
    """The verdicts on all the properties of one call."""

    def __init__(self, model: Model, properties: tuple[Result, ...]) -> None:
        self.model, self.properties = model, properties
        self.verdict = gravest(result.verdict for result in properties)


@dataclass(frozen=True, repr=False)
class Solution(Judged):
    """Two values of a parameter, neighbours or within 0.1%: at one all `holds`, and at the other something is
    `violated`.

    Nothing is claimed of other values. `reports` has those of the two. Unless they were found, `reason` says why, and
    the values are the nearest that were.
    """

    parameter: str
    holds: Fraction | None
    violated: Fraction | None
    reports: tuple[Report, ...]
    verdict: str
    reason: str | None = None
