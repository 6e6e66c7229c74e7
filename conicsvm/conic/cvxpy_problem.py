"""A `cvxpy.Problem` as a program, and the way back to its variables and constraints."""

import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import Floats
from .cones import Cones
from .program import ConeProgram
from .solution import Solution, Status

# CVXPY's own statuses, by SCS's numbers, in whose layout it is given the answer.
_SOLVED, _INACCURATE, _UNBOUNDED, _INFEASIBLE = 1, 2, -1, -2


def is_cvxpy_problem(given: object) -> bool:
    """Whether it is one. CVXPY is not imported for the question."""
    cvxpy = sys.modules.get("cvxpy")
    return cvxpy is not None and isinstance(given, cvxpy.Problem)


def as_model(given: Any) -> Any:
    """A CVXPY problem as a `CvxpyProblem`, and anything else as it is."""
    return CvxpyProblem(given) if is_cvxpy_problem(given) else given


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CvxpySolution(Solution):
    """The result for a `cvxpy.Problem`, whose `objective` is in the problem's own sense.

    x, y, s and `kkt` belong to the cone program that CVXPY compiled, which is minimised.
    """

    constraints_in_conflict: tuple[Any, ...] = ()

    @property
    def conflict(self) -> tuple[Any, ...]:
        """The problem's constraints that cannot all hold; none unless it is infeasible."""
        return self.constraints_in_conflict


@dataclass(frozen=True, eq=False)
class CvxpyProblem:
    """A problem at the present values of its parameters."""

    problem: Any

    @cached_property
    def _compiled(self) -> tuple[dict[str, Any], Any, list[Any]]:
        if self.problem.is_mixed_integer():
            raise ValueError(
                "No KKT report covers integer variables. Solve the problem's relaxation, or write "
                "it as a BinaryProgram."
            )
        if not self.problem.variables():
            raise ValueError("The problem has no variable.")
        compiled: tuple[Any, Any, Any] = self.problem.get_problem_data(_standard_form())
        return compiled

    @cached_property
    def program(self) -> ConeProgram:
        """The cone program, which is minimised."""
        data, _, inverse = self._compiled
        dims, b = data["dims"], np.array(data["b"], dtype=float)
        cones = Cones(dims.zero, dims.nonneg, dims.soc, dims.psd, dims.exp, dims.p3d)
        A, P = sparse.csc_array(data["A"]), data.get("P")
        if (is_void := b[cones.zero : cones.linear] == np.inf).any():  # as in x <= np.inf
            rows = cones.zero + np.flatnonzero(is_void)
            A, b[rows] = sparse.diags_array(np.isfinite(b).astype(float)) @ A, 1.0
        program = ConeProgram(A, b, data["c"], cones, None if P is None else (P + P.T) / 2)
        program.objective_constant = float(inverse[-1]["offset"])
        return program

    @property
    def objective_scale(self) -> float:
        """−1 if the problem is maximised, and otherwise 1."""
        return -1.0 if self.problem.objective.NAME == "maximize" else 1.0

    def read(self, solution: Solution) -> CvxpySolution:
        """The result, after writing its values and duals into the problem."""
        conflict: tuple[Any, ...] = ()
        if solution.status == Status.INFEASIBLE:
            self._write(solution, _INFEASIBLE, solution.sparse_certificate)
            conflict = tuple(each for each in self.problem.constraints if _has_multiplier(each))
        elif solution.status == Status.UNBOUNDED:
            self._write(solution, _UNBOUNDED, solution.y)
        elif np.isfinite(solution.objective):
            is_optimal = solution.status == Status.OPTIMAL
            self._write(solution, _SOLVED if is_optimal else _INACCURATE, solution.y)
        else:  # an earlier solve's values must not pass for this one's
            for variable in self.problem.variables():
                variable.value = None
        own = replace(solution, objective=self.objective_scale * solution.objective)
        fields = {name: getattr(own, name) for name in Solution.__dataclass_fields__}
        return CvxpySolution(**fields, constraints_in_conflict=conflict)

    def _write(self, solution: Solution, status: int, y: Floats) -> None:
        _, chain, inverse = self._compiled
        info = {"status_val": status, "iter": solution.iterations, "setup_time": 0.0}
        info["solve_time"] = 1e3 * solution.timings.solve
        info["pobj"] = solution.objective - self.program.objective_constant
        raw = {"x": np.array(solution.x), "y": np.array(y), "s": solution.s, "info": info}
        self.problem.unpack_results(raw, chain, inverse)


def _has_multiplier(constraint: Any) -> bool:
    values = [variable.value for variable in constraint.dual_variables]
    return any(value is not None and np.any(value) for value in values)


@cache
def _standard_form() -> Any:
    """What CVXPY compiles for. SCS has our layout of the cones, but need not be installed."""
    from cvxpy.reductions.solvers.conic_solvers.scs_conif import SCS

    class StandardForm(SCS):  # type: ignore[misc]
        REQUIRED_MODULES, REQUIRES_CONSTR = (), False

        def name(self) -> str:
            return "CONICSVM"

        def import_solver(self) -> None:
            pass

    return StandardForm()
