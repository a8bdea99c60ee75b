"""CCA and whitening of rows that depend on each other, or have gaps."""

import numpy as np
import pandas as pd
import pytest
from correlated import near
from planted import ROOT
from scipy.signal import lfilter

import weyl

TRIALS = 200
MOST_FALSE = 20  # At a true level of 5%, more happen once in a thousand runs.


def series(rng, rho, rows, cols):
    return lfilter([1], [1, -rho], rng.standard_normal((rows + 100, cols)), axis=0)[100:]


def count_significant(draw, **options):
    rng = np.random.default_rng(0)
    results = [weyl.cca(*draw(rng), **options) for _ in range(TRIALS)]
    return sum((r.permutation_p_values if r.ridge else r.p_values)[0] <= 0.05 for r in results)


@pytest.mark.parametrize(("rho", "rows"), [(0.5, 100), (0.95, 300), (1, 50), (1, 300), (-0.8, 100)])
def test_unrelated_series_are_not_significant(rho, rows):
    def draw(rng):
        return series(rng, rho, rows, 3), series(rng, rho, rows, 2)

    assert count_significant(draw) <= MOST_FALSE < count_significant(draw, shuffle="rows")


def test_one_wandering_column_among_many_is_found():
    def draw(rng):
        return [np.c_[series(rng, 1, 200, 1), series(rng, 0, 200, 11)] for _ in range(2)]

    assert count_significant(draw, permutations=39) <= MOST_FALSE


def test_series_with_confounds_or_a_ridge():
    def draw(rng):
        return series(rng, 0.95, 100, 3), series(rng, 0.95, 100, 2)

    confounds = np.c_[series(np.random.default_rng(1), 0.98, 100, 5), np.arange(100)]
    assert count_significant(draw, confounds=confounds, permutations=39) <= MOST_FALSE
    assert count_significant(draw, ridge=0.5, folds=2, permutations=39) <= MOST_FALSE


def test_distant_stretches_of_real_eeg_are_not_significant():
    path = ROOT.parent / "shared" / "scoreboard" / "dense" / "eeglab.npz"
    if not path.exists():
        pytest.skip(f"the recording {path} is absent")
    eeg = np.load(path)["x"]

    def draw(rng):
        starts = rng.integers(3000, size=2) + np.array([0, 4400])
        return [eeg[start : start + 500, rng.permutation(32)[:5]] for start in starts]

    assert count_significant(draw, permutations=39) <= MOST_FALSE


def test_related_series_have_their_number_of_pairs():
    rng = np.random.default_rng(2)
    shared = series(rng, 0.9, 2000, 2)
    x, y = (np.c_[shared, np.zeros((2000, n))] + series(rng, 0.9, 2000, 2 + n) for n in (1, 3))
    result = weyl.cca(x, y)
    assert (result.shuffle, result.permutations) == ("shift", 999)
    assert (result.p_values <= 0.01).tolist() == [True, True, False]
    assert result.f_values is result.roy_p_value is result.chance_correlation is None
    near(result.correlations, weyl.cca(x, y, shuffle="rows").correlations, 1e-14)
    assert "2 of 3 pairs" in result.summary()


def test_independent_rows_keep_their_tests_even_when_sorted():
    rng = np.random.default_rng(3)
    for trial in range(TRIALS):
        x, y = rng.standard_t(3, (2, 150, 3))
        x[:, 0] += 2 * y[:, 0]
        order = np.argsort(y[:, 0]) if trial % 2 else np.arange(150)
        assert weyl.cca(x[order], y[order]).shuffle == "rows"


def test_folds_of_a_series_are_stretches():
    rng = np.random.default_rng(4)
    pairs = [(series(rng, 0.95, 200, 20), series(rng, 0.95, 200, 20)) for _ in range(12)]
    honest, leaking = (
        np.mean([weyl.cca(*pair, folds=5, shuffle=way).held_out_correlations[0] for pair in pairs])
        for way in ("auto", "rows")
    )
    assert abs(honest) < 0.25 < 0.9 < leaking


def subjects(rng, labels, cols):
    own = rng.standard_normal((labels.max() + 1, cols))
    return own[labels] + 0.3 * rng.standard_normal((len(labels), cols))


def test_groups_stay_together():
    labels = np.random.default_rng(5).integers(25, size=150)

    def draw(rng):
        return subjects(rng, labels, 3), subjects(rng, labels, 4)

    assert count_significant(draw, groups=labels, permutations=99) <= MOST_FALSE
    assert count_significant(draw) > 0.9 * TRIALS
    rng = np.random.default_rng(6)
    x, y = subjects(rng, labels, 12), subjects(rng, labels, 12)
    kept, split = (weyl.cca(x, y, groups=g, folds=5, bootstrap=9) for g in (labels, None))
    assert kept.held_out_correlations[0] < 0.6 < 0.8 < split.held_out_correlations[0]
    assert kept.stability[0] < split.stability[0]
    assert weyl.cca(x[:, :2], x[:, :1] + 0.5 * y[:, :1], groups=labels).p_values[0] <= 0.01


def test_groups_may_be_text_a_series_or_a_column():
    rng = np.random.default_rng(7)
    labels = rng.integers(12, size=60)
    x, y = (pd.DataFrame(subjects(rng, labels, 2), 100 + np.arange(60)) for _ in range(2))
    names = pd.Series([f"s{label}" for label in labels], x.index)
    expected = weyl.cca(x, y, groups=labels)
    assert expected.groups == 12
    for first, groups in ((x, list(names)), (x, names[::-1]), (x.assign(who=labels), "who")):
        near(weyl.cca(first, y, groups=groups).p_values, expected.p_values, 0)
    for groups, message in (
        (labels[1:], "each of the 60"),
        (0 * labels, "2 or more"),
        ("z", "'z'"),
    ):
        with pytest.raises(ValueError, match=message):
            weyl.cca(x, y, groups=groups)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_with_gaps_are_left_out_and_get_no_scores(dtype, tmp_path):
    x, y, z = np.random.default_rng(8).standard_normal((3, 40, 3)).astype(dtype)
    x[3, 2] = y[7, 0] = z[9, 1] = np.nan
    rest = np.delete(np.arange(40), [3, 7, 9])
    pairs = weyl.cca(x, y, confounds=z)
    near(pairs.correlations, weyl.cca(x[rest], y[rest], confounds=z[rest]).correlations, 0)
    assert (pairs.rows, pairs.incomplete_rows) == (37, 3)
    assert "left out 3 rows" in pairs.notes[0]
    scores = pairs.transform(x, confounds=z)
    assert np.isnan(scores[[3, 9]]).all()
    assert np.isnan(scores).sum() == 6
    white = weyl.whiten(x, "cholesky")
    out = white.transform(x)
    assert np.isnan(out[3]).all()
    near(np.cov(np.delete(out, 3, 0).T), np.eye(3), 1e-5)
    for result in (white, weyl.cca(x, y)):
        result.report(tmp_path / "page.html")
        assert "nan" not in (tmp_path / "page.html").read_text().split()
    x[5, 1] = np.inf
    for refused in (lambda: weyl.cca(x, y), lambda: weyl.whiten(x), lambda: white.transform(x)):
        with pytest.raises(ValueError, match="infinity at row 6, column 2"):
            refused()
