"""Mehrotra's predictor and corrector, on linear inequalities and semidefinite blocks.

The objective is ½uᵀPu + cᵀu + costᵀξ. As in `native`'s long steps, a few rows may cross their bound
while the gap is large, and are then put back on the central path.
"""

from dataclasses import dataclass, replace
from math import isfinite
from time import perf_counter

import numpy as np
from scipy.linalg import lapack

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats, dense, largest

from ..native.starts import recentre_crossed
from .hinges import Hinges
from .semidefinite import Block

# A general backend does better with a program that takes more, unless it is semidefinite.
_MOST_STEPS, _MOST_STEPS_WITH_BLOCKS = 60, 150
# The first iterate smooths each hinge over this width, or that around a guess. Rows are of size 1.
_FIRST_WIDTH, _GUESS_WIDTH = 1.0, 0.1
_FRACTION, _CAREFUL_FRACTION = 0.999, 0.95  # of the way to a bound, and to a block's or a crossing
_CROSSING_ROWS, _MOST_CROSSING = 0.5, 8  # per variable, and at most one row in this many
_CROSSING_GAP = 3e-3  # of the objective; below it, the repairs' residuals outweigh their gain
_USELESS_STEP = 1e-6
_GAP_WEIGHT = 10.0  # a QP's gap is quadratic in the error of u, and its last digits are cheap
_RESIDUAL_WEIGHT = 0.1  # residuals need only pass the check
_LEAST_GAP = 0.2  # of the gap wanted; a step towards less only spoils the residuals
_NEARLY_DONE, _PATIENCE = 30, 6  # within this factor of the gap wanted, so many steps must do
_RIDGES = (0.0, 1e-14, 1e-11)  # of the normal matrix's diagonal, where its columns are dependent


@dataclass(frozen=True, eq=False)
class _Step:
    """A direction, and the reciprocal of the length at which it meets a boundary."""

    u: Floats
    s: Floats
    y: Floats
    blocks: list[tuple[Floats, Floats]]
    inverse_reach: float


