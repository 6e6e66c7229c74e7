"""Which backends "auto" tries, and what it returns when none finishes."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from conicsvm import AllTogether, Assembler, solve
from conicsvm.conic import get_backend
from conicsvm.conic.solving.plan import can_finish
from conicsvm.conic.working_set.rounds import rough_solution


def noisy(samples, features=8, classes=3):
    shape = {"n_informative": 5, "n_redundant": 0, "n_classes": classes}
    return make_classification(samples, features, **shape, flip_y=0.1, random_state=0)


def test_a_fallback_must_fit_in_the_time_left():
    program, clarabel = AllTogether(*noisy(20_000), C=1.0).program, get_backend("clarabel")
    assert can_finish(clarabel, program, np.inf)
    assert not can_finish(clarabel, program, 0.1)


def test_more_iterations_never_give_a_worse_classifier():
    model = AllTogether(*noisy(300), C=100.0)
    objectives = [solve(model, max_iter=limit).objective for limit in range(1, 12)]
    assert (np.diff(objectives) <= 0).all() and objectives[-1] < objectives[0]


@pytest.mark.parametrize("backend", ["native", "clarabel"])
def test_a_limit_keeps_the_estimate_if_that_is_better(backend):
    program = AllTogether(*noisy(6000), C=100.0).program
    estimated = program.objective(program.completed(rough_solution(program)[0].u))
    solution = solve(program, backend, max_iter=1)
    assert solution.status == "limit" and solution.objective <= estimated


def test_a_nu_svm_needs_no_second_backend():
    cp = pytest.importorskip("cvxpy")
    (X, y), nu = noisy(3000, classes=2), 0.8
    model = Assembler(X, 1)
    bias, rho = model.variable(), model.variable()
    for label, sign in enumerate((-1, 1)):
        model.sample_rows(np.flatnonzero(y == label), [sign], sign * bias - rho, price=1 / y.size)
    model.minimize(-nu * rho, squares=model.weights * 0.5**0.5)
    solution = solve(model.build())

    w, b, r = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable()
    loss = cp.mean(cp.pos(r - cp.multiply(2 * y - 1, X @ w + b)))
    oracle = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 - nu * r + loss)).solve(cp.CLARABEL)
    assert solution.status == "optimal" and solution.objective == pytest.approx(oracle, rel=1e-5)
    assert {attempt.backend for attempt in solution.attempts} == {"native"}
