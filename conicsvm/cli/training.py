"""From the model options and a data set to a fitted estimator, for `fit` and `cv`."""

import ast
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .console import tell
from .data import class_values, hint_at_scales, named_class, naming_file_rows, read_data, scaler_for
from .jobs import run_jobs
from .kinds import KINDS
from .one_against_rest import assemble
from .tables import Dataset
from .tables.schema import model_input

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
    """A fitted copy of the estimator, after a scaler and one against the rest where need be."""
    X = model_input(data.X, data.schema)
    scaler = scaler_for(data.X) if args.standardize else None
    X = scaler.fit_transform(X) if scaler else X
    try:
        with naming_file_rows(data):
            model = _fit(estimator, X, data, KINDS[args.model].binary)
    except (TypeError, AttributeError, IndexError) as error:
        if not args.set:
            raise
        raise ValueError(f"A value of --set {', '.join(args.set)} is unfit: {error}") from error
    return Pipeline([("standardize", scaler), ("classify", model)]) if scaler else model


def _fit(estimator: Any, X: Any, data: Dataset, binary: bool) -> Any:
    labelled = ~data.unlabelled
    values = class_values(data.labels[labelled], data.classes)
    if not binary:
        return clone(estimator).fit(X, values)
    classes = np.unique(values)

    def against_rest(value: Any) -> NDArray[Any]:
        signs = np.full(len(labelled), _UNLABELLED)
        signs[labelled] = values == value
        return signs

    if len(classes) > 2:
        cases = [(X, against_rest(value)) for value in classes]
        fitted = run_jobs(lambda *case: clone(estimator).fit(*case), cases, 1, "Classes")
        return assemble(estimator, fitted, classes)
    if labelled.all() and "-1" not in data.classes:
        return clone(estimator).fit(X, values)
    return _fit_as_0_and_1(estimator, X, against_rest(classes[-1]), classes)


def _fit_as_0_and_1(estimator: Any, X: Any, signs: NDArray[Any], classes: NDArray[Any]) -> Any:
    """Keep the user's labels out of the fit, where a class called -1 would mean unlabelled."""
    model, names = clone(estimator), classes.tolist()
    as_given = {name: getattr(model, name, None) for name in ("inside", "class_weight")}
    if as_given["inside"] is not None:
        model.inside = names.index(model.inside)
    if isinstance(as_given["class_weight"], dict):
        code_of = {name: code for code, name in enumerate(names)}
        model.class_weight = {
            code_of.get(name, str(name)): w for name, w in model.class_weight.items()
        }
    model.fit(X, signs)
    model.classes_, model.inside_ = classes, names[model.inside_]
    return model.set_params(**{name: item for name, item in as_given.items() if item is not None})


def predicted_labels(model: Any, X: Any) -> NDArray[np.str_]:
    """The model's predictions, spelled as in the training file."""
    return np.asarray(model.predict(X)).astype(str)
