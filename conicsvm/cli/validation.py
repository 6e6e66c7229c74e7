"""Cross-validation, of one model or along several values of C."""

import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..conic.arrays import Floats, Indices
from ..estimators.one_class import OneClassWarning
from ..estimators.wrappers import final_model
from ..tables import Dataset
from ..tables.errors import listing
from .console import aligned, tell
from .data import class_values, describe
from .jobs import run_jobs
from .training import predicted_labels, train_along


@dataclass(frozen=True)
class Trial:
    """How one value of C did. Each fold has a status, and counts by true and predicted class."""

    C: float | None
    statuses: tuple[str, ...]
    confusions: NDArray[np.int64]

    @property
    def confusion(self) -> NDArray[np.int64]:
        """The counts of all folds."""
        return np.asarray(self.confusions.sum(axis=0))

    @property
    def fold_accuracies(self) -> list[float]:
        """The share of each fold's rows that are right."""
        return [fold.trace() / fold.sum() for fold in self.confusions]

    @property
    def class_accuracies(self) -> Floats:
        """The share of each class's rows that are right."""
        return np.asarray(self.confusion.diagonal() / self.confusion.sum(axis=1))

    @property
    def scores(self) -> dict[str, float]:
        """The accuracy, and its mean over the classes."""
        accuracy = self.confusion.trace() / self.confusion.sum()
        return {"accuracy": accuracy, "balanced_accuracy": self.class_accuracies.mean()}


@dataclass(frozen=True)
class Search:
    """A trial for each C, in rising order, and the score that chooses among them."""

    trials: list[Trial]
    criterion: str

    @property
    def best(self) -> Trial:
        """The trial of the highest score, and among equals the smallest C."""
        return max(self.trials, key=lambda trial: trial.scores[self.criterion])

    def facts(self) -> dict[str, Any]:
        """The choice and every score, for JSON. A single trial is no search."""
        scores = [{"C": t.C, **t.scores, "fold_statuses": t.statuses} for t in self.trials]
        return {"C": self.best.C, "search": scores} if len(scores) > 1 else {}

    def table(self) -> str:
        """The same for people."""
        rows = [
            [
                f"{trial.C:g}",
                ", ".join(sorted(set(trial.statuses))),
                *map("{:.1%}".format, trial.scores.values()),
            ]
            for trial in self.trials
        ]
        return (
            f"{aligned(['C', 'status', 'accuracy', 'balanced'], rows, text_columns=2)}\n"
            f"C = {self.best.C:g} has the best cross-validated {self.criterion.replace('_', ' ')}. "
            "The best of several tends to do a little worse on new rows."
        )


def cross_validate(estimator: Any, data: Dataset, args: Namespace) -> Search:
    """Predict each labelled row from a model that was filled, scaled and fitted without it."""
    facts, prices = describe(data, args.data), sorted(set(args.C)) or [None]
    # One fold says that a single class is predicted. A search expects it of its smallest C.
    cases = [
        (estimator, data, rows, prices, facts["classes"], args, fold == 0 and len(prices) == 1)
        for fold, rows in enumerate(_folds(data, facts, args))
    ]
    by_fold, trials = run_jobs(_hold_out, cases, args.jobs, "Folds"), []
    for C, outcomes in zip(prices, zip(*by_fold, strict=True), strict=True):
        statuses, confusions = zip(*outcomes, strict=True)
        trials.append(Trial(C, statuses, np.array(confusions)))
    # Whoever weights the classes does not want the largest of them to choose C.
    return Search(trials, "balanced_accuracy" if estimator.class_weight else "accuracy")


def _folds(data: Dataset, facts: dict[str, Any], args: Namespace) -> list[Indices]:
    """The rows that each fold holds out. Unlabelled rows are always trained on."""
    counts = facts["class_counts"]
    if counts.max() < args.folds:
        raise ValueError(
            f"--folds {args.folds} is more than the {counts.max()} rows of the largest class."
        )
    if (counts > 1).sum() < 2:
        raise ValueError("Cross-validation needs two classes with at least two rows each.")
    if rare := facts["classes"][counts < args.folds].tolist():
        tell(f"Some folds test no row of the small classes {listing(rare)}.")
    labelled = np.flatnonzero(~data.unlabelled)
    groups = None if data.groups is None else data.groups[labelled]
    if groups is not None and (count := np.unique(groups).size) < args.folds:
        raise ValueError(f"--folds {args.folds} is more than the {count} groups of --groups.")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(args.folds, shuffle=True, random_state=args.seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the small classes again
        y = class_values(data.labels[labelled], data.classes)
        folds = [rows for _, rows in splitter.split(labelled, y, groups) if rows.size]
    if any(np.unique(np.delete(y, rows)).size < 2 for rows in folds):
        raise ValueError("Some fold would train on one class. Each class needs several groups.")
    return [labelled[rows] for rows in folds]


def _hold_out(
    estimator: Any,
    data: Dataset,
    rows: Indices,
    prices: list[Any],
    classes: Any,
    args: Namespace,
    warns_of_one_class: bool,
) -> list[tuple[str, NDArray[np.int64]]]:
    """For each C, the status of a fit without the rows, and its confusion matrix on them."""
    training = data.subset(np.setdiff1d(np.arange(len(data.labels)), rows))
    test = data.subset(rows, training.schema)
    X = test.schema.named(test.X)
    with warnings.catch_warnings():
        if not warns_of_one_class:
            warnings.simplefilter("ignore", OneClassWarning)
        return [
            (
                final_model(model).status_,
                confusion_matrix(test.labels, predicted_labels(model, X), labels=classes),
            )
            for model in train_along(estimator, training, prices, args)
        ]
