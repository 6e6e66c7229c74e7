"""scikit-learn's imputer, one-hot encoder and column transformer, as plain values and back.

Their private state changes between releases. So a file holds what they have learnt in public, and
loading fits a new one on a few made-up rows from which it learns the same.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

Values = dict[str, Any]

# Rebuilding takes time and memory for each made-up cell, and a small file can ask for many.
_MOST_CELLS = 10**7


def _chosen(step: Any, names: str) -> Values:
    return {name: getattr(step, name) for name in names.split()}


def _inputs(step: Any) -> Values:
    names = getattr(step, "feature_names_in_", None)
    return {"n_features": step.n_features_in_, "feature_names": names}


def _require_few(n_cells: int) -> None:
    if n_cells > _MOST_CELLS:
        raise ValueError(f"A model file's encoding steps take at most {_MOST_CELLS:,} values.")


def _table(columns: list[Any], state: Values) -> pd.DataFrame:
    if len(columns) != state["n_features"]:
        raise ValueError("a step's values and its number of features disagree")
    frame = pd.DataFrame(dict(enumerate(columns)))
    return frame if (names := state["feature_names"]) is None else frame.set_axis(names, axis=1)


def _describe_imputer(step: SimpleImputer) -> tuple[Values, Values]:
    names = "missing_values strategy fill_value add_indicator keep_empty_features"
    flagged = step.indicator_.features_.tolist() if step.add_indicator else []
    state = {"statistics": step.statistics_, "flagged": flagged}
    return _chosen(step, names), _inputs(step) | state


def _rebuild_imputer(parameters: Values, state: Values) -> SimpleImputer:
    step, flagged = SimpleImputer(**parameters), set(state["flagged"])
    gap, statistics = step.missing_values, state["statistics"]
    values = [gap if pd.isna(value) else value for value in statistics.tolist()]
    columns = [[value, gap if place in flagged else value] for place, value in enumerate(values)]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # on made-up rows
        step.fit(_table(columns, state))
    # scikit-learn's releases differ in this type: a constant is an object in some, or a number.
    step.statistics_ = statistics.astype(step.statistics_.dtype)
    return step


def _rare(step: OneHotEncoder) -> list[list[int]] | None:
    """The places of each column's infrequent categories, if the encoder groups those."""
    if step.min_frequency is None and step.max_categories is None:
        return None
    pairs = zip(step.categories_, step.infrequent_categories_, strict=True)
    return [
        [] if rare is None else pd.Index(every).get_indexer(rare).tolist() for every, rare in pairs
    ]


def _describe_encoder(step: OneHotEncoder) -> tuple[Values, Values]:
    names = "categories drop sparse_output handle_unknown min_frequency max_categories"
    parameters = _chosen(step, f"{names} feature_name_combiner")
    state = {"categories": step.categories_, "infrequent": _rare(step)}
    return parameters | {"dtype": np.dtype(step.dtype).name}, _inputs(step) | state


def _rebuild_encoder(parameters: Values, state: Values) -> OneHotEncoder:
    categories, rare = state["categories"], state["infrequent"]
    step = OneHotEncoder(**parameters | {"dtype": np.dtype(parameters["dtype"]).type})
    # A category that is declared and never occurs is infrequent.
    frequent = (
        list(map(np.delete, categories, rare, strict=True))
        if rare
        else [each[:1] for each in categories]
    )
    _require_few((n_rows := max(map(len, frequent))) * len(frequent))
    columns = [pd.Series(np.resize(each, n_rows), dtype=each.dtype) for each in frequent]
    settings = {"categories": categories, "min_frequency": rare and 1, "max_categories": None}
    step.set_params(**settings).fit(_table(columns, state))
    step.set_params(**{name: parameters[name] for name in settings})
    if _rare(step) != rare:
        raise ValueError("A model file cannot hold an encoder with these infrequent categories.")
    return step


def _describe_columns(step: ColumnTransformer) -> tuple[Values, Values]:
    names = getattr(step, "feature_names_in_", np.arange(step.n_features_in_))
    places, parts = pd.Series(np.arange(len(names)), names), []
    for name, part, selection in step.transformers_:
        sample = selection.start or selection.stop if isinstance(selection, slice) else selection
        by_name = any(isinstance(each, str) for each in np.ravel(sample))
        chosen = np.ravel((places.loc if by_name else places.iloc)[selection]).tolist()
        if type(part) is FunctionTransformer and part.func is None:  # what "passthrough" becomes
            part = "passthrough"
        width = step.output_indices_[name].stop - step.output_indices_[name].start
        parts.append([name, part if chosen else "drop", chosen, width])
    parameters = _chosen(step, "sparse_threshold transformer_weights verbose_feature_names_out")
    return parameters, _inputs(step) | {"parts": parts, "sparse_output": step.sparse_output_}


def _rebuild_columns(parameters: Values, state: Values) -> ColumnTransformer:
    _require_few(state["n_features"])
    table, parts = _table([[0.0]] * state["n_features"], state), state["parts"]
    fitted = {name: part for name, part, _, _ in parts if not isinstance(part, str)}

    def settings(use: Callable[[Any], Any]) -> Values:
        steps = {
            name: (use(part) if name in fitted else part, table.columns[places].tolist())
            for name, part, places, _ in parts
        }
        remainder, _ = steps.pop("remainder", ("drop", []))
        return {
            "transformers": [(name, *each) for name, each in steps.items()],
            "remainder": remainder,
        }

    # The fit only has to find the columns. The fitted parts then take the stand-ins' places.
    step = ColumnTransformer(**settings(lambda _: "passthrough"), **parameters).fit(table)
    step.transformers_ = [
        (name, fitted.get(name, part), at) for name, part, at in step.transformers_
    ]
    step.sparse_output_, start = bool(state["sparse_output"]), 0
    for name, _, _, width in parts:
        step.output_indices_[name], start = slice(start, start + width), start + width
    return step.set_params(**settings(clone))


class Transformer(NamedTuple):
    """A class, the parameters and state of a fitted one, and the way back from those."""

    type: Any
    describe: Callable[[Any], tuple[Values, Values]]
    rebuild: Callable[[Values, Values], Any]


TRANSFORMERS = {
    "impute": Transformer(SimpleImputer, _describe_imputer, _rebuild_imputer),
    "one-hot": Transformer(OneHotEncoder, _describe_encoder, _rebuild_encoder),
    "by-column": Transformer(ColumnTransformer, _describe_columns, _rebuild_columns),
}
