"""How useful the bounds are, and spectrum, bounds and simulate."""

import pickle

import numpy as np
import pytest
from planted import noisy

import weyl


def draw(rng, rows, cols, edges):
    u, v = (np.linalg.qr(rng.standard_normal((side, len(edges))))[0] for side in (rows, cols))
    signal = u * np.multiply(edges, rows**0.5 + cols**0.5) @ v.T
    return signal + rng.standard_normal((rows, cols)), u, v


def wigner(rng, size):
    g = rng.standard_normal((size, size))
    return (g + g.T) / 2**0.5


@pytest.mark.parametrize("edges", [[2], [3, 2.5, 2]])
def test_the_bound_on_the_short_side_is_within_three_times_the_truth(edges):
    rng = np.random.default_rng(1)
    ratios = []
    for _ in range(20):
        y, _, v = draw(rng, 10000, 20, edges)
        result = weyl.denoise(y)
        if result.rank == len(edges):
            true_sine = np.linalg.norm(result.vt - result.vt @ v @ v.T, 2)
            ratios.append(result.bounds.right_sin / true_sine)
    assert len(ratios) >= 18
    assert 1 <= min(ratios) <= max(ratios) <= 3


def test_expected_cosines_are_close_to_the_truth():
    rng = np.random.default_rng(2)
    for _ in range(5):
        y, u, v = draw(rng, 1000, 500, [4, 2, 1.2])
        result = weyl.denoise(y)
        np.testing.assert_allclose(result.left_cosines, abs(np.sum(result.u * u, 0)), atol=0.02)
        np.testing.assert_allclose(result.right_cosines, abs(np.sum(result.vt.T * v, 0)), atol=0.02)


def test_symmetric_input_does_as_well_as_shrinkage_that_is_told_sigma():
    rng = np.random.default_rng(3)
    for size in (60, 300):
        q = np.linalg.qr(rng.standard_normal((size, 4)))[0]
        values = np.array([8, -6, 4, -2.5]) * size**0.5
        signal = q * values @ q.T
        y = signal + wigner(rng, size)
        result = weyl.denoise(y)
        observed, vectors = np.linalg.eigh(y)
        told = (
            vectors * np.sign(observed) * np.maximum(observed**2 - 4 * size, 0) ** 0.5 @ vectors.T
        )
        assert np.sign(result.eigenvalues).tolist() == [1, -1, 1, -1]
        assert np.linalg.norm(result.matrix() - signal) <= 1.05 * np.linalg.norm(told - signal)


def test_bounds_survive_a_file_whether_given_or_withheld(tmp_path):
    for options in ({}, {"sigma": 0.1}, {"max_rank": 1}):
        result = weyl.denoise(noisy(), **options)
        result.save(tmp_path / "model.npz")
        assert weyl.load(tmp_path / "model.npz").bounds.to_dict() == result.bounds.to_dict()
        assert (result.bounds.error is None) == bool(options)


@pytest.mark.parametrize("shape", [(30, 20), (100, 300), (200, 200)])
@pytest.mark.parametrize("level", [0, 1e-9, 1])
def test_spectrum_has_every_singular_value(shape, level):
    rng = np.random.default_rng(4)
    y = rng.standard_normal((shape[0], 2)) @ rng.standard_normal((2, shape[1])) * 3
    y += level * rng.standard_normal(shape)
    result, expected = weyl.spectrum(y), np.linalg.svd(y, compute_uv=False)
    np.testing.assert_allclose(result.values, expected, rtol=0, atol=1e-10 * expected[0])
    assert result.frobenius == pytest.approx(np.linalg.norm(y))
    assert (result.symmetric, result.rank, result.fit) == (False, 2, "good")
    assert result.edge == pytest.approx(level * sum(np.sqrt(shape)), rel=0.1)


def test_spectrum_of_a_symmetric_matrix_follows_the_semicircle():
    y = 2 * wigner(np.random.default_rng(5), 300) - 1
    result = weyl.spectrum(y)
    np.testing.assert_allclose(result.values, np.linalg.eigvalsh(y)[::-1], rtol=0, atol=1e-10)
    assert (result.law, result.rank, result.fit) == ("semicircle", 1, "good")
    assert result.edge == pytest.approx(4 * 300**0.5, rel=0.02)
    assert result.law_distance < 0.02
    np.testing.assert_allclose(result.bin_counts, result.bin_expected, atol=3)


