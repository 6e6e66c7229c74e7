"""The displays draw what was computed."""

from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from conicsvm import (
    GeometricMarginSVC,
    MarginHeatmapDisplay,
    ParetoFrontDisplay,
    ProgressDisplay,
    RegionsDisplay,
    RobustAccuracyDisplay,
    SphericalClassifier,
    imb,
    pareto_front,
    robust_accuracy,
)
from conicsvm.plots.names import class_names

X, y = make_blobs(60, centers=[[0, 0], [4, 0], [0, 6]], cluster_std=0.5, random_state=0)


@pytest.fixture(autouse=True)
def figures_render():
    pyplot.switch_backend("agg")
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).draw_without_rendering()
    pyplot.close("all")


def legend(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def test_regions_ring_the_support_vectors():
    model = GeometricMarginSVC(C=np.inf).fit(X, y)
    display = RegionsDisplay.from_estimator(model, X, y, resolution=40)
    assert np.array_equal(display.ax_.collections[-1].get_offsets(), X[model.support_])
    assert legend(display) == ["0", "1", "2", "support vector"]


@pytest.mark.parametrize("model", [SVC(), SphericalClassifier(), GeometricMarginSVC(kernel="rbf")])
def test_regions_of_any_classifier_are_its_predictions(model):
    pipeline, ax = make_pipeline(StandardScaler(), model).fit(X, y == 1), pyplot.subplots()[1]
    display = RegionsDisplay.from_estimator(pipeline, X, y == 1, ax=ax, resolution=40)
    predicted = pipeline.predict(np.column_stack([display.xx.ravel(), display.yy.ravel()]))
    assert np.array_equal(display.classes[display.scores.argmax(axis=0)].ravel(), predicted)
    assert display.ax_ is ax
    assert (display.levels is not None) == isinstance(model, GeometricMarginSVC)


@pytest.mark.filterwarnings("error::UserWarning")
def test_regions_name_features_and_show_unlabelled_rows():
    table, species = load_iris(return_X_y=True, as_frame=True)
    model, partial = (
        SVC().fit(table.iloc[:, 2:], species),
        species.where(species.index % 2 == 0, -1),
    )
    display = RegionsDisplay.from_estimator(model, table.iloc[:, 2:], partial, resolution=40)
    assert display.ax_.get_xlabel() == "petal length (cm)"
    assert "unlabelled" in legend(display)
    with pytest.raises(ValueError, match="two features"):
        RegionsDisplay.from_estimator(model, table, species)


def test_the_heat_map_shows_gains_and_shares_of_the_ideal():
    wine = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(with_std=False), GeometricMarginSVC(C=np.inf)).fit(*wine)
    display = MarginHeatmapDisplay.from_estimator(model, *wine)
    cells = {text.get_position(): text.get_text() for text in display.ax_.texts}
    assert display.ideal == pytest.approx([0.387514, 1.328808, 0.308825], rel=1e-5)
    assert (cells[2, 0], cells[0, 2]) == ("×1.49", "48%")
    with pytest.raises(TypeError, match="not SVC"):
        MarginHeatmapDisplay.from_estimator(SVC().fit(X, y), X, y)


def test_progress_ends_at_the_gains():
    model, result = GeometricMarginSVC(C=np.inf).fit(X, y), imb(X, y)
    for display, margins in (
        (ProgressDisplay.from_estimator(model), model.margins_),
        (ProgressDisplay.from_result(result), result.margins),
    ):
        gains = sorted(margins / model.baseline_margins_, reverse=True)
        assert [line.get_ydata()[-1] for line in display.ax_.lines] == pytest.approx(gains)


def test_a_front_is_drawn_in_space_or_in_parallel_coordinates():
    front = pareto_front(*load_wine(return_X_y=True), n_points=5)
    spatial = ParetoFrontDisplay.from_front(front)
    assert spatial.ax_.name == "3d"
    assert legend(spatial) == ["Pareto optimal", "(O)", "ideal", "compromise"]
    flat = ParetoFrontDisplay.from_front(front, pyplot.subplots()[1], chosen=front[1])
    assert flat.ax_.lines[-1].get_ydata() == pytest.approx(
        100 * front.margins[1] / front.ideal, 1e-5
    )
    four = pareto_front(np.vstack([X, [[6, 7]]]), np.append(y, 3), n_points=3)
    assert len(ParetoFrontDisplay.from_front(four).ax_.get_xticklabels()) == 6


def test_class_names_stay_text():
    X, y = [[0, 0], [1, 0], [3, 3], [4, 3]], ["_low", "_low", r"$\5-$10", r"$\5-$10"]
    model = GeometricMarginSVC().fit(X, y)
    shown = legend(RegionsDisplay.from_estimator(model, X, y))
    assert [name.strip("\u200b").replace(r"\$", "$") for name in shown[:2]] == sorted(set(y))
    MarginHeatmapDisplay.from_estimator(model, X, y)


