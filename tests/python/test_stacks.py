import json

import numpy as np
import pytest
from planted import assert_close, noisy_stack

import weyl


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-6), (np.float32, 1e-4)])
@pytest.mark.parametrize("center", [False, True])
def test_each_matrix_is_denoised_as_it_would_be_alone(dtype, tolerance, center):
    stack = noisy_stack().astype(dtype)
    result = weyl.denoise(stack, center=center)
    estimates = result.matrix()
    assert (estimates.shape, estimates.dtype, result.u.dtype) == (stack.shape, dtype, dtype)
    assert np.mean(result.rank == np.arange(37) % 4) > 0.9
    assert result.sigma == pytest.approx(1 + np.arange(37), rel=0.1)
    for i, y in enumerate(stack):
        alone = weyl.denoise(y, center=center, noise="white")
        assert (result.rank[i], result.fit[i]) == (alone.rank, alone.fit)
        assert_close(estimates[i], alone.matrix(), tolerance)
        assert_close(result.observed[i, : alone.rank], alone.observed, tolerance)
        assert_close(result.left_cosines[i, : alone.rank], alone.left_cosines, tolerance)
        assert_close(result.right_cosines[i, : alone.rank], alone.right_cosines, tolerance)
    product = (result.u * result.s[:, None]) @ result.vt + result.mean[:, None]
    assert_close(estimates, product, tolerance)


@pytest.mark.parametrize("axes", [(2, 1, 0), (1, 0, 2), (0, 2, 1)])
def test_layout_does_not_matter(axes):
    stack = noisy_stack()
    view = stack[::-1].transpose(axes).copy().transpose(axes)[::-1]
    assert_close(weyl.denoise(view).matrix(), weyl.denoise(stack).matrix())


def test_text_forms_stay_short():
    result = weyl.denoise(noisy_stack(200))
    assert repr(result).startswith("DenoisedStack(count=200, rows=40, cols=20, rank=[0, 1, ...")
    assert len(str(result).splitlines()) < 24
    fields = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert fields["rank"] == result.rank.tolist()
    assert fields["fit"] == result.fit.tolist()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_members_that_were_centred_beforehand_keep_their_rank(dtype):
    rng = np.random.default_rng(0)
    signal = rng.standard_normal((100, 12, 2)) @ rng.standard_normal((100, 2, 400))
    y = 2 * signal + rng.standard_normal(signal.shape)
    found = weyl.denoise((y - y.mean(axis=1, keepdims=True)).astype(dtype))
    assert np.mean(found.rank == 2) >= 0.95
    assert np.median(found.sigma) == pytest.approx(1, abs=0.05)
