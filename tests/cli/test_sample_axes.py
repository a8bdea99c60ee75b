"""--sample-axes gives the result of the matrix that NumPy unfolds, in the input's shape."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import xarray as xr
from cli_support import fields, planted, refusal, summary, weyl

SHAPE = (6, 5, 1, 4, 7)


def save_hdf5(path, array):
    with h5py.File(path, "w") as file:
        file["y"] = array


def save_mat73(path, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["y"] = array.T
        file["y"].attrs["MATLAB_class"] = np.bytes_("double")


WRITERS = {
    "c.npy": np.save,
    "fortran.npy": lambda path, a: np.save(path, np.asfortranarray(a)),
    "y.npz": np.savez,
    "y.h5": save_hdf5,
    "y.mat": lambda path, a: scipy.io.savemat(path, {"y": a}),
    "v73.mat": save_mat73,
    "y.nc": lambda path, a: xr.DataArray(a, name="y").to_netcdf(path),
}
READERS = {
    "o.npy": np.load,
    "o.mat": lambda path: [*scipy.io.loadmat(path).values()][-1],
    "o.nc": lambda path: xr.load_dataarray(path).values,
}


@pytest.mark.parametrize("axes", [(0, 1), (3, 4), (0, 3), (1, 2, 4)])
def test_every_format_unfolds_and_folds_back(axes):
    order = [*axes, *(axis for axis in range(len(SHAPE)) if axis not in axes)]
    sides = [SHAPE[axis] for axis in order]
    rows = int(np.prod(sides[: len(axes)]))
    flat = planted(rows, 840 // rows, rank=2)[1]

    def fold(matrix):
        return np.ascontiguousarray(matrix.reshape(sides).transpose(np.argsort(order)))

    np.save("flat.npy", flat)
    weyl("denoise", "flat.npy", "-o", "expected.npy", "--loadings", "vectors.npy")
    option = ["--sample-axes", ",".join(str(axis + 1) for axis in axes), "--loadings", "v.npy"]
    for i, (name, write) in enumerate(WRITERS.items()):
        write(name, fold(flat))
        output = list(READERS)[i % len(READERS)]
        assert fields("denoise", name, *option, "-o", output)["rows"] == rows
        expected = fold(np.load("expected.npy"))
        np.testing.assert_allclose(READERS[output](output), expected, atol=1e-9, strict=True)
        vectors = np.load("vectors.npy").reshape(*sides[len(axes) :], 2)
        np.testing.assert_allclose(np.load("v.npy"), vectors, atol=1e-9, strict=True)


def test_long_rows_are_written_across_blocks():
    cube = np.random.default_rng(0).standard_normal((3, 7, 301, 101), np.float32)
    np.save("y.npy", cube)
    for axes in ("1,2,3", "4"):
        for output in ("o.npy", "o.nc"):
            weyl(
                "denoise", "y.npy", "--sample-axes", axes, "--rank", 1, "--sigma", 0.1, "-o", output
            )
        assert np.array_equal(READERS["o.nc"]("o.nc"), np.load("o.npy"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["0"], 'no axis "0"; use names or numbers from 1, among: t (9), y (8), x (7)'),
        (["4"], 'no axis "4"'),
        (["time"], 'no axis "time"'),
        (["1,"], 'no axis ""'),
        (["y,2"], "axis 2 twice"),
        (["t,y,x"], "leaves no variables"),
        (["t", "--transpose"], "keep one"),
        (["t", "--columns", "1"], "--columns cannot"),
    ],
)
def test_wrong_axes_are_refused(options, words):
    xr.DataArray(np.ones((9, 8, 7)), dims=("t", "y", "x")).to_netcdf("y.nc")
    assert words in refusal("denoise", "y.nc", "--sample-axes", *options, status=2)


def test_without_it_the_option_is_named(noisy):
    np.save("three.npy", noisy.reshape(4, 30, 40))
    np.save("four.npy", noisy.reshape(4, 30, 5, 8))
    assert "--sample-axes" in summary("denoise", "three.npy")
    assert "--sample-axes" in refusal("whiten", "three.npy", status=1)
    assert "among: 1 (4), 2 (30), 3 (5), 4 (8)" in refusal("denoise", "four.npy", status=1)
    assert fields("denoise", "y.csv", "--sample-axes", 2)["rows"] == 40


@pytest.mark.parametrize("options", [[], ["--transpose"]])
def test_matlab_output_has_the_labels(noisy, options):
    Path("y.csv").write_text(Path("y.csv").read_text().replace("c1,", "=é€,"))
    np.save("single.npy", np.float32(noisy[:9, :9]))
    for source in ("single.npy", "y.csv"):
        for name in ("o.mat", "o.npy"):
            weyl("denoise", source, "-o", name, *options)
        out = scipy.io.loadmat("o.mat", squeeze_me=True)
        np.testing.assert_array_equal(out["data"], np.load("o.npy"), strict=True)
    assert (out["col_names"][0], out["row_names"][-1]) == ("=é€", "s120")
    assert fields("spectrum", "o.mat")["frobenius"] == pytest.approx(np.linalg.norm(out["data"]))


def save_field(name="y.nc", order=("time", "lat", "lon")):
    """Gives the matrix and its columns of sea."""
    y = planted()[1][:, :36].copy()
    sea = np.arange(36) % 7 != 1
    y[:, ~sea] = np.nan
    field = xr.DataArray(y.reshape(-1, 6, 6), dims=("time", "lat", "lon"), name="t")
    field.transpose(*order).to_netcdf(name)
    np.save("sea.npy", y[:, sea])
    return y, sea


FIELD = ("y.nc", "--sample-axes", "time")


def test_land_is_left_out_of_a_spectrum_and_a_covariance():
    sea = save_field()[1]
    expected = fields("spectrum", "sea.npy")["values"]
    np.testing.assert_allclose(fields("spectrum", *FIELD)["values"], expected)
    weyl("covariance", "sea.npy", "-o", "expected.npy")
    weyl("covariance", *FIELD, "-o", "o.npy")
    found = np.load("o.npy")
    np.testing.assert_allclose(found[np.ix_(sea, sea)], np.load("expected.npy"), atol=1e-9)
    assert np.array_equal(np.isfinite(found), np.outer(sea, sea))


@pytest.mark.parametrize("method", ["zca", "cholesky", "pca"])
def test_land_stays_masked_through_whitening(method):
    y, sea = save_field()
    weyl("whiten", "sea.npy", "--method", method, "-o", "expected.npy")
    weyl("whiten", *FIELD, "--method", method, "--save", "m.npz", "--report", "r.html")
    weyl("apply", "m.npz", *FIELD, "-o", "o.npy")
    white = np.load("o.npy").reshape(len(y), -1)
    kept = white if method == "pca" else white[:, sea]
    np.testing.assert_allclose(kept, np.load("expected.npy"), atol=1e-8)
    np.save("white.npy", white)
    weyl("apply", "m.npz", "white.npy", "--inverse", "-o", "back.npy")
    np.testing.assert_allclose(np.load("back.npy"), y, atol=1e-8)


@pytest.mark.parametrize("command", ["denoise", "fill", "whiten"])
def test_a_model_keeps_the_axes_and_refuses_others(command):
    save_field()
    save_field("swapped.nc", ("time", "lon", "lat"))
    weyl(command, *FIELD, "--save", "m.npz")
    model = np.load("m.npz")
    assert model["shape"].tolist() == [120, 6, 6]
    assert model["sample_axes"].tolist() == [0]
    assert model["dim_names"].tolist() == ["time", "lat", "lon"]
    assert "lon (6), lat (6)" in refusal("apply", "m.npz", "swapped.nc", *FIELD[1:], status=1)
