"""The variables and sample rows that all the multiclass programs share."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert

from ..conic import (
    Affine,
    Assembler,
    ConicForm,
    Constraint,
    FactoredProgram,
    Solution,
    Status,
    conic_form,
)
from ..conic.arrays import Floats, Indices, Mask
from ..conic.runtime.memory import require_memory
from .classifier import Classifier
from .extension import Imposed
from .margins import MeasuredClassifier
from .training_set import TrainingSet

# Soft (O) may leave no room inside its own budgets, and a solver needs a little. But a margin is
# very sensitive to a budget just under a whole number of samples, so that one gets the least.
_BUDGET_ROOM, _LEAST_BUDGET_ROOM, _NEARLY_WHOLE = 1e-9, 1e-11, 2e-3
_LEAST_SIGMA = 0.02  # of a pair's current σ; at σ = 0 its two classes would merge
_NUMBERS_PER_ENTRY = 30  # of a pair's vector: its terms, and the solver's vectors over the rows
_EVEN_SIGMA = 100.0  # up to this ratio of σ, a difference of two scores loses no digits that matter


class Formulation:
    """A program over classifiers, in which each pair's score difference is of size 1.

    Lengths are measured in `unit`, and the leads of a pair in its entry of `sigma_units`. Adding
    a vector to every class changes nothing, so there are only k − 1 scores. `differences` is
    (w^p − w^q) · unit / sigma_unit for each pair, so that σ/‖differences‖ is the margin in units.
    It is `mix` times the weights.
    With `orthonormal` scores, ‖differences‖² is k times the weights' sum of squares.
    """

    def __init__(
        self,
        data: TrainingSet,
        unit: float,
        sigma_units: Floats | None = None,
        *,
        orthonormal: bool = False,
    ) -> None:
        self.data, self.unit = data, unit
        self.sigma_units = np.ones(len(data.pairs)) if sigma_units is None else sigma_units
        self._basis = (
            helmert(data.classes.size).T if orthonormal else _basis(data, self.sigma_units)
        )
        first, second = data.pairs.codes.T
        self.mix = (self._basis[first] - self._basis[second]) / self.sigma_units[:, None]
        scores = self._basis.shape[1]
        self.assembler = Assembler(data.coordinates.features.scaled(1 / unit), scores)
        self._bias = (
            self.assembler.variable(scores) if data.fit_intercept else Affine.of(np.zeros(scores))
        )
        self._imposed = Imposed(Affine.of(np.zeros(0)), [])
        if extension := data.extension:
            in_users_units = self._in_users_units(extension.columns)
            self._imposed = extension.impose(self.assembler, *in_users_units)
        self.extension_variables = self._imposed.variables

    def extension_solution(self, solution: Solution, scale: float) -> Solution | None:
        """The extension's part of a solution; see `Extension.read`."""
        if (extension := self.data.extension) and (classifier := self.classifier(solution)):
            return extension.read(self._imposed, solution, classifier, scale)
        return None

    @cached_property
    def differences(self) -> Affine:
        """The pairs' vectors. There is an entry for each pair and feature, so only cones use it."""
        count, width = len(self.mix), self.assembler.weights.shape[1]
        require_memory(
            _NUMBERS_PER_ENTRY * count * width,
            f"A cone for each of {count:,} pairs of classes, on {width:,} features,",
            'Use method="pareto" or "functional" on backend="auto", which need no cones.',
        )
        return Affine.of(self.mix @ self.assembler.weights)

    def _in_users_units(self, columns: Indices) -> tuple[Affine, Affine]:
        """Those columns of coef, and the intercept, as `decode` gives them."""
        coordinates, basis = self.data.coordinates, self._basis - self._basis.mean(axis=0)
        weights, forward = self.assembler.weights / self.unit, coordinates.forward
        chosen = weights[:, columns] if forward is None else weights @ forward[columns].T
        return basis @ chosen, basis @ (
            self._bias - weights @ coordinates.reduce(coordinates.origin)
        )

    @classmethod
    def around(cls, data: TrainingSet, near: MeasuredClassifier) -> Formulation:
        """A formulation scaled to a nearby classifier, which also suggests the working set."""
        usable = np.isfinite(near.sigma) & (near.sigma > 0)
        typical = float(np.median(near.sigma[usable])) if usable.any() else 1.0
        margins = near.margins[np.isfinite(near.margins) & (near.margins > 0)]
        unit = float(np.median(margins)) if margins.size else data.unit
        formulation = cls(data, unit, np.where(usable, near.sigma, typical))
        formulation.suggest(near.classifier)
        return formulation

    @cached_property
    def _scores_from_leads(self) -> Floats:
        """The map from each class's lead over the last class to the program's scores."""
        return np.asarray(np.linalg.inv(self._basis[:-1] - self._basis[-1]), dtype=float)

    def suggest(self, classifier: Classifier) -> None:
        """Offer a classifier as the program's guess."""
        weights = self.data.coordinates.reduce(classifier.coef)
        bias = classifier.intercept + classifier.coef @ self.data.coordinates.origin
        inverse = self._scores_from_leads
        self.assembler.suggest(
            self.assembler.weights, inverse @ (weights[:-1] - weights[-1]) * self.unit
        )
        if self.data.fit_intercept:
            self.assembler.suggest(self._bias, inverse @ (bias[:-1] - bias[-1]))

    def relative_sigma(
        self, expected: Floats | float = 1.0, least: float = _LEAST_SIGMA
    ) -> tuple[Affine, Constraint]:
        """Variables σ with mean 1, which fixes the scale that margins leave free, and their floors.

        Each is at least the share `least` of its `expected` value.
        """
        sigma = self.assembler.variable(len(self.sigma_units))
        self.assembler.require_zero(sigma.sum() / sigma.size - 1)
        self.assembler.suggest(sigma, expected)
        return sigma, self.assembler.require_nonneg(sigma - least * expected)

    def separate(
        self,
        sigma: Affine | None = None,
        *,
        price: float | None = None,
        budgets: Floats | None = None,
    ) -> None:
        """Require each sample's score to lead every other class's by the pair's σ, or by 1.

        Slacks cost `price`, or sum to at most `budgets` times σ in each pair that has a budget.
        """
        data, assembler = self.data, self.assembler
        sigma = Affine.of(np.ones(len(data.pairs))) if sigma is None else sigma
        budgets = np.zeros(len(data.pairs)) if budgets is None else budgets
        # Side 2i is pair i seen from its first class, and side 2i + 1 from its second.
        mix = np.stack([self.mix, -self.mix], axis=1).reshape(-1, self.mix.shape[1])
        pair, owner = np.arange(len(mix)) // 2, data.pairs.codes.ravel()
        offsets = mix @ self._bias - sigma[pair]
        soft, numbers = np.flatnonzero(budgets), np.full(budgets.size, -1)
        room = np.where(-budgets[soft] % 1 < _NEARLY_WHOLE, _LEAST_BUDGET_ROOM, _BUDGET_ROOM)
        numbers[soft] = assembler.budget(sigma[soft] * (1 + room))
        for code, members in enumerate(data.members):
            sides = np.flatnonzero(owner == code)
            weight: Floats | float = 1.0 if data.weights is None else data.weights_of(code)
            if (own := budgets[pair[sides]]).any():
                # Each budget is divided by μ, so that its row is of size 1 whatever the weights.
                weight = data.weights_of(code) / np.where(own > 0, own, 1.0)[:, None]
            assembler.sample_rows(
                members,
                mix[sides],
                offsets[sides],
                price=price,
                budget=numbers[pair[sides]],
                weight=weight,
            )

    def require_lead(self, samples: Indices, pair: int, side: int, lead: Affine) -> None:
        """Require samples of a pair's first class (side 0) or second (1) to lead by `lead`."""
        mix = self.mix[pair] * (-1 if side else 1)
        self.assembler.sample_rows(samples, mix, mix @ self._bias - lead)

    def require_margins(self, margins: Floats, sigma: Affine, where: Mask) -> Constraint:
        """Require margin · ‖w^p − w^q‖ ≤ σ for the chosen pairs; infinity means w^p = w^q.

        Returns the cones of the finite margins.
        """
        if (infinite := where & np.isinf(margins)).any():
            self.assembler.require_zero(self.differences[infinite])
        finite = where & np.isfinite(margins)
        vectors = self.differences[finite] * (margins[finite, None] / self.unit)
        return self.assembler.require_norm(vectors, sigma[finite])

    @cached_property
    def program(self) -> FactoredProgram:
        """The finished program."""
        return self.assembler.build()

    def decode(self, x: Floats) -> Classifier:
        """The classifier at x, in the user's units."""
        variable = self.assembler.weights  # the program's first variables
        weights = self._basis / self.unit @ x[: variable.size].reshape(variable.shape)
        coef = self.data.coordinates.restore(weights)
        intercept = self._basis @ self._bias.value(x) - coef @ self.data.coordinates.origin
        return Classifier(coef, intercept, self.data.classes)

    @cached_property
    def _led_classes(self) -> Indices:
        """The class that each template's samples are to lead."""
        # On the classes' own scores, a row's mix is −1 for that class.
        mix = self.program.rows.templates.sparse_mix
        leads = self._scores_from_leads
        return np.asarray((mix @ np.column_stack([leads, -leads.sum(axis=1)])).argmin(axis=1))

    def leads_of(self, numbers: Indices) -> tuple[Indices, Indices]:
        """The sample of each of these sample rows, and the class that it is to lead."""
        rows = self.program.rows
        templates = np.searchsorted(rows.starts, numbers, side="right") - 1
        return rows.sample[numbers], self._led_classes[templates]

    def on_rows(self, table: Floats) -> Floats:
        """Each sample row's entry in a table of the samples by the classes that they lead."""
        rows = self.program.rows
        return table[rows.sample, self._led_classes.repeat(rows.counts)]

    def classifier(self, solution: Solution) -> Classifier | None:
        """The solution's classifier, or None if it has no point."""
        if solution.status == Status.UNBOUNDED or np.isnan(solution.x[0]):
            return None
        return self.decode(solution.x)

    def measure(self, solution: Solution, budgets: Floats | None) -> MeasuredClassifier | None:
        """The solution's classifier with its margins, or None if it has no point."""
        classifier = self.classifier(solution)
        return MeasuredClassifier.of(self.data, classifier, budgets) if classifier else None


