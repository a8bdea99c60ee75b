"""Whitening."""

from typing import Any, ClassVar

import numpy as np

from weyl import _core
from weyl._arrays import Array, is_dask, narrowed, require_matrix
from weyl._inputs import Input
from weyl._labels import split
from weyl._model import Model
from weyl._run import Progress, run_options

RIDGE_AUTO = -2  # As in the C header.


def ridge_code(ridge: float | str | None) -> float | None:
    """A ridge as the C library takes it."""
    if isinstance(ridge, str) and ridge == "auto":
        return RIDGE_AUTO
    if isinstance(ridge, str) or (ridge is not None and ridge < 0):
        raise ValueError(f"ridge is {ridge!r}; use a number that is 0 or more, or 'auto'")
    return ridge


class Whitened(Model, kind="whiten"):
    """The map `(x - mean) @ matrix`, which gives the fitted rows the identity as covariance."""

    rows: int
    cols: int
    method: str
    rank: int
    """The number of directions that hold more than rounding error."""
    components: int
    """The output's columns: `rank` for the PCA methods, else `cols`."""
    divisor: str
    solver: str
    ridge: float
    shrinkage: float
    """What was whitened is `(1 - shrinkage) * covariance + ridge * identity`."""
    mean: Array
    matrix: Array
    inverse: Array
    """`z @ inverse + mean` undoes the whitening."""

    _shown = ("rows", "cols", "method", "rank", "ridge")
    _required: ClassVar = {
        **dict.fromkeys(["rows", "cols", "method", "rank", "components", "divisor", "solver"], ()),
        "mean": ("cols",),
        "matrix": ("cols", "components"),
        "inverse": ("components", "cols"),
    }
    _names: ClassVar = {"col_names": ("cols",)}

    def _attribute(self, name: str) -> Any:
        value = super()._attribute(name)
        return narrowed(value, self.matrix.dtype) if name == "mean" else value

    def _map(self, values: Array, inverse: bool, threads: int | None) -> Array:
        out = np.empty((len(values), self.cols if inverse else self.components), values.dtype)
        _core.whiten_rows(self._record, inverse, values, out, run_options(threads))
        return out

    def transform(self, x: Any, *, threads: int | None = None) -> Any:
        """Whitens rows. A DataFrame's columns are matched by name, and its labels are kept."""
        if is_dask(x):
            return self._lazily("transform", x, threads)
        values, labels = self._new_rows(x, self.cols)
        out = self._map(values, False, threads)
        if labels and self.method.startswith("pca"):
            return labels.with_new_columns(out, "component_")
        return labels.restore(out) if labels else out

    def inverse_transform(self, z: Any, *, threads: int | None = None) -> Any:
        """Takes white rows back to the input's units."""
        if is_dask(z):
            return self._lazily("inverse_transform", z, threads)
        if not self.method.startswith("pca"):
            values, labels = self._new_rows(z, self.cols)
            out = self._map(values, True, threads)
            return labels.restore(out) if labels else out
        names = [f"component_{number + 1}" for number in range(self.components)]
        values, labels = split(
            z, col_names=names if names[0] in getattr(z, "columns", ()) else None
        )
        out = self._map(require_matrix(values), True, threads)
        if not labels:
            return out
        frame = labels.with_new_columns(out, "column_")
        return frame.set_axis(self.col_names, axis=1) if self.col_names else frame


def whiten(
    x: Any,
    method: str = "zca",
    *,
    ridge: float | str = 0,
    center: bool = True,
    divisor: str | int = "n-1",
    threads: int | None = None,
    progress: Progress | None = None,
    device: str = "cpu",
) -> Whitened:
    """Finds the linear map that makes the columns of `x` uncorrelated, with variance 1.

    Parameters
    ----------
    x
        A matrix, DataFrame or Dask array with one observation in each row.
    method
        "zca" (closest to the input), "pca", "cholesky", "zca-cor" or "pca-cor".
    ridge
        A number to add to the covariance's diagonal, or "auto" for the Ledoit-Wolf estimate.
    center
        Subtract the column means first.
    divisor
        Of the sums of squares: "n-1", "n" or 1.
    threads, progress, device
        As for `denoise`.

    Raises
    ------
    ValueError
        If the data or an option cannot be used.
    """
    options = {
        "method": method,
        "ridge": ridge_code(ridge),
        "center": center,
        "divisor": str(divisor),
    }
    run = run_options(threads, 0, progress, device)
    if is_dask(x):
        from weyl._dask.arrays import as_matrix
        from weyl._dask.workers import Workers

        workers = Workers(as_matrix(x), threads)
        return Whitened(_core.whiten_shared(workers.described(), options, run))
    values, labels = split(x)
    names = labels.names_for_messages() if labels else (None, None)
    result = Whitened(_core.whiten(require_matrix(values), options, *names, run))
    result._keep_names(col_names=labels)
    result._inputs = (Input(x, values),)
    return result
