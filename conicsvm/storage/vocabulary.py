"""What the file calls each thing that it can hold. Nothing else is ever built from a file.

These names are the format, and old files keep them. When a class moves or an attribute is renamed,
change the right-hand side here and leave the file's name as it is. A new kind or state name needs a
new `VERSION` in `archive.py`, and its shapes in `checks.py`. Before a parameter's default changes,
give older files the old one. scikit-learn's encoding steps are in `transformers.py`.

`tests/cli/models/version-N/` has a file of each kind that version N added, with its predictions.
Those files are never rewritten; `python tests/cli/make_model_fixtures.py` only adds missing ones.
"""

from dataclasses import dataclass
from typing import Any

from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from ..conic import KKTReport
from ..estimators.kinds import KINDS
from ..kernels.decimals import PreciseExpansion
from ..kernels.functions import Kernel, KernelExpansion
from ..kernels.precomputed import PrecomputedExpansion
from ..surfaces import Cone, ConicFunctions, Polyhedra, Quadric, Quadrics, Sphere

# State that older files leave out where it has this value. A missing parameter has its default.
IMPLIED = {
    ("geometric", "accuracy_guarded"): False,
    ("geometric", "intercept_shift"): None,
    ("geometric", "probability_slopes"): None,
}


@dataclass(frozen=True)
class StoredClass:
    """A class, and for each name in the file the attribute that holds its value."""

    type: Any
    attributes: dict[str, str]


def _fields(names: str, suffix: str = "", **renamed: str) -> dict[str, str]:
    return {name: name + suffix for name in names.split()} | renamed


def _fitted(names: str, **renamed: str) -> dict[str, str]:
    inputs = {"n_features": "n_features_in_", "feature_names": "feature_names_in_"}
    return _fields(names, "_", **renamed) | inputs


# Built by passing the fields to the constructor.
RECORDS = {
    "kkt": StoredClass(KKTReport, _fields("primal dual gap cone tol bound")),
    "kernel": StoredClass(Kernel, _fields("gamma degree coef0", name="kind")),
    "kernel-expansion": StoredClass(KernelExpansion, _fields("kernel landmarks coef")),
    "precise-expansion": StoredClass(
        PreciseExpansion,
        _fields("kernel landmarks coef decimal_coef decimal_offset digits resolution"),
    ),
    "precomputed-expansion": StoredClass(
        PrecomputedExpansion, _fields("kernel landmarks coef norms")
    ),
    "polyhedra": StoredClass(Polyhedra, _fields("origin coef offset")),
    "conic-functions": StoredClass(ConicFunctions, _fields("vertices coef slopes depths")),
    "sphere": StoredClass(Sphere, _fields("origin curvature linear constant band lift")),
    "quadric": StoredClass(Quadric, _fields("origin root diagonal linear constant")),
    "quadrics": StoredClass(Quadrics, _fields("origin root diagonal linear constant")),
    "cone": StoredClass(Cone, _fields("apex direction slope")),
}

_REPORT = "classes objective history status kkt"
_GEOMETRIC = _fitted(
    f"{_REPORT} pairs expansion support margins baseline_margins levels budgets indistinct n_iter"
    " accuracy_guarded dual_coef baseline_support probability_slopes",
    coef="class_coef_",
    intercept="class_intercept_",
    intercept_shift="class_shift_",
)
_SURFACE = _fitted(
    f"{_REPORT} surface inside optimum C C_unlabelled curvature_penalty radius_penalty estimators"
    " bound gap"
)

# Built from their public parameters, and then given their fitted state.
ESTIMATORS = {
    "standardize": StoredClass(StandardScaler, _fitted("mean var scale n_samples_seen")),
    "pipeline": StoredClass(Pipeline, {}),
    "one-against-rest": StoredClass(OneVsRestClassifier, _fields("classes estimators", "_")),
    **{
        name: StoredClass(kind.estimator_class, _SURFACE if kind.surface else _GEOMETRIC)
        for name, kind in KINDS.items()
    },
}
CLASSES = RECORDS | ESTIMATORS
