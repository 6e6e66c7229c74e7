"""The files that a command writes: checking their names first, and drawing pictures for them."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..storage.files import PathLike

_FORMATS = (".png", ".svg", ".pdf")
_TELLING_BYTES = 1 << 20  # of a file's start; enough for a header that names every class
_GZIP_MAGIC, _GZIP_WINDOW = b"\x1f\x8b", 16 + zlib.MAX_WBITS
_CELL = rb'(?:"(?:[^"]|"")*+"|[^,"\r\n]*+)'


class FileKind(NamedTuple):
    """What a command calls a file that it writes, and a pattern for the start of any such file."""

    name: str
    start: bytes

    def describes(self, path: Path) -> bool:
        """Whether the file is of this kind, gzipped or not."""
        with path.open("rb") as file:
            start = file.read(_TELLING_BYTES)
        if start.startswith(_GZIP_MAGIC):
            try:
                start = zlib.decompressobj(_GZIP_WINDOW).decompress(start, _TELLING_BYTES)
            except zlib.error:
                return False
        return bool(re.match(self.start, start, re.DOTALL))


CBF = FileKind("a CBF file", rb"(?:\s|#[^\n]*+)*+VER\s")
FRONT = FileKind("a front's points", rb'verified,"?margin ')
# Matplotlib signs a PNG and an SVG near the top, and starts a PDF with bytes of its own.
PICTURE = FileKind(
    "a plot",
    rb"(?:\x89PNG|<\?xml).{,1000}Matplotlib v|%PDF-[\d.]+\n%\xac\xdc \xab\xba\n",
)
# The table and nothing else, so that a page or a paper that quotes one is safe.
SUMMARY = FileKind(
    "a comparison's summary",
    rb"(?=.*?[Ss]uccess(?: |\\?_)rate)"
    rb"(?:(?:\|[^\n]*+\n)++|\\begin\{tabular\}(?>.*?\\end\{tabular\})\s*)\Z",
)


def predictions_kind(n_ids: int) -> FileKind:
    """The output of `predict`, as CSV or JSON.

    Data may have a column called prediction too. So no more columns may come before it than this
    run's IDs, or the one that an earlier run is likely to have had.
    """
    ids, scores = (
        rb"(?:%b,){,%d}" % (_CELL, max(n_ids, 1)),
        rb'(?:,(?="?(?:score|probability)_)%b)*+' % _CELL,
    )
    as_csv = rb"%bprediction%b(?:,distance)?\r?\n" % (ids, scores)
    return FileKind("predictions", as_csv + rb'|\{\s*"classes": \[.*?\],\s*"predictions": ')


def check_outputs(
    outputs: Iterable[tuple[PathLike | None, FileKind | None]], inputs: Iterable[PathLike]
) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy other work.

    An output replaces only a file of its own kind, and never an input. A model and a comparison's
    runs come with no kind, since the code that writes them makes that test, for Python too.
    """
    sources = [source for source in map(Path, inputs) if source.exists()]
    taken = set()
    for output, kind in outputs:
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
        if kind and path.is_file() and path.stat().st_size and not kind.describes(path):
            raise ValueError(
                f"{output} exists and does not hold {kind.name}. Choose another name, or delete it."
            )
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
