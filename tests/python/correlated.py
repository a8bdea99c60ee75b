"""Tables whose covariance and canonical correlations are known by construction."""

import numpy as np
import pytest
from planted import ROOT

DATA = ROOT.parent / "shared" / "data"
METHODS = ["zca", "pca", "cholesky", "zca-cor", "pca-cor"]


def real_table(name):
    if not (DATA / name).exists():
        pytest.skip(f"the real table {name} is not in {DATA}")
    return np.loadtxt(DATA / name, delimiter=",", skiprows=1)


def white(rng, rows, cols):
    """Columns with mean 0 and the identity as their covariance."""
    q = np.linalg.qr(np.c_[np.ones(rows), rng.standard_normal((rows, cols))])[0]
    return q[:, 1:] * np.sqrt(rows - 1)


def mixing(rng, size, condition=3):
    left, right = (np.linalg.qr(rng.standard_normal((size, size)))[0] for _ in range(2))
    return left * np.geomspace(1, 1 / condition, size) @ right.T


def units(rng, cols):
    return rng.permutation(np.geomspace(1e-6, 1e6, cols))


def views(rng, rho, condition=3, y_cols=5, rows=500):
    """Two tables whose sample canonical correlations are `rho`."""
    rho = np.array(rho)
    f, h = np.hsplit(white(rng, rows, len(rho) + y_cols), [len(rho)])
    h[:, : len(rho)] = f * rho + h[:, : len(rho)] * np.sqrt((1 - rho) * (1 + rho))
    return f @ mixing(rng, len(rho), condition), h @ mixing(rng, y_cols)


def near(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
