"""SCS, a first-order solver for linear, second-order and semidefinite cones."""

import numpy as np
import scs
from scipy import sparse

from conicsvm.conic import Answer, BackendError, Claim, Program, Settings

# The "inaccurate" codes 2, −6 and −7 are guesses made at a limit, and promise nothing.
_CLAIMS = {
    1: Claim.SOLVED,
    -1: Claim.UNBOUNDED,
    -2: Claim.INFEASIBLE,
    2: Claim.LIMIT,
    -6: Claim.LIMIT,
    -7: Claim.LIMIT,
}
_INTERRUPTED = -5
_DEFAULT_ITERATIONS = 100_000


class ScsBackend:
    """`options` are the keywords of `scs.SCS`."""

    name = "scs"
    capabilities = frozenset(
        {"zero", "nonneg", "soc", "psd", "quadratic", "time_limit", "max_iter"}
    )

    def solve(self, program: Program, settings: Settings) -> Answer:
        cones, rows = program.cones, program.b.size
        data = {"A": sparse.csc_matrix(program.A), "b": program.b, "c": program.c}
        if not rows:  # SCS needs a row
            data |= {"A": sparse.csc_matrix((1, program.c.size)), "b": np.zeros(1)}
        if program.P is not None:
            data["P"] = sparse.csc_matrix(sparse.triu(program.P))
        cone = {"z": cones.zero if rows else 1, "l": cones.nonneg}
        options = {
            # Its tests are in the maximum norm, and so stricter than an interior-point solver's.
            **dict.fromkeys(("eps_abs", "eps_rel"), 10 * settings.accuracy),
            "eps_infeas": settings.accuracy,
            "max_iters": settings.max_iter or _DEFAULT_ITERATIONS,
            "time_limit_secs": settings.time_limit or 0.0,
            "linear_solver": "cpu_dense" if _is_dense(program) else "qdldl",
            "verbose": settings.verbose,
            **settings.options,
        }
        try:
            solver = scs.SCS(data, {**cone, "q": list(cones.soc), "s": list(cones.psd)}, **options)
        except TypeError as error:
            raise BackendError(f"SCS refused its options: {error}") from error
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


def _is_dense(program: Program) -> bool:
    """Whether a dense factor of AᵀA is small, and no larger than A's own entries warrant."""
    return bool(program.c.size**2 < min(4 * program.A.nnz, 10**7))
