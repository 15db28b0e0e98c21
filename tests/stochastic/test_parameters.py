"""Unknown parameters, against a grid of their values; and sweeps, solving, sensitivity and plots."""

import gc
from fractions import Fraction
from random import Random
from xml.etree import ElementTree

import pytest

import dbncheck
from dbncheck.stochastic.counterexamples.gradients import _Taped
from tests.conftest import ROOT
from tests.support.formulas import formula_model

HILL = """param p = [0.1, 0.8], price = 10, limit = 0.3
static decision Arm {A, B}
variables X, Y, Both, Cost {}
slice {
  X := {1: p, 0: rest}
  Y := {1: (1 - p) * (if Arm = B then 0.9 else 1), 0: rest}
  Both := X * Y
  Cost := price * Both
}"""


def test_the_worst_value_may_lie_inside_the_range():
    model = dbncheck.parse(HILL).do("Arm=A")
    holds, violated = dbncheck.verify(model, "prob(Both = 1) <= 0.26", "prob(Both = 1) <= 0.24999").properties
    assert holds.verdict == "holds" and holds.left_open == ("the value of p",)
    assert abs(violated.witness.parameters["p"] - Fraction(1, 2)) < 0.004
    found = dbncheck.quantity(model, "prob(Both = 1)")
    assert 0.088 <= found.lower <= 0.09 and 0.25 <= found.upper <= 0.253 and found.greatest <= 0.25


def test_two_arms_share_their_parameters_and_costs_may_be_unknown():
    model, cheaper = dbncheck.parse(HILL, set={"price": (8, 12)}), "mean(Cost | do(Arm = B)) < mean(Cost | do(Arm = A))"
    assert dbncheck.verify(model.set("p=[0.4, 0.5]"), cheaper)
    [result] = dbncheck.verify(model, "mean(Cost | do(Arm = A)) <= 2.9").properties
    assert result.witness.parameters["price"] > 11.6


def test_a_bound_and_a_discount_may_be_unknown():
    model = dbncheck.parse("param d = [0.25, 1], most = [4, 6]\nvariables U {}\nslice { U := 1 }\nstep { }")
    total = "mean(U[0..], discount 1/(1 + d))"
    assert dbncheck.verify(model, f"1.9 <= {total} <= most + 1.1")
    assert dbncheck.verify(model, f"{total} <= most + 0.9").properties[0].witness.parameters == {"d": 0.25, "most": 4}


def test_values_for_which_the_model_is_invalid_are_an_error_and_never_a_proof():
    with pytest.raises(dbncheck.InputError, match=r"with p = 1\.2, the formula of `X` fails"):
        dbncheck.verify(dbncheck.parse(HILL, set="p=[0.1, 1.2]").do("Arm=A"), "prob(X = 1) >= 0.01")


def test_a_division_by_0_at_some_value_is_an_error():
    with pytest.raises(dbncheck.InputError, match=r"with p = 0, .* divides by 0"):
        dbncheck.verify(dbncheck.parse(HILL, set="p=[0, 0.5]").do("Arm=A"), "prob(Y = 1) / prob(X = 1) >= 0.5")


@pytest.mark.parametrize("seed", range(14))
def test_verdicts_and_bounds_agree_with_a_grid_of_values(seed):
    rng, text = Random(seed), formula_model(seed)[0]
    text = text.replace("1 / (2 + abs(", "r / (2 + abs(").replace("param ", "param r = [0.5, 1.5], ")
    model, atom = dbncheck.parse(text), rng.choice(["prob(A[3] = mid)", "mean(U[0..3])", "prob(F[0:3] N = 1)"])
    grid = [float(dbncheck.quantity(model.set({"r": Fraction(step, 8)}), atom)) for step in range(4, 13)]
    found = dbncheck.quantity(model, atom, budget=5_000_000)
    assert found.lower <= min(grid) + 1e-11 and max(grid) - 1e-11 <= found.upper
    for share, verdict in ((0.3, "holds"), (-0.05, "violated")) if max(grid) - min(grid) > 1e-6 else ():
        claim = f"{atom} <= {min(0.999999 if 'prob' in atom else 1e9, max(grid) + share * (max(grid) - min(grid)))}"
        [result] = dbncheck.verify(model, claim).properties
        assert result.verdict == verdict
        assert verdict == "holds" or dbncheck.verify(model.set(result.witness.parameters), claim).verdict == "violated"


def test_vary_may_name_a_parameter(cli):
    run = cli(
        "verify", "specs/two_pumps.dbn", "-f", "G prob(A = ok) >= 0.999989", "--vary", "fail=20%", "--format", "json"
    )
    assert run.json["properties"][0]["witness"]["parameters"] == {"fail": 1.2e-6}


def test_a_sweep_gives_a_row_for_each_value_and_state(cli):
    arguments = "trace", "m.dbn", "prob(Both = 1)", "--over", "p=0.1..0.5 by 0.2", "--over", "Arm"
    rows = cli(*arguments, "--format", "json", m_dbn=HILL).json["atoms"][0]["rows"]
    assert [row["values"] for row in rows[:3]] == [
        {"p": "0.1", "Arm": "A"},
        {"p": "0.1", "Arm": "B"},
        {"p": "0.3", "Arm": "A"},
    ]
    assert [row["value"] for row in rows] == [0.09, 0.081, 0.21, 0.189, 0.25, 0.225]
    assert cli(*arguments, "--format", "csv").out.splitlines()[1].startswith("0.1,A,0.09,")
    assert cli(*arguments[:3], "--over", "X").status == 2


