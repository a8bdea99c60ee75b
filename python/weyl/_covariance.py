"""A covariance matrix without its sampling noise."""

from typing import Any

import numpy as np

from weyl import _core
from weyl._arrays import Array, is_dask, require_matrix
from weyl._labels import split
from weyl._model import Model
from weyl._run import Progress, split_options


class CleanedCovariance(Model, kind="covariance"):
    """A positive definite estimate of a covariance matrix. Its arrays are float64."""

    rows: int
    cols: int
    samples: int
    """The number of observations that were used."""
    missing: int
    rank: int
    """The number of directions in which they vary by more than rounding error."""
    mean: Array | None
    """None if the input was a covariance or correlation matrix."""
    sample_eigenvalues: Array
    """Of the scaled columns, largest first."""
    cleaned_eigenvalues: Array
    covariance: Any
    """An array, or a DataFrame with the columns' names on both axes if the input was one."""
    correlation: Any
    precision: Any
    """The inverse of `covariance`."""

    _shown = ("samples", "cols", "missing", "rank")

    def _attribute(self, name: str) -> Any:
        value = super()._attribute(name)
        if self._labels and name in ("covariance", "correlation", "precision"):
            return self._labels.square(value)
        return value


def covariance(
    x: Any,
    *,
    samples: int | None = None,
    center: bool = True,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    device: str = "cpu",
) -> CleanedCovariance:
    """Estimates the covariance of the columns of `x`, and takes the sampling noise out of it.

    Parameters
    ----------
    x
        A matrix or DataFrame with one observation in each row. It may have NaN for gaps, and more
        columns than rows. A Dask array is computed whole.
    samples
        If `x` is a sample covariance or correlation matrix, the number of observations behind it.
    center
        Subtract the column means first. Use False if they are known to be 0.
    threads, seed, progress, device
        As for `denoise`. Only a table with gaps depends on the seed.

    Raises
    ------
    ValueError
        If the data or an option cannot be used.
    """
    options, run = split_options(locals())
    values, labels = split(np.asarray(x) if is_dask(x) else x)
    if labels:
        options["row_names"], options["col_names"] = labels.names_for_messages()
    record = _core.compute("covariance", (require_matrix(values),), options, run)
    return CleanedCovariance(record, labels)
