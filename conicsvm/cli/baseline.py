"""(O) with the margin that suits the data: where `compare` and `front` start."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conic import Status, solve
from ..conic.runtime.progress import working
from ..multiclass import AllTogether, NotSeparableError, Result
from ..tables import Dataset
from .console import tell
from .data import class_values, fitted_scaler, inseparable, naming_file_rows

SOFT_C = 1.0


@dataclass(frozen=True)
class Baseline:
    """The solution of (O). `C` is None for a hard margin; `given_up` is a hard one that failed."""

    result: Result
    C: float | None
    given_up: Result | None = None

    @property
    def margin(self) -> str:
        """The kind of margin, in words."""
        return "hard margin" if self.C is None else f"soft margin (C = {self.C:g})"

    def facts(self) -> dict[str, Any]:
        """C and the order of the margins, for JSON."""
        return {"C": self.C, "pairs": [[str(name) for name in pair] for pair in self.result.pairs]}


def solve_baseline(X: Any, y: Any, C: float | None = None) -> Baseline:
    """Solve (O) at C; with no C, hard if that has a verified optimum, and otherwise soft."""
    model, given_up = AllTogether(X, y, C=C), None
    result = solve(model)
    if C is None and result.status != Status.OPTIMAL:
        model, given_up = AllTogether(X, y, C=SOFT_C), result
        result = solve(model)
    if np.isnan(result.margins).all():
        raise result.error or ValueError(
            f"(O) ended as {result.status}, with no classifier. Try --standardize, or a smaller -C."
        )
    return Baseline(result, model.C, given_up)


def start_from(data: Dataset, args: Namespace) -> tuple[Any, Any, Baseline]:
    """X, y and the baseline as the options ask, telling the user if the margin had to be soft."""
    X = fitted_scaler(data).transform(data.schema.named(data.X)) if args.standardize else data.X
    y = class_values(data.labels, data.classes)
    with naming_file_rows(data), working("Solving (O)"):
        baseline = solve_baseline(X, y, args.C)
    if hard := baseline.given_up:
        why = f"The hard margin ended as {hard.status}: the data are barely separable, if at all."
        if isinstance(hard.error, NotSeparableError):
            why = inseparable(hard.error, data)
        tell(f"{why}\nUsing a {baseline.margin}; -C changes it.")
    return X, y, baseline
