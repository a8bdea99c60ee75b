"""NetCDF files as the netCDF library writes them, and as it and xarray read weyl's."""

import gzip
import resource
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from cli_support import fields, planted, refusal, summary, weyl

FORMATS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
GAPS = np.random.default_rng(1).random((60, 20)) < 0.03
LAND = np.add.outer(np.arange(6), np.arange(8)) < 3


def save(stored, format="NETCDF4", fill=None, **attributes):
    with netCDF4.Dataset("y.nc", "w", format=format) as file:
        file.createDimension("time", None)
        file.createDimension("station", stored.shape[1])
        variable = file.createVariable("t", stored.dtype, ("time", "station"), fill_value=fill)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes)
        variable[:] = stored


def save_field(format="NETCDF4"):
    """A packed sea temperature, with what describes it."""
    field = 285 + planted(50, 48)[1].reshape(50, 6, 8)
    field[:, LAND] = np.nan
    data = xr.Dataset(
        {
            "sst": (("time", "lat", "lon"), field, {"units": "K", "grid_mapping": "crs"}),
            "lat_bounds": (("lat", "side"), np.c_[0:6, 1:7] * 1.0),
            "crs": ((), np.int32(0), {"grid_mapping_name": "latitude_longitude"}),
        },
        {
            "time": ("time", np.arange(50.0), {"units": "days since 2000-01-01"}),
            "lat": ("lat", np.arange(6) + 0.5, {"bounds": "lat_bounds"}),
            "lon": np.arange(8, dtype=np.float32),
            "depth": (("lat", "lon"), np.ones((6, 8))),
        },
        {"title": "=SUM(A1) <b>é</b>"},
    )
    packing = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 285.0, "_FillValue": -32767}
    data.to_netcdf("sea.nc", format=format, encoding={"sst": packing}, unlimited_dims="time")
    return xr.load_dataset("sea.nc")


def assert_read_as(name, expected):
    np.save("clean.npy", expected)
    found, wanted = (fields("denoise", n, "-o", f"{n}.npy") for n in (name, "clean.npy"))
    assert (found["rank"], found["missing"]) == (wanted["rank"], np.isnan(expected).sum())
    np.testing.assert_allclose(np.load(f"{name}.npy"), np.load("clean.npy.npy"), rtol=1e-5)


Y = 285 + planted(60, 20)[1]
PACKED = np.round((Y - 285) * 1000).astype("i2")
SCALE = {"scale_factor": 0.001, "add_offset": 285.0}
STORED = {
    "packed": (PACKED, -32000, {"fill": -32000, **SCALE}),
    "fill": (Y, -5.0, {"fill": -5.0}),
    "default fill": (np.float32(Y), netCDF4.default_fillvals["f4"], {}),
    "missing values": (Y, 1.5, {"missing_value": [2.5, 1.5]}),
    "valid range": (PACKED, 31000, {"valid_range": np.int16([-30000, 30000]), **SCALE}),
    "valid min": (Y, 3.0, {"valid_min": 100.0}),
    "unsigned": (np.uint8((Y - 272) * 10).view("i1"), -1, {"fill": -1, "_Unsigned": "true"}),
}


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("case", STORED)
def test_numbers_are_those_that_the_library_gives(case, format):
    stored, code, attributes = STORED[case]
    save(np.where(GAPS, stored.dtype.type(code), stored), format, **attributes)
    with netCDF4.Dataset("y.nc") as file:
        expected = file["t"][:]
    assert np.array_equal(expected.mask, GAPS)
    assert_read_as("y.nc", expected.astype("f4" if stored.dtype == "f4" else "f8").filled(np.nan))


def test_attributes_of_another_type_than_the_numbers():
    save(np.where(GAPS, np.float32(1.1), np.float32(Y)), missing_value=np.float64(1.1))
    assert_read_as("y.nc", np.where(GAPS, np.nan, np.float32(Y)))
    save(np.where(GAPS, np.int16(31000), PACKED), valid_range=[260.0, 310.0], **SCALE)
    assert_read_as("y.nc", np.where(GAPS, np.nan, PACKED * 0.001 + 285))


