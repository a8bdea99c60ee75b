"""Counts, sparse data and graphs: their ranks, ranges, rates and embedding."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from noises import rates, signal
from planted import assert_close
from scipy import sparse
from scipy.spatial.distance import pdist

import weyl


def bounded_draws(top, seed=0):
    rng = np.random.default_rng(seed)
    truth = top * rng.dirichlet(np.full(3, 0.3), 300) @ rng.beta(0.3, 0.3, (3, 200))
    return rng.binomial(top, np.minimum(truth / top, 1)).astype(float), truth


def poisson_draws(mean, seed=0, rows=400, cols=150):
    rng = np.random.default_rng(seed)
    truth = rates(rng, rows, cols, 3, mean)
    return rng.poisson(truth).astype(float), truth


@pytest.mark.parametrize(
    ("draw", "top", "support"),
    [
        (poisson_draws(0.3), np.inf, "counts"),
        (bounded_draws(1), 1, "binary"),
        (bounded_draws(2), 2, "ternary"),
    ],
)
def test_estimates_stay_in_range_everywhere(draw, top, support, tmp_path):
    y, truth = draw
    result = weyl.denoise(y)
    result.save(tmp_path / "model.npz")
    estimate, product = result.matrix(), result.u * result.s @ result.vt
    assert result.support == support
    assert product.min() < 0 <= estimate.min() <= estimate.max() <= top
    assert np.linalg.norm(estimate - truth) < np.linalg.norm(product - truth)
    lazy = da.from_array(y, (100, 70))
    for other in (
        weyl.load(tmp_path / "model.npz").matrix(),
        result.transform(y),
        result.transform(lazy),
        weyl.denoise(lazy).matrix(),
        weyl.denoise(y.astype(np.float32)).matrix(),
    ):
        assert np.min(np.asarray(other)) >= 0
        assert_close(np.asarray(other), estimate, 1e-3)


@pytest.mark.parametrize("options", [{"noise": "white"}, {"rank": 3, "rule": "hard"}])
def test_a_truncated_svd_of_counts_stays_linear(options):
    result = weyl.denoise(poisson_draws(0.3)[0], **options)
    assert_close(result.matrix(), result.u * result.s @ result.vt, 1e-12)


def test_the_embedding_is_in_units_of_the_noise():
    rng = np.random.default_rng(0)
    y = signal(rng, 300, 60, 3) + rng.standard_normal((300, 60))
    white = weyl.denoise(5 * y)
    assert_close(white.embedding(), white.u * white.s / white.sigma, 1e-12)
    y *= np.geomspace(0.1, 10, 60)
    result = weyl.denoise(y)
    assert result.noise == "unequal"
    assert_close(pdist(result.embedding()), pdist(result.matrix() / result.col_noise), 1e-9)
    assert_close(result.embedding(y[:5]), result.embedding()[:5], 1e-6)
    lazy = weyl.denoise(da.from_array(y, (100, 60))).embedding()
    assert_close(lazy.compute(), result.embedding(), 1e-3)


@pytest.mark.parametrize("center", [False, True])
def test_the_embedding_of_counts_is_free_of_depth(center):
    rng = np.random.default_rng(0)
    group, depth = np.arange(300) % 3, rng.lognormal(0, 0.7, (300, 1))
    y = rng.poisson(depth * rng.gamma(1, 1, (3, 200))[group])
    distances = pdist(weyl.denoise(y, center=center).embedding())
    same = pdist(group[:, None]) == 0
    assert np.quantile(distances[same], 0.99) < np.quantile(distances[~same], 0.01)


def test_the_embedding_of_counts_compares_ratios():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 2
    truth = rng.gamma(2, 0.5, (2, 200))[group]
    truth[:, :4] = 100 * rng.uniform(0.5, 1.5, (300, 1)) ** [1, 1, -1, -1]  # Of no group.
    distances = pdist(weyl.denoise(rng.poisson(truth)).embedding())
    same = pdist(group[:, None]) == 0
    assert np.quantile(distances[same], 0.9) < np.quantile(distances[~same], 0.1)


def test_rates_follow_what_a_second_sample_repeats():
    rng = np.random.default_rng(0)
    mean = rates(rng, 400, 150, 3, 2)
    excess = np.geomspace(0.05, 5, 150)
    truth = rng.gamma(mean / excess, excess)
    y = rng.poisson(truth).astype(float)
    result = weyl.denoise(y)
    found, best = result.rates(y), (mean + excess * y) / (1 + excess)
    assert np.mean((found - truth) ** 2) < 1.2 * np.mean((best - truth) ** 2)
    assert np.mean((found - truth) ** 2) < 0.6 * np.mean((result.matrix() - truth) ** 2)
    assert_close(result.rates(sparse.csr_array(y)), found, 1e-12)
    assert_close(result.rates(da.from_array(y, (90, 70))).compute(), found, 1e-9)
    y[3, 4] = np.nan
    assert result.rates(y)[3, 4] == pytest.approx(result.transform(y)[3, 4])


def test_rates_refuse_what_is_not_counts():
    y = poisson_draws(2)[0]
    with pytest.raises(ValueError, match="model of counts"):
        weyl.denoise(y + 0.5, noise="white").rates(y)
    with pytest.raises(ValueError, match="negative count at row 1"):
        weyl.denoise(y).rates(-1 - y)


def sparse_noise(rng, shape, per_row, draw):
    return sparse.random_array(
        shape, density=per_row / shape[1], rng=rng, data_sampler=draw
    ).tocsr()


@pytest.mark.parametrize("per_row", [2, 6, 30])
@pytest.mark.parametrize(("law", "rank"), [("normal", 0), ("t", 0), ("uniform", 1)])
def test_sparse_noise_has_only_its_mean(per_row, law, rank):
    rng = np.random.default_rng(0)
    draw = partial(rng.standard_t, 3) if law == "t" else getattr(rng, law)
    results = [weyl.denoise(sparse_noise(rng, (900, 600), per_row, draw)) for _ in range(10)]
    assert {(r.rank, r.noise, r.fit, r.bounds.proved) for r in results} == {
        (rank, "sparse", "good", False)
    }


def test_a_mean_under_the_noise_is_still_estimated():
    rng = np.random.default_rng(0)
    y = sparse_noise(rng, (2000, 500), 2, rng.uniform)
    result, mean = weyl.denoise(y), 0.5 * 2 / 500
    error = np.mean((result.matrix() - mean) ** 2)
    assert error < 0.6 * mean**2
    assert result.expected_mse == pytest.approx(error, rel=0.15)
    assert_close(result.transform(y), result.matrix(), 1e-12)


@pytest.mark.parametrize(("nodes", "degree", "groups"), [(3000, 6, 2), (2000, 15, 4), (400, 80, 3)])
def test_a_graph_with_uneven_degrees_gets_its_groups(nodes, degree, groups):
    rng = np.random.default_rng(0)
    group, weight = np.arange(nodes) % groups, np.minimum(rng.pareto(3, nodes) + 1, 2.5)
    chance = np.outer(weight, weight) * np.where(group[:, None] == group, 8, 1)
    links = np.triu(rng.random((nodes, nodes)) < chance * degree / chance.sum(1).mean(), 1)
    result = weyl.denoise(sparse.csr_array(links + links.T))
    assert (result.rank, result.noise, result.fit) == (groups, "counts", "good")
    assert result.symmetric
    points = result.embedding()
    centres = np.array([points[group == g].mean(0) for g in range(groups)])
    assert np.mean((points @ centres.T).argmax(1) == group) > 0.85
    estimate = result.matrix()
    assert np.array_equal(estimate, estimate.T)
    assert 0 <= estimate.min() < estimate.max() <= 1


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_the_empty_diagonal_of_a_dense_graph_makes_no_component(seed):
    group = np.arange(700) % 3
    chance = np.where(group[:, None] == group, 0.5, 0.1)
    links = np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1)
    for y in (links + links.T, sparse.csr_array(links + links.T)):
        result = weyl.denoise(y)
        assert (result.rank, result.noise) == (3, "white")
        assert weyl.denoise(y, noise="counts").rank == 3


def test_a_busy_first_row_does_not_hide_the_zeros_of_a_dense_array():
    rng = np.random.default_rng(0)
    y = sparse_noise(rng, (300, 200), 10, rng.normal).toarray()
    y[0, :120] = rng.normal(size=120)
    results = [weyl.denoise(y), weyl.denoise(sparse.csr_array(y))]
    assert {(result.rank, result.noise) for result in results} == {(0, "sparse")}


def test_more_than_two_hundred_components_are_found_in_a_large_sparse_matrix():
    rng = np.random.default_rng(0)
    blocks = [rng.random((20, 20)) < 0.9 for _ in range(210)]
    y = sparse.block_diag([sparse.csr_array(block) for block in blocks], dtype=np.float32)
    assert weyl.denoise(y).rank == 210


@pytest.mark.parametrize("mean", [0.2, 3, 300])
@pytest.mark.parametrize(("excess", "noise"), [(0, "poisson"), (1, "counts")])
def test_counts_are_named_by_their_spread(mean, excess, noise):
    rng = np.random.default_rng(1)
    truth = rates(rng, 500, 300, 3, mean)
    y = rng.poisson(rng.gamma(1, truth) if excess else truth)
    result = weyl.denoise(y)
    assert (result.rank, result.noise, result.fit) == (3, noise, "good")
    assert result.sigma == pytest.approx(np.std(y - truth), rel=0.05)


def test_poisson_counts_in_a_narrow_table_are_called_that():
    results = [weyl.denoise(poisson_draws(5, seed, 3000, 20)[0]) for seed in range(4)]
    assert {(result.rank, result.noise) for result in results} == {(3, "poisson")}


@pytest.mark.parametrize("share", [0.01, 0.4])
def test_thin_counts_with_gaps_keep_their_rank(share):
    y, truth = poisson_draws(0.5, rows=500, cols=200)
    whole = np.mean((weyl.denoise(y).matrix() - truth) ** 2)
    y[np.random.default_rng(1).random(y.shape) < share] = np.nan
    result = weyl.denoise(sparse.csr_array(y))
    assert (result.rank, result.noise, result.fit) == (3, "poisson", "good")
    assert np.mean((result.matrix() - truth) ** 2) < 1.3 * whole / (1 - share)
    assert result.matrix().min() >= 0


def test_counts_without_a_floor_keep_their_treatment_and_their_signal():
    rng = np.random.default_rng(0)
    logs = rng.standard_normal((400, 100)) / np.arange(1, 101) @ rng.standard_normal((100, 100))
    truth = 300 * np.exp(0.6 * logs) * np.outer(*(rng.lognormal(0, 0.8, n) for n in logs.shape))
    y = rng.poisson(truth)
    result = weyl.denoise(y)
    assert (result.noise, result.fit, result.floorless) == ("counts", "poor", True)
    assert np.linalg.norm(result.matrix() - truth) < 0.05 * np.linalg.norm(truth)


def power_law(rng, shape, power):
    left, right = (np.linalg.qr(rng.standard_normal((n, min(shape))))[0] for n in shape)
    z = left * np.arange(1.0, min(shape) + 1) ** -power @ right.T
    return z / z.std()


@pytest.mark.parametrize("shape", [(300, 200), (1000, 100)])
@pytest.mark.parametrize("mean", [10, 50])
@pytest.mark.parametrize(("power", "peaks"), [(0.5, False), (0.75, False), (0.75, True)])
def test_a_signal_that_fades_is_not_taken_for_a_spread_of_counts(shape, mean, power, peaks):
    rng = np.random.default_rng(0)
    z = power_law(rng, shape, power)
    truth = np.exp(z) if peaks else np.maximum(z + 1, 0)
    truth *= mean / truth.mean()
    y = rng.poisson(truth)
    result = weyl.denoise(y)
    assert (result.noise, result.fit, result.floorless) == ("counts", "poor", True)
    assert np.linalg.norm(result.matrix() - truth) < np.linalg.norm(y - truth)


def log_linear(rng, shape, rank, spread, mean):
    logs = rng.standard_normal((shape[0], rank)) @ rng.standard_normal((rank, shape[1]))
    truth = np.exp(spread * logs / np.sqrt(rank))
    return truth * mean / truth.mean()


@pytest.mark.parametrize("share", [0, 0.1, 0.4])
@pytest.mark.parametrize(
    ("shape", "rank", "spread", "mean"),
    [
        ((300, 200), 2, 1, 1000),
        ((600, 80), 5, 1, 3),
        ((100, 400), 2, 2, 30),
        ((1500, 30), 5, 1.5, 30),
        ((200, 150), 5, 2.5, 3),
        ((300, 200), 20, 1, 100),
    ],
)
def test_rates_of_low_rank_in_the_logarithms_are_not_removed(shape, rank, spread, mean, share):
    rng = np.random.default_rng(0)
    truth = log_linear(rng, shape, rank, spread, mean)
    y = np.where(rng.random(shape) < share, np.nan, rng.poisson(truth))
    seen = ~np.isnan(y)
    result = weyl.denoise(y if share else sparse.csr_array(y))
    error = np.sum((result.matrix() - truth)[seen] ** 2)
    assert error < 1.15 * np.sum((y - truth)[seen] ** 2)
    assert len(result.outliers) == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shape", "rank", "spread", "share"),
    [((100, 400), 10, 2, 0), ((600, 80), 20, 3, 0.1), ((300, 200), 20, 2.7, 0.4)],
)
def test_the_peaks_of_a_thin_table_are_not_removed(shape, rank, spread, share, seed):
    rng = np.random.default_rng(seed)
    truth = log_linear(rng, shape, rank, spread, 0.3)
    y = np.where(rng.random(shape) < share, np.nan, rng.poisson(truth))
    seen = ~np.isnan(y)
    error = np.sum((weyl.denoise(y).matrix() - truth)[seen] ** 2)
    assert error < 1.15 * np.sum((y - truth)[seen] ** 2)


@pytest.mark.parametrize(
    ("seed", "shape", "rank", "spread", "mean"),
    [
        (5700, (600, 80), 2, 1.903, 1),
        (5770, (1000, 300), 3, 2.406, 0.1),
        (6000, (200, 150), 3, 1.909, 0.1),
        (5029, (1000, 300), 10, 2.273, 0.1),
    ],
)
def test_the_log_link_settles_among_many_zeros(seed, shape, rank, spread, mean):
    rng = np.random.default_rng(seed)
    truth = log_linear(rng, shape, rank, spread, mean)
    y = rng.poisson(truth)
    assert np.sum((weyl.denoise(y).matrix() - truth) ** 2) < 1.15 * np.sum((y - truth) ** 2)


@pytest.mark.parametrize("seed", range(3))
def test_large_counts_that_fall_anywhere_are_removed(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random((600, 300)) < 0.03) * np.ceil(rng.lognormal(1, 2, (600, 300)))
    assert weyl.denoise(y).rank == 1
    y, truth = poisson_draws(0.3, seed)
    y[rng.integers(len(y), size=8), rng.integers(y.shape[1], size=8)] += 1000
    assert np.mean((weyl.denoise(y).matrix() - truth) ** 2) < 0.15 * truth.mean()


def test_thin_counts_whose_spectrum_ends_in_rounding_are_kept():
    rng = np.random.default_rng(11)
    truth = log_linear(rng, (500, 300), 3, 3.1, 30)
    y = rng.poisson(truth)
    assert np.linalg.norm(weyl.denoise(y).matrix() - truth) < 1.1 * np.linalg.norm(y - truth)


def test_plain_poisson_counts_with_some_zeros_take_one_fit():
    y, truth = poisson_draws(8)
    result, estimate = weyl.denoise(y), weyl.denoise(y).matrix()
    assert 0.02 < np.mean(y == 0) < 0.25
    assert (result.rank, result.noise, result.fit) == (3, "poisson", "good")
    assert result.passes < 0.7 * weyl.denoise(y, noise="counts").passes
    assert estimate.min() > 0
    assert np.mean((estimate - truth) ** 2) < 0.07 * truth.mean()


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_a_signal_that_fades_is_kept_among_gaps(share):
    rng = np.random.default_rng(0)
    truth = 100 * np.maximum(power_law(rng, (300, 200), 0.75) + 1, 0)
    y = np.where(rng.random(truth.shape) < share, np.nan, rng.poisson(truth))
    result = weyl.denoise(y)
    assert np.sum((result.matrix() - truth)[~np.isnan(y)] ** 2) < np.nansum((y - truth) ** 2)


@pytest.mark.parametrize("share", [0, 0.3])
@pytest.mark.parametrize("spread", ["gamma", "lognormal", "spikes"])
def test_an_independent_spread_of_counts_is_still_removed(spread, share):
    rng = np.random.default_rng(0)
    truth = rates(rng, 300, 200, 3, 30)
    factors = {
        "gamma": rng.gamma(4, 0.25, truth.shape),
        "lognormal": rng.lognormal(-0.5, 1, truth.shape),
        "spikes": np.where(rng.random(truth.shape) < 2e-4, 100, 1),
    }
    y = np.where(rng.random(truth.shape) < share, np.nan, rng.poisson(truth * factors[spread]))
    result = weyl.denoise(y)
    assert not result.floorless
    assert np.mean((result.matrix() - truth) ** 2) < 0.2 * np.nanmean((y - truth) ** 2)


@pytest.mark.parametrize("noise", ["poisson", "counts", "sparse"])
@pytest.mark.parametrize(
    "options", [{}, {"rank": 3}, {"center": True}, {"rule": "hard"}, {"rule": "optshrink"}]
)
def test_a_named_model_takes_the_other_options(noise, options):
    y, truth = poisson_draws(1)
    result = weyl.denoise(y, noise=noise, **options)
    assert (result.rank, result.noise, result.fit) == (3, noise, "good")
    assert np.mean((result.matrix() - truth) ** 2) < 0.15 * truth.mean()
