"""`start=` on every surface model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from conicsvm import solve, surfaces
from conicsvm.surfaces import MarginPolyhedra, MarginSphere, Samples, Search


def samples(seed, count=150, shift=0.0, features=3, labelled=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, features))
    signs = np.where(np.linalg.norm(X - 0.6, axis=1) + 0.2 * random.normal(size=count) < 1.6, 1, -1)
    return Samples.of(X + shift, signs * (random.random(count) < labelled))


FIXED_OPTIMUM = [
    MarginSphere,
    partial(MarginSphere, center="inside"),
    surfaces.SphereS1,
    surfaces.SphereS2,
    partial(surfaces.SphereS3, radius_penalty=0.1),
    surfaces.LiftedQuadric,
    partial(surfaces.LiftedQuadric, diagonal=True),
    surfaces.EllipsoidE,
    surfaces.MinimumVolumeEllipsoid,
    surfaces.MarginCone,
    surfaces.SoftConicFunctions,
    partial(MarginPolyhedra, n_planes=1),
]
SEARCHED = [
    (partial(MarginPolyhedra, n_planes=3), 1.0),
    (partial(MarginPolyhedra, n_polyhedra=2), 1.0),
    (partial(surfaces.PolyhedronP, n_planes=3), 1.0),
    (partial(surfaces.ConeC, apex=-2.0), 1.0),
    (partial(surfaces.MarginCone, region="box"), 1.0),
    (partial(surfaces.EllipsoidE, region="box"), 1.0),
    (surfaces.SemiSupervisedPolyhedron, 0.3),
    (surfaces.SemiSupervisedSphere, 0.3),
]


@pytest.mark.parametrize("model", FIXED_OPTIMUM)
@pytest.mark.parametrize("shift", [0.0, 300.0])
def test_a_start_good_or_bad_leaves_a_convex_optimum_as_it_is(model, shift):
    start = solve(model(samples(1, shift=shift)))
    cold, warm = solve(model(samples(0))), solve(model(samples(0), start=start))
    assert warm.status == "optimal"
    assert warm.objective == pytest.approx(cold.objective, rel=1e-5)


def test_the_hard_conic_functions_take_a_start():
    data = samples(0, count=40)
    warm = solve(surfaces.HardConicFunctions(data, start=solve(surfaces.HardConicFunctions(data))))
    assert warm.status == "optimal"
    assert np.array_equal(warm.surface.level(data.X) <= 0, data.inside)


@pytest.mark.parametrize("model", [MarginSphere, surfaces.MarginCone, surfaces.SphereS1])
def test_a_good_start_saves_iterations(model):
    cold = solve(model(samples(0, count=350)), "native")
    warm = solve(model(samples(0, count=350), start=cold.surface), "native")
    assert warm.iterations < cold.iterations


@pytest.mark.parametrize(("model", "labelled"), SEARCHED)
def test_a_search_goes_on_from_its_start(model, labelled):
    data = samples(0, labelled=labelled)
    best = solve(model(data, search=Search(n_init=3)))
    resumed = solve(model(data, start=best, search=Search(max_rounds=1, seed=5)))
    assert resumed.history[0] <= best.objective + 1e-5 * abs(best.objective)


def test_a_start_that_does_not_fit_is_refused():
    data = samples(0)
    sphere, planes = solve(MarginSphere(data)).surface, solve(MarginPolyhedra(data))
    with pytest.raises(TypeError, match="must be a Sphere or a result with one, not Polyhedra"):
        MarginSphere(data, start=planes)
    with pytest.raises(ValueError, match="3 features, but the samples have 2"):
        MarginSphere(samples(0, features=2), start=sphere)
    with pytest.raises(ValueError, match="NaN"):
        MarginSphere(data, start=replace(sphere, constant=np.nan))
    with pytest.raises(ValueError, match=r"\(1, 2\), but the model has \(1, 3\)"):
        MarginPolyhedra(data, n_planes=3, start=planes)
