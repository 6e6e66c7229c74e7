"""Classifiers whose surface is piecewise linear."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from ... import surfaces
from ...conic.arrays import Floats
from ...surfaces import ConicFunctions, Polyhedra, Samples, SurfaceModel
from ..common import ClassWeight
from .base import LocalSearchClassifier, SurfaceClassifier
from .geometry import FromSurface, PolyhedronGeometry


@dataclass(eq=False, repr=False, kw_only=True)
class PolyhedralClassifier(LocalSearchClassifier[Polyhedra], PolyhedronGeometry):
    """Enclose one class in a polyhedron g(x) = max_j (w_jᵀx + b_j) ≤ 0, by a local search.

    With y = +1 inside, the formulations minimise:

    - "margin": ½ Σ_j ‖w_j‖² + C Σ_i (1 + y_i g(x_i))₊, by successive QPs.
    - "P": z_P, the mean of (1 + y_i g(x_i))₊ inside plus its mean outside, by successive LPs.
    - "binary": Σ_j ‖w_j‖₁ + C · (the samples with y_i g(x_i) > −1) + `feature_price` · (the
      features used), with C = None as 1/σ, or more where a class weighs under 30. LPs improve the
      margin polyhedron, and branch and bound then visits up to `max_nodes` nodes. With neither that
      nor `time_limit`, it stops after 500 nodes or 10 seconds for each surface. `kkt_` is for the
      LP with the binaries fixed. `bound_` is the least that the optimum can be, by the solver's
      word, and `gap_` is the share of `objective_` above it. The status is "limit" until it closes.

    `n_planes` is the paper's h. The planes are `coef_` and `intercept_`, with `margins_`.

    Parameters
    ----------
    n_planes
        The number of planes.
    formulation
        "margin", "P" or "binary".
    feature_price, max_nodes
        For "binary".

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> PolyhedralClassifier(4, C=10).fit(X, y).score(X, y)
    1.0
    """

    _formulations: ClassVar = {
        "margin": ("C",),
        "P": (),
        "binary": ("C", "feature_price", "max_nodes"),
    }

    n_planes: int = field(default=2, kw_only=False)
    formulation: str = "margin"
    feature_price: float = 0.0
    max_nodes: int | None = None
    inside: Any = None
    n_init: int = 3
    class_weight: ClassWeight = None

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        others: dict[str, Any] = {"P": surfaces.PolyhedronP, "binary": surfaces.BinaryPolyhedron}
        return self._build(others.get(self.formulation, surfaces.MarginPolyhedra), samples)


@dataclass(eq=False, repr=False, kw_only=True)
class MaxMinClassifier(LocalSearchClassifier[Polyhedra]):
    """Enclose one class in a union of polyhedra, g(x) = min_k max_j (w_kjᵀx + b_kj) ≤ 0.

    With y = +1 inside, a local search by successive QPs minimises

        ½ Σ_kj ‖w_kj‖² + C Σ_i (1 + y_i g(x_i))₊.

    `init` is "k-means", which starts from clusters of all the samples, or "conic", which starts on
    the half that lies nearest to the surface of `PolyhedralConicClassifier` and adds others as they
    are needed.

    Parameters
    ----------
    n_polyhedra, n_planes
        The number of polyhedra, and of planes in each.
    init
        "k-means" or "conic".

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> MaxMinClassifier(2, 4, C=10).fit(X, y).score(X, y)
    1.0
    """

    n_polyhedra: int = field(default=2, kw_only=False)
    n_planes: int = field(default=2, kw_only=False)
    init: str = "k-means"
    inside: Any = None
    n_init: int = 3
    class_weight: ClassWeight = None

    coef_ = FromSurface[Floats]("The outward normals w: polyhedra × planes × features.")
    intercept_ = FromSurface[Floats]("b: polyhedra × planes.")
    margins_ = FromSurface[Floats]("1/‖w‖: polyhedra × planes.")

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        models = {"k-means": surfaces.MarginPolyhedra, "conic": surfaces.ConicMaxMin}
        if not isinstance(self.init, str) or self.init not in models:
            raise ValueError(f"init must be one of {list(models)}, not {self.init!r}.")
        return self._build(models[self.init], samples)


@dataclass(eq=False, repr=False, kw_only=True)
class PolyhedralConicClassifier(SurfaceClassifier[ConicFunctions]):
    """Cover one class with the sets g_k(x) = w_kᵀ(x − a_k) + ξ_k‖x − a_k‖₁ − γ_k ≤ 0, ξ_k ≥ 0.

    - "margin": a_k is the centre of one of `n_functions` k-means clusters of the inside class.
      g_k minimises ½(‖w‖² + ξ²) + C Σ_i (1 + y_i g(x_i))₊ over that cluster (y = +1) and the other
      class (y = −1).
    - "hard": each LP minimises the mean of (1 + g)₊ over the inside samples not yet covered, with
      g ≥ 1 on the other class and γ ≥ 1, until all are covered. It memorises noisy data.

    `objective_` is the sum over the functions.

    Parameters
    ----------
    n_functions
        The number of functions, for "margin".
    formulation
        "margin" or "hard".

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    >>> PolyhedralConicClassifier(C=10).fit(X, y).score(X, y)
    1.0
    """

    _formulations: ClassVar = {"margin": ("C", "n_functions"), "hard": ()}

    n_functions: int = field(default=2, kw_only=False)
    formulation: str = "margin"
    inside: Any = None
    random_state: Any = 0
    class_weight: ClassWeight = None

    vertices_ = FromSurface[Floats]("a_k, one row per function.")
    coef_ = FromSurface[Floats]("w_k, one row per function.")
    slopes_ = FromSurface[Floats]("ξ_k.")
    depths_ = FromSurface[Floats]("γ_k.")

    def _model(self, samples: Samples) -> SurfaceModel[ConicFunctions]:
        if self.formulation == "hard":
            return surfaces.HardConicFunctions(samples)
        return self._build(surfaces.SoftConicFunctions, samples, seed=self._seed())
