"""The sections of speed.py for text, embeddings and images."""

import sys
from functools import partial

from datasets import MissingData, load, standardised
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from speed_default import warm_against_cold
from timing import peak_megabytes, side_by_side

from conicsvm import GeometricMarginSVC

WIDE = ["trec", "r52", "news20", "banking77", "banking77_minilm", "usps", "leaves100"]
_PREPARATION = {
    "banking77_minilm": normalize,
    "mnist": lambda pixels: pixels / 255,
    "connect4": lambda one_hot: one_hot,
}


def load_compiled_code():
    """Pay once, outside any timing, for importing Numba and compiling."""
    GeometricMarginSVC(backend="coordinate").fit(*load("digits"))


def _sets(names, folder, quick):
    """Each set as its users would prepare it."""
    for name in ["iris"] if quick else names:
        try:
            X, y = load(name, folder)
        except MissingData as error:
            print(f"Skipped: {error}", file=sys.stderr)
            continue
        tf_idf = TfidfTransformer(sublinear_tf=True).fit_transform
        yield name, _PREPARATION.get(name, tf_idf if sparse.issparse(X) else standardised)(X), y


def _chosen(only):
    return [name for name in WIDE if not only or name in only]


def wide(folder, only, quick):
    """(O) and the default fit against scikit-learn's linear SVMs, whose C is half of ours."""
    for name, X, y in _sets(_chosen(only), folder, quick):
        models = {
            "(O)": GeometricMarginSVC(method="functional"),
            "default": GeometricMarginSVC(),
            "Crammer-Singer": LinearSVC(C=0.5, multi_class="crammer_singer", random_state=0),
        } | ({"LinearSVC": LinearSVC(C=0.5)} if sparse.issparse(X) else {})
        jobs = {what: partial(model.fit, X, y) for what, model in models.items()}
        megabytes = {what: peak_megabytes(jobs[what]) for what in ("(O)", "default")}
        times = side_by_side(*jobs.values(), budget=0.1 if quick else 25.0)
        seconds = dict(zip(jobs, times, strict=True))
        contests = ("(O)", "Crammer-Singer"), ("default", "Crammer-Singer"), ("(O)", "LinearSVC")
        for what, against in contests:
            if against in seconds:
                yield {
                    "table": f"wide, {what} against {against}",
                    "data": name,
                    "seconds": seconds[what],
                    "peer_seconds": seconds[against],
                    "megabytes": megabytes[what],
                    "status": models[what].status_,
                }


def warm_starts(folder, only, quick):
    """Warm against cold fits of (O)."""
    for name, X, y in _sets(_chosen(only), folder, quick):
        yield warm_against_cold(name, X, y, "functional", quick) | {"table": "wide, warm and cold"}


def large(folder, quick):
    """Three large sets, each against the scikit-learn model that suits it."""
    peers = {"mnist": LogisticRegression(max_iter=1000), "connect4": LinearSVC(C=0.5)}
    for name, X, y in _sets(["mnist", "connect4", "covertype"], folder, quick):
        ours = {"(O)": GeometricMarginSVC(method="functional"), "default": GeometricMarginSVC()}
        theirs = peers.get(name, peers["mnist"])
        fits = (partial(model.fit, X, y) for model in (*ours.values(), theirs))
        *times, peer_seconds = side_by_side(*fits)
        for (what, model), seconds in zip(ours.items(), times, strict=True):
            yield {
                "table": f"{what} on large sets",
                "data": name,
                "seconds": seconds,
                "against": type(theirs).__name__,
                "peer_seconds": peer_seconds,
                "status": model.status_,
            }
