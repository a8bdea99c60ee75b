"""From what users pass to arrays that the C library reads in place."""

import math
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a module that the caller has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_dask(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def is_sparse(value: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return type(value) is not np.ndarray and module is not None and bool(module.issparse(value))


def _made_dense(sparse: Any, name: str) -> Array:
    dtype = as_reals(np.empty(0, sparse.dtype), name).dtype
    size = math.prod(sparse.shape) * dtype.itemsize
    # Windows has no sysconf, and refuses by itself what it cannot back with memory.
    if hasattr(os, "sysconf") and size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
        raise MemoryError(
            f"{name} is sparse, with shape {sparse.shape}, and dense it would take "
            f"{size / 2**30:.0f} GiB; only denoise keeps a matrix sparse, so pass a part of it"
        )
    dense: Array = sparse.astype(dtype, copy=False).toarray()
    return dense


def _holds_masked(data: Any) -> bool:
    """Whether a list, at any depth, has a masked array in it."""
    kinds = set(map(type, data))
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
        return True
    return bool(kinds & {list, tuple}) and any(
        _holds_masked(item) for item in data if type(item) in (list, tuple)
    )


def _masked_stack(data: Any) -> Any:
    return np.ma.stack(list(map(_masked_stack, data))) if type(data) in (list, tuple) else data


def keeping_mask(data: Any) -> Any:
    """What hides a mask from `np.asarray`, as a masked array. Anything else stays as it is."""
    if type(data) in (list, tuple):
        return _masked_stack(data) if _holds_masked(data) else data
    return data[...] if is_instance(data, "netCDF4", "Variable") else data


def as_reals(data: Any, name: str = "the matrix") -> Array:
    """An aligned float32 or float64 array, with NaN where masked. It copies only if it must."""
    if type(data) is np.ndarray and data.dtype in (FLOAT64, FLOAT32) and data.flags.aligned:
        return data
    if is_dask(data):  # NumPy's own conversion fails on sparse chunks, and drops masks.
        data = data.compute()
    if is_sparse(data):
        return _made_dense(data, name)
    try:
        data, given = np.asanyarray(keeping_mask(data)), type(data).__name__
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: {error}") from None
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex; weyl needs real numbers")
    if array.dtype.kind not in "biufO" or (array.ndim == 0 and array.dtype.kind == "O"):
        found = f"holds {array.dtype.name}" if array.ndim else f"is a {given}"
        raise ValueError(f"{name} {found}; weyl needs an array of real numbers")
    if array.dtype.kind == "O" and any(map(np.iscomplexobj, array.flat)):
        raise ValueError(f"{name} holds complex numbers; weyl needs real ones")
    try:
        array = np.require(array, FLOAT32 if array.dtype.char == "f" else FLOAT64, "A")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if is_instance(data, "numpy.ma", "MaskedArray") and np.any(data.mask):
        return np.where(data.mask, np.nan, array)
    return array


def realigned(value: Any) -> Any:
    """`value`, with its arrays aligned. Those unpickled from a shared buffer may not be."""
    if isinstance(value, dict):
        return {name: realigned(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(realigned, value))
    return np.require(value, requirements="A") if isinstance(value, np.ndarray) else value


def require_matrix(array: Array, name: str = "the matrix") -> Array:
    if array.ndim != 2:
        raise ValueError(f"{name} has shape {array.shape}; it must be 2-D, rows by columns")
    return array


def narrowed(values: Array, dtype: np.dtype[Any]) -> Array:
    """Read-only `values` in the input's type, unless that would overflow."""
    if values.dtype != dtype and np.abs(values).max(initial=0) <= np.finfo(dtype).max:
        values = values.astype(dtype)
    values.flags.writeable = False
    return values
