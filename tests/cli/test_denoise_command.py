"""What `weyl denoise` finds and writes, against planted signals and NumPy's SVD."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, planted, refusal, save_table, summary, weyl
from numpy.testing import assert_allclose


def cleaned(*arguments):
    weyl("denoise", *arguments, "-o", "clean.npy")
    return np.load("clean.npy")


def truncated(y, rank):
    u, s, vt = np.linalg.svd(y, full_matrices=False)
    return (u[:, :rank] * s[:rank]) @ vt[:rank]


def test_json_names_the_planted_truth(noisy):
    found = fields("denoise", "y.csv")
    assert (found["rows"], found["cols"], found["rank"], found["missing"]) == (120, 40, 3, 0)
    assert (found["noise"], found["rule"], found["fit"]) == ("white", "shrink", "good")
    assert found["sigma"] == pytest.approx(0.5, rel=0.03)
    values = np.linalg.svd(noisy, compute_uv=False)
    assert_allclose(found["observed"], values[:3], rtol=1e-6)
    assert values[3] < found["threshold"] < values[2]
    assert np.all(np.less(found["s"], found["observed"]))
    assert all(0.9 < c < 1 for c in found["left_cosines"] + found["right_cosines"])
    assert not {"u", "vt", "projection", "mean", "unchanged"} & found.keys()


def test_estimate_is_as_near_the_signal_as_it_says(noisy):
    signal, _ = planted()
    error = np.mean((cleaned("y.npy") - signal) ** 2)
    assert error < 0.15 * np.mean((noisy - signal) ** 2)
    assert error == pytest.approx(fields("denoise", "y.npy")["expected_mse"], rel=0.25)


@pytest.mark.usefixtures("noisy")
def test_summary_tells_what_was_read_found_and_written():
    text = summary("denoise", "y.csv")
    assert "y.csv: 120 rows by 40 columns" in text
    assert "Rank 3: 3 components are kept" in text
    assert "looks like white noise" in text
    assert sorted(p.name for p in Path().iterdir()) == ["y.csv", "y.npy"]
    assert summary("denoise", "y.csv", "-o", "clean.csv").endswith("Wrote clean.csv")


def test_many_components_still_fit_one_screen():
    np.save("y.npy", planted(300, 200, rank=40)[1])
    assert "Rank 40" in summary("denoise", "y.npy", "-o", "clean.npy")


def test_pure_noise_has_rank_0_and_empty_lists():
    np.save("y.npy", planted(rank=0)[1])
    found = fields("denoise", "y.npy")
    assert (found["rank"], found["s"], found["observed"]) == (0, [], [])
    assert "Rank 0" in summary("denoise", "y.npy")
    assert not cleaned("y.npy").any()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scale_prints_no_overflowed_figure(noisy, scale):
    np.save("y.npy", noisy * scale)
    assert fields("denoise", "y.npy")["sigma"] / scale == pytest.approx(0.5, rel=0.03)
    text = summary("denoise", "y.npy")
    assert "Rank 3" in text
    assert not re.search(r"\b(inf|nan|error 0) ", text)


def test_noise_free_matrix_is_called_so():
    np.save("y.npy", planted()[0])
    assert "Rank 3, with no noise to remove" in summary("denoise", "y.npy")


def test_poor_fit_offers_no_rank():
    np.save("y.npy", planted(100, 100)[1] * np.geomspace(1, 30, 100))
    arguments = ("denoise", "y.npy", "--noise", "white")
    assert fields(*arguments)["fit"] == "poor"
    text = summary(*arguments)
    assert "Poor" in text
    assert not re.search(r"rank (is |of )?\d|cosine", text, re.IGNORECASE)


@pytest.mark.parametrize(("name", "delimiter"), [("clean.csv", ","), ("CLEAN.TSV", "\t")])
def test_table_keeps_its_header_labels_and_text(noisy, name, delimiter):
    table = pd.DataFrame(noisy).add_prefix("c").rename(index="s{}".format)
    table.insert(5, "site, as noted", ['north "A"', "south, low"] * 60)
    table.to_csv("mixed.csv", index_label="sample")
    assert "site, as noted" in summary("denoise", "mixed.csv", "-o", name)
    assert "site, as noted" in " ".join(fields("denoise", "mixed.csv")["notes"])
    written = pd.read_csv(name, sep=delimiter, index_col="sample")
    assert list(written.columns) == list(table.columns)
    assert list(written.index) == list(table.index)
    assert list(written.pop("site, as noted")) == list(table["site, as noted"])
    assert_allclose(written, cleaned("y.npy"), atol=1e-9)


@pytest.mark.parametrize("order", "CF")
def test_float32_stays_float32(noisy, order):
    np.save("single.npy", noisy.astype(np.float32, order=order))
    estimate = cleaned("single.npy")
    assert estimate.dtype == np.float32
    assert_allclose(estimate, cleaned("y.npy"), atol=1e-3)


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
@pytest.mark.usefixtures("noisy")
def test_in_a_pipe_the_summary_goes_to_standard_error(output):
    done = weyl("denoise", "-", "-o", output, input=Path("y.csv").read_text())
    assert "Rank 3" in done.stderr
    assert_allclose(pd.read_csv(io.StringIO(done.stdout), index_col=0), cleaned("y.npy"), atol=1e-9)


@pytest.mark.usefixtures("noisy")
def test_quiet_prints_only_what_was_asked_for():
    done = weyl("denoise", "y.csv", "--quiet", "-o", "clean.csv")
    assert (done.stdout, done.stderr) == ("", "")
    assert fields("denoise", "y.csv", "--quiet", "-o", "/dev/null")["rank"] == 3


def test_rank_and_hard_rule_give_the_truncated_svd(noisy):
    assert_allclose(cleaned("y.npy", "--rank=2", "--rule=HARD"), truncated(noisy, 2), atol=1e-5)


def test_center_adds_the_means_back(noisy):
    y = noisy + np.arange(40)
    np.save("y.npy", y)
    expected = truncated(y - y.mean(0), 3) + y.mean(0)
    assert_allclose(cleaned("y.npy", "--center", "--rule", "hard"), expected, atol=1e-5)


@pytest.mark.usefixtures("noisy")
def test_sigma_and_delta_set_the_threshold_of_svt():
    def threshold(sigma, delta):
        found = fields("denoise", "y.npy", "--rule", "svt", "--sigma", sigma, "--delta", delta)
        assert found["sigma"] == sigma
        return found["threshold"]

    assert threshold(0.2, 0.01) == pytest.approx(2 * threshold(0.1, 0.01))
    assert threshold(0.1, 1e-6) > threshold(0.1, 0.01)


@pytest.mark.parametrize("solver", ["exact", "gram", "lanczos"])
def test_chosen_solver_runs_and_agrees(solver):
    np.save("y.npy", planted(400, 300)[1])
    options = ("y.npy", "--solver", solver, "--threads", 1, "--seed", 7)
    assert fields("denoise", *options)["solver"] == solver
    default = cleaned("y.npy")
    assert np.linalg.norm(cleaned(*options) - default) <= 1e-6 * np.linalg.norm(default)


def test_transposed_file_keeps_its_orientation(noisy):
    save_table("wide.csv", noisy.T)
    assert fields("denoise", "wide.csv", "--transpose")["rows"] == 120
    estimate = cleaned("wide.csv", "--transpose", "--center")
    assert_allclose(estimate.T, cleaned("y.npy", "--center"), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        (["--columns", "c1,10-30"], (120, 22)),
        (["--header", "yes"], (119, 40)),
        (["--labels", "yes"], (120, 39)),
    ],
)
def test_input_options_choose_the_numbers(noisy, options, shape):
    if options[0] != "--columns":
        np.savetxt("y.csv", noisy, delimiter=",")
    found = fields("denoise", "y.csv", *options)
    assert (found["rows"], found["cols"]) == shape


def test_text_options_settle_a_foreign_table(noisy):
    text = pd.DataFrame(noisy).add_prefix("µ").to_csv(sep="|", decimal=",", index=False)
    Path("foreign.txt").write_bytes(text.encode("latin-1"))
    options = ("--delimiter", "|", "--decimal", "comma", "--encoding", "latin1")
    assert_allclose(cleaned("foreign.txt", *options), cleaned("y.npy"), atol=1e-9)


def test_each_matrix_of_a_stack_has_its_own_rank_and_sigma():
    ranks, sigmas = [1, 2, 3, 0, 2], [0.5, 1, 2, 4, 8]
    cases = [planted(64, 32, ranks[i], sigmas[i], seed=i) for i in range(5)]
    signal, y = (np.stack(part) for part in zip(*cases, strict=True))
    np.save("stack.npy", y)
    found = fields("denoise", "stack.npy")
    assert (found["count"], found["rank"], found["fit"]) == (5, ranks, ["good"] * 5)
    assert_allclose(found["sigma"], sigmas, rtol=0.06)
    text = summary("denoise", "stack.npy")
    assert "5 matrices of 64 rows by 32 columns" in text
    assert "Rank from 0 to 3" in text
    errors = np.sqrt(np.mean((cleaned("stack.npy") - signal) ** 2, axis=(1, 2)))
    assert np.all(errors < 0.45 * np.array(sigmas))
    assert ".npy" in refusal("denoise", "stack.npy", "-o", "clean.csv", status=2)
