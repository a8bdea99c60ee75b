"""Data that exceeds --memory: the same results, little resident memory, and clean failures."""

import gzip
import os
import resource
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from cli_support import WEYL, fields, peak_bytes, planted, refusal, save_table, summary, weyl

TINY = ("--memory", "64K")
ROWS, COLS = 3001, 47  # Just over the 1 MiB below which nothing goes to a file.


@pytest.fixture(autouse=True)
def _own_temporary_directory(_in_empty_folder, monkeypatch):
    spill = Path("spill").absolute()
    spill.mkdir()
    monkeypatch.setenv("TMPDIR", str(spill))
    yield
    assert not list(spill.iterdir())


def in_blocks(result):
    return any("read in blocks" in note for note in result["notes"])


def assert_close(a, b, tolerance=1e-6):
    assert a.shape == b.shape
    assert np.linalg.norm(a - b) <= tolerance * np.linalg.norm(b)


def same_as_in_memory(*command, limits=("64K",), tolerance=1e-6):
    whole = fields(*command, "-o", "whole.npy")
    assert not in_blocks(whole)
    for limit in limits:
        blocks = fields(*command, "-o", "blocks.npy", "--memory", limit)
        for key in ("rank", "noise", "fit", "missing"):
            assert blocks.get(key) == whole.get(key)
        assert_close(np.load("blocks.npy"), np.load("whole.npy"), tolerance)
    assert in_blocks(blocks)
    return blocks


def drawn(kind):
    rng = np.random.default_rng(1)
    clean, y = planted(ROWS, COLS)
    if kind == "unequal":
        return clean + (y - clean) * np.outer(*(rng.uniform(0.4, 1.6, n) for n in y.shape))
    if kind == "poisson":
        return rng.poisson(rng.gamma(1, 2, (ROWS, 3)) @ rng.gamma(1, 2, (3, COLS))).astype("u2")
    if kind == "gaps":
        y[rng.random(y.shape) < 0.03] = np.nan
    return y


@pytest.mark.optimised
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["white", "unequal", "poisson", "gaps"])
def test_noise_models(kind, order):
    np.save("y.npy", np.asarray(drawn(kind), order=order))
    result = same_as_in_memory("denoise", "y.npy", limits=("3M", "64K"))
    assert (result["rank"], result["noise"]) == (3, kind.replace("gaps", "white"))


@pytest.mark.parametrize(
    ("solver", "dtype"), [("exact", ">f8"), ("gram", "<f4"), ("lanczos", ">f8")]
)
def test_wide_matrix_against_numpy(solver, dtype):
    y = planted(COLS, ROWS)[1].astype(dtype)
    np.save("y.npy", y)
    options = ("--rank", 3, "--rule", "hard", "--noise", "white", "--solver", solver)
    assert in_blocks(fields("denoise", "y.npy", *options, *TINY, "-o", "x.npy"))
    u, s, vt = np.linalg.svd(y.astype(float), full_matrices=False)
    assert_close(np.load("x.npy"), (u[:, :3] * s[:3]) @ vt[:3], 1e-4 if "4" in dtype else 1e-6)


def test_hdf5():
    y = drawn("white")
    np.save("y.npy", y)
    with h5py.File("y.h5", "w", userblock_size=512) as file:
        file["plain"], file["swapped"] = y, y.astype(">f8")
        file.create_dataset("chunks", data=y, chunks=(500, 9), compression=1)
    weyl("denoise", "y.npy", "-o", "expected.npy")
    Path("y.gz").write_bytes(gzip.compress(Path("y.h5").read_bytes(), 0))
    for source in ("y.h5 plain", "y.h5 swapped", "y.h5 chunks", "y.gz plain", "y.gz chunks"):
        path, name = source.split()
        assert in_blocks(fields("denoise", path, "--name", name, *TINY, "-o", "x.npy"))
        assert_close(np.load("x.npy"), np.load("expected.npy"))


def test_hdf5_link_to_another_file_is_not_read_from_this_one():
    y = planted()[1]
    with h5py.File("other.h5", "w") as other, h5py.File("y.h5", "w") as file:
        other["y"], file["decoy"] = y, np.ones((500, 40))
        file["y"] = h5py.ExternalLink("other.h5", "y")
    assert fields("denoise", "y.h5", "--name", "y")["rank"] == 3


@pytest.mark.optimised
def test_text_keeps_its_labels_however_it_arrives():
    save_table("y.csv", drawn("white").round(6))
    text = Path("y.csv").read_text()
    Path("y.gz").write_bytes(gzip.compress(text.encode(), 1))
    Path("y.txt").write_text(text, encoding="utf-16")
    command = ("denoise", "--solver", "gram", "-o", "-")
    expected = weyl(*command, "y.csv").stdout
    for name, options in [("y.csv", {}), ("y.gz", {}), ("y.txt", {}), ("-", {"input": text})]:
        done = weyl(*command, name, *TINY, **options)
        assert "read in blocks" in done.stderr
        assert done.stdout == expected
    turned = (*command, "y.csv", "--transpose")
    tables = (weyl(*turned, *limit).stdout.splitlines()[1:] for limit in (TINY, ()))
    assert_close(*(np.loadtxt(lines, delimiter=",", usecols=range(1, 48)) for lines in tables))


