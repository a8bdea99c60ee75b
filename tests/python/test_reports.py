import gc
import locale
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from pages import cells, charts, fields, heights, page_of, parsed, words
from planted import noisy, noisy_stack

import weyl

MARKUP = '<b>&"</svg>'


def assert_shows(chart, matrix):
    shown, low, high = cells(chart)
    np.testing.assert_allclose(shown, np.clip(matrix, low, high), atol=(high - low) / 200)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape", [(120, 60), (50, 90), (600, 400)])
def test_the_spectrum_is_that_of_the_input(tmp_path, shape, center):
    y = noisy(*shape) + 3 * center
    result = weyl.denoise(y, center=center)
    truth = np.linalg.svd(y - center * y.mean(0), compute_uv=False)
    page = page_of(result, tmp_path)
    assert "Rank 3" in words(page.find(".//p[@class='verdict']"))
    values = charts(page)["Singular values: rank 3"]
    drawn = np.r_[heights(values, "dots blue"), heights(values, "dots grey")]
    np.testing.assert_allclose(drawn, truth[:33], rtol=0.01)
    np.testing.assert_allclose(heights(values, "rule orange"), result.threshold, rtol=0.01)
    np.testing.assert_allclose(heights(values, "ranges"), result.bounds.signal_high, rtol=0.01)

    histogram = charts(page)["Removed values against the noise law"]
    bars = heights(histogram, "bars")
    assert np.round(bars).sum() == min(shape[0] - center, shape[1]) - 3
    assert heights(histogram, "line").max() == pytest.approx(np.sort(bars)[-2], rel=0.25)


def test_heat_maps_hold_the_input_the_estimate_and_their_difference(tmp_path):
    y = noisy()
    result = weyl.denoise(y)
    maps = charts(page_of(result, tmp_path))
    assert_shows(maps["Input"], y)
    assert_shows(maps["Estimate"], result.matrix())
    assert_shows(maps["Residual"], y - result.matrix())
    levels = np.sqrt(np.mean((y - result.matrix()) ** 2, axis=0))
    np.testing.assert_allclose(heights(maps["Noise by column"], "dots"), levels, rtol=0.01)
    second = heights(maps["Component 2 over the columns"], "line")
    np.testing.assert_allclose(second, result.vt[1], atol=0.002)


def test_a_large_matrix_is_sampled_evenly(tmp_path):
    y = noisy(768, 40)
    page = page_of(weyl.denoise(y), tmp_path)
    assert "256 of 768 rows" in words(page)
    assert_shows(charts(page)["Input"], y[1::3])


def test_a_long_component_keeps_its_spike(tmp_path):
    y = noisy(50_000, 12, rank=1)
    y[31_234] = 40 * y[np.abs(y).sum(1).argmax()]
    result = weyl.denoise(y, rank=1)
    line = heights(charts(page_of(result, tmp_path))["Component 1 over the rows"], "dots")
    assert len(line) <= 1500
    assert np.abs(line).max() == pytest.approx(np.abs(result.u).max(), rel=0.01)


def test_scores_are_coloured_by_their_labels(tmp_path):
    frame = pd.DataFrame(noisy()).rename(index="s{}".format).assign(kind=[MARKUP, "b", "b"] * 40)
    result = weyl.denoise(frame, center=True)
    scores = result.scores()["component_2"]
    for color in ("kind", frame["kind"][::-1], [f"{k}_{i}" for i, k in enumerate(frame["kind"])]):
        result.report(tmp_path / "r.html", color=color)
        chart = charts(parsed((tmp_path / "r.html").read_text()))["Scores of components 1 and 2"]
        assert MARKUP in words(chart)
        np.testing.assert_allclose(heights(chart, "dots blue"), scores[::3], atol=0.05)
    result.report(tmp_path / "r.html", color=np.r_[np.arange(119), np.nan])
    chart = charts(parsed((tmp_path / "r.html").read_text()))["Scores of components 1 and 2"]
    assert "0 to 23" in words(chart)
    np.testing.assert_allclose(heights(chart, "dots shade1"), scores[:24], atol=0.05)
    for color, cause in (([1, 2], "one for each of 120 rows"), ("absent", "no such column")):
        with pytest.raises(ValueError, match=cause):
            result.report(tmp_path / "r.html", color=color)


