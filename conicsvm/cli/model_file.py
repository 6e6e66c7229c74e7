"""Reading a data file by the columns that a model file remembers."""

from argparse import Namespace
from typing import Any

from ..storage.archive import ModelFileError as ModelFileError
from ..storage.archive import read_model
from .console import counted, tell
from .data import read_options
from .tables import PredictionRows, read_for_prediction


def model_and_rows(args: Namespace) -> tuple[Any, PredictionRows, Any]:
    """The estimator, the data file's rows, and its X for the complete ones.

    Raises ModelFileError for a bad model file, and ValueError for data that do not suit it.
    """
    estimator, columns = read_model(args.model_file)
    rows = read_for_prediction(args.data, columns, read_options(args))
    for note in rows.notes:
        tell(note)
    if not rows.complete.all():
        share = f"{(~rows.complete).sum():,} of {counted(len(rows.complete), 'row')}"
        if not args.drop_missing:
            raise ValueError(
                f"{args.data}: {rows.problem}. Correct it, or add --drop-missing to leave the "
                f"prediction empty for incomplete rows ({share})."
            )
        tell(f"No prediction for {share}. The first is {rows.problem}.")
    return estimator, rows, columns.named(rows.X)
