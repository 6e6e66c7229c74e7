"""Coordinates in which a program is small and well scaled, and the exact way back."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ..conic import Features
from ..conic.arrays import Floats, Indices, Matrix, compact, scale_rows
from ..conic.factored.kernel import KernelFeatures
from ..conic.runtime.threads import one_blas_thread

_DENSE_ENTRIES = 1 << 20  # a sparse X this small is faster as an array
_SUM_ROUNDING = 1e-9  # a generous bound on the relative error of a long sum
# Directions shorter than this, relative to the longest, are the rounding error of a rotation.
_ROTATION_ROUNDING = 1e-13
# Among standardised columns, a direction this short is a linear dependence between them.
_DEPENDENCE = 1e-10
# Dependent columns are sought where that is cheap beside a solve, and if this share can go.
# Rotating columns whose sizes differ by more than this factor would lose the small ones' digits.
_FEW_COLUMNS, _SEARCHED_ENTRIES, _WORTH_DROPPING, _EVEN_SIZES = 20, 1 << 21, 0.1, 100.0


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The samples as Z = (X − origin) · forward / scale, so that X = origin + scale · Z · backward.

    The two maps are None where they are the identity. `features` holds Z without copying a large X.
    """

    features: Features
    origin: Floats
    scale: float = 1.0
    forward: Matrix | None = None
    backward: Matrix | None = None

    @classmethod
    def centred(cls, X: Matrix, *, shift: bool = True) -> Coordinates:
        """The user's axes and units. A column that is far from 0 is centred, unless X is sparse."""
        if isinstance(X, KernelFeatures):
            return cls(X, np.zeros(X.shape[1]))
        if sparse.issparse(X) and X.shape[0] * X.shape[1] <= max(_DENSE_ENTRIES, 3 * X.nnz):
            X = X.toarray()
        features, origin = Features.of(X), np.zeros(X.shape[1])
        if shift and not sparse.issparse(X) and (origin := _far_centres(features)).any():
            features = Features.of(features.X, origin)
        return cls(features, origin)

    @classmethod
    def scaled(cls, X: Floats, origin: Floats) -> Coordinates:
        """The user's axes, divided by one number so that the entries are of size 1."""
        return cls(Features(X - origin), origin)._normalised()

    @classmethod
    def rigid(cls, X: Floats, origin: Floats) -> Coordinates:
        """Coordinates of size 1 that keep angles, and are no more than there are samples."""
        return cls(Features(X - origin), origin).narrowed()._normalised()

    @classmethod
    def spanning(cls, X: Floats, origin: Floats) -> Coordinates:
        """Coordinates of size 1 that keep angles, with no direction in which every sample is 0."""
        axes, _, sizes = _principal_axes(offsets := X - origin)
        if len(axes) == X.shape[1]:
            return cls.scaled(X, origin)
        basis = np.linalg.qr((axes * sizes).T)[0]
        return cls(Features(offsets @ basis), origin, 1.0, basis, basis.T)._normalised()

    @classmethod
    def per_axis(
        cls, X: Floats, origin: Floats, floor: float, *, rotate: bool
    ) -> tuple[Coordinates, Floats]:
        """Orthogonal axes that each have their own unit, √(mean square + floor), and those units.

        The axes are the features, or the principal axes if `rotate`.
        """
        offsets = X - origin
        if rotate:
            _, lengths, axes = np.linalg.svd(offsets, full_matrices=False)
            axes = axes[lengths > np.finfo(float).eps * lengths[0]]
        else:
            axes = sparse.eye_array(origin.size, format="csr")[np.flatnonzero(offsets.any(axis=0))]
        along = offsets @ axes.T
        units = np.sqrt(np.mean(along**2, axis=0) + floor)
        forward, backward = scale_rows(axes, 1 / units).T, scale_rows(axes, units)
        return cls(Features(along / units), origin, 1.0, forward, backward), units

    @classmethod
    def whitened(cls, X: Floats, origin: Floats) -> Coordinates:
        """Uncorrelated columns of size 1, for models that any linear map leaves the same."""
        axes, lengths, sizes = _principal_axes(offsets := X - origin)
        forward, backward = (axes / sizes).T / lengths, lengths[:, None] * axes * sizes
        return cls(Features(offsets @ forward), origin, 1.0, forward, backward)

    def narrowed(self) -> Coordinates:
        """The same lengths and angles in fewer columns, for coordinates on the user's axes.

        A wide X is written in an orthonormal basis of its rows' span. That span would be dense for
        a sparse X, which gets `_sparse_basis` instead.
        """
        X, (samples, columns) = self.features.X, self.features.shape
        if sparse.issparse(X):
            basis = _sparse_basis(X)
            if basis.shape[1] == columns:
                return self
            Z = X @ basis
        elif columns > samples:
            with one_blas_thread():
                basis, triangle = linalg.qr(self.Z.T, mode="economic", check_finite=False)
            # Rounding would set a repeated row apart from its twin, in directions where both are 0.
            triangle[np.abs(triangle) < _ROTATION_ROUNDING * np.abs(triangle).max(axis=0)] = 0.0
            lengths = np.abs(triangle).max(axis=1)
            real = lengths >= _ROTATION_ROUNDING * lengths.max()
            Z, basis = np.ascontiguousarray(triangle[real].T), basis[:, real]
        else:
            return self
        return replace(self, features=Features(Z), forward=basis, backward=basis.T)

    def independent(self) -> Coordinates:
        """`narrowed`, and also without the exact dependences that one-hot columns have."""
        if isinstance(self.features, KernelFeatures):
            return self
        X, (samples, columns), sizes = self.features.X, self.features.shape, self.features.sizes
        is_tall = _FEW_COLUMNS <= columns <= samples // 2 and samples * columns <= _SEARCHED_ENTRIES
        if (
            sparse.issparse(X)
            or not is_tall
            or (sizes[sizes > 0] < sizes.max() / _EVEN_SIZES).any()
        ):
            return self.narrowed()
        with one_blas_thread():
            # A few rows usually show that the columns are independent.
            for stride in (samples // (2 * columns), 1):
                Z = self.features.take(slice(None, None, stride))
                gram = Z.T @ Z
                rank = linalg.lapack.dpstrf(gram, tol=_DEPENDENCE * gram.max())[2]
                if rank > (1 - _WORTH_DROPPING) * columns or not sizes.any():
                    return self
            unused, basis = np.hsplit(np.linalg.eigh(gram)[1], [columns - rank])
            # The Gram matrix has only half the digits, so the samples themselves must confirm it.
            if np.abs(Z @ unused).max() > _DEPENDENCE * sizes.max():
                return self
            return replace(self, features=Features(Z @ basis), forward=basis, backward=basis.T)

    def independent_but(self, kept: Indices) -> Coordinates:
        """`independent`, except that the columns `kept` stay as they are."""
        count = self.origin.size
        if kept.size == count or self.independent() is self:
            return self
        Z, others = self.features.take(slice(None)), np.setdiff1d(np.arange(count), kept)
        rest = Coordinates(Features(Z[:, others]), self.origin[others]).independent()
        if rest.forward is None:
            return self
        axes = sparse.eye_array(count, format="csc")
        parts = Z[:, kept], rest.features.X
        Z = sparse.hstack(parts, format="csr") if sparse.issparse(Z) else np.hstack(parts)
        basis = compact(
            sparse.hstack(
                [axes[:, kept], sparse.csr_array(axes[:, others] @ rest.forward)], format="csr"
            )
        )
        return replace(self, features=Features(Z), forward=basis, backward=basis.T)

    def _normalised(self) -> Coordinates:
        size = float(np.sqrt(np.vdot(self.Z, self.Z) / max(self.Z.size, 1))) or 1.0
        return replace(self, features=Features(self.Z / size), scale=self.scale * size)

    @cached_property
    def Z(self) -> Floats:
        """The samples' coordinates as one array."""
        return np.asarray(self.features.take(slice(None)))

    def of_points(self, X: Floats) -> Floats:
        """The coordinates z of other points."""
        offsets = X - self.origin
        return np.divide(offsets if self.forward is None else offsets @ self.forward, self.scale)

    def restore(self, weights: Floats) -> Floats:
        """The coefficients on x − origin of linear functions with these weights on z."""
        return np.divide(weights if self.forward is None else weights @ self.forward.T, self.scale)

    def reduce(self, coef: Floats) -> Floats:
        """The inverse of `restore`, dropping any part of `coef` outside the samples' span."""
        return np.multiply(coef if self.backward is None else coef @ self.backward.T, self.scale)


def _sparse_basis(X: Matrix) -> Matrix:
    """Orthonormal columns that span the rows of a CSR array and keep it as sparse.

    Most words of a vocabulary occur in one document. All such columns of a row become one.
    """
    is_entry = X.data != 0
    counts = np.bincount(X.indices[is_entry], minlength=X.shape[1])
    counts[0] += 2 * (not is_entry.any())  # a program needs a feature, even if it is all 0
    shared, private = np.flatnonzero(counts > 1), np.flatnonzero(counts == 1)
    own = X[:, private]
    lengths = sparse.linalg.norm(own, axis=1)
    directions = scale_rows(own[lengths > 0], 1 / lengths[lengths > 0])
    axes = sparse.eye_array(X.shape[1], format="csc")
    return sparse.hstack([axes[:, shared], axes[:, private] @ directions.T], format="csr")


def _far_centres(features: Features) -> Floats:
    """Each column's mean, or 0 if it is near 0 already: such a column keeps its zeros."""
    (mean, size), first = features.moments, features.take(slice(1))[0]
    # A column that may be constant is centred on one of its values, which makes it exactly 0.
    constant = np.abs(first - mean) <= _SUM_ROUNDING * size
    constant &= size - np.abs(mean) <= _SUM_ROUNDING * size
    far = mean**2 > 2 * (size**2 - mean**2)  # the mean exceeds √2 deviations
    return np.where(far, np.where(constant, first, mean), 0.0)


def _principal_axes(offsets: Floats) -> tuple[Floats, Floats, Floats]:
    """The axes and deviations of the columns divided by their sizes, and those sizes.

    Dividing first keeps a feature in small units from being taken for rounding error.
    """
    sizes = np.sqrt(np.mean(offsets**2, axis=0))
    used = sizes > 0
    sizes[~used] = 1.0
    _, lengths, found = np.linalg.svd(offsets[:, used] / sizes[used], full_matrices=False)
    kept = lengths > _DEPENDENCE * lengths.max(initial=0.0)
    axes = np.zeros((np.count_nonzero(kept), offsets.shape[1]))
    axes[:, used] = found[kept]
    return axes, lengths[kept] / np.sqrt(len(offsets)), sizes
