"""Long work, with progress on a terminal."""

from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm


def run_jobs[Outcome](
    work: Callable[..., Outcome], cases: Sequence[Sequence[Any]], n_jobs: int | None, title: str
) -> list[Outcome]:
    """`work(*case)` for each case, in order. A terminal shows progress after the first second."""
    outcomes = Parallel(n_jobs, return_as="generator")(delayed(work)(*case) for case in cases)
    return list(tqdm(outcomes, title, len(cases), leave=False, delay=1, disable=None))
