"""spectrum, compare, angles, bounds and simulate, and the bounds of denoise."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import fields, planted, refusal, save_table, summary


@pytest.fixture
def signal(noisy):
    """The signal of `noisy`, which is also in signal.csv."""
    clean = planted(*noisy.shape)[0]
    save_table("signal.csv", clean)
    return clean


@pytest.mark.usefixtures("signal")
def test_denoise_states_its_bounds_or_why_not():
    assert "if the true rank is at most 8" in summary("denoise", "y.csv")
    assert fields("denoise", "y.csv", "--max-rank", 3)["bounds"]["rank_at_least"] == 3
    assert "Bounds None. The noise model does not fit" in summary("denoise", "y.csv", "--sigma", 5)
    withheld = fields("denoise", "y.csv", "--sigma", 5)["bounds"]
    for name in ("noise_norm", "rank_at_least", "signal_low", "right_sin", "error"):
        assert withheld[name] is None
    loose = fields("denoise", "y.csv", "--noise", "subgaussian", "--sigma", 0.5)["bounds"]
    plan = fields("bounds", "--rows", 120, "--cols", 40, "--sigma", 0.5)
    assert loose["noise_norm"] == pytest.approx(plan["tau"])
    assert "give sigma" in refusal("denoise", "y.csv", "--noise", "subgaussian", status=2)


def test_compare_measures_the_noise(noisy, signal):
    result = fields("compare", "signal.csv", "y.npy", "--rank", 3)
    assert result["noise_norm"] == pytest.approx(np.linalg.norm(noisy - signal, 2))
    assert result["right_sin"] < result["left_sin"] < result["bound"] < 1
    assert "Wedin gives at most" in summary("compare", "signal.csv", "y.csv", "--rank", 3)
    assert "no bound" in summary("compare", "signal.csv", "y.csv", "--rank", 20)


@pytest.mark.usefixtures("noisy")
def test_tables_are_matched_by_their_labels():
    header, *rows = (line.split(",") for line in Path("y.csv").read_text().splitlines())
    lines = (",".join(cells[:1] + cells[:0:-1]) + "\n" for cells in [header, *rows[::-1]])
    Path("shuffled.csv").write_text("".join(lines))
    assert fields("compare", "y.csv", "shuffled.csv")["noise_norm"] == 0
    assert fields("angles", "y.csv", "shuffled.csv")["sin_theta"] < 1e-13


def test_angles_are_degrees_in_the_summary_and_radians_in_json():
    np.save("a.npy", [[1.0, 2], [0, 0], [0, 0]])
    np.save("b.npy", [[1.0], [3**0.5], [0]])
    assert "Angles 60 degrees" in summary("angles", "a.npy", "b.npy")
    assert fields("angles", "a.npy", "b.npy")["angles"] == pytest.approx([np.pi / 3])


def test_spectrum(noisy):
    result = fields("spectrum", "y.csv")
    assert result["values"] == pytest.approx(np.linalg.svd(noisy, compute_uv=False))
    assert "3 values stand clear" in summary("spectrum", "y.csv")


def test_plans_and_simulations():
    assert "cannot be detected" in summary("bounds", "--rows", 9, "--cols", 7, "--sigma", 2)
    assert "failed in 0; the theorem allows none" in summary("simulate", "wedin", "--trials", 20)
    result = fields("simulate", "semicircle", "--cols", 30, "--trials", 5, "--dist", "uniform")
    assert (result["rows"], result["trials"], result["allowed_rate"]) == (30, 5, None)


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        ("compare y.csv short.npy", 1, "A is 120 x 40 and B is 119 x 40"),
        ("angles short.npy y.csv", 1, "same number of rows"),
        ("compare y.csv gap.csv", 1, "gap.csv, line 4"),
        ("compare y.csv y.npy --rank 41", 2, "allows 1 to 40"),
        ("bounds --rows 5 --cols 5", 2, "--sigma"),
        ("bounds --rows 5 --cols 5 --sigma 1 --rank 6", 2, "allows 0 to 5"),
        ("bounds --rows 5 --cols 5 --sigma 1 --delta 0", 2, "--delta"),
        ("simulate everything", 2, "davis-kahan"),
    ],
)
def test_refusals(noisy, arguments, status, named):
    np.save("short.npy", noisy[1:])
    noisy[2, 5] = np.nan
    save_table("gap.csv", noisy)
    assert named in refusal(*arguments.split(), status=status)
