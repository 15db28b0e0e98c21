"""What a commit hook must check. pre-commit names the files that a change adds or edits, but not those it deletes."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from glob import escape, glob

from dbncheck.base.errors import InputError
from dbncheck.base.source import suffix_of
from dbncheck.batches.discovery import Found, Search, is_spec
from dbncheck.formats.dbn.data import DATA_EXTENSIONS
from dbncheck.formats.projects import Project
from dbncheck.formats.registry import CHAIN_COMPANIONS

_GENERAL = (".csv", ".tsv", ".dot", ".gv", ".txt", ".xml")  # most such files in a repository are no models


def touches_all(changed: Iterable[str], project: Project) -> bool:
    """Whether the change is to something that all of a project's models rest on."""
    deleted, search = _deleted(), Search(None, project=project)
    if any(is_spec(path) and not any(map(search.is_model, search.namesakes(path))) for path in deleted):
        return True  # it was no model's own, so a pattern may have matched it
    return not set(map(os.path.realpath, project.files)).isdisjoint(map(os.path.realpath, [*changed, *deleted]))


def touched_by_commit(changed: Sequence[str], has_shared_spec: bool, project: Project | None) -> list[str]:
    """The models and specifications that changed, or that lost a file which belongs with them."""
    search, deleted = Search(None, project=project), _deleted()
    lost_spec = {os.path.splitext(path)[0] for path in deleted if is_spec(path)}
    takes_all = has_shared_spec or bool(project and project.models)
    touched = {os.path.dirname(path) or ".": None for path in deleted if os.path.basename(path) == "dbncheck.toml"}
    tables = [path for path in [*changed, *deleted] if suffix_of(path) in DATA_EXTENSIONS]
    readers = {path: search.readers_of(path, ["."]) for path in tables}
    touched |= dict.fromkeys(model for models in readers.values() for model in models)
    for path in [*changed, *deleted]:
        if readers.get(path) and not any(map(is_spec, search.namesakes(path))):
            continue
        if suffix_of(path) == ".rddl" and not search.is_model(path):  # a domain, on which the instances beside it rest
            touched |= dict.fromkeys(
                filter(search.is_model, sorted(glob(os.path.join(escape(os.path.dirname(path)), "*.rddl"))))
            )
        if not (search.is_model(path) or is_spec(path) or suffix_of(path) in CHAIN_COMPANIONS or path in deleted):
            continue
        namesakes = search.namesakes(path)
        models, specs = list(filter(search.is_model, namesakes)), list(filter(is_spec, namesakes))
        if not (specs or takes_all or os.path.splitext(path)[0] in lost_spec):
            models = [model for model in models if suffix_of(model) not in _GENERAL]
        touched |= dict.fromkeys(models or specs)
    if project is None:
        return [path for path in touched if os.path.lexists(path)]
    beside = (path for path in touched if is_spec(path) and os.path.dirname(path) in project.folders)
    own = [*filter(project.includes, touched), *(path for path in beside if not project.excluded.has(path))]
    real = set(map(os.path.realpath, [*changed, *deleted]))
    linked = (found.path for found in Search((), project=project) if _is_linked(found, real)) if touched else ()
    return list(dict.fromkeys([*own, *linked]))


def _is_linked(found: Found, real: set[str]) -> bool:
    """Whether a link makes it, or a specification of its own, one of these files."""
    links = (path for path in (found.path, *found.specs) if os.path.realpath(path) != os.path.abspath(path))
    return not real.isdisjoint(map(os.path.realpath, links))


def _deleted() -> list[str]:
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    change = f"{first}...{last}" if first and last else "--cached"
    command = ["git", "diff", change, "--name-only", "--relative", "--no-renames", "--diff-filter=D", "-z", "--"]
    try:
        listed = subprocess.run(command, capture_output=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        raise InputError("git cannot list the deleted files", "use --hook inside a git repository") from None
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]
