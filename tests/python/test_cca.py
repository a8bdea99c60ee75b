import pickle
import re

import numpy as np
import pandas as pd
import pytest
from correlated import near, real_table, units, views
from hypothesis import given
from hypothesis import strategies as st
from planted import ROOT
from sklearn.utils.estimator_checks import parametrize_with_checks

import weyl
from weyl.sklearn import CCA, FitWarning


def assert_matched(x, y, rho, tolerance=1e-10, score_tolerance=1e-8):
    for first, second in ((x, y), (y, x)):
        result = weyl.cca(first, second)
        near(result.correlations, rho, tolerance)
        assert result.correlations[0] <= 1
        identity, pairs = np.eye(len(rho)), np.diag(rho)
        scores = np.hstack(result.transform(first, second))
        near(np.cov(scores.T), np.block([[identity, pairs], [pairs, identity]]), score_tolerance)


@given(st.integers(1, 40), st.integers(0, 9), st.integers(0, 99))
def test_planted_correlations_are_found(count, extra, seed):
    rng = np.random.default_rng(seed)
    rho = np.sort(rng.uniform(0, 1, count) * (rng.uniform(size=count) > 0.02))[::-1]
    x, y = views(rng, rho, y_cols=count + extra, rows=150)
    assert_matched(np.asfortranarray(x) if seed % 2 else x, y + 7, rho)


@pytest.mark.parametrize("seed", range(10))
def test_hard_tables(seed):
    rng = np.random.default_rng(seed)
    rho = np.array([0.9, 0.6, 0.3]) + rng.uniform(-0.05, 0.05, 3)
    x, y = views(rng, rho)
    assert_matched(np.c_[x, x[:, 0] + x[:, 1]], y, rho)
    assert_matched(x * units(rng, 3), y * units(rng, 5), rho)
    assert_matched(x * [1e200, 1, 1e-200], y, rho)
    assert_matched(np.c_[x, np.full(500, rng.uniform(0.1, 1000))], y, rho)
    assert_matched(*views(rng, rho, condition=1e8), rho, 1e-6, 1e-6)
    assert_matched(x.astype(np.float32), y.astype(np.float32), rho, 1e-5, 1e-5)
    for special, tolerance in (([1, 1 - 1e-12, rho[1]], 2e-14), ([rho[1]] * 3 + [0.3], 1e-10)):
        assert_matched(*views(rng, special), special, tolerance)


@given(st.integers(1, 20), st.integers(0, 5), st.integers(0, 99))
def test_dependent_columns_add_no_rank_and_near_ones_do(count, digits, seed):
    rng = np.random.default_rng(seed)
    rho = np.linspace(0.9, 0.1, 8)
    x, y = views(rng, rho, condition=10 ** (digits / 2), y_cols=9)
    more = rng.permutation(np.c_[x, x @ rng.integers(-2, 3, (8, count))], axis=1)
    assert_matched(more, np.c_[y[:, 0] - y[:, 1], y], rho, 1e-9)
    more[:, 0] += 1e-10 * np.abs(more).max() * rng.standard_normal(500)
    rank = np.linalg.matrix_rank(more - more.mean(0))
    assert weyl.cca(more, y).x_rank == weyl.whiten(more).rank == rank


def test_loadings_signs_and_units():
    rng = np.random.default_rng(0)
    x, y = views(rng, [0.8, 0.5, 0.2])
    result = weyl.cca(x, y, components=2)
    for table, scores, loadings in zip(
        (x, y), result.transform(x, y), (result.x_loadings, result.y_loadings), strict=True
    ):
        near(loadings, np.corrcoef(table.T, scores.T)[:-2, -2:], 1e-12)
    assert (result.x_loadings.max(0) == np.abs(result.x_loadings).max(0)).all()
    near(result.p_values, weyl.cca(x, y).p_values[:2], 0)
    scale = units(rng, 3)
    for ridge in (0, 0.3):
        plain, scaled = weyl.cca(x, y, ridge=ridge), weyl.cca(x * scale, y, ridge=ridge)
        near(scaled.x_weights * scale[:, None], plain.x_weights, 1e-10)


def test_linnerud_as_sas_prints_it():
    result = weyl.cca(real_table("linnerud_physiological.csv"), real_table("linnerud_exercise.csv"))
    near(result.correlations, [0.795608154419992, 0.200556041107123, 0.0725702862103672], 1e-14)
    near(result.wilks, [0.35039053, 0.95472266, 0.99473355], 0.5e-8)
    near(result.f_values, [2.0482335, 0.17578229, 0.08470926], 0.5e-7)
    near([result.df1, result.df2], [[9, 4, 1], [34.22293, 30, 16]], 0.5e-5)
    near(result.p_values, [0.063530938, 0.94912025, 0.77475327], 0.5e-8)
    near([result.pillai, result.hotelling], [0.67848151, 1.77194146], 0.5e-8)
    near(result.roy, 1.72473874, 1e-8)


