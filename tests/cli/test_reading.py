"""One small table in the forms that people save it in, and the faults that it can have."""

import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from conicsvm.tables import DataFileError, ReadOptions, read_training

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
    "few units": text([["", "-", "$", ""], *ROWS]),
    "groups above the names": "size,,weight,\n" + text(),
    "a name that is also a class": text(header=[*HEADER[:3], "tea"]),
    "total": text([*ROWS, ["Total", "3.5", "7", ""]]),
    "header again": text(ROWS[:6]) + text(ROWS[6:]),
    "different units": text([["cm", "mm", "kg", "name"], *ROWS]),
    "numpy's header": "# " + text([[*row[:3], f'"{row[3]}"'] for row in ROWS], separator=" "),
    "title over no header": "Drinks of 2024\n" + text(header=None),
    "remark below": text([*ROWS, [], ["Source: the kitchen"]]),
    "semicolons in quotes": text([[*row, '"1;2;3;4;5"'] for row in ROWS], [*HEADER, "tags"]),
    "empty rows": text([*ROWS[:4], [], ["", "", "", ""], *ROWS[4:], [" "], []]),
    "trailing separator": text(end=",\n"),
    "no header": text(header=None),
    "label first": text([[row[3], *row[:3]] for row in ROWS], ["kind", *HEADER[:3]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    assert_clean(read(FORMS[form]))
    assert_clean(read(gzip.compress(FORMS[form].encode()), "data.csv.gz"))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_packed_files(suffix, module):
    packed = module.compress(text().encode())
    assert_clean(read(packed, f"data.csv.{suffix}"))
    with pytest.raises(DataFileError, match="cannot be read"):
        read(packed[:-20], f"data.csv.{suffix}")
    with pytest.raises(DataFileError, match="unpacks to over 200 times"):
        read(module.compress(b"0,1\n" * 250_000) * 200, f"data.csv.{suffix}")


def test_blank_lines_cannot_stand_for_a_huge_table():
    wide = text([row * 250 for row in ROWS], header=None)
    with pytest.raises(DataFileError, match="stand for over 100,000,000 cells"):
        read(wide + "\n" * 200_000)


def test_a_file_large_enough_for_pandas_to_split():
    copies = 25_000
    content = "Drinks,,,\n" + text(ROWS * copies)
    data = read(content)
    np.testing.assert_allclose(data.X, np.tile(X, (copies, 1)), rtol=1e-14)
    assert data.labels.tolist() == LABELS * copies
    with pytest.raises(DataFileError, match=f"row {12 * copies + 3}, column 2 .*'x'"):
        read(content + "1,x,3,tea\n")


@pytest.mark.parametrize("classes", [("1", "2", "3"), ("1", "2", "01"), ("1.0", "2.0", "3.0")])
def test_a_class_that_comes_late_stays_as_written(classes):
    labels = np.repeat(classes, 150).tolist()
    rows = [[*ROWS[place % 12][:3], label] for place, label in enumerate(labels)]
    assert read(text(rows), label="kind").labels.tolist() == labels
    moved = [[a, label, b, c] for a, b, c, label in rows]
    assert read(text(moved, ["a", "Label", "b", "c"])).labels.tolist() == labels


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
    data = read_training("data.xlsx", ReadOptions())
    assert_clean(data)
    assert data.row_numbers[0] == 4

    book.create_sheet("Notes").append(["Measured twice"])
    book.save("data.xlsx")
    assert_clean(read_training("data.xlsx", ReadOptions()))
    for row in ROWS:
        book["Notes"].append(row)
    book.save("data.xlsx")
    with pytest.raises(DataFileError, match="--sheet"):
        read_training("data.xlsx", ReadOptions())
    assert_clean(read_training("data.xlsx", ReadOptions(sheet="1")))

    book.active["D7"] = "#REF!"
    book.save("data.xlsx")
    with pytest.raises(DataFileError, match=r"row 7.*'#REF!' is a spreadsheet error"):
        read_training("data.xlsx", ReadOptions(sheet="1"))


DECLARATIONS = (
    "% Drinks\n@RELATION drinks\n@attribute width real\n@attribute 'due date' numeric\n"
    "@attribute mass real\n@attribute kind {'café noir', tea, milk, unused}\n@data\n% rows\n"
)
ARFF = DECLARATIONS + text(header=None).replace("café noir", "'café noir'")
ARFF_FORMS = {
    "plain": ARFF,
    "crlf": ARFF.replace("\n", "\r\n"),
    "tabs": ARFF.replace(", ", ",").replace(",", "\t").replace("@attribute ", "@ATTRIBUTE\t"),
    "spaces": ARFF.replace(",", " "),
    "double quotes": ARFF.replace("'", '"', 6),
    "no quotes": ARFF.replace("'café noir'", "café noir"),
    "ranges": ARFF.replace("real", "integer [-9,9]").replace("kind {", "kind{"),
    "values on two lines": ARFF.replace("tea, milk", "tea,\n  milk"),
    "comments": ARFF.replace("tea\n", "tea % it's {hot}\n").replace("real", "real % cm"),
    "a percent sign in a word": ARFF.replace("unused", "10%,more"),
    "DOS's end of file": ARFF + "\x1a",
    "another encoding in a comment": b"% Jos\xe9\n" + ARFF.encode(),
    "sparse": DECLARATIONS
    + "".join(f"{{0 {a}, 1 {b},2 {c}, 3 {kind}}}\n" for a, b, c, kind in ROWS).replace(
        ", 3 café noir", ""
    ),
}


@pytest.mark.parametrize("form", ARFF_FORMS)
def test_every_form_of_arff_gives_the_clean_table(form):
    data = read(ARFF_FORMS[form], "data.arff")
    assert_clean(data)
    assert data.schema.feature_names == ("width", "due date", "mass")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"1,2,3,soup", "row 21, column 4 .*'soup' is not among"),
        (b"1,2,tea", "row 21 has 3 values for 4"),
        (b"1,x,3,tea", "row 21, column 2 .*'x' is not a number"),
        (b"{0 1, 4 2}", "row 21 is not"),
        (b"1,2,3,tea,{-1}", "weight of row 21"),
        (b"1,2,3,th\xe9", "--encoding"),
    ],
)
def test_a_faulty_row_of_arff_is_named(row, message):
    with pytest.raises(DataFileError, match=message):
        read(ARFF.encode() + row, "data.arff")


