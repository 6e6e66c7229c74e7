"""The machine and the software of a run."""

import os
import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_OWN_PACKAGES = ("conicsvm", "numpy", "scipy")


@cache
def environment(backend: str) -> dict[str, str]:
    """The processor, the system, and the versions of the packages that a backend runs on."""
    # A solver's package has the solver's name, also in "cvxpy:MOSEK".
    solvers = ["clarabel", "scs"] if backend == "auto" else backend.lower().split(":")
    versions = [f"Python {platform.python_version()}"]
    for package in dict.fromkeys([*_OWN_PACKAGES, *filter(None, solvers)]):
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    return {
        "cpu": f"{_processor()}, {os.cpu_count()} cores",
        "platform": platform.platform(),
        "versions": ", ".join(versions),
    }


def _processor() -> str:
    listing = Path("/proc/cpuinfo")  # on Linux, `platform` knows only the architecture
    names = re.findall(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else []
    return str(names[0]) if names else platform.processor() or platform.machine()
