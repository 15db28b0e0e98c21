"""Finding the models that files, folders and globs name, each with its specifications, in a stable order.

Nothing that looks like a model or a specification is passed over in silence: it is checked, an error, or in a note.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from glob import glob
from pathlib import Path
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import suffix_of
from dbncheck.base.text import counted, listing
from dbncheck.formats.dbn.data import DATA_EXTENSIONS
from dbncheck.formats.projects import Project, project_file_in
from dbncheck.formats.registry import CHAIN_COMPANIONS, EXTENSIONS, RDDL_INSTANCE, SPEC_EXTENSIONS, data_files
from dbncheck.formats.unread import UNREAD_EXTENSIONS

# Extensions that say little, each with the text that makes such a file a model.
_MODEL_SIGNS = {
    ".xml": rb"(?i)<(BIF|smile|ProbModelXML|sbml|graphml)\b",
    ".txt": rb"(?im)^[^\w\n]*+(?:targets\W+f(act|unc)|Graph Nodes:)|\A\W*+(?:1\] \W++)?\w[\w.]*+(?:\|[\w.:]++)?\]\s*\[",
    ".rddl": RDDL_INSTANCE,  # a domain is no model by itself
}
_SNIFFED_BYTES = 2**20
_MOST_COUNTED = 10_000  # unused specifications, so that memory stays flat


class Found(NamedTuple):
    """A model and the specifications beside it. In place of a model, `path` may be a specification that has none."""

    path: str
    specs: tuple[str, ...] = ()


def _looks_like_a_model(path: str) -> bool:
    suffix = suffix_of(path)
    if suffix in _MODEL_SIGNS:
        with suppress(OSError), open(path, "rb") as stream:
            start = stream.read(limits.MODEL_BYTES if suffix == ".rddl" else _SNIFFED_BYTES)
            return bool(re.search(_MODEL_SIGNS[suffix], start))
    return suffix in EXTENSIONS or suffix in UNREAD_EXTENSIONS


def is_spec(path: str) -> bool:
    return suffix_of(path) in SPEC_EXTENSIONS


def nothing_to_check() -> InputError:
    return InputError(
        "there is no model to check", "name a file, a folder or a glob, or list `models` in a dbncheck.toml"
    )


def no_model(path: str) -> InputError:
    what = "this specification has no model beside it" if is_spec(path) else "there is no model here"
    return InputError(what, f"models end in {', '.join(EXTENSIONS)}", path)


class Search:
    """`shared` holds the specifications that were given for all models, if any were. `report` is this run's own.

    No arguments stand for the project's models, and None for nothing. With a `counterpart`, the project's word on the
    second folder counts for the first.
    """

    def __init__(
        self,
        arguments: Sequence[str] | None,
        shared: Iterable[str] | None = None,
        report: str | None = None,
        project: Project | None = None,
        counterpart: tuple[str, str] | None = None,
    ) -> None:
        self._shared = None if shared is None else set(map(os.path.realpath, shared))
        self._report, self._project, self._counterpart = report and os.path.realpath(report), project, counterpart
        self._of_project = set(map(os.path.abspath, project.files if project else ()))
        self._listing = lru_cache(maxsize=64)(_by_stem)
        self._readers = cache(_readers_of_data)
        self._folders = [each for each in arguments or () if os.path.isdir(each)]
        self._folders += [project.folder or "."] if project and not arguments else []
        self._hidden: dict[str, None] = {}
        self._other_projects: dict[str, None] = {}
        self._look_for_projects = lru_cache(maxsize=64)(self._note_other_projects)
        self._unused: set[str] = set()
        if project and arguments is not None and not arguments:
            roots = list(self._roots_of(project))
        else:
            roots = [root for argument in arguments or () for root in self._expanded(argument)]
        self._roots = list(dict.fromkeys(roots))

    def _roots_of(self, project: Project) -> Iterator[str]:
        for path in project.models or [project.folder or "."]:
            if self._is_excluded(path):
                continue
            if os.path.isdir(path) or self.is_model(path) or is_spec(path) or path in project.named:
                yield from self._standing_for(path)
        for folder in project.folders:
            yield from self._lone_specs(folder)

    def _lone_specs(self, folder: str) -> Iterator[str]:
        """A model that is renamed leaves its properties behind."""
        paths = (os.path.join(folder, name) for names in self._listing(folder or ".").values() for name in names)
        for path in filter(is_spec, paths):
            if not (
                self._is_excluded(path) or self._shared is not None or any(map(self.is_model, self.namesakes(path)))
            ):
                yield path

    def _note_other_projects(self, folder: str) -> None:
        """Those of the working folder and above have been looked for."""
        here = Path.cwd()
        for each in (whole := Path(os.path.abspath(folder)), *whole.parents):
            if here.is_relative_to(each):
                break
            if path := project_file_in(os.path.relpath(each)):
                self._other_projects[path] = None

    def _in_project(self, path: str) -> str:
        if self._counterpart is None:
            return path
        folder, other = self._counterpart
        return os.path.join(other, os.path.relpath(path, folder))

    def is_model(self, path: str) -> bool:
        if self._is_data(path):
            return False
        if _looks_like_a_model(path):
            return True
        named = self._project and "input-format" in self._project.options(self._in_project(path))
        return bool(named) and not (is_spec(path) or os.path.isdir(path) or suffix_of(path) in CHAIN_COMPANIONS)

    def _is_data(self, path: str) -> bool:
        """A table that a model reads is no edge list, unless it has a specification that no other model could own."""
        if suffix_of(path) not in DATA_EXTENSIONS or not self.readers_of(path):
            return False
        suffixes = set(map(suffix_of, self.namesakes(path)))
        return ".dbn" in suffixes or suffixes.isdisjoint(SPEC_EXTENSIONS)

    def readers_of(self, path: str, folders: Iterable[str] = ()) -> list[str]:
        """The models that name a data file: those beside it, and those in these folders or in the ones searched."""
        places = [(os.path.dirname(path) or ".", False), *((each, True) for each in (*folders, *self._folders))]
        real = os.path.realpath(path)
        return list(dict.fromkeys(model for place in places for model in self._readers(*place).get(real, ())))

    def _is_the_projects(self, path: str) -> bool:
        """Links are not followed, since a link beside a model makes a shared specification that model's own."""
        return os.path.abspath(path) in self._of_project

    def _is_excluded(self, path: str) -> bool:
        if self._project is None:
            return False
        return self._project.excluded.has(self._in_project(path)) or self._is_the_projects(path)

    def __iter__(self) -> Iterator[Found]:
        seen = set()
        for root in self._roots:
            for path in self.walk(root) if os.path.isdir(root) else [root]:
                if len(self._roots) > 1:  # one root cannot name a model twice, and then memory stays flat
                    if os.path.abspath(path) in seen:
                        continue
                    seen.add(os.path.abspath(path))
                own = (spec for spec in self.namesakes(path) if is_spec(spec) and not self._is_the_projects(spec))
                self._look_for_projects(os.path.dirname(path))
                specs = sorted(own, key=lambda spec: suffix_of(spec) != ".ltl")
                if self._shared is not None and len(self._unused) < _MOST_COUNTED:
                    self._unused.update(spec for spec in specs if not self._is_shared(spec))
                yield Found(path, tuple(specs))

    @property
    def notes(self) -> Iterator[str]:
        """Complete once the search has run."""
        if self._hidden:
            yield f"hidden, so not searched unless named: {listing(self._hidden)}"
        if self._other_projects:
            yield f"not used, since a project file counts only from its own folder: {listing(self._other_projects)}"
        if self._unused:
            unused = counted(len(self._unused), "specification")
            if len(self._unused) >= _MOST_COUNTED:
                unused = f"at least {unused}"
            yield f"--spec and -f take the place of {unused} in the folders: {listing(sorted(self._unused), 3)}"

    def namesakes(self, path: str) -> list[str]:
        """The files that differ from a path only in their extension, and the path itself if it exists."""
        folder, name = os.path.split(path)
        try:
            names = self._listing(folder or ".").get(os.path.splitext(name)[0], [])
        except OSError:
            return []
        paths = [os.path.join(folder, each) for each in names]
        return [each for each in paths if not (self._report and os.path.realpath(each) == self._report)]

    def _expanded(self, argument: str) -> list[str]:
        """The models and folders that an argument names. If there is no model among them, that is an error at once."""
        if os.path.lexists(argument) or not any(sign in argument for sign in "*?["):
            paths = [argument]
        else:
            paths = [path for path in sorted(glob(argument, recursive=True)) if not self._is_excluded(path)]
            if self._report:
                paths = [path for path in paths if os.path.realpath(path).removesuffix(".partial") != self._report]
            paths = [path for path in paths if not self._is_data(path)]
            if "**" in argument:
                paths = [path for path in paths if self.is_model(path) or is_spec(path)]
        roots = [root for path in paths for root in self._standing_for(path)]
        candidates = (path for root in roots for path in (self.walk(root) if os.path.isdir(root) else [root]))
        if all(map(is_spec, candidates)) and not self._is_shared(argument):
            raise no_model(argument)
        return roots

    def _is_shared(self, path: str) -> bool:
        return bool(self._shared and os.path.realpath(path) in self._shared)

    def _standing_for(self, path: str) -> list[str]:
        """A specification, or the labels of a chain, stand for the models beside them."""
        if os.path.isdir(path) or not (is_spec(path) or suffix_of(path) in CHAIN_COMPANIONS):
            return [path]
        if models := list(filter(self.is_model, self.namesakes(path))):
            return models
        return [] if self._is_shared(path) else [path]

    def walk(self, folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
        """A folder that cannot be listed, or a broken link, is given as it is, and shows as an error."""
        real = os.path.realpath(folder)
        if real in above:  # a link back to a folder that is being searched
            return
        if not above and folder not in self._folders:
            self._folders.append(folder)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            yield folder
            return
        for name in names:
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(path)
            if self._is_excluded(path):
                continue
            if name.startswith("."):
                if name != ".git" and (is_folder or self.is_model(path) or is_spec(name)):
                    self._hidden[path] = None
            elif is_folder:
                yield from self.walk(path, (*above, real))
            elif is_spec(name) and self._shared is not None:
                if not self._is_shared(path) and len(self._unused) < _MOST_COUNTED:
                    self._unused.add(path)
            elif is_spec(name):
                if not any(map(self.is_model, self.namesakes(path))):
                    yield path
            elif self.is_model(path):
                if not (self._report and os.path.realpath(path) == self._report):
                    yield path
            elif not os.path.exists(path):
                yield path


def _readers_of_data(folder: str, deep: bool) -> dict[str, list[str]]:
    """For the real path of each data file, the models in a folder that name it."""
    readers: dict[str, list[str]] = {}
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if deep and not name.startswith(".")]
        for model in (
            os.path.normpath(os.path.join(root, name)) for name in sorted(names) if suffix_of(name) == ".dbn"
        ):
            for path in data_files(model):
                readers.setdefault(os.path.realpath(path), []).append(model)
    return readers


def _by_stem(folder: str) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder)):
        names.setdefault(os.path.splitext(name)[0], []).append(name)
    return names
