"""LIBSVM (svmlight) text, which stays a sparse matrix."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..columns.schema import IndexRange
from .errors import DataFileError
from .options import ReadOptions
from .table import Column, first_cell

_ROW_START = re.compile(r"\s*([^\s:;]+\s+)?(qid:\d+\s+)?\d+:[^\s:;]+(\s+\d+:|\s*(#|$))")
_HIGHEST_INDEX = 2**24


@dataclass(frozen=True)
class SparseTable:
    """Column j of the CSR `matrix` holds the values with index j. `labels` are by row number."""

    matrix: Any
    labels: pd.Series
    weights: None = None
    passed_over: tuple[int, ...] = ()

    def features(self, span: IndexRange, options: ReadOptions) -> tuple[Any, pd.Series]:
        """X, in which indices that the file never uses are zero, and which rows are finite."""
        X = self.matrix.copy()
        X.resize(X.shape[0], span.last + 1)
        X = X[:, span.used()]
        unfit = np.searchsorted(X.indptr, np.flatnonzero(~np.isfinite(X.data)), side="right") - 1
        finite = pd.Series(~np.isin(np.arange(X.shape[0]), unfit), self.labels.index)
        if len(unfit) and not options.drop_missing:
            raise DataFileError(
                f"row {finite.idxmin()} holds NaN or infinity. Correct it, or add --drop-missing."
            )
        return X, finite

    def span(self, options: ReadOptions) -> IndexRange:
        """The indices to train on."""
        first, last = int(0 not in self.matrix.indices), self.matrix.shape[1] - 1
        if last > _HIGHEST_INDEX:
            row = self.labels.index[self.matrix[:, -1:].tocoo().row[0]]
            raise DataFileError(f"row {row} has the index {last}; the limit is {_HIGHEST_INDEX}.")
        named = (*options.drop, *options.keep)
        known = all(each.isdecimal() and first <= int(each) <= last for each in named)
        if options.label not in (None, "1") or options.categorical or not known:
            raise DataFileError(
                "a LIBSVM file has its label first, and then numbers. Of the options on columns it "
                f"takes --drop and --keep, with an index from {first} to {last}."
            )
        dropped = tuple(sorted(set(map(int, options.drop))))
        if len(dropped) > last - first:
            raise DataFileError("there are no features to train on. Check --drop.")
        return IndexRange(first, last, dropped)


def looks_like_libsvm(lines: Sequence[str]) -> bool:
    """Whether most lines with more than a label go on with index:value pairs."""
    rows = [line for line in lines if re.search(r"\S\s+\S|:", line.partition("#")[0])]
    return 2 * sum(bool(_ROW_START.match(row)) for row in rows) > len(rows)


def read_libsvm(lines: Iterable[str], options: ReadOptions) -> SparseTable:
    """Read the file. Labels are taken off first: scikit-learn would turn +1 into 1.0."""
    labels, rows = {}, []
    for number, line in enumerate(lines, 1):
        content = line.partition("#")[0].strip()
        if content and number > options.skip_rows:
            first = content.split(maxsplit=1)[0]
            labels[number] = "" if ":" in first else first
            rows.append(f"0 {content[len(labels[number]) :]}\n".encode())
    written = pd.Series(labels, name=Column(1), dtype=object)
    if (several := written.str.contains(",")).any():
        raise DataFileError(f"{first_cell(written, several)} is several labels, and a row has one.")
    return SparseTable(_parse(rows, list(labels)), written)


def _parse(rows: Sequence[bytes], row_numbers: Sequence[int]) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO(b"".join(rows)), zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        if len(rows) > 1:
            # scikit-learn names no line, so halve the rows until the bad one is alone.
            half = len(rows) // 2
            _parse(rows[:half], row_numbers[:half])
            _parse(rows[half:], row_numbers[half:])
        raise DataFileError(
            f"row {row_numbers[0]} is not LIBSVM's 'label index:value ...' with rising indices "
            f"and decimal points ({error})."
        ) from error
