"""Held-out accuracy and log loss at the default C, on wide cases and on the narrow sets."""

import argparse
import warnings

import numpy as np
import pandas as pd
from accuracy_distance import SETS
from datasets import MissingData, load
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import LinearSVC

from conicsvm import GeometricMarginSVC
from conicsvm.estimators.calibration import HeldOutScores
from conicsvm.estimators.held_out import Folds, row_keys
from conicsvm.models.data import LabelledData

# Each set's numbers of training rows. None is 70% of them.
WIDE = {
    "trec": [300, 1500, None],
    "r52": [300, 1500, None],
    "news20": [400, 1500],
    "banking77": [800, 2500],
    "banking77_minilm": [400, 1500],
    "usps": [300, 1500],
    "mnist": [300, 1500],
    "leaves100": [500],
    "orl_faces": [200],
}
_MOST_TEST_ROWS = 5000
_FIRST_SEED = 10  # the correction's priors were chosen on the seeds below this
_PREPARATION = {"banking77_minilm": Normalizer(), "mnist": FunctionTransformer(lambda X: X / 255)}


def _split(name, X, y, rows, seed):
    """Training and test parts, prepared from the first. No test row is of an unseen class."""
    order = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(order, [rows or int(0.7 * len(y))])
    test = test[np.isin(y[test], y[train])][:_MOST_TEST_ROWS]
    usual = TfidfTransformer(sublinear_tf=True) if sparse.issparse(X) else StandardScaler()
    prepare = _PREPARATION.get(name, usual)
    seen = X[:, np.unique(X[train].indices)] if sparse.issparse(X) else X
    return prepare.fit_transform(seen[train]), y[train], prepare.transform(seen[test]), y[test]


def _logistic_shift(model, X, y):
    """The same correction for logistic regression, from its own folds."""
    folds = Folds.of(LabelledData.of(X, y), row_keys(X))
    scores, is_held = model.decision_function(X[folds.rows]), folds.fold >= 0

    def fit(rows):
        return (
            LogisticRegression(max_iter=1000)
            .fit(rows.X, rows.codes, rows.weights)
            .decision_function
        )

    held_out = folds.held_out(scores, fit, None)[is_held]
    traits = np.column_stack([np.log(np.bincount(folds.codes, folds.weights)), scores.mean(axis=0)])
    return HeldOutScores.of(held_out, folds.codes[is_held], folds.weights[is_held]).intercept_shift(
        traits
    )


def _measure(name, X, y, rows, seed):
    warnings.simplefilter("ignore")
    X, y, X_test, y_test = _split(name, X, y, rows, seed)
    ours, logistic = (
        GeometricMarginSVC(probability=True).fit(X, y),
        LogisticRegression(max_iter=1000).fit(X, y),
    )

    def accuracy(model, shift=0.0):
        predicted = model.classes_[(model.decision_function(X_test) + shift).argmax(axis=1)]
        return 100 * np.mean(predicted == y_test)

    def loss(model):
        return log_loss(y_test, model.predict_proba(X_test), labels=model.classes_)

    best_loss = min(
        loss(LogisticRegression(alpha=alpha, max_iter=300).fit(X, y))
        for alpha in 10.0 ** np.arange(-4, 3)
    )
    return {
        "(O)": accuracy(GeometricMarginSVC(method="functional").fit(X, y)),
        "widened": accuracy(ours, -ours.intercept_shift_),
        "default": accuracy(ours),
        "LinearSVC": accuracy(LinearSVC(random_state=0).fit(X, y)),
        "logistic": accuracy(logistic),
        "logistic, shifted": accuracy(logistic, _logistic_shift(logistic, X, y)),
        "log loss ratio": loss(ours) / best_loss,
        "shifted": ours.intercept_shift_.any(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with the data sets that are not shipped")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="one split of one small set")
    args = parser.parse_args()
    groups = {"wide": WIDE, "narrow": {name: [None] for name in SETS}}
    for group, sets in ({"narrow": {"wine": [None]}} if args.quick else groups).items():
        table = {}
        for name, sizes in sets.items():
            try:
                X, y = load(name, args.data)
            except MissingData as error:
                print(f"Skipped: {error}")
                continue
            for rows in sizes:
                seeds = _FIRST_SEED + np.arange(1 if args.quick else args.splits)
                found = Parallel(args.jobs)(delayed(_measure)(name, X, y, rows, s) for s in seeds)
                table[f"{name}, {rows or int(0.7 * len(y)):,}"] = pd.DataFrame(found).mean()
        if table:
            table = pd.DataFrame(table).T
            table.loc["mean"] = table.mean()
            print(f"\n{group}\n{table.to_markdown(floatfmt='.2f')}", flush=True)


if __name__ == "__main__":
    main()
