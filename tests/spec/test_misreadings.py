"""What would answer another question than was asked is refused, and its ordinary neighbours are not."""

from random import Random

import pytest

import dbncheck
from dbncheck.spec.spans import Span

MODEL = """variables A, B, Cost {}
initial { table A { 1, 0 }; table B { 1/2, 1/2 }; table Cost { 1 } }
step { table A' | A { 0: 0.9, 0.1; 1: 0, 1 }; table B' { 1/2, 1/2 }; table Cost' { 1 } }"""


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("G (prob(A = 1) <= 0.1 + prob(B = 1) <= 0.5)", "a chain needs a constant at each end"),
        ("G prob(count({A, B} = 1) >= 1 ^ A = 1) <= 0.5", "this is no number"),
        ("G (dsep(A, B) | true)", "a constant makes this property true"),
        ("G (false -> dsep(A, B))", "a constant makes this property true"),
        ("F (dsep(A, B) & 0)", "a constant makes this property false"),
        ("dsep(A, B) U true", "a constant makes this property true"),
        ("let yes = true\nG (yes | dsep(A, B))", "a constant makes this property true"),
        ("X[0] mean({Cost[0..5], Cost[5..8]}) <= 10", "overlap"),
        ("G mean({Cost[t..t+2], Cost[7]}) <= 10", "overlap"),
        ("mean(Cost[t..], discount 0.05) <= 10", "rate"),
        ("mean(Cost[t..], discount 0.2) <= 10", "rate"),
    ],
)
def test_a_property_that_would_be_misread_is_refused(formula, cause):
    with pytest.raises(dbncheck.InputError) as caught:
        dbncheck.verify(MODEL, formula)
    assert cause in caught.value.message and caught.value.hint and caught.value.column


@pytest.mark.parametrize(
    "formula",
    [
        "G (dsep(A, B) + dsep(A, A[t+1]))",
        "G (dsep(A, B) * reaches(A, A[t+1]))",
        "G ((prob(A = 1) <= 0.1) + (prob(B = 1) <= 0.5))",
        "G prob(A = 1 ^ B = 1) = 0.5",
        "true U dsep(A, B)",
        "wait(A = 1) <= 1e+2",
        "X[0] mean({Cost[0..4], Cost[5..8]}) = 9",
        "G mean({Cost[t..t+2], Cost[t+3]}) = 4",
        "X[0] mean({Cost[0..3], B[0..3]}) = 6",
        "mean(Cost[t..], discount 1/5) = 1.25",
        "mean(Cost[t..], discount 0.5) = 2",
    ],
)
def test_an_ordinary_property_is_not(formula):
    assert dbncheck.verify(MODEL, formula)


def test_a_part_that_a_constant_settles_is_flagged():
    [result] = dbncheck.verify(MODEL, "(G dsep(A, B)) & G (true | reaches(A, B))").properties
    assert result.verdict == "holds" and "constant" in result.notes[0]


def test_two_ranges_meet_if_they_share_a_slice_at_some_time():
    rng = Random(0)

    def slices(span, time):
        return set(range(max(0, span.low + time * span.low_moves), span.high + time * span.high_moves + 1))

    def some_span():
        low_moves, high_moves = rng.choice([(False, False), (False, True), (True, True)])
        low = rng.randint(-4 * low_moves, 6)
        high = low + rng.randrange(3) if low_moves == high_moves else rng.randint(-4, 4)
        return Span(low=low, high=high, low_moves=low_moves, high_moves=high_moves)

    for one, other in ((some_span(), some_span()) for _ in range(500)):
        assert one.meets(other) == any(slices(one, time) & slices(other, time) for time in range(30)), (one, other)


def test_a_numbered_range_must_hold_a_recorded_slice():
    model = dbncheck.observe(MODEL, "A\n0\n0\n1\n")
    assert dbncheck.quantity(model, "prob(A = 1 | @observed[2..9])", 5).value == 1
    with pytest.raises(dbncheck.InputError, match="wholly past"):
        dbncheck.quantity(model, "prob(A = 1 | @observed[3..9])", 5)
