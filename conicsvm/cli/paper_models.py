"""The paper's four models on one data set, for `compare`, `export` and the solver benchmark."""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..multiclass import AllTogether, Benson, EpsilonConstraint, Result, imb
from ..tables import Dataset
from .baseline import Baseline, start_from
from .console import margin_headings
from .data import named_class

MODELS = ("O", "SOCP1", "eps-P2", "IMB")


@dataclass(frozen=True)
class PaperModels:
    """The data and the start that all backends share, so that they get the same programs."""

    X: Any
    y: Any
    baseline: Baseline
    pair: tuple[Any, Any] | None = None

    @classmethod
    def on(cls, data: Dataset, args: Namespace) -> PaperModels:
        """The models as a command's options ask."""
        pair = tuple(named_class(data, name, "--pair") for name in args.pair or ())
        return cls(*start_from(data, args), (pair[0], pair[1]) if pair else None)

    @property
    def widened_pair(self) -> tuple[Any, Any] | None:
        """The pair of (ε-P2): the one asked for, or the narrowest that the data tell apart."""
        start = self.baseline.result
        by_margin = [start.pairs[place] for place in np.argsort(start.margins, kind="stable")]
        return self.pair or next((p for p in by_margin if p not in start.indistinct_pairs), None)

    @property
    def names(self) -> tuple[str, ...]:
        """The models that these data allow: all but (O) need a margin to widen."""
        improvable = self.widened_pair and (self.baseline.result.margins > 0).all()
        return MODELS if improvable else MODELS[:1]

    def build(self, name: str) -> Any:
        """The model. IMB is a function of the solver's settings."""
        if name not in self.names:
            raise ValueError(f"(O) leaves no margin to widen, so these data have no {name}.")
        X, y, start, pair = self.X, self.y, self.baseline.result, self.widened_pair
        if name == "O":
            return AllTogether(X, y, C=self.baseline.C)
        if name == "SOCP1":
            return Benson(X, y, start=start)
        if name == "IMB":
            return partial(imb, X, y, start=start)
        assert pair is not None
        return EpsilonConstraint(X, y, pair=pair, epsilon=start.margins, budgets=start.budgets)

    def problems(self, mode: str) -> dict[str, Any]:
        """The models to compare. Equal input is the first program alone, and IMB's is (SOCP1)."""
        return {name: self.build(name) for name in self.names if (name, mode) != ("IMB", "equal")}

    def title(self, name: str) -> str:
        """What the model is, and what its objective means."""
        first, second = self.widened_pair or ("", "")
        return {
            "O": "(O) all classes together. Objective: sum of squared weight differences"
            + (", plus hinge loss" if self.baseline.C else ""),
            "SOCP1": "(SOCP1) one Benson step from (O). Objective: total gain",
            "eps-P2": f"(ε-P2) widen {first} | {second}, keeping (O)'s other margins. "
            "Objective: its margin",
            "IMB": "IMB: Benson steps from (O) to a Pareto optimum. Objective: sum of margins",
        }[name]


def margin_columns(result: Result) -> dict[str, float]:
    """Each pair's margin, as further columns of a comparison."""
    return dict(zip(margin_headings(result.pairs), result.margins.tolist(), strict=True))
