"""Tables for a paper or a web page, in which a name stays the text that it is."""

import re
from collections.abc import Callable
from typing import Any, Literal

import pandas as pd

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # at the start of a row, they would extend its \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
# An underscore inside a word is no markup.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def format_table(
    table: pd.DataFrame, style: Literal["markdown", "latex"] = "markdown", digits: int = 3
) -> str:
    """Any table's columns as Markdown or as a booktabs tabular, with `digits` significant digits.

    A column whose name ends in "_rate" is shown as percentages, and an index only if it is named.
    """
    escapes: dict[str, Callable[[str], str]] = {
        "markdown": lambda text: _MARKDOWN.sub(r"\\\g<0>", text),
        "latex": lambda text: text.translate(_LATEX),
    }
    if style not in escapes:
        raise ValueError(f"style is 'markdown' or 'latex', not {style!r}.")

    def text(value: Any) -> str:
        return escapes[style](_BREAKS.sub(" ", str(value)))

    table = table.reset_index(drop=not any(table.index.names))
    cells = pd.DataFrame(
        {
            text(name): [text(_shown(value, str(name), digits)) for value in column]
            for name, column in table.items()
        }
    )
    sides = ["right" if dtype.kind in "iuf" else "left" for dtype in table.dtypes]
    if style == "latex":
        return str(cells.to_latex(index=False, column_format="".join(side[0] for side in sides)))
    return f"{cells.to_markdown(index=False, colalign=sides, disable_numparse=True)}\n"


def _shown(value: Any, column: str, digits: int) -> Any:
    if not isinstance(value, float):
        return value
    if pd.isna(value):
        return "-"
    return f"{100 * value:.{digits}g}%" if column.endswith("_rate") else f"{value:.{digits}g}"
