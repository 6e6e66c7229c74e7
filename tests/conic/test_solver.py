"""Limits, interrupts, threads, and backends that misbehave."""

import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from conicsvm import AllTogether, TooLargeError, imb, maximin, solve
from conicsvm.conic import Answer, Claim, get_backend, solver
from conicsvm.conic.runtime import memory
from conicsvm.conic.solving import fill
from conicsvm_backends.coordinate import CoordinateBackend


class Wrapped:
    """The native backend, with its answers passed through `change`."""

    name, capabilities = "wrapped", get_backend("native").capabilities

    def __init__(self, change):
        self.change = change

    def solve(self, program, settings):
        return self.change(get_backend("native").solve(program, settings))


class Panic(BaseException):
    pass


def throw(error):
    raise error


def noisy(samples, features, classes):
    random = np.random.default_rng(0)
    y = random.integers(classes, size=samples)
    return random.normal(size=(samples, features)) + np.eye(classes, features)[y], y


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda _: throw(ZeroDivisionError()), "failed"),
        (lambda _: throw(Panic()), "failed"),
        (lambda _: None, "failed"),
        (lambda _: Answer(Claim.SOLVED), "failed"),
        (lambda answer: replace(answer, x=answer.x * np.nan), "failed"),
        (lambda answer: replace(answer, y=answer.y[1:]), "failed"),
        (lambda answer: replace(answer, x=answer.x * 0, y=answer.y * 0), "inaccurate"),
        (lambda answer: replace(answer, claim=Claim.INFEASIBLE), "inaccurate"),
        (lambda answer: replace(answer, claim=Claim.UNBOUNDED), "inaccurate"),
    ],
)
def test_a_backend_that_breaks_or_lies_is_found_out(change, status, wine):
    result = solve(AllTogether(*wine), Wrapped(change))
    assert result.status == status
    assert {attempt.backend for attempt in result.attempts} == {"wrapped"}
    assert "another backend" in result.reason
    assert not imb(*wine, backend=Wrapped(change)).status.verified


def test_auto_tries_a_second_backend_and_records_both(monkeypatch, wine):
    choices = [Wrapped(lambda _: throw(Panic("oops"))), get_backend("clarabel")]
    monkeypatch.setattr(solver, "plan", lambda _: choices)
    result = solve(AllTogether(*wine))
    assert result.status == "optimal"
    assert [each.message for each in result.attempts] == ["Panic: oops", "Solved"]


def test_a_solver_is_not_credited_with_polishing(wine):
    X, y = wine
    model = AllTogether((X - X.mean(axis=0)) / X.std(axis=0), y)
    rough = {"backend": "scs", "options": {"eps_abs": 1e-3, "eps_rel": 1e-3}}
    polished, own = solve(model, **rough), solve(model, polish=False, **rough)
    assert (polished.status, polished.polished) == ("optimal", True)
    assert "after polishing" in str(polished)
    assert polished.kkt.gap < 1e-10 and polished.attempts[0].kkt.gap > 1e-6
    assert (own.status, own.polished) == ("inaccurate", False)
    assert own.attempts[0].kkt == polished.attempts[0].kkt
    assert own.kkt in [attempt.kkt for attempt in own.attempts]
    for method in (imb, maximin):
        assert not method(model.data, polish=False, **rough).polished


def test_every_attempt_has_a_report():
    result = imb(*noisy(3000, 5, 3), C=1.0, backend="clarabel")
    assert len(result.attempts) > 2
    assert all(attempt.kkt.dual < 1e-4 for attempt in result.attempts)
    assert result.attempts[-1].kkt == result.kkt


def with_memory(monkeypatch, size):
    for module in (memory, fill):
        monkeypatch.setattr(module, "installed_bytes", lambda: size)
    monkeypatch.setattr(CoordinateBackend, "suits", lambda *_: False)  # it needs no factor


