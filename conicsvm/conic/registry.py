"""Finding backends by name, without importing a solver before it is used."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any

from .backend import Backend, BackendError, BranchingBackend, NotApplicableError, SweepingBackend
from .factored.locality import Locality
from .factored.program import FactoredProgram
from .program import Program

ENTRY_POINT_GROUP = "conicsvm.backends"

# Name: the class in conicsvm_backends, and the package that it needs.
_BUILT_IN = {
    "native": ("NativeBackend", "scipy"),
    "clarabel": ("ClarabelBackend", "clarabel"),
    "ecos": ("EcosBackend", "ecos"),
    "scs": ("ScsBackend", "scs"),
    "coordinate": ("CoordinateBackend", "numba"),
    "highs": ("HighsBackend", "scipy"),
    "cvxpy": ("CvxpyBackend", "cvxpy"),
}
_LARGE_SIDE = 24  # of a matrix; an interior-point step costs side⁶, a first-order one side³
# Entries of A up to which Clarabel ends before the native backend has paid for its Python calls,
# of which second-order cones need more.
_TINY_LINEAR, _TINY_CONIC = 1000, 4500
# Variables beside the weights are sparse, so a dense factor pays only while they are this few.
# Those of a group of templates, such as a pair of classes, are eliminated and cost little.
_FEW_VARIABLES, _OTHERS_PER_WEIGHT, _OTHERS_PER_GROUP = 200, 4, 4
# With more weights than this, and this many for each sample row, a sparse factor is the faster.
_MANY_WEIGHTS, _WEIGHTS_PER_ROW = 800, 4


def available_backends(*, linear: bool = False, hinge: bool = False) -> list[str]:
    """The names of the installed backends, apart from "auto" and the "cvxpy:SOLVER" bridge.

    "highs" takes only linear and binary programs, so it is listed only with `linear`. Likewise
    "coordinate" takes only hinge losses under a sum of squares, and is listed only with `hinge`.
    """
    is_listed = {"highs": linear, "coordinate": hinge, "cvxpy": False}
    own = [name for name in _BUILT_IN if is_listed.get(name, True) and _is_installed(name)]
    return [*own, *sorted(entry_points(group=ENTRY_POINT_GROUP).names - set(_BUILT_IN))]


def get_backend(backend: str | Backend) -> Backend:
    """The backend of that name; a backend object is returned as it is."""
    if isinstance(backend, str):
        return _load(backend)
    if missing := [
        part for part in ("name", "capabilities", "solve") if not hasattr(backend, part)
    ]:
        raise BackendError(f"{backend!r} is not a backend: it has no {', '.join(missing)}.")
    return backend


def branching_backend(named: Backend | None) -> BranchingBackend:
    """The backend that searches over binaries: the named one, or else that of "auto"."""
    backend = named or _load("highs")
    if not isinstance(backend, BranchingBackend):
        raise NotApplicableError(
            f"The {backend.name} backend has no binary variables, which this model needs. "
            "Use backend='auto' or 'highs'."
        )
    return backend


def is_built_in(backend: Backend) -> bool:
    """Whether the backend is one of conicsvm's own."""
    return type(backend).__module__.startswith("conicsvm_backends.")


@cache
def _load(name: str) -> Backend:
    family, _, solver = name.partition(":")
    family = family.lower()
    if family in _BUILT_IN and bool(solver) == (family == "cvxpy"):
        class_name, needs = _BUILT_IN[family]
        if find_spec(needs) is None:
            raise BackendError(f"The {family} backend is not installed: run `pip install {needs}`.")
        factory = getattr(import_module(f"conicsvm_backends.{family}"), class_name)
        return get_backend(factory(solver) if solver else factory())
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        return get_backend(entry.load()())
    known = ", ".join(["auto", *available_backends(linear=True, hinge=True)])
    raise BackendError(f"Unknown backend {name!r}. Choose from {known}, or cvxpy:SOLVER.")


def require_cones(backend: Backend, program: Program) -> None:
    """Raise BackendError, naming the backends that would do, if `backend` lacks a cone."""
    if missing := _lacks(backend, program):
        fault = f"has no {' or '.join(missing)}, which this program needs"
    elif isinstance(backend, SweepingBackend) and (refusal := backend.refusal(program)):
        fault = f"does not take {refusal}"
    else:
        return
    able = [name for name in available_backends(linear=True) if not _lacks(_load(name), program)]
    raise NotApplicableError(
        f"The {backend.name} backend {fault}. Use backend={' or '.join(map(repr, able))}."
    )


def _lacks(backend: Backend, program: Program) -> list[str]:
    missing = [f"{kind} cone" for kind in sorted(program.cones.kinds - backend.capabilities)]
    if not {"quadratic", "soc"} & backend.capabilities and program.quadratic_diagonal().any():
        missing.append("quadratic objective")
    return missing


def sweeping_backend() -> Backend:
    """The backend with which "auto" sweeps."""
    return _load("coordinate")


def sweeping_choice(program: Program) -> SweepingBackend | None:
    """The `sweeping_backend`, if it takes the program and is likely to be the fastest."""
    if not isinstance(program, FactoredProgram) or program.is_plain or not program.is_quadratic:
        return None
    backend: Any = sweeping_backend()
    is_faster = backend.cost(program) < factoring_cost(program)
    return backend if is_faster and not backend.refusal(program) else None


def factoring_cost(program: FactoredProgram, binding: int | None = None) -> float:
    """What the backends of `automatic_choices` are likely to cost, if so many rows bind."""
    native: Any = _load("native")
    return float(native.cost(program, binding))


def automatic_choices(program: Program) -> list[Backend]:
    """The backends that "auto" tries after any sweeps, the likely fastest first."""
    if program.cones.psd or program.cones.triple_rows:
        is_large = max(program.cones.psd, default=0) > _LARGE_SIDE
        names = ["scs", "clarabel"] if is_large else ["clarabel", "scs"]
    elif _is_tiny(program):
        names = ["clarabel", "native"]
    elif _suits_dense_algebra(program):
        names = ["native", "clarabel"]
    else:
        names = ["clarabel", "scs", "native"]
    general = [_load(name) for name in names if _is_installed(name)]
    return [_dense(), *general] if _dense().suits(program) else general


@cache
def _dense() -> Any:
    """The specialist for small or semidefinite hinge programs, which has no name of its own."""
    return import_module("conicsvm_backends.dense").DenseBackend()


@cache
def _is_installed(name: str) -> bool:
    return find_spec(_BUILT_IN[name][1]) is not None


def _is_tiny(program: Program) -> bool:
    factored = FactoredProgram.of(program)
    entries = factored.core.A.nnz + len(factored.rows) * 2 * (2 + factored.rows.features.shape[1])
    return bool(entries <= (_TINY_CONIC if program.cones.soc else _TINY_LINEAR))


def _suits_dense_algebra(program: Program) -> bool:
    if not isinstance(program, FactoredProgram) or not len(program.rows):
        return False
    templates = program.rows.templates
    others = templates.offset.shape[1]
    weights = program.core_size - others
    if others <= max(_FEW_VARIABLES, _OTHERS_PER_GROUP * len(templates.group_mix)):
        return True
    if weights > max(_MANY_WEIGHTS, _WEIGHTS_PER_ROW * len(program.rows)):
        # A penalty that separates by feature needs no factor of the weights.
        return Locality(program).separated() is not None
    return bool(others <= _OTHERS_PER_WEIGHT * weights)
