"""Arithmetic on quantities, against exact fractions from a chain that is stepped by hand."""

from fractions import Fraction
from math import inf
from random import Random

import pandas as pd
import pytest

import dbncheck


def random_chain(rng):
    """Its text; and the probability that A is 1, by the group, whether it is held, and the time."""
    rows = {(group, state): Fraction(rng.randint(0, 6), 6) for group in "ab" for state in (0, 1)}
    start = Fraction(rng.randint(0, 2), 2)
    table = "; ".join(f"{group}, {state}: rest, {p}" for (group, state), p in rows.items())
    text = (
        "static G {a, b}\nvariables A\n"
        f"initial {{ G := {{a: 1/4, b: rest}}; table A {{ rest, {start} }} }}\nstep {{ table A' | G, A {{ {table} }} }}"
    )

    def probability(group, time):
        p = start
        for _ in range(time):
            p = p * rows[group, 1] + (1 - p) * rows[group, 0]
        return p

    return text, probability


QUANTITIES = [
    ("prob(A = 1 | G = a)", lambda p, t: p("a", t)),
    ("prob(A = 1 | do(G = b))", lambda p, t: p("b", t)),
    ("prob(A = 0 | G = b)", lambda p, t: 1 - p("b", t)),
    ("mean(A[t+1])", lambda p, t: (p("a", t + 1) + 3 * p("b", t + 1)) / 4),
    ("mean(count(A[0..2] = 0) | G = a)", lambda p, t: sum(1 - p("a", each) for each in range(3))),
]
FORMS = [
    ("{} - {}", lambda a, b: a - b),
    ("abs({} - {})", lambda a, b: abs(a - b)),
    ("{} / {}", lambda a, b: a / b),
    ("2 * {} / ({} - 1/2) - 1", lambda a, b: 2 * a / (b - Fraction(1, 2)) - 1),
    ("{} * {} + 10%", lambda a, b: a * b + Fraction(1, 10)),
    ("max({}, 1 - {})", lambda a, b: max(a, 1 - b)),
]


@pytest.mark.parametrize("seed", range(80))
def test_each_letter_is_that_of_exact_fractions(seed):
    rng = Random(seed)
    text, probability = random_chain(rng)
    (form, function), ((one, first), (other, second)) = rng.choice(FORMS), rng.sample(QUANTITIES, 2)

    def value(time):
        try:
            return function(first(probability, time), second(probability, time))
        except ZeroDivisionError:
            return None

    bound = rng.choice([value(rng.randrange(4)) or Fraction(1, 3), Fraction(rng.randint(1, 9), 10)])
    sign, test = rng.choice([("<=", Fraction.__le__), (">", Fraction.__gt__), (">=", Fraction.__ge__)])
    expression = form.format(one, other)
    try:
        trace = dbncheck.trace(text, f"{expression} {sign} {bound}", budget=3_000_000)
    except dbncheck.InputError as fault:
        assert "checks nothing" in fault.message
        return
    for time in [*range(12), 150, 151]:
        truth = None if value(time) is None else test(Fraction(value(time)), bound)
        assert trace[time] == truth or (trace[time] is None and time > 100)
    if value(3) is not None:
        found = dbncheck.quantity(text, expression, 3)
        assert found.lower <= value(3) <= found.upper and not found.reason


