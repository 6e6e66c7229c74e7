"""Refusing a job that cannot fit in memory, before any of it is built."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_OWN_PROCESS = Path("/proc/self")
_LIMIT_FILES = {"cgroup2": "memory.max", "cgroup": "memory.limit_in_bytes"}  # by file system


class TooLargeError(MemoryError, ValueError):
    """The job needs more memory than the machine has."""


def require_memory(numbers: float, job: str, alternative: str) -> None:
    """Raise TooLargeError unless that many floating-point numbers fit."""
    needed, present = 8 * numbers, installed_bytes()
    if needed > present:
        raise TooLargeError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{present / 1e9:,.1f} GB. {alternative}"
        )


@cache
def installed_bytes() -> int:
    """The physical memory, or the process's or its control groups' limit if that is less."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux" and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap)
    # psutil reports the host's memory, even inside a container or a batch job.
    for path in _limit_files():
        with suppress(ValueError, OSError):  # a group without a limit has "max", or no such file
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Those of the process's control group and of each one above it, since all of them bind."""
    groups = {}
    for line in _lines("cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in _lines("mountinfo"):
        mount, _, source = line.partition(" - ")
        if (system := source.partition(" ")[0]) in groups:
            # A container's mount shows only the groups from its own, `top`, downwards.
            top, folder = mount.split()[3:5]
            own = groups[system]
            below = own.relative_to(top) if own.is_relative_to(top) else Path()
            for each in (below, *below.parents):
                yield Path(folder, each, _LIMIT_FILES[system])


def _lines(name: str) -> list[str]:
    try:
        return (_OWN_PROCESS / name).read_text(errors="surrogateescape").splitlines()
    except OSError:  # the system is not Linux
        return []
