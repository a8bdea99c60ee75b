"""How a call runs: its threads, seed, progress and device."""

from collections.abc import Callable
from operator import index
from threading import get_ident, main_thread
from typing import Any

Progress = Callable[[str, float | None], object]
Run = tuple[int, int, Progress | None, str | None, bool]
RUN_OPTIONS = ("threads", "seed", "progress", "device")


def run_options(
    threads: int | None = None, seed: int = 0, progress: Progress | None = None, device: str = "cpu"
) -> Run:
    """The last argument of the extension's functions."""
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; pass a function of (stage, fraction)")
    name = None if device == "cpu" else str(device)
    takes_signals = get_ident() == main_thread().ident
    try:
        return 0 if threads is None else index(threads), index(seed), progress, name, takes_signals
    except TypeError:
        raise TypeError(f"threads and seed must be integers, not {threads!r}, {seed!r}") from None


def split_options(arguments: dict[str, Any]) -> tuple[dict[str, Any], Run]:
    """A function's `locals()` as its job's options, which the schema picks by name, and its run."""
    options = arguments.copy()
    return options, run_options(
        **{name: options.pop(name) for name in RUN_OPTIONS if name in options}
    )
