"""Parquet files, which pandas reads with the extra `parquet`."""

import io

import numpy as np
import pandas as pd

from ..columns.cells import as_text, tidy
from .errors import DataFileError
from .options import ReadOptions
from .table import Column, Table


def read_parquet(content: bytes, options: ReadOptions) -> Table:
    """The file's columns, after any named index. Rows are numbered from 1."""
    try:
        stored = pd.read_parquet(io.BytesIO(content))
    except ImportError as error:
        raise DataFileError("reading Parquet needs pyarrow: `pip install pyarrow`.") from error
    except ValueError as error:
        raise DataFileError(f"this is not a readable Parquet file ({error}).") from error
    stored = stored.reset_index(drop=not any(stored.index.names), allow_duplicates=True)
    stored.index += 1
    raw = {
        Column(position, tidy(str(name)), "date" * (cells.dtype.kind == "M")): cells
        for position, (name, cells) in enumerate(stored.items(), 1)
    }
    frame = pd.DataFrame({column: _cells(raw[column], options) for column in raw}, copy=False)
    return Table(frame, lambda column: as_text(_hashable(raw[column]), [""]))


def _cells(stored: pd.Series, options: ReadOptions) -> pd.Series:
    if stored.dtype.kind in "iuf":
        return (
            stored.astype(np.float64) if stored.hasnans else stored.astype(stored.to_numpy().dtype)
        )
    return as_text(_hashable(stored), options.marks)


def _hashable(cells: pd.Series) -> pd.Series:
    """Lists and records as their text, since they are no features."""
    return cells.map(str, na_action="ignore") if cells.dtype == object else cells
