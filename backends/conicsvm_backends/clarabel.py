"""Clarabel, an interior-point solver for linear, second-order and semidefinite cones."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from conicsvm.conic import Answer, BackendError, Claim, Cones, Program, Settings
from conicsvm.conic.arrays import Indices
from conicsvm.conic.cones import triangle

_CLAIMS = {
    "Solved": Claim.SOLVED,
    "AlmostSolved": Claim.STALLED,
    "InsufficientProgress": Claim.STALLED,
    "NumericalError": Claim.STALLED,
    "PrimalInfeasible": Claim.INFEASIBLE,
    "AlmostPrimalInfeasible": Claim.INFEASIBLE,
    "DualInfeasible": Claim.UNBOUNDED,
    "AlmostDualInfeasible": Claim.UNBOUNDED,
    "MaxIterations": Claim.LIMIT,
    "MaxTime": Claim.LIMIT,
}


class ClarabelBackend:
    """`options` are the attributes of `clarabel.DefaultSettings`."""

    name = "clarabel"
    capabilities = frozenset(
        {"zero", "nonneg", "soc", "psd", "quadratic", "time_limit", "max_iter"}
    )

    def solve(self, program: Program, settings: Settings) -> Answer:
        cones, size = program.cones, program.c.size
        order = _row_order(cones)
        A = program.A[order] if cones.psd else program.A
        P = (
            sparse.csc_array((size, size))
            if program.P is None
            else sparse.triu(program.P, format="csc")
        )
        blocks = [
            clarabel.ZeroConeT(cones.zero),
            clarabel.NonnegativeConeT(cones.nonneg),
            *map(clarabel.SecondOrderConeT, cones.soc),
            *map(clarabel.PSDTriangleConeT, cones.psd),
        ]
        solver = clarabel.DefaultSolver(P, program.c, A, program.b[order], blocks, _own(settings))
        with _interruptible(solver):
            result = solver.solve()
        y, s = np.empty(order.size), np.empty(order.size)
        y[order], s[order] = result.z, result.s
        status = str(result.status)
        claim = _CLAIMS.get(status, Claim.FAILED)
        return Answer(claim, np.array(result.x), y, s, result.iterations, status)


def _own(settings: Settings) -> Any:
    values = {
        **dict.fromkeys(("tol_feas", "tol_gap_abs", "tol_gap_rel"), settings.accuracy / 10),
        **dict.fromkeys(("tol_infeas_abs", "tol_infeas_rel"), settings.accuracy / 100),
        "max_iter": min(settings.max_iter or 200, 200),
        "time_limit": settings.time_limit or np.inf,
        "verbose": settings.verbose,
        "chordal_decomposition_enable": False,  # it gives wrong duals on SDPLIB's control1
        "max_threads": 1,  # a forked child hangs in the thread pool of its parent
        **settings.options,
    }
    own = clarabel.DefaultSettings()
    for name, value in values.items():
        try:
            setattr(own, name, value)
        except (AttributeError, TypeError) as error:
            raise BackendError(f"Clarabel refused the option {name!r}: {error}") from error
    return own


def _row_order(cones: Cones) -> Indices:
    """Our row for each of Clarabel's, which packs the upper triangle by columns."""
    parts = [np.arange(cones.linear + sum(cones.soc))]
    for side in cones.psd:
        rows, columns, _ = triangle(side)
        parts.append(sum(map(len, parts)) + np.lexsort((columns, rows)))
    return np.concatenate(parts)


@contextmanager
def _interruptible(solver: Any) -> Iterator[None]:
    """Stop at the next iteration on Ctrl-C, which Clarabel would hold back until it finishes."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = threading.Event()
    solver.set_termination_callback(lambda _: pressed.is_set())
    signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed.is_set():
        raise KeyboardInterrupt
