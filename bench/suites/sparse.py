"""A large sparse matrix, beside PROPACK and ARPACK told the rank"""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import svds

import weyl
from bench import build
from bench.harness import Ratio, Settings, best_time, fastest, print_table
from bench.suites.command import peak_bytes

TOLERANCE = 1e-3  # svds squares it for ARPACK. The peers' answers are checked at this setting.


@dataclass(frozen=True)
class Sparse:
    layout: str
    dtype: str
    rows: int = 100_000
    cols: int = 10_000
    per_row: int = 200
    rank: int = 30

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.cols} {self.layout} {self.dtype}"

    def draw(self) -> Any:
        """Unit noise at random places, to which each row's group adds a pattern of signs."""
        rng = np.random.default_rng(0)
        step = self.cols // self.per_row
        places = np.arange(0, self.cols, step, dtype=np.int32) + rng.integers(
            step, size=(self.rows, self.per_row), dtype=np.int32
        )
        groups = rng.integers(self.rank, size=(self.rows, 1))
        patterns = rng.choice([-1.0, 1.0], (self.rank, self.cols))
        patterns *= np.geomspace(1, 0.45, self.rank)[:, None]
        values = rng.standard_normal(places.shape) + patterns[groups, places]
        offsets = np.arange(0, places.size + 1, self.per_row, dtype=np.int32)
        parts = values.ravel().astype(self.dtype), places.ravel(), offsets
        return scipy.sparse.csr_array(parts, (self.rows, self.cols)).asformat(self.layout)


CASES = [Sparse("csr", "float64"), Sparse("csc", "float64"), Sparse("csr", "float32")]


def measure(settings: Settings, case: Sparse, folder: Path) -> list[Any]:
    y = case.draw()
    result = weyl.denoise(y)

    def fault(found: Any) -> str:
        image = y @ found.vt.T
        residual = y.T @ image - found.vt.T * found.observed**2
        exact = np.linalg.norm(residual) < 1e-3 * np.linalg.norm(found.observed**2)
        return "" if found.rank == case.rank and exact else f"rank {found.rank}, or inexact"

    def peer_time(solver: str) -> float:
        answers = []

        def solve() -> None:
            answers.append(svds(y, case.rank, tol=TOLERANCE, solver=solver, rng=0)[1])

        seconds = best_time(solve)
        return (
            seconds if np.allclose(np.sort(answers[0])[::-1], result.observed, 1e-3) else math.nan
        )

    own = settings.own(case.name, lambda: weyl.denoise(y), fault)
    peers = [
        settings.peer(f"{solver} on {case.name}", lambda: peer_time(solver))  # noqa: B023
        for solver in ("propack", "arpack")
    ]
    scipy.sparse.save_npz(folder / "y.npz", y, compressed=False)
    peak = peak_bytes(build.NATIVE / "weyl", "denoise", folder / "y.npz")
    size = y.data.nbytes + y.indices.nbytes + y.indptr.nbytes
    return [case.name, own, *peers, Ratio(fastest(peers) / own), f"{peak / size:.2f} of the matrix"]


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Sparse: 2e7 entries, 30 components",
            ["case", "weyl", "PROPACK", "ARPACK", "ratio", "peak memory of the command"],
            (measure(settings, case, Path(folder)) for case in settings.chosen(CASES)),
        )
