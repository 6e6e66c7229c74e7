import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.impute import SimpleImputer
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import conicsvm
from conicsvm.estimators.kinds import KINDS
from conicsvm.tables import ReadOptions, read_training

PREDICT_WITH_EACH = """
import sys
from conicsvm.cli.main import main
for name in sys.argv[1:]:
    assert not main(["predict", f"{name}.model", "new.csv", "--scores", "--out", f"{name}.csv"])
"""


def test_every_estimator_is_a_kind():
    public = {name for name in conicsvm.__all__ if name.endswith(("Classifier", "SVC"))}
    assert {kind.class_name for kind in KINDS.values()} == public - {"Classifier"}


def test_a_new_process_predicts_as_the_estimator_in_memory(cli, blobs):
    new = np.round(np.random.default_rng(1).normal(0, 3, (200, 2)), 3)
    pd.DataFrame(new, columns=["width", "height"]).to_csv("new.csv", index=False)
    fitted = {}
    for name, kind in KINDS.items():
        X, labels = blobs(("ash", "birch"), spread=2, blank_every=5 * kind.semisupervised)
        cli(f"fit data.csv --model {name} --out {name}.model")
        fitted[name] = kind.estimator_class().fit(X, np.where(labels == "", -1, labels))
    X, labels = blobs(spread=2)
    for name, options, estimator in [
        ("rbf", "--kernel rbf -C 3", conicsvm.GeometricMarginSVC(C=3, kernel="rbf")),
        ("rest", "--model spherical", OneVsRestClassifier(conicsvm.SphericalClassifier())),
    ]:
        cli(f"fit data.csv {options} --standardize --out {name}.model")
        fitted[name] = make_pipeline(StandardScaler(), estimator).fit(X, labels)

    subprocess.run([sys.executable, "-c", PREDICT_WITH_EACH, *fitted], check=True)
    for name, estimator in fitted.items():
        written = pd.read_csv(f"{name}.csv")
        assert written["prediction"].tolist() == estimator.predict(new).tolist(), name
        scores = written.iloc[:, 1:].to_numpy().squeeze()
        np.testing.assert_allclose(scores, estimator.decision_function(new), atol=1e-4)


def test_json_holds_what_was_read_and_the_margins(cli):
    run = cli("fit wine --method functional -C inf --json")
    assert (run.json["n_samples"], run.json["n_features"]) == (178, 13)
    assert run.json["classes"] == ["class_0", "class_1", "class_2"]
    assert run.json["margins"] == pytest.approx([0.362065, 0.428393, 0.291311], rel=1e-5)
    assert "proline" in run.err and "--standardize" in run.err
    assert not cli("fit wine --standardize --json").err


def test_whole_number_labels_are_ordered_and_loaded_as_numbers(cli, blobs):
    X, _ = blobs(("10", "2", "-3"))
    assert cli("fit data.csv --out m --json").json["classes"] == ["-3", "2", "10"]
    frame = pd.DataFrame(X[:3], columns=["width", "height"])
    assert conicsvm.load("m").predict(frame).tolist() == [10, 2, -3]


@pytest.mark.parametrize("classes", [("-1", "1"), ("-1", "+1"), ("-1", "0", "1")])
def test_a_class_called_minus_one_is_not_unlabelled(cli, blobs, classes):
    blobs(classes, blank_every=5)
    report = cli("fit data.csv --model transductive --out m --json").json
    assert report["n_unlabelled"] == len(range(0, 12 * len(classes), 5))
    assert cli("predict m data.csv").out.split()[1:] == list(classes) * 12


@pytest.mark.filterwarnings("ignore::conicsvm.surfaces.DegenerateSurfaceWarning")
@pytest.mark.parametrize("name", ["spherical", "transductive"])
def test_class_weights_name_the_files_labels(cli, refusal, blobs, name):
    kind = KINDS[name]
    X, labels = blobs(("0", "1", "2"), spread=3, blank_every=5 * kind.semisupervised)
    y = np.where(labels == "", "-1", labels).astype(int)
    report = cli(f"fit data.csv --model {name} --set class_weight={{1:20}} --out m --json").json
    expected = kind.estimator_class().fit(X, y, np.where(y == 1, 20, 1))
    assert report["objective"] == pytest.approx(expected.objective_)
    loaded = conicsvm.load("m")
    assert (type(loaded[-1]), loaded.class_weight) == (kind.estimator_class, {1: 20})
    assert "[0, 1, 2]" in refusal(f"fit data.csv --model {name} --set class_weight={{7:20}}")


def test_a_mark_for_unlabelled_rows_must_be_named(cli, refusal, blobs):
    blobs(("-1", "0", "1"))
    assert "--unlabelled=-1" in refusal("fit data.csv --model transductive")
    report = cli("fit data.csv --model transductive --unlabelled=-1 --json").json
    assert (report["classes"], report["n_unlabelled"]) == (["0", "1"], 12)


@pytest.mark.parametrize("inside", ["-1", "1"])
def test_options_reach_the_estimator(cli, blobs, inside):
    blobs(("-1", "1"))
    cli(f"fit data.csv --model polyhedral --inside={inside} --set n_planes=3 -C 2 --out m")
    model = conicsvm.load("m")
    assert (model.inside_, model.inside, model.C_) == (int(inside), int(inside), 2)
    assert len(model.coef_) == 3


def test_formulas_stay_text_in_csv(cli, blobs):
    blobs(("=1+1", "@home", "-x", "-2.5"))
    cli("fit data.csv --out m")
    cli("compare data.csv --backend clarabel --csv table.csv")
    rows = list(csv.reader(io.StringIO(cli("predict m data.csv --scores").out)))
    assert [row[0] for row in rows[1:5]] == ["'=1+1", "'@home", "'-x", "-2.5"]
    headings = [*rows[0], *pd.read_csv("table.csv").columns]
    assert all(heading[0].isalpha() for heading in headings)
    assert cli("predict m data.csv --json").json["predictions"][0] == "=1+1"


