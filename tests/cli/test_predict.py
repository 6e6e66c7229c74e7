from pathlib import Path

import numpy as np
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


def test_an_incomplete_row_keeps_its_place(predict, cli, refusal):
    content = "width,height\n3,0\n?,4\n?,?\n-1.5,-2.6\n"
    assert predict(content, "--drop-missing") == ["prediction", "ash", '""', '""', "cedar"]
    run = cli("predict m new.csv")
    assert run.out.split()[1:3] == ["ash", "birch"] and len(run.out.split()) == 5
    assert "Filled gaps in 'width' (2), 'height' (1)." in run.err
    Path("new.csv").write_text("width,height\n3,0\nwide,1\n1,1\n")
    message = refusal("predict m new.csv")
    assert "row 3, column 1 ('width')" in message and "--drop-missing" in message


def test_ids_come_through_as_written(predict, cli):
    ids = ["007", "NA", "1e3", "", "=1+1"]
    content = "width,code,height\n" + "".join(f"3,{each},0\n" for each in ids)
    lines = predict(content, "--id code")
    assert lines == ["code,prediction", "007,ash", "NA,ash", "1e3,ash", ",ash", "'=1+1,ash"]
    assert cli("predict m new.csv --id 2 --json").json["ids"] == {"code": ids}
    predict('code,width,height\n"a\rb",3,0\n')
    assert cli("predict m new.csv --id code").out == 'code,prediction\n"a\rb",ash\n'
    assert predict("010,3,0\n", "--id 1") == ["column 1,prediction", "010,ash"]


def test_accuracy_is_only_of_labels_that_the_model_knows(predict, cli):
    predict("width,height,label\n3,0,ash.\n-1.5,2.6,Birch.\n")
    assert cli("predict m new.csv --json").json["accuracy"] == 1
    predict("width,height,label\n3,0,oak\n-1.5,2.6,elm\n")
    run = cli("predict m new.csv --json")
    assert run.json["accuracy"] is None and "no class 'oak', 'elm'" in run.err


def test_distances(predict, cli, refusal):
    lines = predict("width,height\n3,0\n", "--distance")
    model = conicsvm.load("m")
    normals = model.coef_[0] - model.coef_[1:]
    leads = normals @ [3, 0] + model.intercept_[0] - model.intercept_[1:]
    nearest = (leads / np.linalg.norm(normals, axis=1)).min()
    assert lines[0] == "prediction,distance"
    assert float(lines[1].removeprefix("ash,")) == pytest.approx(nearest)
    cli("fit data.csv --model spherical --out m")
    assert "--distance" in refusal("predict m new.csv --distance")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("width,depth\n3,0\n", "needs the columns 'height'"), ("1,3,0\n2,3,1\n", "--drop COL")],
)
def test_other_columns_are_refused(predict, refusal, content, cause):
    Path("new.csv").write_text(content)
    assert cause in refusal("predict m new.csv")


def test_categories_and_dropped_columns_are_remembered(cli):
    rows = [f"{n},{'red' if n % 2 else 'blue'},{n % 3}.5,{'ab'[n % 2]}\n" for n in range(12)]
    Path("data.csv").write_text("".join(rows))
    cli("fit data.csv --drop 1 --label 4 --one-hot --out m")
    report = cli("predict m data.csv --json").json
    assert (report["predictions"], report["accuracy"]) == (["a", "b"] * 6, 1)
    Path("new.csv").write_text("1,red,0.5\n2,green,0.5\n")
    run = cli("predict m new.csv --no-header")
    assert len(run.out.split()) == 3 and "did not see: row 2, column 2: 'green'" in run.err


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


def test_a_name_may_be_written_as_words(cli, blobs):
    X, labels = blobs()
    table = pd.DataFrame(X, columns=["leaf_width", "leaf_height"])
    conicsvm.save(conicsvm.GeometricMarginSVC().fit(table, labels), "m")
    table.set_axis(["Leaf Width", "Leaf Height"], axis=1).iloc[:, ::-1].to_csv(
        "new.csv", index=False
    )
    assert cli("predict m new.csv").out.split()[1:] == labels.tolist()
