"""Tables for a paper or a web page, in which a name stays the text that it is."""

import re
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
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
_HEADINGS = {"tol": "tolerance", "mean_seconds": "mean time (s)", "seconds_ratio": "time ratio"}
_MOST_DECIMALS = 6  # a reader cannot count more zeros
# An underscore inside a word is no markup.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def format_table(
    table: pd.DataFrame, style: Literal["markdown", "latex"] = "markdown", digits: int = 3
) -> str:
    """Any table's columns as Markdown or as a booktabs tabular, with `digits` significant digits.

    A column whose name ends in "_rate" is shown as percentages, and an index only if it is named.
    In LaTeX the headers are words, and a column's numbers all have the same decimals.

    Parameters
    ----------
    table
        Any DataFrame.
    style
        "markdown" or "latex".
    digits
        The significant digits.

    Returns
    -------
    str
        The table's text.

    Raises
    ------
    ValueError
        For another style.

    Examples
    --------
    >>> import pandas as pd
    >>> format_table(pd.DataFrame({"hit_rate": [0.5]})).split()[-2]
    '50%'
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
    is_latex = style == "latex"
    cells = pd.DataFrame(
        {
            text(name): (_typeset if is_latex else _plain)(column, str(name), digits, text)
            for name, column in table.items()
        }
    )
    sides = ["right" if dtype.kind in "iuf" else "left" for dtype in table.dtypes]
    if is_latex:
        cells.columns = [text(_heading(str(name))) for name in table]
        return str(cells.to_latex(index=False, column_format="".join(side[0] for side in sides)))
    return f"{cells.to_markdown(index=False, colalign=sides, disable_numparse=True)}\n"


def _heading(name: str) -> str:
    words = _HEADINGS.get(name, name.replace("_", " "))
    return words[:1].upper() + words[1:] if words.isascii() else words


def _plain(column: pd.Series, name: str, digits: int, text: Callable[[Any], str]) -> list[str]:
    def shown(value: Any) -> Any:
        if not isinstance(value, float):
            return value
        if pd.isna(value):
            return "-"
        return f"{100 * value:.{digits}g}%" if name.endswith("_rate") else f"{value:.{digits}g}"

    return [text(shown(value)) for value in column]


def _typeset(column: pd.Series, name: str, digits: int, text: Callable[[Any], str]) -> list[str]:
    """Numbers with the decimals that give the least one its `digits`, or else in powers of ten."""
    if column.dtype.kind != "f":
        return _plain(column, name, digits, text)
    is_rate = name.endswith("_rate")
    values = column.to_numpy(float, na_value=np.nan) * (100 if is_rate else 1)
    powers = np.floor(np.log10(np.abs(values[np.isfinite(values) & (values != 0)])))
    decimals = max(digits - 1 - int(powers.min()), 0) if powers.size else digits - 1
    decimals = max(digits - 2, 0) if is_rate else decimals
    is_scientific = decimals > _MOST_DECIMALS or powers.max(initial=0) > _MOST_DECIMALS

    def shown(value: float) -> str:
        if not np.isfinite(value):
            return "--" if np.isnan(value) else f"${'-' * bool(value < 0)}\\infty$"
        if not is_scientific:
            return f"{value:.{decimals}f}".replace("-", "$-$") + r"\%" * is_rate
        mantissa, power = f"{value:.{digits - 1}e}".split("e")
        factor = "" if float(mantissa) == 1 else rf"{mantissa} \times "
        return f"${factor}10^{{{int(power)}}}$" if value else "0"

    return [shown(value) for value in values.tolist()]
