"""Filtering along a declared order, against planted smooth signals."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from scipy.signal import lfilter

import weyl


def smooth(rows=300, cols=80, strengths=(8, 4, 2), seed=0):
    """A signal whose left vectors are smooth, and standard noise."""
    rng = np.random.default_rng(seed)
    left = lfilter([1], [1, -1.8, 0.81], rng.standard_normal((rows, len(strengths))), axis=0)
    right = rng.standard_normal((cols, len(strengths)))
    values = np.multiply(strengths, (rows * cols) ** 0.25)
    truth = np.linalg.qr(left)[0] * values @ np.linalg.qr(right)[0].T
    return truth, rng.standard_normal(truth.shape)


def loss(result, truth):
    return np.mean((result.matrix() - truth) ** 2)


NOISES = {
    "white": lambda e: e,
    "unequal": lambda e: e * np.geomspace(0.3, 2, e.shape[1]),
    "serial": lambda e: lfilter([0.8], [1, 0.6], e, axis=0),
    "gaps": lambda e: np.where(np.roll(e, 7) > 1.3, np.nan, e),
}


@pytest.mark.parametrize("noise", NOISES)
def test_it_lowers_the_error_and_says_by_how_much(noise):
    truth, e = smooth()
    y = truth + NOISES[noise](e)
    plain, filtered = weyl.denoise(y), weyl.denoise(y, ordered="both")
    assert (plain.filtered, filtered.filtered, filtered.rank) == ("none", "rows", plain.rank)
    assert loss(filtered, truth) < 0.65 * loss(plain, truth)
    stated = filtered.expected_mse / loss(filtered, truth)
    assert 0.65 < stated < (2 if noise == "serial" else 1.35)
    np.testing.assert_allclose(filtered.u.T @ filtered.u, np.eye(filtered.rank), atol=1e-10)


def test_only_the_declared_side_and_the_rule_shrink_use_it():
    y = sum(smooth())
    np.testing.assert_array_equal(weyl.denoise(y, ordered="cols").s, weyl.denoise(y).s)
    hard = weyl.denoise(y, rule="hard", ordered="rows")
    np.testing.assert_array_equal(hard.s, weyl.denoise(y, rule="hard").s)
    assert "Only the rule shrink" in hard.notes[0]
    by_cols = weyl.denoise(y.T, ordered="cols")
    np.testing.assert_allclose(
        by_cols.matrix().T, weyl.denoise(y, ordered="rows").matrix(), atol=1e-5
    )
    np.testing.assert_allclose(by_cols.transform(y.T), by_cols.matrix(), atol=1e-5)


def test_a_table_sorted_by_group_gets_a_note_and_the_result_of_its_shuffled_copy():
    rng = np.random.default_rng(1)
    y = np.repeat(0.4 * rng.standard_normal((2, 60)), 100, axis=0) + rng.standard_normal((200, 60))
    order = rng.permutation(200)
    result, shuffled = weyl.denoise(y), weyl.denoise(y[order])
    np.testing.assert_allclose(result.matrix()[order], shuffled.matrix(), atol=1e-6)
    assert "setting ordered to rows" in result.notes[0]
    assert shuffled.notes == []


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1])
def test_a_sharp_signal_is_not_harmed(scale):
    rng = np.random.default_rng(2)
    truth = np.outer(np.arange(256) // 50 % 2 + 30.0 * (np.arange(256) == 77), rng.random(40) + 1)
    y = truth + scale * rng.standard_normal(truth.shape)
    assert loss(weyl.denoise(y, ordered="rows"), truth) < 1.03 * loss(weyl.denoise(y), truth)


def test_the_bounds_cover_the_filtered_estimate():
    proved = 0
    for seed in range(150):
        truth, e = smooth(120, 40, (20, 9), seed)
        result = weyl.denoise(truth + e, ordered="rows", noise="white", center=False)
        if not result.bounds.proved:
            continue
        proved += 1
        left = np.linalg.svd(truth, full_matrices=False)[0][:, :2]
        assert result.filtered == "rows"
        assert np.linalg.norm(result.matrix() - truth) <= result.bounds.error
        if result.bounds.left_sin is not None:
            assert np.linalg.norm(result.u - left @ left.T @ result.u, 2) <= result.bounds.left_sin
    assert proved > 130
    assert result.bounds.error > weyl.denoise(truth + e).bounds.error


def test_every_storage_agrees_and_constant_lines_are_kept():
    y = sum(smooth(400, 60))
    y[17] = 0
    expected = weyl.denoise(y, ordered="rows").matrix()
    np.testing.assert_allclose(expected[17], 0, atol=1e-12)
    for form in (np.asfortranarray(y), scipy.sparse.csr_array(y), da.from_array(y, (150, 60))):
        np.testing.assert_allclose(weyl.denoise(form, ordered="rows").matrix(), expected, atol=1e-5)


def test_a_symmetric_matrix_stays_symmetric():
    truth = 0.4 * np.outer(*[np.sin(np.arange(150) / 9)] * 2)
    e = np.random.default_rng(3).standard_normal(truth.shape)
    y = truth + (e + e.T) / 2**0.5
    result = weyl.denoise(y, ordered="rows")
    assert (result.symmetric, result.filtered) == (True, "both")
    assert loss(result, truth) < 0.5 * loss(weyl.denoise(y), truth)
