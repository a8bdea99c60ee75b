"""Published tables, whose true signal nobody knows: what must hold all the same."""

import re

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, real_table, summary


@pytest.mark.parametrize(
    ("name", "shape", "most_removed"),
    [
        ("tecator_spectra.csv", (215, 100), 0.01),
        ("coffee_ftir.csv", (60, 1841), 0.1),
        ("eeg_biosemi64.csv", (2048, 64), 0.2),
    ],
)
def test_spectra_and_signals_keep_their_shape_and_most_of_their_variation(
    name, shape, most_removed
):
    found = fields("denoise", real_table(name))
    assert (found["rows"], found["cols"]) == shape
    text = summary("denoise", name, "-o", "clean.csv")
    assert bool(re.search(r"Rank \d", text)) == (found["fit"] == "good")

    before, after = pd.read_csv(name), pd.read_csv("clean.csv")
    assert list(after.columns) == list(before.columns)
    assert after.select_dtypes(exclude="number").equals(before.select_dtypes(exclude="number"))
    before, after = before.select_dtypes("number"), after.select_dtypes("number")
    assert (
        0 < np.linalg.norm(after - before) < most_removed * np.linalg.norm(before - before.mean())
    )


def test_iris_comes_back_unchanged_and_says_so():
    name = real_table("iris.csv")
    text = summary("denoise", name, "-o", "clean.csv")
    assert "unchanged" in text
    assert not re.search(r"Rank \d", text)
    assert fields("denoise", name)["fit"] == "poor"
    assert pd.read_csv("clean.csv").equals(pd.read_csv(name))
