"""The rows of OpenMarkov's potentials.

A Tree/ADD deals the rows of the table out to its branches, until each row reaches a leaf. So a subtree that many
branches refer to is never copied, and the work is the number of rows times the depth.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple
from xml.etree.ElementTree import Element

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.text import counted, nearest, shorten
from dbncheck.formats.networks.noisy import noisy_rows
from dbncheck.formats.networks.pgmx_clocks import SHIFT, THRESHOLDS, TREE, Clock, number, threshold_value
from dbncheck.formats.networks.pgmx_nodes import members, node
from dbncheck.formats.networks.pgmx_nodes import place as place_of
from dbncheck.formats.networks.pgmx_regressions import HAZARDS, NUMERIC, WEIBULL, hazard, numeric_value
from dbncheck.formats.networks.xml import Document, contents, words
from dbncheck.formats.slices.network import Network
from dbncheck.model.distributions import mended
from dbncheck.model.entries import Row, point_mass
from dbncheck.model.formulas.expressions import REST, literal
from dbncheck.model.layouts import RawRows
from dbncheck.model.numbers import exact
from dbncheck.model.tables import unread

_Row = Sequence[object]
_TABLES = ("Table", "ProbTable", "Exact")
_DECIMAL = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_ONLY_IN_JAVA = rf"{_DECIMAL}[dDfF]|[-+]?(?:NaN|Infinity|0[xX][0-9a-fA-F.]++[pP].*+)"
_COMBINATIONS: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(("OR / MAX", "GeneralizedMax"), max),
    **dict.fromkeys(("AND / MIN", "GeneralizedMin"), min),
    "Tuning": lambda total, own: total + own - 1,
}
_BRANCH_PARTS = ("States", "State", "Thresholds", "Interval", "Label", "Reference", "Potential")
# The steps allowed for each row and each element. A tree that tests each parent once takes about half at most.
_STEPS_EACH = 50


class _Unread(Exception):
    """Names a kind of potential that is not read."""


class NumericNodes(NamedTuple):
    """The numeric nodes that were given states, with the numbers for which those stand."""

    clocks: Mapping[str, Clock]
    constants: Mapping[str, Fraction]


def potential_rows(
    document: Document, network: Network, numeric: NumericNodes, potential: Element, family: list[str], time: int
) -> RawRows:
    """`family` is the potential's node, then the parents in the order of the rows.

    `time` is the slice that it serves.
    """
    try:
        return _Potential(document, network, numeric, potential, family, time).rows()
    except _Unread as kind:
        return unread(str(kind), contents(potential))


class _Potential:
    def __init__(
        self, document: Document, network: Network, numeric: NumericNodes, root: Element, family: list[str], time: int
    ) -> None:
        self.document, self.root, self.time = document, root, time
        self.clocks, self.constants = numeric
        self.child, *parents = family
        self.states = {member: network.variables[member].states for member in family}
        self.width = len(self.states[self.child])
        self.strides: dict[str, int] = {}
        self.size = 1
        for parent in reversed(parents):
            self.strides[parent] = self.size
            self.size *= len(self.states[parent])
        self.steps_left = min(_STEPS_EACH * (self.size + len(list(root.iter()))), limits.MODEL_CELLS)
        self.labelled: dict[str, list[Element]] = {}
        for branch in root.iter("Branch"):
            if label := branch.findtext("Label"):
                self.labelled.setdefault(label.strip(), []).append(branch)
        self._indices = {member: _indices(states) for member, states in self.states.items()}
        self._trees: dict[Element, tuple[str, dict[int, Element]]] = {}
        self._leaves: dict[Element, tuple[list[str], list[_Row]]] = {}

    def rows(self) -> RawRows:
        if not self.size:
            raise _Unread("a table with a numeric parent")
        if self.root.get("role") in ("jointProbability", "joinProbability") and len(members(self.root)) > 1:
            raise _Unread("joint probabilities")
        rows: list[_Row | None] = [None] * self.size
        waiting: list[tuple[Element, Sequence[int], tuple[Element, ...]]] = [(self.root, range(self.size), ())]
        while waiting:
            potential, places, above = waiting.pop()
            if potential.get("type") != TREE:
                self._fill(rows, potential, places)
                continue
            if potential in above:
                raise self.document.error(potential, "this tree refers to itself", "replace the reference")
            if len(above) == limits.NESTING:
                message = f"its references are nested deeper than the limit of {limits.NESTING}"
                raise self.document.error(potential, message, "flatten the tree")
            waiting += [(part, share, (*above, potential)) for part, share in self._deal(potential, places).items()]
        return rows

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise _Unread("a tree that takes so many steps to turn into a table")

    def _parent(self, reference: Element) -> str:
        name = node(self.document, reference)
        if name == self.child:
            raise _Unread("a potential that has its own variable in the place of a parent")
        if name not in self.strides:
            message = f"`{shorten(name)}` is not a parent of `{self.child}`"
            raise self.document.error(reference, message, "link it, and list it in the outermost potential")
        return name

    def _state(self, name: str, state: str, element: Element) -> int:
        if (index := self._indices[name].get(normal(state))) is None:
            message = f"`{name}` has no state `{shorten(state)}`"
            raise self.document.error(element, message, nearest(state, self.states[name]))
        return index

    def _deal(self, tree: Element, places: Sequence[int]) -> dict[Element, list[int]]:
        """The rows that go to each potential below a tree's top variable."""
        if tree not in self._trees:
            top = self._parent(self.document.child(tree, "TopVariable"))
            self._trees[tree] = top, self._branches(tree, top)
        top, below = self._trees[tree]
        stride, states = self.strides[top], self.states[top]
        self._spend(len(places))
        shares: dict[Element, list[int]] = {}
        for place in places:
            state = place // stride % len(states)
            if state not in below:
                if top in self.clocks:  # OpenMarkov needs branches only up to its horizon
                    raise _Unread(f"a tree with no branch for `{top}` = {states[state]}, which the clock reaches")
                raise self.document.error(tree, f"this tree has no branch for `{top}` = {states[state]}", "add one")
            shares.setdefault(below[state], []).append(place)
        return shares

    def _branches(self, tree: Element, top: str) -> dict[int, Element]:
        """The potential for each state of the top variable."""
        below: dict[int, Element] = {}
        for branch in self.document.only(self.document.child(tree, "Branches"), "Branch"):
            for part in branch:
                if part.tag not in _BRANCH_PARTS:
                    raise _Unread(f"a branch with <{shorten(part.tag)}>")
            potential = self._target(branch)
            if top in self.clocks:
                for state in self._between_thresholds(branch, self.clocks[top]):
                    below.setdefault(state, potential)  # as in OpenMarkov, the first interval that fits
                continue
            for listed in branch.findall("State") or self.document.only(self.document.child(branch, "States"), "State"):
                state = self._state(top, self.document.attribute(listed, "name"), listed)
                if below.setdefault(state, potential) is not potential:
                    message = f"`{top}` = {self.states[top][state]} is in two branches"
                    raise self.document.error(listed, message, "remove it from one")
        return below

    def _between_thresholds(self, branch: Element, clock: Clock) -> range:
        thresholds = [each for path in THRESHOLDS for each in branch.findall(path)]
        if len(thresholds) != 2:
            raise self.document.error(branch, f"this branch has {counted(len(thresholds), 'threshold')}, and needs 2")
        cuts = []
        for threshold in thresholds:
            side = self.document.attribute(threshold, "belongsTo")
            if side not in ("left", "right"):
                raise self.document.error(threshold, f"a threshold belongs to `{shorten(side)}`", "write left or right")
            cut = bisect_right if side == "left" else bisect_left
            cuts.append(cut(clock.values, threshold_value(self.document, threshold)))
        states = range(*cuts)
        self._spend(len(states))
        return states

    def _target(self, branch: Element) -> Element:
        """A branch's own potential, or that of the branch whose label it refers to."""
        seen = set()
        while branch.find("Potential") is None and (reference := branch.find("Reference")) is not None:
            label = (reference.text or "").strip()
            found = self.labelled.get(label, [])
            if len(found) != 1:
                message = f"the label `{shorten(label)}` is on {len(found)} branches"
                raise self.document.error(reference, message, "put it on exactly one branch of this tree")
            if label in seen:
                raise self.document.error(reference, "this reference leads back to itself", "replace it")
            self._spend(1)
            seen.add(label)
            branch = found[0]
        return self.document.child(branch, "Potential")

    def _fill(self, rows: list[_Row | None], leaf: Element, places: Sequence[int]) -> None:
        if leaf not in self._leaves:
            self._leaves[leaf] = self._leaf(leaf)
        parents, own_rows = self._leaves[leaf]
        self._spend(len(parents))
        axes = [(self.strides[parent], size) for parent in parents[::-1] if (size := len(self.states[parent])) > 1]
        for place in places:
            index = 0
            for stride, size in axes:
                index = index * size + place // stride % size
            rows[place] = own_rows[index]

    def _leaf(self, leaf: Element) -> tuple[list[str], list[_Row]]:
        """The parents that a leaf reads, and its rows, in which the first parent changes fastest."""
        kind = self.document.attribute(leaf, "type")
        if kind == "UnivariateDistr" and leaf.get("distribution") == "Exact" and leaf.find("Functions") is None:
            kind = "Exact"
        if kind in _TABLES:
            return self._table(leaf)
        if kind == "Uniform" and self.width:
            return [], [[Fraction(1, self.width)] * self.width]
        if kind == "ICIModel":
            return self._causes(leaf)
        if (kind in HAZARDS and self.width == 2) or (kind in NUMERIC and not self.width):
            return self._regression(leaf)
        if kind == "Delta":
            return [], [self._delta(leaf)]
        if kind == SHIFT and self.child in self.clocks:
            last = self.width - 1
            ticks: list[_Row] = [point_mass(min(state + 1, last), self.width) for state in range(self.width)]
            return [self._parent(members(leaf)[1])], ticks
        raise _Unread(f"this use of a potential of type `{shorten(kind)}`")

    def _table(self, leaf: Element) -> tuple[list[str], list[_Row]]:
        listed = members(leaf)
        if listed and node(self.document, listed[0]) == self.child:
            listed = listed[1:]
        elif listed and self.width:  # only a utility may be left out
            raise _Unread(f"a table that does not list `{self.child}` first")
        parents = list(dict.fromkeys(map(self._parent, listed)))
        numbers, width = words(leaf, "Values") or words(leaf, "Parameters"), max(1, self.width)
        needed = width * prod(len(self.states[parent]) for parent in parents)
        if len(numbers) != needed:
            raise self.document.error(
                leaf, f"this potential has {counted(len(numbers), 'value')}, and needs {needed:,}"
            )
        return parents, [numbers[start : start + width] for start in range(0, needed, width)]

    def _causes(self, leaf: Element) -> tuple[list[str], list[_Row]]:
        """As `computeFFunction` in OpenMarkov's `MaxPotential`, `MinPotential` and `TuningPotential`."""
        model, width = leaf.findtext("Model", "").strip(), self.width
        if model not in _COMBINATIONS or not width or (model == "Tuning" and width != 3):
            raise _Unread(f"this use of an ICI model of type `{shorten(model)}`")
        causes: dict[tuple[str, ...], list[Row]] = {}
        for part in self.document.only(self.document.child(leaf, "Subpotentials"), "Potential"):
            parents, rows = self._table(part)
            if len(parents) > 1 or tuple(parents) in causes:
                raise self.document.error(part, "this subpotential has two parents, or repeats one")
            causes[tuple(parents)] = [mended(row, "a row of a subpotential")[0] for row in rows]
        combine = _COMBINATIONS[model]
        neutral = next(state for state in range(width) if all(combine(state, each) == each for each in range(width)))
        [leak] = causes.pop((), [point_mass(neutral, width)])
        if not causes.keys() >= {(self._parent(each),) for each in members(leaf)[1:]}:
            raise _Unread("an ICI model that lacks a parent's subpotential")
        combined: list[_Row] = list(
            noisy_rows(leak, list(causes.values()), combine, lambda value: min(max(value, 0), width - 1))
        )
        return [parent for (parent,) in reversed(causes)], combined

    def _regression(self, leaf: Element) -> tuple[list[str], list[_Row]]:
        """With no time variable, a hazard's time is the number of its slice."""
        listed, timing = members(leaf), leaf.find("TimeVariable")
        if not listed or node(self.document, listed.pop(0)) != self.child:
            raise _Unread(f"a formula that does not list `{self.child}` first")
        clock = None if timing is None else self._parent(timing)
        if clock and leaf.get("type") != WEIBULL:
            raise _Unread("a time variable, except in a Weibull hazard")
        if clock and clock not in self.clocks and not all(re.fullmatch(_DECIMAL, each) for each in self.states[clock]):
            raise _Unread("a time variable whose states are not numbers")
        named = list(dict.fromkeys(map(self._parent, listed)))
        parents = list(dict.fromkeys([*named, *filter(None, [clock])]))
        self._spend(prod(len(self.states[parent]) for parent in parents))
        lag = 0 if timing is None else self._lag(timing)
        rows: list[_Row] = []
        try:
            for setting in product(*map(self._values, reversed(parents))):
                values = dict(zip(reversed(parents), setting, strict=True))
                operands = {parent: literal(values[parent]) for parent in named}
                time = values[clock] + lag if clock else Fraction(self.time)
                rows.append([REST, hazard(leaf, operands, time)] if self.width else [numeric_value(leaf, operands)])
        except InputError as fault:
            raise _Unread(f"this `{leaf.get('type')}`: {fault.message}") from None
        return parents, rows

    def _lag(self, reference: Element) -> int:
        own, other = self.child.rpartition(" [")[2][:-1], place_of(self.document, reference)[1]
        if other is None or not own.isdecimal():
            raise _Unread("a hazard that is in no slice, or whose time variable is in none")
        return int(own) - other

    def _values(self, parent: str) -> list[Fraction]:
        """A state that Java's `Double.parseDouble` does not take counts as its place."""
        if parent in self.clocks:
            return self.clocks[parent].values
        if parent in self.constants:
            return [self.constants[parent]]
        states = [state.strip() for state in self.states[parent]]
        if any(re.fullmatch(_ONLY_IN_JAVA, state) for state in states):
            raise InputError(f"OpenMarkov takes a state of `{parent}` for a number, as it does `7d`")
        return [
            exact(state) if re.fullmatch(_DECIMAL, state) else Fraction(index) for index, state in enumerate(states)
        ]

    def _delta(self, leaf: Element) -> _Row:
        if self.child in self.clocks:
            return point_mass(0, self.width)
        if not self.width:
            value = self.document.child(leaf, "NumericValue")
            return [number(self.document, value, value.text or "")]
        if leaf.find("NumericValue") is not None:
            raise _Unread("a numeric `Delta` for a variable with states")
        if (index := leaf.findtext("StateIndex")) is not None:
            if index.strip() not in map(str, range(self.width)):
                message = f"`{self.child}` has no state number `{shorten(index)}`"
                raise self.document.error(leaf, message, f"use one from 0 to {self.width - 1}")
            return point_mass(int(index), self.width)
        state = self.document.child(leaf, "State")
        return point_mass(self._state(self.child, state.text or "", state), self.width)


def _indices(states: Sequence[str]) -> dict[str, int]:
    return {normal(state): index for index, state in enumerate(states)}
