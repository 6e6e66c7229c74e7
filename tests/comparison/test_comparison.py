import pkgutil
from dataclasses import replace
from functools import partial

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs

from conicsvm import AllTogether, ConeProgram, Cones, available_backends, imb, solve
from conicsvm.comparison import (
    PerformanceProfileDisplay,
    TimeAccuracyDisplay,
    compare_solvers,
    format_table,
    summarize_comparison,
)
from conicsvm.conic import BinaryProgram, get_backend

DISC = ConeProgram([[0, 0], [-1, 0], [0, -1]], [1, 0, 0], [3, 4], Cones(soc=(3,)))
MATRIX = ConeProgram([[-1.0]], [-2.0], [1.0], Cones(psd=(1,)))
EMPTY = ConeProgram([[1.0], [-1.0]], [0, -1], [1], Cones(nonneg=2))
ENDLESS = ConeProgram([[1.0]], [0], [1], Cones(nonneg=1))


class Spy:
    """Clarabel, with a record of its programs, and with `change` applied to each answer."""

    capabilities = frozenset({"zero", "nonneg", "soc", "quadratic", "time_limit"})

    def __init__(self, name="spy", change=lambda answer: answer):
        self.name, self.change, self.programs = name, change, []

    def solve(self, program, settings):
        self.programs.append(program)
        return self.change(get_backend("clarabel").solve(program, settings))


def stopping_after(calls, error):
    count = iter(range(calls))

    def change(answer):
        if next(count, None) is None:
            raise error
        return answer

    return Spy(change=change)


@pytest.fixture(scope="module")
def tall():
    return make_blobs(1200, centers=3, cluster_std=0.6, random_state=1)


def test_equal_input_is_the_whole_program_once_and_the_fast_path_is_not(tall):
    model, spies = AllTogether(*tall), [Spy("one"), Spy("other")]
    table = compare_solvers({"O": model, "IMB": partial(imb, *tall)}, spies, modes="equal")
    assert (table["status"] == "optimal").all() and (table["calls"] == 1).all()
    assert (table[["rows", "rows_seen"]] == 2400).all(axis=None) and not table["polished"].any()
    for program in spies[0].programs + spies[1].programs:
        assert (program.A != model.program.A).nnz == 0

    fast = compare_solvers(model, Spy(), modes="fast").iloc[0]
    assert fast["rows_seen"] < 600 < fast["rows"] == 2400
    assert [fast["objective"], table["objective"][0]] == pytest.approx([solve(model).objective] * 2)


def test_residuals_are_the_solvers_own_and_a_false_claim_is_counted(wine):
    sloppy = Spy("sloppy", lambda answer: replace(answer, x=answer.x * (1 + 1e-4)))
    table = compare_solvers(AllTogether(*wine), [sloppy, "clarabel"])
    assert table["status"].tolist() == ["optimal", "optimal", "inaccurate", "optimal"]
    assert table["polished"].tolist() == [True, False, False, False]
    assert table["false_claim"].tolist() == (table["gap"] > 1e-6).tolist() == [True, False] * 2
    assert summarize_comparison(table)["false_claim_rate"].tolist() == [1, 0, 1, 0]


def test_a_certificate_is_a_success_and_linear_programs_also_get_highs():
    table = compare_solvers([EMPTY, ENDLESS])
    assert table["backend"].tolist() == available_backends(linear=True) * 4
    assert table["success"].all() and (table["calls"][table["mode"] == "equal"] == 1).all()
    assert table.groupby("model")["status"].agg(set).tolist() == [{"infeasible"}, {"unbounded"}]
    assert "highs" not in set(compare_solvers([EMPTY, DISC], modes="equal")["backend"])


def test_a_backend_that_raises_fails_and_one_that_lacks_a_cone_is_not_applicable():
    broken = stopping_after(0, RuntimeError("no licence"))
    table = compare_solvers({"disc": DISC, "matrix": MATRIX}, ["native", broken], modes="equal")
    assert table["status"].tolist() == ["optimal", "failed", "optimal", "not applicable"]
    assert "no licence" in table["reason"][1] and "no psd cone" in table["reason"][3]
    assert table["rows"].tolist() == [3, 3, 1, 1] and not table["false_claim"].any()


def test_binaries_are_for_highs_alone():
    table = compare_solvers(BinaryProgram(ENDLESS, [0]), modes="fast").set_index("backend")
    assert table["status"]["highs"] == "optimal"
    assert set(table["status"].drop("highs")) == {"not applicable"}


