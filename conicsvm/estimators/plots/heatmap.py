"""Each pair's margin against that of (O) and the ideal one."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...conic.arrays import Floats
from .canvas import GREY, INK, Display, as_text, geometric_model

_MOST_ANNOTATED = 12  # with more classes than this, a number does not fit in its cell


class MarginHeatmapDisplay(Display):
    """A table of classes: margin/baseline above the diagonal, and margin/ideal below it.

    The three arrays are in pair order. A pair with an infinite ideal margin, which the data do not
    tell apart, has a dash below the diagonal.
    """

    def __init__(
        self, *, classes: NDArray[Any], margins: Floats, baseline: Floats, ideal: Floats
    ) -> None:
        self.classes, self.margins, self.baseline, self.ideal = classes, margins, baseline, ideal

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
        model, before = geometric_model(estimator)
        for transformer in before:
            X = transformer.transform(X)
        return cls(
            classes=model.classes_,
            margins=model.margins_,
            baseline=model.baseline_margins_,
            ideal=model.ideal_margins(X, y, sample_weight),
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        from matplotlib.colors import LogNorm, Normalize

        ax, count = self._axes(ax), len(self.classes)
        first, second = np.triu_indices(count, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = np.where(self.margins == self.baseline, 1.0, self.margins / self.baseline)
            share = np.where(np.isinf(self.ideal), np.nan, 100 * self.margins / self.ideal)
        reach = np.exp(np.abs(np.log(gain[np.isfinite(gain) & (gain > 0)])).max(initial=0.2))
        shares = self._triangle(second, first, share, "Greens", Normalize(0, 100), "{:.0f}%")
        gains = self._triangle(first, second, gain, "RdBu", LogNorm(1 / reach, reach), "×{:.2f}")
        bar = self.figure_.colorbar(gains, ax=ax, label="above: margin / margin of (O)", pad=0.03)
        bar.set_ticks(ticks := reach ** np.linspace(-1, 1, 5), labels=[f"×{t:.2f}" for t in ticks])
        bar.minorticks_off()
        self.figure_.colorbar(shares, ax=ax, label="below: margin / ideal margin (%)", pad=0.03)
        names = [as_text(label) for label in self.classes]
        slanted = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
        ax.set_xticks(range(count), names, **slanted)
        ax.set_yticks(range(count), names)
        ax.tick_params(length=0, labelsize="small" if count > _MOST_ANNOTATED else None)
        ax.spines[:].set_color(GREY)
        return self

    def _triangle(
        self, rows: Any, columns: Any, values: Floats, palette: str, norm: Any, text: str
    ) -> Any:
        count = len(self.classes)
        table = np.full((count, count), np.nan)
        table[rows, columns] = values
        image = self.ax_.imshow(table, cmap=palette, norm=norm)
        if count <= _MOST_ANNOTATED:
            style = {"ha": "center", "va": "center", "fontsize": min(11, 50 / count)}
            for row, column, value in zip(rows, columns, values, strict=True):
                known = np.isfinite(value) and value > 0
                dark = known and np.mean(image.to_rgba(value)[:3]) < 0.5
                label = text.format(value) if known else "–"
                self.ax_.text(column, row, label, color="white" if dark else INK, **style)
        return image
