"""The surface estimators on more than two classes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale

from conicsvm import SphericalClassifier, TransductiveSVC
from conicsvm.conic import Status, solver
from conicsvm.conic.solving import ledger
from conicsvm.estimators import surfaces
from conicsvm.surfaces import IllPosedError

X, y = scale(load_iris().data)[::2], load_iris().target[::2]
NAMES = np.array(["ash", "birch", "cedar"], dtype=object)[y]


@pytest.mark.parametrize("name", ["SphericalClassifier", "PolyhedralClassifier", "TransductiveSVC"])
def test_each_class_is_fitted_against_the_rest(name):
    kind = getattr(surfaces, name)
    hidden = (np.arange(len(y)) % 3 == 0) & hasattr(kind(), "C_unlabelled")
    model = kind().fit(X, np.where(hidden, -1, NAMES))
    parts = [kind().fit(X, np.where(hidden, -1, y == code)) for code in range(3)]
    expected = np.column_stack([part.decision_function(X) for part in parts])
    assert model.classes_.tolist() == ["ash", "birch", "cedar"]
    assert model.decision_function(X) == pytest.approx(expected)
    assert model.estimators_[1].predict(X).tolist() == parts[1].predict(X).tolist()
    assert model.objective_ == pytest.approx(sum(part.objective_ for part in parts))
    assert model.status_ == "optimal" and model.score(X, NAMES) > 0.8


def test_it_agrees_with_scikit_learns_wrapper():
    expected = OneVsRestClassifier(SphericalClassifier()).fit(X, y).decision_function(X)
    assert SphericalClassifier().fit(X, y).decision_function(X) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [SphericalClassifier, TransductiveSVC])
def test_a_class_weight_follows_its_samples_into_every_surface(kind):
    model = kind(class_weight={"birch": 20}).fit(X, NAMES)
    for code, part in enumerate(model.estimators_):
        expected = kind().fit(X, y == code, np.where(y == 1, 20, 1))
        assert part.objective_ == pytest.approx(expected.objective_)
    assert model.class_weight == {"birch": 20}


def test_geometry_belongs_to_one_surface_and_a_new_fit_forgets_the_old():
    with pytest.raises(NotFittedError):
        _ = SphericalClassifier().radius_
    model = SphericalClassifier().fit(X, y == 1).fit(X, y)
    for name in ("radius_", "surface_", "inside_", "C_"):
        with pytest.raises(AttributeError, match=rf"estimators_\[i\]\.{name}"):
            getattr(model, name)
    assert model.estimators_[1].radius_ == pytest.approx(model.fit(X, y == 1).radius_)
    assert not hasattr(model, "estimators_")


def test_the_time_is_shared_and_the_worst_status_is_reported(monkeypatch):
    clock, limits, run = [0.0], [], solver.Solver.run
    statuses = iter([Status.INACCURATE, Status.LIMIT, Status.OPTIMAL])

    def run_in_ten_seconds(self, program):
        limits.append(self._deadline - clock[0])
        solution = run(solver.Solver(), program)
        clock[0] += 10
        return replace(solution, status=next(statuses), reason="Stopped.")

    monkeypatch.setattr(solver.Solver, "run", run_in_ten_seconds)
    monkeypatch.setattr(ledger, "perf_counter", lambda: clock[0])
    with pytest.warns(ConvergenceWarning, match="Class 'birch' against the rest: Stopped."):
        model = SphericalClassifier(time_limit=60).fit(X, NAMES)
    assert limits == [20, 25, 40]
    assert (model.status_, model.kkt_) == ("limit", model.estimators_[1].kkt_)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_mistakes_are_named():
    with pytest.raises(ValueError, match="inside=1 is for two classes"):
        SphericalClassifier(inside=1).fit(X, y)
    with pytest.raises(IllPosedError, match="Class 'ash' against the rest"):
        SphericalClassifier(formulation="S1", C=1e-6).fit(X, NAMES)
    with pytest.raises(ValueError, match="looks like an ID"):
        SphericalClassifier().fit(np.arange(400.0)[:, None], np.arange(400))
