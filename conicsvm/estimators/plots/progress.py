"""The margins step by step."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ...conic.arrays import Floats
from ...multiclass import Result
from .canvas import GREY, Display, colours, geometric_model, pair_names

_MOST_NAMED = 6  # there are this many colours that everyone can tell apart


class ProgressDisplay(Display):
    """Each pair's margin relative to its first value; the six that gain most are named.

    `history` has a row for the start and for each step, and a column for each of `pairs`.
    """

    def __init__(self, *, history: Floats, pairs: Sequence[Sequence[Any]]) -> None:
        self.history, self.pairs = history, pairs

    @classmethod
    def from_estimator(cls, estimator: Any, ax: Any = None) -> Self:
        """Draw the steps of a fitted `GeometricMarginSVC`."""
        model, _ = geometric_model(estimator)
        return cls(history=model.history_, pairs=model.pairs_.tolist()).plot(ax)

    @classmethod
    def from_result(cls, result: Result, ax: Any = None) -> Self:
        """Draw the steps of `imb` or `maximin`."""
        if not len(result.history):
            raise ValueError("The result has no steps to draw; those of imb and maximin do.")
        return cls(history=result.history, pairs=result.pairs).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        ax, start = self._axes(ax), self.history[0]
        usable = np.isfinite(start) & (start > 0)
        ratios = np.divide(self.history, start, out=np.ones_like(self.history), where=usable)
        order, names = np.argsort(-ratios[-1], kind="stable"), pair_names(self.pairs)
        for pair, colour in zip(order, colours(_MOST_NAMED), strict=False):
            ax.plot(ratios[:, pair], "o-", color=colour, label=names[pair], zorder=3)
        for pair in order[_MOST_NAMED:]:
            ax.plot(ratios[:, pair], ".-", color=GREY, lw=0.7, alpha=0.6)
        ax.set(xlabel="step", ylabel="margin / margin at the start")
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(fontsize="small", ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1.0))
        return self
