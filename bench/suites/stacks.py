"""Many small matrices, the estimates included"""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import weyl
from bench.cases import ACCURACY, Array, add_noise, planted_values, shrink
from bench.harness import Ratio, Settings, best_time, fastest, print_table

COUNT = 20000
SAMPLE = slice(None, None, 101)  # The matrices that are checked; it reaches every vector lane.
SIGNALS = 200


@dataclass(frozen=True)
class Stack:
    rows: int
    cols: int
    rank: int
    dtype: str

    @property
    def name(self) -> str:
        return f"{COUNT} of {self.rows}x{self.cols}, rank {self.rank}, {self.dtype}"

    def draw(self) -> Array:
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        u, v = (
            np.linalg.qr(rng.standard_normal((SIGNALS, side, self.rank)))[0]
            for side in (self.rows, self.cols)
        )
        signals = (u * planted_values(self.rows, self.cols, self.rank)) @ v.mT
        return add_noise(np.tile(signals.astype(self.dtype), (COUNT // SIGNALS, 1, 1)), rng)


CASES = [
    Stack(rows, cols, rank, dtype)
    for rows, cols, rank in [(16, 8, 1), (27, 15, 2), (64, 32, 3), (125, 64, 5)]
    for dtype in ("float32", "float64")
]


def by_svd(y: Array, rank: int) -> Array:
    u, s, vt = np.linalg.svd(y, full_matrices=False)
    kept = shrink(s[:, None, :rank], *y.shape[1:])
    return np.asarray((u[..., :rank] * kept) @ vt[:, :rank])


def by_gram(y: Array, rank: int) -> Array:
    values, vectors = np.linalg.eigh(y.mT @ y)
    s, v = np.sqrt(values[:, None, -rank:]), np.ascontiguousarray(vectors[..., -rank:])
    return np.asarray((y @ v * (shrink(s, *y.shape[1:]) / s)) @ v.mT)


def is_accurate(y: Array, estimate: Array, rank: Any, sigma: Any) -> bool:
    """Whether each estimate is the exact one for its own rank and sigma."""
    u, s, vt = np.linalg.svd(y.astype(np.float64), full_matrices=False)
    kept = shrink(s, y.shape[1], y.shape[2], sigma) * (np.arange(s.shape[1]) < rank)
    error = np.linalg.norm(estimate - (u * kept[:, None]) @ vt, axis=(1, 2))
    return bool(np.all(error <= ACCURACY[y.dtype.name] * np.linalg.norm(kept, axis=1)))


def measure(settings: Settings, case: Stack) -> list[Any]:
    y = case.draw()

    def denoise() -> tuple[Any, Array]:
        result = weyl.denoise(y)
        return result, result.matrix()

    def fault(answer: tuple[Any, Array]) -> str:
        result, estimate = answer
        if np.mean(result.rank == case.rank) < 0.9 or abs(np.median(result.sigma) - 1) > 0.05:
            return "ranks or sigmas are off"
        rank, sigma = result.rank[SAMPLE, None], result.sigma[SAMPLE, None]
        return "" if is_accurate(y[SAMPLE], estimate[SAMPLE], rank, sigma) else "estimates are off"

    def peer_time(peer: Callable[[Array, int], Array]) -> float:
        if not is_accurate(y[SAMPLE], peer(y[SAMPLE], case.rank), case.rank, 1.0):
            return math.nan
        parts = 10 if settings.quick else 1
        return parts * best_time(lambda: peer(y[: COUNT // parts], case.rank))

    own = settings.own(case.name, denoise, fault)
    peers = [
        settings.peer(f"{peer.__name__} on {case.name}", partial(peer_time, peer))
        for peer in (by_svd, by_gram)
    ]
    return [case.name, own, *peers, Ratio(fastest(peers) / own)]


def run(settings: Settings) -> None:
    scaled = " (scaled up from a tenth of each stack)" if settings.quick else ""
    print_table(
        f"Stacks: the peers{scaled} are told rank and sigma",
        ["case", "weyl", "stacked svd", "stacked Gram and eigh", "against the faster"],
        (measure(settings, case) for case in settings.chosen(CASES)),
    )
