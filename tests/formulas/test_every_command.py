"""Each command, in each format, on models whose entries are irrational or unknown."""

import io
import json
import pickle

import pytest

import dbncheck

MODEL = """param r = {r}
data costs = "costs.csv"
variables A {{ok, bad, worse}}, B, Cost {{}}
initial {{ A := ok }}
step {{ A' := if A = ok then {{bad: (1 - exp(-r)) / 2, worse: (1 - exp(-r)) / 2, ok: rest}} else {{ok: 0.5, A: rest}} }}
slice {{ B := if A = ok then 0 else 1; Cost := costs.cost(b = B) * exp(r) }}
"""
COSTS = "b,cost\n0,1\n1,5\n"
SPEC = "G prob(A = bad) <= 0.01\nG mean(Cost) <= 100\nG mi(A[t-1], B) <= 0.001\nwait(B = 1) >= 2\nG dsep(A, Cost)"
COMMANDS = {
    "verify m.dbn s.ltl": "text json junit sarif github html",
    "verify m.dbn s.ltl --explain": "text json",
    "batch m.dbn --spec s.ltl": "text json csv",
    "diff m.dbn n.dbn --spec s.ltl": "text json markdown",
    "info m.dbn": "text json",
    "lint m.dbn": "text json",
    "suggest m.dbn": "text json",
    "lump find m.dbn --keep B": "text json",
    "trace m.dbn mean(Cost) --steps 2": "text json csv",
    "trace m.dbn prob(A) --at 2": "text json csv",
    "trace m.dbn mean(Cost) --at 2 --sensitivity": "text json",
}


@pytest.mark.parametrize("values", [("0.1", "0.2"), ("[0.1, 0.11]", "[0.2, 0.21]")], ids=["irrational", "unknown"])
@pytest.mark.parametrize("command", COMMANDS)
def test_it_answers_or_says_why_not(cli, command, values):
    files = dict(zip(("m_dbn", "n_dbn"), (MODEL.format(r=each) for each in values), strict=True))
    for form in COMMANDS[command].split():
        done = cli(*command.split(), "--format", form, **files, costs_csv=COSTS, s_ltl=SPEC)
        assert done.status in (0, 1) or (done.status == 2 and "[" in values[0] and "--set" in done.out + done.err), done


def test_diff_lists_irrational_rows(cli):
    files = {"m_dbn": MODEL.format(r=0.1), "n_dbn": MODEL.format(r=0.2), "costs_csv": COSTS}
    done = cli("diff", "m.dbn", "n.dbn", "--format", "json", **files)
    [row] = [each for each in json.loads(done.out)["tables"] if each["variable"] == "A"]
    assert done.status == 1 and row["old"][0].startswith("≈0.90483741803")


def test_diff_refuses_a_piped_model_that_would_share_the_data_of_the_other(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(MODEL.format(r=0.1).encode())))
    done = cli("diff", "-", "m.dbn", m_dbn=MODEL.format(r=0.1), costs_csv=COSTS)
    assert done.status == 2 and "two folders" in done.err


@pytest.mark.parametrize("rows", ["0;1.200\n1;900", "0;1,200\n1;0,5\n2;1,200,000"])
def test_a_mark_that_may_be_for_thousands_is_refused(cli, rows):
    done = cli("info", "m.dbn", m_dbn=MODEL.format(r=0.1), costs_csv=f"b;cost\n{rows}\n")
    assert done.status == 2 and "decimals or thousands" in done.err


def test_a_model_that_was_used_can_be_pickled():
    model = dbncheck.parse("variables A\nslice { A := {1: 1 - exp(-1e-300), 0: rest} }")
    before = dbncheck.quantity(model, "prob(A = 1)").value
    assert dbncheck.quantity(pickle.loads(pickle.dumps(model)), "prob(A = 1)").value == before
