"""Finding backends by name, without importing a solver before it is used."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec

from .backend import Backend, BackendError, BranchingBackend, NotApplicableError, SweepingBackend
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


def available_backends(*, linear: bool = False, hinge: bool = False) -> list[str]:
    """The names of the installed backends, apart from "auto" and the "cvxpy:SOLVER" bridge.

    Parameters
    ----------
    linear
        Also list "highs", which takes only linear and binary programs.
    hinge
        Also list "coordinate", which takes only hinge losses under a sum of squares.

    Returns
    -------
    list of str
        The names.

    Examples
    --------
    >>> "clarabel" in available_backends()
    True
    """
    is_listed = {"highs": linear, "coordinate": hinge, "cvxpy": False}
    own = [name for name in _BUILT_IN if is_listed.get(name, True) and is_installed(name)]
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


@cache
def is_installed(name: str) -> bool:
    """Whether the package that a built-in backend needs is there."""
    return find_spec(_BUILT_IN[name][1]) is not None
