"""The cone {0}, for equalities. Its dual is the whole space."""

from scipy import sparse

from ..arrays import Floats, Matrix
from .cone import ConeKind


class Zero(ConeKind):
    is_linear = is_counted = True

    def project(self, vector: Floats, out: Floats) -> None:
        out[:] = 0.0

    def project_dual(self, vector: Floats, out: Floats) -> None:
        out[:] = vector

    def dual_map(self) -> Matrix:
        return sparse.csr_array((0, sum(self.sizes)))
