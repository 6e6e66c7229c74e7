"""Solving in a child process, which can be ended at any moment.

A compiled solver heeds neither the clock nor a signal while it factors a matrix, and on a large
program that takes many seconds.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from scipy import sparse

from conicsvm.conic import Answer, Claim, ConeProgram, FactoredProgram, Program, Settings
from conicsvm.conic.factored.rows import SampleRows

# Multiplications, by `factor_work`. From here a factorisation takes about a second, which is longer
# than Python takes to start.
LONG_FACTORISATION = 5e8
_GRACE_SECONDS = 0.3  # past the time limit, to finish an iteration and hand over the point
_WATCH_SECONDS = 0.1  # between a child's looks at whether its parent still lives


def factor_work(program: Program) -> float:
    """Roughly the multiplications in a factorisation that eliminates rows or columns first."""
    if isinstance(program, FactoredProgram):  # expanding its rows may itself take seconds
        Z, scores = program.rows.gather().Z, program.rows.templates.terms[0].shape[1]
        entries = int(scores * (Z.nnz if sparse.issparse(Z) else np.count_nonzero(Z)))
        return factor_work(program.core) + entries**2 / max(len(program.rows), program.core_size, 1)
    counts = np.diff(program.A.indptr), np.bincount(program.A.indices)
    return min(float(np.square(each, dtype=float).sum()) for each in counts)


def solve_apart(
    solve: Callable[[Program, Settings], Answer], program: Program, settings: Settings
) -> Answer:
    """`solve(program, settings)`, ended at the time limit or by any exception in this process."""
    if settings.time_limit and settings.time_limit < _GRACE_SECONDS:
        return _starting_point(program, settings)
    deadline = time.time() + (settings.time_limit or np.inf)
    with TemporaryDirectory() as folder:
        job_file = Path(folder, "job")
        with job_file.open("wb") as file:
            job = solve, _without_caches(program), settings, deadline
            pickle.dump(job, file, pickle.HIGHEST_PROTOCOL)
        # Not multiprocessing, which reruns the caller's script and is barred in a pool's workers.
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, job_file, str(os.getpid())],
            stdin=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent alone
        ) as child:
            try:
                child.wait(settings.time_limit and deadline - time.time() + _GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                return _starting_point(program, settings)
            finally:
                child.kill()
        if child.returncode:
            return Answer(Claim.FAILED, message=f"its process ended with code {child.returncode}")
        outcome: Answer | Exception = pickle.loads(job_file.read_bytes())
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _without_caches(program: Program) -> Program:
    """The program without its caches, and without the samples that it does not use."""
    if isinstance(program, FactoredProgram):
        return replace(program, rows=SampleRows.of(program.rows.gather()))
    return ConeProgram.unchecked(program.A, program.b, program.c, program.cones, program.P)


def _starting_point(program: Program, settings: Settings) -> Answer:
    point = settings.start
    if not point or point.claim != Claim.SOLVED:
        rows = np.zeros(program.b.size)
        point = Answer(Claim.SOLVED, np.zeros(program.c.size), rows, rows)
    return Answer(Claim.LIMIT, point.x, point.y, point.s, message="no time to factor the matrix")


def _serve(job_file: Path, parent_id: int) -> None:
    """The child's side: replace the job in the file with its outcome."""
    threading.Thread(target=_end_with_parent, args=[parent_id], daemon=True).start()
    solve, program, settings, deadline = pickle.loads(job_file.read_bytes())
    if settings.time_limit:
        settings = replace(settings, time_limit=max(deadline - time.time(), 1e-3))
    try:
        outcome = solve(program, settings)
    except Exception as error:  # the parent raises it
        outcome = error
    job_file.write_bytes(pickle.dumps(outcome))


def _end_with_parent(parent_id: int) -> None:
    """It polls, since on Windows a thread that waits on stdin deadlocks the loading of OpenBLAS."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), int(sys.argv[2]))