def test_shares_named_loadings_and_distances(tmp_path):
    frame = pd.DataFrame(noisy()).add_prefix("gene")
    frame.iloc[7] += 0.4 * np.random.default_rng(1).standard_normal(60)
    result = weyl.denoise(frame)
    page = page_of(result, tmp_path)
    figures, found = charts(page), result.diagnose(frame)
    shares = heights(figures["Shares of the variance"], "bars")
    np.testing.assert_allclose(shares, 100 * result.explained_variance_ratio, atol=0.1)
    largest = result.loadings()["component_1"].abs().nlargest(10).index
    assert " ".join(largest) in words(figures["Component 1 over the columns"])
    outside = found.q[(found.q_p_values < 0.05) | (found.t2_p_values < 0.05)]
    np.testing.assert_allclose(heights(figures["T2 against Q"], "dots orange"), outside, atol=0.2)
    assert f"largest Q in row {found.q.argmax() + 1}." in words(page)
    before = heights(figures["One row before and after"], "dots grey")
    assert np.abs(frame - before).max(axis=1).min() < 0.02
    for title in ("Component 1 over the rows", "Noise by row"):
        assert not [p for p in figures[title].iter("path") if p.get("class").startswith("line")]


@pytest.mark.parametrize("axes", [0, (1, 2)])
def test_a_cube_has_maps_that_keep_its_mask(tmp_path, axes):
    cube = noisy(40, 180).reshape(40, 12, 15)
    cube[:, :3, :4] = np.nan
    result = weyl.denoise(cube, sample_axes=axes)
    shown = cells(
        charts(page_of(result, tmp_path))[f"Component 1 over the {'rows' if axes else 'columns'}"]
    )[0]
    truth = (result.scores() / result.s if axes else result.loadings())[..., 0]
    assert np.array_equal(np.isnan(shown), np.isnan(cube[0]))
    assert np.corrcoef(shown[3:].ravel(), truth[3:].ravel())[0, 1] > 0.98


def test_a_poor_fit_offers_no_rank(tmp_path):
    rng = np.random.default_rng(0)
    u, v = (np.linalg.qr(rng.standard_normal((side, 60)))[0] for side in (200, 60))
    result = weyl.denoise(u * 0.85 ** np.arange(60) @ v.T, noise="white")
    assert result.fit == "poor"
    page = page_of(result, tmp_path)
    assert "rank" not in fields(page)
    assert fields(page)["fit"] == "poor"
    assert f"rank {result.rank}" not in words(page).lower()
    assert "poor fit" in words(parsed(result._repr_svg_()))


def test_a_stack_counts_its_ranks(tmp_path):
    stack = noisy_stack()
    result = weyl.denoise(stack)
    figures = charts(page_of(result, tmp_path))
    counts = np.bincount(result.rank[result.fit == "good"])
    np.testing.assert_allclose(heights(figures["Ranks found"], "bars"), counts, atol=0.05)
    assert_shows(figures["Input"], stack[0])
    assert "Ranks found" in charts(page_of(pickle.loads(pickle.dumps(result)), tmp_path))


def test_the_plot_and_the_notebook_show_the_pages_main_figure(tmp_path):
    result = weyl.denoise(noisy())
    result.plot(tmp_path / "p.svg")
    assert (tmp_path / "p.svg").read_text() == result._repr_svg_()
    plot, first = parsed(result._repr_svg_()), page_of(result, tmp_path).find(".//svg")
    assert [p.attrib for p in plot.iter("path")] == [p.attrib for p in first.iter("path")]


def test_labels_stay_text(tmp_path):
    frame = pd.DataFrame(noisy(40, 9)).rename(index=lambda i: f"<i>{i}").add_prefix(MARKUP)
    frame["<script>"] = "text"
    frame["<u>"] = 0.0
    text = words(page_of(weyl.denoise(frame), tmp_path))
    assert f"{MARKUP}3" in text
    assert "<i>0" in text
    assert "numbers: <script>" in text
    assert "(<u>)" in text


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(exclude_categories=["Cs"])), min_size=9, max_size=9))
def test_any_labels_give_a_sound_page(tmp_path_factory, names):
    frame = pd.DataFrame(noisy(27, 9, rank=1), names * 3, names)
    assert "Residual" in charts(page_of(weyl.denoise(frame), tmp_path_factory.getbasetemp()))


