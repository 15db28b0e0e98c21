import csv
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import dbncheck
from dbncheck.batches import pool
from tests.support.spot import translated

GOOD, BAD, SPEC = "variables a, b; step {}", "variables a, b; step { a' -> b' }", "p: G dsep(a, b)"
SLOW = "variables a, b\n" + dbncheck.dumps(dbncheck.generate("primes", 12)).text, "X G dsep(X_0, X_12 | W_*_0)"


def write(folder, **models):
    Path(folder).mkdir(exist_ok=True)
    for name, model in models.items():
        for suffix, text in zip((".dbn", ".ltl"), model if isinstance(model, tuple) else (model, SPEC), strict=False):
            Path(folder, name + suffix).write_text(text)


def verdicts(text):
    return [(Path(line["model"]).stem, line["verdict"]) for line in map(json.loads, text.splitlines())]


def test_each_model_gets_its_line_in_order(cli):
    write("m", a=GOOD, b="variables", c=BAD, d=(GOOD,))
    run = cli("batch", "m")
    assert verdicts(run.out) == [("a", "holds"), ("b", "error"), ("c", "violated"), ("d", "error")]
    assert run.status == 2 and "2  error" in run.err
    assert verdicts(cli("batch", "m/[cd].*", "m/a.ltl", "--spec", "m/a.ltl").out) == [
        ("c", "violated"),
        ("d", "holds"),
        ("a", "holds"),
    ]
    assert list(csv.reader(cli("batch", "m/c.dbn", "--format", "csv").out.splitlines()))[1] == [
        "m/c.dbn",
        "p",
        "violated",
        "0",
        "",
    ]
    assert "a[0] -> b[0]" in cli("batch", "m/c.dbn", "--format", "text").out


@pytest.mark.parametrize("argument", ["empty", "*.xdsl", "missing.dbn", "lone.ltl"])
def test_no_model_is_an_error(cli, argument):
    write("empty")
    assert cli("batch", argument, lone_ltl=SPEC).status == 2


def test_a_specification_that_lost_its_model_is_an_error(cli):
    write("m", a=GOOD, b=BAD)
    Path("m/b.dbn").rename("m/b.old")
    assert verdicts(cli("batch", "m").out) == [("a", "holds"), ("b", "error")]
    assert cli("batch", "m", "-o", "m/a.dbn").status == cli("verify", "m/a.dbn", "m/a.ltl", "-o", "m/a.ltl").status == 2


def test_nothing_is_skipped_in_silence(cli):
    write("all", a=GOOD)
    write("al", b=BAD)
    write("all/.old", c=BAD)
    Path("all/shared").symlink_to("../al")
    Path("all/loop").symlink_to(".")
    Path("all/C.DBN").write_text(BAD)
    Path("all/C.LTL").write_text(SPEC)
    run = cli("batch", "all", "all/a.dbn")
    assert verdicts(run.out) == [("C", "violated"), ("a", "holds"), ("b", "violated")] and "all/.old" in run.err
    for name in ("gone.ltl", "gone.hoa", "other.dne"):
        Path("al", name).write_text(SPEC)
        assert [cli("batch", argument).status for argument in ("al", "al/*", "al/**")] == [2, 2, 2]
        Path("al", name).unlink()
    for arguments in (["al"], ["al/b.dbn", "al/b.ltl"]):
        assert "take the place of 1 specification" in cli("batch", *arguments, "-f", SPEC).err
    Path("al/net.xml").write_text("<BIF><NETWORK/></BIF>")
    Path("al/pom.xml").write_text("<project/>")
    assert verdicts(cli("batch", "al").out) == [("b", "violated"), ("net", "error")]


@pytest.mark.spot
def test_an_automaton_beside_a_model_is_checked(cli):
    write("m", a=(GOOD, f"let q = dsep(a, b); {SPEC}"))
    Path("m/a.hoa").write_text(translated("F !q"))
    assert cli("batch", "m").status == 1


def test_resume_sees_every_file_of_a_chain(cli):
    arguments = "batch", "c.tra", "-f", "G prob(state = 0) >= 1", "-o", "r.jsonl", "--resume"
    assert cli(*arguments, c_tra="dtmc\n0 0 1\n1 1 1\n", c_lab="0 init").status == 0
    assert cli(*arguments, "--budget", "none").status == 2 and '"error"' in Path("r.jsonl").read_text()
    assert "1  of them resumed" in cli(*arguments).out
    assert cli(*arguments, c_lab="1 init").status == 1


def test_a_time_out_costs_one_line(cli):
    write("m", a=SLOW, b=GOOD, c=GOOD)
    run = cli("batch", "m", "--timeout", 0.5, "--engine", "transition", "-j", 1)
    assert (run.status, verdicts(run.out)) == (3, [("a", "unknown"), ("b", "holds"), ("c", "holds")])


