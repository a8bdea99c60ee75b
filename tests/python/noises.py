"""Noise that is not white, with the truth behind it."""

import numpy as np
from scipy.signal import lfilter


def signal(rng, rows, cols, rank):
    """Singular values from 10 down to 2 times the edge of unit noise."""
    u, v = (np.linalg.qr(rng.standard_normal((side, rank)))[0] for side in (rows, cols))
    return (u * np.geomspace(10, 2, rank) * (rows**0.5 + cols**0.5)) @ v.T


def levels(rng, count, spread):
    """In random order, with a mean square of 1."""
    values = rng.permutation(np.geomspace(1, spread, count))
    return values / np.sqrt(np.mean(values**2))


def serial(rng, rows, cols, correlation, axis):
    """AR(1) noise of variance 1."""
    draws = rng.standard_normal((rows + 100, cols + 100))
    return lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], draws, axis)[100:, 100:]


def serial_covariance(count, correlation):
    return correlation ** np.abs(np.subtract.outer(range(count), range(count)))


def rates(rng, rows, cols, rank, mean):
    """Positive, of the given rank, with uneven totals."""
    left, right = (np.exp(rng.standard_normal((side, rank))) for side in (rows, cols))
    values = left @ right.T * np.outer(levels(rng, rows, 5), levels(rng, cols, 10))
    return values * mean / values.mean()


def with_gaps(rng, y, share):
    return np.where(rng.random(y.shape) < share, np.nan, y)


def told_the_levels(y, row_levels, col_levels):
    """The rank and estimate of optimal shrinkage under known levels (Leeb 2021), in plain NumPy."""
    m, n = y.shape
    u, s, vt = np.linalg.svd(y / np.outer(row_levels, col_levels), full_matrices=False)
    rank = int(np.sum(s > 1.03 * (m**0.5 + n**0.5)))
    b = s[:rank] ** 2 - m - n
    root = np.sqrt(b**2 - 4 * m * n)
    x2 = (b + root) / 2
    weights = root / s[:rank]
    sides = u[:, :rank] * row_levels[:, None], vt[:rank].T * col_levels[:, None]
    for side, level in zip(sides, (row_levels, col_levels), strict=True):
        cosine2 = (x2**2 - m * n) / (x2**2 + len(level) * x2)
        miss = (1 - cosine2) * np.mean(level**2) / np.sum(side**2, axis=0)
        weights = weights * np.maximum(1 - miss, 0) / cosine2
    return rank, (sides[0] * weights) @ sides[1].T


def squared_error(estimate, truth):
    return np.sum((estimate - truth) ** 2)


def sample(kind, seed=0):
    """A 120 x 70 matrix of rank 3: data, truth, the options that go with it, and the model."""
    rng = np.random.default_rng(seed)
    truth, draws = signal(rng, 120, 70, 3), rng.standard_normal((120, 70))
    a, b = levels(rng, 120, 6), levels(rng, 70, 10)
    if kind == "counts":
        truth = rates(rng, 120, 70, 3, 20)
        return rng.poisson(truth).astype(float), truth, {}, "poisson"
    row_cov, col_cov = serial_covariance(120, 0.5), serial_covariance(70, 0.7) * np.outer(b, b)
    noise, options, model = {
        "unequal": (draws * np.outer(a, b), {}, "unequal"),
        "along rows": (serial(rng, 120, 70, 0.7, 0), {}, "correlated"),
        "along columns": (serial(rng, 120, 70, 0.7, 1), {}, "correlated"),
        "variances": (
            draws * np.outer(a, b),
            {"row_cov": a**2, "col_cov": np.diag(b**2)},
            "unequal",
        ),
        "covariances": (
            np.linalg.cholesky(row_cov) @ draws @ np.linalg.cholesky(col_cov).T,
            {"row_cov": row_cov, "col_cov": col_cov},
            "correlated",
        ),
    }[kind]
    return truth + noise, truth, options, model


KINDS = ["unequal", "counts", "along rows", "along columns", "variances", "covariances"]
