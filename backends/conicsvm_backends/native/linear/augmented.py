"""The Newton system by sparse LU, which is slower but does not square the condition number.

On second-order cones H = Λ + UUᵀ, with Λ diagonal and one column of U per cone. An extra unknown
t per cone keeps the matrix sparse:

    P dx + Aᵀdy = r_x,    A dx − Λ dy + U t = r_y,    Uᵀdy + t = 0
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from conicsvm.conic import Program
from conicsvm.conic.arrays import Floats

from ..scaling import Scaling

_RIDGES = 1e-15, 1e-12, 1e-9  # tried in turn, as dependent rows or columns make it singular


class Augmented:
    """Solves the Newton system with pivoting on the expanded matrix."""

    def __init__(self, program: Program) -> None:
        self._program = program
        size = program.c.size
        self._P = sparse.csc_array((size, size)) if program.P is None else program.P

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        A, weights, cone = self._program.A, scaling.weights, scaling.cone
        diagonal = np.divide(1.0, weights, out=np.zeros(weights.size), where=weights != 0)
        rank_one = sparse.csc_array((weights.size, 0))
        if cones := scaling.second_order:
            places = np.arange(cone.soc.start, cone.soc.stop), cones.cones.cone
            shape = weights.size, cones.cones.sizes.size
            rank_one = sparse.csc_array((cones.rank_one * diagonal[cone.soc], places), shape)
        last = sparse.eye_array(rank_one.shape[1])
        blocks = [
            [self._P, A.T, None],
            [A, sparse.diags_array(-diagonal), rank_one],
            [None, rank_one.T, last],
        ]
        self._matrix = sparse.block_array(blocks, format="csc")
        signs = np.zeros(self._matrix.shape[0])
        signs[: A.shape[1]], signs[A.shape[1] : A.shape[1] + cone.zero.stop] = 1.0, -1.0
        for ridge in _RIDGES:
            try:
                self._factors = splu(self._matrix + sparse.diags_array(ridge * signs, format="csc"))
            except RuntimeError:
                continue
            return
        raise np.linalg.LinAlgError("The Newton system is singular.")

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        rhs = np.concatenate([r_x, r_y, np.zeros(self._matrix.shape[0] - r_x.size - r_y.size)])
        solution = self._factors.solve(rhs)
        solution += self._factors.solve(rhs - self._matrix @ solution)
        dx, dy = solution[: r_x.size], solution[r_x.size : r_x.size + r_y.size]
        return dx, dy, self._program.times(dx)
