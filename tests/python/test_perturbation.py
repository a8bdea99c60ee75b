"""angles and compare, against constructions whose answers are known and against NumPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import weyl

RIGHT = np.pi / 2
seeds = st.integers(0, 2**32)


def orthonormal(rng, rows, cols):
    return np.linalg.qr(rng.standard_normal((rows, cols)))[0]


def mixer(rng, size):
    left, right = orthonormal(rng, size, size), orthonormal(rng, size, size)
    return left * np.geomspace(1, 1 / 3, size) @ right.T


def pair(rng, angles, width=None, rows=50):
    """Bases, not orthonormal, whose principal angles are `angles`."""
    count = len(angles)
    width = width or count
    turned = np.count_nonzero(angles)
    q = orthonormal(rng, rows, width + turned)
    away = np.c_[np.zeros((rows, count - turned)), q[:, width:]]
    b = q[:, :count] * np.cos(angles) + away * np.sin(angles)
    return q[:, :width] @ mixer(rng, width), b @ mixer(rng, count)


def assert_angles(a, b, expected):
    for result in (weyl.angles(a, b), weyl.angles(b, a)):
        np.testing.assert_allclose(result.angles, expected, rtol=0, atol=1e-14)
        assert 0 <= result.angles[0] <= result.angles[-1] <= RIGHT
        assert result.sin_theta == pytest.approx(np.sin(expected[-1]), abs=1e-14)


@pytest.mark.parametrize(
    ("angles", "width", "rows"),
    [
        ([1e-12, 1e-10, 1e-8], 3, 50),
        ([RIGHT - 1e-8, RIGHT - 1e-12, RIGHT], 3, 50),
        ([1e-12, 0.4, RIGHT - 1e-10], 3, 50),
        ([0, 0, 0.3, 1.1], 6, 8),
        (np.geomspace(1e-12, 1.5, 17), 20, 700),
    ],
)
@given(seeds)
def test_angles_are_exact_at_both_ends(angles, width, rows, seed):
    assert_angles(*pair(np.random.default_rng(seed), angles, width, rows), angles)


@given(seeds)
def test_a_span_ignores_dependent_columns_and_lengths(seed):
    angles = [0.1, 0.7, 1.3]
    a, b = pair(np.random.default_rng(seed), angles, 5)
    padded = np.c_[b, b[:, 0], np.zeros(50), b[:, 1] + b[:, 2]]
    assert_angles(a, padded, angles)
    assert "their rank is 3" in weyl.angles(a, padded).notes[0]
    assert weyl.angles(a, padded.astype(np.float32)).rank_b == 3
    assert_angles(a * [1e-10, 1, 1e10, 1e-250, 1e250], np.asfortranarray(b), angles)


def test_angles_of_vectors_and_refusals():
    assert weyl.angles([1, 0], [1, 1]).angles == pytest.approx([np.pi / 4])
    with pytest.raises(ValueError, match="A is 3 x 1 and B is 2 x 1"):
        weyl.angles([1, 2, 3], [1, 2])
    with pytest.raises(ValueError, match="B is all zeros"):
        weyl.angles([1, 2], [0, 0])
    with pytest.raises(ValueError, match=r"B: .*row 2, column 1"):
        weyl.angles([1, 2], [0, np.nan])


def rotated(q, first, second, angle):
    q = q.copy()
    c, s = np.cos(angle), np.sin(angle)
    q[:, [first, second]] = q[:, [first, second]] @ [[c, -s], [s, c]]
    return q


@given(seeds, st.floats(1e-6, 2e-6))
def test_davis_kahan_is_attained(seed, angle):
    q = orthonormal(np.random.default_rng(seed), 30, 30)
    values = np.r_[5, 4, 3, np.linspace(2, -9, 27)]
    turned = rotated(q, 2, 3, angle)
    result = weyl.compare(q * values @ q.T, turned * values @ turned.T, rank=3)
    assert result.theorem == "davis-kahan"
    np.testing.assert_allclose(result.right_angles, [0, 0, angle], rtol=0, atol=1e-12)
    assert 1 <= result.bound / np.sin(angle) <= 1 + 1e-6
    assert result.lecture_bound == pytest.approx(2 * result.bound)


@given(seeds, st.floats(1e-6, 2e-6))
def test_wedin_counts_the_gap_to_the_null_space(seed, angle):
    rng = np.random.default_rng(seed)
    u, rest = orthonormal(rng, 40, 5), orthonormal(rng, 4, 4) * [[4], [3], [2], [0.1]]
    result = weyl.compare(u[:, :4] @ rest, rotated(u, 3, 4, angle)[:, :4] @ rest, rank=4)
    assert (result.theorem, result.gap) == ("wedin", pytest.approx(0.1))
    np.testing.assert_allclose(result.left_angles, [0, 0, 0, angle], rtol=0, atol=1e-12)
    assert 1 <= result.bound / np.sin(angle) <= 1 + 1e-5
    assert result.lecture_bound == pytest.approx(4 * result.bound)


@given(seeds, st.sampled_from([0, 1e-15, 1e-8]))
def test_a_zero_gap_gives_no_bound(seed, size):
    rng = np.random.default_rng(seed)
    q, g = orthonormal(rng, 30, 30), rng.standard_normal((30, 30))
    a = q * np.r_[5, 4, 3, 3, np.linspace(2, 0, 26)] @ q.T
    result = weyl.compare(a, a + size * (g + g.T), rank=3)
    assert (result.bound, result.lecture_bound) == (None, None)
    assert "no bound" in " ".join(result.summary().split())
    skewed = a + 1e-3 * np.triu(g, 1)
    assert weyl.compare(a, skewed).theorem == weyl.compare(skewed, a).theorem == "wedin"


def test_a_two_by_two_case_worked_by_hand():
    result = weyl.compare([[3, 0], [0, 1]], [[3, 0.5], [0.5, 1]])
    angle = np.arctan(0.5) / 2
    assert result.left_sin == pytest.approx(np.sin(angle))
    assert result.right_distance == pytest.approx(2 * np.sin(angle / 2))
    assert result.bound == pytest.approx(5**0.5 - 2)
    assert result.distance_bound == pytest.approx(2**0.5 * result.bound)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize("shape", [(40, 25), (25, 40), (300, 140), (150, 400)])
@pytest.mark.parametrize("floor", [0, 1e-5, 1])
@pytest.mark.parametrize(("size", "scale"), [(1, 1), (1e-6, 1e200)])
def test_compare_agrees_with_numpy(shape, floor, size, scale):
    rng = np.random.default_rng(0)
    a = 3 * rng.standard_normal((shape[0], 4)) @ rng.standard_normal((4, shape[1]))
    a += floor * rng.standard_normal(shape)
    b = a + size * rng.standard_normal(shape)
    result = weyl.compare(a * scale, np.asfortranarray(b * scale), rank=4)
    (u, s, vt), (w, t, zt) = (np.linalg.svd(x, full_matrices=False) for x in (a, b))
    norm = np.linalg.norm(b - a, 2)
    assert result.noise_norm / scale == pytest.approx(norm, rel=1e-7)
    np.testing.assert_allclose(result.values_a / scale, s, rtol=0, atol=1e-6 * norm)
    assert result.max_shift / scale == pytest.approx(np.abs(s - t).max(), abs=1e-6 * norm)
    for sine, x, y in ((result.left_sin, u, w), (result.right_sin, vt.T, zt.T)):
        outside = y[:, :4] - x[:, :4] @ (x[:, :4].T @ y[:, :4])
        assert sine == pytest.approx(np.linalg.norm(outside, 2), rel=1e-6)
        assert sine <= result.bound


def test_frames_are_matched_by_their_labels():
    values = np.random.default_rng(0).standard_normal((6, 3))
    frame = pd.DataFrame(values, index=list("uvwxyz"), columns=list("abc"))
    assert weyl.compare(frame, frame.iloc[::-1, ::-1]).noise_norm == 0
    assert weyl.angles(frame, frame.iloc[::-1]).sin_theta < 1e-14


def test_compare_refusals():
    a = np.ones((5, 3))
    with pytest.raises(ValueError, match="A is 5 x 3 and B is 3 x 5"):
        weyl.compare(a, a.T)
    for rank in (0, 4):
        with pytest.raises(ValueError, match="allows 1 to 3"):
            weyl.compare(a, a, rank=rank)
    with pytest.raises(ValueError, match="A: infinity"):
        weyl.compare(a * np.inf, a)
