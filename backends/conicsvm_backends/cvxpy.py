"""A bridge to any solver that CVXPY has, such as MOSEK: `backend="cvxpy:MOSEK"`."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy
import numpy as np
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC, SOLVER_MAP_QP

from conicsvm.conic import Answer, BackendError, Claim, Program, Settings
from conicsvm.conic.backend import is_panic
from conicsvm.conic.cones import triangle

from .interrupts import reclaiming_ctrl_c

_CLAIMS = {
    "optimal": Claim.SOLVED,
    "optimal_inaccurate": Claim.STALLED,
    "infeasible": Claim.INFEASIBLE,
    "infeasible_inaccurate": Claim.INFEASIBLE,
    "infeasible_or_unbounded": Claim.INFEASIBLE,  # until no certificate turns up
    "unbounded": Claim.UNBOUNDED,
    "unbounded_inaccurate": Claim.UNBOUNDED,
    "user_limit": Claim.LIMIT,
}
_KINDS = {"SOC": "soc", "PSD": "psd", "SvecPSD": "psd", "ExpCone": "exp", "PowCone3D": "power"}
_REFUSALS = TypeError, ValueError, AttributeError, KeyError, OverflowError, ImportError
_COMPILER_OPTIONS = {"canon_backend", "enforce_dpp", "ignore_dpp"}


class _Tolerances(NamedTuple):
    """A solver's options for its tolerances, its `Settings.tolerance` factor, and its least one."""

    names: tuple[str, ...]
    factor: float = 0.1
    least: float = 0.0


# CVXPY has no common option for a tolerance. The factors are those of our own backends.
_TOLERANCES = {
    "CLARABEL": _Tolerances(("tol_feas", "tol_gap_abs", "tol_gap_rel")),
    "ECOS": _Tolerances(("feastol", "abstol", "reltol")),
    "HIGHS": _Tolerances(("primal_feasibility_tolerance", "dual_feasibility_tolerance"), 1, 1e-10),
    "OSQP": _Tolerances(("eps_abs", "eps_rel"), 10),
    "PIQP": _Tolerances(("eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel")),
    "QOCO": _Tolerances(("abstol", "reltol")),
    "SCS": _Tolerances(("eps_abs", "eps_rel"), 10),
}


