"""Solve seeded, awkward problems on every backend, and count right, unverified and wrong answers.

Exits with status 1 if any answer is wrong or any solve raises.
"""

import argparse
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from stress_cases import KINDS

import conicsvm

TIME_LIMIT = 3.0  # seconds for a named backend; SCS would otherwise take minutes on the worst


def grade(case, result, best):
    if not conicsvm.Status(result.status).verified:
        return "unverified"
    if result.status != case.status:
        return "wrong"
    if result.status != "optimal":
        return "right"
    expected = best if case.expected is None else case.expected
    return "right" if abs(case.value(result) / expected - 1) <= case.tolerance else "wrong"


def run_case(kind, seed, backends):
    warnings.filterwarnings("ignore", "ecos cannot stop")
    warnings.simplefilter("error", RuntimeWarning)
    case = kind(np.random.default_rng([seed, *kind.__name__.encode()]))
    results, records = {}, []
    for backend in backends:
        try:
            results[backend] = case.run(
                backend=backend, time_limit=None if backend == "auto" else TIME_LIMIT
            )
        except Exception as error:
            records.append((kind.__name__, seed, backend, "raised", repr(error)))
    best = np.fmin.reduce([result.objective for result in results.values()], initial=np.inf)
    for backend, result in results.items():
        values = f"{case.value(result):.8g} for {case.expected or best:.8g}"
        detail = f"{result.status}, {values}; {result.kkt}"
        records.append((kind.__name__, seed, backend, grade(case, result, best), detail))
    return records


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4, help="each round is about 650 solves")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--only", nargs="+", help="kinds of case, by their names in stress_cases.py"
    )
    parser.add_argument("--backends", nargs="+", default=["auto", *conicsvm.available_backends()])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="one case of each common kind")
    parser.add_argument("--verbose", action="store_true", help="list the unverified solves too")
    args = parser.parse_args()

    tasks = [
        delayed(run_case)(kind, args.seed + seed, args.backends)
        for kind, share in KINDS.items()
        if not args.only or kind.__name__ in args.only
        for seed in range(int(share > 1) if args.quick else share * args.rounds)
    ]
    records = [record for case in Parallel(args.jobs)(tasks) for record in case]
    table = pd.DataFrame(records, columns=["kind", "seed", "backend", "grade", "detail"])
    for record in table.itertuples(index=False):
        if record.grade in ("wrong", "raised") or (args.verbose and record.grade != "right"):
            print(*record)
    grades = ["right", "unverified", "wrong", "raised"]
    print(pd.crosstab(table.backend, table.grade).reindex(columns=grades, fill_value=0))
    counts = Counter(table.grade)
    print(f"{len(table)} solves: " + ", ".join(f"{counts[name]} {name}" for name in grades))
    sys.exit(bool(counts["wrong"] or counts["raised"]))


if __name__ == "__main__":
    main()
