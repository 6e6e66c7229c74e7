"""An interior-point solver on plain arrays, for hinge programs that are small or semidefinite.

On a few hundred rows `native` spends its time in Python calls, and it has no semidefinite cone.
This one has no embedding, so it gives no certificate: on a program without an optimum it stalls.
It is therefore not offered by name, and "auto" keeps a general backend behind it.
"""

from conicsvm.conic import Answer, BackendError, Claim, FactoredProgram, Program, Settings
from conicsvm.conic.runtime.memory import require_memory

from .hinges import pair_count
from .mehrotra import Mehrotra

# Multiplications in one Gram matrix of the rows. Beyond this, `native`'s blocks repay its calls.
_MOST_WORK = 20_000_000
# A large program arrives as a working set of about this many rows. One that turns out to take this
# many times the most work is declined.
_WORKING_ROWS, _DECLINED = 3000, 4
_LARGEST_SIDE = 36  # of a matrix; an interior-point step costs side⁶, a first-order one side³
_LARGEST_CORE = 3000  # variables of a semidefinite program: four matrices of the largest side


class DenseBackend:
    """Mehrotra's method for priced or hard sample rows, inequalities and semidefinite blocks."""

    name = "dense"
    capabilities = frozenset({"nonneg", "psd", "quadratic", "factored", "time_limit", "max_iter"})

    def suits(self, program: Program) -> bool:
        """Whether this backend takes the program, and is likely the fastest on it."""
        if not isinstance(program, FactoredProgram):
            return False
        if program.core.P is None and not program.objective_unit:
            return False  # a linear objective with no stated size may well be unbounded
        cones, slacks = program.core.cones, program.slacks
        if cones.kinds - self.capabilities or slacks.has_budgets or not len(slacks):
            return False
        if cones.psd:
            return max(cones.psd) <= _LARGEST_SIDE and program.core_size <= _LARGEST_CORE
        share = min(1.0, _WORKING_ROWS / len(program.rows))
        # The first test spares most large programs the count of their pairs.
        fits = share * len(program.rows) * program.core_size**2 <= _MOST_WORK
        return fits and share * _terms(program) * program.core_size**2 <= _MOST_WORK

    def solve(self, program: Program, settings: Settings) -> Answer:
        factored = FactoredProgram.of(program)
        if factored.slacks.has_budgets or settings.options:
            raise BackendError("The dense backend takes neither slack budgets nor options.")
        entries = _terms(factored) * factored.core_size
        if not program.cones.psd and entries * factored.core_size > _DECLINED * _MOST_WORK:
            return Answer(Claim.FAILED, message="declined: too many rows")
        require_memory(4 * entries, f"A dense array of {entries:,} entries", "Use fewer samples.")
        guess, start = factored.guess, settings.start
        if start and start.claim == Claim.SOLVED and start.x is not None:
            guess = start.x[: factored.core_size]
        return Mehrotra(factored, guess).solve(settings)


def _terms(program: FactoredProgram) -> int:
    """The number of outer products that make up the normal matrix."""
    pairs = pair_count(program.slacks) if program.slacks.any_shared else 0
    return len(program.rows) + program.core.b.size + pairs
