"""The hard cone, on data that have one and on data that have none."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer, make_circles
from stress_surfaces import planar_hard_cone

from conicsvm import ConicalClassifier, solve
from conicsvm.surfaces import DegenerateSurfaceWarning, HardCone, IllPosedError, Samples

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def hard(**settings):
    return ConicalClassifier(formulation="hard", inside=1, **settings)


def wedge():
    """Points in and around a cone with its apex at (−2, −1) and s = 0.85."""
    X = np.random.default_rng(0).uniform(-3, 3, size=(150, 2))
    levels = 0.85 * np.hypot(X[:, 0] + 2, X[:, 1] + 1) - np.add(X, [2, 1]) @ [0.9, 0.44]
    return X[abs(levels) > 0.1], (levels[abs(levels) > 0.1] < 0).astype(int)


@pytest.mark.parametrize("seed", range(5))
def test_the_cone_fills_the_free_angle(seed):
    case = planar_hard_cone(np.random.default_rng(seed))
    result = case.run()
    assert (result.status, result.objective) == ("optimal", approx(case.expected, abs=1e-5))


@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 1e7)])
def test_no_sample_is_left_on_the_cone(unit, shift):
    X, y = wedge()
    X, apex = X * unit + shift, np.array([-2, -1]) * unit + shift
    fitted = hard(apex=apex).fit(X, y)
    assert (fitted.status_, fitted.score(X, y)) == ("optimal", 1)
    assert 0 < np.abs(fitted.decision_function(X)).min() < 1e-5 * unit
    assert fitted.objective_ == approx(fitted.aperture_)


def test_the_default_finds_an_apex_and_a_region_widens_the_cone():
    X, y = wedge()
    assert hard().fit(X, y).score(X, y) == 1
    fixed, moved = hard(apex=[-2, -1]), hard(apex=[-2, -1], apex_region=([-2.2, -2], [0, 0]))
    assert moved.fit(X, y).objective_ < fixed.fit(X, y).objective_ - 0.01
    assert (moved.score(X, y), moved.apex_[0] >= -2.2 - 1e-6) == (1, True)


@pytest.mark.parametrize("features", [3, 10])
def test_the_default_finds_the_apex_of_a_planted_cone(features):
    X = np.random.default_rng(0).normal(size=(400, features)) + 1.5 * np.eye(features)[0]
    cosines = X[:, 0] / np.linalg.norm(X, axis=1)
    clear = abs(cosines - 0.5) > 0.02
    X, y = 7 * X[clear] + 30, cosines[clear] > 0.5
    fitted = hard().fit(X, y)
    assert (fitted.score(X, y), fitted.aperture_ > 0.1) == (1, True)


def test_a_search_that_is_cut_short_keeps_a_separating_cone():
    X, y = wedge()
    model = HardCone(Samples.of(X, 2 * y - 1), apex=[-2, -1])
    first_program = solve(model, "highs").attempts[0].iterations
    result = solve(model, "highs", max_iter=first_program + 1)
    assert result.status == "limit"
    assert np.array_equal(result.surface.level(X) < 0, y)


def test_a_separating_plane_is_the_widest_cone():
    X, y = load_breast_cancer(return_X_y=True)
    fitted = hard().fit(X, y)
    assert (fitted.objective_, fitted.optimum_, fitted.score(X, y)) == (0, "global", 1)


def test_a_direction_that_no_sample_has_does_not_widen_the_cone():
    X, y = wedge()
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 2)))[0].T
    flat, turned = hard(apex=[-2, -1]).fit(X, y), hard(apex=[-2, -1] @ turn).fit(X @ turn, y)
    assert turned.objective_ == approx(flat.objective_, abs=1e-5)


def test_samples_that_every_cone_touches_are_reported():
    with pytest.warns(DegenerateSurfaceWarning, match="rounding decides"):
        hard(apex=0).fit([(1, 1), (1, 0), (2, 2), (-1, 0), (0, -1)], [1, 1, 0, 0, 0])
    with pytest.warns(DegenerateSurfaceWarning, match="rounding decides"):
        hard(apex=0).fit([(1, 0), (0, 0), (-1, 0)], [1, 0, 0])
    assert hard(apex=0).fit([(1, 0), (0, 0), (-1, 0)], [1, 1, 0]).objective_ == 0


def test_data_without_a_cone_are_refused_with_the_cause():
    X, y = make_circles(60, noise=0.03, factor=0.4, random_state=0)
    with pytest.raises(IllPosedError, match="No cone at this apex"):
        hard(apex=[5, 0]).fit(X, y)
    with pytest.raises(IllPosedError, match="No cone at the apexes"):
        hard().fit(X, y)
    with pytest.raises(IllPosedError, match="convex hull"):
        hard().fit(X, 1 - y)