@pytest.mark.parametrize(
    ("backend", "entry", "asked"),
    [
        ("clarabel", "clarabel.DefaultSolver", lambda *args: args[-1].tol_gap_rel),
        ("scs", "scs.SCS", lambda *_, eps_rel, **__: eps_rel),
        ("ecos", "ecos.solve", lambda *_, reltol, **__: reltol),
        (
            "highs",
            "conicsvm_backends.highs.linprog",
            lambda *_, options: options["dual_feasibility_tolerance"],
        ),
        ("cvxpy:CLARABEL", "clarabel.DefaultSolver", lambda *args: args[-1].tol_gap_rel),
        ("cvxpy:SCS", "scs.solve", lambda *_, eps_rel, **__: eps_rel),
    ],
)
def test_every_solver_is_asked_for_the_recorded_tolerance(backend, entry, asked, monkeypatch):
    pytest.importorskip(entry.partition(".")[0])
    real, seen = pkgutil.resolve_name(entry), []
    monkeypatch.setattr(entry, lambda *a, **k: seen.append(asked(*a, **k)) or real(*a, **k))
    program = ConeProgram([[-1.0]], [-2.0], [1.0], Cones(nonneg=1))
    table = compare_solvers(program, backend, tolerances=[1e-2, 1e-6, 1e-8], modes="equal")
    expected = pytest.approx([1e-5, 1e-9, 1e-10 if backend == "highs" else 1e-11], rel=1e-9, abs=0)
    assert seen[-3:] == expected and table["solver_tol"].tolist() == expected


def test_a_solver_that_gets_no_tolerance_is_not_swept():
    with pytest.raises(ValueError, match="cannot pass a tolerance to cvxpy:SCIPY"):
        compare_solvers(EMPTY, "cvxpy:SCIPY", tolerances=[1e-3, 1e-6])
    assert compare_solvers(EMPTY, "cvxpy:SCIPY")["solver_tol"].isna().all()


def test_an_interrupted_run_keeps_its_rows_and_resumes(tmp_path):
    path = tmp_path / "runs.csv"
    run = partial(compare_solvers, {"=1+1": DISC, "007": DISC}, modes="equal", repeats=3, csv=path)
    with pytest.raises(KeyboardInterrupt):
        run(stopping_after(4, KeyboardInterrupt()))
    kept = pd.read_csv(path, dtype={"model": str})
    assert kept["model"].tolist() == ["'=1+1"] * 3 + ["007"]
    assert "numpy" in kept["versions"][0] and "cores" in kept["cpu"][0]

    path.write_text(path.read_text() + "007,spy,1e-06,equal,1,opt")  # as a killed process leaves it
    table = run(spy := Spy(), resume=True)
    assert len(spy.programs) == 2 and table["model"].tolist() == ["=1+1"] * 3 + ["007"] * 3
    assert table["solve_seconds"][:4].tolist() == pytest.approx(kept["solve_seconds"].tolist())
    pd.testing.assert_frame_equal(run(stopping_after(0, KeyboardInterrupt()), resume=True), table)
    with pytest.raises(ValueError, match=r"time_limit 60.0, not 5.0"):
        run(spy, resume=True, time_limit=5)
    assert len(pd.read_csv(path)) == 6


def test_another_file_is_not_resumed(tmp_path):
    (path := tmp_path / "data.csv").write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match="is no comparison"):
        compare_solvers(DISC, csv=path, resume=True)
    assert path.read_text() == "x,y\n1,2\n"


def test_options_reach_their_solver_and_are_recorded():
    options = {"clarabel": {"max_iter": 1}}
    table = compare_solvers(DISC, ["clarabel", "native"], modes="equal", options=options)
    assert table["status"].tolist() == ["limit", "optimal"]
    assert table["options"].tolist() == ['{"max_iter": 1}', "{}"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modes": "whole"}, "The modes are"),
        ({"tolerances": [1e-6, 2]}, "tol must lie"),
        ({"repeats": 0}, "repeats must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"backends": []}, "needs a problem, a backend"),
        ({"backends": [Spy(), Spy()]}, "Two backends"),
        ({"options": {"max_iter": 5}}, "options go by backend"),
        ({"resume": True}, "give its csv"),
    ],
)
def test_mistakes_are_refused_before_any_run(settings, cause):
    with pytest.raises(ValueError, match=cause):
        compare_solvers(DISC, **settings)


