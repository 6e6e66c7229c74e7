"""The sections of speed.py for the separating surfaces."""

import sys
from functools import partial
from unittest.mock import patch

import cvxpy as cp
import numpy as np
from datasets import MissingData, load, standardised
from sklearn.base import clone
from timing import side_by_side, timed

import conicsvm
from conicsvm.conic import Answer, Claim, Solver, get_backend
from conicsvm.surfaces import polyhedral_separability

SURFACES = [
    "PolyhedralClassifier",
    "MaxMinClassifier",
    "PolyhedralConicClassifier",
    "SphericalClassifier",
    "EllipsoidalClassifier",
    "ConicalClassifier",
    "TransductiveSVC",
    "SemiSupervisedPolyhedralClassifier",
    "SemiSupervisedSphericalClassifier",
]
GAP_SETS = {"pima": [20, 30, 40, 50, 60, 80, 120], "breast_cancer": [50, 100, 150, 200, 300, 683]}


class _Stopwatch:
    """Clarabel, or HiGHS for binaries, through CVXPY. It counts only the time inside CVXPY."""

    name = "stopwatch"

    def __init__(self):
        self.capabilities, self.seconds = get_backend("cvxpy:CLARABEL").capabilities, 0.0

    def solve(self, program, settings):
        _ = program.A  # expanding the rows is our work, not CVXPY's
        seconds, answer = timed(lambda: get_backend("cvxpy:CLARABEL").solve(program, settings))
        self.seconds += seconds
        return answer

    def search(self, program, binaries, settings):
        x, zero = cp.Variable(program.c.size, boolean=(binaries,)), program.cones.zero
        slack = program.b - program.A @ x
        problem = cp.Problem(cp.Minimize(program.c @ x), [slack[:zero] == 0, slack[zero:] >= 0])
        limits = {"time_limit": settings.time_limit, "mip_max_nodes": settings.max_iter}
        options = {name: value for name, value in limits.items() if value}
        run = partial(problem.solve, cp.HIGHS, mip_rel_gap=settings.accuracy, **options)
        self.seconds += timed(run)[0]
        claim = Claim.SOLVED if problem.status == cp.OPTIMAL else Claim.LIMIT
        return Answer(claim, x.value, bound=problem.solver_stats.extra_stats.mip_dual_bound)


class _WholePrograms(Solver):
    """A solver that keeps to its backend, and hands it every row."""

    def __init__(self, backend, **settings):
        super().__init__(backend, working_set=False, **settings)

    def automatic(self):
        return self.branch()


def _against_cvxpy(estimator, X, y, cap=None):
    """The whole fit against the same programs through CVXPY, which is stopped at `cap`."""
    (seconds,) = side_by_side(partial(estimator.fit, X, y), budget=1.0)
    stopwatch = _Stopwatch()
    peer = clone(estimator).set_params(backend=stopwatch, time_limit=cap)
    with patch("conicsvm.estimators.surfaces.base.Solver", _WholePrograms):
        elapsed = timed(partial(peer.fit, X, y))[0]
    return {
        "seconds": seconds,
        "against": "CVXPY" + ", capped" * bool(cap and elapsed >= cap),
        "peer_seconds": stopwatch.seconds,
        "status": estimator.status_,
    }


def defaults(X, y):
    """Each default against the same programs through CVXPY and Clarabel."""
    y = np.unique(y, return_inverse=True)[1]
    partly = np.where(np.random.default_rng(0).random(y.size) < 0.2, y, -1)
    for name in SURFACES:
        labels = partly if name.startswith(("Semi", "Trans")) else y
        row = _against_cvxpy(getattr(conicsvm, name)(), X, labels)
        yield {"table": "surfaces", "what": name, **row}


def _two_clouds(samples, features=10):
    """Class 1 is two small clouds within a wide one, with some overlap."""
    random, y = np.random.default_rng(0), np.arange(samples) % 2
    X = random.normal(size=(samples, features)) * np.where(y, 1.0, 2.0)[:, None]
    X[:, 0] += y * random.choice([-3, 3], samples)
    return standardised(X), y


def _in_a_cone(samples, features=10):
    """Class 1 lies within 60° of the first axis, and class 0 beyond 63°."""
    X = np.random.default_rng(0).normal(size=(2 * samples, features))
    X[:, 0] += 1.5
    cosines = X[:, 0] / np.linalg.norm(X, axis=1)
    clear = (cosines > 0.5) | (cosines < 0.45)
    return X[clear][:samples], (cosines[clear] > 0.5)[:samples].astype(int)


