"""Solve seeded, awkward problems on every backend, and count right, unverified and wrong answers.

Exits with status 1 if any answer is wrong or any solve raises.
"""

import argparse
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import stress_binary
import stress_cases
import stress_hinges
import stress_kernels
import stress_programs
import stress_surfaces
import stress_widening
from joblib import Parallel, delayed

import conicsvm

FAMILIES = [
    stress_cases,
    stress_hinges,
    stress_widening,
    stress_kernels,
    stress_surfaces,
    stress_programs,
    stress_binary,
]
KINDS = {kind: share for family in FAMILIES for kind, share in family.KINDS.items()}
TIME_LIMIT = 3.0  # seconds for a named backend; SCS would otherwise take minutes on the worst


def grade(case, result, expected):
    """Right, wrong or unverified, and the evidence."""
    if not conicsvm.Status(result.status).verified:
        return "unverified", f"{result.status}. {getattr(result, 'reason', '')}"
    if result.status != case.status:
        return "wrong", f"{result.status}, not {case.status}"
    if result.status != "optimal":
        return "right", ""
    value = case.value(result)
    right = abs(value - expected) <= case.tolerance * abs(expected)
    return "right" if right else "wrong", f"{value:.8g} for {expected:.8g}"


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
        except conicsvm.BackendError:
            continue  # the backend does not take the program
        except Exception as error:
            records.append((kind.__name__, seed, backend, "raised", repr(error)))
    expected = case.expected
    if expected is None:
        expected = np.fmin.reduce([each.objective for each in results.values()], initial=np.inf)
    for backend, result in results.items():
        records.append((kind.__name__, seed, backend, *grade(case, result, expected)))
    return records


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4, help="each round is about 1,200 solves")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--only", nargs="+", help="kinds of case, by their names in stress_*.py")
    parser.add_argument(
        "--backends", nargs="+", default=["auto", *conicsvm.available_backends(hinge=True)]
    )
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
