"""Filling gaps."""

from copy import deepcopy
from typing import Any

import numpy as np

from weyl import _core
from weyl._arrays import Array, is_dask, require_matrix
from weyl._containers.integers import may_be_rounded, with_exact_integers
from weyl._inputs import Input
from weyl._labels import Labels, split
from weyl._model import Model
from weyl._run import Progress, split_options


class Filled(Model, kind="fill"):
    """A table with its gaps predicted, their standard errors, and a model that fills new rows."""

    rows: int
    cols: int
    missing: int
    """The number of entries that were filled."""
    unfilled: int
    """Those that stay NaN, as their row or column has nothing observed."""
    held_out: int
    """The number of observed entries on which the methods were tried."""
    held_out_error: float | None
    """The root mean square error on those, in the input's units."""
    baseline_error: float | None
    """The same for the column means."""
    rank: int
    """Of the low-rank method, besides the column means."""
    ordered: str
    methods: Array
    """Those that were tried, of "mean", "low-rank", "gaussian", "series" and "field"."""
    weights: Array
    """Their shares in the result."""
    method_errors: Array
    """The held-out error of each alone."""
    mean: Array
    """Of each column's observed entries."""

    _shown = ("rows", "cols", "missing", "held_out_error")
    _exact: Any = None  # The filled table, if float64 cannot hold it.

    def _table(self, name: str) -> Any:
        values = self._field(name)
        if values is None:
            raise ValueError("this model has not kept its table; pass the rows to transform")
        labels = self._labels
        return labels.restore(np.array(values, order=labels.order)) if labels else np.array(values)

    def _of_rows(self, action: str, y: Any, threads: int | None) -> Any:
        if is_dask(y):
            return self._lazily(action, y, threads)
        values, labels = self._new_rows(y, self.cols)
        out = self._map(action, values, self.cols, threads)
        table = labels.restore(out) if labels else out
        rounded = action == "transform" and may_be_rounded(values)
        return with_exact_integers(y, table) if rounded else table

    def __getstate__(self) -> tuple[dict[str, Any], Labels | None]:
        return self._stored() | {"exact": self._exact}, self._labels

    def _restore(self, values: dict[str, Any]) -> None:
        self._exact = values.pop("exact", None)
        super()._restore(values)

    @property
    def _for_new_rows(self) -> "Filled":
        """Without the fitted table."""
        values = {k: v for k, v in self._stored().items() if k not in ("filled", "errors")}
        model = Filled.__new__(Filled)
        model.__setstate__((values, None))
        return model

    def matrix(self) -> Any:
        """A new array or table like the input: observed entries as they came, gaps predicted."""
        return self._table("filled") if self._exact is None else deepcopy(self._exact)

    def standard_errors(self, y: Any = None, *, threads: int | None = None) -> Any:
        """Of each prediction, noise included, and 0 where observed. With `y`, of `transform(y)`."""
        return self._table("errors") if y is None else self._of_rows("standard_errors", y, threads)

    def transform(self, y: Any, *, threads: int | None = None) -> Any:
        """Fills new rows, each from its own entries. A DataFrame's columns are matched by name."""
        return self._of_rows("transform", y, threads)


def fill(
    y: Any,
    *,
    ordered: str | None = None,
    sample_axes: Any = None,
    layer: str | None = None,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    device: str = "cpu",
) -> Filled:
    """Predicts each missing value of `y`, with a standard error. Observed values stay as they are.

    Parameters
    ----------
    y
        A matrix or table as for `denoise`, with NaN in its gaps. It is never changed. A row or
        column with nothing observed stays missing. A sparse matrix is made dense. A Dask array
        gives Dask arrays, and past 1 GiB its model is fitted to a sample of its rows.
    ordered
        "rows", "cols" or "both", if neighbours there are neighbours in time, wavelength or space.
    sample_axes, layer, threads, seed, progress, device
        As for `denoise`.

    Raises
    ------
    ValueError
        If nothing is observed, an entry is infinite, or an option cannot be used.
    """
    options, run = split_options(locals())
    if is_dask(y) and y.ndim == 2 and sample_axes is None and layer is None:
        from weyl._dask.filled import LazyFilled

        return LazyFilled(y, options, run)
    values, labels = split(y, sample_axes=sample_axes, layer=layer)
    require_matrix(values)
    if labels:
        options["row_names"], options["col_names"] = labels.names_for_messages()
    result = Filled(_core.compute("fill", (values,), options, run), labels)
    if may_be_rounded(values):
        result._exact = with_exact_integers(y, result.matrix())
    result._inputs = (Input(y, values),)
    return result
