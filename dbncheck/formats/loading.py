"""From a file to a model, with all that the user said about it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from dbncheck.base.source import File
from dbncheck.formats.projects import Project
from dbncheck.formats.registry import read_model, read_model_file
from dbncheck.formats.slices.network import Reading
from dbncheck.model.numbers import spell_number
from dbncheck.model.overrides import interventions, parameter_texts, variations
from dbncheck.model.template import Model, SharedSpecs


class Loader(NamedTuple):
    """The options of `load`. Once it is `settled` for one file, it can be sent to a worker."""

    reading: Reading = Reading()
    do: Mapping[str, str | None] | None = None
    decisions_as_drawn: bool = False
    vary: tuple[str, ...] = ()
    project: Project | None = None
    shared: SharedSpecs = SharedSpecs()

    def settled(self, path: str, *, as_written: bool = False) -> Loader:
        """With the project's options for this file, wherever none were given.

        To see the file `as_written`, that leaves out those which change the model.
        """
        if self.project is None:
            return self
        own, given = self.project.options(path), self.reading
        if as_written:
            own = own | {"do": (), "vary": (), "set": ()}
        reading = Reading(
            format=given.format or own.get("input-format"),
            columns=given.columns or own.get("columns"),
            time_pattern=given.time_pattern or own.get("time-pattern"),
            distinct_names=given.distinct_names or own.get("distinct-names", False),
            equivalence_class=given.equivalence_class or own.get("equivalence-class"),
            parameters=tuple((parameter_texts(own.get("set", ())) | dict(given.parameters)).items()),
        )
        overruled = variations(self.vary)
        vary = [amount for amount in own.get("vary", ()) if overruled.keys().isdisjoint([None, *variations(amount)])]
        return Loader(
            reading,
            do=interventions(own.get("do", ())) | dict(self.do or {}),
            decisions_as_drawn=self.decisions_as_drawn or own.get("decisions-as-drawn", False),
            vary=(*vary, *self.vary),
            shared=SharedSpecs(self.project.specs, self.project.includes(path)),
        )

    @property
    def changes(self) -> list[str]:
        """The options that make the model another than its file's, in one spelling and order."""
        found = [f"--do {name}" + ("" if state is None else f"={state}") for name, state in (self.do or {}).items()]
        found += [
            f"--vary {f'{name}=' if name else ''}{spell_number(100 * fraction)}%"
            for name, fraction in variations(self.vary).items()
        ]
        found += [f"--set {name}={''.join(text.split())}" for name, text in self.reading.parameters]
        if self.reading.equivalence_class:
            found.append(f"--equivalence-class {self.reading.equivalence_class}")
        return sorted(found)

    def read(self, file: File) -> Model:
        model = read_model(file, self.reading)
        if self.vary:
            model = model.vary(self.vary)
        if self.do:
            model = model.do(self.do)
        if self.decisions_as_drawn and model.decisions:
            model = replace(model, decisions_as_drawn=True)
        return replace(model, shared=self.shared) if self.shared.files else model

    def load(self, path: str | os.PathLike[str]) -> Model:
        return self.settled(os.fspath(path)).read(read_model_file(path))
