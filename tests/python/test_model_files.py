import copy
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import assert_close, noisy, noisy_stack, output_of

import weyl

RESULTS = {
    "plain": lambda: weyl.denoise(noisy()),
    "centred float32": lambda: weyl.denoise(noisy().astype(np.float32) + 3, center=True),
    "rank 0": lambda: weyl.denoise(noisy(rank=0)),
    "unchanged": lambda: weyl.denoise(noisy(150, 4, rank=3)),
    "table": lambda: weyl.denoise(pd.DataFrame(noisy()).add_prefix("µ")),
    "stack": lambda: weyl.denoise(noisy_stack().astype(np.float32), center=True),
    "stack of rank 0": lambda: weyl.denoise(np.zeros((3, 20, 10))),
    "stack left unchanged": lambda: weyl.denoise(np.stack([noisy(150, 4, rank=3)] * 2)),
}


def assert_same(result, original):
    assert type(result) is type(original)
    assert result.to_dict() == original.to_dict()
    assert (str(result), result.col_names) == (str(original), original.col_names)
    for name in ("u", "s", "vt"):
        np.testing.assert_array_equal(getattr(result, name), getattr(original, name), strict=True)
    assert_close(result.matrix(), original.matrix())


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.npz"
    weyl.denoise(noisy()).save(path)
    return path


@pytest.mark.parametrize("name", RESULTS)
def test_results_survive_files_and_pickles(name, tmp_path):
    original = RESULTS[name]()
    original.save(tmp_path / "model")
    weyl.load(tmp_path / "model").save(tmp_path / "again")
    assert_same(weyl.load(tmp_path / "again"), original)
    assert_same(pickle.loads(pickle.dumps(original)), original)
    assert_same(copy.deepcopy(original), original)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again", "model"]


def test_a_pickle_keeps_the_table_and_a_file_its_names(tmp_path):
    frame = pd.DataFrame(noisy()).add_prefix("c").assign(site="north")
    result = weyl.denoise(frame)
    unpickled = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(unpickled.matrix(), result.matrix())
    result.save(tmp_path / "model.npz")
    loaded = weyl.load(tmp_path / "model.npz")
    assert loaded.notes == unpickled.notes == result.notes
    reversed_columns = frame.iloc[:, ::-1]
    pd.testing.assert_frame_equal(loaded.transform(reversed_columns), result.matrix().iloc[:, ::-1])


def test_numpy_opens_the_file(saved):
    with np.load(saved, allow_pickle=False) as file:
        arrays = dict(file)
    assert (arrays["format_version"], arrays["kind"], arrays["rank"]) == (2, "denoise", 3)
    assert_close((arrays["u"] * arrays["s"]) @ arrays["vt"], weyl.denoise(noisy()).matrix())


def test_format_1_stays_readable(tmp_path):
    """Written from the documented format. Never change this input."""
    np.savez_compressed(
        tmp_path / "model.npz",
        format_version=1,
        kind="denoise",
        rows=2,
        cols=2,
        rank=1,
        sigma=0.1,
        noise="white",
        rule="shrink",
        solver="exact",
        fit="good",
        missing=0,
        threshold=1.0,
        observed=[10.0],
        s=[5.0],
        notes=["A note."],
        left_cosines=[0.9],
        right_cosines=[0.8],
        mean=np.array([1, 2], ">f8"),
        u=[[1.0], [0.0]],
        vt=[[0.6, 0.8]],
        projection=[[0.3], [0.4]],
        col_names=["a", "b"],
        from_a_later_release=[1, 2, 3],
    )
    model = weyl.load(tmp_path / "model.npz")
    assert_close(model.matrix(), [[4, 6], [1, 2]])
    assert_close(model.transform([[7, 10]]), [[4, 6]])
    assert (model.notes, model.col_names, model.expected_mse) == (["A note."], ["a", "b"], None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "newer weyl"),
        ({"kind": "from_the_future"}, "newer weyl"),
        ({"format_version": None}, "not a weyl model"),
        ({"format_version": "1"}, "format_version"),
        ({"s": None}, "s is missing"),
        ({"rank": 4}, r"shape \(3,\), not \(4,\)"),
        ({"vt": np.ones((3, 59))}, "vt has shape"),
        ({"vt": np.full((3, 60), np.nan)}, "vt has an impossible value"),
        ({"rule": None}, "rule is missing"),
        ({"mean": np.ones(2)}, "mean has shape"),
        ({"col_names": ["a"]}, "col_names has shape"),
        ({"u": np.ones((120, 3), dtype=int)}, "damaged"),
        ({"s": np.array([1, 2, 3], dtype=object)}, "plain array"),
        ({"rule": "best"}, "rule is 'best'"),
        ({"sigma": "large"}, "sigma"),
    ],
)
def test_a_wrong_file_is_refused(saved, changes, message):
    with np.load(saved) as file:
        arrays = dict(file) | changes
    np.savez(saved, **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(ValueError, match=message) as raised:
        weyl.load(saved)
    assert str(saved) in str(raised.value)


def test_a_damaged_file_is_refused_or_read_whole(saved):
    original, whole = weyl.load(saved), saved.read_bytes()
    directory = whole.index(b"PK\x01\x02")

    @given(st.integers(0, len(whole) - 1) | st.integers(directory, len(whole) - 1), st.booleans())
    def check(place, cut):
        rest = b"" if cut else bytes([whole[place] ^ 0x41]) + whole[place + 1 :]
        saved.write_bytes(whole[:place] + rest)
        try:
            model = weyl.load(saved)
        except ValueError:
            return
        assert_same(model, original)

    check()


def test_a_damaged_directory_cannot_hide_an_optional_array(saved):
    weyl.denoise(noisy(), center=True).save(saved)
    damaged = bytearray(saved.read_bytes())
    comment_length = damaged.rindex(b"projection.npy") - 14
    damaged[comment_length] = 0xFF
    saved.write_bytes(damaged)
    with pytest.raises(ValueError, match="damaged"):
        weyl.load(saved)


def test_a_false_shape_claims_no_memory(saved):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("mean.npy", header.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        weyl.load(saved)


def test_a_failed_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    printed = output_of(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
        try:
            weyl.denoise(noisy(seed=1)).save({str(saved)!r})
        except OSError as error:
            print(error.filename)
    """)
    assert Path(printed) == saved
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_keeps_a_link_and_a_mode(saved):
    saved.chmod(0o600)
    link = saved.with_name("link.npz")
    link.symlink_to(saved)
    weyl.denoise(noisy(rank=2)).save(link)
    assert link.is_symlink()
    assert (saved.stat().st_mode & 0o777, weyl.load(saved).rank) == (0o600, 2)
