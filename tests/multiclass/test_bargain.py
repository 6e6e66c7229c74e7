"""The default point against a direct maximisation in SciPy, and its certificate."""

import numpy as np
import pytest
from oracles import bargaining_margins, best_gain
from sklearn.datasets import load_iris, make_blobs
from sklearn.preprocessing import normalize

from conicsvm import Classifier, GeometricMarginSVC, available_backends
from conicsvm.multiclass.widening.certificate import Certificate, is_certified, pareto_error
from conicsvm.multiclass.widening.floor_program import FloorProgram
from conicsvm_backends.native import NativeBackend

BACKENDS = ["auto", *(name for name in ("clarabel", "ecos") if name in available_backends())]
APART = make_blobs(24, 3, centers=4, cluster_std=1.5, random_state=4)
OVERLAPPING = make_blobs(24, 2, centers=3, cluster_std=3.0, random_state=1)


def fit(data, **settings):
    model = GeometricMarginSVC(**settings).fit(*data)
    assert model.status_ == "optimal"
    return model


def log_gains(model):
    return np.log(model.margins_ / model.baseline_margins_)


@pytest.mark.parametrize(
    ("data", "C", "weights"),
    [(APART, np.inf, 1.0), (APART, np.inf, [5, 1, 1, 0.3, 0, 2]), (OVERLAPPING, 1.0, [1, 3, 1])],
)
def test_every_backend_reaches_the_maximum_of_the_weighted_product(data, C, weights):
    base = fit(data, C=C, method="functional")
    start = Classifier(base.coef_, base.intercept_, base.classes_)
    expected = bargaining_margins(start, *data, base.budgets_, weights)
    counted = np.broadcast_to(weights, expected.shape) > 0
    assert (expected > 1.01 * base.margins_).any()
    for backend in BACKENDS:
        model = fit(data, C=C, pair_weights=weights, backend=backend)
        assert model.margins_[counted] == pytest.approx(expected[counted], rel=3e-3)
        assert log_gains(model).min() > -1e-5


def test_only_the_ratios_of_the_weights_matter():
    weights = np.array([5, 1, 1, 0.3, 1, 2])
    small, large = (fit(APART, C=np.inf, pair_weights=weights * size) for size in (1e-6, 1e6))
    assert small.margins_ == pytest.approx(large.margins_, rel=1e-4)


@pytest.mark.parametrize("weight", [1e-8, 1e8])
def test_very_uneven_weights_leave_no_gain(wine, weight):
    model = fit(wine, C=np.inf, pair_weights={(0, 1): weight})
    assert best_gain(Classifier(model.coef_, model.intercept_, model.classes_), *wine) < 1.003


@pytest.mark.parametrize("backend", BACKENDS)
def test_pairs_that_cannot_gain_stay_where_they_are(backend):
    model = fit(([[0], [1], [3], [6]], [0, 1, 2, 2]), C=np.inf, backend=backend)
    assert model.margins_ == pytest.approx([0.5, 1.5, 1.0], rel=1e-3)


def test_a_run_that_creeps_is_finished_at_the_same_point():
    iris = load_iris(return_X_y=True)
    steered, other = (fit(iris, C=100.0, backend=each) for each in ("native", "clarabel"))
    assert steered.margins_ == pytest.approx(other.margins_, rel=1e-2)


def test_the_accuracy_guard_and_an_extension_give_one_point_too(wine):
    for data, settings in [
        (load_iris(return_X_y=True), {"extend": lambda m: m.require_zero(m.coef[:, 3])}),
        ((normalize(wine[0]), wine[1]), {"C": 1.0}),
    ]:
        steered, other = (fit(data, backend=each, **settings) for each in ("native", "clarabel"))
        assert steered.accuracy_guarded_ == ("C" in settings)
        counted = ~steered.indistinct_
        assert steered.margins_[counted] == pytest.approx(other.margins_[counted], rel=1e-2)


class WithoutLogarithms(NativeBackend):
    """A backend whose stepper takes only costs and a gap."""

    name = "plain"
    capabilities = NativeBackend.capabilities - {"logarithms"}

    def stepper(self, program, settings, gap):
        stepper = super().stepper(program, settings, gap)
        step = stepper.step
        stepper.step = lambda c, held_gap: step(c, held_gap)
        return stepper


def test_a_stepper_need_not_take_logarithms():
    plain = fit(APART, C=np.inf, backend=WithoutLogarithms())
    assert plain.margins_ == pytest.approx(fit(APART, C=np.inf).margins_, rel=3e-3)


def test_a_limit_keeps_the_floors():
    whole = fit(APART, C=np.inf, backend="native")
    with pytest.warns(match="limit"):
        model = GeometricMarginSVC(C=np.inf, backend="native", max_iter=whole.n_iter_ - 4)
        model.fit(*APART)
    assert model.status_ == "limit" and log_gains(model).min() > -1e-5


def test_a_certificate_holds_for_every_classifier_and_passes_no_dominated_one(monkeypatch):
    seen, read = [], FloorProgram.certificate

    def record(program, solution):
        seen.append((program, program.measure(solution), read(program, solution)))
        return seen[-1][2]

    monkeypatch.setattr(FloorProgram, "certificate", record)
    fit(OVERLAPPING)
    (program, point, certificate), counted = seen[-1], np.full(3, True)
    for weights in ([1, 30, 1], [0, 0, 1]):
        fit(OVERLAPPING, pair_weights=weights)
    for _, other, _ in seen:
        assert certificate.w @ other.sigma <= certificate.u @ other.norms * (1 + 1e-7)
    assert is_certified(point, program.floors, counted, [certificate])
    assert not is_certified(seen[-1][1], program.floors, counted, [certificate])
    unchecked = Certificate(certificate.w, certificate.u, np.inf)
    assert not is_certified(point, program.floors, counted, [unchecked])


@pytest.mark.parametrize(("classes", "tolerated"), [(3, 3e-4), (30, 1e-3), (31, 465e-5)])
def test_the_gains_are_summed_up_to_thirty_classes_and_averaged_beyond(classes, tolerated):
    ones = np.ones(classes * (classes - 1) // 2)
    u = np.append(1 + tolerated, ones[1:])
    assert pareto_error(ones, u, ones, ones, ones, ones > 0) == pytest.approx(1.0)
    assert pareto_error(np.append(0.0, ones[1:]), u, ones, ones, ones, ones > 0) == np.inf
