"""The units in which a plain program's entries are all as near to 1 as they can be.

Rounding noise has no say in them. An entry is a suspect if, as written, it is below 1e-6 and below
1e-6 of the largest in its row; the objective is one row. The other entries set the units, and the
suspects are noise if they are then typically below 1e-13. Small entries of A that those units show
to be as faint join them. Their row or column is checked as if the constant were 0. Tiny entries are
real if they alone set a variable's scale, if they are all the right sides or costs of a separate
part of the program, or if they concern the y or z of an exponential cone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg.blas import daxpy, ddot, dscal
from scipy.sparse.csgraph import connected_components

from .arrays import Floats, Indices, Mask, Matrix, largest
from .cones import Cones

_LARGEST_EXPONENT = 300  # a product of three factors stays a finite number
_MOST_SWEEPS = 1000  # a sweep carries a scale one link along a chain of rows
_MILD_EXPONENT = 10  # solvers' own scaling copes with factors up to about a thousand
# Rounding leaves entries of up to 2⁻²⁰ in data of size 1e10. Anything larger was meant.
_SUSPECT_EXPONENT = -20
# In natural units, typical noise is below 1e-13, a few hundred roundings, and none is above 1e-9.
_TYPICAL_NOISE_EXPONENT, _LARGEST_NOISE_EXPONENT = -43, -30
_NOISE_WEIGHT = 1e-2  # of all the noise together, against 1 for each other entry
_SETTLED = 1e-3  # of the least weight; a smaller gradient leaves no exponent far from its optimum
_LEAST_RESIDUAL = 1e-12  # of the first; the system is singular, so chasing rounding would diverge


@dataclass(frozen=True, eq=False)
class Equilibration:
    """Diagonal R and D and a scalar σ that turn A, b, c and P into RAD, Rb, σDc and σDPD.

    They are powers of two, so the change is exact. All the rows of a cone share one factor.
    `noise_level` bounds the rounding noise in the new b, c and P, and is 0 if there is none.
    """

    rows: Floats
    columns: Floats
    objective: float
    noise_level: float

    @classmethod
    def of(cls, A: Matrix, b: Floats, c: Floats, diagonal: Floats, cones: Cones) -> Equilibration:
        """The factors that minimise the squared logarithms of the non-zeros.

        This is Curtis and Reid's scaling, extended to b, c and the `diagonal` of P. Unlike sweeps
        that divide by the largest entry, it ends at one program whatever units it starts from.

        The logarithm of rounding noise would outweigh any real entry. So entries that look like
        noise as written have next to no say, unless the units that result show them to be real.
        """
        sizes = np.concatenate([np.ones(cones.linear, dtype=int), cones.block_sizes])
        # The unknowns are the exponents of the columns, of the cones and of σ.
        column, sigma = np.arange(c.size), c.size + sizes.size
        cone = c.size + np.repeat(np.arange(sizes.size), sizes)
        entries = _Entries.of(A, b, c, diagonal, cone, sigma)
        exponents, noise = entries.fit(_exponential_sizes(A, cones, cone))
        exponents = np.round(exponents).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        level = entries.scaled(exponents).max(where=noise & ~entries.in_A, initial=-np.inf) + 1
        factors = np.exp2(exponents)
        return cls(factors[cone], factors[column], float(factors[sigma]), float(np.exp2(level)))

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


def _exponential_sizes(A: Matrix, cones: Cones, cone: Indices) -> Indices:
    """The variables in the y or z of some y exp(x/y) ≤ z, and the cones whose rows hold them.

    Their size may be e⁻⁴⁰ or e⁴⁰, so no entry beside them is too small to be meant.
    """
    if not cones.exp:
        return np.zeros(0, dtype=int)
    rows = np.arange(cones.size)[cones.parts["exp"].rows].reshape(-1, 3)[:, 1:].ravel()
    variables = np.flatnonzero(np.diff(A[rows].tocsc().indptr))
    return np.concatenate([variables, cone[rows], cone[A[:, variables].indices]])


@dataclass(frozen=True, eq=False)
class _Entries:
    """The non-zeros of A, b, c and the diagonal of P, as those of one matrix.

    An entry is scaled by the exponent of its `row`, and by `power` times that of its `column`. The
    objective is the last row. The power is 2 in P, and 0 in b, whose `column` repeats its `row`.
    """

    logarithms: Floats
    row: Indices
    column: Indices
    power: Floats
    objective: int

    @classmethod
    def of(
        cls, A: Matrix, b: Floats, c: Floats, diagonal: Floats, cone: Indices, objective: int
    ) -> _Entries:
        column = np.arange(c.size)
        values = np.concatenate([A.data, b, c, diagonal])
        rows = np.concatenate([cone[A.indices], cone, np.full(2 * c.size, objective)])
        columns = np.concatenate([np.repeat(column, np.diff(A.indptr)), cone, column, column])
        powers = np.repeat([1.0, 0.0, 1.0, 2.0], [A.data.size, b.size, c.size, c.size])
        used = values != 0
        logarithms = np.log2(np.abs(values[used]))
        return cls(logarithms, rows[used], columns[used], powers[used], objective)

    @cached_property
    def in_A(self) -> Mask:
        """The entries of A."""
        return np.asarray((self.row != self.objective) & (self.power > 0))

    @cached_property
    def is_alone(self) -> Mask:
        """The entries of b whose row is empty."""
        return np.asarray((self.power == 0) & (np.bincount(self.row)[self.row] == 1))

    def scaled(self, exponents: Floats) -> Floats:
        """The logarithms in the units that the exponents give."""
        return self.logarithms + exponents[self.row] + self.power * exponents[self.column]

    def fit(self, steep: Indices) -> tuple[Floats, Mask]:
        """The exponents, and which entries are noise. Those with a `steep` column never are."""
        may_be_noise = np.bincount(steep, minlength=self.objective)[self.column] == 0
        suspect = self.suspects() & may_be_noise
        unseen = may_be_noise & ~suspect & self.in_A & (self.logarithms < -_MILD_EXPONENT)
        while True:  # an entry is suspected at most once, and cleared at most once
            exponents = self.least_squares(suspect)
            scaled = self.scaled(exponents)
            # Those that are still tiny are judged together. Clearing one that is noise would bend
            # the units towards it, and so clear the next.
            noise = suspect & (scaled < _LARGEST_NOISE_EXPONENT)
            is_noisy = 2 * np.sum(scaled[noise] < _TYPICAL_NOISE_EXPONENT) > noise.sum()
            highest = scaled.max(where=suspect, initial=-np.inf)
            if is_noisy and unseen.any() and (hidden := unseen & self.is_faint(scaled)).any():
                # As written, the units of their columns made these look real.
                suspect, unseen = suspect | hidden, unseen & ~hidden
            elif highest > _SUSPECT_EXPONENT:
                # The highest are cleared first, since they may then show the others to be noise.
                suspect &= scaled <= max(highest, 0.0) + _SUSPECT_EXPONENT
            elif suspect.any() and not is_noisy:
                suspect[:] = False
            else:
                return exponents, noise

    def is_faint(self, logarithms: Floats) -> Mask:
        """Whether each entry is tiny beside its row, or if that is empty beside the rest of b."""
        highest = np.full(self.objective + 1, -np.inf)
        np.maximum.at(highest, self.row, logarithms)
        largest_side = logarithms.max(where=self.power == 0, initial=-np.inf)
        beside = np.where(self.is_alone, largest_side, highest[self.row])
        return np.asarray(logarithms < beside + _SUSPECT_EXPONENT)

    def suspects(self) -> Mask:
        """The entries that are tiny as written, both in themselves and beside their row."""
        suspect = self.logarithms < _SUSPECT_EXPONENT
        if not suspect.any():
            return suspect
        suspect &= self.is_faint(self.logarithms)
        in_A, is_cost, is_side = self.in_A, self.row == self.objective, self.power == 0
        count, alone = self.objective + 1, self.is_alone
        # Rounding comes from larger numbers. In a part of the program that shares no variable with
        # the rest, right sides or costs that are all tiny are only in other units, unless other
        # parts have noise of that size.
        starts = np.searchsorted(self.column[in_A], np.arange(count + 1))  # A is stored by columns
        links = sparse.csr_array((self.power[in_A], self.row[in_A], starts), shape=(count, count))
        part = connected_components(links, directed=False)[1][self.column]
        for kind, peers in ((is_cost, is_cost), (is_side, is_side | (self.power == 2))):
            has_large = np.bincount(part[peers & ~suspect], minlength=count) > 0
            shown = suspect & kind & (has_large[part] | alone)
            level = self.logarithms.max(where=shown, initial=-np.inf)
            suspect &= ~kind | (self.logarithms <= level)
        return suspect

    def least_squares(self, noise: Mask) -> Floats:
        """The exponents that best cancel the logarithms. Noise decides only what nothing else does.

        Given the columns' exponents, each row's is a weighted mean. So only the columns' are sought
        by iteration, which halves the sweeps.
        """
        count, row, column = self.objective + 1, self.row, self.column
        least = _NOISE_WEIGHT / np.count_nonzero(noise) if noise.any() else 1.0
        # Noise in an empty row keeps its size. Scaled to 1, it would be a contradiction.
        weights = np.where(noise, least * ~self.is_alone, 1.0)
        couplings = weights * self.power
        row_weights = np.maximum(np.bincount(row, weights, count), least)
        column_weights = np.maximum(np.bincount(column, couplings * self.power, count), least)

        def row_means(values: Floats) -> Floats:
            return np.asarray(np.bincount(row, weights * values, count) / row_weights)

        # With each exponent in units of its weight's root, the normal matrix is I − BᵀB.
        roots = np.sqrt(column_weights)
        shares = couplings / (np.sqrt(row_weights)[row] * roots[column])
        B = sparse.coo_array((shares, (row, column)), shape=(count, count)).tocsr()
        centred = self.logarithms - row_means(self.logarithms)[row]
        rhs = -np.bincount(column, couplings * centred, count) / roots
        exponents = _conjugate_gradients(B, rhs, _SETTLED * least / roots.max()) / roots
        return np.asarray(exponents - row_means(self.scaled(exponents)))


def _conjugate_gradients(B: Matrix, rhs: Floats, tolerance: float) -> Floats:
    """Solve (I − BᵀB) z = rhs. On a small program SciPy's loop would outlast the solver."""
    z, residual, direction, transposed = np.zeros(rhs.size), rhs.copy(), rhs.copy(), B.T
    square = ddot(rhs, rhs)
    goal = max(tolerance**2, _LEAST_RESIDUAL**2 * square)
    for _ in range(_MOST_SWEEPS):
        if not square > goal:
            break
        image = direction - transposed @ (B @ direction)
        if not (curvature := ddot(direction, image)) > 0:
            break
        z = daxpy(direction, z, a=square / curvature)
        residual = daxpy(image, residual, a=-square / curvature)
        last, square = square, ddot(residual, residual)
        direction = daxpy(residual, dscal(square / last, direction))
    return z
