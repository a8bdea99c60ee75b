"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place and mode of `path` once it is complete."""
    target = Path(os.path.realpath(path))
    if target.exists():
        if not target.is_file():  # A device or pipe is written to, never replaced.
            with open(path, "wb") as file:
                yield file
            return
        os.close(os.open(path, os.O_WRONLY))  # Renaming alone would ignore write protection.
    temporary = target.with_name(f".weyl-{uuid.uuid4().hex}")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
