"""First iterates: x, y and s, with y and s well inside their cones."""

import numpy as np

from conicsvm.conic import Answer, FactoredProgram
from conicsvm.conic.arrays import Floats

from .newton import NewtonSystem
from .scaling import ProductCone, Scaling

_LEAST_GAP = 0.05  # nearer to the boundary, the first steps are too short to gain anything
_PAST_BOUNDARY = 1.5  # Mehrotra's shift, in units of the worst violation
_ZERO_DEPTH = 1e-12  # a vector this small is rounding error, and gives no scale
_INACTIVE = 1e-6  # multipliers below this share of the largest say nothing of their typical size


def cold_start(
    program: FactoredProgram, cone: ProductCone, newton: NewtonSystem
) -> tuple[Floats, Floats, Floats]:
    """The least-squares point, A_dx inside the cones."""
    identity = cone.identity
    newton.factor(Scaling(cone, identity, identity))
    x, _, A_dx = newton.solve(np.zeros(program.c.size), program.b)
    _, y, _ = newton.solve(-program.c - program.quadratic_times(x), np.zeros(A_dx.size))
    s = program.b - A_dx
    s[cone.zero] = 0.0
    for vector in (s, y):
        depths = cone.depths(vector)
        size = float(np.abs(depths).mean()) if depths.size else 0.0
        vector += (
            max(-_PAST_BOUNDARY * depths.min(initial=0.0), size) if size > _ZERO_DEPTH else 1.0
        ) * identity
    return x, y, s


def warm_start(cone: ProductCone, near: Answer) -> tuple[Floats, Floats, Floats]:
    """The perfectly centred point with the same s − y as `near`, at a gap that suits its error."""
    assert near.x is not None and near.y is not None and near.s is not None
    sizes = np.abs(near.y[cone.zero.stop :])
    typical = sizes[sizes > _INACTIVE * sizes.max()]
    balance = float(np.median(typical)) if typical.size else 1.0
    violations = np.minimum(cone.depths(near.s), 0.0)
    gap = max(_LEAST_GAP, float(np.mean(violations**2)))

    def positive_part(values: Floats) -> Floats:
        larger = (np.abs(values) + np.sqrt(values**2 + 4 * gap)) / 2
        return np.asarray(np.where(values > 0, larger, gap / larger))

    difference = near.s - near.y / balance
    y = balance * cone.apply(positive_part, -difference)
    y[cone.zero] = near.y[cone.zero]
    return near.x, y, cone.apply(positive_part, difference)