def test_an_indistinct_pair_is_marked_and_is_no_gain():
    # Class 3 is a few samples in the middle of class 0.
    points, labels = np.vstack([X, X[y == 0].mean(axis=0) + np.eye(2) / 10]), np.append(y, [3, 3])
    model = GeometricMarginSVC().fit(points, labels)
    assert model.pairs_[model.indistinct_].tolist() == [[0, 3]]
    ax = MarginHeatmapDisplay.from_estimator(model, points, labels).ax_
    hatched = [path.vertices[:4].mean(axis=0).tolist() for path in ax.collections[0].get_paths()]
    assert sorted(hatched) == [[0, 3], [3, 0]]
    assert len(ax.texts) == sum(image.get_array().count() for image in ax.images) == 10
    assert "0 vs 3" not in legend(ProgressDisplay.from_estimator(model))


def test_two_classes_show_their_distances_and_their_margin():
    points, labels = [[0, 0], [1, 0], [4, 0], [5, 0], [6, 0]], list("aabbb")
    model = GeometricMarginSVC(C=np.inf).fit(points, labels)
    display = MarginHeatmapDisplay.from_estimator(model, points, labels)
    assert legend(display) == ["a", "b", "boundary", "margin 1.5"]
    for bars, expected in zip(display.ax_.containers, [[-2.5, -1.5], [1.5, 2.5, 3.5]], strict=True):
        filled = [bar.get_center()[0] for bar in bars if bar.get_height()]
        assert filled == pytest.approx(expected, abs=0.1)
    for display in (
        ProgressDisplay.from_estimator(model),
        ParetoFrontDisplay.from_front(pareto_front(points, labels)),
    ):
        assert display.ax_.containers[0].datavalues == pytest.approx(1.5)


def test_two_classes_that_are_not_told_apart_say_so():
    points, labels = [[-1], [-1], [0], [1], [1]], [0, 0, 1, 0, 0]
    model = GeometricMarginSVC().fit(points, labels)
    for display in (
        MarginHeatmapDisplay.from_estimator(model, points, labels),
        ProgressDisplay.from_estimator(model),
        ParetoFrontDisplay.from_front(pareto_front(points, labels, C=1.0)),
    ):
        assert "tell no classes apart" in display.ax_.texts[0].get_text()


def test_the_curve_is_the_robust_accuracy_at_every_radius():
    model, weights = GeometricMarginSVC().fit(X, y), np.arange(len(y))
    labels = np.where(weights % 7, y, 0)
    curve = RobustAccuracyDisplay.from_estimator(model, X, labels, sample_weight=weights)
    expected = [robust_accuracy(model, X, labels, r, sample_weight=weights) for r in curve.radii]
    assert curve.line_.get_ydata() == pytest.approx(100 * np.array(expected))
    assert (curve.radii[0], curve.accuracy[-1]) == (0, 0)
    both = RobustAccuracyDisplay.from_estimator(model, X, y, curve.ax_, name="clean")
    assert legend(both) == ["GeometricMarginSVC", "clean"]


def long_names(count):
    return np.array(
        [f"{code:03} is a class with a very long name, {code}" for code in range(count)]
    )


@pytest.mark.parametrize(("count", "own_figure"), [(20, True), (100, False)])
def test_long_names_neither_overprint_nor_leave_the_heat_map(count, own_figure):
    ones = np.ones(count * (count - 1) // 2)
    display = MarginHeatmapDisplay(
        classes=long_names(count), margins=ones, baseline=ones, ideal=ones
    )
    display.plot(None if own_figure else pyplot.subplots(layout="constrained")[1])
    display.figure_.draw_without_rendering()
    for labels in (display.ax_.get_xticklabels(), display.ax_.get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert len(boxes) == count if own_figure else len(boxes) > 10
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))
        assert all(display.figure_.bbox.contains(*box.min) for box in boxes)


def test_a_long_legend_stands_beside_the_regions():
    labels = long_names(3)[y]
    display = RegionsDisplay.from_estimator(SVC().fit(X, labels), X, labels, resolution=20)
    display.figure_.draw_without_rendering()
    box = display.ax_.get_legend().get_window_extent()
    assert display.ax_.bbox.x1 < box.x0 < box.x1 < display.figure_.bbox.x1


@pytest.mark.parametrize("form", ["{0}{1}{0}", "{0} {1} {0}", "{1}\n{0}", "{0}{1}"])
def test_shortened_names_stay_different(form):
    names = class_names([form.format("many words " * 9, code) for code in range(12)])
    assert len(set(names)) == 12
    assert max(map(len, names)) < 30
