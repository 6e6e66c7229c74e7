"""The section of speed.py in which `solve` is given a CVXPY problem."""

import cvxpy as cp
import numpy as np
from cvxpy_problems import KINDS, quantile_regression, regression_data, svm, svr
from timing import capped, side_by_side

from conicsvm import solve

PEERS = ["CLARABEL", "PIQP", "ECOS", "HIGHS", "OSQP", "SCS"]
SAME_OPTIMUM = 1e-4  # relative; a peer that is further from the verified one has not solved it


def sample_rows(quick, cap):
    """Against the fastest of CVXPY's solvers. Both sides compile a new problem."""
    data = regression_data(np.random.default_rng(0), *((1200, 4) if quick else (20_000, 50)))
    for make in (svm, svr, quantile_regression):
        (seconds,) = side_by_side(lambda make=make: solve(make(*data)), budget=0.1 if quick else 2)
        ours, best = solve(make(*data)), (cap, "none finished")
        for peer in [each for each in PEERS if each in cp.installed_solvers()]:
            took, value = capped(lambda make=make, peer=peer: make(*data).solve(peer), best[0])
            if value is not None and abs(value / ours.objective - 1) < SAME_OPTIMUM:
                best = min(best, (took, peer))
        row = {"table": "CVXPY problems on samples", "data": make.__name__, "seconds": seconds}
        yield row | {"peer_seconds": best[0], "against": best[1], "status": ours.status}


def other_problems(quick):
    """Against `problem.solve()`, on small problems of every kind and on some large ones."""
    small = {name: make for name, make in KINDS.items() if not name.startswith(("inf", "unb"))}
    for name, make in ({"diet": KINDS["diet"]} if quick else small | LARGE).items():
        jobs = lambda make=make: solve(make()), lambda make=make: make().solve()
        seconds, peer = side_by_side(*jobs, budget=0.2)
        table = "other CVXPY problems, " + ("small" if name in small else "large")
        row = {"table": table, "data": name, "seconds": seconds, "peer_seconds": peer}
        yield row | {"status": solve(make()).status}


def _denoising():
    y = np.repeat(np.arange(20.0) % 3, 1000) + np.random.default_rng(0).normal(size=20_000)
    x = cp.Variable(y.size)
    return cp.Problem(cp.Minimize(cp.sum_squares(x - y) + 10 * cp.tv(x)))


def _transport():
    rng, flow = np.random.default_rng(0), cp.Variable((150, 200), nonneg=True)
    rows = [cp.sum(flow, axis=1) <= 2 + rng.random(150), cp.sum(flow, axis=0) == 1]
    return cp.Problem(cp.Minimize(cp.sum(cp.multiply(rng.random(flow.shape), flow))), rows)


def _lasso():
    (X, y), x = regression_data(np.random.default_rng(0), 300, 1000), cp.Variable(1000)
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ x - y) + 100 * cp.norm1(x)))


def _logistic():
    (X, y), w = regression_data(np.random.default_rng(0), 2000, 30), cp.Variable(30)
    return cp.Problem(cp.Minimize(cp.sum(cp.logistic(-cp.multiply(np.sign(y), X @ w)))))


LARGE = {
    make.__name__[1:] + ", large": make for make in (_denoising, _transport, _lasso, _logistic)
}
