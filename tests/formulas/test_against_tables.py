"""A model with formulas is, in every command, the model with the tables that plain Python works out from them."""

import pytest

import dbncheck
from dbncheck.model import sparse
from dbncheck.model.formulas import tables
from dbncheck.model.unrolling import unrolled
from tests.support.formulas import formula_model

QUANTITIES = [
    ("prob(A = mid)", 0),
    ("prob(N = {0, 2} | S = on)", 3),
    ("mean(U[0..4], discount 0.9)", 0),
    ("prob(F[0:3] (B = 1 & N = 1))", 1),
    ("longrun(A = high)", 0),
    ("mi(A, N[t-1])", 2),
]
PROPERTIES = ["G prob(B = 1) <= 0.6", "F G mean(U) >= 0.31", "G indep(A, B | S)", "G dsep(A, N | B)"]


def both(seed):
    return [dbncheck.parse(text) for text in formula_model(seed)]


def numbers(model):
    found = [dbncheck.quantity(model, *question) for question in QUANTITIES]
    return [-99 if each.lower is None else (each.lower + each.upper) / 2 for each in found]


def verdicts(model):
    return [(each.verdict, each.time) for each in dbncheck.verify(model, *PROPERTIES, budget=2_000_000).properties]


@pytest.mark.parametrize("seed", range(40))
def test_the_rows_are_those_of_the_tables(seed):
    written, tabled = both(seed)
    difference = dbncheck.diff(tabled, written)
    assert not (difference.tables.changed or difference.tables.uncompared)
    assert not (difference.added_edges or difference.removed_edges)
    assert dbncheck.info(written).tables


@pytest.mark.parametrize("seed", range(12))
def test_numbers_and_verdicts_are_those_of_the_tables(seed):
    written, tabled = both(seed)
    assert numbers(written) == pytest.approx(numbers(tabled), rel=1e-6, abs=1e-12)
    assert verdicts(written) == verdicts(tabled)


@pytest.mark.parametrize("seed", range(12, 28))
def test_divorced_and_sparse_formulas_give_the_same_numbers(seed, monkeypatch):
    monkeypatch.setattr(tables, "_MANY_PARENTS", 2)
    monkeypatch.setattr(sparse, "_FEW_STATES", 3 if seed % 2 else 32)
    monkeypatch.setattr(sparse, "_MOST_DENSE_CELLS", 0)
    written, tabled = both(seed)
    assert any(table.is_compact for table in written.tables.values())
    assert numbers(written) == pytest.approx(numbers(tabled), rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("seed", range(30, 50))
def test_what_convert_writes_reads_back_as_the_same_model(seed):
    written, tabled = both(seed)
    copy = dbncheck.parse(dbncheck.dumps(written).text)
    assert not dbncheck.diff(tabled, copy).tables.changed
    assert not dbncheck.diff(written.set("p=0.1"), copy.set("p=0.1")).tables.changed
    flat = [dbncheck.parse(dbncheck.dumps(unrolled(each, 2)).text) for each in (written, tabled)]
    assert not dbncheck.diff(*flat).tables.changed


@pytest.mark.parametrize("seed", range(50, 60))
def test_lint_and_lump_see_the_same_tables(seed):
    written, tabled = both(seed)
    dead = [
        {each.variable for each in dbncheck.lint(m).findings if each.rule == "unreachable-state"}
        for m in (written, tabled)
    ]
    assert dead[0] == dead[1]
    assert dbncheck.lump_find(written, "B").partition == dbncheck.lump_find(tabled, "B").partition
    checks = [
        dbncheck.lump_check(each, {"A": [["low", "mid"], ["high"]]}, budget=300_000) for each in (written, tabled)
    ]
    assert checks[0]["strong"].value == checks[1]["strong"].value


@pytest.mark.parametrize("seed", range(60, 66))
def test_do_and_vary_act_as_on_the_tables(seed):
    found = [dbncheck.quantity(each.do("B=1").vary("5%"), "prob(A = low)", 2) for each in both(seed)]
    assert (found[0].lower, found[0].upper) == pytest.approx((found[1].lower, found[1].upper))
