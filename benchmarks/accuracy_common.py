"""What the accuracy benchmarks share: folds, and Markdown tables."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler

MOST_ROWS = 1000  # of a training part, in the experiments that fit a hundred models to each
GRID = tuple(10.0**power for power in range(-4, 3))


def shuffled_folds(count):
    return StratifiedKFold(count, shuffle=True, random_state=0)


def over_folds(experiment, X, y, folds, jobs):
    """What `experiment(X, y, train, test)` returns for each outer fold."""
    splits = shuffled_folds(folds).split(X, y)
    return Parallel(jobs)(delayed(experiment)(X, y, *split) for split in splits)


def capped(rows, y):
    """A stratified sample of at most MOST_ROWS of these rows."""
    if len(rows) <= MOST_ROWS:
        return rows
    return train_test_split(rows, train_size=MOST_ROWS, stratify=y[rows], random_state=0)[0]


def standardised_parts(X, y, *parts):
    """(X, y) for each set of rows, in the standard units of the first."""
    scaler = StandardScaler().fit(X[parts[0]])
    return [(scaler.transform(X[rows]), y[rows]) for rows in parts]


def class_gap(X, y):
    """The median distance from a class's mean to the nearest other, which favours no model."""
    means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])
    return np.median(np.sort(np.linalg.norm(means[:, None] - means, axis=2))[:, 1])


def mean_and_error(values):
    return f"{np.mean(values):+.1f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_head(title, *columns):
    print(f"\n{title}\n")
    print_row("set", *columns)
    print_row(*["---"] * (len(columns) + 1))
