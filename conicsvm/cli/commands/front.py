"""`conicsvm front`."""

from argparse import Namespace
from typing import Any

from ...estimators.geometric import GeometricMarginSVC
from ...multiclass.front import ParetoFront, pareto_front
from ...plots import MarginHeatmapDisplay, ParetoFrontDisplay
from ...storage.csv_text import as_csv
from ...storage.files import write_atomically
from ..baseline import start_from
from ..console import aligned, as_json, counted, margin_headings, number, tell
from ..data import describe, hint_at_scales, read_data, summary
from ..outputs import FRONT, PICTURE, check_outputs, picture_format, render


def run(args: Namespace) -> None:
    """Find Pareto optimal classifiers, and show the range of each pair's margin over them."""
    check_outputs([(args.plot, PICTURE), (args.csv, FRONT)], [args.data])
    if args.plot:
        picture_format(args.plot)
    data = read_data(args)
    if len(data.classes) == 2:
        tell("Two classes have one margin, so the front is a single point.")
    if not args.standardize:
        hint_at_scales(data)
    X, y, baseline = start_from(data, args)
    front = pareto_front(
        X,
        y,
        C=baseline.C,
        n_points=args.points,
        floor=args.floor,
        n_jobs=args.jobs,
        backend=args.backend or "auto",
    )
    if front.reason:
        tell(f"Warning: the front is {front.status}. {front.reason}")
    if args.csv:
        write_atomically(args.csv, _points_csv(front).encode())
    if args.plot:
        picture = render(lambda: _draw(front, X, y), args.plot)
        write_atomically(args.plot, picture)
    if args.json:
        results = {
            "status": str(front.status),
            "margins": front.margins,
            "verified": front.verified,
            "compromise": front.compromise().index,
            "baseline_margins": front.baseline,
            "ideal_margins": front.ideal,
        }
        print(as_json(describe(data, args.data) | baseline.facts() | results))
        return
    print(f"{summary(data, args.data)}; {baseline.margin}\n\n{_ranges_table(front)}\n")
    print(f"{counted(len(front), 'point')}, {front.verified.sum()} verified Pareto optimal.")
    print("An ideal margin is the pair's widest alone. The compromise falls least short of them.")


def _draw(front: ParetoFront, X: Any, y: Any) -> None:
    if len(front.pairs) == 1:  # no trade-off to show, so show the samples about the one margin
        MarginHeatmapDisplay.from_estimator(GeometricMarginSVC.from_point(front[0]), X, y)
    else:
        ParetoFrontDisplay.from_front(front)


def _ranges_table(front: ParetoFront) -> str:
    columns = {
        "plain SVM (O)": front.baseline,
        "narrowest": front.margins.min(axis=0),
        "compromise": front.compromise().margins,
        "widest": front.margins.max(axis=0),
        "ideal": front.ideal,
    }
    rows = [
        [*pair, *(number(margins[place], "#.4g") for margins in columns.values())]
        for place, pair in enumerate(front.pairs)
    ]
    return aligned(["class", "against", *columns], rows, text_columns=2)


def _points_csv(front: ParetoFront) -> str:
    header = ["verified", *margin_headings(front.pairs)]
    return as_csv(header, zip(front.verified.tolist(), *front.margins.T.tolist(), strict=True))
