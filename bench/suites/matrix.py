"""Building the estimate from its factors"""

from typing import Any

import numpy as np

import weyl
from bench.cases import DENSE, Array, Dense
from bench.harness import Ratio, Settings, best_time, print_table

CASES = [Dense(50, 20, 3), *(case for case in DENSE if case.rank)]


def measure(settings: Settings, case: Dense) -> list[Any]:
    result = weyl.denoise(case.draw())
    u, s, vt = result.u.copy(), result.s.astype(case.dtype), result.vt.copy()

    def fault(estimate: Array) -> str:
        rounding = 4 * case.rank * np.finfo(case.dtype).eps * s[0]
        estimate -= (u * s) @ vt
        return "" if np.linalg.norm(estimate) <= rounding else "matrix() differs from its factors"

    own = settings.own(case.name, result.matrix, fault)
    peer = settings.peer(f"product on {case.name}", lambda: best_time(lambda: (u * s) @ vt))
    return [case.name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    rows = (measure(settings, case) for case in settings.chosen(CASES))
    print_table(
        "The estimate from its factors", ["case", "matrix()", "(u * s) @ vt", "ratio"], rows
    )
