"""`conicsvm cv`."""

from argparse import Namespace
from typing import Any

import numpy as np

from ...tables.errors import listing, quoted
from ..console import aligned, as_json, tell
from ..data import describe, summary
from ..training import prepare
from ..validation import Trial, cross_validate

_WIDEST_MATRIX = 12  # classes; more would not fit across a terminal


def run(args: Namespace) -> None:
    """Estimate how well the model does on new rows."""
    data, estimator = prepare(args)
    facts = describe(data, args.data)
    if not args.json:
        print(summary(data, args.data), flush=True)
    search = cross_validate(estimator, data, args)
    trial, classes, counts = search.best, facts["classes"], facts["class_counts"]
    majority = counts.max() / counts.sum()
    if args.json:
        results = {
            "model": args.model,
            **trial.scores,
            "majority_baseline": majority,
            "fold_accuracies": trial.fold_accuracies,
            "fold_statuses": trial.statuses,
            "class_accuracies": trial.class_accuracies,
            "confusion_matrix": trial.confusion,
        }
        print(as_json(facts | results | search.facts()))
    else:
        if len(search.trials) > 1:
            print(f"\n{search.table()}")
        print(
            f"\n{_folds_table(trial)}\n\n{_confusion_table(trial, classes)}\n\n"
            f"Accuracy {trial.scores['accuracy']:.1%}; the folds' standard deviation is "
            f"{np.std(trial.fold_accuracies):.1%}. Balanced accuracy "
            f"{trial.scores['balanced_accuracy']:.1%}.\nThe majority baseline, always "
            f"{quoted(str(classes[counts.argmax()]))}, has accuracy {majority:.1%} and "
            f"balanced accuracy {1 / len(counts):.1%}.",
            flush=True,
        )
    # No weight helps a class whose only row is held out.
    missed = (trial.class_accuracies < 0.5) & (counts > 1) & (2 * counts <= counts.max())
    if missed.any() and estimator.class_weight is None:
        tell(
            f"Hint: rare classes are mostly missed: {listing(classes[missed].tolist())}. "
            "--set class_weight=balanced gives each class the same weight."
        )


def _folds_table(trial: Trial) -> str:
    folds = zip(trial.statuses, trial.confusions, trial.fold_accuracies, strict=True)
    rows = [
        [number, status, confusion.sum(), f"{accuracy:.1%}"]
        for number, (status, confusion, accuracy) in enumerate(folds, 1)
    ]
    return aligned(["fold", "status", "rows", "accuracy"], rows, text_columns=2)


def _confusion_table(trial: Trial, classes: Any) -> str:
    """A row for each true class, with what its rows were taken for."""
    fits, rows = len(classes) <= _WIDEST_MATRIX, []
    for place, counts in enumerate(trial.confusion):
        others = [other for other in np.argsort(-counts) if counts[other] and other != place]
        mistakes = listing([f"{classes[other]} ({counts[other]})" for other in others], 2)
        accuracy = f"{trial.class_accuracies[place]:.1%}"
        rows.append([classes[place], counts.sum(), accuracy, *(counts if fits else [mistakes])])
    taken_for = [f"as {name}" for name in classes] if fits else ["mistaken for"]
    table = aligned(["class", "rows", "accuracy", *taken_for], rows)
    return f"Confusion matrix{'' if fits else ', in short (--json gives it whole)'}:\n{table}"
