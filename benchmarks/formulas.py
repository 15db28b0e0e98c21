"""Models written with formulas and loops: what they cost over plain ones."""

import sys
from functools import partial

import dbncheck
from benchmarks.timing import CORPUS, command, cpu, process, ratio, seconds, table, target

_COHORT = CORPUS.parent / "models" / "cohort.dbn"
_COST, _LIFE = (f"mean({name}[0..30], discount 3%)" for name in ("Cost", "QALY"))
_PART = """variables P_{i} {{ok, failed}}
initial {{ P_{i} := ok }}
step {{ P_{i}' := if P_{i} = ok then {{failed: {rate}, ok: rest}} else {{ok: 0.05, failed: rest}} }}
"""
_PART_AS_TABLES = """variables P_{i} {{ok, failed}}
initial {{ table P_{i} {{ 1, 0 }} }}
step {{ table P_{i}' | P_{i} {{ ok: 0.9999, 0.0001; failed: 0.05, 0.95 }} }}
"""


def targets_of_formulas(_folder):
    table("Formulas", "Measure", "Measured", "Target", "")
    if _COHORT.exists():
        _on_the_cohort()
    else:
        print("\nSkipped: the cohort model is absent.\n")
    in_a_loop = cpu(partial(dbncheck.parse, f"for i in 1..10000 {{\n{_PART.format(i='$i', rate=1e-4)}}}"))
    for title, part in (("formulas", _PART), ("tables", _PART_AS_TABLES)):
        cost = in_a_loop / cpu(partial(dbncheck.parse, "".join(part.format(i=i, rate=1e-4) for i in range(10_000))))
        measured = f"{ratio(cost)} ({seconds(in_a_loop)})"
        target(f"loading 10,000 parts in a loop, over the same written out as {title}", measured, "3x", cost <= 3)


def _on_the_cohort():
    # In wall time: a plain import starts BLAS's threads, whose CPU time would flatter us.
    cost = command("trace", _COHORT, _COST, _LIFE, "--over", "Strategy")[1]
    cost /= process([sys.executable, "-c", "import numpy"])[1]
    target("`cohort`: costs and QALYs of each strategy, over `import numpy`", ratio(cost), "3x", cost <= 3)
    for name, one, hundred in (("price", "3000", "100..10000 by 100"), ("relapse", "0.2", "0.003..0.3 by 0.003")):
        sweep = partial(command, "trace", _COHORT, _COST, "--do", "Strategy=drug", "--over")
        cost = sweep(f"{name}={hundred}")[0] / sweep(f"{name}={one}")[0]
        target(f"`cohort`: 100 values of `{name}`, over one", ratio(cost), "20x", cost <= 20)
