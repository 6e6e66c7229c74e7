"""Linear programs in which some variables must be 0 or 1.

No certificate shows that a choice of binaries is the best. So the checker verifies the LP that is
left once they are fixed, and the bound on all other choices remains the solver's word.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .arrays import Floats, Indices, column_maxima, largest, scale_rows
from .backend import Answer, Claim, NotApplicableError
from .checking.verdict import judge
from .factored.program import FactoredProgram
from .modelling.affine import Affine
from .program import ConeProgram, Program
from .solution import Outcome, Solution, Status
from .solver import Solver

# In units of tol. A search closes its gap for binaries that are only nearly whole.
_ALLOWED_GAP = 10
SEARCH_SHARE = 0.95  # of the time that is left; the rest is for the LP at the binaries found

# A search's tolerances are absolute. HiGHS takes objectives within 1e-6 for equal, and a cost under
# 1e-7 for 0, which each variable can add to that.
_EQUAL_OBJECTIVES, _UNSEEN_COST = 1e-6, 1e-7
# The largest cost that a search is given: at first, when nearly any optimum is far above those
# tolerances and rounding error far below, and at most, when a cost of 1 is next to lost in a sum.
_FIRST_COST, _MOST_COST = 2.0**14, 2.0**46
_HEADROOM = 16  # a repeated search may find an objective this much nearer 0 and still be the last
_NEGLIGIBLE = 1e-3  # of the smallest cost; as for the checker, an optimum below it counts as 0
# The range for a row's largest entry, in which an absolute 1e-6 is neither loose nor lost to
# rounding. A row inside it stays as written, so that a big M does not drown its other entries.
_ROW_SIZES = 1.0, 2.0**24
_MILD_UNIT = 2.0**10  # solvers' own scaling copes with variables whose units are off by this


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Bounded(Outcome):
    """The outcome of a search over binaries. `kkt` is that of the LP with the binaries fixed.

    `bound` is the best objective that any choice can have, by the solver's word. The status is
    "optimal" only if the LP passed the check and the bound meets its objective.
    """

    bound: float = -np.inf

    @property
    def gap(self) -> float:
        """The share of the objective that the bound leaves open."""
        return abs(relative_gap(self.objective, self.bound))  # the bound on a maximum is above it

    def _report(self) -> dict[str, str]:
        report = super()._report()
        return report | {
            "KKT": f"{report['KKT']}, with the binaries fixed",
            "bound": f"{self.bound:.9g}, a gap of {self.gap:.2%} (the solver's word, not checked)",
        }


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BinarySolution(Bounded, Solution):
    """The result for a `BinaryProgram`. y and s belong to the LP with the binaries fixed."""


class BinaryProgram:
    """A linear program for `solve`, in which some variables must be 0 or 1.

    Parameters
    ----------
    program
        The linear program.
    binaries
        A variable of the program's assembler, or places in x.

    Raises
    ------
    ValueError
        If `binaries` is an expression, or is out of range.

    Examples
    --------
    >>> model = Assembler()
    >>> taken = model.variable(3)
    >>> room = model.require(taken @ [4, 3, 2] <= 5)
    >>> model.maximize(taken @ [5, 4, 3])
    >>> solve(BinaryProgram(model.build(), taken)).value(taken)
    array([0., 1., 1.])
    """

    def __init__(self, program: Program, binaries: Affine | ArrayLike) -> None:
        if isinstance(binaries, Affine):
            one_term_each = np.array_equal(np.sort(binaries.entry), np.arange(binaries.size))
            if not one_term_each or binaries.constant.any() or (binaries.coefficient != 1).any():
                raise ValueError("binaries takes variables or parts of them, not an expression.")
            binaries = binaries.variable
        places, size = np.unique(binaries), program.c.size
        if places.dtype.kind not in "iu" or not places.size or places[0] < 0 or places[-1] >= size:
            raise ValueError(f"binaries must be one or more places from 0 to {size - 1}.")
        self.program, self.binaries = program, places
        self.objective_scale = program.objective_scale

    @property
    def relaxation(self) -> ConeProgram:
        """The program with 0 ≤ x ≤ 1 for the binaries, as the last of its linear rows."""
        program, count = self.program, self.binaries.size
        A, end = program.A.tocsr(), program.cones.linear
        picked = sparse.eye_array(program.c.size, format="csr")[self.binaries]
        relaxed = ConeProgram(
            sparse.vstack([A[:end], -picked, picked, A[end:]]),
            np.insert(program.b, end, np.repeat([0.0, 1.0], count)),
            program.c,
            replace(program.cones, nonneg=program.cones.nonneg + 2 * count),
            program.P,
        )
        relaxed.objective_constant = program.objective_constant
        relaxed.objective_scale = program.objective_scale
        return relaxed

    def solve_with(self, solver: Solver) -> BinarySolution:
        """Search, and then solve and check the LP at the binaries found; see `solve`."""
        found, sense = self._minimum(solver), self.objective_scale
        return replace(found, objective=sense * found.objective, bound=sense * found.bound)

    def _minimum(self, solver: Solver) -> BinarySolution:
        program, binaries = self.program, self.binaries
        if program.P is not None:
            raise NotApplicableError("A search over binaries takes no quadratic objective.")
        if curved := sorted(program.cones.kinds - {"zero", "nonneg"}):
            raise NotApplicableError(
                f"No backend searches over binaries in a program with a {curved[0]} cone. Solve "
                "its `relaxation`, or give `write_cbf`'s file to a mixed-integer conic solver."
            )
        answer = self._search(solver)
        if answer.x is None:
            return BinarySolution(**vars(self._without_point(solver, answer)))
        chosen = np.zeros(program.c.size)
        chosen[binaries] = answer.x[binaries] > 0.5
        solution = solver.run(fixed := self._fixed(chosen))
        if solution.status == Status.LIMIT:  # the search's own point is then the better one
            unpriced = Answer(Claim.LIMIT, answer.x, 0 * fixed.b, fixed.b - fixed.times(answer.x))
            solution = judge(fixed, replace(unpriced, message=answer.message), solver.tol)
        x = solution.x.copy()
        if solution.status != Status.UNBOUNDED:
            x[binaries] = chosen[binaries]
        bound = answer.bound + program.objective_constant
        fields: dict[str, Any] = {"x": x, "first_rows": FactoredProgram.of(program).first_rows}
        verdict = search_verdict(solution, answer, bound, solver.tol)
        return BinarySolution(**vars(solution) | fields | verdict)

    def _search(self, solver: Solver) -> Answer:
        """Branch and bound, with costs so large that absolute tolerances hide no better choice.

        That depends on the optimum, so the search is repeated if it finds one far below the costs.
        """
        program, binaries = self.program, self.binaries
        rows, columns = _search_units(program, binaries)
        A = sparse.csc_array(scale_rows(program.A, rows) @ sparse.diags_array(columns))
        costs = program.c * columns
        sizes = np.abs(costs[costs != 0]) if costs.any() else np.ones(1)
        zero = program.objective_unit or _NEGLIGIBLE * sizes.min()
        resolution = _EQUAL_OBJECTIVES + _UNSEEN_COST * sizes.size
        factor, most = _power_of_two(np.array([_FIRST_COST, _MOST_COST]) / sizes.max())
        earlier = None
        while True:
            scaled = ConeProgram.unchecked(A, rows * program.b, factor * costs, program.cones, None)
            answer = solver.search(scaled, binaries, seconds=SEARCH_SHARE * solver.seconds_left)
            if answer.x is None:
                return replace(answer, x=earlier.x, bound=earlier.bound) if earlier else answer
            found = float(costs @ answer.x)
            size = max(min(abs(found), abs(found + program.objective_constant)), zero)
            answer = replace(answer, x=answer.x * columns, bound=float(answer.bound / factor))
            needed = resolution / (solver.tol * size)
            if factor >= needed:
                return answer
            earlier = replace(answer, bound=float(answer.bound - resolution / factor))
            if factor >= most or answer.claim != Claim.SOLVED:
                return earlier
            factor = min(float(_power_of_two(_HEADROOM * needed)), most)

    def _fixed(self, chosen: Floats) -> ConeProgram:
        """The LP with the binaries' terms moved into the constants, and their columns empty."""
        program, continuous = self.program, np.ones(chosen.size)
        continuous[self.binaries] = 0.0
        b = program.b - program.A @ chosen
        # What rounding leaves of 0.3 − (0.1 + 0.2) would make a row without variables infeasible.
        b[np.abs(b) <= np.finfo(float).eps * chosen.sum() * (abs(program.A) @ chosen)] = 0.0
        fixed = ConeProgram(program.A * continuous, b, program.c * continuous, program.cones)
        fixed.objective_constant = program.objective_constant + float(program.c @ chosen)
        fixed.objective_unit = program.objective_unit
        return fixed

    def _without_point(self, solver: Solver, answer: Answer) -> Solution:
        """Only a program that has no point even with its binaries in [0, 1] has a certificate."""
        if answer.claim != Claim.LIMIT:
            relaxed = solver.run(self.relaxation.without_objective())
            if relaxed.status == Status.INFEASIBLE:
                return relaxed
        solution = judge(self.program, answer, solver.tol)
        if answer.claim in (Claim.LIMIT, Claim.FAILED):
            return solution
        reason = f"The solver found the program {answer.claim}, which nothing can check."
        return replace(solution, status=Status.INACCURATE, reason=reason)


