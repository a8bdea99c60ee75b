"""Outliers and heavy tails, beside principal component pursuit, AltProj and a plain Gram solver"""

from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

import weyl
from bench.cases import Array
from bench.harness import Ratio, Settings, best_time, print_table
from bench.suites.noise import leading


@dataclass(frozen=True)
class Case:
    kind: str
    rows: int
    cols: int
    rank: int = 5

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.cols} rank {self.rank}, {self.kind}"

    def draw(self) -> tuple[Array, Array, Array]:
        """The matrix, its signal, and the signal in Gaussian noise alone."""
        rng = np.random.default_rng(0)
        shape = self.rows, self.cols
        left, right = (np.linalg.qr(rng.standard_normal((side, self.rank)))[0] for side in shape)
        signal = left * np.geomspace(8, 2, self.rank) * (self.rows * self.cols) ** 0.25 @ right.T
        gaussian = signal + rng.standard_normal(shape)
        if self.kind in SHARES:
            spikes = (rng.random(shape) < SHARES[self.kind]) * rng.uniform(-50, 50, shape)
            return gaussian + spikes, signal, gaussian
        noise = (
            rng.standard_t(3, shape) / 3**0.5 if self.kind == "t(3)" else rng.standard_t(1, shape)
        )
        return signal + noise, signal, gaussian

    def fault(self, result: weyl.Denoised) -> str:
        return "" if (result.rank, result.noise) == (self.rank, "robust") else repr(result)


SHARES = {"0.1% outliers": 0.001, "1% outliers": 0.01, "10% outliers": 0.1}
KINDS = [*SHARES, "t(3)", "Cauchy"]


def truncated(y: Array, rank: int) -> Array:
    vectors = leading(y, rank)[1]
    low: Array = y @ vectors @ vectors.T
    return low


def pursuit(y: Array) -> Array:
    """Principal component pursuit by the inexact augmented Lagrangian (Lin, Chen and Ma 2010)."""
    penalty, norm = max(y.shape) ** -0.5, leading(y, 1)[0][0]
    step, low = norm / 1.25, np.zeros_like(y)
    multiplier = y / max(norm, np.abs(y).max() / penalty)
    for _ in range(60):
        target = y + step * multiplier
        sparse = target - low - np.clip(target - low, -penalty * step, penalty * step)
        values, vectors = leading(target - sparse, y.shape[1])
        low = (target - sparse) @ (vectors * (1 - step / np.maximum(values, step)) @ vectors.T)
        multiplier += (y - low - sparse) / step
        step /= 1.5
        if np.linalg.norm(y - low - sparse) < 1e-5 * np.linalg.norm(y):
            break
    return low


def altproj(y: Array, rank: int, factor: float) -> Array:
    """Alternating projections under a falling threshold (Netrapalli and others 2014)."""
    unit = factor / y.size**0.5
    kept = y * (np.abs(y) <= unit * leading(y, 1)[0][0])
    for k in range(1, rank + 1):
        for step in range(8 if k == rank else 3):
            values, vectors = leading(kept, k + 1)
            low: Array = kept @ vectors[:, :k] @ vectors[:, :k].T
            kept = np.where(np.abs(y - low) > unit * (values[k] + values[k - 1] / 2**step), low, y)
    return low


def against_peers(case: Case) -> list[object]:
    y, signal, gaussian = case.draw()
    start = perf_counter()
    low = pursuit(y)
    slow = perf_counter() - start

    def excess(*estimates: Array) -> Ratio:
        least = min(np.mean((estimate - signal) ** 2) for estimate in estimates)
        return Ratio(least / np.mean((weyl.denoise(gaussian).matrix() - signal) ** 2))

    return [
        case.name,
        excess(weyl.denoise(y).matrix()),
        excess(low, truncated(low, case.rank)),
        excess(*(altproj(y, case.rank, factor) for factor in (4, 12, 30))),
        Ratio(slow / best_time(partial(weyl.denoise, y))),
    ]


def against_gram(case: Case, settings: Settings) -> list[object]:
    y = case.draw()[0]
    own = settings.own(case.name, partial(weyl.denoise, y), case.fault)
    gram = settings.peer(case.name, partial(best_time, partial(leading, y, case.rank)))
    return [case.name, own, gram, Ratio(gram / own)]


def run(settings: Settings) -> None:
    small, large = ([Case(kind, *shape) for kind in KINDS] for shape in ((400, 250), (3000, 1000)))
    print_table(
        "Squared error over that in Gaussian noise; the peers are told the rank",
        ["Case", "weyl", "Pursuit", "AltProj", "Speed over pursuit"],
        (against_peers(case) for case in small if settings.wants(case.name)),
    )
    print_table(
        "Time beside a Gram matrix and eigh, which leave the outliers in",
        ["Case", "weyl", "Gram", "Speed"],
        (
            against_gram(case, settings)
            for case in large
            if settings.wants(case.name) and not settings.quick
        ),
    )