def test_solve_brackets_the_change_with_values_that_are_each_verified(cli):
    arguments = "verify", "m.dbn", "--do", "Arm=A", "-f", "prob(Both = 1) <= 0.2", "--format", "json", "--solve"
    run = cli(*arguments, "p=[0.1, 0.8]", m_dbn=HILL)
    holds, violated = run.json["solve"]["holds"], run.json["solve"]["violated"]
    assert (
        run.status == 0 and holds * (1 - holds) <= 0.2 < violated * (1 - violated) and abs(holds / violated - 1) <= 1e-3
    )
    assert (cli(*arguments, "p=[0.01, 0.1]").status, cli(*arguments, "p=[0.4, 0.6]").status) == (3, 1)


def test_solve_finds_neighbours_among_whole_numbers_that_shape_the_model():
    model = "param n = 1\nfor i in 1..n { variables P_$i; slice { P_$i := {1: 0.1, 0: rest} } }"
    found = dbncheck.solve(model, "n=2..20", "prob(count(P_* = 1) >= 1) <= 0.5")
    assert found and (found.holds, found.violated) == (6, 7)


def test_sensitivity_is_by_parameter_where_there_are_any(cli):
    run = cli(
        "trace", "m.dbn", "mean(Cost | do(Arm = A))", "--set", "p=0.2", "--sensitivity", "--format", "json", m_dbn=HILL
    )
    derivatives = {each["parameter"]: each["derivative"] for each in run.json["atoms"][0]["sensitivity"]}
    assert derivatives == pytest.approx({"price": 0.16, "p": 6, "limit": 0})


@pytest.mark.parametrize(
    "options", [["--over", "p=0.1,0.2,0.3"], ["--set", "p=0.2", "--sensitivity"], ["--set", "p=0.2", "--steps", "0"]]
)
def test_a_plot_is_svg_in_which_names_stay_text(cli, tmp_path, options):
    model = HILL.replace("Both", '"<b>&"')
    assert cli("trace", "m.dbn", 'prob("<b>&" = 1)', "--do", "Arm=A", *options, "-o", "p.svg", m_dbn=model).status == 0
    texts = [each.text for each in ElementTree.parse(tmp_path / "p.svg").iter() if each.tag.endswith("text")]
    assert 'prob("<b>&" = 1)' in texts[0] and len(texts) > 3


def test_an_unknown_discount_is_shared_by_the_terms_of_a_ratio():
    model = dbncheck.parse("param d = [0.03, 0.04]\nvariables U {}, V {}\nslice { U := exp(1); V := 1 }\nstep { }")
    assert dbncheck.verify(model, "mean(U[0..30], discount 1/(1 + d)) / mean(V[0..30], discount 1/(1 + d)) <= 2.75")


def test_a_sweep_takes_a_dictionary_and_names_the_row_that_fails():
    model = dbncheck.parse(HILL).do("Arm=A")
    assert [row["value"] for row in dbncheck.quantity(model, "prob(X = 1)", over={"p": [0.1, 0.5]}).rows] == [0.1, 0.5]
    with pytest.raises(dbncheck.InputError, match="with p = 2, the formula"):
        dbncheck.quantity(model, "prob(X = 1)", over="p=0.1,2")
    with pytest.raises(dbncheck.InputError, match="nothing to search"):
        dbncheck.solve(model, "p=0..1", "prob(X = 1) <= 0.5")


def test_a_row_leaves_no_arrays_behind_for_the_next():
    model = dbncheck.load(ROOT / "specs/maintenance.dbn")
    gc.collect()
    gc.disable()
    try:
        dbncheck.quantity(model, "prob(Wear)", 30)
        assert not [each for each in gc.get_objects() if type(each) is _Taped]
    finally:
        gc.enable()


def test_setting_a_parameter_keeps_the_equivalence_class():
    model = dbncheck.parse("param p = 0.5\nvariables A, B, Z\ninitial { Z -> A; Z -> B; A -> B }").in_class("pag")
    assert dbncheck.verify(model, "adjusts(A, B | Z)").verdict == "violated"
    assert dbncheck.verify(model.set("p=0.4"), "adjusts(A, B | Z)").verdict == "violated"


@pytest.mark.parametrize(
    ("atom", "verdict"),
    [("dsep(A, B)", "violated"), ("dsep(A, C)", "violated"), ("!reaches(B, A)", "violated"), ("!dsep(A, B)", "holds")],
)
def test_each_box_of_parameters_keeps_the_orientation_that_is_being_checked(atom, verdict):
    model = "param p = [0.4, 0.6]\nvariables A, B, C, X\ninitial { A o-o B; B o-o C; X := {1: p, 0: rest} }"
    assert dbncheck.verify(model, f"{atom} & prob(X = 1) <= 0.9").verdict == verdict
