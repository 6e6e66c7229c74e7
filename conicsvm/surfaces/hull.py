"""Theorem 2.2: some polyhedron parts X+ from X− exactly when no sample of X− is in X+'s hull."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats, dense
from ..conic.runtime.memory import require_memory
from ..conic.runtime.progress import working
from ..models.data import LabelledData
from .scales import without_wild_cells
from .shapes import Polyhedra

_WORKING_COPIES = 6  # of X: cleaned, centred, scaled, and the least-squares system
_WITNESS_TOL = 1e-6  # of each column's terms; a sample this near to the hull may have no plane
# A plane also keeps out the samples that lie beyond the hull by this share of its own sample's
# distance. Any nearer ones would leave it too thin a margin.
_LEAST_SHARE = 0.1
_ROUNDING = 1e3 * np.finfo(float).eps  # of a level's terms; a smaller gap proves nothing
_STEPS_PER_SAMPLE = 50  # of the active-set method, which in practice takes far fewer


@dataclass(frozen=True, eq=False, repr=False)
class Separability:
    """Either a `polyhedron` or a witness, each checked on the data as given.

    The polyhedron's level is at most −1 on the inside class and at least 1 on every other sample.
    The witness is the number of a `row` of another class, with `weights` on the rows of X. They are
    0 off the inside class, at least 0 and of sum 1, and weights @ X is X[row].

    Examples
    --------
    >>> polyhedral_separability([[0], [1], [2]], [1, 0, 1], inside=1).weights.round(3)
    array([0.5, 0. , 0.5])
    """

    polyhedron: Polyhedra | None = None
    row: int | None = None
    weights: Floats | None = None

    @property
    def separable(self) -> bool:
        """Whether some polyhedron holds the inside class and no other sample."""
        return self.polyhedron is not None

    def __bool__(self) -> bool:
        return self.separable

    def __repr__(self) -> str:
        if self.polyhedron is not None:
            return f"<Separability: separable by {self.polyhedron.offset.size} planes>"
        count = np.count_nonzero(np.asarray(self.weights))
        return f"<Separability: row {self.row} is a weighted mean of {count} inside rows>"


@working("Testing the hull")
def polyhedral_separability(X: Any, y: ArrayLike, inside: Any) -> Separability:
    """A polyhedron that holds one class and no other sample, or a proof that none does.

    The polyhedron need not have the fewest planes. A witness also rules out every other convex
    surface, such as a sphere, an ellipsoid or a cone. It has at most one inside row more than there
    are features.

    Parameters
    ----------
    X, y
        The samples and their labels.
    inside
        The label of the class to enclose.

    Returns
    -------
    Separability
        The polyhedron or the witness.

    Raises
    ------
    ArithmeticError
        If rounding keeps both from passing their checks.

    Examples
    --------
    >>> int(polyhedral_separability([[0], [1], [2]], [1, 0, 1], inside=1).row)
    1
    """
    data = LabelledData.of(X, y)
    if inside not in (classes := data.classes.tolist()) or len(classes) < 2:
        raise ValueError(
            f"inside={inside!r} must be one of two or more classes, but y has {classes}."
        )
    rows, columns = data.X.shape
    require_memory(
        _WORKING_COPIES * rows * columns,
        f"The hull of {rows:,} × {columns:,} dense values",
        "Use fewer samples or features.",
    )
    X, enclosed = np.asarray(dense(data.X), dtype=float), data.codes == classes.index(inside)
    cleaned = without_wild_cells(X, np.where(enclosed, 1.0, -1.0), np.ones(rows))
    origin = np.median(cleaned[enclosed], axis=0)
    # No change of a column's unit alters the answer, so each takes that of its own values.
    offsets, units = X - origin, np.abs(cleaned - origin).mean(axis=0)
    units = np.where(units > 0, units, np.abs(offsets).max(axis=0))
    units[units == 0] = 1.0
    hull, left = offsets[enclosed], np.flatnonzero(~enclosed)
    # The samples nearest to the middle are the likeliest witnesses, and their planes cut deepest.
    left = left[np.argsort(np.linalg.norm(offsets[left] / units, axis=1), kind="stable")]
    others, planes = offsets[left], []
    while left.size:
        shares, normal = _nearest_mix((hull - others[0]) / units)
        if (plane := _plane(normal / units, hull, others)) is None:
            _require_witness(shares, hull - others[0], units, int(left[0]))
            weights = np.zeros(rows)
            weights[enclosed] = shares
            return Separability(row=int(left[0]), weights=weights)
        planes.append(plane)
        # Its level is at least 1 on the samples that it was placed for, and lower on the rest.
        stays = others @ plane[:-1] + plane[-1] < 1
        left, others = left[stays], others[stays]
    stacked = np.array([planes])
    return Separability(Polyhedra(origin, stacked[..., :-1], stacked[..., -1]))


def _nearest_mix(differences: Floats) -> tuple[Floats, Floats]:
    """Weights of sum 1 that bring the x_i − x to 0 if any do, and else a normal that parts them.

    Both come from the point nearest to 0 in the hull of their directions, which non-negative least
    squares finds exactly. Directions, so that one far sample cannot drown the others.
    """
    from scipy.optimize import nnls  # slow to import, and needed only here

    lengths = np.linalg.norm(differences, axis=1)
    if not lengths.all():
        return np.eye(1, lengths.size, int(lengths.argmin()))[0], differences[lengths.argmin()]
    directions = differences / lengths[:, None]
    system = np.vstack([directions.T, np.ones(lengths.size)])
    target = np.append(np.zeros(differences.shape[1]), 1.0)
    mix = nnls(system, target, maxiter=_STEPS_PER_SAMPLE * lengths.size)[0]
    return mix / lengths / np.sum(mix / lengths), -(mix @ directions)


def _plane(normal: Floats, hull: Floats, others: Floats) -> Floats | None:
    """(w, b) at unit margins between the hull and the others that are well beyond it.

    None if the normal does not part the first of the others from the hull by more than rounding.
    """
    sizes = np.abs(normal) * _ROUNDING
    top = np.max(hull @ normal + np.abs(hull) @ sizes)
    gaps = others @ normal - np.abs(others) @ sizes - top
    if not gaps[0] > 0:
        return None
    half = gaps[gaps >= _LEAST_SHARE * gaps[0]].min() / 2
    return np.asarray(np.append(normal, -top - half) / (half * (1 - _ROUNDING)))


def _require_witness(shares: Floats, differences: Floats, units: Floats, row: int) -> None:
    if (np.abs(shares @ differences) > _WITNESS_TOL * (shares @ np.abs(differences) + units)).any():
        raise ArithmeticError(
            f"Rounding hides whether row {row} is in the hull. Correct any wild cells, and drop "
            "features that nearly repeat others."
        )
