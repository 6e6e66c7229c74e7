"""Whether the parts of a stored model agree. The work is bounded by the size of its file.

Shapes are written with one letter for each axis, and a letter has one length throughout an
estimator: n features, k classes, p pairs. `*` is any length, and "" a single number.
"""

from collections.abc import Mapping
from numbers import Integral
from types import UnionType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from ..columns.schema import Schema
from ..conic import KKTReport, Status
from ..estimators import surfaces
from ..estimators.geometric import GeometricMarginSVC
from ..estimators.surfaces.base import SurfaceClassifier
from ..estimators.surfaces.geometry import SphereGeometry
from ..kernels.decimals import MOST_DIGITS, PreciseExpansion
from ..kernels.functions import Kernel, KernelExpansion
from ..kernels.precomputed import PRECOMPUTED, PrecomputedExpansion
from ..surfaces import Cone, ConicFunctions, Polyhedra, Quadric, Quadrics, Sphere
from .inputs import encodes

# A small file can hold sparse landmarks of any width, but predicting takes memory for each feature.
MOST_FEATURES = 10**8

_SURFACE_SHAPES: dict[type, dict[str, str]] = {
    Polyhedra: {"origin": "n", "coef": "uhn", "offset": "uh"},
    ConicFunctions: {"vertices": "un", "coef": "un", "slopes": "u", "depths": "u"},
    Sphere: {"origin": "n", "curvature": "", "linear": "n", "constant": "", "band": "", "lift": ""},
    Quadric: {"origin": "n", "root": "*n", "diagonal": "n", "linear": "n", "constant": ""},
    Quadrics: {"origin": "n", "root": "u*n", "diagonal": "un", "linear": "un", "constant": "u"},
    Cone: {"apex": "n", "direction": "n", "slope": ""},
}
# The first class that matches gives an estimator's kind of surface.
_SURFACE_OF: dict[type, type | UnionType] = {
    SphereGeometry: Sphere,
    surfaces.EllipsoidalClassifier: Quadric | Quadrics,
    surfaces.ConicalClassifier: Cone,
    surfaces.PolyhedralConicClassifier: ConicFunctions,
    SurfaceClassifier: Polyhedra,
}
_RESIDUALS = dict.fromkeys(["primal", "dual", "gap", "cone", "tol", "bound"], "")
_MARGINS = {"margins_": "p", "baseline_margins_": "p", "levels_": "p", "history_": "*p"}


def check_model(model: Any) -> int:
    """The number of features of a fitted classifier. Raises ValueError if it is not sound."""
    if isinstance(model, Pipeline):
        features = check_model(model[-1])
        widths = {width for _, step in model.steps[:-1] for width in _check_transformer(step)}
        if encodes(model):  # its widths differ from step to step, and the trial row tests them
            return int(model.n_features_in_)
        _require(widths <= {features}, "the steps have different numbers of features")
        return features
    if isinstance(model, OneVsRestClassifier):
        return _check_parts(model)
    _require(isinstance(model, GeometricMarginSVC | SurfaceClassifier), "it holds no classifier")
    sizes = {"n": _feature_count(model), "k": _class_count(model)}
    _require(model.status_ in list(Status), "the status is unknown")
    _require(isinstance(model.kkt_, KKTReport), "the KKT report is missing")
    _check_numbers(model.kkt_, _RESIDUALS, sizes, finite=False)
    _check_numbers(model, {"objective_": ""}, sizes, finite=False)
    if isinstance(model, GeometricMarginSVC):
        _check_geometric(model, sizes)
    else:
        _check_surfaces(model, sizes)
    return sizes["n"]


