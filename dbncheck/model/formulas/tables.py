"""A table that is given by a formula. It is worked out only when its numbers are needed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.base.source import Position
from dbncheck.base.text import listing, nearest
from dbncheck.model.entries import OpenRow, SparseRow, as_entry, dense_row
from dbncheck.model.formulas.evaluation import KeyedDistribution, function_of, spell_value, state_values
from dbncheck.model.formulas.expressions import Expression, Parent
from dbncheck.model.formulas.reals import Interval, Real, Undecided, Undefined, precision
from dbncheck.model.formulas.text import meaning_text
from dbncheck.model.rows import distinct_rows, map_rows
from dbncheck.model.sparse import is_sparse
from dbncheck.model.tables import States, Table, UnreadTable

Domains = Mapping[Parent, Sequence[object]]

_MANY_PARENTS, _MANY_SETTINGS = 8, 2**14


class Failure(Exception):
    """A formula has no outcome for the `setting`, which has a place in the domain of each parent."""

    def __init__(self, setting: Sequence[int], fault: InputError) -> None:
        self.setting, self.fault = setting, fault


class Intermediate(NamedTuple):
    """`results` has the place of its value for each setting of its parents."""

    values: list[object]
    results: list[int]
    table: Table


class Divorced(NamedTuple):
    """The tables of some intermediate variables, parents first, and the child's own. `states` has theirs."""

    intermediates: list[Table]
    table: Table
    states: States
    yields: frozenset[int] = frozenset()


class Intermediates:
    """Those of one model, by the part that each stands for."""

    def __init__(self) -> None:
        self.nodes: dict[Expression, Expression] = {}
        self.narrowed: dict[Expression, Expression] = {}
        self.made: dict[str, Intermediate] = {}
        self.settings = 0


def is_wide(sizes: Sequence[int]) -> bool:
    """For a formula whose parents have so many states."""
    return len(sizes) > _MANY_PARENTS or (len(sizes) > 2 and prod(sizes) > _MANY_SETTINGS)


def require_few_settings(sizes: Sequence[int]) -> None:
    if prod(sizes) > limits.TABLE_CELLS:
        message = f"a part of it has more settings than the limit of {limits.TABLE_CELLS:,}"
        raise InputError(message, "give it fewer parents, or fewer distinct values")


def outcomes(formula: Expression, domains: Domains, states: tuple[str, ...]) -> Iterator[SparseRow | Failure]:
    """For each setting, with the last parent changing fastest. Use it inside `precision`."""
    require_few_settings([len(domain) for domain in domains.values()])
    function, places = function_of(formula, domains), {value: place for place, value in enumerate(state_values(states))}
    places = {state: place for place, state in enumerate(states)} | places
    certain: dict[object, SparseRow] = {}
    drawn: dict[int, tuple[KeyedDistribution, SparseRow]] = {}  # a distribution is kept, so that no other gets its id
    for setting in product(*(range(len(domain)) for domain in domains.values())):
        try:
            value = function(setting)
            if type(value) is not KeyedDistribution:
                if (row := certain.get(value)) is None:
                    row = certain[value] = (
                        _row(KeyedDistribution((value,), (1,)), places) if states else ((0, as_entry(value)),)
                    )
            elif id(value) in drawn:
                row = drawn[id(value)][1]
            else:
                drawn[id(value)] = value, (row := _row(value, places))
        except UnreadTable:  # of a total's term
            raise
        except InputError as fault:
            yield Failure(setting, fault)
        else:
            yield row


def _row(distribution: KeyedDistribution, places: Mapping[Any, int]) -> SparseRow:
    row: dict[int, Real] = {}
    for key, probability in zip(*distribution, strict=True):
        if (place := places.get(key)) is None:
            if isinstance(key, Interval):
                raise Undecided("the state that it gives depends on an unknown parameter", "give that a single number")
            states = [each for each in places if isinstance(each, str)]
            hint = (
                nearest(key, states) if isinstance(key, str) else "declare more states, or use `floor`, `min` and `max`"
            )
            raise Undefined(f"it gives `{spell_value(key)}`, which is none of its states", hint)
        row[place] = row[place] + probability if place in row else probability
    return tuple((place, as_entry(value if len(row) > 1 else 1, most=1)) for place, value in row.items())


