"""Text for people and for scripts. Results go to stdout, and everything else to stderr."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def visible(text: object) -> str:
    """Spell out control characters, with which a label could break a table or steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def tell(message: str) -> None:
    """Print a message on stderr."""
    print(*map(visible, message.split("\n")), sep="\n", file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """The count with its noun, in the plural if need be."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, form: str = ".6g") -> str:
    """A number for a table, with a dash where there is none."""
    return "-" if math.isnan(value) else format(value, form)


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """A table with its first `text_columns` flush left, and the numbers after them flush right."""
    from tabulate import tabulate  # --help need not wait for it

    cells = [[visible(cell) for cell in row] for row in [header, *rows]]
    sides = ["left"] * text_columns + ["right"] * (len(header) - text_columns)
    return tabulate(cells, tablefmt="plain", colalign=sides, disable_numparse=True)


def margin_headings(pairs: Iterable[Sequence[object]]) -> list[str]:
    """The CSV columns of the pairs' margins."""
    return [f"margin {first} | {second}" for first, second in pairs]


def as_json(data: Any) -> str:
    """Strict JSON, which has no NaN or infinity: they become null."""
    return json.dumps(_plain(data), indent=2, ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
