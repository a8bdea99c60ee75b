"""weyl fill, and weyl apply with its model."""

import numpy as np
import pandas as pd
from cli_support import refusal, weyl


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


def test_long_integers_keep_their_digits():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.standard_normal((60, 4)), columns=list("abcd"))
    frame["key"] = pd.array(rng.integers(-(2**62), 2**62, 60), "Int64")
    frame.iloc[3, 1] = frame.iloc[5, 4] = None
    frame.to_csv("y.csv", index=False)
    frame.T.to_csv("turned.csv", header=False)
    weyl("fill", "y.csv", "-o", "filled.csv", "--save", "model.npz")
    weyl("apply", "model.npz", "y.csv", "-o", "applied.csv")
    weyl("fill", "turned.csv", "--transpose", "-o", "back.csv")
    turned = pd.read_csv("back.csv", dtype=str, header=None, index_col=0).T
    for table in (*(pd.read_csv(f"{n}.csv", dtype=str) for n in ("filled", "applied")), turned):
        assert list(map(int, np.delete(table["key"].values, 5))) == frame["key"].dropna().tolist()
        assert table.notna().all(axis=None)
    np.save("y.npy", frame["key"].dropna().to_numpy(np.int64)[:58].reshape(-1, 2))
    for source, output in (("y.csv", "out.npy"), ("y.npy", "out.csv")):
        assert "would round" in refusal("fill", source, "-o", output, status=1)
