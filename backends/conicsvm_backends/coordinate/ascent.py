"""Dual coordinate ascent: rounds of sweeps, with a scan of all the rows between them.

A sweep visits the samples in a random order. Where row r falls short by g, the dual is largest at

    α_r ← clip(α_r + g / (‖z̃‖² mixᵀM⁻¹mix + offsetᵀD⁻¹offset), 0, cap),

which changes only the rows of U that the mix involves; `dual` and `samples` have the symbols. A
price then takes one such step, together with the multipliers that sit at its cap. Momentum carries
over from sweep to sweep. A scan recomputes everything from the multipliers, measures the duality
gap, and `selection` chooses the rows for the next round. Where sweeps creep, `face` takes a step.

The steps are those of Hsieh, Chang, Lin, Keerthi and Sundararajan's dual coordinate descent (2008),
and the restart of the momentum is O'Donoghue and Candès's gradient test (2015).
"""

from dataclasses import replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, Settings
from conicsvm.conic.arrays import Floats, Indices, largest

from .contradiction import contradiction
from .dual import Dual, Scan
from .effort import STEERING, Effort, newton_cost
from .face import free_rows, newton_step
from .progress import Progress
from .records import SPARSE
from .round import Momentum, Point, Round
from .selection import Selection, typical_rows, union
from .structure import HingeProgram
from .tuning import ASCENT


