"""The blocks of a `.dbn` model: edges, tables and formulas."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from lark import Token

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.formats.dbn.rows import read_rows, read_total
from dbncheck.formats.dbn.syntax import Mention
from dbncheck.formats.graphs.marks import Link, add_link, forward_in_time
from dbncheck.model.builder import Builder
from dbncheck.model.formulas.binding import CONDITIONS, FormulaBinder
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.formulas.scopes import Abbreviation, Scope
from dbncheck.model.formulas.timing import Timing
from dbncheck.model.tables import Table
from dbncheck.model.template import Model

_PLAIN_MENTION = re.compile(r"(\w+)(')?")
_LOOP_NOTE = " (with "


def within_loop(fault: InputError, scope: Scope) -> InputError:
    """The error, with the values of the loops that it arose in."""
    if scope.loops and not (_LOOP_NOTE in fault.message and fault.message.endswith(")")):
        fault.message += f"{_LOOP_NOTE}{scope.text})"
    return fault


class BlockReader:
    def __init__(self, builder: Builder, binder: FormulaBinder) -> None:
        self._builder, self._binder = builder, binder
        self._parentless: dict[str, Token] = {}  # said to be so in slice 0, by `-> B`
        self._block, self._scope = "", Scope()
        self._for_slice_0: dict[tuple[str, int], Table] = {}  # the tables of `slice`, by their place in the text

    def read(self, blocks: Sequence[tuple[Syntax, Scope]]) -> Model:
        """A `slice` block is read for the step and for slice 0, unless slice 0 copies the step anyway."""
        builder = self._builder
        kinds = [block.parts[0].lower() for block, _ in blocks]
        builder.has_step = "step" in kinds
        builder.has_initial = "initial" in kinds or (bool(kinds) and not builder.has_step)
        for (block, scope), kind in zip(blocks, kinds, strict=True):
            self._block = kind
            for initial in (False, True):
                if self._block == "slice" and (builder.has_initial if initial else builder.has_step):
                    self._statements(block.parts[1:], scope, initial)
            if self._block != "slice":
                self._statements(block.parts[1:], scope, self._block == "initial")
        return self._built()

    def _built(self) -> Model:
        model = self._builder.build()
        for edge in model.initial if self._parentless else ():
            if token := self._parentless.get(edge.child):
                message = f"this says that `{edge.child}` has no parents in slice 0, but it has `{edge.parent}`"
                raise self._binder.error(token, message, "remove one of the two statements")
        if not (cut := model.cut_in_slice_0):
            return model
        mentioned = {end for edge in model.edges_of_slice(0) for end in edge.ends} | self._parentless.keys()
        return replace(model, omitted_from_initial=tuple(name for name in cut if name not in mentioned))

    def _statements(self, statements: Sequence[Any], scope: Scope, initial: bool) -> None:
        lets, loop = [], scope.text
        try:
            for statement in statements:
                self._scope, self._builder.loop = scope, loop
                if isinstance(statement, Token):
                    self._plain_edges(statement, initial)
                elif statement.rule == "let":
                    token, syntax = statement.parts
                    lets.append(Abbreviation(syntax, scope))
                    scope = scope._replace(lets={**scope.lets, self._binder.new_name(token, scope): lets[-1]})
                    self._binder.refuse_double_slash(syntax, scope)
                elif statement.rule == "repeated":
                    for inner in self._binder.passes(statement.parts[0], scope):
                        self._statements(statement.parts[1:], inner, initial)
                else:
                    _READERS[statement.rule](self, initial, *statement.parts)
            for let in reversed(lets):
                self._check_if_unused(let)
        except InputError as fault:
            raise within_loop(fault, scope) from None

    def _check_if_unused(self, let: Abbreviation) -> None:
        """It must have some meaning. One that a loop makes may be meant for only some of its passes."""
        if let.meanings or let.scope.loops:
            return
        brackets = any(token.type == "SUBSCRIPT" for token in let.syntax.tokens())
        scope, binder = let.scope._replace(timing=Timing(self._block, brackets)), self._binder
        is_condition = let.syntax.rule in CONDITIONS
        reading = binder.condition if is_condition else partial(binder.outcome, name=None)
        try:
            binder.bound(reading, let.syntax, scope)
        except InputError:
            with suppress(InputError):
                binder.bound(binder.condition, let.syntax, scope)
                return
            raise

    def _plain_edges(self, run: Token, initial: bool) -> None:
        """Lines of the form `A, B' -> C'`; the grammar says what this saves. A doubtful one takes the general way."""
        builder = self._builder
        for line, text in enumerate(run.splitlines(), run.line or 1):
            *parents, (child, is_new) = _PLAIN_MENTION.findall(text)
            if initial and "'" not in text:
                for parent, _ in parents:
                    builder.initial(parent, child, line=line)
            elif self._block == "step" and is_new and not (builder.statics and self._primes_a_static(text)):
                for parent, primed in parents:
                    builder.step(parent, child, 0 if primed else 1, line=line)
            else:
                start = (run.column or 1) if line == run.line else 1
                *sources, target = (
                    Mention(Token("NAME", found[1], line=line, column=start + found.start()), found[2])
                    for found in _PLAIN_MENTION.finditer(text)
                )
                self._edges(initial, sources, "->", [target])

    def _primes_a_static(self, text: str) -> bool:
        return any(primed and name in self._builder.statics for name, primed in _PLAIN_MENTION.findall(text))

    def _edges(self, initial: bool, parents: list[Mention] | None, arrow: str, children: list[Mention]) -> None:
        if len(parents or ()) * len(children) > limits.EDGES:
            raise self._binder.error(
                children[0].token, f"more edges than the limit of {limits.EDGES:,}", "split the model"
            )
        if self._block == "step" and any(map(self._slice_number, children)):
            self._early_edges(parents or [], arrow, children)
            return
        if not parents and self._block == "slice" and arrow == "->":
            self._lags(children)
            return
        if not parents and initial and arrow == "->":
            for child, (name, _) in zip(children, self._lags(children), strict=True):
                self._parentless[name] = child.token
            return
        if not parents:
            hint = "name one; only a node of `initial` or of a numbered slice may have none, as in `-> A` or `-> A[1]`"
            raise self._binder.error(children[0].token, "this edge has no parent", hint)
        hidden, line = arrow == "<->", parents[0].token.line
        lagged = self._lags(parents + children)
        targets = list(zip(children, lagged[len(parents) :], strict=True))
        for (parent, lag), (mention, (child, child_lag)) in product(lagged[: len(parents)], targets):
            if initial:
                self._builder.initial(parent, child, bidirected=hidden, line=line)
            elif not child_lag:
                self._builder.step(parent, child, lag, bidirected=hidden, line=line)
            elif hidden and not lag:
                self._builder.step(child, parent, child_lag, bidirected=True, line=line)
            else:
                raise self._not_new(mention, child)

    def _links(self, initial: bool, ones: list[Mention], mark: str, others: list[Mention]) -> None:
        if len(ones) * len(others) > limits.EDGES:
            raise self._binder.error(
                others[0].token, f"more links than the limit of {limits.EDGES:,}", "split the model"
            )
        lagged, token = self._lags(ones + others), ones[0].token
        for (one, lag), (other, other_lag) in product(lagged[: len(ones)], lagged[len(ones) :]):
            if lag and other_lag:
                raise self._not_new(others[0], other)
            for link in forward_in_time(
                self._binder.source, [Link(one, other, lag - other_lag, token.line, str(mark))]
            ):
                add_link(self._builder, link, None if initial else link.lag)

    def _early_edges(self, parents: list[Mention], arrow: str, children: list[Mention]) -> None:
        if arrow == "<->":
            hint = "declare the cause as a variable, and give it edges into that slice"
            raise self._binder.error(children[0].token, "a numbered slice cannot have a hidden cause of its own", hint)
        for child in children:
            time = self._slice_number(child)
            if not time:
                hint = "give each child a slice from 1 on, or give this one a statement of its own"
                raise self._binder.error(child.token, "this statement mixes numbered slices with others", hint)
            (name, _), *lagged = self._lags([child, *parents], time)
            self._builder.early(name, time, lagged, line=child.token.line)

    def _table(self, initial: bool, child: Mention, parents: list[Mention] | None, rows: Token) -> None:
        builder, now = self._builder, self._slice_number(child)
        _, *lagged = self._lags([child, *(parents or [])], now)
        name, states = self._child(child, now), [(parent, builder.states[parent]) for parent, _ in lagged]
        read = partial(read_rows, self._binder, self._scope, rows, states)
        total = None if builder.states[name] or any(own for _, own in states) else read_total(rows)
        self._define(initial, child, name, lagged, total or read)
        builder.table_of(name, 0 if initial else now).may_have_formulas = True

    def _assignment(self, initial: bool, child: Mention, syntax: Syntax) -> None:
        binder, now = self._binder, self._slice_number(child)
        name, states = self._child(child, now), self._builder.states
        scope = self._scope._replace(timing=Timing(self._block, child.bracketed, now))
        formula = binder.bound(partial(binder.outcome, name=name) if states[name] else binder.number, syntax, scope)
        binder.refuse_double_slash(syntax, scope)
        if (name, 0) in formula.parents:
            hint = "narrow any glob that matches it; in `step`, a name with no prime is the slice before"
            raise binder.error(child.token, f"the formula of `{name}` names that very node", hint)
        for parent, lag in formula.parents:
            if not states[parent] and (states[name] or lag):
                hint = "only a utility may name one, in its own slice; `mean` sums a utility over time"
                raise binder.error(child.token, f"the formula of `{name}` names the utility `{parent}`", hint)
        self._define(initial, child, name, formula.parents, formula)

    def _define(self, initial: bool, child: Mention, name: str, parents: Sequence[Parent], rows: Any) -> None:
        """In `slice`, one table serves slice 0 and the step."""
        builder, key = self._builder, (name, id(child))
        if initial and key in self._for_slice_0:
            builder.require_no_table(name, 0, child.token.line)
            builder.use(self._for_slice_0.pop(key), time=0)
            return
        builder.table(name, parents, rows, time=0 if initial else self._slice_number(child), line=child.token.line)
        if self._block == "slice" and not initial:
            self._for_slice_0[key] = builder.table_of(name, None)

    def _child(self, child: Mention, now: int | None) -> str:
        [(name, lag)] = self._lags([child], now)
        if lag:
            raise self._not_new(child, name)
        if name in self._builder.decisions:
            hint = f"draw what it sees, as in `A -> {child.token}{child.mark or ''}`, or declare it with `variables`"
            raise self._binder.error(child.token, f"`{name}` is a decision, whose table is left open", hint)
        return name

    def _not_new(self, mention: Mention, name: str) -> InputError:
        target = f"{mention.token}[t]" if mention.mark else f"{mention.token}'"
        message = f"in `step`, `{name}` must be in the new slice here"
        return self._binder.error(mention.token, message, f"write `{target}`")

    def _whole(self, text: str) -> int:
        return self._binder.whole(text, self._scope)

    def _slice_number(self, mention: Mention) -> int | None:
        """The early slice that a subscript such as `[2]` names."""
        if self._block != "step" or not mention.bracketed or re.match(r"\[\s*+[tT]\b", mention.mark):
            return None
        try:
            return max(0, self._whole(mention.mark[1:-1].strip())) or None
        except InputError as fault:
            raise self._binder.placed(mention.token, fault) from None

    def _lags(self, mentions: list[Mention], now: int | None = None) -> list[Parent]:
        """`now` is the slice of a statement whose subscripts are slice numbers."""
        binder, builder = self._binder, self._builder
        timing, lagged = Timing(self._block, any(mention.bracketed for mention in mentions), now), []
        for token, mark in mentions:
            name = binder.name(token, self._scope)
            if name not in builder.states:
                raise binder.error(token, f"unknown variable `{shorten(name)}`", nearest(name, builder.states))
            try:
                lagged.append((name, timing.lag(token, mark, name in builder.statics, self._whole)))
            except InputError as fault:
                raise binder.placed(mark if isinstance(mark, Token) and mark[0] == "[" else token, fault) from None
        return lagged


_READERS: dict[str, Callable[..., None]] = {
    "edges": BlockReader._edges,
    "links": BlockReader._links,
    "table": BlockReader._table,
    "assignment": BlockReader._assignment,
}
