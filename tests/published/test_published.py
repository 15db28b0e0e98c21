"""Models from the literature, written by hand, give the figures that their authors print."""

from math import exp
from pathlib import Path

import numpy as np
import pytest

import dbncheck
from tests.conftest import ROOT

HERE = Path(__file__).parent


def by_strategy(model, text, decision="Strategy"):
    return [row["value"] for row in dbncheck.quantity(model, text, over=decision).rows]


@pytest.mark.parametrize(
    "path", [ROOT / "specs/sick_sicker.dbn", *sorted(HERE.glob("*.dbn"))], ids=lambda path: path.stem
)
def test_each_takes_under_40_lines(path):
    assert len(path.read_text().splitlines()) < 40


def test_sick_sicker():
    model = dbncheck.load(ROOT / "specs/sick_sicker.dbn")
    costs, qalys = (by_strategy(model, f"mean({name}[0..years], discount 3%)") for name in ("Cost", "QALY"))
    assert [round(each) for each in costs] == [151_580, 284_805, 259_100, 378_875]
    assert [round(each, 3) for each in qalys] == [20.711, 21.499, 22.184, 23.137]
    assert round(float(dbncheck.quantity(model, "icer", spec=ROOT / "specs/sick_sicker.ltl"))) == 72_988


def test_hip_replacement():
    model = dbncheck.load(HERE / "hip.dbn")
    costs = by_strategy(model, "mean(Cost[0..60], discount 6%)", "Prosthesis")
    qalys = by_strategy(model, "mean(QALY[0..60], discount 1.5%)", "Prosthesis")
    assert [*costs, *qalys] == pytest.approx([512.434658, 610.311818, 14.6531896, 14.69770986], rel=4e-9)


def test_sick_sicker_by_age_agrees_with_its_matrices(tmp_path):
    """The tutorial's life table is not ours to keep, so this has one of its own."""
    rates = {age: f"{1e-4 * 1.09**age / 2:.6f}" for age in range(25, 101)}
    (tmp_path / "life.csv").write_text("Age,Total\n" + "".join(f"{age},{rate}\n" for age, rate in rates.items()))
    (tmp_path / "m.dbn").write_text((HERE / "sick_sicker_by_age.dbn").read_text())
    costs = np.tile([2000.0, 4000, 15000, 0], (4, 1))
    costs[0, 1] += 1000
    costs[:3, 3] += 2000
    onset, recovery, worse = (1 - exp(-rate) for rate in (0.15, 0.5, 0.105))
    alive = np.array([[1 - onset, onset, 0], [recovery, 1 - recovery - worse, worse], [0, 0, 1]])
    cohort, total = np.array([1.0, 0, 0, 0]), 2000 / 3
    for year in range(1, 76):
        lives, step = np.exp(-float(rates[24 + year]) * np.array([1, 3, 10])), np.eye(4)
        step[:3] = np.column_stack([alive * lives[:, None], 1 - lives])
        total += (1 if year == 75 else 2 if year % 2 else 4) / 3 / 1.03**year * (cohort @ (step * costs)).sum()
        cohort = cohort @ step
    found = dbncheck.quantity(tmp_path / "m.dbn", "mean(Cost[0..years], discount 3% | do(Strategy = usual))")
    assert float(found) == pytest.approx(total, rel=1e-9)
