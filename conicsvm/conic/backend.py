"""The contract between conicsvm and a solver."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol, runtime_checkable

from .arrays import Floats, Indices
from .factored.metric import Quadratic
from .factored.program import FactoredProgram
from .program import Program


class Claim(StrEnum):
    """Why a solver says it stopped. The checker decides what the answer is worth."""

    SOLVED = "solved"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    STALLED = "stalled"
    LIMIT = "limit"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver returned.

    x, y and s satisfy Px + Aᵀy + c = 0 and Ax + s = b as well as the solver managed. If the claim
    is `INFEASIBLE`, y is the certificate; if it is `UNBOUNDED`, x is the ray; either may have any
    length, and the other vectors are ignored. `message` is the status in the solver's own words.
    `bound` is a search's lower bound on the optimum; see `BranchingBackend`.
    """

    claim: Claim
    x: Floats | None = None
    y: Floats | None = None
    s: Floats | None = None
    iterations: int = 0
    message: str = ""
    bound: float = float("-inf")

    @staticmethod
    def of_error(error: BaseException) -> Answer:
        """The answer of a solver that raised this error."""
        return Answer(Claim.FAILED, message=f"{type(error).__name__}: {error}")

    @property
    def gap(self) -> float:
        """sᵀy."""
        assert self.s is not None and self.y is not None
        return float(self.s @ self.y)

    def converted(self, change: Callable[..., tuple[Floats, Floats, Floats]]) -> Answer:
        """The answer with (x, y, s) in other units."""
        if self.x is None:
            return self
        x, y, s = change(self.x, self.y, self.s)
        return replace(self, x=x, y=y, s=s)


@dataclass(frozen=True, eq=False)
class Aim:
    """An `objective`, and the duality `gap` to which to solve it before asking for the next.

    `error` is its distance from the final objective over the tolerance, so up to 1 it is that one.
    """

    objective: Quadratic
    gap: float
    error: float


class MovingObjective(Protocol):
    """A quadratic objective that follows the iterate of a `SweepingBackend`."""

    aim: Aim

    def update(self, gram: Floats, others: Floats) -> None:
        """Set `aim` for an iterate, from the inner products of W's rows and the other variables."""
        ...


@dataclass(frozen=True, eq=False)
class Settings:
    """What one call asks of a solver.

    `accuracy` is the relative accuracy to aim for. `options` are the solver's own settings, which
    override the rest. `start` is a nearby answer, which a solver may ignore. With
    `is_literal`, as in a comparison on equal input, the solver's tolerances are `accuracy` itself.
    `patience` gives another backend's `cost` if so many sample rows bind, so a solver may give up.
    `steering` replaces the objective of the core variables.
    """

    accuracy: float = 1e-8
    time_limit: float | None = None
    max_iter: int | None = None
    verbose: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    start: Answer | None = None
    is_literal: bool = False
    patience: Callable[[int], float] | None = None
    steering: MovingObjective | None = None

    def tolerance(self, factor: float) -> float:
        """The tolerance for a solver that reaches `accuracy` when asked for `factor` times that."""
        return self.accuracy * (1.0 if self.is_literal else factor)

    def iterations(self, default: int) -> int:
        """`max_iter`, or else the default, as a number that a compiled solver can hold."""
        return min(self.max_iter or default, 2**31 - 1)


class Backend(Protocol):
    """A cone solver.

    `capabilities` holds the cones that it takes, named as the fields of `Cones`, "quadratic" if it
    takes P, "time_limit" and "max_iter" if it honours them, and "factored" if it works on sample
    rows without expanding them. With "no_certificates" it may claim INFEASIBLE or UNBOUNDED with
    no vector, and is then asked to solve for one. A backend without "quadratic" is handed the
    objective as a second-order cone. One that cannot take every tolerance says what it makes of
    one, by a method `nearest_tolerance(tolerance)`, which gives NaN if it takes none.
    """

    @property
    def name(self) -> str: ...

    @property
    def capabilities(self) -> frozenset[str]: ...

    def solve(self, program: Program, settings: Settings) -> Answer:
        """Solve the program given by `program.A`, `.b`, `.c`, `.cones` and `.P`."""
        ...


class Stepper(Protocol):
    """An interior-point run that its caller drives."""

    @property
    def point(self) -> Answer:
        """The current iterate, with s and y inside their cones."""
        ...

    def step(self, c: Floats, held_gap: float) -> Claim:
        """Step towards the optimum for the costs c, but to no smaller gap than `held_gap`.

        Returns SOLVED in place of a step if the iterate is there already, STALLED if no step can be
        taken, and otherwise LIMIT.
        """
        ...


class LogStepper(Stepper, Protocol):
    """The stepper of a backend that declares the capability "logarithms"."""

    def step(self, c: Floats, held_gap: float, logs: Floats | None = None) -> Claim:
        """As `Stepper.step`, for the objective cᵀx − Σ logs · log s.

        `logs` has an entry for each row, and is positive only on some of the core's inequalities.
        On those, s·y tends to the entry and is no part of the gap, and a start may have y = 0.
        `held_gap` is then positive.
        """
        ...


@runtime_checkable
class StepwiseBackend(Backend, Protocol):
    """A backend that can also be driven one iteration at a time."""

    def stepper(self, program: FactoredProgram, settings: Settings, gap: float) -> Stepper:
        """A run from `settings.start`, in which NaN marks the entries to be chosen.

        They are put on the central path: at the other entries' gap, or else at `gap`.
        """
        ...


@runtime_checkable
class EstimatingBackend(Backend, Protocol):
    """A backend that tells "auto" what to expect of it."""

    def suits(self, program: Program) -> bool:
        """Whether the program has the structure that the backend is made for."""
        ...

    def cost(self, program: Program, binding: int | None = None) -> float:
        """A solve's nominal seconds, if so many sample rows bind.

        They count operations at a typical core's speed. If memory is too small, they are infinite.
        """
        ...


@runtime_checkable
class SweepingBackend(EstimatingBackend, Protocol):
    """A first-order backend for hinge losses, which chooses its own sample rows.

    It measures its residuals as the checker does, and heeds `start`, `patience` and `steering`.
    """

    def refusal(self, program: Program) -> str | None:
        """What the program has that the backend does not take, if anything."""
        ...


@runtime_checkable
class BranchingBackend(Backend, Protocol):
    """A backend that can also hold variables to 0 or 1. It declares the capability "binary"."""

    def search(self, program: Program, binaries: Indices, settings: Settings) -> Answer:
        """The best x found with x[binaries] in {0, 1}, if any, and a `bound` on the optimum.

        `accuracy` is the relative gap to close, and `max_iter` counts nodes.
        The bound leaves out `objective_constant`. There is no y or s, and no certificate.
        """
        ...


def tolerance_taken(backend: Backend, tolerance: float) -> float:
    """The tolerance that the backend's solver gets when asked for this one, or NaN for none."""
    return float(getattr(backend, "nearest_tolerance", float)(tolerance))


class BackendError(ValueError):
    """The backend is unknown, is not installed, lacks a cone, or refuses an option."""


class NotApplicableError(BackendError):
    """The backend lacks a cone, a quadratic objective or the binaries that the program has."""


def is_panic(error: BaseException) -> bool:
    """Whether this is a Rust panic, which is no Exception and has no class to import."""
    return type(error).__name__.startswith("Panic")
