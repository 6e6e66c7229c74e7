"""The multiclass models on several backends, for `conicsvm compare` and the benchmark."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conic import Status, get_backend, solve
from ..multiclass import AllTogether, Benson, EpsilonConstraint, Result, imb
from .baseline import Baseline
from .console import aligned, as_csv, margin_headings, number, visible
from .jobs import run_jobs

MODELS = ("O", "SOCP1", "eps-P2", "IMB")
_RESIDUALS = ("primal", "dual", "gap", "cone")
_MOST_PAIRS_SHOWN = 3

Record = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    """The data and the start that all backends share, so that they get the same programs."""

    X: Any
    y: Any
    baseline: Baseline
    pair: tuple[Any, Any] | None = None

    @property
    def widened_pair(self) -> tuple[Any, Any] | None:
        """The pair of (ε-P2): the one asked for, or the narrowest that the data tell apart."""
        start = self.baseline.result
        by_margin = [start.pairs[place] for place in np.argsort(start.margins, kind="stable")]
        return self.pair or next((p for p in by_margin if p not in start.indistinct_pairs), None)

    @property
    def models(self) -> tuple[str, ...]:
        """The models that these data allow: all but (O) need a margin to widen."""
        improvable = self.widened_pair and (self.baseline.result.margins > 0).all()
        return MODELS if improvable else MODELS[:1]

    def solve(self, model: str, **settings: Any) -> Result:
        """Build one model from the raw data and solve it, with the settings of `solve`."""
        X, y, start, pair = self.X, self.y, self.baseline.result, self.widened_pair
        if model == "O":
            return solve(AllTogether(X, y, C=self.baseline.C), **settings)
        if model == "SOCP1":
            return solve(Benson(X, y, start=start), **settings)
        if model == "IMB":
            return imb(X, y, start=start, **settings)
        assert pair is not None
        widening = EpsilonConstraint(X, y, pair=pair, epsilon=start.margins, budgets=start.budgets)
        return solve(widening, **settings)

    def title(self, model: str) -> str:
        """What the model is, and what its objective means."""
        first, second = self.widened_pair or ("", "")
        return {
            "O": "(O) all classes together. Objective: sum of squared weight differences"
            + (", plus hinge loss" if self.baseline.C else ""),
            "SOCP1": "(SOCP1) one Benson step from (O). Objective: total gain",
            "eps-P2": visible(f"(ε-P2) widen {first} | {second}, keeping (O)'s other margins. ")
            + "Objective: its margin",
            "IMB": "IMB: Benson steps from (O) to a Pareto optimum. Objective: sum of margins",
        }[model]


def compare(
    problem: Problem,
    backends: Sequence[str],
    *,
    tolerances: Sequence[float] = (1e-6,),
    time_limit: float | None = None,
    n_jobs: int = 1,
) -> list[Record]:
    """One record for each model, tolerance and backend. Parallel jobs disturb the timings.

    Nothing is polished, so the residuals and the times are each solver's own.
    """
    for backend in set(backends) - {"auto"}:
        get_backend(backend)  # a wrong name is refused before any work
    cases = [
        (problem, model, backend, tol, time_limit)
        for model in problem.models
        for tol in tolerances
        for backend in backends
    ]
    return run_jobs(_measure, cases, n_jobs, "Solving")


def _measure(
    problem: Problem, model: str, backend: str, tol: float, time_limit: float | None
) -> Record:
    # A solver's first call loads its libraries, which is no part of the time to solve.
    solve(AllTogether([[0.0], [1.0]], [0, 1]), backend)
    with warnings.catch_warnings():
        # The limit only keeps one slow row from holding up the table, so it need not be sharp.
        warnings.filterwarnings("ignore", message=".*time_limit")
        result = problem.solve(model, backend=backend, tol=tol, time_limit=time_limit, polish=False)
    return {
        "model": model,
        "backend": backend,
        "tol": tol,
        "status": str(result.status),
        "objective": result.objective,
        **{f"{part}_seconds": seconds for part, seconds in vars(result.timings).items()},
        "iterations": result.iterations,
        **{name: getattr(result.kkt, name) for name in _RESIDUALS},
        "solver_status": result.solver_status,
        "reason": result.reason,
        "margins": result.margins,
    }


def comparison_csv(problem: Problem, records: Sequence[Record]) -> str:
    """The records, with one column for each pair's margin."""
    names = [name for name in records[0] if name != "margins"]
    margins = margin_headings(problem.baseline.result.pairs)
    rows = ([*(record[name] for name in names), *record["margins"].tolist()] for record in records)
    return as_csv([*names, *margins], rows)


def comparison_table(problem: Problem, records: Sequence[Record]) -> str:
    """One block for each model, then a key to the columns and the verdict."""
    pairs = problem.baseline.result.pairs
    if len(pairs) <= _MOST_PAIRS_SHOWN:
        margins = ["d12", "d13", "d23"][: len(pairs)]
        key = ", ".join(f"{d} is {p} | {q}" for d, (p, q) in zip(margins, pairs, strict=True))
    else:
        margins = ["least", "median", "most"]
        key = f"the least, median and most of {len(pairs)} pairs"
    header = ["backend", "status", "objective", "compile", "solve", "iter", *_RESIDUALS, *margins]
    heading, *rows = aligned(header, map(_cells, records), text_columns=2).split("\n")

    lines = []
    for model in dict.fromkeys(record["model"] for record in records):
        own = [row for row, record in zip(rows, records, strict=True) if record["model"] == model]
        lines += [problem.title(model), heading, *own, ""]
    lines += [
        "Times are in ms. primal, dual, gap and cone are KKT residuals, recomputed by conicsvm",
        "from each solver's own answer, without polishing.",
        visible(f"Geometric margins: {key}."),
    ]
    if problem.models == MODELS:
        lines.append(
            "(SOCP1) and (ε-P2) fix only the objective, so their margins may differ by backend.\n"
            "IMB is verified by a dual bound, so its primal residual and gap may be large."
        )
    else:
        lines.append("(O) leaves no margin to widen, so the other models are left out.")
    return "\n".join([*lines, "", *_verdict(records)])


def _cells(record: Record) -> list[object]:
    margins = record["margins"]
    if len(margins) > _MOST_PAIRS_SHOWN:
        margins = np.sort(margins)[[0, len(margins) // 2, -1]]
    return [
        record["backend"],
        record["status"],
        number(record["objective"], "#.6g"),
        *(f"{1e3 * record[f'{part}_seconds']:.1f}" for part in ("compile", "solve")),
        record["iterations"],
        *(number(record[name], ".0e") if record[name] else "0" for name in _RESIDUALS),
        *(number(margin, "#.4g") for margin in margins),
    ]


def _verdict(records: Sequence[Record]) -> list[str]:
    others = [record for record in records if record["status"] != Status.OPTIMAL]
    share = f"{len(records) - len(others)} of" if others else "All"
    return [
        f"{share} {len(records)} solves are verified optimal at tolerance {records[0]['tol']:g}.",
        *(
            visible(f"{each['model']} on {each['backend']}: {each['status']}. {each['reason']}")
            for each in others
        ),
    ]
