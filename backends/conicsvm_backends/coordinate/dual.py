"""The dual of a `HingeProgram`, and the exact primal point of given multipliers.

Row r has a multiplier α_r ≥ 0, and budget j a price β_j ≥ 0. The multipliers of one slack sum to at
most its cap, which is cost + weight · β. A sample's amounts are a = Σ α · mix over its rows, and

    U = Σ a z̃,    W = M⁻¹U,    v = D⁻¹(offsetᵀα − Bᵀβ − c).

Free intercepts would tie all the multipliers together by Σ a = 0. They are instead the weights of
one more feature, penalised by their distance from a centre that follows them: the proximal method.

A diagonal M lets a visit read only the scores of its rows. (O) has one if its k − 1 scores are
written as k, so there one is added; a widening's M is full.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conicsvm.conic import Answer, Claim
from conicsvm.conic.arrays import Floats, Indices, Matrix, largest
from conicsvm.conic.factored.metric import Quadratic

from . import scans
from .records import Model
from .round import Point, Sums
from .samples import Samples, terms_of
from .structure import HingeProgram

_ROUNDING = 1e-12  # of M⁻¹'s largest entry
_CANCELLATION = 1e-4  # of the multipliers' sum; the checker holds the imbalance to this


@dataclass(frozen=True, eq=False)
class Scan:
    """A point's primal side: the rows' `shortfall`, and the slacks that are `needed`.

    `violation` is the worst of the hard rows and the budgets, and `imbalance` the intercepts'
    relative dual residual.
    """

    sums: Sums
    shortfall: Floats
    needed: Floats
    objective: float
    gap: float
    violation: float
    imbalance: float


class Dual:
    """The dual, on `samples` whose centre is the mean of those that are `typical`."""

    def __init__(self, hinge: HingeProgram, typical: Indices, *, is_steered: bool) -> None:
        self.hinge, program = hinge, hinge.program
        self._rows, self._slacks, templates = program.rows, program.slacks, program.rows.templates
        mix, inverse = templates.sparse_mix, np.linalg.inv(hinge.objective.metric).astype(float)
        self._scores = len(inverse)
        diagonal = None if is_steered else _as_diagonal(inverse)
        if diagonal is not None and diagonal.size > self._scores:
            mix = sparse.hstack([mix, sparse.csr_array(-mix.sum(axis=1)[:, None])], format="csr")
        self.mix = sparse.csr_array(mix)
        self._unmix = self.mix.T.tocsr()
        has_intercepts = hinge.from_intercepts is not None
        self.samples = Samples(self._rows.features, typical, mix.shape[1], has_intercepts)
        self._at_least, self._slack = (
            np.require(program.at_least, None, ["C", "W"]),
            np.require(self._slacks.of_row, None, ["C", "W"]),
        )
        self._shortfall, self._needed = np.empty(len(self._rows)), np.empty(len(self._slacks) + 1)
        zero, budgets = program.core.cones.zero, program.template_budgets
        self.model = Model(
            mix=terms_of(self.mix),
            offset=terms_of(hinge.offset),
            budget=np.where(budgets < 0, -1, budgets - zero),
            sign=templates.sign,
            curvature=np.zeros(0),
            budget_terms=terms_of(hinge.budget_terms),
            limits=np.array(program.core.b[zero:]),
            inverse=inverse if diagonal is None else np.diag(diagonal),
            is_diagonal=diagonal is not None,
            inverse_curvature=np.zeros(0),
            cost=np.zeros(0),
            tau=self.samples.tau,
            has_shared_slacks=self._slacks.any_shared,
        )
        self.aim_at(hinge.objective)

    def aim_at(self, objective: Quadratic) -> None:
        """Take another objective. A diagonal M stays as it is."""
        model, curved, templates = self.model, self.hinge.curved, self._rows.templates
        if model.is_diagonal:
            inverse, curvature = model.inverse, self.mix.power(2) @ model.inverse.diagonal()
        else:
            inverse = np.ascontiguousarray(np.linalg.inv(objective.metric))
            curvature = (inverse.ravel() @ templates.outer_products)[templates.group]
        cost = objective.cost[curved]
        self.model = model._replace(
            inverse=inverse,
            curvature=curvature,
            inverse_curvature=1 / objective.curvature[curved],
            cost=cost,
        )

    def lengthen(self, factor: float) -> None:
        """Multiply τ by a factor."""
        self.samples.lengthen(factor)
        self.model = self.model._replace(tau=self.samples.tau)

    def amounts(self, support: Indices, alpha: Floats) -> Matrix:
        """The sparse matrix of the samples' a, with a row for each score."""
        rows = self._rows
        layout = rows.sample[support], np.searchsorted(support, rows.starts)
        shape = len(rows.templates), rows.features.shape[0]
        return self._unmix @ sparse.csr_array((alpha, *layout), shape=shape)

    def caps(self, rows: Indices, prices: Floats) -> Floats:
        """The caps of these rows' slacks."""
        slacks, budget = self._slacks, self.model.budget[self._rows.template[rows]]
        charges = slacks.at(slacks.weight, rows) * np.append(prices, 0.0)[budget]
        return np.asarray(slacks.at(slacks.cost, rows, hard=np.inf) + charges)

    def _shared(self, support: Indices, values: Floats) -> Floats:
        """For each of these rows, the sum of the values over those that have its slack."""
        if not self._slacks.any_shared:
            return values
        slack = self._slack[support] + 1
        return np.where(slack > 0, np.bincount(slack, values)[slack], values)

    def feasible(self, rows: Indices, alpha: Floats, prices: Floats, intercepts: Floats) -> Point:
        """The point with multipliers on these sorted rows, brought within their bounds."""
        rows, alpha, prices = rows[alpha > 0], alpha[alpha > 0], np.maximum(prices, 0.0)
        caps, totals = self.caps(rows, prices), self._shared(rows, alpha)
        alpha = np.where(totals > caps, alpha / totals * np.minimum(caps, totals), alpha)
        return Point(rows[alpha > 0], alpha[alpha > 0], prices, intercepts)

    def balanced(self, point: Point) -> Point:
        """The point with Σ a = 0 to rounding error, if a small change of α does that."""
        if not self.samples.tau:
            return point
        support, alpha, mix = point.support, point.alpha, self.mix
        template = self._rows.template[support]
        spare = self.caps(support, point.prices) - self._shared(support, alpha)
        room = np.minimum(alpha, spare / self._shared(support, np.ones(alpha.size))).clip(min=0.0)
        rooms, totals = (np.bincount(template, each, mix.shape[0]) for each in (room, alpha))
        # The least change, measured against each multiplier's room.
        laplacian = (mix.T @ (mix * rooms[:, None])).toarray()
        shares = (mix @ np.linalg.lstsq(laplacian, -(totals @ mix))[0])[template]
        shares = shares.clip(-1.0, 1.0)
        moved = np.bincount(template, room * shares, mix.shape[0]) @ mix
        intercepts = point.intercepts - self.samples.tau * self.model.inverse @ moved
        return Point(support, alpha + room * shares, point.prices, intercepts)

    def _forces(self, point: Point) -> Floats:
        totals = np.bincount(self._rows.template[point.support], point.alpha, self.mix.shape[0])
        return np.asarray(totals @ self.hinge.offset - point.prices @ self.hinge.budget_terms)

    def others(self, forces: Floats) -> Floats:
        """The variables other than W, with 0 for the intercepts."""
        others = np.zeros(self._rows.templates.offset.shape[1])
        others[self.hinge.curved] = self.model.inverse_curvature * (forces - self.model.cost)
        return others

    def shortfalls(self, scores: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Each row's shortfall, and the slacks that those need, followed by the hard rows' worst.

        The next call overwrites both.
        """
        rows = self._rows
        shortfall, needed = self._shortfall, self._needed
        layout = rows.starts, rows.sample, self._at_least, self._slack
        scans.measure(scores, self.model.mix, self.hinge.offset @ v, *layout, shortfall, needed)
        return shortfall, needed

    def bounds(self, rows: Indices, point: Point, scan: Scan) -> Floats:
        """These rows' `at_least`, for a `Block`. Under a diagonal M, it takes in the `base`."""
        if not (self.model.is_diagonal and point.support.size):
            return self._at_least[rows]
        v = self.others(scan.sums.forces)[self.hinge.curved]
        rest = self.mix @ point.intercepts + self.hinge.offset @ v
        return np.asarray(scan.shortfall[rows] + rest[self._rows.template[rows]])

    def deepest(
        self, scan: Scan, support: Indices, room: float, most: int
    ) -> tuple[Indices, Floats, Indices]:
        """See `scans.deepest`; −1 stands for no row."""
        rows, shape = self._rows, (self._rows.features.shape[0], most)
        found = np.full(shape, -1), np.full(shape, -np.inf), np.full(len(rows.templates), -1)
        is_used = np.zeros(len(rows), dtype=bool)
        is_used[support] = True
        layout = rows.starts, rows.sample, self._slack
        scans.deepest(scan.shortfall, is_used, *layout, scan.needed, room, *found)
        return found

    def scan(self, point: Point) -> Scan:
        """Measure the point on all the rows."""
        model, slacks, amounts = self.model, self._slacks, self.amounts(point.support, point.alpha)
        products, imbalance = self.samples.products(amounts), amounts.sum(axis=1)
        gram = amounts @ products.T - self.samples.tau * np.outer(imbalance, imbalance)
        sums = Sums(products, gram, imbalance, self._forces(point))
        if model.is_diagonal:
            scores = np.multiply(model.inverse.diagonal()[:, None], products, out=products)
        else:
            scores = model.inverse @ products
        scores += point.intercepts[:, None]
        v = model.inverse_curvature * (sums.forces - model.cost)
        shortfall, needed = self.shortfalls(scores, v)

        hinges, zero = float(slacks.cost @ needed[:-1]), self.hinge.program.core.cones.zero
        spent = slacks.spent(needed[:-1], zero + model.limits.size)[zero:]
        overspent = spent + self.hinge.budget_terms @ v - model.limits
        terms = point.alpha * shortfall[point.support]
        # A hard row's term may have either sign, and errors must not cancel.
        terms = np.where(self._slack[point.support] < 0, -np.abs(terms), terms)
        gap = hinges + point.prices @ (spent + np.abs(overspent)) - terms.sum()
        gap += np.abs(imbalance) @ np.abs(point.intercepts)
        objective = (
            np.vdot(model.inverse, gram) / 2
            + v @ (v / model.inverse_curvature / 2 + model.cost)
            + hinges
        )
        size = _CANCELLATION * abs(amounts).sum() / imbalance.size
        relative = largest(imbalance) / size if self.samples.tau and size else 0.0
        violation = overspent.max(initial=needed[-1])
        return Scan(sums, shortfall, needed, float(objective), float(gap), violation, relative)

    def start(self, answer: Answer) -> Point:
        """The point of an answer to this program, or to a nearby one."""
        program, hinge, scores = self.hinge.program, self.hinge, self._scores
        assert answer.x is not None and answer.y is not None
        core_y, alpha, _ = program.split(answer.y)
        size, intercepts = scores * self._rows.features.shape[1], np.zeros(self.mix.shape[1])
        if hinge.to_intercepts is not None:
            centre = self._rows.features.lowered(self.samples.centre[None])[0]
            intercepts[:scores] = hinge.to_intercepts @ answer.x[size + hinge.free]
            intercepts[:scores] += answer.x[:size].reshape(scores, -1) @ centre
        support = np.flatnonzero(alpha)
        return self.feasible(support, alpha[support], core_y[program.core.cones.zero :], intercepts)

    def answer(self, claim: Claim, point: Point, scan: Scan) -> Answer:
        """x, y and s at a point."""
        program, hinge, slacks, scores = self.hinge.program, self.hinge, self._slacks, self._scores
        # The scores of a diagonal M may have one more, from which the program's are measured.
        own = np.eye(scores, self.mix.shape[1]) - (np.arange(self.mix.shape[1]) == scores)
        inverse, xi = own @ self.model.inverse, scan.needed[:-1]
        x, size = np.empty(program.core_size + xi.size), scores * self._rows.features.shape[1]
        sums = self.samples.weights(self.amounts(point.support, point.alpha))
        weights = np.matmul(inverse, sums, out=x[:size].reshape(scores, -1))
        del sums
        others = self.others(scan.sums.forces)
        if hinge.from_intercepts is not None:
            centre = self._rows.features.lowered(self.samples.centre[None])[0]
            intercepts = own @ point.intercepts + self.samples.tau * inverse @ scan.sums.imbalance
            others[hinge.free] = hinge.from_intercepts @ (intercepts - weights @ centre)
        core, x[size : program.core_size], x[program.core_size :] = program.core, others, xi
        zero, (y, s) = core.cones.zero, np.zeros((2, program.cones.size))
        (_, alpha, bounds), (_, surplus, own_xi) = program.split(y), program.split(s)
        alpha[point.support], own_xi[:] = point.alpha, xi
        np.subtract(slacks.cost, slacks.collect(alpha), out=bounds)
        np.subtract(slacks.spread(xi), scan.shortfall, out=surplus)
        if count := point.prices.size:
            y[-count:] = point.prices
            bounds += slacks.charged(np.append(np.zeros(zero), point.prices))
            spent = slacks.spent(xi, core.b.size)[zero:] + hinge.budget_terms @ others[hinge.curved]
            s[-count:] = self.model.limits - spent
        for vector in (y, s):
            np.maximum(vector, 0.0, out=vector)
        return Answer(claim, x, y, s)


def _as_diagonal(inverse: Floats) -> Floats | None:
    """M⁻¹ as a diagonal, if need be with one more score that is minus the sum of the others.

    That is so where scores are measured from one class's, and the penalty treats all classes alike.
    """
    diagonal, noise = inverse.diagonal(), _ROUNDING * largest(inverse)
    common = inverse[0, -1] if len(inverse) > 1 else 0.0
    if common < -noise or largest(inverse - common - np.diag(diagonal - common)) > noise:
        return None
    return np.append(diagonal - common, common) if common > noise else diagonal.copy()
