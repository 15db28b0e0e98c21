"""OpenMarkov's clocks: numeric variables that start at a constant and grow by `CycleLengthShift`.

Where a clock is only compared with thresholds, all its values past the last threshold act alike. They become one state,
and the clock a finite counter. One that a formula reads counts up to a horizon, and that formula has no table beyond.
"""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from math import inf
from typing import NamedTuple
from xml.etree.ElementTree import Element

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.formats.networks.pgmx_nodes import members, node
from dbncheck.formats.networks.pgmx_regressions import HAZARDS, NUMERIC
from dbncheck.formats.networks.xml import Document
from dbncheck.formats.slices.network import Network
from dbncheck.model.numbers import exact, spell_number

TREE = "Tree/ADD"
SHIFT = "CycleLengthShift"
THRESHOLDS = ("Thresholds/Threshold", "Interval/Threshold")  # of a branch; older files have the second
_BLIND = (TREE, "Uniform", "Delta")  # these list parents without computing with their values


class Clock(NamedTuple):
    """`values` rise, and the last stands for all that are above `limit`."""

    values: list[Fraction]
    limit: Fraction
    in_formulas: bool

    def states(self) -> list[str]:
        """The last is no number, so that `mean` refuses the clock instead of counting short."""
        return [*map(spell_number, self.values[:-1]), f"over_{spell_number(self.limit)}"]


def number(document: Document, element: Element, text: str) -> Fraction:
    try:
        return exact(text.strip())
    except InputError as fault:
        raise document.error(element, fault.message, fault.hint) from None


def threshold_value(document: Document, threshold: Element) -> Fraction | float:
    """A float only where it is infinite."""
    text = document.attribute(threshold, "value")
    return {"Infinity": inf, "+Infinity": inf, "-Infinity": -inf}.get(text.strip()) or number(document, threshold, text)


class Clocks:
    """Finds the clocks that can be counted. The rest stay numeric, and so unread."""

    def __init__(self, document: Document, network: Network, potentials: Mapping[str, list[Element]]) -> None:
        self._document, self._potentials = document, potentials
        self._cells = 0
        self._in_formulas: set[str] = set()
        self._thresholds: dict[str, list[Element]] = {}
        # A policy, or a table that is not given, could tell any two values apart.
        self._used_otherwise = {arc.parent for arc in network.arcs if arc.child not in potentials}
        for written in potentials.values():
            for potential in written:
                for part in potential.iter("Potential"):
                    self._record_uses(part, nested=part is not potential)

    def _record_uses(self, potential: Element, nested: bool) -> None:
        kind, nodes = potential.get("type"), self._nodes(members(potential))
        if kind == TREE:
            for top in self._nodes(potential.findall("TopVariable")[:1]):
                for path in THRESHOLDS:
                    self._thresholds.setdefault(top, []).extend(potential.findall(f"Branches/Branch/{path}"))
        elif kind == SHIFT and not nested:
            stems = [name.rpartition(" [")[0] for name in nodes]
            if len(set(stems)) > 1:
                self._used_otherwise.update(nodes)
        elif kind in (*HAZARDS, *NUMERIC):
            self._in_formulas.update(nodes[1:] + self._nodes(potential.findall("TimeVariable")))
        elif kind not in _BLIND:
            self._used_otherwise.update(nodes + self._nodes(potential.findall("TimeVariable")))

    def _nodes(self, references: list[Element]) -> list[str]:
        return [node(self._document, reference) for reference in references if "name" in reference.attrib]

    def count(self, copies: list[str], start: Fraction, cycle: Element | None, horizon: int) -> Clock | None:
        """The counter for a numeric variable's nodes, in order of time. `cycle` gives the length of a cycle."""
        if not self._is_plain_clock(copies):
            return None
        document = self._document
        step = Fraction(1) if cycle is None else number(document, cycle, cycle.get("Value", "1"))
        if step <= 0:
            return None
        compared = [threshold_value(document, each) for copy in copies for each in self._thresholds.get(copy, ())]
        limit = max([start, *(value for value in compared if isinstance(value, Fraction))])
        if in_formulas := not self._in_formulas.isdisjoint(copies):
            limit = max(limit, start + horizon * step)
        size = (limit - start) // step + 2
        if size**2 > limits.TABLE_CELLS or self._cells + size**2 > limits.MODEL_CELLS:
            return None
        self._cells += size**2
        return Clock([start + cycles * step for cycles in range(size)], limit, in_formulas)

    def _is_plain_clock(self, copies: list[str]) -> bool:
        if len(copies) < 2 or any(len(self._potentials.get(copy, ())) != 1 for copy in copies[1:]):
            return False
        for earlier, later in pairwise(copies):
            [shift] = self._potentials[later]
            if shift.get("type") != SHIFT or self._nodes(members(shift)) != [later, earlier]:
                return False
        return self._used_otherwise.isdisjoint(copies)
