"""Writing and reading the archive, and refusing one that cannot be trusted to predict."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .checks import check_columns, check_model
from .files import PathLike, write_atomically
from .schema import Schema
from .values import Arrays, decode, encode, needed_version

FORMAT, VERSION = "conicsvm-model", 3
_DOCUMENT = "model.json"
_ZIP_HEADER_BYTES = 30  # before a member's name
# Arrays are stored as they are and the document shrinks some tens of times, so an archive that
# unpacks to more than this many times its size, and this many bytes besides, is no model.
_MOST_EXPANSION, _SPARE_BYTES = 100, 1 << 22


class ModelFileError(ValueError):
    """The file is not a model, is damaged, or comes from a later release."""


def save(estimator: Any, path: PathLike) -> None:
    """Store a fitted estimator, for `load` and for `conicsvm predict`.

    It may be in a OneVsRestClassifier, and in a Pipeline after a StandardScaler. The file holds no
    pickle, and replaces an existing file only if that is a model file too.
    """
    if not (hasattr(estimator, "get_params") and is_classifier(estimator)):
        raise ValueError(
            f"save(estimator, path) takes a fitted classifier, not a {type(estimator).__name__}."
        )
    check_is_fitted(estimator)
    write_model(estimator, None, path)


def load(path: PathLike) -> Any:
    """The fitted estimator in a file from `save` or `conicsvm fit`. Raises ModelFileError."""
    return read_model(path)[0]


def require_replaceable(path: PathLike) -> None:
    """Refuse to put a model in place of some other file, such as data named by mistake."""
    file = Path(path)
    if file.is_file() and file.stat().st_size and not _starts_like_a_model(file):
        raise ValueError(f"{path} exists and is not a model file. Choose another name.")


def _starts_like_a_model(path: PathLike) -> bool:
    # The first member's name is there even in a file that was cut short.
    with open(path, "rb") as file:
        start = file.read(_ZIP_HEADER_BYTES + len(_DOCUMENT))
    return start.startswith(b"PK") and start.endswith(_DOCUMENT.encode())


def write_model(estimator: Any, columns: Schema | None, path: PathLike) -> None:
    """Write the file. The same model always gives the same bytes."""
    require_replaceable(path)
    arrays: Arrays = {}
    model = encode(estimator, arrays)
    check_model(estimator)  # a file that would be refused is better not written
    document = {
        "format": FORMAT,
        "version": needed_version(model),  # so that older releases read all that they can
        "columns": None if columns is None else asdict(columns),
        "model": model,
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        text = json.dumps(document, indent=1, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(name), member.getvalue())
    write_atomically(path, content.getvalue())


def read_model(path: PathLike) -> tuple[Any, Schema]:
    """The estimator and the columns that it reads, checked for agreement and tried on one row."""
    content = io.BytesIO(Path(path).read_bytes())
    foreign = ModelFileError(
        f"{path} is not a conicsvm model file. `conicsvm fit DATA --out MODEL` writes one."
    )
    if not zipfile.is_zipfile(content) and not _starts_like_a_model(path):
        raise foreign
    try:
        with zipfile.ZipFile(content) as archive:
            if _DOCUMENT not in archive.namelist():
                raise foreign
            _require_modest_size(archive, content.getbuffer().nbytes)
            document = json.loads(_member(archive, _DOCUMENT))
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise foreign
            if document["version"] > VERSION:
                raise ModelFileError(
                    f"{path} has format version {document['version']}, and this release reads up "
                    f"to version {VERSION}. Upgrade with `pip install --upgrade conicsvm`."
                )
            arrays = {
                name: np.load(io.BytesIO(_member(archive, name)), allow_pickle=False)
                for name in set(archive.namelist())
                if name.endswith(".npy")
            }
        return _build(document, arrays)
    except ModelFileError:
        raise
    except Exception as error:  # damage can surface as any error of zipfile, NumPy or an estimator
        raise ModelFileError(
            f"{path} is cut short or damaged ({type(error).__name__}: {error}). "
            "Copy it again, or fit the model again."
        ) from error


def _require_modest_size(archive: zipfile.ZipFile, packed: int) -> None:
    members = archive.infolist()
    if {each.compress_type for each in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("a member is neither stored nor deflated")
    unpacked = sum(each.file_size for each in members)
    if unpacked > _MOST_EXPANSION * packed + _SPARE_BYTES:
        raise ValueError(f"its {packed:,} bytes claim to unpack to {unpacked:,}")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's content. `ZipFile.read` would unpack it all, whatever size it declares."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _build(document: dict[str, Any], arrays: Arrays) -> tuple[Any, Schema]:
    estimator, stored = decode(document["model"], arrays), document["columns"]
    features = check_model(estimator)
    if stored is None:
        columns = Schema.of_estimator(estimator)
    else:
        columns = Schema.from_dict(stored)
        check_columns(columns, features, estimator.classes_)
    estimator.predict(columns.named(np.zeros((1, features))))
    return estimator, columns
