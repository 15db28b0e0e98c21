"""Reading OpenMarkov's ProbModelXML. Its files are compact: a variable's last slice repeats."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import prod
from xml.etree.ElementTree import Element

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import File, Source
from dbncheck.formats.networks.functions import reading_all
from dbncheck.formats.networks.pgmx_clocks import SHIFT, Clock, Clocks, number
from dbncheck.formats.networks.pgmx_nodes import members, node, one_slice_later, place
from dbncheck.formats.networks.pgmx_potentials import NumericNodes, potential_rows
from dbncheck.formats.networks.pgmx_regressions import HAZARDS, NUMERIC, WEIBULL, numeric_value
from dbncheck.formats.networks.xml import Document, contents
from dbncheck.formats.slices.folding import Layout, fold
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.entries import point_mass
from dbncheck.model.formulas.arithmetic import joined
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.expressions import Expression, expression, literal
from dbncheck.model.formulas.expressions import node as node_of
from dbncheck.model.layouts import RawRows
from dbncheck.model.numbers import as_number, exact, spell_number
from dbncheck.model.sweeps import rational
from dbncheck.model.tables import Table, UnreadTable, has_formulas, unread
from dbncheck.model.template import STEP, Model
from dbncheck.model.totals import Total

_LEAST_HORIZON = 100  # slices
_SAME = ("SameAsPrevious", "Same as previous")
_LEFT_ASIDE = {
    "Policies/Potential": "imposed policies",
    "Evidence/EvidenceCase/Finding": "findings",
    "ProbNet/Links/Link/Potential": "restrictions on links",
    "ProbNet/Links/Link/RevelationCondition": "conditions that reveal a variable",
}


def read_pgmx(file: File, reading: Reading) -> Model:
    return _Reader(file).read(reading)


class _Reader:
    def __init__(self, file: File) -> None:
        self.document, self.network = Document(file, "ProbModelXML"), Network(Source(file.name))
        self.net = self.document.child(self.document.root, "ProbNet")
        self.places: dict[str, tuple[str, int]] = {}
        self.potentials: dict[str, list[Element]] = {}
        self.restricted: set[str] = set()  # nodes that have no value for some states of a parent
        self.clocks: dict[str, Clock] = {}
        self.uncounted: dict[str, InputError | None] = {}  # the nodes of other clocks, with any fault in their numbers
        self.constants: dict[str, Fraction] = {}  # the numeric nodes that have one value, and the starts of clocks
        self.unchanging: set[str] = set()  # those of them that have it at all times
        self.inputs: dict[str, Fraction] = {}  # those that can be set, by their variables
        self.numeric: list[str] = []  # the chance nodes that have no states
        slices = self.document.root.findtext("InferenceOptions/TemporalOptions/Slices", "").strip()
        self.horizon = min(limits.LAG, max(_LEAST_HORIZON, int(slices) if re.fullmatch("[0-9]{1,9}", slices) else 0))

    def read(self, reading: Reading) -> Model:
        self._declare()
        self._link()
        self._collect_potentials()
        self._repeat_previous()
        self._find_constants(dict(reading.parameters))
        self._count_clocks()
        self._define()
        for path, what in _LEFT_ASIDE.items():
            if (found := self.document.root.find(path)) is not None:
                self._note_unused(what, found)
        if (
            self.places
            and reading.time_pattern not in (None, "none")
            and any(map(self._reads_the_time, self.potentials))
        ):
            message = "a formula reads the time, which only the file's own slices give"
            raise InputError(message, "drop --time-pattern", self.network.source.name)
        if not self.places or reading.time_pattern:
            model = interpret(self.network, reading)
        else:
            model = self._up_to_the_horizon(
                fold(self.network, Layout(self.places, "in OpenMarkov's time slices", stated=True))
            )
        parameters = {name: expression("parameter", [literal(value)], name) for name, value in self.inputs.items()}
        return replace(model, parameters=parameters, shaping=frozenset(parameters)) if parameters else model

    def _note_unused(self, what: str, element: Element) -> None:
        self.network.notes.append(f"dbncheck does not use {what}, as on line {self.document.lines[element]}")

    def _known(self, reference: Element) -> str:
        return self.network.known(node(self.document, reference), self.document.lines[reference])

    def _declare(self) -> None:
        document = self.document
        for variable in document.only(document.child(self.net, "Variables"), "Variable"):
            states = [document.attribute(state, "name") for state in variable.findall("States/State")]
            if variable.get("type") == "numeric" or variable.get("role") == "utility":
                states = []
            name, (stem, time) = node(document, variable), place(document, variable)
            self.network.declare(name, states, document.lines[variable], variable.get("role") == "decision")
            if time is not None:
                self.places[name] = stem, time
                self.horizon = max(self.horizon, min(time, limits.LAG))
            if not states and variable.get("role") == "chance":
                self.numeric.append(name)

    def _link(self) -> None:
        document = self.document
        for link in (link for links in self.net.findall("Links") for link in document.only(links, "Link")):
            ends = link.findall("Variable")
            if len(ends) != 2 or link.get("directed", "").lower() not in ("true", "1"):
                message = "this link is not a directed link between two variables"
                raise document.error(link, message, "give it a direction")
            self.network.link(node(document, ends[0]), node(document, ends[1]), document.lines[link])
            if link.find("Potential") is not None:
                self.restricted.add(node(document, ends[1]))

    def _collect_potentials(self) -> None:
        for section in self.net.findall("Potentials"):
            for potential in self.document.only(section, "Potential"):
                family = list(map(self._known, members(potential)))
                if not family:
                    raise self.document.error(potential, "this potential names no variable", "list its variables")
                if not self.network.variables[family[0]].decision:
                    self.potentials.setdefault(family[0], []).append(potential)
                elif potential.get("type") != "Uniform":  # OpenMarkov writes that one where there is no policy
                    self._note_unused(f"the policy of `{family[0]}`", potential)

    def _repeat_previous(self) -> None:
        """`SameAsPrevious` is the potential of the slice before, shifted. It stays unread if the file lacks a node."""
        for name in sorted(self.places.keys() & self.potentials.keys(), key=self.places.__getitem__):
            stem, time = self.places[name]
            before = self.potentials.get(f"{stem} [{time - 1}]", ())
            if [each.get("type") in _SAME for each in self.potentials[name]] == [True] and len(before) == 1:
                later = one_slice_later(self.document, before[0])
                if all(node(self.document, each) in self.network.variables for each in members(later)):
                    self.potentials[name] = [later]

    def _find_constants(self, given: Mapping[str, str]) -> None:
        """A static numeric node, or one of slice 0, has the value that is set, or else its own if that is certain.

        With no copy in slice 1, its potential serves later slices too, so its parents must then never change.
        """
        waiting = [name for name in self.numeric if not self.places.get(name, ("", 0))[1]]
        copies = Counter(stem for stem, _ in self.places.values())
        for name in sorted(waiting, key=lambda name: sum(len(members(each)) for each in self.potentials.get(name, ()))):
            stem, own = self.places.get(name, (name,))[0], self.potentials.get(name, [])
            parents = [node(self.document, member) for each in own for member in members(each)[1:]]
            following = self.potentials.get(f"{stem} [1]", []) if name in self.places else []
            if not (following or self.unchanging.issuperset(parents)):
                continue
            is_alone = name not in self.places or copies[stem] == 1
            is_input = not parents and (is_alone or any(each.get("type") == SHIFT for each in following))
            if is_input and stem in given:
                if given[stem].startswith("["):
                    raise InputError(
                        f"`{stem}` shapes the model, so it must be a single number", "sweep it with --over"
                    )
                self.constants[name] = rational(given[stem])
            elif len(own) == 1 and all(parent in self.constants for parent in parents):
                with suppress(InputError):  # it says so if its table is needed
                    values = {parent: literal(self.constants[parent]) for parent in parents}
                    self.constants[name] = self._constant(own[0], values)
            if name in self.constants and is_input:
                self.inputs[stem] = self.constants[name]
            if name in self.constants and is_alone:
                self.unchanging.add(name)

    def _constant(self, potential: Element, parents: Mapping[str, Expression]) -> Fraction:
        if potential.get("type") == "Delta":
            return exact(potential.findtext("NumericValue", "").strip())
        value = constant(numeric_value(potential, parents)) if potential.get("type") in NUMERIC else None
        if not isinstance(value, int | Fraction):
            raise InputError("it is no constant")
        return Fraction(value)

    def _fix_constants(self, linked: Mapping[str, list[str]]) -> None:
        """One that a table reads gets its value as its one state. Any other stays a utility."""
        variables = self.network.variables
        tabled = [
            name for name in linked if variables[name].states or any(variables[each].states for each in linked[name])
        ]
        read = {parent for name in tabled for parent in linked[name]}
        for name in self.unchanging & read:
            variables[name] = variables[name]._replace(states=[spell_number(self.constants[name])])

    def _count_clocks(self) -> None:
        variables = self.network.variables
        numeric: dict[str, list[str]] = {}
        for name in sorted(self.places, key=self.places.__getitem__):
            if not variables[name].states:
                numeric.setdefault(self.places[name][0], []).append(name)
        clocks, cycle = Clocks(self.document, self.network, self.potentials), self.net.find("TimeUnit")
        for stem, copies in numeric.items():
            if not any(each.get("type") == SHIFT for copy in copies for each in self.potentials.get(copy, ())):
                continue
            try:
                if (start := self.constants.get(copies[0])) is None:
                    raise self._no_start(stem, copies[0])
                clock = clocks.count(copies, start, cycle, self.horizon)
            except InputError as fault:  # like any fault in a table, it stops only what needs the table
                self.uncounted |= dict.fromkeys(copies, fault)
                continue
            if not clock:
                self.uncounted |= dict.fromkeys(copies)
                continue
            states = clock.states()
            self.network.notes.append(f"the clock `{stem}` stops at `{states[-1]}`, past its last threshold")
            for copy in copies:
                self.clocks[copy], variables[copy] = clock, variables[copy]._replace(states=states)

    def _no_start(self, stem: str, first: str) -> InputError:
        """Raises the fault of a start that is written wrongly."""
        for potential in self.potentials.get(first, ()):
            if potential.get("type") == "Delta":
                number(self.document, potential, potential.findtext("NumericValue", ""))
        return UnreadTable(f"the clock `{stem}` has no certain start", f"give it one, as in --set '{stem}=0'")

    def _define(self) -> None:
        network = self.network
        linked: dict[str, list[str]] = {name: [] for name in network.variables}
        for arc in network.arcs:
            linked[arc.child].append(arc.parent)
        listed_parents = {
            name: [self._known(member) for potential in potentials for member in members(potential)[1:]]
            for name, potentials in self.potentials.items()
        }
        self._fix_constants({name: own + listed_parents.get(name, []) for name, own in linked.items()})
        for name in self.constants.keys() - self.potentials.keys():
            network.define(name, [], partial(self._rows, name, []), network.variables[name].line)
        for name, potentials in self.potentials.items():
            listed = listed_parents[name]
            parents = list(dict.fromkeys(listed + linked[name]))  # a potential may ignore a linked parent
            network.define(name, parents, partial(self._rows, name, parents), self.document.lines[potentials[-1]])
            kind = potentials[0].get("type")
            if len(potentials) > 1 or network.variables[name].states or not parents:
                continue
            discrete = {parent for parent in parents if network.variables[parent].states}
            nodes = {parent: node_of((parent, 0)) for parent in parents}
            if kind in ("Sum", "Product") and parents == listed:
                if discrete and discrete <= self.unchanging:
                    network.totals[name] = joined("+" if kind == "Sum" else "*", list(nodes.values()))
                else:
                    network.totals[name] = Total(("1",) * len(parents), multiplies=kind == "Product")
            elif kind in NUMERIC and discrete <= self.unchanging and len(discrete) < len(parents):
                with suppress(InputError):
                    network.totals[name] = reading_all(numeric_value(potentials[0], nodes), nodes.values())

    def _up_to_the_horizon(self, model: Model) -> Model:
        """A formula that reads the time gets a table for each slice, and later slices have none."""
        tables, latest = dict(model.tables), dict[str, str]()
        timed = {name for name in self.potentials if self._reads_the_time(name)}
        if not timed:
            return model

        def withdraw(key: tuple[str, int], name: str, kind: str) -> None:
            if table := tables.get(key):
                read = partial(unread, kind, "".join(map(contents, self.potentials[name])))
                tables[key] = Table(table.name, table.parents, model.states, read, table.position)

        starts_at_0 = any(time == 0 for _, time in self.places.values())
        for time in range(self.horizon + 1):
            latest |= {stem: name for name, (stem, own) in self.places.items() if own == time}
            for stem, name in latest.items():
                if name in timed and (table := model.find_table(stem, time)):
                    read = partial(self._rows, name, self.network.definitions[name].parents, time)
                    tables[stem, time] = Table(stem, table.parents, model.states, read, table.position)
        late = f"a formula of the time past slice {self.horizon}; for more, raise <Slices> in the file"
        for stem, name in latest.items():
            if name in timed:
                withdraw((stem, STEP), name, late)
        by_stem = {self.places.get(name, (name,))[0]: name for name in timed}
        for key in list(tables):
            if key[0] in by_stem and (key[0] in model.terminals or not starts_at_0):
                withdraw(key, by_stem[key[0]], "a formula of the time in a terminal node, or in a file with no slice 0")
        last_states = {(self.places[name][0], own.states()[-1]) for name, own in self.clocks.items() if own.in_formulas}
        return replace(model, tables=tables, unbounded_states=frozenset(last_states))

    def _reads_the_time(self, name: str) -> bool:
        for part in (part for potential in self.potentials[name] for part in potential.iter("Potential")):
            kind, timing = part.get("type"), part.findall("TimeVariable")
            if name in self.places and kind in HAZARDS and not timing and (kind == WEIBULL or not self.places[name][1]):
                return True
            if kind in (*HAZARDS, *NUMERIC) and name not in self.constants:
                if any(node(self.document, each) in self.clocks for each in (*members(part), *timing)):
                    return True
        return False

    def _rows(self, name: str, parents: list[str], time: int | None = None) -> RawRows:
        """`time` is the slice that they are for, if that is not the node's own."""
        variables = self.network.variables
        if name in self.constants and name not in self.uncounted and all(variables[each].states for each in parents):
            row = point_mass(0, len(variables[name].states)) if variables[name].states else [self.constants[name]]
            return [row] * prod(len(variables[each].states) for each in parents)
        potential, *others = self.potentials.get(name) or [self.net]
        if others:
            return unread(f"a second potential for one node; the first is on line {self.document.lines[potential]}")
        if name in self.uncounted:
            if fault := self.uncounted[name]:
                if isinstance(fault, UnreadTable):
                    fault.definition = contents(potential)
                raise fault
            kind = "a clock unless only thresholds that it soon passes, and formulas, read it"
            return unread(kind, contents(potential))
        time = self.places.get(name, ("", 1))[1] if time is None else time
        numeric = NumericNodes(
            self.clocks, {each: self.constants[each] for each in self.unchanging.intersection(parents)}
        )
        rows = list(potential_rows(self.document, self.network, numeric, potential, [name, *parents], time))
        is_restricted = name in self.restricted and self.network.variables[name].states
        if is_restricted and not all(row and (has_formulas(row) or any(map(as_number, row))) for row in rows):
            return unread("a variable that a restricted link leaves without a value", contents(potential))
        return rows
