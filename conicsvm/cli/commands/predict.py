"""`conicsvm predict`."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from ...estimators.robustness import boundary_distance
from ...storage.csv_text import as_csv
from ...storage.files import write_atomically
from ...tables.errors import listing, quoted
from ..console import as_json, counted, tell
from ..model_file import model_and_rows
from ..outputs import check_outputs, predictions_kind
from ..training import predicted_labels


def run(args: Namespace) -> None:
    """Print one prediction for each row of the data, in order."""
    check_outputs([(args.out, predictions_kind(len(args.id)))], [args.model_file, args.data])
    model, rows, X = model_and_rows(args)
    classes, chosen = model.classes_.astype(str).tolist(), rows.chosen.to_numpy()
    scored = (classes[1:] if len(classes) == 2 else classes) if args.scores else []
    predictions = np.full(len(chosen), None)
    scores, distances = np.full((len(chosen), len(scored)), np.nan), np.full(len(chosen), np.nan)
    if args.probability and not hasattr(model, "predict_proba"):
        raise ValueError("This model gives no probabilities. Fit it with --probability.")
    likely = classes if args.probability else []
    probabilities = np.full((len(chosen), len(likely)), np.nan)
    if chosen.any():
        predictions[chosen] = predicted_labels(model, X)
        if args.scores:
            scores[chosen] = model.decision_function(X).reshape(-1, len(scored))
        if args.probability:
            probabilities[chosen] = model.predict_proba(X)
        if args.distance:
            distances[chosen] = _distances(model, X)

    accuracy = None if rows.labels is None else _accuracy(rows.labels, predictions, classes)
    if args.json:
        report = {
            "classes": classes,
            "predictions": predictions,
            "rows": rows.chosen.index,
            "accuracy": accuracy,
            "scores": scores if args.scores else None,
            "probabilities": probabilities if args.probability else None,
            "distances": distances if args.distance else None,
            "ids": rows.ids or None,
        }
        text = as_json(report) + "\n"
    else:
        columns = [
            *rows.ids.items(),
            ("prediction", predictions.tolist()),
            *zip((f"score_{name}" for name in scored), scores.T.tolist(), strict=True),
            *zip((f"probability_{name}" for name in likely), probabilities.T.tolist(), strict=True),
            *([("distance", distances.tolist())] if args.distance else []),
        ]
        header, cells = zip(*columns, strict=True)
        text = as_csv(header, zip(*cells, strict=True))
    if args.out:
        write_atomically(args.out, text.encode())
    else:
        sys.stdout.write(text)


def _distances(model: Any, X: Any) -> Any:
    try:
        return boundary_distance(model, X)
    except TypeError as error:
        raise ValueError(f"--distance: {error}") from error


def _accuracy(labels: pd.Series, predictions: Any, classes: list[str]) -> float | None:
    """The share of the labelled rows that are right, unless no label is one of the classes."""
    scored = labels.notna().to_numpy() & pd.notna(predictions)
    labels, predictions = labels[scored], predictions[scored]
    if (foreign := ~labels.isin(classes)).any():
        names = listing([quoted(name) for name in labels[foreign].unique()])
        tell(f"The model has no class {names}, the label of {counted(foreign.sum(), 'row')}.")
    if foreign.all():
        return None
    accuracy = float(np.mean(predictions == labels.to_numpy(object)))
    tell(f"Accuracy {accuracy:.1%} on the file's {counted(len(labels), 'labelled row')}.")
    return accuracy
