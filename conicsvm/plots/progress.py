"""The margins step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..conic.arrays import Floats, Mask
from ..multiclass import Result
from .canvas import GREY, Display, colours, geometric_model, legend_above
from .names import inches, pair_names
from .one_margin import draw_bars, draw_indistinct

_MOST_NAMED = 6  # there are this many colours that everyone can tell apart
_WIDEST_PAIRED = 1.8  # inches; wider names do not fit side by side in the legend


@dataclass(eq=False, repr=False, kw_only=True)
class ProgressDisplay(Display):
    """Each pair's margin relative to its first value; the six that gain most are named.

    `history` has a row for the start and for each step, and a column for each of `pairs`. The pairs
    marked `indistinct` gain nothing that counts, and are left out. If no step was taken, as with
    two classes, it draws the margins themselves.

    Parameters
    ----------
    history, pairs, indistinct
        As above; `from_result` and `from_estimator` fill them in.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> ProgressDisplay.from_result(imb(X, y)).figure_.savefig("progress.png")
    """

    history: Floats
    pairs: Sequence[Sequence[Any]]
    indistinct: Mask | bool = False

    @classmethod
    def from_estimator(cls, estimator: Any, ax: Any = None) -> Self:
        """Draw the steps of a fitted `GeometricMarginSVC`."""
        model = geometric_model(estimator)
        pairs = model.pairs_.tolist()
        return cls(history=model.history_, pairs=pairs, indistinct=model.indistinct_).plot(ax)

    @classmethod
    def from_result(cls, result: Result, ax: Any = None) -> Self:
        """Draw the steps of `imb` or `maximin`."""
        if result.point is None or not len(result.history):
            raise ValueError("The result has no steps to draw; those of imb and maximin do.")
        indistinct = result.point.indistinct
        return cls(history=result.history, pairs=result.pairs, indistinct=indistinct).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        shown = np.flatnonzero(~np.broadcast_to(self.indistinct, len(self.pairs)))
        ax, history = self._axes(ax), self.history[:, shown]
        names = pair_names(self.pairs, " vs\n" if len(self.pairs) == 1 else " vs ")
        names = [names[pair] for pair in shown]
        if not names:
            draw_indistinct(ax, "There is no margin to widen.")
        elif len(self.pairs) == 1:
            draw_bars(ax, names, history[-1], "Two classes:\nthe margin of (O) is the widest")
        elif len(history) == 1:
            draw_bars(ax, names, history[0], "The margins:\nno step was taken")
        else:
            self._steps(history, names)
        return self

    def _steps(self, history: Floats, names: list[str]) -> None:
        ax, start = self.ax_, history[0]
        usable = np.isfinite(start) & (start > 0)
        ratios = np.divide(history, start, out=np.ones_like(history), where=usable)
        order = np.argsort(-ratios[-1], kind="stable")
        for pair, colour in zip(order, colours(_MOST_NAMED), strict=False):
            ax.plot(ratios[:, pair], "o-", color=colour, label=names[pair], zorder=3)
        for pair in order[_MOST_NAMED:]:
            ax.plot(ratios[:, pair], ".-", color=GREY, lw=0.7, alpha=0.6)
        ax.set(xlabel="step", ylabel="margin / margin at the start")
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        ax.spines[["top", "right"]].set_visible(False)
        legend_above(ax, 1 if inches(names) > _WIDEST_PAIRED else 2)
