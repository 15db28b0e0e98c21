"""The Frank-Wolfe method, for a completion in a box that locally maximises a form.

Each row moves to the vertex that its gradient favours, or part of the way. The first move follows the gradient of the
bound itself. See Pedregosa, "Notes on the Frank-Wolfe Algorithm, Part I" (2018).
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dbncheck.base import limits
from dbncheck.base.budget import OutOfReach
from dbncheck.model.completions import Choice, Openness, as_ranges, middles
from dbncheck.model.entries import Row
from dbncheck.model.tables import Table
from dbncheck.spec.atoms import Atom
from dbncheck.spec.events import Event
from dbncheck.spec.forms import Form
from dbncheck.stochastic.counterexamples.gradients import Gradient, gradients_of
from dbncheck.stochastic.inference.robust import OpenQuery, signed_size
from dbncheck.stochastic.systems.relaxation import Box, ranges_of

_MOST_MOVES = 20
_SHORT = 60  # slices
_STRIDES = Fraction(1), Fraction(1, 2), Fraction(1, 8)
_FAINT = 1e-13  # of the largest derivative in a row; a smaller difference is rounding
_EXPLORING = Fraction(1, 2**30)  # a policy keeps this fraction of the middle, so that every row has a derivative
_Rows = dict[Choice, list[Row]]


class LocalOptimum(NamedTuple):
    excess: float
    rows: _Rows


def stand_in(atom: Atom, time: int) -> tuple[Atom, int] | None:
    """Returns a question with a shorter horizon to search on first.

    It is cheap, and has a gradient where an unbounded one is flat.
    """
    sums = tuple(
        (span if span.endless or span.grows else span._replace(high=min(span.high, span.low + _SHORT)), names)
        for span, names in atom.left
    )
    short = replace(atom, event=_shortened(atom.event), left=sums)
    if short.meaning == atom.meaning and time <= _SHORT:
        return None
    return short, min(time, max(_SHORT, atom.first_time))


def _shortened(event: Event) -> Event:
    event = event._replace(operands=tuple(map(_shortened, event.operands)))
    if event.operator != "U":
        return event
    low = min(event.low, _SHORT)
    return event._replace(low=low, high=low + min(_SHORT, _SHORT if event.high is None else event.high - event.low))


def by_choice(
    problem: OpenQuery, gradients: Mapping[tuple[Table, int | None], Gradient], anew: bool
) -> dict[Choice, Gradient]:
    """Returns the gradients of the uncertain tables.

    Unless a decision is chosen `anew` in each slice, its slices are added up.
    """
    found: dict[Choice, Gradient] = {}
    for (table, time), gradient in gradients.items():
        if uncertain := problem.relaxation.open_tables.get(table):
            choice = uncertain, time if anew and time is not None and time <= limits.LAG else None
            found[choice] = (
                Gradient(*map(np.add, gradient, found[choice], strict=False)) if choice in found else gradient
            )
    return found


def best_completion(
    problem: OpenQuery, form: Form, box: Box, time: int, anew: bool, moves: int = _MOST_MOVES
) -> LocalOptimum:
    rows = {choice: middles(ranges) for choice, ranges in box.items()}
    with suppress(OutOfReach):
        rows = _moved(box, rows, by_choice(problem, gradients_of(problem, form, box, time)[1], anew), Fraction(1))
    part, gradients = gradients_of(problem, form, _as_box(problem, rows), time)
    for _ in range(moves):
        for stride in _STRIDES:
            trial = _moved(box, rows, by_choice(problem, gradients, anew), stride)
            if trial == rows:
                return LocalOptimum(part.largest, rows)
            its_part, its_gradients = gradients_of(problem, form, _as_box(problem, trial), time)
            if signed_size(its_part) > signed_size(part):
                rows, part, gradients = trial, its_part, its_gradients
                break
        else:
            break
    return LocalOptimum(part.largest, rows)


def _moved(box: Box, rows: _Rows, gradients: Mapping[Choice, Gradient], stride: Fraction) -> _Rows:
    """A row that makes no difference stays as it is."""
    moved = dict(rows)
    for choice, (derivatives, _) in gradients.items():
        ranges = ranges_of(box, choice)
        own = moved[choice] = list(rows.get(choice) or rows.get((choice[0], None)) or choice[0].middle)
        matters = np.ptp(derivatives, axis=1) > _FAINT * np.abs(derivatives).max(axis=1)
        for place in np.flatnonzero(matters).tolist():
            corner = ranges[place].best(derivatives[place].tolist())
            own[place] = tuple(old + stride * (new - old) for old, new in zip(own[place], corner, strict=True))
    return moved


def _as_box(problem: OpenQuery, rows: _Rows) -> Box:
    box = {}
    for choice, own in ({(uncertain, None): uncertain.middle for uncertain in problem.open_tables} | rows).items():
        problem.budget.spend(20 * len(own) * len(own[0]))
        if choice[0].kind == Openness.DECISION:
            own = [tuple(p + _EXPLORING * (Fraction(1, len(row)) - p) for p in row) for row in own]
        box[choice] = as_ranges(own)
    return box
