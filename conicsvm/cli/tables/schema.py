"""What a model remembers of its training file, to read other files the same way."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from .errors import DataFileError


@dataclass(frozen=True)
class Feature:
    """A column that the model uses. With `categories`, it gives one 0/1 feature for each."""

    name: str
    position: int
    categories: tuple[str, ...] | None = None

    @property
    def encoded_names(self) -> tuple[str, ...]:
        """The names of its columns in X."""
        if self.categories is None:
            return (self.name,)
        return tuple(f"{self.name}={category}" for category in self.categories)


@dataclass(frozen=True)
class IndexRange:
    """The LIBSVM indices that a model uses: `first` to `last`, without `dropped`."""

    first: int
    last: int
    dropped: tuple[int, ...] = ()

    def used(self) -> list[int]:
        """The index behind each column of X."""
        dropped = set(self.dropped)
        return [index for index in range(self.first, self.last + 1) if index not in dropped]


@dataclass(frozen=True)
class Schema:
    """The training file's columns: `features` for a table, `indices` for a LIBSVM file."""

    label_name: str
    label_position: int
    classes: tuple[str, ...]
    has_header: bool = False
    n_columns: int = 0
    features: tuple[Feature, ...] = ()
    indices: IndexRange | None = None
    # What --missing said, or a mark such as -999 would be a value at prediction.
    missing: tuple[str, ...] = ()

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name for each column of X."""
        if self.indices is not None:
            return tuple(f"index {index}" for index in self.indices.used())
        return tuple(name for feature in self.features for name in feature.encoded_names)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` takes."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Undo `to_dict`, also after a trip through JSON."""
        try:
            span = data["indices"]
            return cls(
                label_name=str(data["label_name"]),
                label_position=int(data["label_position"]),
                classes=tuple(map(str, data["classes"])),
                has_header=bool(data["has_header"]),
                n_columns=int(data["n_columns"]),
                features=tuple(map(_feature_from_dict, data["features"])),
                indices=None if span is None else _range_from_dict(span),
                missing=tuple(map(str, data["missing"])),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise DataFileError(f"the model's list of columns is damaged ({error!r}).") from error


def _feature_from_dict(data: Any) -> Feature:
    categories = None if data["categories"] is None else tuple(map(str, data["categories"]))
    return Feature(str(data["name"]), int(data["position"]), categories)


def _range_from_dict(data: Any) -> IndexRange:
    return IndexRange(int(data["first"]), int(data["last"]), tuple(map(int, data["dropped"])))
