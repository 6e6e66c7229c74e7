"""An interior-point solver on NumPy and BLAS that works on sample rows in factored form."""

from conicsvm.conic import Answer, BackendError, FactoredProgram, Program, Settings

from .cost import interior_point_cost, suits_dense_algebra
from .interior_point import InteriorPoint
from .stepper import DrivenRun


class NativeBackend:
    """A primal-dual method for all but exponential and power cones. It has no options."""

    name = "native"
    capabilities = frozenset(
        {"zero", "nonneg", "soc", "psd", "quadratic"}
        | {"factored", "logarithms", "time_limit", "max_iter"}
    )

    def solve(self, program: Program, settings: Settings) -> Answer:
        return InteriorPoint(FactoredProgram.of(program), _without_options(settings)).solve()

    def suits(self, program: Program) -> bool:
        return suits_dense_algebra(FactoredProgram.of(program))

    def cost(self, program: Program, binding: int | None = None) -> float:
        return interior_point_cost(FactoredProgram.of(program), binding)

    def stepper(self, program: FactoredProgram, settings: Settings, gap: float) -> DrivenRun:
        return DrivenRun(program, _without_options(settings), gap)


def _without_options(settings: Settings) -> Settings:
    if settings.options:
        raise BackendError(f"The native backend has no options: {', '.join(settings.options)}.")
    return settings
