from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from dbncheck.api.load import observe
from dbncheck.api.verify import solve, verify
from dbncheck.base.errors import InputError
from dbncheck.base.source import STANDARD
from dbncheck.cli import options, printing
from dbncheck.cli.outputs import REPORT_FORMS, refuse_as_report, report_form
from dbncheck.formats.loading import Loader
from dbncheck.reports.verdicts import report_json, report_lines, solution_json, solution_lines
from dbncheck.results.verification import Report, Solution
from dbncheck.verification.atoms import report_curves


@click.command("verify", short_help="Prove or refute properties, for all time.")
@click.argument("model")
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@options.formula
@options.observed
@click.option("--explain", is_flag=True, help="Say what to remove or observe so that a violated G dsep holds.")
@click.option(
    "--solve",
    "searched",
    metavar="NAME=RANGE",
    help="Find where the verdict changes, as in 'p=[0.1, 0.9]' or n=1..720.",
)
@options.format_by_extension("text", *REPORT_FORMS.values(), "github")
@click.option("-o", "--output", metavar="FILE", help="Write the report to this file, and print the text summary.")
@options.engine
@options.checker
@options.budget
@options.never_claims
@options.reads_models
def command(
    model: str,
    specs: tuple[str, ...],
    formulas: tuple[str, ...],
    observed: Path | None,
    searched: str | None,
    form: str | None,
    output: str | None,
    loader: Loader,
    **settings: Any,
) -> str:
    """Prove or refute the properties in each SPEC (.ltl, .hoa or .never) and each --formula on MODEL."""
    refuse_as_report(output)
    loaded, own = loader.load(model), loader.project.options(model) if loader.project else {}
    printing.notify(
        f"the project file gives --{key} {each}" for key in ("do", "vary", "set") for each in own.get(key, ())
    )
    loaded = observe(loaded, observed) if observed else loaded
    texts: list[Path | str] = [*map(Path, specs), *formulas]
    form, to_file = report_form(form, output), output not in (None, STANDARD)
    if searched and form not in ("text", "json"):
        raise InputError(f"--solve has no report as {form}", "use --format text or json")
    found = solve(loaded, searched, *texts, **settings) if searched else verify(loaded, *texts, **settings)
    if to_file or form != "text":
        printing.deliver(_formatted(found, form), output)
    if to_file or form == "text":
        printing.show(_lines(found))
    return found.verdict


def _lines(found: Report | Solution) -> Iterator[str]:
    return solution_lines(found) if isinstance(found, Solution) else report_lines(found)


def _formatted(report: Report | Solution, form: str) -> str:
    if form == "text":
        return printing.as_text(_lines(report))
    if form == "html" and isinstance(report, Report):
        from dbncheck.reports.html import report_page

        return report_page(report, report_curves(report))
    from dbncheck.reports.streams import STREAMS

    return "".join(STREAMS[form]([solution_json(report) if isinstance(report, Solution) else report_json(report)]))
