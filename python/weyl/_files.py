"""Writing a file whole or not at all."""

import errno
import os
import signal
import stat
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

FilePath = str | os.PathLike[str]
ACL = "system.posix_acl_access"
DESCRIPTORS = "/proc/self/fd"


def _copy_acl(target: Path, file: int) -> bool:
    """Also takes away one that the new file has inherited. False if that could not be done."""
    if not hasattr(os, "getxattr"):
        return True
    absent = (errno.ENODATA, errno.ENOTSUP)
    try:
        try:
            os.setxattr(file, ACL, os.getxattr(target, ACL))
        except OSError as error:
            if error.errno not in absent:
                raise
            os.removexattr(file, ACL)
    except OSError as error:
        return error.errno in absent
    return True


def _copy_rights(target: Path, file: int) -> None:
    """No one gains access: the group's rights go if the group, or the ACL they cap, is lost."""
    if not hasattr(os, "fchown"):  # On Windows a file has its folder's rights.
        return
    old = target.stat()
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(file, owner, group)
    kept = os.fstat(file).st_gid == old.st_gid and _copy_acl(target, file)
    with suppress(PermissionError):  # Some file systems have one mode for all files.
        os.fchmod(file, old.st_mode & 0o777 & ~(0 if kept else stat.S_IRWXG))


def _open_nameless(folder: Path, mode: int) -> int | None:
    """A file of which nothing is left however the process ends, where the system has such."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(DESCRIPTORS):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _link(file: int, name: Path) -> None:
    folder = os.open(DESCRIPTORS, os.O_RDONLY)  # Only with one does os.link follow the link.
    try:
        os.link(str(file), name, src_dir_fd=folder)
    finally:
        os.close(folder)


@contextmanager
def _removed_at_end(temporary: Path) -> Iterator[None]:
    """Also if a signal ends the process, where the program has no handler of its own for it."""

    def end(number: int, _frame: Any) -> None:
        with suppress(OSError):
            temporary.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    on_main = threading.current_thread() is threading.main_thread()
    fatal = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    taken = [number for number in fatal if on_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        temporary.unlink(missing_ok=True)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place and the rights of `path` once it is complete."""
    target = Path(os.path.realpath(path))
    if exists := target.exists():
        if not target.is_file():  # A device or pipe is written to, never replaced.
            with open(path, "wb") as file:
                yield file
            return
        os.close(os.open(path, os.O_WRONLY))  # Renaming alone would ignore write protection.
    temporary = target.with_name(f".weyl-{uuid.uuid4().hex}")
    mode = 0o600 if exists else 0o666
    try:
        with _removed_at_end(temporary):
            nameless = _open_nameless(target.parent, mode)
            place = temporary if nameless is None else nameless
            with open(place, "xb", opener=partial(os.open, mode=mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if nameless is not None:
                    _link(nameless, temporary)
                if exists:
                    _copy_rights(target, file.fileno())
            temporary.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
