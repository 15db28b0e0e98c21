"""The states that each variable may ever be in.

A state is kept if some row gives it a positive probability, and each parent may be in the state that the row names. The
parents are taken one by one and all times together, so too many are kept, and a state that is left out can never occur.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import prod

from dbncheck.base.budget import Budget
from dbncheck.base.errors import InputError
from dbncheck.model.entries import Between
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model

_NEVER = Between(Fraction(0), Fraction(0))
PossibleStates = dict[str, set[int]]


def usable_rows(table: Table, possible: PossibleStates) -> list[bool]:
    sizes = zip(table.parents, table.shape, strict=False)
    return list(map(all, product(*([state in possible[name] for state in range(size)] for (name, _), size in sizes))))


def possible_states(model: Model, readable: Collection[Table], budget: Budget) -> PossibleStates:
    """A row is looked at when the last of its parents' states is found. Any state may follow from another table."""
    possible: PossibleStates = {name: set() for name in model.states}
    readers: dict[str, dict[Table, None]] = {name: {} for name in model.states}
    waiting: list[tuple[str, int]] = []
    for name, time in model.places():
        table = model.find_table(name, time)
        if table is None or table.is_utility or table not in readable:
            waiting += ((name, state) for state in _may_yield(model, name, table))
        elif not table.parents:
            waiting += _outcomes(table, 0)
        else:
            for parent, _ in table.parents:
                readers[parent][table] = None
    seen: set[tuple[str, int]] = set()  # rows, by their variable and identity
    while waiting:
        name, state = waiting.pop()
        if state in possible[name]:
            continue
        possible[name].add(state)
        for table in readers[name]:
            for row in _rows_with(table, name, state, possible, budget):
                if (table.name, id(table.entries[row])) not in seen:
                    seen.add((table.name, id(table.entries[row])))
                    waiting += _outcomes(table, row)
    return possible


def _may_yield(model: Model, name: str, table: Table | None) -> Collection[int]:
    if isinstance(table, FormulaTable) and not table.is_utility:
        with suppress(InputError):
            return table.yields
    return range(len(model.states[name]))


def _rows_with(table: Table, name: str, state: int, possible: PossibleStates, budget: Budget) -> Iterator[int]:
    """The places of the usable rows in which a parent of this name has this state."""
    if len(possible[table.name]) == table.shape[-1]:
        return
    for fixed in (place for place, (parent, _) in enumerate(table.parents) if parent == name):
        options = [[state] if place == fixed else possible[parent] for place, (parent, _) in enumerate(table.parents)]
        budget.spend(10 + 2 * prod(map(len, options)))
        rows = [0]
        for size, states in zip(table.shape, options, strict=False):
            rows = [row * size + each for row in rows for each in states]
        yield from rows


def _outcomes(table: Table, row: int) -> list[tuple[str, int]]:
    return [(table.name, state) for state, entry in enumerate(table.entries[row]) if entry and entry != _NEVER]
