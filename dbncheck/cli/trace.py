from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import click

from dbncheck.api.load import observe
from dbncheck.api.trace import curve, quantity, sensitivity, states, trace_at, traces, with_definitions
from dbncheck.base.errors import InputError
from dbncheck.base.source import suffix_of
from dbncheck.base.verdicts import HOLDS, UNKNOWN
from dbncheck.cli import options, printing
from dbncheck.formats.loading import Loader
from dbncheck.model.template import Model
from dbncheck.reports import traces as reports
from dbncheck.reports.streams import as_csv
from dbncheck.results.traces import Curve, Quantity, Sensitivity
from dbncheck.spec.atoms import Atom
from dbncheck.spec.kinds import QuantityKind
from dbncheck.verification.arguments import read_atoms
from dbncheck.verification.atoms import require_observed_in_use

_DEFAULT_STEPS = 20

Plotted = Curve | Quantity | Sensitivity


class _Answer(NamedTuple):
    """For one atom. `numbers` is there if it asks for some."""

    data: dict[str, Any]
    lines: list[str]
    decided: bool
    numbers: Plotted | None = None


class _Time(click.ParamType[float]):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        return inf if str(value).lower() in ("inf", "infinity", "∞") else int(click.IntRange(min=0)(value, param, ctx))


class _Questions(NamedTuple):
    """What the options ask of each atom."""

    at: float | None
    steps: int | None
    ranked: bool
    over: tuple[str, ...]
    engine: str
    budget: int

    def settled(self, model: Model, atoms: list[Atom], form: str) -> _Questions:
        """With the time or the steps that quantities get if none is given."""
        numeric = list(map(_is_numeric, atoms))
        if self.steps is not None and self.at is not None:
            raise InputError("--at asks about one time, and --steps about many", "drop one of them")
        if self.over and (self.ranked or not all(numeric)):
            raise InputError("--over is for numbers, and not with --sensitivity", "drop it, or any comparison")
        if self.at is not None or self.steps is not None or not any(numeric):
            return self
        has_rows = all(atom.has_rows for atom in atoms)
        is_one_number = all(not model.dynamic or not atom.moves or atom.looks_ahead for atom in atoms)
        if ((self.over or self.ranked) and is_one_number) or (
            not model.dynamic and has_rows and all(numeric) and form != "csv"
        ):
            return self._replace(at=0)
        return self._replace(steps=len(model.observed.rows) - 1 if model.observed else _DEFAULT_STEPS)

    def answer(self, model: Model, text: str, atom: Atom) -> _Answer:
        budget = self.budget
        if self.at is None:
            assert self.steps is not None
            line = curve(model, text, self.steps, over=self.over, budget=budget)
            return _Answer(reports.curve_json(text, line), list(reports.curve_lines(line)), not line.reason, line)
        if self.ranked:
            ranking = sensitivity(model, text, self.at, budget=budget)
            lines = list(reports.sensitivity_lines(ranking))
            return _Answer(reports.sensitivity_json(ranking), lines, not ranking.reason, ranking)
        if _is_numeric(atom):
            found = quantity(model, text, self.at, over=self.over, budget=budget)
            return _Answer(reports.quantity_json(found), list(reports.quantity_lines(found)), not found.reason, found)
        if self.at == inf:
            raise InputError("--at inf is the limit of a number", "drop the comparison, or verify `F G` of the atom")
        value = trace_at(model, text, int(self.at), engine=self.engine, budget=budget)
        data = {"atom": text, "time": self.at, "value": value}
        return _Answer(data, [reports.value_line(text, int(self.at), value)], value is not None)


def _is_numeric(atom: Atom) -> bool:
    return isinstance(atom.kind, QuantityKind) and not atom.comparison


