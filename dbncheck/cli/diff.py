import os
from pathlib import Path
from typing import Any

import click

from dbncheck.api.diff import diff
from dbncheck.base.errors import InputError
from dbncheck.cli import options, printing
from dbncheck.formats.loading import Loader
from dbncheck.formats.registry import read_model_file
from dbncheck.model.template import Model
from dbncheck.reports.differences import difference_json, difference_lines, folders_json, folders_lines
from dbncheck.reports.markdown import difference_markdown, folders_markdown
from dbncheck.results.differences import FAIL_ON, Difference
from dbncheck.verification.claims import parsed


@click.command("diff", short_help="Show what a change does to the independences and the numbers.")
@click.argument("old")
@click.argument("new")
@click.option("--fail-on", type=click.Choice(FAIL_ON), default="any", show_default=True)
@click.option("--spec", "specs", multiple=True, metavar="SPEC", help="Also show its verdicts and numbers that change.")
@click.option("--steps", is_flag=True, help="List the moves between two unconditionally equivalent plain networks.")
@options.unroll
@options.formats("text", "json", "markdown")
@options.budget
@options.never_claims
@options.reads_models
def command(old: str, new: str, specs: tuple[str, ...], form: str, loader: Loader, **settings: Any) -> str:
    """Compare the meaning of two models, or of two folders of them, for all time. Exits with 1 if it changed."""

    def compare(before: Model, after: Model) -> Difference:
        return diff(before, after, *texts, **settings)

    texts = [parsed(Path(spec)) for spec in specs]  # a fault in one shows even if no model has changed
    if os.path.isdir(old) != os.path.isdir(new):
        raise InputError(
            "only one of the two is a folder", "give two models, or two folders", old if os.path.isdir(old) else new
        )
    if os.path.isdir(new):
        from dbncheck.batches.folders import compare_folders

        folders = compare_folders(old, new, loader, compare)
        printing.report(
            form, folders_markdown(folders) if form == "markdown" else folders_lines(folders), folders_json(folders)
        )
        printing.notify(folders.notes)
        return folders.verdict
    found = compare(_loaded(old, new, loader), _loaded(new, old, loader))
    printing.report(
        form, difference_markdown(found) if form == "markdown" else difference_lines(found), difference_json(found)
    )
    return found.verdict


def _loaded(path: str, partner: str, loader: Loader) -> Model:
    file = read_model_file(path)
    if path == "-" and file.companions:
        hint = "check the old version out with its data, and compare the two folders"
        raise InputError("a model on standard input would read the other's data files, and hide a change to them", hint)
    return _options_for(path, partner, loader).read(file)


def _options_for(path: str, partner: str, loader: Loader) -> Loader:
    """An old version that git has written out elsewhere is read as the project reads the other."""
    project = loader.project
    is_a_copy = project and not project.includes(path) and project.includes(partner)
    same_kind = path == "-" or os.path.splitext(path)[1] == os.path.splitext(partner)[1]
    return loader.settled(partner if is_a_copy and same_kind else path, as_written=True)
