"""The units in which a plain program's entries are all as near to 1 as they can be."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from .arrays import Floats, Matrix, largest
from .cones import Cones

_LARGEST_EXPONENT = 300  # a product of three factors stays a finite number
_MOST_SWEEPS = 1000  # a sweep carries a scale one link along a chain of rows
_MILD_EXPONENT = 10  # solvers' own scaling copes with factors up to about a thousand


@dataclass(frozen=True, eq=False)
class Equilibration:
    """Diagonal R and D and a scalar σ that turn A, b, c and P into RAD, Rb, σDc and σDPD.

    They are powers of two, so the change is exact. All the rows of a cone share one factor.
    """

    rows: Floats
    columns: Floats
    objective: float

    @classmethod
    def of(cls, A: Matrix, b: Floats, c: Floats, diagonal: Floats, cones: Cones) -> "Equilibration":
        """The factors that minimise the squared logarithms of the non-zeros.

        This is Curtis and Reid's scaling, extended to b, c and the `diagonal` of P. Unlike sweeps
        that divide by the largest entry, it ends at one program whatever units it starts from.
        """
        sizes = np.concatenate([np.ones(cones.linear, dtype=int), cones.block_sizes])
        # The unknowns are the exponents of the columns, of the cones and of σ.
        column, sigma = np.arange(c.size), c.size + sizes.size
        cone, entries = c.size + np.repeat(np.arange(sizes.size), sizes), A.tocoo()
        exponents = _least_squares(
            sigma + 1,
            (entries.data, [cone[entries.row], entries.col]),
            (b, [cone]),
            (c, [np.full(c.size, sigma), column]),
            (diagonal, [np.full(c.size, sigma), column, column]),
        )
        factors = np.exp2(np.round(exponents).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return cls(factors[cone], factors[column], float(factors[sigma]))

    @property
    def is_mild(self) -> bool:
        """Whether the program was well scaled as it stood."""
        factors = np.concatenate([self.rows, self.columns, [self.objective]])
        return largest(np.log2(factors)) <= _MILD_EXPONENT

    def forward(self, x: Floats, y: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
        """A point of the program, in the new units."""
        return x / self.columns, y * self.objective / self.rows, s * self.rows

    def backward(self, x: Floats, y: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
        """The inverse of `forward`."""
        return x * self.columns, y * self.rows / self.objective, s / self.rows


def _least_squares(count: int, *groups: tuple[Floats, list[Matrix]]) -> Floats:
    """Exponents whose sums cancel the logarithms: a group lists, for each value, which to add."""
    blocks, targets = [], []
    for values, unknowns in groups:
        used = np.flatnonzero(values)
        places = np.column_stack([each[used] for each in unknowns]).ravel()
        layout = np.ones(places.size), places, np.arange(used.size + 1) * len(unknowns)
        blocks.append(sparse.csr_array(layout, shape=(used.size, count)))
        targets.append(-np.log2(np.abs(values[used])))
    sums = sparse.vstack(blocks, format="csr")
    normal = (sums.T @ sums).tocsr()
    jacobi = sparse.diags_array(1 / np.maximum(normal.diagonal(), 1.0))
    rhs = sums.T @ np.concatenate(targets)
    return np.asarray(cg(normal, rhs, rtol=1e-8, atol=1e-6, maxiter=_MOST_SWEEPS, M=jacobi)[0])
