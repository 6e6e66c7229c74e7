"""Free text as TF-IDF features: each word's log count times its rarity, scaled to length 1."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .schema import Feature


def with_vocabulary(feature: Feature, cells: pd.Series) -> Feature:
    """The feature with the words of these cells, and their inverse document frequencies."""
    try:
        vectorizer = _vectorizer().fit(_documents(cells))
    except ValueError as error:
        raise ValueError(
            f"The column {feature.name!r} has no words of two letters or more to learn from."
        ) from error
    words = tuple(vectorizer.get_feature_names_out().tolist())
    return replace(feature, words=words, idf=tuple(vectorizer.idf_.tolist()))


def tf_idf(feature: Feature, cells: pd.Series) -> Any:
    """A sparse row for each cell. Words that training did not see are passed over."""
    vectorizer = _vectorizer(vocabulary=feature.words)
    vectorizer.idf_ = np.array(feature.idf)
    return sparse.csr_array(vectorizer.transform(_documents(cells)))


def _vectorizer(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, **settings)


def _documents(cells: pd.Series) -> list[str]:
    return list(cells.astype(object).fillna(""))
