"""Parent divorcing: a wide formula as a network of small deterministic variables.

An intermediate variable has the values of a part of the formula as its states, and the formula then reads it in place
of that part. A long sum, count or list of conditions becomes a chain, which takes in one operand at a time. Each
intermediate is a function of the original parents, so their joint distribution with the child is unchanged.

A part that fails, as by dividing by 0, has its error as a value, which counts only where a branch that is taken reads
it. Intermediates that share a parent cannot take all their values together, so an error is reported only for a setting
of the original parents that gives it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, product
from math import floor
from typing import Any

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.search import reachable
from dbncheck.model.entries import SparseRow
from dbncheck.model.formulas.evaluation import constant, function_of, state_values
from dbncheck.model.formulas.expressions import COMPARISONS, Expression, Parent, applied, expression, literal, node
from dbncheck.model.formulas.reals import Undecided, ends, precision
from dbncheck.model.formulas.tables import (
    Divorced,
    Failure,
    FormulaTable,
    Intermediate,
    Intermediates,
    is_wide,
    outcomes,
    require_few_settings,
)
from dbncheck.model.sparse import table_from_outcomes
from dbncheck.model.tables import States

_ASSOCIATIVE = ("and", "or", "+", "*", "min", "max")
_MOST_SETTINGS = 200_000  # that are kept at once, in the search for one that fails
_DEEPEST = 30  # of a chain of terms that all read the same parent
_ONE = Fraction(1)
_numbers = count()


def hidden_name() -> str:
    return f"\0part {next(_numbers)}"  # no file can hold it


def is_hidden_name(name: str) -> bool:
    return name.startswith("\0")


def divorced(table: FormulaTable, states: States, intermediates: Intermediates) -> Divorced:
    with precision():
        return _Divorce(table, states, intermediates).result()


class _Divorce:
    def __init__(self, table: FormulaTable, states: States, shared: Intermediates) -> None:
        self._table, self._states, self._shared, self._made = table, states, shared, shared.made

    def result(self) -> Divorced:
        table = self._table
        try:
            formula = self._narrow(table.formula)
            rows = list(outcomes(formula, self._domains(formula), self._states[table.name]))
        except InputError as fault:
            raise table.error(fault) from None
        used = self._needed(formula.parents)
        if failures := {tuple(row.setting): row.fault for row in rows if isinstance(row, Failure)}:
            for setting, original in self._possible_settings(used, formula.parents):
                if setting in failures:
                    raise table.error(failures[setting], original)
        unused: SparseRow = ((0, _ONE),)
        own = [unused if isinstance(row, Failure) else row for row in rows]
        states = self._states_of([*formula.parents, *((name, 0) for name in (*used, table.name))])
        child = table_from_outcomes(table.name, formula.parents, states, own, table.position)
        yields = frozenset(state for row in rows if not isinstance(row, Failure) for state, _ in row)
        tables = [self._made[name].table for name in used]
        return Divorced(tables, child, {name: states[name] for name in used}, yields)

    def _domain(self, parent: Parent) -> Sequence[object]:
        name = parent[0]
        return self._made[name].values if name in self._made else state_values(self._states[name])

    def _domains(self, part: Expression) -> dict[Parent, Sequence[object]]:
        return {parent: self._domain(parent) for parent in part.parents}

    def _states_of(self, nodes: Sequence[Parent]) -> dict[str, tuple[str, ...]]:
        made = self._made
        return {name: _labels(len(made[name].values)) if name in made else self._states[name] for name, _ in nodes}

    def _is_wide(self, part: Expression) -> bool:
        return is_wide([len(self._domain(parent)) for parent in part.parents[: 2**6]])

    def _narrow(self, part: Expression) -> Expression:
        """The same function of the original parents, with as few parents of its own as it can have."""
        if not self._is_wide(part):
            return part
        if part not in self._shared.narrowed:
            self._shared.narrowed[part] = self._narrowed(part)
        return self._shared.narrowed[part]

    def _narrowed(self, part: Expression) -> Expression:
        operator, operands = part.operator, part.operands
        if operator == "count":
            return self._counted(part, None)
        if operator in (*COMPARISONS, "min") and len(operands) == 2:
            operands = self._capped(*operands), self._capped(*operands[::-1])
        if operator in _ASSOCIATIVE:
            found = self._narrow(operands[0])
            for operand in operands[1:]:
                found = applied(operator, self._named(found), self._named(operand))
            return found
        if operator == "if":
            found = operands[-1]
            for place in reversed(range(0, len(operands) - 1, 2)):
                found = applied("if", *map(self._named, (operands[place], operands[place + 1], found)))
            return found
        found = expression(operator, map(self._narrow, operands), part.label)
        return expression(operator, map(self._named, found.operands), part.label) if self._is_wide(found) else found

    def _capped(self, part: Expression, bound: Expression) -> Expression:
        """Against a constant, all the counts above it are alike."""
        if part.operator != "count" or bound.parents:
            return part
        try:
            return self._counted(part, max(0, floor(ends(constant(bound))[1])) + 1)
        except InputError:  # it counts only if this comparison is made
            return part

    def _counted(self, part: Expression, most: int | None) -> Expression:
        total = literal(0)
        for condition in part.operands:
            total = applied("+", self._named(total), applied("count", self._named(condition)))
            total = total if most is None else applied("min", total, literal(most))
        return self._named(total)

    def _named(self, part: Expression) -> Expression:
        """A part with one parent at most, which stands for this one."""
        nodes = self._shared.nodes
        if part.depth > _DEEPEST and not part.parents:
            with suppress(InputError):
                constant(part)  # so that a long chain of constants is never followed to its end
        elif part.depth > _DEEPEST and len(part.parents) == 1 and part not in nodes:
            nodes[part] = self._intermediate(part)
        elif len(part.parents) > 1 and part not in nodes:
            is_step = all(len(operand.parents) <= 2 for operand in part.operands) and len(part.parents) <= 3
            narrow = part if is_step else self._narrow(part)
            nodes[part] = narrow if len(narrow.parents) == 1 else self._intermediate(narrow)
        return nodes.get(part, part)

    def _intermediate(self, part: Expression) -> Expression:
        domains = self._domains(part)
        require_few_settings(sizes := [len(domain) for domain in domains.values()])
        function, places, results = function_of(part, domains), dict[object, int](), []
        faults: dict[str, InputError] = {}
        for setting in product(*map(range, sizes)):
            try:
                value = function(setting)
            except InputError as fault:
                value = faults.setdefault(fault.message, fault)
            results.append(places.setdefault(value, len(places)))
        self._shared.settings += len(results)
        if self._shared.settings > limits.TABLE_CELLS:
            message = f"the parts of the wide formulas have more settings than the limit of {limits.TABLE_CELLS:,}"
            raise InputError(message, "give their sums fewer distinct values")
        name, rows = hidden_name(), [((place, _ONE),) for place in range(len(places))]
        states = self._states_of(part.parents) | {name: _labels(len(places))}
        table = table_from_outcomes(name, part.parents, states, [rows[each] for each in results], self._table.position)
        self._made[name] = Intermediate(list(places), results, table)
        return node((name, 0))

    def _needed(self, parents: Sequence[Parent]) -> list[str]:
        def made(nodes: Sequence[Parent]) -> list[str]:
            return [name for name, _ in nodes if name in self._made]

        found = reachable(made(parents), lambda name: made(self._made[name].table.parents))
        return sorted(found, key=lambda name: int(name.split()[1]))

    def _possible_settings(
        self, used: list[str], wanted: Sequence[Parent]
    ) -> Iterator[tuple[tuple[int, ...], dict[Parent, int]]]:
        """Each setting of the wanted nodes that one of the original parents gives, with such a one.

        The parents are set one by one. Each intermediate is worked out as soon as it can be, and a node is forgotten
        when nothing reads it any more, so that settings merge.
        """
        steps = self._schedule(used)
        last_use = {
            each: at
            for at, (name, _) in enumerate(steps)
            if name in self._made
            for each in self._made[name].table.parents
        }
        last_use |= dict.fromkeys(wanted, len(steps))
        live: list[Parent] = []
        settings: dict[tuple[int, ...], Any] = {(): ()}  # with a linked list of the choices made
        for at, step in enumerate(steps):
            kept = [place for place, each in enumerate([*live, step]) if last_use.get(each, -1) > at]
            following: dict[tuple[int, ...], Any] = {}
            for setting, choices in settings.items():
                for state in self._states_at(step, dict(zip(live, setting, strict=True))):
                    whole = (*setting, state)
                    following.setdefault(tuple(whole[place] for place in kept), (step, state, choices))
            live, settings = [[*live, step][place] for place in kept], following
            if len(settings) > _MOST_SETTINGS:
                hint = "guard each division, lookup and state by a condition on the very same part"
                raise self._table.error(
                    Undecided("it is too wide to tell whether it has a value for each setting", hint)
                )
        for setting, choices in settings.items():
            original = {}
            while choices:
                step, state, choices = choices
                original[step] = state
            yield (
                tuple(setting[live.index(each)] for each in wanted),
                {each: original[each] for each in self._table.parents},
            )

    def _schedule(self, used: list[str]) -> list[Parent]:
        ranks: dict[Parent, int] = {parent: place for place, parent in enumerate(self._table.parents)}
        for name in used:
            ranks[name, 0] = max(map(ranks.__getitem__, self._made[name].table.parents))
        return sorted(ranks, key=ranks.__getitem__)

    def _states_at(self, step: Parent, known: dict[Parent, int]) -> Sequence[int]:
        if (made := self._made.get(step[0])) is None:
            return range(len(self._states[step[0]]))
        row = 0
        for parent, size in zip(made.table.parents, made.table.shape, strict=False):
            row = row * size + known[parent]
        return [made.results[row]]


def _labels(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))