def test_arff_declarations_decide_what_a_column_is():
    content = (
        "@relation r\n@attribute day date 'yyyy'\n@attribute legs {2,4}\n@attribute coat {'?',NA}\n"
        "@attribute void real\n@attribute class {'men\\'s',Kids,kids}\n@data\n"
        "2001,2,'?',?,'men\\'s'\n2002,4,NA,?,kids, {2.5}\n2001,?,NA,?,Kids\n2002,4,NA,?,?\n"
    )
    data = read(content, "data.arff")
    assert data.schema.feature_names == ("legs=2", "legs=4", "legs=(missing)", "coat=?", "coat=NA")
    assert data.set_aside == {"day": "dates", "void": "empty"}
    assert (data.labels.tolist(), data.weights.tolist()) == (["men's", "kids", "Kids"], [1, 2.5, 1])


def test_libsvm():
    content = "# two classes\n+1 1:0.5 3:2 \n-1\t2:1.5 # inline\n\n+1\n-1.0 3:-1\n"
    data = read(content, "data.txt")
    assert data.X.toarray().tolist() == [[0.5, 0, 2], [0, 1.5, 0], [0, 0, 0], [0, 0, -1]]
    assert data.labels.tolist() == ["+1", "-1", "+1", "-1"]
    with pytest.raises(DataFileError, match="row 7 is not LIBSVM"):
        read(content + "+1 3:1 2:x\n", "data.txt")
    with pytest.raises(DataFileError, match=r"row 7.*'1,2' is several labels"):
        read(content + "1,2 3:1\n", "data.txt")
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
def test_an_id_is_set_aside_unless_it_is_kept(name, cells):
    content = with_column(name, cells)
    data = read(content)
    assert_clean(data)
    assert data.set_aside == {name or "column 1": "IDs"}
    assert read(content, label="5", keep=("1",)).X.shape[1] > 3


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("when", [f"2024-01-{day % 3 + 10}" for day in range(12)], "dates"),
        ("when", [f"{day + 1} Jan 2024 10:30" for day in range(12)], "dates"),
        ("date", [45000 + day * day for day in range(12)], "dates"),
        ("note", [f"it was left out for {n} hours" for n in range(4)] + [""] * 8, "free text"),
        ("zip", [f"0{n * n + 1000}" for n in range(12)], "IDs"),
        ("place", ["here"] * 12, "constant"),
        ("void", ["", "NA"] * 6, "empty"),
    ],
)
def test_what_is_no_feature_is_set_aside(name, cells, reason):
    content = with_column(name, cells)
    data = read(content)
    assert_clean(data)
    assert data.set_aside == {name: reason}
    is_encodable = isinstance(cells[0], str) and reason not in ("constant", "empty")
    assert (read(content, label="kind", one_hot=True).X.shape[1] > 3) == is_encodable


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$300", "$12.50", "-$4", "0"], [300, 12.5, -4, 0]),
        (["17%", "2.5 %", "100%", "0%"], [17, 2.5, 100, 0]),
        (['"2,290"', "913", '"1,000,000"', "5"], [2290, 913, 1e6, 5]),
        (["(1.5)", "2.5-", "1 200", "3"], [-1.5, -2.5, 1200, 3]),
        (["3 kg", "4.5kg", "1e2 kg", "7 kg"], [3, 4.5, 100, 7]),
        (["125000", "310500", "98000", "450000"], [125000, 310500, 98000, 450000]),
    ],
)
def test_numbers_as_people_type_them(cells, values):
    data = read(with_column("amount", cells * 3), label="kind")
    assert data.X[:4, 0].tolist() == values and data.X.shape == (12, 4)
    assert any("thousands" in note for note in data.notes) == ("," in cells[0])


