"""What must hold on any data: descent, exactness of the convex forms, and invariance."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

from conicsvm import solve
from conicsvm.conic import Solver
from conicsvm.surfaces import (
    ConeC,
    EllipsoidE,
    HardConicFunctions,
    IllPosedError,
    LiftedQuadric,
    MarginCone,
    MarginPolyhedra,
    MarginSphere,
    MinimumVolumeEllipsoid,
    PolyhedronP,
    Samples,
    Search,
    SemiSupervisedPolyhedron,
    SemiSupervisedSphere,
    SoftConicFunctions,
    SphereS1,
    SphereS2,
    SphereS3,
    descent,
)
from conicsvm.surfaces.fixed_spheres import Distances

LONG = Search(max_rounds=6, min_decrease=0.0)


def noisy_ball(seed, count=40, size=2, unlabelled=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, size))
    distance = np.linalg.norm(X - 0.3, axis=1) + 0.4 * random.normal(size=count)
    signs = np.where(distance < np.median(distance), 1, -1)
    signs[:unlabelled] = 0
    return Samples.of(X, signs, random.integers(1, 3, count))


SEQUENCES = {
    "z_P": lambda data: PolyhedronP(data, n_planes=3, search=replace(LONG, n_init=5)),
    "polyhedron": lambda data: MarginPolyhedra(data, n_planes=3, C=5, search=LONG),
    "max-min": lambda data: MarginPolyhedra(data, n_polyhedra=2, C=5, search=LONG),
    "moving centre": lambda data: EllipsoidE(data, region="box", search=LONG),
    "z_C": lambda data: ConeC(data, apex=[3, 1], search=LONG),
    "z_C, moving": lambda data: ConeC(data, region="box", search=LONG),
    "cone, moving": lambda data: MarginCone(data, region=(-2, 2), search=LONG),
    "semi TSVM": lambda data: SemiSupervisedPolyhedron(data, n_planes=1, balance=True, search=LONG),
    "semi polyhedron": lambda data: SemiSupervisedPolyhedron(data, C=5, search=LONG),
    "semi sphere": lambda data: SemiSupervisedSphere(data, search=LONG),
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_no_round_climbs(name, monkeypatch):
    """The loop would discard a round that climbs, so the steps themselves are watched."""
    repeat, runs = descent._repeat, []

    def watched(step, *arguments):
        def recording(solver, state):
            found = step(solver, state)
            runs[-1].append(found.result.objective)
            return found

        runs.append([])
        return repeat(recording, *arguments)

    monkeypatch.setattr(descent, "_repeat", watched)
    for seed in range(2):
        result = solve(SEQUENCES[name](noisy_ball(seed, 60, unlabelled=40 * ("semi" in name))))
        assert result.status == "optimal" or "max_rounds" in result.reason
        assert (result.kkt.passed, result.optimum) == (True, "local")
        assert result.history[-1] == result.objective
        assert (np.diff(result.history) < 0).all()
    assert max(map(len, runs)) > 1
    for values in runs:
        assert (np.diff(values) <= 1e-5 * np.abs(values[:-1])).all()


def printed_objective(name, data, C, center, r, q, penalty):
    errors = data.signs * (np.sum((data.X - center) ** 2, axis=1) - r)
    if name == "S1":
        return r + C * data.weights @ np.maximum(errors, 0)
    if name == "S2":
        return r**2 + C * data.weights @ np.maximum(errors, 0) ** 2
    return penalty * r - q + C * data.weights @ np.maximum(errors + q, 0)


SPHERES = [("S1", SphereS1, 0), ("S2", SphereS2, 0), ("S3", SphereS3, 0), ("S3", SphereS3, 0.3)]


@pytest.mark.parametrize("fixed", [None, (0.2, 0.1)])
@pytest.mark.parametrize(("name", "model", "penalty"), SPHERES)
@pytest.mark.parametrize(("seed", "C"), [(0, 0.03), (1, 0.1), (2, 2.0)])
def test_no_multistart_beats_a_convex_sphere(name, model, penalty, fixed, seed, C):
    data, random = noisy_ball(seed, 60), np.random.default_rng(seed)
    result = solve(model(data, C=C, center=fixed, **{"radius_penalty": penalty} if penalty else {}))
    sphere = result.surface
    assert (result.status, result.optimum) == ("optimal", "global")
    assert 0 <= sphere.q <= sphere.r + 1e-9
    reached = printed_objective(name, data, C, sphere.center, sphere.r, sphere.q, penalty)
    assert result.objective == approx(reached)

    def objective(v):
        return printed_objective(
            name, data, C, fixed or v[:2], v[2] ** 2 + v[3] ** 2, v[3] ** 2, penalty
        )

    starts = [[*sphere.center, abs(sphere.r - sphere.q) ** 0.5, sphere.q**0.5]]
    starts += list(random.normal(size=(3, 4)))
    best = min(minimize(objective, start, method="Nelder-Mead").fun for start in starts)
    assert best >= result.objective - 2e-6 * (1 + abs(result.objective))


@pytest.mark.parametrize("center", [None, "inside"])
def test_the_stated_range_of_c_gives_z_s3_a_margin(center):
    data = noisy_ball(3, 80)
    (caveat,) = solve(SphereS3(data, C=50, center=center)).caveats
    words = caveat.replace(",", "").split()
    least, most = (float(words[words.index("between") + step]) for step in (1, 3))
    for C in (1.01 * least, 0.99 * most):
        assert solve(SphereS3(data, C=C, center=center)).surface.q > 0
    with pytest.raises(IllPosedError):
        solve(SphereS3(data, C=0.99 * least, center=center))


def polytope(X):
    return np.maximum(np.abs(X[:, 0] - X[:, 1]) - 1, X[:, 2] - 0.8)


def two_wedges(X):
    return np.minimum(X[:, :2].max(axis=1), -X[:, :2].min(axis=1)) + 0.3


def diamond(X):
    return np.abs(X).sum(axis=1) - 2.2


def ball(X):
    return np.linalg.norm(X - 0.3, axis=1) - 1.5


def ellipsoid(X):
    return np.linalg.norm(X @ [[1, 0.8, 0], [0, 0.6, 0], [0, 0, 0.5]], axis=1) - 1.2


def cone(X):
    return 0.7 * np.linalg.norm(X - [-1, 0, 0], axis=1) - (X[:, 0] + 1)


@pytest.mark.parametrize(
    ("level", "model", "settings"),
    [
        (polytope, MarginPolyhedra, {"n_planes": 3, "C": 1e3, "search": Search(n_init=6)}),
        (polytope, PolyhedronP, {"n_planes": 3, "search": Search(n_init=6)}),
        (two_wedges, MarginPolyhedra, {"n_polyhedra": 2, "C": 1e3}),
        (diamond, SoftConicFunctions, {"C": 1e3, "n_functions": 1}),
        (two_wedges, HardConicFunctions, {}),
        (ball, MarginSphere, {"C": 1e3}),
        (ball, SphereS3, {"C": 10}),
        (ball, SphereS3, {"C": 10, "center": 0.3}),
        (ellipsoid, LiftedQuadric, {"C": 1e3}),
        (ellipsoid, EllipsoidE, {"center": 0}),
        (ellipsoid, MinimumVolumeEllipsoid, {}),
        (cone, MarginCone, {"C": 1e3, "apex": [-1, 0, 0]}),
    ],
)
def test_each_kind_separates_data_of_its_kind(level, model, settings):
    X = np.random.default_rng(0).normal(size=(150, 3))
    X = X[np.abs(level(X)) > 0.25]
    result = solve(model(Samples.of(X, -np.sign(level(X))), **settings))
    assert result.status == "optimal"
    assert np.array_equal(result.surface.level(X) <= 0, level(X) < 0)


@pytest.mark.parametrize(
    "model", [MarginPolyhedra, MarginSphere, LiftedQuadric, MarginCone, SphereS1]
)
def test_wide_data_are_solved_exactly_in_their_span(model):
    narrow = noisy_ball(0, 14, size=3)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 3)))[0].T
    wide = replace(narrow, X=narrow.X @ rotation + 5)
    settings = {"curvature_penalty": 2} if model in (MarginSphere, LiftedQuadric) else {}
    first, second = (solve(model(data, C=3, **settings)) for data in (narrow, wide))
    assert second.objective == approx(first.objective, rel=1e-5)
    assert second.surface.level(wide.X) == approx(first.surface.level(narrow.X), abs=1e-2)


@pytest.mark.parametrize("model", [MarginSphere, LiftedQuadric, SoftConicFunctions, MarginCone])
def test_the_recomputed_objective_is_the_one_that_was_minimised(model):
    """The optimum is concave in C, so a surface from a nearby C can do no better at this one."""
    data = noisy_ball(1, 60, size=3)
    data = replace(data, X=data.X * [30, 1, 0.2])
    settings = {"apex": [60, 0, 0]} if model is MarginCone else {}
    settings |= {"n_functions": 1} if model is SoftConicFunctions else {}
    best = solve(model(data, C=1, **settings))
    for C in (0.5, 0.8, 1.25, 2):
        other = solve(model(data, C=C, **settings))
        at_one = other.objective + (1 - C) * data.loss(other.surface.level(data.X))
        assert at_one >= best.objective * (1 - 1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_balance_holds_the_mean_level_between_the_labels_and_the_supervised_plane(seed):
    data = noisy_ball(seed, 80, unlabelled=55)
    free, known = data.subset(data.unlabelled), data.subset(~data.unlabelled)

    def mean_level(model):
        return np.average(-solve(model).surface.level(free.X), weights=free.weights)

    supervised = mean_level(MarginPolyhedra(known, n_planes=1, C=1))
    least, most = sorted([supervised, np.average(known.signs, weights=known.weights)])
    balanced = mean_level(SemiSupervisedPolyhedron(data, n_planes=1, C=1, balance=True))
    assert least - 1e-6 <= balanced <= most + 1e-6


def test_a_moving_apex_stays_in_its_polytope():
    A, b = np.array([[-1.0, 0], [0, -1], [1, 1]]), np.array([-2.0, -1, 4])
    apex = solve(ConeC(noisy_ball(0), region=(A, b))).surface.apex
    assert (A @ apex <= b + 1e-6).all()


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ((np.eye(2), np.ones(2)), "unbounded"),
        (([[-1, 0], [0, -1], [1, 1]], [-2, -2, 1]), "empty"),
        ((1, 0), "empty"),
        ("ball", "A region is"),
    ],
)
def test_a_bad_region_is_refused(region, cause):
    with pytest.raises(ValueError, match=cause):
        solve(ConeC(noisy_ball(0), region=region))


def test_a_spent_budget_keeps_the_last_surface():
    result = solve(MarginPolyhedra(noisy_ball(0, 60), n_planes=3), "clarabel", max_iter=15)
    assert result.status == "limit"
    assert result.iterations <= 15
    assert np.isfinite(result.surface.coef).all()


def test_a_failing_round_keeps_the_last_good_surface():
    class FailsLater(Solver):
        calls = 0

        def run(self, program):
            solution, self.calls = super().run(program), self.calls + 1
            if self.calls == 1:
                return solution
            failed = type(solution.status).FAILED
            return replace(solution, status=failed, x=np.full(solution.x.size, np.nan))

    data = noisy_ball(0)
    result = EllipsoidE(data, region="box").solve_with(FailsLater())
    assert result.status == "failed"
    assert result.objective == approx(solve(EllipsoidE(data)).objective)
    assert result.kkt == solve(EllipsoidE(data)).kkt


@pytest.mark.parametrize("name", [name for name in SEQUENCES if "semi" not in name])
def test_a_search_out_of_rounds_is_at_its_limit(name):
    model = SEQUENCES[name](noisy_ball(1, 100))
    cut, whole = (solve(replace(model, search=Search(max_rounds=rounds))) for rounds in (1, 100))
    assert (cut.status, cut.kkt.passed) == ("limit", True)
    assert "max_rounds" in cut.reason
    assert whole.status == "optimal"


def test_a_round_that_is_thrown_away_does_not_vouch_for_the_surface():
    first = solve(MarginSphere(noisy_ball(0)))
    kept = replace(first, status=type(first.status).INACCURATE, kkt=replace(first.kkt, gap=0.1))
    rounds = [kept, replace(first, objective=first.objective + 1)]
    start = descent.Start(0, lambda solver, number: descent.Move(rounds[number], number + 1))
    result = descent.descend([start], Solver(), Search())
    assert (result.status, result.kkt, result.objective) == ("inaccurate", kept.kkt, kept.objective)


@pytest.mark.parametrize("seed", range(20))
def test_a_sorted_sphere_passes_the_checker_with_tied_distances(seed):
    random = np.random.default_rng(seed)
    data = noisy_ball(seed)
    data = Samples.of(np.round(data.X * random.integers(1, 4)), data.signs, data.weights)
    C = random.choice([0.05, 0.1, 0.25, 1, 100])
    for _, model, penalty in SPHERES:
        result = solve(model(data, C=C, center=0, **{"radius_penalty": penalty} if penalty else {}))
        assert result.status == "optimal"
        assert result.kkt.worst < 1e-10


@pytest.mark.parametrize("model", [SphereS1, partial(SphereS3, radius_penalty=0.3)])
def test_the_checker_rejects_a_sorted_sphere_that_is_one_sample_off(model, monkeypatch):
    monkeypatch.setattr(Distances, "_first", lambda self, holds: self.d[np.argmax(holds) + 1])
    assert solve(model(noisy_ball(0), C=0.13, center=0)).status == "inaccurate"
