"""The normal equations N du + Fᵀdy = r, F du = r_y in the core variables; see `column_space`.

1. Eliminate the local variables of each element. That leaves S du + F̃ᵀdy = r̃, F̃ du − E dy = r̃_y in
   the kept variables, with E = F_l N_ll⁻¹ F_lᵀ.
2. S may be singular, so add F̃ᵀD times the equalities, where D = (E + Δ)⁻¹ and the diagonal Δ suits
   the sizes. Then S′ = S + F̃ᵀDF̃ has a dense Cholesky factor.
3. Solve for z = DΔ dy by the Schur complement F̃S′⁻¹F̃ᵀ + E + EΔ⁻¹E.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import blas

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, scale_rows
from conicsvm.conic.factored.gathered import GatheredRows

from ..scaling import Scaling
from .cholesky import Cholesky
from .elements import SampleTerms
from .reduction import Reduction

_TINY = 1e-8  # stands in for a zero on the diagonal of S


class NormalEquations:
    """N = P + CᵀH⁻¹C + Gᵀ(D − DST⁻¹SᵀD)G + Rᵀ(H + VT⁻¹Vᵀ)⁻¹R, with its factor."""

    def __init__(self, program: FactoredProgram, rows: GatheredRows) -> None:
        self._program, self._rows = program, rows
        self._reduction = reduction = Reduction.of(program)
        self._matrix = np.zeros((reduction.kept.size,) * 2)
        budget = program.template_budgets
        self._budget = np.where(budget < 0, -2, budget)  # the elements pad with −1
        budgets = program.slacks.budget_rows
        self._loose_budgets = budgets = budgets[reduction.outside_elements[budgets]]
        if budgets.size:
            self._budget_rows, self._budget_sums = reduction.budgets(budgets, budget)

    @cached_property
    def _kept_rows(self) -> GatheredRows:
        """The sample rows on the kept variables."""
        rows, templates = self._rows, self._reduction.templates
        return rows if templates is rows.templates else GatheredRows(templates, rows.starts, rows.Z)

    def factor(
        self, scaling: Scaling, core: Floats, rows: Floats, bounds: Floats, pivots: Floats
    ) -> None:
        """Factor N for the weights of the `core` rows, the sample `rows` and the slacks' `bounds`.

        A budget's weight is its entry of (H + VT⁻¹Vᵀ)⁻¹, and `pivots` are T.
        """
        slacks, reduction, normal = self._program.slacks, self._reduction, self._matrix
        rank_one = scaling.second_order.rank_one if scaling.second_order else core[:0]
        own = rows * slacks.spread(bounds / pivots, hard=1.0) if len(slacks) else rows
        charged = rows * slacks.spread(slacks.weight / pivots) if slacks.has_budgets else None
        samples = None
        if reduction.grouped:
            sums = None if charged is None else self._rows.affine_sums(charged)
            samples = SampleTerms(self._rows.affine_sums(own), sums, self._budget)
        self._eliminations = [
            elements.eliminate(core, rank_one, samples if elements.grouped else None)
            for elements in reduction.elements
        ]
        if samples:
            size = self._rows.weight_gram(own, normal, self._eliminations[0].on_features)
            normal[:, size:] = normal[size:] = 0.0
        else:
            self._kept_rows.gram(own, out=normal)
        for each in self._eliminations:
            each.elements.add_border(each.border, normal)

        # The terms of low rank are gathered as rows, and added by one call in place.
        low_rank = []
        if slacks.any_shared:
            # Rows i, j of one slack add DᵢDⱼ/T · (gᵢ − gⱼ)(gᵢ − gⱼ)ᵀ, in which nothing cancels.
            first, second, differences = self._sharing_rows
            weights = rows[first] * rows[second] / pivots[slacks.of_row[first]]
            low_rank.append(scale_rows(differences, np.sqrt(weights)))
        if charged is not None and (budgets := self._loose_budgets).size:
            reduced = self._budget_rows - self._kept_rows.template_rows(charged, self._budget_sums)
            low_rank.append(scale_rows(reduced, np.sqrt(core[budgets])))
            core = core.copy()
            core[budgets] = 0.0
        low_rank += reduction.add_rest(core, rank_one, normal)
        for block, transposed in zip(scaling.semidefinite, reduction.semidefinite, strict=True):
            normal += block.gram(transposed)
        if reduction.equalities.size:
            low_rank.append(self._reduce_equalities())
        for terms in low_rank:
            blas.dsyrk(1.0, terms.T, 1.0, normal.T, lower=True, overwrite_c=True)
        self._normal = Cholesky(normal)
        if reduction.equalities.size:
            self._solved_equalities = self._normal.solve(self._equalities.T)
            schur = self._equalities @ self._solved_equalities
            if self._eliminations:
                schur += self._compliance @ self._to_multipliers
            self._schur = Cholesky(schur)

    def _reduce_equalities(self) -> Floats:
        """Find F̃, E and D, and return a root of F̃ᵀDF̃."""
        F = self._reduction.equalities
        inverse_diagonal = 1 / np.maximum(np.abs(self._matrix.diagonal()), _TINY)
        if self._eliminations:
            self._halves = np.zeros(
                (len(F), sum(each.elements.local.size for each in self._eliminations))
            )
            reduced = F[:, self._reduction.kept]
            for row in self._reduction.local_equalities:
                reduced[row], self._halves[row] = self._forward(F[row])
            F = reduced
        self._equalities, sizes = F, np.square(F) @ inverse_diagonal
        if not self._eliminations:
            weights = 1 / np.where(sizes > 0, sizes, 1.0)
            self._weighted_equalities = scale_rows(F, weights)
            return np.asarray(scale_rows(F, np.sqrt(weights)))
        self._compliance = compliance = self._halves @ self._halves.T
        # Any Δ would do. One as large as E keeps the later steps well conditioned.
        sizes += compliance.diagonal()
        sizes[sizes == 0] = 1.0
        self._to_multipliers = np.eye(len(F)) + compliance / sizes[:, None]
        factor = Cholesky(compliance + np.diag(sizes))
        self._weighted_equalities = factor.solve(F)
        return factor.forward(F)

    @cached_property
    def _sharing_rows(self) -> tuple[Indices, Indices, Floats]:
        """Every two rows that share a slack, and their difference."""
        of_row = self._program.slacks.of_row
        order = np.argsort(of_row, kind="stable")[np.count_nonzero(of_row < 0) :]
        pairs = []
        for apart in range(1, np.bincount(of_row[order]).max()):
            alike = of_row[order[:-apart]] == of_row[order[apart:]]
            pairs.append([order[:-apart][alike], order[apart:][alike]])
        first, second = np.hstack(pairs)
        return first, second, self._kept_rows.array[first] - self._kept_rows.array[second]

    def solve(self, r: Floats, r_y: Floats) -> tuple[Floats, Floats]:
        """du and dy."""
        if not self._eliminations:
            return self._solve_kept(r, r_y)
        r, half = self._forward(r)
        if r_y.size:
            kept, z = self._solve_kept(r, r_y - self._halves @ half)
            dy = self._to_multipliers @ z
            return self._backward(kept, half - dy @ self._halves), dy
        return self._backward(self._normal.solve(r), half), r_y

    def _solve_kept(self, r: Floats, r_y: Floats) -> tuple[Floats, Floats]:
        if not r_y.size:
            return self._normal.solve(r), r_y
        du = self._normal.solve(r + r_y @ self._weighted_equalities)
        z = self._schur.solve(self._equalities @ du - r_y)
        return du - self._solved_equalities @ z, z

    def _forward(self, r: Floats) -> tuple[Floats, Floats]:
        """r̃, and L⁻¹r_l of all the elements."""
        padded = np.zeros(r.size + 1)
        padded[:-1] = r
        halves = [each.forward(padded).ravel() for each in self._eliminations]
        return padded[self._reduction.kept], np.concatenate(halves)

    def _backward(self, kept: Floats, half: Floats) -> Floats:
        padded = np.zeros(self._program.core_size + 1)
        padded[self._reduction.kept] = kept
        for each in self._eliminations:
            local = each.elements.local
            each.backward(half[: local.size].reshape(local.shape), padded)
            half = half[local.size :]
        return padded[:-1]
