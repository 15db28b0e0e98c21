"""Keeping an output file from destroying an input, and an old report from outliving a run that failed."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from dbncheck.base.errors import InputError
from dbncheck.base.source import STANDARD, is_link, suffix_of, write_file
from dbncheck.formats.loading import Loader
from dbncheck.formats.projects import find_project
from dbncheck.formats.registry import CHAIN_COMPANIONS, EXTENSIONS, SPEC_EXTENSIONS, companion_paths, data_files
from dbncheck.formats.unread import UNREAD_EXTENSIONS

Parameters = Mapping[str, Any]  # a command's, as click gives them
REPORT_FORMS = {".json": "json", ".xml": "junit", ".sarif": "sarif", ".html": "html"}
_CSV_REPORT = b"model,property,verdict,time,reason"


def _inputs(parameters: Parameters) -> Iterator[str]:
    named = [parameters.get("model"), parameters.get("partition")]
    for path in filter(None, [*named, *(parameters.get("specs") or ()), *(parameters.get("paths") or ())]):
        yield "/dev/stdin" if path == STANDARD else path
        yield from (*companion_paths(path), *data_files(path))
    yield from filter(None, [parameters.get("known")])
    with suppress(InputError):
        if project := find_project():
            yield from project.files


def refuse_overwriting(parameters: Parameters) -> None:
    for output in filter(None, (parameters.get("output"), parameters.get("out"))):
        for written in filter(os.path.isfile, (output, *companion_paths(output))):
            if any(os.path.isfile(path) and os.path.samefile(path, written) for path in _inputs(parameters)):
                raise InputError("the output would overwrite this input", "choose another file", written)


def refuse_as_report(output: str | None) -> None:
    """A report never takes the place of a model or a specification, even of one that this run would not have read."""
    if not output:
        return
    for path in (output, os.path.realpath(output)):
        suffix = suffix_of(path)
        if suffix == ".csv" and _is_free_for_csv(path):
            continue
        if suffix in (*EXTENSIONS, *UNREAD_EXTENSIONS, *SPEC_EXTENSIONS, *CHAIN_COMPANIONS, ".toml"):
            message = (
                f"--output {output} is named like a model, a specification or a project file, and could overwrite one"
            )
            raise InputError(message, "use a name such as results.jsonl or report.xml")


def _is_free_for_csv(path: str) -> bool:
    if not os.path.isfile(path):
        return True
    try:
        with open(path, "rb") as stream:
            start = stream.read(len(_CSV_REPORT))
    except OSError:
        return False
    return start in (_CSV_REPORT, b"") or start.startswith((b'{"schema"', "✓".encode(), "✗".encode()))


def report_form(form: str | None, output: str | None) -> str:
    return form or REPORT_FORMS.get(suffix_of(output or ""), "text")


def replace_old_report(parameters: Parameters, failure: InputError) -> None:
    """After a failure. If that cannot be written either, no report is better than the old one."""
    from dbncheck.batches.jobs import refused
    from dbncheck.reports.html import error_page
    from dbncheck.reports.streams import STREAMS

    output = parameters.get("output")
    if not output or output == STANDARD or not os.path.isfile(output):
        return
    try:
        refuse_overwriting(parameters)
        refuse_as_report(output)
    except InputError:
        return
    with suppress(InputError):  # as in `verify -o model.txt spec.ltl`, where the option took the model's name
        Loader().load(output)
        return
    if parameters.get("resume") and not is_link(output + ".partial"):  # its results are still good for the next try
        with suppress(OSError), open(output, "rb") as old, open(output + ".partial", "ab") as journal:
            journal.write(b"\n")
            shutil.copyfileobj(old, journal)
    model = parameters.get("model") or next(iter(parameters.get("paths") or ()), "dbncheck")
    form = report_form(parameters.get("form"), output)
    try:
        write_file(output, error_page(failure) if form == "html" else "".join(STREAMS[form]([refused(model, failure)])))
    except InputError:
        with suppress(OSError):
            os.truncate(output, 0)
