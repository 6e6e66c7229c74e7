"""Reading a data file by the columns that a model file remembers."""

from argparse import Namespace
from typing import Any

from ..storage.archive import ModelFileError as ModelFileError
from ..storage.archive import read_model
from ..storage.inputs import model_input
from ..tables import PredictionRows, read_for_prediction
from .console import tell
from .data import read_options
from .notes import prediction_notes


def model_and_rows(args: Namespace) -> tuple[Any, PredictionRows, Any]:
    """The estimator, the data file's rows, and its X for those that get a prediction.

    Raises ModelFileError for a bad model file, and ValueError for data that do not suit it.
    """
    estimator, columns = read_model(args.model_file)
    rows = read_for_prediction(args.data, columns, read_options(args))
    for note in prediction_notes(rows, columns):
        tell(note)
    X = model_input(estimator, columns, rows.inputs) if rows.chosen.any() else None
    return estimator, rows, X
