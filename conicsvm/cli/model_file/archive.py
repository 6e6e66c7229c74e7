"""Writing and reading the archive, and refusing one that cannot be trusted to predict."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ..files import PathLike, write_atomically
from ..tables import Schema
from ..tables.schema import model_input
from .values import Arrays, decode, encode, needed_version

FORMAT, VERSION = "conicsvm-model", 2
_DOCUMENT = "model.json"


class ModelFileError(ValueError):
    """The file is not a model, is damaged, or comes from a later release."""


@dataclass(frozen=True)
class StoredModel:
    """A fitted estimator, and the columns of a data file that it reads."""

    estimator: Any
    columns: Schema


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
    return read_model(path).estimator


def require_replaceable(path: PathLike) -> None:
    """Refuse to put a model in place of some other file, such as data named by mistake."""
    file = Path(path)
    if file.is_file() and file.stat().st_size and not _starts_like_a_model(file):
        raise ValueError(f"{path} exists and is not a model file. Choose another name.")


def _starts_like_a_model(path: PathLike) -> bool:
    # The first member's name follows a header of 30 bytes, also in a file that was cut short.
    with open(path, "rb") as file:
        start = file.read(30 + len(_DOCUMENT))
    return start.startswith(b"PK") and start.endswith(_DOCUMENT.encode())


def write_model(estimator: Any, columns: Schema | None, path: PathLike) -> None:
    """Write the file. The same model always gives the same bytes."""
    require_replaceable(path)
    arrays: Arrays = {}
    model = encode(estimator, arrays)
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


def read_model(path: PathLike) -> StoredModel:
    """Read the file, and prove on one row that the model in it works."""
    content = io.BytesIO(Path(path).read_bytes())
    foreign = ModelFileError(
        f"{path} is not a conicsvm model file. `conicsvm fit DATA --out MODEL` writes one."
    )
    if not zipfile.is_zipfile(content) and not _starts_like_a_model(path):
        raise foreign
    try:
        with zipfile.ZipFile(content) as archive:
            document = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in archive.namelist() else 0
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise foreign
            if document["version"] > VERSION:
                raise ModelFileError(
                    f"{path} has format version {document['version']}, and this release reads up "
                    f"to version {VERSION}. Upgrade with `pip install --upgrade conicsvm`."
                )
            arrays = {
                name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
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


def _build(document: dict[str, Any], arrays: Arrays) -> StoredModel:
    estimator, stored = decode(document["model"], arrays), document["columns"]
    columns = Schema.of_estimator(estimator) if stored is None else Schema.from_dict(stored)
    estimator.predict(model_input(np.zeros((1, len(columns.feature_names))), columns))
    return StoredModel(estimator, columns)
