"""The backends that "auto" tries on a program, in order, and what a fallback may cost."""

from collections.abc import Callable, Iterator
from typing import cast

from ..backend import Backend, EstimatingBackend, SweepingBackend
from ..program import Program
from ..registry import get_backend, is_installed

_LARGE_SIDE = 24  # of a matrix; an interior-point step costs side⁶, a first-order one side³
_LONGEST_FALLBACK = 300.0  # nominal seconds; a user would take a longer wait for a hang


def sweeping_backend() -> SweepingBackend:
    """The backend with which "auto" sweeps."""
    return cast(SweepingBackend, get_backend("coordinate"))


def factoring_backend() -> EstimatingBackend:
    """The backend with which "auto" factors sample rows."""
    return cast(EstimatingBackend, get_backend("native"))


def should_sweep(program: Program) -> bool:
    """Whether sweeps take the program, and are likely to be the fastest."""
    if program.is_plain or not program.is_quadratic:
        return False
    sweeping = sweeping_backend()
    return sweeping.cost(program) < factoring_backend().cost(program) and sweeping.suits(program)


def _should_factor(program: Program) -> bool:
    return not program.is_plain and factoring_backend().suits(program)


# Each backend is tried once, at the first line whose condition holds, if it has the cones.
_ATTEMPTS: tuple[tuple[str, Callable[[Program], bool]], ...] = (
    ("coordinate", should_sweep),
    ("native", _should_factor),
    ("scs", lambda program: max(program.cones.psd, default=0) > _LARGE_SIDE),
    ("clarabel", lambda program: True),
    # On hinge rows SCS is far slower than two interior-point methods that have both failed.
    ("scs", lambda program: bool(program.cones.psd) or not _should_factor(program)),
    ("native", lambda program: True),
)


def plan(program: Program) -> Iterator[Backend]:
    """The backends to try. A solver is not imported until its turn comes."""
    tried = set()
    for name, applies in _ATTEMPTS:
        if name not in tried and is_installed(name) and applies(program):
            tried.add(name)
            if program.cones.kinds <= (backend := get_backend(name)).capabilities:
                yield backend


def is_affordable(cost: float, seconds_left: float) -> bool:
    """Whether a fallback of this cost is worth starting."""
    return cost <= min(seconds_left, _LONGEST_FALLBACK)


def can_finish(backend: Backend, program: Program, seconds_left: float) -> bool:
    """Whether a fallback is likely to end in time, as far as the backend can tell."""
    cost = backend.cost(program) if isinstance(backend, EstimatingBackend) else 0.0
    return is_affordable(cost, seconds_left)
