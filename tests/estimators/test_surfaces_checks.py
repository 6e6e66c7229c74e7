"""scikit-learn's own estimator checks, for every surface's default and its other models."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from conicsvm.estimators import surfaces
from conicsvm.surfaces import HardCone, SurfaceModel

# The checks fit noise, where the optimum may well be trivial.
pytestmark = pytest.mark.filterwarnings("ignore::conicsvm.surfaces.DegenerateSurfaceWarning")


def expected_failures(estimator):
    if hasattr(estimator, "C_unlabelled"):
        return {"check_classifiers_classes": "-1 means unlabelled"}
    return {}


@parametrize_with_checks(
    [getattr(surfaces, name)() for name in dir(surfaces) if name[0].isupper()],
    expected_failed_checks=expected_failures,
)
def test_estimator_check(estimator, check):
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
    if check.func.__name__ in ("check_estimator_sparse_array", "check_estimator_sparse_matrix"):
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
