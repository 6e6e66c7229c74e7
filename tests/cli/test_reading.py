"""One small table in the forms that people save it in, and the faults that it can have."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from conicsvm.cli.tables import DataFileError, ReadOptions, read_training

X = np.round(np.random.default_rng(0).normal(0, 3, (12, 3)), 2)
LABELS = ["café noir", "tea", "milk"] * 4
HEADER = ["width", "depth", "mass", "kind"]
ROWS = [[*map(str, row), label] for row, label in zip(X.tolist(), LABELS, strict=True)]


def text(rows=ROWS, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


def read(content, name="data.csv", allow_unlabelled=False, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_training(name, ReadOptions(**options), allow_unlabelled)


def with_cell(row, column, cell):
    rows = [list(each) for each in ROWS]
    rows[row][column] = cell
    return rows


def with_column(name, cells):
    rows = [[str(cell), *row] for cell, row in zip(cells, ROWS, strict=True)]
    return text(rows, name and [name, *HEADER])


def assert_clean(data):
    np.testing.assert_allclose(data.X, X, rtol=1e-14)
    assert data.labels.tolist() == LABELS


QUOTED = [[f'"{cell}"' for cell in row] for row in ROWS]
FORMS = {
    "clean": text(),
    "bom": "\ufeff" + text(),
    "bom, no header": "\ufeff" + text(header=None),
    "crlf": text(end="\r\n"),
    "cr under a title": "Drinks\r\r" + text(end="\r"),
    "crlf under a title": "Drinks\r\n\r\n" + text(end="\r\n"),
    "no final newline": text().rstrip(),
    "tabs": text(separator="\t"),
    "semicolons and decimal commas": text(separator=";").replace(".", ","),
    "tabs and decimal commas": text(separator="\t").replace(".", ","),
    "quoted decimal commas": text(QUOTED).replace(".", ","),
    "runs of spaces": text([[*row[:3], f'"{row[3]}"'] for row in ROWS], separator="   "),
    "stray spaces": text(separator=" , ", end=" \n"),
    "no-break space": text(with_cell(0, 3, "café\u00a0noir")),
    "decomposed accent": text(with_cell(0, 3, "cafe\u0301 noir")),
    "minus sign": text().replace("-", "\u2212"),
    "title": "Drinks, by size\n\n" + text(),
    "padded title": "Drinks,,,\n,,,\n" + text(),
    "title of two lines": '"Drinks\nby size",,,\n' + text(),
    "excel's sep line": "sep=;\n" + text(separator=";"),
    "units": text([["cm", "cm", "kg", ""], *ROWS]),
    "empty rows": text([*ROWS[:4], [], ["", "", "", ""], *ROWS[4:], [" "], []]),
    "trailing separator": text(end=",\n"),
    "no header": text(header=None),
    "label first": text([[row[3], *row[:3]] for row in ROWS], ["kind", *HEADER[:3]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    assert_clean(read(FORMS[form]))
    assert_clean(read(gzip.compress(FORMS[form].encode()), "data.csv.gz"))


def test_a_file_large_enough_for_pandas_to_split():
    copies = 25_000
    content = "Drinks,,,\n" + text(ROWS * copies)
    data = read(content)
    np.testing.assert_allclose(data.X, np.tile(X, (copies, 1)), rtol=1e-14)
    assert data.labels.tolist() == LABELS * copies
    with pytest.raises(DataFileError, match=f"row {12 * copies + 3}, column 2 .*'x'"):
        read(content + "1,x,3,tea\n")


@pytest.mark.parametrize("classes", [("1", "2", "3"), ("1.0", "2.0", "3.0")])
def test_a_class_that_comes_late_stays_as_written(classes):
    labels = np.repeat(classes, 150).tolist()
    rows = [[*ROWS[place % 12][:3], label] for place, label in enumerate(labels)]
    assert read(text(rows), label="kind").labels.tolist() == labels


def test_another_encoding_is_named_not_guessed():
    content = text().encode("cp1252")
    with pytest.raises(DataFileError, match="--encoding cp1252"):
        read(content)
    assert_clean(read(content, encoding="cp1252"))
    assert_clean(read(text().encode("utf-16"), encoding="utf-16"))
    assert_clean(read(FORMS["bom, no header"], encoding="utf-8"))


def test_workbook():
    book = openpyxl.Workbook()
    for row in [["Drinks"], [], HEADER, *([*x, y] for x, y in zip(X, LABELS, strict=True))]:
        book.active.append(row)
    book.save("data.xlsx")
    data = read_training("data.xlsx")
    assert_clean(data)
    assert data.row_numbers[0] == 4

    book.create_sheet("Notes").append(["Measured twice"])
    book.save("data.xlsx")
    with pytest.raises(DataFileError, match="--sheet"):
        read_training("data.xlsx")
    assert_clean(read_training("data.xlsx", ReadOptions(sheet="1")))


def test_arff():
    declarations = (
        "% Drinks\n@RELATION drinks\n@attribute width real\n@attribute 'the depth' numeric\n"
        "@attribute mass real\n@attribute kind {'café noir', tea, milk, unused}\n@data\n% rows\n"
    )
    content = declarations + text(header=None).replace("café noir", "'café noir'")
    data = read(content.replace("\n", "\r\n"), "data.arff")
    assert_clean(data)
    assert data.feature_names == ("width", "the depth", "mass")
    with pytest.raises(DataFileError, match=r"row 21, column 4 .*'soup' is not among"):
        read(content + "1,2,3,soup\n", "data.arff")


def test_libsvm():
    content = "# two classes\n+1 1:0.5 3:2 \n-1\t2:1.5 # inline\n\n+1\n-1.0 3:-1\n"
    data = read(content, "data.txt")
    assert data.X.toarray().tolist() == [[0.5, 0, 2], [0, 1.5, 0], [0, 0, 0], [0, 0, -1]]
    assert data.labels.tolist() == ["+1", "-1", "+1", "-1"]
    with pytest.raises(DataFileError, match="row 7 is not LIBSVM"):
        read(content + "+1 3:1 2:x\n", "data.txt")
    with pytest.raises(DataFileError, match="row 7 has the index 2000000000"):
        read(content + "+1 2000000000:1\n", "data.txt")


@pytest.mark.parametrize(
    "classes",
    [("01", "02", "1"), ("True", "False", "None"), ("10", "2", "-3"), ("0.0", "+1", "2.00")],
)
def test_labels_stay_as_written(classes):
    rows = [[*row[:3], classes[place % 3]] for place, row in enumerate(ROWS)]
    assert read(text(rows)).labels.tolist() == list(classes) * 4


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        (None, range(1, 13)),
        ("n", range(12)),
        ("patient id", [7, 7, 9, 9, 1, 3, 3, 5, 8, 8, 2, 2]),
        (None, np.random.default_rng(0).integers(10**6, 10**7, 12)),
        ("name", [f"cup {letter}" for letter in "abcdefghijkl"]),
    ],
)
def test_an_id_is_never_trained_on_silently(name, cells):
    content = with_column(name, cells)
    with pytest.raises(DataFileError, match=r"looks like an ID.*--drop 1.*--keep 1"):
        read(content, label="5")
    assert_clean(read(content, drop=("1",)))
    assert read(content, label="5", keep=("1",), one_hot=True).X.shape[1] > 3


def test_ids_as_the_label_are_refused_with_the_alternative():
    with pytest.raises(DataFileError, match=r"IDs.*--label COL.*--drop 1"):
        read(with_column("id", range(12)), label="id")


def test_two_plausible_labels_are_asked_about():
    content = with_column("hot", [0, 1] * 6)
    with pytest.raises(DataFileError, match=r"'kind'.*'hot'.*--label"):
        read(content)
    assert read(content, label="KIND").X.shape == read(content, label="5").X.shape == (12, 4)


@pytest.mark.parametrize("cell", ["", "?", "NA", "inf", "1e999", "about 3", "#DIV/0!"])
def test_an_unusable_cell_is_placed_and_can_be_dropped(cell):
    content = "Drinks\n\n" + text(with_cell(4, 1, cell))
    with pytest.raises(DataFileError, match=r"row 8, column 2 \('depth'\).*--drop-missing"):
        read(content)
    data = read(content, drop_missing=True)
    np.testing.assert_allclose(data.X, np.delete(X, 4, axis=0), rtol=1e-14)
    assert data.dropped_rows.tolist() == [8]


def test_a_number_can_mark_missing_values():
    data = read(text(with_cell(4, 1, "-999")), missing=("-999",), drop_missing=True)
    assert data.dropped_rows.tolist() == [6]


def test_text_columns_are_encoded_on_request():
    content = with_column("cup", ["big", "small"] * 6)
    with pytest.raises(DataFileError, match=r"'cup'.*--one-hot"):
        read(content, label="kind")
    data = read(content, label="kind", one_hot=True)
    assert data.feature_names[:2] == ("cup=big", "cup=small")
    assert data.X[:2, :2].tolist() == [[1, 0], [0, 1]]


def test_an_empty_label_is_unlabelled_only_where_that_is_allowed():
    content = text(with_cell(2, 3, ""))
    with pytest.raises(DataFileError, match=r"row 4.*semisupervised"):
        read(content)
    assert np.flatnonzero(read(content, allow_unlabelled=True).unlabelled).tolist() == [2]


def test_a_rare_spelling_of_a_label_is_asked_about():
    content = text(with_cell(1, 3, "Tea"))
    with pytest.raises(DataFileError, match=r"row 3.*'Tea'.*--similar-labels merge"):
        read(content)
    assert_clean(read(content, similar_labels="merge"))
    assert len(read(content, similar_labels="keep").classes) == 4


@pytest.mark.parametrize("width", [2, 4])
def test_numbers_as_column_names_are_asked_about(width):
    rows = [[*row[: width - 1], str(place % 2)] for place, row in enumerate(ROWS)]
    content = text(rows, [str(place) for place in range(width)])
    with pytest.raises(DataFileError, match="--header or --no-header"):
        read(content)
    assert read(content, header=True).X.shape == (12, width - 1)


def test_a_mark_that_may_group_thousands_is_asked_about():
    content = "a;label\n1.250;x\n2.500;y\n3.125;x\n1.000;y\n"
    with pytest.raises(DataFileError, match="--decimal"):
        read(content)
    assert read(content, decimal=".").X[0, 0] == 1.25
    assert read(content, decimal=",").X[0, 0] == 1250


@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        (text([]), "no rows of data"),
        (text([*ROWS, ["1", "2", "3", "tea", "5"]]), "row 14 has more than"),
        (text([*ROWS, ["1", "2", "3", "tea", "5", "6"]]), "row 14 has more than"),
        (text([*ROWS, ["1", "2", "3", '"tea']]), "row 14 opens a quotation mark"),
        (text([*ROWS, ["1", "2", "3", "Total"]]), "row 14.*summary"),
        (text(with_cell(3, 0, '"1,5"')), "row 5.*decimal mark"),
        (text(header=["a", "a", "b", "label"]), "same name"),
        ("a,label\n1.5,x\n2.5,x\n", "two classes"),
        ("1.5 2.5 x\n2.5 0.5 y\n1.5 x\n0.5 0.5 x\n3.5 1.5 y\n", "row 3 has fewer"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(content, message, name):
    with pytest.raises(DataFileError, match=message):
        read(gzip.compress(content.encode()) if name.endswith(".gz") else content, name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.csv.gz", gzip.compress(text().encode(), mtime=0)[:-20], "not a complete gzip"),
        ("data.xlsx", b"PK no workbook", "not a readable .xlsx"),
        ("data.xls", b"", "Save the data as CSV"),
    ],
    ids=["gzip", "xlsx", "xls"],
)
def test_an_unreadable_file_is_refused(name, content, message):
    with pytest.raises(DataFileError, match=message):
        read(content, name)
