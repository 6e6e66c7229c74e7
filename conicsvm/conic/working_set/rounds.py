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

# These numbers were chosen by counting solves, iterations and rows on the speed benchmark's sets.
_FEW_ROWS = 400  # choosing among fewer rows than this costs more than it saves
# A backend that keeps rows factored gets them all up to this many, while rows × features² is small.
_FEW_FACTORED_ROWS, _CHEAP_WORK = 2200, 3_000_000
_NOISE = 1e-3  # of tol: a shortfall too small for the checker to mind
_RAY_NOISE = 1e-12  # of a ray's largest shortfall: rounding error
_ITERATE_NOISE = 1e-10  # the same for an iterate, whose rows are of size 1

# A large program is first estimated on a sample of its rows.
_SAMPLE_ROWS = 4000  # the least size of that sample
_SAMPLE_PER_ACTIVE = 8  # it needs many more rows than bind, or it overfits
_THINNING, _WORTH_SAMPLING = 12, 5  # each sample is at most and at least this many times smaller
_ESTIMATE_ROUNDS = 4  # on the rows near the hinge; more would cost as much as all the rows
_NOISY_SHARE = 0.1  # of the rows; with more inside the hinge, too many cross it to leave any out

# From a guess, the estimate first smooths a hinge over this width, or hard rows over that.
_GUESS_WIDTH, _GUESS_SHORTFALL = 0.2, 0.05

# A working set has more rows than should bind, because a missed row costs further iterations.
_BLIND_SEED = 10  # times the rows expected to bind, with no guess
_GUESS_SEED = 1.35  # the same around a guess or an iterate
_PER_ACTIVE, _EXTRA_ROWS = 1.25, 150  # from an estimate: per active row, and in any case
_PER_FIRST_ACTIVE, _FIRST_ACTIVE = 0.35, 500  # more for the first so many, since they are cheap
_PER_MERGED = 0.03  # noisy data crowd the hinge, so each merged row asks for more kept ones
_GUESS_PER_MERGED = 0.3  # a guess places the hinge less well than an estimate
_GUESS_MOST_ADDED = 30  # times the rows expected; with too few, an iterate strays on tall data
_PER_MISPLACED = 0.3  # many misplaced rows show that the hinge is moving fast
# Categorical data put thousands of rows exactly on the hinge, and in the end all are needed.
_TIE, _MOST_TIED = 1e-3, 30  # the shortfall that counts as none; the most rows per row expected
_WIDE_SEED, _NEAR_HINGE = 1500, 0.03  # on wide data few rows bind, so count those near the hinge

# A working set shrinks if it has this many rows, this many for each that should bind, and this
# share of them can go. A smaller gain would not repay the steps that the disturbance costs.
_MANY_ROWS, _MANY_PER_ACTIVE, _WORTH_RELEASING = 20_000, 3, 0.4
_CLEARANCE = 5.0, 50.0  # as in `Relaxation.far_rows`; a row that must come back costs several steps


