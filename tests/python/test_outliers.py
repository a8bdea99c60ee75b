"""Outliers, heavy tails, and the tests that stand between a fit and its bounds."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.signal import lfilter

import weyl

ROWS, COLS, RANK = 240, 120, 3


def drawn(seed, kind="white", shape=(ROWS, COLS)):
    """A generator, a signal, and the signal in Gaussian noise."""
    rng = np.random.default_rng(seed)
    signal = rng.standard_normal((shape[0], RANK)) @ rng.standard_normal((RANK, shape[1]))
    return rng, signal, signal + coloured(rng.standard_normal(shape), kind)


def coloured(noise, kind):
    if kind == "unequal":
        return noise * np.geomspace(0.3, 2, noise.shape[1])
    return lfilter([0.6], [1, -0.8], noise, axis=0) if kind == "serial" else noise


def scattered(rng, share, shape=(ROWS, COLS)):
    return (rng.random(shape) < share) * rng.uniform(-50, 50, shape)


def error(estimate, signal):
    return np.mean((estimate - signal) ** 2)


def excess(result, gaussian, signal):
    return error(result.matrix(), signal) / error(weyl.denoise(gaussian).matrix(), signal)


@pytest.mark.parametrize("value", [15, -999, 9.97e36])
@pytest.mark.parametrize("kind", ["white", "unequal", "serial"])
def test_two_bad_cells_are_listed_and_change_nothing(value, kind):
    _, signal, gaussian = drawn(0, kind)
    y = gaussian.copy()
    y[0, 0] += value
    y[200, 31] += value
    result = weyl.denoise(y)
    assert (result.rank, result.noise, result.fit) == (RANK, "robust", "good")
    assert result.outliers.tolist() == [[0, 0], [200, 31]]
    assert result.outlier_values.tolist() == [y[0, 0], y[200, 31]]
    assert excess(result, gaussian, signal) < 1.05
    assert not result.bounds.proved


@pytest.mark.parametrize("share", [0.01, 0.1])
@pytest.mark.parametrize("kind", ["white", "unequal", "serial"])
def test_scattered_outliers_cost_little(share, kind):
    rng, signal, gaussian = drawn(1, kind)
    spikes = scattered(rng, share)
    result = weyl.denoise(gaussian + spikes)
    listed = np.zeros(spikes.shape, bool)
    listed[tuple(result.outliers.T)] = True
    assert listed[abs(spikes) > 25].all()
    assert np.mean(spikes[listed] == 0) < 0.02
    assert excess(result, gaussian, signal) < 1.3


@pytest.mark.parametrize("kind", ["white", "unequal", "serial"])
def test_t3_noise_costs_no_more_than_gaussian_noise(kind):
    rng, signal, gaussian = drawn(2, kind)
    result = weyl.denoise(signal + coloured(rng.standard_t(3, signal.shape) / 3**0.5, kind))
    assert excess(result, gaussian, signal) < 1.1


def test_cauchy_noise_costs_about_its_fisher_information():
    rng, signal, gaussian = drawn(3)
    result = weyl.denoise(signal + rng.standard_cauchy(signal.shape))
    assert result.rank == RANK
    assert excess(result, gaussian, signal) < 2.5


def test_without_noise_the_signal_comes_back_exactly():
    rng, signal, _ = drawn(4)
    assert error(weyl.denoise(signal + scattered(rng, 0.05)).matrix(), signal) < 1e-18


@pytest.mark.parametrize("feature", ["peak", "block"])
@pytest.mark.parametrize("turned", [False, True])
def test_narrow_signal_stays_among_outliers(feature, turned):
    rng, signal, gaussian = drawn(5)
    narrow = np.zeros(signal.shape)
    if feature == "peak":
        narrow += np.outer(rng.gamma(1, 40, ROWS), np.exp(-((np.arange(COLS) - 40) ** 2)))
    else:
        narrow[100:108, 50:58] = 40
    turn = np.transpose if turned else np.asarray
    result = weyl.denoise(turn(gaussian + narrow + scattered(rng, 0.002)))
    assert result.rank == RANK + 1
    assert excess(result, turn(gaussian + narrow), turn(signal + narrow)) < 1.2
    assert len(weyl.denoise(turn(gaussian + narrow)).outliers) == 0


def test_a_diagonal_is_signal():
    y = np.random.default_rng(6).standard_normal((ROWS, COLS))
    y[range(4), range(4)] += [200, 150, 100, 80]
    result = weyl.denoise(y)
    assert (result.rank, len(result.outliers)) == (4, 0)


@pytest.mark.parametrize("share", [0.02, 0.4])
def test_gaps_and_outliers_together(share):
    rng, signal, gaussian = drawn(7)
    gaussian[rng.random(signal.shape) < share] = np.nan
    result = weyl.denoise(gaussian + scattered(rng, 0.03))
    assert (result.rank, result.missing) == (RANK, np.isnan(gaussian).sum())
    assert not np.isnan(gaussian[tuple(result.outliers.T)]).any()
    assert excess(result, gaussian, signal) < 1.3


def test_a_symmetric_matrix_stays_symmetric():
    rng = np.random.default_rng(8)
    vectors, noise = rng.standard_normal((COLS, RANK)), rng.standard_normal((COLS, COLS))
    signal = vectors * [1, -1, 1] @ vectors.T
    gaussian = (signal + signal.T) / 2 + (noise + noise.T) / 2**0.5
    spikes = np.triu(scattered(rng, 0.05, signal.shape), 1)
    result = weyl.denoise(gaussian + spikes + spikes.T)
    assert result.symmetric
    assert {(i, j) for i, j in result.outliers} == {(j, i) for i, j in result.outliers}
    assert excess(result, gaussian, signal) < 1.3


@pytest.mark.parametrize("store", [np.asfortranarray, sp.csr_array, pd.DataFrame])
def test_every_storage_lists_the_same_outliers(store):
    rng, _, gaussian = drawn(9, shape=(COLS, ROWS))
    y = gaussian + scattered(rng, 0.01, gaussian.shape)
    plain, other = weyl.denoise(y), weyl.denoise(store(y))
    assert np.array_equal(plain.outliers, other.outliers)
    np.testing.assert_allclose(other.s, plain.s, rtol=1e-6)


def test_constant_and_copied_lines_are_kept():
    rng, _, gaussian = drawn(10)
    y = gaussian + scattered(rng, 0.02)
    y[:, 3] = 7
    y[9] = y[2]
    estimate = weyl.denoise(y).matrix()
    np.testing.assert_allclose(estimate[:, 3], 7)
    np.testing.assert_allclose(estimate[9], estimate[2], atol=1e-9)


@pytest.mark.parametrize("fitted_share", [0, 0.05])
@pytest.mark.parametrize("kind", ["white", "unequal"])
def test_new_rows_lose_their_outliers(fitted_share, kind):
    rng, signal, gaussian = drawn(11, kind)
    model = weyl.denoise((gaussian + scattered(rng, fitted_share))[:160])
    model = pickle.loads(pickle.dumps(model))
    new = (gaussian + scattered(rng, 0.05))[160:]
    new[0, 0], new[1, 5] = 1e30, np.nan
    clean = error(model.transform(gaussian[160:]), signal[160:])
    assert error(model.transform(new), signal[160:]) < 1.3 * clean
    np.testing.assert_allclose(model.scores(new) @ model.vt, model.transform(new), atol=1e-9)


def test_a_stack_treats_each_matrix_by_itself():
    pairs = [drawn(seed, shape=(50, 30))[1:] for seed in range(20)]
    signal, gaussian = (np.stack(part) for part in zip(*pairs, strict=True))
    y = gaussian.copy()
    y[::4, 7, 2] = -999
    result = weyl.denoise(y)
    assert (result.outlier_counts > 0).tolist() == [True, False, False, False] * 5
    assert list(result.noises) == ["robust", "white", "white", "white"] * 5
    assert excess(result, gaussian, signal) < 1.05


def test_gaussian_noise_is_left_alone():
    results = [weyl.denoise(drawn(seed, shape=(80, 50))[2]) for seed in range(300)]
    assert sum(r.noise == "robust" or not r.bounds.proved for r in results) <= 3


def patched(rng, y):
    y[60:80, 10:30] += rng.uniform(1, 8) * rng.standard_normal((20, 20))
    return y


def spiked(rng, y):
    y[rng.integers(ROWS), rng.integers(COLS)] += np.exp(rng.uniform(1, 8))
    return y


DAMAGE = {
    "spike": spiked,
    "patch": patched,
    "outliers": lambda rng, y: y + scattered(rng, 10 ** rng.uniform(-4, -1)),
    "tails": lambda rng, y: y + rng.standard_t(rng.uniform(1, 8), y.shape),
    "clipping": lambda rng, y: np.minimum(y, np.quantile(y, rng.uniform(0.7, 1))),
    "zeros": lambda rng, y: y * (rng.random(y.shape) < rng.uniform(0.02, 0.15)),
}


@pytest.mark.parametrize("noise", ["auto", "white"])
def test_proved_bounds_hold_under_damage(noise):
    failures = []
    for name, damage in DAMAGE.items():
        for seed in range(20):
            rng, signal, gaussian = drawn(seed)
            result = weyl.denoise(damage(rng, gaussian), noise=noise)
            bounds, distance = result.bounds, np.linalg.norm(result.matrix() - signal)
            if bounds.proved and (bounds.rank_at_least > RANK or distance > bounds.error):
                failures.append((name, seed))
    assert len(failures) <= 0.01 * 20 * len(DAMAGE), failures


@pytest.mark.parametrize("seed", range(4))
def test_skewed_variables_in_large_units_are_signal(seed):
    rng, signal, gaussian = drawn(seed, shape=(500, 30))
    skewed = np.zeros(signal.shape)
    skewed[:, :4] = rng.lognormal(0, 0.9, (500, 4)) * [10, 30, 100, 300]
    result, white = (weyl.denoise(gaussian + skewed, noise=noise) for noise in ("auto", "white"))
    assert len(result.outliers) == 0
    assert error(result.matrix(), signal + skewed) < 1.05 * error(white.matrix(), signal + skewed)
    y = gaussian + skewed
    y[7, 1] = -9999
    assert [7, 1] in weyl.denoise(y).outliers.tolist()


def test_a_few_gross_entries_leave_data_without_a_floor():
    rng = np.random.default_rng(12)
    y = rng.standard_normal((200, 200)) * np.geomspace(1, 0.01, 200)
    y = y @ np.linalg.qr(rng.standard_normal((200, 200)))[0]
    rows, cols = rng.permutation(200)[:30], rng.permutation(200)[:30]
    y[rows, cols] += 18 * y.std() * rng.choice([-1, 1], 30)
    assert weyl.denoise(y).outliers.tolist() == sorted(map(list, zip(rows, cols, strict=True)))


@pytest.mark.parametrize("seed", range(4))
def test_faint_narrow_peaks_among_outliers_get_one_component_each(seed):
    rng = np.random.default_rng(seed)
    shapes = np.exp(-((np.arange(250) - np.array([[40], [100], [170]])) ** 2))
    y = rng.gamma(1, 10, (400, 3)) @ shapes + rng.standard_normal((400, 250))
    result = weyl.denoise(y + scattered(rng, 0.05, y.shape))
    assert (result.rank, result.fit) == (3, "good")


def floorless(seed, shape=(400, 60)):
    """A generator, a signal whose values fall into the noise, and the signal in Gaussian noise."""
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.standard_normal((side, min(shape))))[0] for side in shape)
    signal = left * np.geomspace(3000, 3, min(shape)) @ right.T
    return rng, signal, signal + rng.standard_normal(shape)


@pytest.mark.parametrize("share", [0.002, 0.02, 0.1])
@pytest.mark.parametrize("turned", [False, True])
def test_outliers_in_data_without_a_floor_are_replaced_by_regression(share, turned):
    rng, signal, gaussian = floorless(13)
    struck = rng.random(signal.shape) < share
    y = gaussian + struck * rng.choice([-1, 1], signal.shape) * rng.uniform(100, 600, signal.shape)
    turn = np.transpose if turned else np.asarray
    result = weyl.denoise(turn(y))
    assert result.outliers.tolist() == np.argwhere(turn(struck)).tolist()
    # The true covariance leaves an entry this variance, given all others in its row.
    least = np.mean(1 / np.diag(np.linalg.inv(np.cov(gaussian.T))))
    assert error(turn(result.matrix())[struck], signal[struck]) < 2 * least
    assert error(turn(result.matrix())[~struck], signal[~struck]) < 1.05


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_codes_leave_data_without_a_floor_among_gaps_and_constant_lines(scale):
    rng, _, y = floorless(14)
    y[rng.random(y.shape) < 0.05] = np.nan
    y[:, 20] = 3
    places = [[row, 7] for row in range(100, 112)] + [[300, 8], [300, 9]]
    y[tuple(np.transpose(places))] = -9999
    assert weyl.denoise(y * scale).outliers.tolist() == places


# Cauchy noise costs at least 2, and one draw of so few components varies by a fifth.
@pytest.mark.parametrize(("freedom", "limit"), [(3, 0.8), (1, 3.5)])
@pytest.mark.parametrize("axis", [0, 1])
def test_heavy_innovations_of_serial_noise_cost_as_little_as_heavy_entries(freedom, limit, axis):
    rng, signal, _ = drawn(15, shape=(300, 200))
    heavy = rng.standard_t(freedom, signal.shape) / freedom**0.5
    y, gaussian = (
        signal + lfilter([0.6], [1, -0.8], noise, axis=axis)
        for noise in (heavy, rng.standard_normal(signal.shape))
    )
    result = weyl.denoise(y)
    assert result.rank == RANK
    assert excess(result, gaussian, signal) < limit


@pytest.mark.parametrize(("rank", "axes"), [(4, [0]), (4, [1]), (30, [0]), (80, [0, 1])])
def test_a_permuted_diagonal_is_signal(rank, axes):
    rng = np.random.default_rng(16)
    signal = np.zeros((ROWS, COLS))
    signal[range(rank), range(rank)] = np.linspace(200, 100, rank)
    for axis in axes:
        signal = rng.permutation(signal, axis=axis)
    result = weyl.denoise(signal + rng.standard_normal(signal.shape))
    assert len(result.outliers) == 0
    assert error(result.matrix(), signal) < 1.02


@pytest.mark.parametrize("width", [0.3, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_tallest_narrow_peaks_are_signal(width, seed):
    rng = np.random.default_rng(seed)
    shapes = np.exp(-(((np.arange(250) - np.array([[40], [100], [170]])) / width) ** 2))
    signal = rng.gamma(1, 40, (400, 3)) @ shapes
    result = weyl.denoise(signal + rng.standard_normal(signal.shape))
    assert (result.rank, len(result.outliers)) == (3, 0)


def test_a_stack_finds_outliers_that_have_each_become_a_component():
    rng = np.random.default_rng(17)
    signal = rng.standard_normal((100, 64, RANK)) @ rng.standard_normal((100, RANK, 32))
    gaussian = signal + rng.standard_normal(signal.shape)
    result = weyl.denoise(gaussian + scattered(rng, 0.01, signal.shape))
    assert result.outlier_counts.min() > 0
    assert excess(result, gaussian, signal) < 1.3


def test_fill_values_in_float32_leave_no_line_too_faint_to_fit():
    for seed in range(20):
        rng, signal, y = drawn(seed, shape=(200, 16))
        y[:, 1:][rng.random((200, 15)) < 0.015] = 9.97e36
        assert error(weyl.denoise(y.astype(np.float32)).matrix(), signal) < 0.5


@pytest.mark.parametrize("code", [1e6, 1e20])
def test_rows_that_share_a_huge_code_are_not_taken_for_repeats(code):
    for seed in range(8):
        rng, signal, y = drawn(seed, shape=(60, 80))
        y[rng.random(y.shape) < 0.015] = code
        assert error(weyl.denoise(y).matrix(), signal) < 0.2
