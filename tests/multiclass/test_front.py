"""Pareto fronts."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import scale

from conicsvm import (
    AllTogether,
    Benson,
    NoClassifierError,
    NotSeparableError,
    geometric_margins,
    pareto_front,
    solve,
)

EXAMPLE_3 = np.array([[0, 1], [2, 0], [3, 0], [0, 3]]), np.array([1, 1, 2, 3])
IDEAL_3 = [0.5, 1.0, 2.121320]
WINE = load_wine(return_X_y=True)
IRIS = scale(load_iris().data), load_iris().target


@pytest.fixture(scope="module")
def wine_front():
    return pareto_front(*WINE, n_points=30)


def assert_pareto_optimal(front, X, y, stepped=None):
    assert front.status == "optimal"
    assert front.verified.all()
    counted = front.margins[:, ~front.indistinct]
    assert (counted[:, None] >= counted).all(axis=2).sum() == len(front)  # each only by itself
    assert (front.margins <= front.ideal * (1 + 1e-5)).all()
    for point in front:
        margins = geometric_margins(point.classifier, X, y, budgets=front.budgets)
        assert margins == pytest.approx(point.margins)
    for point in front if stepped is None else stepped:
        step = solve(Benson(X, y, start=point.classifier, budgets=front.budgets))
        assert step.objective < 1e-4 * len(front.pairs)


def test_example_3():
    front = pareto_front(*EXAMPLE_3)
    assert len(np.unique(front.margins.round(4), axis=0)) == 50
    assert front.margins.max(axis=0) == pytest.approx(IDEAL_3, abs=1e-3)
    assert front.ideal == pytest.approx(IDEAL_3, abs=1e-5)
    assert_pareto_optimal(front, *EXAMPLE_3)


def test_hard_and_soft_fronts_are_pareto_optimal(wine_front):
    # At a pair's ideal margin the trade-off is so steep that a step's allowed loss buys a gain.
    inner = [point for point in wine_front if (point.margins < 0.999 * wine_front.ideal).all()]
    assert inner
    assert_pareto_optimal(wine_front, *WINE, stepped=inner)
    assert_pareto_optimal(pareto_front(*IRIS, C=1.0, n_points=16), *IRIS)


def test_a_backend_that_cannot_be_steered_finds_a_front_too():
    front = pareto_front(*EXAMPLE_3, n_points=14, backend="clarabel")
    assert len(front) == 14
    assert_pareto_optimal(front, *EXAMPLE_3)


def test_a_start_leaves_the_baseline_as_it_is():
    start = solve(AllTogether(*IRIS, C=0.5))
    warm, cold = (pareto_front(*IRIS, C=1.0, n_points=1, start=each) for each in (start, None))
    assert warm.baseline == pytest.approx(cold.baseline, rel=1e-4)
    with pytest.raises(ValueError, match="features"):
        pareto_front(*WINE, start=start)


def test_a_grid_finds_no_large_hole(wine_front):
    span = np.ptp(wine_front.margins, axis=0)
    grid = {(0, 2): [0.6, 0.9, 1.1, 1.25], (1, 2): [0.08, 0.16, 0.24]}
    others = pareto_front(*WINE, pair=(0, 1), epsilon=grid)
    holes = KDTree(wine_front.margins / span).query(others.margins / span)[0]
    assert len(wine_front) == 30
    assert holes.max() < 0.2


def test_floor_one_keeps_every_margin_of_the_baseline():
    front = pareto_front(*WINE, n_points=12, floor=1.0)
    assert (front.margins >= front.baseline * (1 - 3e-5)).all()
    assert front.margins.max(axis=0) == pytest.approx([0.387514, 0.945168, 0.308825], rel=1e-3)


def test_an_indistinct_pair_is_left_out():
    X, y = IRIS
    inside = X[y == 0].mean(axis=0) + 0.01 * np.random.default_rng(0).normal(size=(3, 4))
    X, y = np.vstack([X, inside]), np.append(y, [3, 3, 3])
    front = pareto_front(X, y, C=1.0, n_points=9)
    assert front.indistinct.tolist() == [False, False, True, False, False, False]
    assert len(front) == 9
    assert np.isinf(front.ideal[2])
    assert front.compromise().margins[2] >= front.baseline[2] * (1 - 1e-4)
    assert_pareto_optimal(front, X, y)


@pytest.mark.parametrize(
    ("X", "y", "margins"),
    [([[0], [2]], [1, 2], [1.0]), ([[0, 0], [1, 0], [0, 1]], [1, 2, 3], [0.5, 0.5, 0.707107])],
)
def test_without_a_trade_off_the_front_is_one_point(X, y, margins):
    front = pareto_front(X, y)
    assert front.margins == pytest.approx(np.array([margins]), rel=1e-3)
    assert front.compromise().index == 0


def test_the_grid_of_figure_7():
    grid = {(1, 2): np.linspace(0.01, 0.5, 4), (1, 3): [0.01, 0.5, 1.0, 1.5]}
    front = pareto_front(*EXAMPLE_3, pair=(2, 3), epsilon=grid)
    possible = front.grid_epsilon[:, 1] <= 1
    assert front.grid_margins.shape == (16, 3)
    assert np.isnan(front.grid_margins[~possible]).all()
    assert (front.grid_margins[possible] >= front.grid_epsilon[possible] * (1 - 1e-5)).all()
    assert front.grid_margins[0, 2] == pytest.approx(IDEAL_3[2], rel=1e-5)
    assert_pareto_optimal(front, *EXAMPLE_3)
    as_rows = pareto_front(*EXAMPLE_3, pair=(2, 3), epsilon=front.grid_epsilon[:3, :2])
    assert np.array_equal(as_rows.grid_margins, front.grid_margins[:3])


def test_the_compromise_follows_the_weights(wine_front):
    shares = wine_front.margins / wine_front.ideal
    assert wine_front.compromise().index == shares.min(axis=1).argmax()
    assert shares[wine_front.compromise({(2, 0): 1000}).index, 1] > 0.999
    with pytest.raises(ValueError, match="not all 0"):
        wine_front.compromise(0.0)


def test_the_data_frame(wine_front):
    frame = wine_front.to_frame()
    assert frame.columns.tolist() == ["0 vs 1", "0 vs 2", "1 vs 2"]
    assert np.array_equal(frame, wine_front.margins)


@pytest.fixture(scope="module")
def serial_margins():
    return pareto_front(*WINE, n_points=9).margins


def test_workers_change_nothing(serial_margins):
    assert np.array_equal(pareto_front(*WINE, n_points=9, n_jobs=2).margins, serial_margins)


def test_progress_shows_only_when_wanted(capsys):
    pareto_front(*EXAMPLE_3, n_points=4)
    assert not capsys.readouterr().err
    pareto_front(*EXAMPLE_3, n_points=4, progress=True)
    assert "4/4" in capsys.readouterr().err


def test_a_limit_is_reported():
    front = pareto_front(*EXAMPLE_3, n_points=4, max_iter=12, backend="clarabel")
    assert front.status == "limit"
    assert not front.verified.all()
    assert "max_iter" in front.reason


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"n_points": 0}, ValueError, "n_points"),
        ({"floor": 2}, ValueError, "floor"),
        ({"pair": (2, 3)}, ValueError, "both pair and epsilon"),
        ({"pair": (2, 3), "epsilon": [0.1, 0.1]}, ValueError, "one row for each"),
        ({"pair": (2, 3), "epsilon": [[0.1, 0.1]], "n_points": 5}, ValueError, "leave out"),
        ({"pair": (2, 3), "epsilon": [[9, 9]]}, NoClassifierError, "ideal margins"),
    ],
)
def test_bad_requests_are_named(settings, error, message):
    with pytest.raises(error, match=message):
        pareto_front(*EXAMPLE_3, **settings)


def test_inseparable_data_need_a_soft_margin():
    with pytest.raises(NotSeparableError, match="C="):
        pareto_front(*IRIS)
