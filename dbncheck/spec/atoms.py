"""Atoms: statements about sets of nodes, true or false at each time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import inf

from dbncheck.base import limits
from dbncheck.base.names import spell
from dbncheck.base.source import Position, Source
from dbncheck.model.formulas.expressions import Expression, quantities_in
from dbncheck.model.runs import Run
from dbncheck.model.template import Model
from dbncheck.model.unfolding import Node, Unfolding
from dbncheck.spec.events import ALWAYS, Event, first_time
from dbncheck.spec.kinds import DSEP, REACHES, Kind, QuantityKind
from dbncheck.spec.spans import FOREVER, Span, Timed

Reference = tuple[str, Span]
Side = tuple[tuple[Span, tuple[str, ...]], ...]  # variables, grouped by their subscript


@dataclass(frozen=True, eq=False)
class Atom(Timed):
    """`kind(left, right | given, condition)`, or `kind(event | given, condition)`. `given` has no states fixed.

    A `mean` sums its `left` side until its `event`, or counts how often its variables are in the `counted` states. A
    quantity is compared with the `bound`, plus the `factor` times any `other`. `quantity` is its own text, with the bar
    in words. `run` is what `@observed` stands for, if it is used. A `prob` that is only shown may have a `marginal` in
    the place of its event.

    An atom with a `formula` is arithmetic: that is a number or a comparison, over its quantities, and `compared` has
    the sides of a comparison. Only a quantity of such an atom has `interventions`, or a `discounting` that is no
    rational.
    """

    kind: Kind
    left: Side
    right: Side
    given: Side
    text: str
    position: Position
    event: Event = ALWAYS
    condition: Event = ALWAYS
    discount: Fraction = Fraction(1)
    run: Run | None = None
    quantity: str = ""
    comparison: str = ""
    bound: Fraction = Fraction(0)
    other: Atom | None = None
    factor: Fraction = Fraction(1)
    counted: tuple[tuple[str, frozenset[int]], ...] = ()
    marginal: Side = ()
    formula: Expression | None = None
    compared: tuple[Atom, ...] = ()
    interventions: tuple[tuple[str, str], ...] = ()
    discounting: Expression | None = None

    @property
    def meaning(self) -> tuple[object, ...]:
        """Equal for atoms that differ only in spelling."""
        against = (self.other.meaning, self.factor, self.bound) if self.other else self.bound
        options = self.discount, self.discounting, self.counted, self.marginal, self.interventions
        return self.kind, *self.sides, self.event, self.condition, options, self.formula, self.comparison, against

    @property
    def alone(self) -> Atom:
        """Its own quantity, compared with nothing."""
        if self.compared:
            return next(side for side in self.compared if side.quantities)
        return replace(self, comparison="", bound=Fraction(0), other=None, factor=Fraction(1))

    @property
    def quantities(self) -> tuple[Atom, ...]:
        if self.formula:
            return self._operands
        return (self.alone, self.other) if self.other else (self,)

    @cached_property
    def _operands(self) -> tuple[Atom, ...]:
        """The quantities that it has besides its own."""
        return tuple(quantities_in(self.formula)) if self.formula else (self.other,) if self.other else ()

    @property
    def has_rows(self) -> bool:
        """Whether it is a number for each setting of some nodes. Information is a mean over them, and so one number."""
        return bool(self.given or self.marginal) and not self.about_dependence

    @property
    def unknowns(self) -> list[str]:
        """The unknown parameters in its own text."""
        formulas = self.formula, *(each.discounting for each in self._operands)
        return [name for formula in formulas if formula for name in formula.names_of("unknown")]

    @property
    def recorded(self) -> bool:
        return any(each.run for each in self.quantities)

    @property
    def about_dependence(self) -> bool:
        return self.kind.about_dependence

    @property
    def is_probability(self) -> bool:
        return isinstance(self.kind, QuantityKind) and self.kind.is_probability

    @property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest number that a quantity of its kind can be."""
        return (self.kind.least, self.kind.greatest) if isinstance(self.kind, QuantityKind) else (0.0, inf)

    @property
    def structural(self) -> bool:
        return self.kind.is_structural

    def has_path(self, value: bool) -> bool:
        """Whether a structural atom has this value because there is a path, rather than because there is none."""
        return value if self.kind is REACHES else not value

    def value_if(self, has_path: bool) -> bool:
        return self.has_path(has_path)

    @property
    def sides(self) -> tuple[Side, Side, Side]:
        return self.left, self.right, self.given

    @property
    def held(self) -> Side:
        """The references that it conditions on, with or without one state."""
        tests = [test for part in self.condition.conjuncts if part.plain for test in part.tests()]
        return grouped([*references(self.given), *((test.name, test.span) for test in tests)]) if tests else self.given

    @property
    def looks_ahead(self) -> bool:
        """Whether it is about the run from t on, and so makes sense at time 0 alone."""
        if self.formula:
            return any(each.looks_ahead for each in self._operands)
        return self.kind.looks_ahead(self) or self.event.temporal or self.condition.temporal

    @cached_property
    def first_time(self) -> int:
        """Before it, some value is fixed at no node, or a sum has no term."""
        times = first_time(self.event), first_time(self.condition), self.kind.first_time(self)
        return max(*times, *(each.first_time for each in self._operands))

    @cached_property
    def spans(self) -> list[Span]:
        """A sum's range counts with its start, if its end is far or missing."""
        spans = [span for side in (*self.sides, self.marginal) for span, _ in side]
        spans = [span._replace(high=span.low) if span.high > limits.OFFSET else span for span in spans]
        spans += [test.span for test in self.condition.tests()]
        if not self.kind.stops_from_slice_0(self) or any(span.low_moves for span, _ in self.left):
            spans += [test.span for test in self.event.tests()]
        return list(dict.fromkeys(spans + [span for each in self._operands for span in each.spans]))

    @property
    def names(self) -> Iterator[str]:
        yield from (name for side in (*self.sides, self.marginal) for _, names in side for name in names)
        yield from (test.name for test in self.event.tests() + self.condition.tests() if test.name)
        yield from self.run.names if self.run else ()
        yield from (name for each in self._operands for name in each.names)

    def nodes(self, unfolding: Unfolding, time: int) -> tuple[list[Node], list[Node], list[Node]]:
        """The three sides at one time. A conditioned node drops out of the other two."""
        number = unfolding.numbers
        left, right, given = (
            dict.fromkeys((number[name], s) for span, names in side for s in span.at(time) for name in names)
            for side in self.sides
        )
        return [node for node in left if node not in given], [node for node in right if node not in given], list(given)


