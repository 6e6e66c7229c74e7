"""`conicsvm predict`."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np

from ...storage.csv_text import as_csv
from ...storage.files import write_atomically
from ..console import as_json, counted, tell
from ..model_file import model_and_rows
from ..outputs import check_outputs
from ..tables import PredictionRows
from ..training import predicted_labels


def run(args: Namespace) -> None:
    """Print one prediction for each row of the data, in order."""
    check_outputs([args.out], [args.model_file, args.data])
    model, rows, X = model_and_rows(args)
    classes = model.classes_.astype(str).tolist()
    scored = classes[1:] if len(classes) == 2 else classes
    predictions = np.full(len(rows.complete), None)
    scores = np.full((len(predictions), len(scored) if args.scores else 0), np.nan)
    if rows.complete.any():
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


def _accuracy(rows: PredictionRows, predictions: Any) -> float | None:
    """The share of right predictions, which the user is also told, if the file has labels."""
    if rows.labels is None or not (known := rows.complete & (rows.labels != "")).any():
        return None
    accuracy = float(np.mean(predictions[known] == rows.labels[known]))
    tell(f"Accuracy {accuracy:.1%} on the file's {counted(known.sum(), 'labelled row')}.")
    return accuracy
