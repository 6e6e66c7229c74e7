"""LIBSVM (svmlight) text, read by scikit-learn."""

import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .cells import Notation
from .errors import DataFileError
from .options import ReadOptions
from .table import Column, SparseTable, Texts

_ROW_START = re.compile(r"\s*([^\s:;]+\s+)?(qid:\d+\s+)?\d+:[^\s:;]+(\s+\d+:|\s*(#|$))")


def looks_like_libsvm(lines: Sequence[str]) -> bool:
    """Whether most lines with more than a label go on with index:value pairs."""
    rows = [line for line in lines if re.search(r"\S\s+\S|:", line.partition("#")[0])]
    return 2 * sum(bool(_ROW_START.match(row)) for row in rows) > len(rows)


def read_libsvm(lines: Iterable[str], options: ReadOptions) -> SparseTable:
    """Read the file. Labels are set aside first: scikit-learn would turn +1 into 1.0."""
    labels, rows, row_numbers = [], [], []
    for number, line in enumerate(lines, 1):
        content = line.partition("#")[0].strip()
        if content and number > options.skip_rows:
            first = content.split(maxsplit=1)[0]
            label = "" if ":" in first else first
            labels.append(label)
            rows.append(f"0 {content[len(label) :]}\n".encode())
            row_numbers.append(number)
    if not rows:
        raise DataFileError("there are no rows of data.")
    texts = Texts.of(labels)
    column = Column(1, "", Notation(options.missing_marks), None, lambda: texts)
    return SparseTable(_parse(rows, row_numbers), column, np.array(row_numbers))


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