def test_the_largest_page_is_under_two_megabytes(tmp_path):
    y = noisy(3000, 300, rank=40)
    y[:, 0] = 0
    frame = pd.DataFrame(y).add_prefix('"' * 10_000).rename(index=lambda i: '"' * 300 + str(i))
    assert "Residual" in charts(page_of(weyl.denoise(frame), tmp_path))


def test_a_loaded_model_draws_what_it_can_and_takes_the_input(tmp_path):
    frame = pd.DataFrame(noisy()).add_prefix("band")
    result = weyl.denoise(frame)
    result.save(tmp_path / "m.npz")
    model = weyl.load(tmp_path / "m.npz")
    bare = page_of(model, tmp_path)
    assert "Input" not in charts(bare)
    assert "band0" in words(charts(bare)["Estimate"])
    assert words(page_of(model, tmp_path, frame)) == words(page_of(result, tmp_path))
    with pytest.raises(ValueError, match="the one that it was computed from"):
        model.report(tmp_path / "r.html", frame.iloc[:, 1:])


def test_an_overwritten_input_is_not_shown_as_the_input(tmp_path):
    y = noisy()
    result = weyl.denoise(y)
    y[:] = result.matrix()
    assert "Input" not in charts(page_of(result, tmp_path))


def test_a_result_does_not_keep_a_large_input_alive(tmp_path):
    y = noisy(20_000, 30)
    result, alive = weyl.denoise(y), weakref.ref(y)
    assert "Input" in charts(page_of(result, tmp_path))
    del y
    gc.collect()
    assert alive() is None
    assert "not at hand" in words(page_of(result, tmp_path))


def test_a_locale_with_decimal_commas_changes_nothing():
    result = weyl.denoise(noisy())
    expected, before = result._repr_svg_(), locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    try:
        assert result._repr_svg_() == expected
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)


def test_whitening_shows_the_correlations_before_and_after(tmp_path):
    x = noisy(200, 8) + 5
    result = weyl.whiten(x)
    figures = charts(page_of(result, tmp_path))
    assert_shows(figures["Correlations of the input"], np.corrcoef(x.T))
    assert_shows(figures["Correlations of the output"], np.eye(8))
    assert_shows(figures["The whitening matrix"], result.matrix)


def test_cca_shows_matched_rows_and_named_loadings(tmp_path):
    frame = pd.DataFrame(noisy(80, 7, rank=2)).add_prefix("<v>").add_prefix("s", axis=0)
    x, y = frame.iloc[:, :4], frame.iloc[:, 4:]
    result = weyl.cca(x, y[::-1])
    page = page_of(result, tmp_path)
    drawn = heights(charts(page)["Canonical correlations"], "dots")
    np.testing.assert_allclose(drawn, result.correlations, atol=0.002)
    scores = heights(charts(page)["Scores of the first pair"], "dots")
    np.testing.assert_allclose(scores, (y - y.mean()) @ result.y_weights[:, 0], atol=0.01)
    loaded = page_of(pickle.loads(pickle.dumps(result)), tmp_path)
    assert "<v>6" in words(charts(loaded)["Pair 1 in Y"])
    assert "<v>6" in [cell.text for cell in loaded.iter("th")]


def test_the_spectrum_of_a_symmetric_matrix_has_components_at_both_ends(tmp_path):
    noise = np.random.default_rng(0).standard_normal((70, 70))
    waves = np.cos(np.outer(np.arange(70), [0.3, 0.7]))
    y = (noise + noise.T) / 2**0.5 + waves * [2, -1.5] @ waves.T
    truth = np.linalg.eigvalsh(y)[::-1]
    page = page_of(weyl.spectrum(y), tmp_path)
    np.testing.assert_allclose(
        heights(charts(page)["Eigenvalues"], "dots grey"), truth[1:-1], atol=0.1
    )
    assert np.round(heights(charts(page)["The bulk against the noise law"], "bars")).sum() == 68
    assert "semicircle" in words(page.find(".//p[@class='verdict']"))


