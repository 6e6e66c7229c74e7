"""What a fitted model is like: facts for JSON, and the same as text."""

from typing import Any

import numpy as np

from .console import aligned, number

_MOST_PAIRS_SHOWN = 45


def fitted_facts(model: Any) -> dict[str, Any]:
    """The status and the margins: one for each pair of classes, or those of every surface."""
    classifier = model[-1] if hasattr(model, "steps") else model
    if hasattr(classifier, "pairs_"):
        return {
            **_outcome(classifier),
            "pairs": classifier.pairs_.astype(str),
            "margins": classifier.margins_,
            "baseline_margins": classifier.baseline_margins_,
            "indistinct": classifier.indistinct_,
            "accuracy_guarded": classifier.accuracy_guarded_,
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
    residuals = {name: getattr(estimator.kkt_, name) for name in ("primal", "dual", "gap", "cone")}
    return {"status": estimator.status_, "objective": estimator.objective_, "kkt": residuals}


def _bound(estimator: Any) -> dict[str, Any]:
    """What a search over binaries proved."""
    return {"bound": estimator.bound_, "gap": estimator.gap_} if hasattr(estimator, "gap_") else {}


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


def margins_table(facts: dict[str, Any]) -> str:
    """The margins of `fitted_facts` as a table."""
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
        table += (
            "\nThe checker verified the planes for the chosen binaries. That no choice beats "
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
    if facts["indistinct"].any():
        table += "\nAt this C the data do not tell an indistinct pair apart. Try a larger -C."
    if facts["accuracy_guarded"]:
        table += "\nWidening was held back so as to keep the accuracy of (O). Try a larger -C."
    return table
