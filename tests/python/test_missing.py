"""Missing values, in the fitted matrix and in new rows."""

import pickle

import numpy as np
import pytest
from noises import levels, sample, serial, signal, squared_error, with_gaps
from planted import assert_close

import weyl
from weyl.sklearn import Denoiser


def complete(rng, shape=(300, 200, 5), spread=1):
    truth = signal(rng, *shape)
    return truth + rng.standard_normal(shape[:2]) * levels(rng, shape[1], spread), truth


@pytest.mark.parametrize("shape", [(300, 200, 5), (1000, 30, 3), (40, 800, 3)])
@pytest.mark.parametrize("spread", [1, 30])
def test_30_percent_missing_costs_under_twice_the_error(shape, spread):
    rng = np.random.default_rng(1)
    y, truth = complete(rng, shape, spread)
    gapped = with_gaps(rng, y, 0.3)
    result = weyl.denoise(gapped)
    assert (result.rank, result.fit, result.missing) == (shape[2], "good", np.isnan(gapped).sum())
    assert result.noise == ("white" if spread == 1 else "unequal")
    assert result.sigma == pytest.approx(1, rel=0.05)
    error = squared_error(result.matrix(), truth)
    assert error < 2 * squared_error(weyl.denoise(y).matrix(), truth)
    assert result.expected_mse == pytest.approx(error / y.size, rel=0.35)
    assert result.bounds.error is None


@pytest.mark.parametrize("axis", [0, 1])
def test_gaps_in_serial_noise_add_no_components(axis):
    rng = np.random.default_rng(2)
    truth = signal(rng, 200, 150, 4)
    y = truth + serial(rng, 200, 150, 0.9, axis)
    result = weyl.denoise(with_gaps(rng, y, 0.3))
    assert (result.rank, result.noise, result.fit) == (4, "correlated", "good")
    assert squared_error(result.matrix(), truth) < 2 * squared_error(
        weyl.denoise(y).matrix(), truth
    )


def test_a_missing_block_is_filled():
    y, truth = complete(np.random.default_rng(3), (1000, 30, 3))
    y[:330, :15] = np.nan
    result = weyl.denoise(y)
    assert (result.rank, result.noise, result.fit) == (3, "white", "good")
    assert np.sqrt(np.mean((result.matrix() - truth)[:330, :15] ** 2)) < 0.8


@pytest.mark.parametrize("kind", ["unequal", "counts", "along rows", "covariances"])
def test_one_gap_changes_nothing_visible(kind):
    y, truth, known, _ = sample(kind)
    whole = weyl.denoise(y, **known)
    y[5, 8] = np.nan
    result = weyl.denoise(y, **known)
    assert (result.rank, result.noise, result.fit) == (whole.rank, whole.noise, whole.fit)
    assert squared_error(result.matrix(), whole.matrix()) < 0.01 * squared_error(
        whole.matrix(), truth
    )


def test_a_matrix_without_noise_is_completed_exactly():
    rng = np.random.default_rng(4)
    truth = signal(rng, 80, 50, 3)
    result = weyl.denoise(with_gaps(rng, truth, 0.3))
    assert (result.rank, result.sigma) == (3, 0)
    assert_close(result.matrix(), truth, 1e-10)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_narrow_table_is_filled_by_regression(turn):
    rng = np.random.default_rng(5)
    covariance = (0.9 + 0.1 * np.eye(4)) * np.outer([1, 30, 0.1, 500], [1, 30, 0.1, 500])
    table = rng.multivariate_normal([40, 200, 17, 4000], covariance, 300)
    gaps = np.zeros(table.shape, bool)
    gaps[np.arange(100), np.arange(100) % 4] = True
    result = weyl.denoise(turn(np.where(gaps, np.nan, table)))
    filled = turn(result.matrix())
    assert np.array_equal(filled[~gaps], table[~gaps])
    unexplained = 1 / np.diag(np.linalg.inv(covariance))
    assert np.mean(((filled - table) ** 2 / unexplained)[gaps]) < 1.3
    assert "regression" in result.notes[-1]


def test_lines_with_nothing_observed_stay_missing():
    y, _ = complete(np.random.default_rng(6), (80, 50, 3))
    y[3] = y[:, 7] = np.nan
    result = weyl.denoise(y)
    estimate = result.matrix()
    assert result.rank == 3
    assert np.array_equal(np.isnan(estimate), np.isnan(y))
    assert np.array_equal(np.isnan(result.transform(y)), np.isnan(y))
    assert (list(result.empty_rows), list(result.empty_cols), result.missing) == ([3], [7], 0)
    without = weyl.denoise(np.delete(np.delete(y, 3, 0), 7, 1))
    assert_close(result.s, without.s)
    assert_close(np.delete(np.delete(estimate, 3, 0), 7, 1), without.matrix())
    averaged = Denoiser().fit_transform(y)
    assert_close(averaged[:, 7], np.delete(averaged, 7, 1).mean(axis=1))
    assert_close(averaged[3], np.delete(averaged, 3, 0).mean(axis=0), 0.02)
    assert "row 4, which has no values" in result.notes[0]
    assert "column 8, which has no values" in result.notes[1]
    with pytest.raises(ValueError, match="every value is missing"):
        weyl.denoise(np.full((20, 10), np.nan))


