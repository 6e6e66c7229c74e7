"""The samples' features, shifted and scaled on the fly so that a large X is never copied."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, dense

_CHUNK_ENTRIES = 1 << 18  # a converted chunk stays in the processor's cache
_COPY_ENTRIES = 1 << 22  # up to here one converted copy is cheaper than converting at each scan


@dataclass(frozen=True, eq=False)
class Features:
    """The m × n matrix Z = (X − shift) · scale.

    X is a CSR array, or an array of any real type, which may be memory-mapped. With `is_absolute`
    the matrix is |Z|.
    """

    X: Matrix
    shift: Floats | None = None
    scale: float = 1.0
    is_absolute: bool = False

    @classmethod
    def of(cls, X: Matrix, shift: Floats | None = None) -> Features:
        """Wrap X, converting it once if it is small."""
        if sparse.issparse(X):
            return cls(sparse.csr_array(X, dtype=float))
        features = cls(np.asarray(X), shift)
        return cls(features.take(slice(None))) if X.size <= _COPY_ENTRIES else features

    @property
    def shape(self) -> tuple[int, int]:
        """The number of samples and of features."""
        return self.X.shape[0], self.X.shape[1]

    @property
    def entries_per_sample(self) -> float:
        """The mean number of stored entries in a row."""
        return float(self.X.nnz / self.shape[0] if sparse.issparse(self.X) else self.shape[1])

    @property
    def radius(self) -> float:
        """The root mean square length of the samples."""
        return float(np.linalg.norm(self.sizes))

    @property
    def typical_size(self) -> float:
        """The size of a typical feature."""
        return float(np.median(self.sizes[self.sizes > 0])) if self.sizes.any() else 1.0

    @property
    def absolute(self) -> Features:
        """|Z|."""
        return replace(self, is_absolute=True)

    # Weights are coordinates in a basis. Here it is orthonormal, and under a kernel it is not.

    @property
    def inner_products(self) -> Matrix:
        """The inner products of the basis vectors."""
        return sparse.eye_array(self.shape[1])

    @property
    def basis_squares(self) -> Floats:
        """The diagonal of `inner_products`."""
        return np.ones(self.shape[1])

    def lowered(self, weights: Floats) -> Floats:
        """weights @ `inner_products`."""
        return weights

    def spanned(self, amounts: Matrix) -> Floats:
        """The weights of one weighted sum of the samples for each row of amounts."""
        return dense(self.combine(amounts))

    def scaled(self, factor: float) -> Features:
        """The same features times `factor`."""
        scaled = replace(self, scale=self.scale * factor)
        vars(scaled)["sizes"] = self.sizes * factor
        return scaled

    @cached_property
    def sizes(self) -> Floats:
        """Each column's root mean square."""
        if sparse.issparse(self.X):
            squares = np.bincount(self.X.indices, self.X.data**2, self.shape[1]) / self.shape[0]
            return np.sqrt(squares) * self.scale
        return self.moments[1]

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the root mean square of each column of a dense Z, by one scan."""
        sums, squares = np.zeros((2, self.shape[1]))
        for block in map(self._shifted, self._chunks()):
            sums += np.einsum("ij->j", block)
            squares += np.einsum("ij,ij->j", block, block)
        return sums / self.shape[0] * self.scale, np.sqrt(squares / self.shape[0]) * self.scale

    @cached_property
    def squares(self) -> Floats:
        """Each row's squared length."""
        if sparse.issparse(self.X):
            return np.asarray(self.X.power(2).sum(axis=1) * self.scale**2)
        blocks = map(self._shifted, self._chunks())
        squares = np.concatenate([np.einsum("ij,ij->i", each, each) for each in blocks])
        return np.asarray(squares * self.scale**2)

    @cached_property
    def lengths(self) -> Floats:
        """Each row's length plus the mean length, so that none is near 0."""
        lengths: Floats = np.sqrt(self.squares)
        return lengths + (lengths.mean() or 1.0)

    def take(self, samples: Indices | slice) -> Matrix:
        """The given rows of Z."""
        block = self._shifted(samples)
        if isinstance(samples, slice) or sparse.issparse(block):
            return block if self.scale == 1.0 else block * self.scale
        return np.multiply(block, self.scale, out=block)  # indexing by an array made a copy

    def gram(self, samples: Indices) -> Floats:
        """The inner products of these samples with each other."""
        rows = self.take(samples)
        return dense(rows @ rows.T)

    def scores(self, weights: Floats) -> Floats:
        """weights @ Zᵀ: one row of scores for each row of weights."""
        columns = np.ascontiguousarray(weights.T) * self.scale  # BLAS is twice as fast this way
        scores = np.empty((len(weights), self.shape[0]))
        for rows in self._chunks():
            scores[:, rows] = (self._shifted(rows) @ columns).T
        return scores

    def combine(self, amounts: Matrix) -> Matrix:
        """amounts @ Z: one weighted sum of the samples for each row of amounts."""
        chunks = self._chunks()
        if len(chunks) == 1:
            return (amounts @ self._shifted(chunks[0])) * self.scale
        amounts = amounts.tocsc() if sparse.issparse(amounts) else amounts
        return sum(amounts[:, rows] @ self._shifted(rows) for rows in chunks) * self.scale

    def _chunks(self) -> list[slice]:
        samples, columns = self.shape
        if sparse.issparse(self.X) or samples * columns <= _COPY_ENTRIES:
            return [slice(None)]
        step = 1 + _CHUNK_ENTRIES // columns
        return [slice(start, start + step) for start in range(0, samples, step)]

    def _shifted(self, samples: Indices | slice) -> Matrix:
        everything = isinstance(samples, slice) and samples == slice(None)
        block = (self.X if everything else self.X[samples]).astype(float, copy=False)
        block = block if self.shift is None else block - self.shift
        return abs(block) if self.is_absolute else block
