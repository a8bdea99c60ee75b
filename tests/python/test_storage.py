"""The same numbers give the same rank, noise model, verdict and estimate in every storage."""

import ctypes
import subprocess
from functools import cache

import dask.array as da
import numpy as np
import pytest
from noises import levels, rates, serial, signal, with_gaps
from planted import ROOT
from scipy import sparse

import weyl

ROWS, COLS, RANK = 240, 120, 3
# The largest |estimate - reference| / |reference|, in the Frobenius norm. Storages differ in the
# order of their sums and in their choice of solver, whose iterations stop at about this accuracy.
TOLERANCE = 1e-4

BLOCK_SOURCE = r"""
#include <stdio.h>
#include <string.h>
#include <weyl/weyl.h>

static weyl_status read_block(void *context, int64_t row, int64_t col, const weyl_matrix *block,
                              weyl_error *error) {
    const weyl_matrix *y = context;
    for (int64_t i = 0; i < block->rows; i++)
        memcpy((double *)block->data + i * block->row_stride,
               (double *)y->data + (row + i) * y->cols + col, block->cols * sizeof(double));
    return WEYL_OK;
}

/// Leaves "RANK NOISE FIT" in `text`, or an error's message.
int denoise_in_blocks(double *data, int rows, int cols, double *estimate, char text[512]) {
    weyl_matrix y = weyl_row_major(data, WEYL_FLOAT64, rows, cols);
    const weyl_matrix out = weyl_row_major(estimate, WEYL_FLOAT64, rows, cols);
    const weyl_blocks blocks = {.type = WEYL_FLOAT64, .rows = rows, .cols = cols,
                                .read = read_block, .context = &y, .block_bytes = rows * cols};
    weyl_denoise_result r;
    weyl_error error;
    const int failed = weyl_denoise_blocks(&blocks, NULL, &r, &error) ||
                       weyl_estimate(&r, 0, &out, NULL, &error);
    if (failed)
        strcpy(text, error.message);
    else
        sprintf(text, "%d %s %s", (int)r.rank, weyl_noise_names()[r.noise],
                weyl_fit_names()[r.fit]);
    weyl_denoise_free(&r);
    return failed;
}
"""


def planted(rng, rows=ROWS, cols=COLS):
    return signal(rng, rows, cols, RANK)


def white(rng, rows=ROWS, cols=COLS):
    return planted(rng, rows, cols) + rng.standard_normal((rows, cols))


def unequal(rng, by_row, by_column):
    scale = np.outer(levels(rng, ROWS, by_row), levels(rng, COLS, by_column))
    return planted(rng) + scale * rng.standard_normal((ROWS, COLS))


def kept(rng, share, y):
    return y * (rng.random(y.shape) < share)


def mirrored(y):
    return np.triu(y) + np.triu(y, 1).T


def symmetric(rng):
    v = np.linalg.qr(rng.standard_normal((COLS, RANK)))[0]
    return mirrored((v * [150, -90, 50]) @ v.T + rng.standard_normal((COLS, COLS)))


def graph(rng):
    group = np.arange(ROWS) % RANK
    edges = rng.random((ROWS, ROWS)) < np.where(group[:, None] == group, 0.5, 0.1)
    return mirrored(np.triu(edges, 1))


def very_sparse(rng):
    y = kept(rng, 0.02, rng.standard_normal((ROWS, COLS)))
    y[:30, :20] += 2
    return y


def copied_and_constant(rng):
    y = white(rng)
    y[7], y[:, 9] = y[3], y[:, 2]
    y[20], y[:, 30] = 0, 0
    return y


def no_floor(rng):
    u, v = (np.linalg.qr(rng.standard_normal((side, COLS)))[0] for side in (ROWS, COLS))
    return (u / np.arange(1, COLS + 1)) @ v.T


def student(rng):
    return rng.standard_t(3.5, (ROWS, COLS))


def mean_counts(rng, mean):
    return rates(rng, ROWS, COLS, RANK, mean)


