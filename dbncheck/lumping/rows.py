"""Tests that look at one table at a time: Kemeny and Snell's, and the distance from it.

Suppose that rows whose parents lie in the same blocks have the same sum over each block of the child. Sum the joint
distribution over the states in given blocks, children first: each table then gives a factor that depends on blocks
alone, so the lumped distribution is the product of the lumped tables, whatever the priors ("Finite Markov Chains",
1960, 6.3). A row that has a state which no prior reaches has weight 0 in that sum, so it need not pass.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, product

from dbncheck.lumping.partitions import Partition, block_sums, block_text, constrains, row_classes
from dbncheck.model.entries import Number, ends_of, rationals
from dbncheck.model.formulas.reals import signs
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.results.lumping import Case, Evidence
from dbncheck.stochastic.compile.tables import table_of

Possible = Mapping[str, Collection[int]]


def table_at(model: Model, name: str, time: int) -> Table:
    return table_of(model, model.unfolding.node(name, time))


def failures(model: Model, partition: Partition, possible: Possible | None = None) -> Iterator[tuple[str, Evidence]]:
    """The variables with two rows in the same parent blocks whose block sums differ. Only `possible` states count."""
    for name, time in model.places():
        if constrains(model, name, time, partition):
            table = table_at(model, name, time)
            if clash := _clash(table, partition, possible):
                yield name, _evidence(model, table, time, partition, clash)


def _possible_rows(table: Table, possible: Possible) -> list[bool]:
    flags = (
        [state in possible[parent] for state in range(size)]
        for (parent, _), size in zip(table.parents, table.shape, strict=False)
    )
    return list(map(all, product(*flags)))


def _clash(table: Table, partition: Partition, possible: Possible | None) -> tuple[int, int] | None:
    sums = block_sums(table, partition[table.name])
    is_possible = _possible_rows(table, possible) if possible else [True] * len(sums)
    for members in row_classes(table, partition).values():
        rows = [row for row in members if is_possible[row]]
        for row in rows[1:]:
            if sums[row] != sums[rows[0]] and _differing_block(sums[row], sums[rows[0]]) is not None:
                return rows[0], row
    return None


def _differing_block(one: Sequence[Number], other: Sequence[Number]) -> int | None:
    """Raises NotRational where irrational sums are neither proved equal, nor proved to differ."""
    gaps = [signs(a - b) for a, b in zip(one, other, strict=True)]
    found = next((block for block, gap in enumerate(gaps) if 0 not in gap), None)
    if found is None and any(len(gap) > 1 for gap in gaps):
        rationals([*one, *other])
    return found


def possible_states(model: Model) -> Possible:
    """In a plain network, a superset of each variable's states that some prior reaches."""
    possible: dict[str, Collection[int]] = {name: range(len(states)) for name, states in model.states.items()}
    unfolding = model.unfolding
    for variable in unfolding.in_order(range(len(model.variables)), 0):
        name = unfolding.names[variable]
        if (table := model.find_table(name, 0)) and table.parents and all(table.shape):
            rows = [row for row, counts in zip(table.numbers, _possible_rows(table, possible), strict=True) if counts]
            possible[name] = {state for row in rows for state, probability in enumerate(row) if probability}
    return possible


def _evidence(model: Model, table: Table, time: int, partition: Partition, clash: tuple[int, int]) -> Evidence:
    def label(name: str, lag: int) -> str:
        if not model.dynamic or name in model.is_static:
            return name
        if time < model.opening:
            return f"{name}[{time - lag}]"
        return f"{name}[t-{lag}]" if lag else f"{name}[t]"

    name, sums = table.name, block_sums(table, partition[table.name])
    block = _differing_block(sums[clash[0]], sums[clash[1]]) or 0
    parents = [label(*parent) for parent in table.parents]
    one, other = (
        Case(dict(zip(parents, next(islice(table.settings(), row, None)), strict=True)), ends_of(sums[row][block]).low)
        for row in clash
    )
    return Evidence(name, {label(name, 0): block_text(model, name, partition[name], block)}, (one, other))


def distance(one: Sequence[Number], other: Sequence[Number]) -> Fraction:
    """Total variation."""
    if one is other or one == other:
        return Fraction(0)
    return sum((a - b for a, b in zip(rationals(one), rationals(other), strict=True) if a > b), Fraction(0))


def mean_rows(table: Table, partition: Partition) -> tuple[list[tuple[Number, ...]], Fraction]:
    """A lumped table, each row the mean of those that it replaces, and the farthest that any of them is from it."""
    sums, lumped, deviation = block_sums(table, partition[table.name]), [], Fraction(0)
    for members in row_classes(table, partition).values():
        rows = [sums[member] for member in members]
        if rows.count(rows[0]) == len(rows):
            lumped.append(rows[0])
        else:
            lumped.append(
                tuple(sum(column, Fraction(0)) / len(rows) for column in zip(*map(rationals, rows), strict=True))
            )
            deviation = max(deviation, *(distance(row, lumped[-1]) for row in rows))
    return lumped, deviation
