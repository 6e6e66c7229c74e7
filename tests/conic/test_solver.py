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
from threadpoolctl import threadpool_info

from conicsvm import AllTogether, imb, solve
from conicsvm.conic import Answer, Claim, get_backend, solver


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
    monkeypatch.setattr(solver, "automatic_choices", lambda _: choices)
    result = solve(AllTogether(*wine))
    assert result.status == "optimal"
    assert [each.message for each in result.attempts] == ["Panic: oops", "Solved"]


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
