"""The Pareto front: in space for three pairs, in parallel coordinates for any number."""

from typing import Any, Self

import numpy as np

from ...multiclass.front import FrontPoint, ParetoFront
from .canvas import BLUE, GREEN, GREY, INK, RED, Display, pair_names

_MOST_NAMED = 45  # the names of more pairs than this would overlap


class ParetoFrontDisplay(Display):
    """A front, with (O), the ideal margins and a `chosen` point, by default the compromise.

    The pairs that the data do not tell apart are left out.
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
        if not shown.size or (spatial and shown.size != 3):
            raise ValueError(
                f"The front has {shown.size} pairs that the data tell apart. 3-D axes need three, "
                "and flat ones at least one."
            )
        ax = self._axes(ax, **({"projection": "3d"} if spatial else {}))
        names = pair_names([self.front.pairs[pair] for pair in shown])
        chosen = (self.chosen or self.front.compromise()).margins[shown]
        label = "chosen" if self.chosen else "compromise"
        (self._in_space if spatial else self._in_parallel)(shown, names, chosen, label, context)
        return self

    def _in_space(
        self, shown: Any, names: list[str], chosen: Any, label: str, context: bool
    ) -> None:
        ax, front = self.ax_, self.front
        ax.computed_zorder = False  # or the marked points hide behind the others
        if context and front.grid_margins is not None:
            ax.scatter(*front.grid_margins[:, shown].T, s=6, c=GREY, label="weakly Pareto optimal")
        ax.scatter(*front.margins[:, shown].T, s=14, c=BLUE, label="Pareto optimal")
        if context:
            ax.scatter(*front.baseline[shown], s=45, c=INK, marker="s", label="(O)")
        ax.scatter(*front.ideal[shown], s=130, c=GREEN, marker="*", label="ideal")
        ax.scatter(*chosen, s=55, c=RED, marker="D", edgecolors="white", label=label)
        ax.set(xlabel=names[0], ylabel=names[1], zlabel=names[2])
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize="small")
        ax.view_init(elev=22, azim=38)
        ax.set_box_aspect(None, zoom=0.94)
        ax.legend(fontsize="small", loc="upper left")

    def _in_parallel(
        self, shown: Any, names: list[str], chosen: Any, label: str, context: bool
    ) -> None:
        ax, front = self.ax_, self.front
        percent = 100 / np.fmax(front.ideal, front.margins.max(axis=0))[shown]
        lines = ax.plot((front.margins[:, shown] * percent).T, color=BLUE, lw=0.8, alpha=0.3)
        lines[0].set_label("Pareto optimal")
        if context:
            ax.plot(front.baseline[shown] * percent, "s--", color=INK, ms=4, label="(O)")
        ax.axhline(100, color=GREEN, lw=1.2, label="ideal")
        ax.plot(chosen * percent, "D-", color=RED, lw=2, ms=4, label=label)
        if len(names) <= _MOST_NAMED:
            slanted = {"rotation": 90} if len(names) > 15 else {"rotation": 30, "ha": "right"}
            ax.set_xticks(range(len(names)), names, fontsize="small", **slanted)
        ax.grid(axis="x", color=GREY, lw=0.5)
        ax.set(xlabel="pair of classes", ylabel="margin / ideal margin (%)")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(fontsize="small", ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1.0))
