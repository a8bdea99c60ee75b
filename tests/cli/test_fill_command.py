"""weyl fill, and weyl apply with its model."""

import numpy as np
import pandas as pd
from cli_support import weyl


def test_fill_keeps_what_was_observed_and_its_model_fills_new_rows():
    rng = np.random.default_rng(1)
    truth = rng.standard_normal((150, 2)) @ rng.standard_normal((2, 12))
    y = np.round(truth + 0.1 * rng.standard_normal(truth.shape), 4)
    gaps = rng.random(y.shape) < 0.15
    frame = pd.DataFrame(np.where(gaps, np.nan, y), columns=list("abcdefghijkl"))
    frame[:120].to_csv("y.csv", index=False)
    frame[120:].to_csv("new.csv", index=False)
    weyl("fill", "y.csv", "-o", "filled.csv", "--errors", "errors.csv", "--save", "model.npz")
    weyl("apply", "model.npz", "new.csv", "-o", "applied.csv")
    filled, applied, errors = (
        pd.read_csv(f"{name}.csv").to_numpy() for name in ("filled", "applied", "errors")
    )
    both = np.vstack([filled, applied])
    assert np.array_equal(both[~gaps], y[~gaps])
    assert np.abs(both - y).max() < 0.5
    assert np.array_equal(errors > 0, gaps[:120])
