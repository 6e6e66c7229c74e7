"""The working set: solving on the sample rows that bind, and scanning the rest."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, largest
from ..backend import Answer, Claim
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows
from ..program import Program
from ..runtime.threads import one_blas_thread
from . import wide
from .estimate import Estimate, can_estimate, estimate, multipliers
from .relaxation import Relaxation
from .selection import Selection, shortfalls
from .tuning import SIZE


class WorkingSet:
    """The rows likely to bind. Between solves the set only grows, so at worst it ends as the whole.

    `program` is the relaxation to solve next, and `start` a point near its solution, if one is
    known. `absorb` takes its answer, scans all the rows, and either grows or hands back an answer
    to the whole program. With `cheap_rows`, as for a backend that keeps them factored, choosing
    pays only on larger programs. It `should_track` if the first rows rest on the program's own
    guess, which is rougher than an estimate.

    For a backend that chooses its own rows, the program `is_left_whole`.
    `seen` lists the core variables of the estimate, and of each answer that lacked rows.
    """

    def __init__(
        self,
        whole: Program,
        *,
        enabled: bool = True,
        cheap_rows: bool = False,
        is_left_whole: bool = False,
        start: Answer | None = None,
        deadline: float = np.inf,
    ) -> None:
        self.program, self.start = whole, start
        self.seen: list[Floats] = []
        self._relaxation: Relaxation | None = None
        self.should_track = self._is_wide = False
        if is_left_whole or not isinstance(whole, FactoredProgram) or not len(whole.rows):
            return
        self.whole, rows, expected_active = whole, whole.rows, _expected_active(whole)
        self.should_track = whole.guess is not None
        few = SIZE.few_rows
        if cheap_rows:
            few = max(
                few,
                min(SIZE.few_factored_rows, SIZE.cheap_work // (1 + rows.features.shape[1] ** 2)),
            )
        if not enabled or len(rows) <= few:
            self.program = replace(whole, rows=SampleRows.of(rows.gather()))
            return
        if can_estimate(whole):
            self._seed_by_estimate(deadline)
            return
        self._selection = Selection(whole)
        if whole.guess is None:
            self._selection.keep(
                rows.thinned(1 + SIZE.blind_seed * expected_active // len(rows.templates))[0]
            )
        else:
            shortfall, count = (
                shortfalls(whole, whole.guess),
                int(SIZE.guess_seed * expected_active),
            )
            tied = np.count_nonzero(np.abs(shortfall) < SIZE.tie)
            count = max(count, min(int(SIZE.per_active * tied), SIZE.most_tied * count))
            if count > SIZE.wide_seed:
                near = int(np.count_nonzero(np.abs(shortfall) < SIZE.near_hinge))
                count = min(count, 2 * (near + SIZE.extra_rows))
            if (few_rows := wide.first_rows(whole, shortfall)) is not None:
                self._is_wide, count = True, few_rows
            per_merged = 0.0 if self._is_wide else SIZE.guess_per_merged
            self._selection.seed(shortfall, count, per_merged, most_added=SIZE.guess_most_added)
        self._relax()

    def _seed_by_estimate(self, deadline: float) -> None:
        rough, shortfall = rough_solution(self.whole, deadline)
        self.should_track, self.seen = False, [rough.u]
        self.whole = whole = replace(self.whole, guess=rough.u)
        y, active = multipliers(whole, shortfall, rough.penalty)
        active = min(active, SIZE.blind_seed * _expected_active(whole))
        self._selection = Selection(whole)
        count = int(
            SIZE.per_active * active + SIZE.per_first_active * min(active, SIZE.first_active)
        )
        self._selection.seed(
            shortfall, count + SIZE.extra_rows, SIZE.per_merged, _hinge_width(whole, rough)
        )
        self.start = self._relax().near(rough.u, np.zeros(whole.core.b.size), y)

    @property
    def factored(self) -> FactoredProgram:
        """`program`, for a whole that has sample rows."""
        assert isinstance(self.program, FactoredProgram)
        return self.program

    def unknown_point(self) -> Answer:
        """A point of `program` of which only the core variables are known: the whole's guess."""
        program = self.factored
        x, unknown = np.full(program.c.size, np.nan), np.full(program.b.size, np.nan)
        x[: program.core_size] = self.whole.guess
        return Answer(Claim.LIMIT, x, unknown, unknown)

    def reselect(self, iterates: list[Answer], tolerated: float) -> Answer | None:
        """Select rows around the last iterate, if those misplaced there cost more than `tolerated`.

        Returns the point to go on from: the last iterate whose gap is as large as that cost, since
        a later one has no room to take up the new rows.
        """
        old, latest = self._relaxation, iterates[-1]
        if old is None or latest.x is None or latest.y is None:
            return None
        whole = self.whole
        shortfall = shortfalls(whole, latest.x[: whole.core_size])
        wrong = self._selection.misplaced(shortfall, SIZE.iterate_noise)
        cost = float(np.abs(shortfall[wrong]) @ old.likely_multipliers(wrong, latest.y))
        if not wrong.size or cost < tolerated:
            return None
        count = int(
            SIZE.guess_seed * _expected_active(whole)
            + SIZE.per_misplaced * min(wrong.size, len(old.program.rows))
        )
        if self._is_wide:
            self._selection.keep_next(shortfall, *wide.added_rows(old.program, wrong.size))
        else:
            self._selection.seed(
                shortfall, count, SIZE.guess_per_merged, most_added=SIZE.guess_most_added
            )
            if wrong.size < count:
                self._selection.keep(wrong)
        resumed = next((each for each in reversed(iterates) if each.gap >= cost), iterates[0])
        return self._relax().carried_over(old, resumed)

    def shrink(self, earlier: Answer, latest: Answer) -> Answer | None:
        """Release the rows that the iterates have left behind, if they are many.

        Returns the point to go on from.
        """
        old, whole = self._relaxation, self.whole
        many = max(SIZE.many_rows, SIZE.many_per_active * _expected_active(whole))
        worth, count = SIZE.worth_releasing, int(SIZE.guess_seed * _expected_active(whole))
        if self._is_wide:
            many, worth, count = 0, wide.WORTH_RELEASING, 0
        if old is None or latest.x is None or len(old.program.rows) < many:
            return None
        far = old.far_rows(earlier, latest, *(wide.CLEARANCE if self._is_wide else SIZE.clearance))
        if far.size < worth * len(old.program.rows):
            return None
        self._selection.release(far)
        shortfall = shortfalls(whole, latest.x[: whole.core_size])
        self._selection.seed(shortfall, count, 0.0)
        return self._relax().carried_over(old, latest)

    def lift(self, answer: Answer) -> Answer:
        """The answer on the whole program, whether or not rows were missing."""
        if self._relaxation is None or answer.x is None:
            return answer
        return self._relaxation.lift(answer, self._scan(answer.claim, answer.x))

    def absorb(self, answer: Answer, tol: float) -> Answer | None:
        """The answer on the whole program, or None if rows were missing and have been added."""
        relaxation = self._relaxation
        if relaxation is None or answer.x is None or answer.y is None:
            return answer
        shortfall, is_ray = self._scan(answer.claim, answer.x), answer.claim == Claim.UNBOUNDED
        if shortfall is None or answer.claim == Claim.LIMIT:
            return relaxation.lift(answer, shortfall)
        noise = SIZE.ray_noise * largest(shortfall) if is_ray else SIZE.noise * tol
        if not self._selection.grow(shortfall, noise, _expected_active(self.whole)):
            return relaxation.lift(answer, shortfall)
        core_y, row_y, _ = relaxation.program.split(answer.y)
        larger, u = self._relax(), answer.x[: self.whole.core_size]
        self.seen += [] if is_ray else [u]
        self.start = None if is_ray else larger.near(u, core_y, relaxation.on_all_rows(row_y))
        return None

    def _scan(self, claim: Claim, x: Floats) -> Floats | None:
        """Every row's shortfall at a point or along a ray."""
        whole = self.whole
        if claim == Claim.INFEASIBLE:  # then so is any program with more rows
            return None
        u = x[: whole.core_size]
        return -whole.rows.times(u) if claim == Claim.UNBOUNDED else shortfalls(whole, u)

    def _relax(self) -> Relaxation:
        self._relaxation = self._selection.relaxation()
        self.program = self._relaxation.program
        return self._relaxation


