"""What a solve returns: a status of our own, the point, and how it was reached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Floats, Indices
from .constraint import Constraint
from .modelling.affine import Affine


class Status(StrEnum):
    """The checker's verdict. Each member equals its name in lower case.

    Examples
    --------
    >>> Status.OPTIMAL == "optimal", Status.LIMIT.verified
    (True, False)
    """

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    INACCURATE = "inaccurate"
    LIMIT = "limit"
    FAILED = "failed"

    @property
    def verified(self) -> bool:
        """Whether the checker confirmed an optimum or a certificate."""
        return self in (Status.OPTIMAL, Status.INFEASIBLE, Status.UNBOUNDED)


@dataclass(frozen=True)
class KKTReport:
    """Relative residuals, each the worst over its rows, columns or cones.

    For a solution, `primal` measures Ax + s − b, `dual` Px + Aᵀy + c, `gap` the difference of the
    two objectives, and `cone` the distance of s and y from their cones. For a certificate of
    infeasibility, `dual` measures Aᵀy; for a ray, `primal` measures how far −Ax is from K and
    `dual` measures Px. `bound` is the dual objective, less what its residual is worth at x: a
    lower bound on the optimum if `dual` and `cone` pass.
    """

    primal: float
    dual: float
    gap: float
    cone: float
    tol: float
    bound: float = -np.inf

    @classmethod
    def rejected(cls, tol: float) -> KKTReport:
        """The report on an answer that has nothing to check."""
        return cls(np.inf, np.inf, np.inf, np.inf, tol)

    @property
    def residuals(self) -> dict[str, float]:
        """The four residuals, by name."""
        return {"primal": self.primal, "dual": self.dual, "gap": self.gap, "cone": self.cone}

    @property
    def worst(self) -> float:
        """The largest residual."""
        residuals = list(self.residuals.values())
        return float(np.inf if np.isnan(residuals).any() else max(residuals))

    @property
    def passed(self) -> bool:
        """Whether every residual is within the tolerance."""
        return self.worst <= self.tol

    def proves_at_least(self, value: float) -> bool:
        """Whether the dual side alone shows that the optimum is at least `value`."""
        return self.dual <= self.tol and self.cone <= self.tol and self.bound >= value

    def __str__(self) -> str:
        return (
            f"primal {self.primal:.1e}, dual {self.dual:.1e}, gap {self.gap:.1e}, "
            f"cone {self.cone:.1e} ({'within' if self.passed else 'beyond'} {self.tol:g})"
        )


@dataclass(frozen=True)
class Attempt:
    """One call of a backend: the rows it was given, and its status in its own words.

    `kkt` is the report on the solver's own answer: on the whole program, or on the rows that it
    was given if the working set then grew. `polished` says that a polished answer replaced it.
    `claim` is why the solver said it stopped. `rows` and `variables` are the size of what it was
    given, out of the program's `whole_rows` and `whole_variables`.
    """

    backend: str
    message: str
    rows: int
    iterations: int
    seconds: float
    kkt: KKTReport
    polished: bool = False
    claim: str = "failed"
    variables: int = 0
    whole_rows: int = 0
    whole_variables: int = 0


@dataclass(frozen=True)
class Timings:
    """Seconds spent building programs, solving them (choosing rows included) and checking."""

    compile: float = 0.0
    solve: float = 0.0
    check: float = 0.0

    @property
    def total(self) -> float:
        """The sum of the three."""
        return self.compile + self.solve + self.check

    def __str__(self) -> str:
        return ", ".join(f"{name} {1e3 * seconds:.1f} ms" for name, seconds in vars(self).items())


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Outcome:
    """What every result has.

    Attributes
    ----------
    status, kkt
        The checker's verdict, and the residuals that it rests on.
    objective
        The model's own objective.
    reason
        Why the status is not "optimal", and what to try.
    attempts, timings
        Each call of a backend, and the seconds to compile, solve and check.
    """

    status: Status
    objective: float
    kkt: KKTReport
    reason: str = ""
    attempts: tuple[Attempt, ...] = ()
    timings: Timings = field(default_factory=Timings)

    @property
    def backend(self) -> str:
        """The backend of the last attempt."""
        return self.attempts[-1].backend if self.attempts else "none"

    @property
    def solver_status(self) -> str:
        """The last attempt's status in the solver's own words."""
        return self.attempts[-1].message if self.attempts else "not run"

    @property
    def iterations(self) -> int:
        """The solver iterations of all attempts."""
        return sum(attempt.iterations for attempt in self.attempts)

    @property
    def polished(self) -> bool:
        """Whether the result rests on a polished answer, and not on the solver's own alone."""
        return any(attempt.polished for attempt in self.attempts)

    def _report(self) -> dict[str, str]:
        return {
            "status": f"{self.status}{'' if self.status.verified else ' (unverified)'}",
            "reason": self.reason,
            "objective": f"{self.objective:.9g}",
            "backend": f"{self.backend}: {self.solver_status}, {self.iterations} iterations",
            "KKT": f"{self.kkt}{', after polishing' if self.polished else ''}",
            "time": str(self.timings),
        }

    def __str__(self) -> str:
        return "\n".join(f"{name:<10} {text}" for name, text in self._report().items() if text)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.status}, objective {self.objective:.9g}>"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Solution(Outcome):
    """The result for a bare program.

    If it is infeasible, y is the certificate, with bᵀy = −1; if it is unbounded, x is the ray,
    with cᵀx = −1. Vectors that the solver did not give are NaN.
    """

    x: Floats
    y: Floats
    s: Floats
    first_rows: Mapping[Constraint, int | Indices] = field(default_factory=dict)
    sparsify: Callable[[], Floats] | None = None

    @cached_property
    def sparse_certificate(self) -> Floats:
        """A certificate of infeasibility that involves few rows. Finding it takes another solve."""
        return self.sparsify() if self.sparsify else self.y

    @property
    def conflict(self) -> tuple[Any, ...]:
        """The handles of constraints that cannot all hold; none unless it is infeasible."""
        if self.status != Status.INFEASIBLE:
            return ()
        y = self.sparse_certificate
        return tuple(
            constraint
            for constraint, first in self.first_rows.items()
            if not constraint.is_auxiliary and constraint.read(y, first).any()
        )

    def _report(self) -> dict[str, str]:
        return super()._report() | {"conflict": "; ".join(map(str, self.conflict))}

    def value(self, expression: Affine) -> Floats:
        """An expression of the assembler's variables, at x."""
        return expression.value(self.x)

    def dual(self, constraint: Constraint) -> Floats:
        """A constraint's multipliers y, which lie in its dual cone.

        Adding δ to the constraint's expressions changes the optimum by about −yᵀδ.
        """
        first = self._first_row(constraint)
        return constraint.read(self.y, first)

    def slack(self, constraint: Constraint) -> Floats:
        """A constraint's part of s: the value of its expressions, in its cone."""
        first = self._first_row(constraint)
        return constraint.read(self.s, first)

    def _first_row(self, constraint: Constraint) -> int | Indices:
        if not isinstance(constraint, Constraint):
            raise TypeError(
                f"Give the handle that `require` returned, not a {type(constraint).__name__}."
            )
        if constraint not in self.first_rows:
            raise ValueError("The constraint is not part of the program that was solved.")
        return self.first_rows[constraint]
