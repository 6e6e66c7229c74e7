"""A test suite with which any backend proves itself: `check_backend(MyBackend())`."""

from dataclasses import dataclass

import numpy as np

from .backend import Backend
from .cones import Cones
from .modelling.assembler import Assembler
from .program import ConeProgram, Program
from .registry import get_backend
from .solution import Status
from .solver import solve


@dataclass(frozen=True)
class Case:
    """A small program with a known status and, if it has one, optimum."""

    name: str
    program: Program
    optimum: float = np.nan
    status: Status = Status.OPTIMAL


def check_backend(backend: str | Backend) -> list[str]:
    """Solve every case whose cones the backend declares, and return the names of those cases.

    Raises AssertionError, listing each case that the checker or the known answer rejects.
    """
    backend = get_backend(backend)
    ran, faults = [], []
    for case in cases():
        if not _suits(backend, case.program):
            continue
        before = case.program.b.copy(), case.program.c.copy(), case.program.A.data.copy()
        result = solve(case.program, backend)
        ran.append(case.name)
        if result.status != case.status:
            faults.append(f"{case.name}: {result.status}, not {case.status}. {result.reason}")
        elif abs(result.objective - case.optimum) > 1e-5 * max(1, abs(case.optimum)):
            faults.append(f"{case.name}: objective {result.objective}, not {case.optimum}.")
        after = case.program.b, case.program.c, case.program.A.data
        if not all(map(np.array_equal, before, after)):
            faults.append(f"{case.name}: the backend changed its input.")
    if "max_iter" in backend.capabilities:
        ran.append("iteration limit")
        result = solve(_textbook_lp(), backend, max_iter=1, tol=1e-10)
        if result.iterations > 1:
            faults.append(f"iteration limit: ran {result.iterations} iterations, not 1.")
    if faults:
        raise AssertionError("\n".join([f"The backend {backend.name} does not conform.", *faults]))
    return ran


def cases() -> list[Case]:
    """The programs, each aimed at a mistake that adapters make."""
    root, eye = np.sqrt(2.0), np.eye(2)
    disc = [[0, 0], [-1, 0], [0, -1]]
    # The least eigenvalue of the 3 × 3 second-difference matrix; the side tells the two orders of
    # a packed triangle apart.
    second_difference, identity = [2, -root, 0, 2, -root, 2], np.c_[[1, 0, 0, 1, 0, 1]]
    infeasible, unbounded = Status.INFEASIBLE, Status.UNBOUNDED
    return [
        Case("linear", _textbook_lp(), -36.0),
        Case("equalities only", ConeProgram([[1, 1], [1, -1]], [3, 1], [1, 2], Cones(zero=2)), 4.0),
        Case(
            "repeated equality",
            ConeProgram([[1, 1], [1, 1], *-eye], [1, 1, 0, 0], [2, 3], Cones(2, 2)),
            2.0,
        ),
        Case(
            "empty row and column",
            ConeProgram([[0, 0], [-1, 0]], [0, -2], [1, 0], Cones(1, 1)),
            2.0,
        ),
        Case("no rows", ConeProgram(np.zeros((0, 2)), [], [-1, -1], Cones(), eye), -1.0),
        Case("no objective", ConeProgram(eye, [1, 1], [0, 0], Cones(nonneg=2)), 0.0),
        Case(
            "quadratic",
            ConeProgram([[-1, -1]], [-2], [0, 0], Cones(nonneg=1), [[2, 1], [1, 2]]),
            3.0,
        ),
        Case(
            "singular quadratic",
            ConeProgram([[1, -1]], [0], [-3, 1], Cones(nonneg=1), np.diag([2, 0])),
            -1.0,
        ),
        Case("second-order", ConeProgram(disc, [1, 0, 0], [3, 4], Cones(soc=(3,))), -5.0),
        Case(
            "small cones",
            ConeProgram([[-1, 0], [0, -1], [-1, 0]], [-1, 0, 0], [1, 1], Cones(soc=(1, 2))),
            2.0,
        ),
        Case(
            "every kind of row",
            ConeProgram([[1, 0], [0, -1], *disc], [3, 0, 5, 0, 0], [0, -1], Cones(1, 1, (3,))),
            -4.0,
        ),
        Case(
            "semidefinite",
            ConeProgram(identity, second_difference, [-1], Cones(psd=(3,))),
            root - 2,
        ),
        Case("sample rows", _svm(price=None), 0.5),
        Case("hinge slacks", _svm(price=0.25), 0.375),
        Case(
            "infeasible rows",
            ConeProgram([[1], [-1]], [0, -1], [1], Cones(nonneg=2)),
            status=infeasible,
        ),
        Case(
            "infeasible equalities",
            ConeProgram([[1], [1]], [0, 1], [1], Cones(zero=2)),
            status=infeasible,
        ),
        Case(
            "infeasible quadratic",
            ConeProgram([[1], [-1]], [0, -1], [0], Cones(nonneg=2), [[1]]),
            status=infeasible,
        ),
        Case(
            "infeasible cone",
            ConeProgram([[-1, 0], *disc], [-2, 1, 0, 0], [0, 1], Cones(0, 1, (3,))),
            status=infeasible,
        ),
        Case(
            "infeasible both ways",
            ConeProgram([[1, 0], [-1, 0]], [0, -1], [0, 1], Cones(nonneg=2)),
            status=infeasible,
        ),
        Case(
            "unbounded rows", ConeProgram(-eye, [0, 0], [-1, 1], Cones(nonneg=2)), status=unbounded
        ),
        Case(
            "unbounded quadratic",
            ConeProgram(-eye, [0, 0], [-1, 0], Cones(nonneg=2), np.diag([0, 1])),
            status=unbounded,
        ),
        Case(
            "unbounded cone", ConeProgram(-eye, [0, 0], [-1, 0], Cones(soc=(2,))), status=unbounded
        ),
    ]


def _suits(backend: Backend, program: Program) -> bool:
    takes_objective = program.P is None or bool({"quadratic", "soc"} & backend.capabilities)
    return takes_objective and program.cones.kinds <= backend.capabilities


def _textbook_lp() -> Program:
    A = [[1, 0], [0, 2], [3, 2], [-1, 0], [0, -1]]
    return ConeProgram(A, [4, 12, 18, 0, 0], [-3, -5], Cones(nonneg=5))


def _svm(price: float | None) -> Program:
    """½w² and the hinges of the points −1 and 1."""
    model = Assembler([[-1.0], [1.0]], scores=1)
    bias = model.variable()
    model.sample_rows([0], [-1], -bias, at_least=1, price=price)
    model.sample_rows([1], [1], bias, at_least=1, price=price)
    model.minimize(squares=model.weights * 0.5**0.5)
    return model.build()
