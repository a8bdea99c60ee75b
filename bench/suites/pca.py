"""weyl.sklearn.PCA beside scikit-learn's, at a given number of components"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn.datasets
import sklearn.decomposition
from sklearn.feature_extraction.image import extract_patches_2d

from bench.cases import ACCURACY, Array, Dense
from bench.harness import Ratio, Settings, best_time, print_table
from weyl.sklearn import PCA


@dataclass(frozen=True)
class Case:
    name: str
    draw: Callable[[], Array]
    components: int


def photograph() -> Array:
    return np.asarray(sklearn.datasets.load_sample_image("china.jpg").mean(2))


def patches() -> Array:
    found = extract_patches_2d(photograph(), (20, 20), max_patches=3000, random_state=0)
    return np.asarray(found.reshape(len(found), -1))


def planted(rows: int, cols: int, rank: int, asked: int, dtype: str = "float64") -> Case:
    case = Dense(rows, cols, rank, dtype)
    return Case(f"{case.name}, {asked} asked", case.draw, asked)


CASES = [
    planted(1000, 100, 5, 5),
    planted(1000, 100, 5, 20),
    planted(20000, 100, 10, 10),
    planted(10000, 500, 10, 10, "float32"),
    planted(2000, 1000, 20, 20),
    planted(2000, 1000, 10, 50),
    planted(300, 8000, 10, 10),
    Case("photograph 427x640, 10 asked", photograph, 10),
    Case("photograph 427x640, 50 asked", photograph, 50),
    Case("its patches 3000x400, 30 asked", patches, 30),
]


def fault(y: Array, fitted: PCA) -> str:
    """Compares the rows' projection with that on the exact components."""
    centred = y - y.mean(0, np.float64)
    count = fitted.n_components_
    if len(y) < y.shape[1]:
        u = np.linalg.eigh(centred @ centred.T)[1][:, -count:]
        exact = u @ (u.T @ centred)
    else:
        v = np.linalg.eigh(centred.T @ centred)[1][:, -count:]
        exact = centred @ v @ v.T
    own = centred @ fitted.components_.T @ fitted.components_
    error = np.linalg.norm(own - exact) / np.linalg.norm(exact)
    return "" if error <= ACCURACY[y.dtype.name] else f"projection off by {error:.1e}"


def measure(settings: Settings, case: Case) -> list[Any]:
    y = case.draw()
    own = settings.own(case.name, lambda: PCA(case.components).fit(y), lambda pca: fault(y, pca))
    theirs = sklearn.decomposition.PCA(case.components)
    peer = settings.peer(f"PCA {case.name}", lambda: best_time(lambda: theirs.fit(y)))
    return [case.name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    rows = (measure(settings, case) for case in settings.chosen(CASES))
    print_table("PCA: the time of fit", ["case", "weyl", "scikit-learn", "ratio"], rows)
