"""Scores, loadings and diagnostics as files, and the public tables that they serve."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_support import DATA, fields, refusal, summary, weyl
from numpy.testing import assert_allclose

CASES = DATA.parent / "cases"
needs_cases = pytest.mark.skipif(not CASES.exists(), reason=f"{CASES} is absent")


@pytest.mark.usefixtures("noisy")
def test_scores_times_loadings_is_the_estimate():
    text = summary("denoise", "y.csv", "-o", "e.csv", "--scores", "s.csv", "--loadings", "l.csv")
    assert text.endswith("Wrote s.csv Wrote l.csv")
    estimate, scores, loadings = (pd.read_csv(f"{name}.csv", index_col=0) for name in "esl")
    pd.testing.assert_frame_equal(scores @ loadings.T, estimate, check_names=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--scores y.csv", "would replace the input"),
        ("--scores a.csv --loadings a.csv", "another output goes there"),
        ("--loadings a.csv -o a.csv", "another output goes there"),
        ("--loadings a.docx -o a.csv", "no format"),
    ],
)
@pytest.mark.usefixtures("noisy")
def test_a_side_output_replaces_nothing(options, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refusal("denoise", "y.csv", *options.split(), status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("noisy")
def test_diagnose_names_the_row_that_is_off():
    weyl("denoise", "y.csv", "--save", "m.npz")
    table = pd.read_csv("y.csv", index_col=0)
    table.iloc[9, 4] += 8
    table.to_csv("new.csv")
    text = summary("apply", "m.npz", "new.csv", "--diagnose", "-o", "d.csv")
    assert f"Too far for chance: row 10 ({table.index[9]})." in text
    written = pd.read_csv("d.csv", index_col=0)
    assert written.q_p_values.idxmin() == table.index[9]
    found = fields("apply", "m.npz", "new.csv", "--diagnose")
    assert_allclose(written.T, [found[name] for name in ("t2", "q", "t2_p_values", "q_p_values")])
    assert "not both" in refusal("apply", "m.npz", "new.csv", "--diagnose", "--scores", status=2)


def test_color_takes_a_column_of_labels_or_numbers(noisy):
    table = pd.DataFrame(noisy).add_prefix("c")
    table.insert(3, "site", ["north", "south"] * 60)
    table.to_csv("y.csv", index=False)
    for column, shown in (
        ("site", ">south<"),
        (4, ">south<"),
        ("c7", f">{noisy[:, 7].min():.4g} to"),
    ):
        weyl("denoise", "y.csv", "--report", "r.html", "--color", column)
        assert shown in Path("r.html").read_text()
    colored = fields("denoise", "y.csv", "--report=r.html", "--color=c7", "-o", "out.csv")
    assert colored["cols"] == noisy.shape[1] - 1
    assert pd.read_csv("out.csv")["c7"].equals(pd.read_csv("y.csv")["c7"])
    assert "no such column" in refusal("denoise", "y.csv", "--report=r.html", "--color=x", status=2)
    assert "--report" in refusal("denoise", "y.csv", "--color", "site", status=2)


def test_a_cube_has_loadings_and_a_model_in_its_shape(noisy):
    np.save("cube.npy", noisy.reshape(120, 5, 8))
    weyl("denoise", "cube.npy", "--sample-axes", 1, "--loadings", "l.npy", "--save", "m.npz")
    with np.load("m.npz") as model:
        assert (model["shape"].tolist(), model["sample_axes"].tolist()) == ([120, 5, 8], [0])
        assert_allclose(np.load("l.npy"), model["vt"].T.reshape(5, 8, 3))


def test_messages_spell_options_as_the_command_does(noisy):
    np.save("cube.npy", noisy.reshape(4, 30, 40))
    np.save("short.npy", np.ones(3))
    assert "Give --sample-axes the axes" in summary("denoise", "cube.npy")
    assert "--row-cov is " in refusal("denoise", "y.npy", "--row-cov", "short.npy", status=1)


def test_a_bound_that_says_nothing_is_left_to_json():
    np.save("y.npy", np.random.default_rng(0).standard_normal((100, 30)))
    assert fields("denoise", "y.npy")["bounds"]["rank_at_least"] == 0
    assert "at least 0" not in summary("denoise", "y.npy")


@needs_cases
def test_public_tables():
    found = fields("denoise", CASES / "plain.csv", "--center", "--rank", 2, "--rule", "hard")
    assert_allclose(found["explained_variance_ratio"], [0.841, 0.121], atol=5e-4)
    found = fields("denoise", CASES / "spectrum_image.npy", "--sample-axes", "1,2")
    assert (found["rows"], found["rank"], found["noise"]) == (256, 3, "poisson")
    found = fields("spectrum", CASES / "dependent_column.npy")
    assert (found["rank"], found["numerical_rank"]) == (0, 9)
    assert fields("spectrum", CASES / "bfi.csv", "--columns", "A1:O5")["parallel_rank"] in (5, 6)
