"""Noise models and missing values, from the command."""

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, planted, real_table, refusal, save_table, summary, weyl

LEVELS = np.geomspace(0.05, 1.5, 40)


def unequal():
    signal, y = planted(sigma=1)
    return signal, signal + (y - signal) * LEVELS


def test_unequal_noise_is_found_and_told_in_the_units_of_the_input():
    save_table("y.csv", unequal()[1])
    found = fields("denoise", "y.csv")
    assert (found["rank"], found["noise"], found["fit"]) == (3, "unequal", "good")
    assert found["col_noise"] == pytest.approx(LEVELS, rel=0.3)
    text = summary("denoise", "y.csv")
    assert f"{min(found['col_noise']):.3g} to {max(found['col_noise']):.3g} by column" in text
    assert "observed" not in text


def test_a_covariance_comes_from_a_table_or_a_line():
    np.save("y.npy", unequal()[1])
    np.save("turned.npy", unequal()[1].T)
    save_table("square.csv", np.diag(LEVELS**2))
    np.savetxt("line.txt", LEVELS**2)
    found = fields("denoise", "y.npy", "--col-cov", "square.csv")
    assert found["col_noise"] == pytest.approx(LEVELS, rel=0.05)
    assert found["bounds"]["proved"]
    assert fields("denoise", "turned.npy", "--row-cov", "line.txt")["s"] == pytest.approx(
        found["s"]
    )
    np.save("singular.npy", np.ones((40, 40)))
    assert "not positive definite" in refusal(
        "denoise", "y.npy", "--col-cov", "singular.npy", status=1
    )


@pytest.mark.usefixtures("noisy")
def test_a_negative_count_is_refused_by_its_place():
    message = refusal("denoise", "y.csv", "--noise", "poisson", status=1)
    assert "y.csv, line 2" in message
    assert "negative count" in message


def test_gaps_are_counted_and_filled_in_fitted_and_new_rows():
    signal, y = unequal()
    y.flat[::7] = np.nan
    save_table("y.csv", y)
    assert "686 values (14.3%) were filled in" in summary(
        "denoise", "y.csv", "-o", "a.csv", "--save", "m.npz"
    )
    weyl("apply", "m.npz", "y.csv", "-o", "b.csv")
    for name in ("a.csv", "b.csv"):
        assert np.std(pd.read_csv(name, index_col=0).to_numpy() - signal) < 0.2
    y[4, 1] = np.inf
    np.save("y.npy", y)
    assert "infinity at row 5, column 2" in refusal("apply", "m.npz", "y.npy", status=1)


@pytest.mark.parametrize("name", ["pbmc700_counts.mtx.gz", "tenx_chr21_counts.mtx.gz"])
def test_single_cell_counts_are_taken_as_counts(name):
    """They vary more than Poisson counts do."""
    assert "Good: what was removed looks like counting noise" in summary(
        "denoise", real_table(name)
    )


@pytest.mark.optimised
def test_fertility_rates_are_filled_with_plausible_ones():
    text = summary("denoise", real_table("fertility.csv"), "-o", "clean.csv")
    assert "636 values" in text
    assert "settle" not in text
    filled = pd.read_csv("clean.csv", index_col=0).to_numpy()
    filled = filled[np.isfinite(filled)]
    assert filled.size == (219 - 9) * (54 - 2)  # Empty rows and columns stay missing.
    assert 0.7 < filled.min() < filled.max() < 9.5
