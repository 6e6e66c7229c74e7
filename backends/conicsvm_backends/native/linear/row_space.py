"""The Newton system in the space of the sample rows, for text, kernels and other wide data.

The variables are the weights W, the other core variables v and the slacks ξ. If the objective and
the cones treat all features alike, their curvature is M = L ⊗ I in W, for a K × K matrix L, and Q
in v, plus a rank-one term per cone. The sample rows, the core's linear rows that involve W or ξ,
and those terms (with H = 1) are retained as rows [R_W, R_v, R_ξ] with multipliers z. H⁻¹ is E on
the bounds ξ ≥ 0.

1. Eliminate dW = M⁻¹(r_W − R_Wᵀz) and dξ. The Schur complement needs only inner products of rows:
       S = R_W M⁻¹ R_Wᵀ + R_ξ E⁻¹ R_ξᵀ + H.
2. Eliminate z = S⁻¹(R_v dv + r). With F the core's other linear rows, a small LU factor solves
       (Q + R_vᵀ S⁻¹ R_v) dv + Fᵀdy = r_v − R_vᵀ S⁻¹ r,    F dv − H dy = r_y.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, Matrix, dense, largest, scale_rows

from ..scaling import Scaling
from ..second_order import SecondOrderScaling
from .cholesky import Cholesky

_ALIKE, _SINGULAR = 1e-10, 1e-12  # relative sizes that rounding error can explain
_EQUALITY_RIDGE = 1e-14  # stands in for H = 0, so that dependent equalities can be factored
_MISSED = 1e-9  # of a right side; a solve that misses by more is refined
_SIDE_SHARE = 0.05  # of the weights; each linear row on them costs a scan of the kept rows
_STRIP_ENTRIES = 1 << 15  # a strip of the matrix this large is built within the cache


class RowSpace:
    """The factorisation for programs with fewer rows than core variables, if it `applies`."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program, core, slacks = program, program.core, program.slacks
        self._rows = rows = program.rows.gather()
        self._shape = rows.templates.mix.shape[1], rows.Z.shape[1]
        self._wide = wide = self._shape[0] * self._shape[1]
        A, linear = core.A.tocsr(), core.cones.linear
        self._cone_rows = A[linear:]
        self._cone_columns = self._cone_rows.T
        self._P = sparse.csr_array((core.c.size,) * 2) if core.P is None else core.P.tocsr()
        # L and Q can be read from the columns of the first feature's weights and of v.
        narrow = np.r_[0 : wide : self._shape[1], wide : core.c.size]
        self._narrow_P = dense(self._P[narrow][:, narrow])
        self._narrow_cone_rows = self._cone_rows[:, narrow]
        on_weights = np.flatnonzero(np.diff(A[:linear, :wide].indptr))
        self._side_rows = np.union1d(slacks.budget_rows, on_weights).astype(int)
        self._side_weights = A[self._side_rows][:, :wide] if on_weights.size else None
        self._other_rows = np.setdiff1d(np.arange(linear), self._side_rows)
        self._linear_rows = dense(A[:linear, wide:])
        self._blocks = _ConeBlocks(self._cone_rows, core.cones.soc, self._shape)
        self.applies = (
            on_weights.size <= max(_SIDE_SHARE * wide, self._shape[0] + 1)
            and self._blocks.found
            and self._treats_features_alike()
        )
        self._sample, self._side, self._rank_one = _slices(
            len(program.rows), self._side_rows.size, len(core.cones.soc)
        )

    @cached_property
    def _distinct(self) -> tuple[Matrix, Indices]:
        """The distinct rows of features, and the place of each row among them."""
        Z = self._rows.Z
        if sparse.issparse(Z):
            marks = Z @ np.random.default_rng(0).normal(size=Z.shape[1])
        else:  # unlike BLAS, this gives equal rows equal sums
            marks = np.einsum("ij,j->i", Z, np.random.default_rng(0).normal(size=Z.shape[1]))
        _, first, place = np.unique(marks, return_index=True, return_inverse=True)
        return Z[first], place

    @cached_property
    def _inner_products(self) -> Floats:
        distinct, place = self._distinct
        return dense(distinct @ distinct.T).take(place, axis=0).take(place, axis=1)

    @cached_property
    def _matrix(self) -> Floats:
        """Room for S, of which only the upper triangle is used."""
        return np.zeros((self._rank_one.stop,) * 2)

    @cached_property
    def _slack_columns(self) -> Matrix:
        """R_ξ."""
        slacks = self._program.slacks
        soft, budgeted = np.flatnonzero(slacks.of_row >= 0), np.flatnonzero(slacks.budget >= 0)
        budget = self._side.start + np.searchsorted(self._side_rows, slacks.budget[budgeted])
        values = np.append(-np.ones(soft.size), slacks.weight[budgeted])
        places = np.append(soft, budget), np.append(slacks.of_row[soft], budgeted)
        return sparse.csr_array((values, places), (self._rank_one.stop, len(slacks)))

    def _treats_features_alike(self) -> bool:
        """Probe the curvature with a random vector, under random weights on the cones."""
        random, cones = np.random.default_rng(0), self._program.core.cones
        weights = random.uniform(1, 2, len(cones.soc)).repeat(np.array(cones.soc, dtype=int))
        L, others = self._curvature(weights)
        u = random.normal(size=self._program.core_size)
        exact = self._P @ u + (weights * (self._cone_rows @ u)) @ self._cone_rows
        assumed = np.append(L @ u[: self._wide].reshape(self._shape), others @ u[self._wide :])
        alike = largest(exact - assumed) <= _ALIKE * largest(exact)
        return bool(alike and np.linalg.eigvalsh(L)[0] > _SINGULAR * largest(L))

    def _curvature(self, cone_weights: Floats) -> tuple[Floats, Floats]:
        """L and Q."""
        count, rows = self._shape[0], self._narrow_cone_rows
        narrow = self._narrow_P
        if cone_weights.size:
            narrow = narrow + dense(rows.T @ scale_rows(rows, cone_weights))
        return narrow[:count, :count], narrow[count:, count:]

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        program, rows, templates = self._program, self._rows, self._rows.templates
        self._scaling, cones = scaling, scaling.second_order
        core, row_weights, self._bound_weights = program.split(scaling.weights)
        L, others = self._curvature(core[program.core.cones.linear :])
        self._inverse_L = Cholesky(L.copy()).solve(np.eye(len(L)))
        matrix, mixes = self._matrix, templates.mix[rows.template]
        solved_mixes, count = mixes @ self._inverse_L, len(mixes)
        by_template, height = templates.mix @ solved_mixes.T, 1 + _STRIP_ENTRIES // (1 + count)
        for start in range(0, count, height):
            strip = slice(start, min(start + height, count)), slice(start, count)
            factors = by_template[rows.template[strip[0]], start:]
            np.multiply(self._inner_products[strip], factors, out=matrix[strip])
        matrix[:, count:] = 0.0
        narrow_terms = np.zeros((0, len(others)))
        if cones:
            narrow_terms = self._blocks.narrow_terms(cones)
            self._add_rank_one_terms(matrix, cones, solved_mixes)
        if self._side_weights is not None:
            self._add_side_terms(matrix, self._side_weights)
        diagonal = [1 / row_weights, _inverse(core[self._side_rows]), np.ones(len(narrow_terms))]
        matrix.flat[:: len(matrix) + 1] += np.concatenate(diagonal)
        if len(program.slacks):
            slacks = self._slack_columns
            shared = sparse.triu(slacks @ scale_rows(slacks.T, 1 / self._bound_weights))
            matrix[shared.row, shared.col] += shared.data
        self._schur = Cholesky(matrix)

        offsets = dense(templates.fast_offset[rows.template])
        coupling = np.vstack([-offsets, self._linear_rows[self._side_rows], narrow_terms])
        self._half = half = self._schur.forward(coupling)
        F = self._linear_rows[self._other_rows]
        small = np.block(
            [[others + half.T @ half, F.T], [F, -np.diag(_inverse(core[self._other_rows]))]]
        )
        # A variable that nothing involves stays where it is.
        small.flat[:: len(small) + 1] += ~small.any(axis=1)
        self._small = lapack.dgetrf(small)[:2] if small.size else None

    def _add_rank_one_terms(
        self, matrix: Floats, cones: SecondOrderScaling, solved_mixes: Floats
    ) -> None:
        """Fill in their columns of S. A block of such a term is like a sample row."""
        blocks, (distinct, place) = self._blocks, self._distinct
        self._directions = directions = cones.rank_one[blocks.rows]
        with_samples = (distinct @ directions.T)[place] * (solved_mixes @ blocks.mix.T)
        matrix[self._sample, self._rank_one] = -with_samples @ blocks.in_cone
        among = (directions @ directions.T) * (blocks.mix @ self._inverse_L @ blocks.mix.T)
        matrix[self._rank_one, self._rank_one] = blocks.in_cone.T @ among @ blocks.in_cone

    def _add_side_terms(self, matrix: Floats, side: Matrix) -> None:
        """Fill in the rows and columns of S for the core's linear rows that involve W."""
        for row in np.flatnonzero(np.diff(side.indptr)):
            u, own = np.zeros(self._program.core_size), slice(*side.indptr[row : row + 2])
            u[side.indices[own]], place = side.data[own], self._side.start + row
            matrix[place] = matrix[:, place] = self._retained_times(self._solve_weights(u))

    def _solve_weights(self, u: Floats) -> Floats:
        """(L ⊗ I)⁻¹ on the weights of u, and 0 on the rest."""
        weights = self._inverse_L @ u[: self._wide].reshape(self._shape)
        return np.append(weights, np.zeros(u.size - self._wide))

    def _retained_times(self, u: Floats) -> Floats:
        """R_W times the weights of u, whose other entries must be 0."""
        terms, side = np.zeros(0), np.zeros(self._side_rows.size)
        if self._side_weights is not None:
            side = self._side_weights @ u[: self._wide]
        if self._scaling.second_order:
            mixed = self._blocks.mix @ u[: self._wide].reshape(self._shape)
            terms = np.einsum("ij,ij->i", mixed, self._directions) @ self._blocks.in_cone
        return np.concatenate([-self._rows.times(u), side, terms])

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        dx, dy, A_dx = self._eliminate(r_x, r_y)
        # Rank-one terms lose digits, and so do equalities that depend on each other.
        if self._scaling.second_order or self._side_weights is not None:
            missed = r_y - A_dx + self._scaling.times(dy)
            if largest(missed) > _MISSED * largest(r_y):
                more_x, more_y, more_A_dx = self._eliminate(np.zeros(dx.size), missed)
                return dx + more_x, dy + more_y, A_dx + more_A_dx
        return dx, dy, A_dx

    def _eliminate(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        program, slacks, cones = self._program, self._program.slacks, self._scaling.second_order
        size, linear = program.core_size, program.core.cones.linear
        r_core, r_rows, r_bounds = program.split(r_y)
        r_u, r_rank_one = r_x[:size], np.zeros(0)
        if cones:
            r_u = r_u + self._cone_columns @ (cones.diagonal * r_core[linear:])
            r_rank_one = cones.cones.dots(cones.rank_one, r_core[linear:])
        r_retained = np.concatenate([r_rows, r_core[self._side_rows], r_rank_one])
        if len(slacks):
            r_retained -= self._slack_columns @ (r_x[size:] / self._bound_weights - r_bounds)

        right = self._retained_times(self._solve_weights(r_u)) - r_retained
        right = self._schur.forward(right)
        small = r_u[self._wide :] - right @ self._half
        small = np.append(small, r_core[self._other_rows])
        if self._small:
            small = lapack.dgetrs(*self._small, small)[0]
        others, dy_others = np.split(small, [size - self._wide])
        z = self._schur.backward(right + self._half @ others)
        from_rows = -self._rows.transposed_times(z[self._sample])
        if self._side_weights is not None:
            from_rows[: self._wide] += z[self._side] @ self._side_weights
        if cones:
            amounts = self._blocks.in_cone @ z[self._rank_one]
            from_rows[: self._wide] += ((self._blocks.mix.T * amounts) @ self._directions).ravel()
        dx = self._solve_weights(r_u - from_rows)
        dx[self._wide :] = others

        dy_core, dy_bounds = np.zeros(r_core.size), np.zeros(0)
        dy_core[self._other_rows], dy_core[self._side_rows] = dy_others, z[self._side]
        if cones:
            excess = self._cone_rows @ dx - r_core[linear:]
            dy_core[linear:] = (
                cones.diagonal * excess + cones.rank_one * z[self._rank_one][cones.cones.cone]
            )
        if len(slacks):
            dy_bounds = z @ self._slack_columns - r_x[size:]
            dx = np.append(dx, -r_bounds - dy_bounds / self._bound_weights)
        return dx, program.join(dy_core, z[self._sample], dy_bounds), program.times(dx)


class _ConeBlocks:
    """The cones' rows that involve W, as blocks that are each `mix[b] @ W`, if they are `found` so.

    `rows[b]` lists block b's row for each feature, and `in_cone` marks its cone.
    """

    def __init__(self, A: Matrix, sizes: tuple[int, ...], shape: tuple[int, int]) -> None:
        wide, width = shape[0] * shape[1], max(shape[1], 1)
        self._narrow = A[:, wide:].tocoo()
        self._cone, self._count = np.arange(len(sizes)).repeat(np.array(sizes, int)), len(sizes)
        filled = np.flatnonzero(np.diff(A.indptr))
        column = A.indices[A.indptr[filled]]
        rows, feature = filled[column < wide], column[column < wide] % width
        self.found = bool((np.bincount(feature, minlength=width) == rows.size // width).all())
        if not self.found:
            return
        self.rows = rows[np.argsort(feature, kind="stable")].reshape(width, -1).T.copy()
        self.mix, cone = dense(A[self.rows[:, 0]][:, :wide:width]), self._cone[self.rows]
        self.in_cone = sparse.eye_array(len(sizes) or 1, format="csr")[cone[:, 0]]
        W = np.random.default_rng(0).normal(size=shape)
        missed = A @ np.append(W, np.zeros(A.shape[1] - wide))
        size = largest(missed)
        missed[self.rows] -= self.mix @ W
        self.found = bool(largest(missed) <= _ALIKE * size and (cone == cone[:, :1]).all())

    def narrow_terms(self, cones: SecondOrderScaling) -> Floats:
        """Each cone's rank-one term on the variables other than W."""
        narrow = self._narrow
        terms = np.zeros((self._count, narrow.shape[1]))
        places = self._cone[narrow.row], narrow.col
        np.add.at(terms, places, narrow.data * cones.rank_one[narrow.row])
        return terms


def _inverse(weights: Floats) -> Floats:
    """H on linear rows, from H⁻¹, which is 0 on equalities."""
    inverse = np.full(weights.size, _EQUALITY_RIDGE)
    np.divide(1.0, weights, out=inverse, where=weights > 0)
    return inverse


def _slices(first: int, second: int, third: int) -> tuple[slice, slice, slice]:
    return (
        slice(0, first),
        slice(first, first + second),
        slice(first + second, first + second + third),
    )
