"""Signals, time limits and progress while a compiled solver is busy."""

import io
import os
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from conicsvm import AllTogether, BackendError, ConeProgram, Cones, solve
from conicsvm.conic import Answer, Assembler, Claim, Settings, get_backend
from conicsvm.conic.runtime import progress
from conicsvm_backends import apart, interrupts

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends itself signals")

# With these options each solver runs until it is stopped.
ENDLESS = {
    "clarabel": {"max_step_fraction": 1e-3, "max_iter": 10**5},
    "scs": {"eps_abs": 0.0, "eps_rel": 0.0, "max_iters": 10**5},
    "cvxpy:SCS": {"eps_abs": 0.0, "eps_rel": 0.0, "max_iters": 10**5},
    "cvxpy:OSQP": {"eps_abs": 1e-300, "eps_rel": 1e-300, "max_iter": 10**5},
}


@pytest.fixture
def program():
    A = np.random.default_rng(0).normal(size=(400, 100))
    return ConeProgram(A, np.ones(400), A[:50].sum(axis=0), Cones(nonneg=400))


@pytest.fixture
def send():
    """`send(error, seconds)` sends one signal after a while, whose handler raises the error."""
    numbers = {KeyboardInterrupt: signal.SIGINT, TimeoutError: signal.SIGUSR1}

    def time_out(*_):
        raise TimeoutError

    before = {
        signal.SIGINT: signal.signal(signal.SIGINT, signal.default_int_handler),
        signal.SIGUSR1: signal.signal(signal.SIGUSR1, time_out),
    }
    timers = []

    def schedule(error, seconds):
        timers.append(threading.Timer(seconds, os.kill, (os.getpid(), numbers[error])))
        timers[-1].start()

    yield schedule
    for timer in timers:
        timer.cancel()
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def children(monkeypatch):
    """Make every factorisation count as long, and list the processes that are started."""
    pytest.importorskip("scs")
    for adapter in ("scs", "clarabel"):
        monkeypatch.setattr(f"conicsvm_backends.{adapter}.LONG_FACTORISATION", 0)
    started = []

    class Recorded(subprocess.Popen):
        def __enter__(self):
            started.append(self)
            return self

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


@pytest.mark.parametrize(
    ("name", "error"),
    [*((name, KeyboardInterrupt) for name in ENDLESS), ("clarabel", TimeoutError)],
)
def test_one_signal_ends_a_solve(name, error, program, send):
    backend = get_backend(name)
    with pytest.raises(error):
        send(error, 0.3)
        backend.solve(program, Settings(options=ENDLESS[name]))


def test_ctrl_c_is_not_lost_when_ecos_is_nearly_done(program, send, monkeypatch):
    ecos = pytest.importorskip("ecos")
    own_solve = ecos.solve

    def nearly_done(*args, **options):
        send(KeyboardInterrupt, 0.02)
        result = own_solve(*args, **options)
        time.sleep(0.1)  # on a computer so fast that the press comes after the call
        return result | {"info": result["info"] | {"exitFlag": 10}}  # "close to optimal"

    monkeypatch.setattr(ecos, "solve", nearly_done)
    with pytest.raises(KeyboardInterrupt):
        get_backend("ecos").solve(program, Settings())


@pytest.mark.parametrize("name", ["scs", "cvxpy:SCS"])
def test_ctrl_c_is_not_lost_in_the_set_up_of_scs(name, send, monkeypatch):
    scs = pytest.importorskip("scs")
    set_up, python_handler = scs.SCS.__init__, interrupts._get_handler(signal.SIGINT)

    def pressed_meanwhile(*args, **options):
        assert interrupts._get_handler(signal.SIGINT) == python_handler
        send(KeyboardInterrupt, 0.05)
        set_up(*args, **options)

    monkeypatch.setattr(scs.SCS, "__init__", pressed_meanwhile)
    A = np.random.default_rng(0).normal(size=(500, 1000))
    program = ConeProgram(A, np.ones(500), -A.sum(axis=0), Cones(nonneg=500))
    with pytest.raises(KeyboardInterrupt):
        solve(program, name, options={"linear_solver": "qdldl", "max_iters": 1})
    assert interrupts._get_handler(signal.SIGINT) == python_handler


@pytest.mark.parametrize("name", ["scs", "clarabel"])
def test_a_child_process_gives_the_right_answer(name, children, wine):
    result = solve(AllTogether(*wine), name, time_limit=600)
    assert result.status == "optimal" and result.objective == pytest.approx(24.861066, rel=1e-5)
    assert children and {child.returncode for child in children} == {0}


def test_an_error_in_the_child_is_raised(children, program):
    with pytest.raises(BackendError, match="no_such_option"):
        solve(program, "scs", options={"no_such_option": 1})
    assert children


def test_a_child_that_ignores_the_clock_is_ended_with_a_point(children, program):
    options = {**ENDLESS["scs"], "time_limit_secs": 0.0}
    result = solve(program, "scs", time_limit=0.6, options=options)
    assert result.status == "limit" and np.isfinite(result.x).all()
    assert [child.returncode for child in children] == [-signal.SIGKILL]


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_a_signal_ends_the_child(error, children, program, send):
    with pytest.raises(error):
        send(error, 0.3)
        solve(program, "scs", options=ENDLESS["scs"])
    assert [child.wait() for child in children] == [-signal.SIGKILL]


def test_the_child_ends_with_its_parent_and_reads_no_stdin(children, program, tmp_path):
    solve(program, "scs", max_iter=1)
    assert children[0].stdin is None and children[0].args[-1] == str(os.getpid())
    os.mkfifo(job := tmp_path / "job")  # the child waits for this job for ever
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(["sleep", "60"]) as parent:
        command = [*children[0].args[:-2], job, str(parent.pid)]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | paths)
        try:
            with job.open("wb"):  # this returns once the child has started its watch
                time.sleep(0.2)
                assert child.poll() is None
                parent.kill()
                assert child.wait(30) == 1
        finally:
            parent.kill()
            child.kill()


def test_the_work_of_a_dense_block_is_its_long_side_times_its_short_side_squared(program):
    assert apart.factor_work(program) == 400 * 100**2


def test_the_work_on_sample_rows_is_known_without_expanding_them():
    model = Assembler(np.ones((50, 400)), scores=1)
    model.sample_rows(np.arange(50), [1], at_least=1)
    model.minimize(squares=model.weights)
    program = model.build()
    assert apart.factor_work(program) == 400 * 50**2 and "A" not in vars(program)


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_call_shows_progress_only_on_a_terminal(on_terminal, program, monkeypatch):
    written = threading.Event()

    class Stream(io.StringIO):
        def isatty(self):
            return on_terminal

        def write(self, text):
            written.set()
            return super().write(text)

    def slow(*_):
        written.wait(30 if on_terminal else 0.2)
        return Answer(Claim.FAILED)

    monkeypatch.setattr(sys, "stderr", stream := Stream())
    solve(program, "clarabel")
    assert not stream.getvalue()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    solve(program, SimpleNamespace(name="slow", capabilities={"nonneg"}, solve=slow))
    assert ("Solving with slow" in stream.getvalue()) == on_terminal
