"""Draw every kind of separating surface, for docs/gallery.md.

python benchmarks/gallery.py [--out docs/images]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import conicsvm
from conicsvm.surfaces import polyhedral_separability

SAMPLES = 260


def around(level, gap=0.22, seed=0):
    """Uniform points in a square, labelled 1 where level(x, y) < 0, with a gap at the boundary."""
    X = np.random.default_rng(seed).uniform(-3, 3, size=(SAMPLES, 2))
    values = level(*X.T)
    return X[abs(values) > gap], (values[abs(values) > gap] < 0).astype(int)


def triangle(x, y):
    return np.maximum(-y - 1.3, 0.87 * abs(x) + 0.5 * y - 1.1)


def two_wedges(x, y):
    return np.minimum(np.maximum(x + 0.3, y + 0.3), np.maximum(0.3 - x, 0.3 - y))


def two_diamonds(x, y):
    return np.minimum(abs(x + 1.4) + abs(y + 1), abs(x - 1.4) + abs(y - 1)) - 1.5


def disc(x, y):
    return np.hypot(x - 0.4, y - 0.2) - 1.8


def ellipse(x, y):
    return np.hypot((x + y) / 2.6, (x - y) / 1.2) - 1.3


def two_ellipses(x, y):
    return np.minimum(np.hypot(x + 1.5, (y + 0.6) / 1.9), np.hypot((x - 1.2) / 1.4, y - 1.3)) - 1


def slanted_band(x, y):
    return abs(y - 0.25 * x) - 1.3


def wedge(x, y):
    return 0.85 * np.hypot(x + 2, y + 1) - 0.9 * (x + 2) - 0.44 * (y + 1)


def labelled_only_near(X, y, points):
    """The labels of the samples nearest to `points`, and −1 for all the others."""
    kept = np.linalg.norm(X[:, None] - points, axis=2).argmin(axis=0)
    partial = np.full(len(y), -1)
    partial[kept] = y[kept]
    return X, partial


def two_bands():
    random, y = np.random.default_rng(0), np.arange(SAMPLES) % 2
    X = np.column_stack([random.uniform(-3, 3, SAMPLES), random.normal(2.8 * y - 1.4, 0.35)])
    return labelled_only_near(X, y, [(-0.8, -1.4), (0.8, 1.4)])


class HullPolyhedron(conicsvm.PolyhedralClassifier):
    """Draws the polyhedron of the hull test in place of a fitted one."""

    def fit(self, X, y):
        super().fit(X, y)
        self.surface_ = polyhedral_separability(X, y, self.inside_).polyhedron
        return self


def margin_versions():
    yield "Polyhedron, 3 planes", conicsvm.PolyhedralClassifier(3, C=10), around(triangle)
    yield "Max-min, 2 × 2 planes", conicsvm.MaxMinClassifier(C=10, inside=1), around(two_wedges)
    functions = conicsvm.PolyhedralConicClassifier(C=10, inside=1)
    yield "Polyhedral conic functions", functions, around(two_diamonds)
    yield "Sphere", conicsvm.SphericalClassifier(C=10), around(disc)
    yield "Lifted quadric", conicsvm.EllipsoidalClassifier(C=10), around(ellipse)
    yield "Cone", conicsvm.ConicalClassifier(C=10, apex=[-2, -1], inside=1), around(wedge, 0.1)


def printed_models():
    yield "z_P, 3 planes", conicsvm.PolyhedralClassifier(3, formulation="P"), around(triangle)
    for name in ("S1", "S3"):
        yield f"z_{name}", conicsvm.SphericalClassifier(formulation=name, C=10), around(disc)
    for title, name in [("z_E", "E"), ("Minimum volume", "min_volume")]:
        yield title, conicsvm.EllipsoidalClassifier(formulation=name), around(ellipse)
    cone = conicsvm.ConicalClassifier(formulation="C", apex=[-2, -1], inside=1)
    yield "z_C", cone, around(wedge, 0.1)


def further_models():
    two = conicsvm.EllipsoidalClassifier(2, C=100, inside=1)
    yield "Two ellipsoids", two, around(two_ellipses, 0.15)
    max_min = conicsvm.MaxMinClassifier(n_planes=4, C=10, inside=1, init="conic")
    yield "Max-min from conic functions", max_min, around(two_diamonds)
    hard = conicsvm.ConicalClassifier(formulation="hard", apex=[-2, -1], inside=1)
    yield "Hard cone", hard, around(wedge, 0.1)
    X, y = (part[:60] for part in around(slanted_band, 0.3))
    y[np.abs(X).sum(axis=1).argmin()] = 0
    for price in (0, 15):
        binary = conicsvm.PolyhedralClassifier(
            formulation="binary", C=3, feature_price=price, inside=1, time_limit=60
        )
        yield f"Binary, feature_price={price}", binary, (X, y)
    yield "Theorem 2.2", HullPolyhedron(), around(disc)


def semisupervised_models():
    yield "TSVM, 2 labels", conicsvm.TransductiveSVC(C=10), two_bands()
    stripe = around(lambda x, y: abs(y - 0.3 * x) - 1.3, gap=0.5)
    points = [(-1, -0.3), (1, 0.3), (0.6, 2.6), (-0.6, -2.6)]
    polyhedron = conicsvm.SemiSupervisedPolyhedralClassifier(C=10, inside=1)
    yield "Polyhedron, 4 labels", polyhedron, labelled_only_near(*stripe, points)
    points = [(0, 0), (1, 0.5), (0.2, 0.9), (-2.6, 0), (2.6, 2.6), (2.2, -2.6), (-2, 2.6)]
    sphere = conicsvm.SemiSupervisedSphericalClassifier(C=10, inside=1)
    yield "Sphere, 7 labels", sphere, labelled_only_near(*around(disc, gap=0.45), points)


def draw(panels, path):
    panels = list(panels)
    rows = len(panels) // 3
    figure = Figure(figsize=(9.6, 3.3 * rows), layout="constrained")
    for ax, (title, estimator, (X, y)) in zip(figure.subplots(rows, 3).flat, panels, strict=True):
        conicsvm.RegionsDisplay.from_estimator(estimator.fit(X, y), X, y, ax=ax)
        ax.get_legend().remove()
        ax.set(title=title, xticks=[], yticks=[])
    figure.savefig(path, dpi=90)
    print(f"Wrote {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    draw(margin_versions(), folder / "gallery_margin.png")
    draw(printed_models(), folder / "gallery_printed.png")
    draw(further_models(), folder / "gallery_further.png")
    draw(semisupervised_models(), folder / "gallery_semisupervised.png")
