"""Each multiclass model on each backend: `conicsvm compare` over data sets and tolerances.

For each data set it prints the table at the default tolerance, and writes every run as CSV with a
picture of time against accuracy. Over all the sets it writes the summary, as Markdown and LaTeX,
and the performance profiles. `--paper` makes the comparison of docs/comparison.md.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import MissingData, load

from conicsvm.cli.baseline import solve_baseline
from conicsvm.cli.comparison import compare_models, comparison_text, draw_profiles, summary_text
from conicsvm.cli.data import scaler_for
from conicsvm.cli.outputs import render
from conicsvm.cli.paper_models import PaperModels
from conicsvm.comparison import TimeAccuracyDisplay, format_table, summarize_comparison

DEFAULT_TOL = 1e-6
DEFAULTS = {
    "names": ["example3", "wine", "iris"],
    "tol": [1e-2, 1e-3, 1e-4, 1e-5, DEFAULT_TOL, 1e-7, 1e-8],
    "mode": ["fast"],
    "time_limit": 60.0,
    "repeats": 1,
}
QUICK = {"names": ["wine"], "tol": [1e-3, DEFAULT_TOL]}
# The real data sets with three classes or more: with two, (O) leaves nothing to widen.
PAPER = {
    "names": [
        *("wine", "iris", "glass", "ecoli", "dermatology", "vehicle", "vowel", "segment", "anneal"),
        *("soybean", "nursery", "dna", "digits", "optdigits", "letter", "shuttle", "srbct"),
    ],
    "tol": [DEFAULT_TOL],
    "mode": ["fast", "equal"],
    "time_limit": 5.0,
    "repeats": 3,
    "rows": 2000,
    "standardize": True,
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="data sets (default: example3 wine iris)")
    add("--data", metavar="DIR", help="a folder of further data sets")
    add("--quick", action="store_true", help="two tolerances, and by default only wine")
    add("--paper", action="store_true", help="the sets and settings of docs/comparison.md")
    add("--backend", action="append", metavar="NAME", help="repeatable (default: all installed)")
    add("--mode", action="append", choices=["fast", "equal"], help="repeatable (default: fast)")
    add("--tol", action="append", type=float, help="repeatable (default: 1e-2 to 1e-8)")
    add("--repeats", type=int, metavar="N", help="of each run (default: 1)")
    add("--rows", type=int, metavar="N", help="take a seeded sample of a set with more rows")
    add("--standardize", action="store_true", help="scale each feature to deviation 1 first")
    add("--time-limit", type=float, metavar="S", help="for each run (default: 60)")
    add("--jobs", type=int, default=1, help="more than 1 is sooner done, but disturbs the timings")
    add("--out", type=Path, default=Path("build/compare"), metavar="DIR", help="for the files")
    add("--resume", action="store_true", help="keep the runs that the files in --out have")
    args = parser.parse_args()
    for name, value in (DEFAULTS | (PAPER if args.paper else QUICK if args.quick else {})).items():
        setattr(args, name, getattr(args, name) or value)
    return args


def prepared(X, y, args):
    if args.rows and len(y) > args.rows:
        chosen = np.sort(np.random.default_rng(0).choice(len(y), args.rows, replace=False))
        X, y = X[chosen], y[chosen]
    return scaler_for(X).fit_transform(X) if args.standardize else X, y


def draw_accuracy(name, table):
    from matplotlib import pyplot

    models = table["model"].unique()
    figure = pyplot.figure(figsize=(4 * len(models), 4), layout="constrained")
    axes = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for model, ax in zip(models, axes, strict=True):
        TimeAccuracyDisplay.from_results(table, model=model, ax=ax)
    figure.suptitle(f"{name}: one point for each tolerance; × is no success")


def save(path, draw, *arguments):
    path.write_bytes(render(lambda: draw(*arguments), path))


def compare_on(name, X, y, args):
    models = PaperModels(X, y, solve_baseline(X, y))
    table = compare_models(
        models,
        args.mode,
        args.resume,
        backends=args.backend,
        tolerances=args.tol,
        repeats=args.repeats,
        time_limit=args.time_limit,
        n_jobs=args.jobs,
        csv=args.out / f"{name}.csv",
    )
    save(args.out / f"{name}.png", draw_accuracy, name, table)
    shown = DEFAULT_TOL if DEFAULT_TOL in args.tol else min(args.tol)
    print(f"{name}: {X.shape[0]} rows, {X.shape[1]} features, {models.baseline.margin}\n")
    print(comparison_text(table[table["tol"] == shown], models))
    print(f"Wrote {name}.csv and {name}.png in {args.out}.\n", flush=True)
    return table.assign(model=f"{name} " + table["model"])


def main():
    args = parse_arguments()
    loaded = {}
    for name in args.names:
        try:
            loaded[name] = prepared(*load(name, args.data), args)
        except MissingData as error:
            if args.names is not PAPER["names"]:
                sys.exit(str(error))
            print(f"Skipped: {error}")
    args.out.mkdir(parents=True, exist_ok=True)
    tables = [compare_on(name, X, y, args) for name, (X, y) in loaded.items()]
    table = pd.concat(tables, ignore_index=True)
    for style, file in [("markdown", "summary.md"), ("latex", "summary.tex")]:
        (args.out / file).write_text(format_table(summarize_comparison(table), style), "utf-8")
    save(args.out / "profile.png", draw_profiles, table)
    print(f"All the data sets\n\n{summary_text(table)}\n")
    print(*table["cpu"].unique(), *table["versions"].unique(), sep="\n")
    print(f"Wrote summary.md, summary.tex and profile.png in {args.out}.")


if __name__ == "__main__":
    main()
