"""The coarsest strongly lumpable refinement of a partition, from the tables alone.

Two states of a parent may stay together only if the child's block sums agree for them, at every setting of the other
parents. So each split is forced in every valid refinement. When none is left, changing one parent at a time links all
rows with the same blocks, so Kemeny and Snell's condition holds. The result is therefore valid, coarsest and unique.
"""

from collections import deque
from collections.abc import Collection
from fractions import Fraction
from math import prod

from dbncheck.lumping.partitions import (
    Labels,
    Partition,
    block_count,
    block_sums,
    blocks_of,
    constrains,
    finest,
    labelled,
    merges,
)
from dbncheck.lumping.quotients import error_bounds
from dbncheck.lumping.rows import distance, mean_rows, table_at
from dbncheck.lumping.values import needed_by_decisions, term_tables
from dbncheck.model.entries import Number
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.results.lumping import ErrorBounds, Lumping


def coarsest_lumping(model: Model, apart: Partition, utilities: Collection[str], tolerance: Fraction) -> Lumping:
    """`apart` has the blocks to keep apart, and `utilities` the values. Every other variable starts as one block."""
    start: Partition = {name: (0,) * len(states) for name, states in model.states.items()} | apart
    terms = term_tables(model, utilities)
    for table in terms:
        _split_parents(table, start, Fraction(0))
    found, whole = refine(model, start, tolerance), finest(model)
    while terms:
        needed = [
            name for name in needed_by_decisions(model, found, (each.name for each in terms)) if merges(found[name])
        ]
        if not needed:
            break
        found = refine(model, found | {name: whole[name] for name in needed}, tolerance)
    sizes = {name: (len(labels), block_count(labels)) for name, labels in found.items() if labels}
    return Lumping(
        model=model,
        partition={name: blocks_of(model, name, labels) for name, labels in found.items()},
        irrelevant=[name for name, (states, blocks) in sizes.items() if states > blocks == 1],
        merged=[name for name, (states, blocks) in sizes.items() if states > blocks > 1],
        before=prod(states for states, _ in sizes.values()),
        relevant=prod(states for states, blocks in sizes.values() if blocks > 1),
        after=prod(blocks for _, blocks in sizes.values()),
        bounds=error_bounds(model, found) if tolerance else ErrorBounds(),
    )


def refine(model: Model, start: Partition, tolerance: Fraction = Fraction(0)) -> Partition:
    """Each split is forced by one table, and a variable splits fewer times than it has states.

    With a tolerance, no row ends farther than that from its lumped row; the result is then one of many.
    """
    partition, times = dict(start), dict[str, list[int]]()
    for name, time in model.places():
        times.setdefault(name, []).append(time)
    queue, waiting = deque(partition), set(partition)
    while queue:
        waiting.remove(name := queue.popleft())
        for time in times[name]:
            if constrains(model, name, time, partition):
                for parent in _split_parents(table_at(model, name, time), partition, tolerance):
                    if parent not in waiting:
                        queue.append(parent)
                    waiting.add(parent)
        if tolerance and not queue:  # a split moves the means of the other tables that read the variable
            loose = [name for name, time in model.places() if _too_far(model, name, time, partition, tolerance)]
            queue, waiting = deque(dict.fromkeys(loose)), set(loose)
    return partition


def _too_far(model: Model, name: str, time: int, partition: Partition, tolerance: Fraction) -> bool:
    return constrains(model, name, time, partition) and mean_rows(table_at(model, name, time), partition)[1] > tolerance


def _split_parents(table: Table, partition: Partition, tolerance: Fraction) -> list[str]:
    """Split the parents' blocks as far as this table demands, and name those that changed."""
    sums, before = block_sums(table, partition[table.name]), {parent: partition[parent] for parent, _ in table.parents}
    slack = tolerance
    while True:
        for position, (parent, _) in enumerate(table.parents):
            if merges(partition[parent]):
                partition[parent] = _split(partition[parent], _rows_by_state(sums, table.shape[:-1], position), slack)
        own_blocks_changed = table.name in before and partition[table.name] != before[table.name]
        if not slack or own_blocks_changed or mean_rows(table, partition)[1] <= tolerance:
            return [parent for parent, labels in before.items() if partition[parent] != labels]
        slack /= 2  # small differences in several parents added up


def _rows_by_state(
    rows: list[tuple[Number, ...]], sizes: tuple[int, ...], position: int
) -> list[list[tuple[Number, ...]]]:
    stride, size = prod(sizes[position + 1 :]), sizes[position]
    return [
        [row for start in range(state * stride, len(rows), size * stride) for row in rows[start : start + stride]]
        for state in range(size)
    ]


def _split(labels: Labels, rows: list[list[tuple[Number, ...]]], slack: Fraction) -> Labels:
    """Two states stay together if their rows agree at every setting of the other parents."""
    if not slack:
        return labelled(zip(labels, map(tuple, rows), strict=True))
    homes: list[int] = []
    for state, label in enumerate(labels):
        close = {
            other
            for other in range(state)
            if labels[other] == label
            and all(distance(*pair) <= slack for pair in zip(rows[state], rows[other], strict=True))
        }
        far = {homes[other] for other in range(state) if other not in close}
        homes.append(min({homes[other] for other in close} - far, default=state))
    return labelled(homes)
