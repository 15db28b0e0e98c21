"""Expanding names, globs and sets into references to a model's variables."""

import re
from fnmatch import filter as matching
from functools import partial

from lark import Token

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, read_name, spell
from dbncheck.base.parsing import position_of, read_token
from dbncheck.base.source import Source
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import listing, nearest, shorten
from dbncheck.model.formulas.binding import FormulaBinder
from dbncheck.model.formulas.expressions import Expression, quantities_in
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.template import Model
from dbncheck.spec.spans import FOREVER, NOW, Span
from dbncheck.spec.subscripts import read_span

References = dict[tuple[str, Span], None]  # an ordered set
NO_TIME = "if it is dynamic, its time convention was not recognised: see `dbncheck info`, and --time-pattern"


class SetBinder:
    """Knows the named sets, and the file that is being read."""

    def __init__(self, model: Model) -> None:
        self.model, self.source = model, Source("")
        self.sets: dict[str, References] = {}
        self._expanded = 0
        # A `let` adds to these. Another tool's file may have a parameter for the value of a variable.
        self.numbers = {name: each for name, each in model.parameters.items() if name not in model.states}
        self.bits: dict[str, Expression] = {}  # the formulas that are `0` or `1`, and so numbers too

    def error(self, place: Token | Syntax, message: str, hint: str) -> InputError:
        token = place if isinstance(place, Token) else place.first_token()
        return position_of(token, self.source).error(message, hint)

    def expand(self, syntax: Syntax | Token, depth: int = 0, open_ended: bool = False) -> References:
        if depth > limits.NESTING:
            raise self.error(syntax, f"sets are nested deeper than the limit of {limits.NESTING}", "flatten them")
        if isinstance(syntax, Token):
            found = self._plain_names(syntax) if syntax.type == "PLAIN_NAMES" else self._pattern(syntax)
        elif syntax.rule == "term":
            found = self._subscripted(self.expand(syntax.parts[0], depth, open_ended), syntax.parts[1], open_ended)
        elif syntax.rule == "braces":
            found, (_, inside) = {}, syntax.parts
            if inside:
                for member in inside.parts:
                    found |= self.expand(member, depth + 1, open_ended)
        elif syntax.rule == "difference":
            found = self._difference(syntax, depth + 1)
        else:
            hint = "that is an event, which can stand in `prob`, `wait` and `longrun`, or after the bar of a number"
            raise self.error(syntax, "a state cannot be fixed here", hint)
        self._expanded += len(found) if isinstance(syntax, Token) else 0
        if self._expanded > limits.REFERENCES:
            message = f"the sets expand to more references than the limit of {limits.REFERENCES:,}"
            raise self.error(syntax, message, "split the specification")
        return found

    def _references(self, names: list[str]) -> References:
        static = self.model.is_static
        return {(name, FOREVER if name in static else NOW): None for name in names}

    def _plain_names(self, token: Token) -> References:
        names = token.split(", ")
        if all(map(self.model.states.__contains__, names)):
            return self._references(names)
        found: References = {}
        column = token.column or 1
        for name in names:
            found |= self._pattern(Token("PATTERN", name, line=token.line, column=column))
            column += len(name) + 2
        return found

    def _pattern(self, token: Token) -> References:
        model = self.model
        if token[0] == "@":
            if token == "@observed":
                hint = "write it by itself on either side of the bar in `prob`, or after the bar in `indep` or `mi`"
                raise self.error(token, "`@observed` is an event, and cannot stand here", hint)
            return self._references(self._built_in(token))
        if token[0] != '"' and ("*" in token or "?" in token):
            if not (names := matching(model.states, normal(token))):
                raise self.error(token, f"`{shorten(token)}` matches no variable", nearest(token, model.states))
            return self._references(names)
        name = read_token(token, self.source, read_name)
        if name in model.states:
            return self._references([name])
        if name not in self.sets:
            raise self.error(token, f"unknown variable `{shorten(name)}`", nearest(name, [*model.states, *self.sets]))
        return self.sets[name]

    def _built_in(self, token: Token) -> list[str]:
        model = self.model
        utilities = list(filter(model.is_utility, model.states))
        sets = {"@static": list(model.static), "@decisions": list(model.decisions), "@utilities": utilities}
        if token not in sets:
            raise self.error(token, f"unknown set `{shorten(token)}`", f"the built-in ones are {listing(sets)}")
        return sets[token]

    def worked_out(self, subscript: Token) -> Token:
        """A subscript or an operator's bounds, with a whole number in the place of each end that names a parameter."""
        if not re.search(r"[^\W\dt]", subscript) and "t" not in self.numbers:
            return subscript
        numbers = {name: bit for name, bit in self.bits.items() if name not in ("t", "T")} | self.numbers
        words = set(re.findall(r"\w+", subscript)).intersection(numbers) - {"to"}
        if not words:
            return subscript
        if not words.isdisjoint("tT") and subscript.type == "SUBSCRIPT" and re.search(r"\bt\b", subscript):
            raise self.error(subscript, "`t` could be the time or the number of that name", "rename the number")
        constants = {name: numbers[name] for name in words if not quantities_in(numbers[name])}
        binder = FormulaBinder(self.source, {}, parameters=constants)

        def end_text(end: str) -> str:
            if words.isdisjoint(re.findall(r"\w+", end)):
                return end
            moving = re.fullmatch(r"\s*+t\s*+([-+].*+)", end)
            return f"t{binder.whole('0' + moving[1], Scope()):+}" if moving else str(binder.whole(end, Scope()))

        try:
            text = "".join(map(end_text, re.split(r"(\.\.|:|\bto\b)", subscript[1:-1])))
        except InputError as fault:
            raise self.error(subscript, fault.message, fault.hint) from None
        return subscript.update(value=f"[{text}]")

    def span(self, subscript: Token | None, last_slice: int = limits.OFFSET, open_ended: bool = False) -> Span:
        if subscript is None:
            return NOW
        span: Span = read_token(
            self.worked_out(subscript), self.source, partial(read_span, last_slice=last_slice, open_ended=open_ended)
        )
        if not self.model.dynamic:
            raise self.error(subscript, "a subscript, but the model is a plain network, which has no time", NO_TIME)
        return span

    def _subscripted(self, references: References, subscript: Token | None, open_ended: bool) -> References:
        if subscript is None:
            return references
        span = self.span(subscript, open_ended=open_ended)
        if any(old not in (NOW, FOREVER) for _, old in references):
            raise self.error(subscript, "a member of this set already has a subscript", "keep only one of the two")
        return {(name, span if old == NOW else old): None for name, old in references}

    def _difference(self, syntax: Syntax, depth: int) -> References:
        whole, removed = (self.expand(part, depth) for part in syntax.parts)
        names = {name for name, _ in whole}
        for name, span in removed:
            if name in names and (name, span) not in whole:
                message = f"`except` cannot remove `{spell(name)}{span}`: the set has it with another subscript"
                raise self.error(syntax.parts[1], message, f"subscript the result: {{* except {spell(name)}}}[0..t]")
        return {reference: None for reference in whole if reference not in removed}
