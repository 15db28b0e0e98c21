"""The rules of `lint`. docs/pipelines.md says what each is for."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, compress
from math import prod
from statistics import median_low

from dbncheck.base import limits
from dbncheck.base.budget import BUDGET_RAN_OUT, Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.text import counted, listing
from dbncheck.linting.possible import PossibleStates, possible_states, usable_rows
from dbncheck.model.entries import OpenRow, Row
from dbncheck.model.formulas.reals import Undecided
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.rows import distinct_rows, map_rows
from dbncheck.model.sparse import SparseTable
from dbncheck.model.tables import Table, UnreadTable
from dbncheck.model.template import Model
from dbncheck.model.totals import TotalTable
from dbncheck.results.lints import Lint, Mistake

_AGREEING_PER_EXCEPTION = 4  # steps between rows, for a trend that an exception stands out from
_MOST_EXCEPTIONS = 2


def linted(model: Model, budget: Budget) -> Lint:
    found, readable, unread = [*_unconnected(model), *_omitted_from_initial(model)], dict[Table, None](), list[str]()
    for table in dict.fromkeys(model.tables.values()):
        try:
            if isinstance(table, FormulaTable) and (table.is_compact or table.names_utilities):
                _ = table.rescaled  # which finds any setting for which it fails
            elif isinstance(table, SparseTable) or (model.chain and table.size > limits.TABLE_CELLS):
                unread.append(table.name)
            elif table.entries and not isinstance(table, TotalTable):
                readable[table] = None
        except UnreadTable, Undecided:
            unread.append(table.name)
        except InputError as fault:
            found.append(Mistake("broken-table", table.name, fault.message, fault.line or table.position.line or 1))
    reason = None
    try:
        possible = possible_states(model, readable, budget)
        for name, states in model.states.items():
            if never := [state for place, state in enumerate(states) if place not in possible[name]]:
                found.append(_unreachable(model, name, never))
        for table in sorted(readable, key=_work):  # so that one large table keeps no small one from being looked at
            budget.spend(_work(table))
            found += _of_table(model, table, possible, budget)
    except OverBudget:
        reason = f"not all the tables were looked at: {BUDGET_RAN_OUT}"
    names = listing(map(spell, dict.fromkeys(unread)))
    notes = [f"the tables of {names} are of kinds that are not looked at"] if unread else []
    return Lint(model, sorted(dict.fromkeys(found), key=lambda each: each.line), notes, reason)


def _work(table: Table) -> int:
    return (
        100
        + len(table.entries) * (5 + 4 * len(table.parents))
        + 5 * len(distinct_rows(table.entries)) * table.shape[-1]
    )


def _mistake(rule: str, table: Table, message: str) -> Mistake:
    return Mistake(rule, table.name, message, table.position.line or 1)


def _unconnected(model: Model) -> Iterator[Mistake]:
    for name in model.unconnected if len(model.states) > 1 else ():
        if name not in model.intervened:
            yield Mistake(
                "unconnected", name, f"nothing joins `{name}` to another variable", model.lines.get(name) or 1
            )


def _omitted_from_initial(model: Model) -> Iterator[Mistake]:
    for name in model.omitted_from_initial:
        line = next(edge.line for edge in model.step if edge.child == name)
        yield Mistake("omitted-from-initial", name, model.omission_text(name), line or 1)


def _unreachable(model: Model, name: str, states: list[str]) -> Mistake:
    table = model.find_table(name, model.opening if model.dynamic else 0)
    cause = "no formula yields it" if isinstance(table, FormulaTable) else "every row that can be used rules it out"
    message = f"`{name}` can never be {listing(f'`{state}`' for state in states)}: {cause}"
    return Mistake("unreachable-state", name, message, (table and table.position.line) or model.lines.get(name) or 1)


def _of_table(model: Model, table: Table, possible: PossibleStates, budget: Budget) -> Iterator[Mistake]:
    rows, name = table.entries, table.name
    if not table.parents:
        return
    is_formula = isinstance(table, FormulaTable)  # its rows were not typed one by one
    if not is_formula and _is_default(rows[0]) and all(row == rows[0] for row in distinct_rows(rows)):
        yield _mistake("default-table", table, f"each row of `{name}` is what an editor fills in, so no parent matters")
        return
    used = usable_rows(table, possible)
    unused = [row for row, is_used in zip(rows, used, strict=True) if not is_used]
    in_use = set(distinct_rows(compress(rows, used))) if unused else set()
    wasted = sum(map_rows(lambda row: not (row in in_use or _is_default(row)), unused))
    if wasted and not is_formula:
        causes = listing(
            f"`{parent}`" for parent, _ in table.parents if len(possible[parent]) < len(model.states[parent])
        )
        message = f"{counted(wasted, 'row')} of `{name}` can never be used, since some states of {causes} never occur"
        yield _mistake("unused-row", table, message)
    slips: list[tuple[int, int]] = []
    for place, (parent, lag) in enumerate(table.parents):
        steps = _steps(table, place)
        label = model.reference(parent, lag, brackets=True) if lag else spell(parent)
        if (
            steps
            and not table.unknowns
            and all(rows[one] is rows[other] or rows[one] == rows[other] for one, other in steps)
        ):
            yield _mistake("ignored-parent", table, f"the table of `{name}` is the same for each state of `{label}`")
        elif not (
            is_formula or table.is_open or slips or table.expressions
        ):  # one slip often shows for several parents
            slips = _exceptions(table.rows, [pair for pair in steps if used[pair[0]] and used[pair[1]]], budget)
            slips = [] if any(_ends_a_long_list(table, place, row) for _, row in slips) else slips
            if slips:
                yield _mistake(
                    "nearly-monotone", table, f"`{name}` moves one way with `{label}`, except {_between(table, slips)}"
                )


def _ends_a_long_list(table: Table, place: int, row: int) -> bool:
    """The last of a parent's many states is often `other`, which lies on no scale."""
    size = table.shape[place]
    return size > 2 and row // prod(table.shape[place + 1 : -1]) % size == size - 1