def check_columns(columns: Schema, features: int, classes: NDArray[Any]) -> None:
    """Raise ValueError unless the columns give the model its features and name its classes."""
    if (span := columns.indices) is None:
        count = len(columns.feature_names)
        positions = [feature.position for feature in columns.features] + [columns.label_position]
        positions += columns.constant
        fills = [each.fill for each in columns.features if each.is_numeric]
        for each in columns.features:
            words, idf = each.words or (), np.array(each.idf, dtype=float)
            _require(idf.shape == (len(words),) and np.isfinite(idf).all(), "a word has no weight")
        sound = not columns.takes_table or np.isfinite(np.array(fills, dtype=float)).all()
        _require(sound and columns.decimal in (".", ","), "the fills or the decimal mark are odd")
        distinct = len(set(positions)) == len(positions)
        inside = min(positions) >= 1 and max(positions) <= columns.n_columns
        _require(distinct and inside, "the columns' positions do not fit the table")
    else:
        count = span.last - span.first + 1 - len(set(span.dropped))
        inside = all(isinstance(index, int) for index in (span.first, span.last, *span.dropped))
        inside &= all(0 <= span.first <= index <= span.last for index in (span.last, *span.dropped))
        _require(inside and not columns.has_header and not columns.features, "the indices are odd")
    _require(count == features, f"the columns give {count:,} features for the model's {features:,}")
    _require(set(classes.astype(str)) <= set(columns.classes), "the columns name other classes")


def _check_transformer(step: Any) -> set[int]:
    """The numbers of features of the scalers in a step before the classifier."""
    if step is None or step == "passthrough":
        return set()
    if isinstance(step, Pipeline):
        return {width for _, each in step.steps for width in _check_transformer(each)}
    if isinstance(step, ColumnTransformer):
        used = (part for _, part, _ in step.transformers_ if hasattr(part, "n_features_in_"))
        scaling = (part for part in used if isinstance(part, Pipeline | StandardScaler))
        return {width for part in scaling for width in _check_transformer(part)}
    if encodes(step):
        return set()
    _require(isinstance(step, StandardScaler), "a step before the classifier is no scaler")
    sizes = {"n": _feature_count(step)}
    needed = {"mean_": step.with_mean, "var_": step.with_std, "scale_": step.with_std}
    shapes = {name: "n" for name in needed if needed[name] or getattr(step, name) is not None}
    shapes["n_samples_seen_"] = "n" if np.ndim(step.n_samples_seen_) else ""
    _check_numbers(step, shapes, sizes)
    _require(step.scale_ is None or (step.scale_ > 0).all(), "a scale is not positive")
    return {sizes["n"]}


def _check_parts(model: Any) -> int:
    """The number of features of a classifier that has a binary one for each class."""
    count, parts = _class_count(model), model.estimators_
    _require(len(parts) == (count if count > 2 else 1), f"{len(parts)} models for {count} classes")
    for part in parts:
        _require(check_model(part) == model.n_features_in_, "the classes' models differ in width")
        _require(part.classes_.tolist() == [0, 1], "a class's model is not against the rest")
    return int(model.n_features_in_)


def _check_surfaces(model: Any, sizes: dict[str, int]) -> None:
    _require(model.optimum_ in ("global", "local"), "the optimum is neither global nor local")
    if hasattr(model, "bound_"):
        _check_numbers(model, {"bound_": "", "gap_": ""}, sizes, finite=False)
    _require(hasattr(model, "estimators_") == (sizes["k"] > 2), "the surfaces and classes disagree")
    if sizes["k"] > 2:
        _check_parts(model)
        _require(all(type(part) is type(model) for part in model.estimators_), "mixed surfaces")
        return
    shape = next(shape for kind, shape in _SURFACE_OF.items() if isinstance(model, kind))
    _require(isinstance(model.surface_, shape), "the surface is of another kind")
    _require(model.inside_ in model.classes_.tolist(), "the inside is not one of the classes")
    _check_numbers(model.surface_, _SURFACE_SHAPES[type(model.surface_)], sizes)
    _check_numbers(model, {"history_": "*"}, sizes, finite=False)
    prices = ["C_", "C_unlabelled_", "curvature_penalty_", "radius_penalty_"]
    given = {name: "" for name in prices if getattr(model, name, None) is not None}
    _check_numbers(model, given, sizes)


