import numpy as np
import pytest
import scipy.sparse
from hypothesis import example, given, settings
from hypothesis import strategies as st
from planted import assert_close, noisy, output_of

import weyl

FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr"]


def thinned(rows=300, cols=100, share=0.3, seed=0):
    """Signs in three groups of rows, plus noise, with most entries set to zero."""
    rng = np.random.default_rng(seed)
    signal = rng.choice([-2.0, 2.0], (3, cols))[np.arange(rows) % 3]
    return (signal + rng.standard_normal((rows, cols))) * (rng.random((rows, cols)) < share)


def assert_same_result(sparse, dense, tolerance=1e-6, **options):
    found, expected = weyl.denoise(sparse, **options), weyl.denoise(dense, **options)
    assert (found.rank, found.noise, found.fit) == (expected.rank, expected.noise, expected.fit)
    assert found.u.dtype == expected.u.dtype
    assert_close(found.matrix(), expected.matrix(), tolerance)
    assert found.sigma == pytest.approx(expected.sigma, rel=100 * tolerance, nan_ok=True)
    return found


@pytest.mark.parametrize("layout", FORMATS)
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_every_format_gives_the_dense_result(layout, kind):
    y = thinned()
    assert assert_same_result(kind(y).asformat(layout), y).rank == 3


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    shape=st.tuples(st.integers(40, 300), st.integers(40, 300)),
    share=st.sampled_from([0.05, 0.3, 0.45, 1]),
    layout=st.sampled_from(["csr", "csc"]),
    dtype=st.sampled_from([np.float64, np.float32, np.int16]),
    center=st.booleans(),
    solver=st.sampled_from(["auto", "gram", "exact"]),
)
# At this size the rough fits run Lanczos.
@example(shape=(257, 290), share=0.05, layout="csr", dtype=np.float64, center=False, solver="auto")
def test_options_mean_the_same_as_for_a_dense_matrix(shape, share, layout, dtype, center, solver):
    y = thinned(*shape, share).astype(dtype)
    sparse = scipy.sparse.csr_array(y).asformat(layout)
    tolerance = 1e-4 if dtype == np.float32 else 1e-6
    assert_same_result(sparse, y, tolerance, center=center, solver=solver)


@pytest.mark.parametrize("center", [False, True])
def test_long_columns_give_their_gram_matrix_in_one_pass(center):
    y = scipy.sparse.random_array((50021, 40), density=0.05, rng=0, format="csc")
    result = weyl.denoise(y, rank=3, rule="hard", noise="white", solver="gram", center=center)
    dense = y.toarray()
    dense -= center * dense.mean(0)
    expected = np.linalg.svd(dense, compute_uv=False)[:3]
    assert_close(np.linalg.norm(dense @ result.vt.T, axis=0), expected, 1e-12)
    by_rows = weyl.denoise(y.tocsr(), rank=3, rule="hard", noise="white", center=center)
    assert result.passes <= by_rows.passes


def test_untidy_arrays_are_read_and_left_alone():
    y = thinned()
    tidy = scipy.sparse.csr_array(y[:, ::-1])
    indices = np.repeat(99 - tidy.indices.astype(np.int64), 2)
    values = np.repeat(tidy.data / 2, 2)
    untidy = scipy.sparse.csr_array((values.copy(), indices.copy(), 2 * tidy.indptr), y.shape)
    assert_same_result(untidy, y)
    assert np.array_equal(untidy.indices, indices)
    assert np.array_equal(untidy.data, values)


def test_special_matrices_match_dense_ones():
    y = thinned(100, 100)
    with_lines = y.copy()
    with_lines[3], with_lines[:, 5], with_lines[:, 9], with_lines[7] = 0, 4, y[:, 10], y[8]
    for dense in (np.zeros((30, 20)), np.triu(y) + np.triu(y, 1).T, with_lines, y * 1e200):
        assert weyl.denoise(scipy.sparse.csc_array(dense)).rank == weyl.denoise(dense).rank
    assert_same_result(scipy.sparse.csr_array(with_lines), with_lines, center=True)


def test_gaps_are_filled_in_a_small_matrix():
    y = thinned()
    y[5, 7] = np.nan
    assert assert_same_result(scipy.sparse.csr_array(y), y).missing == 1


