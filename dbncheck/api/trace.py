"""The truth of atoms, and the numbers behind them, over time."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from math import inf, prod

from dbncheck.api.load import ModelLike, as_model, checked_model
from dbncheck.base import limits
from dbncheck.base.budget import STOPS, Budget, OutOfReach, why_stopped
from dbncheck.base.errors import InputError
from dbncheck.base.names import Names, as_list
from dbncheck.base.source import read_file, text_file
from dbncheck.model.template import GIVE_STATES, Model
from dbncheck.results.traces import Curve, Quantity, Sensitivity, StateSequence, TraceList
from dbncheck.spec.atoms import Atom
from dbncheck.spec.guards import lacks_states
from dbncheck.spec.sets import NO_TIME
from dbncheck.structural.states import state_sequence
from dbncheck.temporal.trace import Trace
from dbncheck.verification.arguments import read_atoms
from dbncheck.verification.atoms import (
    atom_traces,
    atom_value,
    for_numbers,
    require_drawn_decisions,
    require_observed_in_use,
)

Sweeps = Names | Mapping[str, Iterable[object]]
SpecFile = str | os.PathLike[str] | None


def traces(model: ModelLike, atoms: Names, *, engine: str = "auto", budget: int = limits.BUDGET) -> TraceList:
    """Like `trace`, for several atoms."""
    model = as_model(model)
    found = atom_traces(model, _read(model, atoms, budget), engine, budget)
    return TraceList(found.values(), [atom.text for atom in found])


def trace(model: ModelLike, atom: str, *, engine: str = "auto", budget: int = limits.BUDGET) -> Trace:
    """An atom's truth at every time: index the result, or read its `stem` and `loop`."""
    return traces(model, [atom], engine=engine, budget=budget)[0]


def trace_at(
    model: ModelLike, atom: str, time: int, *, engine: str = "auto", budget: int = limits.BUDGET
) -> bool | None:
    """An atom's truth at one time, which can often be proved where its whole trace cannot."""
    model = as_model(model)
    _require_time(model, time)
    [bound] = _read(model, atom, budget)
    return atom_value(model, bound, time, engine, budget)


def quantity(
    model: ModelLike,
    atom: str,
    time: float = 0,
    *,
    over: Sweeps = (),
    spec: SpecFile = None,
    budget: int = limits.BUDGET,
) -> Quantity:
    """Proved bounds on a quantity, or on arithmetic, at one time; at `math.inf`, its limit.

    That of `indep` is its information. `over` gives a row for each value of some parameters or static decisions, as in
    `"p=0.1,0.2"` or `{"p": [0.1, 0.2]}`. The `let` names of a `spec` may be used.
    """
    from dbncheck.stochastic.answers import of_rows, quantity_at

    rows: list[Quantity] = []
    for given, own in _swept(with_definitions(model, spec), over):
        own, bound = _numeric(own, atom, budget)
        _require_time(own, time)
        with _naming(given):
            found = quantity_at(own, bound, time, budget)
        rows += (replace(row, given=given | row.given) for row in [each.quantity for each in found.rows] or [found])
    return of_rows(found.subject, time, rows) if over else found


def sensitivity(
    model: ModelLike, atom: str, time: float = 0, *, spec: SpecFile = None, budget: int = limits.BUDGET
) -> Sensitivity:
    """The model's parameters, or if it has none the entries of its tables, ranked by their effect on a quantity."""
    from dbncheck.stochastic.arithmetic.arms import own_question
    from dbncheck.stochastic.explain.derivatives import parameter_effects
    from dbncheck.stochastic.explain.sensitivity import effects

    model, _ = _numeric(with_definitions(model, spec), atom, budget)
    found = quantity(model, atom, time, budget=budget)
    subject = found.subject

    def measure(own: Model) -> float:
        value = quantity(own, atom, time, budget=budget)
        if value.reason:
            raise OutOfReach(value.reason)
        if value.digits is None or value.lower is None or value.upper is None:
            hint = "give each condition a state, and fix what is open with --do"
            raise subject.position.error("this quantity is no single number, so it has no derivative", hint)
        return (value.lower + value.upper) / 2

    try:
        if model.parameters.keys() - model.shaping:
            return Sensitivity(found, [], parameters=parameter_effects(model, measure))
        if subject.formula and subject.formula.operator == "quantity":
            model, subject = own_question(model, subject.formula.label)
        if subject.formula or subject.marginal or subject.discounting or time == inf:
            hint = "ask about one quantity at one time, or give the model parameters"
            raise subject.position.error(
                "the entries of tables are not ranked for arithmetic, a marginal or a limit", hint
            )
        return Sensitivity(found, effects(model, subject, int(time), Budget(budget)))
    except STOPS as stop:
        return Sensitivity(found, [], why_stopped(stop))


