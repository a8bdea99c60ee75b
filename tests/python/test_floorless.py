"""Spectra with no flat floor of noise, and data that must not be taken for noise."""

import numpy as np
import pytest
from noises import levels, serial, signal, squared_error
from planted import assert_close
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import weyl


def with_values(rng, rows, values):
    u, v = (np.linalg.qr(rng.standard_normal((n, len(values))))[0] for n in (rows, len(values)))
    return (u * values) @ v.T


def fading(rng, rows=300, cols=120):
    """A signal of full rank, whose values fall steadily from far above the noise to under it."""
    return with_values(rng, rows, np.geomspace(400, 8, cols))


def oracle_error(y, truth):
    """That of the best weights on the singular vectors of y."""
    u, _, vt = np.linalg.svd(y, full_matrices=False)
    return squared_error((u * np.einsum("ik,ij,kj->k", u, truth, vt)) @ vt, truth)


def harm(y, truth):
    return squared_error(weyl.denoise(y).matrix(), truth) / squared_error(y, truth)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("sigma", [1, 2, 3])
def test_a_fading_signal_is_shrunk_nearly_as_well_as_is_possible(wide, sigma):
    rng = np.random.default_rng(sigma)
    truth = fading(rng).T if wide else fading(rng)
    y = truth + sigma * rng.standard_normal(truth.shape)
    result = weyl.denoise(y)
    assert squared_error(result.matrix(), truth) <= 1.15 * oracle_error(y, truth)
    assert squared_error(result.matrix(), truth) <= squared_error(y, truth)
    assert_close(result.u.T @ result.u, np.eye(result.rank))


def test_the_result_without_a_floor_has_a_useful_rank_and_a_limit_on_the_noise():
    rng = np.random.default_rng(0)
    truth = fading(rng)
    y = truth + rng.standard_normal(truth.shape)
    result = weyl.denoise(y)
    assert (result.floorless, result.fit, result.bounds.error) == (True, "poor", None)
    assert result.sigma <= result.sigma_limit
    assert 1 <= result.sigma_limit <= 1.5
    u, s, vt = np.linalg.svd(y, full_matrices=False)
    errors = [squared_error((u[:, :k] * s[:k]) @ vt[:k], truth) for k in range(len(s) + 1)]
    assert errors[result.useful_rank] <= 1.1 * min(errors)
    assert_close(result.transform(y), result.matrix())


def test_on_a_floor_the_useful_rank_is_the_rank():
    rng = np.random.default_rng(1)
    result = weyl.denoise(signal(rng, 200, 80, 4) + rng.standard_normal((200, 80)))
    assert (result.useful_rank, result.floorless, result.sigma_limit) == (4, False, None)


@pytest.mark.parametrize("solver", ["gram", "lanczos", "exact"])
def test_every_solver_and_scale_gives_the_same_estimate(solver):
    rng = np.random.default_rng(2)
    y = fading(rng) + rng.standard_normal((300, 120))
    assert_close(weyl.denoise(1e150 * y, solver=solver).matrix() / 1e150, weyl.denoise(y).matrix())


def test_a_table_sorted_by_group_gives_the_result_of_its_shuffled_copy():
    rng = np.random.default_rng(3)
    groups = np.repeat(3 * rng.standard_normal((3, 120)), 100, axis=0)
    y = groups + fading(rng) + rng.standard_normal((300, 120))
    order = rng.permutation(300)
    assert_close(weyl.denoise(y[order]).matrix(), weyl.denoise(y).matrix()[order])


@pytest.mark.parametrize("shape", [(300, 100), (600, 200), (1000, 200)])
def test_values_closer_together_than_noise_allows_are_kept(shape):
    rng = np.random.default_rng(4)
    truth = with_values(rng, shape[0], 1095 / np.sqrt(np.arange(1, shape[1] + 1)))
    assert harm(truth + rng.standard_normal(shape), truth) <= 1.05


@pytest.mark.parametrize("shape", [(500, 100), (100, 300), (2000, 30), (60, 40)])
@pytest.mark.parametrize("sigma", [0, 1])
def test_random_walks_are_signal(shape, sigma):
    rng = np.random.default_rng(5)
    walks = rng.standard_normal(shape).cumsum(axis=0)
    result = weyl.denoise(walks + sigma * rng.standard_normal(shape))
    assert result.noise == "white"
    assert squared_error(result.matrix(), walks) <= 0.03 * np.sum(walks**2)


