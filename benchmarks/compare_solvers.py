"""Each multiclass model on each backend: `conicsvm compare` over data sets and tolerances.

For each data set it prints the table at the default tolerance, and writes every tolerance's
records as CSV with a picture of time against accuracy. No answer is polished, so the accuracy is
each solver's own.
"""

import argparse
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import matplotlib
import numpy as np
from datasets import MissingData, load, standardised

from conicsvm import available_backends
from conicsvm.cli.baseline import solve_baseline
from conicsvm.cli.comparison import Problem, compare, comparison_csv, comparison_table

DEFAULT_TOL = 1e-6
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, DEFAULT_TOL, 1e-7, 1e-8)
QUICK_TOLERANCES = (1e-3, DEFAULT_TOL)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="data sets (default: example3 wine iris)")
    add("--data", metavar="DIR", help="a folder of further data sets")
    add("--quick", action="store_true", help="two tolerances, and by default only wine")
    add("--backend", action="append", metavar="NAME", help="repeatable (default: all installed)")
    add("--standardize", action="store_true", help="scale each feature to deviation 1 first")
    add("--time-limit", type=float, default=60, metavar="S", help="for each solve (default: 60)")
    add("--jobs", type=int, default=1, help="more than 1 is sooner done, but disturbs the timings")
    add("--out", type=Path, default=Path("build/compare"), metavar="DIR", help="for CSV and PNG")
    return parser.parse_args()


def accuracy(record):
    """The largest of the residuals that the status rests on: for IMB, only the dual side."""
    names = ("dual", "cone") if record["model"] == "IMB" else ("primal", "dual", "gap", "cone")
    return max(*(record[name] for name in names), np.finfo(float).eps)


def draw(name, models, backends, records, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(
        1,
        len(models),
        figsize=(1 + 3.2 * len(models), 3.8),
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for model, ax in zip(models, axes[0], strict=True):
        for backend in backends:
            own = [each for each in records if (each["model"], each["backend"]) == (model, backend)]
            residuals = np.array([accuracy(each) for each in own])
            times = np.array([1e3 * each["solve_seconds"] for each in own])
            verified = np.array([each["status"] == "optimal" for each in own])
            (line,) = ax.loglog(residuals[verified], times[verified], "o-", label=backend)
            ax.loglog(residuals[~verified], times[~verified], "x", color=line.get_color())
        ax.set(title=model, xlabel="the solver's largest KKT residual")
        ax.invert_xaxis()
        ax.grid(alpha=0.3)
    axes[0, 0].set_ylabel("solve time (ms)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(f"{name}: one point for each tolerance; × is unverified")
    figure.savefig(path, dpi=150)
    pyplot.close(figure)


def main():
    args = parse_arguments()
    matplotlib.use("agg")
    backends = args.backend or available_backends()
    names = args.names or (["wine"] if args.quick else ["example3", "wine", "iris"])
    try:
        loaded = {name: load(name, args.data) for name in names}
    except MissingData as error:
        sys.exit(str(error))
    args.out.mkdir(parents=True, exist_ok=True)
    packages = ["conicsvm", "numpy", "scipy", *sorted({"clarabel", "ecos", "scs"} & {*backends})]
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
    print(", ".join(f"{package} {version(package)}" for package in packages))

    for name, (raw, y) in loaded.items():
        X = standardised(raw) if args.standardize else raw
        problem = Problem(X, y, solve_baseline(X, y))
        records = compare(
            problem,
            backends,
            tolerances=QUICK_TOLERANCES if args.quick else TOLERANCES,
            time_limit=args.time_limit,
            n_jobs=args.jobs,
        )
        table, picture = args.out / f"{name}.csv", args.out / f"{name}.png"
        table.write_text(comparison_csv(problem, records), encoding="utf-8")
        draw(name, problem.models, backends, records, picture)
        print(f"\n{name}: {X.shape[0]} rows, {X.shape[1]} features, {problem.baseline.margin}\n")
        print(comparison_table(problem, [each for each in records if each["tol"] == DEFAULT_TOL]))
        print(f"Wrote {table} and {picture}.")


if __name__ == "__main__":
    main()
