"""Checking, finding and applying partitions of states."""

from collections.abc import Iterator
from contextlib import contextmanager

from dbncheck.api.load import ModelLike, checked_model
from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import Names, as_list
from dbncheck.lumping.chains import check_chain, markov_order
from dbncheck.lumping.networks import check_network
from dbncheck.lumping.partitions import Partition, block_count, finest, merges
from dbncheck.lumping.reading import PartitionLike, read_partition
from dbncheck.lumping.reduction import reduction
from dbncheck.lumping.refinement import coarsest_lumping
from dbncheck.model.entries import NotRational
from dbncheck.model.numbers import exact
from dbncheck.model.template import Model
from dbncheck.model.unrolling import unrolled, unrolled_nodes
from dbncheck.results.lumping import Finding, Lumpability, Lumping, Reduction


def lump_check(
    model: ModelLike,
    partition: PartitionLike,
    *,
    require: str | None = None,
    unroll: int | None = None,
    budget: int = limits.BUDGET,
) -> Lumpability:
    """D1, D2 and D3 for a plain network or an unrolling; strong, weak and markov for a dynamic one."""
    model, whole = _prepared(model, partition, unroll)
    if not any(map(merges, whole.values())):
        hint = "put two states in one block, as in --merge 'Level: low, mid'"
        raise InputError("the partition merges no states, so there is nothing to check", hint)
    check, names = (check_chain, ("strong", "weak", "markov")) if model.dynamic else (check_network, ("D1", "D2", "D3"))
    try:
        findings = check(model, whole, budget)
    except NotRational as refusal:
        findings = dict.fromkeys(names, Finding(None, str(refusal)))
    return Lumpability(findings, markov_order(model) if model.dynamic else None, require)


def lump_find(
    model: ModelLike, keep: Names = (), *, partition: PartitionLike | None = None, tolerance: object = 0
) -> Lumping:
    """The coarsest strongly lumpable partition that keeps the states or values of `keep`, and the blocks of
    `partition`.
    """
    model, slack = checked_model(model), exact(str(tolerance))
    _require_tables(model)
    if not 0 <= slack < 1:
        raise InputError(f"the tolerance is {tolerance}", "use one from 0 to below 1, such as 0.01")
    apart = {} if partition is None else read_partition(model, partition)
    kept = list(map(model.known, as_list(keep)))
    apart |= {name: tuple(range(len(model.states[name]))) for name in kept}
    utilities = [name for name in kept if not model.states[name]]
    if not utilities and all(block_count(labels) < 2 for labels in apart.values()):
        raise InputError("nothing is to be kept apart, so everything would merge", "name a variable with --keep")
    with _refusing_irrationals(model):
        return coarsest_lumping(model, apart, utilities, slack)


def lump_apply(
    model: ModelLike,
    partition: PartitionLike,
    *,
    approximate: bool = False,
    unroll: int | None = None,
    budget: int = limits.BUDGET,
) -> Reduction:
    """The reduced model, if it has exactly the lumped distribution or `approximate` is set."""
    model, whole = _prepared(model, partition, unroll)
    with _refusing_irrationals(model):
        return reduction(model, whole, approximate, budget)


@contextmanager
def _refusing_irrationals(model: Model) -> Iterator[None]:
    try:
        yield
    except NotRational:
        message = "an entry is irrational, so rows can be merged only where their formulas show that they agree"
        raise model.error(message, "drop any tolerance or --approximate, or round the entries") from None


def _prepared(model: ModelLike, partition: PartitionLike, unroll: int | None) -> tuple[Model, Partition]:
    """The model to lump, and a partition of each of its variables."""
    model = checked_model(model)
    named = read_partition(model, partition)
    if not named:
        raise InputError(
            "the partition is empty, so there is nothing to do", "name states, as in --merge 'Level: low, mid'"
        )
    _require_tables(model)
    whole = finest(model) | named
    if unroll is None:
        return model, whole
    network, names = unrolled(model, unroll), [name for name, _ in unrolled_nodes(model, unroll)]
    return network, {node: whole[name] for node, name in zip(network.variables, names, strict=True)}


def _require_tables(model: Model) -> None:
    if not model.tables:
        raise model.error("the model has no tables, and lumping is about their numbers", "add tables")
    if hidden := model.initial_bidirected + model.step_bidirected:
        message = f"the hidden common cause `{model.statement(hidden[0])}` has no table"
        raise model.error(message, "make the cause a variable with a table", hidden[0].line)