KINDS = {
    "white": white,
    "white and wide": lambda rng: white(rng, COLS, ROWS),
    "unequal by row": lambda rng: unequal(rng, 8, 1),
    "unequal by column": lambda rng: unequal(rng, 1, 8),
    "unequal by both": lambda rng: unequal(rng, 6, 10),
    "poisson": lambda rng: rng.poisson(mean_counts(rng, 20)),
    "thin poisson": lambda rng: rng.poisson(mean_counts(rng, 0.2)),
    "overdispersed": lambda rng: rng.poisson(rng.gamma(3, mean_counts(rng, 10) / 3)),
    "serial along rows": lambda rng: planted(rng) + serial(rng, ROWS, COLS, 0.7, 0),
    "serial along columns": lambda rng: planted(rng) + serial(rng, ROWS, COLS, 0.7, 1),
    "t(3.5)": lambda rng: planted(rng) + student(rng),
    "t(3.5), large enough to be sampled": lambda rng: (
        planted(rng, 700, 400) + rng.standard_t(3.5, (700, 400))
    ),
    "half-empty t(3.5)": lambda rng: planted(rng) + kept(rng, 0.5, student(rng)),
    "half-empty t(3.5) alone": lambda rng: kept(rng, 0.5, student(rng)),
    "cauchy": lambda rng: 10 * planted(rng) + rng.standard_cauchy((ROWS, COLS)),
    "outliers": lambda rng: white(rng) + kept(rng, 3e-4, np.full((ROWS, COLS), 80.0)),
    "very sparse": very_sparse,
    "0/1": lambda rng: rng.random((ROWS, COLS)) < -np.expm1(-mean_counts(rng, 0.5)),
    "symmetric": symmetric,
    "graph": graph,
    "gaps": lambda rng: with_gaps(rng, white(rng), 0.1),
    "copied and constant lines": copied_and_constant,
    "no floor": no_floor,
}


def in_python(y):
    result = weyl.denoise(y)
    return f"{result.rank} {result.noise} {result.fit}", np.asarray(result.matrix())


@pytest.fixture(scope="module")
def in_blocks(tmp_path_factory):
    shim, build = tmp_path_factory.mktemp("blocks") / "blocks.so", ROOT / "build"
    flags = [f"-I{ROOT / 'include'}", f"-L{build}", f"-Wl,-rpath,{build}", "-lweyl"]
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim, *flags]
    subprocess.run(command, input=BLOCK_SOURCE, text=True, check=True)
    function = ctypes.CDLL(shim).denoise_in_blocks

    def denoise(y):
        estimate, text = np.empty_like(y), ctypes.create_string_buffer(512)
        assert function(y.ctypes, *y.shape, estimate.ctypes, text) == 0, text.value
        return text.value.decode(), estimate

    return denoise


@cache
def in_c_order(kind):
    y = np.ascontiguousarray(KINDS[kind](np.random.default_rng(0)), float)
    return y, *in_python(y)


STORAGES = {
    "fortran": np.asfortranarray,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "dask": lambda y: da.from_array(y, (100, 70)),
}


@pytest.mark.parametrize("storage", [*STORAGES, "blocks"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_is_that_of_c_order(kind, storage, in_blocks):
    y, expected, reference = in_c_order(kind)
    found, estimate = in_blocks(y) if storage == "blocks" else in_python(STORAGES[storage](y))
    assert found == expected
    assert np.linalg.norm(estimate - reference) <= TOLERANCE * np.linalg.norm(reference)


@pytest.mark.parametrize("storage", ["c", *STORAGES])
def test_a_mirrored_pair_of_gaps_leaves_a_matrix_symmetric(storage):
    y = symmetric(np.random.default_rng(1))
    whole = weyl.denoise(y)
    y[3, 8] = y[8, 3] = np.nan
    result = weyl.denoise(STORAGES.get(storage, np.asarray)(y))
    estimate = np.asarray(result.matrix())
    assert (result.symmetric, result.rank, result.fit) == (True, RANK, "good")
    assert np.array_equal(estimate, estimate.T)
    assert np.linalg.norm(estimate - whole.matrix()) < 0.02 * np.linalg.norm(estimate)