@pytest.mark.parametrize("stored", [PACKED, np.float64(PACKED)])
def test_plain_hdf5_has_the_same_attributes(stored):
    with h5py.File("y.h5", "w") as file:
        file["t"] = np.where(GAPS, stored.dtype.type(7), stored)
        file["t"].attrs.update({"_FillValue": 7, **SCALE})
    assert_read_as("y.h5", np.where(GAPS | (PACKED == 7), np.nan, PACKED * 0.001 + 285))


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_a_field_keeps_its_coordinates_attributes_and_mask(format):
    data = save_field(format)
    np.save("flat.npy", data.sst.values.reshape(50, -1))
    weyl("denoise", "flat.npy", "-o", "expected.npy")
    outputs = ["-o", "o.nc", "--loadings", "maps.nc", "--scores", "scores.nc", "--save", "m.npz"]
    assert fields("denoise", "sea.nc", "--sample-axes", "time", *outputs)["rows"] == 50
    out = xr.load_dataset("o.nc")
    expected = np.where(LAND, np.nan, np.load("expected.npy").reshape(50, 6, 8))
    np.testing.assert_allclose(out.sst, expected)
    xr.testing.assert_identical(out.drop_vars("sst"), data.drop_vars("sst"))
    assert (out.sst.attrs, out.encoding["unlimited_dims"]) == (data.sst.attrs, {"time"})
    maps, scores = (xr.load_dataset(name)["data"] for name in ("maps.nc", "scores.nc"))
    assert (maps.dims, scores.dims) == (("lat", "lon", "component"), ("time", "component"))
    assert np.array_equal(maps[..., 0].isnull(), LAND)
    assert np.array_equal(scores.time, data.time)
    weyl("apply", "m.npz", "sea.nc", "--sample-axes", "time", "-o", "again.nc")
    np.testing.assert_allclose(xr.load_dataset("again.nc").sst, expected, atol=0.2)


def test_a_stack_and_chosen_columns_keep_theirs():
    data = save_field()
    assert "--sample-axes, such as time" in summary("denoise", "sea.nc")
    weyl("denoise", "sea.nc", "--columns", "2-3,5-", "--rank", 1, "--sigma", 1, "-o", "o.nc")
    out, kept = xr.load_dataset("o.nc"), data.isel(lon=[1, 2, 4, 5, 6, 7])
    xr.testing.assert_identical(out.drop_vars("sst"), kept.drop_vars("sst"))
    assert np.array_equal(out.sst.isnull(), kept.sst.isnull())


def test_a_mark_for_gaps_stays_and_groups_are_kept():
    with netCDF4.Dataset("y.nc", "w") as file:
        file.createDimension("time", 60)
        file.createVariable("time", "i4", "time")[:] = np.arange(60)
        group = file.createGroup("run")
        group.createDimension("station", 20)
        for name in "ab":
            variable = group.createVariable(name, "f4", ("time", "station"), zlib=True)
            variable.missing_value = np.float32(1e20)
            variable[:] = np.ma.masked_where(np.tile(np.arange(20) == 4, (60, 1)), Y)
    assert "--name: run/a (60 x 20), run/b (60 x 20)" in refusal("denoise", "y.nc", status=1)
    weyl("denoise", "y.nc", "--name", "/run/b", "--sample-axes", "station", "-o", "o.nc")
    with netCDF4.Dataset("o.nc") as file:
        assert list(file["run"].variables) == ["time", "b"]
        found = file["run/b"][:]
    assert np.array_equal(found.mask.all(0), np.arange(20) == 4)
    assert found.data[0, 4] == np.float32(1e20)
    assert np.abs(found - Y).max() < 3


