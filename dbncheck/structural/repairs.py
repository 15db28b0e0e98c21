"""The smallest change that closes every open path: edges to remove, or nodes to observe.

Whatever closes them all must close any one of them. So the search branches on what can close the path in hand, and
breadth first it meets a smallest fix before any other. A set counts as a fix only once an engine has proved the atom
with it, for all the times asked.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from dbncheck.base.budget import Budget, OverBudget
from dbncheck.model.edges import Edge
from dbncheck.model.template import Model
from dbncheck.results.verification import Fix, Hop
from dbncheck.spec.atoms import Atom, Reference, references, separation
from dbncheck.spec.kinds import ADJUSTS
from dbncheck.structural.adjustment import Adjustment
from dbncheck.structural.engines import by_sweep_or_residues
from dbncheck.structural.tracing import path_at

type _Options[Choice] = Callable[
    [frozenset[Choice]], Sequence[Choice] | None
]  # None for a fix, or else what might extend the set
_TRACE_WORK = 500  # of setting up an engine, on top of what it counts
_PROOF_SHARE = 10  # proving a fix the smallest gets as much as finding it took, and one part in so many of the budget


class TimeRange(NamedTuple):
    """The times at which an atom must hold. None for `last` means without end."""

    first: int
    last: int | None
    from_some_time_on: bool = False  # whether it need only hold at all late ones


class _Leak(NamedTuple):
    time: int
    path: tuple[Hop, ...]


def edges_to_remove(model: Model, atom: Atom, times: TimeRange, limit: int) -> Fix[Edge]:
    budget, paths, unfolding = Budget(limit), list[list[Edge]](), model.unfolding
    ancestors = unfolding.ancestors(unfolding.numbers[name] for name in atom.names)
    model = model.part([unfolding.names[variable] for variable in ancestors if not unfolding.is_hidden(variable)])

    def options(removed: frozenset[Edge]) -> list[Edge] | None:
        budget.spend(10 + len(paths))
        if intact := [path for path in paths if removed.isdisjoint(path)]:
            return min(intact, key=len)
        budget.spend(5 * len(model.edges))
        rest = model.part(model.states, [edge for edge in model.edges if edge not in removed])
        leak = _first_leak(rest, atom, times, budget)
        if leak is None:
            return None
        paths.append(list(dict.fromkeys(hop.origin for hop in leak.path if hop.origin)))
        return paths[-1]

    return _fix(options, budget)


def observing(model: Model, atom: Atom, observed: Sequence[Reference]) -> Atom:
    given = [*references(atom.given), *observed]
    return separation(model, references(atom.left), references(atom.right), given, kind=atom.kind)


def nodes_to_observe(
    model: Model, atom: Atom, times: TimeRange, observable: Callable[[Hop, int], Reference | None], limit: int
) -> Fix[Reference]:
    """`observable` gives the reference that may be observed to include a node of a path, at the time of the leak."""
    budget = Budget(limit)

    def options(observed: frozenset[Reference]) -> list[Reference] | None:
        leak = _first_leak(model, observing(model, atom, sorted(observed)), times, budget)
        if leak is None:
            return None
        passing = [hop for hop, after in pairwise(leak.path[1:]) if hop.edge == "<-" or after.edge == "->"]
        return list(dict.fromkeys(filter(None, (observable(hop, leak.time) for hop in passing))))

    return _fix(options, budget)


def _first_leak(model: Model, atom: Atom, times: TimeRange, budget: Budget) -> _Leak | None:
    """None only where the atom is proved to hold."""
    own = Budget(budget.limit - budget.spent)
    if atom.kind is ADJUSTS:
        trace = Adjustment(model, atom).trace("auto", own.limit)
        budget.spend(_TRACE_WORK * 10 + 30 * len(model.edges))
    else:
        trace = by_sweep_or_residues(model, atom, own)
        budget.spend(_TRACE_WORK + own.spent)
    if trace.settles if times.from_some_time_on else (~trace).within(times.first, times.last) is False:
        return None
    moment = trace.next_in_loop(False) if times.from_some_time_on else (~trace.surely).next_true(times.first)
    if moment is None or trace[moment.time] is None:
        raise OverBudget
    if atom.kind is ADJUSTS and (flaw := Adjustment(model, atom).flaw(moment.time)):
        return _Leak(moment.time, () if flaw.forbidden else flaw.path)  # nothing that is added makes up for that node
    if not (path := path_at(model, atom, moment.time)):
        raise OverBudget
    return _Leak(moment.time, path)


def _fix[Choice: Hashable](options: _Options[Choice], budget: Budget) -> Fix[Choice]:
    """First a greedy fix, from which no item can be dropped; then a proof that it is the smallest, or a smaller one."""
    greedy = None
    try:
        greedy = _greedy(options)
        budget.limit = min(budget.limit, 2 * budget.spent + budget.limit // _PROOF_SHARE)
        smaller = _smallest(options, inf if greedy is None else len(greedy))
    except OverBudget:
        return Fix(greedy, proved=False)
    return Fix(greedy if smaller is None else smaller, proved=True)


def _greedy[Choice: Hashable](options: _Options[Choice]) -> list[Choice] | None:
    chosen: list[Choice] = []
    while items := options(frozenset(chosen)):
        chosen += items
    if items is not None:
        return None
    size = None
    while size != len(chosen):
        size = len(chosen)
        for item in list(chosen):
            if options(frozenset(chosen) - {item}) is None:
                chosen.remove(item)
    return chosen


def _smallest[Choice: Hashable](options: _Options[Choice], bound: float) -> list[Choice] | None:
    """Breadth first over sets smaller than `bound`."""
    level: dict[frozenset[Choice], list[Choice]] = {frozenset(): []}
    while level and bound:
        following: dict[frozenset[Choice], list[Choice]] = {}
        for chosen, order in level.items():
            items = options(chosen)
            if items is None:
                return order
            if len(order) + 1 < bound:
                for item in items:
                    following.setdefault(chosen | {item}, [*order, item])
        level = following
    return None
