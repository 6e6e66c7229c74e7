"""The smallest ellipsoid around the inside class."""

from dataclasses import dataclass

import numpy as np

from ..conic import Affine, Assembler, Solver
from ..conic.arrays import Floats
from ..conic.runtime.memory import require_memory
from ..models.coordinates import Coordinates
from .errors import IllPosedError
from .hinges import run
from .model import SurfaceModel, SurfaceResult
from .quadric_program import require_room_for_matrix
from .shapes import Quadric


@dataclass(frozen=True, eq=False, kw_only=True)
class MinimumVolumeEllipsoid(SurfaceModel[Quadric]):
    """Minimise −log det A subject to ‖A(x_i − x0)‖ ≤ 1 on X+. The samples of X− play no part.

    A triangular A loses nothing and its determinant is the product of its diagonal, so this is
    one SOCP. If X+ is flat the volume has no minimum; `thickness` is then the semi-axis to use in
    the missing directions.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    thickness
        As above.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(MinimumVolumeEllipsoid(samples)).surface.center.round(2)
    array([0.33, 0.33])
    """

    thickness: float | None = None

    kind = Quadric

    @property
    def objective_scale(self) -> float:
        """The program's objective is a geometric mean, which no factor turns into a logarithm."""
        return 1.0

    def _solve(self, solver: Solver) -> SurfaceResult[Quadric]:
        inside = self.samples.subset(self.samples.inside)
        require_room_for_matrix(inside)
        size = inside.X.shape[1]
        require_memory(4 * size**2, f"An ellipsoid in {size:,} dimensions", "Reduce the dimension.")
        coordinates = Coordinates.whitened(inside.X, inside.centroid())
        side, across = coordinates.Z.shape[1], self._flat_directions(coordinates)

        model = Assembler()
        rows, columns = np.tril_indices(side)
        place = np.zeros((side, side), dtype=int)
        place[rows, columns] = np.arange(rows.size)
        entries, shift = model.variable(rows.size), model.variable(side)
        matrix = entries[place] * np.tri(side)
        # Whitened samples are about √side long, so the variables are of size 1.
        Z = coordinates.Z / np.sqrt(side)
        model.require_norm((matrix[None] * Z[:, None]).sum(-1) + shift, 1.0)
        model.minimize(-_geometric_mean(model, entries[place.diagonal()]))
        solution = run(solver, model)

        A = solution.value(matrix) / np.sqrt(side)
        middle = np.linalg.lstsq(A, -solution.value(shift))[0]
        center = coordinates.origin + middle @ np.asarray(coordinates.backward)
        along = coordinates.restore(A)
        along -= along @ across.T @ across
        # Samples on the surface are to count as inside, whatever the rounding.
        reach = np.linalg.norm((inside.X - center) @ along.T, axis=1).max() * (1 + 1e-12)
        root = np.vstack([along / (reach or 1.0), across / (self.thickness or 1.0)])
        quadric = Quadric(center, root, np.zeros(size), np.zeros(size), -1.0)
        return SurfaceResult.at(solution, quadric, -np.linalg.slogdet(root)[1])

    def _flat_directions(self, coordinates: Coordinates) -> Floats:
        """Orthonormal rows for the directions in which X+ does not vary."""
        rank, size = coordinates.Z.shape[1], coordinates.origin.size
        if rank == 0:
            raise IllPosedError("The inside class is a single point, so it has no ellipsoid.")
        if rank < size and self.thickness is None:
            raise IllPosedError(
                f"The inside class spans only {rank} of {size} dimensions, so its ellipsoids have "
                "no least volume. Give thickness= for the other directions, or drop features."
            )
        return np.asarray(
            np.linalg.qr(np.asarray(coordinates.backward).T, "complete")[0][:, rank:].T
        )


def _geometric_mean(model: Assembler, values: Affine) -> Affine:
    """A variable that is at most the geometric mean of `values`, by a binary tree of cones."""
    mean = model.variable()
    leaves = 1 << max((values.size - 1).bit_length(), 1)
    level = Affine.concatenate([values, mean.broadcast((leaves - values.size,))])
    while level.size > 1:
        left, right = level[0::2], level[1::2]
        level = model.variable(left.size) if left.size > 1 else mean.reshape(1)
        sides = Affine.concatenate([(level * 2.0)[:, None], (left - right)[:, None]], axis=1)
        model.require_norm(sides, left + right)
    return mean
