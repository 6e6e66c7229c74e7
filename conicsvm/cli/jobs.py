"""Long work, with progress on a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Outcome = TypeVar("Outcome")


def run_jobs(
    work: Callable[..., Outcome], cases: Sequence[Sequence[Any]], n_jobs: int | None, title: str
) -> list[Outcome]:
    """`work(*case)` for each case, in order. A terminal shows progress after the first second."""
    outcomes = Parallel(n_jobs, return_as="generator")(delayed(work)(*case) for case in cases)
    return list(tqdm(outcomes, title, len(cases), leave=False, delay=1, disable=None))


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show the time so far, for work whose length is not known."""
    finished = Event()
    with tqdm(
        desc=title, bar_format="{desc}: {elapsed}", leave=False, delay=1, disable=None
    ) as bar:

        def tick() -> None:
            while not finished.wait(1):
                bar.update()

        Thread(target=tick, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