def test_frets_and_tecator():
    result = weyl.cca(real_table("frets_first_son.csv"), real_table("frets_second_son.csv"))
    near(result.correlations, [0.788507916294635, 0.0537397044242773], 1e-14)
    near(result.wilks, [0.3771628814, 0.9971120442], 0.5e-10)
    np.testing.assert_allclose(result.p_values, [0.00032564578, 0.80305501], rtol=2e-8)
    spectra, contents = real_table("tecator_spectra.csv"), real_table("tecator_contents.csv")
    result = weyl.cca(spectra, contents)
    assert result.solver == "exact"
    near(result.correlations, [0.99759921, 0.98333696, 0.97450785], 0.5e-8)
    wide = weyl.cca(spectra[:40], contents[:40])  # Some of these rows repeat.
    assert wide.ridge > 0
    assert wide.held_out_correlations[0] > 0.8


def test_the_tests_of_known_correlations():
    """R's LifeCycleSavings has these correlations, and p-values from 40-digit arithmetic."""
    rng = np.random.default_rng(0)
    result = weyl.cca(*views(rng, [0.824796611247416, 0.365276151485138], y_cols=3, rows=50))
    np.testing.assert_allclose(result.p_values, [7.3003483e-11, 0.037112685], rtol=2e-8)
    result = weyl.cca(*views(rng, [0.6, 0.3], y_cols=3, rows=50))
    overall = [result.pillai_p_value, result.hotelling_p_value, result.roy_p_value]
    near(overall, [0.000534, 0.000254, 0.004143], 0.5e-6)


@pytest.mark.parametrize("confound_cols", [0, 3])
def test_unrelated_tables_are_rejected_one_time_in_twenty(confound_cols):
    rng = np.random.default_rng(confound_cols)
    p_values = []
    for seed in range(2000):
        z = rng.standard_normal((60, confound_cols))
        x, y = (rng.standard_normal((60, k)) + z.sum(1, keepdims=True) for k in (3, 5))
        r = weyl.cca(x, y, confounds=z if z.size else None, permutations=39, seed=seed, threads=1)
        overall = [r.pillai_p_value, r.hotelling_p_value, r.roy_p_value]
        p_values.append([r.p_values[0], r.permutation_p_values[0], *overall])
    rates = np.mean(np.array(p_values) <= 0.05, axis=0)
    print("rejection rates", rates)
    near(rates, 0.05, 0.02)


@pytest.mark.parametrize("swap", [False, True])
def test_every_step_of_the_permutation_test_agrees_with_svds(swap):
    rng = np.random.default_rng(1)
    x, y = views(rng, [0.55, 0.4, 0.2], rows=40)[:: -1 if swap else 1]
    qx, qy = np.linalg.qr(x)[0], np.linalg.qr(y)[0]
    u, _, vt = np.linalg.svd(qx.T @ qy)
    orders = np.vstack([np.arange(40), rng.permuted(np.tile(np.arange(40), (8000, 1)), axis=1)])
    products = (qx @ u)[orders].transpose(0, 2, 1) @ (qy @ vt.T)
    steps = [np.linalg.svd(products[:, k:, k:], compute_uv=False) for k in range(3)]
    statistics = np.array([-np.log1p(-(c**2)).sum(1) for c in steps])
    expected = np.maximum.accumulate((statistics >= statistics[:, :1]).mean(1))
    near(weyl.cca(x, y, permutations=8000).permutation_p_values, expected, 0.025)


def test_confounds_are_regressed_out():
    rng = np.random.default_rng(2)
    z = rng.standard_normal((80, 2)) + 4
    x, y = (rng.standard_normal((80, k)) + z @ rng.standard_normal((2, k)) for k in (3, 4))
    design = np.c_[np.ones(80), z]
    left = [table - design @ np.linalg.lstsq(design, table)[0] for table in (x, y)]
    expected = weyl.cca(*left)
    x, z = np.c_[x, z[:, 0]], np.c_[z, z.sum(1), np.ones(80)]  # None of these adds a direction.
    result = weyl.cca(x, y, confounds=z)
    near(result.correlations, expected.correlations, 1e-12)
    near(result.df2[-1], expected.df2[-1] - 2, 1e-12)
    scores = np.array(expected.transform(*left)) * np.sqrt(77 / 79)
    near(result.transform(x, y, confounds=z), scores, 1e-11)
    with pytest.raises(ValueError, match="fitted with confounds"):
        result.transform(x)


