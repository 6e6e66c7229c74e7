"""From the model options and a data set to a fitted estimator, for `fit` and `cv`."""

import ast
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..estimators.common import class_weighted
from ..estimators.kinds import KINDS
from ..models.data import LabelledData
from .console import tell
from .data import class_values, hint_at_scales, named_class, naming_file_rows, read_data, scaler_for
from .tables import Dataset

_UNLABELLED = -1
_WORDS = {"true": True, "false": False, "none": None, "inf": np.inf}


def prepare(args: Namespace) -> tuple[Dataset, Any]:
    """The data and the unfitted estimator that the options ask for."""
    kind, estimator = KINDS[args.model], _estimator(args)
    data = read_data(args, allow_unlabelled=kind.semisupervised)
    if kind.semisupervised and not data.unlabelled.any():
        if "-1" in data.classes and len(data.classes) > 2:
            raise ValueError("No label is empty. If -1 means unlabelled, add --unlabelled=-1.")
        tell("No row is unlabelled. Leave such labels empty, or name their mark with --unlabelled.")
    if getattr(estimator, "inside", None) is not None:
        if len(data.classes) > 2:
            raise ValueError("--inside is for two classes. With more, each has its own surface.")
        estimator.inside = named_class(data, str(estimator.inside), "--inside")
    if not args.standardize:
        hint_at_scales(data)
    return data, estimator


def _estimator(args: Namespace) -> Any:
    estimator = KINDS[args.model].estimator_class()
    known = estimator.get_params()
    settings = {"random_state": args.seed} if "random_state" in known else {}
    for name in ("C", "method", "kernel", "inside", "backend"):
        if getattr(args, name) is not None:
            settings[name] = getattr(args, name)
    for setting in args.set:
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}.")
        settings[name.replace("-", "_")] = _value(text)
    if unknown := [name for name in settings if name not in known]:
        raise ValueError(
            f"--model {args.model} has no parameter {unknown[0]}. It has {', '.join(known)}."
        )
    return estimator.set_params(**settings)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)


def train(estimator: Any, data: Dataset, args: Namespace) -> Any:
    """A fitted copy of the estimator, after a scaler if the options ask for one."""
    X = data.schema.named(data.X)
    scaler = scaler_for(data.X) if args.standardize else None
    X = scaler.fit_transform(X) if scaler else X
    try:
        with naming_file_rows(data):
            model = _fit(estimator, X, data, KINDS[args.model].semisupervised)
    except (TypeError, AttributeError, IndexError) as error:
        if not args.set:
            raise
        raise ValueError(f"A value of --set {', '.join(args.set)} is unfit: {error}") from error
    return Pipeline([("standardize", scaler), ("classify", model)]) if scaler else model


def _fit(estimator: Any, X: Any, data: Dataset, semisupervised: bool) -> Any:
    labelled = ~data.unlabelled
    values = class_values(data.labels[labelled], data.classes)
    if not semisupervised:
        return clone(estimator).fit(X, values)
    # The fit sees the classes' numbers, since a class called -1 would mean unlabelled.
    codes, weights = np.full(len(labelled), _UNLABELLED), np.ones(len(labelled))
    classes, codes[labelled] = np.unique(values, return_inverse=True)
    model, names = clone(estimator), classes.tolist()
    if getattr(model, "inside", None) is not None:
        model.inside = names.index(model.inside)
    if model.class_weight is not None:
        coded = LabelledData(X[labelled], classes, codes[labelled], None)
        weights[labelled] = class_weighted(coded, model.class_weight).weights
        model.class_weight = None
    model.fit(X, codes, weights)
    model.classes_ = classes[model.classes_]
    if hasattr(model, "inside_"):
        model.inside_ = names[model.inside_]
    return model.set_params(**estimator.get_params())


def predicted_labels(model: Any, X: Any) -> NDArray[np.str_]:
    """The model's predictions, spelled as in the training file."""
    return np.asarray(model.predict(X)).astype(str)
