"""Files that read without an error, and could then mislead."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import conicsvm

ROWS = np.arange(60)
SECOND = ROWS % 2 == 1
NOISE = np.random.default_rng(0).normal(size=60).round(2)
COVER = 7 + ROWS % 11 + 20 * SECOND


def write(name, **columns):
    table = pd.DataFrame({"x": NOISE, **columns})
    table.assign(label=columns.get("label", np.where(SECOND, "b", "a"))).to_csv(name, index=False)


def write_workbook(name, cover, number_format):
    book = openpyxl.Workbook()
    book.active.append(["x", "cover", "label"])
    for row in ROWS.tolist():
        book.active.append([NOISE[row], cover[row], "ab"[row % 2]])
        book.active.cell(row + 2, 2).number_format = number_format
    book.save(name)


def scores(cli, data):
    return np.ravel(cli(f"predict m {data} --scores --json").json["scores"])


@pytest.fixture
def percentages():
    write("text.csv", cover=[f"{share}%" for share in COVER])
    write("bare.csv", cover=COVER)
    write("fractions.csv", cover=COVER / 100)
    write_workbook("stored.xlsx", COVER / 100, "0.0%")
    write_workbook("literal.xlsx", COVER, '0"%"')
    write_workbook("mixed.xlsx", [f"{s}%" if s % 3 else s / 100 for s in COVER], "0%")


@pytest.mark.parametrize(
    ("training", "same", "other_scale"),
    [
        ("text.csv", "bare.csv literal.xlsx", "fractions.csv"),
        ("stored.xlsx", "fractions.csv", "bare.csv"),
        ("mixed.xlsx", "fractions.csv", "bare.csv"),
    ],
)
def test_percentages_are_the_same_however_stored(
    cli, refusal, percentages, training, same, other_scale
):
    cli("fit bare.csv --out m")
    expected = scores(cli, "bare.csv")
    cli(f"fit {training} --out m")
    for name in ["text.csv", "stored.xlsx", "mixed.xlsx", *same.split()]:
        np.testing.assert_array_equal(scores(cli, name), expected)
    assert "fractions" in refusal(f"predict m {other_scale}")


def test_pandas_reads_a_workbooks_percentages_as_fractions(cli, percentages):
    table = pd.read_excel("stored.xlsx")
    cli("fit stored.xlsx --out m")
    np.testing.assert_allclose(conicsvm.load("m").decision_function(table), scores(cli, "text.csv"))
    cli("fit text.csv --out m")
    with pytest.raises(ValueError, match=r"'cover'.*fractions"):
        conicsvm.load("m").predict(table)


def test_a_model_of_bare_numbers_takes_what_a_workbook_stores(cli, refusal, percentages):
    cli("fit fractions.csv --out m")
    np.testing.assert_array_equal(scores(cli, "stored.xlsx"), scores(cli, "fractions.csv"))
    cli("fit bare.csv --out m")
    assert "fractions" in refusal("predict m stored.xlsx")


@pytest.mark.parametrize("training", [0, 1, 2])
def test_true_and_false_are_1_and_0(cli, training):
    forms = [SECOND, SECOND.astype(int), np.where(SECOND, "TRUE", "FALSE"), SECOND.astype(float)]
    for place, form in enumerate(forms):
        write(f"{place}.csv", member=form, label=form)
    cli(f"fit {training}.csv --out m")
    model = conicsvm.load("m")
    for place in range(len(forms)):
        assert cli(f"predict m {place}.csv --json").json["accuracy"] == 1
        found = model.decision_function(pd.read_csv(f"{place}.csv"))
        np.testing.assert_allclose(found, scores(cli, f"{training}.csv"))


def test_tiny_units_are_named_as_the_cause_of_one_class(cli):
    spike = ROWS % 3 == 0
    write("volts.csv", x=1e-4 * NOISE + 2e-3 * spike, label=np.where(spike, "spike", "rest"))
    run = cli("fit volts.csv")
    assert "predicts 'rest' for every row" in run.out and "--standardize" in run.err
    assert cli("cv volts.csv").err.count("--standardize") == 1
    assert "Warning" not in cli("fit volts.csv -C 1,1e8").err
    report = cli("fit volts.csv --standardize --json").json
    assert report["training_accuracy"] == 1 and report["only_prediction"] is None


def test_a_hidden_rare_class_asks_for_class_weights_and_ranks_no_feature(cli):
    write("rare.csv", label=np.where(np.isin(NOISE, np.sort(NOISE)[[35, 45]]), "fail", "ok"))
    run = cli("fit rare.csv")
    assert "class_weight=balanced" in run.err
    assert "larger" not in run.out + run.err and "heaviest" not in run.out
    assert "Warning" not in cli("fit rare.csv --set class_weight=balanced").err


@pytest.mark.parametrize(
    ("column", "leaks"),
    [
        (np.where(SECOND, "paid", "none"), True),
        (np.where(SECOND ^ (ROWS == 7), "paid", "none"), True),
        (3 + SECOND + 2 * (ROWS % 3), True),
        (np.where(SECOND, 20 + NOISE, 0), True),
        (np.where(SECOND, 20 + NOISE, np.nan), True),
        (NOISE + 9 * SECOND, False),
        (np.where(SECOND ^ (ROWS % 5 == 0), "paid", "none"), False),
    ],
    ids=["words", "a slip", "codes", "0 or more", "gaps", "a measurement", "a good guide"],
)
def test_a_column_that_gives_the_label_away_is_named(cli, column, leaks):
    write("data.csv", refund=column)
    assert ("one column alone: 'refund'." in cli("fit data.csv").err) == leaks


@pytest.mark.parametrize("word", ["NA", "null", "N/A"])
def test_a_label_that_is_taken_for_a_gap_is_quoted(cli, refusal, word):
    write("three.csv", label=np.array(["APAC", "EU", word])[ROWS % 3])
    write("two.csv", label=np.where(SECOND, "APAC", word))
    for message in (cli("fit three.csv").err, refusal("fit two.csv")):
        assert f"{word!r} was taken for a gap" in message and "--missing '?'" in message
    assert word in cli("fit three.csv --missing '?' --json").json["classes"]
    assert "was taken" not in cli(f"fit three.csv --missing {word}").err
