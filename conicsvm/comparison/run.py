"""The comparison itself."""

from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from ..conic import Backend, Solver, available_backends, get_backend
from ..conic.backend import tolerance_taken
from ..storage.files import PathLike
from .journal import Journal
from .measure import MODES, Case, Details, key_of, measure
from .problems import load_problems


def compare_solvers(
    problems: Any,
    backends: Mapping[str, str | Backend] | Iterable[str | Backend] | str | None = None,
    *,
    tolerances: Iterable[float] | float = 1e-6,
    modes: Iterable[str] | str = ("fast", "equal"),
    repeats: int = 1,
    time_limit: float | None = 60.0,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    relax_integers: bool = False,
    details: Details | None = None,
    csv: PathLike | None = None,
    resume: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run each problem on each backend, at each tolerance and in each mode: one row a run.

    A backend that lacks a cone gets the status "not applicable", and one that raises "failed".

    Parameters
    ----------
    problems
        A list, or a mapping from names. Each is a model, a program, a `cvxpy.Problem`, the path of
        a CBF file, or a function that takes the settings of `solve`, such as `partial(imb, X, y)`.
    backends
        Names or backend objects; by default, those that are installed. A mapping from names of your
        own lets one solver appear twice, with other `options`.
    modes
        "fast" is what `solve` does: a working set of rows, as many calls as it takes, and
        polishing. "equal" gives every backend the same input: the problem's first program, whole,
        in one call, at the same tolerance, with no polishing.
    repeats
        How often to make each run. The backends take turns.
    time_limit
        Seconds for each run. One that takes longer is no success, though ECOS cannot be stopped.
    options
        The solvers' own settings, by backend.
    relax_integers
        As in `read_cbf`.
    details
        Gives further columns of numbers, by name, from a run's result.
    csv
        A file that gets each row as it finishes, so an interrupted comparison keeps them.
    resume
        Keep the rows that `csv` already has, and run only the others.
    n_jobs
        Processes. More than one finish sooner, but disturb each other's timings.
    tolerances
        The values of `tol` to run at. Several are refused for a `cvxpy:` solver that takes none.

    Returns
    -------
    DataFrame
        The runs, with their statuses, times and residuals.

    Raises
    ------
    BackendError
        For an unknown backend.
    ValueError
        If `csv` has finished runs and is not resumed, or if they are of other problems.

    Examples
    --------
    >>> model = AllTogether([[0], [2]], [0, 1])
    >>> runs = compare_solvers([model], ["native", "clarabel"], modes="fast")
    >>> runs["success"].tolist()
    [True, True]
    """
    tolerances = list(dict.fromkeys(map(float, _listed(tolerances))))
    modes, options = list(dict.fromkeys(_listed(modes))), options or {}
    for tol in tolerances:
        Solver(tol=tol, time_limit=time_limit)  # it refuses what no run could take
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise ValueError(f"The modes are {' and '.join(map(repr, MODES))}, not {unknown[0]!r}.")
    if not (isinstance(repeats, Integral) and repeats > 0):
        raise ValueError(f"repeats must be a positive integer, not {repeats!r}.")
    if resume and csv is None:
        raise ValueError("To resume a comparison, give its csv file.")

    loaded = load_problems(problems, relax_integers)
    if backends is None:
        backends = available_backends(linear=all(problem.is_linear for problem in loaded))
    named = _by_name(backends)
    if strangers := options.keys() - named.keys():
        raise ValueError(f"options go by backend ({', '.join(named)}), not by {min(strangers)!r}.")
    if len(tolerances) > 1:
        _require_tolerances_taken(named, tolerances[0])
    limit, workers = float(time_limit or np.inf), effective_n_jobs(n_jobs)
    grid = product(loaded, range(repeats), modes, tolerances, named.items())
    cases = [
        Case(problem, name, backend, tol, mode, repeat, limit, options.get(name, {}), workers)
        for problem, repeat, mode, tol, (name, backend) in grid
    ]
    if not cases:
        raise ValueError("A comparison needs a problem, a backend, a tolerance and a mode.")

    journal, keys = Journal(csv, resume), [key_of(case.known) for case in cases]
    journal.require_same_setup(case.known for case in cases)
    left = [case for key, case in zip(keys, cases, strict=True) if key not in journal.rows]
    # In a batch, a finished run would wait for the others before it is kept.
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    rows = parallel(delayed(measure)(case, details) for case in left)
    for row in tqdm(rows, "Solving", len(left), leave=False, delay=1, disable=None):
        journal.add(row)
    journal.arrange(keys)
    return pd.DataFrame([journal.rows[key] for key in keys])


def _require_tolerances_taken(named: Mapping[str, str | Backend], tol: float) -> None:
    for name, backend in named.items():
        if backend != "auto" and np.isnan(tolerance_taken(get_backend(backend), tol)):
            raise ValueError(
                f"conicsvm cannot pass a tolerance to {name}, so its runs would all be the same. "
                "Compare at one tolerance at a time, and set the solver's own in its options."
            )


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _by_name(backends: Any) -> dict[str, str | Backend]:
    named: dict[str, str | Backend] = {}
    is_named = isinstance(backends, Mapping)
    for own_name, backend in backends.items() if is_named else enumerate(_listed(backends)):
        if backend != "auto":
            get_backend(backend)  # a wrong name is refused before any work
        name = str(own_name) if is_named else getattr(backend, "name", backend)
        if named.setdefault(name, backend) != backend:
            raise ValueError(f"Two backends are called {name!r}. Give each its own name.")
    return named
