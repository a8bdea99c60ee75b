"""Inputs that take weyl's longer routes, beside the quickest NumPy or SciPy for the same input"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import weyl
from bench.cases import Array
from bench.harness import Ratio, Settings, best_time, print_table

Draw = Callable[[np.random.Generator, int, int], Any]


def no_floor(rng: np.random.Generator, rows: int, cols: int) -> Array:
    """Singular values that fall as 1 / k to the end, so that every noise model fails."""
    mixing = rng.standard_normal((cols, cols)) / np.arange(1, cols + 1)[:, None]
    return rng.standard_normal((rows, cols)) @ mixing


def correlated(rng: np.random.Generator, rows: int, cols: int) -> Array:
    shared = rng.standard_normal((rows, 5)) @ rng.standard_normal((5, cols))
    return shared / 2 + rng.standard_normal((rows, cols))


def unequal_units(rng: np.random.Generator, rows: int, cols: int) -> Array:
    return np.asarray(correlated(rng, rows, cols) * rng.permutation(np.geomspace(1, 1e6, cols)))


def ill_conditioned(
    rng: np.random.Generator, rows: int, cols: int, condition: float = 1e5
) -> Array:
    rotation = np.linalg.qr(rng.standard_normal((cols, cols))).Q
    return np.asarray(
        rng.standard_normal((rows, cols)) * np.geomspace(1, condition, cols) @ rotation
    )


def whiten(x: Array) -> Any:
    return weyl.whiten(x, method="pca").transform(x)


def whiten_by_svd(x: Array) -> Array:
    """For data on which the covariance loses too many digits."""
    x = x - x.mean(0)
    _, values, axes = np.linalg.svd(np.linalg.qr(x, mode="r"))
    return np.asarray(x @ (axes.T * (np.sqrt(len(x) - 1) / values)))


def whiten_by_eigh(x: Array) -> Array:
    x = x - x.mean(0)
    wide = len(x) < x.shape[1]
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    axes = x.T @ (vectors[:, 1:] / values[1:]) if wide else vectors / np.sqrt(values)
    return np.asarray(x @ (axes * np.sqrt(len(x) - 1)))


def fit_fault(result: Any) -> str:
    return "" if result.fit == "poor" else "the fit is good"


def whiteness_fault(z: Array, tolerance: float = 1e-11) -> str:
    error = np.abs(np.cov(z.T) - np.eye(z.shape[1])).max()
    return "" if error < tolerance else f"the covariance is off by {error:.1e}"


@dataclass(frozen=True)
class Job:
    title: str
    draw: Draw
    own: Callable[[Any], Any]
    fault: Callable[[Any], str]
    peer_name: str
    peer: Callable[[Any], object]
    shapes: list[tuple[int, int]]


JOBS = [
    Job(
        "no floor of noise",
        no_floor,
        weyl.denoise,
        fit_fault,
        "svd",
        partial(np.linalg.svd, full_matrices=False),
        [(10030, 301), (3009, 903), (100003, 20)],
    ),
    Job(
        "whiten correlated columns",
        correlated,
        whiten,
        whiteness_fault,
        "Gram and eigh",
        whiten_by_eigh,
        [(5003, 301), (3001, 903), (203, 5001)],
    ),
    Job(
        "whiten condition 1e3",
        partial(ill_conditioned, condition=1e3),
        whiten,
        partial(whiteness_fault, tolerance=1e-9),
        "Gram and eigh",
        whiten_by_eigh,
        [(5003, 301), (3001, 903)],
    ),
    Job(
        "whiten units 1e6 apart",
        unequal_units,
        whiten,
        whiteness_fault,
        "QR and svd",
        whiten_by_svd,
        [(3001, 903)],
    ),
    Job(
        "whiten condition 1e5",
        ill_conditioned,
        whiten,
        whiteness_fault,
        "QR and svd",
        whiten_by_svd,
        [(3001, 903)],
    ),
]


def measure(settings: Settings, job: Job, name: str, shape: tuple[int, int]) -> list[Any]:
    y = job.draw(np.random.default_rng(0), *shape)
    own = settings.own(name, partial(job.own, y), job.fault)
    peer = settings.peer(f"{job.peer_name} on {name}", partial(best_time, partial(job.peer, y)))
    return [name, own, job.peer_name, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    cases = [(job, f"{job.title}, {m}x{n}", (m, n)) for job in JOBS for m, n in job.shapes]
    print_table(
        "The longer routes",
        ["case", "weyl", "peer", "its time", "ratio"],
        (measure(settings, *case) for case in cases if settings.wants(case[1])),
    )
