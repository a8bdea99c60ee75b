"""Whitening."""

from typing import Any

from weyl import _core
from weyl._arrays import Array, is_dask, narrowed, require_matrix
from weyl._inputs import Input
from weyl._labels import split
from weyl._model import Model
from weyl._run import Progress, split_options


class Whitened(Model, kind="whiten"):
    """The map `(x - mean) @ matrix`, which gives the fitted rows the identity as covariance."""

    rows: int
    """The complete rows, which were fitted."""
    incomplete_rows: int | None
    empty_cols: Array | None
    """The columns without values. Their weights are 0, and they stay NaN in outputs."""
    cols: int
    method: str
    rank: int
    """The number of directions that were whitened: by default, all above rounding error."""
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

    def _attribute(self, name: str) -> Any:
        value = super()._attribute(name)
        return narrowed(value, self.matrix.dtype) if name == "mean" else value

    def transform(self, x: Any, *, threads: int | None = None) -> Any:
        """Whitens rows. A DataFrame's columns are matched by name, and its labels are kept."""
        if is_dask(x):
            return self._lazily("transform", x, threads)
        values, labels = self._new_rows(x, self.cols)
        out = self._map("transform", values, self.components, threads)
        if labels and self.method.startswith("pca"):
            return labels.with_new_columns(out, "component_")
        return labels.restore(out) if labels else out

    def inverse_transform(self, z: Any, *, threads: int | None = None) -> Any:
        """Takes white rows back to the input's units."""
        if is_dask(z):
            return self._lazily("inverse_transform", z, threads)
        if not self.method.startswith("pca"):
            values, labels = self._new_rows(z, self.cols)
            out = self._map("inverse", values, self.cols, threads)
            return labels.restore(out) if labels else out
        names = [f"component_{number + 1}" for number in range(self.components)]
        values, labels = split(z)
        if labels and names[0] in (labels.col_names or ()):
            values, labels = split(z, col_names=names)
        out = self._map("inverse", require_matrix(values), self.cols, threads)
        if labels and self.col_names:
            return labels.with_columns(out, self.col_names)
        return labels.with_new_columns(out, "column_") if labels else out


def whiten(
    x: Any,
    method: str = "zca",
    *,
    components: int | None = None,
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
        A matrix, DataFrame or Dask array with one observation in each row. Columns without values,
        and then rows with NaN, are left out, and their transform is NaN.
    method
        "zca" (closest to the input), "pca", "cholesky", "zca-cor" or "pca-cor".
    components
        Whiten only this many leading directions. The PCA methods then give that many columns.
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
    options, run = split_options(locals())
    if components is not None and components == 0:
        raise ValueError("components is 0; use 1 or more, or None for all")
    options["divisor"] = str(divisor)
    if is_dask(x):
        from weyl._dask.arrays import as_matrix
        from weyl._dask.workers import Workers

        workers = Workers(as_matrix(x), threads).described()
        return Whitened(_core.compute("whiten", (), options, run, "workers", workers))
    values, labels = split(x)
    if labels:
        options["row_names"], options["col_names"] = labels.names_for_messages()
    result = Whitened(_core.compute("whiten", (require_matrix(values),), options, run))
    result._keep_names(col_names=labels)
    result._inputs = (Input(x, values),)
    return result
