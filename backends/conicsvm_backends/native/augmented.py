"""The Newton system as it stands, by sparse LU: slower, but it squares no condition number."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from conicsvm.conic import Program
from conicsvm.conic.arrays import Floats

from .scaling import Scaling


class Augmented:
    """Solves the system of `ColumnSpace` with pivoting on the expanded matrix.

    On a cone H is a diagonal plus a spike, and the spike gets an unknown of its own to keep the
    matrix sparse.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        size = program.c.size
        self._P = sparse.csc_array((size, size)) if program.P is None else program.P

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        A, weights, layout = self._program.A, scaling.weights, scaling.layout
        diagonal = np.divide(1.0, weights, out=np.zeros(weights.size), where=weights != 0)
        spikes = sparse.csc_array((weights.size, 0))
        if cones := scaling.second_order:
            places = np.arange(layout.soc.start, layout.soc.stop), cones.cones.cone
            shape = weights.size, cones.cones.sizes.size
            spikes = sparse.csc_array((cones.spike * diagonal[layout.soc], places), shape)
        last = sparse.eye_array(spikes.shape[1])
        blocks = [
            [self._P, A.T, None],
            [A, sparse.diags_array(-diagonal), spikes],
            [None, spikes.T, last],
        ]
        self._matrix = sparse.block_array(blocks, format="csc")
        # Dependent equalities or columns make the matrix singular; the ridge rises until it is not.
        signs = np.zeros(self._matrix.shape[0])
        signs[: A.shape[1]], signs[A.shape[1] : A.shape[1] + layout.zero.stop] = 1.0, -1.0
        for ridge in (1e-15, 1e-12, 1e-9):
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