def _between(table: Table, steps: list[tuple[int, int]]) -> str:
    settings = [", ".join(setting) for setting in table.settings()]
    return " and ".join(f"from the row ({settings[one]}) to ({settings[other]})" for one, other in steps)


def _is_default(row: OpenRow) -> bool:
    """Equal probabilities; or for a utility, 0."""
    return row == (Fraction(0),) or (len(row) > 1 and len(set(row)) == 1 and isinstance(row[0], Fraction))


def _steps(table: Table, place: int) -> list[tuple[int, int]]:
    """The pairs of rows that differ only in one parent's being one state further."""
    stride, size = prod(table.shape[place + 1 : -1]), table.shape[place]
    return [(row, row + stride) for row in range(len(table.entries)) if row // stride % size < size - 1]


def _exceptions(rows: list[Row], steps: list[tuple[int, int]], budget: Budget) -> list[tuple[int, int]]:
    """The few steps that go clearly against a trend in the order of stochastic dominance.

    A step that goes both ways shows that the states have no such order.
    """
    known: dict[tuple[int, int], tuple[Fraction, Fraction]] = {}  # by the identities of the two rows
    up, down = dict[tuple[int, int], Fraction](), dict[tuple[int, int], Fraction]()
    for step in steps:
        before, after = rows[step[0]], rows[step[1]]
        if (id(before), id(after)) not in known:
            differences = [one - other for one, other in zip(before, after, strict=True) if one is not other]
            budget.spend(len(before) // 2 + 25 * len(differences))
            gaps = list(accumulate(differences, initial=Fraction(0)))
            known[id(before), id(after)] = min(gaps), max(gaps)
        least, most = known[id(before), id(after)]
        if (least and most) or min(len(up), len(down)) > _MOST_EXCEPTIONS:
            return []
        if least or most:
            (up if most else down)[step] = most or -least
    few, many = sorted((up, down), key=len)
    if len(few) > _MOST_EXCEPTIONS or len(many) < _AGREEING_PER_EXCEPTION * len(few):
        return []
    return list(few) if all(size >= median_low(many.values()) / 2 for size in few.values()) else []
