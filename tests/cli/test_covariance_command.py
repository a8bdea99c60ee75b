"""The covariance command, and rows that have gaps or groups in whiten and cca."""

import numpy as np
import pandas as pd
from cli_support import fields, refusal, weyl


def table(rows=60, cols=6, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, 1)) + rng.standard_normal((rows, cols))
    return pd.DataFrame(values, [f"r{i}" for i in range(rows)]).add_prefix("c")


def read(path):
    return pd.read_csv(path, index_col=0)


def test_each_form_is_written_with_the_columns_names():
    table().to_csv("x.csv")
    for form in ("covariance", "correlation", "precision"):
        found = fields(
            "covariance", "x.csv", "-o", f"{form}.csv", "--form", form, "--save", "m.npz"
        )
        written = read(f"{form}.csv")
        assert list(written.index) == list(written.columns) == list(table().columns)
        np.testing.assert_allclose(written, np.load("m.npz")[form], rtol=1e-12)
    np.testing.assert_allclose(written.to_numpy() @ found["covariance"], np.eye(6), atol=1e-12)
    assert "applies to no new rows" in refusal("apply", "m.npz", "x.csv", status=1)
    assert "-o" in refusal("covariance", "x.csv", "--form", "precision", status=2)


def test_a_correlation_matrix_is_sent_from_denoise_to_covariance():
    sample = table(20, 30).corr().round(6)
    sample.to_csv("r.csv")
    assert "weyl covariance --samples" in fields("denoise", "r.csv", "-o", "o.csv")["notes"][-1]
    assert read("o.csv").equals(sample)
    assert "give samples" in refusal("covariance", "r.csv", status=1)
    weyl("covariance", "r.csv", "--samples", 20, "-o", "o.csv", "--report", "page.html")
    cleaned = read("o.csv")
    assert cleaned.index.equals(sample.index)
    assert (np.diag(cleaned) == 1).all()
    assert np.linalg.eigvalsh(cleaned)[0] > 0.1


def test_rows_with_gaps_keep_their_place_in_the_output():
    x = table()
    x.iloc[4, 1] = np.nan
    x.to_csv("x.csv")
    found = fields("whiten", "x.csv", "--method", "pca", "--components", 2, "-o", "z.csv")
    assert (found["rows"], found["incomplete_rows"]) == (59, 1)
    assert read("z.csv").index[read("z.csv").isna().all(axis=1)].tolist() == ["r4"]
    np.testing.assert_allclose(read("z.csv").cov(), np.eye(2), atol=1e-12)
    weyl("cca", "x.csv", "x.csv", "--x-columns", "c0,c1", "--y-columns", "c2,c3", "-o", "s.csv")
    assert read("s.csv").filter(like="_").isna().sum().tolist() == [1, 1, 0, 0]


def test_groups_may_be_text_or_numbers_in_either_table():
    x, y, subjects = table(), table(seed=1), np.arange(60) % 10
    x.to_csv("x.csv")
    y.to_csv("y.csv")
    x.assign(who=[f"s{number}" for number in subjects]).to_csv("text.csv")
    y.assign(who=subjects)[::-1].to_csv("numbers.csv")
    first = fields("cca", "text.csv", "y.csv", "--groups", "who")
    second = fields("cca", "x.csv", "numbers.csv", "--groups", "who")
    assert (second["groups"], second["y_cols"], second["p_values"]) == (10, 6, first["p_values"])
    assert "--groups" in refusal("cca", "x.csv", "y.csv", "--groups", "who", status=2)
