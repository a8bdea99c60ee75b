import gc
import json
import os
import subprocess
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from planted import ROOT, assert_close, noisy, planted

import weyl

TOLERANCE = {np.float64: 1e-6, np.float32: 1e-4}


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("shape", [(300, 200), (2001, 31), (45, 700)])
def test_recovers_a_planted_signal(shape, dtype):
    y, signal = planted(*shape, rank=4)
    result = weyl.denoise(y.astype(dtype))
    assert (result.rows, result.cols, result.rank, result.fit) == (*shape, 4, "good")
    assert result.sigma == pytest.approx(0.5, rel=0.02)
    estimate = result.matrix()
    assert np.linalg.norm(estimate - signal) < 1.25 * 0.5 * np.sqrt(4 * (sum(shape) - 4))
    assert {array.dtype.type for array in (estimate, result.u, result.s, result.vt)} == {dtype}
    assert_close(estimate, (result.u * result.s) @ result.vt, TOLERANCE[dtype])


@pytest.mark.parametrize("solver", ["exact", "gram", "lanczos"])
def test_each_solver_gives_the_shrunk_svd(solver):
    y = noisy(400, 120)
    u, s, vt = np.linalg.svd(y / 0.5, full_matrices=False)
    kept = np.sqrt((s[:3] ** 2 - 520) ** 2 - 4 * 400 * 120) / s[:3]
    result = weyl.denoise(y, solver=solver, sigma=0.5)
    assert (result.solver, result.sigma) == (solver, 0.5)
    assert_close(result.matrix(), 0.5 * (u[:, :3] * kept) @ vt[:3])


def test_options_reach_the_library():
    y = noisy()
    hard = weyl.denoise(y, rule="hard", rank=np.int32(2), noise="white")
    assert (hard.rule, hard.rank, hard.noise) == ("hard", 2, "white")
    assert_close(hard.s, np.linalg.svd(y, compute_uv=False)[:2])
    loose, strict = (weyl.denoise(y, rule="svt", delta=delta) for delta in (0.5, 1e-9))
    assert loose.threshold < strict.threshold
    assert hard.mean is None
    assert_close(weyl.denoise(y + 7, center=True).mean, y.mean(axis=0) + 7)


def test_pure_noise_has_empty_factors():
    result = weyl.denoise(noisy(rank=0))
    assert (result.u.shape, result.s.shape, result.vt.shape) == ((120, 0), (0,), (0, 60))
    assert not result.matrix().any()
    assert result.scores(noisy()).shape == (120, 0)
    assert not result.transform(noisy()).any()


def unaligned(y):
    return np.frombuffer(b"\0" + y.tobytes(), y.dtype, offset=1).reshape(y.shape)


def in_records(y):
    records = np.zeros(y.shape, dtype=[("value", y.dtype), ("flag", "u1")])
    records["value"] = y
    return records["value"]


VIEWS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "reversed": lambda y: y[::-1, ::-1].copy()[::-1, ::-1],
    "stepped": lambda y: y.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "read-only": lambda y: np.frombuffer(y.tobytes(), y.dtype).reshape(y.shape),
    "memoryview": memoryview,
    "unmasked": np.ma.masked_invalid,
}
COPIED = {
    "unaligned": unaligned,
    "in records": in_records,
    "swapped bytes": lambda y: y.astype(y.dtype.newbyteorder()),
}


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("layout", VIEWS | COPIED)
def test_layout_does_not_matter(layout, dtype):
    y = noisy().astype(dtype)
    view = (VIEWS | COPIED)[layout](y.copy())
    estimate = weyl.denoise(view).matrix()
    assert estimate.dtype == dtype
    assert_close(estimate, weyl.denoise(y).matrix(), TOLERANCE[dtype])
    assert np.array_equal(view, y)


@pytest.mark.parametrize("layout", VIEWS)
def test_views_are_not_copied(layout):
    y = noisy(1000, 100).astype(np.float32)
    view = VIEWS[layout](y)
    tracemalloc.start()
    weyl.denoise(view)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 10


