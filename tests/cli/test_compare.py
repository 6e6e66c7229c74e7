import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from conicsvm import available_backends
from conicsvm.cli.baseline import solve_baseline
from conicsvm.cli.comparison import Problem, compare
from conicsvm.conic import solver

WINE_MARGINS = [0.362065, 0.428393, 0.291311]


def test_wine_is_verified_on_every_backend(cli):
    run = cli("compare wine --json --csv table.csv")
    assert not run.err and run.json["C"] is None
    table = pd.read_csv("table.csv")
    assert table["backend"].tolist() == available_backends() * 4
    assert (table["status"] == "optimal").all()
    assert (table[["compile_seconds", "solve_seconds", "iterations"]] > 0).all(axis=None)
    by_model = table.set_index("model")
    np.testing.assert_allclose(by_model.loc["O", "objective"], 24.861066, rtol=1e-5)
    np.testing.assert_allclose(by_model.loc["eps-P2", "objective"], 0.308825, rtol=1e-5)
    assert by_model.loc["O"].iloc[0, -3:].tolist() == pytest.approx(WINE_MARGINS, rel=1e-5)
    assert run.json["results"][-1]["margins"][1] == pytest.approx(0.945166, rel=1e-3)


def test_the_accuracy_is_the_solvers_own(monkeypatch):
    # With its accuracy capped, SCS cannot pass the check unless its answer is polished.
    monkeypatch.setattr(solver, "_BEST_ACCURACY", 1e-3)
    X, y = load_wine(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    problem = Problem(X, y, solve_baseline(X, y))
    assert problem.solve("O", backend="scs").kkt.gap < 1e-10
    record = compare(problem, ["scs"])[0]
    assert record["status"] == "inaccurate" and record["gap"] > 1e-6


def test_the_pair_can_be_chosen(cli):
    report = cli("compare wine --backend clarabel --pair class_0 class_2 --json").json
    assert report["results"][2]["objective"] == pytest.approx(0.945168, rel=1e-5)


def test_inseparable_data_get_a_soft_margin_unless_a_hard_one_is_asked_for(cli, refusal):
    Path("data.csv").write_text("x,label\n0.5,a\n1.5,b\n2.5,a\n")
    assert "rows 2, 3, 4" in refusal("compare data.csv -C inf")
    assert "rows 2, 3, 4" in refusal("fit data.csv -C inf")
    assert "no margin to widen" in cli("compare data.csv --backend clarabel").out
    run = cli("compare iris --backend clarabel")
    assert "versicolor, virginica are not linearly separable" in run.err
    assert "soft margin (C = 1)" in run.out and "All 4 solves are verified" in run.out


def test_an_unverified_solve_is_called_so(cli):
    out = cli("compare wine --backend scs --tol 1e-18 --time-limit 0.01").out
    assert "0 of 4 solves are verified" in out and "O on scs: " in out


def test_backends(cli):
    listed = {each["name"]: each["cones"] for each in cli("backends --json").json["backends"]}
    assert list(listed) == available_backends(linear=True)
    assert listed["scs"] == ["zero", "nonneg", "soc", "psd", "exp", "power"]


def test_front(cli):
    report = cli("front wine --points 6 --floor 1 --csv points.csv --json").json
    margins = np.array(report["margins"])
    assert len(margins) > 1 and all(report["verified"])
    assert (margins >= np.multiply(WINE_MARGINS, 1 - 1e-4)).all()
    assert (margins <= np.multiply(report["ideal_margins"], 1 + 1e-4)).all()
    np.testing.assert_allclose(pd.read_csv("points.csv").iloc[:, 1:], margins)


def test_the_benchmark_writes_a_table_and_a_picture():
    script = Path(__file__).parents[2] / "benchmarks" / "compare_solvers.py"
    command = [sys.executable, script, "--quick", "--backend", "clarabel", "--out", "results"]
    subprocess.run(command, check=True, capture_output=True)
    assert set(pd.read_csv("results/wine.csv")["tol"]) == {1e-3, 1e-6}
    assert Path("results/wine.png").read_bytes().startswith(b"\x89PNG")
