"""Arrays of affine expressions in a program's variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..arrays import Floats, Indices, Matrix

_NO_PLACES, _NO_VALUES = np.zeros(0, dtype=int), np.zeros(0)
_NOT_AFFINE = "A product of two expressions is not affine; use squares or a norm."
_NOT_CLOSED = "A constraint is written with ==, <= or >=. No cone program has <, > or !=."


@dataclass(frozen=True, eq=False)
class Affine:
    """An array of expressions, each its `constant` plus a sum of terms.

    Term t adds `coefficient[t] · x[variable[t]]` to the expression `entry[t]` of the flattened
    array, so memory is that of the non-zeros. `owner` identifies the variables' assembler.

    It indexes and broadcasts as a NumPy array does, and has `+`, `-`, `*` and `/` by constants,
    `@` by a dense or sparse constant on either side, `T`, `sum`, `trace`, `reshape` and
    `ravel`. `==`, `<=` and `>=` give a `Relation`, for an assembler's `require`.
    """

    constant: Floats
    entry: Indices
    variable: Indices
    coefficient: Floats
    owner: object = None

    __array_ufunc__ = None  # makes `array * expression` call our reflected operators
    __pandas_priority__ = 5000  # does the same for a Series or a DataFrame, which has 4000

    @classmethod
    def of(cls, value: Affine | ArrayLike) -> Affine:
        """An expression or a constant, as an expression."""
        if isinstance(value, Affine):
            return value
        if np.asarray(value).dtype == bool:
            raise TypeError(
                "A bool is not an expression. It comes from a comparison with no variable in it, "
                "so it would constrain nothing. For the numbers 0 and 1, convert it to float."
            )
        return cls(np.asarray(value, dtype=float), _NO_PLACES, _NO_PLACES, _NO_VALUES)

    @classmethod
    def concatenate(cls, parts: Sequence[Affine | ArrayLike], axis: int = 0) -> Affine:
        """Join expressions along an axis; scalars count as vectors of one entry."""
        arrays = [part if part.shape else part.reshape(1) for part in map(cls.of, parts)]
        constant = np.concatenate([part.constant for part in arrays], axis)
        # In the flat order, the parts' runs from the axis onwards alternate.
        stride, start, entries = prod(constant.shape[axis:]), 0, []
        for part in arrays:
            run = prod(part.shape[axis:])
            gaps = 0 if stride == constant.size else part.entry // max(run, 1) * (stride - run)
            entries.append(part.entry + (gaps + start))
            start += run
        return _joined(constant, entries, arrays)

    @classmethod
    def stack(cls, parts: Sequence[Affine | ArrayLike]) -> Affine:
        """Broadcast expressions to one shape, and join them along a new last axis."""
        arrays = [cls.of(part) for part in parts]
        shape = np.broadcast_shapes(*(part.shape for part in arrays))
        return cls.concatenate([part.broadcast(shape).reshape(*shape, 1) for part in arrays], -1)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array of expressions."""
        return self.constant.shape

    @property
    def size(self) -> int:
        """The number of expressions."""
        return self.constant.size

    @cached_property
    def _places(self) -> Indices:
        """The place of each expression in the flattened array."""
        return np.arange(self.size).reshape(self.shape)

    @cached_property
    def _by_entry(self) -> tuple[Indices, Indices, Indices]:
        """The terms in the order of their expressions, and each expression's count and end."""
        counts = np.bincount(self.entry, minlength=self.size)
        return self.entry.argsort(kind="stable"), counts, counts.cumsum()

    def _take(self, places: Indices) -> Affine:
        """The array, in the shape of `places`, of the expressions at those flat places."""
        constant, flat = np.asarray(self.constant.take(places)), places.ravel()
        if not self.entry.size:
            return Affine.of(constant)
        order, all_counts, ends = self._by_entry
        counts = all_counts[flat]
        entry = np.arange(flat.size).repeat(counts)
        terms = order[np.arange(entry.size) + (ends[flat] - counts.cumsum())[entry]]
        return Affine(constant, entry, self.variable[terms], self.coefficient[terms], self.owner)

    def _moved(self, constant: Floats, entry: Indices) -> Affine:
        """The same terms, added to other expressions."""
        return Affine(constant, entry, self.variable, self.coefficient, self.owner)

    def __getitem__(self, key: Any) -> Affine:
        return self._take(np.asarray(self._places[key]))

    def reshape(self, *shape: int) -> Affine:
        """The same expressions in another shape."""
        return self._moved(self.constant.reshape(shape), self.entry)

    @property
    def T(self) -> Affine:
        """The same expressions with the axes reversed."""
        if len(self.shape) < 2:
            return self
        new_places = np.arange(self.size).reshape(self.shape[::-1]).T.ravel()
        return self._moved(self.constant.T.copy(), new_places[self.entry])

    def ravel(self) -> Affine:
        """The same expressions as a vector."""
        return self.reshape(self.size)

    def broadcast(self, shape: tuple[int, ...]) -> Affine:
        """The expressions repeated to fill `shape`."""
        return self if shape == self.shape else self._take(np.broadcast_to(self._places, shape))

    def __add__(self, other: Affine | ArrayLike) -> Affine:
        other = _term(other)
        constant = np.asarray(self.constant + other.constant)
        left = self.broadcast(constant.shape)
        if not other.entry.size:
            return left._moved(constant, left.entry)
        right = other.broadcast(constant.shape)
        return _joined(constant, [left.entry, right.entry], [left, right])

    __radd__ = __add__

    def __neg__(self) -> Affine:
        return self * -1.0

    def __sub__(self, other: Affine | ArrayLike) -> Affine:
        return self + -_term(other)

    def __rsub__(self, other: ArrayLike) -> Affine:
        return -self + other

    def __mul__(self, factor: ArrayLike) -> Affine:
        if isinstance(factor, Affine):
            raise TypeError(_NOT_AFFINE)
        factors = np.asarray(factor, dtype=float)
        constant = np.asarray(self.constant * factors)
        full = self.broadcast(constant.shape)
        if factors.ndim:
            if factors.shape != constant.shape:
                factors = np.broadcast_to(factors, constant.shape)
            factors = factors.ravel()[full.entry]
        return Affine(constant, full.entry, full.variable, full.coefficient * factors, self.owner)

    __rmul__ = __mul__

    def __truediv__(self, divisor: ArrayLike) -> Affine:
        factors: Floats = np.reciprocal(np.asarray(divisor, dtype=float))
        return self * factors

    def __eq__(self, other: Affine | ArrayLike) -> Relation:  # type: ignore[override]
        return Relation(_term(other) - self, is_equality=True)

    def __le__(self, other: Affine | ArrayLike) -> Relation:
        return Relation(_term(other) - self, is_equality=False)

    def __ge__(self, other: Affine | ArrayLike) -> Relation:
        return Relation(self - other, is_equality=False)

    def __ne__(self, other: object) -> NoReturn:
        raise TypeError(_NOT_CLOSED)

    __lt__ = __gt__ = __ne__
    __hash__ = object.__hash__  # defining `==` would take it away

    def trace(self) -> Affine:
        """The sum of a square matrix's diagonal."""
        if len(self.shape) != 2 or self.shape[0] != self.shape[1]:
            raise ValueError(f"trace takes a square matrix, not the shape {self.shape}.")
        return self[np.diag_indices(self.shape[0])].sum()

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(self.constant)
        raise TypeError(
            f"np.{function.__name__} takes no expression. Use an expression's own methods, such as "
            "x.sum() and x.trace(), or Affine.concatenate and Affine.stack."
        )

    def sum(self, axis: int | None = None) -> Affine:
        """The sum along an axis, or of all the expressions."""
        constant = np.asarray(self.constant.sum(axis))
        if axis is None or not self.size:
            return self._moved(constant, np.zeros_like(self.entry))
        run = prod(self.shape[axis:])
        after = run // self.shape[axis]
        return self._moved(constant, self.entry // run * after + self.entry % after)

    def __matmul__(self, matrix: Matrix) -> Affine:
        right = _constant_factor(matrix)
        if right.ndim > 2 or not self.shape or right.shape[:1] != self.shape[-1:]:
            raise ValueError(f"Cannot multiply the shapes {self.shape} and {right.shape}.")
        return self.T.__rmatmul__(right.T).T

    def __rmatmul__(self, matrix: Matrix) -> Affine:
        left = _constant_factor(matrix)
        if not left.ndim or left.shape[-1:] != self.shape[:1]:
            raise ValueError(f"Cannot multiply the shapes {left.shape} and {self.shape}.")
        width, shape = prod(self.shape[1:]), left.shape[:-1] + self.shape[1:]
        left = left.reshape(prod(left.shape[:-1]), left.shape[-1])
        constant = (left @ self.constant.reshape(self.shape[0], width)).reshape(shape)
        # Only the non-zeros make terms, so a sparse map stays cheap.
        if isinstance(left, np.ndarray):
            rows, columns = left.nonzero()
            values = left[rows, columns]
        else:
            rows, columns, values = left.row.astype(int), left.col, left.data
        picked = self._take(self._places[columns])
        nonzero, column = np.divmod(picked.entry, max(width, 1))
        coefficient = picked.coefficient * values[nonzero]
        entry = rows[nonzero] * width + column
        return Affine(constant, entry, picked.variable, coefficient, self.owner)

    def value(self, x: Floats) -> Floats:
        """The expressions at the point x."""
        sums = np.bincount(self.entry, self.coefficient * x[self.variable], self.size)
        return np.asarray(self.constant + sums.reshape(self.shape))

    def matrix(self, variables: int) -> Matrix:
        """The coefficients as a CSR array with one row per expression."""
        return _compressed(
            sparse.csr_array, self.coefficient, self.entry, self.variable, (self.size, variables)
        )

    def columns(self, variables: int) -> Matrix:
        """The same matrix as a CSC array."""
        return _compressed(
            sparse.csc_array, self.coefficient, self.variable, self.entry, (self.size, variables)
        )


type Operand = Affine | ArrayLike


@dataclass(frozen=True, eq=False)
class Relation:
    """A comparison of expressions: its `slack` is to be 0, or else at least 0.

    It constrains nothing until an assembler's `require` is given it. Python and NumPy would quietly
    read it as true or as a number, so both are errors.
    """

    slack: Affine
    is_equality: bool

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A constraint has no truth value, so it cannot be chained or joined by `and` or `or`. "
            "Write 0 <= x <= 1 as model.require(0 <= x, x <= 1)."
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError(
            "A comparison is a constraint, not an expression. Give it to `require`, as in "
            "model.require(x.sum() == 1)."
        )


def _term(value: Operand) -> Affine:
    """The other side of a sum or a comparison, where a mask counts as 0 and 1, as in NumPy."""
    return value if isinstance(value, Affine) else Affine.of(np.asarray(value, dtype=float))


def require_one_owner(*owners: object) -> object:
    """The one assembler among `owners`, where None stands for a constant."""
    distinct = set(owners) - {None}
    if len(distinct) > 1:
        raise ValueError("A variable of another Assembler cannot be used in this one's model.")
    return distinct.pop() if distinct else None


def _constant_factor(matrix: Matrix) -> Matrix:
    """The constant side of `@`, as a NumPy array or a COO array."""
    if isinstance(matrix, Affine):
        raise TypeError(_NOT_AFFINE)
    if not sparse.issparse(matrix):
        return np.asarray(matrix, dtype=float)
    return sparse.coo_array(matrix, dtype=float)


def _compressed(
    kind: type, values: Floats, major: Indices, minor: Indices, shape: tuple[int, int]
) -> Matrix:
    """A canonical CSR or CSC array in one construction, since each takes SciPy long to validate."""
    order = major.argsort(kind="stable")
    starts = np.bincount(major + 1, minlength=1 + shape[kind is sparse.csc_array])
    np.cumsum(starts, out=starts)
    matrix = kind((values[order], minor[order], starts), shape=shape)
    matrix.sum_duplicates()
    if not matrix.data.all():
        matrix.eliminate_zeros()
    return matrix


def _joined(constant: Floats, entries: Sequence[Indices], parts: Sequence[Affine]) -> Affine:
    """The terms of all the parts, added to the given expressions."""
    return Affine(
        constant,
        np.concatenate(entries),
        np.concatenate([part.variable for part in parts]),
        np.concatenate([part.coefficient for part in parts]),
        require_one_owner(*(part.owner for part in parts)),
    )
