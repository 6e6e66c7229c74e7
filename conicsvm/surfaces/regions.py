"""The bounded polytope X0 in which a centre or an apex may move."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conic import Affine, Assembler, Solver, Status
from ..conic.arrays import Floats, Mask
from .errors import IllPosedError, NoSurfaceError
from .hinges import run
from .samples import Samples

_ZERO = 1e-9  # a sum of unit normals this short is rounding error


@dataclass(frozen=True, eq=False)
class Region:
    """The points with normals · x ≤ limits, with equality in the `tight` rows."""

    normals: Floats
    limits: Floats
    tight: Mask

    @classmethod
    def of(cls, region: Any, samples: Samples) -> Region:
        """Read "box" (the data's bounding box), a box (lower, upper), or (A, b) for Ax ≤ b."""
        if isinstance(region, str) and region == "box":
            return cls._box(samples.X.min(axis=0), samples.X.max(axis=0))
        if not isinstance(region, tuple | list) or len(region) != 2:
            raise ValueError(f"A region is 'box', (lower, upper) or (A, b), not {region!r}.")
        if np.ndim(region[0]) < 2:
            return cls._box(*(samples.point(end, "A corner of the box") for end in region))
        A, b = (np.asarray(part, dtype=float) for part in region)
        return cls._polytope(A, b, samples.X.shape[1])

    @classmethod
    def _box(cls, lower: Floats, upper: Floats) -> Region:
        if (lower > upper).any():
            raise ValueError(
                f"The box is empty: lower > upper in column {np.argmax(lower > upper)}."
            )
        identity, wide = np.eye(lower.size), lower < upper
        tight = np.append(~wide, np.zeros(wide.sum(), dtype=bool))
        return cls(np.vstack([identity, -identity[wide]]), np.append(upper, -lower[wide]), tight)

    @classmethod
    def _polytope(cls, A: Floats, b: Floats, size: int) -> Region:
        from scipy.optimize import nnls

        if A.shape != (b.size, size) or b.ndim != 1 or not np.isfinite(A.sum() + b.sum()):
            raise ValueError(f"A polytope needs a finite A of {size} columns, and one b per row.")
        lengths = np.linalg.norm(A, axis=1)
        lengths[lengths == 0] = 1.0
        normals = A / lengths[:, None]
        # It is bounded if the normals span the space and a positive mix of them all is zero.
        shortest_mix = nnls(normals.T, -normals.sum(axis=0))[1]
        if np.linalg.matrix_rank(normals) < size or shortest_mix > _ZERO:
            raise IllPosedError(
                "The polytope Ax ≤ b is unbounded, and a centre or apex that may run to infinity "
                "drives the loss to 0 on any data. Bound it on every side."
            )
        return cls(normals, b / lengths, np.zeros(b.size, dtype=bool))

    def confine(self, model: Assembler, point: Floats, move: Affine, length: float) -> None:
        """Require point + length · move to lie in the region."""
        room = (self.limits - self.normals @ point) / length - self.normals @ move
        model.require_nonneg(room[~self.tight])
        if self.tight.any():
            model.require_zero(room[self.tight])

    def nearest(self, point: Floats, solver: Solver) -> Floats:
        """The point of the region that is nearest to `point`."""
        excess = self.normals @ point - self.limits
        distance = float(np.where(self.tight, np.abs(excess), excess).max())
        if distance <= 0:
            return point
        model = Assembler()
        move = model.variable(point.size)
        self.confine(model, point, move, distance)
        model.minimize(squares=move)
        try:
            return point + distance * run(solver, model).value(move)
        except NoSurfaceError as error:
            if error.outcome.status == Status.INFEASIBLE:
                raise IllPosedError("The polytope Ax ≤ b is empty.") from None
            raise
