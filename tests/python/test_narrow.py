"""The solvers keep their accuracy where they work in single precision on doubles."""

import subprocess
import sys

import numpy as np
import pytest

import weyl


def planted(shape, strongest, order):
    """Six components, from `strongest` times the noise edge down to 1.2 times."""
    rng = np.random.default_rng(shape)
    u, v = (np.linalg.qr(rng.standard_normal((side, 6)))[0] for side in shape)
    values = np.geomspace(strongest, 1.2, 6) * np.sqrt(shape).sum()
    return np.asarray(u * values @ v.T + rng.standard_normal(shape), order=order)


@pytest.mark.parametrize("strongest", [1.3, 10, 100, 400, 1e4, 1e9])
@pytest.mark.parametrize(
    ("shape", "order", "center", "scale"),
    [
        ((700, 400), "C", False, 1),
        ((701, 397), "F", True, 1e-4),
        ((300, 900), "C", True, 1e25),
        ((9000, 100), "C", False, 3e3),
        ((100, 9000), "C", False, 1),
    ],
)
def test_the_estimate_is_the_exact_solvers(shape, order, center, scale, strongest):
    y = planted(shape, strongest, order) * scale
    exact = weyl.denoise(y, center=center, solver="exact")
    found = weyl.denoise(y, center=center)
    assert (found.rank, found.fit) == (exact.rank, exact.fit)
    assert found.sigma == pytest.approx(exact.sigma, rel=2e-6)
    np.testing.assert_allclose(found.s, exact.s, rtol=2e-6)
    assert np.linalg.norm(found.matrix() - exact.matrix()) < 1e-6 * np.linalg.norm(exact.s)
    for vectors in (found.u.T, found.vt):
        np.testing.assert_allclose(vectors @ vectors.T, np.eye(found.rank), atol=1e-11)
    assert np.all(found.bounds.signal_low <= exact.bounds.signal_high)


@pytest.mark.parametrize("shape", [(8000, 100), (110, 3000)])
@pytest.mark.parametrize("burst", [0, 30])
def test_a_narrow_gap_or_a_burst_in_few_rows_keeps_the_digits(shape, burst):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = rng.standard_normal(shape)
        tall = y if shape[0] > shape[1] else y.T
        tall[:200] += burst * rng.standard_normal(min(shape)) * np.sqrt(shape).sum() / 141
        u, s, vt = np.linalg.svd(y, full_matrices=False)
        for solver in ("auto", "lanczos"):
            found = weyl.denoise(y, rank=5, rule="hard", noise="white", solver=solver).matrix()
            assert np.linalg.norm(found - u[:, :5] * s[:5] @ vt[:5]) < 1e-6 * np.linalg.norm(s[:5])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_copy_adds_at_most_six_tenths_and_is_left_out_where_memory_is_short():
    code = """if True:
        import resource, numpy as np, weyl
        def size(name):
            return 1024 * int(open("/proc/self/status").read().split(name + ":")[1].split()[0])
        y = np.random.default_rng(0).standard_normal((5000, 2500))
        y[::2] += 0.2
        weyl.denoise(y[:600, :600])
        before = size("VmRSS")
        first = weyl.denoise(y)
        print((size("VmHWM") - before) / y.nbytes < 0.6)
        resource.setrlimit(resource.RLIMIT_AS, (size("VmSize") + y.nbytes // 3, -1))
        print(np.allclose(weyl.denoise(y).s, first.s, rtol=1e-6))
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "True"]
