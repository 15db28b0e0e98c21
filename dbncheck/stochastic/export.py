"""A template's Markov chain, as explicit files."""

import os

from dbncheck.base import limits
from dbncheck.base.budget import Budget, OverBudget
from dbncheck.base.errors import InputError
from dbncheck.base.source import suffix_of, write_together
from dbncheck.base.text import listing
from dbncheck.formats.chains.writer import write_chain
from dbncheck.formats.registry import CHAIN_REWARDS, companion_paths
from dbncheck.model.entries import NotRational
from dbncheck.model.template import GIVE_STATES, Model
from dbncheck.model.unfolding import STATIC
from dbncheck.stochastic.exact.chains import Chain
from dbncheck.stochastic.kernel.semirings import as_fraction


def export_chain(model: Model, path: str) -> list[str]:
    """Write the three files, and return notes. A state is a slice, with as many before it as the lags need."""
    if not model.dynamic:
        raise model.error("a plain network has no Markov chain", "write another format")
    if any(map(model.is_stateless, model.states)):
        raise model.error("the model is only a graph, so it has no Markov chain", GIVE_STATES)
    for beside in filter(os.path.exists, companion_paths(path)):
        if suffix_of(beside) in CHAIN_REWARDS:
            raise InputError(
                "these rewards would be read as the new chain's", "remove them, or use another name", beside
            )
    unfolding, last = model.unfolding, model.opening - 1
    nodes = [unfolding.node(name, STATIC) for name in model.static]
    nodes += [unfolding.node(name, time) for time in range(last + 1) for name in model.variables if model.states[name]]
    try:
        chain = Chain(model, nodes, [], Budget(limits.BUDGET))
    except NotRational:
        raise model.error(
            "a `.tra` file holds exact numbers, and an entry is irrational",
            "write it as a decimal, or convert to .xdsl, which rounds",
        ) from None
    except OverBudget:
        raise model.error(
            "the chain has too many transitions to write", "reduce the model first, with `lump`"
        ) from None
    variables = [
        (unfolding.names[v] + (f"_lag{last - time}" if 0 <= time < last else ""), model.states[unfolding.names[v]])
        for v, time in nodes
    ]
    start, *rows = ({state: as_fraction(mass) for state, mass in row.items()} for row in (chain.start, *chain.rows))
    files, notes = write_chain(variables, chain.states, start, rows)
    notes.append(f"wrote {len(rows):,} reachable states, in .tra, .lab and .sta files")
    if len(start) > 1:
        notes.append("the chain starts in an extra state, `before_start`, whose step draws the initial distribution")
    if last > 0:
        notes.append(f"the first state is slice {last}; it holds earlier slices too, as in `X_lag1`")
    if lost := [*filter(model.is_utility, model.states), *model.labels]:
        notes.append(f"utilities and labels are not written: {listing(lost)}")
    stem = os.path.splitext(path)[0]
    write_together({stem + ".lab": files[".lab"], stem + ".sta": files[".sta"], path: files[".tra"]})
    return notes
