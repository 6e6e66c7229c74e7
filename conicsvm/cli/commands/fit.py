"""`conicsvm fit`."""

from argparse import Namespace
from typing import Any

import numpy as np

from ...conic.runtime.progress import working
from ...estimators.kinds import KINDS
from ...plots import MarginHeatmapDisplay, RegionsDisplay
from ...storage.archive import require_replaceable, write_model
from ...storage.files import write_atomically
from ...tables import Dataset
from ...tables.errors import quoted
from ..console import as_json, tell, visible
from ..data import class_values, describe, summary
from ..fit_report import features_table, fitted_facts, heaviest_features, margins_table
from ..outputs import PICTURE, check_outputs, picture_format, render
from ..training import predicted_labels, prepare, train_along
from ..validation import cross_validate


def run(args: Namespace) -> None:
    """Train one model on all the rows, report it, and store it if asked."""
    check_outputs([(args.out, None), (args.plot, PICTURE)], [args.data])
    if args.out:
        require_replaceable(args.out)
    if args.plot:
        picture_format(args.plot)
    data, estimator = prepare(args)
    if args.probability and "probability" not in estimator.get_params():
        raise ValueError(f"--model {args.model} gives no probabilities; geometric does.")
    if args.plot and KINDS[args.model].surface and data.X.shape[1] != 2:
        raise ValueError(
            f"--plot draws a surface in 2 features, and these data have {data.X.shape[1]}. "
            "Leave out --plot, or other columns with --drop."
        )
    if not args.json:
        print(summary(data, args.data), flush=True)
    search = cross_validate(estimator, data, args) if len(set(args.C)) > 1 else None
    if search and not args.json:
        print(f"\n{search.table()}\n", flush=True)
    if search:
        estimator.C = search.best.C
    if args.probability:  # only now, since the search has no use for them
        estimator.probability = True
    with working("Fitting"):
        [model] = train_along(estimator, data, [None], args)
    if args.out:
        write_model(model, data.schema, args.out)
    if args.plot:
        write_atomically(args.plot, render(lambda: _draw(model, data), args.plot))

    predicted = predicted_labels(model, data.schema.named(data.X))
    right, labelled = (predicted == data.labels).sum(), (~data.unlabelled).sum()
    only = str(predicted[0]) if (predicted == predicted[0]).all() else None
    features = heaviest_features(model, data)
    if features and only is not None:  # none of them changes a prediction
        features = []
    facts = fitted_facts(model)
    facts.update(only_prediction=only, heaviest_features=features)
    if args.json:
        settings = {"model": args.model, "standardized": args.standardize}
        settings |= search.facts() if search else {}
        accuracy = {"training_accuracy": right / labelled}
        print(as_json(describe(data, args.data) | settings | accuracy | facts))
        return
    verdict = "verified" if facts["status"] == "optimal" else f"{facts['status']}, unverified"
    print(visible(f"{estimator}{' on standardized features' * args.standardize}"), end=": ")
    print(f"{verdict}\n\n{margins_table(facts)}\n")
    if only is not None:
        print(visible(f"The model predicts {quoted(only)} for every row."))
    if facts["heaviest_features"]:
        print(f"{features_table(facts['heaviest_features'])}\n")
    print(f"Training accuracy {right / labelled:.1%} ({right:,} of {labelled:,}).", end=" ")
    print("`conicsvm cv` estimates it for new rows.", flush=True)
    written = [path for path in (args.out, args.plot) if path]
    tell(f"Wrote {' and '.join(written)}." if written else "Add --out MODEL to keep the model.")


def _draw(model: Any, data: Dataset) -> None:
    X, labelled = data.schema.named(data.X), ~data.unlabelled
    values = class_values(data.labels[labelled], data.classes)
    if data.X.shape[1] != 2:
        MarginHeatmapDisplay.from_estimator(model, X, values)
        return
    y = np.full(len(labelled), None)
    y[labelled] = values
    RegionsDisplay.from_estimator(model, X, y)
