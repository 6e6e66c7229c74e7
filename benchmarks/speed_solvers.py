"""The sections of speed.py that race the multiclass models against CVXPY."""

from dataclasses import dataclass
from functools import partial
from math import isclose

import cvxpy
import peers
from timing import capped, peak_megabytes, side_by_side, timed

from conicsvm import AllTogether, Benson, EpsilonConstraint, available_backends, imb, solve

OUTSIDE = {"ecos": "ECOS", "scs": "SCS", "clarabel": "CLARABEL"}
_REPEATABLE = 1.5  # seconds; a slower contender is timed once


@dataclass(frozen=True)
class Entry:
    """A contender's time. Without a `job` it failed or reached the cap, and counts at the cap."""

    name: str
    seconds: float
    job: object = None


def _through_cvxpy(build, route, is_right, cap):
    solver, attempts = peers.ROUTES[route]
    for options in attempts if solver in cvxpy.installed_solvers() else []:

        def job(options=options):
            return build(solver).solve(solver=solver, **options)

        seconds, value = capped(job, cap)
        if value is None:
            break
        if is_right(value):
            return Entry(route, seconds, job)
    return Entry(route, cap)


def _screen(build, is_right, cap, in_full=()):
    """For each solver, its best route. Those not `in_full` are stopped once they cannot win."""
    best = {}
    for route, (solver, _) in peers.ROUTES.items():
        rivals = [best.get(solver)] if solver in in_full else best.values()
        limit = min([cap, *(1.2 * entry.seconds + 0.2 for entry in rivals if entry and entry.job)])
        entry = _through_cvxpy(build, route, is_right, limit)
        if solver not in best:
            best[solver] = entry if entry.job else Entry(route, cap)
        elif entry.job:
            best[solver] = _fastest([best[solver], entry])
    return best


def _times(entries):
    """Each entry's seconds. One run cannot rank quick ones, so they are re-timed side by side."""
    quick = [entry for entry in entries if entry.job and entry.seconds < _REPEATABLE]
    again = side_by_side(*(entry.job for entry in quick))
    return {entry: entry.seconds for entry in entries} | dict(zip(quick, again, strict=True))


def _fastest(entries):
    times = _times(entries)
    entry = min(entries, key=lambda each: (not each.job, times[each]))
    return entry if entry.job else Entry("every route", entry.seconds)


def _race(ours, peer):
    """A row comparing two entries."""
    times = _times([ours, peer])
    return {
        "seconds": times[ours],
        "against": peer.name + ("" if peer.job else " (failed or capped)"),
        "peer_seconds": times[peer],
    }


def _programs(workload):
    """For each program: its name, our model, the CVXPY model, and the map to our objective."""
    X, y, C = workload.X, workload.y, workload.C
    yield (
        "soft (O)" if C else "(O)",
        partial(AllTogether, X, y, C=C),
        partial(peers.all_together, X, y, C),
        float,
    )
    if C is None and workload.has_steps:
        base = solve(AllTogether(X, y))
        ours = partial(EpsilonConstraint, X, y, pair=base.pairs[0], epsilon=base.margins)
        yield (
            "(ε-P2)",
            ours,
            partial(peers.epsilon_constraint, X, y, base.margins),
            lambda norm: 1 / norm,
        )


def _on_backend(model, backend, cap):
    def job():
        return solve(model(), backend)

    seconds, status = capped(lambda: job().status, cap)
    return Entry(backend, seconds, job) if status == "optimal" else Entry(backend, cap)


def solvers(workload, cap):
    """The default against the fastest route, each solver both ways, auto, and compile()."""
    for program, model, build, convert in _programs(workload):
        seconds, result = timed(lambda model=model: solve(model()))
        auto = Entry("auto", seconds, lambda model=model: solve(model()))

        def is_right(value, expected=result.objective, convert=convert):
            return abs(convert(value) / expected - 1) <= 1e-5

        # A lower cap could not tell whether we are 10 times faster.
        routes = _screen(build, is_right, max(cap, 10.5 * seconds), OUTSIDE.values())
        workload.screened.setdefault("(O)", routes)
        checked = {
            "status": result.status,
            "residual": result.kkt.worst,
            "megabytes": peak_megabytes(auto.job),
        }
        yield {
            "table": "default",
            "what": program,
            **_race(auto, _fastest(routes.values())),
            **checked,
        }

        named = [_on_backend(model, backend, cap) for backend in available_backends()]
        for entry in named:
            if entry.name in OUTSIDE:
                status = "optimal" if entry.job else "unverified or capped"
                row = _race(entry, routes[OUTSIDE[entry.name]])
                yield {"table": entry.name, "what": program, **row, "status": status}
        yield {"table": "auto", "what": program, **_race(auto, _fastest(named))}

        jobs = {
            "compile": lambda model=model: model().compile() and True,
            "get_problem_data": lambda build=build: build("ECOS").get_problem_data("ECOS") and True,
        }
        entries = []
        for name, job in jobs.items():
            seconds, done = capped(job, cap)
            entries.append(Entry(name, seconds, done and job))
        yield {"table": "compile", "what": program, **_race(*entries)}


def iteration(workload, cap):
    """`imb` against the same programs, by the routes that are fastest on (O) and the first step.

    After the first step the peer's time counts whatever its answer is worth. If it reaches the cap,
    the steps that it never got to count nothing, so the ratio is a lower bound.
    """
    if not workload.has_steps:
        return
    X, y, C = workload.X, workload.y, workload.C
    ours = partial(imb, X, y, C=C)
    seconds, result = timed(ours)
    seconds = side_by_side(ours)[0] if seconds < _REPEATABLE else seconds
    point = solve(AllTogether(X, y, C=C))
    first = partial(peers.all_together, X, y, C)
    is_right = partial(isclose, point.objective, rel_tol=1e-5)
    base = _fastest((workload.screened.get("(O)") or _screen(first, is_right, cap)).values())
    total, route, cap = base.seconds, base, max(cap, 5.2 * seconds)
    for number in range(result.steps + 1):
        step, build = solve(Benson(X, y, start=point)), partial(peers.benson, X, y, point)
        if number:
            route = _through_cvxpy(build, route.name, lambda _: True, cap)
        else:
            is_right = partial(isclose, step.objective, abs_tol=1e-4 * len(point.pairs))
            route = _fastest(_screen(build, is_right, cap).values())
        total, point = total + route.seconds, step
        if not route.job:
            break
    yield {
        "table": "imb",
        "what": f"{result.steps} steps",
        "seconds": seconds,
        "against": route.name + ("" if route.job and base.job else " (failed or capped)"),
        "peer_seconds": total,
        "status": result.status,
        "residual": result.kkt.dual,
    }
