"""A user's own constraints and penalties on the classifier of a multiclass model."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..conic import Affine, Assembler, ConeProgram, Constraint, Relation, Solution, solve
from ..conic.arrays import Floats, Indices, Mask, Matrix, column_maxima, scale_rows
from ..conic.certificates import elastic_program
from .classifier import Classifier

type Extend = Callable[[ClassifierAssembler], object]

_ROUNDING = 1e-9  # the least violation is itself a solver's answer
_SCALING_SWEEPS = 4  # each reaches variables one constraint further from the classifier


class Imposed(NamedTuple):
    """An extension's `variables` in a model's program, in the user's units, and its rows there."""

    variables: Affine
    constraints: list[Constraint]


class ClassifierAssembler(Assembler):
    """What an `extend` function is given: an assembler whose first variables are the classifier.

    `coef` (k × n) and `intercept` (k) are in the user's units, with a row for each of `classes`.
    They sum to zero over the classes, as those of the resulting `Classifier` do.
    """

    def __init__(self, X: Matrix, classes: NDArray[Any]) -> None:
        super().__init__(X, classes.size)
        self.classes, self.coef, self.intercept = classes, self.weights, self.variable(classes.size)
        self.squares = Affine.of(np.zeros(0))

    def minimize(
        self,
        linear: Affine | float = 0.0,
        *,
        squares: Affine | None = None,
        unit: float | None = None,
    ) -> None:
        """Add Σ linear + Σ squares² to the objective of (O)."""
        super().minimize(linear, unit=unit)
        if squares is not None:  # kept apart, since (O) needs the expressions and not their P
            self.squares = self._own(squares).ravel()
            self._convex.require_convex_magnitude(self.squares)


