"""The programs that coordinate ascent can solve, and their parts.

    minimise    ½ Σ M[p, q] ⟨w_p, w_q⟩ + ½ vᵀDv + cᵀv + Σ cost · ξ
    subject to  mix · (Wz + b) + offset · v + ξ ≥ at_least   for each sample row,
                Σ weight · ξ + Bv ≤ limit                     for each budget,      ξ ≥ 0.

M is positive definite, and D is diagonal and positive. The intercepts b are free, or else absent.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conicsvm.conic import FactoredProgram, Program
from conicsvm.conic.arrays import Floats, Indices, Matrix, dense, largest
from conicsvm.conic.factored.metric import MetricCore, Quadratic

_ROUNDING = 1e-10  # the relative error up to which two small matrices count as equal


class Unsuitable(ValueError):
    """The program is of another form. The message says what it has that this one cannot."""


@dataclass(frozen=True, eq=False)
class HingeProgram:
    """A `program` of that form.

    Among its variables other than W, `curved` are v. Those that are `free` are `from_intercepts`
    times b, and b is `to_intercepts` times them; both are None if there are no intercepts.
    `offset` and `budget_terms` have a column for each v.
    """

    program: FactoredProgram
    objective: Quadratic
    curved: Indices
    free: Indices
    from_intercepts: Floats | None
    to_intercepts: Floats | None
    offset: Matrix
    budget_terms: Matrix

    @classmethod
    def of(cls, program: Program) -> HingeProgram:
        """Raises Unsuitable if the program has another form."""
        if not isinstance(program, FactoredProgram) or not program.rows.features.shape[1]:
            raise Unsuitable("a program without sample rows")
        core, slacks, templates = program.core, program.slacks, program.rows.templates
        first_other, zero = program.core_size - templates.offset.shape[1], core.cones.zero
        if core.b.size > zero + slacks.budget_rows.size or core.A.indptr[first_other]:
            raise Unsuitable("constraints other than sample rows and their budgets")
        if not len(program.rows) or not np.diff(templates.sparse_mix.indptr).all():
            raise Unsuitable("sample rows that do not involve the weights")
        budgets = program.template_budgets
        mixes = np.unique((budgets * len(templates) + templates.group)[budgets >= 0])
        if slacks.has_budgets and (slacks.any_shared or mixes.size > slacks.budget_rows.size):
            raise Unsuitable("a budget over shared slacks, or over rows with different mixes")

        objective, A = _objective(program, first_other), sparse.csr_array(core.A[:, first_other:])
        curved, free = np.flatnonzero(objective.curvature), np.flatnonzero(objective.curvature == 0)
        if objective.cost[free].any() or A[zero:][:, free].nnz:
            raise Unsuitable("a variable, other than an intercept, that has no square to minimise")
        if A[:zero][:, curved].nnz or core.b[:zero].any():
            raise Unsuitable("equalities other than one that fixes the intercepts' sum")
        found, back = _intercepts(
            templates.sparse_mix, templates.offset[:, free], A[:zero][:, free]
        )
        offset, budget_terms = templates.offset[:, curved], A[zero:][:, curved]
        return cls(program, objective, curved, free, found, back, offset, budget_terms)


def _objective(program: FactoredProgram, first_other: int) -> Quadratic:
    """M, and D and c over all the other variables."""
    core, (_, width) = program.core, program.rows.features.shape
    scores = program.rows.templates.mix.shape[1]
    metric, curvature = np.zeros((scores, scores)), np.zeros(core.c.size - first_other)
    uneven = Unsuitable("an objective other than a sum of squares that treats all features alike")
    if isinstance(core, MetricCore):
        metric, core = core.metric, core.rest
    if core.P is not None:
        curvature, on_weights = core.P.diagonal()[first_other:], core.P[:, :first_other]
        if core.P.nnz > on_weights.nnz + np.count_nonzero(curvature):
            raise uneven
        if on_weights.nnz:
            block = on_weights[:first_other:width, ::width]
            alike = sparse.kron(block, program.rows.features.inner_products)
            if abs(on_weights[:first_other] - alike).max() > _ROUNDING * abs(on_weights).max():
                raise uneven
            metric = metric + dense(block)
    spectrum = np.linalg.eigvalsh(metric)
    if core.c[:first_other].any() or not spectrum[0] > np.finfo(float).eps * scores * spectrum[-1]:
        raise uneven
    return Quadratic(metric, curvature, program.core.c[first_other:])


def _intercepts(
    mixes: Matrix, offset: Matrix, equalities: Matrix
) -> tuple[Floats, Floats] | tuple[None, None]:
    """F with offset · F = mix and equalities · F = 0, and T with mix · T = offset, if any."""
    if not offset.nnz:
        return None, None
    both = sparse.vstack([offset, equalities], format="csr")
    found = np.linalg.pinv(dense(both.T @ both), hermitian=True) @ dense(offset.T @ mixes)
    back = np.linalg.pinv(dense(mixes.T @ mixes), hermitian=True) @ dense(mixes.T @ offset)
    # A matrix that sends a vector with no pattern to 0 is 0.
    b, v = (np.cos(np.arange(1, 1 + size) ** 2) for size in found.shape[::-1])
    errors = (
        offset @ (found @ b) - mixes @ b,
        equalities @ (found @ b),
        mixes @ (back @ v) - offset @ v,
    )
    if largest(np.concatenate(errors)) > _ROUNDING * max(largest(mixes.data), largest(offset.data)):
        raise Unsuitable("free variables other than one intercept for each score")
    return found, back
