"""First iterates: x, y and s, with y and s well inside their cones."""

import numpy as np

from conicsvm.conic import Answer, FactoredProgram
from conicsvm.conic.arrays import Floats

from .newton import NewtonSystem
from .scaling import Layout, Scaling

_LEAST_GAP = 0.05  # nearer to the boundary, the first steps are too short to gain anything


def cold_start(
    program: FactoredProgram, layout: Layout, newton: NewtonSystem
) -> tuple[Floats, Floats, Floats]:
    """The least-squares point, moved inside the cones."""
    identity = layout.identity
    newton.factor(Scaling(layout, identity, identity))
    x, _, moved = newton.solve(np.zeros(program.c.size), program.b)
    _, y, _ = newton.solve(-program.c - program.quadratic_times(x), np.zeros(moved.size))
    s = program.b - moved
    s[layout.zero] = 0.0
    for vector in (s, y):
        depths = layout.depths(vector)
        size = float(np.abs(depths).mean()) if depths.size else 0.0
        vector += (max(-1.5 * depths.min(initial=0.0), size) if size > 1e-12 else 1.0) * identity
    return x, y, s


def warm_start(layout: Layout, near: Answer) -> tuple[Floats, Floats, Floats]:
    """The perfectly centred point with the same s − y as `near`, at a gap that suits its error."""
    assert near.x is not None and near.y is not None and near.s is not None
    sizes = np.abs(near.y[layout.zero.stop :])
    typical = sizes[sizes > 1e-6 * sizes.max()]
    balance = float(np.median(typical)) if typical.size else 1.0
    violations = np.minimum(layout.depths(near.s), 0.0)
    gap = max(_LEAST_GAP, float(np.mean(violations**2)))

    def positive_part(values: Floats) -> Floats:
        larger = (np.abs(values) + np.sqrt(values**2 + 4 * gap)) / 2
        return np.asarray(np.where(values > 0, larger, gap / larger))

    difference = near.s - near.y / balance
    y = balance * layout.apply(positive_part, -difference)
    y[layout.zero] = near.y[layout.zero]
    return near.x, y, layout.apply(positive_part, difference)
