"""Nested cross-validation of the geometric-margin methods beside scikit-learn's classifiers.

python benchmarks/accuracy.py [--data DIR] [--quick] [--parts PART ...] [--sets NAME ...] [--jobs N]
"""

import argparse
import warnings
from pathlib import Path

import accuracy_distance
import accuracy_fronts
import accuracy_surfaces
import numpy as np
from accuracy_common import over_folds, print_head, print_row, shuffled_folds
from joblib import Memory
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from conicsvm import GeometricMarginSVC

SETS = ("iris", "wine", "glass", "vehicle", "vowel", "segment", "digits", "dna", "srbct")
QUICK_SETS = SETS[:2]
GRID = (0.01, 0.1, 1.0, 10.0, 100.0)
TUNED = {
    "(O)": GeometricMarginSVC(method="functional"),
    "LinearSVC": LinearSVC(random_state=0),
    "SVC, linear": SVC(kernel="linear"),
    "SVC, rbf": SVC(),
}
# These start from (O) and keep its slack budgets, so they take the C that was chosen for it.
WIDENING = ("pareto", "maximin")
COLUMNS = ("(O)", *WIDENING, "LinearSVC", "SVC, linear", "SVC, rbf")


def outer_fold(X, y, train, test):
    """Each model's test accuracy, and the geometric models themselves."""
    fitted = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the table counts unverified fits
        for name, model in TUNED.items():
            pipeline = Pipeline([("scale", StandardScaler()), ("svm", model)])
            search = GridSearchCV(
                pipeline, {"svm__C": GRID}, cv=shuffled_folds(3), error_score="raise"
            )
            fitted[name] = search.fit(X[train], y[train]).best_estimator_
        for method in WIDENING:
            pipeline = clone(fitted["(O)"]).set_params(svm__method=method)
            fitted[method] = pipeline.fit(X[train], y[train])
    scores = [100 * fitted[name].score(X[test], y[test]) for name in COLUMNS]
    return scores, [fitted[name][-1] for name in COLUMNS[:3]]


def margin_gains(_, pareto, maximin):
    """Ratios to the margins of (O), over the pairs that the data tell apart."""
    counted = ~pareto.indistinct_
    before = pareto.baseline_margins_[counted]
    widened, levelled = pareto.margins_[counted] / before, maximin.margins_[counted] / before
    narrowest = maximin.margins_[counted].min() / before.min()
    return widened.min(), np.median(widened), widened.max(), narrowest, levelled.min()


def report(outcomes):
    """Print the accuracies and the margins gained, as Markdown tables."""
    print_head("Accuracy (%): mean ± standard error over the outer folds", *COLUMNS)
    means, models = [], {}
    for name, folds in outcomes.items():
        scores, models[name] = zip(*folds, strict=True)
        means.append(np.mean(scores, axis=0))
        errors = np.std(scores, axis=0, ddof=1) / np.sqrt(len(folds))
        print_row(name, *(f"{m:.1f} ± {e:.1f}" for m, e in zip(means[-1], errors, strict=True)))
    print_row("mean", *(f"{mean:.1f}" for mean in np.mean(means, axis=0)))

    print_head(
        "Margins as multiples of those of (O): medians over the outer folds",
        *(f"pareto: {which}" for which in ("least", "median", "most")),
        "maximin: narrowest margin",
        "maximin: least",
        "unverified fits",
    )
    for name, by_fold in models.items():
        gains = np.median([margin_gains(*fold) for fold in by_fold], axis=0)
        unverified = [model.status_ != "optimal" for fold in by_fold for model in fold]
        counts = f"{sum(unverified)} of {len(unverified)}"
        print_row(name, *(f"{gain:.2f}" for gain in gains), counts)


PARTS = {
    "accuracy": (SETS, outer_fold, report),
    "distance": (accuracy_distance.SETS, accuracy_distance.outer_fold, accuracy_distance.report),
    "fronts": (accuracy_fronts.SETS, accuracy_fronts.outer_fold, accuracy_fronts.report),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="the folder of data sets that are not shipped")
    parser.add_argument("--quick", action="store_true", help="small sets and two outer folds")
    parser.add_argument(
        "--parts", nargs="+", choices=[*PARTS, "surfaces"], help="only these tables"
    )
    parser.add_argument("--sets", nargs="+", help="these in place of each part's own; no surfaces")
    parser.add_argument("--jobs", type=int, help="outer folds to run at once")
    parser.add_argument("--cache", help="a folder that keeps finished folds, to resume a run")
    arguments = parser.parse_args()
    parts = arguments.parts or [*PARTS, *([] if arguments.sets else ["surfaces"])]
    remembered, folds = Memory(arguments.cache, verbose=0).cache, 2 if arguments.quick else 5
    for part in parts:
        if part == "surfaces":
            accuracy_surfaces.report(arguments.data, arguments.quick)
            continue
        own_sets, experiment, print_tables = PARTS[part]
        names = arguments.sets or (QUICK_SETS if arguments.quick else own_sets)
        if left_out := [name for name in own_sets if name not in names]:
            print(f"Skipped, as asked: {', '.join(left_out)}")
        outcomes = {
            name: over_folds(remembered(experiment), X, y, folds, arguments.jobs)
            for name, (X, y) in accuracy_surfaces.available(names, arguments.data).items()
        }
        if outcomes:
            print_tables(outcomes)


if __name__ == "__main__":
    main()
