"""The kinds of atom. A quantity's class is in `quantities/`, in the module that is named as the quantity is written."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, Protocol, cast

from dbncheck.base.budget import OutOfReach
from dbncheck.model.template import Model
from dbncheck.spec.events import NEVER, Event
from dbncheck.spec.forms import Form, Ratio

if TYPE_CHECKING:
    from dbncheck.spec.atom_binding import AtomBinder
    from dbncheck.spec.atoms import Atom, Side


class Kind:
    """What the rest of the package needs to know of an atom. The defaults suit a statement about two sets of nodes."""

    is_structural = False
    about_dependence = False
    conditions_hide_sides = True  # whether a node that is conditioned on drops out of the other sides

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return kind_named, (self.name,)

    def bind(self, binder: AtomBinder, atom: Atom, arguments: list[Any]) -> Atom:
        """Returns the atom with what stands before the bar filled in."""
        return binder.with_two_sides(atom, arguments)

    def check(self, atom: Atom, model: Model) -> None:
        """Raises InputError if the atom has no meaning, or would check nothing."""

    def needed_sides(self, atom: Atom) -> list[Side]:
        """Returns the sides that must name a node, lest the atom be vacuous."""
        return [atom.left, atom.right]

    def first_time(self, atom: Atom) -> int:
        """Returns a time before which it is vacuous, apart from what its events say."""
        return 0

    def looks_ahead(self, atom: Atom) -> bool:
        """Whether it is about the run from t on, even if its events have no temporal operator."""
        return False

    def stops_from_slice_0(self, atom: Atom) -> bool:
        """Whether its event is looked for from slice 0 on, and not from t."""
        return False

    def diverging(self, atom: Atom, model: Model) -> Event:
        """Returns an event that has a positive probability exactly when the atom's number is infinite."""
        return NEVER

    def equivalent_atoms(self, atom: Atom) -> list[Atom]:
        """Returns simpler atoms that all hold exactly when this one does; or none, if it is to be decided as it is."""
        return [replace(atom, comparison=sign) for sign in ("<=", ">=")] if atom.comparison == "=" else []

    def ratio(self, atom: Atom, masses: Masses) -> Ratio:
        """Returns its number in terms of columns."""
        raise OutOfReach(f"`{self}` is no ratio of expectations")


class _Structural(Kind):
    is_structural = True


class _Independence(Kind):
    about_dependence = True


class QuantityKind(Kind):
    """A number, which an atom compares. The defaults suit one that is about an event."""

    caption: str  # what its number is, for the axis of a chart
    least, greatest = 0.0, inf
    is_probability = False  # whether it is the probability of its event

    def bind(self, binder: AtomBinder, atom: Atom, arguments: list[Any]) -> Atom:
        return replace(atom, event=binder.conjunction(arguments))

    def needed_sides(self, atom: Atom) -> list[Side]:
        return []

    def range_in(self, atom: Atom, model: Model) -> tuple[float, float]:
        """Returns the least and the most that it can be, whatever the tables are."""
        return self.least, self.greatest


class _Arithmetic(QuantityKind):
    caption, least = "value", -inf


class Masses(Protocol):
    """Makes the columns of a query.

    Each method returns expectations over all runs, not yet divided by the condition's.
    """

    def mass(self, event: Event, *, only_sign: bool = False) -> Form:
        """The probability of an event. With `only_sign`, any positive number may stand for a positive one."""

    def long_run_mass(self, condition: Event, event: Event) -> Form:
        """The long-run fraction of the slices in which the event holds, on the runs of the condition."""

    def steps_until(self, condition: Event, stop: Event) -> Form:
        """The number of steps until the stop, on the runs of the condition."""

    def total(self, quantity: Atom) -> Form:
        """The discounted sum of the quantity's left side until its event, on the runs of its condition."""

    def fraction(self, quantity: Atom, part: Callable[[Event, bool], Form], *, needs_a_solver: bool) -> Ratio:
        """A quantity between 0 and 1.

        `part(event, only_sign)` for its event and for the complement add up to the whole.
        """

    def expectation(self, quantity: Atom, total: Form) -> Ratio:
        """The total over the probability of the quantity's condition."""


DSEP, REACHES, ADJUSTS = map(_Structural, ("dsep", "reaches", "adjusts"))
INDEP, ARITHMETIC = _Independence("indep"), _Arithmetic("arithmetic")


@cache
def kind_named(name: str) -> Kind:
    """The grammar says which names there are."""
    for kind in (DSEP, REACHES, ADJUSTS, INDEP, ARITHMETIC):
        if kind.name == name:
            return kind
    return cast(Kind, import_module(f"dbncheck.spec.quantities.{name}").KIND)
