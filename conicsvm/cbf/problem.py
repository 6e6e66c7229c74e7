"""The model that a file holds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..conic import ConeProgram, ConicForm, Solution, Solver, Status, conic_form
from ..conic.arrays import Floats
from ..conic.cones.semidefinite import Semidefinite


@dataclass(frozen=True, eq=False)
class CbfProblem:
    """A file's problem, for `solve`. The result's objective has the file's sense and constant.

    `program` always minimises. Its variables are the file's `n_scalars` scalar ones, then the
    packed matrices of `matrix_sides`, then any that a large power cone needs. `integers` are the
    variables that the file declares so, and that were relaxed.
    """

    program: ConeProgram
    maximize: bool
    n_scalars: int
    matrix_sides: tuple[int, ...]
    integers: tuple[int, ...]

    @property
    def objective_scale(self) -> float:
        """The factor from the program's objective to the file's."""
        return -1.0 if self.maximize else 1.0

    def solve_with(self, solver: Solver) -> Solution:
        """Solve the problem; see `solve`."""
        solution = solver.run(self.program)
        if not self.maximize:
            return solution
        is_unbounded = solution.status == Status.UNBOUNDED
        reason = "The objective rises without end." if is_unbounded else solution.reason
        return replace(solution, objective=0.0 - solution.objective, reason=reason)

    def compile(self) -> ConicForm:
        """The plain sparse (A, b, c, K): minimise cᵀx subject to Ax + s = b, s ∈ K."""
        return conic_form(self.program)

    def decode(self, x: ArrayLike) -> tuple[Floats, list[Floats]]:
        """The file's scalar variables and its matrices, from any solver's x for the program."""
        point = np.asarray(x, dtype=float).ravel()
        if point.size != self.program.c.size:
            raise ValueError(f"x has {point.size} entries; the program has {self.program.c.size}.")
        blocks = Semidefinite(self.matrix_sides).blocks(self.n_scalars)
        matrices = [Semidefinite.unpack(point[block], (side, side)) for side, block in blocks]
        return point[: self.n_scalars].copy(), matrices