def test_control_characters_do_not_reach_the_terminal(cli, blobs):
    blobs(("\x1b[2Jash", "birch"))
    out = cli("fit data.csv").out
    assert "\x1b" not in out and r"\x1b[2Jash" in out


def test_pictures(cli, blobs):
    blobs(("$5-$^", "birch"), blank_every=5)
    cli("fit data.csv --model transductive --plot regions.svg")
    cli("fit iris --plot margins.png")
    assert "$5-$^" in Path("regions.svg").read_text(encoding="utf-8")
    assert Path("margins.png").read_bytes().startswith(b"\x89PNG")


def test_the_front_of_two_classes_is_one_point(cli, blobs):
    blobs(("ash", "birch"))
    assert len(cli("front data.csv --plot front.png --json").json["margins"]) == 1
    assert Path("front.png").read_bytes().startswith(b"\x89PNG")


def test_cv_agrees_with_scikit_learn(cli):
    pipeline = make_pipeline(StandardScaler(), conicsvm.GeometricMarginSVC(method="functional"))
    folds = StratifiedKFold(3, shuffle=True, random_state=4)
    expected = cross_val_score(pipeline, *load_wine(return_X_y=True), cv=folds)
    line = "cv wine --standardize --method functional --folds 3 --seed 4 --json"
    assert cli(line).json["fold_accuracies"] == pytest.approx(expected)
    assert cli(f"{line} --jobs 2").json["fold_accuracies"] == pytest.approx(expected)


def test_cv_fills_and_encodes_inside_each_fold(cli):
    random = np.random.default_rng(0)
    y = np.arange(60) % 2
    table = pd.DataFrame({"size": random.normal(y, 1) ** 3, "site": random.choice(list("abc"), 60)})
    table.loc[::3, "size"], table.loc[7, "site"] = np.nan, "once"
    table.assign(label=y).to_csv("data.csv", index=False)
    steps = make_column_transformer(
        (SimpleImputer(strategy="median"), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["site"]),
    )
    pipeline = make_pipeline(steps, conicsvm.GeometricMarginSVC(kernel="rbf", C=10))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(pipeline, table, y, cv=folds)
    report = cli("cv data.csv --kernel rbf -C 10 --json").json
    assert report["confusion_matrix"] == confusion_matrix(y, predicted).tolist()
    data = read_training("data.csv", ReadOptions()).subset(np.arange(20, 60))
    assert data.schema.features[0].fill == pytest.approx(table["size"][20:].median())
    assert data.schema.features[1].categories == ("a", "b", "c")


def test_cv_shows_that_a_rare_class_is_missed(cli):
    sizes = np.random.default_rng(0).normal(size=100)
    pd.DataFrame({"size": sizes, "label": ["rare"] * 10 + ["usual"] * 90}).to_csv("data.csv")
    run = cli("cv data.csv --json")
    scores = [run.json[key] for key in ("accuracy", "balanced_accuracy", "majority_baseline")]
    assert scores == [0.9, 0.5, 0.9] and run.json["confusion_matrix"] == [[0, 10], [0, 90]]
    assert "missed: rare. --set class_weight=balanced" in run.err
    run = cli("cv data.csv --set class_weight=balanced")
    assert "class_weight" not in run.err and "as usual" in run.out


def test_several_values_of_c_are_a_search(cli, refusal):
    alone = {C: cli(f"cv iris -C {C} --folds 2 --json").json["accuracy"] for C in (1e-3, 0.1, 1)}
    best = max(alone, key=alone.get)
    report = cli("cv iris -C 1,0.1 -C 1e-3 --folds 2 --json").json
    assert {each["C"]: each["accuracy"] for each in report["search"]} == alone
    assert (report["C"], report["accuracy"]) == (best, alone[best])
    assert f"C = {best:g} has the best" in cli("fit iris -C 1,0.1 -C 1e-3 --folds 2 --out m").out
    assert conicsvm.load("m")[-1].get_params() == conicsvm.GeometricMarginSVC(best).get_params()
    assert "one value" in refusal("front iris -C 1 -C 2")


@pytest.mark.parametrize("options", ["", "--standardize", "--model transductive"])
def test_the_heaviest_feature_does_not_depend_on_units(cli, options):
    y, noise = np.arange(40) % 2, np.random.default_rng(0).normal(size=(2, 40))
    table = {"noise": noise[0] / 10, "grams": 1000 * (noise[1] - 6 * y), "label": y}
    pd.DataFrame(table).to_csv("data.csv", index=False)
    first = cli(f"fit data.csv {options} --json").json["heaviest_features"][0]
    assert (first["feature"], first["favours"]) == ("grams", "0")
    assert cli("fit data.csv --kernel rbf --json").json["heaviest_features"] is None


def test_a_rows_weight_counts_as_repeats(cli):
    start = "@relation r\n@attribute x real\n@attribute class {a,b}\n@data\n0,a\n2.5,a\n3,b\n"
    Path("weighted.arff").write_text(start + "1,b,{3}\n")
    Path("repeated.arff").write_text(start + "1,b\n" * 3)
    for command, key in [("fit", "objective"), ("front", "baseline_margins")]:
        weighted, repeated = (
            cli(f"{command} {f}.arff --json").json for f in ("weighted", "repeated")
        )
        assert weighted[key] == pytest.approx(repeated[key])


def test_cv_scores_only_labelled_rows(cli, blobs):
    blobs(("ash", "birch"), blank_every=3)
    assert cli("cv data.csv --model transductive --folds 2 --json").json["accuracy"] == 1
