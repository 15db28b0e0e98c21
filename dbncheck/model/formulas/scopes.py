"""The names that a formula can use: parameters and data tables, and the loops and abbreviations round it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from dbncheck.base.syntax import Syntax
from dbncheck.model.formulas.evaluation import spell_value
from dbncheck.model.formulas.expressions import Expression, Literal
from dbncheck.model.formulas.timing import Timing


class Abbreviation:
    """A `let`. It means what its text would where it is used, and `meanings` keeps each such reading."""

    def __init__(self, syntax: Syntax, scope: Scope) -> None:
        self.syntax, self.scope = syntax, scope
        self.meanings: dict[object, Expression] = {}


class Scope(NamedTuple):
    """Without a `timing`, no variable can be named. `members` has the variable for which each glob now stands.

    `passes` is the product of the lengths of the loops.
    """

    loops: Mapping[str, Literal] = MappingProxyType({})
    lets: Mapping[str, Abbreviation] = MappingProxyType({})
    timing: Timing | None = None
    members: Mapping[str, str] = MappingProxyType({})
    passes: int = 1

    @property
    def text(self) -> str:
        """The loops' values, for messages."""
        return ", ".join(f"{name} = {spell_value(value)}" for name, value in self.loops.items())
