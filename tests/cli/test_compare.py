import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from conicsvm import available_backends, solve
from conicsvm.cli import baseline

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


def test_a_hard_margin_that_cannot_be_verified_gives_way_to_a_soft_one(cli, monkeypatch):
    monkeypatch.setattr(
        baseline, "solve", lambda model: solve(model, max_iter=200 if model.C else 1)
    )
    run = cli("compare wine --backend clarabel --json")
    assert "The hard margin ended as limit" in run.err and run.json["C"] == 1


def test_an_unverified_solve_is_called_so(cli):
    out = cli("compare wine --backend scs --tol 1e-18 --time-limit 0.01").out
    assert "0 of 4 solves are verified" in out and "O on scs: " in out


def test_both_modes_go_into_one_file_and_are_labelled(cli):
    line = "compare iris --backend native --backend clarabel --mode fast --mode equal --repeats 2"
    out = cli(f"{line} --csv runs.csv --summary summary.tex --plot profile.svg").out
    assert "our fast path" in out and "equal input" in out and "medians of 2 runs" in out
    table = pd.read_csv("runs.csv")
    assert table.groupby("mode").size().to_dict() == {"fast": 16, "equal": 12}
    objectives = table.groupby("model")["objective"]
    np.testing.assert_allclose(
        objectives.min()[["O", "eps-P2"]], objectives.max()[["O", "eps-P2"]], 1e-4
    )
    assert Path("summary.tex").read_text().count(r"100.0\%") == 4
    assert "<svg" in Path("profile.svg").read_text(encoding="utf-8")


def test_a_comparison_resumes_only_on_its_own_data(cli, refusal):
    first = cli("compare wine --backend clarabel --csv runs.csv --json").json["results"]
    line = "--backend clarabel --backend native --csv runs.csv --resume"
    assert cli(f"compare wine {line} --json").json["results"][::2] == first
    assert "other data" in refusal(f"compare iris {line}")
    assert len(pd.read_csv("runs.csv")) == 8


def test_a_backend_that_cannot_take_the_models_is_not_applicable(cli):
    results = cli("compare wine --backend highs --json").json["results"]
    assert [(each["status"], each["margins"]) for each in results] == [
        ("not applicable", [None] * 3)
    ] * 4
    assert "nan" not in cli("compare wine --backend highs --backend native").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wine --resume", "--csv"),
        ("wine --summary table.txt", ".md or .tex"),
        ("wine iris", "one data set"),
        ("a.cbf -C 1", "for a data set"),
        ("absent.cbf", "absent.cbf"),
        ("wine --backend gurobi", "Unknown backend"),
    ],
)
def test_mistakes_are_named(refusal, line, cause):
    assert cause in refusal(f"compare {line}")


def test_backends(cli):
    listed = {each["name"]: each["cones"] for each in cli("backends --json").json["backends"]}
    assert list(listed) == available_backends(linear=True, hinge=True)
    assert listed["scs"] == ["zero", "nonneg", "soc", "psd", "exp", "power"]


def test_front(cli):
    report = cli("front wine --points 6 --floor 1 --csv points.csv --json").json
    margins = np.array(report["margins"])
    assert len(margins) > 1 and all(report["verified"])
    assert (margins >= np.multiply(WINE_MARGINS, 1 - 1e-4)).all()
    assert (margins <= np.multiply(report["ideal_margins"], 1 + 1e-4)).all()
    np.testing.assert_allclose(pd.read_csv("points.csv").iloc[:, 1:], margins)


def test_the_benchmark_writes_a_table_and_a_picture(monkeypatch):
    monkeypatch.setattr(
        "sys.argv", ["", "iris", "--quick", "--backend", "clarabel", "--out", "results"]
    )
    runpy.run_module("compare_solvers", run_name="__main__")
    assert set(pd.read_csv("results/iris.csv")["tol"]) == {1e-3, 1e-6}
    assert Path("results/iris.png").read_bytes().startswith(b"\x89PNG")
    assert "| fast" in Path("results/summary.md").read_text()
    assert Path("results/profile.png").exists()
