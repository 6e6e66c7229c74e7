"""Classifiers whose surface is piecewise linear."""

from typing import Any, ClassVar

from ...conic import Backend
from ...conic.arrays import Floats
from ...surfaces import (
    ConicFunctions,
    HardConicFunctions,
    MarginPolyhedra,
    Polyhedra,
    PolyhedronP,
    Samples,
    SoftConicFunctions,
    SurfaceModel,
)
from ..common import ClassWeight
from .base import SurfaceClassifier
from .geometry import PolyhedronGeometry


class PolyhedralClassifier(PolyhedronGeometry):
    """Enclose one class in a polyhedron g(x) = max_j (w_jᵀx + b_j) ≤ 0, by a local search.

    With y = +1 inside, the formulations minimise:

    - "margin": ½ Σ_j ‖w_j‖² + C Σ_i (1 + y_i g(x_i))₊, by successive QPs.
    - "P": z_P, the mean of (1 + y_i g(x_i))₊ inside plus its mean outside, by successive LPs.

    `n_planes` is the paper's h. C = None is 1/σ² (see `Samples.spread`), which is 1 for
    standardised data. The planes are `coef_` and `intercept_`, with `margins_`.
    """

    _formulations: ClassVar = {"margin": ("C",), "P": ()}

    def __init__(
        self,
        n_planes: int = 2,
        *,
        formulation: str = "margin",
        C: float | None = None,
        inside: Any = None,
        n_init: int = 3,
        max_rounds: int = 100,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        class_weight: ClassWeight = None,
        backend: str | Backend = "auto",
        tol: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._store(locals())

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        if self.formulation == "P":
            return PolyhedronP(samples, n_planes=self.n_planes, search=self._search())
        return MarginPolyhedra(samples, n_planes=self.n_planes, C=self.C, search=self._search())


class MaxMinClassifier(SurfaceClassifier[Polyhedra]):
    """Enclose one class in a union of polyhedra, g(x) = min_k max_j (w_kjᵀx + b_kj) ≤ 0.

    With y = +1 inside, a local search by successive QPs minimises

        ½ Σ_kj ‖w_kj‖² + C Σ_i (1 + y_i g(x_i))₊.

    C = None is 1/σ² (see `Samples.spread`), which is 1 for standardised data.
    """

    def __init__(
        self,
        n_polyhedra: int = 2,
        n_planes: int = 2,
        *,
        C: float | None = None,
        inside: Any = None,
        n_init: int = 3,
        max_rounds: int = 100,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        class_weight: ClassWeight = None,
        backend: str | Backend = "auto",
        tol: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._store(locals())

    @property
    def coef_(self) -> Floats:
        """The outward normals w: polyhedra × planes × features."""
        return self._surface.coef

    @property
    def intercept_(self) -> Floats:
        """b: polyhedra × planes."""
        return self._surface.intercept

    @property
    def margins_(self) -> Floats:
        """1/‖w‖: polyhedra × planes."""
        return self._surface.margins

    def _model(self, samples: Samples) -> SurfaceModel[Polyhedra]:
        shape = {"n_polyhedra": self.n_polyhedra, "n_planes": self.n_planes}
        return MarginPolyhedra(samples, **shape, C=self.C, search=self._search())


class PolyhedralConicClassifier(SurfaceClassifier[ConicFunctions]):
    """Cover one class with the sets g_k(x) = w_kᵀ(x − a_k) + ξ_k‖x − a_k‖₁ − γ_k ≤ 0, ξ_k ≥ 0.

    - "margin": a_k is the centre of one of `n_functions` k-means clusters of the inside class.
      g_k minimises ½(‖w‖² + ξ²) + C Σ_i (1 + y_i g(x_i))₊ over that cluster (y = +1) and the other
      class (y = −1). C = None is 1/σ²; see `Samples.spread`.
    - "hard": each LP minimises the mean of (1 + g)₊ over the inside samples not yet covered, with
      g ≥ 1 on the other class and γ ≥ 1, until all are covered. It memorises noisy data.

    `objective_` is the sum over the functions.
    """

    _formulations: ClassVar = {"margin": ("C", "n_functions"), "hard": ()}

    def __init__(
        self,
        n_functions: int = 2,
        *,
        formulation: str = "margin",
        C: float | None = None,
        inside: Any = None,
        random_state: Any = 0,
        class_weight: ClassWeight = None,
        backend: str | Backend = "auto",
        tol: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._store(locals())

    @property
    def vertices_(self) -> Floats:
        """a_k, one row per function."""
        return self._surface.vertices

    @property
    def coef_(self) -> Floats:
        """w_k, one row per function."""
        return self._surface.coef

    @property
    def slopes_(self) -> Floats:
        """ξ_k."""
        return self._surface.slopes

    @property
    def depths_(self) -> Floats:
        """γ_k."""
        return self._surface.depths

    def _model(self, samples: Samples) -> SurfaceModel[ConicFunctions]:
        if self.formulation == "hard":
            return HardConicFunctions(samples)
        return SoftConicFunctions(
            samples, n_functions=self.n_functions, C=self.C, seed=self._seed()
        )