@pytest.mark.parametrize("spread", [1, 30])
@pytest.mark.parametrize("options", [{}, {"center": True}, {"rule": "hard"}])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_new_rows_with_gaps_are_scored_from_the_rest(spread, options, dtype):
    rng = np.random.default_rng(7)
    y, truth = (a + 50 for a in complete(rng, (400, 100, 4), spread))
    model = weyl.denoise(y[:300].astype(dtype), **options)
    new = with_gaps(rng, y[300:], 0.3).astype(dtype)
    new[0] = y[300]
    cleaned, whole = model.transform(new), model.transform(y[300:].astype(dtype))
    assert squared_error(cleaned, truth[300:]) < 1.7 * squared_error(whole, truth[300:])
    assert_close(cleaned[0], whole[0])
    assert_close(model.transform(np.where(np.isnan(new), cleaned, new)), cleaned, 1e-4)
    assert_close(model.scores(new) @ model.vt + (0 if model.mean is None else model.mean), cleaned)


def test_fitted_rows_with_gaps_get_their_estimate_again():
    rng = np.random.default_rng(8)
    y = with_gaps(rng, complete(rng, spread=10)[0], 0.3)
    result = weyl.denoise(y)
    assert_close(result.transform(y), result.matrix(), 5e-3)  # Colouring reweighs the fit a little.


@pytest.mark.parametrize("rule", ["shrink", "hard"])
def test_a_new_row_with_fewer_values_than_components_stays_in_range(rule):
    y, _ = complete(np.random.default_rng(9))
    new = np.where(np.arange(200) < 2, y[:50], np.nan)
    assert np.linalg.norm(weyl.denoise(y, rule=rule).transform(new)) < 1.5 * np.linalg.norm(y[:50])


def test_too_few_observations_do_not_blow_up():
    rng = np.random.default_rng(12)
    for _ in range(6):
        y = with_gaps(rng, complete(rng, (30, 55, 1))[0], 0.85)
        result = weyl.denoise(y, noise="unequal", rank=3)
        growth = np.nanmax(np.abs(result.matrix())) / np.nanmax(np.abs(y))
        assert growth < (5 if result.fit == "good" else 15)


def test_infinity_among_gaps_is_refused():
    y, _ = complete(np.random.default_rng(10), (40, 20, 2))
    model = weyl.denoise(y)
    y[0, 0], y[2, 4] = np.nan, np.inf
    for function in (weyl.denoise, model.transform):
        with pytest.raises(ValueError, match="infinity at row 3, column 5"):
            function(y)


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")  # The rows are unequal too.
def test_the_transformer_takes_gaps_and_a_covariance():
    y, _, known, _ = sample("variances")
    y = with_gaps(np.random.default_rng(11), y, 0.1)
    expected = weyl.denoise(y, col_cov=known["col_cov"]).matrix()
    assert_close(Denoiser(col_cov=known["col_cov"]).fit_transform(y), expected, 5e-3)


@pytest.mark.parametrize(
    ("rows", "cols", "rank", "share"), [(500, 200, 5, 0), (250, 100, 30, 0.4), (1000, 20, 12, 0.02)]
)
def test_a_high_rank_or_a_large_block_is_no_cliff(rows, cols, rank, share):
    rng = np.random.default_rng(13)
    truth = rng.standard_normal((rows, rank)) @ rng.standard_normal((rank, cols))
    y = with_gaps(rng, truth + 0.3 * rng.standard_normal(truth.shape), share)
    if not share:
        y[:400, :160] = np.nan
    result = weyl.denoise(y)
    error = np.mean((result.matrix() - truth) ** 2)
    # Each parameter takes in one entry's noise, and the gaps lie where the parameters know least.
    assert error < 3 * 0.3**2 * rank * (rows + cols - rank) / np.isfinite(y).sum()
    assert result.rank == rank
    assert error / 1.5 < result.expected_mse < 2 * error


