"""Seeking an apex at which some cone separates the classes."""

from collections.abc import Callable

import numpy as np

from ..conic import Solver
from ..conic.arrays import Floats
from ..models.coordinates import Coordinates
from .clusters import unit_rows
from .cones import MarginCone
from .descent import Move, Search, Start, descend
from .hinges import HingeProgram, run
from .model import SurfaceResult
from .samples import Samples
from .shapes import Cone

_STIFF = 100.0  # times the default C, at which a margin cone gives up its margin before a sample
_STEP_SHARES = (1.0, 0.25, 0.05)  # of a step, tried until one lowers the objective


def separates(cone: Cone, samples: Samples) -> bool:
    """Whether every sample is strictly on its own side, but for one of X+ at the apex."""
    at_apex = samples.inside & (cone.apex == samples.X).all(axis=1)
    return bool(((samples.signs * cone.level(samples.X) < 0) | at_apex).all())


def pulled_apex(
    samples: Samples,
    solver: Solver,
    apex: Floats,
    allowed: Callable[[Floats], Floats],
    search: Search,
) -> Floats:
    """Where a stiff margin cone takes its apex, until it separates or stops improving.

    Gauss-Newton steps move the apex and the cone together; moving them in turn stalls in many
    dimensions. `allowed` gives the nearest point at which the apex may lie.
    """
    C = _STIFF * samples.price(None)

    def fit_at(point: Floats) -> SurfaceResult[Cone]:
        return MarginCone(samples, apex=allowed(point), C=C).solve_with(solver)

    def step(solver: Solver, last: SurfaceResult[Cone]) -> Move[Cone]:
        move = _linearised_move(samples, solver, last.surface, C)
        for share in _STEP_SHARES:
            if (fit := fit_at(last.surface.apex + share * move)).objective < last.objective:
                return Move(fit, fit, settled=separates(fit.surface, samples))
        return Move(last, last, settled=True)

    return descend([Start(fit_at(apex), step)], solver, search).surface.apex


def _linearised_move(samples: Samples, solver: Solver, cone: Cone, C: float) -> Floats:
    """The apex's move in the margin cone's QP, with f linearised in it."""
    coordinates = Coordinates.rigid(samples.X, cone.apex)
    Z, v, s = coordinates.Z, coordinates.reduce(cone.direction), cone.slope * coordinates.scale
    size = float(np.linalg.norm(v) + s) or 1.0
    lifted = np.column_stack([(v - s * unit_rows(Z)) / size, -Z, np.linalg.norm(Z, axis=1)])
    program = HingeProgram(lifted, intercept=False)
    program.require_nonneg(program.theta[-1])
    program.unit_margin(samples.signs, samples.weights, C * coordinates.scale**2)
    move = run(solver, program).value(program.theta)[: v.size] / size
    return coordinates.restore(move) * coordinates.scale**2
