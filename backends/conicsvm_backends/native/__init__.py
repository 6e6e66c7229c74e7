"""An interior-point solver on NumPy and BLAS that works on sample rows in factored form."""

from conicsvm.conic import Answer, BackendError, FactoredProgram, Program, Settings

from .cost import interior_point_cost
from .interior_point import InteriorPoint
from .long_steps import LongSteps


class NativeBackend:
    """A primal-dual method for zero, non-negative and second-order cones. It has no options."""

    name = "native"
    capabilities = frozenset(
        {"zero", "nonneg", "soc", "quadratic", "factored", "logarithms", "time_limit", "max_iter"}
    )

    def solve(self, program: Program, settings: Settings) -> Answer:
        return InteriorPoint(FactoredProgram.of(program), _without_options(settings)).solve()

    def cost(self, program: FactoredProgram, binding: int | None = None) -> float:
        return interior_point_cost(program, binding)

    def stepper(self, program: FactoredProgram, settings: Settings, gap: float) -> LongSteps:
        return LongSteps(program, _without_options(settings), gap)


def _without_options(settings: Settings) -> Settings:
    if settings.options:
        raise BackendError(f"The native backend has no options: {', '.join(settings.options)}.")
    return settings