@pytest.mark.parametrize("shape", [(30, 50, 40), (30, 60, 4), (200, 20, 15)])
def test_ridge_meets_its_definition(shape):
    rng = np.random.default_rng(3)
    x, y = (rng.standard_normal((shape[0], cols)) for cols in shape[1:])
    x, y = ((table - table.mean(0)) / table.std(0, ddof=1) for table in (x, y))
    wx, wy = (
        np.linalg.cholesky(np.linalg.inv(0.7 * np.cov(t.T) + 0.3 * np.eye(t.shape[1])))
        for t in (x, y)
    )
    u, _, vt = np.linalg.svd(wx.T @ x.T @ y @ wy)
    result = weyl.cca(x, y, ridge=0.3, components=3)
    found = result.transform(x, y)
    for scores, raw in zip(found, (x @ wx @ u[:, :3], y @ wy @ vt[:3].T), strict=True):
        near(np.abs(scores), np.abs(raw / raw.std(0, ddof=1)), 1e-8)
    near(result.correlations, (found[0] * found[1]).sum(0) / (shape[0] - 1), 1e-10)


@pytest.mark.parametrize("rows", [30, 35])
def test_wide_unrelated_tables_show_nothing_when_held_out(rows):
    rng = np.random.default_rng(rows)
    held_out, rejected = [], 0
    for _ in range(40):
        x, y = rng.standard_normal((rows, 20)), rng.standard_normal((rows, 15))
        result = weyl.cca(x, y, permutations=99)
        held_out.append(result.held_out_correlations[0])
        rejected += result.permutation_p_values[0] <= 0.05
    assert abs(np.mean(held_out)) < 0.12  # Three standard errors.
    assert rejected <= 6
    assert result.ridge > 0
    assert result.p_values is None
    assert "held-out" in result.notes[0]
    with pytest.raises(ValueError, match=f"{rows} rows are too few for 20 \\+ 15"):
        weyl.cca(x, y, ridge=0)


def shared_factor(rng, rows, cols):
    factor = rng.standard_normal((rows, 1))
    return (factor * rng.choice([-1, 1], cols) + rng.standard_normal((rows, cols)) for _ in "xy")


def test_held_out_correlations_predict_new_rows():
    x, y = shared_factor(np.random.default_rng(4), 2060, 80)
    result = weyl.cca(x[:60], y[:60], permutations=99, bootstrap=9)
    fresh = np.corrcoef(*(scores[:, 0] for scores in result.transform(x[60:], y[60:])))[0, 1]
    assert fresh > 0.95
    near(result.held_out_correlations[0], fresh, 0.03)
    assert result.permutation_p_values[0] == 0.01
    assert result.stability[0] > 0.98


def test_leaving_one_out_matches_refits():
    x, y = shared_factor(np.random.default_rng(5), 25, 2)
    fits = (weyl.cca(np.delete(x, i, 0), np.delete(y, i, 0)) for i in range(25))
    a, b = np.hstack([fit.transform(x[[i]], y[[i]]) for i, fit in enumerate(fits)])
    expected = (a * b).sum(0) / np.sqrt((a * a).sum(0) * (b * b).sum(0))
    near(weyl.cca(x, y, folds=25).held_out_correlations, expected, 1e-10)


def test_resampling_tells_real_pairs_and_ignores_the_threads():
    x, y = shared_factor(np.random.default_rng(6), 200, 6)
    one, two = (weyl.cca(x, y, bootstrap=60, permutations=99, folds=4, threads=t) for t in (1, 2))
    assert one.stability[0] > 0.98
    assert one.stability[2:].max() < 0.8
    for name in ("stability", "permutation_p_values", "held_out_correlations"):
        near(getattr(one, name), getattr(two, name), 1e-10)


def test_chance_is_near_the_first_correlation_of_noise():
    rng = np.random.default_rng(7)
    result = weyl.cca(rng.standard_normal((1001, 100)), rng.standard_normal((1001, 200)))
    near(result.chance_correlation, 0.5**0.5, 1e-12)
    near(result.correlations[0], result.chance_correlation, 0.03)


