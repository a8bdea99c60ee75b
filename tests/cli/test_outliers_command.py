"""weyl denoise --outliers."""

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, planted, weyl


def test_outliers_are_written_with_labels_value_and_estimate():
    signal, y = planted()
    y[11, 30], y[57, 4] = 150, -999
    names = [f"=ch,{j}" for j in range(y.shape[1])]
    pd.DataFrame(y, [f"s{i}" for i in range(len(y))], names).to_csv("y.csv")
    found = fields("denoise", "y.csv", "--outliers", "outliers.csv", "-o", "clean.npy")
    assert (found["rank"], found["noise"], found["outliers"]) == (3, "robust", [[12, 31], [58, 5]])
    table = pd.read_csv("outliers.csv")
    assert table.drop(columns="estimate").to_dict("list") == {
        "row_label": ["s11", "s57"],
        "column_label": ["'=ch,30", "'=ch,4"],
        "row": [12, 58],
        "column": [31, 5],
        "value": [150, -999],
    }
    assert list(table.estimate) == pytest.approx(np.load("clean.npy")[[11, 57], [30, 4]])
    assert list(table.estimate) == pytest.approx(signal[[11, 57], [30, 4]], abs=0.7)


@pytest.mark.usefixtures("noisy")
def test_without_outliers_the_table_is_its_header():
    weyl("denoise", "y.npy", "--outliers", "outliers.csv")
    table = pd.read_csv("outliers.csv")
    assert (len(table), list(table)) == (0, ["row", "column", "value", "estimate"])
