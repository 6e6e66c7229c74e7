"""A Cholesky factor that tolerates the near-singular matrices of late iterations."""

import numpy as np
from scipy.linalg import blas, lapack

from conicsvm.conic.arrays import Floats

LEAST_RIDGE = 1e-15  # of the diagonal, as much as rounding error
_RIDGES = LEAST_RIDGE, 1e-13, 1e-11, 1e-8, 1e-5  # up to what refinement can undo


class Cholesky:
    """Factors a symmetric matrix with the least relative ridge that makes it definite.

    It reads only the upper triangle.
    """

    def __init__(self, matrix: Floats) -> None:
        diagonal = np.abs(matrix.diagonal())
        diagonal[diagonal == 0] = 1.0  # a variable that nothing involves
        for ridge in _RIDGES:
            matrix.flat[:: len(matrix) + 1] += ridge * diagonal
            # The transpose is the same matrix in the order that LAPACK wants.
            self._factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False)
            if not failed:
                return
        raise np.linalg.LinAlgError("The Newton system is not positive definite.")

    def solve(self, rhs: Floats) -> Floats:
        """The matrix's inverse times a vector or a matrix."""
        if rhs.shape[1:] == (1,):  # LAPACK takes three times as long over one column
            return self.solve(rhs[:, 0])[:, None]
        if rhs.ndim > 1:
            return np.asarray(lapack.dpotrs(self._factor, rhs, lower=True)[0])
        return self.backward(self.forward(rhs))

    def forward(self, rhs: Floats) -> Floats:
        """L⁻¹ times a vector or a matrix, where the factored matrix is LLᵀ."""
        if rhs.ndim > 1:
            return np.asarray(blas.dtrsm(1.0, self._factor, rhs, lower=True))
        return np.asarray(blas.dtrsv(self._factor, rhs, lower=True))

    def backward(self, rhs: Floats) -> Floats:
        """L⁻ᵀ times a vector."""
        return np.asarray(blas.dtrsv(self._factor, rhs, lower=True, trans=1))
