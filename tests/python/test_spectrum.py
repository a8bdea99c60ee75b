"""Parallel analysis, gaps and derived columns in `spectrum`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from planted import noisy

import weyl


def correlation_values(y):
    return np.linalg.svd((y - y.mean(0)) / y.std(0), compute_uv=False)


@pytest.mark.parametrize("shape", [(200, 12), (30, 80)])
def test_parallel_rank_is_horns(shape):
    rng = np.random.default_rng(0)
    chance = [correlation_values(rng.standard_normal(shape)) for _ in range(600)]
    low, high = np.quantile(chance, [0.9, 0.985], axis=0)
    for strength in np.linspace(0, 0.8, 12):
        y = rng.standard_normal((shape[0], 4)) @ rng.standard_normal((4, shape[1])) * strength
        y = (y + rng.standard_normal(shape)) * np.geomspace(1, 1e4, shape[1]) + 50
        least, most = (np.argmin(correlation_values(y) > limit) for limit in (high, low))
        assert least <= weyl.spectrum(np.c_[y, np.ones(len(y))]).parallel_rank <= most


def test_rows_with_gaps_are_left_out():
    y = noisy()
    y[[3, 50], [0, 9]] = np.nan
    found = weyl.spectrum(y)
    assert (found.rows, found.parallel_rank) == (118, 3)
    assert "Only the 118 complete rows of 120 were used." in found.notes
    assert_allclose(found.values, np.linalg.svd(np.delete(y, [3, 50], 0), compute_uv=False))
    y[:, 5] = np.nan
    assert_allclose(weyl.spectrum(y).values, weyl.spectrum(np.delete(y, 5, 1)).values)
    y[::2, 6] = y[1::2, 7] = np.nan
    with pytest.raises(ValueError, match="every row has a missing value"):
        weyl.spectrum(y)


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("derive", [np.mean, np.sum, lambda y, axis: y[:, 0] - 2 * y[:, 1]])
@pytest.mark.parametrize("digits", [5, 16])
def test_a_derived_column_is_no_component(rank, derive, digits):
    y = noisy(300, 12, rank)
    y = np.insert(y, 4, derive(y, axis=1), axis=1).round(digits)
    for table, side in ((y, "column"), (y.T, "row")):
        found = weyl.spectrum(table)
        assert (found.rank, found.numerical_rank, found.fit) == (rank, 12, "good")
        assert f"{side} 5 can be computed" in found.notes[0]


def test_a_column_in_small_units_is_not_derived():
    assert weyl.spectrum(noisy(300, 12, 0) * np.r_[np.ones(11), 1e-4]).numerical_rank == 12
