"""Programs whose solutions are certificates, for solvers that cannot find one directly."""

from dataclasses import replace

import numpy as np
from scipy import sparse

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
