"""Each pair's margin against that of (O) and the ideal one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..conic.arrays import Floats, Mask
from ..estimators.wrappers import final_input
from ..models.data import as_weights
from .canvas import GREY, INK, PALE, Display, geometric_model, legend_above
from .names import class_names, inches
from .one_margin import Side, draw_sides

_MOST_ANNOTATED = 12  # with more classes than this, a number does not fit in its cell
# A new figure's table, in inches: room for each class's name, within these bounds.
_CELL, _LEAST_SIDE, _LARGEST_SIDE = 0.17, 4.0, 17.0
_COLOUR_BARS = 2.6


@dataclass(eq=False, repr=False, kw_only=True)
class MarginHeatmapDisplay(Display):
    """A table of classes: margin/baseline above the diagonal, and margin/ideal below it.

    The arrays are in pair order. A pair that the data do not tell apart, which is marked in
    `indistinct` or has an infinite ideal margin, is hatched. Two classes have no gain to show, so
    given their `sides` it draws each one's distances to the boundary, with the margin.

    Parameters
    ----------
    classes
        The labels.
    margins, baseline, ideal
        Each pair's margin, that of (O), and its widest alone.
    indistinct, sides
        As above.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> display = MarginHeatmapDisplay.from_estimator(GeometricMarginSVC().fit(X, y), X, y)
    >>> display.figure_.savefig("margins.png")
    """

    classes: NDArray[Any]
    margins: Floats
    baseline: Floats
    ideal: Floats
    indistinct: Mask | bool = False
    sides: Sequence[Side] | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        ax: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Draw a fitted `GeometricMarginSVC`. The ideal margins need its training data."""
        model, X = geometric_model(estimator), final_input(estimator, X)
        if len(model.classes_) == 2:
            ideal = np.where(model.indistinct_, np.inf, model.margins_)
            sides = _sides(model, X, np.ravel(y), sample_weight)
        else:
            ideal, sides = model.ideal_margins(X, y, sample_weight), None
        return cls(
            classes=model.classes_,
            margins=model.margins_,
            baseline=model.baseline_margins_,
            ideal=ideal,
            indistinct=model.indistinct_,
            sides=sides,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        names, indistinct = class_names(self.classes), self.indistinct | np.isinf(self.ideal)
        if self.sides:
            margin = None if indistinct[0] else float(self.margins[0])
            draw_sides(self._axes(ax), self.sides, names, margin)
        else:
            side = float(np.clip(_CELL * len(names), _LEAST_SIDE, _LARGEST_SIDE)) + inches(names)
            self._axes(ax, (side + _COLOUR_BARS, side))
            self._table(names, indistinct)
        return self

    def _table(self, names: list[str], indistinct: Mask) -> None:
        from matplotlib.colors import LogNorm, Normalize

        from .ticks import name_ticks

        ax, pairs = self.ax_, np.array(np.triu_indices(len(names), 1))
        above = pairs[:, ~indistinct]
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = np.where(self.margins == self.baseline, 1.0, self.margins / self.baseline)
            gain, share = gain[~indistinct], 100 * (self.margins / self.ideal)[~indistinct]
        reach = np.exp(np.abs(np.log(gain[np.isfinite(gain) & (gain > 0)])).max(initial=0.2))
        shares = self._triangle(above[::-1], share, "Greens", Normalize(0, 100), "{:.0f}%")
        gains = self._triangle(above, gain, "RdBu", LogNorm(1 / reach, reach), "×{:.2f}")
        bar = self.figure_.colorbar(gains, ax=ax, label="above: margin / margin of (O)", pad=0.03)
        bar.set_ticks(ticks := reach ** np.linspace(-1, 1, 5), labels=[f"×{t:.2f}" for t in ticks])
        bar.minorticks_off()
        self.figure_.colorbar(shares, ax=ax, label="below: margin / ideal margin (%)", pad=0.03)
        if indistinct.any():
            self._hatch(np.hstack([pairs[:, indistinct], pairs[::-1, indistinct]]))
        name_ticks(ax.xaxis, names)
        name_ticks(ax.yaxis, names)
        ax.tick_params(length=0)
        ax.spines[:].set_color(GREY)

    def _triangle(self, cells: Any, values: Floats, palette: str, norm: Any, text: str) -> Any:
        count, (rows, columns) = len(self.classes), cells
        table = np.full((count, count), np.nan)
        table[rows, columns] = values
        image = self.ax_.imshow(table, cmap=palette, norm=norm, interpolation="nearest")
        if count <= _MOST_ANNOTATED:
            style = {"ha": "center", "va": "center", "fontsize": min(11, 60 / count)}
            for row, column, value in zip(rows, columns, values, strict=True):
                known = np.isfinite(value) and value > 0
                dark = known and np.mean(image.to_rgba(value)[:3]) < 0.5
                label = text.format(value) if known else "–"
                self.ax_.text(column, row, label, color="white" if dark else INK, **style)
        return image

    def _hatch(self, cells: Any) -> None:
        from matplotlib.collections import PolyCollection

        corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]) / 2
        style: dict[str, Any] = {"facecolor": PALE, "edgecolor": GREY, "lw": 0, "hatch": "////"}
        label = "not told apart by the data at this C"
        squares = PolyCollection(cells.T[:, None] + corners, label=label, **style)
        self.ax_.add_collection(squares, autolim=False)
        legend_above(self.ax_, 1, frameon=False)


def _sides(model: Any, X: Any, labels: NDArray[Any], sample_weight: ArrayLike | None) -> list[Side]:
    signed = model.boundary_distance(X) * np.where(model.decision_function(X) > 0, 1, -1)
    if labels.size != signed.size:
        raise ValueError(f"X has {signed.size} rows, but y has {labels.size} labels.")
    weights = as_weights(1.0 if sample_weight is None else sample_weight, signed.size)
    members = [labels == label for label in model.classes_]
    if not all(rows.any() for rows in members):
        raise ValueError(
            f"y has the classes {np.unique(labels)}, but the fit had {model.classes_}."
        )
    return [Side(signed[rows], weights[rows]) for rows in members]
