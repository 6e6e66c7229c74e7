"""`conicsvm cv`."""

import warnings
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from ..console import aligned, as_json, tell
from ..data import class_values, describe, summary
from ..fit_report import fitted_facts
from ..jobs import run_jobs
from ..tables import Dataset
from ..tables.errors import listing
from ..training import predicted_labels, prepare, train


def run(args: Namespace) -> None:
    """Predict each labelled row from a model that was scaled and fitted without it."""
    data, estimator = prepare(args)
    facts = describe(data, args.data)
    folds = _folds(data, facts, args)
    if not args.json:
        print(summary(data, args.data), flush=True)
    cases = [(estimator, data, held_out, args) for held_out in folds]
    predictions, statuses = zip(*run_jobs(_hold_out, cases, args.jobs, "Folds"), strict=True)

    right = np.zeros(len(data.labels), dtype=bool)
    for held_out, predicted in zip(folds, predictions, strict=True):
        right[held_out] = predicted == data.labels[held_out]
    accuracies = [right[held_out].mean() for held_out in folds]
    recalls = [right[data.labels == name].mean() for name in facts["classes"]]
    accuracy = right[~data.unlabelled].mean()
    if args.json:
        results = {
            "model": args.model,
            "accuracy": accuracy,
            "fold_accuracies": accuracies,
            "fold_statuses": statuses,
            "class_accuracies": recalls,
        }
        print(as_json(facts | results))
        return
    by_fold = [
        [place + 1, statuses[place], len(held_out), f"{accuracies[place]:.1%}"]
        for place, held_out in enumerate(folds)
    ]
    by_class = zip(
        facts["classes"], facts["class_counts"], map("{:.1%}".format, recalls), strict=True
    )
    print(f"\n{aligned(['fold', 'status', 'rows', 'accuracy'], by_fold, text_columns=2)}")
    print(f"\n{aligned(['class', 'rows', 'accuracy'], by_class)}")
    print(f"\nAccuracy {accuracy:.1%}; the folds' standard deviation is {np.std(accuracies):.1%}.")


def _folds(data: Dataset, facts: dict[str, Any], args: Namespace) -> list[NDArray[np.intp]]:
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
    splitter = StratifiedKFold(args.folds, shuffle=True, random_state=args.seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the small classes again
        y = class_values(data.labels[labelled], data.classes)
        return [labelled[held_out] for _, held_out in splitter.split(labelled, y)]


def _hold_out(
    estimator: Any, data: Dataset, held_out: NDArray[np.intp], args: Namespace
) -> tuple[NDArray[np.str_], str]:
    model = train(estimator, data.without(held_out), args)
    predicted = predicted_labels(model, data.schema.named(data.X[held_out]))
    return predicted, fitted_facts(model)["status"]