def _search_units(program: Program, binaries: Indices) -> tuple[Floats, Floats]:
    """Factors for the rows and the columns. A binary has the unit 1, like a constant."""
    A, cones, continuous = program.A, program.cones, np.ones(program.c.size)
    continuous[binaries] = 0.0
    constants = np.maximum(np.abs(program.b), column_maxima(A[:, binaries].T))
    rest = ConeProgram(A * continuous, constants, np.zeros(continuous.size), cones)
    columns = np.where(continuous, rest.equilibration.columns, 1.0)
    if largest(np.log(columns)) <= np.log(_MILD_UNIT):
        columns = np.ones(columns.size)
    sizes = cones.pooled(column_maxima(scale_rows(A.T, columns)))
    sizes[sizes == 0] = 1.0
    return _power_of_two(sizes.clip(*_ROW_SIZES) / sizes), columns


def _power_of_two(factors: Floats | float) -> Floats:
    """The next ones up, by which a product is exact."""
    return np.asarray(np.exp2(np.ceil(np.log2(factors))))


def relative_gap(objective: float, bound: float) -> float:
    """By how much the objective exceeds the bound, as a share of the larger of their sizes."""
    if not np.isfinite([objective, bound]).all():
        return np.inf
    return (objective - bound) / (max(abs(objective), abs(bound)) or 1.0)


def search_verdict(checked: Outcome, answer: Answer, bound: float, tol: float) -> dict[str, Any]:
    """The status, reason and bound of a `Bounded` whose point has the `checked` outcome.

    `bound` is the search's, in the units of that outcome's objective.
    """
    status, reason, gap = checked.status, checked.reason, relative_gap(checked.objective, bound)
    if status == Status.INFEASIBLE:
        status, reason = Status.INACCURATE, "The solver's binaries, once rounded, allow no point."
    elif status == Status.OPTIMAL and gap < -_ALLOWED_GAP * tol:
        status, bound = Status.INACCURATE, -np.inf
        reason = "The solver's bound is wrong: it lies above a checked point. Rescale the data."
    elif status == Status.OPTIMAL and gap > _ALLOWED_GAP * tol:
        stopped = answer.claim == Claim.LIMIT
        status = Status.LIMIT if stopped else Status.INACCURATE
        advice = "A longer search may close it." if stopped else "Rescale the data."
        reason = (
            f"The point is checked for its binaries, but the solver's bound leaves a gap of "
            f"{gap:.2%} ({answer.message}). {advice}"
        )
    return {"status": status, "reason": reason, "bound": min(bound, checked.objective)}
