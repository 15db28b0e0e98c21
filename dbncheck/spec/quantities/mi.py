"""`mi(A, B | C)`: conditional mutual information, in bits."""

from math import inf, log2

from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, Side, references
from dbncheck.spec.kinds import Kind, QuantityKind


class MutualInformation(QuantityKind):
    caption, about_dependence = "information in bits", True
    bind, needed_sides = Kind.bind, Kind.needed_sides

    def range_in(self, atom: Atom, model: Model) -> tuple[float, float]:
        return 0, min(_most_bits(atom.left, model), _most_bits(atom.right, model))


def _most_bits(side: Side, model: Model) -> float:
    """The entropy that a side can have at most. It is exact for a power of two, and no other can equal a bound."""
    if any(span.grows or not model.states[name] for name, span in references(side)):
        return inf
    return sum(span.length * log2(len(model.states[name])) for name, span in references(side))


KIND = MutualInformation("mi")