@pytest.mark.parametrize(("inside", "rank", "fit"), [(0.06, 2, "good"), (0.01, None, "poor")])
def test_a_large_graph_is_symmetric(inside, rank, fit):
    n, rng = 4200, np.random.default_rng(0)
    blocks = [scipy.sparse.random_array((n // 2, n // 2), density=inside, rng=rng) for _ in "ab"]
    links = scipy.sparse.block_diag(blocks) + scipy.sparse.random_array(
        (n, n), density=inside / 4, rng=rng
    )
    upper = scipy.sparse.triu(links > 0, 1)
    result = weyl.denoise(upper + upper.T, rank=None if rank else 2)
    assert (result.symmetric, result.fit) == (True, fit)
    assert rank in (None, result.rank)
    assert not weyl.denoise(upper, rank=2, noise="white").symmetric


def test_counts_and_unequal_noise_match_dense_ones():
    rng = np.random.default_rng(0)
    rates = rng.gamma(1, 0.3, (600, 3)) @ rng.gamma(0.5, 0.6, (3, 200))
    counts = rng.poisson(rates)
    for noise in ("auto", "poisson"):
        found = assert_same_result(scipy.sparse.csr_array(counts), counts, noise=noise)
        assert found.noise == "poisson"
    y = thinned(600, 200) * np.geomspace(1, 30, 200)
    assert assert_same_result(scipy.sparse.csc_array(y), y).noise == "unequal"
    with pytest.raises(ValueError, match="negative count"):
        weyl.denoise(scipy.sparse.csr_array(y), noise="poisson")


@pytest.mark.parametrize("spread", [1, 1.5, 30])
def test_a_large_matrix_with_uneven_lines_gets_its_rank(spread):
    rng = np.random.default_rng(0)
    y = scipy.sparse.random_array(
        (8000, 600), density=0.1, rng=rng, data_sampler=rng.standard_normal
    )
    left, right = (scipy.sparse.random_array((n, 4), density=0.1, rng=rng) for n in y.shape)
    result = weyl.denoise(y * np.geomspace(1, spread, 600) + 4 * spread * left @ right.T)
    assert (result.rank, result.noise, result.fit) == (4, "sparse", "good")


@pytest.mark.parametrize(
    ("part", "place", "value", "words"),
    [
        ("indices", 0, 100, "from 0 to 99"),
        ("indptr", 5, 0, "never fall"),
        ("indptr", -1, 10**6, "indptr"),
        ("data", 0, np.inf, "infinity at row 1"),
    ],
)
def test_bad_arrays_are_refused(part, place, value, words):
    y = scipy.sparse.csr_array(thinned())
    getattr(y, part)[place] = value
    with pytest.raises(ValueError, match=words):
        weyl.denoise(y)


def test_complex_and_one_dimensional_arrays_are_refused():
    with pytest.raises(ValueError, match="complex"):
        weyl.denoise(scipy.sparse.csr_array(thinned() * 1j))
    with pytest.raises(ValueError, match="2-D"):
        weyl.denoise(scipy.sparse.coo_array(np.ones(9)))


def test_other_functions_make_it_dense_if_it_fits():
    y = noisy()
    sparse = scipy.sparse.csr_array(y)
    assert_close(weyl.whiten(sparse).matrix, weyl.whiten(y).matrix)
    assert_close(weyl.denoise(y).transform(sparse), weyl.denoise(y).transform(y))
    with pytest.raises(MemoryError, match="only denoise keeps a matrix sparse"):
        weyl.whiten(scipy.sparse.coo_array((10**8, 10**8)))


def test_a_matrix_too_large_to_be_dense_is_denoised_and_drawn(tmp_path):
    code = f"""
        import scipy.sparse
        rng = np.random.default_rng(0)
        rows, cols = np.repeat(np.arange(40_000), 25), rng.integers(20_000, size=1_000_000)
        y = scipy.sparse.coo_array((rng.choice([-1.0, 1.0], rows.size), (rows, cols))).tocsr()
        left, right = (scipy.sparse.random_array((n, 2), density=300 / n, rng=rng) for n in y.shape)
        y = y + left @ right.T
        result = weyl.denoise(y, center=True)
        result.report({str(tmp_path / "page.html")!r})
        status = open("/proc/self/status").read()
        print(result.rank, int(status.split("VmHWM:")[1].split()[0]) < 600_000)
    """
    assert output_of(code) == "2 True"
    assert "not at hand" not in (tmp_path / "page.html").read_text()
