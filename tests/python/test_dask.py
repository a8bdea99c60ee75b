"""A Dask array gives the result of the same numbers in memory, and stays where it is."""

import os
import pickle
import signal as signals

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from noises import levels, rates, sample, signal
from planted import assert_close, noisy, output_of

import weyl
from weyl._dask import filled, workers


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


@pytest.fixture
def here():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def no_copy(monkeypatch):
    monkeypatch.setattr(workers, "COPY_BYTES", 1)


@pytest.fixture
def replies(monkeypatch):
    """The size of everything that comes back from the workers."""
    sizes, compute = [], workers.Workers._compute

    def measured(*arguments):
        reply = compute(*arguments)
        sizes.append(len(pickle.dumps(reply)))
        return reply

    monkeypatch.setattr(workers.Workers, "_compute", measured)
    return sizes


def draw(kind, rows, cols, rank=3, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "poisson":
        return rng.poisson(rates(rng, rows, cols, rank, 20))
    scale = np.outer(levels(rng, rows, 5), levels(rng, cols, 8)) if kind == "unequal" else 1
    return signal(rng, rows, cols, rank) + scale * rng.standard_normal((rows, cols))


def uneven(y, pieces=(5, 1), seed=0):
    rng = np.random.default_rng(seed)
    cuts = (
        np.sort(rng.integers(0, n, count - 1)) for n, count in zip(y.shape, pieces, strict=True)
    )
    sizes = (np.diff([0, *cut, n]).tolist() for cut, n in zip(cuts, y.shape, strict=True))
    return da.from_array(y, tuple(map(tuple, sizes)))


def assert_same(y, chunked=None, **options):
    expected = weyl.denoise(y, **options)
    result = weyl.denoise(uneven(y) if chunked is None else chunked, **options)
    accuracy = 1e-4 if y.dtype == np.float32 else 1e-6
    assert (result.rank, result.noise, result.fit) == (expected.rank, expected.noise, expected.fit)
    assert result.notes == expected.notes
    assert isinstance(result.u, da.Array)
    assert isinstance(result.matrix(), da.Array)
    u, estimate = dask.compute(result.u, result.matrix())
    assert estimate.dtype == u.dtype == expected.u.dtype
    assert_close(estimate, expected.matrix(), accuracy)
    assert_close(u * result.s, expected.u * expected.s, 10 * accuracy)
    for name in ("sigma", "observed", "left_cosines", "right_cosines"):
        pair = (np.nan_to_num(np.array(getattr(r, name), float)) for r in (result, expected))
        assert_close(*pair, 10 * accuracy)
    return result


@pytest.mark.parametrize("kind", ["white", "unequal", "poisson"])
@pytest.mark.parametrize("shape", [(900, 60), (60, 900), (200, 150)])
def test_uneven_chunks_give_the_result_in_memory(here, no_copy, kind, shape):
    y = draw(kind, *shape)
    assert assert_same(y, uneven(y, (12, 1))).noise == kind
    assert_same(
        y.astype(np.float32), uneven(y.astype(np.float32), (3, 4)), center=kind != "poisson"
    )


def test_a_deep_tree_of_chunks(here, no_copy):
    y = draw("unequal", 700, 30)
    assert_same(y, da.from_array(y, (9, -1)))


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "exact"},
        {"solver": "lanczos"},
        {"rank": 6},
        {"rank": 2, "rule": "hard"},
        {"sigma": 1.0, "rule": "svt"},
        {"rule": "optshrink"},
        {"noise": "unequal", "center": True},
        {"col_cov": np.linspace(0.8, 1.2, 60)},
    ],
    ids=str,
)
def test_options_mean_the_same(here, no_copy, options):
    assert_same(draw("white", 600, 60), **options)


@pytest.mark.parametrize("kind", ["white", "unequal", "poisson"])
@pytest.mark.parametrize("constant", [0, 7])
@pytest.mark.parametrize("center", [False, True])
def test_constant_repeated_and_thin_lines(here, no_copy, kind, constant, center):
    y = draw(kind, 700, 64)
    if kind == "poisson":
        y[30:35, 2:] = y[2:, 40:42] = 0
    y[:, 5] = constant
    y[600:640], y[:, 60] = y[100:140], y[:, 11]
    assert_same(y, center=center)
    y[17] = constant
    assert_same(y, center=center)


def test_an_outlier_is_named_without_gathering_u(here, no_copy):
    y = draw("white", 900, 40)
    y[777, 13] += 900
    assert "row 778, column 14" in " ".join(assert_same(y, noise="white").notes)


def test_rough_fits_of_a_large_matrix_take_the_same_route(here, no_copy):
    assert assert_same(draw("unequal", 2400, 400)).noise == "unequal"


def test_a_small_array_is_gathered_for_what_needs_it_whole(here):
    for kind in ("along rows", "covariances"):
        y, _, options, model = sample(kind)
        assert assert_same(y, **options).noise == model
    y = noisy()
    y[3, 4] = np.nan
    assert assert_same(y).missing == 1
    half = noisy(80, 80)
    assert assert_same(half + half.T, uneven(half + half.T, (3, 3))).symmetric
    assert assert_same(noisy(50, 3)).unchanged is not None


