"""Each large case's share of the memory bandwidth or the syrk rate"""

import math
from typing import Any

import numpy as np

import weyl
from bench.cases import LARGE, Dense
from bench.harness import Settings, best_time, print_table
from bench.own import denoise_time


def syrk_rate(dtype: str) -> float:
    """Operations a second, at a size that suits the BLAS."""
    a = np.ones((4000, 2000), dtype)
    return a.size * a.shape[1] / best_time(lambda: a.T @ a)


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    own = denoise_time(settings, case, y)
    result = weyl.denoise(y)
    if result.solver == "lanczos":
        # A product with one vector reads the same array, from the same level of cache.
        left, right = np.ones(case.rows, case.dtype), np.ones(case.cols, case.dtype)
        read = min(best_time(lambda: y @ right), best_time(lambda: left @ y))
        least = result.to_dict().get("passes", math.nan) * read
        limit = f"{y.nbytes / read / 1e9:.0f} GB/s, or {own / read:.1f} reads in this time"
    else:
        rate = syrk_rate(case.dtype)
        least, limit = y.size * min(y.shape) / rate, f"syrk at {rate / 1e9:.0f} GFLOP/s"
    share = "-" if math.isnan(least / own) else f"{least / own:.0%}"
    return [case.name, result.solver, own, limit, least, share]


def run(settings: Settings) -> None:
    print_table(
        "Share of the machine's limit",
        ["case", "solver", "weyl", "limit", "time at the limit", "share"],
        (measure(settings, case) for case in settings.chosen(LARGE)),
    )
