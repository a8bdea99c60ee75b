"""Counts, from the command."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from cli_support import fields, planted, refusal, weyl


@pytest.mark.parametrize("name", ["y.npy", "y.npz"])
def test_rates_and_the_embedding_are_written(name):
    rng = np.random.default_rng(0)
    group = np.arange(300) % 3
    mean = rng.lognormal(0, 0.5, (300, 1)) * rng.gamma(0.5, 1, (3, 100))[group]
    truth = rng.gamma(mean, 1)
    y = rng.poisson(truth).astype(float)
    np.save("y.npy", y)
    scipy.sparse.save_npz("y.npz", scipy.sparse.csc_array(y))
    outputs = "-o", "x.npy", "--rates", "r.npy", "--embedding", "e.npy", "--save", "model.npz"
    found = fields("denoise", name, *outputs)
    assert (found["rank"], found["noise"], found["support"]) == (3, "counts", "counts")
    estimate, rates, points = map(np.load, ("x.npy", "r.npy", "e.npy"))
    assert min(estimate.min(), rates.min()) >= 0
    assert np.mean((rates - truth) ** 2) < 1.15 * np.mean(((mean + y) / 2 - truth) ** 2)
    assert np.mean((points @ points[:3].T).argmax(1) == group) > 0.98
    weyl("apply", "model.npz", "y.npy", "-o", "again.npy")
    assert np.load("again.npy") == pytest.approx(estimate, abs=1e-9)


def test_rates_of_other_numbers_are_refused_before_anything_is_written():
    np.save("y.npy", planted()[1])
    outputs = "-o", "x.npy", "--rates", "r.npy"
    assert "model of counts" in refusal("denoise", "y.npy", *outputs, status=1)
    assert [path.name for path in Path().glob("*.npy")] == ["y.npy"]
