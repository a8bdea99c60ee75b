"""Counts, sparse data and graphs: their ranks, ranges, rates and embedding."""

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