def test_a_killed_worker_costs_one_line(tmp_path, monkeypatch):
    give = pool._Worker.give

    def die_on_b(worker, place, job):
        if job.model.name.endswith("b.dbn"):
            worker.process.kill()
        give(worker, place, job)

    monkeypatch.setattr(pool._Worker, "give", die_on_b)
    write(tmp_path, a=GOOD, b=GOOD, c=BAD, d=GOOD)
    assert [result.verdict for result in dbncheck.batch(tmp_path)] == ["holds", "error", "violated", "holds"]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_needs_no_main_guard(tmp_path, method):
    write(tmp_path, a=GOOD, b=BAD)
    script = f"import multiprocessing, dbncheck; multiprocessing.set_start_method({method!r})\n"
    (tmp_path / "script.py").write_text(script + "print(*(each.verdict for each in dbncheck.batch('.')))")
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "holds violated\n"


@pytest.mark.parametrize("form", ["json", "csv"])
def test_resume_skips_only_what_is_unchanged(cli, form):
    write("m", a=GOOD, b=GOOD, c=GOOD, d=BAD)
    arguments = "batch", "m", "-o", "m/out." + form, "--format", form
    cli(*arguments, "--resume")
    write("m", a=BAD, b=(GOOD, "p: G !dsep(a, b)"))
    run, resumed = cli(*arguments, "--resume"), Path("m/out." + form).read_text()
    assert run.status == 1 and "2  of them resumed" in run.out and "3  violated" in run.out
    assert cli(*arguments).status == 1 and Path("m/out." + form).read_text() == resumed


def test_an_interrupted_run_leaves_no_output_and_resumes(cli, interruptible):
    write("m", a=GOOD, b=SLOW)
    child = subprocess.Popen(
        [sys.executable, "-m", "dbncheck", "batch", "m", "-o", "out", "--engine", "transition"], stderr=subprocess.PIPE
    )
    while not (Path("out.partial").exists() and Path("out.partial").stat().st_size):
        assert child.poll() is None
        time.sleep(0.02)
    child.send_signal(signal.SIGINT)
    assert (child.communicate()[1], child.returncode, sorted(os.listdir())) == (
        b"interrupted\n",
        130,
        ["m", "out.partial", "specs"],
    )
    write("m", b=GOOD)
    assert "1  of them resumed" in cli("batch", "m", "-o", "out", "--engine", "transition", "--resume").out


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_with_a_worker_killed(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    write("m", **{f"m{i:02}": (SLOW[0], SLOW[1].replace("X G", "G")) if i % 2 else GOOD for i in range(40)})
    write("elsewhere")
    with distributed.LocalCluster(
        n_workers=0, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--host",
            "127.0.0.1",
        ]
        workers = [subprocess.Popen(command, cwd="elsewhere", stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=60)
            records = dbncheck.batch("m", scheduler=address, engine="transition", budget=1_000_000)
            found = [next(records), next(records)]
            workers[0].kill()
            assert [record["verdict"] for record in [*found, *records]] == ["holds", "violated"] * 20
            run = cli(
                "batch", "m/m00.dbn", "m/m01.dbn", "--scheduler", address, "--timeout", 3, "--engine", "transition"
            )
            assert verdicts(run.out) == [("m00", "holds"), ("m01", "unknown")]
            write("d", a=('data d = "d.csv"\nvariables U {}\nslice { U := d.u(k = 1) }', "mean(U) <= 5"))
            Path("d/d.csv").write_text("k,u\n1,7\n")  # which the worker's folder lacks
            assert [record["verdict"] for record in dbncheck.batch("d", scheduler=address)] == ["violated"]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_with_no_worker_or_another_version(cli, monkeypatch):
    distributed = pytest.importorskip("distributed")
    write("m", a=GOOD, b=GOOD)
    options = {"processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        run = cli("batch", "m", "--scheduler", cluster.scheduler_address, "--timeout", 0.3)
        assert run.status == 3 and "no worker" in run.out
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        monkeypatch.setattr(dbncheck, "__version__", "0.0.1")
        run = cli("batch", "m", "--scheduler", cluster.scheduler_address)
        assert run.status == 2 and "0.0.1" in run.out


def test_a_start_up_script_may_print(cli, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('cluster environment loaded', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert cli("batch", "specs/security.dbn", "--timeout", "30").status == 0


def test_a_worker_ends_in_the_middle_of_a_job_when_its_parent_has_gone():
    script = "from dbncheck.batches.pool import serve; serve()"
    endless = pickle.dumps(SimpleNamespace(run=signal.pause))
    worker = subprocess.run([sys.executable, "-c", script], input=endless, capture_output=True, timeout=60)
    assert worker.returncode == 1 and not worker.stderr
