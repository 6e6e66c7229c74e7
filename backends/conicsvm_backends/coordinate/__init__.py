"""Dual coordinate ascent, for hinge losses on wide data, many classes and kernels."""

from conicsvm.conic import Answer, BackendError, FactoredProgram, Program, Settings

from .effort import expected_cost
from .structure import HingeProgram, Unsuitable


class CoordinateBackend:
    """Solves the programs that `structure` describes. It has no options."""

    name = "coordinate"
    capabilities = frozenset({"zero", "nonneg", "quadratic", "factored", "time_limit", "max_iter"})

    def refusal(self, program: Program) -> str | None:
        try:
            HingeProgram.of(program)
        except Unsuitable as error:
            return str(error)
        return None

    def suits(self, program: Program) -> bool:
        return self.refusal(program) is None

    def cost(self, program: Program, binding: int | None = None) -> float:
        return expected_cost(FactoredProgram.of(program))

    def solve(self, program: Program, settings: Settings) -> Answer:
        if settings.options:
            names = ", ".join(settings.options)
            raise BackendError(f"The coordinate backend has no options: {names}.")
        from .ascent import Ascent  # here, since Numba is slow to import

        return Ascent(HingeProgram.of(program), settings).solve()
