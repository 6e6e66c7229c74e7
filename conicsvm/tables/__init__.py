"""Data files as people save them, turned into features. Importing this package loads pandas."""

from .errors import DataFileError as DataFileError
from .options import ReadOptions as ReadOptions
from .prediction import PredictionRows as PredictionRows
from .prediction import read_for_prediction as read_for_prediction
from .training import Dataset as Dataset
from .training import read_training as read_training
