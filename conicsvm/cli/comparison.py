"""Running and showing a comparison, for `conicsvm compare` and the solver benchmark."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..comparison import PerformanceProfileDisplay, compare_solvers, summarize_comparison
from ..comparison.measure import MODES, NOT_APPLICABLE, RESIDUALS
from .console import aligned, margin_headings, number, visible
from .paper_models import MODELS, PaperModels, margin_columns

_MOST_PAIRS_SHOWN = 3
_TIMES = ["compile_seconds", "solve_seconds"]
_CERTIFIED = ["infeasible", "unbounded"]
_KEY = """Times are in ms. rows are the most that a call was given, of the whole program's.
primal, dual, gap and cone are KKT residuals, recomputed by conicsvm from each solver's own answer.
A * marks a status that rests on polishing that answer."""


def compare_models(
    models: PaperModels, modes: Sequence[str], resume: bool, **settings: Any
) -> pd.DataFrame:
    """`compare_solvers` on the paper's models, with each pair's margin as a column."""
    tables = []
    for mode in dict.fromkeys(modes):
        problems = models.problems(mode)
        tables.append(
            compare_solvers(problems, modes=mode, details=margin_columns, resume=resume, **settings)
        )
        resume = settings["csv"] is not None  # the next mode adds to this one's file
    table = pd.concat(tables, ignore_index=True)
    headings = margin_headings(models.baseline.result.pairs)
    return table.reindex(columns=table.columns.union(headings, sort=False))  # if all runs failed


def comparison_text(table: pd.DataFrame, models: PaperModels | None = None) -> str:
    """For each mode and tolerance, a block for each problem. Then a key, and the verdict."""
    lines = []
    for (mode, tol), runs in table.groupby(["mode", "tol"], sort=False):
        lines += [f"Mode {mode}, at tolerance {tol:g}. This is {MODES[mode]}.", ""]
        lines += _blocks(runs, models)
    lines.append(_KEY)
    if repeats := table["repeat"].max():
        lines.append(f"Times are medians of {repeats + 1} runs; the rest is from the first.")
    if models:
        lines += _notes(models)
    return "\n".join([*lines, "", summary_text(table), "", *_verdict(table)])


def summary_text(table: pd.DataFrame) -> str:
    """The summary, with a key to it."""
    header = ["mode", "tol", "backend", "problems", "solved", "false claims", "mean ms", "relative"]
    rows = [
        [
            each.mode,
            f"{each.tol:g}",
            each.backend,
            each.problems,
            number(each.success_rate, ".0%"),
            number(each.false_claim_rate, ".0%"),
            number(1e3 * each.mean_seconds, ".1f"),
            number(each.seconds_ratio, ".2f"),
        ]
        for each in summarize_comparison(table).itertuples()
    ]
    key = "The mean is a shifted geometric one, in which a failure counts as the time limit."
    return f"{aligned(header, rows, text_columns=3)}\n{key}"


def draw_profiles(table: pd.DataFrame) -> None:
    """The performance profiles, with a row for each tolerance and a column for each mode."""
    from matplotlib import pyplot

    tolerances, modes = table["tol"].unique(), table["mode"].unique()
    size = 5.4 * len(modes), 4.0 * len(tolerances)
    figure = pyplot.figure(figsize=size, layout="constrained")
    for (row, column), ax in np.ndenumerate(
        figure.subplots(len(tolerances), len(modes), squeeze=False)
    ):
        PerformanceProfileDisplay.from_results(
            table, mode=modes[column], tol=tolerances[row], ax=ax
        )


def _blocks(runs: pd.DataFrame, models: PaperModels | None) -> list[str]:
    pairs = models.baseline.result.pairs if models else ()
    medians = runs.groupby(["model", "backend"])[_TIMES].transform("median")
    shown = runs.assign(**medians)[runs["repeat"] == 0]
    margins = shown[margin_headings(pairs)].to_numpy(float)
    names = ["d12", "d13", "d23"][: len(pairs)]
    if len(pairs) > _MOST_PAIRS_SHOWN:
        margins, names = np.sort(margins)[:, [0, len(pairs) // 2, -1]], ["least", "median", "most"]
    header = ["backend", "status", "objective", "compile", "solve", "calls", "iter", "rows"]
    cells = map(_cells, shown.to_dict("records"), margins, strict=True)
    heading, *rows = aligned([*header, *RESIDUALS, *names], cells, text_columns=2).split("\n")
    lines = []
    for name, places in shown.groupby("model", sort=False).indices.items():
        title = visible(models.title(name) if models else name)
        lines += [title, heading, *(rows[place] for place in places), ""]
    return lines


def _cells(run: dict[str, Any], margins: Sequence[float]) -> list[object]:
    return [
        run["backend"],
        run["status"] + "*" * run["polished"],
        number(run["objective"], "#.6g"),
        *(number(1e3 * run[name], ".1f") for name in _TIMES),
        run["calls"],
        run["iterations"],
        f"{run['rows_seen']}/{run['rows']}",
        *(number(run[name], ".0e") if run[name] else "0" for name in RESIDUALS),
        *(number(margin, "#.4g") for margin in margins),
    ]


def _notes(models: PaperModels) -> list[str]:
    pairs = models.baseline.result.pairs
    key = ", ".join(f"d{n} is {p} | {q}" for n, (p, q) in zip((12, 13, 23), pairs, strict=False))
    if len(pairs) > _MOST_PAIRS_SHOWN:
        key = f"the least, median and most of {len(pairs)} pairs"
    return [
        visible(f"Geometric margins: {key}."),
        "(SOCP1) and (ε-P2) fix only the objective, so their margins may differ by backend.\n"
        "IMB runs in the fast mode. A dual bound verifies it, so its primal and gap may be large."
        if models.names == MODELS
        else "(O) leaves no margin to widen, so the other models are left out.",
    ]


def _verdict(table: pd.DataFrame) -> list[str]:
    others = table[~table["status"].isin(["optimal", *_CERTIFIED])]
    verified, solves = len(table) - len(others), (table["status"] != NOT_APPLICABLE).sum()
    share = "All" if 0 < verified == solves else f"{verified} of"
    reasons = (
        f"{run.model} on {run.backend}: {run.status} ({run.mode}, {run.tol:g}). {run.reason}"
        for run in others.itertuples()
    )
    optimal = "" if table["status"].isin(_CERTIFIED).any() else " optimal"
    tolerances = ", ".join(f"{tol:g}" for tol in table["tol"].unique())
    verdict = f"{share} {solves} solves are verified{optimal} at tolerance {tolerances}."
    return [verdict, *map(visible, dict.fromkeys(reasons))]
