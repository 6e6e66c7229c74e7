"""SCS, a first-order solver for every kind of cone."""

from time import perf_counter

import numpy as np
import scs
from scipy import sparse

from conicsvm.conic import Answer, BackendError, Claim, Program, Settings

from .apart import LONG_FACTORISATION, factor_work, solve_apart
from .interrupts import reclaiming_ctrl_c

# The "inaccurate" codes 2, −6 and −7 are guesses made at a limit, and promise nothing.
_CLAIMS = {
    1: Claim.SOLVED,
    -1: Claim.UNBOUNDED,
    -2: Claim.INFEASIBLE,
    2: Claim.LIMIT,
    -6: Claim.LIMIT,
    -7: Claim.LIMIT,
}
_CONE_KEYS = {"zero": "z", "nonneg": "l", "soc": "q", "psd": "s", "exp": "ep", "power": "p"}
_INTERRUPTED = -5
_DEFAULT_ITERATIONS = 100_000
_BLOCKED_WORK = 1e8  # multiplications, from which MKL's blocked factorisation beats QDLDL
_LARGEST_DENSE = 10**7  # entries of a dense factor, which then takes 80 MB


class ScsBackend:
    """`options` are the keywords of `scs.SCS`."""

    name = "scs"
    capabilities = frozenset({*_CONE_KEYS, "quadratic", "time_limit", "max_iter"})

    def solve(self, program: Program, settings: Settings) -> Answer:
        if factor_work(program) > LONG_FACTORISATION:
            return solve_apart(self._solve, program, settings)
        return self._solve(program, settings)

    def _solve(self, program: Program, settings: Settings) -> Answer:
        started = perf_counter()
        rows = program.b.size
        cones = {key: getattr(program.cones, kind) for kind, key in _CONE_KEYS.items()}
        cones = {key: list(n) if isinstance(n, tuple) else n for key, n in cones.items()}
        data = {"A": sparse.csc_matrix(program.A), "b": program.b, "c": program.c}
        if not rows:  # SCS needs a row
            data |= {"A": sparse.csc_matrix((1, program.c.size)), "b": np.zeros(1)}
            cones["z"] = 1
        if program.P is not None:
            data["P"] = sparse.csc_matrix(sparse.triu(program.P))
        options = {
            # Its tests are in the maximum norm, and so stricter than an interior-point solver's.
            **dict.fromkeys(("eps_abs", "eps_rel"), settings.tolerance(10)),
            "eps_infeas": settings.accuracy,
            "max_iters": settings.iterations(_DEFAULT_ITERATIONS),
            "linear_solver": _linear_solver(program),
            "verbose": settings.verbose,
            **settings.options,
        }
        try:
            with reclaiming_ctrl_c():
                solver = scs.SCS(data, cones, **options)
        except ValueError as error:  # a failed factorisation, or an option out of range
            return Answer.of_error(error)
        except (TypeError, OverflowError, ImportError) as error:
            if not settings.options:
                raise
            raise BackendError(f"SCS refused its options: {error}") from error
        if settings.time_limit and "time_limit_secs" not in options:
            # SCS's own clock leaves out the set-up.
            left = settings.time_limit - (perf_counter() - started)
            solver.update(time_limit_secs=max(left, 1e-3))
        start = settings.start
        if rows and start and start.claim == Claim.SOLVED:
            result = solver.solve(x=start.x, y=start.y, s=start.s)
        else:
            result = solver.solve(warm_start=False)
        info = result["info"]
        if info["status_val"] == _INTERRUPTED:
            raise KeyboardInterrupt
        claim = _CLAIMS.get(info["status_val"], Claim.FAILED)
        if claim == Claim.LIMIT and not (settings.max_iter or settings.time_limit):
            claim = Claim.STALLED
        x, y, s = result["x"], result["y"][:rows], result["s"][:rows]
        return Answer(claim, x, y, s, info["iter"], info["status"])


def _linear_solver(program: Program) -> str:
    # A dense factor of AᵀA, where that is small and no larger than A's own entries warrant.
    if program.c.size**2 < min(4 * program.A.nnz, _LARGEST_DENSE):
        return "cpu_dense"
    return "auto" if factor_work(program) > _BLOCKED_WORK else "qdldl"  # MKL, if SCS has it
