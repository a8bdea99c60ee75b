"""Thin counts, graphs and sparse noise with no options, beside ARPACK told the rank"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import svds

import weyl
from bench.harness import Ratio, Settings, best_time, print_table

GROUPS = 4


def counts(rows: int, cols: int, per_row: int, excess: float) -> Any:
    """Groups of rows with profiles of their own. A draw is repeated `excess` times on average."""
    rng = np.random.default_rng(0)
    profiles = rng.gamma(2, 1, (GROUPS, cols)) * rng.lognormal(0, 1, cols)
    row = np.repeat(np.arange(rows), rng.poisson(per_row * rng.lognormal(0, 0.5, rows)))
    col = np.empty_like(row)
    for group, profile in enumerate(profiles):
        own = row % GROUPS == group
        col[own] = rng.choice(cols, own.sum(), p=profile / profile.sum())
    values = 1.0 + rng.poisson(excess, len(row))
    return scipy.sparse.coo_array((values, (row, col)), (rows, cols)).tocsr()


def graph(nodes: int, degree: int) -> Any:
    """A block model with Pareto degrees, in which seven links of ten stay within their group."""
    rng = np.random.default_rng(0)
    weights = np.repeat(np.minimum(rng.pareto(2.5, nodes // GROUPS) + 1, 30), GROUPS)
    i, j = rng.choice(nodes, (2, nodes * degree // 2), p=weights / weights.sum())
    j = np.where(rng.random(len(j)) < 0.6, j - j % GROUPS + i % GROUPS, j)
    links = scipy.sparse.coo_array((1.0 * (i != j), (i, j)), (nodes, nodes))
    return ((links + links.T) > 0).astype(float).tocsr()


def positive_noise(side: int, per_row: int) -> Any:
    return scipy.sparse.random_array((side, side), density=per_row / side, rng=0, format="csr")


@dataclass(frozen=True)
class Case:
    name: str
    draw: Callable[[], Any]
    rank: int
    noise: str


CASES = [
    Case("Poisson, 100000x40000", partial(counts, 100_000, 40_000, 60, 0), GROUPS, "poisson"),
    Case("overdispersed, 20000x5000", partial(counts, 20_000, 5000, 300, 1), GROUPS, "counts"),
    Case("dense array, 2000x1000", lambda: counts(2000, 1000, 1000, 1).toarray(), GROUPS, "counts"),
    Case("graph, 100000 nodes, degree 10", partial(graph, 100_000, 10), GROUPS, "counts"),
    Case("noise, 20000x20000, 10 a row", partial(positive_noise, 20_000, 10), 1, "sparse"),
]


def measure(settings: Settings, case: Case) -> list[Any]:
    y = case.draw()

    def fault(found: Any) -> str:
        right = (found.rank, found.noise, found.fit) == (case.rank, case.noise, "good")
        return "" if right else f"rank {found.rank}, {found.noise}, fit {found.fit}"

    own = settings.own(case.name, lambda: weyl.denoise(y), fault)
    peer = settings.peer(
        f"arpack on counts {case.name}",
        lambda: best_time(lambda: svds(y, case.rank, tol=1e-3, rng=0)),
    )
    return [case.name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    print_table(
        "Counts, graphs and sparse noise. ARPACK does not scale the lines or find the rank",
        ["case", "weyl", "ARPACK", "ratio"],
        (measure(settings, case) for case in settings.chosen(CASES)),
    )
