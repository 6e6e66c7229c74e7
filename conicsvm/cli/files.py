"""Writing files so that no input is lost and no partial output is left."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

PathLike = str | os.PathLike[str]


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


def write_atomically(destination: PathLike, content: bytes) -> None:
    """Whatever happens, the file afterwards holds all the content or what it held before."""
    path = Path(destination)
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # a device or a pipe, which must not be replaced
        return
    path = path.resolve()
    draft = path.with_name(f".conicsvm-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(destination)) from error
    finally:
        draft.unlink(missing_ok=True)
