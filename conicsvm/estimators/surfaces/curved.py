"""Classifiers whose surface is a sphere, an ellipsoid or a cone."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from ... import surfaces
from ...conic.arrays import Floats
from ...surfaces import Cone, Quadric, Quadrics, Samples, Sphere, SurfaceModel
from ...surfaces.errors import require_in_range
from ...surfaces.spheres import MarginSphere, SphereS1, SphereS2, SphereS3
from ..common import ClassWeight
from .base import LocalSearchClassifier
from .geometry import FromSurface, SphereGeometry


@dataclass(eq=False, repr=False, kw_only=True)
class SphericalClassifier(SphereGeometry):
    """Enclose one class in a sphere. Every formulation is solved to its global optimum.

    With y = +1 inside and e_i = ‖x_i − x0‖² − r, the formulations minimise:

    - "margin": ½(μκ² + ‖w‖²) + C Σ (1 + y_i f(x_i))₊ with f = κ‖x − c‖² + wᵀ(x − c) + b, κ ≥ 0, and
      c the inside centroid. It is bounded on any data. μ is `curvature_penalty`; None is the
      number of features. C = None is 1 with lengths measured in σ; see `Samples.spread`.
    - "S1": r + C Σ (y_i e_i)₊, which needs C above 1 over the number of inside samples.
    - "S2": r² + C Σ (y_i e_i)₊².
    - "S3": λr − q + C Σ (y_i e_i + q)₊ over 0 ≤ q ≤ r. λ is `radius_penalty`, and is 0 as printed.

    For the printed models C = None is 1, and for λ > 0 it is a value that leaves a margin.
    `center` is None for a free centre, or a point, or "inside" for that class's centroid.
    The geometry is `center_`, `radius_`, `margin_`, `r_` and `q_`.

    Parameters
    ----------
    formulation
        "margin", "S1", "S2" or "S3".
    center
        Where the centre is.
    curvature_penalty, radius_penalty
        μ for "margin", and λ for "S3".

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> SphericalClassifier().fit(X, y).score(X, y)
    1.0
    """

    _formulations: ClassVar = {
        "margin": ("curvature_penalty",),
        "S1": (),
        "S2": (),
        "S3": ("radius_penalty",),
    }

    formulation: str = "margin"
    center: ArrayLike | str | None = None
    curvature_penalty: float | None = None
    radius_penalty: float = 0.0
    inside: Any = None
    class_weight: ClassWeight = None

    def _model(self, samples: Samples) -> SurfaceModel[Sphere]:
        printed: dict[str, Any] = {"S1": SphereS1, "S2": SphereS2, "S3": SphereS3}
        return self._build(printed.get(self.formulation, MarginSphere), samples)


@dataclass(eq=False, repr=False, kw_only=True)
class EllipsoidalClassifier(LocalSearchClassifier[Quadric | Quadrics]):
    """Enclose one class in an ellipsoid, or in a paraboloid or cylinder where Q is singular.

    With y = +1 inside, the formulations minimise:

    - "margin", the lifted quadric: ½μ‖Q‖_F² + ½‖u‖² + C Σ (1 + y_i f(x_i))₊ with Q ⪰ 0,
      f = dᵀQd + uᵀd + c, and d = x less the mean. μ is `curvature_penalty`; None is the number of
      features. C = None is 1 with lengths measured in σ; see `Samples.spread`.
      With `n_ellipsoids` above 1, f is the least of up to that many such functions, each with its
      own penalty, and the search is local. `matrix_`, `center_` and `semi_axes_` then have an entry
      for each one that encloses something.
    - "E": z_E = Σ (y_i ((x_i − x0)ᵀQ(x_i − x0) − 1))₊ over Q ⪰ `min_eigenvalue` · I. The centre is
      fixed, or moves for up to `max_rounds` within `center_region`: "box" for the data's bounding
      box, (lower, upper), or (A, b) for Ax ≤ b.
    - "min_volume": −½ log det Q with every inside sample enclosed. If they are flat, `thickness`
      is the semi-axis in the missing directions.

    `center` is a point, or "inside" for that class's centroid. None is a free centre for "margin"
    and "inside" for "E". A `diagonal` Q needs no semidefinite cone, so every backend solves it.

    Parameters
    ----------
    n_ellipsoids
        The most ellipsoids in the union, for "margin".
    formulation
        "margin", "E" or "min_volume".
    diagonal
        Keep the axes parallel to the features.
    center, center_region
        Where the centre is, and where "E" may move it.
    curvature_penalty, min_eigenvalue, thickness
        For "margin", "E" and "min_volume" in turn.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> EllipsoidalClassifier().fit(X, y).score(X, y)
    1.0
    """

    _formulations: ClassVar = {
        "margin": (
            "C",
            "curvature_penalty",
            "center",
            "diagonal",
            "n_ellipsoids",
            "n_init",
            "max_rounds",
        ),
        "E": ("center", "diagonal", "center_region", "min_eigenvalue", "max_rounds"),
        "min_volume": ("thickness",),
    }

    n_ellipsoids: int = field(default=1, kw_only=False)
    formulation: str = "margin"
    diagonal: bool = False
    center: ArrayLike | str | None = None
    center_region: Any = None
    curvature_penalty: float | None = None
    min_eigenvalue: float = 0.0
    thickness: float | None = None
    inside: Any = None
    class_weight: ClassWeight = None

    matrix_ = FromSurface[Floats]("Q.")
    center_ = FromSurface[Floats | None]("x0, or None if the surface is a paraboloid or a plane.")
    semi_axes_ = FromSurface[Floats | None](
        "The lengths of the semi-axes, longest first, or None if there is no centre."
    )

    def _model(self, samples: Samples) -> SurfaceModel[Quadric | Quadrics]:
        if self.formulation == "min_volume":
            return self._build(surfaces.MinimumVolumeEllipsoid, samples)
        if self.formulation == "E":
            center = "inside" if self.center is None else self.center
            return self._build(
                surfaces.EllipsoidE, samples, center=center, region=self.center_region
            )
        require_in_range(n_ellipsoids=self.n_ellipsoids)
        model = surfaces.LiftedQuadric if self.n_ellipsoids == 1 else surfaces.QuadricUnion
        return self._build(model, samples, n_quadrics=self.n_ellipsoids)


@dataclass(eq=False, repr=False, kw_only=True)
class ConicalClassifier(LocalSearchClassifier[Cone]):
    """Enclose one class in a revolution cone, f(x) = s‖x − x0‖ − vᵀ(x − x0) ≤ 0.

    With y = +1 inside, the formulations minimise:

    - "margin": ½(‖v‖² + s²) + C Σ (1 + y_i f(x_i))₊ over s ≥ 0, which is one QP for a fixed apex.
    - "C": z_C = γs + Σ (y_i f(x_i))₊ over ‖v‖ = 1 and 0 ≤ s ≤ 1, by successive LPs. γ is `gamma`.
    - "hard": s over the same set, with every sample on its own side, by successive LPs. Raises
      IllPosedError if it finds no such cone.

    `apex` is x0: a point, or "outside" or "inside" for that class's centroid. "auto" is "outside",
    but "margin" also tries a point of the best hyperplane and keeps the least objective; see
    `MarginCone`. "hard" takes the first apex that it finds to have a cone; see `HardCone`. The apex
    is fixed, or moves within `apex_region`: "box" for the data's bounding box, (lower, upper), or
    (A, b) for Ax ≤ b.

    Parameters
    ----------
    formulation
        "margin", "C" or "hard".
    gamma
        The price γ of the aperture in "C".
    apex, apex_region
        Where the apex is, and where it may move.

    Examples
    --------
    >>> X, y = [[0, 3], [0, 5], [4, 0], [-4, 0], [0, -2]], [1, 1, 0, 0, 0]
    >>> ConicalClassifier(C=10, inside=1).fit(X, y).score(X, y)
    1.0
    """

    _formulations: ClassVar = {"margin": ("C",), "C": ("gamma", "n_init"), "hard": ("n_init",)}

    formulation: str = "margin"
    gamma: float = 1.0
    apex: ArrayLike | str = "auto"
    apex_region: Any = None
    inside: Any = None

    apex_ = FromSurface[Floats]("x0.")
    axis_ = FromSurface[Floats]("The unit vector along the axis.")
    aperture_ = FromSurface[float]("The aperture coefficient s/‖v‖: the cosine of the half-angle.")

    def _model(self, samples: Samples) -> SurfaceModel[Cone]:
        printed: dict[str, Any] = {"C": surfaces.ConeC, "hard": surfaces.HardCone}
        model = printed.get(self.formulation, surfaces.MarginCone)
        return self._build(model, samples, region=self.apex_region)
