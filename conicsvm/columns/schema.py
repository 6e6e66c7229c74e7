"""What a model remembers of its training file, to read other tables the same way."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy import sparse

GAP = ""  # the category of the rows that have none


@dataclass(frozen=True)
class Feature:
    """A column that the model uses.

    With `categories` it gives one 0/1 feature for each. With `words` it is free text, and `idf` has
    each word's inverse document frequency. Otherwise it holds numbers, which may be
    written with `unit`, and `fill` stands in for a gap. `had_gaps` is about the training rows.
    With `fractions`, the unit is % and a bare 0.17 is 17%, as the training workbook stored it.
    """

    name: str
    position: int
    categories: tuple[str, ...] | None = None
    unit: str = ""
    fill: float | None = None
    had_gaps: bool = False
    fractions: bool = False
    words: tuple[str, ...] | None = None
    idf: tuple[float, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether its cells are read as numbers."""
        return self.categories is None and self.words is None

    @property
    def encoded_names(self) -> tuple[str, ...]:
        """The names of its columns in X."""
        if self.words is not None:
            return tuple(f"{self.name}: {word}" for word in self.words)
        if self.categories is None:
            return (self.name,)
        return tuple(f"{self.name}={category or '(missing)'}" for category in self.categories)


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
    """The training file's columns: `features` for a table, `indices` for a LIBSVM file.

    The fields are keys of the model file, and docs/model-file.md describes them.
    """

    label_name: str
    label_position: int
    classes: tuple[str, ...]
    has_header: bool = False
    n_columns: int = 0
    features: tuple[Feature, ...] = ()
    indices: IndexRange | None = None
    missing: tuple[str, ...] = ()
    takes_table: bool = False
    decimal: str = "."
    constant: tuple[int, ...] = ()
    sparse: bool = False
    encoding: str = ""

    def __repr__(self) -> str:
        return f"<{len(self.features)} columns>"  # a pipeline prints it

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name for each column of X."""
        if self.indices is not None:
            return tuple(f"index {index}" for index in self.indices.used())
        return tuple(name for feature in self.features for name in feature.encoded_names)

    def named(self, X: Any) -> Any:
        """X with the header's names, so that the model also checks a DataFrame's columns."""
        if not self.has_header or self.sparse or sparse.issparse(X):
            return X
        return pd.DataFrame(X, columns=self.feature_names, copy=False)
