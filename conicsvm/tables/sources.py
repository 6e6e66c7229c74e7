"""From a path or a bundled name to the reader for its format."""

import bz2
import gzip
import io
import lzma
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from ..columns.cells import as_text
from .arff import looks_like_arff, read_arff
from .delimited import first_lines, open_text, read_delimited
from .errors import DataFileError, listing, require_modest_expansion
from .libsvm import SparseTable, looks_like_libsvm, read_libsvm
from .options import ReadOptions
from .parquet import read_parquet
from .table import Column, Table
from .workbook import read_workbook

_BUNDLED = {"wine": "wine", "iris": "iris", "digits": "digits", "wdbc": "breast_cancer"}
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BINARY_READERS = {".xlsx": read_workbook, ".xlsm": read_workbook, ".parquet": read_parquet}
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".npy", ".mat"}


def load(source: str, options: ReadOptions) -> Table | SparseTable:
    """Read a file or a bundled set."""
    path = Path(source)
    try:
        if path.is_file():
            return _read_file(path, options)
    except UnicodeError as error:
        raise DataFileError(
            f"this is not {options.encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
            "encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataFileError(f"cannot be read ({error}).") from error
    if source in _BUNDLED:
        return _bundled(source)
    if path.exists():
        # Judging a file's form takes a first look, which would eat the start of a pipe.
        raise DataFileError("this is a folder or a pipe. Give the path of a data file.")
    raise DataFileError(f"no such file. The bundled data sets are {listing(list(_BUNDLED))}.")


def _read_file(path: Path, options: ReadOptions) -> Table | SparseTable:
    packed = path.suffix.lower() in _UNPACKERS
    suffix = Path(path.stem if packed else path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise DataFileError(f"{suffix} files are not supported. Save the data as CSV or .xlsx.")
    content = _unpacked(path) if packed else path.absolute()
    if read_binary := _BINARY_READERS.get(suffix):
        return read_binary(content if isinstance(content, bytes) else path.read_bytes(), options)
    if suffix == ".arff" or looks_like_arff(lines := first_lines(content, options)):
        # Comments are never used, so they may hold any bytes.
        with open_text(content, options, errors="surrogateescape") as text:
            return read_arff(text, options)
    if options.separator is None and looks_like_libsvm(lines[options.skip_rows :]):
        with open_text(content, options) as text:
            return read_libsvm(text, options)
    return read_delimited(content, options)


def _unpacked(path: Path) -> bytes:
    content, size = io.BytesIO(), path.stat().st_size
    with _UNPACKERS[path.suffix.lower()](path) as file:
        while content.write(file.read(1 << 20)):
            require_modest_expansion(size, content.tell())
    return content.getvalue()


def _bundled(name: str) -> Table:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{_BUNDLED[name]}")()
    frame = pd.DataFrame(bunch.data).assign(y=as_text(pd.Series(bunch.target_names[bunch.target])))
    names = [*map(str, bunch.feature_names), "label"]
    frame.columns = [Column(position, name) for position, name in enumerate(names, 1)]
    return Table(frame.set_axis(frame.index + 1))
