"""The pairs of classes, and values that users give for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..conic.arrays import Floats, Indices

type Pair = tuple[Any, Any]
type PerPair = ArrayLike | Mapping[Pair, float]


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs (1, 2), (1, 3), …, (2, 3), … of sorted `classes`: the order of per-pair arrays."""

    classes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def codes(self) -> Indices:
        """The class numbers p < q of each pair, one row each."""
        return np.transpose(np.triu_indices(self.classes.size, 1))

    @cached_property
    def labels(self) -> tuple[Pair, ...]:
        """The class labels of each pair."""
        return tuple(map(tuple, self.classes[self.codes].tolist()))

    def number(self, pair: Pair) -> int:
        """The place of two class labels, given in either order."""
        labels = self.classes.tolist()
        given = list(pair) if isinstance(pair, tuple | list | np.ndarray) else []
        if len(given) != 2 or given[0] == given[1] or any(each not in labels for each in given):
            raise ValueError(f"The pair {pair!r} must be two different class labels of {labels}.")
        return int(np.argmax((self.codes == sorted(map(labels.index, given))).all(axis=1)))

    def values(self, given: PerPair, name: str, *, default: float = 0.0) -> Floats:
        """One value ≥ 0 per pair, from a scalar, an array in pair order, or {pair: value}."""
        values = np.full(len(self), default)
        if isinstance(given, Mapping):
            for pair, value in given.items():
                values[self.number(pair)] = value
        elif np.shape(given) in ((), values.shape):
            values[:] = given
        else:
            raise ValueError(
                f"{name} needs one value for each of the {len(self)} pairs of classes, "
                f"but its shape is {np.shape(given)}."
            )
        if not (values >= 0).all():
            raise ValueError(f"{name} must be at least 0, and not NaN: {values}.")
        return values

    def finite_values(self, given: PerPair | None, name: str) -> Floats:
        """As `values`, but finite, and with None for all 0."""
        values = self.values(0.0 if given is None else given, name)
        if np.isinf(values).any():
            raise ValueError(f"{name} must be finite: {values}.")
        return values

    def weights(self, given: PerPair | None, name: str = "weights") -> Floats:
        """The preferences ω, which are 1 for a pair that is not named."""
        weights = self.values(1.0 if given is None else given, name, default=1.0)
        if not weights.any() or np.isinf(weights).any():
            raise ValueError(f"{name} must be finite, and not all 0: {weights}.")
        return weights