@pytest.mark.parametrize("shape", [(500, 100), (2000, 30), (1000, 12), (60, 40)])
@pytest.mark.parametrize("axes", [[0], [1], [0, 1]])
@pytest.mark.parametrize("sigma", [0.01, 0.3])
def test_random_walks_under_faint_noise_are_no_worse_than_they_came(shape, axes, sigma):
    rng = np.random.default_rng(13)
    truth = rng.standard_normal(shape)
    for axis in axes:
        truth = truth.cumsum(axis)
    assert harm(truth + sigma * rng.standard_normal(shape), truth) <= 1.02


@pytest.mark.parametrize("seed", range(4))
def test_the_excursions_of_long_random_walks_are_not_outliers(seed):
    rng = np.random.default_rng(seed)
    truth = rng.standard_t(3, (6000, 20)).cumsum(axis=0)
    assert harm(truth + 0.1 * rng.standard_normal(truth.shape), truth) <= 1.02


def test_noise_as_large_as_the_steps_of_random_walks_is_removed():
    rng = np.random.default_rng(14)
    truth = rng.standard_normal((500, 100)).cumsum(axis=1)
    y = truth + rng.standard_normal(truth.shape)
    assert squared_error(weyl.denoise(y).matrix(), truth) <= 1.05 * oracle_error(y, truth)


@pytest.mark.parametrize("wide", [False, True])
def test_a_smooth_signal_in_a_few_lines_is_not_taken_for_their_noise(wide):
    rng = np.random.default_rng(15)
    truth = signal(rng, 400, 80, 3)
    truth[:, ::5] += np.geomspace(1, 8, 16) * serial(rng, 400, 16, 0.4, 0)
    y = truth + levels(rng, 80, 3) * rng.standard_normal(truth.shape)
    assert (harm(y.T, truth.T) if wide else harm(y, truth)) <= 0.8


@pytest.mark.parametrize("cols", [10, 30])
@pytest.mark.parametrize("wide", [False, True])
def test_columns_repeated_in_other_units_get_the_estimate_in_those_units(cols, wide):
    rng = np.random.default_rng(6)
    y = signal(rng, 400, cols, 2) + rng.standard_normal((400, cols))
    units = np.array([2.54, 1.8, -0.3, 1000, 0.45])
    both = np.c_[y, y[:, :5] * units]
    result = weyl.denoise(both.T if wide else both)
    alone = weyl.denoise(y).matrix()
    assert (result.rank, result.fit) == (2, "good")
    assert_close(result.matrix().T if wide else result.matrix(), np.c_[alone, alone[:, :5] * units])


def test_units_with_an_offset_do_not_hide_the_noise():
    rng = np.random.default_rng(7)
    truth = signal(rng, 400, 20, 2)
    y = truth + rng.standard_normal(truth.shape)
    both = np.c_[y, 1.8 * y[:, :5] + 32]
    result = weyl.denoise(both, center=True)
    assert (result.rank, round(result.sigma, 1)) == (2, 1)
    assert_close(result.matrix()[:, 20:], 1.8 * result.matrix()[:, :5] + 32)
    assert harm(both, np.c_[truth, 1.8 * truth[:, :5] + 32]) <= 0.6


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape", [(400, 12), (300, 120)])
def test_a_column_of_zeros_and_ones_beside_large_ones_is_kept(center, shape):
    rng = np.random.default_rng(8)
    y = 100 * with_values(rng, shape[0], np.geomspace(400, 8, shape[1]))
    y[:, 3] = rng.random(shape[0]) < 0.4
    result = weyl.denoise(y, center=center)
    assert result.floorless
    assert_close(result.matrix()[:, 3], y[:, 3])
    assert_close(result.transform(y[:9])[:, 3], y[:9, 3])


def test_a_diagonal_matrix_is_kept():
    y = np.diag(np.arange(1.0, 101))
    assert_close(weyl.denoise(y).matrix(), y)
    assert_close(weyl.denoise(y[::-1][:, :80]).matrix(), y[::-1][:, :80])


@pytest.mark.parametrize("sigma", [0.001, 0.1])
@pytest.mark.parametrize("options", [{}, {"center": True}])
def test_noise_is_no_larger_than_most_entries(sigma, options):
    rng = np.random.default_rng(8)
    truth = np.diag(np.arange(1.0, 101))
    y = truth + sigma * rng.standard_normal(truth.shape)
    result = weyl.denoise(y, **options)
    assert squared_error(result.matrix(), truth) <= 1.1 * squared_error(y, truth)
    assert sigma <= result.sigma_limit <= 1.4 * sigma


