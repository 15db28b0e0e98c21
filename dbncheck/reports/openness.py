"""What was open, what a completion chose, and which entries matter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from dbncheck.base.names import spell
from dbncheck.base.text import capped, indented
from dbncheck.model.numbers import spell_number
from dbncheck.model.template import Model
from dbncheck.reports.numbers import assignment_text, digits_text, number_text
from dbncheck.results.traces import Effect
from dbncheck.results.verification import ChosenRow, Oriented, Witness

_MOST_ROWS, _MOST_EFFECTS, _MOST_LINKS = 20, 10, 40


def open_lines(left_open: Sequence[str]) -> Iterator[str]:
    if left_open:
        yield f"open: {'; '.join(left_open)}"


def bounds_text(lower: float, upper: float) -> str:
    """Rounded outwards."""
    ends = (
        Context(prec=9, rounding=way).create_decimal(end) for end, way in ((lower, ROUND_FLOOR), (upper, ROUND_CEILING))
    )
    return "between {} and {}".format(*(digits_text(end) if end.is_finite() else float(end) for end in ends))


def chosen_lines(model: Model, witness: Witness) -> Iterator[str]:
    if witness.parameters:
        values = {name: spell_number(value) for name, value in witness.parameters.items()}
        yield f"it fails with {assignment_text(values)}"
    if witness.orientations:
        yield "it fails with these orientations:"
        lines = (_oriented_line(model, each) for each in witness.orientations)
        yield from indented(capped(lines, _MOST_LINKS, "and {} more; the JSON has all"))
    elif witness.orientations is not None:
        yield "it needs no particular orientation of a link to fail"
    if witness.chosen is None:
        return
    yield (
        "it fails with these rows, and any others in the middle of their ranges:"
        if witness.chosen
        else "it fails with each open row in the middle of its range"
    )
    yield from indented(
        capped(
            (_chosen_line(model, row) for row in witness.chosen),
            _MOST_ROWS,
            "and {} more; the JSON has the whole model",
        )
    )


def _oriented_line(model: Model, oriented: Oriented) -> str:
    place = f"{model.file}:{oriented.line}  " if oriented.line else ""
    return f"{place}{oriented.link}  as  {oriented.edge}"


def _chosen_line(model: Model, row: ChosenRow) -> str:
    certain = [state for state, probability in row.distribution.items() if probability == 1]
    distribution = (
        f" = {certain[0]}"
        if certain
        else ": " + ", ".join(f"{state} {number_text(probability)}" for state, probability in row.distribution.items())
    )
    if not model.dynamic or row.variable in model.is_static or (row.first == 0 and row.last is None):
        when = ""
    elif row.first is None:
        when = "in the step, "
    elif row.last is None:
        when = f"from t={row.first} on, "
    else:
        when = f"at t={row.first}, " if row.first == row.last else f"at t={row.first}..{row.last}, "
    return f"{when}{spell(row.variable)}{distribution}{_given(row.given)}"


def _given(given: Mapping[str, str]) -> str:
    return f" given {assignment_text(given)}" if given else ""


def effect_lines(entries: Sequence[Effect]) -> Iterator[str]:
    yield (
        "the entries that matter most, with the change if each rises by 1%:"
        if entries
        else "no entry but 0 and 1 matters"
    )
    yield from indented(capped(map(_effect_line, entries), _MOST_EFFECTS, "and {} more; the JSON has all"))


def _effect_line(entry: Effect) -> str:
    node = spell(entry.variable) + ("" if entry.slice is None else f"[{entry.slice}]")
    line = f"  (line {entry.line})" if entry.line else ""
    return f"{entry.effect:+.3g}  {node} = {entry.state}{_given(entry.given)}: {number_text(entry.value)}{line}"


def effect_json(entry: Effect) -> dict[str, Any]:
    return asdict(entry) | {"value": str(entry.value)}
