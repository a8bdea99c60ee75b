"""Filling gaps, beside scikit-learn's imputers; and what one gap costs denoise"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import weyl
from bench.cases import Dense
from bench.harness import Ratio, Settings, best_time, cached, print_table

SHARE = 0.2


@dataclass(frozen=True)
class Table:
    """Columns in different units, with components whose strength falls as a power law."""

    rows: int
    cols: int

    @property
    def name(self) -> str:
        return f"{self.rows} x {self.cols} with gaps"

    def draw(self) -> tuple[Any, Any]:
        rng = np.random.default_rng(0)
        factors = rng.standard_normal((self.rows, self.cols)) / np.arange(1, self.cols + 1)
        x = factors @ rng.standard_normal((self.cols, self.cols)) * 3 ** rng.random(self.cols)
        return x, np.where(rng.random(x.shape) < SHARE, np.nan, x)


TABLES = [Table(1000, 100), Table(4000, 40), Table(10000, 100)]
COMPLETE = [Dense(500, 200, 5), Dense(2000, 1000, 10), Dense(20000, 50, 3)]
PEERS = {"KNNImputer": KNNImputer(), "IterativeImputer": IterativeImputer(max_iter=5)}


def measure(settings: Settings, case: Table) -> list[Any]:
    x, y = case.draw()
    f = weyl.fill(y)
    error = np.sum((f.matrix() - x) ** 2)
    covered = np.mean((np.abs(f.matrix() - x) <= 1.96 * f.standard_errors())[np.isnan(y)])
    own = best_time(lambda: weyl.fill(y).matrix())
    row = [case.name, own, f"{covered:.1%}"]
    for name, peer in PEERS.items():
        key = f"{name} on {case.name}"

        def impute(peer: Any = peer) -> Any:
            return peer.fit_transform(y)

        seconds = settings.peer(key, lambda: best_time(impute))
        row += [Ratio(seconds / own), Ratio(np.sum((cached(key, impute) - x) ** 2) / error)]
    return row


def measure_one_gap(case: Dense) -> list[Any]:
    y = case.draw()
    whole = best_time(lambda: weyl.denoise(y))
    y[case.rows // 3, 7] = np.nan
    return [case.name, whole, Ratio(best_time(lambda: weyl.denoise(y)) / whole)]


def run(settings: Settings) -> None:
    columns = ["case", "weyl", "within 1.96 errors"]
    columns += [f"{name}: {what}" for name in PEERS for what in ("time", "squared error")]
    with warnings.catch_warnings(action="ignore"):  # IterativeImputer stops before it converges.
        print_table("Fill", columns, (measure(settings, c) for c in settings.chosen(TABLES)))
    rows = map(measure_one_gap, settings.chosen(COMPLETE))
    print_table("One gap in denoise", ["case", "complete", "with one NaN"], rows)
