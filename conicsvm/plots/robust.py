"""Robust accuracy against the radius."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats
from ..estimators.robustness import robust_radii
from ..estimators.wrappers import final_model
from ..models.data import as_weights
from .canvas import Display, colours
from .names import as_text

_TAIL = 0.02  # the axis ends where this share of the drop is left, or one outlier would stretch it


class RobustAccuracyDisplay(Display):
    """The share of the samples that are right and at least a radius from the boundary.

    `accuracy[i]` holds for every radius above `radii[i − 1]` and up to `radii[i]`. The first radius
    is 0, and the last accuracy holds for all larger ones too.

    Parameters
    ----------
    radii, accuracy
        The curve; `from_estimator` computes it.
    name
        Its label.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> display = RobustAccuracyDisplay.from_estimator(GeometricMarginSVC().fit(X, y), X, y)
    >>> display.figure_.savefig("robust.png")
    """

    def __init__(self, *, radii: Floats, accuracy: Floats, name: str | None = None) -> None:
        self.radii, self.accuracy, self.name = radii, accuracy, name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        ax: Any = None,
        *,
        name: str | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Draw `robust_accuracy` at every radius. Pass the same `ax` to compare classifiers."""
        reached = robust_radii(estimator, X, y)
        weights = as_weights(1.0 if sample_weight is None else sample_weight, reached.size)
        order = np.argsort(reached)
        beyond = np.append(np.cumsum(weights[order][::-1])[::-1], 0.0) / weights.sum()
        radii = np.union1d(reached[np.isfinite(reached)], 0.0)
        radii = np.append(radii, np.nextafter(radii[-1], np.inf) if radii[-1] else 1.0)
        accuracy = beyond[np.searchsorted(reached[order], radii)]
        name = type(final_model(estimator)).__name__ if name is None else name
        return cls(radii=radii, accuracy=accuracy, name=name).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure. `line_` is the curve."""
        ax = self._axes(ax)
        earlier, palette = len(ax.lines), colours(6)
        (self.line_,) = ax.step(
            self.radii,
            100 * self.accuracy,
            where="pre",
            color=palette[earlier % len(palette)],
            label=as_text(self.name or ""),
        )
        left = self.accuracy - self.accuracy[-1]
        end = 1.05 * self.radii[np.argmax(left <= _TAIL * left[0])] or self.radii[-1]
        ax.set(xlim=(0, max(end, ax.get_xlim()[1] if earlier else 0)), ylim=(0, 101))
        ax.set(xlabel="radius", ylabel="robust accuracy (%)")
        ax.spines[["top", "right"]].set_visible(False)
        if self.name:
            ax.legend(fontsize="small", loc="upper right")
        return self
