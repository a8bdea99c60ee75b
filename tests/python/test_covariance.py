"""The cleaned covariance, against planted truths and the sample covariance."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from correlated import mixing, near
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import LedoitWolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import parametrize_with_checks

import weyl
from weyl.sklearn import Covariance, FitWarning


def factor_table(rng, rows, cols):
    """Rows with three factors and unequal noise, and their true covariance."""
    root = np.r_[rng.standard_normal((3, cols)), np.diag(rng.uniform(0.5, 2, cols))]
    return rng.standard_normal((rows, cols + 3)) @ root, root.T @ root


def divergence(estimate, truth):
    """Twice that of Kullback and Leibler, for each column."""
    ratios = np.linalg.eigvals(np.linalg.solve(estimate, truth)).real
    return np.mean(ratios - np.log(ratios) - 1)


def assert_consistent(result):
    covariance, correlation = np.asarray(result.covariance), np.asarray(result.correlation)
    deviations = np.sqrt(covariance.diagonal())
    units = np.outer(deviations, deviations)
    for matrix in (covariance, correlation, np.asarray(result.precision)):
        assert np.array_equal(matrix, matrix.T)
    near(covariance / units, correlation, 1e-13)
    assert np.linalg.eigvalsh(correlation)[0] > 0
    tolerance = 1e-12 * np.linalg.cond(correlation)
    near(correlation @ (np.asarray(result.precision) * units), np.eye(len(units)), tolerance)


@given(st.integers(3, 40), st.integers(1, 40), st.integers(0, 999))
def test_any_table_gives_a_definite_matrix_and_its_inverse(rows, cols, seed):
    rng = np.random.default_rng(seed)
    x = factor_table(rng, rows, cols)[0] * 10 ** rng.uniform(-6, 6, cols)
    if seed % 3 == 0 and cols > 2:
        x[:, 0], x[:, 1] = 7, x[:, 2]
    if seed % 5 == 0:
        x[3:][rng.random((rows - 3, cols)) < 0.2] = np.nan
    assert_consistent(weyl.covariance(np.float32(x) if seed % 2 else np.asfortranarray(x)))


@pytest.mark.parametrize("rows", [30, 59, 60, 61, 62, 200])
def test_it_beats_linear_shrinkage_at_every_shape(rows):
    x, truth = factor_table(np.random.default_rng(rows), rows, 60)
    peer = divergence(LedoitWolf().fit(x).covariance_, truth)
    assert divergence(weyl.covariance(x).covariance, truth) < 0.7 * peer
    assert divergence(weyl.covariance(np.cov(x.T), samples=rows).covariance, truth) < 0.7 * peer


def test_rows_of_unequal_size_are_weighted():
    rng = np.random.default_rng(0)
    x, truth = factor_table(rng, 150, 60)
    sizes = rng.lognormal(0, 0.8, (150, 1))
    x *= sizes / np.sqrt(np.mean(sizes**2))
    unweighted = weyl.covariance(np.cov(x.T), samples=150).covariance
    assert divergence(weyl.covariance(x).covariance, truth) < 0.6 * divergence(unweighted, truth)


@pytest.mark.parametrize("center", [True, False])
def test_many_rows_give_the_sample_covariance_whatever_their_law(center):
    rng = np.random.default_rng(1)
    x = np.c_[rng.random(20000) < 0.02, rng.lognormal(size=(20000, 4)) @ mixing(rng, 4)]
    result = weyl.covariance(x, center=center)
    sample = np.cov(x.T) if center else x.T @ x / len(x)
    assert divergence(result.covariance, sample) < 1e-4
    near(result.mean, x.mean(0) * center, 1e-12)


def test_the_order_and_common_unit_of_the_columns_do_not_matter():
    rng = np.random.default_rng(2)
    x, order = factor_table(rng, 30, 50)[0], rng.permutation(50)
    moved = weyl.covariance(1e100 * (x[::-1, order] + 5)).covariance
    near(moved / 1e200, weyl.covariance(x).covariance[np.ix_(order, order)], 1e-9)


@pytest.mark.parametrize(("rows", "cols"), [(300, 30), (40, 60)])
@pytest.mark.parametrize("pattern", ["random", "late starts"])
def test_gaps_cost_about_what_as_many_fewer_rows_would(rows, cols, pattern):
    rng = np.random.default_rng(3)
    x, truth = factor_table(rng, rows, cols)
    late = np.arange(rows)[:, None] < np.linspace(0, 0.4 * rows, cols)
    gaps = rng.random(x.shape) < 0.2 if pattern == "random" else late
    result = weyl.covariance(np.where(gaps, np.nan, x + 10))
    assert (result.missing, result.samples) == (gaps.sum(), rows)
    assert_consistent(result)
    half = divergence(weyl.covariance(x[: rows // 2]).covariance, truth)
    assert divergence(result.covariance, truth) < half
    near((result.mean - 10 - x.mean(0)) / x.std(0), 0, 2.5 / np.sqrt(rows))


def test_gaps_that_depend_on_another_column_leave_no_bias():
    rng = np.random.default_rng(4)
    x = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    x[x[:, 0] > 0, 1] = np.nan
    result = weyl.covariance(x)
    near(result.covariance, [[1, 0.8], [0.8, 1]], 0.08)
    near(result.mean, 0, 0.06)


@pytest.mark.parametrize(("rows", "decimals"), [(100, 16), (20, 16), (20, 6), (20, 2)])
def test_a_correlation_matrix_is_cleaned_by_covariance_and_left_by_denoise(rows, decimals):
    x, truth = factor_table(np.random.default_rng(5), rows, 40)
    sample = np.corrcoef(x.T).round(decimals)
    result = weyl.covariance(sample, samples=rows)
    assert_consistent(result)
    assert (result.covariance.diagonal() == 1).all()
    assert result.mean is None
    assert divergence(result.covariance, truth / np.sqrt(np.outer(*[truth.diagonal()] * 2))) < 0.35
    for matrix in (sample, np.cov(x.T), np.float32(sample), scipy.sparse.csr_array(sample)):
        left = weyl.denoise(matrix)
        assert np.array_equal(left.matrix(), scipy.sparse.csr_array(matrix).toarray())
        assert "weyl covariance --samples" in left.notes[0]
    assert np.linalg.matrix_rank(weyl.denoise(sample, rule="hard", rank=3).matrix()) == 3


@pytest.mark.parametrize("sigma", [1, 1e-3, 1e-8])
def test_a_noisy_matrix_with_a_positive_diagonal_is_still_denoised(sigma):
    rng = np.random.default_rng(6)
    root, noise = 3 + rng.standard_normal((80, 3)), sigma * rng.standard_normal((80, 80))
    y = root @ root.T + (noise + noise.T) / np.sqrt(2)
    assert (y.diagonal() > 0).all()
    result = weyl.denoise(y)
    assert (result.rank, result.fit, result.unchanged) == (3, "good", None)


def test_pairwise_correlations_and_the_covariance_of_smooth_curves_are_recognised():
    rng = np.random.default_rng(16)
    x = factor_table(rng, 100, 50)[0]
    pairwise = pd.DataFrame(np.where(rng.random(x.shape) < 0.3, np.nan, x)).corr().to_numpy()
    assert np.linalg.eigvalsh(pairwise)[0] < -0.1
    waves = np.cos(np.outer(np.arange(30), np.linspace(0, np.pi, 60)))
    smooth = np.cov((rng.standard_normal((200, 30)) / np.arange(1, 31) ** 3.5 @ waves).T)
    for matrix in (pairwise, smooth):
        result = weyl.denoise(matrix)
        assert np.array_equal(result.matrix(), matrix)
        assert "weyl covariance --samples" in result.notes[0]


def test_labels_files_and_pages(tmp_path):
    x = factor_table(np.random.default_rng(7), 30, 3)[0]
    result = weyl.covariance(pd.DataFrame(x, columns=["a", "<b>", "c"]).assign(site="s"))
    result.save(tmp_path / "m.npz")
    for model in (result, weyl.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(result))):
        near(model.precision, weyl.covariance(x).precision, 1e-12)
        assert model.col_names == ["a", "<b>", "c"]
        model.report(tmp_path / "page.html")
        assert "&lt;b&gt;" in (tmp_path / "page.html").read_text()
    assert list(result.correlation.index) == list(result.correlation.columns) == ["a", "<b>", "c"]


@pytest.mark.parametrize(
    ("x", "samples", "message"),
    [
        ([[1, 0.5], [0.4, 1]], 9, "not symmetric: 0.5 at row 1, column 2"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], 9, "not positive semidefinite"),
        ([[1, 0], [0, -1]], 9, "not positive semidefinite"),
        ([[1, np.nan], [np.nan, 1]], 9, "missing value"),
        (np.ones((3, 2)), 9, "square"),
        (np.eye(2), 2, "samples is 2"),
        (np.eye(2), 0, "samples is 0"),
        (np.eye(3) + 1, None, "covariance matrix, .* give samples"),
        ([[1, 2, 3], [4, 6, 5]], None, "2 rows; a covariance needs 3"),
        ([[1, 2], [np.nan, np.nan], [3, 5]], None, "only 2 rows"),
        ([[1, np.nan], [2, np.nan], [4, 5]], None, "column 2 has one value"),
        ([[1, 2], [np.nan, 1], [3, np.inf]], None, "infinity at row 3, column 2"),
        ([[1e200], [0], [-1e200]], None, "change its unit"),
        (np.ones((5, 2)), None, "constant"),
        (np.eye(3, 40000), None, "transpose.*limit"),
    ],
)
def test_refusals(x, samples, message):
    with pytest.raises(ValueError, match=message):
        weyl.covariance(x, samples=samples)


def test_a_table_is_not_taken_for_a_covariance():
    assert weyl.covariance(np.eye(5)).samples == 5
    table = np.eye(5) + 1
    with pytest.warns(FitWarning, match="Constant columns"):
        Covariance().fit(np.c_[table, np.ones(5)])
    near(Covariance().fit(table).covariance_, weyl.covariance(table[::-1]).covariance, 1e-9)


@pytest.mark.parametrize("decimals", [2, 3, 16])
def test_denoise_knows_strong_correlations(decimals):
    rng = np.random.default_rng(9)
    x = rng.standard_normal((200, 3)) @ rng.standard_normal((3, 60))
    sample = np.corrcoef((x + 0.02 * rng.standard_normal(x.shape)).T).round(decimals)
    left = weyl.denoise(sample, center=True)
    assert np.array_equal(left.matrix(), sample)
    assert "weyl covariance --samples" in left.notes[0]


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
@parametrize_with_checks([Covariance()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimator_serves_a_classifier():
    rng = np.random.default_rng(8)
    labels = np.arange(600) % 2
    x = factor_table(rng, 600, 50)[0] + 0.6 * labels[:, None]
    classifier = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=Covariance())
    assert classifier.fit(x[:60], labels[:60]).score(x[60:], labels[60:]) > 0.88
    assert Covariance().fit(x[:60]).score(x[60:]) > LedoitWolf().fit(x[:60]).score(x[60:])
