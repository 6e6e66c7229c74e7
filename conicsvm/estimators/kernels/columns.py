"""The kernel's columns for the samples that have entered a solution so far."""

import numpy as np

from ...conic.arrays import Floats, Indices, Matrix
from .dual import times
from .embedding import require_memory
from .functions import Kernel

_WORTH_GATHERING = 0.4  # of the columns; fewer are copied out before a product
_SPARE = 1.5  # room is made for this many times the columns, so that it is seldom made again


class Columns:
    """Computes each column when it is first needed, and keeps it."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        self._kernel, self._X = kernel, X
        self._samples, self._place = np.zeros(0, dtype=int), np.full(X.shape[0], -1)
        self._values = np.empty((0, X.shape[0]))

    def among(self, samples: Indices) -> Floats:
        """The Gram matrix of these samples, which may repeat."""
        self._add(samples)
        gram = np.empty((samples.size,) * 2)
        for row, place in zip(gram, self._place[samples].tolist(), strict=True):
            self._values[place].take(samples, out=row, mode="clip")
        return gram

    def scores(self, coefficients: Floats) -> Floats:
        """AK, for k × m coefficients A that sum to 0 over the classes."""
        self._add(used := np.flatnonzero(coefficients.any(axis=0)))
        if used.size < _WORTH_GATHERING * self._samples.size:
            return times(coefficients[:, used], self._values[self._place[used]])
        return times(coefficients[:, self._samples], self._values[: self._samples.size])

    def sums(self, amounts: Matrix) -> Floats:
        """A sparse matrix, with one column for each sample, times K."""
        self._add(amounts.indices)
        return np.asarray(amounts[:, self._samples] @ self._values[: self._samples.size])

    def _add(self, samples: Indices) -> None:
        if not (new := np.unique(samples[self._place[samples] < 0])).size:
            return
        count, old, total = self._place.size, self._samples.size, self._samples.size + new.size
        if total > len(self._values):
            require_memory(count, 2 * total if 2 * total < count else total, exact=True)
            values = np.empty((min(int(_SPARE * total), count), count))
            values[:old] = self._values[:old]
            self._values = values
        for rows, part in self._kernel.blocks(self._X[new], self._X):
            self._values[old:total][rows] = part
        self._samples, self._place[new] = np.append(self._samples, new), np.arange(old, total)
