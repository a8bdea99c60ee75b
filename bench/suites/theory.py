"""Principal angles, comparing two matrices, and whole spectra"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

import weyl
from bench.cases import Array, Dense
from bench.harness import Ratio, Settings, best_time, cached, print_table

RANK = 10


@dataclass(frozen=True)
class Race:
    own: Callable[[], Array]
    peer_name: str
    peer: Callable[[], Array]
    """Both return the same numbers."""


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[], Race]


def angles_race(apart: float) -> Race:
    rng = np.random.default_rng(0)
    a = rng.standard_normal((100000, 50))
    b = a + apart * rng.standard_normal(a.shape)
    return Race(
        lambda: weyl.angles(a, b).angles, "subspace_angles", lambda: subspace_angles(a, b)[::-1]
    )


def compare_race(exact_rank: bool) -> Race:
    rng = np.random.default_rng(1)
    a = Dense(4000, 2000, RANK).draw()
    if exact_rank:
        a = rng.standard_normal((4000, RANK)) @ rng.standard_normal((RANK, 2000))
    b = a + 0.1 * rng.standard_normal(a.shape)

    def own() -> Array:
        result = weyl.compare(a, b, rank=RANK)
        return np.array([result.max_shift, result.right_sin])

    def peer() -> Array:
        (_, s, vt), (_, t, wt) = (np.linalg.svd(x, full_matrices=False) for x in (a, b))
        outside = wt[:RANK] - wt[:RANK] @ vt[:RANK].T @ vt[:RANK]
        return np.array([np.abs(s - t).max(), np.linalg.norm(outside, 2)])

    return Race(own, "two SVDs", peer)


def spectrum_race(symmetric: bool) -> Race:
    y = Dense(2000 if symmetric else 4000, 2000, RANK).draw()
    if not symmetric:
        return Race(lambda: weyl.spectrum(y).values, "svdvals", lambda: np.linalg.svdvals(y))
    y = y + y.T
    return Race(lambda: weyl.spectrum(y).values, "eigvalsh", lambda: np.linalg.eigvalsh(y)[::-1])


CASES = [
    Case("angles 100000x50, far apart", lambda: angles_race(10)),
    Case("angles 100000x50, 1e-6 apart", lambda: angles_race(1e-6)),
    Case("compare 4000x2000 rank 10, both noisy", lambda: compare_race(False)),
    Case("compare 4000x2000 rank 10, one exact", lambda: compare_race(True)),
    Case("spectrum 4000x2000", lambda: spectrum_race(False)),
    Case("spectrum 2000x2000, symmetric", lambda: spectrum_race(True)),
]


def measure(settings: Settings) -> Iterator[list[Any]]:
    for case in settings.chosen(CASES):
        race = case.prepare()
        expected = cached(f"answer to {case.name}", race.peer)
        own = settings.own(case.name, race.own, partial(fault, expected))
        peer = settings.peer(case.name, partial(best_time, race.peer))
        yield [case.name, own, race.peer_name, peer, Ratio(peer / own)]


def fault(expected: Array, found: Array) -> str:
    return "" if np.allclose(found, expected, rtol=1e-6, atol=0) else "it differs from the peer"


def run(settings: Settings) -> None:
    columns = ["case", "weyl", "peer", "its time", "ratio"]
    print_table("Angles, comparisons and spectra", columns, measure(settings))