@pytest.mark.parametrize("options", [[], ["--transpose"]])
def test_labels_stay_text_through_netcdf(noisy, options):
    text = Path("y.csv").read_text().replace("c1,", "=1+1,").replace("s2,", "é<b>,")
    Path("y.csv").write_text(text)
    for name in ("o.nc", "o.npy"):
        weyl("denoise", "y.csv", "-o", name, *options)
    out = xr.load_dataset("o.nc")["data"]
    assert (out.column[0], out.row[1], out.shape) == ("=1+1", "é<b>", noisy.shape)
    assert np.array_equal(out, np.load("o.npy"))
    out.to_netcdf("classic.nc", format="NETCDF3_CLASSIC")
    for name in ("o.nc", "classic.nc"):
        lines = weyl("denoise", name, "-o", "-", "--rank", 3).stdout.splitlines()
        assert (lines[0][:10], lines[2][:5]) == (",'=1+1,c2,", "é<b>,")


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_is_cut_off_leaves_no_output(format):
    save(Y[:10, :9], format, history="long " * 300)
    whole = Path("y.nc").read_bytes()
    Path("y.gz").write_bytes(gzip.compress(whole))
    assert fields("spectrum", "y.gz")["frobenius"] == pytest.approx(np.linalg.norm(Y[:10, :9]))
    for size in (9, 60, len(whole) // 2, len(whole) - 1):
        Path("y.nc").write_bytes(whole[:size])
        assert "y.nc" in refusal("denoise", "y.nc", "-o", "o.nc", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["y.gz", "y.nc"]


def test_impossible_sizes_are_refused():
    with netCDF4.Dataset("huge.nc", "w") as file:
        file.createDimension("side", 10**9)
        file.createVariable("y", "f8", ("side", "side"), chunksizes=(10, 10))
    assert "--memory" in refusal("denoise", "huge.nc", "-o", "o.nc", status=1)
    save(Y, "NETCDF3_CLASSIC")
    whole = Path("y.nc").read_bytes()
    for place in (4, 12, 16):  # The number of records, that of dimensions, and a name's length.
        Path("y.nc").write_bytes(whole[:place] + b"\x7f" + whole[place + 1 :])
        assert "damaged" in refusal("denoise", "y.nc", "-o", "o.nc", status=1)
    assert not Path("o.nc").exists()


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("name", ["o.nc", "o.mat"])
def test_a_full_disk_leaves_the_old_output(format, name):
    save(Y, format)
    Path(name).write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    assert "free some space" in refusal("denoise", "y.nc", "-o", name, status=1, preexec_fn=limit)
    assert {path.name for path in Path().iterdir()} == {name, "y.nc"}
    assert Path(name).read_text() == "old"


@pytest.mark.parametrize("job", ["denoise", "fill", "whiten"])
@pytest.mark.parametrize("part", [{}, {"lon": 7}])
def test_a_model_finds_its_variables_by_their_coordinates(job, part):
    field = save_field()["sst"].drop_encoding().isel(part, drop=True)
    field = field.drop_vars("depth").assign_coords(lat=field["lat"] / 3)
    field[4] = np.nan
    field.to_netcdf("y.nc")
    flipped = field[:, ::-1]
    flipped.assign_coords(lat=flipped["lat"].astype(np.float32)).to_netcdf("flipped.nc")
    field.assign_coords(lat=field["lat"] + 1).to_netcdf("moved.nc")
    weyl(job, "y.nc", "--sample-axes=time", "--save", "m.npz")
    for name in ("y", "flipped"):
        weyl("apply", "m.npz", f"{name}.nc", "--sample-axes=time", "-o", f"{name}_out.nc")
    expected, found = (xr.load_dataset(f"{name}_out.nc")["sst"] for name in ("y", "flipped"))
    np.testing.assert_allclose(found[:, ::-1], expected, atol=1e-9)
    assert "lat at 0.1" in refusal("apply", "m.npz", "moved.nc", "--sample-axes=time", status=1)
