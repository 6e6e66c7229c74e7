"""An interior-point solver on plain arrays, for hinge programs that are small or semidefinite.

On a few hundred rows `native` spends its time in Python calls, and it has no semidefinite cone.
This one has no embedding, so it gives no certificate: on a program without an optimum it stalls.
It is therefore not offered by name, and "auto" keeps a general backend behind it.
"""

from conicsvm.conic import Answer, BackendError, FactoredProgram, Program, Settings

from .hinges import pair_count
from .mehrotra import Mehrotra

# Multiplications in one Gram matrix of the rows. Beyond this, `native`'s blocks repay its calls.
_MOST_WORK, _MOST_ROWS = 20_000_000, 6000
_LARGEST_SIDE = 36  # of a matrix; an interior-point step costs side⁶, a first-order one side³


class DenseBackend:
    """Mehrotra's method for priced or hard sample rows, inequalities and semidefinite blocks."""

    name = "dense"
    capabilities = frozenset({"nonneg", "psd", "quadratic", "factored", "time_limit", "max_iter"})

    def suits(self, program: Program) -> bool:
        """Whether this backend takes the program, and is likely the fastest on it."""
        if not isinstance(program, FactoredProgram) or program.core.P is None:
            return False
        cones, slacks, rows = program.core.cones, program.slacks, len(program.rows)
        if cones.kinds - self.capabilities or slacks.has_budgets or not len(slacks):
            return False
        if cones.psd:
            return max(cones.psd) <= _LARGEST_SIDE and not slacks.any_shared
        rows += cones.nonneg + pair_count(slacks)
        return rows <= _MOST_ROWS and rows * program.core_size**2 <= _MOST_WORK

    def solve(self, program: Program, settings: Settings) -> Answer:
        factored = FactoredProgram.of(program)
        if factored.slacks.has_budgets or settings.options:
            raise BackendError("The dense backend takes neither slack budgets nor options.")
        return Mehrotra(factored).solve(settings)
