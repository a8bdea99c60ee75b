"""A large sparse matrix, beside PROPACK and ARPACK told the rank"""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import svds

import weyl
from bench import build
from bench.harness import Ratio, Settings, best_time, cached, fastest, print_table
from bench.suites.command import peak_bytes

TOLERANCE = 1e-3  # Looser than weyl's own, which favours the peers.
ROWS, COLS, RANK, PER_ROW = 100_000, 10_000, 30, 200


def noise(rows: int = ROWS) -> Any:
    """Standard normal entries at random places."""
    rng = np.random.default_rng(0)
    return scipy.sparse.random_array(
        (rows, COLS), density=PER_ROW / COLS, rng=rng, data_sampler=rng.standard_normal
    ).tocsr()


def even() -> Any:
    """Noise plus sparse components, from 10 down to 1.5 times the noise edge."""
    rng = np.random.default_rng(1)
    u, v = (
        rng.choice([-1, 0, 1], (side, RANK), p=[share / 2, 1 - share, share / 2])
        / math.sqrt(side * share)
        for side, share in ((ROWS, 0.005), (COLS, 0.01))
    )
    edge = math.sqrt(PER_ROW / COLS) * (math.sqrt(ROWS) + math.sqrt(COLS))
    left = scipy.sparse.csr_array(u * np.geomspace(10, 1.5, RANK) * edge)
    return noise() + (left @ scipy.sparse.csr_array(v.T)).sorted_indices()


def sampled() -> Any:
    """A dense noisy matrix of low rank, with zeros outside a sample, which makes noise unequal."""
    rng = np.random.default_rng(1)
    y = noise().tocoo()
    for _ in range(RANK):
        y.data += 0.3 * rng.standard_normal(ROWS)[y.row] * rng.standard_normal(COLS)[y.col]
    return y.tocsr()


@dataclass(frozen=True)
class Sparse:
    draw: Callable[[], Any]
    layout: str
    dtype: str

    @property
    def name(self) -> str:
        return f"{self.draw.__name__}, {self.layout}, {self.dtype}"


CASES = [
    Sparse(even, "csr", "float64"),
    Sparse(even, "csc", "float64"),
    Sparse(even, "csr", "float32"),
    Sparse(sampled, "csr", "float64"),
]


def exact_values(y: Any) -> Any:
    return np.sort(svds(y.astype(np.float64), RANK, tol=1e-5, return_singular_vectors=False, rng=1))


def measure(settings: Settings, case: Sparse, folder: Path) -> list[Any]:
    y = case.draw().asformat(case.layout).astype(case.dtype)

    def fault(found: Any) -> str:
        if (found.rank, found.fit) != (RANK, "good"):
            return f"rank {found.rank}, fit {found.fit}"
        values = np.linalg.norm(y @ found.vt.T, axis=0)
        exact = found.noise != "white" or np.allclose(values, found.observed, 1e-4)
        return "" if exact else "wrong singular values"

    def peer(solver: str) -> float:
        def checked_time() -> float:
            last: dict[str, Any] = {}
            seconds = best_time(
                lambda: last.update(values=svds(y, RANK, tol=TOLERANCE, solver=solver, rng=0)[1])
            )
            exact = cached(f"values of sparse {case.draw.__name__}", lambda: exact_values(y))
            return seconds if np.allclose(np.sort(last["values"]), exact, 1e-4) else math.nan

        return settings.peer(f"{solver} on sparse {case.name}", checked_time)

    own = settings.own(case.name, lambda: weyl.denoise(y), fault)
    peers = [peer("propack"), peer("arpack")]
    scipy.sparse.save_npz(folder / "y.npz", y, compressed=False)
    peak = peak_bytes(build.NATIVE / "weyl", "denoise", folder / "y.npz")
    size = y.data.nbytes + y.indices.nbytes + y.indptr.nbytes
    return [case.name, own, *peers, Ratio(fastest(peers) / own), f"{peak / size:.2f} of the matrix"]


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Sparse: 100000x10000, 2e7 entries, 30 components",
            ["case", "weyl", "PROPACK", "ARPACK", "ratio", "peak memory of the command"],
            (measure(settings, case, Path(folder)) for case in settings.chosen(CASES)),
        )
