"""Files as NumPy, SciPy and h5py write them give the result of the same numbers in a .npy."""

import gzip
import io
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from cli_support import WEYL, fields, planted, refusal, save_table, summary, weyl

CELLS = [f"cell-{i}" for i in range(120)]
GENES = ["=SUM(A1)", "génè", *(f"G{j}" for j in range(2, 40))]


@pytest.fixture
def y():
    """Whole numbers, a third of them zeros, which every type holds exactly."""
    return np.round(planted()[1])


def put_sparse(group, matrix, **options):
    for name in ("data", "indices", "indptr"):
        group.create_dataset(name, data=getattr(matrix, name), **options)


def save_h5ad(path, matrix, **options):
    with h5py.File(path, "w") as file:
        if scipy.sparse.issparse(matrix):
            put_sparse(file.create_group("X"), matrix, **options)
            file["X"].attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": (120, 40)})
        else:
            file.create_dataset("X", data=matrix, **options)
        file["layers/other"] = np.ones((120, 40))
        for side, names in (("obs", CELLS), ("var", GENES)):
            file[f"{side}/names"] = names
            file[side].attrs["_index"] = "names"


def save_tenx(path, matrix):
    with h5py.File(path, "w") as file:
        put_sparse(file.create_group("matrix"), scipy.sparse.csc_array(matrix.T.astype(np.int32)))
        file["matrix/shape"] = matrix.T.shape
        file["matrix/barcodes"] = np.array(CELLS, "S")
        file["matrix/features/name"] = np.array([gene.encode() for gene in GENES])


def save_hdf5(path, matrix, **options):
    with h5py.File(path, "w", userblock_size=1024) as file:
        file.create_dataset("run/one", data=matrix, **options)
        file["run/time"], file["version"], file["title"] = np.arange(120), 2, "words"


