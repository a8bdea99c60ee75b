"""Each container gives its array's numbers, and comes back as the same kind."""

import datetime
import decimal
import pickle
import warnings

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from planted import assert_close, noisy

import weyl
from weyl.sklearn import CCA

with warnings.catch_warnings(action="ignore"):  # Its wheel warns of NumPy's struct sizes.
    import netCDF4

NAMES = [f"band {i}" for i in range(60)]
Y = noisy()
CLEAN = weyl.denoise(Y).matrix()
DAYS = [datetime.datetime(2020, 1, 1) + datetime.timedelta(i) for i in range(120)]
TEXT = {"site": ["north", "south", None] * 40, "day": DAYS, "valid": [True] * 120}
TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
each_table = pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)


def columns(values=Y, **more):
    return dict(zip(NAMES, np.ascontiguousarray(values.T), strict=True)) | more


def backwards(named):
    return dict(reversed(named.items()))


def numbers(table, names=NAMES):
    return np.column_stack([np.asarray(table[name]) for name in names])


@each_table
def test_a_table_comes_back_as_its_own_kind(make):
    table = make(TEXT | columns())
    result = pickle.loads(pickle.dumps(weyl.denoise(table)))
    estimate = result.matrix()
    assert type(estimate) is type(table)
    assert_close(numbers(estimate), CLEAN)
    assert all(estimate[name].equals(table[name]) for name in TEXT)
    assert (result.col_names, result.notes[0]) == (NAMES, "Not used as numbers: site, day, valid.")
    assert type(result.scores(table)) is type(weyl.whiten(table).transform(table)) is type(table)


@each_table
@pytest.mark.parametrize("fit", TABLES.values(), ids=TABLES)
def test_columns_are_matched_by_name_across_libraries(make, fit):
    result = weyl.denoise(fit(columns()))
    cleaned = result.transform(make(backwards(columns(extra=np.arange(120)))))
    assert_close(numbers(cleaned), CLEAN)
    assert np.asarray(cleaned["extra"]).tolist() == list(range(120))
    with pytest.raises(ValueError, match="lacks columns that the model needs: band 59"):
        result.transform(make(dict(list(columns().items())[:-1])))


@each_table
def test_white_rows_are_matched_by_name_on_the_way_back(make):
    model = weyl.whiten(make(columns()), "pca")
    white = model.transform(make(columns()))
    turned = make({f"component_{i}": np.asarray(white[f"component_{i}"]) for i in range(60, 0, -1)})
    assert_close(numbers(model.inverse_transform(turned)), Y)


@each_table
def test_nulls_are_gaps_and_a_stray_word_is_an_error(make):
    whole = np.round(100 * Y)
    cells = [None, *whole[1:, 3].astype(int).tolist()]
    text = [None, *map(str, cells[1:])]
    exact = [None, *map(decimal.Decimal, cells[1:])]
    whole[0, 3] = np.nan
    expected = weyl.denoise(whole).matrix()
    for column in (cells, text, exact):
        table = make(columns(whole) | {"band 3": column})
        assert_close(numbers(weyl.denoise(table).matrix()), expected)
    with pytest.raises(ValueError, match="'band 3' holds numbers, but 'oops' in row 119"):
        weyl.denoise(make(columns(whole) | {"band 3": [*text[:-1], "oops"]}))


@pytest.mark.parametrize(
    "dtype",
    [
        *("string[python]", "string[pyarrow]", "category", object, pd.SparseDtype(object)),
        *map(pd.ArrowDtype, (pa.string(), pa.large_string())),
    ],
)
def test_text_of_any_pandas_type_is_kept(dtype):
    frame = pd.DataFrame(columns(site=TEXT["site"], well=["1_2", "3_4"] * 60))
    frame = frame.astype({"site": dtype, "well": dtype})
    estimate = weyl.denoise(frame).matrix()
    pd.testing.assert_frame_equal(estimate[["site", "well"]], frame[["site", "well"]])
    assert_close(numbers(estimate), CLEAN)


@pytest.mark.parametrize(
    "dtype",
    [
        *(pd.SparseDtype(float), pd.SparseDtype(float, 0), "Float64", "Int32"),
        *map(pd.ArrowDtype, (pa.float64(), pa.int16(), pa.decimal128(9, 2), pa.string())),
    ],
)
def test_numbers_of_any_pandas_type_are_data(dtype):
    frame = pd.DataFrame(columns(np.round(100 * Y)))
    frame.iloc[5:9, 2] = np.nan
    typed = frame.astype("double[pyarrow]" if isinstance(dtype, pd.ArrowDtype) else float)
    estimate = weyl.denoise(typed.astype(dtype)).matrix()
    pd.testing.assert_frame_equal(estimate, weyl.denoise(frame).matrix())