def test_a_large_array_is_refused_what_needs_it_whole(here, no_copy):
    y = noisy(400, 20)
    with pytest.raises(ValueError, match="permutations or a bootstrap needs the whole matrix"):
        weyl.cca(uneven(y[:, :10]), y[:, 10:], permutations=9)
    y[3, 4] = np.nan
    assert weyl.denoise(uneven(y)).missing == 1


@pytest.mark.parametrize("kind", ["white", "unequal"])
def test_what_travels_does_not_grow_with_the_rank(here, replies, kind):
    rows, totals = 20000, []
    for rank in (2, 24):
        replies.clear()
        result = weyl.denoise(da.from_array(draw(kind, rows, 100, rank), (5000, -1)))
        assert result.rank == rank
        totals.append(max(replies))
    assert max(totals) < 8 * (
        3 * rows + 4 * 110**2
    )  # Three numbers a row, and a Gram matrix a chunk.
    assert kind != "white" or result.passes == 2


def test_results_are_lazy_and_new_rows_may_have_gaps(here):
    y, calls = draw("white", 800, 40) + 5, []
    counted = uneven(y).map_blocks(lambda chunk: calls.append(1) or chunk, meta=y[:0, :0])
    result, expected = weyl.denoise(counted), weyl.denoise(y)
    calls.clear()
    lazy = result.u, result.matrix(), result.transform(counted), expected.scores(counted)
    assert "rank=4" in repr(result)
    assert result.to_dict()["rank"] == 4
    assert "<svg" in result._repr_svg_()
    assert not calls
    assert_close(lazy[2], expected.matrix())
    assert_close(lazy[3], expected.scores(y))
    y[5], y[6, :30] = np.nan, np.nan
    for new in (uneven(y), y):
        cleaned = np.asarray(result.transform(new))
        assert np.isnan(cleaned[5]).all()
        assert_close(np.delete(cleaned, 5, 0), np.delete(expected.transform(y), 5, 0))
    with pytest.raises(ValueError, match="the model has 40 columns"):
        result.transform(counted[:, 1:])


def test_saving_pickling_and_reporting_compute_u(here, tmp_path):
    y = draw("white", 800, 40)
    expected = weyl.denoise(y).matrix()
    weyl.denoise(uneven(y)).save(tmp_path / "model.npz")
    assert_close(weyl.load(tmp_path / "model.npz").matrix(), expected)
    assert_close(pickle.loads(pickle.dumps(weyl.denoise(uneven(y)))).matrix(), expected)
    weyl.denoise(uneven(y)).report(tmp_path / "page.html")
    assert "Noise by row" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("strength", [1, 1e6])
def test_whitening_and_cca(here, no_copy, strength):
    y = noisy(500, 24) + strength * np.outer(np.sin(range(500)), np.arange(1, 25)) + 40
    white, expected = weyl.whiten(uneven(y, (4, 2))), weyl.whiten(y)
    assert white.solver == expected.solver == ("gram" if strength == 1 else "exact")
    z = white.transform(uneven(y))
    assert isinstance(z, da.Array)
    assert_close(z, expected.transform(y))
    assert_close(white.inverse_transform(z), y)

    a, b, c = y[:, :12], y[:, 12:23], y[:, 23]
    pairs = weyl.cca(uneven(a), uneven(b, seed=1), confounds=c)
    expected = weyl.cca(a, b, confounds=c)
    assert_close(pairs.correlations, expected.correlations)
    lazy = pairs.transform(uneven(a), b, confounds=da.from_array(c, 77))
    for scores, reference in zip(lazy, expected.transform(a, b, confounds=c), strict=True):
        assert isinstance(scores, da.Array)
        assert_close(scores, reference)


def test_resampling_gathers_small_tables(here):
    a, b = np.hsplit(noisy(90, 10), 2)
    a = a.astype(np.float32)
    pairs = weyl.cca(uneven(a), b, permutations=49)
    assert_close(pairs.permutation_p_values, weyl.cca(a, b, permutations=49).permutation_p_values)


