"""Numbers that stand for gaps give the result of the same table with NaN."""

import numpy as np
import pytest
import scipy.sparse
from cli_support import fields, planted, refusal, weyl

Y = planted()[1].round(2)
GAPS = np.random.default_rng(1).random(Y.shape) < 0.02


def notes(*arguments):
    return " ".join(fields("denoise", *arguments)["notes"])


def assert_like_gaps(name, gapped, *options):
    np.save("gapped.npy", gapped)
    found = fields("denoise", name, "-o", "o.npy", *options)
    weyl("denoise", "gapped.npy", "-o", "expected.npy")
    np.testing.assert_allclose(np.load("o.npy"), np.load("expected.npy"), atol=1e-4)
    return " ".join(found["notes"])


@pytest.mark.parametrize("code", [-9999, -99.99, 999, -999.25, -32768, 1e20, 9.96921e36, -1e6])
def test_a_plain_code_is_a_gap(code):
    coded = np.where(GAPS, code, Y)
    np.savetxt("y.csv", coded, "%.10g", ",")
    np.save("y.npy", np.asfortranarray(coded, np.float32))
    for name in ("y.csv", "y.npy"):
        said = assert_like_gaps(name, np.where(GAPS, np.nan, Y))
        assert f"{GAPS.sum()} values of" in said
        assert float(said.split()[3]) == code
    assert np.array_equal(np.load("y.npy"), np.float32(coded))
    assert fields("denoise", "y.csv", "--missing", "none", "--noise", "white")["missing"] == 0


def test_codes_behind_each_other_in_stacks_and_in_sparse_files():
    codes = np.random.default_rng(2).choice([-9999, -8888, 9999], Y.shape)
    coded, gapped = np.where(GAPS, codes, Y), np.where(GAPS, np.nan, Y)
    scipy.sparse.save_npz("y.npz", scipy.sparse.csr_array(coded))
    assert fields("denoise", "y.npz")["missing"] == GAPS.sum()
    for order in "CF":
        np.save("y.npy", np.array(coded.reshape(2, 60, 40), order=order))
        assert_like_gaps("y.npy", gapped.reshape(2, 60, 40))


def test_a_code_is_judged_in_the_columns_that_hold_it():
    y = np.c_[np.round(40 + 4 * Y[:, :1]), np.round(5e4 + 9e3 * Y[:, 1:])]
    y[:6, 0] = y[7, 3] = 999
    y[8, 3] = 500
    np.save("y.npy", y)
    assert fields("denoise", "y.npy")["missing"] == 6
    y = Y.copy()
    y[:, 5:9] = -999
    np.save("y.npy", y)
    assert_like_gaps("y.npy", np.where(y == -999, np.nan, y))


@pytest.mark.parametrize(
    ("data", "code"),
    [(25 + Y, 0), (np.clip(Y.round(), -1, 1) + 1, 9), (np.abs(Y), -1), (Y, 1234)],
)
def test_a_doubtful_code_is_named_with_the_option(data, code):
    np.save("y.npy", np.where(GAPS, code, data))
    found = fields("denoise", "y.npy")
    assert found["missing"] == 0
    assert f"give --missing {code}." in found["notes"][0]
    assert_like_gaps("y.npy", np.where(GAPS, np.nan, data), "--missing", f"{code},-77")


def test_a_rare_code_is_only_named():
    y = Y.copy()
    y[:4, 2] = -9999
    np.save("y.npy", y)
    assert "-9999 occurs 4 times" in notes("y.npy")


def test_data_is_not_taken_for_codes():
    rng = np.random.default_rng(0)
    tables = [
        rng.negative_binomial(0.2, 0.2 / (0.2 + rng.lognormal(2, 1, 3000)), (9, 3000)),
        rng.poisson(0.1, (200, 50)),
        rng.integers(1, 10, (200, 20)),
        rng.integers(-1, 2, (200, 20)),
        np.clip(90 + 5 * Y, 0, 99),
        np.minimum(rng.exponential(2e4, (200, 20)).round(), 65535),
        np.corrcoef(rng.standard_normal((30, 900))),
        np.c_[Y, np.full(120, 2020), np.zeros(120)],
        1e20 * Y,
    ]
    for table in tables:
        np.save("y.npy", table)
        assert "--missing" not in " ".join(fields("spectrum", "y.npy")["notes"])


@pytest.mark.parametrize(
    ("column", "code"),
    [
        (np.full(120, 65535), 65535),
        (np.where(np.arange(120) % 3, 30 + Y[:, 0], 65535), 65535),
        (np.full(120, -77), -77),
        (np.resize([4.99, 9.99, 14.99, 99.99], 120), 99.99),
    ],
)
def test_saturation_constants_and_prices_stay_data(column, code):
    np.save("y.npy", np.c_[30 + Y, column])
    found = fields("denoise", "y.npy", "--noise", "white")
    assert found["missing"] == 0
    assert f"give --missing {code}." in found["notes"][0]


def test_one_columns_code_is_data_in_another_that_has_its_own():
    rng = np.random.default_rng(0)
    y = np.c_[rng.integers(1, 6, (200, 8)), rng.integers(60, 131, 200)].astype(float)
    y[10:13, 8] = 99
    gapped = y.copy()
    y[:8, 0], y[:6, 8] = 99, 999
    gapped[:8, 0] = gapped[:6, 8] = np.nan
    np.save("y.npy", y)
    assert_like_gaps("y.npy", gapped)


def test_listed_zeros_of_a_sparse_file_and_wrong_lists():
    y = np.where(GAPS, 0, 25 + Y)
    scipy.sparse.save_npz("y.npz", scipy.sparse.csr_array(y))
    assert_like_gaps("y.npz", np.where(GAPS, np.nan, y), "--missing", 0)
    assert "-99.99,9" in refusal("denoise", "y.npz", "--missing", "9;7", status=2)
