"""The fitted surfaces. Each is plain arrays, and `level(X)` ≤ 0 means inside.

Functions are stored about an `origin` among the data, so that a large shift costs no accuracy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from ..conic.arrays import Floats

_SINGULAR = 1e-6  # relative size below which a solver's eigenvalue is taken for 0


class Surface(Protocol):
    """The zero set of a function f."""

    def level(self, X: Floats) -> Floats:
        """f at each row of X."""
        ...


@dataclass(frozen=True, eq=False)
class Polyhedra:
    """f(x) = min over k of max over j of coef[k, j] · (x − origin) + offset[k, j]."""

    origin: Floats
    coef: Floats
    offset: Floats

    def plane_levels(self, X: Floats) -> Floats:
        """Every plane's value: samples × polyhedra × planes."""
        flat = (X - self.origin) @ self.coef.reshape(self.offset.size, -1).T
        return np.asarray(flat.reshape(len(X), *self.offset.shape) + self.offset)

    def level(self, X: Floats) -> Floats:
        return np.asarray(self.plane_levels(X).max(axis=2).min(axis=1))

    @property
    def intercept(self) -> Floats:
        """b, with each plane written as wᵀx + b."""
        return np.asarray(self.offset - self.coef @ self.origin)

    @property
    def margins(self) -> Floats:
        """1/‖w‖ for each plane; infinite for a plane that is not used."""
        with np.errstate(divide="ignore"):
            return np.asarray(1 / np.linalg.norm(self.coef, axis=-1))


@dataclass(frozen=True, eq=False)
class ConicFunctions:
    """f(x) = min over k of coef[k] · d + slopes[k] · ‖d‖₁ − depths[k], with d = x − vertices[k]."""

    vertices: Floats
    coef: Floats
    slopes: Floats
    depths: Floats

    def level(self, X: Floats) -> Floats:
        least = np.full(len(X), np.inf)
        parts = zip(self.vertices, self.coef, self.slopes, self.depths, strict=True)
        for vertex, coef, slope, depth in parts:
            offsets = X - vertex
            least = np.minimum(least, offsets @ coef + slope * np.abs(offsets).sum(axis=1) - depth)
        return least


@dataclass(frozen=True, eq=False)
class Sphere:
    """e(x) = curvature · ‖x − origin‖² + linear · (x − origin) + constant, and f = e + lift.

    That is e = curvature · (‖x − x0‖² − r), and the margin zone is |e| < band = curvature · q.
    `lift` moves the boundary from e = 0 to the paper's radius R. Curvature 0 is a hyperplane.
    """

    origin: Floats
    curvature: float
    linear: Floats
    constant: float
    band: float = 0.0
    lift: float = 0.0

    def excess(self, X: Floats) -> Floats:
        """e at each row of X."""
        offsets = X - self.origin
        squares = np.einsum("ij,ij->i", offsets, offsets)
        return np.asarray(self.curvature * squares + offsets @ self.linear + self.constant)

    def level(self, X: Floats) -> Floats:
        return self.excess(X) + self.lift

    @property
    def center(self) -> Floats | None:
        """x0, or None for a hyperplane."""
        return self.origin - self.linear / (2 * self.curvature) if self.curvature else None

    @property
    def r(self) -> float:
        """The paper's r = R² + M²: the squared distance from x0 at which e = 0."""
        if not self.curvature:
            return np.inf
        shift = self.linear / (2 * self.curvature)
        return float(shift @ shift - self.constant / self.curvature)

    @property
    def q(self) -> float:
        """The paper's q = 2RM."""
        return self.band / self.curvature if self.curvature else np.inf

    @property
    def radius(self) -> float:
        """The distance from x0 at which f = 0."""
        if not self.curvature:
            return np.inf
        return float(np.sqrt(max(self.r - self.lift / self.curvature, 0.0)))

    @property
    def margin(self) -> float:
        """M: half the width of the margin zone."""
        if not self.curvature:
            return self.band / float(np.linalg.norm(self.linear)) if self.linear.any() else np.inf
        inner, outer = np.sqrt(np.maximum([self.r - self.q, self.r + self.q], 0.0))
        return float(self.q / (inner + outer) if inner else outer / 2)


