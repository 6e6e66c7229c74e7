"""The Pareto front: in space for three pairs, in parallel coordinates for any number."""

from typing import Any, Self

import numpy as np

from ..multiclass.front import FrontPoint, ParetoFront
from .canvas import BLUE, GREEN, GREY, INK, RED, Display, legend_above
from .names import inches, pair_names
from .one_margin import draw_bars, draw_indistinct

# A new figure, in inches: the height of the lines, and a width that has room for each pair's name.
_HEIGHT, _PAIR_WIDTH, _WIDEST = 3.8, 0.17, 17.0
_WIDEST_IN_SPACE = 1.8  # a wider name takes two lines, or it would run into the next axis's
_LEAST_SPAN = 0.01  # of a margin; an axis that spans less would magnify the solver's noise


class ParetoFrontDisplay(Display):
    """A front, with (O), the ideal margins and a `chosen` point, by default the compromise.

    The pairs that the data do not tell apart are left out. A single pair has no trade-off, so its
    margins are drawn as bars.

    Parameters
    ----------
    front
        From `pareto_front`.
    chosen
        The point to mark.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> ParetoFrontDisplay.from_front(pareto_front(X, y, n_points=4)).figure_.savefig("front.png")
    """

    def __init__(self, *, front: ParetoFront, chosen: FrontPoint | None = None) -> None:
        self.front, self.chosen = front, chosen

    @classmethod
    def from_front(
        cls,
        front: ParetoFront,
        ax: Any = None,
        *,
        chosen: FrontPoint | None = None,
        context: bool = True,
    ) -> Self:
        """Draw the result of `pareto_front`; see `plot`."""
        return cls(front=front, chosen=chosen).plot(ax, context=context)

    def plot(self, ax: Any = None, *, context: bool = True) -> Self:
        """Draw on `ax`, or on a new figure. Three pairs are drawn in 3-D unless `ax` is flat.

        `context=False` leaves out (O) and a grid's solutions, to look closely at a small front.
        """
        shown = np.flatnonzero(~self.front.indistinct)
        spatial = shown.size == 3 if ax is None else ax.name == "3d"
        if spatial and shown.size != 3:
            raise ValueError(
                f"The front has {shown.size} pairs that the data tell apart. 3-D axes need three."
            )
        names = self._names(shown)
        chosen = (self.chosen or self.front.compromise()).margins[shown]
        label = "chosen" if self.chosen else "compromise"
        if spatial:
            self._axes(ax, projection="3d")
            self._in_space(shown, chosen, label, context)
        elif not shown.size:
            draw_indistinct(self._axes(ax), "There is no margin to trade.")
        elif shown.size == 1:
            margins = np.concatenate([self.front.baseline[shown], chosen, self.front.ideal[shown]])
            title = f"{names[0]}\nOne margin, so no trade-off"
            draw_bars(self._axes(ax), ["(O)", label, "ideal"], margins, title)
        else:
            width = min(_PAIR_WIDTH * shown.size + 1, _WIDEST)
            self._axes(ax, (max(width, _HEIGHT + inches(names)), _HEIGHT + inches(names)))
            self._in_parallel(shown, chosen, label, context)
        return self

    def _names(self, shown: Any, between: str = " vs ") -> list[str]:
        names = pair_names(self.front.pairs, between)
        return [names[pair] for pair in shown]

    def _in_space(self, shown: Any, chosen: Any, label: str, context: bool) -> None:
        ax, front = self.ax_, self.front
        ax.computed_zorder = False  # or the marked points hide behind the others
        if context and front.grid_margins is not None:
            ax.scatter(*front.grid_margins[:, shown].T, s=6, c=GREY, label="weakly Pareto optimal")
        ax.scatter(*front.margins[:, shown].T, s=14, c=BLUE, label="Pareto optimal")
        if context:
            ax.scatter(*front.baseline[shown], s=45, c=INK, marker="s", label="(O)")
        ax.scatter(*front.ideal[shown], s=130, c=GREEN, marker="*", label="ideal")
        ax.scatter(*chosen, s=55, c=RED, marker="D", edgecolors="white", label=label)
        wrapped = inches(self._names(shown)) > _WIDEST_IN_SPACE
        names = self._names(shown, " vs\n" if wrapped else " vs ")
        style = {"fontsize": "small", "labelpad": 14} if wrapped else {}
        for letter, name in zip("xyz", names, strict=True):
            getattr(ax, f"set_{letter}label")(name, **style)
            low, high = getattr(ax, f"get_{letter}lim")()
            spare = max(_LEAST_SPAN * high - (high - low), 0.0) / 2
            ax.set(**{f"{letter}lim": (low - spare, high + spare)})
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize="small")
        ax.view_init(elev=22, azim=38)
        ax.set_box_aspect(None, zoom=0.86 if wrapped else 0.94)
        ax.legend(fontsize="small", loc="upper left")

    def _in_parallel(self, shown: Any, chosen: Any, label: str, context: bool) -> None:
        from .ticks import name_ticks

        ax, front = self.ax_, self.front
        percent = 100 / np.fmax(front.ideal, front.margins.max(axis=0))[shown]
        lines = ax.plot((front.margins[:, shown] * percent).T, color=BLUE, lw=0.8, alpha=0.3)
        lines[0].set_label("Pareto optimal")
        if context:
            ax.plot(front.baseline[shown] * percent, "s--", color=INK, ms=4, label="(O)")
        ax.axhline(100, color=GREEN, lw=1.2, label="ideal")
        ax.plot(chosen * percent, "D-", color=RED, lw=2, ms=4, label=label)
        name_ticks(ax.xaxis, self._names(shown))
        ax.grid(axis="x", color=GREY, lw=0.5)
        ax.set(xlabel="pair of classes", ylabel="margin / ideal margin (%)")
        ax.spines[["top", "right"]].set_visible(False)
        legend_above(ax, 4)
