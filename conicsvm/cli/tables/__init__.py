"""Data files as people save them, turned into arrays. Importing this package loads pandas."""

from .errors import DataFileError
from .options import ReadOptions
from .prediction import PredictionRows, read_for_prediction
from .sources import BUNDLED_NAMES
from .training import Dataset, read_training

__all__ = [
    "BUNDLED_NAMES",
    "DataFileError",
    "Dataset",
    "PredictionRows",
    "ReadOptions",
    "read_for_prediction",
    "read_training",
]