LOANS = """static Group {a, b}, Never {no, yes}
variables Loan {no, yes}, Gone, Cost {}
initial { Group := {a: 0.5, b: rest}; Never := no; Loan := no; Gone := 0 }
step {
  Loan' := {yes: (if Group = a then 0.45 else 0.5) * (if Loan = yes then 1.1 else 1), no: rest}
  Gone' := if Group = a then 0 else {1: 0.5, Gone: rest}
}
slice { Cost := 10 }
param years = 2, d = 0.25
"""
RATIO = "prob(Loan = yes | Group = a) / prob(Loan = yes | Group = b)"


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        (f"G[1:] 0.8 <= {RATIO} <= 1.25", "holds"),
        (f"G[1:] 1.25 >= {RATIO} >= 0.899", "violated"),
        (f"G (prob(Loan = yes) > 0 -> {RATIO} <= 0.9)", "holds"),
        (f"let r = {RATIO}\nX r = 0.9 & X 10*r = 9", "holds"),
        ("G prob(Loan = yes | Group = a) + prob(Loan = no | Group = a) = 1", "holds"),
        ("G abs(prob(Loan = yes | do(Group = a)) - prob(Loan = yes | do(Group = b))) <= 6%", "holds"),
        ("G prob(Loan = yes | Group) - prob(Loan = yes) <= 0.02", "violated"),
        ("G[1:] prob(Gone = 0 | Group = b) / prob(Gone[t-1] = 0 | Group = b) = 0.5", "holds"),
        ("wait(Gone = 1) + 1 > 1000 * wait(Gone = 1 | Group = b)", "holds"),
        ("1 / wait(Gone = 1) = 0", "holds"),
        ("mean(Cost[0..years], discount 25%) = 24.4 & mean(Cost[0..years], discount 1/(1 + d)) = 24.4", "holds"),
        ("mean(Cost[0..], discount exp(-0.1)) <= 105.1", "holds"),
        ("prob(F[0:years - 1] Gone = 1) = 1/4", "holds"),
        ("mean(count(Gone[0..] = 0) | Group = b) = 2", "holds"),
        ("X prob(Gone = 1 | do(Loan[0..] = no), Group = b) = 0.5", "holds"),
        ("let on = 1\nlet yes = on * on\nG (yes * dsep(Loan, Cost) & prob(Loan = yes) <= 0.6 * on)", "holds"),
        ("G indep(Loan, Gone | do(Group = a))", "holds"),
        ("let a = dsep(Loan, Gone)\nlet b = dsep(Loan, Cost)\nG (b + a & !b)", "holds"),
    ],
)
def test_known_verdicts(formula, verdict):
    assert dbncheck.verify(LOANS, formula).verdict == verdict


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (f"G {RATIO} <= 2", "no value at t=0: it divides by 0"),
        ("wait(Gone = 1) - wait(Gone = 1 | Group = a) <= 2", "∞ - ∞"),
        ("wait(Gone = 1) * prob(Never = yes) <= 2", "0 × ∞"),
        ("wait(Gone = 1) / wait(Gone = 1 | Group = a) <= 2", "∞ / ∞"),
        ("G prob(Loan = yes) / prob(Loan = yes | Never = yes) <= 2", "vacuous"),
        ("G prob(Loan = yes) + prob(Gone = 1) <= 2", "same in every model"),
        ("G prob(Loan = yes) - prob(Loan = yes) <= 0.1", "same in every model"),
        ("G 0.5 <= prob(Loan = yes) <= 0.2", "no number lies between"),
        ("G prob(Gone = 1) <= prob(Loan = yes) <= 0.9", "a constant at each end"),
        ("years >= 1", "has no quantity"),
        ("G prob(Loan = yes | do(Gone = 1)) <= 0.5", "in every slice"),
        ("G prob(Loan = yes | do(Gone[3] = 1)) <= 0.5", "in every slice"),
        ("mean(Cost[0..], discount d / 2) <= 5", "looks like a rate"),
        ("mean(Cost[0..], discount (97%)) <= 5", "a rate or a factor"),
        ("G 2 * mi(Loan, Gone) <= 50", "same in every model"),
        ("G prob(Loan = yes | do(Loan[0..] = yes)) >= 0.99", "its own `do` holds"),
        ("mean(count(Gone[0..9] = 1)) <= 10", "same in every model"),
        (f"G[1:] {RATIO} >= 0", "same in every model"),
        ("wait(Gone = 1) <= years // 2", "would start a comment"),
        ("let years = 3\nwait(Gone = 1) <= years", "a parameter of the model"),
    ],
)
def test_what_has_no_value_or_checks_nothing_is_refused(formula, cause):
    with pytest.raises(dbncheck.InputError, match=cause):
        dbncheck.verify(LOANS, formula)


def test_a_sum_from_before_t_need_not_rise_with_its_discount():
    model = (
        "param d = [0.5, 1]\nvariables T {0..3}, C {}\ninitial { T := 0 }\nstep { T' := min(T + 1, 3) }\n"
        "slice { C := if T = 0 then 1 else if T = 2 then 2 else 0 }"
    )
    assert dbncheck.verify(model, "X mean(C[t-1..t+1], discount d) >= 2.84").verdict == "violated"


def test_no_limit_is_claimed_where_arithmetic_jumps():
    assert dbncheck.quantity(LOANS, "0^prob(Gone = 0 | Group = b)", inf).reason == "no limit was found"


def test_a_divisor_that_may_be_0_gives_unknown():
    model = LOANS.replace("(if Group = a then 0.45 else 0.5)", "exp(-log(2))")
    assert dbncheck.verify(model, "X 1 / (prob(Loan = yes) - 0.5) <= 2").verdict == "unknown"


def test_on_an_open_model_a_violation_has_its_completion():
    model = dbncheck.parse(LOANS).vary("Loan=2%")
    holds, violated = dbncheck.verify(model, f"G[1:] {RATIO} >= 0.8", f"X {RATIO} >= 0.895").properties
    assert (holds.verdict, violated.verdict) == ("holds", "violated")
    assert dbncheck.verify(violated.witness.completion, violated.formula).verdict == "violated"


def test_a_marginal_has_a_row_for_each_state_which_pandas_takes():
    frame = pd.DataFrame(dbncheck.quantity(LOANS, "prob(Loan | Group)", 1).rows)
    assert list(frame.columns) == ["Group", "Loan", "value", "lower", "upper"]
    assert list(frame.value) == [0.55, 0.45, 0.5, 0.5]
    assert pd.DataFrame(dbncheck.curve(LOANS, "prob(Gone)", 1).records).value.tolist() == [1, 0.75, 0, 0.25]


def test_the_limit_of_a_quantity_of_arithmetic_and_of_several_phases():
    assert float(dbncheck.quantity(LOANS, RATIO, inf)) == pytest.approx(0.45 / 0.955 / (0.5 / 0.95))
    found = dbncheck.quantity(
        "variables A\ninitial { A := {1: 0.2, 0: rest} }\nstep { A' := 1 - A }", "prob(A = 1)", inf
    )
    assert (found.lower, found.upper, found.value) == (pytest.approx(0.2), pytest.approx(0.8), None)
    with pytest.raises(ValueError, match="only bounds"):
        float(found)


def test_observe_takes_a_data_frame_and_refuses_one_with_a_gap():
    frame = pd.DataFrame({"Gone": [0, None, 1], "Loan": ["no", "yes", None]})
    assert dbncheck.quantity(dbncheck.observe(LOANS, frame), "prob(Group = b | @observed[0..t])", 2).value == 1
    with pytest.raises(dbncheck.InputError, match="not that of slice 1"):
        dbncheck.observe(LOANS, frame.drop(index=1))
