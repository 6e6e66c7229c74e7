"""`conicsvm predict`."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np

from ..console import as_csv, as_json, counted, tell
from ..data import read_options
from ..files import check_outputs, write_atomically
from ..model_file import read_model
from ..tables import PredictionRows, read_for_prediction
from ..tables.schema import model_input
from ..training import predicted_labels


def run(args: Namespace) -> None:
    """Print one prediction for each row of the data, in order."""
    check_outputs([args.out], [args.model_file, args.data])
    stored = read_model(args.model_file)
    rows = read_for_prediction(args.data, stored.columns, read_options(args))
    for note in rows.notes:
        tell(note)
    _settle_incomplete(rows, args)

    model, classes = stored.estimator, stored.estimator.classes_.astype(str).tolist()
    scored = classes[1:] if len(classes) == 2 else classes
    predictions = np.full(len(rows.complete), None)
    scores = np.full((len(predictions), len(scored) if args.scores else 0), np.nan)
    if rows.complete.any():
        X = model_input(rows.X, stored.columns)
        predictions[rows.complete] = predicted_labels(model, X)
        if args.scores:
            scores[rows.complete] = model.decision_function(X).reshape(-1, len(scored))

    accuracy = _accuracy(rows, predictions)
    if args.json:
        report = {"classes": classes, "predictions": predictions, "rows": rows.row_numbers}
        extras = {"accuracy": accuracy, "scores": scores if args.scores else None}
        text = as_json(report | extras) + "\n"
    else:
        header = ["prediction", *(f"score_{name}" for name in scored if args.scores)]
        text = as_csv(header, zip(predictions.tolist(), *scores.T.tolist(), strict=True))
    if args.out:
        write_atomically(args.out, text.encode())
    else:
        sys.stdout.write(text)


def _settle_incomplete(rows: PredictionRows, args: Namespace) -> None:
    if rows.complete.all():
        return
    share = f"{(~rows.complete).sum():,} of {counted(len(rows.complete), 'row')}"
    if not args.drop_missing:
        raise ValueError(
            f"{args.data}: {rows.problem}. Correct it, or add --drop-missing to leave the "
            f"prediction empty for incomplete rows ({share})."
        )
    tell(f"No prediction for {share}. The first is {rows.problem}.")


def _accuracy(rows: PredictionRows, predictions: Any) -> float | None:
    """The share of right predictions, which the user is also told, if the file has labels."""
    if rows.labels is None or not (known := rows.complete & (rows.labels != "")).any():
        return None
    accuracy = float(np.mean(predictions[known] == rows.labels[known]))
    tell(f"Accuracy {accuracy:.1%} on the file's {counted(known.sum(), 'labelled row')}.")
    return accuracy
