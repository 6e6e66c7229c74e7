"""The files that a command writes: checking their names first, and drawing pictures for them."""

import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ..storage.files import PathLike

_FORMATS = (".png", ".svg", ".pdf")


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike]) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace an input."""
    sources = [source for source in map(Path, inputs) if source.exists()]
    taken = set()
    for output in outputs:
        if output is None:
            continue
        path = Path(output).resolve()
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"{output} is an input of this command. Write to another file.")
        if path in taken:
            raise ValueError(f"{output} is given for two outputs. Give each its own file.")
        if path.is_dir():
            raise ValueError(f"{output} is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise ValueError(f"{output} cannot be written: there is no folder {path.parent}.")
        if not os.access(output if Path(output).exists() else path.parent, os.W_OK):
            raise ValueError(f"{output} cannot be written: permission denied.")
        taken.add(path)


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
