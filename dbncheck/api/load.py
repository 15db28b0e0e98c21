"""Getting a model from a file or a text."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import Names, as_list
from dbncheck.base.source import read_file, text_file
from dbncheck.formats.loading import Loader
from dbncheck.formats.registry import read_model, with_data
from dbncheck.formats.slices.network import Reading
from dbncheck.model.overrides import ParameterValues, interventions, parameter_texts
from dbncheck.model.template import Model

ModelLike = Model | str | os.PathLike[str]


class DataFrame(Protocol):
    """What is used of pandas' own."""

    @property
    def columns(self) -> Any: ...

    def to_csv(self, *, index_label: str) -> str: ...


def load(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    columns: Names | None = None,
    time_pattern: str | None = None,
    do: Mapping[str, str | None] | Names | None = None,
    vary: Names = (),
    set: ParameterValues = (),
    decisions_as_drawn: bool = False,
    distinct_names: bool = False,
    equivalence_class: str | None = None,
) -> Model:
    """Read a model file. The options are those of the command line; `format` is its `--input-format`."""
    values = tuple(parameter_texts(set).items())
    reading = Reading(format, joined_columns(columns), time_pattern, distinct_names, equivalence_class, values)
    return Loader(reading, interventions(do or {}), decisions_as_drawn, tuple(as_list(vary))).load(path)


def parse(
    text: str,
    *,
    format: str = "dbn",
    columns: Names | None = None,
    time_pattern: str | None = None,
    distinct_names: bool = False,
    equivalence_class: str | None = None,
    set: ParameterValues = (),
) -> Model:
    """Read a model from its text. Its data files are looked for from the working folder."""
    values = tuple(parameter_texts(set).items())
    reading = Reading(format, joined_columns(columns), time_pattern, distinct_names, equivalence_class, values)
    return read_model(with_data(text_file("<model>", text, limits.MODEL_BYTES)), reading)


def observe(model: ModelLike, run: str | os.PathLike[str] | DataFrame) -> Model:
    """The model, with the recorded run for which `@observed` stands: a data frame, or CSV as a text or a `Path`."""
    from dbncheck.formats.runs import read_run

    model = as_model(model)
    if not isinstance(run, str | os.PathLike):
        run = _as_csv(run)
    file = text_file("<run>", run, limits.MODEL_BYTES) if isinstance(run, str) else read_file(run, limits.MODEL_BYTES)
    return replace(model, observed=read_run(file.decode(), model))


def _as_csv(frame: DataFrame) -> str:
    """Its index is the time, so a frame from which rows were dropped is refused, and not read as if it had no gap."""
    if not hasattr(frame, "to_csv"):
        raise InputError(
            f"a {type(frame).__name__} is not a recorded run", "give a pandas data frame, a text or a Path"
        )
    return frame.to_csv(index_label="slice" if "slice" not in frame.columns else "index")


def joined_columns(columns: Names | None) -> str | None:
    return ",".join(as_list(columns)) if columns else None


def as_model(model: ModelLike) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, str):
        return parse(model)
    if isinstance(model, os.PathLike):
        return load(model)
    hint = "convert it with from_pgmpy, from_pyagrum, from_tigramite or from_networkx"
    raise InputError(f"a {type(model).__name__} is not a model", hint)


def checked_model(model: ModelLike, *, open_links: bool = False) -> Model:
    """A model whose arcs may be taken at their word, and that has no `open_links` unless the caller minds them."""
    model = as_model(model)
    model.require_drawn_decisions()
    if not open_links:
        model.require_oriented(model.links)
    return model
