"""Pictures for when there are no margins to compare, as with two classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conic.arrays import Floats
from .canvas import BLUE, GREY, INK, PALE, colours, legend_above

_BINS = 40
_MOST_NUMBERED = 20  # with more bars than this, their numbers would overlap
# The farthest samples go into the end bins, so that an outlier does not squeeze the margin flat.
_FAR_QUANTILE, _FAR_FACTOR = 0.95, 2.0


@dataclass(frozen=True, eq=False)
class Side:
    """One class's weighted samples, by their distance towards the second class's side."""

    distances: Floats
    weights: Floats


def draw_sides(ax: Any, sides: Sequence[Side], names: list[str], margin: float | None) -> None:
    """Two classes' histograms about their boundary. `margin` is None for an indistinct pair."""
    every = np.concatenate([side.distances for side in sides])
    # With weights of 0, or of a solver's noise, the boundary is absent or absurdly far.
    if np.isinf(every).any() or (margin is None and np.ptp(np.sign(every)) == 0):
        draw_indistinct(ax, f"Every sample is predicted as {names[int(every[0] > 0)]}.")
        return
    ax.set(xlabel="signed distance to the boundary", ylabel="samples")
    ax.spines[["top", "right"]].set_visible(False)
    far = _FAR_FACTOR * np.quantile(np.abs(every), _FAR_QUANTILE) or np.inf
    edges = np.histogram_bin_edges(np.append(every.clip(-far, far), 0.0), _BINS)
    # The boundary is made an edge, so that no bar mixes right samples with wrong ones.
    width = edges[1] - edges[0]
    edges = width * np.arange(np.floor(edges[0] / width), np.floor(edges[-1] / width) + 2)
    for side, name, colour in zip(sides, names, colours(2), strict=True):
        shown = side.distances.clip(-far, far)
        ax.hist(shown, edges, weights=side.weights, color=colour, alpha=0.65, label=name)
    if np.abs(every).max() > far:
        ax.set_xlabel(f"{ax.get_xlabel()} (clipped at ±{far:.3g})")
    ax.axvline(0, color=INK, lw=1.2, label="boundary")
    if margin is None:
        ax.plot([], [], " ", label="no margin: not told apart")
    else:
        ax.axvspan(
            -margin, margin, fc=PALE, ec=GREY, ls="--", zorder=0, label=f"margin {margin:.3g}"
        )
    legend_above(ax, 2)


def draw_indistinct(ax: Any, consequence: str) -> None:
    """Say why there is no margin to draw."""
    text = f"The data tell no classes apart at this C.\n{consequence}"
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()


def draw_bars(ax: Any, names: list[str], margins: Floats, title: str) -> None:
    """Margins in the features' own units, one bar each."""
    from .ticks import name_ticks

    bars = ax.barh(range(len(names)), np.where(np.isfinite(margins), margins, 0.0), 0.6, color=BLUE)
    if len(names) <= _MOST_NUMBERED:
        ax.bar_label(bars, [f"{margin:.3g}" for margin in margins], padding=3, fontsize="small")
    name_ticks(ax.yaxis, names)
    ax.margins(x=0.15)
    ax.set(xlabel="geometric margin", ylim=(len(names), -1))
    ax.set_title(title, fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
