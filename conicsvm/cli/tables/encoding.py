"""Columns to the feature matrix, the same way for training and prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...storage.schema import Feature
from .cells import is_number
from .errors import DataFileError, quoted
from .table import Column, Floats, Indices, Mask


def unusable_cells(column: Column, feature: Feature) -> Mask:
    """Which cells give no value for the feature."""
    if feature.categories is None:
        return column.not_numbers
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


def first_fault(
    columns: Sequence[tuple[Column, Feature | None]], faults: Sequence[Mask], row_numbers: Indices
) -> str:
    """Describe the earliest of the cells that `faults` marks in each column, if there is one."""
    firsts = [(int(fault.argmax()), place) for place, fault in enumerate(faults) if fault.any()]
    if not firsts:
        return ""
    index, place = min(firsts)
    return describe_cell(*columns[place], index, row_numbers)


def refuse_other_notation(column: Column, row_numbers: Indices) -> None:
    """Numbers with the other decimal mark are data, and must not be dropped as bad cells."""
    if column.parsed is not None or not (column.not_numbers & ~column.missing).any():
        return
    notation = column.notation
    for code, cell in enumerate(column.texts.values):
        if cell in notation.missing_marks or not is_number(cell):
            continue
        if np.isnan(notation.number(cell)):
            raise DataFileError(
                f"row {row_numbers[column.texts.examples[code]]}, {column}: "
                f"{quoted(cell)} does not fit the decimal mark {notation.decimal!r}. Correct it, "
                "or give --decimal , or --decimal . (the other mark then groups thousands)."
            )


def encode(columns: Sequence[Column], features: Sequence[Feature], rows: Mask) -> Floats:
    """The dense feature matrix of the chosen rows."""
    numeric = all(feature.categories is None for feature in features)
    if numeric and rows.all() and all(column.frame is not None for column in columns):
        # pandas gives adjacent columns without a copy, which would add half to the reading time.
        places = [column.position - 1 for column in columns]
        return np.asarray(columns[0].frame.iloc[:, places].to_numpy(dtype=np.float64))
    chosen: Mask | slice = slice(None) if rows.all() else rows
    matrix = np.empty((rows.sum(), sum(len(each.encoded_names) for each in features)), order="F")
    targets = iter(matrix.T)
    for column, feature in zip(columns, features, strict=True):
        if feature.categories is None:
            next(targets)[:] = column.numbers[chosen]
            continue
        code_of = {value: code for code, value in enumerate(column.texts.values)}
        for value in feature.categories:
            next(targets)[:] = column.texts.codes[chosen] == code_of.get(value, -1)
    return matrix


def select_indices(matrix: Any, indices: Sequence[int]) -> Any:
    """The given columns of a LIBSVM matrix. Indices that the file never uses are zero."""
    fitted = matrix.copy()
    fitted.resize(matrix.shape[0], indices[-1] + 1)
    return fitted[:, indices]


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
