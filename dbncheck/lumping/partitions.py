"""Partitions of variables' states, and tables seen through them."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import product

from dbncheck.model.entries import Number
from dbncheck.model.formulas.reals import simplified
from dbncheck.model.rows import map_rows
from dbncheck.model.tables import Table
from dbncheck.model.template import Model

Labels = tuple[int, ...]  # the block of each state; blocks are numbered by their first states
Partition = dict[str, Labels]


def labelled(keys: Iterable[object]) -> Labels:
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault(key, len(numbers)) for key in keys)


def block_count(labels: Labels) -> int:
    return max(labels, default=-1) + 1


def merges(labels: Labels) -> bool:
    return block_count(labels) < len(labels)


def finest(model: Model) -> Partition:
    return {name: tuple(range(len(states))) for name, states in model.states.items()}


def blocks_of(model: Model, name: str, labels: Labels) -> list[list[str]]:
    blocks: list[list[str]] = [[] for _ in range(block_count(labels))]
    for state, label in zip(model.states[name], labels, strict=True):
        blocks[label].append(state)
    return blocks


def block_text(model: Model, name: str, labels: Labels, block: int) -> str:
    states = blocks_of(model, name, labels)[block]
    return states[0] if len(states) == 1 else "{" + ", ".join(states) + "}"


def block_sums(table: Table, labels: Labels) -> list[tuple[Number, ...]]:
    """Each row, summed over the blocks of its own variable."""
    if not merges(labels):
        return table.numbers

    def summed(row: tuple[Number, ...]) -> tuple[Number, ...]:
        sums: list[Number] = [Fraction(0)] * block_count(labels)
        for label, probability in zip(labels, row, strict=True):
            sums[label] += probability
        return tuple(each if isinstance(each, Fraction) else simplified(each) for each in sums)

    return map_rows(summed, table.numbers)


def row_classes(table: Table, partition: Partition) -> dict[Labels, list[int]]:
    """The rows of a table that each setting of the parents' blocks covers, with the last parent changing fastest."""
    classes: dict[Labels, list[int]] = {}
    for row, blocks in enumerate(product(*(partition[parent] for parent, _ in table.parents))):
        classes.setdefault(blocks, []).append(row)
    return dict(sorted(classes.items()))


def constrains(model: Model, name: str, time: int, partition: Partition) -> bool:
    """Whether a table can fail to be lumpable. If not, nobody needs to read it. A decision is a free input."""
    return (
        block_count(partition[name]) > 1
        and name not in model.decisions
        and any(merges(partition[parent]) for parent, _ in model.parents(name, time))
    )
