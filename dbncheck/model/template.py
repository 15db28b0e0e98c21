"""A template: the first slice, and the step that makes every later one."""

import builtins
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from operator import methodcaller
from typing import Any, NamedTuple, Self, cast

from dbncheck.base.display import Shown
from dbncheck.base.errors import InputError
from dbncheck.base.names import Names, as_list, normal, spell
from dbncheck.base.search import reachable
from dbncheck.base.source import File, Position, Source
from dbncheck.base.text import listing, nearest, shorten
from dbncheck.model.edges import Edge
from dbncheck.model.entries import point_mass
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.expressions import Expression, Parent
from dbncheck.model.formulas.reals import Interval, Irrational, Real
from dbncheck.model.layouts import RawRows
from dbncheck.model.links import BACKWARD, EQUIVALENCE_CLASSES, FORWARD, OpenLink
from dbncheck.model.overrides import ParameterValues, interventions, parameter_texts, variations
from dbncheck.model.runs import Run
from dbncheck.model.tables import NoStates, OpenPart, States, Table
from dbncheck.model.unfolding import Unfolding

STEP = -2  # in place of a slice number: the table of every slice that has none of its own
GIVE_STATES = "ask `dsep` or `indep`; for numbers, `convert` it to .dbn, and give it states and tables there"
_OLD_MEANS = "it has the transitions' rewards times the probabilities that they had before"
Tables = Mapping[tuple[str, int], Table]


