"""From a comparison's runs to a few figures for each backend."""

import numpy as np
import pandas as pd


def summarize_comparison(table: pd.DataFrame, shift: float = 0.01) -> pd.DataFrame:
    """A row for each mode, tolerance and backend in the table that `compare_solvers` gave.

    `success_rate` and `false_claim_rate` are shares of the runs. `mean_seconds` is the shifted
    geometric mean over the problems, Π (t + shift)^(1/n) − shift, where t is the median time of
    the repeats and a failure counts as the time limit. The `shift`, in seconds, keeps the smallest
    problems from deciding the mean. `seconds_ratio` divides the mean by the best backend's.

    Only the `problems` that every backend has run are counted, so an unfinished table is fair too.
    """
    if not 0 <= shift < np.inf:
        raise ValueError(f"shift must be a number of seconds, at least 0, but it is {shift!r}.")
    parts = []
    for (mode, tol), runs in table.groupby(["mode", "tol"], sort=False):
        seconds = solve_times(runs)
        limits = _by_problem(runs, runs["time_limit"], "max")
        means = np.exp(np.log(np.minimum(seconds, limits) + shift).mean()) - shift
        figures = {
            "problems": len(seconds),
            "success_rate": _by_problem(runs, runs["success"], "mean").mean(),
            "false_claim_rate": _by_problem(runs, runs["false_claim"], "mean").mean(),
            "mean_seconds": means,
            "seconds_ratio": means / means.min(),
        }
        parts.append(pd.DataFrame({"mode": mode, "tol": tol, "backend": means.index} | figures))
    return pd.concat(parts, ignore_index=True)


def solve_times(runs: pd.DataFrame) -> pd.DataFrame:
    """Problems × backends, for one mode and tolerance: median seconds, infinite for a failure."""
    return _by_problem(runs, runs["solve_seconds"].where(runs["success"], np.inf), "median")


def _by_problem(runs: pd.DataFrame, values: pd.Series, statistic: str) -> pd.DataFrame:
    repeats = runs[["model", "backend"]].assign(value=values.to_numpy(float))
    cells = repeats.groupby(["model", "backend"], sort=False, dropna=False)["value"].agg(statistic)
    return cells.unstack()[runs["backend"].unique()].dropna()
