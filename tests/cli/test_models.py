"""The commands whiten, cca and apply, and the model files between them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, real_table, refusal, save_table, summary, weyl


def read(path):
    return pd.read_csv(path, index_col=0)


def near(actual, expected, tolerance=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


@pytest.fixture
def tables():
    """Two labelled tables with one shared factor, which are also in a.csv and b.csv."""
    rng = np.random.default_rng(0)
    shared = rng.standard_normal((60, 1))
    frames = []
    for path, width in (("a.csv", 4), ("b.csv", 3)):
        numbers = shared + rng.standard_normal((60, width))
        save_table(path, numbers)
        # Only the labels are read back: pandas 2 may change a number's last digit.
        labelled = read(path)
        frames.append(pd.DataFrame(numbers, labelled.index, labelled.columns))
    return tuple(frames)


@pytest.mark.parametrize("method", ["zca", "pca", "cholesky"])
def test_whitening_is_saved_applied_and_undone(tables, method):
    x = tables[0]
    result = fields("whiten", "a.csv", "--method", method, "-o", "z.csv", "--save", "m.npz")
    z = read("z.csv")
    near(z.cov(), np.eye(4))
    near(z, (x - result["mean"]) @ np.array(result["matrix"]))
    assert z.columns[0] == ("component_1" if method == "pca" else "c1")
    near(np.load("m.npz")["matrix"], result["matrix"], 0)

    x[x.columns[::-1]].assign(extra=7.0).to_csv("turned.csv")
    assert "by name" in summary("apply", "m.npz", "turned.csv", "-o", "again.csv")
    again = read("again.csv")
    near(again[z.columns], z)
    assert method == "pca" or (again.extra == 7).all()
    weyl("apply", "m.npz", "again.csv", "--inverse", "-o", "back.csv")
    near(read("back.csv")[x.columns], x)


def test_components_under_other_names_go_by_position(tables):
    weyl("whiten", "a.csv", "--method", "pca", "-o", "z.csv", "--save", "m.npz")
    read("z.csv").add_prefix("my ").to_csv("z.csv")
    weyl("apply", "m.npz", "z.csv", "--inverse", "-o", "back.csv")
    near(read("back.csv"), tables[0])


@pytest.mark.usefixtures("tables")
def test_whitening_options():
    before = Path("a.csv").read_bytes()
    weyl("whiten", "a.csv", "--no-center", "--divisor", "1", "-o", "z.npy")
    near(np.load("z.npy").T @ np.load("z.npy"), np.eye(4))
    assert "Ledoit-Wolf" in summary("whiten", "a.csv", "--ridge", "auto")
    assert "--ridge" in refusal("whiten", "a.csv", "--ridge", "-2", status=2)
    assert ".npz" in refusal("whiten", "a.csv", "--save", "b.csv", status=2)
    Path("link.npz").symlink_to("a.csv")
    assert "replace the input" in refusal("whiten", "a.csv", "--save", "link.npz", status=2)
    assert Path("a.csv").read_bytes() == before


def test_published_correlations():
    names = map(real_table, ["linnerud_physiological.csv", "linnerud_exercise.csv"])
    near(fields("cca", *names)["wilks"], [0.35039053, 0.95472266, 0.99473355], 0.5e-8)


def test_cca_matches_rows_and_scores_new_ones(tables):
    x, y = tables
    y[::-1].to_csv("turned.csv")
    x[["c1"]].pow(2)[::-1].to_csv("age.csv")
    common = ["--confounds", "age.csv", "--permutations", 99, "--folds", 3, "--bootstrap", 9]
    result = fields("cca", "a.csv", "turned.csv", *common, "-o", "s.csv", "--save", "m.npz")
    assert result["correlations"] == fields("cca", "a.csv", "b.csv", *common)["correlations"]
    assert "1 of 3 pairs is significant" in summary("cca", "a.csv", "b.csv", *common)
    scores = read("s.csv")
    near(np.diag(scores.corr(), 3), result["correlations"])
    for side, name in (("x", "a.csv"), ("y", "turned.csv")):
        weyl("apply", "m.npz", name, "--side", side, "--confounds", "age.csv", "-o", "t.csv")
        near(read("t.csv").loc[x.index], scores.filter(like=side))
    assert "--confounds" in refusal("apply", "m.npz", "a.csv", status=2)


IDS, PAIRS = [f"s{i}" for i in range(60)], np.arange(60) // 2


@pytest.mark.parametrize(
    ("labels", "index", "options"),
    [
        ({"site": ["north"] * 30 + ["south"] * 30, "id": IDS}, False, []),
        ({"id": IDS}, True, []),
        ({"subject": PAIRS, "visit": ["a", "b"] * 30}, True, []),
        ({"site": "north", "id": IDS}, False, ["--columns", "c1,c2,c3"]),
        ({"plot": np.arange(60) * 7}, False, ["--columns", "2-"]),
    ],
)
def test_rows_are_matched_by_the_labels_that_identify_them(tables, labels, index, options):
    x, y = (pd.DataFrame(labels).join(table.reset_index(drop=True)) for table in tables)
    x.to_csv("x.csv", index=index)
    y.iloc[np.arange(60) ^ 1].reset_index(drop=True).to_csv("y.csv", index=index)
    expected = fields("cca", "a.csv", "b.csv", *options)["correlations"]
    assert fields("cca", "x.csv", "y.csv", *options)["correlations"] == expected


def test_columns_that_are_not_row_labels_match_nothing(tables):
    x, y = tables
    x.assign(sex=["f", "m"] * 30, when="before").to_csv("x.csv", index=False)
    y.assign(when="after").to_csv("y.csv", index=False)
    pd.DataFrame({"sex": [0, 1] * 30}).to_csv("sex.csv", index=False)
    for options in (["--columns", "c2,c3"], ["--confounds", "sex.csv"]):
        expected = fields("cca", "a.csv", "b.csv", *options)["correlations"]
        assert fields("cca", "x.csv", "y.csv", *options)["correlations"] == expected


def test_labels_that_leave_the_order_in_doubt(tables):
    x, y = (table.set_axis(pd.Index(np.arange(60) / 2, name="time")) for table in tables)
    x.to_csv("x.csv")
    y.iloc[np.arange(60) ^ 1].to_csv("y.csv")
    assert "'time' holds labels in x.csv" in refusal("cca", "x.csv", "y.csv", status=1)
    assert "by label" in summary("cca", "x.csv", "y.csv", "--labels", "yes")
    x.assign(id=IDS).to_csv("x.csv")
    y.assign(id=IDS[::-1]).to_csv("y.csv")
    assert "different orders" in refusal("cca", "x.csv", "y.csv", status=1)


@pytest.mark.parametrize("names", [["3", "7", "5", "6"], ["a", "year", "=A1", "-x"]])
def test_a_model_finds_its_columns_whatever_they_are_called(tables, names):
    x = (10 * tables[0]).round().set_axis(names, axis=1)
    x.to_csv("x.csv", index=False)
    weyl("whiten", "x.csv", "--header", "yes", "--labels", "no", "--save", "m.npz", "-o", "z.npy")
    x[names[::-1]].assign(**{"9": 0.5}).to_csv("turned.csv", index=False)
    weyl("apply", "m.npz", "turned.csv", "-o", "again.npy")
    near(np.load("again.npy"), np.load("z.npy"))
    weyl("apply", "m.npz", "turned.csv", "-o", "z.csv")
    weyl("apply", "m.npz", "z.csv", "--inverse", "-o", "back.npy")
    near(np.load("back.npy"), x)


def test_two_groups_of_columns_in_one_file(tables):
    result = fields("cca", "a.csv", "a.csv", "--x-columns", "c1", "--y-columns", "c3")
    near(result["correlations"], abs(tables[0].c1.corr(tables[0].c3)))


def test_tables_in_different_formats(tables):
    x, y = tables
    expected = fields("cca", "a.csv", "b.csv")["correlations"]
    np.savez("both.npz", x=x, y=y)
    for arguments in (
        ["both.npz", "--x-name", "x", "--y-name", "y"],
        ["b.csv", "--name", "x", "--header", "yes"],
    ):
        near(fields("cca", "both.npz", *arguments)["correlations"], expected)


def test_wide_tables_get_a_ridge():
    rng = np.random.default_rng(1)
    np.save("x.npy", rng.standard_normal((30, 20)))
    np.save("y.npy", rng.standard_normal((30, 15)))
    text = summary("cca", "x.npy", "y.npy", "--permutations", 9, "--report", "r.html")
    assert "on held-out rows (5 folds). Unrelated tables exceed about 0.43" in text
    assert "even in unrelated tables" in Path("r.html").read_text()
    assert "30 rows are too few" in refusal("cca", "x.npy", "y.npy", "--ridge", 0, status=1)


def test_tables_that_do_not_fit_together(tables):
    x, y = tables
    y[1:].to_csv("short.csv")
    assert "60 rows but short.csv has 59" in refusal("cca", "a.csv", "short.csv", status=1)
    y.rename({"s9": "t9"}).to_csv("other.csv")
    assert "'s9' is only in" in refusal("cca", "a.csv", "other.csv", status=1)
    weyl("cca", "a.csv", "other.csv", "--labels", "no")
    for groups in (x.assign(site="north"), x.assign(sex=["f", "m"] * 30).set_index("sex")):
        groups.to_csv("groups.csv")
        assert "0 and 1" in refusal("cca", "a.csv", "b.csv", "--confounds", "groups.csv", status=1)
    y.loc["s59", "c2"] = np.nan
    y[::-1].to_csv("gap.csv")
    for command in (["cca", "a.csv"], ["whiten"]):
        assert fields(*command, "gap.csv")["incomplete_rows"] == 1
    message = refusal("compare", "b.csv", "gap.csv", status=1)
    assert "gap.csv, line 3, column 3 (c2): a missing value (NaN);" in message


@pytest.mark.usefixtures("noisy")
def test_a_denoising_model_cleans_its_own_rows():
    weyl("denoise", "y.csv", "--center", "-o", "clean.csv", "--save", "m.npz")
    weyl("apply", "m.npz", "y.csv", "-o", "again.csv")
    near(read("again.csv"), read("clean.csv"), 1e-5)
    weyl("apply", "m.npz", "y.npy", "--scores", "-o", "scores.npy")
    model = np.load("m.npz")
    near(np.load("scores.npy"), model["u"] * model["s"], 1e-5)
    assert model["row_names"][0] == "s1"
    assert "kind 'denoise'" in refusal("apply", "m.npz", "y.csv", "--inverse", status=2)


def test_a_stack_is_saved_but_not_applied(noisy):
    np.save("stack.npy", noisy.reshape(3, 40, 40))
    weyl("denoise", "stack.npy", "-o", "clean.npy", "--save", "m.npz")
    model = np.load("m.npz")
    near(model["u"] * model["s"][:, None] @ model["vt"], np.load("clean.npy"))
    assert "kind 'stack'" in refusal("apply", "m.npz", "y.npy", status=1)
    assert "stack" in refusal("whiten", "stack.npy", status=1)


@pytest.mark.usefixtures("tables")
def test_models_that_cannot_be_used():
    weyl("whiten", "a.csv", "--save", "m.npz", "-o", "z.npy")
    assert "'c4' is not among" in refusal("apply", "m.npz", "b.csv", status=1)
    np.save("narrow.npy", np.ones((5, 3)))
    assert "3 columns, but the model needs 4" in refusal("apply", "m.npz", "narrow.npy", status=1)
    assert "not a weyl model" in refusal("apply", "a.csv", "a.csv", status=1)
    arrays = dict(np.load("m.npz"))
    for change, message in [
        ({"format_version": 3}, "newer weyl"),
        ({"kind": "ica"}, "newer weyl"),
        ({"matrix": np.eye(3)}, "damaged"),
        ({"matrix": np.full((4, 4), np.nan)}, "damaged"),
        ({"mean": np.zeros(5)}, "damaged"),
        ({"cols": -1}, "damaged"),
        ({"col_names": ["c1"]}, "damaged"),
        ({"method": np.array([{}])}, "damaged"),
    ]:
        np.savez("bad.npz", **arrays | change)
        assert message in refusal("apply", "bad.npz", "a.csv", status=1)
    foreign = {"matrix": np.asfortranarray(arrays["matrix"].astype(">f8")), "later": np.ones(2)}
    np.savez_compressed("other.npz", **arrays | foreign)
    weyl("apply", "other.npz", "a.csv", "-o", "again.npy")
    near(np.load("again.npy"), np.load("z.npy"), 0)

    np.savez_compressed("large.npz", **arrays, later=np.zeros(1 << 18))
    weyl("apply", "large.npz", "a.csv", "--memory", "1M", "-o", "again.npy")
    near(np.load("again.npy"), np.load("z.npy"), 1e-12)

    whole = Path("m.npz").read_bytes()
    at = whole.index(arrays["matrix"].tobytes())
    for damaged in (b"", whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        Path("bad.npz").write_bytes(damaged)
        assert "damaged" in refusal("apply", "bad.npz", "a.csv", "-o", "out.csv", status=1)
    assert not Path("out.csv").exists()