@pytest.mark.parametrize("dimensions", [2, 10])
@pytest.mark.parametrize("sigma", [0.001, 0.01, 0.1])
def test_a_distance_matrix_is_no_worse_than_it_came(dimensions, sigma):
    rng = np.random.default_rng(9)
    points = rng.standard_normal((150, dimensions))
    noise = np.triu(rng.standard_normal((150, 150)), 1)
    truth = cdist(points, points)
    assert harm(truth + sigma * (noise + noise.T), truth) <= 1.25


def both_ways(rng, rows, cols):
    return lfilter([0.8], [1, -0.6], serial(rng, rows, cols + 50, 0.6, 0))[:, 50:]


@pytest.mark.parametrize("shape", [(60, 40, 2), (1000, 30, 3), (500, 400, 6)])
@pytest.mark.parametrize("options", [{}, {"noise": "correlated"}])
def test_noise_correlated_both_ways_is_removed(shape, options):
    rng = np.random.default_rng(10)
    truth = signal(rng, *shape)
    y = truth + both_ways(rng, *shape[:2])
    result = weyl.denoise(y, **options)
    assert (result.rank, result.noise, result.fit) == (shape[2], "correlated", "good")
    assert result.sigma == pytest.approx(1, abs=0.1)
    assert squared_error(result.matrix(), truth) <= 0.2 * squared_error(y, truth)


@pytest.mark.parametrize("shape", [(200, 60, 3), (40, 1500, 3), (500, 400, 6)])
@pytest.mark.parametrize("spread", [2, 10])
@pytest.mark.parametrize("axis", [0, 1])
def test_serial_noise_may_have_unequal_levels(shape, spread, axis):
    rng = np.random.default_rng(11)
    truth, scales = signal(rng, *shape), levels(rng, shape[1 - axis], spread)
    y = truth + serial(rng, *shape[:2], 0.7, axis) * np.expand_dims(scales, axis)
    result = weyl.denoise(y)
    assert (result.rank, result.noise, result.fit) == (shape[2], "correlated", "good")
    found = result.row_noise if axis else result.col_noise
    assert np.corrcoef(found, scales)[0, 1] > 0.8
    assert squared_error(result.matrix(), truth) <= 0.15 * squared_error(y, truth)


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_of_each_kind_has_rank_zero(seed):
    rng = np.random.default_rng(seed)
    for noise in both_ways(rng, 300, 100), serial(rng, 300, 100, 0.7, 0) * levels(rng, 100, 10):
        assert weyl.denoise(noise).rank == 0


def test_outliers_are_found_in_a_signal_whose_details_come_in_patches():
    rng = np.random.default_rng(12)
    rough = rng.standard_normal((240, 200)) * (rng.random((240, 200)) < 0.01)
    truth = lfilter([1], [1, -0.9], lfilter([1], [1, -0.9], rough, 0), 1)
    y = truth + 0.01 * rng.standard_normal(truth.shape)
    assert weyl.denoise(y).noise == "white"
    y.flat[rng.choice(y.size, 200, replace=False)] += 20 * truth.std()
    assert harm(y, truth) <= 0.1


@pytest.mark.parametrize("shape", [(60, 300), (300, 60)])
@pytest.mark.parametrize("sigma", [0.01, 1])
def test_a_noisy_diagonal_is_not_taken_for_unequal_noise(shape, sigma):
    rng = np.random.default_rng(0)
    x = np.zeros(shape)
    np.fill_diagonal(x, rng.uniform(20, 200, 60))
    y = x + sigma * rng.standard_normal(shape)
    assert np.sum((weyl.denoise(y).matrix() - x) ** 2) < 1.1 * np.sum((y - x) ** 2)


def test_whole_numbers_too_large_for_counts_keep_their_estimate():
    rng = np.random.default_rng(0)
    x = 3 * np.outer(rng.gamma(3, 1 / 3, 200), rng.gamma(3, 1 / 3, 60))
    y = rng.poisson(x)
    assert np.sum((weyl.denoise(1e200 * y).matrix() / 1e200 - x) ** 2) < 0.1 * np.sum((y - x) ** 2)
