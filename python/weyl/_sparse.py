"""From a SciPy sparse matrix to the arrays that the C library reads in place."""

from typing import Any, NamedTuple

import numpy as np

from weyl._arrays import Array, as_reals, require_matrix


class Compressed(NamedTuple):
    """The members of weyl_sparse."""

    shape: tuple[int, int]
    by_columns: bool
    offsets: Array
    indices: Array
    values: Array


def compressed(y: Any) -> Compressed:
    """CSR and CSC keep their indices, and their values if those are float32 or float64."""
    require_matrix(y)
    if y.format not in ("csr", "csc"):
        y = y.tocsr()
    wide = y.indices.dtype != np.int32
    values = np.ascontiguousarray(as_reals(y.data))
    offsets = np.require(y.indptr, np.int64, ["C", "A"])
    indices = np.require(y.indices, np.int64 if wide else np.int32, ["C", "A"])
    return Compressed(y.shape, y.format == "csc", offsets, indices, values)
