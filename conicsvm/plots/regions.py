"""The regions of a classifier on two features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..conic.arrays import Floats, Indices, as_matrix, dense
from ..estimators.geometric import GeometricMarginSVC
from ..estimators.wrappers import final_model
from ..multiclass.support import sigma_table, support_rows
from .canvas import GREY, INK, Display, colours
from .names import as_text, class_names, inches

_MARKERS = "os^DvP<X>p"
_PADDING = 0.08  # this share of the data's range keeps the outermost markers clear of the frame
# A legend of more classes than this, or of names wider than so many inches, would hide the samples.
_MOST_INSIDE, _WIDEST_INSIDE = 7, 1.0
_LEGEND_ROWS, _LEGEND_KEY, _PICTURE = 24, 0.6, 5.6  # beside the axes; the last two are in inches


@dataclass(eq=False, repr=False, kw_only=True)
class RegionsDisplay(Display):
    """Each class's region, its samples, and the margin bands, which are paler.

    `scores` holds each class's score on the grid `xx`, `yy`. `levels` are the pairs' σ, or None
    for no bands. `support` numbers the rows of X to ring. Samples whose label is not in `classes`
    are drawn as unlabelled.

    Parameters
    ----------
    xx, yy, scores, classes, levels, support
        As above; `from_estimator` fills them in.
    X, y, feature_names
        The samples to draw, and the axes' labels.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> display = RegionsDisplay.from_estimator(GeometricMarginSVC().fit(X, y), X, y)
    >>> display.figure_.savefig("regions.png")
    """

    xx: Floats
    yy: Floats
    scores: Floats
    classes: NDArray[Any]
    X: Floats
    y: NDArray[Any]
    levels: Floats | None = None
    support: Indices | None = None
    feature_names: tuple[str, str] = ("", "")

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, ax: Any = None, *, resolution: int = 400
    ) -> Self:
        """Draw any fitted classifier of two features from its `decision_function`.

        A `GeometricMarginSVC`, alone or in a pipeline, also gets its margin bands, and rings round
        the samples on or inside them. The grid has `resolution` points along each axis.
        """
        model = final_model(estimator)
        points, labels = dense(as_matrix(X)).astype(float), np.ravel(y)
        if points.shape != (len(labels), 2):
            raise ValueError(
                f"The picture needs two features and one label per row, but X has shape "
                f"{points.shape} and y has {len(labels)} labels. Fit on two columns."
            )
        classes, names = np.asarray(estimator.classes_), list(getattr(X, "columns", ()))
        spans = np.ptp(points, axis=0)
        padding = _PADDING * np.where(spans > 0, spans, spans.max() or 1.0)
        axes = np.linspace(points.min(axis=0) - padding, points.max(axis=0) + padding, resolution)
        xx, yy = np.meshgrid(*axes.T)
        scores = _scores(estimator, np.column_stack([xx.ravel(), yy.ravel()]), names)
        levels = support = None
        if isinstance(model, GeometricMarginSVC):
            members = [np.flatnonzero(labels == label) for label in classes]
            levels = model.levels_
            support = support_rows(_scores(estimator, points, names), members, levels)
        return cls(
            xx=xx,
            yy=yy,
            scores=scores.reshape(-1, *xx.shape),
            classes=classes,
            X=points,
            y=labels,
            levels=levels,
            support=support,
            feature_names=(str(names[0]), str(names[1])) if names else ("", ""),
        ).plot(ax)

    def plot(self, ax: Any = None, *, legend: bool = True) -> Self:
        """Draw on `ax`, or on a new figure."""
        names, count = class_names(self.classes), len(self.classes)
        beside = legend and (count > _MOST_INSIDE or inches(names) > _WIDEST_INSIDE)
        columns = 1 + count // _LEGEND_ROWS
        ax = self._axes(ax, (_PICTURE + beside * columns * (inches(names) + _LEGEND_KEY), 0.0))
        size = float(np.clip(4000 / len(self.X), 6, 30))
        no_lead = sigma_table(np.zeros(count * (count - 1) // 2), count)
        for code, colour in enumerate(colours(count)):
            self._shade(code, no_lead, colour, 0.2 if self.levels is None else 0.08, INK, "solid")
            if self.levels is not None:
                self._shade(code, sigma_table(self.levels, count), colour, 0.2, colour, "dashed")
            style = {"marker": _MARKERS[code % len(_MARKERS)], "edgecolors": "white", "zorder": 4}
            own = self.X[self.y == self.classes[code]]
            ax.scatter(*own.T, size, color=colour, lw=0.4, label=names[code], **style)
        if (unlabelled := ~np.isin(self.y, self.classes)).any():
            ax.scatter(*self.X[unlabelled].T, size / 3, GREY, lw=0, label="unlabelled", zorder=3)
        if self.support is not None:
            rings = {"facecolors": "none", "edgecolors": INK, "lw": 0.8, "zorder": 5}
            ax.scatter(*self.X[self.support].T, 3.5 * size, label="support vector", **rings)
        ax.set(xlabel=as_text(self.feature_names[0]), ylabel=as_text(self.feature_names[1]))
        ax.set(xlim=self.xx[0, [0, -1]], ylim=self.yy[[0, -1], 0])
        if 1 / 3 < np.ptp(self.xx) / np.ptp(self.yy) < 3:
            ax.set_aspect("equal")  # so that equal margins look equal
        if legend:
            place = {"loc": "center left", "bbox_to_anchor": (1.0, 0.5)} if beside else {}
            ax.legend(fontsize="small", framealpha=0.9, ncols=columns, **place).set_zorder(6)
        return self

    def _shade(
        self, code: int, needed: Floats, fill: Any, alpha: float, edge: Any, line: str
    ) -> None:
        """Fill and outline where a class leads every other by what is needed."""
        lead = (self.scores[code] - self.scores - needed[code, :, None, None]).min(axis=0)
        if lead.max() > 0:
            self.ax_.contourf(self.xx, self.yy, lead, [0, np.inf], colors=[fill], alpha=alpha)
        if lead.min() < 0 < lead.max():
            style = {"colors": [edge], "linestyles": line, "linewidths": 1.0}
            self.ax_.contour(self.xx, self.yy, lead, [0], **style)


def _scores(estimator: Any, points: Floats, names: list[Any]) -> Floats:
    """One row of scores per class."""
    X: Any = points
    if names:
        import pandas as pd

        X = pd.DataFrame(points, columns=names)
    values = np.nan_to_num(estimator.decision_function(X), posinf=1e100, neginf=-1e100)
    scores = np.stack([np.zeros(len(values)), values]) if values.ndim == 1 else values.T
    if len(scores) != len(estimator.classes_):
        raise ValueError(
            f"decision_function gave {len(scores)} columns, but the picture needs one for each of "
            f"the {len(estimator.classes_)} classes."
        )
    return np.ascontiguousarray(scores)
