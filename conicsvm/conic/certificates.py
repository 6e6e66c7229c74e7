"""Programs whose solutions are certificates, for solvers that cannot find one directly."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .arrays import Floats, Matrix
from .cones import Cones, triangle
from .program import ConeProgram, Program


def certificate_program(program: Program) -> ConeProgram:
    """Find y with Aᵀy = 0, bᵀy = −1 and y ∈ K*."""
    cones, (rows, columns) = program.cones, program.A.shape
    members = -sparse.block_diag([cone.dual_map() for cone in cones.parts.values()])
    A = sparse.vstack([sparse.csr_array(program.b[None]), program.A.T, members])
    b = np.append(-1.0, np.zeros(A.shape[0] - 1))
    return ConeProgram(A, b, np.zeros(rows), replace(cones, zero=1 + columns))


def ray_program(program: Program) -> ConeProgram:
    """Find x with cᵀx = −1, Px = 0 and −Ax ∈ K."""
    cones, flat = program.cones, [] if program.P is None else [program.P]
    A = sparse.vstack([sparse.csr_array(program.c[None]), *flat, program.A])
    b = np.append(-1.0, np.zeros(A.shape[0] - 1))
    zero = A.shape[0] - cones.size + cones.zero
    return ConeProgram(A, b, np.zeros(A.shape[1]), replace(cones, zero=zero))


def elastic_program(A: Matrix, b: Floats, cones: Cones) -> ConeProgram:
    """Minimise the t ≥ 0 by which all the rows must give way for some x to meet them.

    Its variables are x and t. Its rows are t ≥ 0, the equalities negated, and then the given ones.
    """
    zero, A = cones.zero, sparse.csr_array(A)
    rows = sparse.vstack([sparse.csr_array((1, A.shape[1])), -A[:zero], A])
    inwards = np.concatenate([np.ones(1 + zero + cones.linear), *_interior_points(cones)])
    return ConeProgram(
        sparse.hstack([rows, sparse.csr_array(-inwards[:, None])]),
        np.concatenate([[0.0], -b[:zero], b]),
        np.append(np.zeros(A.shape[1]), 1.0),
        replace(cones, zero=0, nonneg=1 + zero + cones.linear),
    )


def _interior_points(cones: Cones) -> list[Floats]:
    """A point inside each cone that is not linear."""
    points = [np.eye(1, size)[0] for size in cones.soc]
    points += [np.equal(*triangle(side)[:2]).astype(float) for side in cones.psd]
    points += [np.array([-1.0, 1.0, 1.0])] * cones.exp
    return points + [np.array([1.0, 1.0, 0.0])] * len(cones.power)
