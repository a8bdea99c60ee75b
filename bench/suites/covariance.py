"""The cleaned covariance with its inverse"""

from functools import partial
from typing import Any

import numpy as np

import weyl
from bench.cases import Array
from bench.harness import Ratio, Settings, best_time, print_table

SHAPES = [(500, 100), (250, 500), (2000, 500), (20000, 100), (5000, 1000), (10000, 2000)]


def by_sklearn(x: Array) -> object:
    from sklearn.covariance import LedoitWolf

    return LedoitWolf().fit(x).precision_


def fault(result: Any) -> str:
    error = np.abs(result.precision @ result.covariance - np.eye(result.cols)).max()
    return "" if error < 1e-9 else f"the inverse is off by {error:.1e}"


def measure(settings: Settings, name: str, rows: int, cols: int) -> list[Any]:
    rng = np.random.default_rng(0)
    shared = rng.standard_normal((rows, 5)) @ rng.standard_normal((5, cols))
    x = shared + rng.standard_normal((rows, cols)) * rng.uniform(1, 3, cols)
    own = settings.own(name, partial(weyl.covariance, x), fault)
    seconds = settings.peer(f"LedoitWolf on {name}", partial(best_time, partial(by_sklearn, x)))
    return [name, own, seconds, Ratio(seconds / own)]


def run(settings: Settings) -> None:
    names = {f"covariance {rows}x{cols}": (rows, cols) for rows, cols in SHAPES}
    print_table(
        "A covariance and its inverse",
        ["case", "weyl", "LedoitWolf", "ratio"],
        (measure(settings, name, *shape) for name, shape in names.items() if settings.wants(name)),
    )
