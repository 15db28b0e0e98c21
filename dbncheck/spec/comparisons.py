"""Giving comparisons, and the arithmetic in them, their meanings.

A quantity against a rational or against another quantity is a plain atom. All else is an arithmetic one.
"""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import read_name, spell
from dbncheck.base.parsing import position_of, read_token
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.arithmetic import ARITHMETIC as OPERATIONS
from dbncheck.model.formulas.arithmetic import called, joined, operation, refuse_double_slash
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.expressions import MIRRORED, Expression, applied, expression, literal, quantities_in
from dbncheck.model.template import Model
from dbncheck.spec.atom_binding import AtomBinder
from dbncheck.spec.atoms import Atom
from dbncheck.spec.guards import check_arithmetic, check_pair, shared_conditions
from dbncheck.spec.kinds import ARITHMETIC, QuantityKind, kind_named
from dbncheck.spec.operators import operator_of
from dbncheck.spec.signs import MARKS

_COMPARE = "write `mi(A, B) <= 0.01` or `prob(A = yes) >= 0.9`"


class ComparisonBinder(AtomBinder):
    def __init__(self, model: Model, *, quantities: bool = False) -> None:
        super().__init__(model, quantities=quantities)
        self._operands: dict[object, Atom] = {}  # by their meanings, so that one quantity is one operand

    def arithmetic(self, syntax: Syntax, depth: int = 0) -> Expression:
        if depth > limits.NESTING // 2:
            raise self.too_deep(syntax)
        while syntax.rule == "group":
            syntax = syntax.parts[0]
        operand = partial(self.arithmetic, depth=depth + 1)
        try:
            if syntax.rule in OPERATIONS:
                return self._within_limits(operation(syntax, operand), syntax)
            if syntax.rule == "function":
                found = called(syntax.parts[0][:-1].strip(), list(map(operand, syntax.operands)))
                return self._within_limits(found, syntax)
        except InputError as fault:
            raise fault if fault.line else self.error(syntax, fault.message, fault.hint) from None
        if syntax.rule == "use":
            return self._named_number(syntax)
        if syntax.rule == "call":
            return self._operand(syntax)
        if syntax.rule == "count":
            raise self.error(syntax, "a count differs from run to run", "write `mean(count(...))`")
        hint = "compare numbers and quantities; for logic next to a number, write `or`, `&` or `xor`"
        raise self.error(syntax, "this is no number", hint)

    def _within_limits(self, found: Expression, syntax: Syntax) -> Expression:
        if found.depth > limits.NESTING or found.size > limits.EVENT_PARTS:
            raise self.too_deep(syntax)
        return found

    def _named_number(self, syntax: Syntax) -> Expression:
        token, subscript = syntax.parts
        name = read_token(token, self.source, read_name)
        if name in self.bits and subscript is None:
            return self.bits[name]
        if name in self.numbers and subscript is None:
            refuse_double_slash(self.source, token.end_pos, lambda: self.numbers)
            return self.numbers[name]
        if name in self.model.states:
            hint = f"write `mean({spell(name)})`, or `prob({spell(name)} = STATE)`"
            raise self.error(token, f"`{name}` is a variable, which differs from run to run", hint)
        hint = nearest(name, self.numbers) if self.numbers else "use a quantity, a parameter, or a `let` of those"
        raise self.error(
            token, f"`{shorten(name)}` is no number; for logic next to one, write `or`, `&` or `xor`", hint
        )

    def _operand(self, syntax: Syntax) -> Expression:
        quantity = self.atom(syntax)
        if not isinstance(quantity.kind, QuantityKind):
            raise self.error(syntax, f"`{quantity.kind}` is no number, and takes no comparison", _COMPARE)
        return expression("quantity", (), quantity)

    def number(self, syntax: Syntax) -> Atom:
        """One that is compared with nothing."""
        formula = self.arithmetic(syntax)
        if not self.shows_numbers:
            name = f"`{formula.label.kind}`" if formula.operator == "quantity" else "this number"
            raise self.error(list(syntax.tokens())[-1], f"{name} needs a comparison", _COMPARE)
        if quantity := formula.label if formula.operator == "quantity" and formula.label.marginal else _plain(formula):
            return quantity if syntax.rule == "call" else replace(quantity, text=self._text_of(syntax))
        return self._arithmetic_atom(syntax, formula)

    def independence(self, syntax: Syntax) -> Atom:
        """Or a structural atom. Under `do`, an independence is an information of 0."""
        atom = self.atom(syntax)
        if not atom.interventions:
            return atom
        information = expression("quantity", (), replace(atom, kind=kind_named("mi")))
        sides = tuple(self._arithmetic_atom(syntax, each) for each in (information, literal(0)))
        found = self._arithmetic_atom(syntax, applied("<=", information, literal(0)))
        return replace(found, comparison="<=", compared=sides)

    def comparison(self, syntax: Syntax) -> Atom:
        written, signs = (
            syntax.parts[::2],
            ["=" if sign == MARKS["="] else operator_of(sign) for sign in syntax.parts[1::2]],
        )
        sides = list(map(self.arithmetic, written))
        self._check_signs(syntax, signs, sides)
        values = [self._rational(*pair) for pair in zip(sides, written, strict=True)]
        if len(sides) == 2 and (plain := self._plain_comparison(signs[0], sides, values, written)):
            return replace(plain, text=self._text_of(syntax))
        links = [applied(sign, *pair) for sign, pair in zip(signs, pairwise(sides), strict=True)]
        compared = tuple(self._arithmetic_atom(*pair) for pair in zip(written, sides, strict=True))
        atom = replace(self._arithmetic_atom(syntax, joined("and", links)), comparison=signs[0], compared=compared)
        check_arithmetic(atom, self.model)
        return atom

    def _check_signs(self, syntax: Syntax, signs: list[str], sides: list[Expression]) -> None:
        if "!=" in signs:
            raise self.error(syntax.parts[1], "numbers are not compared with `!=`", "write `!(a = b)`")
        has_quantities = [bool(quantities_in(side)) for side in sides]
        if not any(has_quantities):
            raise self.error(syntax, "this comparison has no quantity, so it checks nothing", _COMPARE)
        if len(sides) > 2 and (has_quantities != [False, True, False] or signs[0][0] != signs[1][0] or "=" in signs):
            hint = "write `0.8 <= RATIO <= 1.25`; or join two comparisons with `&`"
            raise self.error(
                syntax.parts[3], "a chain needs a constant at each end, and two signs that point one way", hint
            )

    def _rational(self, side: Expression, written: Syntax) -> Fraction | None:
        if quantities_in(side):
            return None
        value = read_token(
            written.first_token(), self.source, lambda _: None if side.names_of("unknown") else constant(side)
        )
        return Fraction(value) if isinstance(value, int | Fraction) else None

    def _plain_comparison(
        self, sign: str, sides: list[Expression], values: list[Fraction | None], written: list[Syntax]
    ) -> Atom | None:
        own, opposite = (0, 1) if values[0] is None else (1, 0)  # a constant on the left changes sides
        atom, other, bound = _plain(sides[own]), _plain(sides[opposite]), values[opposite]
        if atom is None or atom.marginal or (other and other.marginal):
            return None
        atom = replace(atom, comparison=MIRRORED[sign] if own else sign)
        if other:
            check_pair(atom, other)
            return replace(atom, other=other)
        if bound is not None and not atom.extent[0] <= bound <= atom.extent[1]:
            hint = "a probability or a long-run average lies between 0 and 1; information and a wait are at least 0"
            message = (
                f"the bound {shorten(self._text_of(written[opposite]))} is out of range, so the atom checks nothing"
            )
            raise self.error(written[opposite], message, hint)
        return None if bound is None else replace(atom, bound=bound)

    def _arithmetic_atom(self, syntax: Syntax, formula: Expression) -> Atom:
        def shared(part: Expression) -> Expression:
            if part.operator != "quantity":
                return part
            return expression("quantity", (), self._operands.setdefault(part.label.meaning, part.label))

        text, position = self._text_of(syntax), position_of(next(syntax.tokens()), self.source)
        name = formula.label.quantity if formula.operator == "quantity" and syntax.rule == "call" else text
        atom = Atom(ARITHMETIC, (), (), (), text, position, quantity=name, formula=formula.rewritten(shared))
        return replace(atom, given=shared_conditions(atom))

    def _text_of(self, syntax: Syntax) -> str:
        """The tree lacks the opening parenthesis of a group, which lies before its first token."""
        tokens = list(syntax.tokens())
        start, first = tokens[0].start_pos or 0, syntax
        while isinstance(first, Syntax):
            if first.rule == "group":
                start = self.source.text.rindex("(", 0, start)
            first = first.parts[0]
        return self.text(start, tokens[-1].end_pos or 0)


def _plain(formula: Expression) -> Atom | None:
    """The quantity that it is, if the engine takes that as it stands."""
    if formula.operator != "quantity" or formula.label.interventions or formula.label.discounting:
        return None
    quantity: Atom = formula.label
    return quantity
