"""Columns that give the label away, as one does that was filled in after the outcome."""

import numpy as np
import pandas as pd

from ..columns.cells import is_text
from ..conic.arrays import Indices
from ..tables import Dataset

# A column is tried on all the rows only if it passes on this many of each class.
_SCREENED_ROWS = 300
# Below this many rows outside the largest class, some column can agree with the label by chance.
_FEWEST_ROWS = 10
# A copy of the label may have a few slips: this share of the errors of naming the largest class.
_SLIPS = 0.04
# Values that fewer of those rows share could each be given a class, whatever the labels were.
_ROWS_PER_VALUE = 3


def leaking_columns(data: Dataset) -> list[str]:
    """The names of a table's columns that each, alone, tell the class of nearly every row."""
    if not data.schema.features:
        return []
    labelled = np.flatnonzero(~data.unlabelled)
    codes, classes = pd.factorize(data.labels[labelled])
    members = (np.flatnonzero(codes == code) for code in range(len(classes)))
    screened = np.concatenate([rows[:: 1 + len(rows) // _SCREENED_ROWS] for rows in members])
    return [
        feature.name
        for feature, (_, cells) in zip(data.schema.features, data.inputs.items(), strict=True)
        if all(_tells_class(cells, labelled[part], codes[part]) for part in (screened, slice(None)))
    ]


def _tells_class(cells: pd.Series, rows: Indices, codes: Indices) -> bool:
    """Whether each of the column's few values has a single class.

    Of many values, as of a refund that is 0 or any amount, only the commonest is told from the
    rest. A measurement whose ranges part the classes is just a good feature.
    """
    sizes = np.bincount(codes)
    if (outside_largest := len(codes) - sizes.max()) < _FEWEST_ROWS:
        return False
    values = np.asarray((cells.values.codes if is_text(cells) else cells.values)[rows])
    places = np.unique(values, return_inverse=True)[1]  # the gaps are one value
    if places.max() + 1 > max(len(sizes), outside_largest / _ROWS_PER_VALUE):
        places = (places == np.bincount(places).argmax()).astype(np.intp)
    counts = np.zeros((places.max() + 1, len(sizes)), np.intp)
    np.add.at(counts, (places, codes), 1)
    return bool(len(codes) - counts.max(axis=1).sum() <= _SLIPS * outside_largest)
