"""The benchmarks' data sets; data/README.md says where each comes from."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import StandardScaler

SHIPPED = Path(__file__).parent / "data"

_BUNDLED = {
    "wine": datasets.load_wine,
    "iris": datasets.load_iris,
    "digits": datasets.load_digits,
    "wdbc": datasets.load_breast_cancer,
}
EXAMPLES = {
    "example1": ([[0, 1], [1, 0], [2, 0], [0, 2]], [1, 1, 2, 3]),
    "example2": ([[0, 0], [1, 0], [0, 1]], [1, 2, 3]),
    "example3": ([[0, 1], [2, 0], [3, 0], [0, 3]], [1, 1, 2, 3]),
}


class MissingData(FileNotFoundError):
    """The data set is not in the folder given with --data."""


def load(name, data_dir=None):
    """X and y of one of the paper's examples, a set in scikit-learn, or a file of that name."""
    if name in EXAMPLES:
        X, y = EXAMPLES[name]
        return np.array(X, dtype=float), np.array(y)
    if name in _BUNDLED:
        return _BUNDLED[name](return_X_y=True)
    for folder in [SHIPPED, *([Path(data_dir), Path(data_dir) / "large"] if data_dir else [])]:
        if (path := folder / f"{name}.csv.gz").exists():
            table = pd.read_csv(path)
            X = np.ascontiguousarray(table.iloc[:, :-1], dtype=float)
            return X, np.array(table.iloc[:, -1].tolist())
        if (path := folder / f"{name}.libsvm.gz").exists():
            return datasets.load_svmlight_file(str(path))
        if (path := folder / f"{name}.npz").exists():
            arrays = np.load(path)
            if "X" in arrays:
                return arrays["X"].astype(float), arrays["y"]
            parts = arrays["data"].astype(float), arrays["indices"], arrays["indptr"]
            return sparse.csr_matrix(parts, shape=tuple(arrays["shape"])), arrays["y"]
    raise MissingData(f"{name} is not shipped: put its file in a folder and pass --data")


def standardised(X):
    """Each column at mean 0 and deviation 1; constant columns at 0."""
    return StandardScaler().fit_transform(X)


def random_separable(samples, features=30, classes=5, gap=0.05, seed=0):
    """Normal points labelled by the largest of random unit scores, which leads by `gap`."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(classes, features))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X, y, filled = np.empty((samples, features)), np.empty(samples, dtype=int), 0
    while filled < samples:
        points = random.normal(size=(10_000, features))
        scores = points @ directions.T
        runner_up, winner = np.sort(scores, axis=1)[:, -2:].T
        clear = np.flatnonzero(winner - runner_up >= gap)[: samples - filled]
        X[filled : filled + clear.size] = points[clear]
        y[filled : filled + clear.size] = scores[clear].argmax(axis=1)
        filled += clear.size
    return X, y
