"""The check of a widened classifier that was found some other way, with multipliers as its proof.

The multipliers bound the program

    minimise Σ (λ_pq t_pq − ω_pq σ_pq)
    with θ_pq ‖v_pq‖ ≤ t_pq,    the sample rows and budgets,    mean σ = 1,

where θ are the classifier's own margins, and they also give λ and ω. If λ = ω > 0 and the bound is
0, no margin can gain unless another loses.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...conic import Answer, Claim, Solution, Status
from ...conic.arrays import Floats, dense
from ...conic.checking.verdict import judge
from ..classifier import Classifier
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from .accuracy_guard import AccuracyGuard
from .certificate import EVEN_ALLOWANCE, gain_tolerance


@dataclass(frozen=True, eq=False)
class ClaimedWidening:
    """A classifier and multipliers in the user's units, none of which has been checked.

    `multipliers[q, i]` belongs to sample i's lead over class q. Each pair has a price of slack in
    `prices`, and in `pulls` the multiplier of its v_pq.
    """

    classifier: Classifier
    multipliers: Floats
    prices: Floats
    pulls: Floats


def checked_widening(
    data: TrainingSet,
    base: Result,
    claim: ClaimedWidening,
    sample_weight: Floats | None,
    tol: float,
) -> Result | None:
    """The claim as the result of the "pareto" method from `base`, or None if it is not one."""
    first = base.point
    if first is None or base.status != Status.OPTIMAL or first.indistinct.any():
        return None
    point = MeasuredClassifier.of(data, claim.classifier, first.budgets)
    if not (np.isfinite(point.margins).all() and point.meets(first.margins)):
        return None
    if not AccuracyGuard(data, first, [sample_weight, data.weights]).accepts(point):
        return None
    if (solution := _proof(data, point, claim, tol)) is None:
        return None
    return Result.on(
        data,
        replace(solution, status=Status.OPTIMAL, reason=""),
        point,
        objective=float(point.margins.sum()),
        history=np.array([first.margins, point.margins]),
        baseline=base,
    )


def _proof(
    data: TrainingSet, point: MeasuredClassifier, claim: ClaimedWidening, tol: float
) -> Solution | None:
    """The judged answer, if its bound passes the test of Pareto optimality."""
    count, (first, second) = len(data.pairs), data.pairs.codes.T
    totals = np.array([claim.multipliers[:, members].sum(axis=1) for members in data.members])
    spent = np.where(point.budgets > 0, claim.prices, 0.0) * point.budgets
    weights = (totals[first, second] + totals[second, first] - spent) * point.sigma
    if not weights.min() > 0:
        return None
    units, weights = point.sigma / weights.mean(), weights / weights.mean()
    pulls = data.coordinates.reduce(claim.pulls) * (units / point.margins)[:, None]
    costs = np.linalg.norm(pulls, axis=1)

    formulation = Formulation.around(data, point)
    assembler, (sigma, _) = formulation.assembler, formulation.relative_sigma(least=0.0)
    t = assembler.variable(count)
    assembler.suggest(t, 1.0)
    formulation.separate(sigma, budgets=point.budgets)
    formulation.require_margins(point.margins, t, np.ones(count, dtype=bool))
    assembler.minimize(costs * t - weights * sigma, unit=count)
    program = formulation.program
    core, rows, slacks, u = program.core, program.rows, program.slacks, np.asarray(program.guess)

    # A row's pair is the one whose σ it subtracts.
    offsets = rows.templates.offset.tocsc()
    pair = dense(offsets[:, sigma.variable - (u.size - offsets.shape[1])]).argmin(axis=1)
    pair = pair[rows.template]
    other = (first + second)[pair] - data.codes()[rows.sample]
    row_y, core_y = claim.multipliers[other, rows.sample] * units[pair], np.zeros(core.b.size)
    core_y[slacks.budget_rows] = (spent * units)[point.budgets > 0]
    core_y[core.cones.linear :] = np.column_stack([costs, -pulls]).ravel()
    y = program.join(core_y, row_y, np.maximum(slacks.charged(core_y) - slacks.collect(row_y), 0.0))
    x = np.append(u, slacks.needed(program.at_least - rows.times(u)))
    s = program.cones.project(program.b - program.times(x))
    solution = judge(program, Answer(Claim.SOLVED, x, y, s), tol)

    gain = (np.maximum(costs - weights, 0.0).sum() - solution.kkt.bound) / weights.min()
    tolerance, uneven = gain_tolerance(count), point.norms.max() / point.norms.min()
    proved = gain <= tolerance and gain * uneven <= EVEN_ALLOWANCE * tolerance
    return solution if proved and solution.kkt.proves_at_least(-np.inf) else None
