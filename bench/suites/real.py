"""Real matrices from scikit-learn and statsmodels: error with noise added, and time as they come"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter
from sklearn import datasets
from statsmodels.datasets import co2, elnino, fertility, macrodata

import weyl
from bench.cases import Array
from bench.harness import Ratio, Settings, best_time, print_table

KINDS = ("white", "unequal", "serial", "both ways")
LEVELS = (0.1, 0.3, 1.0)  # Of the columns' standard deviation, but never under their own noise.
LEAST_TIMED = 50_000  # Entries.


def standardised(x: Array) -> Array:
    scaled: Array = (x - x.mean(axis=0)) / x.std(axis=0)
    return scaled


def matrices() -> Iterator[tuple[str, Array]]:
    for name in ("china", "flower"):
        yield f"{name} photograph", datasets.load_sample_image(f"{name}.jpg").mean(axis=2)
    yield "digits", datasets.load_digits().data
    yield "breast cancer", standardised(datasets.load_breast_cancer().data)
    yield "fertility", fertility.load_pandas().data.loc[:, "1960":"2011"].dropna().to_numpy()
    yield "sea temperature", elnino.load_pandas().data.to_numpy()[:, 1:]
    weekly = co2.load_pandas().data["co2"].interpolate().to_numpy()
    yield "carbon dioxide", weekly[: len(weekly) // 52 * 52].reshape(-1, 52)
    yield "economy", standardised(macrodata.load_pandas().data.to_numpy()[:, 2:])


def noise(kind: str, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Of mean square 1."""
    e = rng.standard_normal((shape[0] + 50, shape[1] + 50))
    for axis, correlation in {"serial": [(0, 0.7)], "both ways": [(0, 0.6), (1, 0.6)]}.get(
        kind, []
    ):
        e = lfilter([1], [1, -correlation], e, axis)
    e = e[50:, 50:]
    if kind == "unequal":
        e = e * 3 ** rng.random((shape[0], 1)) * 10 ** rng.random(shape[1])
    scaled: Array = e / np.sqrt(np.mean(e * e))
    return scaled


def own_noise(x: Array) -> float:
    """The level of the lowest half of the values. Removing it counts as error here."""
    s = np.linalg.svd(x, compute_uv=False)
    k = len(s) // 2
    return float(np.sqrt(np.sum(s[k:] ** 2) / ((x.shape[0] - k) * (x.shape[1] - k))))


def errors(x: Array, y: Array) -> list[float]:
    """Over the input's: weyl's, the hard threshold's, and that of the best weights."""
    u, s, vt = np.linalg.svd(y, full_matrices=False)
    beta = min(y.shape) / max(y.shape)
    # Gavish and Donoho's (2014) approximation for an unknown noise level.
    threshold = (0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43) * np.median(s)
    weights = s * (s > threshold), np.sum(u * (x @ vt.T), axis=0)
    estimates = [weyl.denoise(y).matrix(), *((u * w) @ vt for w in weights)]
    return [float(np.sum((estimate - x) ** 2) / np.sum((y - x) ** 2)) for estimate in estimates]


def error_row(name: str, found: list[list[float]]) -> list[str]:
    own, hard, best = np.exp(np.mean(np.log(found), axis=0))
    return [name, *(f"{value:.2f}" for value in (own, hard, best, own / best, np.max(found, 0)[0]))]


def accuracy(settings: Settings) -> Iterator[list[Any]]:
    everything = []
    for name, x in matrices():
        if not settings.wants(name):
            continue
        rng = np.random.default_rng(0)
        sigmas = np.maximum(np.sqrt(x.var(axis=0).mean()) * np.array(LEVELS), own_noise(x))
        found = [
            errors(x, x + sigma * noise(kind, x.shape, rng)) for kind in KINDS for sigma in sigmas
        ]
        everything += found
        yield error_row(f"{name}, {x.shape[0]}x{x.shape[1]}", found)
    if everything:
        yield error_row("all", everything)


def speed(settings: Settings) -> Iterator[list[Any]]:
    for name, x in matrices():
        if x.size >= LEAST_TIMED and settings.wants(name):
            own = best_time(partial(weyl.denoise, x))
            svd = partial(np.linalg.svd, x, full_matrices=False)
            peer = settings.peer(f"svd of {name}", partial(best_time, svd))
            yield [name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    print_table(
        "Squared error over the noisy input's: geometric means of four noises at three levels",
        ["matrix", "weyl", "hard threshold", "best weights", "weyl over best", "weyl's worst"],
        accuracy(settings),
    )
    print_table("As they come", ["matrix", "weyl", "numpy.linalg.svd", "ratio"], speed(settings))
