"""Fitted geometry that a supervised estimator shares with its semisupervised form."""

from ...conic.arrays import Floats
from ...surfaces import Polyhedra, Sphere
from .base import SurfaceClassifier


class PolyhedronGeometry(SurfaceClassifier[Polyhedra]):
    """A classifier whose surface is one polyhedron."""

    @property
    def coef_(self) -> Floats:
        """The outward normals w_j, one row per plane. An unused plane has w = 0 and b = −1."""
        return self._surface.coef[0, :]

    @property
    def intercept_(self) -> Floats:
        """b_j for each plane: x is inside if w_jᵀx + b_j ≤ 0 for all j."""
        return self._surface.intercept[0, :]

    @property
    def margins_(self) -> Floats:
        """1/‖w_j‖ for each plane."""
        return self._surface.margins[0, :]


class SphereGeometry(SurfaceClassifier[Sphere]):
    """A classifier whose surface is a sphere."""

    @property
    def center_(self) -> Floats | None:
        """x0, or None where the best surface is a hyperplane."""
        return self._surface.center

    @property
    def radius_(self) -> float:
        """The radius R of the decision boundary; infinite for a hyperplane."""
        return self._surface.radius

    @property
    def margin_(self) -> float:
        """M: half the width of the margin zone."""
        return self._surface.margin

    @property
    def r_(self) -> float:
        """The paper's r. The margin zone is r − q < ‖x − x0‖² < r + q."""
        return self._surface.r

    @property
    def q_(self) -> float:
        """The paper's q."""
        return self._surface.q
