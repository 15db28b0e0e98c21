"""Options that several commands share."""

from collections.abc import Callable, Iterable
from fnmatch import filter as matching
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dbncheck.base import limits
from dbncheck.base.names import unquoted
from dbncheck.cli.outputs import refuse_overwriting
from dbncheck.formats.loading import Loader
from dbncheck.formats.projects import find_project
from dbncheck.formats.registry import FORMATS
from dbncheck.formats.slices.network import Reading
from dbncheck.model.links import EQUIVALENCE_CLASSES
from dbncheck.model.overrides import interventions, parameter_texts, variations
from dbncheck.model.template import Model

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_MODEL_OPTIONS = (
    click.option(
        "--set", "values", multiple=True, metavar="NAME=VALUE", help="Give a parameter a number, or a [range]."
    ),
    click.option("--do", multiple=True, metavar="NAME[=STATE]", help="Intervene: cut the edges into a variable."),
    click.option(
        "--vary", multiple=True, metavar="[NAME=]N%", help="Let each probability differ by this fraction of itself."
    ),
    click.option("--decisions-as-drawn", is_flag=True, help="Each decision depends on its drawn parents alone."),
    click.option(
        "--input-format", type=click.Choice(list(FORMATS)), help="The model's format, if its name does not say."
    ),
    click.option("--columns", metavar="LIST", help="An edge list's columns, such as cause,effect,lag."),
    click.option("--time-pattern", metavar="PATTERN", help="How names hold time, such as '{name}_{t}', or 'none'."),
    click.option(
        "--equivalence-class", type=click.Choice(EQUIVALENCE_CLASSES), help="What kind of learned graph the model is."
    ),
    click.option("--distinct-names", is_flag=True, help="Names that differ only in case or width are meant."),
)


def reads_models(command: Command) -> Command:
    """Give a command the options for reading models, gathered into its `loader` argument."""

    @wraps(command)
    def gathered(**options: Any) -> Any:
        refuse_overwriting(options)
        reading = Reading(
            format=options.pop("input_format"),
            columns=options.pop("columns"),
            time_pattern=options.pop("time_pattern"),
            distinct_names=options.pop("distinct_names"),
            equivalence_class=options.pop("equivalence_class"),
            parameters=tuple(parameter_texts(options.pop("values")).items()),
        )
        variations(vary := options.pop("vary"))  # a batch should refuse a bad one once, and not for each model
        loader = Loader(
            reading, interventions(options.pop("do")), options.pop("decisions_as_drawn"), vary, find_project()
        )
        return command(loader=loader, **options)

    decorated: Command = gathered
    for option in reversed(_MODEL_OPTIONS):
        decorated = option(decorated)
    return decorated


def names(model: Model, words: Iterable[str]) -> list[str]:
    """The variables that an option names: it may be repeated, and each use may list names and globs."""
    found = []
    for word in words:
        parts = [word] if word in model.states else [part.strip() for part in word.split(",")]
        for part in parts:
            if part not in model.states and (matches := matching(model.states, part)):
                found += matches
            else:
                found.append(model.known(unquoted(part)))
    return list(dict.fromkeys(found))


def formats(*choices: str) -> Decorator:
    """The first is the default."""
    return click.option("--format", "form", type=click.Choice(choices), default=choices[0], show_default=True)


def format_by_extension(*choices: str) -> Decorator:
    default = f"[default: by --output's extension, or {choices[0]}]"
    return click.option("--format", "form", type=click.Choice(choices), help=default)


budget: Decorator = click.option(
    "--budget", type=click.IntRange(min=0), default=limits.BUDGET, show_default=True, help="Units of work to spend."
)
engine: Decorator = click.option("--engine", type=click.Choice(["auto", "transition", "sweep"]), default="auto")
output: Decorator = click.option("-o", "--output", metavar="FILE", help="Write to this file, in one step.")
unroll: Decorator = click.option(
    "--unroll", type=click.IntRange(min=1), metavar="T", help="Take the first T slices, as a plain network."
)
checker: Decorator = click.option("--checker", type=click.Choice(["auto", "dp", "spot"]), default="auto")
never_claims: Decorator = click.option(
    "--never-claims",
    type=click.Choice(["forbid", "require"]),
    help="Whether a trace that a never claim accepts is a violation, as in Spin, or is what must hold.",
)
formula: Decorator = click.option(
    "-f", "--formula", "formulas", multiple=True, help="A property, such as 'G dsep(A, B | C)'."
)


observed: Decorator = click.option(
    "--observed",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A recorded run, as CSV, for which @observed stands.",
)
