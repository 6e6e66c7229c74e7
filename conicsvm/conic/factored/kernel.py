"""Features that are known only by their inner products."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, dense
from ..runtime.memory import installed_bytes
from .features import Features

_BLOCK_ENTRIES = 1 << 17  # a block of values stays in the processor's cache while it is computed
_LEAST_BLOCK_ROWS = 16  # fewer would spend their time on each block's set-up
# Rows are kept for later products in up to this many bytes, and this share of the memory.
_KEPT_BYTES, _KEPT_SHARE = 200e6, 0.25
_WHOLE_ROWS = 0.3  # of the columns; a block on more is cut from whole rows, which are kept
_RECENT_PRODUCTS = 4  # those of (O)'s classifier, a widened one, and the checker's two


class Gram:
    """A symmetric matrix K whose rows are computed when they are first needed.

    `values(rows, columns)` gives a block of it, where None stands for all the columns. `admit` is
    told how many samples a solver is about to hold all the products of, and may refuse.
    """

    def __init__(
        self,
        values: Callable[[Indices, Indices | None], Floats],
        diagonal: Floats,
        admit: Callable[[int], None],
    ) -> None:
        self.values, self.diagonal, self.admit = values, diagonal, admit
        self.shape = count, _ = diagonal.size, diagonal.size
        room = min(_KEPT_BYTES, _KEPT_SHARE * installed_bytes())
        self._kept = np.empty((min(count, int(room / (8 * count))), count))
        self._slot, self._used = np.full(count, -1), 0
        self._recent: deque[tuple[Floats, bool, Floats]] = deque(maxlen=_RECENT_PRODUCTS)

    def times(self, coefficients: Matrix, *, absolute: bool) -> Floats:
        """coefficients @ K, or @ |K|, from the rows of K that have a coefficient."""
        coefficients = dense(coefficients)
        # A fit measures, checks and reports one classifier many times over.
        for earlier, was_absolute, product in self._recent:
            if was_absolute == absolute and np.array_equal(earlier, coefficients):
                return product.copy()
        samples = np.flatnonzero(coefficients.any(axis=0))
        self._keep(samples)
        product, is_kept = np.zeros(coefficients.shape), self._slot[samples] >= 0
        for part in samples[is_kept], samples[~is_kept]:
            for some in _batches(part, self.shape[1]):
                slots = self._slot[some]
                rows = self.values(some, None) if slots[0] < 0 else self._kept[slots]
                product += coefficients[:, some] @ (np.abs(rows) if absolute else rows)
        self._recent.append((coefficients.copy(), absolute, product))
        return product.copy()

    def blocks(self, samples: Indices) -> Iterator[tuple[Indices, Floats]]:
        """K on these rows and columns, a few rows at a time, with their places in `samples`."""
        if samples.size > _WHOLE_ROWS * self.shape[1]:
            self._keep(samples)
        slots = self._slot[samples]
        for some in _batches(np.flatnonzero(slots >= 0), self.shape[1]):
            yield some, self._kept[slots[some]].take(samples, axis=1, mode="clip")
        for some in _batches(np.flatnonzero(slots < 0), samples.size):
            yield some, self.values(samples[some], samples)

    def _keep(self, samples: Indices) -> None:
        new = samples[self._slot[samples] < 0][: len(self._kept) - self._used]
        for some in _batches(new, self.shape[1]):
            slots = slice(self._used, self._used + some.size)
            self._kept[slots] = self.values(some, None)
            self._slot[some], self._used = np.arange(slots.start, slots.stop), slots.stop


def _batches(samples: Indices, width: int) -> Iterator[Indices]:
    step = max(_BLOCK_ENTRIES // max(width, 1), _LEAST_BLOCK_ROWS)
    return (samples[start : start + step] for start in range(0, samples.size, step))


@dataclass(frozen=True, eq=False)
class KernelFeatures(Features):
    """The samples `scale` · φ(x), where the `Gram` matrix X holds the products K of the φ(x).

    A row of weights holds the coefficients of w = Σ c_j φ(x_j). Its scores are cK times the scale,
    and its squared length is cKcᵀ, so a program on these features is an ordinary one in c.
    """

    X: Gram

    @cached_property
    def squares(self) -> Floats:
        return self.X.diagonal * self.scale**2

    @cached_property
    def sizes(self) -> Floats:
        """A bound on each column's root mean square, since K_ij² ≤ K_ii K_jj."""
        return np.asarray(np.sqrt(np.abs(self.X.diagonal)) * self.radius)

    @property
    def radius(self) -> float:
        return float(np.sqrt(np.abs(self.squares).mean()))

    @property
    def typical_size(self) -> float:
        return self.radius or 1.0

    @property
    def entries_per_sample(self) -> float:
        return float(self.shape[1])

    @property
    def inner_products(self) -> Matrix:
        return sparse.csr_array(self.X.values(np.arange(self.shape[0]), None))

    @property
    def basis_squares(self) -> Floats:
        return self.X.diagonal

    def lowered(self, weights: Floats) -> Floats:
        return self.X.times(weights, absolute=self.is_absolute)

    def spanned(self, amounts: Matrix) -> Floats:
        return dense(amounts) * self.scale

    def scores(self, weights: Floats) -> Floats:
        return self.lowered(weights) * self.scale

    def combine(self, amounts: Matrix) -> Matrix:
        return self.scores(amounts)

    def take(self, samples: Indices | slice) -> Matrix:
        rows = self.X.values(np.arange(self.shape[0])[samples], None) * self.scale
        return np.abs(rows) if self.is_absolute else rows

    def gram(self, samples: Indices) -> Floats:
        return self.X.values(samples, samples) * self.scale**2

    def among(self, samples: Indices, shifts: Floats) -> NDArray[np.float32]:
        """K on these samples in single precision, less the `shifts` of its row and its column."""
        self.X.admit(samples.size)
        gram = np.empty((samples.size,) * 2, np.float32)
        for rows, block in self.X.blocks(samples):
            block *= self.scale**2
            block -= shifts
            block -= shifts[rows, None]
            gram[rows] = block
        return gram
