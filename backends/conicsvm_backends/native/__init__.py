"""An interior-point solver on NumPy and BLAS that works on sample rows in factored form."""

from conicsvm.conic import Answer, BackendError, FactoredProgram, Program, Settings

from .interior_point import InteriorPoint


class NativeBackend:
    """A primal-dual method for zero, non-negative and second-order cones. It has no options."""

    name = "native"
    capabilities = frozenset(
        {"zero", "nonneg", "soc", "quadratic", "factored", "time_limit", "max_iter"}
    )

    def solve(self, program: Program, settings: Settings) -> Answer:
        if settings.options:
            raise BackendError(f"The native backend has no options: {', '.join(settings.options)}.")
        return InteriorPoint(FactoredProgram.of(program), settings).solve()
