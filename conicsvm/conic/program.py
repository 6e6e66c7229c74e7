"""The standard form: minimise ½xᵀPx + cᵀx subject to Ax + s = b, s ∈ K."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .arrays import Floats, Indices, Matrix, column_maxima, compact, largest
from .cones import Cones
from .equilibration import Equilibration
from .quadratic import require_semidefinite

# Clarabel reads anything from 1e20 up as infinite, and would solve another program.
_LARGEST_ENTRY = 1e19
_ASYMMETRY = 1e-12  # of P with a unit diagonal, as rounding leaves in a computed product


class ConicForm(NamedTuple):
    """Minimise cᵀx subject to Ax + s = b, s ∈ K, with A in CSC format."""

    A: Matrix
    b: Floats
    c: Floats
    K: Cones


class Program(ABC):
    """A cone program, as backends and the checker see it.

    `A` and `P` are CSC matrices without duplicates; `P` holds both triangles, or is None.
    `objective_unit` is the size below which the objective counts as zero; None leaves it to the
    checker. Entries of b, c and P below `noise_level` are rounding noise, which only the natural
    units can show.
    """

    A: Matrix
    P: Matrix | None
    b: Floats
    c: Floats
    cones: Cones
    objective_unit: float | None = None
    objective_constant: float = 0.0
    objective_scale: float = 1.0  # −1 if its author maximises the opposite of this objective
    noise_level: float = 0.0

    @abstractmethod
    def times(self, x: Floats) -> Floats:
        """Ax."""

    @abstractmethod
    def transposed_times(self, y: Floats) -> Floats:
        """Aᵀy."""

    @abstractmethod
    def quadratic_times(self, x: Floats) -> Floats:
        """Px."""

    @abstractmethod
    def row_terms(self, x: Floats) -> Floats:
        """|A||x|, the size of the terms that each row sums."""

    @abstractmethod
    def column_terms(self, y: Floats) -> Floats:
        """|A|ᵀ|y|, the size of the terms that each column sums."""

    @abstractmethod
    def quadratic_terms(self, x: Floats) -> Floats:
        """|P||x|, the size of the terms that each entry of Px sums."""

    @abstractmethod
    def column_sizes(self) -> Floats:
        """The size of the entries in each column of A."""

    @abstractmethod
    def quadratic_diagonal(self) -> Floats:
        """The diagonal of P."""

    @abstractmethod
    def without_objective(self) -> Program:
        """The same constraints with nothing to minimise."""

    @property
    def is_quadratic(self) -> bool:
        """Whether there is a P. Unlike `P`, this builds nothing."""
        return self.P is not None

    @property
    def with_exact_terms(self) -> Program:
        """The same program, whose `row_terms` and `column_terms` are not estimates."""
        return self

    @cached_property
    def side_part(self) -> tuple[Indices, Indices]:
        """The linear rows beside the sample rows, and the variables that no sample row involves."""
        return np.arange(self.cones.linear), np.arange(self.c.size)

    @property
    def is_plain(self) -> bool:
        """Whether there are no sample rows. A model that has some chooses its own units."""
        return True

    @cached_property
    def equilibration(self) -> Equilibration:
        """The natural units of a plain program."""
        return Equilibration.of(self.A, self.b, self.c, self.quadratic_diagonal(), self.cones)

    @cached_property
    def equilibrated(self) -> ConeProgram:
        """A plain program in its natural units."""
        units = self.equilibration
        rows, columns, sigma = units.rows, units.columns, units.objective
        A = _rescaled(self.A, rows, columns)
        P = None if self.P is None else _rescaled(self.P, sigma * columns, columns)
        program = ConeProgram.unchecked(A, rows * self.b, sigma * columns * self.c, self.cones, P)
        program.objective_constant = sigma * self.objective_constant
        program.noise_level = units.noise_level
        if self.objective_unit is not None:
            program.objective_unit = sigma * self.objective_unit
        return program

    def objective(self, x: Floats) -> float:
        """½xᵀPx + cᵀx, plus the constant."""
        return float(x @ (self.quadratic_times(x) / 2 + self.c)) + self.objective_constant


class ConeProgram(Program):
    """Minimise ½xᵀPx + cᵀx subject to Ax + s = b, s ∈ K, from plain matrices, which are copied.

    Parameters
    ----------
    A, b, c
        The matrix, dense or sparse, the right side and the costs.
    cones
        The cone K.
    P
        A symmetric positive semidefinite matrix, with both triangles given; or None.

    Raises
    ------
    ValueError
        If the sizes disagree, an entry is not finite, or P is not semidefinite.

    Examples
    --------
    >>> disc = ConeProgram([[0, 0], [-1, 0], [0, -1]], [1, 0, 0], [3, 4], Cones(soc=(3,)))
    >>> round(solve(disc).objective, 4)
    -5.0
    """

    def __init__(
        self, A: Matrix, b: ArrayLike, c: ArrayLike, cones: Cones, P: Matrix | None = None
    ) -> None:
        self.A, self.P = _canonical(A), None if P is None else _canonical(P)
        self.b, self.c = np.array(b, dtype=float).ravel(), np.array(c, dtype=float).ravel()
        self.cones = cones
        self._validate()

    @classmethod
    def unchecked(
        cls, A: Matrix, b: Floats, c: Floats, cones: Cones, P: Matrix | None
    ) -> ConeProgram:
        """Wrap parts that are valid by construction, with no copy."""
        program = cls.__new__(cls)
        program.A, program.b, program.c, program.cones, program.P = A, b, c, cones, P
        return program

    def _validate(self) -> None:
        rows, columns = self.A.shape
        if not isinstance(self.cones, Cones):
            raise TypeError(f"cones must be a Cones object, not {type(self.cones).__name__}.")
        if (rows, rows, columns) != (self.b.size, self.cones.size, self.c.size) or not columns:
            raise ValueError(
                f"The sizes disagree or are empty: A is {rows} × {columns}, b has {self.b.size} "
                f"entries, c has {self.c.size}, and the cones have {self.cones.size} rows."
            )
        self.require_finite()
        if self.P is None:
            return
        if self.P.shape != (columns, columns):
            raise ValueError(f"P must be {columns} × {columns}, but its shape is {self.P.shape}.")
        skew, units = (self.P - self.P.T).tocoo(), np.sqrt(np.abs(self.P.diagonal()))
        if (np.abs(skew.data) > _ASYMMETRY * units[skew.row] * units[skew.col]).any():
            raise ValueError("P must be symmetric: give both of its triangles.")
        require_semidefinite(self.P)
        if not self.P.nnz:
            self.P = None

    def require_finite(self) -> None:
        """Refuse entries that solvers misread."""
        quadratic = np.zeros(0) if self.P is None else self.P.data
        for name, values in {"A": self.A.data, "b": self.b, "c": self.c, "P": quadratic}.items():
            if not largest(values) < _LARGEST_ENTRY:
                raise ValueError(
                    f"{name} holds NaN, infinity or an entry beyond {_LARGEST_ENTRY:g}. "
                    "Leave out rows that bound nothing, and rescale the rest."
                )

    @cached_property
    def fast_A(self) -> Matrix:
        """A, in whichever form multiplies faster."""
        return compact(self.A)

    @cached_property
    def _fast_transpose(self) -> Matrix:
        return self.fast_A.T

    @cached_property
    def _fast_P(self) -> Matrix:
        return compact(self.P)

    @cached_property
    def _magnitudes(self) -> Matrix:
        return abs(self.fast_A)

    @cached_property
    def _transposed_magnitudes(self) -> Matrix:
        return self._magnitudes.T

    @cached_property
    def _quadratic_magnitudes(self) -> Matrix:
        return abs(self._fast_P)

    def times(self, x: Floats) -> Floats:
        return np.asarray(self.fast_A @ x)

    def transposed_times(self, y: Floats) -> Floats:
        return np.asarray(self._fast_transpose @ y)

    def quadratic_times(self, x: Floats) -> Floats:
        return np.zeros(x.size) if self.P is None else np.asarray(self._fast_P @ x)

    def row_terms(self, x: Floats) -> Floats:
        return np.asarray(self._magnitudes @ np.abs(x))

    def column_terms(self, y: Floats) -> Floats:
        return np.asarray(self._transposed_magnitudes @ np.abs(y))

    def quadratic_terms(self, x: Floats) -> Floats:
        if self.P is None:
            return np.zeros(x.size)
        return np.asarray(self._quadratic_magnitudes @ np.abs(x))

    def column_sizes(self) -> Floats:
        return column_maxima(self.fast_A)

    def quadratic_diagonal(self) -> Floats:
        return np.zeros(self.c.size) if self.P is None else np.array(self._fast_P.diagonal())

    def without_objective(self) -> ConeProgram:
        return ConeProgram.unchecked(self.A, self.b, np.zeros_like(self.c), self.cones, None)


def _rescaled(matrix: Matrix, rows: Floats, columns: Floats) -> Matrix:
    data = matrix.data * rows[matrix.indices] * np.repeat(columns, np.diff(matrix.indptr))
    return sparse.csc_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _canonical(matrix: Matrix) -> Matrix:
    copy = sparse.csc_array(
        matrix if sparse.issparse(matrix) else np.array(matrix, ndmin=2), dtype=float, copy=True
    )
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy
