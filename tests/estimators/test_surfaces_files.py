"""The unions, the hard cone and the binary polyhedron, through a model file."""

import numpy as np
import pytest

import conicsvm
from conicsvm import (
    ConicalClassifier,
    EllipsoidalClassifier,
    MaxMinClassifier,
    PolyhedralClassifier,
)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        EllipsoidalClassifier(),
        PolyhedralClassifier(),
        MaxMinClassifier(),
        ConicalClassifier(formulation="hard"),
        EllipsoidalClassifier(2),
        EllipsoidalClassifier(2, diagonal=True),
        MaxMinClassifier(init="conic"),
        PolyhedralClassifier(1, formulation="binary", feature_price=0.1),
    ],
    ids=repr,
)
def test_a_file_holds_the_model(tmp_path, estimator, classes):
    random, y, path = np.random.default_rng(0), np.arange(15) % classes, tmp_path / "model"
    X = random.normal(size=(15, 2)) + np.array([(0, 0), (9, 0), (0, 9)])[y]
    conicsvm.save(estimator.fit(X, y), path)
    loaded, new = conicsvm.load(path), random.normal(0, 9, size=(50, 2))
    assert np.array_equal(loaded.decision_function(new), estimator.decision_function(new))
    assert loaded.get_params() == estimator.get_params()
    for name in ("bound_", "gap_"):
        assert getattr(loaded, name, None) == getattr(estimator, name, None)
