"""Labelled samples, validated and reduced once for any number of models."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats, Indices, Mask
from ..conic.memory import require_memory
from .inputs import as_matrix, as_weights, encode_labels
from .reduction import Reduction

Pair: TypeAlias = tuple[Any, Any]
PerPair: TypeAlias = ArrayLike | Mapping[Pair, float]


class TrainingSet:
    """Samples by class. Every model takes one in place of X and y, which spares the preparation.

    Samples of weight zero are left out, and so is a class that has no others. `pairs` lists the
    class numbers p < q in the order that all per-pair arrays follow.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        X = as_matrix(X)
        classes, codes = encode_labels(y, X.shape[0])
        self.weights = None if sample_weight is None else as_weights(sample_weight, X.shape[0])
        if self.weights is not None:
            codes = np.where(self.weights > 0, codes, -1)
        present = np.flatnonzero(np.bincount(codes + 1)[1:])
        _require_sane_class_count(classes[present], *X.shape)
        self.classes = classes[present]
        index_type = np.int32 if X.shape[0] < 2**31 else np.int64
        self.members: list[Indices] = [
            np.flatnonzero(codes == code).astype(index_type) for code in present
        ]
        self.pairs: Indices = np.transpose(np.triu_indices(present.size, 1))
        self.fit_intercept = bool(fit_intercept)
        self.reduction = Reduction(X, centre=self.fit_intercept)

    @classmethod
    def of(
        cls,
        X: Any,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> TrainingSet:
        """X itself if it is a training set, or else a new one."""
        if not isinstance(X, TrainingSet):
            if y is None:
                raise ValueError("The labels y are missing.")
            return cls(X, y, sample_weight, fit_intercept)
        if y is not None or sample_weight is not None or X.fit_intercept > fit_intercept:
            raise ValueError("A TrainingSet already holds y, sample_weight and fit_intercept.")
        return X

    def of_pair(self, pair: int) -> TrainingSet:
        """The samples of one pair's two classes."""
        both, part = self.pairs[pair], copy(self)
        part.classes, part.members = self.classes[both], [self.members[code] for code in both]
        part.pairs = np.array([[0, 1]])
        return part

    def weights_of(self, code: int) -> Floats:
        """The weights of a class's samples."""
        members = self.members[code]
        return np.broadcast_to(1.0, members.size) if self.weights is None else self.weights[members]

    def pair_labels(self, pair: int) -> Pair:
        """The class labels of a pair."""
        first, second = self.classes[self.pairs[pair]].tolist()
        return first, second

    def pair_number(self, pair: Pair) -> int:
        """The place in pair order of two class labels, given in either order."""
        labels = self.classes.tolist()
        given = list(pair) if isinstance(pair, tuple | list | np.ndarray) else []
        if len(given) != 2 or given[0] == given[1] or any(each not in labels for each in given):
            raise ValueError(f"The pair {pair!r} must be two different class labels of {labels}.")
        return int(np.argmax((self.pairs == sorted(map(labels.index, given))).all(axis=1)))

    def per_pair(self, values: PerPair, name: str, *, default: float = 0.0) -> Floats:
        """One value ≥ 0 per pair, from a scalar, an array in pair order, or {pair: value}."""
        result = np.full(len(self.pairs), default)
        if isinstance(values, Mapping):
            for pair, value in values.items():
                result[self.pair_number(pair)] = value
        elif np.shape(values) in ((), result.shape):
            result[:] = values
        else:
            raise ValueError(
                f"{name} needs one value for each of the {result.size} pairs of classes, "
                f"but its shape is {np.shape(values)}."
            )
        if not (result >= 0).all():
            raise ValueError(f"{name} must be at least 0, and not NaN: {result}.")
        return result

    def as_budgets(self, budgets: PerPair | None) -> Floats:
        """The slack budgets μ; None is the hard margin."""
        result = self.per_pair(0.0 if budgets is None else budgets, "budgets")
        if np.isinf(result).any():
            raise ValueError("budgets must be finite.")
        return result

    def indistinct(self, budgets: Floats) -> Mask:
        """The pairs whose budget can be met with w^p = w^q, so that no margin bounds them."""
        if not budgets.any():
            return np.zeros(budgets.size, dtype=bool)
        totals = np.array([self.weights_of(code).sum() for code in range(self.classes.size)])[
            self.pairs
        ]
        constant_loss = 2 * totals.min(axis=1) if self.fit_intercept else totals.sum(axis=1)
        return np.asarray(budgets >= constant_loss * (1 - 1e-6))


def _require_sane_class_count(classes: np.ndarray, samples: int, features: int) -> None:
    count = classes.size
    if count < 2:
        raise ValueError(f"At least 2 classes are needed, but y has {count} class: {classes}.")
    if count > 300 and count > samples / 2:
        raise ValueError(
            f"y has {count:,} classes in {samples:,} samples, so it looks like an ID or a "
            f"measurement, and would take about {24 * count**3 / 1e9:,.1f} GB. Use another label."
        )
    # Each sample has a row for each other class, and each pair a few entries per class and feature.
    require_memory(
        8 * samples * count + count**2 * (4 * count + 8 * min(features, samples)),
        f"A model of {count:,} classes and {samples:,} samples",
        "Merge classes, take fewer samples, or train one class against the rest.",
    )
