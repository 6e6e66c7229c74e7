"""Columns to the feature matrix, the same way for training and prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .cells import is_number
from .errors import DataFileError, quoted
from .schema import Feature
from .table import Column, Floats, Indices, Mask

# Filling X a cache-sized band at a time is several times faster than column by column.
_BAND_ROWS = 4096


def unusable_cells(column: Column, feature: Feature) -> Mask:
    """Which cells give no value for the feature."""
    if feature.categories is None:
        return np.isnan(column.numbers)
    return ~column.texts.among(frozenset(feature.categories))


def describe_cell(column: Column, feature: Feature | None, index: int, row_numbers: Indices) -> str:
    """Say where an unusable cell is, and what is wrong with it."""
    cell = column.cell(index)
    if column.missing[index]:
        fault = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
    elif feature is not None and feature.categories is not None:
        fault = f"{quoted(cell)} did not occur in training"
    else:
        fault = f"{quoted(cell)} is not a finite number"
    return f"row {row_numbers[index]}, {column}: {fault}"


def refuse_other_notation(column: Column, row_numbers: Indices) -> None:
    """Numbers with the other decimal mark are data, and must not be dropped as bad cells."""
    if column.parsed is not None or not (np.isnan(column.numbers) & ~column.missing).any():
        return
    notation = column.notation
    for code, cell in enumerate(column.texts.values):
        if cell in notation.missing_marks or not is_number(cell):
            continue
        if np.isnan(notation.number(cell)):
            raise DataFileError(
                f"row {row_numbers[(column.texts.codes == code).argmax()]}, {column}: "
                f"{quoted(cell)} does not fit the decimal mark {notation.decimal!r}. Correct it, "
                "or give --decimal , or --decimal . (the other mark then groups thousands)."
            )


def encode(columns: Sequence[Column], features: Sequence[Feature], rows: Mask) -> Floats:
    """The dense feature matrix of the chosen rows."""
    chosen: Mask | slice = slice(None) if rows.all() else rows
    vectors: list[Any] = []
    for column, feature in zip(columns, features, strict=True):
        if feature.categories is None:
            vectors.append(column.numbers[chosen])
        else:
            code_of = {value: code for code, value in enumerate(column.texts.values)}
            codes = column.texts.codes[chosen]
            vectors.extend(codes == code_of.get(value, -1) for value in feature.categories)
    matrix = np.empty((int(rows.sum()), len(vectors)))
    for start in range(0, len(matrix), _BAND_ROWS):
        band = slice(start, start + _BAND_ROWS)
        matrix[band] = np.array([vector[band] for vector in vectors]).T
    return matrix


def select_indices(matrix: Any, indices: Sequence[int]) -> Any:
    """The given columns of a LIBSVM matrix. Indices that the file never uses are zero."""
    width = max(matrix.shape[1], indices[-1] + 1)
    widened = type(matrix)((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))
    return widened[:, indices]


def non_finite_rows(matrix: Any, indices: Sequence[int], row_numbers: Indices) -> dict[int, str]:
    """A description of each row of a CSR matrix that holds NaN or infinity."""
    faults: dict[int, str] = {}
    for entry in np.flatnonzero(~np.isfinite(matrix.data)):
        row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        faults.setdefault(
            row,
            f"row {row_numbers[row]}, index {indices[matrix.indices[entry]]}: "
            f"{matrix.data[entry]} is not a finite number",
        )
    return faults
