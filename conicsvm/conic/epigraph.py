"""A quadratic objective as a second-order cone, for solvers that take no P."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .arrays import Floats
from .backend import Answer, Claim
from .program import ConeProgram, ConicForm, Program
from .quadratic import square_root

_LEAST_NORM = 1e-8  # a smaller ‖Rx‖ is a solver's noise, and says nothing of the scale


class Epigraph:
    """`program` with a linear objective, one more variable (the last) and one more cone.

    With RᵀR = P, a purely quadratic objective becomes the norm ‖Rx‖, which has the same minimiser
    and is far better conditioned than its square. Otherwise ½‖Rx‖² ≤ ρt is the cone
    ‖(t − ρ/2, Rx)‖ ≤ t + ρ/2, and `near`, the first variables of a rough solution, sets ρ ≈ ‖Rx‖ so
    that the cone's entries are of one size.
    """

    def __init__(self, program: Program, near: Floats | None = None) -> None:
        root = square_root(program.P)
        self._is_norm = not program.c.any()
        if self._is_norm:
            bounds, cost = np.zeros(1), 1.0
        else:
            cost = 1.0 if near is None else float(np.linalg.norm(root[:, : near.size] @ near))
            cost = cost if cost > _LEAST_NORM else 1.0
            bounds = np.array([cost, -cost]) / 2
        added = bounds.size + root.shape[0]
        cones = replace(program.cones, soc=(*program.cones.soc, added))
        start = cones.parts["soc"].rows.stop - added
        self._added = slice(start, start + added)
        old, new, size = program.A, root.tocsc(), program.c.size
        # In each column the cone's entries go after the old ones, whose later rows move down.
        after = np.repeat(old.indptr[1:], np.diff(new.indptr))
        moved = old.indices + (old.indices >= start) * added
        values = np.append(np.insert(old.data, after, -new.data), -np.ones(bounds.size))
        rows = np.append(
            np.insert(moved, after, new.indices + start + bounds.size),
            start + np.arange(bounds.size),
        )
        shape = cones.size, size + 1
        A = sparse.csc_array((values, rows, np.append(old.indptr + new.indptr, values.size)), shape)
        A.sort_indices()
        b = np.concatenate([program.b[:start], bounds, np.zeros(root.shape[0]), program.b[start:]])
        self.program = ConeProgram.unchecked(A, b, np.append(program.c, cost), cones, None)

    def restore(self, answer: Answer) -> Answer:
        """The answer in the original program's variables and rows."""
        if answer.x is None or answer.y is None or answer.s is None:
            return answer
        y = np.delete(answer.y, self._added)
        if self._is_norm and answer.claim != Claim.INFEASIBLE:
            y *= answer.x[-1]  # the gradient of ½‖Rx‖² is ‖Rx‖ times that of the norm
        return replace(answer, x=answer.x[:-1], y=y, s=np.delete(answer.s, self._added))


def linear_program(program: Program) -> ConeProgram:
    """The program with plain matrices and a linear objective; its first variables are its own."""
    if program.P is None:
        linear = ConeProgram.unchecked(program.A, program.b, program.c, program.cones, None)
    else:
        linear = Epigraph(program).program
    if program.P is None or program.c.any():  # otherwise the objective has become a norm
        linear.objective_unit = program.objective_unit
        linear.objective_constant = program.objective_constant
    return linear


def conic_form(program: Program) -> ConicForm:
    """The program as a plain (A, b, c, K); its first variables are the program's own."""
    linear = linear_program(program)
    # ECOS takes the matrix class only.
    return ConicForm(
        sparse.csc_matrix(linear.A, copy=True), linear.b.copy(), linear.c.copy(), linear.cones
    )
