"""Turning a nearly right answer into one that is right to rounding error.

With the binding rows B as equalities, an optimum solves [P A_Bᵀ; A_B 0] (x, y_B) = (−c, b_B), and a
certificate is projected onto Aᵀy = 0 by a system of the same form.
Nothing here is trusted: the checker judges the polished answer as it would any other.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..arrays import Floats, Matrix, column_maxima, largest, scale_rows
from ..backend import Answer, Claim
from ..factored.program import FactoredProgram
from ..program import Program

_LARGEST_SYSTEM = 600_000  # entries of A; beyond this a factorisation may outlast the solve
# Each pass starts from a nearly right answer, so a few either settle it or never will.
_ACTIVE_SET_PASSES, _PROJECTIONS, _REFINEMENTS = 4, 3, 5
_WRONG_SIGN = -1e-10  # a slack or multiplier below this shows a wrong active set, not rounding
_LEAST_SUPPORT = 1e-14  # of a certificate's largest entry; smaller ones are rounding error
_DAMPING = 1e-9  # lets a singular system be factored; refinement removes its effect


def polish(program: Program, answer: Answer) -> Answer | None:
    """A sharper version of the answer, or None where there is no cheap way to one."""
    if answer.claim in (Claim.LIMIT, Claim.UNBOUNDED) or answer.x is None:
        return None
    if not program.is_plain:
        return _polish(program, answer)
    units = program.equilibration
    polished = _polish(program.equilibrated, answer.converted(units.forward))
    return polished and polished.converted(units.backward)


def _polish(program: Program, answer: Answer) -> Answer | None:
    if answer.x is None or answer.y is None or answer.s is None:
        return None
    if FactoredProgram.of(program).expanded_entries > _LARGEST_SYSTEM:
        return None
    try:
        with np.errstate(all="ignore"):
            if answer.claim == Claim.INFEASIBLE:
                return replace(answer, y=_exact_certificate(program, answer.y))
            if program.cones.block_sizes.size:
                return None
            x, y, s = _on_active_set(program, answer.x, answer.y, answer.s)
            return replace(answer, x=x, y=y, s=s)
    except RuntimeError:  # SuperLU met an exactly singular matrix
        return None


def _on_active_set(
    program: Program, x: Floats, y: Floats, s: Floats
) -> tuple[Floats, Floats, Floats]:
    """Solve the optimality conditions of an LP or QP with the binding rows as equalities."""
    A, zero = program.A.tocsr(), program.cones.zero
    P = sparse.csc_array((x.size, x.size)) if program.P is None else program.P
    balance = (largest(y) or 1.0) / (largest(program.b) or 1.0)
    for _ in range(_ACTIVE_SET_PASSES):
        binding = y > balance * s
        binding[:zero] = True
        active = np.flatnonzero(binding)
        rhs = np.concatenate([-program.c, program.b[active]])
        point = _saddle_point(P, A[active], rhs, np.concatenate([x, y[active]]), balance)
        x, y = point[: x.size], np.zeros(y.size)
        y[active] = point[x.size :]
        s = np.where(binding, 0.0, program.b - A @ x)
        if min(s.min(initial=0.0), y[zero:].min(initial=0.0) / balance) > _WRONG_SIGN:
            break
    return x, y, s


def _exact_certificate(program: Program, y: Floats) -> Floats:
    """Project y onto Aᵀy = 0, moving each entry in proportion to its size to keep it in K*."""
    A = program.A.tocsr()
    for _ in range(_PROJECTIONS):
        y = program.cones.project(y / (largest(y) or 1.0), dual=True)
        sizes = program.cones.pooled(np.abs(y))
        sizes[: program.cones.zero] = 1.0
        support = np.flatnonzero(sizes > _LEAST_SUPPORT)
        root = np.sqrt(sizes[support])
        columns = scale_rows(A[support], root).T.tocsr()
        norms = column_maxima(columns.T)
        columns = scale_rows(columns[norms > 0], 1 / norms[norms > 0])
        rhs = np.concatenate([y[support] / root, np.zeros(columns.shape[0])])
        point = _saddle_point(sparse.eye_array(support.size), columns, rhs, rhs, 1.0)
        y = np.zeros(y.size)
        y[support] = point[: support.size] * root
    return y


def _saddle_point(P: Matrix, A: Matrix, rhs: Floats, near: Floats, balance: float) -> Floats:
    """The solution of [P Aᵀ; A 0] z = rhs that is close to `near`; the matrix may be singular."""
    system = sparse.block_array([[P, A.T], [A, None]], format="csc")
    damping = np.repeat([_DAMPING * balance, -_DAMPING / balance], [P.shape[0], A.shape[0]])
    factors = splu((system + sparse.diags_array(damping)).tocsc())
    for _ in range(_REFINEMENTS):
        near = near + factors.solve(rhs - system @ near)
    return near
