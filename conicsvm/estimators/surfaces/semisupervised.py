"""Classifiers that also learn from samples labelled −1, which means "unlabelled"."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from ... import surfaces
from ...conic import Solver
from ...conic.arrays import Floats, Mask, Matrix
from ...surfaces import Polyhedra, Samples, Sphere, SurfaceModel
from ...surfaces.model import SurfaceResult
from ...surfaces.shapes import Surface
from ..common import ClassWeight, training_input
from .base import LocalSearchClassifier
from .geometry import PolyhedronGeometry, SphereGeometry


@dataclass(eq=False, repr=False, kw_only=True)
class _SemiSupervisedClassifier[Shape: Surface](LocalSearchClassifier[Shape]):
    """Reads −1 as "unlabelled", as scikit-learn's own semisupervised estimators do."""

    C_unlabelled: float | None = None

    def _training_input(self, X: Any, y: ArrayLike) -> tuple[Matrix, NDArray[Any], Mask]:
        if y is None:
            return super()._training_input(X, y)  # which says that y is required
        given = column_or_1d(y, warn=True)
        # NumPy turns the −1 in a list of strings into "-1".
        labelled = (given != -1) & (given != "-1")
        if not labelled.any():
            raise ValueError("No sample has a label: every entry of y is -1, meaning unlabelled.")
        # The unlabelled rows borrow a label, so that only real ones are validated.
        X, labels = training_input(self, X, np.where(labelled, given, given[labelled.argmax()]))
        if not labelled.all() and np.unique(labels).size == 1:
            raise ValueError(
                f"y holds only -1 and {labels.tolist()[0]!r}, but -1 means unlabelled here, which "
                "leaves one class. If your classes are -1 and +1, recode them as 0 and 1, for "
                "example with (y > 0).astype(int), and keep -1 for the unlabelled samples."
            )
        return X, labels, labelled


@dataclass(eq=False, repr=False, kw_only=True)
class TransductiveSVC(_SemiSupervisedClassifier[Polyhedra]):
    """A hyperplane f(x) = wᵀx + b that keeps clear of the unlabelled samples (y = −1) too.

    With y = +1 for `classes_[1]`, a local search by successive QPs minimises

        ½‖w‖² + C Σ_labelled (1 − y_i f(x_i))₊ + C_unlabelled Σ_unlabelled (1 − |f(x_u)|)₊.

    With `balance`, the mean of f over the unlabelled samples lies between the mean of the labels
    and the supervised plane's value; without it the optimum may put nearly all of them in one
    class. C_unlabelled = None is C times the number of labelled over unlabelled samples.

    Parameters
    ----------
    balance
        Keep the unlabelled samples from all falling on one side.
    C_unlabelled
        The price of an unlabelled sample inside the margin.

    Examples
    --------
    >>> TransductiveSVC(C=10).fit([[0], [1], [5], [6]], [0, -1, -1, 1]).predict([[2], [4]])
    array([0, 1])
    """

    balance: bool = True
    class_weight: ClassWeight = None

    @property
    def coef_(self) -> Floats:
        """w, as one row."""
        return -self._surface.coef[0, :]

    @property
    def intercept_(self) -> Floats:
        """b, as one entry."""
        return -self._surface.intercept[0, :]

    @property
    def margin_(self) -> float:
        """1/‖w‖."""
        return float(self._surface.margins[0, 0])

    def _fit_surface(
        self, samples: Samples, classes: NDArray[Any], solver: Solver
    ) -> SurfaceResult[Polyhedra]:
        result = super()._fit_surface(samples, classes, solver)
        if result.caveats:
            levels = (plane := result.surface).level(samples.X)
            # This is w = 0, whose noise would put a boundary at some vast distance.
            if np.ptp(levels) <= self.tol * abs(levels).min():
                constant = np.full_like(plane.offset, levels.mean())
                self.surface_ = replace(plane, coef=np.zeros_like(plane.coef), offset=constant)
        return result

    def _second_is_inside(self, classes: NDArray[Any], samples: Samples) -> bool:
        return True  # a half-space is the same model from either side

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        return self._build(surfaces.SemiSupervisedPolyhedron, samples, n_planes=1)


@dataclass(eq=False, repr=False, kw_only=True)
class SemiSupervisedPolyhedralClassifier(_SemiSupervisedClassifier[Polyhedra], PolyhedronGeometry):
    """A polyhedron whose planes keep clear of the unlabelled samples (y = −1) too.

    With g(x) = max_j (w_jᵀx + b_j) and y = +1 inside, a local search by successive QPs minimises
    the paper's (3.2):

        ½ Σ_j ‖w_j‖² + C Σ_labelled (1 + y_i g(x_i))₊
                     + C_unlabelled Σ_j Σ_unlabelled (1 − |w_jᵀx_u + b_j|)₊.

    C_unlabelled = None is C times the number of labelled over unlabelled samples. The planes are
    `coef_` and `intercept_`, with `margins_`.

    Parameters
    ----------
    n_planes
        The number of planes.
    C_unlabelled
        The price of an unlabelled sample inside a margin.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> y[::3] = -1
    >>> SemiSupervisedPolyhedralClassifier(4, C=10).fit(X, y).predict([[0, 0]])
    array([1])
    """

    n_planes: int = field(default=2, kw_only=False)
    inside: Any = None
    class_weight: ClassWeight = None

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        return self._build(surfaces.SemiSupervisedPolyhedron, samples)


@dataclass(eq=False, repr=False, kw_only=True)
class SemiSupervisedSphericalClassifier(_SemiSupervisedClassifier[Sphere], SphereGeometry):
    """A sphere whose margin keeps clear of the unlabelled samples (y = −1) too.

    With e = ‖x − x0‖² − r, y = +1 inside and 0 ≤ q ≤ r, a local search minimises

        λr − q + C Σ_labelled (y_i e_i + q)₊ + C_unlabelled Σ_unlabelled (q − |e_u|)₊.

    - "margin": λ is `radius_penalty`. For None, λ suits the data and C is a value that is bounded
      and leaves a margin; see `radius_penalty_` and `C_`.
    - "S3": λ = 0, as printed, and C = None is 1. It is unbounded whenever a hyperplane separates
      the labelled samples.

    C_unlabelled = None is C times the number of labelled over unlabelled samples. The geometry is
    `center_`, `radius_`, `margin_`, `r_` and `q_`.

    Parameters
    ----------
    formulation
        "margin" or "S3".
    radius_penalty
        λ.
    C_unlabelled
        The price of an unlabelled sample inside the margin.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> y[::3] = -1
    >>> SemiSupervisedSphericalClassifier().fit(X, y).predict([[0, 0]])
    array([1])
    """

    _formulations: ClassVar = {"margin": ("radius_penalty",), "S3": ()}

    formulation: str = "margin"
    radius_penalty: float | None = None
    inside: Any = None

    def _model(self, samples: Samples) -> SurfaceModel[Sphere]:
        if self.radius_penalty == 0:
            raise ValueError("radius_penalty must be above 0. For 0, use formulation='S3'.")
        penalty = self.radius_penalty if self.formulation == "margin" else 0.0
        return self._build(surfaces.SemiSupervisedSphere, samples, radius_penalty=penalty)
