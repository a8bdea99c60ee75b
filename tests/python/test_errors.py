import numpy as np
import pytest
from planted import noisy, noisy_stack, output_of

import weyl


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(9), r"shape \(9,\).*2-D"),
        (np.ones((2, 2, 2, 2)), "2-D, or 3-D"),
        (3.0, "2-D"),
        (None, "NoneType"),
        ({"a": 1}, "dict"),
        ("table.csv", "str"),
        (np.ones((0, 5)), "empty"),
        (np.ones((0, 9, 9)), "empty"),
        ([[1, 2], [3]], "not rectangular"),
        (noisy() * 1j, "complex"),
        (np.array([[1, np.complex128(2j)]], dtype=object), "complex"),
        (np.array([["a", "b"]]), "real numbers"),
        (np.array([[1, "b"]], dtype=object), "real numbers"),
        ([[10**400, 1]], "real numbers"),
        (np.zeros((9, 9), dtype="datetime64[s]"), "datetime"),
    ],
)
def test_bad_data(y, message):
    with pytest.raises(ValueError, match=message):
        weyl.denoise(y)


def test_infinity_is_located():
    y = noisy()
    y[4, 6] = -np.inf
    with pytest.raises(ValueError, match=r"(?i)infinit") as raised:
        weyl.denoise(y)
    assert "row 5" in str(raised.value)
    assert "column 7" in str(raised.value)
    with pytest.raises(ValueError, match=r"(?i)infinit"):
        weyl.denoise(noisy()).transform(y)
    with pytest.raises(ValueError, match=r"(?i)infinit"):
        weyl.denoise(np.stack([noisy(), y]))


@pytest.mark.parametrize("y", [noisy(), noisy_stack(3)], ids=["matrix", "stack"])
@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("rule", "best", ValueError),
        ("noise", 3, ValueError),
        ("solver", "qr", ValueError),
        ("sigma", -1, ValueError),
        ("sigma", -0.5, ValueError),
        ("sigma", np.nan, ValueError),
        ("sigma", "1", TypeError),
        ("sigma", np.ones(3), TypeError),
        ("rank", -1, ValueError),
        ("rank", 1000, ValueError),
        ("rank", 10**30, ValueError),
        ("rank", 2.5, TypeError),
        ("delta", 1.5, ValueError),
        ("center", "no", TypeError),
        ("threads", -2, ValueError),
        ("threads", 1.5, TypeError),
        ("seed", None, TypeError),
        ("progress", True, TypeError),
    ],
)
def test_a_bad_option_is_named(y, name, value, error):
    with pytest.raises(error, match=name):
        weyl.denoise(y, **{name: value})


def test_new_rows_of_the_wrong_shape():
    result = weyl.denoise(noisy())
    with pytest.raises(ValueError, match="60 columns, but the matrix has 59"):
        result.transform(np.ones((3, 59)))
    with pytest.raises(ValueError, match="2-D"):
        result.scores(np.ones(60))


@pytest.mark.parametrize("solver", ["auto", "gram", "exact"])
def test_running_out_of_memory_leaves_the_interpreter_working(solver):
    # From no room, through room for neither a thread nor the BLAS's work area, to enough.
    printed = output_of(f"""
        import resource
        y = np.random.default_rng(0).standard_normal((2000, 150))
        y += 3
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        most = resource.getrlimit(resource.RLIMIT_AS)[1]
        for spare in range(0, 30 * 2**20, 2**20):
            resource.setrlimit(resource.RLIMIT_AS, (used + spare, most))
            try:
                print(weyl.denoise(y, solver={solver!r}).rank)
                break
            except MemoryError as error:
                print(error)
    """).splitlines()
    assert printed[0].startswith("out of memory")
    assert printed[-1] == "1"


def test_an_impossible_size_is_a_memory_error():
    with pytest.raises(MemoryError, match="out of memory"):
        weyl.denoise(np.broadcast_to(1.0, (2**55, 8)))


def test_a_lapack_with_wide_integers_is_refused():
    printed = output_of("""
        import subprocess
        subprocess.run([sys.executable, "-c", '''if True:
            import ctypes
            from scipy.linalg import cython_lapack
            new = ctypes.pythonapi.PyCapsule_New
            new.restype = ctypes.py_object
            signature = b"void (int64_t *, int64_t *)"
            cython_lapack.__pyx_capi__["dgesdd"] = new(ctypes.c_void_p(8), signature, None)
            try:
                import weyl
            except ImportError as error:
                print(error)
        '''], check=True)
    """)
    assert "32-bit integers" in printed
