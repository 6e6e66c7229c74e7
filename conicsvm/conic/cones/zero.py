"""The cone {0}, for equalities. Its dual is the whole space."""

from ..arrays import Floats
from .cone import ConeKind


class Zero(ConeKind):
    is_linear = True

    def project(self, vector: Floats, out: Floats) -> None:
        out[:] = 0.0

    def project_dual(self, vector: Floats, out: Floats) -> None:
        out[:] = vector
