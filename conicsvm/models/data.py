"""The one preparation of a user's samples, labels and weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..conic.arrays import Floats, Indices, Matrix, as_matrix, dense

_MANY_CLASSES = 300  # beyond this, classes of one or two samples mean a wrong label column


@dataclass(frozen=True, eq=False)
class LabelledData:
    """Checked samples X, with `codes` that give each row's place among the sorted `classes`.

    A row of weight 0 has the code −1, and a class with no other rows is absent. `weights` is None
    if the user gave none. A numeric X is not copied. After `distinct`, `merged_into` gives the row
    that each original row of positive weight became.
    """

    X: Matrix
    classes: NDArray[Any]
    codes: Indices
    weights: Floats | None
    merged_into: Indices | None = None

    @classmethod
    def of(
        cls, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None = None
    ) -> LabelledData:
        """Check the arrays. Raises ValueError, with the place of the fault."""
        if y is None:
            raise ValueError("The labels y are missing.")
        X = as_matrix(X)
        data = cls(X, *_encoded(y, X.shape[0]), None)
        return data if sample_weight is None else data.weighted(sample_weight)

    def weighted(self, sample_weight: ArrayLike) -> LabelledData:
        """The same rows with their weights multiplied by these."""
        weights = as_weights(sample_weight, len(self.codes))
        weights = weights if self.weights is None else weights * self.weights
        present = np.bincount(self.codes[weights > 0], minlength=self.classes.size) > 0
        codes = np.where(weights > 0, (np.cumsum(present) - 1)[self.codes], -1)
        return replace(self, classes=self.classes[present], codes=codes, weights=weights)

    def distinct(self) -> LabelledData:
        """The distinct rows, sorted by class and value, with their total weights.

        A fit on these gives the same digits whether a row is repeated or weighted, and in any order
        of the rows.
        """
        kept = np.flatnonzero(self.codes >= 0)
        table = np.empty((kept.size, 1 + self.X.shape[1]))
        table[:, 0], table[:, 1:] = self.codes[kept], dense(self.X[kept])
        # These bytes sort as the numbers do, so one sort of strings replaces a sort per column.
        bits = np.add(table, 0.0, out=table).view(np.int64)  # adding 0 turns −0 into 0
        keys = (bits ^ ((bits >> 63) | np.iinfo(np.int64).min)).astype(">i8")
        strings = keys.view(f"S{table.strides[0]}").ravel()
        _, first, group = np.unique(strings, return_index=True, return_inverse=True)
        totals = np.bincount(group, None if self.weights is None else self.weights[kept])
        rows, weights = kept[first], None if (totals == 1).all() else totals.astype(float)
        return LabelledData(self.X[rows], self.classes, self.codes[rows], weights, group)


def require_class_count(classes: NDArray[Any], samples: int) -> None:
    """Refuse a single class, and labels that are nearly all different."""
    if (count := classes.size) < 2:
        raise ValueError(f"At least 2 classes are needed, but y has {count} class: {classes}.")
    if count > max(_MANY_CLASSES, samples / 2):
        raise ValueError(
            f"y has {count:,} classes in {samples:,} samples, so it looks like an ID or a "
            f"measurement. Its pairs would take {24 * count**3 / 1e9:,.1f} GB. Use another label."
        )


def as_weights(sample_weight: ArrayLike, samples: int) -> Floats:
    """One finite, non-negative weight per sample."""
    weights = np.array(sample_weight, dtype=float)
    if weights.shape not in ((), (samples,)):
        raise ValueError(f"X has {samples} rows, but sample_weight has shape {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and at least 0.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every sample.")
    return np.broadcast_to(weights, samples)


def _encoded(y: ArrayLike, samples: int) -> tuple[NDArray[Any], Indices]:
    """The sorted distinct labels, and each sample's place among them."""
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.ndim == 2 and labels.shape[1] == 1 else labels
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label per sample, but its shape is {labels.shape}.")
    if labels.size != samples:
        raise ValueError(f"X has {samples} rows, but y has {labels.size} labels.")
    try:
        classes = np.unique(labels)
        missing = (classes != classes).any()
    except TypeError as error:
        raise ValueError(f"The labels must be sortable, with none missing: {error}.") from error
    if missing:
        raise ValueError(f"y holds NaN at row {np.argmax(labels != labels)} (counting from 0).")
    return classes, np.searchsorted(classes, labels)