def _basis(data: TrainingSet, sigma: Floats) -> Floats:
    """The k × (k − 1) map from the program's scores to the classes'.

    Usually each score is a class's lead over the last class. Where the pairs' σ differ
    widely, a close pair would be the difference of two large scores, so the scores are then the
    edges of a spanning tree of the closest pairs.
    """
    count = data.classes.size
    if sigma.max() <= _EVEN_SIGMA * sigma.min():
        return np.eye(count, count - 1) * np.median(sigma)
    basis, reached = np.zeros((count, count - 1)), np.arange(count) == 0
    for edge in range(count - 1):
        crossing = np.flatnonzero(reached[data.pairs.codes].sum(axis=1) == 1)
        pair = crossing[sigma[crossing].argmin()]
        new, old = sorted(data.pairs.codes[pair], key=reached.__getitem__)
        basis[new], reached[new] = basis[old], True
        basis[new, edge] = sigma[pair]
    return basis


def checked_bound(sigma_bound: float | None) -> float | None:
    """The paper's constant c, validated."""
    if sigma_bound is not None and not 1 <= sigma_bound < np.inf:
        raise ValueError(f"sigma_bound must be finite and at least 1, but it is {sigma_bound!r}.")
    return sigma_bound


class MulticlassModel(ABC):
    """A model whose program can also be handed to a solver directly."""

    data: TrainingSet
    is_maximised = False

    @abstractmethod
    def _formulate(self) -> Formulation: ...

    @cached_property
    def _formulation(self) -> Formulation:
        return self._formulate()

    @property
    def program(self) -> FactoredProgram:
        """The program, with its sample rows in factored form."""
        return self._formulation.program

    @property
    @abstractmethod
    def objective_scale(self) -> float:
        """The factor from the program's objective to the model's; negative if that is maximised."""

    def compile(self) -> ConicForm:
        """The plain sparse (A, b, c, K): minimise cᵀx subject to Ax + s = b, s ∈ K."""
        return conic_form(self.program)

    def decode(self, x: ArrayLike) -> Classifier:
        """The classifier, from any solver's x for the compiled program."""
        point = np.asarray(x, dtype=float).ravel()
        if point.size < self.program.c.size:
            raise ValueError(f"x has {point.size} entries, too few for this model's program.")
        return self._formulation.decode(point)
