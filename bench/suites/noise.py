"""Other noises beside Gram and eigh; counts and missing values beside NumPy"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter

import weyl
from bench.cases import Array, Dense
from bench.harness import Ratio, Settings, best_time, print_table
from bench.peers import peer_time

Factors = tuple[Array, Array]


@dataclass(frozen=True)
class Case:
    kind: str
    rows: int
    cols: int
    rank: int

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.cols} rank {self.rank}, {self.kind}"

    def draw(self) -> tuple[Array, Array]:
        """The matrix and its signal."""
        rng = np.random.default_rng(0)
        left, right = (rng.standard_normal((side, self.rank)) for side in (self.rows, self.cols))
        if self.kind == "counts":
            signal = np.exp(left) @ np.exp(right).T / self.rank
            signal *= np.geomspace(1, 10, self.cols)
            return rng.poisson(signal).astype(float), signal
        edge = self.rows**0.5 + self.cols**0.5
        signal = (np.linalg.qr(left)[0] * np.geomspace(10, 2, self.rank) * edge) @ np.linalg.qr(
            right
        )[0].T
        noise = rng.standard_normal(signal.shape)
        if "serial" in self.kind:
            noise = lfilter([0.8], [1, -0.6], noise, axis=0)
        if self.kind in OUTLIERS:
            noise += (rng.random(noise.shape) < OUTLIERS[self.kind]) * rng.choice(
                [-30, 30], noise.shape
            )
        for axis, spread in enumerate(SPREADS.get(self.kind, ())):
            levels = rng.permutation(np.geomspace(1, spread, signal.shape[axis]))
            noise *= np.expand_dims(levels / np.sqrt(np.mean(levels**2)), 1 - axis)
        if self.kind == "30% missing":
            noise[rng.random(noise.shape) < 0.3] = np.nan
        return signal + noise, signal

    def fault(self, result: Any) -> str:
        return "" if (result.rank, result.fit) == (self.rank, "good") else repr(result)


SPREADS = {
    "columns 1.5-fold": (1, 1.5),
    "columns 30-fold": (1, 30),
    "rows 30-fold": (30, 1),
    "both 30-fold": (30, 30),
    "serial": (),
    "serial, columns 10-fold": (1, 10),
}
OUTLIERS = {"0.03% outliers": 0.0003, "1% outliers": 0.01, "10% outliers": 0.1}
WHITE = Dense(3000, 1000, 10)  # The peer ignores the noise, and takes as long in any.
OTHER_NOISES = [Case(kind, WHITE.rows, WHITE.cols, WHITE.rank) for kind in (*SPREADS, *OUTLIERS)]
RACES = [
    Case(kind, *size)
    for kind in ("counts", "30% missing")
    for size in ((300, 200, 5), (5000, 100, 5), (2000, 1000, 10))
]


def leading(y: Array, count: int) -> tuple[Array, Array]:
    """Singular values and right vectors of a tall matrix, by NumPy's quickest exact route."""
    squares, vectors = np.linalg.eigh(y.T @ y)
    return np.sqrt(np.abs(squares[::-1][:count])), vectors[:, ::-1][:, :count]


def shrunk(y: Array, values: Array, vectors: Array, sigma: float) -> Factors:
    m, n = y.shape
    squares = (values / sigma) ** 2
    weights = np.sqrt(np.maximum(np.maximum(squares - m - n, 0) ** 2 - 4 * m * n, 0)) / squares
    return y @ vectors * weights, vectors.T


def numpy_counts(y: Array) -> Factors:
    """Biwhitening, then shrinkage at level 1."""
    m, n = y.shape
    b = np.ones(n)
    for _ in range(200):
        a = n / (y @ b)
        b, before = m / (a @ y), b
        if np.abs(b / before - 1).max() < 1e-4:
            break
    white = y * np.sqrt(a)[:, None] * np.sqrt(b)
    values, vectors = leading(white, n)
    kept = values > 1.02 * (m**0.5 + n**0.5)
    left, right = shrunk(white, values[kept], vectors[:, kept], 1)
    return left / np.sqrt(a)[:, None], right / np.sqrt(b)


def numpy_missing(y: Array) -> Factors:
    """Iterated imputation under white noise, with the rank grown as the filling settles."""
    m, n = y.shape
    gaps = np.isnan(y)
    seen = y.size - gaps.sum()
    estimate, rank, step = np.zeros(y.shape), 0, 0.0
    for _ in range(500):
        filled = np.where(gaps, estimate, y)
        residual = np.linalg.norm(filled - estimate)
        level = residual * np.sqrt(seen / y.size / (seen - rank * (m + n - rank)))
        values, vectors = leading(filled, 2 * rank + 8)
        clear = values > max(1.16 * level * (m**0.5 + n**0.5), values[rank] / 2)
        grow = step <= 0.03 * residual and clear[rank]
        rank = int(clear.sum()) if grow else rank
        left, right = shrunk(filled, values[:rank], vectors[:, :rank], level)
        estimate, before = left @ right, estimate
        step = float(np.linalg.norm(estimate - before))
        if not grow and step <= 1e-3 * residual:
            break
    return left, right


def against_gram(settings: Settings) -> Iterator[list[Any]]:
    for case in settings.chosen(OTHER_NOISES):
        y = case.draw()[0]
        own = settings.own(case.name, partial(weyl.denoise, y), case.fault)
        peer = peer_time(settings, "Gram and eigh", WHITE, WHITE.draw())
        yield [case.name, own, peer, Ratio(peer / own)]


def against_numpy(settings: Settings) -> Iterator[list[Any]]:
    for case in settings.chosen(RACES):
        y, signal = case.draw()
        method: Callable[[Array], Factors] = (
            numpy_counts if case.kind == "counts" else numpy_missing
        )
        own = settings.own(case.name, partial(weyl.denoise, y), case.fault)
        peer = settings.peer(case.name, partial(best_time, partial(method, y)))
        errors = [
            np.linalg.norm(x - signal) for x in (weyl.denoise(y).matrix(), np.matmul(*method(y)))
        ]
        yield [case.name, own, peer, Ratio(peer / own), f"{errors[0] / errors[1]:.2f}"]


def run(settings: Settings) -> None:
    print_table(
        "Other noise, with no options",
        ["case", "weyl", "Gram and eigh", "ratio"],
        against_gram(settings),
    )
    print_table(
        "Counts and missing values: weyl has no options, NumPy is told the model",
        ["case", "weyl", "NumPy", "ratio", "weyl's error over NumPy's"],
        against_numpy(settings),
    )
