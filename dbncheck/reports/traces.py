"""The report of `trace`, as text and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, count
from math import inf, isfinite, lcm
from typing import Any

from dbncheck.base.text import capped, counted, indented, shorten
from dbncheck.base.verdicts import letter
from dbncheck.reports.numbers import assignment_text, digits_text, number_json
from dbncheck.reports.openness import bounds_text, effect_json, effect_lines, open_lines
from dbncheck.reports.timelines import VERBS, residues, timeline
from dbncheck.results.traces import Curve, Point, Quantity, Sensitivity, StateSequence
from dbncheck.temporal.trace import Trace

_SHOWN_LETTERS, _MOST_PARAMETERS = 70, 30
_IMPOSSIBLE = "undefined: the condition is impossible, a range is still empty, or a divisor is 0"


def trace_lines(atom: str, trace: Trace, dynamic: bool) -> Iterator[str]:
    yield f"{atom}  {timeline(trace, dynamic)}"
    if dynamic and (shape := trace.shape()):
        stem, period = shape
        letters = f"  {trace.stem}({trace.loop})" if stem + period <= _SHOWN_LETTERS else ""
        yield f"    stem {stem}, period {period}{letters}  [{', '.join(trace.engines)}]"
    if trace.is_open:
        yield "    a letter is that of every completion of this open model"
    if trace.reason:
        yield f"    {trace.reason}"
    yield from (f"    {note}" for note in trace.notes)


def trace_headline(trace: Trace) -> str:
    shape = trace.shape()
    return f"{trace.stem}({trace.loop})" if shape and sum(shape) <= _SHOWN_LETTERS else timeline(trace)


def value_line(atom: str, time: int, value: bool | None) -> str:
    return f"{atom}  {VERBS[letter(value)]} at t={time}"


def quantity_lines(quantity: Quantity) -> Iterator[str]:
    if quantity.rows:
        yield f"{quantity.subject.quantity}  {_when(quantity)}"
        yield from indented(f"{_setting_text(row.given)}  {_number_text(row.quantity)}" for row in quantity.rows)
    else:
        yield quantity_line(quantity)
    yield from indented(open_lines(quantity.left_open), 4)


def quantity_line(quantity: Quantity) -> str:
    text = f"has {counted(len(quantity.rows), 'row')}" if quantity.rows else _number_text(quantity)
    return f"{quantity.subject.quantity}  {_when(quantity)} {text}"


def _when(quantity: Quantity) -> str:
    return "in the limit" if quantity.time == inf else f"at t={quantity.time}"


def table_cells(quantities: Sequence[Quantity], *, with_bounds: bool) -> list[list[object]] | None:
    """Headings and rows, with a column for each quantity. None unless all have the same rows."""
    columns = [[row.quantity for row in each.rows] or [each] for each in quantities]
    if any([row.given for row in column] != [row.given for row in columns[0]] for column in columns):
        return None
    ends = ("", " lower", " upper") if with_bounds else ("",)
    table: list[list[object]] = [[*columns[0][0].given, *(each.atom + end for each in quantities for end in ends)]]
    for rows in zip(*columns, strict=True):
        numbers = ((row.value, row.lower, row.upper) if with_bounds else (_short_text(row),) for row in rows)
        table.append([*rows[0].given.values(), *chain.from_iterable(numbers)])
    return table


def _short_text(row: Quantity) -> str:
    if row.lower is None or row.upper is None:
        return "undefined"
    return bounds_text(row.lower, row.upper) if row.digits is None else digits_text(row.digits, 9)


def table_lines(quantities: Sequence[Quantity]) -> Iterator[str]:
    if (cells := table_cells(quantities, with_bounds=False)) is None:
        yield from (line for each in quantities for line in quantity_lines(each))
        return
    texts = [[shorten(str(cell)) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in texts)
    if any(each.subject.moves and each.time for each in quantities):
        yield _when(quantities[0])
    yield from dict.fromkeys(line for each in quantities for line in (*open_lines(each.left_open), each.reason) if line)


def _setting_text(given: Mapping[str, str]) -> str:
    return assignment_text(given) or "with no condition yet"


def _number_text(quantity: Quantity) -> str:
    if quantity.lower is None:
        return f"is {_IMPOSSIBLE}"
    bounds = f"between {quantity.lower!r} and {quantity.upper!r}"
    if quantity.left_open and not quantity.reason:
        assert quantity.upper is not None
        attained = [f"{each:.9g}" for each in (quantity.least, quantity.greatest) if each is not None]
        some = f"; some attain {' and '.join(dict.fromkeys(attained))}" if attained else ""
        return f"is {bounds_text(quantity.lower, quantity.upper)} in every completion{some}"
    if quantity.digits is None:
        return f"is {bounds}" + (
            f": {quantity.reason}" if quantity.reason else f", in {counted(quantity.phases, 'phase')}"
        )
    shown = digits_text(quantity.digits)
    return f"is {shown}" + (f", {bounds}" if quantity.lower and quantity.lower != quantity.upper else "")


def quantity_json(quantity: Quantity) -> dict[str, Any]:
    fields = "atom", "time", "lower", "upper", "value", "log10", "reason"
    data = {name: number_json(getattr(quantity, name)) for name in fields}
    if quantity.left_open:
        data |= {
            "least": number_json(quantity.least),
            "greatest": number_json(quantity.greatest),
            "open": quantity.left_open,
        }
    if quantity.rows:
        data["rows"] = [
            {"values": row.given} | _without(quantity_json(row.quantity), "atom", "time") for row in quantity.rows
        ]
    return data


def _without(data: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}


def sensitivity_lines(found: Sensitivity) -> Iterator[str]:
    yield from quantity_lines(found.quantity)
    if found.reason:
        yield f"    no derivatives were found: {found.reason}"
    elif found.parameters:
        yield "    the parameters, with the change if each rises by 1%:"
        lines = (f"{each.effect:+.3g}  {each.parameter} = {each.value:g}" for each in found.parameters)
        yield from indented(capped(lines, _MOST_PARAMETERS, "and {} more; the JSON has all"), 6)
    else:
        yield from indented(effect_lines(found.entries), 4)


def sensitivity_json(found: Sensitivity) -> dict[str, Any]:
    data = quantity_json(found.quantity) | {
        "sensitivity": [*map(asdict, found.parameters), *map(effect_json, found.entries)]
    }
    return data | {"reason": found.reason} if found.reason else data


def curve_json(atom: str, curve: Curve) -> dict[str, Any]:
    data = {"atom": atom} | _points_json(curve, "values")
    if curve.rows:
        data["rows"] = [{"values": row.given} | _points_json(row, "value") for row in curve.rows]
    return data


def _points_json(curve: Curve, key: str) -> dict[str, Any]:
    return {
        key: list(map(number_json, curve.values)),
        "lower": [number_json(point.lower) if point else None for point in curve.points],
        "upper": [number_json(point.upper) if point else None for point in curve.points],
        "limit": list(map(number_json, curve.limit)),
        "limit_lower": [number_json(point.lower) for point in curve.limit_points],
        "limit_upper": [number_json(point.upper) for point in curve.limit_points],
        "reason": curve.reason,
    }


def point_text(point: Point | None) -> str:
    if point is None:
        return _IMPOSSIBLE
    if point.value is not None:
        return f"{point.value:.9g}"
    return bounds_text(point.lower, point.upper) if point.digits is None else digits_text(point.digits, 9)


def curve_headline(curve: Curve) -> str:
    return f"{curve.atom}, {counted(len(curve.rows), 'row') if curve.rows else counted(len(curve.points), 'value')}"


def curve_lines(curve: Curve) -> Iterator[str]:
    yield curve.subject.quantity + (", in bits" if curve.subject.about_dependence else "")
    for row in curve.rows:
        yield from indented([_setting_text(row.given), *indented(_points_lines(row))])
    if not curve.rows:
        yield from indented(_points_lines(curve))


def _points_lines(curve: Curve) -> Iterator[str]:
    sizes = [abs(value) if value and isfinite(value) else 0 for value in curve.values]
    top = max(sizes, default=0) or 1
    for time, (point, size) in enumerate(zip(curve.points, sizes, strict=True)):
        yield f"t={time:<5} {point_text(point):<16} {'▇' * round(size / top * 30)}".rstrip()
    if curve.is_open and curve.points:
        yield "in every completion"
    if curve.reason:
        yield f"from t={len(curve.points)} on, {curve.reason}"
    for residue, point in enumerate(curve.limit_points):
        phase = f" when t mod {len(curve.limit)} is {residue}" if len(curve.limit) > 1 else ""
        yield f"limit   {point_text(point)}{phase}"
    if curve.steps and not (curve.limit or curve.is_open):
        yield "no limit was found"


def curve_rows(atoms: Sequence[str], curves: Sequence[Curve]) -> Iterator[Sequence[object]]:
    """For CSV: a column for each curve, or for each of its rows."""
    titles = [
        f"{atom} for {assignment_text(row.given)}" if row.given else atom
        for atom, curve in zip(atoms, curves, strict=True)
        for row in curve.rows or [curve]
    ]
    columns = [row for curve in curves for row in curve.rows or [curve]]
    if any(curve.is_open for curve in columns):
        yield "time", *(f"{title} {end}" for title in titles for end in ("lower", "upper"))
        for time, row in enumerate(zip(*(curve.bounds for curve in columns), strict=False)):
            yield time, *(end for ends in row for end in ends or (None, None))
        return
    yield "time", *titles
    yield from zip(count(), *(map(_cell, curve.points) for curve in columns))
    period = lcm(*(len(curve.limit) or 1 for curve in columns))
    for residue in range(period):
        label = f"limit at {residue} mod {period}" if period > 1 else "limit"
        yield label, *(_cell(each.limit_points[residue % len(each.limit)]) if each.limit else None for each in columns)


def _cell(point: Point | None) -> object:
    if point is None:
        return None
    if point.value is not None:
        return point.value
    return point_text(point) if point.digits is None else point.digits


def trace_json(atom: str, trace: Trace) -> dict[str, Any]:
    data = {
        "atom": atom,
        "stem": trace.stem,
        "loop": trace.loop,
        "engines": trace.engines,
        "reason": trace.reason or None,
    }
    data["notes"] = trace.notes
    return data if trace.shape() else data | {"residues": residues(trace)}


def pairs_text(pairs: list[tuple[str, str]]) -> list[str]:
    return [f"U({one}, {other})" for one, other in pairs] or ["no pairs"]


def states_lines(states: StateSequence) -> Iterator[str]:
    yield "states: U(A, B) means that a collision-free path through earlier slices joins A and B"
    for time, pairs in enumerate(states.pairs):
        yield f"  t={time}  {' '.join(pairs_text(pairs))}"
    yield "  later states are not listed" if states.loop_start is None else f"  then as at t={states.loop_start}"
