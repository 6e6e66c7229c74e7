"""The samples that a surface is to separate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..conic.arrays import Floats, Mask, dense
from ..conic.memory import require_memory
from .scales import tamed, telling_length

_WORKING_COPIES = 6  # of X: sorted, centred, lifted, and the solver's rows
_WIDE = 10.0  # times σ: a column that would decide every distance by itself
_EXTREME = 1e3  # deviations; squared, that is the reciprocal of the default tolerance
_UNEVEN = 4.0  # times σ²: a mean variance that is mostly not about the classes


@dataclass(frozen=True, eq=False)
class Samples:
    """Distinct weighted samples with `signs` y: +1 inside (X+), −1 outside (X−), 0 unlabelled.

    Build it with `Samples.of`, which sorts the rows and merges repeated ones. A fit then does not
    depend on their order, and an integer weight is exactly a repeated row.
    """

    X: Floats
    signs: Floats
    weights: Floats

    @classmethod
    def of(cls, X: Any, signs: ArrayLike, sample_weight: ArrayLike | None = None) -> Samples:
        """Validate the arrays. A sparse X is made dense, since every model centres it."""
        points = _as_points(X)
        sides = np.asarray(signs)
        if sides.shape != (len(points),) or not np.isin(sides, (-1, 0, 1)).all():
            raise ValueError(
                f"signs must hold +1 (inside), -1 (outside) or 0 (unlabelled) for each of the "
                f"{len(points)} rows of X."
            )
        weights = np.asarray(
            np.ones(len(points)) if sample_weight is None else sample_weight, float
        )
        if weights.shape != sides.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must hold one finite number, at least 0, for each row.")
        used = weights > 0
        if not ((sides[used] > 0).any() and (sides[used] < 0).any()):
            raise ValueError("A surface needs samples of two classes, but only one class has any.")
        samples = cls(*_merged(np.column_stack([sides[used], points[used]]), weights[used]))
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
    def tame(self) -> Samples:
        """The samples with their wild cells moved to a median. Defaults and starts come from these.

        The loss is always that of the samples as given.
        """
        X = tamed(self.X, self.signs, self.weights)
        return Samples(X, self.signs, self.weights)

    @cached_property
    def extreme(self) -> Mask:
        """The rows with a cell so wild that its square strains a solver."""
        deviations = np.sqrt(self.tame.variances).clip(self.spread)
        return np.asarray((np.abs(self.X - self.tame.X) > _EXTREME * deviations).any(axis=1))

    @cached_property
    def spread(self) -> float:
        """σ: the deviation of the features that tell the classes apart; 1 for standardised data."""
        return telling_length(self.tame.X, self.signs, self.weights, self.tame.variances)

    @cached_property
    def levelled(self) -> Floats:
        """The tame rows, centred and in units of σ, with wide columns shrunk: for clustering."""
        deviations = np.sqrt(self.tame.variances)
        units = np.where(deviations > _WIDE * self.spread, deviations, self.spread)
        return np.asarray((self.tame.X - self.tame.centroid()) / units)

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
        tame = self.tame
        varying = tame.variances > 0
        inside, outside = (
            np.sum(tame.subset(rows).variances[varying] / tame.variances[varying])
            for rows in (self.inside, self.outside)
        )
        return bool(inside <= outside * (1 + 1e-9))

    def flipped(self) -> Samples:
        """The same samples with the other class inside."""
        return Samples(self.X, -self.signs, self.weights)

    def point(self, value: ArrayLike | str, name: str) -> Floats:
        """A centre or an apex: coordinates, or "inside" or "outside" for that class's centroid."""
        if isinstance(value, str):
            if value not in ("inside", "outside"):
                raise ValueError(f"{name} must be 'inside', 'outside' or a point, not {value!r}.")
            return self.tame.centroid(self.inside if value == "inside" else self.outside)
        point, size = np.asarray(value, dtype=float), self.X.shape[1]
        if point.shape not in ((), (size,)) or not np.isfinite(point).all():
            raise ValueError(f"{name} must have {size} finite coordinates, but it is {value!r}.")
        return np.broadcast_to(point, size).copy()


def _as_points(X: Any) -> Floats:
    matrix = X if sparse.issparse(X) else np.asarray(X)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind == "c":
        raise ValueError(f"X must be a real matrix with a row per sample, not {matrix.shape}.")
    rows, columns = matrix.shape
    require_memory(
        _WORKING_COPIES * rows * columns,
        f"A surface on {rows:,} × {columns:,} dense values",
        "Use fewer samples or features, or GeometricMarginSVC, which keeps X as it is.",
    )
    points = np.asarray(dense(matrix), dtype=float)
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise ValueError(f"X holds NaN or infinity at row {row}, column {column} (from 0).")
    return points


def _merged(table: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """X, signs and summed weights of the distinct rows of [signs, X], in lexicographic order."""
    # These bytes sort as the numbers do, so one sort of strings replaces a sort per column.
    bits = np.add(table, 0.0, order="C").view(np.int64)
    keys = (bits ^ ((bits >> 63) | np.iinfo(np.int64).min)).astype(">i8")
    strings = keys.view(f"S{8 * table.shape[1]}").ravel()
    _, first, place = np.unique(strings, return_index=True, return_inverse=True)
    return table[first, 1:], table[first, 0], np.bincount(place, weights).astype(float)
