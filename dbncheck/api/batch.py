"""Verifying many models."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from dbncheck.api.load import joined_columns
from dbncheck.base.names import Names, as_list
from dbncheck.batches.baselines import Baseline
from dbncheck.batches.discovery import Search, nothing_to_check
from dbncheck.batches.jobs import Task
from dbncheck.batches.running import Workforce, run_batch
from dbncheck.formats.loading import Loader
from dbncheck.formats.projects import find_project
from dbncheck.formats.slices.network import Reading
from dbncheck.model.overrides import ParameterValues, interventions, parameter_texts
from dbncheck.results.batch import Batch
from dbncheck.verification.verifier import Settings

PathLike = str | os.PathLike[str]


def batch(
    paths: PathLike | Iterable[PathLike] | None = None,
    *specs: PathLike,
    workers: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    input_format: str | None = None,
    columns: Names | None = None,
    time_pattern: str | None = None,
    do: Mapping[str, str | None] | Names | None = None,
    vary: Names = (),
    set: ParameterValues = (),
    decisions_as_drawn: bool = False,
    distinct_names: bool = False,
    equivalence_class: str | None = None,
    **options: Any,
) -> Batch:
    """Verify each model that the files, folders and globs name, against `specs` or else those beside it.

    With no paths, it runs the project of the working folder, baseline and all.
    Gives one dictionary for each, in input order. Other options are those of `verify`.
    """
    project = find_project() if paths is None else None
    arguments = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())]
    if not (arguments or project):
        raise nothing_to_check()
    files = [os.fspath(spec) for spec in specs if not isinstance(spec, str)]
    values = tuple(parameter_texts(set).items())
    reading = Reading(input_format, joined_columns(columns), time_pattern, distinct_names, equivalence_class, values)
    loader = Loader(reading, interventions(do or {}), decisions_as_drawn, tuple(as_list(vary)), project)
    baseline = Baseline(project.baseline, updating=False) if project and project.baseline else None
    search = Search(arguments, files if specs else None, project=project)
    if next(iter(search), None) is None:
        raise nothing_to_check()
    task = Task(loader, Settings(**options, digests=bool(baseline)))
    records = run_batch(search, specs, task, Workforce(workers, timeout, scheduler))
    return Batch(map(baseline.judged, records) if baseline else records)
