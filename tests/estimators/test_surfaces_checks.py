"""scikit-learn's own estimator checks, for every surface and its other models."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from conicsvm.estimators import surfaces
from conicsvm.surfaces import HardCone, SurfaceModel

# The checks fit noise, where the optimum may well be trivial.
pytestmark = pytest.mark.filterwarnings("ignore::conicsvm.surfaces.DegenerateSurfaceWarning")


# One of each class that reads the input: the supervised and the semisupervised.
TAKE_EVERY_CHECK = surfaces.SphericalClassifier, surfaces.TransductiveSVC

# Parts of the checks' names. The other checks are about code that all the surfaces share.
ABOUT_THE_MODEL = "fit2d_1", "one_label", "equivalence_on_dense"
ABOUT_THE_ESTIMATOR = *ABOUT_THE_MODEL, "classifiers_train", "param", "clone", "pickle"


def checks_of(estimator, words):
    """The checks with one of these words in their names, or all for one that takes every check."""
    for _, check in estimator_checks_generator(estimator, mark=None):
        name = check.func.__name__
        if name == "check_classifiers_classes" and hasattr(estimator, "C_unlabelled"):
            continue  # it takes -1 for a class, and here that means unlabelled
        is_own = any(word in name for word in words) and not check.keywords.get("readonly_memmap")
        if is_own or isinstance(estimator, TAKE_EVERY_CHECK):
            yield pytest.param(estimator, check, id=f"{estimator!r}-{name}")


def with_one_start(name):
    kind = getattr(surfaces, name)
    return kind(n_init=1) if "n_init" in kind().get_params() else kind()


ESTIMATORS = [with_one_start(name) for name in dir(surfaces) if name[0].isupper()]
OTHER_MODELS = [
    surfaces.EllipsoidalClassifier(2),
    surfaces.MaxMinClassifier(init="conic", n_init=1),
    surfaces.PolyhedralClassifier(formulation="binary", max_nodes=0, n_init=1),
    surfaces.ConicalClassifier(formulation="hard"),
]


@pytest.mark.parametrize(
    ("estimator", "check"),
    [case for each in ESTIMATORS for case in checks_of(each, ABOUT_THE_ESTIMATOR)],
)
def test_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [case for each in OTHER_MODELS for case in checks_of(each, ABOUT_THE_MODEL)],
)
@pytest.mark.filterwarnings("ignore:.*no search was run")
def test_estimator_check_of_another_model(estimator, check, monkeypatch):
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