@pytest.mark.parametrize("y", [[[3.0]], [[1.0, 2], [3, 4]], np.diag([1.0, 2, 3, 9]) + 1])
def test_spectrum_of_a_small_matrix_states_no_noise(y):
    result = pickle.loads(pickle.dumps(weyl.spectrum(y)))
    assert result.frobenius == pytest.approx(np.linalg.norm(y))
    assert (result.sigma, result.edge, result.fit, result.rank) == (None,) * 4


def test_a_plan_has_the_published_values():
    plan = weyl.bounds(rows=100, cols=50, sigma=2.0, rank=3, delta=0.05)
    assert plan.tau == pytest.approx(2 * 59.667749)
    assert plan.gaussian_norm == pytest.approx(2 * 19.518815)
    assert plan.weakest_detectable == pytest.approx(2 * 5000**0.25)
    assert plan.svt_mse_bound == pytest.approx(27 * plan.tau**2 / 5000)
    assert weyl.bounds(1000, 50, 1).tracy_widom_edge == pytest.approx(39.210997)
    near, far = (weyl.bounds(100, 50, 1, delta=d).tracy_widom_edge for d in (1.01e-7, 0.99e-7))
    assert far == pytest.approx(near, rel=1e-3)


def test_the_weakest_kept_signal_is_kept_about_half_the_time():
    rng = np.random.default_rng(6)
    edges = [weyl.bounds(200, 100, 1).weakest_kept / (200**0.5 + 10)]
    assert 60 <= sum(weyl.denoise(draw(rng, 200, 100, edges)[0]).rank for _ in range(200)) <= 140


@pytest.mark.parametrize("claim", ["weyl", "davis-kahan", "wedin"])
def test_deterministic_theorems_never_fail_and_are_nearly_attained(claim):
    result = weyl.simulate(claim, rows=16, cols=10, trials=10000)
    assert result.violations == 0
    assert not result.lecture_violations
    assert result.tested > 8000
    assert 0.95 < result.worst_ratio <= 1


@pytest.mark.parametrize(
    ("rows", "cols", "trials"), [(30, 20, 2000), (60, 200, 300), (10000, 20, 100)]
)
@pytest.mark.parametrize("claim", ["norm", "svt", "coverage"])
def test_probable_bounds_fail_no_more_often_than_delta(claim, rows, cols, trials):
    result = weyl.simulate(claim, rows=rows, cols=cols, rank=2, trials=trials, delta=0.05)
    assert result.tested >= 0.9 * trials
    assert result.violations <= 0.05 * result.tested


@pytest.mark.parametrize("dist", ["gaussian", "rademacher", "uniform"])
def test_the_laws_hold_for_any_entries_and_the_edge_is_no_bound(dist):
    for claim in ("semicircle", "marchenko-pastur"):
        small, large = (
            weyl.simulate(claim, rows=n, cols=n, trials=10, dist=dist) for n in (20, 200)
        )
        assert large.law_distance < min(0.02, small.law_distance / 4)
    assert 0 < weyl.simulate("norm", dist=dist, trials=500).edge_rate < 0.17


def test_a_simulation_depends_on_its_seed_alone():
    def figures(**options):
        return weyl.simulate("coverage", trials=50, **options).to_dict()

    assert figures(threads=1) == figures(threads=3) != figures(seed=1)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: weyl.bounds(10, 5, 1, rank=6), "allows 0 to 5"),
        (lambda: weyl.bounds(10, 5, 1, delta=1), "between 0 and 1"),
        (lambda: weyl.bounds(10, 0, 1), "1 or more"),
        (lambda: weyl.bounds(10, 5, -1), "sigma"),
        (lambda: weyl.simulate("gauss"), "davis-kahan"),
        (lambda: weyl.simulate("wedin", delta=0.2), "leave out delta"),
        (lambda: weyl.simulate("semicircle", delta=0.2), "leave out delta"),
        (lambda: weyl.simulate("svt", delta=0), "between 0 and 1"),
        (lambda: weyl.simulate("wedin", rank=41), "allows 1 to 40"),
        (lambda: weyl.simulate("norm", trials=0), "trials"),
        (lambda: weyl.simulate("norm", rows=10**6, cols=10**6), "limit"),
        (lambda: weyl.spectrum([[1, np.inf], [np.nan, 2]]), "row 1, column 2"),
        (lambda: weyl.denoise(noisy(), max_rank=61), "max_rank is 61"),
    ],
)
def test_refusals(call, named):
    with pytest.raises(ValueError, match=named):
        call()
