"""Draw the pictures of the README, docs/estimator.md, docs/fronts.md and docs/distance.md.

python benchmarks/pictures.py [--data DIR] [--out DIR] [--quick]
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy_common import standardised_parts
from accuracy_distance import MODELS
from datasets import MissingData, load, standardised
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.model_selection import train_test_split

from conicsvm import (
    GeometricMarginSVC,
    MarginHeatmapDisplay,
    ParetoFrontDisplay,
    ProgressDisplay,
    RegionsDisplay,
    RobustAccuracyDisplay,
    pareto_front,
)


def margins(figure, arguments):
    """(O) beside the Pareto optimal classifier, on clouds picked to show the difference."""
    random = np.random.default_rng(87)
    centres = np.array([[0, 0], [-2.6, 3.0], [3.4, 2.2]]) + 0.7 * random.normal(size=(3, 2))
    X = np.vstack([centre + 0.55 * random.normal(size=(30, 2)) for centre in centres])
    y = np.repeat(["A", "B", "C"], 30)
    titles = {"functional": "Standard multiclass SVM", "pareto": "Pareto optimal geometric margins"}
    for ax, (method, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        model = GeometricMarginSVC(C=np.inf, method=method).fit(X, y)
        RegionsDisplay.from_estimator(model, X, y, ax=ax)
        listed = zip(model.pairs_, model.margins_, strict=True)
        widths = "     ".join(f"{p}–{q} {margin:.2f}" for (p, q), margin in listed)
        ax.set(title=title, xlabel=f"margins:   {widths}", xticks=[], yticks=[])
    figure.axes[1].get_legend().remove()


def kernels(figure, arguments):
    """Two moons and a cloud, under each kernel."""
    X, y = make_moons(120, noise=0.08, random_state=0)
    cloud = [2.1, 1.1] + 0.14 * np.random.default_rng(0).normal(size=(30, 2))
    X, y = np.vstack([X, cloud]), np.append(y, np.full(30, 2))
    settings = [{"kernel": "poly", "coef0": 1.0}, {"kernel": "rbf", "gamma": 1.0}]
    for ax, setting in zip(figure.subplots(1, 2), settings, strict=True):
        model = GeometricMarginSVC(C=10, **setting).fit(X, y)
        RegionsDisplay.from_estimator(model, X, y, ax=ax)
        ax.set(title=", ".join(f"{name}={value!r}" for name, value in setting.items()))
        ax.set(xticks=[], yticks=[])
    figure.axes[1].get_legend().remove()


def gains(figure, arguments):
    """The heat map and the steps of the default fit on segment."""
    X, y = load("segment", arguments.data)
    X = standardised(X)
    model = GeometricMarginSVC().fit(X, y)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2], gridspec_kw={"wspace": 0.06})
    MarginHeatmapDisplay.from_estimator(model, X, y, ax=left)
    ProgressDisplay.from_estimator(model, ax=right)


def distance(figure, arguments):
    """Held-out robust accuracy on segment, and the distances of wdbc's two classes."""
    X, y = load("segment", arguments.data)
    halves = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)
    training, held_out = standardised_parts(X, y, *halves)
    left, right = figure.subplots(1, 2)
    for name, model in MODELS.items():
        RobustAccuracyDisplay.from_estimator(
            clone(model).fit(*training), *held_out, left, name=name
        )
    X, y = load("wdbc")
    X, y = standardised(X), np.array(["malignant", "benign"])[y]
    MarginHeatmapDisplay.from_estimator(GeometricMarginSVC().fit(X, y), X, y, right)


def fronts(figure, arguments):
    """A front of three pairs, and one of six."""
    points = 12 if arguments.quick else 100
    vehicle, kinds = load("vehicle", arguments.data)
    left, right = figure.add_subplot(1, 2, 1, projection="3d"), figure.add_subplot(1, 2, 2)
    ParetoFrontDisplay.from_front(pareto_front(*load("wine"), n_points=points), left)
    front = pareto_front(standardised(vehicle), kinds, C=1.0, n_points=points)
    ParetoFrontDisplay.from_front(front, right)


def figure7(figure, arguments):
    """The paper's Figure 7: (ε-P2) on a grid for Example 3, and the front near the ideal point."""
    X, y = load("example3")
    side = 4 if arguments.quick else 20
    grid = {(1, 2): np.linspace(0.01, 0.5, side), (1, 3): np.linspace(0.01, 1.0, side)}
    left, right = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
    ParetoFrontDisplay.from_front(pareto_front(X, y, pair=(2, 3), epsilon=grid), left)
    ParetoFrontDisplay.from_front(pareto_front(X, y, n_points=5 * side), right, context=False)
    left.set_title("(a) a grid of ε")
    right.set_title("(b) the front, magnified")


SIZES = {
    margins: (9.4, 4.4),
    kernels: (11, 3.4),
    gains: (12, 4.8),
    distance: (11, 4.2),
    fronts: (11, 5),
    figure7: (11, 5.2),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="the folder with segment.csv.gz and vehicle.csv.gz")
    parser.add_argument("--out", type=Path, help="by default docs/images, or none with --quick")
    parser.add_argument("--quick", action="store_true", help="draw small fronts, as a check")
    arguments = parser.parse_args()
    folder = arguments.out or (
        None if arguments.quick else Path(__file__).parents[1] / "docs/images"
    )
    for draw, size in SIZES.items():
        figure = Figure(figsize=size, layout="constrained")
        try:
            draw(figure, arguments)
        except MissingData as error:
            print(f"skipped {draw.__name__}: {error}")
            continue
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            figure.savefig(folder / f"{draw.__name__}.png", dpi=120)
        else:
            figure.draw_without_rendering()
        print(f"drew {draw.__name__}")


if __name__ == "__main__":
    main()