@pytest.fixture
def runs():
    """On p, b takes twice as long as a. Only b solves q, neither solves r, and s is unfinished."""
    seconds = {"pa": [1, 1, 9], "pb": [2], "qa": [None], "qb": [5], "ra": [None], "rb": [None]}
    rows = [
        {"model": model, "backend": backend, "solve_seconds": t or 0.001, "success": bool(t)}
        for (model, backend), times in (seconds | {"sa": [1]}).items()
        for t in times
    ]
    table = pd.DataFrame(rows).assign(mode="equal", tol=1e-6, time_limit=15.0, false_claim=False)
    return table.assign(status=np.where(table["success"], "optimal", "failed"))


def test_a_problem_that_is_not_applicable_costs_no_time(runs):
    runs.loc[(runs["backend"] == "a") & runs["model"].isin(["q", "r"]), "status"] = "not applicable"
    summary = summarize_comparison(runs, shift=1.0)
    assert summary["problems"].tolist() == [1, 3]
    np.testing.assert_allclose(
        summary[["success_rate", "mean_seconds", "seconds_ratio"]],
        [[1, 1, 1], [2 / 3, np.cbrt(3 * 6 * 16) - 1, 1]],
    )
    matplotlib.use("agg")
    a, b = PerformanceProfileDisplay.from_results(runs).lines_
    assert (a.get_label(), a.get_ydata()[-1], b.get_ydata()[-1]) == ("a (1 applicable)", 1, 2 / 3)


def test_failures_count_as_the_time_limit_in_the_mean(runs):
    summary = summarize_comparison(runs, shift=1.0)
    means = np.cbrt([2 * 16 * 16, 3 * 6 * 16]) - 1
    assert summary["backend"].tolist() == ["a", "b"] and summary["problems"].tolist() == [3, 3]
    np.testing.assert_allclose(summary["success_rate"], [1 / 3, 2 / 3])
    np.testing.assert_allclose(
        summary[["mean_seconds", "seconds_ratio"]].T, [means, means / means[1]]
    )


def test_a_profile_starts_at_the_wins_and_ends_at_the_successes(runs):
    matplotlib.use("agg")
    display = PerformanceProfileDisplay.from_results(runs)
    a, b = (line.get_xydata() for line in display.lines_)
    np.testing.assert_allclose(a, [[1, 1 / 3], [4, 1 / 3]])
    np.testing.assert_allclose(b, [[1, 1 / 3], [2, 2 / 3], [4, 2 / 3]])
    assert "equal input" in display.ax_.get_title()
    with pytest.raises(ValueError, match="It has equal at 1e-06"):
        PerformanceProfileDisplay.from_results(runs, mode="fast")


def test_names_stay_text_in_markdown_and_latex():
    table = pd.DataFrame(
        {"name": ["[a|b]\n_c_ d_e", r"\input{x}&5%", "1e3"], "hit_rate": [1, 0.5, None]}
    )
    markdown = [line.split(" | ") for line in format_table(table).splitlines()[2:]]
    assert [name.strip("| ") for name, _ in markdown] == [
        r"\[a\|b\] \_c\_ d_e",
        r"\\input{x}\&5%",
        "1e3",
    ]
    assert format_table(table, "latex").splitlines()[4:7] == [
        r"{[}a\textbar{}b] \_c\_ d\_e & 100.0\% \\",
        r"\textbackslash{}input\{x\}\&5\% & 50.0\% \\",
        r"1e3 & -- \\",
    ]


def test_latex_has_words_and_even_digits():
    table = pd.DataFrame({"mean_seconds": [1.5, 0.0123], "tol": [1e-6, 2.5e-9]})
    assert format_table(table, "latex").splitlines()[2:6] == [
        r"Mean time (s) & Tolerance \\",
        r"\midrule",
        r"1.5000 & $10^{-6}$ \\",
        r"0.0123 & $2.50 \times 10^{-9}$ \\",
    ]


def test_one_solver_may_appear_twice_under_other_names():
    backends, options = {"full": "scs", "cut": "scs"}, {"cut": {"max_iters": 2}}
    runs = compare_solvers([DISC], backends, options=options, modes="equal", repeats=1)
    assert dict(zip(runs["backend"], runs["success"], strict=True)) == {"full": True, "cut": False}


def test_time_is_drawn_against_the_residual():
    runs = compare_solvers([DISC], ["scs"], tolerances=[1e-2, 1e-6], modes="equal", repeats=1)
    (line,) = TimeAccuracyDisplay.from_results(runs, ax=Figure().subplots()).lines_
    assert sorted(line.get_ydata()) == sorted(runs["solve_seconds"])
    assert line.get_xdata().max() < 1e-2
