"""Questions about runs, against Storm's sparse engine in its sound mode and in its plain one."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dbncheck
from benchmarks.timing import command, cpu, outcome, process, ratio, row, seconds, table, target
from tests.support.families import haddad_monmege, herman, in_prism, ring, weather

FAMILIES = {"weather": weather, "herman": herman, "ring": ring}
QUESTIONS = {  # as we ask them, and as Storm does
    "`F[0:100]`": ("prob(F[0:100] ({goal}))", "P=? [F<=100 ({goal})]"),
    "until": ("prob(!({avoid}) U ({goal}))", "P=? [!({avoid}) U ({goal})]"),
    "expected time": ("wait({goal})", "R=? [F ({goal})]"),
    "long run": ("longrun({watch})", "LRA=? [{watch}]"),
}
# For each question, the largest size that Storm does in about 10 s.
SIZES = {"weather": (11, 9, 8, 11), "herman": (15, 15, 15, 15), "ring": (12, 9, 7, 12)}
SMALL, LARGE = {"weather": 12, "herman": 13, "ring": 12}, 19
PATIENCE, BUDGET = 40, 10**9  # seconds for Storm, and work for us
# Prints the time to build the chain, and then the time and the answer of each solver, as soon as they are known.
STORM = """
import sys, time, stormpy
start = time.process_time()
program = stormpy.parse_prism_program(sys.argv[1])
formula = stormpy.parse_properties(sys.argv[2], program)[0]
chain = stormpy.build_model(program, [formula])
building = time.process_time() - start
for mode in sys.argv[3:]:
    environment = stormpy.environments.sound() if mode == "sound" else stormpy.Environment()
    start = time.process_time()
    result = stormpy.model_checking(chain, formula, only_initial_states=True, environment=environment)
    print("answer", mode, building + time.process_time() - start, result.get_value(chain.initial_states[0]), flush=True)
"""
FIRST_CALL = """
import sys, time, dbncheck
start = time.process_time()
dbncheck.quantity(open(sys.argv[1]).read(), sys.argv[2], budget=int(sys.argv[3]))
print(time.process_time() - start)
"""


class Timed(NamedTuple):
    seconds: float
    value: float | None

    def __str__(self):
        return f"> {PATIENCE} s" if self.value is None else seconds(self.seconds)


def storm(path, formula, *modes, patience=PATIENCE):
    """For each mode, the time to build and check, and the answer."""
    try:
        arguments = [sys.executable, "-c", STORM, path, formula, *modes]
        output = subprocess.check_output(arguments, timeout=patience, stderr=subprocess.DEVNULL)
    except subprocess.TimeoutExpired as late:
        output = late.output or b""
    lines = [line.split() for line in output.decode().splitlines() if line.startswith("answer")]
    found = {mode: Timed(float(spent), float(value)) for _, mode, spent, value in lines}
    return [found.get(mode, Timed(PATIENCE, None)) for mode in modes]


def _events(family, size, for_storm):
    def all_are(state, letter, places):
        return " & ".join(f"{letter}{place} = {state}" for place in places)

    if family == "weather":
        strike = all_are(1, "s", range(size))
        return {"goal": strike, "avoid": "s0 = 0 & " + all_are(1, "s", range(1, size)), "watch": strike}
    if family == "ring":
        return {"goal": "failed = 1", "avoid": all_are(1, "c", range(size)), "watch": "c0 = 1"}
    pairs = [(f"x{place}", f"x{(place - 1) % size}") for place in range(size)]
    if for_storm:
        tokens = " + ".join(f"({own} = {left} ? 1 : 0)" for own, left in pairs)
    else:
        tokens = "count(" + ", ".join(f"{own} = 1 <-> {left} = 1" for own, left in pairs) + ")"
    return {"goal": f"{tokens} = 1", "avoid": all_are(0, "x", range(3)), "watch": "x0 = 1"}


def _our_job(family, size, question):
    text = dbncheck.dumps(FAMILIES[family](size)).text
    return text, QUESTIONS[question][0].format(**_events(family, size, for_storm=False))


def _ours(text, quantity):
    found = []
    return Timed(cpu(lambda: found.append(dbncheck.quantity(text, quantity, budget=BUDGET))), found[-1].value)


def _first_call(folder, text, quantity):
    """It imports NumPy and SciPy. Storm's import is not counted."""
    (path := folder / "m.dbn").write_text(text)
    return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL, path, quantity, str(BUDGET)]))


def _storms(folder, family, size, question, *modes):
    (path := folder / "m.pm").write_text(in_prism(FAMILIES[family](size)))
    return storm(path, QUESTIONS[question][1].format(**_events(family, size, for_storm=True)), *modes)


def against_storm(folder):
    heads = "Storm, sound", "dbncheck", "Against sound", "Against plain", "First call, against sound", "Target 100x"
    table("Runs, at Storm's largest size", "Family", "Question", *heads)
    for family, sizes in SIZES.items():
        for question, size in zip(QUESTIONS, sizes, strict=True):
            plain, sound = _storms(folder, family, size, question, "plain", "sound")
            ours, first = _ours(*(job := _our_job(family, size, question))), _first_call(folder, *job)
            assert sound.value is None or abs(ours.value / sound.value - 1) < 1e-5, (family, question, ours, sound)
            ratios = sound.seconds / ours.seconds, plain.seconds / ours.seconds, sound.seconds / first
            row(f"{family} {size}", question, sound, ours, *map(ratio, ratios), outcome(ratios[0] >= 100))


def larger_than_storm(folder):
    heads = "dbncheck", "Storm on 8,192 states", "Target: less"
    table("Runs, on a million states; half of that for Herman", "Family", "Question", *heads)
    for family in FAMILIES:
        for question in QUESTIONS:
            (theirs,) = _storms(folder, family, SMALL[family], question, "sound")
            ours = _ours(*_our_job(family, LARGE, question))
            assert ours.value
            row(f"{family} {LARGE}", question, ours, theirs, outcome(ours.seconds < theirs.seconds))


def hard_cases(_folder):
    table("Runs, other targets", "Measure", "Measured", "Target", "")
    text = dbncheck.dumps(haddad_monmege(100)).text
    solve = partial(dbncheck.quantity, text, "prob(F x = 0)")
    target(
        "Haddad and Monmege's chain, N=100",
        f"{solve().value} ({seconds(cpu(solve))})",
        "0.7, proved",
        solve().value == 0.7,
    )
    _, spent, _ = command("trace", Path(__file__).parents[1] / "specs/cooling.dbn", "wait(Sys = down)", "--at", 0)
    _, floor, _ = process([sys.executable, "-c", "import numpy"])  # wall time, since its BLAS threads add CPU time
    target(
        "`cooling`'s mean time to failure, over `import numpy`",
        f"{ratio(spent / floor)} ({seconds(spent)})",
        "5x",
        spent <= 5 * floor,
    )
