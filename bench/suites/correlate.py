"""Whitening, CCA and its permutation test"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import weyl
from bench.cases import Array
from bench.harness import Ratio, Settings, best_time, print_table

PERMUTATIONS = 1000


def cca_by_covariance(x: Array, y: Array) -> tuple[Array, Array, Array]:
    x, y = x - x.mean(0), y - y.mean(0)
    lx, ly = np.linalg.cholesky(x.T @ x), np.linalg.cholesky(y.T @ y)
    u, r, vt = np.linalg.svd(np.linalg.solve(lx, np.linalg.solve(ly, y.T @ x).T))
    return r, np.linalg.solve(lx.T, u), np.linalg.solve(ly.T, vt.T)


def cca_by_statsmodels(x: Array, y: Array) -> object:
    from statsmodels.multivariate.cancorr import CanCorr

    return CanCorr(y, x)


def whiten_by_sklearn(x: Array, _: Array) -> object:
    from sklearn.decomposition import PCA

    return PCA(whiten=True).fit_transform(x)


def permute_in_numpy(x: Array, y: Array) -> Array:
    """The stepwise test, with all its determinants from one Cholesky factor as weyl has them."""
    _, a, b = cca_by_covariance(x, y)
    p, q = (x - x.mean(0)) @ a[:, ::-1], (y - y.mean(0)) @ b[:, ::-1]
    rng = np.random.default_rng(0)
    joint = np.eye(2 * p.shape[1])

    def statistics(rows: Array) -> Array:
        joint[::2, 1::2] = rows.T @ q
        joint[1::2, ::2] = joint[::2, 1::2].T
        steps: Array = -np.log(np.linalg.cholesky(joint).diagonal()).cumsum()[::-2]
        return steps

    observed = statistics(p)
    reached = sum(statistics(p[rng.permutation(len(p))]) >= observed for _ in range(PERMUTATIONS))
    return np.maximum.accumulate((1 + reached) / (1 + PERMUTATIONS))


def cca_fault(x: Array, y: Array, result: Any) -> str:
    error = np.abs(result.correlations - cca_by_covariance(x, y)[0]).max()
    return "" if error < 1e-9 else f"the correlations are off by {error:.1e}"


def whiten_fault(_x: Array, _y: Array, z: Array) -> str:
    error = np.abs(np.cov(z.T) - np.eye(z.shape[1])).max()
    return "" if error < 1e4 * np.finfo(z.dtype).eps else f"the covariance is off by {error:.1e}"


def permutation_fault(x: Array, y: Array, result: Any) -> str:
    error = np.abs(result.permutation_p_values - permute_in_numpy(x, y)).max()
    return "" if error < 0.08 else f"the p-values are off by {error:.2f}"


@dataclass(frozen=True)
class Job:
    title: str
    own: Callable[[Array, Array], Any]
    fault: Callable[[Array, Array, Any], str]
    peers: dict[str, Callable[[Array, Array], object]]


CCA = Job(
    "cca",
    weyl.cca,
    cca_fault,
    {"NumPy by covariance": cca_by_covariance, "statsmodels": cca_by_statsmodels},
)
WHITEN = Job(
    "whiten",
    lambda x, _: weyl.whiten(x).transform(x),
    whiten_fault,
    {"scikit-learn": whiten_by_sklearn},
)
PERMUTE = Job(
    f"{PERMUTATIONS} permutations",
    partial(weyl.cca, permutations=PERMUTATIONS),
    permutation_fault,
    {"NumPy": permute_in_numpy},
)


@dataclass(frozen=True)
class Case:
    job: Job
    rows: int
    cols: int
    dtype: str = "float64"

    @property
    def name(self) -> str:
        second = "" if self.job is WHITEN else f"+{self.cols}"
        return f"{self.job.title} {self.rows}x{self.cols}{second} {self.dtype}"


CASES = [
    Case(CCA, 100000, 200),
    Case(CCA, 1000, 50),
    Case(CCA, 100, 5),
    Case(WHITEN, 100000, 200),
    Case(WHITEN, 100000, 200, "float32"),
    Case(WHITEN, 10000, 1000),
    Case(WHITEN, 1000, 20),
    Case(PERMUTE, 1000, 50),
]


def measure(settings: Settings, case: Case) -> Iterator[list[Any]]:
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, case.rows, case.cols)).astype(case.dtype)
    y[:, :3] += x[:, :3]
    x += 1
    own = settings.own(case.name, partial(case.job.own, x, y), partial(case.job.fault, x, y))
    for name, peer in case.job.peers.items():
        seconds = settings.peer(f"{name} on {case.name}", partial(best_time, partial(peer, x, y)))
        yield [case.name, own, name, seconds, Ratio(seconds / own)]


def run(settings: Settings) -> None:
    print_table(
        "Whitening with its transform, and CCA",
        ["case", "weyl", "peer", "its time", "ratio"],
        (row for case in settings.chosen(CASES) for row in measure(settings, case)),
    )
