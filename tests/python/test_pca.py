"""Shares of variance, scores and loadings, and the estimator, against scikit-learn's."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.decomposition
from numpy.testing import assert_allclose
from planted import assert_close, noisy, planted
from sklearn.utils.estimator_checks import parametrize_with_checks

import weyl
from weyl.sklearn import PCA, Denoiser, FitWarning, Whitener

ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
    "n_components_",
    "n_samples_",
    "n_features_in_",
]


def assert_same(own, theirs, y, tolerance=1e-8):
    for name in ATTRIBUTES:
        assert_allclose(
            getattr(own, name), getattr(theirs, name), tolerance, tolerance, err_msg=name
        )
    assert_allclose(own.transform(y), theirs.transform(y), tolerance, tolerance)


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
@parametrize_with_checks([PCA(), PCA(2, whiten=True)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(120, 60), (40, 90), (9, 4), (5, 1), (2, 2)])
@pytest.mark.parametrize("count", [0, 1, 4, 0.8, 0.97])
@pytest.mark.parametrize("whiten", [False, True])
def test_with_a_count_it_is_scikit_learns(shape, count, whiten):
    y = noisy(*shape, rank=min(3, *shape)) + 5
    count = min(count, shape[0] - 1, shape[1])
    own = PCA(count, whiten=whiten)
    theirs = sklearn.decomposition.PCA(count, whiten=whiten, svd_solver="full")
    assert_allclose(own.fit_transform(y), theirs.fit_transform(y), atol=1e-7)
    assert_same(own, theirs, y, 1e-7)
    assert_allclose(own.get_covariance(), theirs.get_covariance(), atol=1e-7)


def test_the_other_counts_and_methods():
    y = noisy()
    own, theirs = PCA("mle").fit(y), sklearn.decomposition.PCA("mle").fit(y)
    assert_same(own, theirs, y)
    assert own.score(y) == pytest.approx(theirs.score(y))
    assert_close(own.inverse_transform(own.transform(y)), own.result_.matrix())
    assert_same(PCA(5).fit(y[:5]), sklearn.decomposition.PCA(5).fit(y[:5]), y[:5])
    with pytest.raises(ValueError, match="must be between 0 and"):
        PCA(61).fit(y)
    with pytest.raises(ValueError, match="infinity at row 1"):
        PCA(2).fit(np.vstack([np.full(60, np.inf), y]))


def test_without_a_count_it_finds_one():
    y, signal = planted(300, 60)
    assert_same(PCA().fit(y), sklearn.decomposition.PCA(3, svd_solver="full").fit(y), y, 1e-5)
    uneven = signal + (y - signal) * np.geomspace(0.3, 4, 60)
    pca = PCA().fit(uneven)
    assert pca.n_components_ == 3
    assert_close(pca.inverse_transform(pca.transform(uneven)), signal, 0.35)


@pytest.mark.parametrize("count", [None, 3])
def test_sparse_input_and_gaps(count):
    y, signal = planted(200, 60)
    sparse = scipy.sparse.csr_array(y)
    assert_close(PCA(count).fit(sparse).transform(sparse), PCA(3).fit_transform(y))
    y[np.random.default_rng(0).random(y.shape) < 0.1] = np.nan
    pca = PCA(count)
    assert_close(pca.inverse_transform(pca.fit_transform(y)), signal, 0.2)


@pytest.mark.parametrize("estimator", [PCA(), Denoiser()])
def test_what_needs_attention_is_a_warning(estimator):
    with pytest.warns(FitWarning, match="No component stands out"):
        estimator.fit(noisy(rank=0))
    with pytest.warns(FitWarning, match="too small"):
        estimator.fit(noisy(150, 4, rank=3))


def test_whitening_warns_of_dependent_columns():
    with pytest.warns(FitWarning, match="only 4 directions"):
        Whitener().fit(np.tile(noisy(50, 4), 2))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("offset", [0, 300])
def test_shares_without_centring_are_truncated_svds(dtype, offset):
    y = (noisy() + offset).astype(dtype)
    theirs = sklearn.decomposition.TruncatedSVD(3, algorithm="arpack").fit(y.astype(float))
    result = weyl.denoise(y, rank=3, rule="hard")
    assert_allclose(result.explained_variance_ratio, theirs.explained_variance_ratio_, rtol=2e-3)
    assert_allclose(result.explained_variance, theirs.explained_variance_ * 120 / 119, rtol=2e-3)


@pytest.mark.parametrize("center", [False, True])
def test_shares_count_every_column_in_its_own_units(center):
    y = noisy() * np.geomspace(1, 30, 60)
    y = np.c_[y, y[:, -1], np.full(120, 7)]
    result = weyl.denoise(y, center=center)
    variances = result.scores().var(0, ddof=1)
    assert_allclose(result.explained_variance, variances)
    assert_allclose(result.explained_variance_ratio, variances / y.var(0, ddof=1).sum())


def test_scores_and_loadings_have_labels():
    frame = pd.DataFrame(noisy(), np.arange(120) + 5).add_prefix("c").assign(site="north")
    result = weyl.denoise(frame)
    assert result.loadings().index.equals(frame.columns[:-1])
    pd.testing.assert_frame_equal(result.scores(), result.scores(frame))
    assert_close(result.scores() @ result.loadings().T, result.matrix().iloc[:, :-1])


def test_empty_lines_change_no_share_and_no_diagnosis():
    y = noisy() + 1
    padded = np.pad(y, ((0, 30), (20, 0)), constant_values=np.nan)
    plain, masked = weyl.denoise(y), weyl.denoise(padded)
    assert_allclose(masked.explained_variance, plain.explained_variance, 1e-4)
    assert_allclose(masked.explained_variance_ratio, plain.explained_variance_ratio, 1e-4)
    assert_allclose(masked.diagnose(padded[:120]), plain.diagnose(y), 1e-3)


@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")  # AnnData sets it.
def test_annotate_matches_cells_and_genes_by_name():
    names = [pd.DataFrame(index=[f"{s}{i}" for i in range(n)]) for s, n in (("c", 120), ("g", 61))]
    cells = anndata.AnnData(np.c_[np.ones(120), noisy()], *names)
    result = weyl.denoise(cells[:100, 1:])
    result.annotate(cells)
    assert_close(cells.obsm["X_weyl"], result.embedding(noisy()))
    assert_close(cells.varm["weyl"], np.r_[np.zeros((1, 3)), result.vt.T])
    assert (cells.uns["weyl"]["rank"], cells.uns["weyl"]["fit"]) == (3, "good")
    some = cells[[7, 2], 5:].copy()
    result.annotate(some)
    assert_close(some.obsm["X_weyl"], cells.obsm["X_weyl"][[7, 2]])
    with pytest.raises(TypeError, match="takes an AnnData"):
        result.annotate(noisy())


@pytest.mark.parametrize("shared", [False, True])
def test_a_stack_that_shares_its_components_gets_a_hint(shared):
    stack = (
        noisy(400, 30).reshape(10, 40, 30) if shared else [noisy(40, 30, seed=i) for i in range(10)]
    )
    assert ("sample_axes" in " ".join(weyl.denoise(stack).notes)) == shared


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("cols", [9, 30])
@pytest.mark.parametrize(("summary", "place"), [(np.sum, 0), (np.sum, 9), (np.mean, 9)])
def test_a_column_of_totals_is_no_component(rank, cols, summary, place):
    rng = np.random.default_rng(0)
    y = rng.standard_normal((300, rank)) @ rng.standard_normal((rank, cols))
    y += 0.5 * rng.standard_normal(y.shape)
    result = weyl.denoise(np.insert(y, place, summary(y, 1), 1))
    assert (result.rank, result.fit) == (rank, "good")
    assert f"column {place + 1}. The numerical rank is at most {cols}" in result.notes[0]
    parts = weyl.denoise(y).matrix()
    assert_allclose(result.matrix(), np.insert(parts, place, summary(parts, 1), 1), atol=1e-3)


def test_a_rank_that_cuts_the_signal_ends_the_search_for_noise():
    rng = np.random.default_rng(0)
    picture = rng.standard_normal((300, 300)).cumsum(0).cumsum(1)
    picture += (
        30 * rng.standard_normal((300, 300)) / np.arange(1, 301) @ rng.normal(size=(300, 300))
    )
    result, white = (weyl.denoise(picture, rank=30, noise=name) for name in ("auto", "white"))
    assert_allclose(result.s, white.s)
    assert result.passes < 2 * white.passes
    signal = rng.standard_normal((300, 20)) @ rng.standard_normal((20, 300))
    noise = rng.standard_normal((300, 301))
    serial = weyl.denoise(signal + noise[:, 1:] + 0.6 * noise[:, :-1], rank=20)
    assert serial.noise == "correlated"
