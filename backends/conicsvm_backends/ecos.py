"""ECOS, an interior-point solver for linear, second-order and exponential cones, under GPLv3."""

import ctypes
import os
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module

import numpy as np
from scipy import sparse

from conicsvm.conic import Answer, BackendError, Claim, Cones, Program, Settings
from conicsvm.conic.arrays import Indices

_CLAIMS = {
    0: Claim.SOLVED,
    1: Claim.INFEASIBLE,
    2: Claim.UNBOUNDED,
    10: Claim.STALLED,
    11: Claim.INFEASIBLE,
    12: Claim.UNBOUNDED,
    -1: Claim.LIMIT,
    -2: Claim.STALLED,
    -3: Claim.STALLED,
}
_INTERRUPTED = -4
_DEFAULT_ITERATIONS = 200

# ECOS swaps the process's Ctrl-C handler in and out; overlapping solves would lose the original.
_one_at_a_time = threading.Lock()


def _unlock_after_fork() -> None:
    global _one_at_a_time
    _one_at_a_time = threading.Lock()  # the thread that held the old one does not exist here


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)


class EcosBackend:
    """`options` are the keywords of `ecos.solve`."""

    name = "ecos"
    capabilities = frozenset({"zero", "nonneg", "soc", "exp", "max_iter"})

    def solve(self, program: Program, settings: Settings) -> Answer:
        import ecos  # only now, so that listing the backends loads no code under the GPL

        cones, order = program.cones, _row_order(program.cones)
        rows, b = program.A.tocsr(), program.b[order]
        rows = rows[order] if cones.exp else rows
        # ECOS refuses a block of rows with no stored entry, so each block gets one for a spare
        # variable, which is held at 0 by the first equality and is free in the first inequality.
        spare = sparse.csr_array([[1.0]])
        equalities = sparse.block_diag([spare, rows[: cones.zero]], format="csc")
        inequalities = sparse.block_diag([spare, rows[cones.zero :]], format="csc")
        options = {
            **dict.fromkeys(("feastol", "abstol", "reltol"), settings.tolerance(0.1)),
            "max_iters": settings.iterations(_DEFAULT_ITERATIONS),
            "verbose": settings.verbose,
            **settings.options,
        }
        try:
            with _one_at_a_time:
                result = ecos.solve(
                    np.append(0.0, program.c),
                    sparse.csc_matrix(inequalities),
                    np.append(1.0, b[cones.zero :]),
                    {"l": 1 + cones.nonneg, "q": list(cones.soc), "e": cones.exp},
                    sparse.csc_matrix(equalities),
                    np.append(0.0, b[: cones.zero]),
                    **options,
                )
                interrupted = _ctrl_c_flag()() or result["info"]["exitFlag"] == _INTERRUPTED
        except RuntimeError as error:  # its set-up failed
            return Answer.of_error(error)
        except (TypeError, ValueError, OverflowError) as error:
            if not settings.options:
                raise
            raise BackendError(f"ECOS refused its options: {error}") from error
        if interrupted:
            raise KeyboardInterrupt
        info = result["info"]
        return Answer(
            _CLAIMS.get(info["exitFlag"], Claim.FAILED),
            x=result["x"][1:],
            y=np.concatenate([result["y"][1:], result["z"][1:]])[order],
            s=np.concatenate([np.zeros(cones.zero), result["s"][1:]])[order],
            iterations=info["iter"],
            message=info["infostring"],
        )


@cache
def _ctrl_c_flag() -> Callable[[], object]:
    """ECOS's own record of a press, which its exit code omits if the answer was nearly there.

    Not every build exports it.
    """
    return getattr(ctypes.CDLL(import_module("_ecos").__file__), "check_ctrlc", bool)


def _row_order(cones: Cones) -> Indices:
    """Our row for each of ECOS's, and the reverse: its exponential cone is our (x, z, y)."""
    order = np.arange(cones.size)
    order[cones.size - cones.triple_rows :] += np.tile([0, 1, -1], cones.exp)
    return order
