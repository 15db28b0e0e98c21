"""Writing `.dbn`: in a stable order, with exact numbers, so that reading it back gives the same model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import groupby
from typing import Any

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import spell, spell_state
from dbncheck.formats.writing import Written
from dbncheck.model.builder import BINARY
from dbncheck.model.edges import Edge
from dbncheck.model.entries import spell_entry
from dbncheck.model.formulas.data import Data
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.expressions import Expression, Literal, expression, literal, value_of
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.formulas.text import as_expression, expression_text
from dbncheck.model.links import FORWARD
from dbncheck.model.numbers import spell_number
from dbncheck.model.rows import map_rows
from dbncheck.model.tables import Table, has_formulas
from dbncheck.model.template import STEP, Model
from dbncheck.model.totals import TotalTable

_WIDTH, _MOST_LISTED = 100, 10
_WORTH_A_STAR = 3  # equal rows, from which one row with `*` reads better


def write_dbn(model: Model) -> Written:
    """A table that cannot be used is written with no rows, so that it stays an error and does not become open."""
    lines = list(_parameters(model))
    for keyword, names in groupby((*model.variables, *model.static), partial(_keyword, model)):
        lines += _declaration(keyword, names, model)
    lines += ["", "initial {", *_block(model, model.initial + model.initial_bidirected, initial=True)]
    lines += [*(f"  -> {spell(name)}" for name in model.cut_in_slice_0), "}"]
    if model.dynamic:
        lines += ["", "step {", *_block(model, model.step + model.step_bidirected, initial=False)]
        lines += [*_early_edges(model), "}"]
    return Written("\n".join(lines) + "\n")


def _parameters(model: Model) -> Iterator[str]:
    """And the data tables, in the model's own text. Each comes after those that it needs."""
    formulas = [each for table in model.tables.values() if not table.is_varied for each in table.expressions]
    lookups: dict[Data, None] = {}
    for part in expression("all", [*model.parameters.values(), *formulas]).parts():
        if part.operator == "lookup" and part.label.data not in lookups:
            lookups[data := part.label.data] = None
            rows = ("  " + ", ".join(map(_cell, row)) for row in (data.columns, *data.rows))
            yield from (f"data {spell(data.name)} = {{", *rows, "}")
        elif part.operator == "parameter" and part.label not in model.shaping:
            yield f"param {spell(part.label)} = {_text(model, part.operands[0])}"


def _cell(value: Literal) -> str:
    return spell(value) if isinstance(value, str) else spell_number(Fraction(value))


def _text(model: Model, formula: Expression, time: int = 0) -> str:
    """Loops are written out, so a parameter that shapes the model is written as its value."""

    def without_shape(part: Expression) -> Expression:
        if part.operator == "lookup" and all(key.operator == "literal" for key in part.operands):
            with suppress(InputError):  # a loop may have made a key that cannot be written
                return literal(constant(part))
        is_shaping = part.operator == "parameter" and part.label in model.shaping
        return as_expression(constant(part)) if is_shaping else part

    written = dict(zip(formula.parents, model.references(list(formula.parents), time), strict=True))
    return expression_text(formula.rewritten(without_shape), written.__getitem__)


def _states(states: tuple[str, ...]) -> str:
    first = value_of(states[0]) if len(states) > _MOST_LISTED else None
    if isinstance(first, int) and states == tuple(map(str, range(first, first + len(states)))):
        return f"{states[0]}..{states[-1]}"
    return ", ".join(map(spell_state, states))


def _keyword(model: Model, name: str) -> str:
    if name in model.decisions:
        return "static decision" if name in model.is_static else "decision"
    if name in model.is_static:
        return "static"
    return "terminal" if name in model.terminals else "variables"


def _declaration(keyword: str, names: Iterable[str], model: Model) -> list[str]:
    lines: list[str] = []
    for name in names:
        states = model.states[name]
        item = spell(name) + ("" if states == BINARY or model.is_stateless(name) else f" {{{_states(states)}}}")
        if not lines:
            lines.append(f"{keyword} {item}")
        elif len(lines[-1]) + len(item) > _WIDTH:
            lines[-1:] = [lines[-1] + ",", f"  {item}"]
        else:
            lines[-1] += f", {item}"
    return lines


def _block(model: Model, edges: Iterable[Edge], initial: bool) -> Iterator[str]:
    place = model.unfolding.numbers
    tables = {key: table for key, table in model.tables.items() if (key[1] == 0) == initial}
    tabled = {name for name, time in tables if time in (0, STEP)}
    loose = [edge for edge in edges if edge.bidirected or edge.child not in tabled]
    loose.sort(key=lambda edge: (edge.bidirected, place[edge.child], -edge.lag, place[edge.parent]))
    for (bidirected, child), group in groupby(loose, lambda edge: (edge.bidirected, edge.child)):
        *parents, target = model.references(
            [*((edge.parent, edge.lag) for edge in group), (child, 0)], 0 if initial else STEP
        )
        yield f"  {', '.join(parents)} {'<->' if bidirected else '->'} {target}"
    for link in model.links:
        yield from (f"  {model.statement(e, link.mark)}" for e in link.edges(FORWARD) if e.initial == initial)
    for name, time in sorted(tables, key=lambda key: (place[key[0]], key[1] == STEP, key[1])):
        table = tables[name, time]
        target, *parents = model.references([(name, 0), *table.parents], time)
        if isinstance(table, FormulaTable):
            yield f"  {target} := {_text(model, table.formula, time)}"
        elif not _is_usable(table):
            yield f"  table {target}{' | ' if parents else ''}{', '.join(parents)} {{ }}  # its rows could not be read"
        elif isinstance(table, TotalTable):
            yield f"  table {target} | {', '.join(parents)} {{ {table.total.word} {', '.join(table.total.weights)} }}"
        elif parents:
            yield from (f"  table {target} | {', '.join(parents)} {{", *_rows(model, table), "  }")
        else:
            yield f"  table {target} {{ {_row_texts(model, table)[0]} }}"


def _early_edges(model: Model) -> Iterator[str]:
    for name, time in sorted(model.replaced, key=lambda node: (node[1], model.unfolding.numbers[node[0]])):
        if (name, time) not in model.tables:
            target, *parents = model.references([(name, 0), *model.parents(name, time)], time)
            yield "  " + f"{', '.join(parents)} -> {target}".lstrip()


def _is_usable(table: Table) -> bool:
    try:
        return table.size <= limits.WRITTEN_CELLS and bool(table.entries)
    except InputError:
        return False


def _row_texts(model: Model, table: Table) -> list[str]:
    """A row of formulas stays one."""

    def entry_text(entry: Any) -> str:
        if isinstance(entry, Expression):
            return _text(model, entry)
        return f"[{', '.join(map(entry_text, entry))}]" if type(entry) is tuple else spell_entry(entry)

    rows: list[Any] = list(table.entries)
    if table.expressions and not table.is_varied:
        rows = [own if own and has_formulas(own) else row for own, row in zip(table.written_rows(), rows, strict=True)]
    return map_rows(lambda row: ", ".join(map(entry_text, row)), rows)


def _rows(model: Model, table: Table) -> Iterator[str]:
    texts = _row_texts(model, table)
    [(common, count)] = Counter(texts).most_common(1)
    for setting, text in zip(table.settings(), texts, strict=True):
        if text != common or count < _WORTH_A_STAR:
            yield f"    {', '.join(map(spell_state, setting))}: {text}"
    if count >= _WORTH_A_STAR:
        yield f"    {', '.join('*' * len(table.parents))}: {common}"
