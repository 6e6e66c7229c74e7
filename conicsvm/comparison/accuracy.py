"""Time against accuracy, over the tolerances of a comparison."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ..plots.canvas import Display, colours
from ..plots.names import as_text
from .measure import NOT_APPLICABLE, RESIDUALS


class TimeAccuracyDisplay(Display):
    """Each backend's time against the largest residual of its own answer, for one problem.

    Parameters
    ----------
    points
        A row for each mode, backend and tolerance, with the median `residual`, `seconds` and
        `success`. A cross marks a point that was no success.
    title
        Shown above the axes.

    Examples
    --------
    >>> model = AllTogether([[0.0], [1.0], [3.0]], [0, 0, 1])
    >>> runs = compare_solvers([model], ["native", "scs"], tolerances=[1e-3, 1e-6], modes="equal")
    >>> len(TimeAccuracyDisplay.from_results(runs).points)
    4
    """

    def __init__(self, *, points: pd.DataFrame, title: str = "") -> None:
        self.points, self.title = points, title

    @classmethod
    def from_results(cls, table: pd.DataFrame, *, model: str | None = None, ax: Any = None) -> Self:
        """Draw one `model` of the table that `compare_solvers` gave; by default the first."""
        model = table["model"].iloc[0] if model is None else model
        runs = table[(table["model"] == model) & (table["status"] != NOT_APPLICABLE)]
        if runs.empty:
            raise ValueError(
                f"The table has no runs of {model!r}: {list(table['model'].unique())}."
            )
        # A success that failed on the primal side rests on its dual bound alone, as IMB's does.
        worst, dual_side = (
            runs[list(names)].max(axis=1) for names in (RESIDUALS, ["dual", "cone"])
        )
        is_bound = runs["success"] & ~runs["polished"] & (worst > runs["tol"])
        residual = worst.mask(is_bound, dual_side).clip(np.finfo(float).eps)
        cells = runs.assign(residual=residual, seconds=runs["solve_seconds"])
        by_run = cells.groupby(["mode", "backend", "tol"], sort=False)
        points = by_run[["residual", "seconds", "success"]].median().reset_index()
        return cls(points=points, title=model).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure. `lines_` then holds the curves."""
        axes, backends = self._axes(ax), list(self.points["backend"].unique())
        self.lines_ = []
        for (mode, backend), own in self.points.groupby(["mode", "backend"], sort=False):
            colour, is_good = colours(len(backends))[backends.index(backend)], own["success"] == 1
            good, bad = own[is_good].sort_values("tol"), own[~is_good]
            look = {"color": colour, "label": f"{as_text(backend)}, {mode}"}
            style = "o-" if mode == "fast" else "s--"
            self.lines_ += axes.loglog(good["residual"], good["seconds"], style, **look)
            axes.loglog(bad["residual"], bad["seconds"], "x", color=colour)
        axes.set(xlabel="the solver's largest KKT residual", ylabel="solve time (s)")
        axes.set_title(as_text(self.title), fontsize="medium")
        axes.invert_xaxis()
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small")
        return self
