"""How a call runs: its threads, its seed and its progress."""

from collections.abc import Callable
from operator import index
from threading import get_ident, main_thread

Progress = Callable[[str, float | None], object]
Run = tuple[int, int, Progress | None, bool]


def run_options(threads: int | None = None, seed: int = 0, progress: Progress | None = None) -> Run:
    """The last argument of the extension's functions."""
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; pass a function of (stage, fraction)")
    # Only the main thread receives Ctrl-C.
    return threads or 0, index(seed), progress, get_ident() == main_thread().ident
