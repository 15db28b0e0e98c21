"""Expressions whose names have their meanings. Equal ones are one object, so work on one is done once for all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from dbncheck.base.errors import InputError
from dbncheck.model.numbers import exact

Parent = tuple[str, int]  # a name and a lag
Literal = int | Fraction | str  # a state is a number where its name is one

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
MIRRORED = {"<=": ">=", "<": ">", ">=": "<=", ">": "<", "=": "="}


class Expression:
    """Make one with `expression`. By `operator`, the `label` and the `operands` are:

    - `literal`: a number or a state; `node`: a variable and its lag; `quantity`: an atom of a property;
    - `parameter`: its name, and its definition; `unknown`: its name, and the two ends of its range;
    - `lookup`: a data table's `Lookup`, and the keys;
    - `if`: conditions and results in turn, and then the result for no condition;
    - `distribution`: keys and probabilities in turn, of which one may be `rest`;
    - `table`: a utility's table, and its parents;
    - `in`: a value, and then the members of a set; `count`: conditions; others as they are written, with `-` unary.

    `size` counts its parts as they would be written out, with a parameter as one.
    """

    __slots__ = ("__weakref__", "constant", "depth", "label", "operands", "operator", "parents", "size")

    def __init__(self, operator: str, label: Any, operands: tuple[Expression, ...]) -> None:
        self.operator, self.label, self.operands = operator, label, operands
        self.constant: Any = None  # its value once it is worked out, if it has no parents
        size = depth = 0
        parents: tuple[Parent, ...] = (label,) if operator == "node" else ()
        for operand in operands:
            size, depth = size + operand.size, max(depth, operand.depth)
        if some := [operand.parents for operand in operands if operand.parents]:
            parents = some[0] if len(some) == 1 else tuple(dict.fromkeys(each for own in some for each in own))
        self.parents: tuple[Parent, ...] = parents
        self.size: int = 1 if operator == "parameter" else size + 1
        self.depth: int = depth + 1

    def __reduce__(self) -> tuple[object, ...]:
        return expression, (self.operator, self.operands, self.label)

    def parts(self) -> Iterator[Expression]:
        """Each once, after its operands."""
        seen: set[Expression] = set()

        def visited(part: Expression) -> Iterator[Expression]:
            seen.add(part)
            for operand in part.operands:
                if operand not in seen:
                    yield from visited(operand)
            yield part

        return visited(self)

    def names_of(self, operator: str) -> list[str]:
        """Of the parameters that it uses, or of the unknown ones, also through others."""
        return [part.label for part in self.parts() if part.operator == operator]

    def rewritten(self, change: Callable[[Expression], Expression]) -> Expression:
        """With each part changed, after its operands were."""
        images: dict[Expression, Expression] = {}
        for part in self.parts():
            images[part] = change(expression(part.operator, map(images.__getitem__, part.operands), part.label))
        return images[self]


_MADE: WeakValueDictionary[object, Expression] = WeakValueDictionary()


def expression(operator: str, operands: Iterable[Expression] = (), label: Any = None) -> Expression:
    key = operator, label, tuple(operands)
    if (found := _MADE.get(key)) is None:
        found = _MADE[key] = Expression(*key)
    return found


def literal(value: Literal) -> Expression:
    return expression("literal", (), value if isinstance(value, str) or value.denominator > 1 else int(value))


def node(parent: Parent) -> Expression:
    return expression("node", (), parent)


def applied(operator: str, *operands: Expression) -> Expression:
    return expression(operator, operands)


def difference(one: Expression, other: Expression) -> Expression:
    return applied("+", one, applied("-", other))


REST = expression("rest")


def value_of(text: str) -> Literal:
    """What a state or a cell stands for. Whole numbers are `int`, which is many times quicker."""
    if text[:1] not in "0123456789+-.":
        return text
    try:
        number = exact(text)
    except InputError:
        return text
    return number if number.denominator > 1 else int(number)


def quantities_in(whole: Expression) -> list[Any]:
    return [part.label for part in whole.parts() if part.operator == "quantity"]


def with_nodes(whole: Expression, renamed: Mapping[Parent, Parent]) -> Expression:
    return whole.rewritten(lambda part: node(renamed[part.label]) if part.operator == "node" else part)
