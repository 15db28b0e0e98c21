"""Giving a parsed atom its meaning on one model."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

from lark import Token

from dbncheck.base.names import spell
from dbncheck.base.parsing import position_of
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import counted
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, Side, grouped
from dbncheck.spec.event_binding import EventBinder
from dbncheck.spec.guards import check_atom
from dbncheck.spec.kinds import DSEP, kind_named
from dbncheck.spec.operators import operator_of
from dbncheck.spec.sets import References
from dbncheck.spec.spans import FOREVER, NO_END, Span

QUOTED = r'"(?>[^"\\]|\\.)*+"'
_LETTER = r"[\w\u0300-\u1fff]"  # with the combining marks, which `\w` lacks
# Group 1 is a name or a glob. A subscript or a state is matched too, so that it is passed over.
NAMES = rf"\[[^\]]*+\]|=\s*(?:{_LETTER}+|{QUOTED}|\{{[^}}]*+\}})|({QUOTED}|(?:{_LETTER}|[*?@])+)"
_ALL_SLICES = Span(0, NO_END, False, False)


class AtomBinder(EventBinder):
    def __init__(self, model: Model, *, quantities: bool = False) -> None:
        """With `quantities`, a number needs no comparison: it is to be shown, not judged."""
        super().__init__(model)
        self.shows_numbers = quantities
        self.member: tuple[str, str] | None = None  # inside a `for`: its name, and the text that stands for it

    def text(self, start: int, end: int) -> str:
        """Source text on one line, without comments, and with the member of a `for` filled in."""
        text = self.source.text[start:end]
        if re.search(r"[#/\n\t]|  ", text):
            text = re.sub(rf"({QUOTED})|(?>\s|(?:#|//)[^\n]*+)++", lambda found: found[1] or " ", text)
        if self.member:
            name, member = self.member
            text = re.sub(NAMES, lambda found: member if found[1] == name else found[0], text)
        return text.strip()

    def atom(self, syntax: Syntax) -> Atom:
        """A call, or the textbook's notation."""
        if syntax.rule == "call":
            return self._call(syntax)
        opening, left, right, _, given, closing = syntax.parts
        sides = (self.side(side.parts if side else []) for side in (left, right, given))
        text = self.text(opening.start_pos, closing.end_pos)
        atom = Atom(DSEP, next(sides), next(sides), next(sides), text, position_of(opening, self.source))
        check_atom(atom, self.model)
        return atom

    def _call(self, syntax: Syntax) -> Atom:
        opening, arguments, bar, after_bar, closing = syntax.parts
        kind, text = kind_named(opening[:-1].strip().lower()), self.text(opening.start_pos, closing.end_pos)
        atom = Atom(kind, (), (), (), text, position_of(opening, self.source), quantity=text)
        conditions = after_bar.parts if after_bar else []
        held = [item for item in conditions if isinstance(item, Syntax) and item.rule == "intervention"]
        conditions = [item for item in conditions if all(item is not each for each in held)]
        conditions, options = conditions[: options_start(conditions)], conditions[options_start(conditions) :]
        atom = kind.bind(self, atom, [*arguments.parts, *options])  # options may stand on either side of the bar
        if atom.structural:
            atom = replace(atom, given=self.side(conditions))
        elif bar:
            before, after = self.text(opening.start_pos, bar.start_pos), self.text(bar.end_pos, closing.end_pos)
            free = self.side([item for item in conditions if self.is_set(item)])
            condition = self.conjunction([item for item in conditions if not self.is_set(item)])
            atom = replace(atom, given=free, condition=condition, quantity=f"{before} given {after}")
        if held:
            atom = replace(atom, interventions=self._interventions(held))
        if any(part.operator == "observed" for event in (atom.event, atom.condition) for part in event.conjuncts):
            atom = replace(atom, run=self.model.observed)
        check_atom(atom, self.model)
        return atom

    def _interventions(self, written: list[Syntax]) -> tuple[tuple[str, str], ...]:
        found: dict[str, str] = {}
        for item in (item for each in written for item in each.parts[1].parts):
            if item.rule != "test" or operator_of(item.parts[1]) != "=" or len(item.parts[2].parts) > 1:
                raise self.error(item, "`do` holds each variable in one state", "write `do(Strategy = B)`")
            subscripts = [token for token in item.parts[0].tokens() if token.type == "SUBSCRIPT"]
            for name, span, passing, _ in self.tests(item, open_ended=True):
                is_timeless = span == FOREVER or not self.model.dynamic
                if any(self.span(each, open_ended=True) != _ALL_SLICES for each in subscripts) or not (
                    is_timeless or span == _ALL_SLICES
                ):
                    hint = f"write `do({spell(name)}{'' if is_timeless else '[0..]'} = STATE)`"
                    raise self.error(item, f"`do` holds `{name}` in every slice, and must say so", hint)
                if name not in self.model.states or name in found:
                    raise self.error(item, f"`{name}` is held twice, or is no variable", "hold each variable once")
                found[name] = self.model.states[name][min(passing)]
        return tuple(sorted(found.items()))

    def with_two_sides(self, atom: Atom, arguments: list[Any]) -> Atom:
        count = sum(part.count(",") + 1 if isinstance(part, Token) else 1 for part in arguments)  # a run of names
        if count != 2:
            hint = f"put conditions after a bar, and several variables in braces: `{atom.kind}({{A, B}}, C | D)`"
            raise atom.position.error(f"`{atom.kind}` takes two sides, not {counted(count, 'side')}", hint)
        return replace(atom, left=self.side(arguments[:1]), right=self.side(arguments[1:]))

    def side(self, members: Iterable[Syntax | Token]) -> Side:
        references: References = {}
        for member in members:
            references |= self.expand(member)
        return grouped(references)


def options_start(items: list[Any]) -> int:
    is_option = (isinstance(item, Syntax) and item.rule in ("discount", "stop") for item in items)
    return next(compress(range(len(items)), is_option), len(items))
