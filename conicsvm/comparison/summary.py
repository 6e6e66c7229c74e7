"""From a comparison's runs to a few figures for each backend."""

import numpy as np
import pandas as pd

from .measure import NOT_APPLICABLE


def summarize_comparison(table: pd.DataFrame, shift: float = 0.01) -> pd.DataFrame:
    """A row for each mode, tolerance and backend in the table that `compare_solvers` gave.

    `success_rate` and `false_claim_rate` are shares of the runs. `mean_seconds` is the shifted
    geometric mean over the problems, Π (t + shift)^(1/n) − shift, where t is the median time of
    the repeats and a failure counts as the time limit. The `shift`, in seconds, keeps the smallest
    problems from deciding the mean. `seconds_ratio` divides the mean by the best backend's.

    Only the `problems` that every backend has run are counted, so an unfinished table is fair too.
    A backend's figures leave out those that are not applicable to it, and its ratio is then to the
    best mean over the same problems.

    Parameters
    ----------
    table
        The runs.
    shift
        The seconds that are added to each time within the mean.

    Returns
    -------
    DataFrame
        The summary.

    Examples
    --------
    >>> runs = compare_solvers([AllTogether([[0], [2]], [0, 1])], ["native"], modes="fast")
    >>> summarize_comparison(runs)["success_rate"].tolist()
    [1.0]
    """
    if not 0 <= shift < np.inf:
        raise ValueError(f"shift must be a number of seconds, at least 0, but it is {shift!r}.")
    parts = []
    for (mode, tol), runs in table.groupby(["mode", "tol"], sort=False):
        seconds = solve_times(runs)
        applies = seconds.notna()
        charged = np.minimum(seconds, _by_problem(runs, runs["time_limit"], "max"))
        # A column for each backend's problems, with the mean of every backend that takes them all.
        means = pd.DataFrame(
            {
                name: np.exp(np.log(charged[own] + shift).mean(skipna=False)) - shift
                for name, own in applies.items()
            }
        )
        own_means = pd.Series(np.diag(means), means.index)
        figures = {
            "problems": applies.sum(),
            "success_rate": _by_problem(runs, runs["success"], "mean")[applies].mean(),
            "false_claim_rate": _by_problem(runs, runs["false_claim"], "mean")[applies].mean(),
            "mean_seconds": own_means,
            "seconds_ratio": own_means / means.min(),
        }
        parts.append(pd.DataFrame({"mode": mode, "tol": tol, "backend": means.index} | figures))
    return pd.concat(parts, ignore_index=True)


def solve_times(runs: pd.DataFrame) -> pd.DataFrame:
    """Problems × backends, for one mode and tolerance.

    Each is the median seconds, infinite for a failure, and NaN where it is not applicable.
    """
    seconds = _by_problem(runs, runs["solve_seconds"].where(runs["success"], np.inf), "median")
    return seconds.mask(_by_problem(runs, runs["status"] == NOT_APPLICABLE, "max") > 0)


def _by_problem(runs: pd.DataFrame, values: pd.Series, statistic: str) -> pd.DataFrame:
    repeats = runs[["model", "backend"]].assign(value=values.to_numpy(float))
    cells = repeats.groupby(["model", "backend"], sort=False, dropna=False)["value"].agg(statistic)
    return cells.unstack()[runs["backend"].unique()].dropna()
