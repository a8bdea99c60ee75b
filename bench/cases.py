"""Planted signals in unit white noise, their exact answers, and checks against those."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from bench.harness import cached

Array = NDArray[Any]
Factors = tuple[Array, Array, Array]
ACCURACY = {"float64": 1e-6, "float32": 1e-4}  # Of the estimate's Frobenius norm.
STREAMS = 8


def planted_values(rows: int, cols: int, rank: int) -> Array:
    """True singular values that are observed at 10 down to 1.3 times the noise edge."""
    excess = (np.geomspace(10, 1.3, rank) * (rows**0.5 + cols**0.5)) ** 2 - rows - cols
    return np.asarray(np.sqrt((excess + np.sqrt(excess**2 - 4 * rows * cols)) / 2))


def shrink(observed: Array, rows: int, cols: int, sigma: Any = 1.0) -> Array:
    y = np.maximum(observed / sigma, rows**0.5 + cols**0.5)
    radicand = np.maximum((y**2 - rows - cols) ** 2 - 4 * rows * cols, 0)
    return np.asarray(sigma * np.sqrt(radicand) / y)


def add_noise(y: Array, rng: np.random.Generator) -> Array:
    def add(part: Array, stream: np.random.Generator) -> None:
        part += stream.standard_normal(part.shape, dtype=np.float32)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, np.array_split(y, STREAMS), rng.spawn(STREAMS)))
    return y


@dataclass(frozen=True)
class Dense:
    rows: int
    cols: int
    rank: int
    dtype: str = "float64"
    order: Literal["C", "F"] = "C"

    @property
    def name(self) -> str:
        order = ", Fortran" if self.order == "F" else ""
        return f"{self.rows}x{self.cols}, rank {self.rank}, {self.dtype}{order}"

    @property
    def told_rank(self) -> int:
        return max(self.rank, 1)

    def draw(self) -> Array:
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        u, v = (
            np.linalg.qr(rng.standard_normal((side, self.rank)))[0].astype(self.dtype)
            for side in (self.rows, self.cols)
        )
        u *= planted_values(self.rows, self.cols, self.rank)
        return add_noise(u @ v.T, rng) if self.order == "C" else add_noise(v @ u.T, rng).T

    def exact(self, y: Array) -> Factors:
        """The leading factors in float64, where squaring values this close loses nothing."""

        def compute() -> Factors:
            tall = (y if self.rows >= self.cols else y.T).astype(np.float64)
            size = tall.shape[1]
            leading = (size - self.told_rank, size - 1)
            values, v = scipy.linalg.eigh(tall.T @ tall, subset_by_index=leading)
            s = np.sqrt(values)
            u = tall @ v / s
            return (u, s, v.T) if self.rows >= self.cols else (v, s, u.T)

        return cached(f"exact {self.name}", compute)

    def error(self, y: Array, estimate: Factors, sigma: float = 1.0) -> float:
        """How far the estimate is from the exact one, relative to that."""
        u, observed, vt = self.exact(y)
        s = shrink(observed, self.rows, self.cols, sigma)
        left = np.linalg.qr(np.hstack([u, estimate[0]]), mode="r")
        right = np.asarray(np.linalg.qr(np.hstack([vt.T, estimate[2].T]), mode="r"))
        difference = left * np.concatenate([s, -estimate[1]]) @ right.T
        return float(np.linalg.norm(difference) / np.linalg.norm(s))

    def peer_is_accurate(self, y: Array, factors: Factors) -> bool:
        """In pure noise the estimate is zero, so there the top singular value is what counts."""
        u, s, vt = factors
        if self.rank == 0:
            return bool(abs(s[0] / self.exact(y)[1][0] - 1) <= ACCURACY[self.dtype])
        estimate = u, shrink(s.astype(np.float64), self.rows, self.cols), vt
        return self.error(y, estimate) <= ACCURACY[self.dtype]

    def fault(self, y: Array, result: Any) -> str:
        """What is wrong with a result of weyl, or nothing."""
        if result.rank != self.rank:
            return f"rank {result.rank}"
        if not abs(result.sigma - 1) <= max(0.02, 3 / y.size**0.5):
            return f"sigma {result.sigma}"
        error = self.error(y, (result.u, result.s, result.vt), result.sigma) if self.rank else 0
        return "" if error <= ACCURACY[self.dtype] else f"estimate off by {error:.1e}"


DENSE = [
    Dense(1000, 1000, 10),
    Dense(4000, 2000, 20),
    Dense(200000, 200, 10),
    Dense(20000, 4000, 50, "float32"),
    Dense(2000, 1000, 200),
    Dense(1531, 977, 7, "float32"),
    Dense(773, 12007, 15),
    Dense(5003, 1499, 31, order="F"),
    Dense(301, 60013, 4, "float32", "F"),
    Dense(3001, 2503, 0),
    Dense(9001, 607, 0, "float32"),
    Dense(499, 311, 5),
]
LARGE = [case for case in DENSE if case.rows * case.cols >= 5_000_000]