def _check_geometric(model: Any, sizes: dict[str, int]) -> None:
    sizes["p"] = sizes["k"] * (sizes["k"] - 1) // 2
    shapes = {"class_intercept_": "k", "budgets_": "p", "indistinct_": "p", "support_": "*"}
    _check_numbers(model, shapes | {"n_iter_": ""}, sizes)
    _check_numbers(model, _MARGINS, sizes, finite=False)
    optional = {"class_shift_": "k", "probability_slopes_": "p"}
    given = {name: axes for name, axes in optional.items() if getattr(model, name) is not None}
    _check_numbers(model, given, sizes)
    if hasattr(model, "dual_coef_"):
        _check_numbers(model, {"dual_coef_": "**", "baseline_support_": "*"}, sizes)
        shape = (sizes["k"] if sizes["k"] > 2 else 1, len(model.baseline_support_))
        _require(model.dual_coef_.shape == shape, "the multipliers and their rows disagree")
    pairs = model.classes_[np.transpose(np.triu_indices(sizes["k"], 1))]
    _require(np.array_equal(model.pairs_, pairs), "the pairs are not those of the classes")
    if (expansion := model.expansion_) is None:
        _check_numbers(model, {"class_coef_": "kn"}, sizes)
        return
    sound = isinstance(expansion, KernelExpansion) and isinstance(expansion.kernel, Kernel)
    _require(sound and model.class_coef_ is None, "the expansion is not a kernel's")
    is_precomputed = isinstance(expansion, PrecomputedExpansion)
    _require(
        is_precomputed == (expansion.kernel.kind == PRECOMPUTED), "the kernel is of another kind"
    )
    if is_precomputed:
        _check_numbers(expansion, {"landmarks": "r", "coef": "kr", "norms": "p"}, sizes)
        rows = expansion.landmarks
        are_rows = rows.dtype.kind == "i" and ((rows >= 0) & (rows < sizes["n"])).all()
        _require(are_rows, "the landmarks are not training rows")
        return
    _check_numbers(expansion, {"landmarks": "rn", "coef": "kr"}, sizes)
    if isinstance(expansion, PreciseExpansion):
        _check_numbers(expansion, {"digits": "", "resolution": ""}, sizes)
        _require(0 < expansion.digits <= MOST_DIGITS, f"it asks for {expansion.digits} digits")
        for name, axes in {"decimal_coef": "kr", "decimal_offset": "k"}.items():
            text = getattr(expansion, name)
            _check_shape(name, text.shape, axes, sizes)
            _require(np.isfinite(text.astype(float)).all(), f"{name} holds NaN or infinity")


def _feature_count(estimator: Any) -> int:
    count = estimator.n_features_in_
    sound = isinstance(count, Integral) and 0 < int(count) <= MOST_FEATURES
    _require(sound, f"a model file holds 1 to {MOST_FEATURES:,} features, not {count!r}")
    if (names := getattr(estimator, "feature_names_in_", None)) is not None:
        _check_shape("feature_names_in_", names.shape, "n", {"n": count})
        _require(names.dtype.hasobject, "the features' names are not text")
    return int(count)


def _class_count(model: Any) -> int:
    classes = model.classes_
    _require(classes.ndim == 1 and classes.nbytes > 0, "the classes are not a list")
    distinct = len(set(classes.tolist())) == classes.size and (classes == classes).all()
    _require(distinct and classes.size > 1, "the classes are not two or more different labels")
    return int(classes.size)


def _check_numbers(
    owner: Any, shapes: Mapping[str, str], sizes: dict[str, int], *, finite: bool = True
) -> None:
    """Each named attribute is real and has its shape. New letters are added to `sizes`."""
    for name, axes in shapes.items():
        value = getattr(owner, name)
        stored_sparse = name == "landmarks" and sparse.issparse(value)
        entries = value.data if stored_sparse else np.asarray(value)
        is_array = stored_sparse or isinstance(value, np.ndarray)
        _require(entries.dtype.kind in "biuf" and (is_array or not axes), f"{name} is not numeric")
        _check_shape(name, np.shape(value), axes, sizes)
        _require(not finite or np.isfinite(entries).all(), f"{name} holds NaN or infinity")


def _check_shape(name: str, shape: tuple[int, ...], axes: str, sizes: dict[str, int]) -> None:
    agrees = len(shape) == len(axes) and all(
        axis == "*" or 0 < length == sizes.setdefault(axis, length)
        for axis, length in zip(axes, shape, strict=True)
    )
    _require(agrees, f"{name} has the shape {shape}, which disagrees with the rest of the model")


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(f"The model is not sound: {fault}")