def test_auto_goes_on_when_native_is_too_large(monkeypatch):
    # Each sample has a feature of its own, so w = ±1 on each and a sparse factor has no fill.
    model = AllTogether(sparse.eye_array(1500, format="csr"), np.arange(1500) % 2)
    with_memory(monkeypatch, 5e6)
    with pytest.raises(TooLargeError):
        solve(model, "native", working_set=False)
    result = solve(model, working_set=False)
    assert (result.status, result.backend) == ("optimal", "clarabel")
    assert result.margins[0] == pytest.approx(1500**-0.5)
    assert result.attempts[0].message.startswith("too large")


def test_auto_refuses_when_a_sparse_factor_would_not_fit_either(monkeypatch):
    X = sparse.random_array((1500, 1500), density=0.005, rng=0, format="csr")
    model = AllTogether(X, np.arange(1500) % 2, C=1.0)
    with_memory(monkeypatch, 5e6)
    with pytest.raises(TooLargeError, match="dense factor"):
        solve(model, working_set=False)


def test_an_iteration_limit_returns_the_last_point(backend, wine):
    result = solve(AllTogether(*wine), backend, max_iter=3)
    assert (result.status, result.iterations) == ("limit", 3)
    assert result.classifier.predict(wine[0]).shape == wine[1].shape
    assert not result.kkt.passed


def test_an_iteration_limit_holds_over_all_the_steps(backend, wine):
    limit = solve(AllTogether(*wine), backend).iterations + 5
    result = imb(*wine, backend=backend, max_iter=limit)
    assert result.status == "limit"
    assert result.iterations <= limit
    assert (result.margins > 0.29).all()


@pytest.mark.filterwarnings("ignore:ecos cannot stop at time_limit")
def test_a_time_limit_ends_a_sequence(backend):
    result = imb(*noisy(500, 10, 4), C=1.0, backend=backend, time_limit=1e-6)
    assert result.status == "limit"
    assert len(result.attempts) == 1


def test_a_backend_without_a_clock_says_so(wine):
    pytest.importorskip("ecos")
    with pytest.warns(UserWarning, match="ecos cannot stop at time_limit"):
        solve(AllTogether(*wine), "ecos", time_limit=10)


@pytest.mark.parametrize(
    "setting", [{"tol": 0}, {"time_limit": -1}, {"max_iter": 0}, {"max_iter": 1.5}]
)
def test_bad_settings_are_refused(setting, wine):
    with pytest.raises(ValueError, match=next(iter(setting))):
        solve(AllTogether(*wine), **setting)


def test_nothing_prints_unless_asked(backend, wine, capfd):
    solve(AllTogether(*wine), backend)
    assert capfd.readouterr() == ("", "")
    if backend != "ecos":  # its log sits in C's buffer until the process ends
        solve(AllTogether(*wine), backend, verbose=True)
        assert capfd.readouterr().out


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_ctrl_c_interrupts_a_long_solve(backend):
    X, y = noisy(1500, 12, 6)
    done = threading.Event()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it

    def press():  # again and again, as SCS loses a press during its set-up
        while not done.wait(0.4):
            os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=press)
    with pytest.raises(KeyboardInterrupt):
        try:
            thread.start()
            for _ in range(100):
                imb(X, y, C=1.0, backend=backend, working_set=False)
        finally:
            done.set()
    thread.join()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def objective_on(backend):
    return solve(AllTogether(*noisy(300, 5, 3), C=1.0), backend).objective


@threadpool_limits.wrap(2)
def test_threads_change_neither_results_nor_the_blas_settings(backend):
    expected, pools = objective_on(backend), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(objective_on, [backend] * 8)) == {expected}
    assert threadpool_info() == pools


@pytest.mark.skipif(os.name != "posix", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_gives_the_same_result(backend):
    expected = objective_on(backend)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(objective_on, [backend]).get(timeout=60) == expected


def test_a_result_prints_and_pickles(wine):
    result = pickle.loads(pickle.dumps(solve(AllTogether(*wine))))
    for part in ("optimal", "24.86106", "(0, 1) 0.362065", "compile", "solve", "check"):
        assert part in str(result)