def test_bad_arrays_get_a_clear_error(here):
    y = noisy()
    chunked = uneven(y)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        weyl.denoise(chunked[chunked[:, 0] > 0])
    with pytest.raises(ValueError, match="complex"):
        weyl.whiten(chunked * 1j)
    with pytest.raises(ValueError, match="empty"):
        weyl.denoise(chunked[:0])
    with pytest.raises(ValueError, match="120 in X, 119 in Y"):
        weyl.cca(chunked, y[1:])
    with pytest.raises(ValueError, match="its array declares"):
        weyl.denoise(chunked.map_blocks(lambda chunk: chunk[:, 1:], meta=y[:0, :0]))
    with pytest.raises(ZeroDivisionError):
        weyl.denoise(chunked.map_blocks(lambda chunk: 1 // 0, meta=y[:0, :0]))
    y[100, 7] = np.inf
    with pytest.raises(ValueError, match="infinity at row 101, column 8"):
        weyl.denoise(uneven(y))
    with pytest.raises(ValueError, match="chunk that begins at row 91: infinity at row 11,"):
        weyl.denoise(noisy()).transform(da.from_array(y, (30, -1))).compute()


def test_dask_is_optional():
    code = "weyl.denoise(noisy()).transform(noisy()); print('dask' in sys.modules)"
    assert output_of(code) == "False"


@pytest.mark.parametrize("kind", ["white", "unequal", "poisson"])
def test_worker_processes_give_the_result_in_memory(client, no_copy, kind):
    assert assert_same(draw(kind, 3000, 50)).noise == kind


def test_worker_processes_whiten_and_correlate(client):
    y = noisy(2000, 20)
    z = weyl.whiten(uneven(y)).transform(uneven(y)).compute()
    assert_close(np.cov(z.T), np.eye(20))
    pairs = weyl.cca(uneven(y[:, :9]), uneven(y[:, 9:]))
    assert_close(pairs.correlations, weyl.cca(y[:, :9], y[:, 9:]).correlations)


def test_a_worker_may_die_in_the_middle(client, monkeypatch):
    y, compute, killed = draw("unequal", 3000, 50), workers.Workers._compute, []

    def compute_and_kill(self, *arguments):
        reply = compute(self, *arguments)
        if not killed:
            holder = client.who_has()[self._chunk(0)][0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signals.SIGKILL)
        return reply

    monkeypatch.setattr(workers.Workers, "_compute", compute_and_kill)
    assert_same(y)
    assert killed


def test_a_persisted_array_may_fill_the_cluster(client, monkeypatch):
    monkeypatch.setattr(workers, "CLUSTER_SHARE", 0)
    y = draw("white", 900, 30)
    parts = [da.from_delayed(dask.delayed(np.copy)(p), p.shape, float) for p in np.vsplit(y, 3)]
    for held in (da.concatenate(parts).persist(), da.from_array(y, (300, -1)).persist()):
        assert_same(y, held)
        assert_same(y.T + 1, held.T + 1)


def test_frames_beside_a_dask_array_are_matched_by_label(here):
    y = noisy(200, 12)
    b = pd.DataFrame(y[:, 5:10]).add_prefix("b").add_prefix("row", axis=0)
    c = pd.DataFrame(y[:, 10:], b.index).add_prefix("c")[::-1]
    pairs, expected = (weyl.cca(a, b, confounds=c) for a in (uneven(y[:, :5]), y[:, :5]))
    assert_close(pairs.correlations, expected.correlations)
    assert (pairs.y_names, pairs.confound_names) == (list(b), list(c))


def test_query_planning(monkeypatch):
    monkeypatch.setenv("DASK_ARRAY__QUERY_PLANNING", "True")
    printed = output_of("""
        import dask.array as da
        y = noisy(400, 60)
        lazy = da.from_array(y, (150, 25))
        result = weyl.denoise(lazy)
        assert_close(result.matrix().compute(), weyl.denoise(y).matrix())
        assert_close(result.transform(lazy).compute(), weyl.denoise(y).matrix())
        assert_close(weyl.whiten(lazy).matrix, weyl.whiten(y).matrix)
        pairs = weyl.cca(lazy[:, :5], lazy[:, 5:9])
        assert_close(pairs.correlations, weyl.cca(y[:, :5], y[:, 5:9]).correlations)
        print(result.rank)
    """)
    assert printed == "3"


@pytest.mark.parametrize("wide", [False, True])
def test_fill_is_lazy_and_needs_only_a_sample_of_a_large_array(here, monkeypatch, wide):
    rng = np.random.default_rng(5)
    truth = rng.standard_normal((3000, 3)) @ rng.standard_normal((3, 30))
    y = truth + 0.3 * rng.standard_normal(truth.shape)
    y[rng.random(y.shape) < 0.2] = y[7] = y[:, 4] = y[:-20, 9] = np.nan
    y, truth = (y.T, truth.T) if wide else (y, truth)
    expected, chunked = weyl.fill(y), da.from_array(y, 700)
    assert_close(
        np.nan_to_num(weyl.fill(chunked).matrix().compute()), np.nan_to_num(expected.matrix())
    )
    monkeypatch.setattr(workers, "COPY_BYTES", 0)
    monkeypatch.setattr(filled, "SAMPLE_ENTRIES", 9000)
    result = weyl.fill(chunked)
    found, errors = dask.compute(result.matrix(), result.standard_errors())
    for name in ("rows", "cols", "missing", "unfilled"):
        assert getattr(result, name) == getattr(expected, name)
    assert np.array_equal(found[~np.isnan(y)], y[~np.isnan(y)])
    assert np.array_equal(errors > 0, np.isnan(y) & ~np.isnan(expected.matrix()))
    assert np.nansum((found - truth) ** 2) < 1.1 * np.nansum((expected.matrix() - truth) ** 2)
    if not wide:
        assert_close(pickle.loads(pickle.dumps(result)).transform(y[:5])[:, :4], found[:5, :4])