def curve(
    model: ModelLike,
    atom: str,
    steps: int = 50,
    *,
    over: Sweeps = (),
    spec: SpecFile = None,
    budget: int = limits.BUDGET,
) -> Curve:
    """A quantity at times 0 to `steps`, and its limit."""
    from dbncheck.stochastic.answers import curve_until

    if not 0 <= steps <= limits.RECORDED_SLICES:
        raise InputError(f"cannot plot {steps} steps", f"use from 0 up to the limit of {limits.RECORDED_SLICES:,}")
    rows: list[Curve] = []
    for given, own in _swept(with_definitions(model, spec), over):
        own, bound = _numeric(own, atom, budget)
        with _naming(given):
            found = curve_until(own, bound, steps if own.dynamic else 0, budget)
        rows += (replace(row, given=given | row.given) for row in found.rows or [found])
    reason = next((row.reason for row in rows if row.reason), None)
    return Curve(found.subject, found.steps, reason=reason, rows=tuple(rows)) if over else found


def with_definitions(model: ModelLike, spec: SpecFile) -> Model:
    """The model, on which the `let` names of a specification may be used. That is a text or a `Path`."""
    model = as_model(model)
    if spec is None:
        return model
    file = text_file("<spec>", spec, limits.SPEC_BYTES) if isinstance(spec, str) else read_file(spec, limits.SPEC_BYTES)
    return replace(model, shared=model.shared._replace(files=(*model.shared.files, file)))


def _swept(model: Model, over: Sweeps) -> Iterator[tuple[dict[str, str], Model]]:
    """The model for each row, with the last name changing fastest."""
    if not over:
        yield {}, model
        return
    from dbncheck.model.sweeps import read_sweep, require_few_rows

    if isinstance(over, Mapping):
        over = [f"{name}={','.join(map(str, own))}" for name, own in over.items()]
    sweeps = [read_sweep(model, text) for text in as_list(over)]
    if len(names := [sweep.name for sweep in sweeps]) > len(set(names)):
        raise InputError("--over names something twice", "give all its values in one list")
    require_few_rows(prod(len(sweep.values) for sweep in sweeps))
    for values in product(*(sweep.values for sweep in sweeps)):
        given = dict(zip(names, values, strict=True))
        decided = {name: given[name] for name in names if name not in model.parameters}
        own = model.set({name: given[name] for name in names if name not in decided})
        yield given, own.do(decided) if decided else own


@contextmanager
def _naming(given: Mapping[str, str]) -> Iterator[None]:
    """An error says in which row of a sweep it arose."""
    try:
        yield
    except InputError as fault:
        if given:
            fault.message = f"with {', '.join(f'{name} = {value}' for name, value in given.items())}, {fault.message}"
        raise


def states(model: ModelLike, atoms: Names = (), *, budget: int = limits.BUDGET) -> StateSequence:
    """The U_ij transition system on the ancestors of the atoms' variables, or on all variables."""
    model = checked_model(model)
    if not model.dynamic:
        raise model.error("a plain network has no transition system", "give it a `step` block")
    names = [name for atom in read_atoms(model, as_list(atoms)) for name in atom.names]
    return state_sequence(model, names or list(model.states), Budget(budget))


def _read(model: Model, texts: Names, budget: int, *, quantities: bool = False) -> list[Atom]:
    atoms = read_atoms(model, as_list(texts), quantities=quantities)
    require_drawn_decisions(model, atoms)
    require_observed_in_use(model, atoms, budget)
    return atoms


def _numeric(model: Model, text: str, budget: int) -> tuple[Model, Atom]:
    [atom] = _read(model, text, budget, quantities=True)
    if atom.structural:
        raise atom.position.error(f"`{atom.kind}` has no number to show", "drop --steps, or use `mi` or `prob`")
    if lacks_states(model, atom):
        raise atom.position.error("the model is only a graph, so it has no information to show", GIVE_STATES)
    if atom.other or sum(bool(side.quantities) for side in atom.compared) > 1:
        raise atom.position.error("this compares two quantities, so it has no one number", "ask for each by itself")
    return for_numbers(model, [atom]), atom.alone if atom.formula else atom


def _require_time(model: Model, time: float) -> None:
    if not time >= 0 or (time < inf and time != int(time)) or (time and not model.dynamic):
        raise model.error(f"the model has no time {time}", "time starts at 0" if model.dynamic else NO_TIME)
