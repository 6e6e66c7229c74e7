"""Exact changes of coordinates that make a program smaller and better conditioned."""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ..conic import Features
from ..conic.arrays import Floats, Matrix
from ..conic.threads import one_blas_thread

_DENSE_ENTRIES = 1 << 20  # a sparse X this small is faster as an array
_ROUNDING = 1e-9  # a generous bound on the relative error of a long sum


class Reduction:
    """X centred and, with more features than samples, written in a basis of the samples' span.

    Neither step changes a margin. `centred` keeps the user's columns; `features` is what the
    programs see.
    """

    def __init__(self, X: Matrix, *, centre: bool) -> None:
        if sparse.issparse(X) and X.shape[0] * X.shape[1] <= max(_DENSE_ENTRIES, 3 * X.nnz):
            X = X.toarray()
        self.centred = Features.of(X)
        centre = centre and not sparse.issparse(X)
        self.shift = _far_centres(self.centred) if centre else np.zeros(X.shape[1])
        if self.shift.any():
            self.centred = Features.of(self.centred.X, self.shift)

    @cached_property
    def _span(self) -> tuple[Features, Matrix | None]:
        """The reduced features, and the orthonormal basis that they refer to."""
        samples, columns = self.centred.shape
        if sparse.issparse(X := self.centred.X):
            # The span of a sparse X is dense, so only its empty columns go.
            used = np.flatnonzero(np.bincount(X.indices, minlength=1) | (not X.nnz))
            if used.size == columns:
                return self.centred, None
            return Features(X[:, used]), sparse.eye_array(columns, format="csc")[:, used]
        if columns <= samples:
            return self.centred, None
        with one_blas_thread():
            basis, triangle = linalg.qr(
                self.centred.take(slice(None)).T, mode="economic", check_finite=False
            )
        sizes = np.abs(triangle).max(axis=1)
        real = sizes >= 1e-13 * sizes.max()  # the other directions are rounding error
        return Features(np.ascontiguousarray(triangle[real].T)), basis[:, real]

    @property
    def features(self) -> Features:
        """The samples in the reduced coordinates."""
        return self._span[0]

    @cached_property
    def unit(self) -> float:
        """The size of a typical feature: the length in which programs measure margins."""
        sizes = self.features.sizes
        return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0

    @cached_property
    def radius(self) -> float:
        """The root mean square length of the centred samples."""
        return float(np.linalg.norm(self.centred.sizes)) or 1.0

    def restore(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Reduced weights and biases as coefficients and intercepts on the user's X."""
        basis = self._span[1]
        coef = weights if basis is None else weights @ basis.T
        return coef, bias - coef @ self.shift

    def reduce(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """The inverse of `restore`, dropping any part of `coef` outside the span."""
        basis = self._span[1]
        return coef if basis is None else coef @ basis, intercept + coef @ self.shift


def _far_centres(features: Features) -> Floats:
    """Each column's mean, or 0 if it is near 0 already: such a column keeps its zeros."""
    (mean, size), first = features.moments, features.take(slice(1))[0]
    # A column that may be constant is centred on one of its values, which makes it exactly 0.
    level = np.abs(first - mean) <= _ROUNDING * size
    level &= size - np.abs(mean) <= _ROUNDING * size
    return np.where(1.5 * mean**2 > size**2, np.where(level, first, mean), 0.0)
