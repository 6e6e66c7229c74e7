"""Labelled samples by class, prepared once for any number of models."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..conic.arrays import Floats, Indices, Mask
from ..conic.runtime.memory import require_memory
from ..models.coordinates import Coordinates
from ..models.data import LabelledData, require_class_count
from .classifier import Classifier
from .extension import Extend, Extension
from .pairs import Pairs

_MANY_ROWS = 1000  # from here a rough solution of (O) saves more than it costs
# A budget is summed from a solver's slacks, so it is met to this relative tolerance.
BUDGET_TOLERANCE = 1e-5


class TrainingSet:
    """Samples by class. Every model takes one in place of X and y, which spares the preparation.

    Samples of weight zero are left out, and so is a class that has no others. `members` lists the
    rows of each class. `centred` keeps the user's columns, and `coordinates` are what programs see.
    Neither changes a margin. Every program on a set with an `extension` obeys it.

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels.
    sample_weight, fit_intercept
        As in `AllTogether`.

    Examples
    --------
    >>> data = TrainingSet([[0], [1], [3]], [0, 0, 1])
    >>> [str(solve(AllTogether(data, C=C)).status) for C in (1, 10)]
    ['optimal', 'optimal']
    """

    extension: Extension | None = None

    def __init__(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        data = X if isinstance(X, LabelledData) else LabelledData.of(X, y, sample_weight)
        (samples, features), count = data.X.shape, data.classes.size
        require_class_count(data.classes, samples)
        stored = data.X.nnz if sparse.issparse(data.X) else samples
        # Each sample has a row for each other class, each class its weights, and each pair its mix.
        require_memory(
            count * (8 * samples + 8 * min(features, stored) + 4 * count**2),
            f"A model of {count:,} classes and {samples:,} samples",
            "Merge classes, take fewer samples, or train one class against the rest.",
        )
        self.classes, self.pairs, self.weights = data.classes, Pairs(data.classes), data.weights
        index_type = np.int32 if samples < 2**31 else np.int64
        self.members: list[Indices] = [
            np.flatnonzero(data.codes == code).astype(index_type) for code in range(count)
        ]
        self.fit_intercept = bool(fit_intercept)
        self.centred, self._X = Coordinates.centred(data.X, shift=self.fit_intercept), data.X

    @classmethod
    def of(
        cls,
        X: Any,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
        extend: Extend | None = None,
    ) -> TrainingSet:
        """X itself if it is a training set, or else a new one, under the user's `extend`."""
        if not isinstance(X, TrainingSet):
            X = cls(X, y, sample_weight, fit_intercept)
        elif y is not None or sample_weight is not None or X.fit_intercept > fit_intercept:
            raise ValueError("A TrainingSet already holds y, sample_weight and fit_intercept.")
        data: TrainingSet = X
        return data if extend is None else data._extended(extend)

    def _extended(self, extend: Extend) -> TrainingSet:
        if self.extension:
            raise ValueError("This TrainingSet already has an extension.")
        data, centred = copy(self), self.centred
        # A large feature needs only a small weight, and the objective keeps the others' small.
        units = 1 / np.maximum(centred.features.sizes, centred.features.typical_size)
        data.extension = extension = Extension.of(extend, self._X, self.classes, units)
        # Weights outside the samples' span change no score, but the extension may need them. The
        # intercept involves the weights of the columns that were centred.
        needed = extension.columns
        if extension.involves_intercept:
            needed = np.union1d(needed, np.flatnonzero(centred.origin))
        vars(data).pop("unit", None)
        vars(data)["coordinates"] = centred.independent_but(needed)
        return data

    def without_extension(self) -> TrainingSet:
        """The same samples in the same coordinates, free of the extension."""
        data = copy(self)
        data.extension = None
        return data

    def assess(self, classifier: Classifier) -> tuple[float, float]:
        """The extension's penalty on a classifier, and its violation of that or of no intercept."""
        penalty, violation = self.extension.assess(classifier) if self.extension else (0.0, 0.0)
        return penalty, max(violation, 0.0 if self.fit_intercept else np.ptp(classifier.intercept))

    def require_scale_free(self) -> None:
        """Refuse an extension under which margins cannot be widened."""
        if self.extension:
            self.extension.require_scale_free()

    @cached_property
    def coordinates(self) -> Coordinates:
        """The centred samples, in no more columns than they need."""
        return self.centred.independent()

    @cached_property
    def unit(self) -> float:
        """The size of a typical feature: the length in which programs measure margins."""
        return self.coordinates.features.typical_size

    @cached_property
    def radius(self) -> float:
        """The root mean square length of the centred samples."""
        return self.centred.features.radius or 1.0

    @property
    def has_many_rows(self) -> bool:
        """Whether a program on these samples is worth starting from a rough solution of (O)."""
        return sum(map(len, self.members)) * (self.classes.size - 1) >= _MANY_ROWS

    def of_pair(self, pair: int) -> TrainingSet:
        """The samples of one pair's two classes."""
        both, part = self.pairs.codes[pair], copy(self)
        part.classes, part.members = self.classes[both], [self.members[code] for code in both]
        part.pairs, vars(part)["coordinates"] = Pairs(part.classes), self.coordinates
        if self.extension:
            part.extension = replace(self.extension, pair=tuple(both))
        return part

    def codes(self) -> Indices:
        """Each sample's class number; 0 for one that is left out."""
        codes = np.zeros(self.centred.features.shape[0], dtype=np.int32)
        for code, members in enumerate(self.members):
            codes[members] = code
        return codes

    def weights_of(self, code: int) -> Floats:
        """The weights of a class's samples."""
        members = self.members[code]
        return np.broadcast_to(1.0, members.size) if self.weights is None else self.weights[members]

    def indistinct(self, budgets: Floats) -> Mask:
        """The pairs whose budget can be met with w^p = w^q, so that no margin bounds them."""
        if not budgets.any():
            return np.zeros(budgets.size, dtype=bool)
        totals = np.array([self.weights_of(code).sum() for code in range(self.classes.size)])
        both = totals[self.pairs.codes]
        # The least slack of a constant score: it gives up the lighter class, or with no intercept
        # half of each.
        constant_loss = 2 * both.min(axis=1) if self.fit_intercept else both.sum(axis=1)
        return np.asarray(constant_loss - budgets <= BUDGET_TOLERANCE * budgets)
