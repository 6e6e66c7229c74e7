"""Free text, groups of rows, probabilities, Parquet and a remembered encoding."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import conicsvm

TOPICS = {"bank": "card loan fee", "food": "soup bread café", "trip": "train hotel visa"}


def messages(count=60):
    random, labels = np.random.default_rng(0), np.resize(list(TOPICS), count)
    lines = [
        f"Hello, about my {' and '.join(random.choice(TOPICS[label].split(), 2))} case{row}"
        for row, label in enumerate(labels)
    ]
    return pd.DataFrame({"message": lines, "topic": labels})


def predictions(run):
    return pd.read_csv(io.StringIO(run.out))


@pytest.mark.parametrize("option", ["", "--text message", "--keep message"])
def test_free_text_trains_as_scikit_learn_would_encode_it(cli, option):
    (table := messages()).to_csv("data.csv", index=False)
    assert cli(f"fit data.csv {option} --out model --json").json["text"] == ["message"]
    words = TfidfVectorizer(sublinear_tf=True).fit(table["message"])
    same = conicsvm.GeometricMarginSVC().fit(words.transform(table["message"]), table["topic"])
    new = pd.DataFrame({"message": ["A HOTEL, please", "loan?", "unheard of"]})
    expected = same.decision_function(words.transform(new["message"]))
    assert conicsvm.load("model").decision_function(new) == pytest.approx(expected, abs=1e-4)
    new.to_csv("new.csv", index=False)
    assert predictions(cli("predict model new.csv"))["prediction"].tolist()[:2] == ["trip", "bank"]


def test_text_goes_with_other_columns_and_may_be_blank(cli):
    table = messages().assign(size=np.arange(60) % 7 / 7, colour=list("abcd") * 15)
    table.loc[3, "message"] = None
    table.to_csv("data.csv", index=False)
    facts = cli("fit data.csv --label topic --text message --out model --json").json
    assert facts["training_accuracy"] > 0.95 and facts["encoded"] == ["colour"]
    assert cli("predict model data.csv --json").json["accuracy"] == facts["training_accuracy"]


def test_each_fold_learns_its_own_words(cli, monkeypatch):
    messages().to_csv("data.csv", index=False)
    widths, fit = [], conicsvm.GeometricMarginSVC.fit

    def recording(model, X, *rest):
        widths.append(X.shape[1])
        return fit(model, X, *rest)

    monkeypatch.setattr(conicsvm.GeometricMarginSVC, "fit", recording)
    facts = cli("cv data.csv --json").json
    assert facts["accuracy"] == 1 and widths == [facts["n_features"] - 12] * 5


def test_a_column_without_words_is_refused(cli):
    pd.DataFrame({"note": list("!?.") * 4, "label": list("ab") * 6}).to_csv("d.csv", index=False)
    assert "no words" in cli("fit d.csv --text note --label label", status=2).err


def test_groups_keep_a_subject_out_of_its_own_training(cli):
    random, subject = np.random.default_rng(0), np.arange(20).repeat(8)
    rows = random.normal(size=(20, 25))[subject] + 0.05 * random.normal(size=(160, 25))
    table = pd.DataFrame(rows).add_prefix("x").assign(mouse=[f"m{each}" for each in subject])
    table.assign(label=np.where(subject % 2, "ill", "well")).to_csv("data.csv", index=False)
    assert cli("cv data.csv --drop mouse --json").json["accuracy"] == 1
    grouped = cli("cv data.csv --groups mouse --json").json
    assert grouped["accuracy"] < 0.8 and grouped["n_features"] == 25
    assert "20 groups" in cli("cv data.csv --groups mouse --folds 21", status=2).err


def test_predict_gives_the_probabilities_that_fit_stored(cli):
    cli("fit iris --out plain")
    assert "--probability" in cli("predict plain iris --probability", status=2).err
    cli("fit iris --probability --out model")
    for _ in range(2):  # the second run replaces the first one's file
        cli("predict model iris --probability --out found.csv")
    found = pd.read_csv("found.csv", index_col=0)
    assert found.idxmax(axis=1).tolist() == [f"probability_{name}" for name in found.index]
    assert found.sum(axis=1).to_numpy() == pytest.approx(1)


def test_parquet_reads_like_the_same_table_as_csv(cli):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame(
        {
            "x": np.random.default_rng(0).normal(size=30),
            "n": pd.array([1, 2, None] * 10, dtype="Int64"),
            "flag": [True, False] * 15,
            "site": pd.Categorical(["north", None, "south", "east", "north"] * 6),
            "day": pd.date_range("2020-01-01", periods=30),
            "label": ["a", "b", "c"] * 10,
        }
    )
    table.to_csv("data.csv", index=False)
    table.to_parquet("data.parquet")
    text, binary = (cli(f"fit data.{kind} --json").json for kind in ("csv", "parquet"))
    assert binary["margins"] == pytest.approx(text["margins"], rel=1e-4)
    assert binary["set_aside"] == text["set_aside"] == {"day": "dates"}
    table.to_csv("false.parquet")
    assert "not a readable Parquet" in cli("fit false.parquet", status=2).err


def test_a_model_remembers_the_encoding(cli):
    messages().to_csv("data.csv", index=False, encoding="cp1252")
    cli("fit data.csv --encoding cp1252 --out model")
    assert cli("predict model data.csv --json").json["accuracy"] == 1
    messages().to_csv("new.csv", index=False)
    assert cli("predict model new.csv --encoding utf-8 --json").json["accuracy"] == 1


def test_standardizing_leaves_the_words_alone(cli):
    table = messages()
    table.assign(amount=np.arange(len(table)) % 7 * 100.0).to_csv("data.csv", index=False)
    cli("fit data.csv --label topic --text message --standardize --out model")
    *words, amount = conicsvm.load("model")["standardize"].scale_
    assert set(words) == {1.0}
    assert amount == pytest.approx(200, rel=0.1)
