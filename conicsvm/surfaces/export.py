"""A convex surface model as one program, for other solvers.

A model may solve smaller programs first, for a default price or for its units. So its own program
is found by solving it once, and a point is read by going the same way with that point put in.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conic import Program, Solution, Solver
from ..conic.arrays import Floats


class _Recorder(Solver):
    """Keeps each program with its solution. It gives the solutions of a `script` unsolved."""

    def __init__(self, script: list[Solution] | None = None) -> None:
        super().__init__()
        self.runs: list[tuple[Program, Solution]] = []
        self._script = script or []

    def run(self, program: Program, **settings: Any) -> Solution:  # type: ignore[override]
        is_scripted = len(self.runs) < len(self._script)
        solution = self._script[len(self.runs)] if is_scripted else super().run(program, **settings)
        self.runs.append((program, solution))
        return solution


@dataclass(frozen=True, eq=False)
class Export:
    """The `program` that gave a model's surface, and the `solutions` up to its own.

    The model's objective was `scale` times the program's.
    """

    solve: Callable[[Solver], Any]
    program: Program
    solutions: list[Solution]
    scale: float

    @classmethod
    def of(cls, solve: Callable[[Solver], Any], name: str) -> Export:
        """Raises TypeError unless the surface is the solution of one program."""
        result = solve(recorder := _Recorder())
        own = [place for place, (_, each) in enumerate(recorder.runs) if each.kkt == result.kkt]
        if result.optimum == "local" or not own:
            how = "a sequence of programs" if result.optimum == "local" else "a formula"
            raise TypeError(f"This {name} is solved by {how}, so it has no one program.")
        programs, solutions = zip(*recorder.runs[: own[-1] + 1], strict=True)
        scale = result.objective / solutions[-1].objective if solutions[-1].objective else 1.0
        return cls(solve, programs[-1], list(solutions), scale if 0 < scale < np.inf else 1.0)

    def surface_at(self, x: Floats) -> Any:
        """The surface at any solver's x."""
        *earlier, own = self.solutions
        if x.size < own.x.size:
            raise ValueError(f"x has {x.size} entries, too few for this model's program.")
        return self.solve(_Recorder([*earlier, replace(own, x=x[: own.x.size])])).surface