@pytest.mark.parametrize(("rank", "sigma"), [(3, 0), (3, 1), (30, 0.01)])
def test_one_gap_is_predicted_whatever_a_sample_shows(rank, sigma):
    rng = np.random.default_rng(14)
    truth = rng.standard_normal((300, rank)) @ rng.standard_normal((rank, 150))
    y = truth + sigma * rng.standard_normal(truth.shape)
    y[70, 9] = np.nan
    result = weyl.denoise(y)
    assert (result.rank, result.fit, result.missing) == (rank, "good", 1)
    assert result.matrix()[70, 9] == pytest.approx(truth[70, 9], abs=2 * sigma + 1e-9)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_dask_array_too_large_to_copy_takes_gaps(turn, monkeypatch):
    da = pytest.importorskip("dask.array")
    monkeypatch.setattr("weyl._dask.workers.COPY_BYTES", 1000)
    rng = np.random.default_rng(15)
    y = turn(with_gaps(rng, complete(rng, (300, 40, 2))[0], 0.2))
    y[7] = np.nan
    result = weyl.denoise(da.from_array(y, chunks=110))
    assert result.rank == 2
    np.testing.assert_allclose(result.matrix().compute(), weyl.denoise(y).matrix(), atol=1e-5)


@pytest.mark.parametrize("shape", [(200, 12), (40, 100)])
@pytest.mark.parametrize(("mean", "step"), [(101325, 0), (1900, 1), (1.7e9, 60)])
def test_a_column_far_from_zero_does_not_spoil_the_gaps(shape, mean, step):
    rng = np.random.default_rng(30)
    truth = rng.standard_normal((shape[0], 2)) @ rng.standard_normal((2, shape[1]))
    y = truth + 0.3 * rng.standard_normal(shape)
    y[:, 0] += mean + step * np.arange(shape[0])
    gaps = rng.random(shape) < 0.1
    errors = np.where(gaps, weyl.denoise(np.where(gaps, np.nan, y)).matrix() - y, np.nan)
    assert np.sqrt(np.nanmean(errors[:, 0] ** 2)) < 2 * y[:, 0].std()
    assert np.sqrt(np.nanmean(errors[:, 1:] ** 2)) < 0.5


def test_many_columns_far_from_zero_do_not_spoil_the_gaps():
    rng = np.random.default_rng(31)
    y = signal(rng, 200, 12, 2) + 0.3 * rng.standard_normal((200, 12))
    y[:, :9] += np.geomspace(1e2, 1e5, 9)
    result = weyl.denoise(with_gaps(rng, y, 0.1))
    assert result.rank == 3
    assert np.sqrt(np.mean((result.matrix() - y) ** 2)) < 0.5


def test_a_column_far_from_zero_is_found_beside_empty_lines():
    rng = np.random.default_rng(32)
    y = signal(rng, 200, 20, 2) + 0.3 * rng.standard_normal((200, 20))
    y[:, 0] += 101325
    gapped = with_gaps(rng, y, 0.1)
    gapped[5] = gapped[:, 4] = np.nan
    assert np.sqrt(np.nanmean((weyl.denoise(gapped).matrix() - y) ** 2)) < 0.5


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_gaps_do_not_make_outliers_of_a_long_tailed_column(share):
    rng = np.random.default_rng(1)
    y = rng.standard_normal((200, 3)) @ rng.standard_normal((3, 12))
    y += 0.5 * rng.standard_normal(y.shape)
    y[:, 0] = 1e4 * np.exp(1.5 * rng.standard_normal(200))
    y[:, 1:][rng.random((200, 11)) < share] = np.nan
    assert np.abs(weyl.denoise(y).matrix() - y)[:, 0].max() < 0.01 * y[:, 0].std()


@pytest.mark.parametrize("spread", [1e-6, 1e-4, 1e-3])
def test_a_nearly_constant_product_with_gaps_has_rank_one(spread):
    rng = np.random.default_rng(2)
    y = np.outer(*(1 + spread * rng.standard_normal(side) for side in (100, 30)))
    assert weyl.denoise(np.where(rng.random(y.shape) < 0.01, np.nan, y)).rank == 1


def test_empty_lines_stay_missing_in_a_stack_of_rank_zero():
    y = np.random.default_rng(0).standard_normal((3, 40, 20))
    y[:2, 3] = y[1, :, 5] = np.nan
    stack = weyl.denoise(y)
    assert not stack.rank.any()
    for result in (stack, pickle.loads(pickle.dumps(stack))):
        assert np.array_equal(result.matrix(), 0 * y, equal_nan=True)


@pytest.mark.parametrize("shape", [(20000, 30), (30, 20000)])
def test_a_long_thin_matrix_with_gaps_gets_no_false_components(shape):
    rng = np.random.default_rng(1)
    y = rng.standard_normal((shape[0], 3)) @ rng.standard_normal((3, shape[1]))
    y += rng.standard_normal(shape)
    y[rng.random(shape) < 0.3] = np.nan
    assert weyl.denoise(y).rank == weyl.fill(y).rank == 3
