"""Accuracy of the separating surfaces: on six binary sets, and with few labels on g50c.

python benchmarks/accuracy_surfaces.py [--data FOLDER] [--quick] [--unlabelled]
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from datasets import MissingData, load, standardised
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import conicsvm
from conicsvm.surfaces import IllPosedError

BINARY_SETS = ("breast_cancer", "wdbc", "heart", "pima", "ionosphere", "sonar")
QUICK_FOLDS = 2


def supervised_models(quick):
    binary = partial(conicsvm.PolyhedralClassifier, formulation="binary")
    return {
        "SVC, linear": SVC(kernel="linear"),
        "SVC, rbf": SVC(),
        "PolyhedralClassifier": conicsvm.PolyhedralClassifier(),
        "MaxMinClassifier": conicsvm.MaxMinClassifier(),
        "PolyhedralConicClassifier": conicsvm.PolyhedralConicClassifier(),
        "SphericalClassifier": conicsvm.SphericalClassifier(),
        "EllipsoidalClassifier": conicsvm.EllipsoidalClassifier(),
        "EllipsoidalClassifier, diagonal": conicsvm.EllipsoidalClassifier(diagonal=True),
        "ConicalClassifier": conicsvm.ConicalClassifier(),
        "MaxMinClassifier, conic": conicsvm.MaxMinClassifier(init="conic"),
        "Two ellipsoids": conicsvm.EllipsoidalClassifier(2),
        "Two ellipsoids, diagonal": conicsvm.EllipsoidalClassifier(2, diagonal=True),
        "Hard cone": conicsvm.ConicalClassifier(formulation="hard"),
        "Binary polyhedron": binary(time_limit=1 if quick else None),
        "Binary, LPs only": binary(max_nodes=0),
        "Binary, LPs only, features at 1": binary(max_nodes=0, feature_price=1),
    }


def semisupervised_models():
    """Each model, and whether it is shown the unlabelled samples."""
    polyhedron = conicsvm.SemiSupervisedPolyhedralClassifier()
    sphere = conicsvm.SemiSupervisedSphericalClassifier()
    return {
        "SVC, linear, labels only": (SVC(kernel="linear"), False),
        "TransductiveSVC": (conicsvm.TransductiveSVC(), True),
        "Polyhedron, labels only": (polyhedron, False),
        "Polyhedron, semisupervised": (polyhedron, True),
        "Sphere, labels only": (sphere, False),
        "Sphere, semisupervised": (sphere, True),
    }


def folds(X, y, quick):
    """Stratified, shuffled 10-fold splits, standardised on each training part; y as 0 and 1."""
    y = np.unique(y, return_inverse=True)[1]
    splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))
    for train, test in splits[: QUICK_FOLDS if quick else None]:
        scaler = StandardScaler().fit(X[train])
        yield scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test]


def fit_with_few_labels(entry, X, y, labelled):
    model, sees_unlabelled = clone(entry[0]), entry[1]
    if not sees_unlabelled:
        return model.fit(X[labelled], y[labelled])
    shown = np.full(len(y), -1)
    shown[labelled] = y[labelled]
    return model.fit(X, shown)


def fit_with_a_tenth(entry, X, y):
    labelled, _ = train_test_split(np.arange(len(y)), train_size=0.1, stratify=y, random_state=0)
    return fit_with_few_labels(entry, X, y, labelled)


def print_table(title, models, fit, sets, quick):
    print(f"\n{title}" + (f" (the first {QUICK_FOLDS} folds only)" if quick else ""))
    print(f"{'':32}" + "".join(f"{name:>14}" for name in [*sets, "mean"]))
    for name, model in models.items():
        row, unverified = [], 0
        for X, y in sets.values():
            scores = []
            for X_train, y_train, X_test, y_test in folds(X, y, quick):
                try:
                    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                        fitted = fit(model, X_train, y_train)
                except IllPosedError:  # a hard model on data that it cannot separate
                    scores.append(np.nan)
                    break
                unverified += getattr(fitted, "status_", "optimal") != "optimal"
                scores.append(100 * fitted.score(X_test, y_test))
            row.append(np.mean(scores))
        cells = "".join(f"{value:14.1f}" for value in [*row, np.mean(row)])
        print(
            f"{name:32}{cells}" + (f"  {unverified} unverified" if unverified else ""), flush=True
        )


def available(names, data_dir):
    sets = {}
    for name in names:
        try:
            sets[name] = load(name, data_dir)
        except MissingData as missing:
            print(f"Skipped: {missing}")
    return sets


def report_g50c(data_dir, quick):
    """Accuracy on the 500 unlabelled rows, over the set's own ten choices of 50 labelled ones."""
    if not (sets := available(["g50c"], data_dir)):
        return
    listing = Path(data_dir or ".") / "g50c_labelled_rows.txt"
    if not listing.exists():
        print(f"Skipped: g50c needs its splits, {listing.name}, in the --data folder")
        return
    X, y = standardised(sets["g50c"][0]), np.unique(sets["g50c"][1], return_inverse=True)[1]
    splits = np.loadtxt(listing, dtype=int)[: QUICK_FOLDS if quick else None]
    print(f"\ng50c, 50 labels: accuracy (%) on the other 500 rows, mean of {len(splits)} splits")
    for name, entry in semisupervised_models().items():
        scores = []
        for labelled in splits:
            correct = fit_with_few_labels(entry, X, y, labelled).predict(X) == y
            scores.append(100 * np.delete(correct, labelled).mean())
        print(f"{name:32}{np.mean(scores):14.1f}", flush=True)


def report(data_dir: Path | None, quick: bool) -> None:
    """Print the table for the binary sets and the figures for g50c."""
    sets, title = available(BINARY_SETS, data_dir), "Separating surfaces: 10-fold accuracy (%)"
    print_table(title, supervised_models(quick), lambda m, X, y: clone(m).fit(X, y), sets, quick)
    report_g50c(data_dir, quick)


def report_unlabelled(data_dir: Path | None, quick: bool) -> None:
    """Print what the unlabelled nine tenths of each training fold add."""
    sets = available(BINARY_SETS, data_dir)
    title = "A tenth of each training fold labelled: 10-fold accuracy (%)"
    print_table(title, semisupervised_models(), fit_with_a_tenth, sets, quick)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="the folder of data sets that are not shipped")
    parser.add_argument("--quick", action="store_true", help=f"run {QUICK_FOLDS} folds of the ten")
    parser.add_argument("--unlabelled", action="store_true", help="the table with 10%% of labels")
    arguments = parser.parse_args()
    (report_unlabelled if arguments.unlabelled else report)(arguments.data, arguments.quick)
