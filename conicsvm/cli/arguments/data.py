"""The options that say how to read a data file."""

import argparse
from typing import Any

from .common import at_least


def data_options(command: argparse.ArgumentParser, training: bool = True) -> None:
    """The data file, and how to read it."""
    command.add_argument(
        "data",
        metavar="DATA",
        help="a CSV, TSV, text, xlsx, Parquet, ARFF or LIBSVM file, or wine, iris, digits or wdbc",
    )
    add = command.add_argument_group("columns (COL is a name, or a position from 1)").add_argument
    many: dict[str, Any] = {"action": "append", "default": [], "metavar": "COL"}
    add("--label", metavar="COL", help="the column of classes")
    add("--drop", **many, help="leave out a column; repeatable")
    if training:
        add("--keep", **many, help="train on a column that would be set aside")
        add("--one-hot", action="store_true", help="encode text that would be set aside")
        add("--text", **many, help="train on the words of a column, by TF-IDF")
        add("--categorical", **many, help="one-hot encode a column, even one of numbers")
        add("--similar-labels", choices=["merge", "keep"], help="for labels such as Yes and yes")
    else:
        add("--id", **many, help="copy a column to the output, as written; repeatable")
    add(
        "--drop-missing",
        action="store_true",
        help=f"{'leave out' if training else 'predict nothing for'} rows with a gap or a bad cell",
    )
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="what marks a missing value, in place of NA, NaN and NULL; repeatable",
    )

    add = command.add_argument_group("file layout (usually worked out)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether the columns have names")
    add("--skip-rows", type=at_least(0), default=0, metavar="N", help="pass over the first rows")
    add("--separator", metavar="CHAR", help="one character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or position")
    usual = "UTF-8" if training else "the training file's"
    add("--encoding", metavar="NAME", help=f"such as cp1252 or utf-16 (default: {usual})")
