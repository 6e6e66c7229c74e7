"""Time every feature against its peers, side by side; docs/speed.md explains the method.

Needs the `benchmarks` extra and a system that can fork.
"""

import argparse
import os
import platform
import sys
import warnings
from dataclasses import dataclass, field
from importlib.metadata import version

import numpy as np
import pandas as pd
import speed_cvxpy
import speed_default
import speed_interfaces
import speed_kernels
import speed_solvers
import speed_surfaces
import speed_wide
from datasets import MissingData, load, random_separable, standardised
from scipy.stats import gmean
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

SECTIONS = [
    "default",
    "wide",
    "wide-warm",
    "large",
    "classes",
    "kernels",
    "warm",
    "own",
    "cvxpy-samples",
    "cvxpy-others",
    "solvers",
    "imb",
    "front",
    "surfaces",
    "searches",
    "binaries",
    "gaps",
    "growth",
    "interfaces",
    "compiling",
]
NOISY = ["vehicle", "segment", "dna", "digits", "letter", "shuttle"]
BINARY = ["breast_cancer", "wdbc", "heart", "pima", "ionosphere", "sonar"]


@dataclass(frozen=True)
class Workload:
    family: str
    name: str
    X: object
    y: np.ndarray
    C: float | None = None
    has_steps: bool = True  # whether (ε-P2) and IMB are timed on it too
    screened: dict = field(default_factory=dict)  # the peers' times, so that sections share them


def workloads(folder):
    """Name: a function that loads the workload."""

    def noisy(name, family="Noisy"):
        X, y = load(name, folder)
        return Workload(family, name, standardised(X), y, C=1.0)

    def generated():
        X, y = make_classification(
            3000,
            25,
            n_informative=12,
            n_classes=6,
            n_clusters_per_class=1,
            class_sep=2.0,
            random_state=7,
        )
        return Workload("Unseen", "clusters", standardised(X), y, C=1.0)

    return {
        "wine": lambda: Workload("Tiny", "wine", *load("wine")),
        "dna2000": lambda: Workload("Paper", "dna2000", *(part[:2000] for part in load("dna"))),
        "tall": lambda: Workload("Tall", "tall", *random_separable(10_000)),
        "srbct": lambda: Workload("Wide", "srbct", *load("srbct", folder)),
        **{name: lambda name=name: noisy(name) for name in NOISY},
        "reuters": lambda: Workload("Sparse text", "reuters", *load("reuters", folder), 1.0, False),
        "orl_faces": lambda: Workload(
            "Many classes", "orl_faces", *load("orl_faces", folder), None, False
        ),
        "separable": lambda: Workload(
            "Unseen", "separable", *random_separable(4000, 50, 3, 0.1, 7)
        ),
        "clusters": generated,
        "iris": lambda: noisy("iris", "Tiny"),
    }


def measure(args):
    """Yield one row per measurement."""
    whole_sections = {
        "default": speed_default.default_fit(args.data, args.quick, args.cap),
        "wide": speed_wide.wide(args.data, args.only, args.quick),
        "wide-warm": speed_wide.warm_starts(args.data, args.only, args.quick),
        "large": speed_wide.large(args.data, args.quick),
        "classes": speed_default.many_classes(args.quick),
        "kernels": speed_kernels.kernels(args.data, args.quick),
        "warm": speed_default.warm_starts(args.data, args.quick),
        "own": speed_default.own_models(args.data, args.quick, args.cap),
        "cvxpy-samples": speed_cvxpy.sample_rows(args.quick, args.cap),
        "cvxpy-others": speed_cvxpy.other_problems(args.quick),
        "searches": speed_surfaces.searches([60] if args.quick else [300, 10_000], args.cap),
        "binaries": speed_surfaces.binaries(args.quick),
        "gaps": speed_surfaces.gaps(args.data, args.only, args.quick),
        "growth": speed_interfaces.growth([1000] if args.quick else [10**4, 10**5, 10**6]),
        "interfaces": speed_interfaces.estimators([100] if args.quick else [500, 20_000]),
        "compiling": speed_interfaces.compiling(),
    }
    for section in args.sections:
        yield from whole_sections.get(section, [])
    known = workloads(args.data)
    for name in [name for name in args.only or known if name in known]:
        try:
            workload = known[name]()
        except MissingData as error:
            print(f"Skipped: {error}", file=sys.stderr)
            continue
        sections = {
            "solvers": speed_solvers.solvers(workload, args.cap),
            "imb": speed_solvers.iteration(workload, args.cap),
            "front": speed_interfaces.front(workload, 8 if args.quick else 100)
            if name in ("wine", "vehicle", "separable")
            else [],
        }
        for section in args.sections:
            for row in sections.get(section, []):
                yield {"family": workload.family, "data": name, **row}
    for name in BINARY if "surfaces" in args.sections else []:
        if args.only and name not in args.only:
            continue
        try:
            X, y = load(name, args.data)
        except MissingData as error:
            print(f"Skipped: {error}", file=sys.stderr)
            continue
        X, y = (X[::5, :5], y[::5]) if args.quick else (X, y)
        yield from ({"data": name, **row} for row in speed_surfaces.defaults(standardised(X), y))


