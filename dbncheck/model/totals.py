"""Utilities that add or multiply other utilities. The graph has them as drawn; numbers need them worked out."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from graphlib import TopologicalSorter
from itertools import product
from typing import Any, NamedTuple

from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.base.source import Position
from dbncheck.base.text import counted
from dbncheck.model.entries import Between, Number, OpenRow
from dbncheck.model.formulas.arithmetic import joined
from dbncheck.model.formulas.evaluation import state_values
from dbncheck.model.formulas.expressions import Expression, Parent, applied, expression, literal, node
from dbncheck.model.formulas.reals import Interval, Real
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.numbers import exact
from dbncheck.model.tables import States, Table, UnreadTable, unread
from dbncheck.model.template import Model

_DEEPEST, _LARGEST = 50, 1000  # of a formula that stands in another; its parts, for each parent


class Total(NamedTuple):
    """The sum or the product of a node's parents, each times its weight."""

    weights: tuple[str, ...]
    multiplies: bool = False

    @property
    def word(self) -> str:
        return "product" if self.multiplies else "sum"


class TotalTable(Table):
    """Its one entry is the row of weights."""

    def __init__(self, name: str, parents: Sequence[Parent], states: States, total: Total, position: Position) -> None:
        super().__init__(name, parents, states, partial(list, [[total.word, *total.weights]]), position)
        self.total = total

    @cached_property
    def numbers(self) -> list[tuple[Number, ...]]:
        raise self.position.error(f"`{self.name}` is a total of other utilities", "only `mean` and .dbn take one")

    def _checked_rows(self) -> list[OpenRow]:
        if any(self.shape):
            unread("a total unless it and all its terms are utilities")
        if any(lag for _, lag in self.parents):
            unread("a total of an earlier slice; `mean` sums a utility over time")
        if len(self.total.weights) != len(self.parents) or not self.parents:
            message = f"it has {counted(len(self.total.weights), 'weight')} for {counted(len(self.parents), 'parent')}"
            raise InputError(message, "give one weight for each parent")
        return [tuple(map(exact, self.total.weights))]


def is_total(table: Table) -> bool:
    return isinstance(table, TotalTable) or (isinstance(table, FormulaTable) and table.names_utilities)


class _Values:
    """A utility's table, as a function of its parents' values."""

    def __init__(self, table: Table, states: States) -> None:
        self._table, settings = table, product(*(state_values(states[parent]) for parent, _ in table.parents))
        self._values: dict[tuple[Any, ...], OpenRow] = {}
        try:
            self._values = dict(zip(settings, table.entries, strict=True))
        except UnreadTable:  # it says so when a value is needed, which may be never
            if not all(table.shape[:-1]):  # with no setting to look up, it would not
                raise

    def value_at(self, values: Sequence[Any]) -> Real:
        [entry] = self._values[tuple(values)] if self._values else self._table.entries[0]
        return Interval("unknown", (("entry", id(entry)),), *entry) if isinstance(entry, Between) else entry


def worked_out(model: Model, name: str, time: int) -> FormulaTable:
    """A total as one formula over discrete parents."""
    tables = tuple(model.table(term, time) for term in terms_first(model, name, time))
    for table in tables:
        if isinstance(table, FormulaTable) and any(lag for each, lag in table.parents if not model.states[each]):
            raise table.position.error(
                f"`{table.name}` reads a utility of an earlier slice", "`mean` sums one over time"
            )
        reads_slice_0 = table.name in model.is_static and any(each not in model.is_static for each, _ in table.parents)
        if reads_slice_0 and name not in model.is_static:
            message = f"`{name}` adds `{table.name}` in every slice, and that reads slice 0"
            raise table.position.error(message, "sum them apart")
    return _substituted(tables)


@lru_cache(maxsize=64)
def _substituted(tables: tuple[Table, ...]) -> FormulaTable:
    formulas: dict[Parent, Expression] = {}
    for table in tables:
        own = _formula(table).rewritten(
            lambda part: formulas.get(part.label, part) if part.operator == "node" else part
        )
        if own.depth > _DEEPEST or own.size > _LARGEST * (
            1 + len(own.parents)
        ):  # totals of totals would grow without end
            values = _Values(FormulaTable(table.name, own, table.states, table.position), table.states)
            own = expression("table", map(node, own.parents), values)
        formulas[table.name, 0] = own
    return FormulaTable(table.name, own, table.states, table.position)


def _formula(table: Table) -> Expression:
    if isinstance(table, FormulaTable):
        return table.formula
    if not isinstance(table, TotalTable):
        return expression("table", map(node, table.parents), _Values(table, table.states))
    weighted = zip(table.total.weights, table.parents, strict=True)
    terms = [applied("*", literal(exact(weight)), node(parent)) for weight, parent in weighted]
    return joined("*" if table.total.multiplies else "+", terms)


def terms_first(model: Model, name: str, time: int) -> list[str]:
    """A utility, after all those that it is made of."""
    order: TopologicalSorter[str] = TopologicalSorter()

    def terms(total: str) -> list[str]:
        table = model.table(total, time)
        found = (
            [parent for parent, _ in table.parents if not model.states[parent]]
            if is_total(table) and (isinstance(table, FormulaTable) or table.entries)
            else []
        )
        order.add(total, *found)
        return found

    reachable([name], terms)
    return list(order.static_order())