def save_mat73(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["y"], file["title"] = matrix.T, np.ones((5, 1), np.uint16)
        file["y"].attrs["MATLAB_class"] = np.bytes_("double")
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")


csr, csc, coo = scipy.sparse.csr_array, scipy.sparse.csc_array, scipy.sparse.coo_array
WRITERS = {
    "array.mtx": scipy.io.mmwrite,
    "coordinate.mtx": lambda path, a: scipy.io.mmwrite(path, coo(a)),
    "dense.npz": lambda path, a: np.savez(path, y=a, t=np.arange(120), title="words", n=3),
    "packed.npz": lambda path, a: np.savez_compressed(path, np.asfortranarray(a, ">i2")),
    "csr.npz": lambda path, a: scipy.sparse.save_npz(path, csr(a)),
    "csc.npz": lambda path, a: scipy.sparse.save_npz(path, csc(a.astype(np.int8))),
    "coo.npz": lambda path, a: scipy.sparse.save_npz(path, coo(a), compressed=False),
    "v4.mat": lambda path, a: scipy.io.savemat(path, {"y": a, "n": 3.0}, format="4"),
    "v4_sparse.mat": lambda path, a: scipy.io.savemat(path, {"y": csc(a)}, format="4"),
    "v5.mat": lambda path, a: scipy.io.savemat(path, {"title": "words", "y": a.astype(np.int16)}),
    "v5_struct.mat": lambda path, a: scipy.io.savemat(path, {"run": {"n": 3, "y": a}}),
    "v7_struct.mat": lambda path, a: scipy.io.savemat(
        path, {"run": {"n": 3, "inner": {"y": a}}}, do_compression=True
    ),
    "v7_sparse.mat": lambda path, a: scipy.io.savemat(path, {"y": csc(a)}, do_compression=True),
    "v73.mat": save_mat73,
    "plain.h5": save_hdf5,
    "chunks.h5": lambda path, a: save_hdf5(path, a.astype(">i4"), chunks=(7, 9), compression=4),
    "dense.h5ad": save_h5ad,
    "csr.h5ad": lambda path, a: save_h5ad(path, csr(a), compression="lzf"),
    "csc.h5ad": lambda path, a: save_h5ad(path, csc(a), compression="gzip"),
    "tenx.h5": save_tenx,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_result(name, y):
    np.save("y.npy", y)
    WRITERS[name](name, y)
    Path("packed.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    expected = fields("denoise", "y.npy", "--columns", "1-20,25-", "-o", "expected.npy")
    with Path(name).open("rb") as file:
        for source in (name, "packed.gz", "-"):
            found = fields("denoise", source, "--columns", "1-20,25-", "-o", "out.npy", stdin=file)
            assert found["rank"] == expected["rank"] == 3
            np.testing.assert_allclose(np.load("out.npy"), np.load("expected.npy"), atol=1e-4)
    assert fields("whiten", name)["mean"] == pytest.approx(y.mean(axis=0).tolist())


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_off_is_refused(name, y):
    WRITERS[name](name, y)
    whole = Path(name).read_bytes()
    for share in (0.01, 0.5, 0.98):
        Path(name).write_bytes(whole[: int(share * len(whole))])
        assert name in refusal("denoise", name, status=1)


@pytest.mark.parametrize("name", ["dense.npz", "csr.npz", "v7_struct.mat", "v7_sparse.mat"])
def test_a_changed_byte_fails_the_checksum(name, y):
    WRITERS[name](name, y)
    whole = Path(name).read_bytes()
    header = [whole.find(b"descr")] if name == "dense.npz" else []
    for place in [*header, *range(len(whole) // 2, len(whole) // 2 + 12)]:
        Path(name).write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        assert name in refusal("denoise", name, "--sigma", 1, status=1)


@pytest.mark.parametrize("name", ["dense.h5ad", "csr.h5ad", "tenx.h5"])
@pytest.mark.parametrize("options", [[], ["--transpose"]])
def test_cells_and_genes_keep_their_names(name, options, y):
    WRITERS[name](name, y)
    weyl("denoise", name, "--columns", "=SUM(A1):G30", "-o", "out.csv", *options)
    header, *rows = Path("out.csv").read_text().splitlines()
    assert header.split(",") == ["", "'=SUM(A1)", *GENES[1:31]]
    assert [row.split(",")[0] for row in rows] == CELLS


def test_one_of_several_matrices_is_chosen_by_name(y):
    np.savez("two.npz", first=y[:50], second=y)
    scipy.io.savemat("two.mat", {"first": y[:50], "second": y})
    with h5py.File("two.h5", "w") as file:
        file["first"], file["second"] = y[:50], y
    for name in ("two.npz", "two.mat", "two.h5"):
        assert "--name: first (50 x 40), second (120 x 40)" in refusal("denoise", name, status=1)
        assert "first (50 x 40)" in refusal("denoise", name, "--name", "third", status=2)
        assert fields("denoise", name, "--name", "first")["rows"] == 50
    save_h5ad("cells.h5ad", csr(y))
    assert "can choose another: layers/other (120 x 40)" in summary("denoise", "cells.h5ad")
    assert fields("denoise", "cells.h5ad", "--name", "/layers/other")["rank"] == 1


def test_three_axes_are_a_stack(y):
    stack = np.stack([y[:, :30], y[:, 10:]])
    np.save("stack.npy", stack)
    np.savez("stack.npz", stack)
    scipy.io.savemat("stack.mat", {"y": stack})
    save_mat73("stack73.mat", stack)
    expected = fields("denoise", "stack.npy")["sigma"]
    for name in ("stack.npz", "stack.mat", "stack73.mat"):
        assert fields("denoise", name)["sigma"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["array.mtx", "dense.npz", "csr.npz", "v5_struct.mat", "plain.h5"])
def test_complex_numbers_are_refused(name, y):
    WRITERS[name](name, y * 1j)
    assert "complex" in refusal("denoise", name, status=1)


def test_other_contents_say_what_to_save(y):
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    assert "save the matrix as CSV" in refusal("denoise", "book.xlsx", status=1)
    scipy.sparse.save_npz("dia.npz", scipy.sparse.eye_array(9))
    assert "tocsr()" in refusal("denoise", "dia.npz", status=1)
    scipy.io.savemat("words.mat", {"title": "words", "cell": np.array([y, "a"], object)})
    assert "no array of numbers" in refusal("denoise", "words.mat", status=1)


@pytest.mark.parametrize(
    ("part", "place", "value", "words"),
    [
        ("indices", 5, 40, "from 0 to 39"),
        ("indices", 5, -1, "from 0 to 39"),
        ("indptr", 5, 0, "never fall"),
        ("indptr", -1, 10**6, "claims 1000000 entries"),
    ],
)
def test_bad_indices_are_refused(part, place, value, words, y):
    matrix = csr(y)
    getattr(matrix, part)[place] = value
    save_h5ad("bad.h5ad", matrix)
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    np.savez("bad.npz", format="csr", **parts)
    for name in ("bad.h5ad", "bad.npz"):
        assert words in refusal("denoise", name, status=1)


def test_impossible_sizes_are_refused():
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("y", (10**9, 10**9), "f8", chunks=(10, 10))
    assert "--memory" in refusal("denoise", "huge.h5", status=1)
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.writestr("y.npy", header.getvalue())
    assert "damaged" in refusal("denoise", "huge.npz", status=1)
    assert "512M" in refusal("denoise", "huge.h5", "--memory", "much", status=2)


@pytest.mark.parametrize("options", [[], ["--transpose"]])
def test_scipy_reads_the_matrix_market_output(noisy, options):
    for name in ("out.npy", "out.mtx", "out.mtx.gz"):
        weyl("denoise", "y.csv", "-o", name, *options)
    assert np.load("out.npy").shape == noisy.shape
    for name in ("out.mtx", "out.mtx.gz"):
        np.testing.assert_allclose(scipy.io.mmread(name), np.load("out.npy"), rtol=0, atol=1e-13)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("in_struct", [False, True])
def test_a_matlab_array_must_fill_its_shape(packed, in_struct):
    matrix = np.random.default_rng(0).standard_normal((7, 9))
    fields_of_run = {"note": "text", "empty": np.zeros((0, 0)), "inner": {"y": matrix}, "z": "end"}
    scipy.io.savemat("m.mat", {"run": fields_of_run} if in_struct else {"y": matrix})
    whole = Path("m.mat").read_bytes()
    for shape in ((7, 9), (7, 10), (7, 8), (15000, 15000)):
        body = whole[128:].replace(struct.pack("<2i", 7, 9), struct.pack("<2i", *shape))
        if packed:
            body = zlib.compress(body)
            body = struct.pack("<2i", 15, len(body)) + body
        Path("m.mat").write_bytes(whole[:128] + body)
        if shape == matrix.shape:
            assert fields("spectrum", "m.mat")["frobenius"] == pytest.approx(np.linalg.norm(matrix))
        else:
            assert "damaged" in refusal("spectrum", "m.mat", status=1)


def test_virtual_array_needs_all_its_parts(y):
    Path("run").mkdir()
    layout = h5py.VirtualLayout(y.shape, y.dtype)
    for i, part in enumerate(np.split(y, 2)):
        with h5py.File(f"run/part{i}.h5", "w") as file:
            file["y"] = part
        layout[i * len(part) : (i + 1) * len(part)] = h5py.VirtualSource(
            f"part{i}.h5", "y", part.shape
        )
    with h5py.File("run/all.h5", "w") as file:
        file.create_virtual_dataset("y", layout)
    np.save("y.npy", y)
    assert fields("denoise", "run/all.h5")["s"] == fields("denoise", "y.npy")["s"]
    Path("run/part1.h5").unlink()
    assert "part1.h5" in refusal("denoise", "run/all.h5", status=1)


def test_gzip_may_be_padded_with_zeros_only(noisy):
    packed = gzip.compress(Path("y.csv").read_bytes())
    Path("y.gz").write_bytes(packed + bytes(300))
    assert fields("denoise", "y.gz")["rows"] == len(noisy)
    Path("y.gz").write_bytes(packed + bytes(300) + b"more")
    assert "damaged" in refusal("denoise", "y.gz", status=1)


@pytest.mark.usefixtures("noisy")
def test_model_file_does_not_depend_on_the_time_zone(monkeypatch):
    for zone in ("EST5", "JST-9"):
        monkeypatch.setenv("TZ", zone)
        weyl("denoise", "y.npy", "--save", f"{zone}.npz")
    assert Path("EST5.npz").read_bytes() == Path("JST-9.npz").read_bytes()


@pytest.mark.parametrize(
    "footer", ["Mean", "Total:", "Average SD Median", "Count Mean", "Min Max Total", "SD"]
)
def test_rows_that_sum_up_a_table_are_left_out(footer):
    y = 100 + np.random.default_rng(0).standard_normal((30, 8))
    figures = {"Mean": y.mean(0), "Average": y.mean(0), "Total": y.sum(0), "SD": y.std(0)}
    figures |= {"Median": np.median(y, 0), "Min": y.min(0), "Max": y.max(0), "Count": 30 + 0 * y[0]}

    def read(rows):
        save_table("y.csv", y)
        with open("y.csv", "a") as file:
            file.writelines(f"{name},{','.join(map(str, row.round(2)))}\n" for name, row in rows)
        return fields("spectrum", "y.csv")

    result = read((name, figures[name.rstrip(":")]) for name in footer.split())
    np.testing.assert_allclose(result["values"], np.linalg.svd(y, compute_uv=False))
    assert "Line 32" in result["notes"][1]
    assert read((name, y[0]) for name in footer.split())["rows"] == 30 + len(footer.split())


@pytest.mark.parametrize("target", ["run/y", "run"])
def test_external_links_are_arrays(y, target):
    with h5py.File("data.h5", "w") as file:
        file["run/y"] = y
    with h5py.File("main.h5", "w") as file:
        file["entry/data"] = h5py.ExternalLink("data.h5", target)
    assert fields("spectrum", "main.h5")["frobenius"] == pytest.approx(np.linalg.norm(y))
    with h5py.File("main.h5", "a") as file:
        file["mask"] = np.ones((30, 30))
    assert "(120 x 40), mask (30 x 30)" in refusal("denoise", "main.h5", status=1)
    Path("data.h5").unlink()
    assert "entry/data is a link" in refusal("denoise", "main.h5", status=1)


def test_a_field_of_a_struct_has_both_spellings(y):
    scipy.io.savemat("v5.mat", {"run": {"a": y[:9], "b": y}})
    with h5py.File("v73.mat", "w", userblock_size=512) as file:
        file["run/a"], file["run/b"] = y[:9], y
    for name in ("v5.mat", "v73.mat"):
        for field in ("run.b", "run/b"):
            assert fields("spectrum", name, "--name", field)["rows"] == 120


def test_an_npz_may_use_any_names(y):
    np.savez("named.npz", data=y, shape=y.shape, format="rows")
    np.savez("records.npz", y=y, log=np.zeros(3, [(f"channel_{i}", "f4") for i in range(900)]))
    matrix = coo(y)
    np.savez("coords.npz", format="coo", shape=y.shape, data=matrix.data, coords=matrix.coords)
    for name in ("named.npz", "records.npz", "coords.npz"):
        assert fields("spectrum", name)["frobenius"] == pytest.approx(np.linalg.norm(y))


def test_a_name_that_repeats_chooses_no_column(y):
    np.savetxt("y.csv", y[:, :3], delimiter=",", header="a,b,a", comments="")
    assert "both column 1 and 3" in refusal("spectrum", "y.csv", "--columns", "a", status=2)


def test_a_file_of_a_newer_hdf5_is_read_or_called_that(y):
    with h5py.File("y.h5", "w", libver="latest") as file:
        file.create_dataset("y", data=y, compression="gzip")
    done = subprocess.run([WEYL, "spectrum", "y.h5"], capture_output=True, text=True, check=False)
    assert done.returncode == 0 or "a newer HDF5 wrote it" in done.stderr
