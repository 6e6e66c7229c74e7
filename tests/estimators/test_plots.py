"""The displays draw what was computed."""

import subprocess
import sys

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
    SphericalClassifier,
    imb,
    pareto_front,
)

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
    assert (cells[2, 0], cells[0, 2]) == ("×2.21", "71%")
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


def test_matplotlib_loads_only_for_a_plot():
    code = "import sys, conicsvm; conicsvm.RegionsDisplay; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_class_names_stay_text():
    X, y = [[0, 0], [1, 0], [3, 3], [4, 3]], ["_low", "_low", r"$\5-$10", r"$\5-$10"]
    model = GeometricMarginSVC().fit(X, y)
    shown = legend(RegionsDisplay.from_estimator(model, X, y))
    assert [name.strip("\u200b").replace(r"\$", "$") for name in shown[:2]] == sorted(set(y))
    MarginHeatmapDisplay.from_estimator(model, X, y)
