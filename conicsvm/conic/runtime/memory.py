"""Refusing a job that cannot fit in memory, before any of it is built."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# psutil reports the host's memory, even inside a container.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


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
    """The physical memory, or the process's or its container's limit if that is less."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux" and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap)
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
