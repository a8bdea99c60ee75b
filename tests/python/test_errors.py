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
    # The vectors along the rows are too long to fit in what the heap has spare.
    printed = output_of(f"""
        import resource
        y = np.random.default_rng(0).standard_normal((20000, 150))
        y += 3
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        most = resource.getrlimit(resource.RLIMIT_AS)[1]
        for spare in range(0, 400 * 2**20, 2**20):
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


def test_any_allocation_of_the_interpreter_may_fail():
    pytest.importorskip("_testcapi")
    printed = output_of("""
        import _testcapi, scipy.sparse
        from weyl import _core
        from weyl._run import run_options
        from weyl._sparse import compressed

        y, run, names = noisy(12, 8), run_options(1), list("abcdefgh")
        options = {"rule": "hard", "rank": 2, "center": True, "col_names": names}
        model, sparse = weyl.denoise(y), compressed(scipy.sparse.csr_array(y))
        stored, shown = model._stored(), {"matrix": y, "name": "y", "col_names": names}
        stored["bounds"] = {"delta": 0.5}
        field = _core.field
        calls = [
            lambda: field(_core.compute("denoise", (y,), options, run), "s"),
            lambda: field(_core.compute("denoise", (), options, run, "sparse", sparse), "vt"),
            lambda: field(_core.compute("stack", (), options, run, "stack", y[None]), "fit"),
            lambda: field(_core.compute("whiten", (y,), {"method": "pca"}, run), "matrix"),
            lambda: field(_core.compute("bounds", (), {"rows": 9, "cols": 5}, run), "edge"),
            lambda: _core.summary(_core.restore("denoise", stored, True)),
            lambda: _core.fields(field(model._record, "bounds")[0]),
            lambda: _core.report(model._record, False, shown, {}, run),
        ]
        for call in calls:
            expected, outcomes = repr(call()), []
            while outcomes[-15:] != [expected] * 15:
                _testcapi.set_nomemory(len(outcomes), len(outcomes) + 1)
                try:
                    outcome = call()
                except MemoryError:
                    outcome = MemoryError
                finally:
                    _testcapi.remove_mem_hooks()
                outcomes.append(repr(outcome))
            assert set(outcomes) == {expected, repr(MemoryError)}, set(outcomes)
        print("done")
    """)
    assert printed == "done"


def test_a_results_memory_is_not_passed_off_as_contiguous():
    buffers = pytest.importorskip("_testbuffer")
    for array in (result := weyl.denoise(noisy())).u, result.vt:
        for order in "CF":
            flags = getattr(buffers, f"PyBUF_{order}_CONTIGUOUS")
            try:
                buffers.ndarray(array.base.obj, getbuf=flags)
                granted = True
            except BufferError:
                granted = False
            assert granted == array.flags[order]
