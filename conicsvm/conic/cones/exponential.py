"""The closure of the (x, y, z) with y > 0 and y·exp(x/y) ≤ z.

Its curved boundary is made of the rays (ρ, 1, exp ρ), whose outward normals are
(1, 1 − ρ, −exp(−ρ)). The closure adds the flat face x ≤ 0, y = 0, z ≥ 0.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from ..arrays import Floats, Indices, Mask, Matrix
from .triples import Triples, as_points, bisect

_STEEPEST = 1e17  # beyond this ρ, a ray and its normal are coordinate axes to rounding error


class Exponential(Triples):
    is_counted = True

    @staticmethod
    def row_counts(dimensions: tuple[Any, ...]) -> tuple[int, ...]:
        return (3,) * int(dimensions[0])

    def contains(self, points: Floats, which: Indices) -> Mask:
        x, y, z = points
        return np.asarray(x + rel_entr(y, z) <= 0)  # y·log(y/z), which is right on the faces too

    def dual_contains(self, points: Floats, which: Indices) -> Mask:
        u, v, w = points
        return self.contains(np.array([u - v, -u, w]), which)

    def dual_map(self) -> Matrix:
        return sparse.kron(sparse.eye_array(len(self.sizes)), [[1, -1, 0], [-1, 0, 0], [0, 0, 1]])

    def innermost(self, points: Floats, reach: Floats) -> Floats:
        (x, least_y, _), (_, most_y, z) = points - reach, points + reach
        return np.array([x, np.clip(z / np.e, least_y, most_y), z])  # y·log(z/y) peaks at z/e

    def decompose(self, points: Floats, which: Indices) -> tuple[Floats, Floats]:
        rho = _boundary_ratio(points)
        # The ray and the normal are each divided by their exponential where that is large.
        falling, rising = np.exp(-rho.clip(min=0)), np.exp(rho.clip(max=0))
        primal = _along(np.array([rho * falling, falling, rising]), points)
        polar = _along(np.array([rising, (1 - rho) * rising, -falling]), points)
        x, y, z = points
        flat = (x <= 0) & (y <= 0)
        return (
            np.where(flat, [x, 0 * y, z.clip(min=0)], primal),
            np.where(flat, [0 * x, y, z.clip(max=0)], polar),
        )

    def clear(self, vector: Floats, rows: Mask) -> None:
        vector[rows] = 0.0
        (u, v, w), (no_u, no_v, no_w) = as_points(vector), as_points(rows)
        u[no_w] = 0.0
        np.maximum(v, 0.0, out=v, where=no_u | no_w)
        np.maximum(w, -u / np.e, out=w, where=no_v)


def _boundary_ratio(points: Floats) -> Floats:
    """The ρ for which each point is a sum of positive multiples of the ray and of its normal.

    The first two coordinates give the multiples, and the third is then an equation that increases
    with ρ while both are positive. The search is in arsinh ρ, since ρ may have any size.
    """
    x, y, z = points

    def is_past(angle: Floats) -> Mask:
        rho = np.sinh(angle)
        falling, rising = np.exp(-np.maximum(rho, 0)), np.exp(np.minimum(rho, 0))
        on_ray, on_normal = ((rho - 1) * x + y) * rising**2, (x - rho * y) * falling**2
        return np.asarray(on_ray - on_normal > z * (rho * (rho - 1) + 1) * rising * falling)

    ends = np.array([np.where(x > 0, 1 - y / x, -np.inf), np.where(y > 0, x / y, np.inf)])
    return np.sinh(bisect(is_past, *np.arcsinh(ends.clip(-_STEEPEST, _STEEPEST))))


def _along(rays: Floats, points: Floats) -> Floats:
    """The projection of each point onto its ray."""
    return np.asarray(rays * ((rays * points).sum(axis=0) / (rays**2).sum(axis=0)).clip(min=0))
