"""What the displays share: axes, colours, and the model that they draw."""

from typing import Any

import numpy as np

from ..estimators.geometric import GeometricMarginSVC
from ..estimators.wrappers import final_model

INK, GREY, PALE = "#222222", "#8a8a8a", "#e6e6e6"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
_COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED)


class Display:
    """A picture. After `plot`, `ax_` and `figure_` are where it was drawn."""

    def _axes(self, ax: Any, size: tuple[float, float] = (0.0, 0.0), **subplot: Any) -> Any:
        """`ax`, or new axes on a figure of the default size, enlarged to `size` inches."""
        if ax is None:
            from matplotlib import pyplot

            inches = np.maximum(pyplot.rcParams["figure.figsize"], size)
            # Only the compressed layout keeps a wide legend beside equal axes within the figure.
            ax = pyplot.subplots(figsize=inches, layout="compressed", subplot_kw=subplot)[1]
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


def legend_above(ax: Any, columns: int, **options: Any) -> None:
    """A legend over the axes, where it hides nothing."""
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.0)}
    ax.legend(fontsize="small", ncols=columns, **place, **options)


def geometric_model(estimator: Any) -> GeometricMarginSVC:
    """`final_model`, for the displays that need a fit's margins."""
    model = final_model(estimator)
    if not isinstance(model, GeometricMarginSVC):
        raise TypeError(f"This display needs a GeometricMarginSVC, not {type(model).__name__}.")
    return model