@click.command("trace", short_help="Show the truth of atoms, or their numbers, over time.")
@click.argument("model")
@click.argument("atoms", nargs=-1, required=True, metavar="ATOM...")
@click.option("--at", type=_Time(), metavar="T", help="Answer for this one time; or with inf, in the limit.")
@click.option("--steps", type=click.IntRange(min=0), metavar="N", help="Print a quantity's numbers up to t=N.")
@click.option(
    "--over",
    multiple=True,
    metavar="NAME[=VALUES]",
    help="A row for each value of a parameter or a static decision, as in p=1,2,5 or n=1..9.",
)
@click.option("--spec", "specs", multiple=True, metavar="FILE", help="A specification whose let names may be used.")
@click.option("--sensitivity", "ranked", is_flag=True, help="Rank parameters, or table entries, by their effect.")
@click.option("--states", "with_states", is_flag=True, help="Also list the U_ij pairs of each state.")
@click.option("-o", "--output", metavar="FILE.svg", help="Also plot the curves, the rows or the sensitivities.")
@options.observed
@options.formats("text", "json", "csv")
@options.engine
@options.budget
@options.reads_models
def command(
    model: str,
    atoms: tuple[str, ...],
    specs: tuple[str, ...],
    with_states: bool,
    output: str | None,
    observed: Path | None,
    form: str,
    loader: Loader,
    **asked: Any,
) -> str:
    """Show when each ATOM, such as 'dsep(A, B | C)', is true in MODEL. Exits with 3 if something is undecided.

    For a quantity with no comparison, such as 'prob(F A = yes)', or for arithmetic on quantities, it prints the curve
    and its limit; or with --at, proved bounds on the number at that time.
    """
    loaded = observe(loader.load(model), observed) if observed else loader.load(model)
    for spec in specs:
        loaded = with_definitions(loaded, Path(spec))
    read = read_atoms(loaded, atoms, quantities=True)
    require_observed_in_use(loaded, read, asked["budget"])
    questions = _Questions(**asked).settled(loaded, read, form)
    _check_outputs(questions, read, form, output)
    if questions.at is None and questions.steps is None:
        found = zip(atoms, traces(loaded, atoms, engine=questions.engine, budget=questions.budget), strict=True)
        answers = [
            _Answer(reports.trace_json(*pair), list(reports.trace_lines(*pair, loaded.dynamic)), pair[1].decided)
            for pair in found
        ]
    else:
        plain = replace(loaded, observed=None) if observed else loaded  # one atom that uses the run is enough
        pairs = zip(atoms, read, strict=True)
        answers = [questions.answer(loaded if atom.recorded else plain, text, atom) for text, atom in pairs]
    numbers = [answer.numbers for answer in answers if answer.numbers is not None]
    quantities = [each for each in numbers if isinstance(each, Quantity)]
    data: dict[str, Any] = {"model": loaded.file, "atoms": [answer.data for answer in answers]}
    lines = [line for answer in answers for line in answer.lines]
    if questions.over and quantities:
        lines = list(reports.table_lines(quantities))
    if with_states:
        listed = states(loaded, atoms, budget=questions.budget)
        data |= {"states": listed.pairs, "loop_start": listed.loop_start}
        lines += reports.states_lines(listed)
    table = _table(atoms, numbers) if form == "csv" else None
    if output:
        from dbncheck.api.plot import plot

        plot(*numbers, path=output)
    if table is None:
        printing.report(form, lines, data)
    else:
        printing.deliver(as_csv(table))
    return HOLDS if all(answer.decided for answer in answers) else UNKNOWN


def _check_outputs(questions: _Questions, atoms: list[Atom], form: str, output: str | None) -> None:
    if questions.ranked and questions.at is None:
        raise InputError("--sensitivity is about one time", "add --at T, or --at 0 for a quantity that looks ahead")
    has_numbers = questions.steps is not None or questions.ranked or all(map(_is_numeric, atoms))
    if form == "csv" and (questions.ranked or not has_numbers):
        raise InputError("CSV is for the curves and the rows of quantities", "use --format json, or add --steps")
    if output and not (has_numbers and suffix_of(output) == ".svg"):
        raise InputError("-o writes a plot of numbers, as SVG", "name a file that ends in .svg, and ask for quantities")


def _table(atoms: Sequence[str], numbers: list[Plotted]) -> Iterable[Sequence[object]]:
    if curves := [each for each in numbers if isinstance(each, Curve)]:
        return reports.curve_rows(atoms, curves)
    if (
        cells := reports.table_cells([each for each in numbers if isinstance(each, Quantity)], with_bounds=True)
    ) is None:
        raise InputError("these quantities have different rows, so they make no one table", "ask for each by itself")
    return cells
