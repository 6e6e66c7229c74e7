"""The sections of speed.py for estimators, fronts, growth, compiling and the command line."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import random_separable, standardised
from sklearn.base import clone
from sklearn.datasets import make_classification
from speed_surfaces import SURFACES
from timing import peak_megabytes, side_by_side, timed

import conicsvm
from conicsvm import AllTogether, EpsilonConstraint, GeometricMarginSVC, imb, pareto_front, solve


def front(workload, points):
    """A front against as many hybrids, (ε-P2) then IMB, each aimed at one of its points."""
    X, y = workload.X, workload.y
    seconds, found = timed(partial(pareto_front, X, y, C=workload.C, n_points=points))
    base = solve(AllTogether(X, y, C=workload.C))
    shared = {"pair": base.pairs[0], "budgets": base.budgets}
    totals = np.zeros(2)
    for margins in found.margins:
        first, weak = timed(
            lambda margins=margins: solve(
                EpsilonConstraint(X, y, epsilon=0.999 * margins, **shared)
            )
        )
        totals += first, first + timed(partial(imb, X, y, start=weak))[0]
    for against, total in zip(["(ε-P2) alone", "(ε-P2) and IMB"], totals, strict=True):
        yield {
            "table": f"front, {against}",
            "what": f"{len(found.margins)} points",
            "seconds": seconds,
            "against": against,
            "peer_seconds": total,
            "status": found.status,
        }


def growth(sizes):
    """Time and memory at ten times the rows, on separable and on noisy data."""
    for samples in sizes:
        X, y = random_separable(samples)
        base = solve(AllTogether(X, y))
        noisy = np.where(np.random.default_rng(0).random(samples) < 0.02, np.roll(y, 1), y)
        jobs = {
            "(O)": partial(lambda X, y: solve(AllTogether(X, y)), X, y),
            "(ε-P2)": partial(
                lambda X, y, epsilon: solve(EpsilonConstraint(X, y, pair=(0, 1), epsilon=epsilon)),
                X,
                y,
                base.margins,
            ),
            "imb": partial(imb, X, y),
            "soft (O), 2% wrong labels": partial(
                lambda X, y: solve(AllTogether(X, y, C=1.0)), X, noisy
            ),
        }
        for name, job in jobs.items():
            seconds, result = timed(job)
            yield {
                "table": "growth",
                "data": f"{samples:,} rows ({X.nbytes / 1e6:g} MB)",
                "what": name,
                "seconds": side_by_side(job)[0] if seconds < 2 else seconds,
                "megabytes": peak_megabytes(job),
                "status": result.status,
            }


def estimators(sizes):
    """Each estimator's fit and predict, and the command line, on generated data."""
    for samples in sizes:
        X, y = make_classification(
            samples, 12, n_informative=6, n_classes=3, class_sep=1.5, random_state=1
        )
        X, data = standardised(X), f"{samples:,} × 12"
        partly = np.where(np.arange(samples) % 5, -1, y == 0)
        models = {
            **{
                f"GeometricMarginSVC({method})": (GeometricMarginSVC(method=method), y)
                for method in ("functional", "pareto", "epsilon", "hybrid", "maximin")
            },
            "GeometricMarginSVC(rbf)": (
                GeometricMarginSVC(kernel="rbf", n_components=100 if samples > 2000 else None),
                y,
            ),
            **{
                name: (
                    getattr(conicsvm, name)(),
                    partly if name.startswith(("Semi", "Trans")) else y == 0,
                )
                for name in SURFACES
            },
        }
        for name, (model, labels) in models.items():
            seconds, fitted = timed(partial(clone(model).fit, X, labels))
            yield {
                "table": "interfaces",
                "data": data,
                "what": name,
                "seconds": seconds,
                "predict_seconds": side_by_side(partial(fitted.predict, X), budget=0.1)[0],
                "status": fitted.status_,
            }
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(
                Path(folder, "data.csv"), index=False
            )
            for command in [
                "--help",
                "fit data.csv --out m.model",
                "predict m.model data.csv",
                "cv data.csv",
            ]:
                line = [sys.executable, "-m", "conicsvm", *command.split()]
                seconds, _ = timed(
                    partial(subprocess.run, line, cwd=folder, check=True, capture_output=True)
                )
                yield {
                    "table": "interfaces",
                    "data": data,
                    "what": f"conicsvm {command.split()[0]}",
                    "seconds": seconds,
                }


def compiling():
    """The default fit on `coordinate` in a new process, with an empty cache and then a full one."""
    script = (
        "import time, conicsvm, sklearn.datasets as sets;"
        "model = conicsvm.GeometricMarginSVC(backend='coordinate');"
        "X, y = sets.load_wine(return_X_y=True);"
        "started = time.perf_counter(); model.fit(X / X.std(axis=0), y);"
        "print(time.perf_counter() - started)"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        for what in ("first process", "later process"):
            seconds = subprocess.check_output([sys.executable, "-c", script], env=environment)
            yield {"table": "compiling", "data": "wine", "what": what, "seconds": float(seconds)}
