"""Checking an answer that came from outside conicsvm."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, largest
from ..epigraph import linear_program
from ..program import ConeProgram, ConicForm, Program
from ..solution import KKTReport
from .optimality import check_solution
from .residuals import DIVERGED, require_tolerance


class HasProgram(Protocol):
    """A model that is one program."""

    @property
    def program(self) -> Program: ...


def check(
    model_or_program: HasProgram | Program | ConicForm,
    x: ArrayLike,
    y: ArrayLike,
    s: ArrayLike | None = None,
    tol: float = 1e-6,
) -> KKTReport:
    """The KKT report on any solver's optimum for the (A, b, c, K) that `compile()` gives.

    `compile()` turns a quadratic objective into one more variable and one more cone. A point
    without them, from a solver that was given P, is checked on the quadratic program.

    Parameters
    ----------
    model_or_program
        A model, a program, or that tuple itself.
    x, y, s
        The point, with Ax + s = b and Aᵀy + c = 0. By default s is the point of K that is nearest
        to b − Ax. A point that holds NaN or infinity fails, with infinite residuals.
    tol
        The largest relative residual that passes.
    """
    require_tolerance(tol)
    posed, x = _program_of(model_or_program), _vector("x", x)
    program = posed if posed.P is not None and x.size == posed.c.size else linear_program(posed)
    y, slack = _vector("y", y), None if s is None else _vector("s", s)
    _require_sizes(program, x, y, slack)
    if not all(largest(vector) < DIVERGED for vector in (x, y, slack) if vector is not None):
        return KKTReport.rejected(tol)
    if slack is None:
        slack = program.cones.project(program.b - program.times(x))
    return check_solution(program, x, y, slack, tol)


def _program_of(given: object) -> Program:
    if isinstance(given, tuple) and len(given) == len(ConicForm._fields):
        return ConeProgram(*given)
    if hasattr(given, "binaries"):  # its `program` is another problem, without them
        raise TypeError("No KKT report covers binaries. Check the program's `relaxation`.")
    program = given if isinstance(given, Program) else getattr(given, "program", None)
    if not isinstance(program, Program):
        raise TypeError(
            f"check takes a model, a program or an (A, b, c, K), not a {type(given).__name__}."
        )
    return program


def _vector(name: str, values: ArrayLike) -> Floats:
    """A list, a vector or a single column, as a vector."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        held = "None" if values is None else f"of the type {array.dtype}"
        raise TypeError(f"{name} must hold real numbers, but it is {held}.")
    if array.squeeze().ndim > 1:
        raise ValueError(f"{name} must be a vector, but its shape is {array.shape}.")
    return array.astype(float).ravel()


def _require_sizes(program: Program, x: Floats, y: Floats, s: Floats | None) -> None:
    rows, zero = program.b.size, program.cones.zero
    if x.size != program.c.size:
        raise ValueError(f"x has {x.size} entries, but A has {program.c.size} columns.")
    for name, vector in {"y": y, "s": s}.items():
        if vector is not None and vector.size != rows:
            hint = f" Its {zero} equalities come first." if vector.size == rows - zero else ""
            raise ValueError(f"{name} has {vector.size} entries, but A has {rows} rows.{hint}")