class CvxpyBackend:
    """`options` are the keywords of `cvxpy.Problem.solve`.

    They are the only way to set limits, and the tolerances of a solver that is not listed above.
    """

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
        capabilities = {"zero", "nonneg", *(_KINDS[name] for name in supported & _KINDS.keys())}
        if "soc" in capabilities or self._solver in SOLVER_MAP_QP:
            capabilities.add("quadratic")
        self.capabilities = frozenset({*capabilities, "no_certificates"})  # CVXPY passes on few
        self._tolerances = _TOLERANCES.get(self._solver, _Tolerances(()))

    def nearest_tolerance(self, tolerance: float) -> float:
        return max(tolerance, self._tolerances.least) if self._tolerances.names else np.nan

    def solve(self, program: Program, settings: Settings) -> Answer:
        cones = program.cones
        x = cvxpy.Variable(program.c.size)
        A = program.A.tocsr()
        constraints = [
            (kind, dimension, _MEMBERSHIP[kind](program.b[rows] - A[rows] @ x, dimension))
            for kind, cone in cones.parts.items()
            for dimension, rows in cone.blocks(cone.rows.start)
        ]
        objective = program.c @ x
        if program.P is not None:
            objective += cvxpy.quad_form(x, program.P, assume_PSD=True) / 2
        problem = cvxpy.Problem(cvxpy.Minimize(objective), [each for *_, each in constraints])
        try:
            self._run(problem, settings)
        except BaseException as error:
            if isinstance(error.__context__, TimeoutError):  # CVXPY wraps whatever it catches
                raise error.__context__ from None
            if not self._is_solvers_own(error, settings):
                raise
            return Answer.of_error(error)
        claim = _CLAIMS.get(problem.status, Claim.FAILED)
        if claim == Claim.SOLVED and not self._tolerances.names:
            claim = Claim.STALLED  # asking for more would give the same answer
        answer = Answer(
            claim, iterations=problem.solver_stats.num_iters or 0, message=problem.status
        )
        if x.value is None:
            return answer
        y = np.concatenate([np.zeros(0), *(_dual(*each) for each in constraints)])
        y = y if y.size == cones.size else np.zeros(cones.size)  # as at a limit, with no duals
        return replace(answer, x=x.value, y=y, s=cones.project(program.b - A @ x.value))

    def _is_solvers_own(self, error: BaseException, settings: Settings) -> bool:
        """Whether the error is the solver's way to fail, or to refuse an option."""
        if isinstance(error, cvxpy.SolverError) or type(error) is Exception or is_panic(error):
            return True
        if type(error).__module__.upper().startswith(self._solver):  # such as mosek.Error
            return True
        if self._solver in ("SCS", "ECOS") and isinstance(error, ValueError):  # a failed set-up
            return True
        return bool(settings.options) and isinstance(error, _REFUSALS)

    def _run(self, problem: cvxpy.Problem, settings: Settings) -> None:
        """The steps of `problem.solve`, which would report Ctrl-C as the solver's failure."""
        tolerance = self.nearest_tolerance(settings.tolerance(self._tolerances.factor))
        options = {**dict.fromkeys(self._tolerances.names, tolerance), **settings.options}
        verbose = options.pop("verbose", settings.verbose)
        verbose_solver = options.pop("solver_verbose", verbose)
        warm_start = options.pop("warm_start", False)
        compiling = {name: options.pop(name) for name in _COMPILER_OPTIONS & options.keys()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # "may be inaccurate": the checker decides
            data, chain, inverse = problem.get_problem_data(
                self._solver, verbose=verbose, solver_opts=options, **compiling
            )
            with reclaiming_ctrl_c() if self._solver == "SCS" else nullcontext():
                raw = chain.solve_via_data(problem, data, warm_start, verbose_solver, options)
            if _was_interrupted(self._solver, raw):
                raise KeyboardInterrupt
            problem.unpack_results(raw, chain, inverse)


def _was_interrupted(solver: str, raw: Any) -> bool:
    """These solvers take Ctrl-C for themselves, and mention it only in their own result."""
    if solver == "SCS":
        return bool(raw["info"]["status_val"] == -5)
    if solver == "ECOS":
        return bool(raw["info"]["exitFlag"] == -4)
    return solver == "OSQP" and raw.info.status == "interrupted"


def _semidefinite(s: cvxpy.Expression, side: int) -> cvxpy.Constraint:
    rows, columns, factors = triangle(side)
    place = np.empty((side, side), dtype=int)
    place[rows, columns] = place[columns, rows] = np.arange(rows.size)
    return cvxpy.reshape((s / factors)[place.ravel()], (side, side), order="C") >> 0


def _power(s: Any, alphas: tuple[float, ...]) -> cvxpy.Constraint:
    if len(alphas) == 1:  # CVXPY 1.7 takes a single cone only as scalars
        return cvxpy.PowCone3D(s[0], s[1], s[2], alphas[0])
    return cvxpy.PowCone3D(s[::3], s[1::3], s[2::3], np.array(alphas))


# For each kind, the constraint that s lies in a cone of the given dimension.
_MEMBERSHIP: dict[str, Callable[[Any, Any], cvxpy.Constraint]] = {
    "zero": lambda s, _: -s == 0,
    "nonneg": lambda s, _: s >= 0,
    "soc": lambda s, size: s >= 0 if size == 1 else cvxpy.SOC(s[0], s[1:]),
    "psd": _semidefinite,
    "exp": lambda s, _: cvxpy.ExpCone(s[::3], s[1::3], s[2::3]),
    "power": _power,
}


def _dual(kind: str, dimension: int, constraint: cvxpy.Constraint) -> np.ndarray:
    parts = value if isinstance(value := constraint.dual_value, list) else [value]
    if parts[0] is None:
        return np.zeros(0)
    if kind == "psd":
        rows, columns, factors = triangle(dimension)
        return np.asarray(np.reshape(value, (dimension, dimension))[rows, columns] * factors)
    if kind in ("exp", "power"):
        return np.column_stack(parts).ravel()
    return np.concatenate([np.ravel(part) for part in parts])
