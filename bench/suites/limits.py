"""Each large case's share of the memory bandwidth or the syrk rate"""

from typing import Any

import numpy as np

import weyl
from bench.cases import LARGE, Array, Dense
from bench.harness import Settings, best_time, print_table
from bench.own import denoise_time


def syrk_rate() -> float:
    """Operations a second in single precision, at a size that suits the BLAS."""
    a = np.ones((4000, 2000), np.float32)
    return a.size * a.shape[1] / best_time(lambda: a.T @ a)


def read_time(y: Array) -> float:
    """A product with one vector reads the same array, from the same level of cache."""
    left, right = (np.ones(side, y.dtype) for side in y.shape)
    return min(best_time(lambda: y @ right), best_time(lambda: left @ y))


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    own = denoise_time(settings, case, y)
    result = weyl.denoise(y)
    read = read_time(y)
    if result.solver == "lanczos":  # All but the first two passes read floats.
        least = 2 * read + (result.passes - 2) * read_time(y.astype(np.float32))
        limit = f"{result.passes} reads"
    else:
        least = (result.passes - 1) * read + y.size * min(y.shape) / syrk_rate()
        limit = f"syrk and {result.passes - 1} reads"
    return [case.name, own, limit, least, f"{least / own:.0%}"]


def run(settings: Settings) -> None:
    print_table(
        "Share of the machine's limit",
        ["case", "weyl", "limit", "time at the limit", "share"],
        (measure(settings, case) for case in settings.chosen(LARGE)),
    )
