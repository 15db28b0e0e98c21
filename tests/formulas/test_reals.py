"""Irrational numbers and intervals enclose the truth, which long decimals give independently."""

from decimal import Decimal, localcontext
from fractions import Fraction
from random import Random

import pytest

import dbncheck
from dbncheck.model.formulas.reals import ends

FORMS = [
    ("({} + {})", lambda a, b: a + b),
    ("({} - {})", lambda a, b: a - b),
    ("({} * {})", lambda a, b: a * b),
    ("({} / (1 + {}^2))", lambda a, b: a / (1 + b * b)),
    ("exp(min({}, 3) - abs({}))", lambda a, b: (min(a, Decimal(3)) - abs(b)).exp()),
    ("(log(2 + abs({})) * {})", lambda a, b: (2 + abs(a)).ln() * b),
    ("((0.5 + abs({}))^max(-2, min(2, {})))", lambda a, b: (Decimal("0.5") + abs(a)) ** max(-2, min(2, b))),
]


def random_formula(rng, depth):
    if not depth:
        text = rng.choice(["x", "y", "x", "0.3", "(-2)"])
        return text, lambda values: values[text] if text in values else Decimal(text.strip("()"))
    (form, function), (one, first), (other, second) = (
        rng.choice(FORMS),
        *(random_formula(rng, rng.randrange(depth)) for _ in "ab"),
    )
    return form.format(one, other), lambda values: function(first(values), second(values))


@pytest.mark.parametrize("seed", range(150))
def test_bounds_enclose_the_value_at_every_point_of_a_box(seed):
    rng = Random(seed)
    text, function = random_formula(rng, 4)
    box = {name: sorted(Decimal(rng.randint(-20, 20)) / rng.choice([10, 100]) for _ in "ab") for name in "xy"}
    model = dbncheck.parse(f"param x = 0, y = 0, z = {text}\nvariables A")
    low, high = ends(model.set(box).parameter("z"))
    for step in range(12):
        point = {
            name: a + (b - a) * (rng.randint(0, 1) if step < 6 else Decimal(rng.randint(0, 100)) / 100)
            for name, (a, b) in box.items()
        }
        with localcontext(prec=120):
            truth, slack = Fraction(function(point)), Fraction(1, 10**100)
        least, most = ends(model.set(point).parameter("z"))
        assert low - slack <= truth <= high + slack
        assert least - slack <= truth <= most + slack and most - least < 1e-15


COIN = "param p = {}\nvariables A\ninitial {{ A := 0 }}\nstep {{ A' := if A = 1 then 1 else {{1: p, 0: 1 - p}} }}"


def test_a_tie_that_rests_on_an_irrational_is_unknown_and_a_near_one_is_decided():
    model = dbncheck.parse(COIN.format("1 - exp(-log(2))"))
    verdicts = dbncheck.verify(
        model, *(f"prob(A[1] = 1) <= {bound}" for bound in ("0.5", "0.5 + 1e-40", "0.5 - 1e-40"))
    )
    assert [each.verdict for each in verdicts.properties] == ["unknown", "holds", "violated"]


def test_a_tiny_irrational_probability_keeps_its_digits():
    found = dbncheck.quantity(COIN.format("1 - exp(-1e-200)"), "prob(A = 1)", 1000)
    assert float(found) == pytest.approx(1e-197, rel=1e-9)


def test_a_periodic_model_with_irrational_entries_is_proved_phase_by_phase():
    model = (
        "variables Day {0..2}, A\ninitial { Day := 0; A := 0 }\n"
        "step { Day' := (Day + 1) mod 3; A' := {1: exp(-1 - Day'), 0: rest} }"
    )
    assert dbncheck.verify(model, "G F prob(A = 1) >= 0.3 & G F prob(A = 1) <= 0.05")


def test_one_unknown_that_is_read_twice_takes_one_value():
    model = dbncheck.parse("param p = [0, 0.4], gap = p - p * p\nvariables A")
    assert ends(model.parameter("gap")) == (0, Fraction(6, 25))