def report(rows):
    for name, table in rows.groupby("table", sort=False):
        table = table.drop(columns="table").dropna(axis=1, how="all")
        print(f"\n{name}\n{table.to_string(index=False, na_rep='', float_format='{:.3g}'.format)}")
        if "ratio" in table:
            listed = table[~table.family.isin(["Tiny", "Unseen"])] if "family" in table else table
            ratios = (listed if len(listed) else table).ratio
            print(f"Tiny and Unseen apart: least {ratios.min():.3g}, geomean {gmean(ratios):.3g}")


def plot(rows, path):
    from matplotlib.figure import Figure

    rows = rows[rows.table == "default"][::-1]
    figure = Figure(figsize=(7.5, 0.28 * len(rows) + 1.2), layout="constrained")
    axes, names = figure.subplots(), rows.data + ", " + rows.what
    capped = rows.against.str.contains("capped")
    bars = axes.barh(names, rows.ratio, color=np.where(capped, "#9ecae1", "#2171b5"))
    axes.bar_label(
        bars,
        [
            f"{'≥ ' * flag}{ratio:.{int(ratio < 10)}f}×"
            for ratio, flag in zip(rows.ratio, capped, strict=True)
        ],
        padding=3,
    )
    axes.set(xscale="log", xlim=(1, 2.5 * rows.ratio.max()), ymargin=0.01)
    axes.set_xlabel("Times faster than the fastest CVXPY route (pale: no route finished)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with the data sets that are not shipped")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--only", nargs="+", help="workloads or binary sets, by name")
    parser.add_argument(
        "--cap", type=float, default=15.0, help="the least time allowed for one solve"
    )
    parser.add_argument("--threads", type=int, default=1, help="BLAS threads, for both sides")
    parser.add_argument("--csv", help="write the rows here as they are measured")
    parser.add_argument("--plot", help="draw the default backend's ratios here")
    parser.add_argument("--quick", action="store_true", help="run every section on tiny inputs")
    args = parser.parse_args()
    if args.quick:
        args.only, args.cap = ["wine", "iris", "wdbc"], 0.5

    packages = ["numpy", "scipy", "scikit-learn", "numba", "cvxpy", "scs", "clarabel"]
    print(f"{platform.machine()}, {os.cpu_count()} cores, {args.threads} BLAS thread(s)")
    print(f"Python {platform.python_version()}", end=", ")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    warnings.simplefilter("ignore")  # peers warn about accuracy, which is checked here instead
    records = []
    with threadpool_limits(args.threads):
        speed_wide.load_compiled_code()
        for row in measure(args):
            records.append(row | {"ratio": row.get("peer_seconds", np.nan) / row["seconds"]})
            print(row["table"], row["data"], row.get("what", ""), file=sys.stderr)
            if args.csv:
                pd.DataFrame(records).to_csv(args.csv, index=False)
    report(pd.DataFrame(records))
    if args.plot:
        plot(pd.DataFrame(records), args.plot)


if __name__ == "__main__":
    main()
