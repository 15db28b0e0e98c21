"""GeNIe's MAU nodes, Hugin's utilities, and tables that serve several slices or none."""

from dataclasses import replace
from fractions import Fraction

import pytest

import dbncheck
from dbncheck.model.totals import worked_out

STATES = '<state id="n"/><state id="y"/>'
TERMS = f"""
    <cpt id="A" dynamic="plate">{STATES}<probabilities>0.25 0.75</probabilities></cpt>
    <cpt id="S">{STATES}<probabilities>0.5 0.5</probabilities></cpt>
    <utility id="U" dynamic="plate"><parents>A S</parents><utilities>1 2 3 4</utilities></utility>
    <utility id="V"><parents>S</parents><utilities>10 20</utilities></utility>"""


def genie(nodes, temporal=""):
    return dbncheck.parse(f"<smile><nodes>{TERMS}{nodes}</nodes><dynamic>{temporal}</dynamic></smile>", format="xdsl")


def mau(name, parents, weights, place='dynamic="plate"'):
    return f'<mau id="{name}" {place}><parents>{parents}</parents><weights>{weights}</weights></mau>'


def problems(model):
    return " ".join(dbncheck.info(model).table_problems)


def test_a_mau_node_is_a_weighted_sum():
    model = genie(mau("M", "V U", "0.1 -2") + mau("Last", "M V", "1 1", 'dynamic="terminal"'))
    assert worked_out(model, "M", 3).ordered_rows([("A", 0), ("S", 0)]) == [(-1,), (-2,), (-5,), (-6,)]
    assert dbncheck.verify(model, "mean(M[0..1]) = -9", "G mean(Last) = 10.5")


def test_a_mau_expression_is_worked_out():
    maux = '<maux id="M" dynamic="plate"><parents>V U</parents><expression>{}</expression></maux>'.format
    assert dbncheck.verify(genie(maux("Max(V, 5 * U) - U ^ 2")), "G mean(M) = 6.875")
    for unclear in ("Normal(V, U)", "If(V > U > 1, 1, 0)", "V mod U", "operand0"):
        assert "this MAU expression" in problems(genie(maux(unclear)))


def test_a_total_keeps_its_drawn_arcs():
    assert dbncheck.verify(genie(mau("M", "V U", "1 1")), "G reaches(U, M)", "G dsep(A, M | U, V)")


def test_a_total_has_no_number_once_a_term_is_cut():
    with pytest.raises(dbncheck.InputError, match="`U` has no table"):
        dbncheck.verify(genie(mau("M", "V U", "1 1")).do("U"), "G mean(M) < 100")


def test_a_change_of_weights_is_a_change():
    old, new = (genie(mau("M", "V U", weights)) for weights in ("1 1", "1 2"))
    assert dbncheck.diff(old, old) and not dbncheck.diff(old, new)


def test_a_total_survives_conversion():
    copy = dbncheck.parse(dbncheck.dumps(genie(mau("M", "V U", "1 1"))).text)
    assert dbncheck.verify(copy, "G reaches(U, M)", "G mean(M) = 18")


def test_a_running_total_is_unread_and_keeps_its_graph():
    model = genie(mau("M", "U", "1"), mau("M", "M", "1 1", 'order="1"'))
    assert "dbncheck does not read a total of an earlier slice" in problems(model)
    assert dbncheck.verify(model, "dsep(A[0], M[0] | U[0])")


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        (mau("M", "U V", "1"), "1 weight for 2 parents"),
        (mau("M", "U V", "1 x"), "`x` is not a number"),
        (mau("M", "U A", "1 1"), "dbncheck does not read"),
        ('<mau id="M"><parents>V</parents><expressions>V*V</expressions></mau>', "dbncheck does not read"),
    ],
    ids=["count", "number", "discrete", "expression"],
)
def test_a_faulty_or_unread_total(nodes, words):
    assert words in problems(genie(nodes))


def test_totals_may_be_nested_deeply():
    model = genie(mau("m0a", "U", "1") + "".join(mau(f"m{n + 1}a", f"m{n}a", "1") for n in range(1500)))
    assert dbncheck.verify(model, "G mean(m1500a) = 3")


def test_a_plate_node_with_no_temporal_arcs_has_one_table():
    model = genie(mau("M", "V U", "1 1"))
    assert all(model.table(name, 0) is model.table(name, 1) for name in "AUM")


def test_a_skipped_temporal_order_is_unread_and_not_missing():
    model = genie("", f'<cpt id="A" order="2">{STATES}<parents>A</parents><probabilities>1 0 0 1</probabilities></cpt>')
    assert model.find_table("A", 1) and "dbncheck does not read" in problems(model)


def test_hugin_utilities_have_the_first_parent_outermost():
    text = """node A { states = ("a" "b"); } decision D { states = ("x" "y" "z"); } utility U { }
    potential (A) { data = (0.25 0.75); } potential (D) { data = (1 1 1); }
    potential (U | A D) { data = ((1 2 3) (-4 5.5 6e1)); }"""
    model = replace(dbncheck.parse(text, format="hugin"), decisions_as_drawn=True)
    assert [value for (value,) in model.table("U", 0).rows] == [1, 2, 3, -4, Fraction(11, 2), 60]
    assert dbncheck.verify(model.do({"D": "x"}), "mean(U) = -2.75")
    assert "the policy of `D`" in model.notes[0]


@pytest.mark.parametrize("head", ["continuous node", "function"])
def test_hugin_nodes_that_are_no_utilities(head):
    model = dbncheck.parse(head + " C { } potential (C) { data = (3); }", format="hugin")
    assert "dbncheck does not read" in problems(model)


@pytest.mark.parametrize(
    ("names", "last", "time"),
    [
        ("X_lag2 X_lag1 X_lag0", "potential (X_lag0 | X_lag1 X_lag2) { data = (1 0 0 1 1 0 0 1); }", 1),
        ("X_t0 X_t1 X_t2", "potential (X_t2 | X_t1) { }", 2),
    ],
)
def test_a_table_that_folding_cannot_place_is_unread_and_not_missing(names, last, time):
    first, second, _ = names.split()
    text = "".join(f'node {name} {{ states = ("n" "y"); }}' for name in names.split())
    text += f"potential ({first}) {{ data = (1 0); }} potential ({second} | {first}) {{ data = (1 0 0 1); }} {last}"
    model = dbncheck.parse(text, format="hugin")
    assert model.find_table("X", time) and problems(model)
