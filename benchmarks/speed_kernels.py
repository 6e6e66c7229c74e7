"""The section of speed.py for exact kernels."""

from contextlib import suppress
from functools import partial

import numpy as np
from datasets import MissingData, load, standardised
from sklearn.datasets import make_moons
from sklearn.svm import SVC
from timing import peak_megabytes, side_by_side

from conicsvm import GeometricMarginSVC

# The most rows that are drawn from each set.
ROWS = {
    "digits": 5000,
    "dna": 5000,
    "segment": 5000,
    "vowel": 5000,
    "optdigits": 4000,
    "letter": 2000,
    "shuttle": 5000,
    "nursery": 3000,
}
LARGE_ROWS = 50_000


def _drawn(name, rows, folder):
    X, y = load(name, folder)
    chosen = np.sort(np.random.default_rng(0).permutation(len(y))[:rows])
    return X[chosen], np.unique(y[chosen], return_inverse=True)[1]


def _sets(folder, quick):
    yield "moons", *make_moons(1000 if quick else 4000, noise=0.25, random_state=0)
    for name, rows in {"digits": 1000}.items() if quick else ROWS.items():
        with suppress(MissingData):
            yield name, *_drawn(name, rows, folder)


def _against_svc(table, name, X, y, method, prepare=standardised):
    ours, X = GeometricMarginSVC(kernel="rbf", method=method), prepare(X)
    seconds, peer_seconds = side_by_side(partial(ours.fit, X, y), partial(SVC().fit, X, y))
    return {
        "table": table,
        "data": f"{name}, {len(y):,} rows, {len(ours.classes_)} classes",
        "what": "fit",
        "seconds": seconds,
        "against": "SVC",
        "peer_seconds": peer_seconds,
        "status": ours.status_,
        "residual": ours.kkt_.worst,
    }


def kernels(folder, quick):
    """(O) and the default fit under an exact rbf kernel against `SVC`, and one large fit."""
    for name, X, y in _sets(folder, quick):
        yield _against_svc("rbf, (O)", name, X, y, "functional")
        yield _against_svc("rbf, default", name, X, y, "pareto")
    if not quick:
        with suppress(MissingData):  # unscaled, some of its pairs are indistinct
            yield _against_svc("rbf, raw", "anneal", *load("anneal", folder), "pareto", np.asarray)
        with suppress(MissingData):
            X, y = _drawn("shuttle", LARGE_ROWS, folder)
            y = y == np.bincount(y).argmax()
            fit = partial(GeometricMarginSVC(kernel="rbf").fit, standardised(X), y)
            row = _against_svc("rbf, large", "shuttle", X, y, "pareto")
            yield row | {"what": f"fit in {peak_megabytes(fit):,.0f} MB"}
