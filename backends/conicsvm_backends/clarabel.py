"""Clarabel, an interior-point solver for every kind of cone."""

import itertools
from collections.abc import Callable, Generator
from dataclasses import replace
from time import perf_counter
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from conicsvm.conic import Answer, BackendError, Claim, Cones, FactoredProgram, Program, Settings
from conicsvm.conic.arrays import Indices, Matrix
from conicsvm.conic.backend import is_panic
from conicsvm.conic.cones import triangle

from .apart import LONG_FACTORISATION, factor_work, solve_apart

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
# For each kind, Clarabel's cones for one of our dimensions.
_CONES: dict[str, Callable[[Any], list[Any]]] = {
    "zero": lambda rows: [clarabel.ZeroConeT(rows)],
    "nonneg": lambda rows: [clarabel.NonnegativeConeT(rows)],
    "soc": lambda size: [clarabel.SecondOrderConeT(size)],
    "psd": lambda side: [clarabel.PSDTriangleConeT(side)],
    "exp": lambda count: [clarabel.ExponentialConeT()] * count,
    "power": lambda alpha: [clarabel.PowerConeT(alpha)],
}
_DEFAULT_ITERATIONS = 200
# Shares of the way to the boundary of exponential and power cones. At its own 0.99, Clarabel can
# stall on the logistic regression of a few thousand samples. The second is for a second try.
_SHORT_STEP, _SHORTER_STEP = 0.9, 0.75
_DENSE_ADVANTAGE = 30  # a dense block of side n costs as much as n³ / 30 sparse multiplications
_PER_ENTRY, _PER_CUBE = 1e-5, 1e-9  # nominal seconds for an entry of A, and a dense factor's side³


class ClarabelBackend:
    """`options` are the attributes of `clarabel.DefaultSettings`."""

    name = "clarabel"
    capabilities = frozenset({*_CONES, "quadratic", "time_limit", "max_iter"})

    def suits(self, program: Program) -> bool:
        return True

    def cost(self, program: Program, binding: int | None = None) -> float:
        """Sample rows fill the factor in. Of a plain program's fill nothing is known."""
        factored = FactoredProgram.of(program)
        side = float(min(factored.core_size, len(factored.rows)))
        return _PER_ENTRY * factored.expanded_entries + _PER_CUBE * side**3

    def solve(self, program: Program, settings: Settings) -> Answer:
        if settings.time_limit:
            blocks = sum((side * (side + 1) / 2) ** 3 for side in program.cones.psd)
            if factor_work(program) + blocks / _DENSE_ADVANTAGE > LONG_FACTORISATION:
                return solve_apart(self._solve, program, settings)
        return self._solve(program, settings)

    def _solve(self, program: Program, settings: Settings) -> Answer:
        if not program.cones.triple_rows or "max_step_fraction" in settings.options:
            return self._run(program, settings)
        started = perf_counter()
        first = self._run(program, settings, max_step_fraction=_SHORT_STEP)
        seconds = settings.time_limit and settings.time_limit - (perf_counter() - started)
        steps = settings.max_iter and settings.max_iter - first.iterations
        is_spent = any(left is not None and left <= 0 for left in (seconds, steps))
        if first.message != "InsufficientProgress" or is_spent:
            return first
        rest = replace(settings, time_limit=seconds, max_iter=steps)
        second = self._run(program, rest, max_step_fraction=_SHORTER_STEP)
        return replace(second, iterations=first.iterations + second.iterations)

    def _run(self, program: Program, settings: Settings, **defaults: float) -> Answer:
        cones, size = program.cones, program.c.size
        order = _row_order(cones)
        A = program.A[order] if cones.psd else program.A
        empty = program.P is None
        P = sparse.csc_array((size, size)) if empty else _upper_triangle(program.P)
        blocks = [
            block
            for kind, cone in cones.parts.items()
            for dimension in cone.dimensions
            for block in _CONES[kind](dimension)
        ]
        own = _clarabel_settings(settings, defaults)
        try:
            solver = clarabel.DefaultSolver(P, program.c, A, program.b[order], blocks, own)
            result = _solve_interruptibly(solver)
        except BaseException as error:
            if type(error) is Exception or is_panic(error):  # it refuses with a bare Exception
                return Answer.of_error(error)
            raise
        y, s = np.empty(order.size), np.empty(order.size)
        y[order], s[order] = result.z, result.s
        status = str(result.status)
        claim = _CLAIMS.get(status, Claim.FAILED)
        return Answer(claim, np.array(result.x), y, s, result.iterations, status)


def _clarabel_settings(settings: Settings, defaults: dict[str, float]) -> Any:
    values = {
        **dict.fromkeys(("tol_feas", "tol_gap_abs", "tol_gap_rel"), settings.tolerance(0.1)),
        **dict.fromkeys(("tol_infeas_abs", "tol_infeas_rel"), settings.tolerance(0.01)),
        "max_iter": settings.iterations(_DEFAULT_ITERATIONS),
        "time_limit": settings.time_limit or np.inf,
        "verbose": settings.verbose,
        "chordal_decomposition_enable": False,  # it gives wrong duals on SDPLIB's control1
        "max_threads": 1,  # a forked child hangs in the thread pool of its parent
        **defaults,
        **settings.options,
    }
    own = clarabel.DefaultSettings()
    for name, value in values.items():
        try:
            setattr(own, name, value)
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise BackendError(f"Clarabel refused the option {name!r}: {error}") from error
    return own


def _upper_triangle(P: Matrix) -> Matrix:
    """Of a CSC matrix. SciPy's `triu` goes through two other formats, which small solves feel."""
    is_upper = P.indices <= np.arange(P.shape[1]).repeat(np.diff(P.indptr))
    starts = np.append(0, is_upper.cumsum())[P.indptr]
    return sparse.csc_array((P.data[is_upper], P.indices[is_upper], starts), shape=P.shape)


def _row_order(cones: Cones) -> Indices:
    """Our row for each of Clarabel's, which packs the upper triangle by columns."""
    order = np.arange(cones.size)
    if matrices := cones.parts.get("psd"):
        for side, block in matrices.blocks(matrices.rows.start):
            rows, columns, _ = triangle(side)
            order[block] = block.start + np.lexsort((columns, rows))
    return order


def _solve_interruptibly(solver: Any) -> Any:
    """Stop at the next iteration when a signal's handler raises, as Ctrl-C's does.

    Handlers run only within Clarabel's callback, and Clarabel discards what a callback raises. A
    function would run them before it reached its `try`; a generator resumes inside it.
    """
    raised: list[BaseException] = []

    def should_stop() -> Generator[bool, object]:
        try:
            for _ in itertools.count():
                yield False
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
        yield True

    callback = should_stop()
    if not next(callback):
        solver.set_termination_callback(callback.send)
        result = solver.solve()
    if raised:
        raise raised[0]
    return result
