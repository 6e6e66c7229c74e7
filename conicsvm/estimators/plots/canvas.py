"""What the displays share: axes, colours, names, and the model inside a pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..geometric import GeometricMarginSVC

INK, GREY = "#222222", "#8a8a8a"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
_COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED)


class Display:
    """A picture. After `plot`, `ax_` and `figure_` are where it was drawn."""

    def _axes(self, ax: Any, **subplot: Any) -> Any:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained", subplot_kw=subplot)[1]
        self.ax_, self.figure_ = ax, ax.figure
        return ax


def colours(count: int) -> list[Any]:
    """Distinct colours."""
    from matplotlib import colormaps

    if count <= len(_COLOURS):
        return list(_COLOURS[:count])
    if count <= 10:
        return list(colormaps["tab10"](np.arange(count)))
    return list(colormaps["turbo"](np.linspace(0.05, 0.95, count)))


def as_text(name: Any) -> str:
    """A name as it must be given to matplotlib to be shown as it is."""
    text = str(name).replace("$", r"\$")  # "$5-$10" is not mathematics
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text  # or legends skip it


def pair_names(pairs: Sequence[Sequence[Any]]) -> list[str]:
    """A label for each pair of classes."""
    return [as_text(f"{first} vs {second}") for first, second in pairs]


def final_model(estimator: Any) -> tuple[Any, list[Any]]:
    """The classifier inside any pipelines and searches, and the transformers before it."""
    check_is_fitted(estimator)
    before = []
    while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
        if isinstance(estimator, Pipeline):
            before += [estimator[:-1]] if len(estimator) > 1 else []
            estimator = estimator[-1]
        else:
            estimator = estimator.best_estimator_
    return estimator, before


def geometric_model(estimator: Any) -> tuple[GeometricMarginSVC, list[Any]]:
    """`final_model`, for the displays that need a fit's margins."""
    model, before = final_model(estimator)
    if not isinstance(model, GeometricMarginSVC):
        raise TypeError(f"This display needs a GeometricMarginSVC, not {type(model).__name__}.")
    return model, before
