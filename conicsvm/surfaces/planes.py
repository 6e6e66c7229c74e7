"""One round for any model made of planes: fix which plane classifies each sample, then solve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conic import Affine, Assembler, Features, Solver
from ..conic.arrays import Floats, Indices, Mask
from ..models.coordinates import Coordinates
from .descent import Move
from .hinges import objective_factor, run
from .model import SurfaceResult
from .samples import Samples
from .shapes import Polyhedra


@dataclass(frozen=True, eq=False)
class Assignment:
    """The choices that make the objective convex, and the surface that they came from.

    `homes` is the polyhedron of each sample of X+. `walls` is, for each sample of X− and each
    polyhedron, the plane that keeps it out. `beyond` says, for each unlabelled sample and each
    plane, whether it lies on the outer side.
    """

    homes: Indices
    walls: Indices
    beyond: Mask
    near: Polyhedra | None = None

    @classmethod
    def best_for(cls, surface: Polyhedra, samples: Samples, levels: Floats) -> Assignment:
        """The choices under which the convex objective equals the true one at this surface."""
        homes = levels[samples.inside].max(axis=2).argmin(axis=1)
        walls = levels[samples.outside].argmax(axis=2)
        return cls(homes, walls, levels[samples.unlabelled, 0] > 0, surface)

    @classmethod
    def one_plane(cls, samples: Samples, shape: tuple[int, int]) -> Assignment:
        """The choices that leave all the labelled samples to the first plane."""
        homes = np.zeros(np.count_nonzero(samples.inside), dtype=int)
        walls = np.zeros((np.count_nonzero(samples.outside), shape[0]), dtype=int)
        return cls(homes, walls, np.zeros((0, shape[1]), dtype=bool))

    @cached_property
    def key(self) -> bytes:
        """Equal for equal choices."""
        return self.homes.tobytes() + self.walls.tobytes() + self.beyond.tobytes()


@dataclass(frozen=True, eq=False)
class PlaneStep:
    """Minimise ½ Σ‖w‖² + C · loss + C_unlabelled · unlabelled loss, for one assignment.

    `shape` is the number of polyhedra and of planes in each. With C = None it minimises the loss
    alone. `balance` is a point, and the least and the most that a plane's level there may be.
    """

    samples: Samples
    coordinates: Coordinates
    shape: tuple[int, int]
    C: float | None
    C_unlabelled: float = 0.0
    balance: tuple[Floats, float, float] | None = None

    def __call__(self, solver: Solver, assignment: Assignment) -> Move[Polyhedra]:
        samples, coordinates = self.samples, self.coordinates
        used = self._used_planes(assignment)
        model = Assembler(self._features, scores=int(used.sum()))
        bias = model.variable(int(used.sum()))
        self._state_hinges(model, bias, assignment, used, self._state_penalty(model))
        if self.balance:
            point, least, most = self.balance
            level = model.weights @ coordinates.of_points(point) + bias
            model.require_nonneg(Affine.concatenate([level - least, most - level]))
        if (near := assignment.near) is not None:
            model.suggest(model.weights, coordinates.reduce(near.coef[used]))
            model.suggest(bias, near.plane_levels(coordinates.origin[None])[0, used])
        solution = run(solver, model)

        # An unused plane holds everything, and a polyhedron with no used plane holds nothing.
        coef = np.zeros((*self.shape, coordinates.origin.size))
        offset = np.where(used.any(axis=1, keepdims=True), -1.0, np.ones(self.shape))
        coef[used] = coordinates.restore(solution.value(model.weights))
        offset[used] = solution.value(bias)
        surface = Polyhedra(coordinates.origin, coef, offset)
        levels = surface.plane_levels(samples.X)
        result = SurfaceResult.at(solution, surface, self._objective(surface, levels))
        following = Assignment.best_for(surface, samples, levels)
        return Move(result, following, settled=following.key == assignment.key)

    @cached_property
    def _features(self) -> Features:
        return Features(self.coordinates.Z)

    def _objective(self, surface: Polyhedra, levels: Floats) -> float:
        loss = self.samples.loss(levels.max(axis=2).min(axis=1))
        if self.C is None:
            return loss
        unlabelled = self.samples.unlabelled_loss(levels[:, 0])
        return float(np.sum(surface.coef**2) / 2 + self.C * loss + self.C_unlabelled * unlabelled)

    def _used_planes(self, assignment: Assignment) -> Mask:
        """The planes that keep something out. Any other would have no bound on its intercept."""
        used = np.zeros(self.shape, dtype=bool)
        for polyhedron in np.unique(assignment.homes):
            used[polyhedron, assignment.walls[:, polyhedron]] = True
        if self.C_unlabelled:
            used[0] |= assignment.beyond.any(axis=0)
        return used

    def _state_penalty(self, model: Assembler) -> float | None:
        """Minimise the planes' penalty, and return the price of the loss beside it."""
        if self.C is None:
            model.minimize(unit=1.0)
            return 1 / float(self.samples.weights.mean())
        price = self.C * self.coordinates.scale**2
        factor = objective_factor(price)
        model.minimize(squares=model.weights * np.sqrt(factor / 2), unit=0.0)
        return price * factor

    def _state_hinges(
        self,
        model: Assembler,
        bias: Affine,
        assignment: Assignment,
        used: Mask,
        price: float | None,
    ) -> None:
        samples, identity = self.samples, np.eye(bias.size)
        score = (np.cumsum(used) - 1).reshape(self.shape)

        def hinge(rows: Indices, scores: Indices, sign: float, cost: float | None) -> None:
            mix, offset, weight = -sign * identity[scores], bias[scores] * -sign, samples.weights
            shared = len(scores) > 1
            model.sample_rows(
                rows, mix, offset, at_least=1.0, price=cost, weight=weight[rows], shared=shared
            )

        inside, outside = np.flatnonzero(samples.inside), np.flatnonzero(samples.outside)
        occupied = np.flatnonzero(used.any(axis=1))
        for home in occupied:
            hinge(inside[assignment.homes == home], score[home, used[home]], 1.0, price)
        walls = assignment.walls[:, occupied]
        for members in _equal_rows(walls):
            hinge(outside[members], score[occupied, walls[members[0]]], -1.0, price)
        if price and self.C and self.C_unlabelled:
            unlabelled = np.flatnonzero(samples.unlabelled)
            cost = price * self.C_unlabelled / self.C
            for plane in np.flatnonzero(used[0]):
                beyond = assignment.beyond[:, plane]
                hinge(unlabelled[beyond], score[0, [plane]], -1.0, cost)
                hinge(unlabelled[~beyond], score[0, [plane]], 1.0, cost)


def _equal_rows(table: Indices) -> list[Indices]:
    """The row numbers, grouped by equal rows."""
    order = np.lexsort(table.T)
    changes = np.flatnonzero((table[order[1:]] != table[order[:-1]]).any(axis=1))
    return list(np.split(order, changes + 1))