class Mehrotra:
    """One solve of a program that has no equalities, second-order cones or budgets."""

    def __init__(self, program: FactoredProgram, guess: Floats | None) -> None:
        self._program, core = program, program.core
        self._P = np.zeros((core.c.size,) * 2) if core.P is None else dense(core.P)
        self._hinges = hinges = Hinges(program, A := dense(core.A))
        width = _FIRST_WIDTH if guess is None else _GUESS_WIDTH
        mu = width * float(hinges.cost.mean()) or width
        self._u = np.zeros(core.c.size) if guess is None else guess
        self._s, self._y = hinges.central(self._u, width, mu)
        self._blocks = []
        if core.cones.psd:
            matrices = core.cones.parts["psd"]
            for side, rows in matrices.blocks(matrices.rows.start):
                self._blocks.append(Block(A[rows], core.b[rows], side, mu))
        self._degree = self._s.size + sum(core.cones.psd)
        self._crossing = min(int(_CROSSING_ROWS * core.c.size), self._s.size // _MOST_CROSSING)

    @np.errstate(all="ignore")
    def solve(self, settings: Settings) -> Answer:
        """Iterate until the gap and the residuals are small enough, or progress ends."""
        deadline = perf_counter() + (settings.time_limit or np.inf)
        hinges, c, unit = self._hinges, self._program.core.c, self._program.objective_unit or 0.0
        late: list[tuple[float, Answer]] = []
        most_steps = _MOST_STEPS_WITH_BLOCKS if self._blocks else _MOST_STEPS
        for iteration in range(most_steps + 1):
            u, xi, Pu = self._u, self._s[hinges.count :], self._P @ self._u
            residual = hinges.surplus(u, xi) - self._s
            gap = sum((each.gap for each in self._blocks), float(self._s @ self._y))
            objective = float(u @ (Pu / 2 + c) + hinges.cost[:-1] @ xi)
            size = max(abs(objective), unit)
            wanted = settings.accuracy * size / _GAP_WEIGHT
            if settings.verbose:
                print(f"{iteration:3d}  {objective:+.9e}  gap {gap:.1e}")
            if gap < _NEARLY_DONE * wanted:
                error = _RESIDUAL_WEIGHT * self._error(residual, Pu, size) / settings.accuracy
                if max(error, gap / wanted) <= 1:
                    return self._answer(Claim.SOLVED, iteration, "solved")
                late.append((max(error, gap / wanted), self._answer(Claim.STALLED)))
            if iteration == settings.max_iter or perf_counter() > deadline:
                return self._answer(Claim.LIMIT, iteration, "limit reached")
            if len(late) == _PATIENCE or iteration == most_steps:
                break
            crossing = self._crossing if gap > _CROSSING_GAP * size else 0
            try:
                self._advance(residual, Pu + c, gap, _LEAST_GAP * wanted, crossing)
            except np.linalg.LinAlgError:
                break
        best = min(late, key=lambda each: each[0])[1] if late else self._answer(Claim.STALLED)
        return replace(best, iterations=iteration, message="no further progress")

    def _advance(
        self, residual: Floats, gradient: Floats, gap: float, least_gap: float, crossing: int
    ) -> None:
        """Take a step. Raises LinAlgError if there is no useful one."""
        hinges, blocks, s, y = self._hinges, self._blocks, self._s, self._y
        d, fraction = y / s, _CAREFUL_FRACTION if crossing else _FRACTION
        factor = self._factor(d)

        def towards(aimed: Floats, mu: float, second_order: list[Floats | float]) -> _Step:
            """The step whose y + dy is `aimed`, less d times the change of the surplus."""
            excess = hinges.excess(aimed)
            right = hinges.reduced(aimed, excess) - gradient
            for block, product in zip(blocks, second_order, strict=True):
                right -= block.transposed_times(block.aim(mu, product))
            du = lapack.dpotrs(factor, right, lower=True)[0]
            change = hinges.complete(du, excess)
            ds, dy = change + residual, aimed - y - d * change
            ratios = np.minimum(ds / s, dy / y)
            ratios.partition(crossing)
            parts, reach = [block.complete(du) for block in blocks], -float(ratios[crossing])
            for block, part in zip(blocks, parts, strict=True):
                reach = max(reach, block.inverse_reach(part) * fraction / _CAREFUL_FRACTION)
            return _Step(du, ds, dy, parts, reach)

        unaimed = -d * residual
        predictor = towards(unaimed, 0.0, [0.0] * len(blocks))
        reach = 1 / max(predictor.inverse_reach, 1.0)
        # A predictor that gets nowhere near its end overstates the second-order term.
        mu, trust = max((1 - reach) ** 3 * gap, least_gap) / self._degree, reach**0.5
        products: list[Floats | float] = [trust * dY @ dS for dS, dY in predictor.blocks]
        step = towards(unaimed + (mu - trust * predictor.s * predictor.y) / s, mu, products)
        length = fraction / max(step.inverse_reach, fraction)
        if not (length > _USELESS_STEP and isfinite(step.u @ step.u)):
            raise np.linalg.LinAlgError("no useful step")
        self._u = self._u + length * step.u
        self._s, self._y = s + length * step.s, y + length * step.y
        for block, (dS, dY) in zip(blocks, step.blocks, strict=True):
            block.S, block.Y = block.S + length * dS, block.Y + length * dY
        if crossing:
            before = gap / self._degree
            mu = max(before + length * (mu - before), (1 - fraction) * before)
            recentre_crossed(self._s, self._y, s, y, mu, fraction)

    def _factor(self, d: Floats) -> Floats:
        """The Cholesky factor of the normal matrix."""
        normal = self._hinges.gram(d)
        normal += self._P
        for block in self._blocks:
            normal += block.gram(self._u)
        for ridge in _RIDGES:
            if ridge:
                normal.flat[:: len(normal) + 1] *= 1 + ridge
            factor, failed = lapack.dpotrf(normal.T, lower=True, clean=False)
            if not failed:
                return np.asarray(factor)
        raise np.linalg.LinAlgError("the normal matrix is singular")

    def _error(self, residual: Floats, Pu: Floats, size: float) -> float:
        """The largest relative residual, or what the residuals are worth against the objective."""
        hinges, u, y, c = self._hinges, self._u, self._y, self._program.core.c
        dual, primal = Pu + c - y[: hinges.count] @ hinges.G, largest(residual)
        for block in self._blocks:
            dual += block.transposed_times(block.Y)
            primal = max(primal, largest(block.residual(u)))
        worth = np.abs(u) @ np.abs(dual) + y @ np.abs(residual)
        worth += self._s[hinges.count :] @ np.abs(hinges.excess(y)[:-1])
        scale = max(largest(Pu), largest(c), hinges.cost.max()) or 1.0
        return float(max(primal, largest(dual) / scale, worth / size))

    def _answer(self, claim: Claim, iterations: int = 0, message: str = "") -> Answer:
        samples, count = len(self._program.rows), self._hinges.count

        def joined(linear: Floats, blocks: list[Floats]) -> Floats:
            parts = linear[:samples], linear[count:], linear[samples:count], *blocks
            return np.concatenate(parts)

        y = joined(self._y, [block.packed(block.Y) for block in self._blocks])
        s = joined(self._s, [block.packed(block.S) for block in self._blocks])
        return Answer(claim, np.concatenate([self._u, self._s[count:]]), y, s, iterations, message)
