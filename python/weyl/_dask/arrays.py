"""Bringing Dask arrays into chunks of whole rows, and mapping those lazily."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np

from weyl._arrays import Array, as_reals, is_dask, require_matrix
from weyl._labels import split


def as_matrix(data: Any, name: str = "the matrix") -> Any:
    """A Dask array of float32 or float64, with a known shape and no empty chunks."""
    if not is_dask(data):
        data = da.from_array(split(data, name)[0])
    require_matrix(data, name)
    if any(math.isnan(side) for side in data.shape):
        raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes()")
    if data.size == 0:
        raise ValueError(f"{name} is empty: it has shape {data.shape}")
    meta = as_reals(np.empty((0, 0), data.dtype), name)
    if meta.dtype != data.dtype:
        data = data.map_blocks(as_reals, name, meta=meta)
    return data.rechunk(tuple(tuple(filter(None, sizes)) for sizes in data.chunks))


def bytes_in(array: Any) -> int:
    """`nbytes`, which an array lacks under Dask's array.query-planning."""
    return int(math.prod(array.shape) * array.dtype.itemsize)


def in_rows(matrix: Any) -> Any:
    return matrix if matrix.numblocks[1] == 1 else matrix.rechunk({0: "auto", 1: -1})


def _side_by_side(*chunks: Any) -> Array:
    return np.hstack([as_reals(chunk) for chunk in chunks])


def alike(tables: Sequence[Any]) -> list[Any]:
    """Matrices with the same number of rows, cut at the same ones."""
    heights = in_rows(max(tables, key=bytes_in)).chunks[0]
    return [table.rechunk((heights, -1)) for table in tables]


def joined(tables: Sequence[Any]) -> Any:
    tables = alike(tables)
    chunks = (tables[0].chunks[0], (sum(table.shape[1] for table in tables),))
    meta = np.empty((0, 0), np.result_type(*(table.dtype for table in tables)))
    return da.map_blocks(_side_by_side, *tables, chunks=chunks, meta=meta)


def _call(function: Callable[..., Array], *chunks: Any, block_info: Any = None) -> Array:
    try:
        return function(*chunks)
    except ValueError as error:
        first = block_info[None]["array-location"][0][0]
        raise ValueError(f"in the chunk that begins at row {first + 1}: {error}") from None


def map_rows(function: Callable[..., Array], *tables: Any) -> Any:
    """`function` of each chunk of rows. A trial on one row gives its width, or its error, now."""
    tables = tuple(alike(tables))
    sample = function(*(np.zeros((1, table.shape[1]), table.dtype) for table in tables))
    # Delayed, it is sent once and not with every task. array.query-planning would lose it.
    planned = hasattr(tables[0], "expr")
    shared = function if planned else dask.delayed(function, pure=False, traverse=False)
    chunks = (tables[0].chunks[0], (sample.shape[1],))
    return da.map_blocks(_call, shared, *tables, chunks=chunks, meta=sample[:0, :0])
