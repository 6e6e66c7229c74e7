"""scikit-learn's one-against-rest classifier, put together from its stored binary fits."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import LabelBinarizer


def assemble(template: Any, fitted: Sequence[Any], classes: NDArray[Any]) -> Any:
    """The classifier in which `fitted[i]` tells `classes[i]` from the others."""
    model = OneVsRestClassifier(template)
    model.label_binarizer_ = LabelBinarizer(sparse_output=True).fit(classes)
    model.classes_, model.estimators_ = classes, list(fitted)
    for name in ("n_features_in_", "feature_names_in_"):
        if hasattr(fitted[0], name):
            setattr(model, name, getattr(fitted[0], name))
    return model