def _hull_by_cvxpy(X, y, cap):
    """The seconds for an LP at each sample that no earlier plane keeps out, up to `cap`."""
    w, b, point = cp.Variable(X.shape[1]), cp.Variable(), cp.Parameter(X.shape[1])
    problem = cp.Problem(cp.Minimize(0), [X[y == 1] @ w + b <= -1, point @ w + b >= 1])
    left, seconds = X[y == 0], 0.0
    while len(left) and seconds < cap:
        point.value = left[0]
        seconds += timed(partial(problem.solve, cp.CLARABEL))[0]
        left = left[1:][left[1:] @ w.value + b.value <= 0]
    return seconds


def searches(sizes, cap):
    """The unions, the hard cone, the binary polyhedron and the hull test, on generated data."""
    binary = partial(conicsvm.PolyhedralClassifier, formulation="binary", inside=1)
    for samples in sizes:
        clouds, cone = _two_clouds(samples), _in_a_cone(samples)
        shared = {"table": "searches", "data": f"{samples:,} × 10"}
        models = {
            "two ellipsoids": (conicsvm.EllipsoidalClassifier(2, inside=1), clouds),
            "conic max-min": (conicsvm.MaxMinClassifier(init="conic", inside=1), clouds),
            "hard cone": (conicsvm.ConicalClassifier(formulation="hard", apex=0, inside=1), cone),
            "binary, LPs only": (binary(max_nodes=0), clouds),
        }
        for name, (estimator, data) in models.items():
            yield shared | {"what": name} | _against_cvxpy(estimator, *data, cap)
        (seconds,) = side_by_side(partial(polyhedral_separability, *cone, 1), budget=1.0)
        peer = _hull_by_cvxpy(*cone, cap)
        against = "CVXPY" + ", capped" * (peer >= cap)
        yield shared | {
            "what": "hull test",
            "seconds": seconds,
            "against": against,
            "peer_seconds": peer,
        }


def _binary_by_cvxpy(X, y, C, cap):
    """The objective that HiGHS reaches on the textbook big-M model of two planes around class 1."""
    inside, outside = X[y == 1], X[y == 0]
    most = C * min(len(inside), len(outside))
    M = 2 * (most * np.abs(X).max() + 1)
    w, b = cp.Variable((X.shape[1], 2)), cp.Variable((1, 2))
    lost, walls = (
        cp.Variable(shape, boolean=True) for shape in [(len(inside), 1), (len(outside), 2)]
    )
    rows = [inside @ w + b <= M * lost - 1, outside @ w + b >= 1 - M * (1 - walls)]
    objective = cp.sum(cp.abs(w)) + C * (cp.sum(lost) + len(outside) - cp.sum(walls))
    problem = cp.Problem(cp.Minimize(objective), [*rows, cp.sum(walls, axis=1) <= 1])
    value = problem.solve(cp.HIGHS, time_limit=cap, mip_rel_gap=1e-6)
    return value if w.value is not None and w.value.any() else most


def binaries(quick):
    """Whole searches on few rows, and on more the objective that ten seconds reach."""
    for samples in [12] if quick else [12, 16, 20, 24, 28, 300, 10_000]:
        X, y = _two_clouds(samples, 3 if samples < 100 else 10)
        model = conicsvm.PolyhedralClassifier(formulation="binary", inside=1, time_limit=10)
        seconds, _ = timed(partial(model.fit, X, y))
        peer_seconds, objective = timed(partial(_binary_by_cvxpy, X, y, model.C_, 10))
        row = {"table": "binaries", "data": "{:,} × {}".format(*X.shape), "seconds": seconds}
        row |= {"peer_seconds": peer_seconds, "status": model.status_}
        row |= {"objective": model.objective_, "peer_objective": objective}
        if model.status_ == "optimal":
            row["same_programs_seconds"] = _against_cvxpy(model, X, y, 10)["peer_seconds"]
        yield row


def gaps(data_dir, only, quick):
    """The binary polyhedron on more and more rows, until its gap stays open for a minute."""
    for name, sizes in ({"wdbc": [12]} if quick else GAP_SETS).items():
        if only and name not in only:
            continue
        try:
            X, y = load(name, data_dir)
        except MissingData as error:
            print(f"Skipped: {error}", file=sys.stderr)
            continue
        order = np.random.default_rng(0).permutation(len(y))
        for rows in (order[:size] for size in sizes):
            model = conicsvm.PolyhedralClassifier(formulation="binary", time_limit=60)
            seconds, _ = timed(partial(model.fit, standardised(X[rows]), y[rows]))
            yield {
                "table": "gaps",
                "data": f"{name}, {rows.size} × {X.shape[1]}",
                "seconds": seconds,
                "status": model.status_,
                "gap": model.gap_,
                "LPs' excess": model.history_[1] / model.objective_ - 1,
            }
            if model.status_ == "limit":
                break
