"""Pictures as files, drawn with no screen."""

import io
from collections.abc import Callable
from pathlib import Path

from .files import PathLike

_FORMATS = (".png", ".svg", ".pdf")


def picture_format(path: PathLike) -> str:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(f"The name of the picture {path} must end in {', '.join(_FORMATS)}.")
    return suffix[1:]


def render(draw: Callable[[], object], path: PathLike) -> bytes:
    """The content for `path` of the figure that `draw` makes with pyplot."""
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    content = io.BytesIO()
    draw()
    figure = pyplot.gcf()
    figure.savefig(content, format=picture_format(path), dpi=150, bbox_inches="tight")
    pyplot.close(figure)
    return content.getvalue()
