"""What a model remembers of its training file, to read other files the same way."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

_MOST_LISTED = 10**6  # more unnamed features than this are sparse, so a range describes them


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
    # The marks given with --missing. Without them, prediction would read -999 as a value.
    missing: tuple[str, ...] = ()

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name for each column of X."""
        if self.indices is not None:
            return tuple(f"index {index}" for index in self.indices.used())
        return tuple(name for feature in self.features for name in feature.encoded_names)

    def named(self, X: Any) -> Any:
        """X with the header's names, so that the model also checks a DataFrame's columns."""
        return pd.DataFrame(X, columns=self.feature_names, copy=False) if self.has_header else X

    @classmethod
    def of_estimator(cls, estimator: Any) -> Self:
        """For a model that was fitted in Python: its features in order, and then the label."""
        count, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
        classes = tuple(estimator.classes_.astype(str).tolist())
        if names is None and count > _MOST_LISTED:
            return cls("", count + 1, classes, indices=IndexRange(1, count))
        features = tuple(
            Feature(f"column {place + 1}" if names is None else names[place], place + 1)
            for place in range(count)
        )
        return cls("", count + 1, classes, names is not None, count + 1, features)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """The schema in a model file, whose keys are part of that format."""
        span = data["indices"]
        return cls(
            label_name=str(data["label_name"]),
            label_position=int(data["label_position"]),
            classes=tuple(map(str, data["classes"])),
            has_header=bool(data["has_header"]),
            n_columns=int(data["n_columns"]),
            features=tuple(map(_feature_from_dict, data["features"])),
            indices=span and IndexRange(span["first"], span["last"], tuple(span["dropped"])),
            missing=tuple(map(str, data["missing"])),
        )


def _feature_from_dict(data: Any) -> Feature:
    categories = None if data["categories"] is None else tuple(map(str, data["categories"]))
    return Feature(str(data["name"]), int(data["position"]), categories)
