"""Plots of curves, rows and sensitivities, as one SVG with a panel for each. Sizes are in pixels."""

from collections.abc import Iterator, Sequence
from html import escape
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from dbncheck.base.text import counted, printable, shorten
from dbncheck.model.formulas.expressions import value_of
from dbncheck.reports.numbers import assignment_text
from dbncheck.results.traces import Curve, Quantity, Sensitivity

_WIDTH, _PLOT_HEIGHT, _TITLE, _AXIS = 760, 220, 34, 44
_LEFT, _RIGHT, _BARS_LEFT, _ROW = 80, 580, 250, 20
_MOST_BARS, _MOST_LINES = 60, 12
_COLOURS = "#0969da", "#cf222e", "#1a7f37", "#8250df", "#bf8700", "#1b7c83"


class _Mark(NamedTuple):
    """A number within its bounds, at a place along the axis."""

    place: float
    lower: float
    upper: float


class _Panel(NamedTuple):
    height: int
    parts: list[str]


class _Scale:
    """From numbers to pixels, with round ticks."""

    def __init__(self, numbers: Sequence[float], start: int, end: int) -> None:
        low, high = min(numbers, default=0), max(numbers, default=1)
        span = high / 2 - low / 2 if high / 2 - low / 2 > 1e-300 else 0.5
        unit = 10.0 ** floor(log10(span / 2.5))
        step = next(unit * size for size in (1, 2, 5, 10) if span / (unit * size) <= 3.5)
        first = floor(low / step)
        self.ticks = [step * each for each in range(first, max(first + 1, ceil(high / step)) + 1)]
        self._start, self._end = start, end

    def __call__(self, number: float) -> float:
        share = (number - self.ticks[0]) / (self.ticks[-1] - self.ticks[0] or 1)
        return round(self._start + (self._end - self._start) * share, 1)


def plot_svg(results: Sequence[Curve | Quantity | Sensitivity]) -> str:
    parts, top = list[str](), 0
    for result in results:
        title, panel = _panel(result)
        parts += f'<g transform="translate(0 {top})">', _text(12, 20, shorten(title, 110), 'font-weight="bold"')
        parts += (*panel.parts, "</g>")
        top += panel.height
    size = f'width="{_WIDTH}" height="{top}" viewBox="0 0 {_WIDTH} {top}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2328">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def _panel(result: Curve | Quantity | Sensitivity) -> tuple[str, _Panel]:
    if isinstance(result, Sensitivity):
        effects = [(each.parameter, each.effect) for each in result.parameters]
        effects += (
            (f"{each.variable} = {each.state} {assignment_text(each.given)}", each.effect) for each in result.entries
        )
        title = f"change in {result.quantity.subject.quantity} if each rises by 1%"
        return title, _bars([(name, _Mark(0, effect, effect)) for name, effect in effects])
    if isinstance(result, Curve):
        lines = {
            assignment_text(row.given): [_Mark(time, *ends) for time, ends in enumerate(row.bounds) if ends]
            for row in result.rows or [result]
        }
        return result.subject.quantity, _lines(lines, "t")
    return result.subject.quantity, _rows([row.quantity for row in result.rows] or [result])


def _rows(rows: Sequence[Quantity]) -> _Panel:
    """Lines along the first name whose values are numbers, if it has more than two; and else bars."""
    known = [(row.given, row.lower, row.upper) for row in rows if row.lower is not None and row.upper is not None]
    for name in rows[0].given:
        places = {row.given[name]: value_of(row.given[name]) for row in rows}
        if len(places) > 2 and all(not isinstance(place, str) and -1e300 < place < 1e300 for place in places.values()):
            lines: dict[str, list[_Mark]] = {}
            for given, *ends in known:
                others = assignment_text({other: state for other, state in given.items() if other != name})
                lines.setdefault(others, []).append(_Mark(float(places[given[name]]), *ends))
            return _lines(lines, name)
    return _bars([(assignment_text(given), _Mark(0, lower, upper)) for given, lower, upper in known])


def _can_be_drawn(mark: _Mark) -> bool:
    return isfinite(mark.lower) and isfinite(mark.upper)