def test_memory_map(tmp_path):
    np.save(tmp_path / "y.npy", noisy())
    mapped = np.load(tmp_path / "y.npy", mmap_mode="r")
    assert_close(weyl.denoise(mapped).matrix(), weyl.denoise(noisy()).matrix())


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, np.longdouble, object, list])
def test_other_real_types_are_computed_as_float64(dtype):
    y = np.round(4 * noisy() + 128)
    estimate = weyl.denoise(y.tolist() if dtype is list else y.astype(dtype)).matrix()
    assert estimate.dtype == np.float64
    assert np.array_equal(estimate, weyl.denoise(y).matrix())


def test_masked_entries_are_treated_as_nan():
    def outcome(y):
        try:
            return weyl.denoise(y).matrix().tolist()
        except ValueError as error:
            return str(error)

    y = np.round(4 * noisy())
    y[5, 7] = -9999
    masked = np.ma.masked_equal(y.astype(int), -9999)
    assert outcome(masked) == outcome(np.where(y == -9999, np.nan, y))


def test_arrays_outlive_their_result_and_cannot_change_it():
    result = weyl.denoise(noisy())
    u, expected = result.u, result.u.copy()
    del result
    gc.collect()
    weyl.denoise(noisy(seed=1))
    assert np.array_equal(u, expected)
    with pytest.raises(ValueError, match="read-only"):
        u[0, 0] = 1


@pytest.mark.parametrize("center", [False, True])
def test_new_rows_are_cleaned(center):
    y, signal = planted(600, 60)
    result = weyl.denoise(y[:400], center=center)
    assert_close(result.scores(y[:400]), result.u * result.s)
    assert_close(result.transform(y[:400]), result.matrix())
    assert np.linalg.norm(result.transform(y[400:]) - signal[400:]) < 0.3 * 0.5 * (200 * 60) ** 0.5


def test_text_forms():
    result = weyl.denoise(noisy())
    assert repr(result).startswith("Denoised(rows=120, cols=60, rank=3, sigma=0.")
    assert "Rank 3" in str(result)
    assert {"u", "sigma", "matrix"} <= set(dir(result))
    assert not hasattr(result, "no_such_field")
    fields = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (fields["rank"], fields["s"], fields["notes"]) == (3, result.s.tolist(), [])
    assert "u" not in fields


def approximately(value):
    if isinstance(value, dict):
        return {name: approximately(item) for name, item in value.items()}
    if isinstance(value, list):
        return [approximately(item) for item in value]
    return pytest.approx(value, rel=1e-6) if isinstance(value, float) else value


def test_to_dict_is_what_the_command_prints(tmp_path):
    command = ROOT / os.environ.get("WEYL_BUILD", "build") / "weyl"
    if not command.exists():
        pytest.skip("the command is not built")
    np.save(tmp_path / "y.npy", noisy())
    printed = json.loads(
        subprocess.check_output([command, "denoise", tmp_path / "y.npy", "--json"])
    )
    for name, value in weyl.denoise(noisy()).to_dict().items():
        assert printed[name] == approximately(value), name


@given(st.integers(20, 70), st.integers(20, 70), st.integers(0, 3), st.integers(-200, 200))
def test_estimate_follows_scale_transposition_and_order(rows, cols, rank, power):
    y = noisy(rows, cols, rank, seed=rows * cols)
    order = np.random.default_rng(rank).permutation(rows)
    changed = weyl.denoise(y[order].T * 10.0**power).matrix()
    assert_close(changed.T / 10.0**power, weyl.denoise(y).matrix()[order])


@given(
    arrays.arrays(
        st.sampled_from([np.float32, np.float64, np.int16, np.bool_]),
        arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=12),
    ),
    st.booleans(),
)
def test_any_array_gives_a_result_or_a_value_error(y, center):
    try:
        result = weyl.denoise(y, center=center)
    except ValueError:
        return
    estimate = result.matrix()
    assert estimate.shape == y.shape
    assert np.isfinite(estimate).all()
    assert np.all((result.rank >= 0) & (result.rank <= min(y.shape[-2:])))
    assert str(result)