def test_frames_are_matched_by_label_and_name(tmp_path):
    x, y = views(np.random.default_rng(8), [0.9, 0.5], rows=40)
    index = [f"s{i}" for i in range(40)]
    left, right = pd.DataFrame(x, index, ["a", "b"]), pd.DataFrame(y, index, list("cdefg"))
    result = weyl.cca(left, right[::-1])
    near(result.correlations, [0.9, 0.5], 1e-12)
    result.save(tmp_path / "m.npz")
    for model in (result, weyl.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(result))):
        assert model.to_dict() == result.to_dict()
        first, second = model.transform(left[["b", "a"]], right[::-1])
        assert second.index.tolist() == index
        near([first, second], result.transform(x, y), 1e-13)
    near(weyl.cca(pd.DataFrame(x), pd.DataFrame(y)[::-1]).correlations, [0.9, 0.5], 1e-12)
    with pytest.raises(ValueError, match="'s3' is only in X"):
        weyl.cca(left, right.rename({"s3": "t3"}))
    with pytest.raises(ValueError, match="'site' is not numbers"):
        weyl.cca(left, right, confounds=left[["a"]].assign(site="north"))


def test_frames_without_an_index_are_matched_by_their_text():
    rng = np.random.default_rng(9)
    x, y = map(pd.DataFrame, views(rng, [0.9, 0.5], rows=40))
    ids, turn = [f"s{i}" for i in range(40)], np.arange(40) ^ 1
    visits = {"subject": np.repeat(ids[:20], 2), "visit": ["a", "b"] * 20}
    for labels in ({"site": "north", "id": ids}, visits):
        right = y.assign(when="after", **labels).iloc[turn].reset_index(drop=True)
        near(weyl.cca(x.assign(when="before", **labels), right).correlations, [0.9, 0.5], 1e-12)
    with pytest.raises(ValueError, match="'s0' is only in X"):
        weyl.cca(x.assign(id=ids), y.assign(id=["t0", *ids[1:]]))
    with pytest.raises(ValueError, match=r"set_index\('id'\)"):
        weyl.cca(x.assign(id=range(40)), y.assign(id=turn))
    age = pd.Series(rng.standard_normal(40), ids)
    near(
        weyl.cca(x, y.set_axis(ids), confounds=age.iloc[turn]).correlations,
        weyl.cca(x, y, confounds=age.to_numpy()).correlations,
        1e-12,
    )


def test_names_match_as_the_command_reads_and_writes_them():
    x, y = views(np.random.default_rng(10), [0.9, 0.5], rows=40)
    model = weyl.cca(pd.DataFrame(x, columns=["=A1", "b"]), y, ridge=0.5)
    near(
        model.transform(pd.DataFrame(x[:, ::-1], columns=[" b", "'=A1"])), model.transform(x), 1e-13
    )
    assert " correlations=" not in repr(model)  # With a ridge they are no finding.


@pytest.mark.parametrize("condition", [1e3, 5e3, 3e4])
def test_many_ill_conditioned_columns_keep_nine_digits(condition):
    rho = np.linspace(0.99, 0.1, 120)
    x, y = views(np.random.default_rng(0), rho, condition, y_cols=130, rows=600)
    result = weyl.cca(x, y)
    near(result.correlations, rho, 1e-9)
    near(np.cov(result.transform(x).T), np.eye(120), 1e-9)


def test_refusals():
    x, y = views(np.random.default_rng(9), [0.9, 0.5], rows=40)
    holed = y.copy()
    holed[6, 1] = np.inf
    for second, options, message in [
        (y[1:], {}, "40 rows in X but 39 in Y"),
        (holed, {}, "row 7, column 2 of Y"),
        (np.ones(40), {}, "every column of Y is constant"),
        (y, {"confounds": x}, "X is constant or explained"),
        (y, {"components": 3}, "allow 1 to 2"),
        (y, {"ridge": 2}, "from 0 to 1"),
        (y, {"permutations": 10**14}, "1000000000 permutations"),
        (y, {"folds": 41}, "folds is 41"),
    ]:
        with pytest.raises(ValueError, match=message):
            weyl.cca(x, second, **options)


def test_the_estimator_warns_of_rows_that_it_left_out():
    x, y = np.random.default_rng(0).standard_normal((2, 100, 3))
    x[5, 1] = np.nan
    with pytest.warns(FitWarning, match="99 complete rows"):
        CCA().fit(x, y)


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
@parametrize_with_checks([CCA(), CCA(1, ridge=0.1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimator_scores_by_correlation():
    x, y = views(np.random.default_rng(10), [0.9, 0.5])
    near(CCA().fit(x, y).score(x, y), 0.7, 1e-12)


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "whitening-cca.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), names)
    assert names["pairs"].p_values[0] < 1e-9