class WorkingSet:
    """The rows likely to bind. Between solves the set only grows, so at worst it ends as the whole.

    `program` is the relaxation to solve next, and `start` a point near its solution, if one is
    known. `absorb` takes its answer, scans all the rows, and either grows or hands back an answer
    to the whole program. With `cheap_rows`, as for a backend that keeps them factored, choosing
    pays only on larger programs. `is_from_guess` says that the first rows are those near the
    program's own guess. A backend that chooses its own rows gets the program `is_left_whole`.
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
        self.is_from_guess = self._is_wide = False
        if is_left_whole or not isinstance(whole, FactoredProgram) or not len(whole.rows):
            return
        self.whole, rows, expected_active = whole, whole.rows, _expected_active(whole)
        self.is_from_guess = whole.guess is not None
        few = _FEW_ROWS
        if cheap_rows:
            few = max(
                few, min(_FEW_FACTORED_ROWS, _CHEAP_WORK // (1 + rows.features.shape[1] ** 2))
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
                rows.thinned(1 + _BLIND_SEED * expected_active // len(rows.templates))[0]
            )
        else:
            shortfall, count = shortfalls(whole, whole.guess), int(_GUESS_SEED * expected_active)
            tied = np.count_nonzero(np.abs(shortfall) < _TIE)
            count = max(count, min(int(_PER_ACTIVE * tied), _MOST_TIED * count))
            if count > _WIDE_SEED:
                near = int(np.count_nonzero(np.abs(shortfall) < _NEAR_HINGE))
                count = min(count, 2 * (near + _EXTRA_ROWS))
            if (few_rows := wide.first_rows(whole, shortfall)) is not None:
                self._is_wide, count = True, few_rows
            per_merged = 0.0 if self._is_wide else _GUESS_PER_MERGED
            self._selection.seed(shortfall, count, per_merged, most_added=_GUESS_MOST_ADDED)
        self._relax()

    def _seed_by_estimate(self, deadline: float) -> None:
        rough, shortfall = rough_solution(self.whole, deadline)
        self.is_from_guess, self.seen = False, [rough.u]
        self.whole = whole = replace(self.whole, guess=rough.u)
        y, active = multipliers(whole, shortfall, rough.penalty)
        active = min(active, _BLIND_SEED * _expected_active(whole))
        self._selection = Selection(whole)
        count = int(_PER_ACTIVE * active + _PER_FIRST_ACTIVE * min(active, _FIRST_ACTIVE))
        self._selection.seed(
            shortfall, count + _EXTRA_ROWS, _PER_MERGED, _hinge_width(whole, rough)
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
        wrong = self._selection.misplaced(shortfall, _ITERATE_NOISE)
        cost = float(np.abs(shortfall[wrong]) @ old.likely_multipliers(wrong, latest.y))
        if not wrong.size or cost < tolerated:
            return None
        count = int(
            _GUESS_SEED * _expected_active(whole)
            + _PER_MISPLACED * min(wrong.size, len(old.program.rows))
        )
        if self._is_wide:
            self._selection.keep_next(shortfall, *wide.added_rows(old.program, wrong.size))
        else:
            self._selection.seed(shortfall, count, _GUESS_PER_MERGED, most_added=_GUESS_MOST_ADDED)
            if wrong.size < count:
                self._selection.keep(wrong)
        resumed = next((each for each in reversed(iterates) if each.gap >= cost), iterates[0])
        return self._relax().carried_over(old, resumed)

    def shrink(self, earlier: Answer, latest: Answer) -> Answer | None:
        """Release the rows that the iterates have left behind, if they are many.

        Returns the point to go on from.
        """
        old, whole = self._relaxation, self.whole
        many = max(_MANY_ROWS, _MANY_PER_ACTIVE * _expected_active(whole))
        worth, count = _WORTH_RELEASING, int(_GUESS_SEED * _expected_active(whole))
        if self._is_wide:
            many, worth, count = 0, wide.WORTH_RELEASING, 0
        if old is None or latest.x is None or len(old.program.rows) < many:
            return None
        far = old.far_rows(earlier, latest, *(wide.CLEARANCE if self._is_wide else _CLEARANCE))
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
        noise = _RAY_NOISE * largest(shortfall) if is_ray else _NOISE * tol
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
    rows, size = program.rows, max(_SAMPLE_ROWS, _SAMPLE_PER_ACTIVE * _expected_active(program))
    rough = _at_guess(program) if program.guess is not None and program.guess.any() else None
    if len(rows) <= _WORTH_SAMPLING * size:
        rough = estimate(program, rough, deadline)
        return rough, shortfalls(program, rough.u)
    if rough is None:
        rough, _ = rough_solution(_sample(program, max(size, len(rows) // _THINNING)), deadline)
    selection, shortfall, start = Selection(program), shortfalls(program, rough.u), rough
    is_soft = bool(len(program.slacks))
    if not is_soft or np.count_nonzero(shortfall > 0) < _NOISY_SHARE * len(rows):
        selection.seed(shortfall, size, 1.0, _hinge_width(program, rough))
        for _ in range(_ESTIMATE_ROUNDS):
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
        u, float(min(typical / _GUESS_SHORTFALL, slacks.row_price.min() / _GUESS_WIDTH))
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