def spell_side(side: Side) -> str:
    """Three or more names share one subscript."""
    items = []
    for span, names in side:
        if len(names) > 2 and str(span):
            items.append("{" + ", ".join(map(spell, names)) + "}" + str(span))
        else:
            items += (spell_reference((name, span)) for name in names)
    return ", ".join(items)


def spell_reference(reference: Reference) -> str:
    name, span = reference
    return f"{spell(name)}{span}"


def separation(model: Model, *sides: Iterable[Reference], kind: Kind = DSEP) -> Atom:
    """A structural atom that no file holds, from its three sides, with the text that would."""

    def timeless(name: str, span: Span) -> Reference:
        return name, FOREVER if name in model.is_static else span

    left, right, given = (grouped(dict.fromkeys(timeless(*reference) for reference in side)) for side in sides)
    return Atom(kind, left, right, given, atom_text(left, right, given, kind), Position(Source("")))


def atom_text(left: Side, right: Side, given: Side, kind: Kind = DSEP) -> str:
    def as_set(side: Side) -> str:
        return spell_side(side) if sum(len(names) for _, names in side) == 1 else "{" + spell_side(side) + "}"

    condition = f" | {spell_side(given)}" if given else ""
    return f"{kind}({as_set(left)}, {as_set(right)}{condition})"


def references(side: Side) -> list[Reference]:
    return [(name, span) for span, names in side for name in names]


def grouped(references: Iterable[Reference]) -> Side:
    groups: dict[Span, list[str]] = {}
    for name, span in references:
        groups.setdefault(span, []).append(name)
    return tuple((span, tuple(names)) for span, names in groups.items())
