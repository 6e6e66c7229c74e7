"""Estimators and their parts as JSON values, with the arrays set aside."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelBinarizer

from .transformers import TRANSFORMERS
from .vocabulary import CLASSES, ESTIMATORS, IMPLIED, RECORDS

Arrays = dict[str, NDArray[Any]]

_KIND_OF = {stored.type: kind for kind, stored in (CLASSES | TRANSFORMERS).items()}


def encode(value: Any, arrays: Arrays) -> Any:
    """The value as JSON data. Its numeric and text arrays are added to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"kind": "float", "value": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"kind": "tuple", "items": encode(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"kind": "mapping", "items": encode(list(map(list, value.items())), arrays)}
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        parts = encode([rows.data, rows.indices, rows.indptr], arrays)
        return {"kind": "csr", "shape": list(rows.shape), "parts": parts}
    if type(value) in _KIND_OF:
        return _encode_object(_KIND_OF[type(value)], value, arrays)
    if hasattr(value, "__array__"):
        return _encode_array(np.asarray(value), arrays)
    raise ValueError(
        f"A model file holds no code, so it cannot hold {value!r:.80}. It takes conicsvm's "
        "estimators with a named kernel, alone, in a OneVsRestClassifier, or in a Pipeline after "
        "ColumnTransformer, OneHotEncoder, SimpleImputer and StandardScaler steps. Of a grid "
        "search, save best_estimator_."
    )


def _encode_array(array: NDArray[Any], arrays: Arrays) -> Any:
    if array.dtype.hasobject:  # which .npy would pickle
        items = encode(array.ravel().tolist(), arrays)
        return {"kind": "objects", "shape": list(array.shape), "items": items}
    name = f"arrays/{len(arrays)}.npy"
    arrays[name] = array
    return {"kind": "array", "file": name}


def _encode_object(kind: str, value: Any, arrays: Arrays) -> Any:
    def encoded(values: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(item, arrays) for name, item in values.items()}

    if kind in TRANSFORMERS:
        if not hasattr(value, "n_features_in_"):
            raise ValueError(f"Put the {type(value).__name__} before the OneVsRestClassifier.")
        parameters, state = map(encoded, TRANSFORMERS[kind].describe(value))
        return {"kind": kind, "parameters": parameters, "state": state}
    if kind == "one-against-rest" and getattr(value, "multilabel_", False):
        raise ValueError("A model file holds one label for each row, not a multilabel model.")
    node: dict[str, Any] = {"kind": kind}
    if kind in ESTIMATORS:
        node["parameters"] = encoded(_parameters(value))
    attributes = CLASSES[kind].attributes.items()
    node["state"] = encoded(
        {name: getattr(value, a) for name, a in attributes if hasattr(value, a)}
    )
    return node


def _parameters(estimator: Any) -> dict[str, Any]:
    """The parameters, without those that are live objects and play no part in prediction."""
    given = estimator.get_params(deep=False)
    # scikit-learn's other parameters come and go with its releases.
    kept = {
        "pipeline": ["steps"],
        "one-against-rest": ["estimator"],
        "standardize": ["with_mean", "with_std"],
    }.get(_KIND_OF[type(estimator)], given)
    parameters = {name: given[name] for name in kept}
    if hasattr(parameters.get("backend"), "name"):
        parameters["backend"] = parameters["backend"].name
    if isinstance(parameters.get("random_state"), np.random.RandomState):
        parameters["random_state"] = None
    if callable(parameters.get("extend")):  # None would let a refit drop its constraints silently
        parameters["extend"] = "not stored"
    return parameters


def decode(node: Any, arrays: Arrays) -> Any:
    """Undo `encode`, taking the arrays out of `arrays`."""
    if isinstance(node, list):
        return [decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match kind := node["kind"]:
        case "float":
            # scikit-learn finds a gap among objects by its identity with np.nan.
            return np.nan if math.isnan(value := float(node["value"])) else value
        case "tuple":
            return tuple(decode(node["items"], arrays))
        case "mapping":
            return dict(decode(node["items"], arrays))
        case "array":
            return arrays.pop(node["file"])  # used once, so a small file cannot be a huge model
        case "objects":
            return np.fromiter(decode(node["items"], arrays), object).reshape(node["shape"])
        case "csr":
            matrix = sparse.csr_array(tuple(decode(node["parts"], arrays)), tuple(node["shape"]))
            matrix.check_format(full_check=True)  # products trust the indices
            return matrix
    return _decode_object(kind, node, arrays)


def _decode_object(kind: str, node: Any, arrays: Arrays) -> Any:
    if kind in TRANSFORMERS:
        parts = (
            {name: decode(item, arrays) for name, item in node[key].items()}
            for key in ("parameters", "state")
        )
        return TRANSFORMERS[kind].rebuild(*parts)
    if kind not in CLASSES:
        raise ValueError(f"the kind {kind!r} is unknown")
    build, attributes = CLASSES[kind].type, CLASSES[kind].attributes
    implied = {name: IMPLIED[kind, name] for name in attributes if (kind, name) in IMPLIED}
    stored = implied | node["state"] | node.get("details", {})  # which versions 1 to 3 had
    state = {attributes[name]: decode(item, arrays) for name, item in stored.items()}
    if kind in RECORDS:
        return build(**state)
    estimator = build(**{name: decode(item, arrays) for name, item in node["parameters"].items()})
    vars(estimator).update(state)
    if build is Pipeline:  # a step that has names was given a DataFrame by the one before
        steps = [step for _, step in estimator.steps if hasattr(step, "fit")]
        for step, following in pairwise(steps):
            if hasattr(following, "feature_names_in_"):
                step.set_output(transform="pandas")
    if build is OneVsRestClassifier:  # the rest of its state follows from its classes and parts
        estimator.label_binarizer_ = LabelBinarizer(sparse_output=True).fit(estimator.classes_)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(estimator.estimators_[0], name):
                setattr(estimator, name, getattr(estimator.estimators_[0], name))
    return estimator
