"""Reading `.dbn`, the project's own model language: its parameters, data and variables, and then its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from lark import Token

from dbncheck.base.errors import InputError
from dbncheck.base.names import normal
from dbncheck.base.source import File, Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import shorten
from dbncheck.formats.dbn.blocks import BlockReader, within_loop
from dbncheck.formats.dbn.data import DATA_EXTENSIONS, data_path, inline_data, read_data
from dbncheck.formats.dbn.syntax import parse_dbn
from dbncheck.formats.slices.network import Reading
from dbncheck.model.builder import BINARY, Builder
from dbncheck.model.formulas.binding import FormulaBinder
from dbncheck.model.formulas.data import Data
from dbncheck.model.formulas.expressions import expression
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.formulas.syntax import parse_formula
from dbncheck.model.template import Model


def read_dbn(file: File, reading: Reading) -> Model:
    source, items = parse_dbn(file)
    declarations = _Declarations(file, source, dict(reading.parameters))
    declarations.read(items, Scope())
    binder = declarations.binder
    model = BlockReader(declarations.builder, binder).read(declarations.blocks)
    if model.decisions or binder.parameters:
        return replace(
            model,
            decisions_as_drawn=bool(model.decisions),
            parameters=binder.parameters,
            shaping=frozenset(binder.shaping),
        )
    return model


class _Declarations:
    """`given` has the texts that take the place of some parameters' definitions."""

    def __init__(self, file: File, source: Source, given: dict[str, str]) -> None:
        self._file, self._source, self._given = file, source, given
        self.builder = Builder(source)
        self.binder = FormulaBinder(source, self.builder.states, self.builder.statics)
        self.blocks: list[tuple[Syntax, Scope]] = []

    def read(self, items: Sequence[Syntax], scope: Scope) -> None:
        for item in items:
            match item.rule:
                case "block":
                    self.blocks.append((item, scope))
                case "repeated_items":
                    for inner in self.binder.passes(item.parts[0], scope):
                        try:
                            self.read(item.parts[1:], inner)
                        except InputError as fault:
                            raise within_loop(fault, inner) from None
                case "declaration":
                    self._declaration(scope, *item.parts)
                case "data":
                    name = self.binder.new_name(item.parts[0], scope)
                    self.binder.data[name] = self._data(name, item.parts[1])
                case _:
                    for each in item.parts:
                        self._parameter(scope, *each.parts)

    def _parameter(self, scope: Scope, token: Token, written: Syntax) -> None:
        binder = self.binder
        name = binder.new_name(token, scope)
        definition = binder.definition(name, written, scope)
        binder.refuse_double_slash(written, scope)
        if name in self._given:
            try:
                definition = binder.definition(name, parse_formula(self._given[name]), scope)
            except InputError as fault:
                raise binder.error(
                    token, f"in the value that is set for `{name}`: {fault.message}", fault.hint
                ) from None
        binder.parameters[name] = expression("parameter", [definition], name)

    def _data(self, name: str, written: Token) -> Data:
        if written.type == "ROWS":
            return inline_data(name, self._source.name, str(written), written.line or 1)
        path = data_path(self._file.name, written)
        for file in self._file.companions:
            if file.name == path:
                return read_data(name, file)
        hint = f"name a {', '.join(DATA_EXTENSIONS)} file by its path from the model's folder; move both together"
        raise self.binder.error(written, f"there is no data file {shorten(path, 200)}", hint)

    def _declaration(self, scope: Scope, keyword: Token, *declared: Any) -> None:
        kinds, binder = keyword.lower().split(), self.binder
        for name, states, line in self._declared(declared, scope):
            if name in binder.parameters or name in binder.data or name in scope.loops:
                binder.require_unused(Token("NAME", name, line=line), name, scope)
            self.builder.variable(name, states, static="static" in kinds, line=line)
            if "decision" in kinds:
                self.builder.decisions.append(normal(name))
            if "terminal" in kinds:
                self.builder.terminals.append(name)

    def _declared(self, declared: tuple[Any, ...], scope: Scope) -> Iterator[tuple[str, Sequence[str], int | None]]:
        for item in declared:
            if isinstance(item, Token):  # a run of plain names
                for line, text in enumerate(item.splitlines(), item.line or 1):
                    yield from ((name, BINARY, line) for name in re.findall(r"\w+", text))
            else:
                name, states = item
                yield (
                    self.binder.name(name, scope),
                    BINARY if states is None else self._states(states, scope),
                    name.line,
                )

    def _states(self, written: list[Token], scope: Scope) -> Sequence[str]:
        if not written or written[0].type != "RANGE":
            return [self.binder.name(token, scope) for token in written]
        try:
            syntax = parse_formula(written[0])
            if syntax.rule != "span" or not (numbers := self.binder.span(syntax, scope)):
                raise InputError("this is no range of states", "write one such as {0..40}, with the lower end first")
            self.binder.count_states(numbers.stop - numbers.start)
        except InputError as fault:
            raise self.binder.placed(written[0], fault) from None
        return list(map(str, numbers))