def test_shifts_and_angles_are_those_of_the_matrices(tmp_path):
    a, b = noisy(40, 20), noisy(40, 20, sigma=0.6)
    shifts = np.linalg.svd(b, compute_uv=False) - np.linalg.svd(a, compute_uv=False)
    chart = charts(page_of(weyl.compare(a, b, rank=3), tmp_path))["How far each value moved"]
    np.testing.assert_allclose(heights(chart, "dots"), shifts, atol=0.02)
    chart = charts(page_of(weyl.angles([[1], [0]], [[1], [1]]), tmp_path))["Principal angles"]
    np.testing.assert_allclose(heights(chart, "dots"), 45, atol=0.1)


@pytest.mark.parametrize("solver", ["gram", "lanczos"])
def test_unequal_noise_is_shown_whitened_and_with_its_levels(tmp_path, solver):
    levels = np.geomspace(1, 20, 100)
    y = noisy(250, 100) * levels
    result = weyl.denoise(y, solver=solver)
    assert result.noise == "unequal"
    figures = charts(page_of(result, tmp_path))
    white = y * result.sigma**2 / np.outer(result.row_noise, result.col_noise)
    removed = heights(figures["Singular values: rank 3"], "dots grey")
    np.testing.assert_allclose(removed, np.linalg.svd(white, compute_uv=False)[3:33], rtol=0.02)
    drawn = heights(figures["Noise by column"], "line")
    np.testing.assert_allclose(drawn, 0.5 * levels, rtol=0.25)
    residual = cells(figures["Residual over its noise level"])[0]
    np.testing.assert_allclose(residual.std(0), 1, atol=0.25)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("shape", [(250, 100), (100, 250)])
def test_the_removed_values_come_from_the_results_own_mean_and_levels(tmp_path, shape, scale):
    y = (noisy(*shape) * np.geomspace(1, 20, shape[1]) + 30) * scale
    result = weyl.denoise(y, solver="lanczos", noise="unequal", center=True)
    levels = np.outer(result.row_noise / result.sigma, result.col_noise / result.sigma)
    truth = np.linalg.svd((y - result.mean) / levels, compute_uv=False)
    removed = heights(next(iter(charts(page_of(result, tmp_path)).values())), "dots grey")
    np.testing.assert_allclose(removed, truth[result.rank : result.rank + 30], rtol=0.02)


def test_missing_values_are_grey_in_the_input_and_filled_in_the_estimate(tmp_path):
    y = noisy()
    y[::7, ::5] = np.nan
    figures = charts(page_of(weyl.denoise(y), tmp_path))
    assert np.array_equal(np.isnan(cells(figures["Input"])[0]), np.isnan(y))
    assert np.isfinite(cells(figures["Estimate"])[0]).all()
    assert np.isfinite(heights(figures["Noise by column"], "dots")).sum() == 60


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_sparse_matrix_has_the_figures_of_its_dense_copy(tmp_path, layout):
    y = noisy(400, 300) * (np.random.default_rng(0).random((400, 300)) < 0.3)
    sparse = scipy.sparse.coo_array(y).asformat(layout)
    result = weyl.denoise(sparse, noise="white", solver="lanczos")
    figures = charts(page_of(result, tmp_path))
    dense = charts(page_of(result, tmp_path, y))
    assert np.array_equal(cells(figures["Input"])[0], cells(dense["Input"])[0])
    removed = heights(next(iter(figures.values())), "dots grey")
    truth = np.linalg.svd(y, compute_uv=False)
    np.testing.assert_allclose(removed, truth[result.rank : result.rank + 30], rtol=0.01)


def test_constant_rows_do_not_dilute_the_noise_of_the_columns(tmp_path):
    y = np.r_[noisy(), np.zeros((200, 60))]
    chart = charts(page_of(weyl.denoise(y), tmp_path))["Noise by column"]
    assert heights(chart, "dots").mean() == pytest.approx(0.5, rel=0.1)
