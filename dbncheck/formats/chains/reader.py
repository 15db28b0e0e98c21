"""A chain's files as a model.

The model has a variable for each column of the .sta file, or else the single variable `state`. Questions about numbers
go to its `chain`: one variable with a sparse table, of which the columns, the labels and the reward are functions.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from math import prod

import numpy as np

from dbncheck.base.source import File, Position, Source
from dbncheck.base.text import digest
from dbncheck.formats.chains.factoring import Moves, conditional, needed_parents, rows_by_setting
from dbncheck.formats.chains.files import (
    StateColumn,
    Transitions,
    read_columns,
    read_labels,
    read_rewards,
    read_transitions,
    sorted_column,
)
from dbncheck.formats.chains.writer import BEFORE_START
from dbncheck.formats.slices.network import Reading
from dbncheck.model.builder import Builder
from dbncheck.model.entries import Between
from dbncheck.model.layouts import RawRows
from dbncheck.model.sparse import Array, FunctionTable, SparseTable
from dbncheck.model.tables import DerivedTable, unread
from dbncheck.model.template import Model

_STATE, _REWARD, _INITIAL = "state", "reward", "init"
_ANY = Between(Fraction(0), Fraction(1))
_CONVENTION = "a Markov chain's steps"
_FEW_CELLS = 2**14  # up to which a table is quicker with its zeros than without
_MOST_SEARCH = 30_000_000  # transitions times columns squared, for which finding the edges takes a few seconds


@dataclass(frozen=True)
class _Chain:
    """It starts in the `initial` states: by their `weights`, or with none of those, in any way."""

    source: Source
    transitions: Transitions
    initial: Array
    weights: list[Fraction] | None
    labels: dict[str, Array]
    columns: dict[str, StateColumn]
    rewards: list[Fraction] | None
    averaged: bool  # whether a reward is the mean of different ones, on the transitions out of a state

    @property
    def size(self) -> int:
        return len(self.transitions.numbers)


def read_chain(file: File, _reading: Reading) -> Model:
    chain = _without_the_extra_start(_read_files(file))
    if chain.rewards is not None and _REWARD in chain.columns:
        raise chain.source.error(
            f"a variable is named `{_REWARD}`, as the rewards are", "rename it in the .sta file", 1
        )
    model = _with_columns(chain) if chain.columns else _with_one_state_variable(replace(chain, labels={}))
    whole = _with_one_state_variable(chain) if chain.columns or chain.labels else None
    averaged = (_REWARD,) * chain.averaged
    return replace(model, chain=whole and replace(whole, averaged=averaged), averaged=averaged)


def _read_files(file: File) -> _Chain:
    source, beside = file.decode(), {each.suffix: each for each in file.companions}
    transitions = read_transitions(source)
    size = len(transitions.numbers)
    labels = {}
    for name, states in read_labels(beside[".lab"].decode(), transitions).items() if ".lab" in beside else ():
        labels[name] = np.zeros(size, bool)
        labels[name][states] = True
    columns = read_columns(beside[".sta"].decode(), transitions) if ".sta" in beside else {}
    rewards = [Fraction(0)] * size if beside.keys() & {".srew", ".trew"} else None
    averaged = False
    for suffix in sorted(beside.keys() & {".srew", ".trew"}):
        assert rewards is not None
        earned, averaged = read_rewards(beside[suffix].decode(), transitions, on_transitions=suffix == ".trew")
        for state, amount in earned.items():
            rewards[state] = rewards[state] + amount if rewards[state] else amount
    initial = np.flatnonzero(labels[_INITIAL]) if _INITIAL in labels and labels[_INITIAL].any() else np.arange(size)
    weights = [Fraction(1)] if len(initial) == 1 else None
    return _Chain(source, transitions, initial, weights, labels, columns, rewards, averaged)


def _without_the_extra_start(chain: _Chain) -> _Chain:
    """`convert` writes an initial distribution as the one step out of an extra state."""
    old, extra = chain.transitions, chain.labels.get(BEFORE_START)
    if extra is None or not chain.weights or np.flatnonzero(extra).tolist() != chain.initial.tolist():
        return chain
    if extra[old.targets].any():
        return chain
    leaving, places = extra[old.origins], np.cumsum(~extra) - 1
    ends = places[old.origins[~leaving]], places[old.targets[~leaving]]
    initial = places[old.targets[leaving]]
    labels = {name: states[~extra] for name, states in chain.labels.items() if name != BEFORE_START}
    labels[_INITIAL] = np.isin(np.arange(chain.size - 1), initial)
    return _Chain(
        chain.source,
        Transitions(old.numbers[~extra], *ends, old.codes[~leaving], old.values, old.rescaled),
        initial,
        [old.values[code] for code in old.codes[leaving].tolist()],
        labels,
        {name: sorted_column(states, codes[~extra]) for name, (states, codes) in chain.columns.items()},
        chain.rewards and [amount for amount, is_extra in zip(chain.rewards, extra, strict=True) if not is_extra],
        chain.averaged,
    )


def _builder(chain: _Chain) -> Builder:
    builder = Builder(chain.source)
    builder.has_initial = builder.has_step = True
    if chain.weights is None:
        which = f"its {len(chain.initial):,} initial states" if _INITIAL in chain.labels else "all its states"
        builder.notes.append(
            f"the chain may start from any distribution on {which}; a .lab file marks initial ones `{_INITIAL}`"
        )
    return builder


def _with_one_state_variable(chain: _Chain) -> Model:
    builder, moves, position = _builder(chain), chain.transitions, Position(chain.source)
    state = _STATE
    while state in chain.columns or (chain.columns and state in chain.labels):
        state += "_"
    builder.variable(state, moves.numbers.tolist())
    if chain.weights or len(chain.initial) < chain.size:
        start: list[Fraction | Between] = [Fraction(0)] * chain.size
        weights: Sequence[Fraction | Between] = chain.weights or [_ANY] * len(chain.initial)
        for place, weight in zip(chain.initial.tolist(), weights, strict=True):
            start[place] = weight
        builder.use(DerivedTable(state, [], builder.states, [tuple(start)], position), time=0)
    places = np.stack([moves.origins, moves.targets])
    step = SparseTable(state, [(state, 1)], builder.states, places, moves.codes, moves.values, position, moves.rescaled)
    builder.use(step if step.size > _FEW_CELLS else step.dense, time=None)
    functions = {
        name: StateColumn(["false", "true"], states * 1) for name, states in chain.labels.items()
    } | chain.columns
    if chain.rewards is not None:
        functions.pop(_REWARD, None)
        rows = {id(amount): (amount,) for amount in chain.rewards}
        builder.variable(_REWARD, ())
        table = DerivedTable(
            _REWARD, [(state, 0)], builder.states, [rows[id(each)] for each in chain.rewards], position
        )
        builder.use(table, time=0).use(table, time=None)
    for name, (states, codes) in functions.items():
        if name != state:
            function = FunctionTable(name, state, builder.variable(name, states).states, codes, position)
            builder.use(function, time=0).use(function, time=None)
    return builder.build(_CONVENTION)


def _with_columns(chain: _Chain) -> Model:
    builder, transitions, names = _builder(chain), chain.transitions, list(chain.columns)
    for name, column in chain.columns.items():
        builder.variable(name, column.states)
    codes = [column.codes for column in chain.columns.values()]
    searching = len(transitions.codes) * len(names) ** 2 <= _MOST_SEARCH
    if searching:
        before, after = ([own[ends] for own in codes] for ends in (transitions.origins, transitions.targets))
        _add_tables(builder, names, Moves(transitions.origins, transitions.codes, transitions.values, before, after))
    else:
        builder.notes.append("the chain is too large to search for independences, so all the possible edges are drawn")
        text = digest(chain.source.text) + _text(codes)
        for place, name in enumerate(names):
            parents = [*((each, 1) for each in names), *((each, 0) for each in names[:place])]
            builder.table(name, parents, partial(unread, "so large a chain variable by variable", text), time=None)
    first = [own[chain.initial] for own in codes]
    if chain.weights:
        count = len(chain.initial)
        _add_tables(builder, names, Moves(np.zeros(count, int), np.arange(count), chain.weights, [], first))
    else:
        _add_open_start(builder, names, first)
    if chain.rewards is not None:
        _add_reward(builder, names, codes, chain.rewards, searching)
    return builder.build(_CONVENTION)


def _text(arrays: Sequence[Array]) -> str:
    """It stands for a table that is not made, so that `diff` can still tell whether that has changed."""
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()


def _add_tables(builder: Builder, names: list[str], moves: Moves) -> None:
    """Of the step; or of slice 0, if the moves come from no state."""
    past = [(name, 1) for name in names] if moves.before else []
    for place, name in enumerate(names):
        found, candidates = conditional(moves, place), past + [(earlier, 0) for earlier in names[:place]]
        needed = needed_parents(found.candidates, found.kinds)
        parents = [candidates[each] for each in needed]
        sizes = [len(builder.states[parent]) for parent, _ in parents]
        rows = partial(found.rows, needed, sizes, len(builder.states[name]))
        builder.table(name, parents, rows, time=None if past else 0)


def _add_open_start(builder: Builder, names: list[str], first: Sequence[Array]) -> None:
    """Any distribution on the initial states may tie together the variables that differ among them."""
    varying = [name for name, codes in zip(names, first, strict=True) if codes.min() < codes.max()]
    is_any_setting = len(first[0]) == prod(len(builder.states[name]) for name in varying)
    for name, codes in zip(names, first, strict=True):
        parents = varying[: varying.index(name)] if name in varying else []
        if name not in varying:
            builder.table(name, [], [[int(state == codes[0]) for state in range(len(builder.states[name]))]])
        elif is_any_setting:
            for parent in parents:
                builder.initial(parent, name)
        else:
            builder.table(name, parents, partial(unread, "a set of initial states variable by variable", _text(first)))


def _add_reward(
    builder: Builder, names: list[str], codes: list[Array], rewards: list[Fraction], searching: bool
) -> None:
    @cache
    def numbered() -> tuple[Array, list[list[Fraction]]]:
        amounts = {amount: kind for kind, amount in enumerate(dict.fromkeys(rewards))}
        return np.array([amounts[amount] for amount in rewards]), [[amount] for amount in amounts]

    def rows() -> RawRows:
        sizes = [len(builder.states[names[place]]) for place in needed]
        return rows_by_setting([codes[place] for place in needed], sizes, *numbered(), Fraction(0))

    needed = needed_parents(codes, numbered()[0]) if searching else list(range(len(names)))
    parents = [names[place] for place in needed]
    builder.variable(_REWARD, ()).table(_REWARD, parents, rows).table(_REWARD, parents, rows, time=None)