def test_other_forms_of_table():
    assert_close(numbers(weyl.denoise(pl.DataFrame(columns()).lazy()).matrix()), CLEAN)
    assert_close(numbers(weyl.denoise(pa.record_batch(columns())).matrix()), CLEAN)
    indexed = pd.DataFrame(columns(), pd.Index(np.arange(120) ** 2, name="id"))
    assert weyl.denoise(pa.table(indexed)).col_names == NAMES
    assert weyl.denoise(pl.DataFrame(columns(Y.astype("f")))).u.dtype == np.float32


@each_table
def test_the_estimator_matches_y_by_name_and_takes_booleans(make):
    x, y = Y[:, :5], {"a": Y[:, 5], "b": Y[:, 6], "treated": Y[:, 7] > 0}
    model = CCA()
    scores = model.fit_transform(x, make(y))
    assert_close(scores[1], CCA().fit_transform(x, numbers(y, y))[1])
    assert model.score(x, make(backwards(y))) == pytest.approx(model.correlations_.mean())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pd.DatetimeIndex(DAYS, tz="UTC"), lambda index: index.tz_convert("Asia/Tokyo")),
        (pd.Index(np.arange(120) + 5), lambda index: index.astype(float)),
        (pd.Index(np.arange(120) + 5), lambda index: index.astype(str)),
    ],
)
def test_rows_are_paired_by_the_values_of_their_labels(first, second):
    x, y = pd.DataFrame(Y[:, :4], first), pd.DataFrame(Y[:, 4:8], second(first))
    expected = weyl.cca(Y[:, :4], Y[:, 4:8]).correlations
    assert_close(weyl.cca(x, y[::-1]).correlations, expected)


@each_table
def test_rows_are_paired_by_a_shared_text_column(make):
    ids = [f"s{i}" for i in range(120)]
    x = make({"id": ids, "a": Y[:, 0], "b": Y[:, 1]})
    y = make({"id": ids[::-1], "c": Y[::-1, 2].copy(), "d": Y[::-1, 3].copy()})
    assert_close(weyl.cca(x, y).correlations, weyl.cca(Y[:, :2], Y[:, 2:4]).correlations)


def test_masks_are_gaps_however_they_come():
    mask = np.random.default_rng(0).random(Y.shape) < 0.02
    mask[:, 7] = True
    masked = np.ma.MaskedArray(np.where(mask, 1e20, Y), mask)
    expected = weyl.denoise(np.where(mask, np.nan, Y)).matrix()
    with netCDF4.Dataset("sst.nc", "w", diskless=True) as file:
        sides = file.createDimension("time", 120), file.createDimension("place", 60)
        variable = file.createVariable("sst", "f8", sides, fill_value=1e20)
        variable[:] = masked
        for data in (masked, variable, list(masked), [list(row) for row in masked]):
            estimate = weyl.denoise(data).matrix()
            assert np.array_equal(estimate.mask, np.broadcast_to(mask.all(0), mask.shape))
            assert_close(np.delete(estimate.data, 7, 1), np.delete(expected, 7, 1))


def cells(matrix=Y):
    obs = pd.DataFrame({"site": TEXT["site"]}, [f"cell {i}" for i in range(120)])
    return anndata.AnnData(matrix, obs, pd.DataFrame({"number": range(60)}, NAMES))


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_matrix])
def test_anndata_and_its_layers(store, tmp_path):
    data = cells(np.zeros_like(Y))
    data.layers["raw"] = store(Y)
    result = weyl.denoise(data, layer="raw")
    estimate = result.matrix()
    assert_close(estimate.X, weyl.denoise(store(Y)).matrix())
    pd.testing.assert_frame_equal(estimate.obs, data.obs)
    pd.testing.assert_frame_equal(estimate.var, data.var)
    assert result.scores(data).index.equals(data.obs_names)
    result.report(tmp_path / "page.html")
    result.save(tmp_path / "model.npz")
    turned = weyl.load(tmp_path / "model.npz").transform(data[:9, np.roll(np.arange(60), 7)])
    assert turned.var_names[7] == "band 0"
    assert_close(turned[:, NAMES].X, result.transform(Y[:9]))
    with pytest.raises(ValueError, match="no layer 'counts'; its layers are raw"):
        weyl.denoise(data, layer="counts")
    with pytest.raises(ValueError, match="layer is for an AnnData"):
        weyl.denoise(Y, layer="raw")


