"""The Newton system for a penalty that separates, as L1 and group sparsity do, on wide data.

The sample rows, budgets, equalities and other long rows R are retained, with multipliers z. The
other rows involve few variables each, so their curvature M = LLᵀ has small blocks on its diagonal.
A variable that only the objective curves is a block of its own. The few others, f, are free.
With B = L⁻¹Rᵀ and h = L⁻¹r,

    (BᵀB + H) z − R_f df = Bᵀh − r_y,    R_fᵀz = r_f,    dx = L⁻ᵀ(h − Bz),

so the work grows only linearly with the number of features.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, dense
from conicsvm.conic.factored.locality import Locality
from conicsvm.conic.runtime.memory import require_memory

from ..scaling import Scaling
from .cholesky import LEAST_RIDGE
from .elements import Elements

_DENSE_SHARE = 0.05  # of R's entries; with more non-zeros than this, BLAS forms BᵀB faster


class Separable:
    """The factorisation for programs whose core rows fall into small `elements`, or are `long`."""

    @classmethod
    def of(cls, program: FactoredProgram, most_unknowns: float) -> Separable | None:
        """The system, if the program separates and leaves at most that many dense unknowns."""
        if not program.core.b.size:
            return None
        locality = Locality(program)
        if (partition := locality.separated()) is None:
            return None
        long = np.flatnonzero(partition.of_block < 0)
        free = (partition.of_variable < 0) & (program.core.quadratic_diagonal() == 0)
        if len(program.rows) + long.size + free.sum() > most_unknowns:
            return None
        elements = Elements(program, partition, locality.block_of_row, grouped=False)
        return cls(program, elements, long) if elements.is_definite() else None

    def __init__(self, program: FactoredProgram, elements: Elements, long: Indices) -> None:
        self._program, self._elements = program, elements
        curvature = program.core.quadratic_diagonal()
        alone = np.flatnonzero(~elements.is_local & (curvature > 0))
        self._free = np.flatnonzero(~elements.is_local & (curvature == 0))
        self._alone_roots = curvature[alone] ** -0.5
        zero, rows, slacks = program.cones.zero, len(program.rows), len(program.slacks)
        self._retained = np.r_[
            zero : zero + rows, np.where(long < zero, long, long + rows + slacks)
        ]
        unknowns = self._retained.size + self._free.size
        require_memory(
            4 * unknowns**2, f"A dense factor of {unknowns:,} rows", "Use fewer samples."
        )
        columns = program.A.tocsr()[self._retained].T.tocsr()
        self._free_columns = dense(columns[self._free])
        is_dense = columns.nnz > _DENSE_SHARE * np.prod(columns.shape)
        self._columns = columns.toarray() if is_dense else columns

        local = elements.local
        self._in_triangle = np.tril((local[:, :, None] >= 0) & (local[:, None, :] >= 0))
        element, row, column = np.nonzero(self._in_triangle)
        own = np.r_[alone, program.core_size + np.arange(slacks)]
        self._places = np.r_[local[element, row], own], np.r_[local[element, column], own]

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        self._scaling, cones = scaling, scaling.second_order
        core, _, bounds = self._program.split(scaling.weights)
        inverse = self._elements.eliminate(
            core, cones.rank_one if cones else core[:0], None
        ).inverse
        values = np.concatenate([inverse[self._in_triangle], self._alone_roots, bounds**-0.5])
        self._inverse_root = sparse.csr_array((values, self._places), (self._program.c.size,) * 2)
        self._halves = self._inverse_root @ self._columns
        schur, weights = dense(self._halves.T @ self._halves), scaling.weights[self._retained]
        diagonal = schur.diagonal() + np.divide(
            1, weights, np.zeros(weights.size), where=weights > 0
        )

        # Pivoting needs rows of like size. The ridges allow for dependent rows and free variables.
        row_units = np.where(diagonal > 0, diagonal, 1.0) ** -0.5
        free = self._free_columns * row_units
        sizes = np.square(free).sum(axis=1)
        free_units = np.where(sizes > 0, sizes, 1.0) ** -0.5
        free *= free_units[:, None]
        schur *= np.outer(row_units, row_units)
        np.fill_diagonal(schur, (diagonal > 0) + LEAST_RIDGE)
        corner = LEAST_RIDGE * np.eye(self._free.size)
        self._units = np.concatenate([row_units, free_units])
        *self._factors, singular = lapack.dgetrf(np.block([[schur, -free.T], [free, corner]]))
        if singular:
            raise np.linalg.LinAlgError("The Newton system is singular.")

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        dx, dy, A_dx = self._eliminate(r_x, r_y)
        # Refine once, as dx is a difference of large terms where a block has little curvature.
        missed, rows = np.zeros(r_y.size), self._retained
        missed[rows] = (r_y - A_dx + self._scaling.times(dy))[rows]
        more_x, more_y, more_A_dx = self._eliminate(np.zeros(dx.size), missed)
        return dx + more_x, dy + more_y, A_dx + more_A_dx

    def _eliminate(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        program, retained = self._program, self._retained
        short = self._scaling.inverse(r_y)
        short[retained] = 0.0
        r = r_x + program.transposed_times(short)
        half = self._inverse_root @ r
        rhs = np.concatenate([half @ self._halves - r_y[retained], r[self._free]])
        solution = self._units * lapack.dgetrs(*self._factors, self._units * rhs)[0]
        z = solution[: retained.size]
        dx = (half - self._halves @ z) @ self._inverse_root
        dx[self._free] = solution[retained.size :]
        A_dx = program.times(dx)
        dy = self._scaling.inverse(A_dx - r_y)
        dy[retained] = z
        return dx, dy, A_dx