@lru_cache(maxsize=64)  # a sweep reads the model again for each value, and most formulas do not change
def _all_outcomes(
    formula: Expression, parents: tuple[tuple[str, ...], ...], states: tuple[str, ...]
) -> list[SparseRow]:
    found = []
    with precision():
        for row in outcomes(formula, dict(zip(formula.parents, map(state_values, parents), strict=True)), states):
            if isinstance(row, Failure):
                raise row
            found.append(row)
    return found


class FormulaTable(Table):
    """`loop` has the values of the loops round the formula. Wide formulas share their `intermediates`."""

    def __init__(
        self,
        name: str,
        formula: Expression,
        states: States,
        position: Position,
        cells: Budget | None = None,
        loop: str = "",
        intermediates: Intermediates | None = None,
    ) -> None:
        super().__init__(name, formula.parents, states, list, position, cells)
        self.formula, self.loop, self._intermediates = formula, loop, intermediates

    @property
    def expressions(self) -> list[Expression]:
        return [self.formula]

    @property
    def names_utilities(self) -> bool:
        return not all(self.shape[:-1])

    @cached_property
    def is_wide(self) -> bool:
        return not self.names_utilities and is_wide(self.shape[:-1])

    @property
    def is_compact(self) -> bool:
        return self.is_wide or is_sparse(self.shape)

    @property
    def rescaled(self) -> bool:
        """Never; but this finds any setting for which the formula fails."""
        if not self.names_utilities:
            _ = self.divorced if self.is_wide else self.outcomes
        return False

    @cached_property
    def outcomes(self) -> list[SparseRow]:
        parents = tuple(self.states[parent] for parent, _ in self.parents)
        try:
            return _all_outcomes(self.formula, parents, self.states[self.name])
        except Failure as failure:
            raise self.error(failure.fault, dict(zip(self.parents, failure.setting, strict=True))) from None
        except UnreadTable:
            raise
        except InputError as fault:
            raise self.error(fault) from None

    @cached_property
    def divorced(self) -> Divorced:
        from dbncheck.model.formulas.divorcing import divorced

        return divorced(self, self.states, self._intermediates or Intermediates())

    def error(self, fault: InputError, setting: Mapping[Parent, int] | None = None) -> InputError:
        named = [
            f"{name}{f'[t-{lag}]' if lag else ''} = {self.states[name][state]}"
            for (name, lag), state in (setting or {}).items()
        ]
        where = (f" (with {self.loop})" if self.loop else "") + (f", for {listing(named, 40)}" if named else "")
        cause = f"{fault.file}:{fault.line}: {fault.message}" if fault.line else fault.message
        message = f"the formula of `{self.name}` fails{where}: {cause}"
        return self.position.error(message, fault.hint).as_a(Undecided if isinstance(fault, Undecided) else Undefined)

    def as_written(self) -> object:
        return meaning_text(self.formula)

    @property
    def yields(self) -> Collection[int]:
        """The states that it gives for some setting, and perhaps some more."""
        if not self.is_wide:
            return {state for row in distinct_rows(self.outcomes) for state, _ in row}
        return self.divorced.yields

    def varied(self, fraction: Fraction) -> Table:
        """A formula with no distribution has only the entries 0 and 1."""
        if not any(part.operator == "distribution" for part in self.formula.parts()):
            return self
        return super().varied(fraction)

    def _checked_rows(self) -> list[OpenRow]:
        if self.names_utilities:
            raise InputError("it is a total of other utilities", "only `mean` and .dbn take one")
        if self.size > limits.TABLE_CELLS:
            _ = self.rescaled
        self._require_room()
        return map_rows(lambda row: dense_row(row, self.shape[-1]), self.outcomes)
