"""HiGHS, through SciPy: the simplex method for linear programs, branch and bound for binaries."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, OptimizeWarning, linprog, milp

from conicsvm.conic import Answer, BackendError, Claim, Program, Settings
from conicsvm.conic.arrays import Indices
from conicsvm.conic.certificates import certificate_program, ray_program

from .apart import solve_apart

_CLAIMS = {0: Claim.SOLVED, 1: Claim.LIMIT, 2: Claim.INFEASIBLE, 3: Claim.UNBOUNDED}
_TIGHTEST, _LOOSEST = 1e-10, 1e-7  # the least tolerance that HiGHS takes, and its default
# A search heeds no signal, and on a large program no clock for long stretches, so it runs in a
# process that can be ended. It is spared that start-up if it has few binaries, or a moderate number
# and only a few seconds.
_FEW_BINARIES, _MANY_BINARIES, _FEW_SECONDS = 60, 200, 10.0
_SEARCH_SHARE = 0.95  # of that process's time; the rest lets HiGHS stop and hand over its point
# A search and the LPs around it get the same options, and each would refuse those of the other.
_SEARCH_OPTIONS = {"mip_rel_gap", "node_limit"}
_LP_OPTIONS = {
    "maxiter",
    "primal_feasibility_tolerance",
    "dual_feasibility_tolerance",
    "ipm_optimality_tolerance",
    "simplex_dual_edge_weight_strategy",
}


class HighsBackend:
    """`options` are those of SciPy's `linprog`, for LPs, and of `milp`, for a search."""

    name = "highs"
    capabilities = frozenset({"zero", "nonneg", "binary", "time_limit", "max_iter"})

    @staticmethod
    def nearest_tolerance(tolerance: float) -> float:
        return max(tolerance, _TIGHTEST)

    def solve(self, program: Program, settings: Settings) -> Answer:
        started, answer = perf_counter(), _simplex(program, settings)
        if answer.claim in (Claim.SOLVED, Claim.LIMIT):
            return answer
        # SciPy passes on no certificate, so each is the solution of another program.
        proofs = [(Claim.INFEASIBLE, certificate_program), (Claim.UNBOUNDED, ray_program)]
        for claim, proof_of in proofs[answer.claim == Claim.UNBOUNDED :]:
            proof = _simplex(proof_of(program), _less(settings, answer, perf_counter() - started))
            answer = replace(answer, iterations=answer.iterations + proof.iterations)
            if proof.claim == Claim.SOLVED:
                return replace(answer, claim=claim, x=proof.x, y=proof.x)
            if proof.claim == Claim.LIMIT:
                return replace(answer, claim=Claim.LIMIT, message=proof.message)
        return replace(answer, claim=Claim.FAILED)

    def search(self, program: Program, binaries: Indices, settings: Settings) -> Answer:
        is_brief = (settings.time_limit or np.inf) <= _FEW_SECONDS
        if binaries.size < (_MANY_BINARIES if is_brief else _FEW_BINARIES):
            return _branch_and_bound(binaries, 1.0, program, settings)
        answer = solve_apart(partial(_branch_and_bound, binaries, _SEARCH_SHARE), program, settings)
        # A process that had to be ended leaves a placeholder (x, y, s), which is no feasible point.
        return answer if answer.y is None else Answer(Claim.LIMIT, message="Time limit reached")


def _simplex(program: Program, settings: Settings) -> Answer:
    A, b, zero = program.A.tocsr(), program.b, program.cones.zero
    wanted = settings.accuracy if settings.is_literal else min(settings.accuracy, _LOOSEST)
    tolerance = HighsBackend.nearest_tolerance(wanted)
    options = {
        "primal_feasibility_tolerance": tolerance,
        "dual_feasibility_tolerance": tolerance,
        "time_limit": settings.time_limit,
        "maxiter": settings.max_iter,
        "disp": settings.verbose,
        **_options_without(_SEARCH_OPTIONS, settings),
    }
    rows = A[zero:], b[zero:], A[:zero], b[:zero]
    found = _run(partial(linprog, program.c, *rows, (None, None), options=options), settings)
    answer = _stop(found, found.nit)
    if answer.claim != Claim.SOLVED:
        return answer
    y = -np.concatenate([found.eqlin.marginals, found.ineqlin.marginals])
    return replace(answer, x=found.x, y=y, s=np.append(np.zeros(zero), found.slack))


def _less(settings: Settings, answer: Answer, seconds: float) -> Settings:
    """The settings with the limits that are left after an answer."""
    time_limit = settings.time_limit and max(settings.time_limit - seconds, 0.0)
    max_iter = settings.max_iter and max(settings.max_iter - answer.iterations, 0)
    return replace(settings, time_limit=time_limit, max_iter=max_iter)


def _branch_and_bound(
    binaries: Indices, time_share: float, program: Program, settings: Settings
) -> Answer:
    is_binary = np.isin(np.arange(program.c.size), binaries)
    is_equality = np.arange(program.b.size) < program.cones.zero
    options = {
        "mip_rel_gap": settings.accuracy,
        "time_limit": settings.time_limit and settings.time_limit * time_share,
        "node_limit": settings.max_iter and settings.iterations(0),
        "presolve": binaries.size >= _FEW_BINARIES,  # its restarts can triple a small search's time
        "disp": settings.verbose,
        **_options_without(_LP_OPTIONS, settings),
    }
    search = partial(
        milp,
        program.c,
        integrality=is_binary,
        bounds=Bounds(np.where(is_binary, 0, -np.inf), np.where(is_binary, 1, np.inf)),
        constraints=LinearConstraint(
            program.A, np.where(is_equality, program.b, -np.inf), program.b
        ),
        options=options,
    )
    found = _run(search, settings)
    answer = _stop(found, found.mip_node_count)
    is_cut_short = "mip_rel_gap" in settings.options and (found.mip_gap or 0) > settings.accuracy
    if answer.claim == Claim.SOLVED and is_cut_short:
        answer = replace(answer, claim=Claim.LIMIT, message="mip_rel_gap reached")
    bound = -np.inf if found.mip_dual_bound is None else found.mip_dual_bound
    return replace(answer, x=found.x, bound=bound)


def _options_without(names: set[str], settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.options.items() if name not in names}


def _stop(found: OptimizeResult, iterations: int | None) -> Answer:
    """Why HiGHS stopped, with no point yet."""
    claim, message = _CLAIMS.get(found.status, Claim.FAILED), found.message
    if "Solution limit" in message:  # HiGHS's name for it, which SciPy does not know
        claim, message = Claim.LIMIT, "Node limit reached"
    elif claim != Claim.FAILED:
        message = message.partition(". (HiGHS")[0]
    return Answer(claim, iterations=iterations or 0, message=message)


def _run(call: Callable[[], OptimizeResult], settings: Settings) -> OptimizeResult:
    """Call HiGHS, on a thread of its own where processes can fork.

    HiGHS keeps a pool of workers for each thread that calls it. A forked process inherits the pool
    without the workers, and waits for them for ever. A new thread gets a new pool, and ends it.
    """
    if not hasattr(os, "fork"):
        return _refusing_bad_options(call, settings)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_refusing_bad_options, call, settings).result()


def _refusing_bad_options(call: Callable[[], OptimizeResult], settings: Settings) -> OptimizeResult:
    """SciPy only warns of an option that it ignores."""
    if not settings.options:
        return call()
    try:
        with warnings.catch_warnings(action="error"):
            return call()
    except (OptimizeWarning, RuntimeWarning, TypeError, ValueError) as error:
        raise BackendError(f"HiGHS refused its options: {error}") from error
