"""Writing a file so that no partial output is left."""

import os
import secrets
import shutil
from pathlib import Path

PathLike = str | os.PathLike[str]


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
