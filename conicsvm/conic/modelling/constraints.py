"""Variables, and the cones that hold expressions in them."""

from collections.abc import Iterable
from math import prod
from numbers import Integral
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ..cones import KINDS, Cones, triangle
from ..cones.power import Power
from ..constraint import ROTATION, Constraint
from .affine import Affine, Operand, Relation, require_one_owner
from .convexity import ConvexTerms


class ConeConstraints:
    """The part of an `Assembler` that knows nothing of samples or of the objective."""

    def __init__(self) -> None:
        self._identity = object()  # marks our variables, without keeping the data alive
        self._size = 0
        # The rows of each constraint, by cone in the order of the program's rows.
        self._rows: dict[str, dict[Constraint, Affine]] = {cone: {} for cone in KINDS}
        self._dimensions: dict[str, list[float]] = {cone: [] for cone in KINDS}
        self._convex = ConvexTerms()

    def variable(
        self,
        *shape: int,
        nonneg: bool = False,
        symmetric: bool = False,
        psd: bool = False,
        name: str = "a variable",
    ) -> Affine:
        """A new array of variables, as in `variable(2, 3)`; with no shape, a scalar.

        They are free, unless they are `nonneg`, or form a `symmetric` or `psd` square matrix. A
        conflict cites such a constraint by the variable's `name`.
        """
        if not all(isinstance(size, Integral) and size >= 0 for size in shape):
            raise TypeError(f"variable takes sizes one by one, as in variable(2, 3), not {shape}.")
        if not (symmetric or psd):
            variable = self._free_variable(shape)
        elif len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"A symmetric variable is a square matrix, not of the shape {shape}.")
        else:
            (rows, columns, _), places = triangle(shape[0]), np.empty(shape, dtype=int)
            places[rows, columns] = places[columns, rows] = np.arange(rows.size)
            variable = self._free_variable(rows.shape)[places]
        if nonneg:
            self.require_nonneg(variable, name=f"{name} is non-negative")
        if psd:
            self.require_psd(variable, name=f"{name} is semidefinite")
        return variable

    def _free_variable(self, shape: tuple[int, ...]) -> Affine:
        constant = np.zeros(shape)
        entry, first = np.arange(constant.size), self._size
        self._size += constant.size
        # The weights come first, and may be millions, so they take no more arrays than they must.
        numbers, ones = first + entry if first else entry, np.broadcast_to(1.0, entry.size)
        return Affine(constant, entry, numbers, ones, self._identity)

    @overload
    def require(self, relation: Relation, /, *, name: str = "") -> Constraint: ...
    @overload
    def require(self, relations: Iterable[Relation], /, *, name: str = "") -> list[Constraint]: ...
    @overload
    def require(
        self, first: Relation, second: Relation, /, *more: Relation, name: str = ""
    ) -> list[Constraint]: ...
    def require(self, *given: Relation | Iterable[Relation], name: str = "") -> object:
        """Each comparison by `==`, `<=` or `>=` holds, entry by entry.

        One gives its handle. Several, or a list, give a list of handles. The multipliers have
        CVXPY's signs: a == b is `require_zero(b - a)`, and a <= b is `require_nonneg(b - a)`.
        """
        match given:
            case [Relation(slack, is_equality)]:
                return (self.require_zero if is_equality else self.require_nonneg)(slack, name=name)
            case [Iterable() as relations] if not isinstance(relations, str | np.ndarray):
                return [self.require(each, name=name) for each in relations]
            case [other]:
                raise TypeError(
                    "A constraint compares expressions of the model's variables by ==, <= or >=, "
                    f"as x.sum() == 1 does. This is of the type {type(other).__name__}."
                )
        return [self.require(each, name=name) for each in given]

    def require_zero(self, expression: Operand, *, name: str = "") -> Constraint:
        """Every entry of `expression` is 0."""
        rows = self._own(expression)
        self._convex.require_affine(rows)
        return self._require(Constraint("zero", rows.shape, name=name), rows, [rows.size])

    def require_nonneg(self, expression: Operand, *, name: str = "") -> Constraint:
        """Every entry of `expression` is at least 0."""
        rows = self._own(expression)
        self._convex.require_concave(rows)
        return self._require(Constraint("nonneg", rows.shape, name=name), rows, [rows.size])

    def require_norm(self, vectors: Operand, at_most: Operand, *, name: str = "") -> Constraint:
        """‖vectors‖ ≤ at_most along the last axis: one second-order cone for each vector.

        In the constraint's values, the bound comes before its vector.
        """
        return self._require_second_order(vectors, at_most, name=name)

    def require_rotated(
        self, vectors: Operand, first: Operand, second: Operand, *, name: str = ""
    ) -> Constraint:
        """‖vectors‖² ≤ 2·first·second along the last axis, with first, second ≥ 0.

        In the constraint's values, the two bounds come before their vector.
        """
        return self._require_second_order(vectors, first, second, name=name)

    def require_psd(self, matrix: Affine, *, name: str = "") -> Constraint:
        """The symmetric matrix with the lower triangle of `matrix` is positive semidefinite."""
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"require_psd takes a square matrix, not the shape {matrix.shape}.")
        rows, columns, factors = triangle(matrix.shape[0])
        packed = self._own(matrix)[rows, columns] * factors
        self._convex.require_concave(packed)
        self._convex.require_affine(packed * (rows != columns))
        return self._require(Constraint("psd", matrix.shape, name=name), packed, matrix.shape[:1])

    def require_exp(self, x: Operand, y: Operand, z: Operand, *, name: str = "") -> Constraint:
        """y·exp(x/y) ≤ z with y ≥ 0: one exponential cone for each entry, after broadcasting.

        The constraint's values have (x, y, z) along a last axis.
        """
        x, y, z = map(self._own, (x, y, z))
        self._convex.require_convex(x, y)
        self._convex.require_concave(y, z)
        cones = Affine.stack([x, y, z])
        return self._require(Constraint("exp", cones.shape, name=name), cones, [cones.size // 3])

    def require_power(
        self, x: Operand, y: Operand, z: Operand, alpha: ArrayLike, *, name: str = ""
    ) -> Constraint:
        """x^α·y^(1−α) ≥ |z| with x, y ≥ 0: one power cone for each entry, after broadcasting.

        The constraint's values have (x, y, z) along a last axis.
        """
        if isinstance(alpha, Affine):
            raise TypeError("A power cone's α is a constant, not an expression.")
        x, y, z = map(self._own, (x, y, z))
        self._convex.require_concave(x, y)
        self._convex.require_convex_magnitude(z)
        joined = Affine.stack([x, y, z, alpha])
        cones, alphas = joined[..., :3], Power.validated(joined.constant[..., 3].ravel())
        return self._require(Constraint("power", cones.shape, name=name), cones, alphas)

    def require_in(self, rows: Affine, cones: Cones) -> list[Constraint]:
        """The vector `rows`, packed as a program's s is, lies in the product of `cones`.

        There is a handle for each kind of cone, in order.
        """
        if rows.shape != (cones.size,):
            raise ValueError(f"The cones have {cones.size} rows, not the shape {rows.shape}.")
        self._convex.require_affine(self._own(rows))
        return [
            self._require(Constraint(kind, rows[cone.rows].shape), rows[cone.rows], cone.dimensions)
            for kind, cone in cones.parts.items()
        ]

    def abs(self, expression: Operand) -> Affine:
        """The absolute value of each entry, to be minimised or bounded above."""
        inside = self._own(expression)
        self._convex.require_convex_magnitude(inside)
        bound = self.variable(*inside.shape)
        for side in (bound - inside, bound + inside):
            self._require(Constraint("nonneg", side.shape, is_auxiliary=True), side, [side.size])
        self._convex.add(bound)
        return bound

    def norm1(self, expression: Operand, axis: int | None = None) -> Affine:
        """The 1-norm along an axis, or of all the entries, to be minimised or bounded above."""
        return self.abs(expression).sum(axis)

    def norm(self, vectors: Operand) -> Affine:
        """The Euclidean norms along the last axis, to be minimised or bounded above."""
        bound = self.variable(*self._own(vectors).shape[:-1])
        self._require_second_order(vectors, bound, is_auxiliary=True)
        self._convex.add(bound)
        return bound

    def _require_second_order(
        self, vectors: Operand, *bounds: Operand, **labels: Any
    ) -> Constraint:
        """Second-order cones with one bound each, or rotated ones with two."""
        tails, is_rotated = self._own(vectors), len(bounds) == 2
        if not tails.shape:
            raise ValueError("A norm is taken along the last axis, which a scalar does not have.")
        heads, count = [self._own(bound) for bound in bounds], tails.shape[:-1]
        shapes = [head.shape for head in heads]
        if tails.shape == (1,):  # one number may serve all the cones, as in 1 ≤ ab
            count = np.broadcast_shapes(*shapes)
            tails = tails.broadcast((*count, 1))
        if np.broadcast_shapes(count, *shapes) != count:
            raise ValueError(
                f"Vectors of the shape {tails.shape} have norms of the shape {count}, but a bound "
                f"has {max(shapes, key=prod)}. For a cone on each entry, index by [..., None]."
            )
        heads = [head.broadcast(count) for head in heads]
        self._convex.require_concave(*heads)
        self._convex.require_convex_magnitude(tails)
        head = Affine.stack(heads) @ ROTATION if is_rotated else heads[0].reshape(*count, 1)
        cones = Affine.concatenate([head, tails], axis=-1)
        constraint = Constraint("soc", cones.shape, is_rotated, **labels)
        return self._require(constraint, cones, cones.shape[-1:] * prod(count))

    def _own(self, value: Operand) -> Affine:
        """The value as an expression, which must be in this assembler's variables."""
        expression = Affine.of(value)
        require_one_owner(expression.owner, self._identity)
        return expression

    def _require(
        self, constraint: Constraint, rows: Affine, dimensions: Iterable[float]
    ) -> Constraint:
        """Put the rows in cones of the constraint's kind, which have these dimensions."""
        self._rows[constraint.cone][constraint] = rows.ravel()
        self._dimensions[constraint.cone] += dimensions
        return constraint
