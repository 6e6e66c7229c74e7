"""Dolan and Moré's performance profile."""

from itertools import cycle
from typing import Any, Self

import numpy as np
import pandas as pd

from ..plots.canvas import Display, colours
from ..plots.names import as_text
from .measure import MODES
from .summary import solve_times

_LINE_STYLES = ("-", "--", "-.", ":")  # a paper may be printed in grey


class PerformanceProfileDisplay(Display):
    """For each backend, the share of problems that it solves within τ times the fastest's time.

    `ratios` has a row for each problem and a column for each backend; a failure is infinite. A
    curve starts at the share that its backend wins, and ends at the share that it solves. A
    problem that is not applicable is NaN, and its backend's shares are of the others.

    Parameters
    ----------
    ratios
        Each backend's time over the fastest's.
    title
        Shown above the axes.

    Examples
    --------
    >>> model = AllTogether([[0], [2]], [0, 1])
    >>> runs = compare_solvers([model], ["native", "clarabel"], modes="fast")
    >>> PerformanceProfileDisplay.from_results(runs).figure_.savefig("profile.png")
    """

    def __init__(self, *, ratios: pd.DataFrame, title: str = "") -> None:
        self.ratios, self.title = ratios, title

    @classmethod
    def from_results(
        cls,
        table: pd.DataFrame,
        *,
        mode: str | None = None,
        tol: float | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw one mode and tolerance of the table that `compare_solvers` gave.

        The defaults are "equal" if the table has it, and the smallest tolerance.
        """
        mode = mode or ("equal" if (table["mode"] == "equal").any() else "fast")
        runs = table[table["mode"] == mode]
        tol = tol or runs["tol"].min()
        runs = runs[np.isclose(runs["tol"], tol, atol=0.0)]
        if runs.empty:
            present = ", ".join(f"{m} at {t:g}" for m, t in table.groupby(["mode", "tol"]).groups)
            raise ValueError(f"The table has no such runs. It has {present or 'none'}.")
        seconds = solve_times(runs)
        ratios = seconds.div(seconds.min(axis=1), axis=0).fillna(np.inf)  # none may have solved it
        ratios = ratios.where(seconds.notna())
        return cls(ratios=ratios, title=f"{MODES[mode]}\ntolerance {tol:g}").plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure. `lines_` then holds the curves."""
        ax, ratios = self._axes(ax), self.ratios.to_numpy(float)
        widest = 2 * ratios.max(where=np.isfinite(ratios), initial=1.0)
        looks = zip(colours(ratios.shape[1]), cycle(_LINE_STYLES), strict=False)
        self.lines_ = []
        for name, column, (colour, style) in zip(self.ratios, ratios.T, looks, strict=True):
            own = column[~np.isnan(column)]
            label = as_text(name) + f" ({own.size} applicable)" * (own.size < column.size)
            steps = np.unique([1.0, *own[np.isfinite(own)], widest])
            shares = np.searchsorted(np.sort(own), steps, side="right") / max(own.size, 1)
            look = {"color": colour, "linestyle": style, "label": label}
            self.lines_ += ax.step(steps, shares, where="post", **look)
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set(xlim=(1.0, widest), ylim=(-0.02, 1.02), xlabel="τ: time / the fastest's time")
        ax.set_ylabel(f"share of the {len(ratios)} problems solved within τ")
        ax.set_title(self.title, fontsize="medium")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(loc="lower right")
        return self