class Ascent:
    """One solve."""

    def __init__(self, hinge: HingeProgram, settings: Settings) -> None:
        self._deadline = perf_counter() + (settings.time_limit or np.inf)
        self._program, self._settings = hinge.program, settings
        steering, first_rows = settings.steering, typical_rows(self._program)
        typical = np.flatnonzero(np.bincount(self._program.rows.sample[first_rows]))
        self._dual = Dual(hinge, typical, is_steered=steering is not None)
        self._unit = largest(self._program.at_least) or 1.0  # the size of a row
        self._random = np.random.default_rng(0)
        self._selection = Selection(
            self._dual, first_rows, self._unit, bool(steering), self._random
        )
        self._aim = steering.aim if steering else None
        if self._aim:
            self._dual.aim_at(self._aim.objective)
        delay = ASCENT.sparse_delay if self._dual.samples.kind == SPARSE else 0
        self._momentum = Momentum.none(delay)
        self._last_newton = 0.0  # the work done by then
        self._work, self._sweep_cost, self._move = 0.0, 0.0, np.inf
        self._near_gap = np.inf  # the last round's own gap, if it expected to end the run

    @np.errstate(all="ignore")
    def solve(self) -> Answer:
        """Take rounds until the point is accurate enough, or a limit is reached."""
        settings, dual, progress = self._settings, self._dual, Progress()
        best = point = earlier = dual.start(settings.start) if settings.start else self._origin()
        best_merit, rounds, pull = (np.inf, np.inf), 0, 0.0
        while True:
            point = dual.balanced(point) if self._is_finishing else point
            scan = dual.scan(point)
            error = self._error(scan)
            # The imbalance comes and goes, and the gap counts it too.
            progress.record(self._work, max(self._error(replace(scan, imbalance=0.0)), 1.0))
            if settings.verbose:
                size, relative = point.support.size, error * settings.accuracy
                print(
                    f"{rounds:3d}  {scan.objective:+.9e}  error {relative:.1e}  {size} rows in use"
                )
            merit = max(scan.violation, settings.accuracy * self._unit), scan.objective
            if self._aim or error <= 1 or merit < best_merit:
                best, best_merit = point, merit
            if ending := self._ending(point, error, progress, rounds):
                answer = dual.answer(ending[0], best, scan if best is point else dual.scan(best))
                return replace(answer, iterations=rounds, message=ending[1])
            if rounds in ASCENT.suspicious_rounds:
                growth = point.alpha - _at(point.support, earlier.support, earlier.alpha)
                asked = point.alpha @ self._program.at_least[point.support]
                is_suspect = asked > ASCENT.runaway * abs(scan.objective) and scan.needed[-1] > 0
                if is_suspect and (proof := contradiction(self._program, point.support, growth)):
                    return replace(proof, iterations=rounds, message="infeasible")
                earlier = point
            if (free := self._due_for_newton(point, scan)) is not None:
                point, rounds = newton_step(dual, point, scan, free), rounds + 1
                continue
            last_pull, pull = pull, largest(scan.sums.imbalance)
            if rounds >= ASCENT.first_judged and (
                factor := self._change_of_tau(scan, pull, last_pull)
            ):
                dual.lengthen(factor)
                scan = dual.scan(point)
            point, rounds = self._round(point, scan, rounds), rounds + 1

    @property
    def _is_finishing(self) -> bool:
        return self._near_gap < np.inf

    def _origin(self) -> Point:
        model = self._dual.model
        nothing = np.zeros(0, dtype=int), np.zeros(0)
        return Point(*nothing, np.zeros(model.limits.size), np.zeros(len(model.inverse)))

    def _ending(
        self, point: Point, error: float, progress: Progress, rounds: int
    ) -> tuple[Claim, str] | None:
        """The claim and the message, if the run is to end here."""
        settings = self._settings
        if error <= 1:
            return Claim.SOLVED, "solved"
        # However late it is, one short round gives a far better point than none.
        is_late = perf_counter() > self._deadline and (rounds or point.support.size)
        if is_late or rounds == settings.max_iter:
            return Claim.LIMIT, "limit reached"
        if settings.patience and progress.is_too_slow(settings.patience(point.support.size)):
            return Claim.STALLED, "sweeps too slow"
        if progress.is_idle or np.isnan(error):
            return Claim.STALLED, "no further progress"
        if rounds == settings.iterations(ASCENT.most_rounds):
            return Claim.STALLED, f"unfinished after {rounds} rounds"
        return None

    def _due_for_newton(self, point: Point, scan: Scan) -> Indices | None:
        """The free rows, once the sweeps have spent several times what a step on them costs."""
        slacks = self._program.slacks
        if self._aim or slacks.has_budgets or slacks.any_shared:
            return None
        if not scan.gap < ASCENT.settled_gap * abs(scan.objective):
            return None
        free = free_rows(self._dual, point)
        cost = newton_cost(self._program, free.size)
        if self._work - self._last_newton < ASCENT.sweeps_per_newton * cost:
            return None
        self._work = self._last_newton = self._work + cost
        self._momentum, self._near_gap = Momentum.none(), np.inf
        return free

    def _change_of_tau(self, scan: Scan, pull: float, last_pull: float) -> float | None:
        """The factor for the intercepts' steps, by the rule of an augmented Lagrangian."""
        samples, (small, large) = self._dual.samples, ASCENT.pull_shares
        if pull > last_pull / 2 and pull * self._unit > large * scan.gap:
            return ASCENT.tau_factor if samples.tau < ASCENT.most_tau * samples.first_tau else None
        is_settled = pull * self._unit < small * scan.gap
        return 1 / ASCENT.tau_factor if is_settled and samples.tau > samples.first_tau else None

    def _allowed_gap(self, scan: Scan) -> float:
        if self._aim:
            return self._aim.gap
        size = min(abs(scan.objective), abs(scan.objective + self._program.objective_constant))
        return self._settings.accuracy * max(size, self._program.objective_unit or 0.0)

    def _error(self, scan: Scan) -> float:
        """The worst residual over its tolerance, so that up to 1 ends the run."""
        accuracy = self._settings.accuracy
        gap = 0.0 if scan.gap <= 0 else np.divide(scan.gap, self._allowed_gap(scan))
        rest = self._aim.error if self._aim else scan.violation / self._unit / accuracy
        return float(np.max([gap, scan.imbalance / accuracy, rest]))

    def _round(self, point: Point, scan: Scan, number: int) -> Point:
        """The point after the sweeps between this scan and the next."""
        dual, rows = self._dual, self._selection.rows(point, scan, self._move)
        rows = union(rows, self._momentum.rows)
        current = self._open_round(rows, point, scan)
        effort = Effort.of(self._program, current.size, is_diagonal=dual.model.is_diagonal)
        self._sweep_cost = effort.sweep + effort.visit * current.size
        allowance = max(ASCENT.scans_per_round * effort.scan, ASCENT.share_per_round * self._work)
        # The first rounds are short, since their rows are far from right.
        end = self._work + min(allowance, self._sweep_cost * (1 + np.exp2(number)))
        if self._aim:
            self._follow(current, effort, end)
        else:
            self._converge(current, effort, end, scan, is_first=not point.support.size)
        self._work += effort.scan
        self._momentum = current.momentum()
        used = union(point.support, rows)
        alpha = _at(used, point.support, point.alpha)
        alpha[np.searchsorted(used, rows)] = current.alpha
        return dual.feasible(used, alpha, current.state.prices[:-1], current.course.intercepts)

    def _open_round(self, rows: Indices, point: Point, scan: Scan) -> Round:
        dual, cushion = self._dual, 0.0
        if point.support.size and not self._aim:
            cushion = ASCENT.cushion * self._allowed_gap(scan) / point.alpha.sum()
            cushion = min(cushion, self._settings.accuracy * self._unit)
        at_least, alpha = dual.bounds(rows, point, scan), _at(rows, point.support, point.alpha)
        start = Point(rows, alpha, point.prices, point.intercepts)
        parts = self._program, dual.samples, dual.model
        current = Round(*parts, start, scan.sums, at_least, cushion, self._random)
        change = _at(rows, self._momentum.rows, self._momentum.alpha)
        current.resume(dual.model, self._momentum, change, dual.hinge.budget_terms)
        return current

    def _sweep(
        self, current: Round, effort: Effort, end: float, gap_aim: float, move_aim: float = np.inf
    ) -> float:
        """Sweep until the aims are met, or the work reaches `end`. Returns the gap."""
        while True:
            most = 1 + int(min(end - self._work, ASCENT.quantum) / self._sweep_cost)
            count, visits, gap, self._move = current.ascend(
                self._dual.model, most, gap_aim, move_aim
            )
            self._sweep_cost = effort.sweep + effort.visit * visits / count
            self._work += self._sweep_cost * count
            if not self._has_time(end) or not (gap > gap_aim or self._move > move_aim):
                return gap

    def _has_time(self, end: float) -> bool:
        return self._work < end and perf_counter() < self._deadline

    def _converge(
        self, current: Round, effort: Effort, end: float, scan: Scan, *, is_first: bool
    ) -> None:
        """Sweep on a fixed objective."""
        accuracy, final_gap = self._settings.accuracy, ASCENT.gap_spare * self._allowed_gap(scan)
        gap_aim, move_aim = max(final_gap, 0.0 if is_first else ASCENT.gap_cut * scan.gap), np.inf
        if gap_aim == final_gap:
            # Hard rows and the balance of the intercepts are held to more than the gap shows.
            imbalance = scan.imbalance if self._is_finishing else 0.0
            is_exact = max(scan.violation / self._unit, imbalance) > accuracy
            move_aim = (
                accuracy * self._unit * (ASCENT.gap_spare if is_exact else ASCENT.move_per_accuracy)
            )
            gap_aim = min(gap_aim, ASCENT.retry * self._near_gap)
        gap = self._sweep(current, effort, end, gap_aim, move_aim)
        self._near_gap = gap if gap <= ASCENT.near * final_gap else np.inf

    def _follow(self, current: Round, effort: Effort, end: float) -> None:
        """Sweep, and let the objective follow each time that the gap is as small as it asks."""
        dual, steering = self._dual, self._settings.steering
        assert steering and self._aim
        ceiling, self._near_gap = ASCENT.retry * self._near_gap, np.inf
        while self._has_time(end):
            aim, started = self._aim, self._work
            gap_aim = min(ASCENT.gap_spare * aim.gap, ceiling) if aim.error <= 1 else aim.gap
            if not (gap := self._sweep(current, effort, end, gap_aim)) <= gap_aim:
                return
            # A few more sweeps cost little beside the change of objective.
            if aim.error > 1 and self._work + self._sweep_cost < started + STEERING:
                self._sweep(current, effort, started + STEERING, ASCENT.gap_cut * gap_aim)
            self._work += STEERING + effort.visit * current.size / 2
            gram = dual.model.inverse @ current.gram(dual.model) @ dual.model.inverse
            steering.update(gram, dual.others(current.state.forces))
            self._aim, ceiling = steering.aim, np.inf
            if self._aim.objective is not aim.objective:
                dual.aim_at(self._aim.objective)
            elif aim.error <= 1:
                self._near_gap = gap
                return


def _at(rows: Indices, given: Indices, values: Floats) -> Floats:
    """For sorted `rows`, the values of those that are among the `given` ones, and otherwise 0."""
    places = np.searchsorted(rows, given).clip(max=rows.size - 1)
    is_among, found = rows[places] == given, np.zeros(rows.size)
    found[places[is_among]] = values[is_among]
    return found