@pytest.mark.parametrize("order", [pytest.param("C", marks=pytest.mark.optimised), "F"])
def test_models_are_fitted_saved_and_applied(order):
    x, y = np.hsplit(planted(12001, 36)[1], [24])
    np.save("x.npy", np.asarray(x, order=order))
    np.save("y.npy", np.asfortranarray(y))
    for command in (["denoise", "x.npy"], ["whiten", "x.npy"], ["cca", "x.npy", "y.npy"]):
        same_as_in_memory(*command, "--save", "model.npz")
        same_as_in_memory("apply", "model.npz", "x.npy")
    x[12000, 7] = np.inf
    np.save("x.npy", x)
    message = refusal("apply", "model.npz", "x.npy", *TINY, "-o", "z.npy", status=1)
    assert "row 12001, column 8" in message
    assert not Path("z.npy").exists()


def test_large_model_is_a_whole_archive():
    np.save("y.npy", planted(50000, 12)[1])
    weyl("denoise", "y.npy", "--rank", 3, *TINY, "--save", "model.npz", "-o", "x.npy")
    model = np.load("model.npz")
    assert_close((model["u"] * model["s"]) @ model["vt"], np.load("x.npy"), 1e-12)
    same_as_in_memory("apply", "model.npz", "y.npy")
    y = np.load("y.npy")
    y[49000, 7] = np.inf
    np.save("y.npy", y)
    message = refusal("apply", "model.npz", "y.npy", *TINY, "-o", "z.npy", status=1)
    assert "row 49001, column 8" in message


@pytest.mark.parametrize(
    "options", [pytest.param([], marks=pytest.mark.optimised), ["--transpose"]]
)
def test_stack_is_written_in_several_batches(options):
    stack = np.random.default_rng(0).standard_normal((1500, 31, 13))
    np.save("stack.npy", stack)
    options = [*options, "--rank", 2, "--rule", "hard", *TINY]
    assert in_blocks(fields("denoise", "stack.npy", *options, "-o", "x.npy"))
    u, s, vt = np.linalg.svd(stack, full_matrices=False)
    assert_close(np.load("x.npy"), (u[..., :2] * s[:, None, :2]) @ vt[:, :2])


def test_report_tells_of_the_blocks():
    np.save("y.npy", drawn("white"))
    assert "read in blocks" in summary("denoise", "y.npy", *TINY, "--report", "page.html")
    assert "read in blocks" in Path("page.html").read_text()


@pytest.mark.optimised
@pytest.mark.parametrize(("order", "dtype"), [("C", "f8"), ("F", "i1")])
def test_resident_memory_is_far_below_the_data(order, dtype):
    rng = np.random.default_rng(0)
    y = rng.integers(-99, 100, (250000, 100), dtype="i1")
    y = y.astype(dtype) if order == "C" else y.reshape(100, -1).astype(dtype).T
    np.save("y.npy", y)
    command = ("denoise", "y.npy", "--noise", "white", "--threads", 2, "--memory", "16M")
    assert peak_bytes(*command) < 0.7 * 8 * y.size
    Path("y.npy").unlink()


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))


@pytest.mark.parametrize("name", ["y.npy", "y.gz"])
def test_temporary_directory_that_is_full_or_absent(name, monkeypatch):
    np.save("y.npy", np.tile(drawn("poisson"), (4, 1)))
    Path("y.gz").write_bytes(gzip.compress(Path("y.npy").read_bytes(), 1))
    Path("x.npy").write_text("earlier work")
    command = ("denoise", name, *TINY, "-o", "x.npy")
    assert "spill" in refusal(*command, status=1, preexec_fn=small_files)
    monkeypatch.setenv("TMPDIR", "nowhere")
    assert "directory nowhere" in refusal(*command, status=1)
    assert Path("x.npy").read_text() == "earlier work"
    weyl("whiten", name)  # What fits in memory needs no such directory.


def rewrite(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-8] + bytes(8))


@pytest.mark.parametrize("event", ["cut", "rewritten", "interrupt"])
def test_trouble_during_the_run_leaves_no_trace(event):
    np.save("x.npy", drawn("white"))
    np.save("y.npy", drawn("poisson"))
    os.utime("x.npy", (0, 0))
    Path("scores.npy").write_text("earlier work")
    os.mkfifo("pipe")
    before = set(Path().iterdir())
    command = [WEYL, "cca", "x.npy", "pipe", *TINY, "-o", "scores.npy"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        with Path("pipe").open("wb") as pipe:  # It opens once x.npy has been mapped.
            pipe.write(Path("y.npy").read_bytes())
            pipe.flush()
            if event == "cut":
                os.truncate("x.npy", 5000)
            elif event == "rewritten":
                rewrite("x.npy")
            else:
                process.send_signal(signal.SIGTERM)
        message = process.communicate(timeout=60)[1]
    if event == "interrupt":
        assert process.returncode == -signal.SIGTERM
    else:
        assert process.returncode == 1
        assert "while in use" in message
    assert set(Path().iterdir()) == before
    assert Path("scores.npy").read_text() == "earlier work"


@pytest.mark.optimised
def test_json_takes_no_memory_for_a_matrix():
    np.save("y.npy", np.random.default_rng(0).standard_normal((20, 1000)))
    assert peak_bytes("whiten", "y.npy", "--json") < peak_bytes("whiten", "y.npy") + (8 << 20)


def test_a_spectrum_that_cannot_be_held_is_refused_at_once():
    np.lib.format.open_memmap("y.npy", "w+", np.float32, (4000, 4000))
    message = refusal("spectrum", "y.npy", "--memory", "64M", status=1)
    assert "needs 123 MiB in memory at once" in message
