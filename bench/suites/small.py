"""One small matrix, the cost of calling from Python included"""

from typing import Any

import numpy as np

from bench.cases import Dense
from bench.harness import Ratio, Settings, best_time, print_table
from bench.own import denoise_time

CASES = [Dense(50, 20, 3), Dense(50, 20, 3, "float32"), Dense(20, 20, 2), Dense(100, 60, 5)]


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    own = denoise_time(settings, case, y)
    peer = settings.peer(
        f"svd on {case.name}", lambda: best_time(lambda: np.linalg.svd(y, full_matrices=False))
    )
    return [case.name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    rows = (measure(settings, case) for case in settings.chosen(CASES))
    print_table("One small matrix", ["case", "weyl", "numpy.linalg.svd", "ratio"], rows)
