"""Names along an axis, never printed over each other. Importing this loads matplotlib."""

from functools import partial
from math import ceil
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.ticker import FuncFormatter, Locator

_MOST_UPRIGHT, _MOST_SLANTED = 3, 15  # characters in a name, and names
_LINE_HEIGHT, _LETTER_WIDTH = 1.15, 0.9  # in units of the font's size


def name_ticks(axis: Any, names: list[str]) -> None:
    """Label the places 0, 1, … of an axis, or every few of them if it is too short for all."""
    longest, style, pitch = max(map(len, names)), dict[str, Any](), _LINE_HEIGHT
    if axis.axis_name == "x":
        if len(names) > _MOST_SLANTED:
            style = {"rotation": 90}
        elif longest > _MOST_UPRIGHT:
            style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            pitch *= 2**0.5
        else:
            pitch = _LETTER_WIDTH * longest
    axis.set_ticks(range(len(names)), names, fontsize="small", **style)
    points = pitch * FontProperties(size="small").get_size_in_points()
    axis.set_major_locator(_Spaced(len(names), points))
    axis.set_major_formatter(FuncFormatter(partial(_name_at, names)))


def _name_at(names: list[str], place: float, _: int | None) -> str:
    return names[round(place)] if 0 <= round(place) < len(names) else ""


class _Spaced(Locator):
    """Whole numbers at least `points` apart. The axis has its length only when it is drawn."""

    def __init__(self, count: int, points: float) -> None:
        self._count, self._points = count, points

    def __call__(self) -> list[int]:
        axis: Any = self.axis
        origin, next_place = axis.axes.transData.transform([(0, 0), (1, 1)])
        pixels = abs(next_place - origin)["xy".index(axis.axis_name)]
        needed = self._points * axis.axes.figure.dpi / 72
        return list(range(0, self._count, ceil(needed / max(pixels, needed / self._count))))
