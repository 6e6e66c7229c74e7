"""A quadratic objective on the weights that treats all the features alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Matrix
from ..program import ConeProgram
from .features import Features


@dataclass(frozen=True, eq=False)
class Quadratic:
    """½ Σ metric[p, q] · ⟨w_p, w_q⟩ + ½ Σ curvature · v² + cost · v, for the other variables v."""

    metric: Floats
    curvature: Floats
    cost: Floats


class MetricCore(ConeProgram):
    """A core whose objective is that of `rest`, plus ½ Σ metric[p, q] · ⟨w_p, w_q⟩.

    The w_p are the rows of W, and the inner product is that of the `features`. With many scores
    and features P is too large to hold, so it is built only for a solver that asks for it.
    """

    def __init__(self, rest: ConeProgram, metric: Floats, features: Features) -> None:
        self.A, self.b, self.c, self.cones = rest.A, rest.b, rest.c, rest.cones
        self.rest, self.metric, self._features = rest, metric, features
        self._shape = len(metric), features.shape[1]
        self._weights = slice(len(metric) * features.shape[1])

    @property
    def is_quadratic(self) -> bool:
        return True

    @cached_property
    def P(self) -> Matrix:  # type: ignore[override]
        P = sparse.kron(self.metric, self._features.inner_products, format="csc")
        P.resize(self.c.size, self.c.size)
        P.eliminate_zeros()
        return sparse.csc_array(P if self.rest.P is None else P + self.rest.P)

    def quadratic_times(self, x: Floats) -> Floats:
        product, W = np.zeros(x.size), x[self._weights].reshape(self._shape)
        np.matmul(
            self.metric, self._features.lowered(W), out=product[self._weights].reshape(self._shape)
        )
        if self.rest.P is not None:
            product += self.rest.quadratic_times(x)
        return product

    def quadratic_terms(self, x: Floats) -> Floats:
        terms, W = self.rest.quadratic_terms(x), np.abs(x[self._weights]).reshape(self._shape)
        terms[self._weights] += (np.abs(self.metric) @ self._features.absolute.lowered(W)).ravel()
        return terms

    def quadratic_diagonal(self) -> Floats:
        diagonal, squares = self.rest.quadratic_diagonal(), self._features.basis_squares
        diagonal[self._weights] += np.outer(self.metric.diagonal(), squares).ravel()
        return diagonal