class SharedSpecs(NamedTuple):
    """A project's specifications. Their definitions serve any model, and their properties are `checked` on its own."""

    files: tuple[File, ...] = ()
    checked: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown):
    """A dynamic Bayesian network, or a plain one if `dynamic` is false. Make one with `Builder` or a reader."""

    variables: tuple[str, ...]
    static: tuple[str, ...]
    states: States
    initial: tuple[Edge, ...]
    step: tuple[Edge, ...]
    initial_bidirected: tuple[Edge, ...]
    step_bidirected: tuple[Edge, ...]
    dynamic: bool
    tables: Tables
    early: tuple[Edge, ...] = ()
    replaced: frozenset[tuple[str, int]] = frozenset()  # the nodes that take `early` edges in place of the step's
    decisions: tuple[str, ...] = ()
    terminals: tuple[str, ...] = ()
    decisions_as_drawn: bool = False
    cut: frozenset[str] = frozenset()  # the variables that `do` left with no state, and so with no table
    file: str = "<model>"
    convention: str = ""
    notes: tuple[str, ...] = ()
    observed: Run | None = None  # what `@observed` stands for
    links: tuple[OpenLink, ...] = ()  # they are in neither `edges` nor the unfolding
    equivalence: str | None = None
    intervened: frozenset[str] = frozenset()
    severed: tuple[Edge, ...] = ()  # by `do`; they still restrict how the links can be oriented
    latent: tuple[str, ...] = ()  # the variables that the file says cannot be measured
    learned: bool = False  # the file gave only a step, and slice 0 is its copy
    omitted_from_initial: tuple[str, ...] = ()  # of `cut_in_slice_0`, those that the file does not say are meant
    lines: Mapping[str, int | None] = field(default_factory=dict)  # on which the variables are declared
    chain: Model | None = None  # the same process with one variable for its whole state, as a `.tra` file lists it
    lost_labels: tuple[str, ...] = ()  # those of a chain before a change, which may have dropped the chain
    averaged: tuple[str, ...] = ()  # utilities that hold, in each state, the mean reward of the transition out of it
    unbounded_states: frozenset[tuple[str, str]] = frozenset()  # of clocks in formulas: each stands for all later times
    parameters: Mapping[str, Expression] = field(default_factory=dict)
    shaping: frozenset[str] = frozenset()  # the parameters on which variables, states or edges depend
    reread: Callable[[Mapping[str, str]], Model] | None = None  # makes it again, with these texts for parameters
    loops: Mapping[tuple[object, ...], str] = field(default_factory=dict)  # their values, by the edges that they made
    shared: SharedSpecs = field(default_factory=SharedSpecs)
    unfolding: Unfolding = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "unfolding", Unfolding(self.variables, self.static, self.edges, self.replaced))

    @cached_property
    def is_static(self) -> frozenset[str]:
        return frozenset(self.static)

    @cached_property
    def restricted(self) -> bool:
        """Whether slice 0 has no edge that the step lacks, and no lag is above 1: dependence then only grows."""
        if not self.dynamic or self.unfolding.opening > 1 or self.unfolding.static_reads_slice_0:
            return False
        step = {edge._replace(initial=True).identity for edge in self.step + self.step_bidirected}
        first = self.initial + self.initial_bidirected
        return all(edge.identity in step or self.is_static.issuperset(edge.ends) for edge in first)

    @cached_property
    def opening(self) -> int:
        """The first slice from which all slices have the same edges and tables."""
        return max(self.unfolding.opening, 1 + max((time for _, time in self.tables), default=0))

    @cached_property
    def labels(self) -> list[str]:
        """The events that a chain's files name. Each is a variable of `chain`, with the states false and true."""
        return [name for name in self.chain.variables[1:] if name not in self.states] if self.chain else []

    def _changed_chain(self, change: Callable[[Model], Model]) -> Model | None:
        """A change to the tables of single columns is none that the whole state's variable can follow."""
        return change(self.chain) if self.chain and self.chain.variables[0] in self.states else None

    def _withdrawn(self, names: Collection[str], reason: str) -> dict[tuple[str, int], Table]:
        """Tables that refuse to be read, in place of those that a change to the model would make wrong."""

        def refuse() -> RawRows:
            raise InputError(reason, "`convert` the chain to .dbn, and write there what is meant")

        own = ((key, table) for key, table in self.tables.items() if key[0] in names)
        return {key: Table(table.name, table.parents, self.states, refuse, table.position) for key, table in own}

    def error(self, message: str, hint: str = "", line: int | None = None) -> InputError:
        return InputError(message, hint, self.file, line)

    def known(self, name: str) -> str:
        if normal(name) not in self.states:
            raise self.error(f"unknown variable `{name}`", nearest(name, self.states))
        return normal(name)

    def is_stateless(self, name: str) -> bool:
        return isinstance(self.states.get(name), NoStates)

    def is_utility(self, name: str) -> bool:
        return not (self.states[name] or self.is_stateless(name))

    def state_index(self, name: str, state: str) -> int:
        if self.is_stateless(name):
            raise self.error(f"the model is only a graph, so `{name}` has no states", GIVE_STATES)
        if normal(state) not in self.states[name]:
            hint = nearest(state, self.states[name]) if self.states[name] else "it has no discrete states"
            raise self.error(f"`{name}` has no state `{state}`", hint)
        return self.states[name].index(normal(state))

    def require_drawn_decisions(self) -> None:
        if self.decisions and not self.decisions_as_drawn:
            raise self.error(
                f"the model has decision nodes ({listing(self.decisions)}), "
                "and a policy may remember more than their drawn arcs show",
                "if each decision depends on its drawn parents alone, say so with --decisions-as-drawn",
            )

    @property
    def is_one_graph(self) -> bool:
        return not self.links and self.equivalence != "pag"

    @property
    def separates_alike(self) -> bool:
        """Whether all orientations have the same separations, as DAGs with the same unshielded colliders do."""
        is_exact = self.equivalence == "cpdag" and not any(link.disputed for link in self.links)
        return is_exact and not (self.initial_bidirected or self.step_bidirected or self.intervened)

    @property
    def longest_lag(self) -> int:
        """Of edges and links; at least 1."""
        return max([self.unfolding.longest_lag, *(link.lag for link in self.links)])

    def require_oriented(self, links: Sequence[OpenLink]) -> None:
        if links:
            names = listing((f"`{self.link_statement(link)}`" for link in links), 20)
            hint = "write each as a cause, or as `<->` for a hidden cause; `verify` and `effect` take them as they are"
            raise self.error(f"this needs one graph, so these links must be oriented: {names}", hint, links[0].line)

    def open_links(self, links: Sequence[OpenLink]) -> tuple[str, ...]:
        """In words."""
        found = [f"the direction of {listing(map(self.link_statement, links), 12)}"] if links else []
        return (*found, "hidden causes beside arrows that are not visible") if self.equivalence == "pag" else (*found,)

    @property
    def doubts_about_arrows(self) -> tuple[str, ...]:
        if self.equivalence or not any(link.mark == "o->" for link in self.links):
            return ()
        return (
            "`o->` is a mark of a PAG, whose arrows may be confounded; if this is one, use --equivalence-class pag",
        )

    def in_class(self, equivalence: str) -> Self:
        """Say that the graph is a `cpdag` or a `pag`, which restricts how its links can be oriented."""
        if equivalence not in EQUIVALENCE_CLASSES:
            raise InputError(f"unknown equivalence class `{equivalence}`", f"use {' or '.join(EQUIVALENCE_CLASSES)}")
        if self.equivalence not in (None, equivalence):
            raise self.error(f"the file says that it is a {self.equivalence}", "drop --equivalence-class")
        self.require_regular("be an equivalence class")
        return replace(self, equivalence=equivalence, reread=self._then(methodcaller("in_class", equivalence)))

    def oriented(self, edges: Sequence[Edge]) -> Self:
        """One graph, with these edges for its own and its links'. It keeps them when a parameter is set."""
        reread = self._then(methodcaller("oriented", edges))
        return replace(self.part(self.states, edges, self.tables), links=(), equivalence=None, reread=reread)

    def require_regular(self, purpose: str, line: int | None = None) -> None:
        if self.static or self.terminals or self.replaced:
            message = f"a model with static nodes, terminal nodes or early edges cannot {purpose}"
            raise self.error(message, "give one graph, with every link oriented", line)

    def parents(self, name: str, time: int) -> list[Parent]:
        """The parents of a variable in one slice; a static variable's are given in slice 0."""
        edges = self.unfolding.edges_into(self.unfolding.node(name, time))
        return [(edge.parent, edge.lag) for edge in edges]

    def possible_ancestors(self, names: Iterable[str]) -> builtins.set[str]:
        """The variables that are ancestors of these, or are among them, in some orientation of the links."""
        ways = [(link, way) for link in self.links for way in (FORWARD, BACKWARD) if way == FORWARD or link.reversible]
        parents: dict[str, list[str]] = {}
        for edge in (*self.edges, *(link.edges(way)[0] for link, way in ways)):
            if not edge.bidirected and edge.child not in self.intervened:
                parents.setdefault(edge.child, []).append(edge.parent)
        return set(reachable(names, lambda name: parents.get(name, ())))

    def find_table(self, name: str, time: int) -> Table | None:
        time = 0 if name in self.is_static else time
        if (table := self.tables.get((name, time))) or time == 0:
            return table
        if (name, time) in self.replaced:
            return None
        table = self.tables.get((name, STEP))
        return table if table and all(lag <= time for _, lag in table.parents) else None

    def table(self, name: str, time: int) -> Table:
        if table := self.find_table(name, time):
            return table
        if self.is_stateless(name):
            raise self.error(f"the model gives `{name}` no states and no table", GIVE_STATES)
        if name in self.decisions:
            hint = f"fix it with --do '{name}=STATE'"
            raise self._no_table(name, time, self.error(f"`{name}` is a decision node, which has no table", hint))
        place = ""
        if self.dynamic and name not in self.is_static:
            place = f" in slice {time}" if time < self.opening else " in the step"
        hint = f"add one, in a .dbn file from `convert` if need be, or fix it with --do '{name}=STATE'"
        raise self._no_table(name, time, self.error(f"`{name}` has no table{place}", hint))

    def _no_table(self, name: str, time: int, fault: InputError) -> InputError:
        return fault.as_a(OpenPart) if self.is_free(name, time) else fault

    def is_free(self, name: str, time: int) -> bool:
        """Whether a completion chooses the whole of this table."""
        if self.find_table(name, time) or name in self.cut:
            return False
        return all(self.states[each] for each in (name, *(parent for parent, _ in self.parents(name, time))))

    def set(self, values: ParameterValues) -> Self:
        """Give some parameters other values: a number, a pair for a range, or a text.

        Those derived from them follow.
        """
        texts = parameter_texts(values)
        self.require_parameters(texts)
        if not texts:
            return self
        if self.reread is None:
            raise self.error("this model was derived from another, so its parameters are fixed", "set them first")
        model = self.reread(texts)
        if self.observed and any(model.states.get(name) != self.states[name] for name in self.observed.names):
            raise self.error("this changes the states of a variable that is recorded", "set the parameter by itself")
        kept = {"observed": self.observed, "shared": self.shared, "decisions_as_drawn": self.decisions_as_drawn}
        return cast(Self, replace(model, **cast(Any, kept)))

    def _then(self, change: Callable[[Model], Model]) -> Callable[[Mapping[str, str]], Model] | None:
        return self.reread and partial(_changed, self.reread, change)

    def require_parameters(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.parameters:
                hint = nearest(name, self.parameters) if self.parameters else "this model has none"
                hint = f"it is a variable; use --do '{name}=STATE'" if name in self.states else hint
                raise self.error(f"unknown parameter `{shorten(name)}`", hint)

    def parameter(self, name: str) -> Real:
        """Its value, or its range if that is unknown."""
        try:
            return cast(Real, constant(self.parameters[name]))
        except InputError as fault:
            raise self.error(f"the parameter `{name}` has no value: {fault.message}", fault.hint) from None

    @cached_property
    def unknowns(self) -> list[str]:
        """The parameters that are given as ranges."""
        return [name for name, each in self.parameters.items() if each.operands[0].operator == "unknown"]

    @property
    def known_parameters(self) -> frozenset[str]:
        """A model that is made from this one's numbers takes these as `shaping`, since some tables no longer follow."""
        return frozenset(name for name, each in self.parameters.items() if not each.names_of("unknown"))

    def _range_round(self, name: str, fraction: Fraction) -> tuple[Fraction, Fraction]:
        if isinstance(value := self.parameter(name), Interval):
            raise self.error(f"`{name}` has a range already, so it cannot be varied", "widen that with --set")
        centre = Fraction(repr(float(value)) if isinstance(value, Irrational) else value)
        return centre - abs(centre) * fraction, centre + abs(centre) * fraction

    def vary(self, amounts: Names) -> Self:
        """Let each probability differ by a fraction of itself: `5%`; or `Wear=5%`, for one variable or parameter."""
        fractions = variations(amounts)
        ranges = {
            name: self._range_round(name, own) for name, own in fractions.items() if name and name in self.parameters
        }
        if ranges:
            others = [text for text in as_list(amounts) if not any(name in ranges for name in variations(text))]
            return self.set(ranges).vary(others) if others else self.set(ranges)
        fractions = {name and self.known(name): fraction for name, fraction in fractions.items()}
        distributions = {key: table for key, table in self.tables.items() if self.states[key[0]]}
        for name in fractions:
            if not any(name in (None, key[0]) for key in distributions):
                owner = f"`{name}`" if name else "the model"
                raise self.error(f"{owner} has no table of probabilities to vary", "a missing table is open already")
        varied = {
            table: table.varied(fractions.get(table.name, fractions.get(None, Fraction(0))))
            for table in distributions.values()
        }
        tables = {key: varied.get(table, table) for key, table in self.tables.items()}
        tables |= self._withdrawn(self.averaged, _OLD_MEANS)
        return replace(
            self,
            tables=tables,
            reread=self._then(methodcaller("vary", as_list(amounts))),
            lost_labels=(*self.lost_labels, *self.labels),
            chain=self._changed_chain(lambda chain: replace(chain, tables={**chain.tables, **tables})),
        )

    def places(self) -> Iterator[tuple[str, int]]:
        """Every variable and slice whose table may differ from the others."""
        yield from ((name, 0) for name in self.static)
        for time in range(self.opening + 1 if self.dynamic else 1):
            yield from ((name, time) for name in self.variables)

    def do(self, values: Mapping[str, str | None] | Names) -> Self:
        """Cut the edges into some variables at all times, and hold those that are given a state in it."""
        cut = {self.known(name): state for name, state in interventions(values).items()}
        tables = dict(self.tables)
        if cut and self.chain and self.chain.variables[0] not in self.states:
            tables |= self._withdrawn(self.states, "a chain does not say what follows an intervention on one variable")
        elif cut:
            tables |= self._withdrawn(self.averaged, _OLD_MEANS)
        tables = {key: table for key, table in tables.items() if key[0] not in cut}
        for name, state in cut.items():
            if (name, state) in self.unbounded_states:
                raise self.error(f"a formula computes with `{name}`, and `{state}` is no one number", "use a number")
            if state is not None:
                rows = [point_mass(self.state_index(name, str(state)), len(self.states[name]))]
                table = Table(name, (), self.states, partial(list, rows), Position(Source(self.file)))
                times = (0, STEP) if self.dynamic and name not in self.is_static else (0,)
                tables |= {(name, time): table for time in times}
        return replace(
            self.part(self.states, [edge for edge in self.edges if not edge.is_cut_by(cut)], tables),
            intervened=self.intervened.union(cut),
            reread=self._then(methodcaller("do", cut)),
            lost_labels=(*self.lost_labels, *self.labels),
            chain=self._changed_chain(lambda chain: chain.do(cut)) if cut else self.chain,
            omitted_from_initial=tuple(name for name in self.omitted_from_initial if name not in cut),
            severed=(*self.severed, *(edge for edge in self.edges if edge.is_cut_by(cut))),
            decisions=tuple(name for name in self.decisions if name not in cut),
            cut=self.cut.difference(cut) | {name for name, state in cut.items() if state is None},
            replaced=frozenset((name, time) for name, time in self.replaced if name not in cut),
        )

    def reference(self, name: str, lag: int, brackets: bool) -> str:
        """A variable as the `step` block of a .dbn file writes it."""
        if name in self.is_static:
            return spell(name)
        if brackets:
            return spell(name) + (f"[t-{lag}]" if lag else "[t]")
        return spell(name) + ("" if lag else "'")

    def numbered(self, name: str, time: int) -> str:
        """A node of an early slice, as a .dbn file writes it."""
        return spell(name) if name in self.is_static else f"{spell(name)}[{time}]"

    def references(self, lagged: Sequence[Parent], time: int) -> list[str]:
        """The nodes of one statement about a slice, or about the step, as a .dbn file writes them."""
        if time == STEP:
            brackets = any(lag > 1 for _, lag in lagged)
            return [self.reference(name, lag, brackets) for name, lag in lagged]
        return [self.numbered(name, time - lag) if time else spell(name) for name, lag in lagged]

    def link_statement(self, link: OpenLink, way: str = "") -> str:
        """As it is drawn, or taken one way."""
        return self.statement(link.edges(way or FORWARD)[0], "" if way else link.mark)

    def statement(self, edge: Edge, mark: str = "") -> str:
        """An edge as a .dbn file writes it."""
        arrow = mark or edge.arrow
        if edge.initial:
            return f"{spell(edge.parent)} {arrow} {spell(edge.child)}"
        if edge.into:
            return f"{self.numbered(edge.parent, edge.into - edge.lag)} -> {self.numbered(edge.child, edge.into)}"
        brackets = edge.lag > 1
        return f"{self.reference(edge.parent, edge.lag, brackets)} {arrow} {self.reference(edge.child, 0, brackets)}"

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self.initial + self.initial_bidirected + self.step + self.step_bidirected + self.early

    @property
    def unconnected(self) -> list[str]:
        """The variables that nothing joins to another."""
        pairs = [each.ends for each in self.edges] + [link.ends for link in self.links]
        linked = {end for one, other in pairs if one != other for end in (one, other)}
        return [name for name in self.states if name not in linked]

    @property
    def cut_in_slice_0(self) -> list[str]:
        """The variables whose parents in the step are all in their own slice, but which have nothing in slice 0.

        There are none unless slice 0 has tables: a block of edges alone is plainly the whole of its graph.
        """
        if not any(time == 0 for _, time in self.tables):
            return []
        excluded = {edge.child for edge in self.initial} | {edge.child for edge in self.step if edge.lag}
        children = dict.fromkeys(edge.child for edge in self.step)
        return [name for name in children if name not in excluded and (name, 0) not in self.tables]

    def omission_text(self, name: str) -> str:
        return (
            f"`initial` never mentions `{name}`, so in slice 0 it has no parents and no table; "
            f"give it those there, or write `-> {spell(name)}` if that is meant"
        )

    def edges_of_slice(self, time: int) -> list[Edge]:
        """The edges into one slice. Slice 0 takes in those of the static nodes."""
        if time == 0:
            return [*self.initial, *self.initial_bidirected]
        kept = [edge for edge in self.step if (edge.child, time) not in self.replaced]
        own = [edge for edge in self.early if edge.into == time]
        return [edge for edge in (*kept, *self.step_bidirected, *own) if edge.lag <= time]

    def part(
        self,
        names: Iterable[str],
        edges: Iterable[Edge] | None = None,
        tables: Tables | None = None,
        replaced: Iterable[tuple[str, int]] = (),
    ) -> Self:
        """Some variables, with the given edges or else all that lie among them, and with only the given tables."""
        kept = dict.fromkeys(sorted(names, key=self.unfolding.numbers.__getitem__))
        chosen = [
            edge for edge in (self.edges if edges is None else edges) if edge.parent in kept and edge.child in kept
        ]
        return replace(
            self,
            variables=tuple(name for name in kept if name not in self.is_static),
            static=tuple(name for name in kept if name in self.is_static),
            states={name: self.states[name] for name in kept},
            replaced=frozenset((name, time) for name, time in self.replaced.union(replaced) if name in kept),
            tables=tables or {},
            chain=None,
            **_blocks(chosen),
        )

    def extended(self, variables: Iterable[str], static: Iterable[str], edges: Iterable[Edge]) -> Self:
        """A graph with more variables, just these edges, and no tables."""
        variables, static = (*self.variables, *variables), (*self.static, *static)
        states = {name: self.states.get(name, ()) for name in variables + static}
        return replace(self, variables=variables, static=static, states=states, tables={}, **_blocks(list(edges)))


def _changed(
    reread: Callable[[Mapping[str, str]], Model], change: Callable[[Model], Model], texts: Mapping[str, str]
) -> Model:
    return change(reread(texts))


def _blocks(edges: list[Edge]) -> dict[str, Any]:
    """The fields of a model that hold these edges."""

    def block(initial: bool, bidirected: bool) -> tuple[Edge, ...]:
        return tuple(e for e in edges if e.initial == initial and e.bidirected == bidirected and not e.into)

    return {
        "initial": block(True, False),
        "step": block(False, False),
        "initial_bidirected": block(True, True),
        "step_bidirected": block(False, True),
        "early": tuple(edge for edge in edges if edge.into),
    }
