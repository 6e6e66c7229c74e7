"""A fit that predicts one class says why, and has no boundary if w = 0."""

import numpy as np
import pytest
from scipy import sparse

from conicsvm import GeometricMarginSVC, OneClassWarning, TransductiveSVC, boundary_distance
from conicsvm.surfaces import DegenerateSurfaceWarning

# The rare classes repeat rows of the common one, so no classifier gains by telling them apart.
LINE = np.r_[0:20, 0:20, 0:20, 13, 16, 13, 16][:, None].astype(float)
RARE = np.repeat([0, 1, 2], [60, 2, 2])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e6])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 3])
def test_weights_of_0_have_no_boundary(form, kernel, classes):
    X, y = form(LINE), RARE.clip(max=classes - 1)
    with pytest.warns(OneClassWarning, match=r"predicts 0 .* 94% .*class_weight") as caught:
        model = GeometricMarginSVC(kernel=kernel).fit(X, y)
    assert caught[0].filename == __file__ and "larger C" not in str(caught[0].message)
    assert np.isinf(boundary_distance(model, X)).all() and not model.predict(X).any()


def test_a_transductive_plane_of_0_has_no_boundary():
    with pytest.warns(DegenerateSurfaceWarning):
        model = TransductiveSVC().fit(LINE, RARE.clip(max=1))
    assert np.isinf(boundary_distance(model, LINE)).all() and not model.predict(LINE).any()


@pytest.mark.parametrize(("unit", "C", "cause"), [(1e-3, 1, "Scaler"), (1, 1e-6, "larger C")])
def test_weights_that_are_only_too_small_keep_their_boundary(unit, C, cause):
    X, y = unit * np.arange(30.0)[:, None], np.arange(30) >= 20
    with pytest.warns(OneClassWarning, match=cause) as caught:
        model = GeometricMarginSVC(C).fit(X, y)
    assert "class_weight" not in str(caught[0].message)
    assert model.predict(X + 1.01 * model.boundary_distance(X)[:, None]).all()


@pytest.mark.filterwarnings("error")
def test_one_row_of_another_class_is_enough():
    X, y = np.r_[np.linspace(0, 1, 199), 50][:, None], np.arange(200) == 199
    assert GeometricMarginSVC().fit(X, y).score(X, y) == 1
