"""The samples that a surface is to separate."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats, Mask, dense
from ..conic.runtime.memory import require_memory
from ..models.data import LabelledData
from .scales import TIE, informative_spread, without_wild_cells

_WORKING_COPIES = 6  # of X: sorted, centred, lifted, and the solver's rows
_WIDE = 10.0  # a column that deviates by this many σ would decide every distance by itself
_EXTREME = 1e3  # the square of a cell this many deviations out is 1/tol at the default tolerance
_UNEVEN = 4.0  # a mean variance of this many σ² comes mostly from uninformative values


@dataclass(frozen=True, eq=False)
class Samples:
    """Distinct weighted samples with `signs` y: +1 inside (X+), −1 outside (X−), 0 unlabelled.

    Build it with `Samples.of`, which sorts the rows and merges repeated ones. A fit then does not
    depend on their order, and an integer weight is exactly a repeated row.

    Parameters
    ----------
    X, signs, weights
        The distinct rows, with the sign and the weight of each.

    Examples
    --------
    >>> Samples.of([[0], [0], [3]], [1, 1, -1]).weights.sum()
    np.float64(3.0)
    """

    X: Floats
    signs: Floats
    weights: Floats

    @classmethod
    def of(cls, X: Any, signs: ArrayLike, sample_weight: ArrayLike | None = None) -> Samples:
        """Validate the arrays. A sparse X is made dense, since every model centres it."""
        data = LabelledData.of(X, signs, sample_weight)
        if not np.isin(data.classes, (-1, 0, 1)).all():
            raise ValueError("signs must hold +1 (inside), -1 (outside) or 0 (unlabelled).")
        if not np.isin((-1, 1), data.classes).all():
            raise ValueError("A surface needs samples of two classes, but only one class has any.")
        rows, columns = data.X.shape
        require_memory(
            _WORKING_COPIES * rows * columns,
            f"A surface on {rows:,} × {columns:,} dense values",
            "Use fewer samples or features, or GeometricMarginSVC, which keeps X as it is.",
        )
        data = data.distinct()
        weights = np.ones(len(data.codes)) if data.weights is None else data.weights
        points = np.asarray(dense(data.X), dtype=float, order="C")
        samples = cls(points, data.classes[data.codes].astype(float), weights)
        if not samples.variances.any():
            raise ValueError("All the samples are the same point, so nothing can separate them.")
        return samples

    @cached_property
    def inside(self) -> Mask:
        """The rows of X+."""
        return self.signs > 0

    @cached_property
    def outside(self) -> Mask:
        """The rows of X−."""
        return self.signs < 0

    @cached_property
    def unlabelled(self) -> Mask:
        """The rows with no label."""
        return np.equal(self.signs, 0)

    def subset(self, rows: Mask) -> Samples:
        """Only these rows."""
        return Samples(self.X[rows], self.signs[rows], self.weights[rows])

    def count(self, rows: Mask) -> float:
        """The total weight of these rows: the paper's m, p or k."""
        return float(self.weights[rows].sum())

    def centroid(self, rows: Mask | slice = slice(None)) -> Floats:
        """The weighted mean of these rows; exact in a constant column, however large."""
        X, weights = self.X[rows], self.weights[rows]
        return np.asarray(X[0] + weights @ (X - X[0]) / weights.sum())

    @cached_property
    def variances(self) -> Floats:
        """Each feature's weighted variance."""
        return np.asarray(self.weights @ (self.X - self.centroid()) ** 2 / self.weights.sum())

    @cached_property
    def cleaned(self) -> Samples:
        """The samples with their wild cells moved to a median. Defaults and starts come from these.

        The loss is always that of the samples as given.
        """
        return replace(self, X=without_wild_cells(self.X, self.signs, self.weights))

    @cached_property
    def extreme(self) -> Mask:
        """The rows with a cell so wild that its square strains a solver."""
        deviations = np.sqrt(self.cleaned.variances).clip(self.spread)
        return np.asarray((np.abs(self.X - self.cleaned.X) > _EXTREME * deviations).any(axis=1))

    @cached_property
    def spread(self) -> float:
        """σ: the deviation of the features that tell the classes apart; 1 for standardised data.

        1/σ² is a weighted mean of 1/variance over the features. A feature's weight is the square of
        the Kolmogorov distance between the classes, less what chance explains, so a column of noise
        has no say. Medians and distances come from up to 400 evenly spaced rows of a class.

        A cell is wild if it lies over 50 typical deviations from both classes' medians. σ, the
        choice of `inside`, the starts and every centroid take it at its class's median. Data are
        uneven if their mean variance, wild cells included, is above 4σ².
        """
        return informative_spread(self.cleaned.X, self.signs, self.weights, self.cleaned.variances)

    @cached_property
    def for_clustering(self) -> Floats:
        """The cleaned rows, centred and in units of σ, with wide columns shrunk."""
        deviations = np.sqrt(self.cleaned.variances)
        units = np.where(deviations > _WIDE * self.spread, deviations, self.spread)
        return np.asarray((self.cleaned.X - self.cleaned.centroid()) / units)

    @cached_property
    def mean_variance(self) -> float:
        """The mean variance of the features that vary, wild cells included."""
        return float(self.variances.sum() / np.count_nonzero(self.variances))

    @property
    def uneven(self) -> bool:
        """Whether wild cells or wide columns decide the distances between samples."""
        return self.mean_variance > _UNEVEN * self.spread**2

    def price(self, C: float | None) -> float:
        """C, or for None the value 1/σ² that makes a unit-margin model independent of units."""
        return self.spread**-2 if C is None else float(C)

    def loss(self, levels: Floats, margin: float = 1.0) -> float:
        """Σ weight · (margin + y f)₊ over the labelled rows, given their levels f."""
        hinges = np.maximum(margin + self.signs * levels, 0.0)
        return float(self.weights @ np.where(self.unlabelled, 0.0, hinges))

    def unlabelled_loss(self, levels: Floats, margin: float = 1.0) -> float:
        """Σ weight · (margin − |f|)₊ over the unlabelled rows, and over any columns of levels."""
        hinges = np.maximum(margin - np.abs(levels[self.unlabelled]), 0.0)
        return float(np.sum(self.weights[self.unlabelled] @ hinges))

    def inside_is_tighter(self) -> bool:
        """Whether X+ has no more total variance than X−, once the features are standardised."""
        cleaned = self.cleaned
        varying = cleaned.variances > 0
        inside, outside = (
            np.sum(cleaned.subset(rows).variances[varying] / cleaned.variances[varying])
            for rows in (self.inside, self.outside)
        )
        return bool(inside <= outside * (1 + TIE))

    def flipped(self) -> Samples:
        """The same samples with the other class inside."""
        flipped = Samples(self.X, -self.signs, self.weights)
        if "cleaned" in vars(self):  # which cells are wild does not depend on the side
            vars(flipped)["cleaned"] = replace(flipped, X=self.cleaned.X)
        return flipped

    def point(self, value: ArrayLike | str, name: str) -> Floats:
        """A centre or an apex: coordinates, or "inside" or "outside" for that class's centroid."""
        if isinstance(value, str):
            if value not in ("inside", "outside"):
                raise ValueError(f"{name} must be 'inside', 'outside' or a point, not {value!r}.")
            return self.cleaned.centroid(self.inside if value == "inside" else self.outside)
        point, size = np.asarray(value, dtype=float), self.X.shape[1]
        if point.shape not in ((), (size,)) or not np.isfinite(point).all():
            raise ValueError(f"{name} must have {size} finite coordinates, but it is {value!r}.")
        return np.broadcast_to(point, size).copy()