def _lines(lines: dict[str, list[_Mark]], axis: str) -> _Panel:
    """Each is a band between its bounds, which is a line where they agree."""
    shown = {name: sorted(filter(_can_be_drawn, marks)) for name, marks in list(lines.items())[:_MOST_LINES]}
    marks, bottom = [mark for own in shown.values() for mark in own], _TITLE + _PLOT_HEIGHT
    x = _Scale([mark.place for mark in marks], _LEFT, _RIGHT)
    y = _Scale([0, *(end for mark in marks for end in mark[1:])], bottom, _TITLE)
    parts = [_text((_LEFT + _RIGHT) / 2, bottom + 34, axis, 'text-anchor="middle"')]
    for tick in y.ticks:
        parts += (
            _rule(_LEFT, y(tick), _RIGHT, y(tick)),
            _text(_LEFT - 6, y(tick) + 4, f"{tick:.6g}", 'text-anchor="end"'),
        )
    parts += (_text(x(tick), bottom + 16, f"{tick:.6g}", 'text-anchor="middle"') for tick in x.ticks)
    for number, (name, own) in enumerate(shown.items()):
        colour, dashes = _COLOURS[number % len(_COLOURS)], "none" if number < len(_COLOURS) else "6 3"
        outline = [(mark.place, mark.upper) for mark in own] + [(mark.place, mark.lower) for mark in reversed(own)]
        style = f'stroke="{colour}" stroke-width="2" stroke-linejoin="round" stroke-dasharray="{dashes}"'
        points = " ".join(f"{x(place)},{y(value)}" for place, value in outline)
        parts.append(f'<polygon points="{points}" fill="{colour}" fill-opacity="0.2" {style}/>')
        if len(own) == 1:
            parts.append(f'<circle cx="{x(own[0].place)}" cy="{y(own[0].upper)}" r="3" fill="{colour}"/>')
        if name:
            level = _TITLE + 16 * number + 4
            parts += f'<path d="M{_RIGHT + 12} {level}h16" {style}/>', _text(_RIGHT + 32, level + 4, shorten(name, 22))
    left_out = sum(map(len, lines.values())) - len(marks)
    return _Panel(bottom + _AXIS, [*parts, *_omissions(left_out, bottom + 34)])


def _bars(bars: list[tuple[str, _Mark]]) -> _Panel:
    shown = [bar for bar in bars if _can_be_drawn(bar[1])][:_MOST_BARS]
    x = _Scale([0, *(end for _, mark in shown for end in mark[1:])], _BARS_LEFT, _WIDTH - 100)
    bottom, parts = _TITLE + _ROW * len(shown), list[str]()
    for tick in x.ticks:
        parts += (
            _rule(x(tick), _TITLE, x(tick), bottom),
            _text(x(tick), bottom + 16, f"{tick:.6g}", 'text-anchor="middle"'),
        )
    for number, (name, (_, lower, upper)) in enumerate(shown):
        top, sure = _TITLE + _ROW * number + 3, min(max(0.0, lower), upper)
        for ends, opacity in (((0, sure), 1), ((lower, upper), 0.3)):
            left, right = sorted(map(x, ends))
            size = f'width="{right - left:.1f}" height="14"'
            parts.append(f'<rect x="{left}" y="{top}" {size} fill="{_COLOURS[0]}" opacity="{opacity}"/>')
        value = " to ".join(dict.fromkeys(f"{end:.4g}" for end in (lower, upper)))
        parts += (
            _text(_BARS_LEFT - 8, top + 11, shorten(name, 36), 'text-anchor="end"'),
            _text(_WIDTH - 94, top + 11, value),
        )
    return _Panel(bottom + _AXIS, [*parts, *_omissions(len(bars) - len(shown), bottom + 34)])


def _omissions(count: int, level: int) -> Iterator[str]:
    if count:
        yield _text(12, level, f"not drawn: {counted(count, 'value')}, infinite or too many")


def _rule(*ends: float) -> str:
    return '<path d="M{} {}L{} {}" stroke="#d0d7de"/>'.format(*ends)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(printable(text))}</text>'
