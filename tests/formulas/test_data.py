"""Data tables, as people save them, and all that must know of them and of parameters."""

import subprocess

import pytest

import dbncheck

MODEL = """param start = 60
data life = "life.csv"
variables Year {0..1}, Dead
initial { Year := 0; Dead := 0 }
step { Year' := 1; Dead' := if Dead = 1 then 1 else {1: life.risk(age = start + Year), 0: rest} }
"""
LIFE = "age,risk\n60,0.5\n61,0.25\n62,0.1\n"
SPEC = "prob(Dead[2] = 1) <= 0.7"


def dead(cli, life, *options):
    return cli("trace", "m.dbn", "prob(Dead = 1)", "--at", "2", *options, m_dbn=MODEL, life_csv=life)


@pytest.mark.parametrize(
    "life",
    [
        LIFE,
        "\ufeff" + LIFE.replace("\n", "\r\n"),
        "Age;RISK\n60;0,5\n61;0,25\n",
        "sep=;\nage;risk;\n60;50%;\n\n61;25 %;\n;;\n",
        "Life table, both sexes\n".replace(",", "") + "\n" + LIFE.replace(",", "\t"),
        '"","age","risk"\n"1",60.0,5e-1\n"2",61.0,1/4\n',
    ],
    ids=["clean", "windows", "decimal comma", "percent", "title and tabs", "from R"],
)
def test_a_file_as_it_is_saved_gives_the_clean_result(cli, life):
    assert "is 0.625" in dead(cli, life).out


@pytest.mark.parametrize(
    ("life", "cause"),
    [
        ("age,risk\n60,0.5\n", "for Dead[t-1] = 0, Year[t-1] = 1: `life` in life.csv has no row with age = 61"),
        (LIFE + "61,0.25\n", "has 2 rows with age = 61, on lines 3, 5"),
        ("age,risk\n60,0.5\n61,\n", "life.csv:3: `risk` in this row is empty"),
        ("age,risk\n60,0.5\n61,high\n", "`high`, which is no number"),
        ("age,risk\n60,0,5\n61,0,25\n", "3 cells for 2 columns"),
        ("age;risk;cost\n60;0,5;1.200\n61;0,25;3\n", "decimals or thousands"),
        ("age,hazard\n60,0.5\n", "has no column `risk`"),
    ],
)
def test_a_lookup_never_guesses(cli, life, cause):
    run = dead(cli, life)
    assert run.status == 2 and cause in run.err


def test_loops_run_over_a_column_and_lookups_take_states():
    model = dbncheck.parse(
        "data parts = { name, system, rate\n a, left, 0.1; b, right, 0.2; c, left, 0.5 }\n"
        "for p in parts.name { variables P_$p; slice { P_$p := {1: parts.rate(name = p), 0: rest} } }\n"
        "for s in parts.system { variables N_$s {0..2}\n"
        "slice { N_$s := count(P_$p = 1 for p in parts.name(system = s)) } }\n"
        "variables Pick {a, b}, U {}\nslice { Pick := b; U := parts.rate(name = Pick) }"
    )
    assert model.variables[3:5] == ("N_left", "N_right")
    assert dbncheck.verify(model, "prob(N_left = 2) = 0.05", "mean(U) = 0.2")


def test_a_converted_model_holds_its_data_and_keeps_its_parameters(cli, tmp_path):
    assert cli("convert", "m.dbn", "copy.dbn", m_dbn=MODEL, life_csv=LIFE).status == 0
    assert cli("convert", "m.dbn", "life.csv").status == 2
    (tmp_path / "life.csv").unlink()
    assert "is 0.325" in cli("trace", "copy.dbn", "prob(Dead = 1)", "--at", "2", "--set", "start=61").out


def test_batch_takes_no_data_file_for_a_model_and_resumes_only_while_it_is_unchanged(cli):
    arguments = "batch", ".", "--workers", "1", "-o", "report.jsonl"
    files = {"dbncheck_toml": 'exclude = ["specs"]', "m_dbn": MODEL, "m_ltl": SPEC}
    assert cli(*arguments, life_csv=LIFE, **files).status == 0
    assert cli(*arguments, "--resume", life_csv=LIFE.replace("0.25", "0.75")).status == 1
    assert cli(*arguments, "--resume", "--set", "start=61", life_csv=LIFE + "\n").status == 0


def test_a_baseline_lapses_when_data_or_a_parameter_changes(cli):
    files = {
        "dbncheck_toml": 'models = ["m.dbn"]\nbaseline = "known.jsonl"',
        "m_dbn": MODEL,
        "m_ltl": "prob(Dead[2] = 1) <= 0.1",
    }
    cli("batch", "--workers", "1", "--update-baseline", life_csv=LIFE, **files)
    assert cli("batch", "--workers", "1").status == 0
    assert cli("batch", "--workers", "1", life_csv=LIFE.replace("0.25", "0.3")).status == 1
    assert cli("batch", "--workers", "1", life_csv=LIFE, m_dbn=MODEL.replace("60", "61")).status == 1


@pytest.mark.parametrize("setting", ['set = ["start=61"]', "set = { start = 61 }"])
def test_the_project_file_sets_parameters_and_the_command_line_overrules_it(cli, tmp_path, setting):
    (tmp_path / "dbncheck.toml").write_text(setting)
    assert "is 0.325" in dead(cli, LIFE).out
    assert "is 0.625" in dead(cli, LIFE, "--set", "start=60").out


def test_the_hook_checks_a_model_whose_data_changed(cli, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/life.csv").write_text(LIFE.replace("0.25", "0.75"))
    run = cli(
        "batch", "--hook", "--workers", "1", "data/life.csv", m_dbn=MODEL.replace('"life', '"data/life'), m_ltl=SPEC
    )
    assert run.status == 1 and "m.dbn" in run.out


def test_diff_shows_a_changed_parameter_and_the_rows_that_follow_it(cli):
    run = cli("diff", "m.dbn", "n.dbn", m_dbn=MODEL, n_dbn=MODEL.replace("60", "61"), life_csv=LIFE)
    assert run.status == 1 and "the parameter start was 60, and is 61" in run.out and "0.25" in run.out