@dataclass(frozen=True, eq=False)
class Extension:
    """The `program` that an `extend` `function` wrote, and the `squares` in its penalty.

    `columns` are the features whose weights it involves. Its variables are those columns of coef,
    the intercept, and then the function's own. `column_units` are the sizes that those weights are
    expected to have. `first_rows` has the function's constraints, and `is_used` marks the program's
    variables among its assembler's. In a pair's own problem, `pair` holds its two class numbers.
    """

    function: Extend
    program: ConeProgram
    squares: Affine
    columns: Indices
    column_units: Floats
    class_count: int
    first_rows: Mapping[Constraint, int | Indices]
    is_used: Mask
    pair: tuple[int, int] | None = None

    @classmethod
    def of(cls, extend: Extend, X: Matrix, classes: NDArray[Any], units: Floats) -> Extension:
        """Call the function, once. `units` are the expected sizes of the features' weights."""
        if not callable(extend):
            raise TypeError(
                f"extend must be a function, such as lambda m: m.require_zero(m.coef[:, 3]), not "
                f"{extend!r}. A model file holds no function, so give a loaded model its own again."
            )
        model = ClassifierAssembler(X, classes)
        model.require(_relations(extend(model)))
        whole, squares = model.build(), model.squares
        used = (column_maxima(whole.A) > 0) | (whole.c != 0)
        used[squares.variable] = True
        weights_used = used[: model.coef.size].reshape(model.coef.shape)
        columns = np.flatnonzero(weights_used.any(axis=0))
        weights_used[:, columns] = used[model.coef.size :] = True
        program = ConeProgram.unchecked(whole.A[:, used], whole.b, whole.c[used], whole.cones, None)
        program.objective_constant = whole.objective_constant
        squares = replace(squares, variable=np.cumsum(used)[squares.variable] - 1)
        parts = squares, columns, units[columns], classes.size, whole.first_rows, used
        return cls(extend, program, *parts)

    @property
    def classifier_units(self) -> Floats:
        """The expected sizes of the variables of coef and the intercept."""
        return np.append(np.tile(self.column_units, self.class_count), np.ones(self.class_count))

    @property
    def involves_intercept(self) -> bool:
        """Whether some constraint or penalty does."""
        variables = self.columns.size * self.class_count + np.arange(self.class_count)
        in_program = self.program.A[:, variables].nnz or self.program.c[variables].any()
        return bool(in_program or np.isin(self.squares.variable, variables).any())

    @property
    def has_penalty(self) -> bool:
        """Whether it adds to the objective."""
        return bool(self.program.c.any() or self.program.objective_constant or self.squares.size)

    def require_scale_free(self) -> None:
        """Refuse what has no meaning once the classifier's scale is free."""
        if self.has_penalty:
            fault, advice = "adds a penalty", "Leave the penalty out"
        elif self.program.b.any():
            fault = "has a constraint with a constant term, which is not a cone"
            advice = "Compare weights with each other or with 0"
        else:
            return
        raise ValueError(
            f"extend {fault}. Widening cannot use that: multiplying a classifier by a number "
            "changes no margin, so widening leaves its scale free, and the scale would decide what "
            f'the extension asks. {advice}, or use AllTogether or method="functional".'
        )

    def impose(self, assembler: Assembler, coef: Affine, intercept: Affine) -> Imposed:
        """Add the constraints on these `columns` of coef and on the intercept."""
        if self.pair is not None:
            coef, intercept = self._all_classes(assembler, coef, intercept, *self.pair)
        program, (units, row_sizes) = self.program, self._scales
        own = units[self.classifier_units.size :]
        variables = Affine.concatenate(
            [coef.ravel(), intercept, assembler.variable(own.size) * own]
        )
        rows = program.b / row_sizes - scale_rows(program.A, 1 / row_sizes) @ variables
        return Imposed(variables, assembler.require_in(rows, program.cones))

    def read(
        self, imposed: Imposed, solution: Solution, classifier: Classifier, scale: float
    ) -> Solution:
        """The solution as the function's own assembler would read it.

        `scale` is the size of the model's objective for a unit of the solved program's.
        """
        x, row_sizes = np.zeros(self.is_used.size), self._scales[1]
        x[self.is_used] = solution.value(imposed.variables)
        x[: classifier.coef.size] = classifier.coef.ravel()
        first = [solution.first_rows[each] for each in imposed.constraints]
        parts = zip(first, self.program.cones.parts.values(), strict=True)
        rows = np.concatenate(
            [np.zeros(0, int), *(at + np.arange(sum(cone.sizes)) for at, cone in parts)]
        )
        y, s = solution.y[rows] * scale / row_sizes, solution.s[rows] * row_sizes
        return replace(solution, x=x, y=y, s=s, first_rows=self.first_rows)

    def assess(self, classifier: Classifier) -> tuple[float, float]:
        """The least penalty and the least violation that its own variables allow a classifier."""
        program = self.program
        known = np.append(classifier.coef[:, self.columns], classifier.intercept)
        A, b = program.A[:, known.size :], program.b - program.A[:, : known.size] @ known
        elastic = elastic_program(A, b, program.cones)
        violation = max(solve(elastic).objective, 0.0)
        model = Assembler()
        own = model.variable(elastic.c.size)
        model.require_in(elastic.b - elastic.A @ own, elastic.cones)
        model.require(own[-1] <= violation + _ROUNDING)
        linear, squares = self.penalty(Affine.concatenate([known, own[:-1]]))
        model.minimize(linear, squares=squares)
        return solve(model.build()).objective if self.has_penalty else 0.0, violation

    def penalty(self, variables: Affine) -> tuple[Affine, Affine]:
        """The objective's linear term and the expressions to square, in `impose`'s variables."""
        linear = (variables * self.program.c).sum() + self.program.objective_constant
        return linear, self.squares.matrix(variables.size) @ variables + self.squares.constant

    def _all_classes(
        self, assembler: Assembler, coef: Affine, intercept: Affine, first: int, second: int
    ) -> tuple[Affine, Affine]:
        """Any classifier of all the classes in which the pair differs as the two given rows do."""
        count, units = self.class_count, np.append(self.column_units, 1.0)
        both = Affine.concatenate([coef, intercept.reshape(2, 1)], axis=1)
        others = np.setdiff1d(np.arange(count), [first, second])
        moves = np.eye(count)[:, others]
        moves[[first, second]] = -0.5  # the pair moves as one, so that the classes sum to zero
        free = assembler.variable(others.size, units.size) * units
        whole = np.eye(count)[:, [first, second]] @ both + moves @ free
        return whole[:, :-1], whole[:, -1]

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Units for all the variables, and each row's largest term in those units.

        A solver's error in a row is then small beside the scores, whatever the features' units.
        """
        A, cones = abs(sparse.csr_array(self.program.A)), self.program.cones
        units = np.pad(self.classifier_units, (0, A.shape[1] - self.classifier_units.size))

        def row_sizes() -> Floats:
            terms = column_maxima(scale_rows(A.T, units))
            return cones.pooled(np.maximum(terms, np.abs(self.program.b)))

        for _ in range(_SCALING_SWEEPS):
            shares = column_maxima(scale_rows(A, _reciprocal(row_sizes())))
            units = np.where(units > 0, units, _reciprocal(shares))
        units[units == 0] = 1.0
        sizes = row_sizes()
        return units, np.where(sizes > 0, sizes, 1.0)


def _relations(returned: object) -> Iterator[Relation]:
    """The comparisons in what an `extend` function returned, in which nothing may go unused."""
    match returned:
        case Relation():
            yield returned
        case None | Constraint() | Assembler():
            pass  # the assembler has this already
        case Mapping():
            yield from _relations(returned.values())
        case Iterable() if not isinstance(returned, str | np.ndarray):
            for each in returned:
                yield from _relations(each)
        case _:
            raise TypeError(
                f"extend returned something of the type {type(returned).__name__}, which would "
                "change nothing. Return constraints, as lambda m: [m.coef[:, 3] == 0] does, and "
                "give a penalty to m.minimize."
            )


def _reciprocal(values: Floats) -> Floats:
    """1/values, with 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(values.size), where=values > 0)
