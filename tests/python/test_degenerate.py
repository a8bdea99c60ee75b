"""Rows that hold no fresh noise, and tables too small to judge."""

import dask.array as da
import numpy as np
import pytest
from planted import assert_close, noisy

import weyl
from weyl._dask import workers


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("values", [(0, 0), (7, 7), (7, -3), (0, 2)])
def test_a_model_gives_its_constant_rows_as_the_fit_did(values, center, tmp_path):
    y = noisy(200, 60) + 10 * np.random.default_rng(1).standard_normal(60)
    y[5], y[9] = values
    result = weyl.denoise(y, center=center)
    result.save(tmp_path / "model.npz")
    for model in (result, weyl.load(tmp_path / "model.npz")):
        np.testing.assert_allclose(model.transform(y), result.matrix(), atol=1e-9)
        np.testing.assert_allclose(model.transform(y[[5, 9]]), y[[5, 9]], atol=1e-9)
        assert_close(model.scores(y), result.u * result.s)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("noise", ["white", "auto"])
@pytest.mark.parametrize("shift", ["none", "offset", "centred"])
def test_copies_are_found_in_chunks_of_either_order(shift, noise, dtype, monkeypatch):
    monkeypatch.setattr(workers, "COPY_BYTES", 0)
    y = noisy(400, 120)
    y = {"none": y, "offset": y + 1e3, "centred": y - y.mean(1, keepdims=True)}[shift].astype(dtype)
    half = da.from_array(y, (200, -1))
    lazy = weyl.denoise(da.concatenate([half, half.map_blocks(np.asfortranarray)]), noise=noise)
    whole = weyl.denoise(np.vstack([y, y]), noise=noise)
    assert (lazy.rank, lazy.fit) == (whole.rank, "good")
    assert lazy.rank == 3 + (shift == "offset")
    assert any("400 rows that repeat" in note for note in lazy.notes)


def test_rows_that_differ_in_the_tenth_digit_are_no_copies(monkeypatch):
    monkeypatch.setattr(workers, "COPY_BYTES", 0)
    y = noisy(400, 120)
    y = np.vstack([y, y[:1], y[1:] * (1 + 1e-10 * noisy(399, 120, seed=1))])
    notes = weyl.denoise(da.from_array(y, (200, -1)), noise="white").notes
    assert any("row 401, which repeats" in note for note in notes)


def test_a_table_too_small_to_judge_has_no_sigma(tmp_path):
    y = np.random.default_rng(0).standard_normal((300, 4)) * [1, 5, 30, 200]
    result = weyl.denoise(y)
    assert result.unchanged is not None
    result.save(tmp_path / "model.npz")
    result.report(tmp_path / "page.html")
    assert (
        result.sigma is result.to_dict()["sigma"] is weyl.load(tmp_path / "model.npz").sigma is None
    )
    stack = weyl.denoise(np.stack([y, 2 * y]))
    assert stack.to_dict()["sigma"] == [None, None]
    assert "nan" not in str(result) + str(stack)
    assert weyl.denoise(y, sigma=1.0).sigma == 1
