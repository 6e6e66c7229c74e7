from pathlib import Path

import pandas as pd
import pytest

import conicsvm

TREES = ["ash", "birch", "cedar"]


@pytest.fixture
def predict(cli, blobs):
    """The lines that a model of the three trees prints for a file's content."""
    blobs()
    cli("fit data.csv --out m")

    def run(content, options=""):
        Path("new.csv").write_text(content, encoding="utf-8")
        return cli(f"predict m new.csv {options}").out.splitlines()

    return run


@pytest.mark.parametrize(
    "content",
    [
        "width,height\n3,0\n-1.5,2.6\n-1.5,-2.6\n",
        "note,Height,id,width\nx,0,1,3\n,2.6,2,-1.5\nz,-2.6,3,-1.5\n",
        "width;height;label\n3;0;\n-1,5;2,6;\n-1,5;-2,6;\n",
        "3,0\n-1.5,2.6\n-1.5,-2.6\n",
        "3,0,ash\n-1.5,2.6,ash\n-1.5,-2.6,birch\n",
        "1:3\n1:-1.5 2:2.6\n1:-1.5 2:-2.6\n",
    ],
    ids=["plain", "moved and extra", "empty labels", "no header", "with labels", "libsvm"],
)
def test_columns_are_found(predict, content):
    assert predict(content) == ["prediction", *TREES]


def test_one_row(predict):
    assert predict("width,height\n3,0\n") == predict("3,0") == ["prediction", "ash"]


def test_an_incomplete_row_keeps_its_place(predict, refusal):
    lines = predict("width,height\n3,0\n?,1\n-1.5,-2.6\n", "--drop-missing")
    assert lines == ["prediction", "ash", '""', "cedar"]
    message = refusal("predict m new.csv")
    assert "row 3, column 1 ('width')" in message and "--drop-missing" in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [("width,depth\n3,0\n", "needs the columns 'height'"), ("1,3,0\n2,3,1\n", "--drop COL")],
)
def test_other_columns_are_refused(predict, refusal, content, cause):
    Path("new.csv").write_text(content)
    assert cause in refusal("predict m new.csv")


def test_categories_and_dropped_columns_are_remembered(cli, refusal):
    rows = [f"{n},{'red' if n % 2 else 'blue'},{n % 3}.5,{'ab'[n % 2]}\n" for n in range(12)]
    Path("data.csv").write_text("".join(rows))
    cli("fit data.csv --drop 1 --label 4 --one-hot --out m")
    report = cli("predict m data.csv --json").json
    assert (report["predictions"], report["accuracy"]) == (["a", "b"] * 6, 1)
    Path("new.csv").write_text("1,red,0.5\n2,green,0.5\n")
    assert "'green' did not occur in training" in refusal("predict m new.csv --no-header")


def test_a_sparse_model_takes_fewer_and_further_indices(cli):
    Path("data.txt").write_text("+1 1:1\n+1 1:2 3:0.1\n-1 2:1\n-1 2:2\n")
    Path("new.txt").write_text("0 1:2\n0 2:2 9:5\n")
    cli("fit data.txt --standardize --kernel rbf --out m")
    run = cli("predict m new.txt")
    assert run.out.split() == ["prediction", "+1", "-1"]
    assert "above 3" in run.err


@pytest.mark.parametrize("named", [True, False])
def test_a_model_from_python(cli, blobs, named):
    X, labels = blobs()
    features = pd.DataFrame(X[:, ::-1], columns=["height", "width"]) if named else X
    conicsvm.save(conicsvm.GeometricMarginSVC().fit(features, labels), "m")
    assert cli("predict m data.csv").out.split()[1:] == labels.tolist()


def test_a_file_with_no_complete_row_gets_empty_predictions(predict):
    assert predict("width,height\n3,?\n?,1\n", "--drop-missing") == ["prediction", '""', '""']
