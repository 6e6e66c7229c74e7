"""Writing and reading the archive, and refusing one that cannot be trusted to predict."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..columns.pipeline import TableEncoder, TablePipeline
from ..columns.schema import Feature, IndexRange, Schema
from .checks import check_columns, check_model
from .files import PathLike, write_atomically
from .inputs import schema_of, trial_input
from .values import Arrays, decode, encode

FORMAT, VERSION = "conicsvm-model", 4
_DOCUMENT = "model.json"
_ZIP_HEADER_BYTES = 30  # before a member's name
# Arrays are stored as they are and the document shrinks some tens of times, so an archive that
# unpacks to more than this many times its size, and this many bytes besides, is no model.
_MOST_EXPANSION, _SPARE_BYTES = 100, 1 << 22


class ModelFileError(ValueError):
    """The file is not a model, is damaged, or comes from a later release."""


def save(estimator: Any, path: PathLike) -> None:
    """Store a fitted estimator, for `load` and for `conicsvm predict`. The file holds no pickle.

    Parameters
    ----------
    estimator
        One of ours. It may be in a OneVsRestClassifier, and in a Pipeline after ColumnTransformer,
        OneHotEncoder, SimpleImputer and StandardScaler steps.
    path
        The file. An existing one is replaced only if it is a model file too.

    Examples
    --------
    >>> save(GeometricMarginSVC().fit([[0], [2]], [0, 1]), "line.model")
    """
    if not (hasattr(estimator, "get_params") and is_classifier(estimator)):
        raise ValueError(
            f"save(estimator, path) takes a fitted classifier, not a {type(estimator).__name__}."
        )
    check_is_fitted(estimator)
    columns = None
    if isinstance(estimator, Pipeline) and isinstance(estimator[0], TableEncoder):
        classes = tuple(sorted(estimator.classes_.astype(str).tolist()))
        columns = replace(estimator[0].columns_, classes=classes)
        estimator = estimator[1] if len(estimator) == 2 else Pipeline(estimator.steps[1:])
    write_model(estimator, columns, path)


def load(path: PathLike) -> Any:
    """The fitted estimator in a file from `save` or `conicsvm fit`, of this or any older release.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    estimator
        A model that `conicsvm fit` trained on a table comes as a pipeline that takes such a table.

    Raises
    ------
    ModelFileError
        If the file is not a model, is damaged, or comes from a later release.

    Examples
    --------
    >>> save(GeometricMarginSVC().fit([[0], [2]], [0, 1]), "line.model")
    >>> load("line.model").predict([[3]])
    array([1])
    """
    estimator, columns = read_model(path)
    if not columns.takes_table:
        return estimator
    steps = estimator.steps if isinstance(estimator, Pipeline) else [("classify", estimator)]
    return TablePipeline([("encode", TableEncoder(columns).remember(columns)), *steps])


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
    document = {
        "format": FORMAT,
        "version": VERSION,
        "columns": None if columns is None else asdict(columns),
        "model": model,
    }
    _build(document, dict(arrays))  # a file that would be refused is better not written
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
        columns = schema_of(estimator)
    else:
        columns = _stored_schema(stored)
        check_columns(columns, features, estimator.classes_)
    estimator.predict(trial_input(estimator, columns, features))
    return estimator, columns


def _stored_schema(stored: dict[str, Any]) -> Schema:
    """The schema in a file, which has lists for its tuples."""

    def record(build: Any, values: dict[str, Any]) -> Any:
        return build(
            **{k: tuple(v) if isinstance(v, list | tuple) else v for k, v in values.items()}
        )

    features = [record(Feature, feature) for feature in stored["features"]]
    indices = stored["indices"] and record(IndexRange, stored["indices"])
    schema: Schema = record(Schema, stored | {"features": features, "indices": indices})
    texts = [schema.label_name, schema.encoding, *schema.classes, *schema.missing]
    texts += [text for f in features for text in (f.name, f.unit, *(f.categories or f.words or ()))]
    counts = [schema.label_position, schema.n_columns, *(each.position for each in features)]
    if {*map(type, texts)} != {str} or {*map(type, counts)} != {int}:
        raise ValueError("the columns are not described by text and whole numbers")
    return schema
