"""scikit-learn's own estimator checks, for every surface's default and its other models."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from conicsvm.estimators import surfaces
from conicsvm.surfaces import HardCone, SurfaceModel

# The checks fit noise, where the optimum may well be trivial.
pytestmark = pytest.mark.filterwarnings("ignore::conicsvm.surfaces.DegenerateSurfaceWarning")


# One of each class that reads the input: the supervised and the semisupervised.
TAKE_EVERY_INPUT = surfaces.SphericalClassifier, surfaces.TransductiveSVC


def is_about_input(check):
    """Whether the check only repeats a fit on another container or type of array."""
    words = "estimator_sparse", "dtype", "not_an_array", "y_2d", "f_contiguous"
    is_memmap = check.keywords.get("readonly_memmap")
    return is_memmap or any(word in check.func.__name__ for word in words)


def expected_failures(estimator):
    if hasattr(estimator, "C_unlabelled"):
        return {"check_classifiers_classes": "-1 means unlabelled"}
    return {}


@parametrize_with_checks(
    [getattr(surfaces, name)() for name in dir(surfaces) if name[0].isupper()],
    expected_failed_checks=expected_failures,
)
def test_estimator_check(estimator, check):
    if not isinstance(estimator, TAKE_EVERY_INPUT) and is_about_input(check):
        pytest.skip("Slow, and every model is given the same dense array.")
    check(estimator)


@parametrize_with_checks(
    [
        surfaces.EllipsoidalClassifier(2),
        surfaces.MaxMinClassifier(init="conic", n_init=1),
        surfaces.PolyhedralClassifier(formulation="binary", max_nodes=0, n_init=1),
        surfaces.ConicalClassifier(formulation="hard"),
    ]
)
@pytest.mark.filterwarnings("ignore:.*no search was run")
def test_estimator_check_of_another_model(estimator, check, monkeypatch):
    if is_about_input(check):
        pytest.skip("Slow, and every model is given the same dense array.")
    # The hard cone rightly refuses noise, so it sees only samples that have a cone.
    monkeypatch.setattr(
        HardCone,
        "solve_with",
        lambda model, solver: SurfaceModel.solve_with(separable_part(model), solver),
    )
    check(estimator)


def separable_part(model):
    """The model on the samples that are nearer to their own class's centroid."""
    samples = model.samples
    inner, outer = samples.centroid(samples.inside), samples.centroid(samples.outside)
    sides = np.sign((samples.X - (inner + outer) / 2) @ (inner - outer))
    return replace(model, samples=samples.subset(sides == samples.signs))
