"""Coordinates in which a program is well scaled, and the exact way back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..conic.arrays import Floats, Matrix, scale_rows

_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Frame:
    """Z = (X − origin) · forward / scale, and X = origin + scale · Z · backward.

    The two maps are None where they are the identity.
    """

    Z: Floats
    origin: Floats
    scale: float
    forward: Matrix | None = None
    backward: Matrix | None = None

    @classmethod
    def scaled(cls, X: Floats, origin: Floats) -> Frame:
        """The user's axes, divided by one number so that the entries are of size 1."""
        Z = X - origin
        scale = float(np.sqrt(np.vdot(Z, Z) / Z.size)) or 1.0
        return cls(Z / scale, origin, scale)

    @classmethod
    def rigid(cls, X: Floats, origin: Floats) -> Frame:
        """A frame that keeps lengths and angles, in the samples' span if X is wide."""
        return cls.spanning(X, origin) if X.shape[1] > len(X) else cls.scaled(X, origin)

    @classmethod
    def spanning(cls, X: Floats, origin: Floats) -> Frame:
        """A frame that keeps lengths and angles, with no direction in which every sample is 0."""
        plain = cls.scaled(X, origin)
        axes, _, sizes = _principal_axes(plain.Z)
        if len(axes) == X.shape[1]:
            return plain
        basis = np.linalg.qr((axes * sizes).T)[0]
        Z = plain.Z @ basis
        shrink = float(np.sqrt(X.shape[1] / max(len(axes), 1)))
        return cls(Z / shrink, origin, plain.scale * shrink, basis, basis.T)

    @classmethod
    def per_axis(
        cls, X: Floats, origin: Floats, floor: float, *, rotate: bool
    ) -> tuple[Frame, Floats]:
        """Orthogonal axes that each have their own unit, √(mean square + floor), and those units.

        The axes are the features, or the principal axes if `rotate`.
        """
        centred = X - origin
        if rotate:
            _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
            axes = axes[lengths > np.finfo(float).eps * lengths[0]]
        else:
            axes = sparse.eye_array(origin.size, format="csr")[np.flatnonzero(centred.any(axis=0))]
        along = centred @ axes.T
        units = np.sqrt(np.mean(along**2, axis=0) + floor)
        forward, backward = scale_rows(axes, 1 / units).T, scale_rows(axes, units)
        return cls(along / units, origin, 1.0, forward, backward), units

    @classmethod
    def whitened(cls, X: Floats, origin: Floats) -> Frame:
        """Uncorrelated columns of size 1, for models that any linear map leaves the same."""
        centred = X - origin
        axes, lengths, sizes = _principal_axes(centred)
        forward = (axes / sizes).T / lengths
        return cls(centred @ forward, origin, 1.0, forward, lengths[:, None] * axes * sizes)

    def coordinates(self, X: Floats) -> Floats:
        """z for other points."""
        offsets = X - self.origin
        return np.divide(offsets if self.forward is None else offsets @ self.forward, self.scale)

    def restore(self, weights: Floats) -> Floats:
        """The coefficients on x − origin of linear functions with these weights on z."""
        return np.divide(weights if self.forward is None else weights @ self.forward.T, self.scale)

    def reduce(self, coef: Floats) -> Floats:
        """The inverse of `restore`, on the samples' span."""
        return np.multiply(coef if self.backward is None else coef @ self.backward.T, self.scale)


def _principal_axes(centred: Floats) -> tuple[Floats, Floats, Floats]:
    """The axes and deviations of the columns divided by their sizes, and those sizes.

    Dividing first keeps a feature in small units from being taken for rounding error.
    """
    sizes = np.sqrt(np.mean(centred**2, axis=0))
    used = sizes > 0
    sizes[~used] = 1.0
    _, lengths, found = np.linalg.svd(centred[:, used] / sizes[used], full_matrices=False)
    kept = lengths > _RANK_TOLERANCE * lengths.max(initial=0.0)
    axes = np.zeros((np.count_nonzero(kept), centred.shape[1]))
    axes[:, used] = found[kept]
    return axes, lengths[kept] / np.sqrt(len(centred)), sizes