def field():
    """Maps of the sea at 120 times. One cell is land."""
    values = Y.reshape(120, 6, 10).copy()
    values[:, 2, 3] = np.nan
    coords = {"time": DAYS, "lat": np.arange(6) * 2.5, "lon": np.arange(10) * 5, "depth": 3}
    return xr.DataArray(values, coords, ("time", "lat", "lon"), "sst", {"units": "K"})


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1), (2, 3, 0, 1), (0, 2, 3, 1)])
def test_any_axes_can_be_the_samples(order, tmp_path):
    cube = Y.reshape(12, 10, 6, 10).transpose(order)
    result = weyl.denoise(cube, sample_axes=[order.index(1), order.index(0) - 4])
    result.save(tmp_path / "model.npz")
    for model in (result, weyl.load(tmp_path / "model.npz")):
        assert_close(model.matrix(), CLEAN.reshape(12, 10, 6, 10).transpose(order))
        assert_close(model.transform(cube), model.matrix())
        assert_close(model.scores(cube), (result.u * result.s).reshape(12, 10, 3))
        assert_close(model.loadings(), result.vt.T.reshape(6, 10, 3))
    result.report(tmp_path / "page.html")


def test_a_data_array_keeps_its_coordinates_and_its_land(tmp_path):
    data = field()
    result = weyl.denoise(data, sample_axes="time")
    expected = weyl.denoise(data.values.reshape(120, 60)).matrix().reshape(data.shape)
    expected[:, 2, 3] = np.nan
    xr.testing.assert_identical(result.matrix(), data.copy(data=expected))
    assert result.scores(data).dims == ("time", "component")
    maps = result.loadings()
    assert maps.dims == ("lat", "lon", "component")
    assert maps.isnull().sum() == result.rank
    result.save(tmp_path / "model.npz")
    loaded = weyl.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.matrix(), expected)

    def moved(array):
        return array.roll(lon=3, roll_coords=True).transpose("lon", "time", "lat")

    xr.testing.assert_allclose(loaded.transform(moved(data)), moved(result.transform(data)))
    one = data[0].copy()
    one[0, 0] = np.nan
    assert loaded.transform(one).isnull().sum() == 1
    with pytest.raises(ValueError, match="lacks values of 'lon' that the model needs: 0"):
        loaded.transform(data[..., 1:])
    with pytest.raises(ValueError, match=r"variables have shape \(6, 10\)"):
        loaded.transform(data.values.reshape(120, 10, 6))


def test_a_data_array_that_is_still_packed_is_unpacked():
    stored = np.round(100 * Y).astype(np.int16)
    stored[3, 4] = -999
    attrs = {"scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -999}
    estimate = weyl.denoise(xr.DataArray(stored, attrs=attrs)).matrix()
    assert_close(
        estimate, weyl.denoise(np.where(stored == -999, np.nan, stored / 100 + 280)).matrix()
    )
    assert not estimate.attrs


def test_a_stack_comes_back_as_its_own_kind():
    data = xr.DataArray(Y.reshape(2, 60, 60), {"run": ["a", "b"]}, ("run", "x", "y"))
    expected = data.copy(data=weyl.denoise(data.values).matrix())
    xr.testing.assert_identical(weyl.denoise(data).matrix(), expected)


def test_the_columns_of_a_table_can_be_the_samples():
    genes = pd.DataFrame(Y.T, NAMES).add_prefix("s").assign(kind="coding")
    result = weyl.denoise(genes, sample_axes=1)
    assert (result.rows, result.col_names) == (120, NAMES)
    assert_close(result.matrix().drop(columns="kind"), CLEAN.T)
    order = np.roll(np.arange(60), 7)
    pd.testing.assert_frame_equal(result.transform(genes.iloc[order]), result.matrix().iloc[order])
    assert result.scores(genes).index[1] == "s1"


@pytest.mark.parametrize(
    ("axes", "error", "message"),
    [
        (3, ValueError, "3 axes count from 0"),
        ("year", ValueError, "no axis has that name; use 'time', 'lat', 'lon'"),
        ((0, "time"), ValueError, "repeats an axis"),
        ((0, 1, 2), ValueError, "no axis for the variables"),
        ((), ValueError, "no axis for the observations"),
        (0.5, TypeError, "numbers or names"),
    ],
)
def test_bad_axes(axes, error, message):
    with pytest.raises(error, match=message):
        weyl.denoise(field(), sample_axes=axes)


@pytest.mark.parametrize(
    "damage",
    [{"shape": [120, 6, 11]}, {"sample_axes": [5]}, {"masked_cols": [60]}, {"dim_names": ["a"]}],
)
def test_a_damaged_shape_is_refused(damage, tmp_path):
    weyl.denoise(field(), sample_axes=0).save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        np.savez(tmp_path / "damaged.npz", **dict(arrays) | damage)
    with pytest.raises(ValueError, match="damaged"):
        weyl.load(tmp_path / "damaged.npz")
