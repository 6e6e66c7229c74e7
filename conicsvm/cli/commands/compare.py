"""`conicsvm compare`."""

from argparse import Namespace

from ...conic import available_backends
from ...storage.files import write_atomically
from ..baseline import start_from
from ..comparison import Problem, compare, comparison_csv, comparison_table
from ..console import as_json
from ..data import describe, named_class, read_data, summary
from ..outputs import check_outputs


def run(args: Namespace) -> None:
    """Solve each multiclass model on each backend, and print the results side by side."""
    check_outputs([args.csv], [args.data])
    data = read_data(args)
    pair = None
    if args.pair:
        first, second = (named_class(data, name, "--pair") for name in args.pair)
        pair = first, second
    problem = Problem(*start_from(data, args), pair)
    records = compare(
        problem,
        args.backend or available_backends(),
        tolerances=[args.tol],
        time_limit=args.time_limit,
        n_jobs=args.jobs,
    )
    if args.csv:
        write_atomically(args.csv, comparison_csv(problem, records).encode())
    if args.json:
        report = {
            **describe(data, args.data),
            **problem.baseline.facts(),
            "widened_pair": [str(name) for name in problem.widened_pair or ()],
            "results": records,
        }
        print(as_json(report))
    else:
        print(f"{summary(data, args.data)}; {problem.baseline.margin}\n")
        print(comparison_table(problem, records))
