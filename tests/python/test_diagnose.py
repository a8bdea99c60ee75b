"""T2 and Q: their definitions, the level of their tests, and the rows that a fit names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from planted import ROOT, noisy

import weyl

COFFEE = ROOT.parent / "shared" / "data" / "coffee_ftir.csv"


def far_rows(result):
    return " ".join(note for note in result.notes if note.startswith("Far from"))


@pytest.mark.parametrize("center", [False, True])
def test_they_are_the_textbook_statistics(center):
    y = noisy(200, 30) + 2
    result = weyl.denoise(y[:100], rank=4, rule="hard", center=center)
    centred = y - (result.mean if center else 0)
    scores = centred @ result.vt.T
    off = scores[100:] - scores[:100].mean(0)
    found = result.diagnose(y[100:])
    assert_allclose(found.t2, np.sum(off @ np.linalg.inv(np.cov(scores[:100].T)) * off, 1))
    assert_allclose(found.q, np.sum((centred - scores @ result.vt)[100:] ** 2, 1) / result.sigma**2)
    assert np.all(np.diff(found.q_p_values[np.argsort(found.q)]) <= 0)


@pytest.mark.parametrize(
    ("cols", "strength", "kind"),
    [
        (12, 10, "white"),
        (400, 1.3, "white"),
        (400, 10, "white"),
        (200, 5, "uncentred"),
        (200, 6, "columns"),
        (200, 6, "rows"),
        (100, 6, "gaps"),
    ],
)
def test_new_rows_pass_a_5_percent_limit_that_often(cols, strength, kind):
    rng = np.random.default_rng(0)
    outside = []
    for _ in range(25):
        components = np.linalg.qr(rng.standard_normal((cols, 3)))[0].T
        values = strength * (1 + np.sqrt(cols / 60)) * np.array([3, 1.7, 1])
        levels = {"columns": rng.lognormal(0, 0.6, cols), "rows": rng.lognormal(0, 0.3, (360, 1))}
        y = rng.standard_normal((360, 3)) * values @ components + rng.uniform(3, 6, cols)
        y += rng.standard_normal(y.shape) * levels.get(kind, 1)
        y[rng.random(y.shape) < 0.05 * (kind == "gaps")] = np.nan
        result = weyl.denoise(y[:60], center=kind != "uncentred")
        found = result.diagnose(y[60:])
        outside.append([np.mean(found.t2_p_values < 0.05), np.mean(found.q_p_values < 0.05)])
        assert not far_rows(result)
    assert_allclose(np.mean(outside, 0), 0.055, atol=0.025)


@pytest.mark.parametrize(("cols", "rate"), [(40, 1.5), (600, 1), (200, 5)])
def test_new_rows_of_thin_counts_pass_the_limit_of_q_that_often(cols, rate):
    rng = np.random.default_rng(1)
    outside = []
    for _ in range(12):
        y = rng.poisson(rate * rng.dirichlet([1] * 3, 360) @ rng.gamma(2, 0.5, (3, cols)))
        outside.append(np.mean(weyl.denoise(y[:60]).diagnose(y[60:]).q_p_values < 0.05))
    assert np.mean(outside) == pytest.approx(0.055, abs=0.025)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_units_labels_and_files_change_nothing(scale, tmp_path):
    y = noisy()
    expected = np.transpose(weyl.denoise(y).diagnose(y))
    frame = pd.DataFrame(y * scale, np.arange(120) + 5).add_prefix("c")
    weyl.denoise(frame).save(tmp_path / "model.npz")
    found = weyl.load(tmp_path / "model.npz").diagnose(frame.iloc[:, ::-1])
    assert (tuple(found.columns), found.index[0]) == (weyl.Diagnosis._fields, 5)
    assert_allclose(found, expected, rtol=1e-4)


def test_without_noise_any_residual_is_too_much():
    y = np.random.default_rng(0).standard_normal((50, 2)) @ np.vander(np.arange(20.0), 2).T
    found = weyl.denoise(y).diagnose(np.array([y[0], y[0] + np.eye(20)[3] * 1e-6, y[0] * np.nan]))
    assert found.q_p_values.round(6).tolist() == [1, 0, 1]


def test_the_fit_names_rows_that_are_far_out():
    y = noisy(600, 60)
    y[6] += 0.75 * np.random.default_rng(1).standard_normal(60)
    y[40] += 12 * weyl.denoise(y).matrix()[40]
    named = far_rows(weyl.denoise(pd.DataFrame(y).rename(index="s{}".format)))
    assert "(Q): row 7 (s6)." in named
    assert "(T2): row 41 (s40)." in named


@pytest.mark.skipif(not COFFEE.exists(), reason=f"{COFFEE} is absent")
@pytest.mark.parametrize("width", [0.1, 3, 60])
def test_a_spike_or_band_in_a_coffee_spectrum_is_named(width):
    y = pd.read_csv(COFFEE, index_col=0).to_numpy()
    fault = 0.05 * np.exp(-0.5 * ((np.arange(y.shape[1]) - 900) / width) ** 2)
    assert weyl.denoise(np.delete(y, 17, 0)).diagnose(y[17:18] + fault).q_p_values < 1e-4
    y = y + np.outer(np.arange(60) == 17, fault)
    assert "row 18" in " ".join(weyl.denoise(y).notes)
