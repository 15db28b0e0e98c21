"""The reduced model, and how far it can be from the lumped distribution.

Where a table passes Kemeny and Snell's test, any one of the merged rows serves. Where it does not, the walks of
`networks` and `chains` give the true lumped row for each setting of the parents' blocks, or show that there is none.
An approximate model takes the mean row.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.base.source import Source
from dbncheck.lumping.chains import ChainWalk
from dbncheck.lumping.networks import Forecasts, NetworkWalk, decided
from dbncheck.lumping.partitions import Partition, block_count, blocks_of, constrains, merges, row_classes
from dbncheck.lumping.rows import failures, mean_rows, table_at
from dbncheck.model.builder import Builder
from dbncheck.model.formulas.expressions import Expression
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.layouts import RawRows
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.totals import Total, TotalTable
from dbncheck.results.lumping import ErrorBounds, Finding

TrueRows = dict[tuple[str, int], Forecasts]  # true lumped rows, for tables whose own rows disagree


def error_bounds(model: Model, partition: Partition) -> ErrorBounds:
    """Couple the two models node by node: while they agree, a node parts them with at most its table's deviation."""
    by_slice = [Fraction(0)] * (model.opening + 1)
    largest, worst = Fraction(0), None
    for name, time in model.places():
        if constrains(model, name, time, partition):
            _, deviation = mean_rows(table_at(model, name, time), partition)
            by_slice[time] += deviation
            if deviation > largest:
                largest, worst = deviation, name
    return ErrorBounds(largest, worst, min(Fraction(1), by_slice[0]), min(Fraction(1), max(by_slice[1:])))


def exact_rows(model: Model, partition: Partition, limit: int) -> tuple[Finding, TrueRows]:
    """Whether some tables on the same template have exactly the lumped distribution, and the rows that it takes."""
    failing, rows = dict(failures(model, partition)), TrueRows()
    if not failing:
        return Finding(True, "Kemeny-Snell on every table"), rows

    def gather(budget: Budget) -> None:
        unfolding = model.unfolding
        if model.dynamic:
            ancestors = unfolding.ancestors(unfolding.numbers[name] for name in failing)
            tables = ChainWalk(model, partition, ancestors, budget).tables()
        else:
            tables = NetworkWalk(model, partition, failing, budget).linear(None)
        for (variable, time), found in tables.items():
            rows[unfolding.names[variable], max(0, time)] = found

    return decided(gather, "exact sweep", limit), rows


def quotient(model: Model, partition: Partition, exact: TrueRows) -> Model:
    """Variables with one block carry no information, and are left out."""
    kept = {name: labels for name, labels in partition.items() if block_count(labels) != 1} or partition
    builder = Builder(Source(model.file))
    builder.has_initial, builder.has_step = True, model.dynamic
    for name, labels in kept.items():
        builder.variable(name, _block_names(blocks_of(model, name, labels)), static=name in model.is_static)
    builder.decisions += [name for name in model.decisions if name in kept]
    builder.terminals += [name for name in model.terminals if name in kept]
    for name, time in sorted(model.replaced):
        if name in kept:
            builder.early(name, time, [(parent, lag) for parent, lag in model.parents(name, time) if parent in kept])
    for edge in model.edges:
        if edge.into or edge.parent not in kept or edge.child not in kept:
            continue
        if edge.initial:
            builder.initial(edge.parent, edge.child, bidirected=edge.bidirected)
        else:
            builder.step(edge.parent, edge.child, edge.lag, bidirected=edge.bidirected)

    def reader(table: Table, known: Forecasts) -> Callable[[], RawRows] | Total | Expression:
        if isinstance(table, TotalTable):
            return table.total
        if (
            not any(merges(partition[name]) for name in (table.name, *(parent for parent, _ in table.parents)))
            and not known
        ):
            if isinstance(table, FormulaTable):
                return table.formula
            return (lambda: table.numbers) if table.unknowns else (lambda: table.entries)  # with any intervals
        if table.is_compact and table.size > limits.WRITTEN_CELLS:
            message = f"merging would turn the formula of `{table.name}` into a table that is too large to write"
            raise table.position.error(message, "merge the states in the formula by hand")
        return lambda: [
            known[blocks][0] if blocks in known else mean
            for blocks, mean in zip(row_classes(table, partition), mean_rows(table, partition)[0], strict=True)
        ]

    for name, time in model.places():
        table, late = model.find_table(name, time), model.dynamic and time == model.opening
        # The true rows of an early slice may differ from the step's, even where the tables were the same.
        needed = late or (name, time) in model.tables or (name, time) in exact
        if table and needed and name in kept:
            parents = [parent for parent in table.parents if parent[0] in kept]
            builder.table(name, parents, reader(table, exact.get((name, time), {})), time=None if late else time)
    return replace(
        builder.build(),
        decisions_as_drawn=model.decisions_as_drawn,
        parameters=model.parameters,
        shaping=model.known_parameters,
    )


def _block_names(blocks: list[list[str]]) -> list[str]:
    taken, names = {block[0] for block in blocks if len(block) == 1}, []
    for block in blocks:
        name = "_".join(block)
        while len(block) > 1 and name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
