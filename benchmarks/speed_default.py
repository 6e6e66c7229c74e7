"""The sections of speed.py for the default fit, warm starts, and users' own sparse models."""

import sys
from functools import partial

import numpy as np
from datasets import MissingData, load, standardised
from sklearn.datasets import make_classification
from sklearn.svm import SVC, LinearSVC
from timing import capped, peak_megabytes, side_by_side, timed

from conicsvm import Assembler, GeometricMarginSVC, solve

TUNED = ["vehicle", "segment", "dna", "digits", "vowel", "letter", "shuttle", "optdigits"]
TUNED += ["nursery", "soybean", "anneal"]  # one-hot
# Rows, features, classes and the distance between them, of sets that nothing was tuned on.
UNSEEN = {
    "narrow": (30_000, 8, 5, 1.5),
    "middling": (4000, 40, 8, 2.0),
    "wide": (1500, 150, 4, 1.0),
}
NAMED = ["native", "clarabel", "ecos", "scs"]
SWEPT = ["vehicle", "segment", "dna", "digits", "vowel"]


def clusters(rows, features, classes, distance):
    X, y = make_classification(
        rows,
        features,
        n_informative=min(features - 2, 30),
        n_classes=classes,
        n_clusters_per_class=1,
        class_sep=distance,
        random_state=11,
    )
    return standardised(X), y


def standardised_sets(names, folder):
    for name in names:
        try:
            X, y = load(name, folder)
        except MissingData as error:
            print(f"Skipped: {error}", file=sys.stderr)
        else:
            yield name, standardised(X), y


def default_fit(folder, quick, cap):
    """The default fit and the plain (O) against scikit-learn's SVMs, whose C is half of ours."""
    sets = [("Tuned", *each) for each in standardised_sets(["iris"] if quick else TUNED, folder)]
    sets += [("Unseen", name, *clusters(*shape)) for name, shape in UNSEEN.items() if not quick]
    rivals = {
        "Crammer-Singer": LinearSVC(C=0.5, multi_class="crammer_singer", random_state=0),
        "LinearSVC": LinearSVC(C=0.5),
        "linear SVC": SVC(kernel="linear"),
    }
    for family, name, X, y in sets:
        ours = {"default": GeometricMarginSVC(), "(O)": GeometricMarginSVC(method="functional")}
        once = {
            rival: capped(lambda model=model, X=X, y=y: model.fit(X, y) and True, cap)[0]
            for rival, model in rivals.items()
        }
        repeated = ours | {rival: rivals[rival] for rival in rivals if once[rival] < 1.5}
        jobs = [partial(model.fit, X, y) for model in repeated.values()]
        seconds = once | dict(zip(repeated, side_by_side(*jobs, budget=3.0), strict=True))
        for what, model in ours.items():
            for against in [*rivals, *(["(O)"] if what == "default" else [])]:
                yield {
                    "table": f"{what} against {against}",
                    "family": family,
                    "data": name,
                    "seconds": seconds[what],
                    "peer_seconds": seconds[against],
                    "status": model.status_,
                }


def many_classes(quick):
    """The default fit against the plain (O), on 100 classes."""
    X, y = clusters(*((200, 6, 5, 2.0) if quick else (10_000, 50, 100, 2.0)))
    plain, _ = timed(partial(GeometricMarginSVC(method="functional").fit, X, y))
    model = GeometricMarginSVC()
    seconds, megabytes = timed(partial(peak_megabytes, partial(model.fit, X, y)))
    yield {
        "table": "many classes against (O)",
        "data": f"{len(model.classes_)} classes",
        "seconds": seconds,
        "peer_seconds": plain,
        "megabytes": megabytes,
        "status": model.status_,
    }


def warm_starts(folder, quick):
    """Warm against cold fits, on narrow sets."""
    for name, X, y in standardised_sets(["iris"] if quick else SWEPT, folder):
        for method in ("functional", "pareto"):
            yield warm_against_cold(name, X, y, method, quick)


def warm_against_cold(name, X, y, method, quick):
    """Twelve values of C from 0.01 to 100, each fit begun at the last, against cold fits."""
    statuses = set()

    def sweep(**settings):
        model = GeometricMarginSVC(method=method, **settings)
        for C in np.logspace(-2, 2, 2 if quick else 12):
            statuses.add(model.set_params(C=C).fit(X, y).status_)

    warm, cold = side_by_side(partial(sweep, warm_start=True), sweep)
    return {
        "table": f"warm against cold, {method}",
        "data": name,
        "seconds": warm,
        "peer_seconds": cold,
        "status": ", ".join(sorted(statuses)),
    }


def sparse_svm(X, y, grouped):
    """A joint SVM whose penalty is the sum of |w|, or of each feature's norm over the classes."""
    classes = np.unique(y)
    model, identity = Assembler(X, scores=len(classes)), np.eye(len(classes))
    intercept = model.variable(len(classes))
    for own, label in enumerate(classes):
        leads = identity[own] - np.delete(identity, own, axis=0)
        model.sample_rows(y == label, leads, leads @ intercept, at_least=1, price=1.0)
    if grouped:
        sizes = model.variable(X.shape[1])
        by_feature = np.indices(model.weights.shape).transpose(0, 2, 1)
        model.require_norm(model.weights[tuple(by_feature)], at_most=sizes)
    else:
        sizes = model.variable(*model.weights.shape)
        model.require_nonneg(sizes - model.weights)
        model.require_nonneg(sizes + model.weights)
    model.require_zero(intercept.sum())
    model.minimize(sizes)
    return model.build()


def own_models(folder, quick, cap):
    """`auto` against the fastest named backend, on L1 and group-sparse SVMs of wide data."""
    for name, X, y in standardised_sets(["iris" if quick else "srbct"], folder):
        for what, grouped in {"L1": False, "group-sparse": True}.items():

            def status(backend, X=X, y=y, grouped=grouped):
                return str(solve(sparse_svm(X, y, grouped), backend=backend).status)

            runs = {each: capped(partial(status, each), cap) for each in NAMED}
            best = min(NAMED, key=lambda each: (runs[each][1] != "optimal", runs[each][0]))
            seconds, peer = side_by_side(partial(status, "auto"), partial(status, best))
            outside = min(runs[each][0] for each in NAMED if each != "native")
            yield {
                "table": "auto against the fastest named backend",
                "data": name,
                "what": what,
                "seconds": seconds,
                "against": best,
                "peer_seconds": peer,
                "outside_seconds": outside,
                "status": status("auto"),
            }
