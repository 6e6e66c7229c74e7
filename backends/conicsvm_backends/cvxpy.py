"""A bridge to any solver that CVXPY has, such as MOSEK: `backend="cvxpy:MOSEK"`."""

import warnings

import cvxpy
import numpy as np
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC

from conicsvm.conic import (
    Answer,
    BackendError,
    Claim,
    Program,
    Settings,
)
from conicsvm.conic.certificates import certificate_program, ray_program
from conicsvm.conic.cones import triangle


class CvxpyBackend:
    """`options` are the keywords of `cvxpy.Problem.solve`, and the only way to set tolerances."""

    def __init__(self, solver: str) -> None:
        self._solver = solver.upper()
        installed = cvxpy.installed_solvers()
        if self._solver not in installed:
            raise BackendError(
                f"CVXPY has no solver {solver!r} here. Install it, or use {', '.join(installed)}."
            )
        self.name = f"cvxpy:{self._solver}"
        conic = SOLVER_MAP_CONIC.get(self._solver)
        supported = {kind.__name__ for kind in conic.SUPPORTED_CONSTRAINTS} if conic else set()
        cones = {"SOC": "soc", "PSD": "psd", "SvecPSD": "psd"}
        self.capabilities = frozenset(
            {"zero", "nonneg", "quadratic", *(cones[kind] for kind in supported & cones.keys())}
        )

    def solve(self, program: Program, settings: Settings) -> Answer:
        answer = self._solve(program, settings)
        # CVXPY passes on few certificates, so each is found as the solution of another program.
        if answer.claim == Claim.INFEASIBLE:
            y = self._solve(certificate_program(program), settings).x
            return Answer(answer.claim, y=y, iterations=answer.iterations, message=answer.message)
        if answer.claim == Claim.UNBOUNDED:
            x = self._solve(ray_program(program), settings).x
            return Answer(answer.claim, x=x, iterations=answer.iterations, message=answer.message)
        return answer

    def _solve(self, program: Program, settings: Settings) -> Answer:
        cones = program.cones
        x = cvxpy.Variable(program.c.size)
        A = program.A.tocsr()
        sizes = [cones.zero, cones.nonneg, *cones.block_sizes]
        kinds: list[str | int] = ["zero", "nonneg", *["soc"] * len(cones.soc), *cones.psd]
        constraints = []
        for kind, size, stop in zip(kinds, sizes, np.cumsum(sizes), strict=True):
            if size:
                s = program.b[stop - size : stop] - A[stop - size : stop] @ x
                constraints.append((kind, _in_cone(kind, s)))
        objective = program.c @ x
        if program.P is not None:
            objective += cvxpy.quad_form(x, program.P, assume_PSD=True) / 2
        problem = cvxpy.Problem(cvxpy.Minimize(objective), [each for _, each in constraints])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # "may be inaccurate": the checker decides
            problem.solve(solver=self._solver, verbose=settings.verbose, **settings.options)
        iterations = problem.solver_stats.num_iters or 0
        if x.value is None:
            claim = Claim.INFEASIBLE if "infeasible" in problem.status else Claim.UNBOUNDED
            return Answer(claim, iterations=iterations, message=problem.status)
        y = np.concatenate([np.zeros(0), *(_dual(kind, each) for kind, each in constraints)])
        s = cones.project(program.b - A @ x.value)
        # No tolerance can be passed on, so asking again would give the same answer.
        return Answer(Claim.STALLED, x.value, y, s, iterations, problem.status)


def _in_cone(kind: str | int, s: cvxpy.Expression) -> cvxpy.Constraint:
    if kind == "zero":
        return -s == 0
    if isinstance(kind, int):
        rows, columns, factors = triangle(kind)
        place = np.empty((kind, kind), dtype=int)
        place[rows, columns] = place[columns, rows] = np.arange(rows.size)
        return cvxpy.reshape((s / factors)[place.ravel()], (kind, kind), order="C") >> 0
    return s >= 0 if kind == "nonneg" or s.size == 1 else cvxpy.SOC(s[0], s[1:])


def _dual(kind: str | int, constraint: cvxpy.Constraint) -> np.ndarray:
    value = constraint.dual_value
    if isinstance(kind, int):
        rows, columns, factors = triangle(kind)
        return np.asarray(np.reshape(value, (kind, kind))[rows, columns] * factors)
    return np.concatenate(
        [np.ravel(part) for part in (value if isinstance(value, list) else [value])]
    )