@dataclass(frozen=True, eq=False)
class Quadric:
    """f(x) = dᵀQd + linear · d + constant, with d = x − origin, Q = rootᵀroot + diag(diagonal)."""

    origin: Floats
    root: Floats
    diagonal: Floats
    linear: Floats
    constant: float

    def level(self, X: Floats) -> Floats:
        offsets = X - self.origin
        squares = np.sum((offsets @ self.root.T) ** 2, axis=1) + offsets**2 @ self.diagonal
        return np.asarray(squares + offsets @ self.linear + self.constant)

    @property
    def matrix(self) -> Floats:
        """Q."""
        return np.asarray(self.root.T @ self.root + np.diag(self.diagonal))

    @property
    def center(self) -> Floats | None:
        """x0, or None where Q is singular and the surface is a paraboloid or a plane."""
        if not self.linear.any():
            return self.origin
        if len(self.root) + np.count_nonzero(self.diagonal) < self.origin.size:
            return None
        values, vectors = np.linalg.eigh(self.matrix)
        if values[0] <= _SINGULAR * values[-1]:
            return None
        return np.asarray(self.origin - vectors @ (self.linear @ vectors / values) / 2)

    @property
    def semi_axes(self) -> Floats | None:
        """The semi-axes, longest first and infinite along a cylinder; None with no centre."""
        if (center := self.center) is None:
            return None
        depth = max(-float(self.level(center[None])[0]), 0.0)
        values = np.linalg.eigvalsh(self.matrix)
        curved = values > values.size * np.finfo(float).eps * values[-1]
        squares = np.divide(depth, values, out=np.full(values.size, np.inf), where=curved)
        return np.asarray(np.sqrt(squares))


@dataclass(frozen=True, eq=False)
class Quadrics:
    """The least of several quadrics' functions. All fields but `origin` have a row for each."""

    origin: Floats
    root: Floats
    diagonal: Floats
    linear: Floats
    constant: Floats

    @classmethod
    def of(cls, parts: Sequence[Quadric]) -> Self:
        """The union of quadrics that have one origin."""
        rank = max(len(part.root) for part in parts)
        roots = [np.pad(part.root, [(0, rank - len(part.root)), (0, 0)]) for part in parts]
        rest = zip(*((part.diagonal, part.linear, part.constant) for part in parts), strict=True)
        return cls(parts[0].origin, np.array(roots), *map(np.array, rest))

    @property
    def parts(self) -> list[Quadric]:
        """Each quadric by itself."""
        rows = zip(self.root, self.diagonal, self.linear, self.constant.tolist(), strict=True)
        return [Quadric(self.origin, *row) for row in rows]

    def part_levels(self, X: Floats) -> Floats:
        """Every quadric's value: samples × quadrics."""
        return np.column_stack([part.level(X) for part in self.parts])

    def level(self, X: Floats) -> Floats:
        return np.asarray(self.part_levels(X).min(axis=1))

    @property
    def matrix(self) -> Floats:
        """Each Q."""
        return np.array([part.matrix for part in self.parts])

    @property
    def center(self) -> list[Floats | None]:
        """Each `Quadric.center`."""
        return [part.center for part in self.parts]

    @property
    def semi_axes(self) -> list[Floats | None]:
        """Each `Quadric.semi_axes`."""
        return [part.semi_axes for part in self.parts]


@dataclass(frozen=True, eq=False)
class Cone:
    """f(x) = slope · ‖x − apex‖ − direction · (x − apex): the paper's s and v, up to a factor."""

    apex: Floats
    direction: Floats
    slope: float

    def level(self, X: Floats) -> Floats:
        offsets = X - self.apex
        return np.asarray(self.slope * np.linalg.norm(offsets, axis=1) - offsets @ self.direction)

    @property
    def axis(self) -> Floats:
        """The unit vector v."""
        return self.direction / (float(np.linalg.norm(self.direction)) or 1.0)

    @property
    def aperture(self) -> float:
        """The coefficient s, the cosine of the half-angle. Above 1 the cone is empty."""
        length = float(np.linalg.norm(self.direction))
        return self.slope / length if length else np.inf
