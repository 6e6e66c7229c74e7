"""From a path or a bundled name to the reader for its format."""

import gzip
import os
import zlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .arff import looks_like_arff, read_arff
from .cells import Notation
from .delimited import first_lines, read_delimited
from .errors import DataFileError, listing
from .libsvm import looks_like_libsvm, read_libsvm
from .options import ReadOptions
from .table import Column, SparseTable, Table, Texts
from .workbook import read_workbook

Source = str | os.PathLike[str]

_LOADERS = {
    "wine": "load_wine",
    "iris": "load_iris",
    "digits": "load_digits",
    "wdbc": "load_breast_cancer",
}
BUNDLED_NAMES = tuple(_LOADERS)
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".parquet", ".json", ".npy", ".mat"}


def load(
    source: Source, options: ReadOptions, known_names: Collection[str] = ()
) -> Table | SparseTable:
    """Read a file or a bundled set. A row that holds one of `known_names` is a header."""
    path = Path(source)
    try:
        if path.is_file():
            return _read_file(path, options, (*known_names, *options.named_columns))
    except UnicodeError as error:
        raise DataFileError(
            f"this is not {options.encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
            "encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataFileError(f"this is not a complete gzip file ({error}).") from error
    except OSError as error:
        raise DataFileError(f"cannot be read ({error.strerror or error}).") from error
    if source in _LOADERS:
        return _bundled(str(source), options)
    if path.exists():
        # Judging a file's form takes a first look, which would eat the start of a pipe.
        raise DataFileError("this is a folder or a pipe. Give the path of a data file.")
    raise DataFileError(f"no such file. The bundled data sets are {listing(BUNDLED_NAMES)}.")


def _read_file(
    path: Path, options: ReadOptions, known_names: Collection[str]
) -> Table | SparseTable:
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    opener: Callable[..., Any] = gzip.open if name.endswith(".gz") else open
    if suffix in _OTHER_FORMATS:
        raise DataFileError(f"{suffix} files are not supported. Save the data as CSV or .xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        with opener(path, "rb") as file:
            return read_workbook(file.read(), options, known_names)
    open_text = partial(opener, path, "rt", encoding=options.encoding or "utf-8-sig")
    lines = first_lines(open_text, options)
    if suffix == ".arff" or looks_like_arff(lines):
        with open_text() as text:
            return read_arff(text.read(), options)
    if options.separator is None and looks_like_libsvm(lines[options.skip_rows :]):
        with open_text() as text:
            return read_libsvm(text, options)
    plain_file = path.absolute() if opener is open else None
    return read_delimited(open_text, options, known_names, path=plain_file)


def _bundled(name: str, options: ReadOptions) -> Table:
    from sklearn import datasets

    bunch = getattr(datasets, _LOADERS[name])()
    notation = Notation(options.missing_marks)

    def written(values: np.ndarray) -> Texts:
        return Texts.of([f"{value:.15g}" for value in values])

    columns = [
        Column(position, str(title), notation, values, partial(written, values))
        for position, (title, values) in enumerate(
            zip(bunch.feature_names, bunch.data.T, strict=True), 1
        )
    ]
    labels = Texts.of(bunch.target_names[bunch.target].astype(str))
    columns.append(Column(len(columns) + 1, "label", notation, None, lambda: labels))
    return Table(columns, np.arange(1, len(bunch.target) + 1))
