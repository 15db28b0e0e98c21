"""Exact numbers for people to read."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from decimal import MIN_EMIN, ROUND_CEILING, Context, Decimal
from fractions import Fraction
from math import isinf
from typing import Any

from dbncheck.base.text import capped, indented, listing
from dbncheck.model.entries import Between, Number
from dbncheck.model.formulas.reals import Irrational
from dbncheck.model.numbers import spell_number
from dbncheck.results.verification import Numbers, Story

_LONGEST_BITS, _MOST_CHANGES = 64, 30
_PLAIN_DOWN_TO, _PLAIN_UP_TO = -4, 15


def number_text(number: Fraction, digits: int = 9) -> str:
    """Exact where that is short, and otherwise marked as rounded."""
    if number.denominator.bit_length() <= _LONGEST_BITS:
        return spell_number(number)
    return f"≈{_rounded(number, Context(prec=digits)):g}"


def entry_text(entry: Number | Between) -> str:
    if isinstance(entry, Irrational):
        return f"≈{float(entry):.12g}"
    return (
        f"[{number_text(entry.low)}, {number_text(entry.high)}]" if isinstance(entry, Between) else number_text(entry)
    )


def digits_text(number: Decimal, digits: int = 12) -> str:
    """As a float would print, but of any magnitude."""
    if not number.is_finite():
        return "infinite"
    context = Context(prec=digits, Emin=MIN_EMIN)
    shown = context.normalize(number)
    return f"{shown:e}" if shown and not _PLAIN_DOWN_TO <= shown.adjusted() <= _PLAIN_UP_TO else f"{shown:f}"


def contrast(one: Fraction, other: Fraction) -> tuple[str, str]:
    """Two different numbers, with enough digits to show it where that is within reason."""
    gap = abs(one - other) / (max(abs(one), abs(other)) or 1)
    digits = min(60, max(9, (gap.denominator.bit_length() - gap.numerator.bit_length()) * 3 // 10 + 4))
    return number_text(one, digits), number_text(other, digits)


def bound_text(bound: Fraction) -> str:
    """Rounded up, so that it stays a bound."""
    return f"{_rounded(bound, Context(prec=4, rounding=ROUND_CEILING)):g}"


def count_text(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about {Decimal(count):.2e}"


def _rounded(number: Fraction, context: Context) -> Decimal:
    return context.divide(Decimal(number.numerator), Decimal(number.denominator))


def assignment_text(values: Mapping[str, str]) -> str:
    return listing((f"{name} = {value}" for name, value in values.items()), 24)


def numbers_lines(numbers: Numbers) -> Iterator[str]:
    def probability(event: Mapping[str, str]) -> str:
        condition = f" given {assignment_text(numbers.given)}" if numbers.given else ""
        return f"P({assignment_text(event)}{condition})"

    if numbers.product is None:
        yield _against_line(numbers, numbers.quantity or probability(numbers.left))
        return
    pair = Fraction(numbers.joint), numbers.product
    joint, product = contrast(*pair) if numbers.exact else map(_proved_text, pair)
    yield f"{probability(numbers.left | numbers.right)} = {joint}"
    yield f"{probability(numbers.left)} × {probability(numbers.right)} = {product}"
    yield f"dependence: {numbers.bits:.6g} bits" if numbers.bits else "dependence: too faint to show in bits"


def _against_line(numbers: Numbers, name: str) -> str:
    own, against = numbers.joint, numbers.against
    assert against is not None
    if numbers.exact and isinstance(own, Fraction) and isinstance(against, Fraction):
        own_text, against_text = contrast(own, against)
    else:
        own_text, against_text = _proved_text(own), _proved_text(against)
    side = "above" if own > against else "below"
    if own == against:
        side = "equal to" if numbers.exact else "very near"
    setting = f", for {assignment_text(numbers.given)}," if numbers.quantity and numbers.given else ""
    other = f"{numbers.other} = {against_text}" if numbers.other else f"the bound {number_text(Fraction(against), 28)}"
    return f"{name}{setting} = {own_text}, which is {side} {other}"


def _proved_text(number: Fraction | float) -> str:
    if isinstance(number, float):
        return "inf"
    return "≈" + digits_text(_rounded(number, Context()), digits=28)


def number_json(number: Any) -> Any:
    """JSON has no infinity."""
    return str(number) if isinstance(number, float) and isinf(number) else number


def numbers_json(numbers: Numbers) -> dict[str, Any]:
    """Fractions are strings, so that they stay exact."""
    return {
        key: str(value) if isinstance(value, Fraction) else number_json(value) for key, value in asdict(numbers).items()
    }


def story_lines(story: Story) -> Iterator[str]:
    probability = digits_text(Context(prec=3, Emin=MIN_EMIN).power(10, Decimal(story.log10)))
    outcome = "happens" if story.happens else "fails"
    yield f"the most probable path on which the event {outcome} has probability ≈{probability}:"
    lines = (f"t={time:<5} {assignment_text(changes)}" for time, changes in story.changes.items())
    yield from indented(capped(lines, _MOST_CHANGES, "and {} more slices with changes"))
    if story.last not in story.changes:
        yield f"  and no change up to t={story.last}"


def story_json(story: Story) -> dict[str, Any]:
    slices = [{"time": time, "changes": changes} for time, changes in story.changes.items()]
    return {"happens": story.happens, "slices": slices, "last": story.last, "log10": story.log10}
