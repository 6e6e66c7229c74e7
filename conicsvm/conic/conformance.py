"""A test suite with which any backend proves itself: `check_backend(MyBackend())`."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from .backend import Backend, SweepingBackend
from .binary import BinaryProgram
from .cones import Cones
from .modelling.assembler import Assembler
from .program import ConeProgram, Program
from .registry import get_backend
from .solution import Status
from .solver import solve

_TEXTBOOK_LP = [[1, 0], [0, 2], [3, 2], *-np.eye(2)], [4, 12, 18, 0, 0], [-3, -5], Cones(nonneg=5)
_OPTIMUM_TOL = 1e-5  # ten times the default `tol`, which bounds residuals and not the error


class Case(NamedTuple):
    """A small program with a known status and, if it has one, optimum."""

    name: str
    program: Program
    optimum: float = np.nan
    status: Status = Status.OPTIMAL


def check_backend(backend: str | Backend) -> list[str]:
    """Run the conformance suite: every case whose cones the backend declares.

    Parameters
    ----------
    backend
        A name or a backend object.

    Returns
    -------
    list of str
        The names of those cases.

    Raises
    ------
    AssertionError
        Listing each case that the checker or the known answer rejects.

    Examples
    --------
    >>> len(check_backend("clarabel")) > 10
    True
    """
    backend = get_backend(backend)
    ran, faults = [], []
    for case in cases():
        if not _suits(backend, case.program):
            continue
        before = case.program.b.copy(), case.program.c.copy(), case.program.A.data.copy()
        result = solve(case.program, backend)
        ran.append(case.name)
        if case.status != Status.OPTIMAL and "no_certificates" in backend.capabilities:
            if result.status.verified and result.status != case.status:
                faults.append(f"{case.name}: {result.status}, not {case.status}.")
        elif result.status != case.status:
            faults.append(f"{case.name}: {result.status}, not {case.status}. {result.reason}")
        elif abs(result.objective - case.optimum) > _OPTIMUM_TOL * max(1, abs(case.optimum)):
            faults.append(f"{case.name}: objective {result.objective}, not {case.optimum}.")
        after = case.program.b, case.program.c, case.program.A.data
        if not all(map(np.array_equal, before, after, strict=True)):
            faults.append(f"{case.name}: the backend changed its input.")
    if "max_iter" in backend.capabilities:
        ran.append("iteration limit")
        program = _svm(1.0) if isinstance(backend, SweepingBackend) else ConeProgram(*_TEXTBOOK_LP)
        result = solve(program, backend, max_iter=1, tol=1e-10)
        if result.iterations > 1:
            faults.append(f"iteration limit: ran {result.iterations} iterations, not 1.")
    if "binary" in backend.capabilities:
        ran.append("binaries")
        # Two items of size 2 for a room of 3, the rest worth 1 a unit: −6, where halves give −7.
        knapsack = ConeProgram([[2, 2, 1], [0, 0, -1]], [3, 0], [-5, -4, -1], Cones(nonneg=2))
        best = solve(BinaryProgram(knapsack, [0, 1]), backend)
        if best.status != Status.OPTIMAL or abs(best.objective + 6) > _OPTIMUM_TOL:
            faults.append(f"binaries: {best.status} at {best.objective}, not -6. {best.reason}")
    if faults:
        raise AssertionError("\n".join([f"The backend {backend.name} does not conform.", *faults]))
    return ran


def cases() -> list[Case]:
    """The programs, each aimed at a mistake that adapters make."""
    root, eye = np.sqrt(2.0), np.eye(2)
    disc, held = [[0, 0], [-1, 0], [0, -1]], [[1, 0], [0, -1]]
    # The least eigenvalue of the 3 × 3 second-difference matrix; the side tells the two orders of
    # a packed triangle apart.
    second_difference, identity = [2, -root, 0, 2, -root, 2], np.c_[[1, 0, 0, 1, 0, 1]]
    # Cones of three rows: a variable in the first row, in the last, and in all but the second.
    first, last, ends = np.c_[[-1, 0, 0]], np.c_[[0, 0, -1]], [[-1, 0], [0, 0], [0, -1]]
    exp, power = Cones(exp=1), Cones(power=(0.25,))
    every_cone = (
        block_diag([[1]], disc, identity, first, last, last, last),
        np.r_[1, 1, 0, 0, second_difference, 0, 2, 3, 1, 1, 0, 16, 1, 0, 1, 9, 0],
        [-1, 3, 4, -1, -1, 1, -1, 1],
        Cones(0, 1, (3,), (3,), 2, (0.25, 0.5)),
    )
    # Each line holds A, b, c, the cones and perhaps P, after the optimum if there is one.
    optimal: dict[str, tuple[Any, ...]] = {
        "linear": (-36, *_TEXTBOOK_LP),
        "equalities only": (4, [[1, 1], [1, -1]], [3, 1], [1, 2], Cones(zero=2)),
        "repeated equality": (2, [[1, 1], [1, 1], *-eye], [1, 1, 0, 0], [2, 3], Cones(2, 2)),
        "empty row and column": (2, [[0, 0], [-1, 0]], [0, -2], [1, 0], Cones(1, 1)),
        "no rows": (-1, np.zeros((0, 2)), [], [-1, -1], Cones(), eye),
        "no objective": (0, eye, [1, 1], [0, 0], Cones(nonneg=2)),
        "quadratic": (3, [[-1, -1]], [-2], [0, 0], Cones(nonneg=1), [[2, 1], [1, 2]]),
        "singular quadratic": (-1, [[1, -1]], [0], [-3, 1], Cones(nonneg=1), np.diag([2, 0])),
        "second-order": (-5, disc, [1, 0, 0], [3, 4], Cones(soc=(3,))),
        "small cones": (2, [[-1, 0], [0, -1], [-1, 0]], [-1, 0, 0], [1, 1], Cones(soc=(1, 2))),
        "every kind of row": (-4, [*held, *disc], [3, 0, 5, 0, 0], [0, -1], Cones(1, 1, (3,))),
        "semidefinite": (root - 2, identity, second_difference, [-1], Cones(psd=(3,))),
        "exponential": (2 - 2 * np.log(2), ends, [0, 1, 0], [-2, 1], exp),
        "exponential face": (-2, [[1], [0], [0]], [-2, 0, 1], [1], exp),
        "exponential and quadratic": (np.e**2 / 2, last, [1, 1, 0], [0], exp, [[1]]),
        "power": (-2, last, [16, 1, 0], [1], power),
        "every cone": (root - 13 - 2 * np.log(1.5) + np.e, *every_cone),
    }
    infeasible: dict[str, tuple[Any, ...]] = {
        "rows": ([[1], [-1]], [0, -1], [1], Cones(nonneg=2)),
        "equalities": ([[1], [1]], [0, 1], [1], Cones(zero=2)),
        "quadratic": ([[1], [-1]], [0, -1], [0], Cones(nonneg=2), [[1]]),
        "cone": ([[-1, 0], *disc], [-2, 1, 0, 0], [0, 1], Cones(0, 1, (3,))),
        "both ways": ([[1, 0], [-1, 0]], [0, -1], [0, 1], Cones(nonneg=2)),
        "exponential": ([[-1], *first], [-1, 0, 1, 2], [1], Cones(nonneg=1, exp=1)),
        "power": ([[-1], *last], [-3, 16, 1, 0], [1], Cones(nonneg=1, power=(0.25,))),
    }
    unbounded: dict[str, tuple[Any, ...]] = {
        "rows": (-eye, [0, 0], [-1, 1], Cones(nonneg=2)),
        "quadratic": (-eye, [0, 0], [-1, 0], Cones(nonneg=2), np.diag([0, 1])),
        "cone": (-eye, [0, 0], [-1, 0], Cones(soc=(2,))),
        "exponential": (first, [0, 1, 1], [1], exp),
        "power": (-np.eye(3), [0, 0, 0], [1, 1, -3], power),
    }
    found = [Case(name, ConeProgram(*data), value) for name, (value, *data) in optimal.items()]
    found += [Case("sample rows", _svm(price=None), 0.5), Case("hinge slacks", _svm(0.25), 0.375)]
    for status, table in {Status.INFEASIBLE: infeasible, Status.UNBOUNDED: unbounded}.items():
        for name, parts in table.items():
            found.append(Case(f"{status} {name}", ConeProgram(*parts), status=status))
    return found


def _suits(backend: Backend, program: Program) -> bool:
    if isinstance(backend, SweepingBackend):
        return backend.refusal(program) is None
    takes_objective = program.P is None or bool({"quadratic", "soc"} & backend.capabilities)
    return takes_objective and program.cones.kinds <= backend.capabilities


def _svm(price: float | None) -> Program:
    """½w² and the hinges of the points −1 and 1."""
    model = Assembler([[-1.0], [1.0]], scores=1)
    bias = model.variable()
    model.sample_rows([0], [-1], -bias, at_least=1, price=price)
    model.sample_rows([1], [1], bias, at_least=1, price=price)
    model.minimize(squares=model.weights * 0.5**0.5)
    return model.build()