@one_blas_thread()
def rough_solution(program: FactoredProgram, deadline: float = np.inf) -> tuple[Estimate, Floats]:
    """The estimate and its rows' shortfalls.

    With many rows it starts from the estimate for a sample, and looks only near that one's hinge.
    Merged rows pull on the weights with no hinge to stop them, so where they are many, or that does
    not settle, it looks at all the rows.
    """
    rows, size = (
        program.rows,
        max(SIZE.sample_rows, SIZE.sample_per_active * _expected_active(program)),
    )
    rough = _at_guess(program) if program.guess is not None and program.guess.any() else None
    if len(rows) <= SIZE.worth_sampling * size:
        rough = estimate(program, rough, deadline)
        return rough, shortfalls(program, rough.u)
    if rough is None:
        rough, _ = rough_solution(_sample(program, max(size, len(rows) // SIZE.thinning)), deadline)
    selection, shortfall, start = Selection(program), shortfalls(program, rough.u), rough
    is_soft = bool(len(program.slacks))
    if not is_soft or np.count_nonzero(shortfall > 0) < SIZE.noisy_share * len(rows):
        selection.seed(shortfall, size, 1.0, _hinge_width(program, rough))
        for _ in range(SIZE.estimate_rounds):
            rough = estimate(selection.relaxation().program, rough, deadline)
            shortfall = shortfalls(program, rough.u)
            if not selection.grow(shortfall, 0.0, size, tolerated=_expected_active(program) // 4):
                return rough, shortfall
    if is_soft:
        rough = estimate(program, start, deadline)
        shortfall = shortfalls(program, rough.u)
    return rough, shortfall


def _at_guess(program: FactoredProgram) -> Estimate:
    """A start for the estimate, with the penalty that gives the active rows a small shortfall."""
    slacks, u = program.slacks, np.asarray(program.guess)
    # At an optimum the multipliers, times their rows' bounds, sum to this.
    total = u @ program.core.quadratic_times(u) + slacks.cost @ slacks.needed(
        shortfalls(program, u)
    )
    typical = total / (
        _expected_active(program) * slacks.row_weight.mean() * (largest(program.at_least) or 1.0)
    )
    return Estimate(
        u, float(min(typical / SIZE.guess_shortfall, slacks.row_price.min() / SIZE.guess_width))
    )


def _sample(program: FactoredProgram, size: int) -> FactoredProgram:
    """The program on about `size` rows, each weighted for the rows that it stands for."""
    rows, copies = program.rows.thinned(1 + size // len(program.rows.templates))
    sample = Relaxation(program, rows, rows[:0]).program
    slacks = sample.slacks
    weight = slacks.weight * slacks.collect(copies) / slacks.collect(np.ones(rows.size))
    return replace(sample, slacks=replace(slacks, weight=weight))


def _expected_active(program: FactoredProgram) -> int:
    """A generous guess at how many rows bind: about one per variable, and a few per sample."""
    return int(1.5 * min(program.core_size, 4 * program.rows.features.shape[0])) + 50


def _hinge_width(program: FactoredProgram, rough: Estimate) -> Floats | float:
    """The shortfall C / ρ up to which a row is active in the estimate."""
    return program.slacks.row_price / rough.penalty if len(program.slacks) else 0.0
