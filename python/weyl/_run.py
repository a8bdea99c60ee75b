"""How a call runs: its threads, seed, progress and device."""

from collections.abc import Callable
from operator import index
from threading import get_ident, main_thread

Progress = Callable[[str, float | None], object]
Run = tuple[int, int, Progress | None, bool]


def run_options(
    threads: int | None = None, seed: int = 0, progress: Progress | None = None, device: str = "cpu"
) -> Run:
    """The last argument of the extension's functions."""
    if device != "cpu":
        cause = "this weyl has no CUDA back end" if str(device).startswith("cuda") else "unknown"
        raise ValueError(f"device is {device!r}: {cause}; use 'cpu'")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}; pass a function of (stage, fraction)")
    takes_signals = get_ident() == main_thread().ident
    try:
        return 0 if threads is None else index(threads), index(seed), progress, takes_signals
    except TypeError:
        raise TypeError(f"threads and seed must be integers, not {threads!r}, {seed!r}") from None
