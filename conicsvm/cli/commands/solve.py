"""`conicsvm solve`."""

from argparse import Namespace
from typing import Any

from ...cbf import CbfProblem, read_cbf
from ...conic import Solution, Status, solve
from ...conic.runtime.progress import working
from ..console import as_json, counted, number, visible

_MOST_SHOWN = 10  # variables


def run(args: Namespace) -> None:
    """Solve a CBF file, and report what the checker found."""
    with working("Reading"):
        problem = read_cbf(args.file, args.relax_integers)
    limits = {"tol": args.tol, "time_limit": args.time_limit, "max_iter": args.max_iter}
    solution = solve(problem, args.backend or "auto", **limits)
    facts = _facts(problem, solution)
    if args.json:
        print(as_json({"file": args.file} | facts))
        return
    sizes = [counted(facts["variables"], "variable"), counted(facts["rows"], "row")]
    sizes += [
        counted(facts["nonzeros"], "non-zero"),
        f"cones: {' '.join(facts['cones']) or 'none'}",
    ]
    print(visible(f"{args.file}: {facts['sense']}; {', '.join(sizes)}"))
    if problem.integers:
        print(f"Relaxed {counted(len(problem.integers), 'integer variable')}.")
    print(f"\n{solution}")
    if (x := facts["x"]) is not None and x.size:
        rest = ", … (--json has all)" if x.size > _MOST_SHOWN else ""
        print(f"{'x':<10} {', '.join(map(number, x[:_MOST_SHOWN]))}{rest}")


def _facts(problem: CbfProblem, solution: Solution) -> dict[str, Any]:
    program = problem.program
    has_point = solution.status not in (Status.INFEASIBLE, Status.UNBOUNDED, Status.FAILED)
    x, matrices = problem.decode(solution.x) if has_point else (None, None)
    return {
        "sense": "maximise" if problem.maximize else "minimise",
        "variables": program.c.size,
        "rows": program.b.size,
        "nonzeros": program.A.nnz,
        "cones": list(program.cones.parts),
        "relaxed_integers": len(problem.integers),
        "status": str(solution.status),
        "reason": solution.reason,
        "objective": solution.objective,
        "backend": solution.backend,
        "solver_status": solution.solver_status,
        "iterations": solution.iterations,
        "seconds": vars(solution.timings),
        "kkt": solution.kkt.residuals,
        "x": x,
        "matrices": matrices,
    }
