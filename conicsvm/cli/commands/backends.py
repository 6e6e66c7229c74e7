"""`conicsvm backends`."""

from argparse import Namespace
from typing import Any

from ...conic import available_backends, get_backend
from ...conic.cones import KINDS
from ..console import aligned, as_json


def run(args: Namespace) -> None:
    """List the installed backends with their cones."""
    backends = [_describe(name) for name in available_backends(linear=True, hinge=True)]
    if args.json:
        print(as_json({"backends": backends}))
        return
    rows = [
        [each["name"], " ".join(each["cones"]), " ".join(each["features"]) or each["error"] or ""]
        for each in backends
    ]
    print(aligned(["backend", "cones", "also takes"], rows, text_columns=3))
    print("\nauto, the default, chooses among them. With CVXPY installed, cvxpy:SOLVER also works.")


def _describe(name: str) -> dict[str, Any]:
    capabilities: frozenset[str] = frozenset()
    error = None
    try:
        capabilities = get_backend(name).capabilities
    except ImportError as failure:  # one broken installation must not hide the others
        error = f"cannot be loaded: {failure}"
    return {
        "name": name,
        "cones": [cone for cone in KINDS if cone in capabilities],
        "features": sorted(capabilities.difference(KINDS)),
        "error": error,
    }
