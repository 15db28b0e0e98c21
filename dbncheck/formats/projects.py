"""A project file: the models of a repository, what they share, and how each is read."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from glob import iglob
from pathlib import Path
from typing import Any, NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import File, Source, read_file
from dbncheck.base.text import nearest, shorten
from dbncheck.formats.registry import FORMATS
from dbncheck.model.links import EQUIVALENCE_CLASSES
from dbncheck.model.overrides import interventions, parameter_texts, variations

Options = dict[str, Any]  # by their names on the command line
_NAMES = "dbncheck.toml", "pyproject.toml"
_OUR_TABLE = rb"""(?m)^[^\w#\n]*+(?:tool["']?\s*\.\s*["']?dbncheck\b|dbncheck["']?\s*(?:\.\s*\w|=\s*\{))"""
_LISTS = ("models", "exclude", "specs", "files", "do", "vary", "set", "ignore")
_FLAGS = ("distinct-names", "decisions-as-drawn")
_CHOICES = {"input-format": tuple(FORMATS), "equivalence-class": EQUIVALENCE_CLASSES}
_FOR_FILES = ("columns", "time-pattern", "do", "vary", "set", "ignore", *_FLAGS, *_CHOICES)
_OVERRIDES: dict[str, Callable[[list[str]], object]] = {"do": interventions, "vary": variations, "set": parameter_texts}
_AT_THE_TOP = ("models", "exclude", "specs", "baseline", "override")


class Paths(frozenset[str]):
    """Absolute paths. A folder stands for all that is in it."""

    def has(self, path: str) -> bool:
        """As it is named, wherever a link leads."""
        whole = Path(os.path.abspath(path))
        return bool(self) and any(str(each) in self for each in (whole, *whole.parents))

    def reaches(self, path: str) -> bool:
        return bool(self) and (self.has(path) or self.has(os.path.realpath(path)))


class Override(NamedTuple):
    files: Paths
    options: Options


class Project:
    """Its paths are relative to the working folder. `models` is empty if the file names none."""

    def __init__(self, source: Source, table: Options) -> None:
        self._source, self.file, self.folder = source, source.name, os.path.dirname(source.name)
        table = self._checked(table, _AT_THE_TOP + _FOR_FILES)
        self.models = list(self._matches(table.get("models", ())))
        self.named = {self._path(pattern) for pattern in table.get("models", ())}  # not through a glob
        self._members, self.excluded = _absolute(self.models), _absolute(self._matches(table.get("exclude", ())))
        self.specs: tuple[File, ...] = tuple(
            read_file(each, limits.SPEC_BYTES) for each in self._matches(table.get("specs", ()))
        )
        self.baseline: str | None = self._path(table["baseline"]) if "baseline" in table else None
        self._defaults = {key: value for key, value in table.items() if key in _FOR_FILES}
        self._overrides = list(map(self._override, table.get("override", ())))

    @property
    def files(self) -> list[str]:
        """Those on which all its models rest."""
        return [self.file, *(spec.name for spec in self.specs), *filter(None, [self.baseline])]

    def includes(self, path: str) -> bool:
        """Whether it is one of the project's models, if it is a model."""
        within = self._members if self.models else _absolute([self.folder or "."])
        return within.reaches(path) and not self.excluded.has(path)

    @cached_property
    def folders(self) -> list[str]:
        """Those from which single files are taken as models."""
        return sorted({os.path.dirname(path) for path in self.models if not os.path.isdir(path)})

    def options(self, path: str) -> Options:
        """A later override wins, but rules that are ignored add up, and so do the parameters that are set."""
        found = dict(self._defaults)
        for files, options in self._overrides:
            if files.reaches(path):
                values = parameter_texts(found.get("set", ())) | parameter_texts(options.get("set", ()))
                found |= options | {"ignore": [*found.get("ignore", ()), *options.get("ignore", ())]}
                found["set"] = [f"{name}={text}" for name, text in values.items()]
        return found

    def _override(self, table: Options) -> Override:
        table = self._checked(table, ("files", *_FOR_FILES))
        if not table.get("files"):
            raise self._error("override", "this override names no files", 'add `files = ["models/*.csv"]`')
        return Override(_absolute(self._matches(table.pop("files"))), table)

    def _path(self, written: str) -> str:
        return os.path.normpath(os.path.join(self.folder, written))

    def _matches(self, patterns: Iterable[str]) -> Iterator[str]:
        for pattern in patterns:
            found = (
                [pattern]
                if pattern and os.path.exists(self._path(pattern))
                else sorted(iglob(pattern, root_dir=self.folder or ".", recursive=True))
            )
            if not found:
                hint = "correct it or remove it; paths are relative to this file, and `**/` stands for any folders"
                raise self._error(pattern, f"`{shorten(pattern)}` matches nothing", hint)
            yield from map(self._path, found)

    def _checked(self, table: Options, keys: tuple[str, ...]) -> Options:
        checked: Options = {}
        for written, value in table.items():
            key = written.replace("_", "-")
            if key not in keys or key in checked:
                message = f"`{written}` is given twice" if key in checked else f"unknown key `{shorten(written)}`"
                raise self._error(written, message, nearest(key, keys))
            try:
                checked[key] = _value(key, value)
            except InputError as fault:
                raise self._error(written, fault.message, fault.hint) from None
        return checked

    def _error(self, word: str, message: str, hint: str) -> InputError:
        text = self._source.text
        found = re.compile(rf"(?m)^[^#\n]*?(?<![\w/*.-])({re.escape(word)})(?![\w/*-])").search(
            text, max(0, text.find("[tool.dbncheck"))
        )
        return self._source.at(found.start(1) if found else 0).error(message, hint)


def _absolute(paths: Iterable[str]) -> Paths:
    return Paths(map(os.path.abspath, paths))


def _value(key: str, value: Any) -> Any:
    if "\\x00" in repr(value):
        raise InputError(f"`{key}` has a NUL character", "remove it")
    if key == "override":
        if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
            raise InputError("`override` is a list of tables", "head each with `[[override]]`")
    elif key in _FLAGS:
        if not isinstance(value, bool):
            raise InputError(f"`{key}` is a flag", "write true or false, with no quotes")
    elif key == "set" and isinstance(value, dict):
        value = [f"{name}={text}" for name, text in parameter_texts(value).items()]
    elif key in _LISTS or (key == "columns" and isinstance(value, list)):
        value = [value] if isinstance(value, str) else value
        if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise InputError(f"`{key}` is a list of texts", f'write `{key} = ["one", "other"]`')
        if key == "columns":
            return ",".join(value)
        if key in _OVERRIDES:
            _OVERRIDES[key](value)
    elif not isinstance(value, str):
        raise InputError(f"`{key}` is a text", "put it in quotes")
    elif key in _CHOICES and value not in _CHOICES[key]:
        raise InputError(f"`{shorten(value)}` is no {key}", f"use one of {', '.join(_CHOICES[key])}")
    return value


def find_project() -> Project | None:
    """The nearest one, from the working folder upwards."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        paths = [os.path.relpath(folder / name) for name in _NAMES]
        found = [
            project
            for path in filter(os.path.isfile, paths)
            if (project := read_project(read_file(path, limits.SPEC_BYTES)))
        ]
        if len(found) > 1:
            raise InputError(f"there is also a [tool.dbncheck] in {paths[1]}", "keep one of the two", paths[0], 1)
        if found:
            return found[0]
    return None


def project_file_in(folder: str) -> str | None:
    """Without reading more of it than tells that."""
    for name in _NAMES:
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(path) and _may_be_ours(read_file(path, limits.SPEC_BYTES)):
            return path
    return None


def _may_be_ours(file: File) -> bool:
    """A pyproject.toml with no table of ours is some other tool's business, even if it is broken."""
    return os.path.basename(file.name) == _NAMES[0] or bool(re.search(_OUR_TABLE, file.data))


def read_project(file: File) -> Project | None:
    if not _may_be_ours(file):
        return None
    import tomllib

    source = file.decode()
    try:
        table = tomllib.loads(source.text)
    except (ValueError, RecursionError) as fault:
        message, _, place = str(fault).partition(" (at ")
        line = re.search(r"line (\d+)", place)
        raise source.error(
            f"this is not TOML: {message}", "correct it", int(line[1]) if line else len(source.lines)
        ) from None
    if os.path.basename(file.name) != _NAMES[0]:
        tools = table.get("tool")
        if not (isinstance(tools, dict) and isinstance(tools.get("dbncheck"), dict)):
            return None
        table = tools["dbncheck"]
    return Project(source, table)
