"""The working set: solving on the sample rows that bind, and scanning the rest."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, largest
from ..backend import Answer, Claim
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows
from ..program import Program
from ..runtime.threads import one_blas_thread
from .estimate import Estimate, can_estimate, estimate, forces
from .relaxation import Relaxation
from .selection import Selection, shortfalls

_FEW_ROWS = 400  # choosing among fewer rows than this costs more than it saves
_SAMPLE_ROWS = 4000  # the least size of the sample on which a large program is first estimated


class WorkingSet:
    """The rows likely to bind. It only grows, so at worst it ends as the whole program.

    `program` is the relaxation to solve next, and `start` a point near its solution, if one is
    known. `absorb` takes its answer, scans all the rows, and either grows or hands back an answer
    to the whole program. With `cheap_rows`, as for a backend that keeps them factored, choosing
    pays only on larger programs.
    """

    def __init__(
        self,
        whole: Program,
        *,
        enabled: bool = True,
        cheap_rows: bool = False,
        deadline: float = np.inf,
    ) -> None:
        self.program = whole
        self.start: Answer | None = None
        self._relaxation: Relaxation | None = None
        if not isinstance(whole, FactoredProgram) or not len(whole.rows):
            return
        self._whole, rows, batch = whole, whole.rows, _batch(whole)
        few = _FEW_ROWS
        if cheap_rows:
            few = max(few, min(2200, 3_000_000 // (1 + rows.features.shape[1] ** 2)))
        if not enabled or len(rows) <= few:
            self.program = replace(whole, rows=SampleRows.of(rows.gather()))
            return
        if can_estimate(whole):
            self._seed_by_estimate(deadline)
            return
        self._selection = Selection(whole)
        if whole.guess is None:
            self._selection.keep(rows.thinned(1 + 10 * batch // len(rows.templates))[0])
        else:
            shortfall, count = shortfalls(whole, whole.guess), int(1.35 * batch)
            if count > 1500:  # wide data, on which far fewer rows bind than there are variables
                count = min(count, 2 * int(np.count_nonzero(np.abs(shortfall) < 0.03)) + 300)
            self._selection.seed(shortfall, count, per_merged=0.5)
        self._relax()

    def _seed_by_estimate(self, deadline: float) -> None:
        rough, shortfall = rough_solution(self._whole, deadline)
        self._whole = whole = replace(self._whole, guess=rough.u)
        force, sloped = forces(whole, shortfall, rough.stiffness)
        sloped = min(sloped, 10 * _batch(whole))
        self._selection = Selection(whole)
        self._selection.seed(
            shortfall,
            int(1.25 * sloped + 0.35 * min(sloped, 500)) + 150,
            0.03,
            _hinge_width(whole, rough),
        )
        self.start = self._relax().near(rough.u, np.zeros(whole.core.b.size), force)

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
        noise = 1e-12 * largest(shortfall) if is_ray else 1e-3 * tol
        if not self._selection.grow(shortfall, noise, _batch(self._whole)):
            return relaxation.lift(answer, shortfall)
        core_y, row_y, _ = relaxation.program.split(answer.y)
        larger, u = self._relax(), answer.x[: self._whole.core_size]
        self.start = None if is_ray else larger.near(u, core_y, relaxation.on_all_rows(row_y))
        return None

    def _scan(self, claim: Claim, x: Floats) -> Floats | None:
        """Every row's shortfall at a point or along a ray."""
        whole = self._whole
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
    """
    rows, size = program.rows, max(_SAMPLE_ROWS, 8 * _batch(program))
    if len(rows) <= 5 * size:
        rough = estimate(program, None, deadline)
        return rough, shortfalls(program, rough.u)
    rough, _ = rough_solution(_sample(program, max(size, len(rows) // 12)), deadline)
    selection = Selection(program)
    selection.seed(shortfalls(program, rough.u), size, 1.0, _hinge_width(program, rough))
    for _ in range(4):
        rough = estimate(selection.relaxation().program, rough, deadline)
        shortfall = shortfalls(program, rough.u)
        if not selection.grow(shortfall, 0.0, size, tolerated=_batch(program) // 4):
            break
    return rough, shortfall


def _sample(program: FactoredProgram, size: int) -> FactoredProgram:
    """The program on about `size` rows, each weighted for the rows that it stands for."""
    rows, copies = program.rows.thinned(1 + size // len(program.rows.templates))
    sample = Relaxation(program, rows, rows[:0]).program
    slacks = sample.slacks
    weight = slacks.weight * slacks.collect(copies) / slacks.collect(np.ones(rows.size))
    return replace(sample, slacks=replace(slacks, weight=weight))


def _batch(program: FactoredProgram) -> int:
    """Somewhat more rows than can be expected to bind."""
    return int(1.5 * min(program.core_size, 4 * program.rows.features.shape[0])) + 50


def _hinge_width(program: FactoredProgram, rough: Estimate) -> Floats | float:
    return program.slacks.row_price / rough.stiffness if len(program.slacks) else 0.0
