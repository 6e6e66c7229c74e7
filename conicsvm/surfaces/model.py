"""What every surface model is, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from ..conic import ConicForm, Outcome, Program, Solver, conic_form
from ..models.result import ModelResult
from .errors import NoSurfaceError, require_in_range, require_start
from .export import Export
from .samples import Samples
from .shapes import Surface

_RARE = 0.4  # with a larger share of the weight, balancing the classes changes little


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SurfaceResult[Shape: Surface](ModelResult[Shape]):
    """A surface, with the model's objective recomputed from it in the user's units.

    `optimum` is "global" for a convex model and "local" for a sequence of programs, whose `kkt` is
    that of the program that gave the surface. `history` is the objective after each round of the
    best start. `parameters` holds the values that defaults came to, such as C. `caveats` say in
    what way the optimum is degenerate.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> result = solve(MarginSphere(samples, C=2.0))
    >>> result.optimum, result.parameters["C"]
    ('global', 2.0)
    """

    optimum: Literal["global", "local"] = "global"
    parameters: Mapping[str, float] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()

    @classmethod
    def at(
        cls, outcome: Outcome, surface: Shape | None, objective: SupportsFloat, **fields: Any
    ) -> SurfaceResult[Shape]:
        """The result of the one program that gave the surface."""
        value = float(objective)
        return cls.of(outcome, surface, objective=value, history=np.array([value]), **fields)

    @property
    def surface(self) -> Shape:
        """The surface. Raises NoSurfaceError if the solver gave no point."""
        if self.point is None:
            raise no_surface(self)
        return self.point

    def with_caveat(self, caveat: str) -> SurfaceResult[Shape]:
        """The same result with one more caveat."""
        return replace(self, caveats=(*self.caveats, caveat))

    def _report(self) -> dict[str, str]:
        rounds = f", after {len(self.history)} rounds" if self.optimum == "local" else ""
        return super()._report() | {
            "optimum": self.optimum + rounds,
            "warning": " ".join(self.caveats),
        }


def no_surface(outcome: Outcome) -> NoSurfaceError:
    """The error for an outcome that has no point."""
    error = NoSurfaceError(f"There is no surface: the status is {outcome.status}. {outcome.reason}")
    error.outcome = outcome
    return error


@dataclass(frozen=True, eq=False)
class SurfaceModel[Shape: Surface](ABC):
    """A model for `solve`, which gives a `SurfaceResult`.

    Solving one that is unbounded or trivial as posed raises IllPosedError.

    Parameters
    ----------
    samples
        The samples to separate.
    start
        A surface of the model's kind, or a result that holds one. In a convex model it can only
        save time, and in a local search it is the first start. Polyhedra must have the model's
        numbers of planes. A moving apex or centre begins at the start's, moved into its region.
        `SphereS2`, `MinimumVolumeEllipsoid` and the printed spheres with a fixed centre ignore it.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> A, b, c, K = MarginSphere(samples).compile()
    """

    samples: Samples
    start: Shape | SurfaceResult[Shape] | None = field(default=None, kw_only=True)

    kind: ClassVar[type]
    takes_unlabelled: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_in_range(**vars(self))
        if self._start is not None:
            require_start(self._start, self.kind, self.samples.X.shape[1])

    @property
    def _start(self) -> Shape | None:
        return self.start.surface if isinstance(self.start, SurfaceResult) else self.start

    @cached_property
    def _export(self) -> Export:
        return Export.of(self.solve_with, type(self).__name__)

    @property
    def program(self) -> Program:
        """The program of a convex model. Finding it takes one solve; any other raises TypeError."""
        return self._export.program

    @property
    def objective_scale(self) -> float:
        """The factor from the program's objective to the model's."""
        return self._export.scale

    def compile(self) -> ConicForm:
        """The plain sparse (A, b, c, K) of `program`."""
        return conic_form(self.program)

    def decode(self, x: ArrayLike) -> Shape:
        """The surface, from any solver's x for the compiled program."""
        surface: Shape = self._export.surface_at(np.asarray(x, dtype=float).ravel())
        return surface

    @abstractmethod
    def _solve(self, solver: Solver) -> SurfaceResult[Shape]: ...

    def solve_with(self, solver: Solver) -> SurfaceResult[Shape]:
        """Solve the model; see `solve`."""
        samples = self.samples
        if samples.unlabelled.any() and not self.takes_unlabelled:
            raise ValueError(f"{type(self).__name__} is supervised, but some signs are 0.")
        try:
            result = self._solve(solver)
        except NoSurfaceError as error:
            return SurfaceResult.at(error.outcome, None, np.nan)
        if result.caveats or not result.status.verified:
            return result
        enclosed = result.surface.level(samples.X) <= 0
        if enclosed.any() and not enclosed.all():
            return result
        side, missed = (
            ("inside", samples.outside) if enclosed.any() else ("outside", samples.inside)
        )
        share = samples.count(missed) / samples.count(~samples.unlabelled)
        # Where a constant is a convex model's optimum, it is so at every C.
        advice = (
            f"The class that is given up has {share:.0%} of the weight, and if it lies among the "
            "other no C can help. Try balanced class or sample weights, a larger C, the other class"
            if share < _RARE
            else "Try a larger C, the other class"
        )
        return result.with_caveat(
            f"The optimum is trivial: every sample lies {side} the surface. {advice} inside or "
            "another kind of surface."
        )
