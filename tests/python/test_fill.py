"""weyl.fill, against planted signals and exact conditional means."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.signal import lfilter
from sklearn.utils.estimator_checks import check_estimator

import weyl
from weyl.sklearn import FitWarning, Imputer


def planted(rng, rows, cols, rank, sigma=1.0):
    truth = rng.standard_normal((rows, rank)) @ rng.standard_normal((rank, cols))
    return truth + sigma * rng.standard_normal((rows, cols)), truth


def hidden(rng, y, share):
    gaps = rng.random(y.shape) < share
    return np.where(gaps, np.nan, y).astype(y.dtype), gaps


def coverage(filled, errors, y, gaps):
    return np.mean((np.abs(filled - y) <= 1.96 * errors)[gaps])


@pytest.mark.parametrize("shape", [(400, 60), (60, 400)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_observed_entries_stay_and_intervals_cover(shape, dtype):
    rng = np.random.default_rng(1)
    y = (planted(rng, *shape, 4)[0] + 10 * rng.standard_normal(shape[1])).astype(dtype)
    gapped, gaps = hidden(rng, y, 0.25)
    f = weyl.fill(gapped)
    filled, errors = f.matrix(), f.standard_errors()
    assert (filled.dtype, f.missing, f.rank, f.notes) == (dtype, gaps.sum(), 4, [])
    assert np.array_equal(filled[~gaps], y[~gaps])
    assert np.array_equal(errors > 0, gaps)
    error = np.sqrt(np.mean((filled - y)[gaps] ** 2))
    assert error < 1.1  # The noise alone is 1.
    assert f.held_out_error == pytest.approx(error, rel=0.08)
    assert 0.93 < coverage(filled, errors, y, gaps) < 0.97


def test_new_rows_get_nearly_their_conditional_means_in_any_units():
    rng = np.random.default_rng(2)
    units = np.array([1e-6, 1, 30, 1e7, 0.1])
    covariance = 0.8 ** np.abs(np.subtract.outer(np.arange(5), np.arange(5)))
    z = rng.multivariate_normal(np.zeros(5), covariance, 4000)
    f = weyl.fill(hidden(rng, (z[:3000] + 100) * units, 0.2)[0])
    new, seen = (z[3000:] + 100) * units, [0, 1, 3]
    new[:, [2, 4]] = np.nan
    slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen])
    assert np.mean((f.transform(new) / units - 100 - z[3000:, seen] @ slopes) ** 2) < 0.003
    spreads = np.sqrt(np.diag(covariance - covariance[:, seen] @ slopes)[[2, 4]])
    assert (f.standard_errors(new) / units).mean(0)[[2, 4]] == pytest.approx(spreads, rel=0.12)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_a_table_without_noise_is_completed(unit):
    rng = np.random.default_rng(3)
    truth = planted(rng, 80, 50, 3)[1]
    assert np.abs(weyl.fill(hidden(rng, truth * unit, 0.3)[0]).matrix() / unit - truth).max() < 1e-6


def test_noise_is_filled_as_well_as_by_its_means():
    rng = np.random.default_rng(4)
    y = rng.standard_normal((200, 40))
    y[:, 3] = 7.1
    gapped, gaps = hidden(rng, y, 0.3)
    filled = weyl.fill(gapped).matrix()
    assert np.sum((filled - y) ** 2) < 1.005 * np.sum((np.nanmean(gapped, 0) - y)[gaps] ** 2)
    assert (filled[:, 3] == 7.1).all()


def test_nearly_constant_columns_do_not_take_over():
    rng = np.random.default_rng(5)
    y = planted(rng, 300, 40, 3, 0.5)[0]
    y[:, :12] = rng.random((300, 12)) < np.linspace(0, 0.02, 12)
    gapped, gaps = hidden(rng, y, 0.4)
    assert np.mean((weyl.fill(gapped).matrix() - y)[gaps] ** 2) < 0.3


@pytest.mark.parametrize(("turn", "side"), [(np.asarray, "rows"), (np.transpose, "cols")])
@pytest.mark.parametrize("shape", [(300, 20), (40, 100)])
def test_neighbours_are_used_only_on_a_declared_side(turn, side, shape):
    rng = np.random.default_rng(6)
    y = turn(lfilter([1], [1, -1.8, 0.81], rng.standard_normal(shape), axis=0))
    gapped, gaps = hidden(rng, y, 0.2)
    plain, ordered = weyl.fill(gapped), weyl.fill(gapped, ordered=side)
    assert "series" not in plain.methods
    assert "series" in ordered.methods
    assert np.mean((ordered.matrix() - y)[gaps] ** 2) < 0.02 * y.var()


def test_empty_lines_stay_missing_but_the_imputer_gives_means():
    rng = np.random.default_rng(7)
    y = hidden(rng, planted(rng, 60, 12, 2)[0], 0.1)[0]
    y[4] = y[:, 9] = np.nan
    empty = np.zeros(y.shape, bool)
    empty[4] = empty[:, 9] = True
    f = weyl.fill(y)
    for table in (f.matrix(), f.standard_errors(), f.transform(y), f.standard_errors(y)):
        assert np.array_equal(np.isnan(table), empty)
    assert (f.unfilled, "row 5" in f.notes[0], "column 10" in f.notes[1]) == (71, True, True)
    with pytest.warns(FitWarning, match="Nothing is observed in column 10"):
        filled = Imputer().fit_transform(y)
    assert np.isfinite(filled).all()
    assert filled[4, :9] == pytest.approx(np.nanmean(y[:, :9], 0))


def test_separate_blocks_get_wide_errors_and_a_note():
    y, truth = planted(np.random.default_rng(8), 200, 60, 3, 0.3)
    gaps = (np.arange(200) < 100)[:, None] != (np.arange(60) < 30)
    gapped = np.where(gaps, np.nan, y)
    f, d = weyl.fill(gapped), weyl.denoise(gapped)
    assert "2 blocks" in f.notes[0]
    assert "2 blocks" in d.notes[0]
    assert coverage(f.matrix(), f.standard_errors(), y, gaps) > 0.92
    assert coverage(f.transform(gapped), f.standard_errors(gapped), y, gaps) > 0.92
    assert d.fit == "poor"
    assert d.expected_mse > np.mean((d.matrix() - truth) ** 2) / 3


@pytest.mark.parametrize("function", [weyl.fill, weyl.denoise])
@pytest.mark.parametrize(("sign", "bias"), [(1, "too high"), (-1, "too low")])
def test_a_detection_limit_gets_a_note(function, sign, bias):
    y = planted(np.random.default_rng(9), 200, 40, 3)[0]
    result = function(sign * np.where(y < np.quantile(y, 0.2), np.nan, y))
    assert any(bias in note for note in result.notes)


def test_a_saved_model_fills_new_rows_by_name(tmp_path):
    rng = np.random.default_rng(10)
    frame = pd.DataFrame(hidden(rng, planted(rng, 120, 8, 2)[0], 0.2)[0], columns=list("abcdefgh"))
    f = weyl.fill(frame[:100])
    f.save(tmp_path / "model.npz")
    f.report(tmp_path / "page.html")
    assert "Standard errors" in (tmp_path / "page.html").read_text()
    new = frame[100:]
    for model in (weyl.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(f))):
        assert model.transform(new.iloc[:, ::-1])[new.columns].equals(f.transform(new))
        assert np.array_equal(model.matrix(), f.matrix())
        assert model.summary() == f.summary()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (2, 2), (3, 7), (12, 3)])
def test_tiny_tables_get_finite_answers(shape):
    y = np.random.default_rng(11).standard_normal(shape)
    y.flat[1::4] = np.nan
    f = weyl.fill(y)
    assert np.isnan(f.matrix()).sum() == np.isnan(f.standard_errors()).sum() == f.unfilled
    assert np.nanmax(np.abs(f.matrix())) < 10


def test_bad_tables_are_refused():
    with pytest.raises(ValueError, match="every value is missing"):
        weyl.fill(np.full((5, 4), np.nan))
    with pytest.raises(ValueError, match="infinity at row 2, column 1"):
        weyl.fill([[1, np.nan], [np.inf, 2]])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
def test_the_imputer_is_an_estimator():
    check_estimator(Imputer())


@pytest.mark.parametrize("seed", range(4))
def test_a_column_in_large_units_leaves_the_rest_of_a_wide_table_alone(seed):
    rng = np.random.default_rng(seed)
    y, _ = planted(rng, 40, 100, 2, 0.3)
    gaps = rng.random(y.shape) < 0.1
    result = weyl.fill(np.c_[np.where(gaps, np.nan, y), np.exp(10 + 2 * rng.standard_normal(40))])
    assert np.sqrt(np.mean((result.matrix()[:, :-1] - y)[gaps] ** 2)) < 0.4
    assert 0.2 < np.sqrt(np.mean(result.standard_errors()[:, :-1][gaps] ** 2)) < 0.6


@pytest.mark.parametrize("kind", ["int64", "Int64", "uint64[pyarrow]", "object", "string"])
def test_long_integers_come_back_as_they_are(kind):
    rng = np.random.default_rng(20)
    frame = pd.DataFrame(hidden(rng, planted(rng, 60, 5, 1)[0], 0.1)[0], columns=list("abcde"))
    keys = rng.integers(2**53, 2**63, 60)
    frame["key"] = pd.Series(keys).astype(kind)
    seen = (np.arange(60) != 7) | (kind == "int64")
    if not seen.all():
        frame.loc[7, "key"] = None
    f = weyl.fill(frame)
    tables = [f.matrix(), pickle.loads(pickle.dumps(f)).matrix(), f.transform(frame)]
    assert all(table["key"].dtype == frame["key"].dtype for table in tables)
    if kind != "object":
        arrow = pa.Table.from_pandas(frame)
        tables += [weyl.fill(table).matrix() for table in (arrow, pl.from_arrow(arrow))]
    for table in tables:
        assert np.array_equal(np.array([int(str(key)) for key in table["key"]])[seen], keys[seen])


def test_an_array_of_long_integers_keeps_its_type():
    y = np.random.default_rng(21).integers(-(2**62), 2**62, (40, 6))
    assert weyl.fill(y).matrix().tolist() == y.tolist()
    gaps = np.eye(40, 6, dtype=bool)
    filled = weyl.fill(np.ma.MaskedArray(y, gaps)).matrix()
    assert filled[~gaps].tolist() == y[~gaps].tolist()
    assert filled.count() == y.size


def test_a_noisy_table_that_is_nearly_all_gaps_still_gets_its_components():
    rng = np.random.default_rng(1)
    truth = rng.standard_normal((1500, 5)) / np.arange(1, 6) ** 0.5 @ rng.standard_normal((5, 200))
    y, gaps = hidden(rng, truth + 2 * rng.standard_normal(truth.shape), 0.9)
    assert np.mean((weyl.fill(y).matrix() - truth)[gaps] ** 2) < 0.47 * np.mean(truth**2)