@pytest.mark.parametrize("odd", ["2.5k", "€7.5"])
def test_a_number_in_another_unit_is_asked_about(odd):
    with pytest.raises(DataFileError, match=r"row 13, column 1 .* is not a number like the rest"):
        read(with_column("price", [f"${n}.5" for n in range(11)] + [odd]), label="kind")


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["0", "1", "2"] * 3 + ["0", "1", "3+"], ["0", "1", "2", "3+"]),
        (["2", "4", "more"] * 4, ["2", "4", "more"]),
        (["small", "big", ""] * 4, ["big", "small", "(missing)"]),
        (["$1", ""] * 6, ["$1", "(missing)"]),
        (["AA", "Aa", "aa"] * 4, ["AA", "Aa", "aa"]),
        (["TRUE", "FALSE"] * 6, ["FALSE", "TRUE"]),
    ],
)
def test_categories_are_encoded(cells, names):
    data = read(with_column("cup", cells), label="kind")
    assert data.schema.feature_names == (*(f"cup={name}" for name in names), *HEADER[:3])
    expected = [[name == (cell or "(missing)") for name in names] for cell in cells]
    np.testing.assert_allclose(data.X, np.c_[expected, X], rtol=1e-14)


def test_a_slip_in_a_category_is_mended_and_day_numbers_are_pointed_out():
    content = with_column("cup", ["big", "small"] * 5 + ["Big", "small."])
    data = read(content, label="kind")
    assert data.X[:, 0].tolist() == [1, 0] * 6 and "'Big' as 'big'" in data.notes[0]
    assert read(content, label="kind", categorical=("cup",)).X.shape == (12, 7)
    days = [45_000 + 37 * n % 300 for n in range(12)]
    assert "dates" in read(with_column("brewed", days), label="kind").notes[0]


def test_many_categories_are_sparse_and_too_many_are_refused():
    def content(n_kinds):
        return "x,town,label\n" + "".join(
            f"{n % 7}.5,t{n % n_kinds},{n % 2}\n" for n in range(12_000)
        )

    X = read(content(900)).X
    assert (X.shape, X.nnz, X[901, 0], X[901, 2]) == ((12_000, 901), 24_000, 5.5, 1)
    assert read(content(1100)).set_aside == {"town": "over 1,000 categories"}
    with pytest.raises(DataFileError, match="12,000 categories, and the limit"):
        read(content(12_000), one_hot=True)


