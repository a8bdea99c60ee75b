import tracemalloc

import numpy as np
import pandas as pd
import pytest
from planted import assert_close, noisy

import weyl

NAMES = [f"band {i}" for i in range(60)]


def table():
    return pd.DataFrame(noisy(), [f"sample {i // 2}" for i in range(120)], NAMES)


def table_with_text():
    frame = table()
    frame.insert(0, "site", ["north", "=1+1", None] * 40)
    frame.insert(9, "day", pd.date_range("2020-01-01", periods=120))
    frame.insert(20, "batch", pd.Categorical([1, 2] * 60))
    frame["valid"] = True
    return frame


def test_labels_and_text_are_kept():
    frame = table_with_text()
    result = weyl.denoise(frame)
    expected = table_with_text()
    expected[NAMES] = weyl.denoise(noisy()).matrix()
    pd.testing.assert_frame_equal(result.matrix(), expected)
    pd.testing.assert_frame_equal(frame, table_with_text())
    assert (result.cols, result.col_names, result.row_names[2]) == (60, NAMES, "sample 1")
    assert "site, day, batch, valid" in result.notes[0]
    assert result.to_dict()["notes"] == result.notes
    assert "site" in str(result)


@pytest.mark.parametrize(
    "columns",
    [
        pd.RangeIndex(60),
        pd.Index(np.linspace(850, 1050, 60), name="nm"),
        pd.Index(["twice", "again"] * 30),
        pd.MultiIndex.from_product([["a", "b"], range(30)]),
    ],
)
def test_any_kind_of_column_label(columns):
    frame = table().set_axis(columns, axis=1)
    result = weyl.denoise(frame)
    expected = pd.DataFrame(weyl.denoise(noisy()).matrix(), frame.index, columns)
    pd.testing.assert_frame_equal(result.matrix(), expected)
    pd.testing.assert_frame_equal(result.transform(frame), expected)


@pytest.mark.parametrize("dtype", ["Float64", "Int64", object, str])
def test_numbers_in_other_column_types_are_data(dtype):
    frame = (100 * table()).round()
    estimate = weyl.denoise(frame.astype(dtype)).matrix()
    pd.testing.assert_frame_equal(estimate, weyl.denoise(frame).matrix())


def test_float32_is_kept_and_not_copied():
    frame = pd.DataFrame(noisy(4000, 100).astype(np.float32))
    tracemalloc.start()
    result = weyl.denoise(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 100
    assert set(result.matrix().dtypes) == {np.dtype(np.float32)}


def test_a_stray_word_is_an_error_and_not_a_dropped_column():
    frame = table().astype({"band 3": object})
    frame.iloc[10, 3] = "oops"
    with pytest.raises(ValueError, match="'band 3' holds numbers, but 'oops' in row sample 5"):
        weyl.denoise(frame)


def test_messages_use_the_labels():
    frame = table_with_text()
    frame.loc["sample 4", "band 30"] = np.inf
    with pytest.raises(ValueError, match="band 30"):
        weyl.denoise(frame)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"a": ["x", "y"]}), "no column of numbers"),
        (pd.DataFrame(), "empty"),
        (table() * 1j, "complex"),
    ],
)
def test_unusable_tables(frame, message):
    with pytest.raises(ValueError, match=message):
        weyl.denoise(frame)


def test_new_rows_are_matched_by_name():
    frame = table_with_text()
    result = weyl.denoise(frame)
    shuffled = frame.iloc[:7, ::-1]
    pd.testing.assert_frame_equal(result.transform(shuffled), result.matrix().iloc[:7, ::-1])
    scores = result.scores(shuffled)
    assert scores.columns.tolist() == ["component_1", "component_2", "component_3"]
    assert scores.index.equals(shuffled.index)
    assert_close(scores, (result.u * result.s)[:7])
    with pytest.raises(ValueError, match="lacks columns that the model needs: band 8"):
        result.transform(frame.drop(columns="band 8"))
    with pytest.raises(ValueError, match="names repeat: band 8"):
        result.transform(frame[[*NAMES, "band 8"]])
    with pytest.raises(ValueError, match="needs numbers in band 8"):
        result.transform(frame.assign(**{"band 8": "text"}))
