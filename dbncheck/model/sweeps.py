"""Reading the values that a command tries: the texts of `--over` and `--solve`."""

import re
from fractions import Fraction
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, spell, unquoted
from dbncheck.base.source import Source
from dbncheck.base.text import nearest, shorten
from dbncheck.model.formulas.binding import FormulaBinder
from dbncheck.model.formulas.evaluation import constant
from dbncheck.model.formulas.reals import Interval
from dbncheck.model.formulas.scopes import Scope
from dbncheck.model.formulas.syntax import parse_formula
from dbncheck.model.numbers import spell_number
from dbncheck.model.template import Model

_OVER = "write --over Strategy, --over p=0.1,0.2,0.5, --over n=1..9 or --over 'p=0..1 by 0.1'"
_SOLVE = "write --solve 'p=[0.1, 0.9]', or --solve n=1..720 for whole numbers"


class SweptValues(NamedTuple):
    """The texts of a parameter's values, or the states of a decision."""

    name: str
    values: list[str]


class SearchRange(NamedTuple):
    name: str
    low: Fraction
    high: Fraction
    is_whole: bool


def rational(text: str) -> Fraction:
    binder = FormulaBinder(Source(""), {})
    try:
        value = constant(binder.bound(binder.number, parse_formula(text), Scope()))
    except InputError as fault:
        raise InputError(f"`{shorten(text.strip())}` is no number: {fault.message}", fault.hint) from None
    if not isinstance(value, int | Fraction):
        raise InputError(f"`{shorten(text.strip())}` is irrational", "write a plain number")
    return Fraction(value)


def read_sweep(model: Model, text: str) -> SweptValues:
    name, equals, listed = (part.strip() for part in text.partition("="))
    name = normal(unquoted(name))
    if name in model.states and name not in model.parameters:
        if model.is_utility(name) or (model.dynamic and name not in model.is_static) or name not in model.decisions:
            hint = f"ask `prob(... | {spell(name)})` for a row for each state, or write `do(...)` in the quantity"
            raise model.error(f"--over takes a parameter or a static decision, and `{name}` is neither", hint)
        states = [unquoted(each.strip()) for each in listed.split(",")] if equals else model.states[name]
        return SweptValues(name, [model.states[name][model.state_index(name, state)] for state in states])
    if name not in model.parameters:
        raise model.error(
            f"unknown parameter or decision `{shorten(name)}`", nearest(name, [*model.parameters, *model.decisions])
        )
    if not listed:
        raise InputError(f"--over gives no values for `{name}`", _OVER)
    if not (found := re.fullmatch(r"(.+?)\.\.(.+?)(?:\bby\b(.+))?", listed)):
        return SweptValues(name, [spell_number(rational(each)) for each in listed.split(",")])
    first, last, step = (rational(each or "1") for each in found.groups())
    if step <= 0 or last < first or (not found[3] and (first.denominator, last.denominator) != (1, 1)):
        raise InputError(f"`{shorten(listed)}` is reversed, or lacks a positive step", _OVER)
    require_few_rows(count := (last - first) // step + 1)
    return SweptValues(name, [spell_number(first + place * step) for place in range(count)])


def require_few_rows(count: int) -> None:
    if count > limits.ANSWER_ROWS:
        raise InputError(f"--over makes more rows than the limit of {limits.ANSWER_ROWS:,}", "give it fewer values")


def read_search_range(model: Model, text: str) -> SearchRange:
    """A parameter that is unknown needs no range here."""
    name, _, written = (part.strip() for part in text.partition("="))
    model.require_parameters([name := normal(unquoted(name))])
    if not written and name in model.unknowns and isinstance(own := model.parameter(name), Interval):
        return SearchRange(name, Fraction(own.low), Fraction(own.high), is_whole=False)
    whole = re.fullmatch(r"(.+?)\.\.(.+)", written)
    if not (found := whole or re.fullmatch(r"\[([^,]+),([^,]+)\]", written)):
        raise InputError(f"`{shorten(text)}` gives no range to search", _SOLVE)
    low, high = map(rational, found.groups())
    if low >= high or (whole and (low.denominator, high.denominator) != (1, 1)):
        raise InputError(f"the range `{shorten(written)}` is reversed, or its ends are not whole numbers", _SOLVE)
    if whole and high - low == 1:
        raise InputError(f"`{shorten(written)}` has only two whole numbers, so there is nothing to search", _SOLVE)
    return SearchRange(name, low, high, is_whole=bool(whole))