def test_ids_as_the_label_are_refused_with_the_alternative():
    with pytest.raises(DataFileError, match=r"IDs.*--label COL"):
        read(with_column("id", range(12)), label="id")


def test_two_plausible_labels_are_asked_about():
    content = with_column("hot", [0, 1] * 6)
    with pytest.raises(DataFileError, match=r"'kind'.*'hot'.*--label"):
        read(content)
    assert read(content, label="KIND").X.shape == read(content, label="5").X.shape == (12, 4)


@pytest.mark.parametrize("cell", ["", "?", "NA", "#DIV/0!", "inf", "1e999", "about 3"])
def test_a_gap_is_filled_a_stray_word_is_placed_and_both_can_be_dropped(cell):
    content = "Drinks\n\n" + text(with_cell(4, 1, cell))
    if cell in ("inf", "1e999", "about 3"):
        with pytest.raises(DataFileError, match=r"row 8, column 2 \('depth'\).*--drop-missing"):
            read(content)
    else:
        assert read(content).X[4, 1] == pytest.approx(np.median(np.delete(X[:, 1], 4)))
    data = read(content, drop_missing=True)
    np.testing.assert_allclose(data.X, np.delete(X, 4, axis=0), rtol=1e-14)
    assert data.dropped_rows.tolist() == [8]


def test_a_number_can_mark_missing_values():
    data = read(text(with_cell(4, 1, "-999")), missing=("-999",), drop_missing=True)
    assert data.dropped_rows.tolist() == [6]


def test_an_empty_label_is_unlabelled_only_where_that_is_allowed():
    content = text(with_cell(2, 3, ""))
    assert read(content).dropped_rows.tolist() == [4]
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


def test_the_first_marked_number_may_come_late():
    start = "a;label\n" + "".join(f"{row % 7};{'xy'[row % 2]}\n" for row in range(5000))
    with pytest.raises(DataFileError, match=r"row 5002.*--decimal"):
        read(start + "1.500;x\n")
    assert read(start + "1.500;x\n2,5;y\n").X[-2:, 0].tolist() == [1500, 2.5]


def test_whole_amounts_are_no_classes_unless_the_user_insists():
    content = "a,label\n" + "".join(f"{row % 7},{row // 2 * 17}\n" for row in range(60))
    with pytest.raises(DataFileError, match=r"30 different values.*measurements"):
        read(content)
    assert len(read(content, categorical=("label",)).classes) == 30


@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        (text([]), "no rows of data"),
        (text([*ROWS, ["1", "2", "3", "tea", "5"]]), "row 14 has more than"),
        (text([*ROWS, ["1", "2", "3", "tea", "5", "6"]]), "row 14 has more than"),
        (text([*ROWS, ["1", "2", "3", '"tea']]), "row 14 opens a quotation mark"),
        (text(with_cell(5, 3, "tea;milk")), "row 7.*several labels"),
        ("x,region\n1.5,EU\n2.5,NA\n0.5,AS\n3.5,EU\n4.5,AS\n", "row 3.*may be a class"),
        ("n,label\n1,a\n2,b\n3,a\n4,b\n", "all columns are set aside.*--keep"),
        (text([*ROWS, ["1", "2", "3", "Total"]]), "row 14.*summary"),
        (text(with_cell(3, 0, '"1,5"')), "row 5.*decimal mark"),
        ("1,5;1.5;2,5;a\n2,5;0.5;1,5;b\n0,5;3.5;2,5;a\n", "row 1, column 2.*decimal mark ','"),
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
        ("data.xlsx", b"PK no workbook", "not a readable .xlsx"),
        ("data.xls", b"", "Save the data as CSV"),
    ],
    ids=["xlsx", "xls"],
)
def test_an_unreadable_file_is_refused(name, content, message):
    with pytest.raises(DataFileError, match=message):
        read(content, name)
