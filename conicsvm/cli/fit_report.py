"""What a fitted model is like: facts for JSON, and the same as text."""

from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from ..estimators.wrappers import final_model
from ..tables import Dataset
from .console import aligned, number

_MOST_PAIRS_SHOWN = 45
_FEATURES_SHOWN = 8
_NEGLIGIBLE_SHARE = 1e-3  # of the heaviest weight; less is mostly the solver's tolerance


def fitted_facts(model: Any) -> dict[str, Any]:
    """The status and the margins: one for each pair of classes, or those of every surface."""
    classifier = final_model(model)
    if hasattr(classifier, "pairs_"):
        return {
            **_outcome(classifier),
            "pairs": classifier.pairs_.astype(str),
            "margins": classifier.margins_,
            "baseline_margins": classifier.baseline_margins_,
            "indistinct": classifier.indistinct_,
            "accuracy_guarded": classifier.accuracy_guarded_,
            "intercept_shift": classifier.intercept_shift_,
        }
    if hasattr(classifier, "estimators_"):
        surfaces = [
            _surface(each, ["the rest", str(name)])
            for name, each in zip(classifier.classes_, classifier.estimators_, strict=True)
        ]
    else:
        surfaces = [_surface(classifier, classifier.classes_.astype(str).tolist())]
    return {
        "status": classifier.status_,
        "objective": classifier.objective_,
        "margins": [margin for each in surfaces for margin in each["margins"]],
        "surfaces": surfaces,
        **_bound(classifier),
    }


def _outcome(estimator: Any) -> dict[str, Any]:
    residuals = estimator.kkt_.residuals
    return {"status": estimator.status_, "objective": estimator.objective_, "kkt": residuals}


def _bound(estimator: Any) -> dict[str, Any]:
    """What a search over binaries proved."""
    if not hasattr(estimator, "gap_"):
        return {}
    verified = all(each.kkt_.passed for each in getattr(estimator, "estimators_", [estimator]))
    return {"bound": estimator.bound_, "gap": estimator.gap_, "planes_verified": verified}


def _surface(estimator: Any, names: list[str]) -> dict[str, Any]:
    second_is_inside = bool(estimator.inside_ == estimator.classes_[1])
    margins = np.ravel(getattr(estimator, "margins_", getattr(estimator, "margin_", [])))
    return {
        "inside": names[second_is_inside],
        "outside": names[not second_is_inside],
        **_outcome(estimator),
        "optimum": estimator.optimum_,
        **_bound(estimator),
        "margins": margins[np.isfinite(margins)].tolist(),  # an unused plane has none
    }


def heaviest_features(model: Any, data: Dataset) -> list[dict[str, Any]] | None:
    """The features that move a linear model's scores most, or None if the model is not linear.

    A weight is the lead that the favoured class gains over the least favoured as the feature rises
    by one standard deviation, so it does not depend on the feature's unit.
    """
    classifier = final_model(model)
    coef = getattr(classifier, "coef_", None)
    if coef is None or not (hasattr(classifier, "pairs_") or hasattr(classifier, "margin_")):
        return None
    coef = np.vstack([np.zeros_like(coef), coef]) if len(coef) == 1 else coef
    if np.all(getattr(classifier, "indistinct_", False)):  # so the weights are solver error
        return []
    weights = np.ptp(coef, axis=0)
    if model is classifier:  # or else the features are standardized already
        weights = weights * np.sqrt(StandardScaler(with_mean=False).fit(data.X).var_)
    heaviest = np.argsort(-weights, kind="stable")[:_FEATURES_SHOWN]
    heaviest = heaviest[weights[heaviest] > _NEGLIGIBLE_SHARE * weights.max()]
    names, favoured = (
        data.schema.feature_names,
        classifier.classes_[coef[:, heaviest].argmax(axis=0)],
    )
    return [
        {"feature": names[place], "favours": str(name), "weight": weights[place]}
        for place, name in zip(heaviest, favoured, strict=True)
    ]


def features_table(features: list[dict[str, Any]]) -> str:
    """`heaviest_features` as a table."""
    rows = [[each["feature"], each["favours"], number(each["weight"], "#.3g")] for each in features]
    return aligned(["heaviest features", "favours", "weight per deviation"], rows, text_columns=2)


def margins_table(facts: dict[str, Any]) -> str:
    """The margins of `fitted_facts`, with `only_prediction` added, as a table."""
    if "surfaces" not in facts:
        return _pairs_table(facts)
    names = ["inside", "outside", "status", "optimum"]
    rows = [
        [
            *(each[name] for name in names),
            number(each["objective"]),
            " ".join(number(margin, ".4g") for margin in each["margins"]) or "-",
        ]
        for each in facts["surfaces"]
    ]
    table = aligned([*names, "objective", "margins"], rows, text_columns=len(names))
    if "bound" in facts:
        verified = "The checker verified the planes for the chosen binaries. "
        table += (
            f"\n{verified if facts['planes_verified'] else ''}That no choice of binaries beats "
            f"{number(facts['bound'])} (a gap of {facts['gap']:.1%}) is the solver's word."
        )
    return table


def _pairs_table(facts: dict[str, Any]) -> str:
    margins, baseline = facts["margins"], facts["baseline_margins"]
    shown = np.sort(np.argsort(margins, kind="stable")[:_MOST_PAIRS_SHOWN])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = margins / baseline
    rows = [
        [
            *facts["pairs"][pair],
            number(margins[pair], "#.6g"),
            number(baseline[pair], "#.6g"),
            "indistinct" if facts["indistinct"][pair] else number(ratios[pair], ".2f"),
        ]
        for pair in shown
    ]
    table = aligned(["class", "against", "margin", "plain SVM (O)", "ratio"], rows, text_columns=2)
    if len(shown) < len(margins):
        table += f"\nThese are the narrowest {len(shown)} of {len(margins)}; --json gives all."
    if facts["only_prediction"] is not None:
        return table  # the estimator's warning has the advice
    if facts["indistinct"].any():
        table += (
            "\nThe fit does not tell an indistinct pair apart. If one of its classes is rare, try "
            "--set class_weight=balanced, and otherwise a larger -C."
        )
    if facts["intercept_shift"].any():
        table += "\nThese are the margins before the intercepts were corrected on held-out rows."
    if facts["accuracy_guarded"]:
        table += "\nWidening was held back so as to keep the accuracy of (O). Try a larger -C."
    return table
