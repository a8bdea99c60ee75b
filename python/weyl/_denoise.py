"""Denoising."""

from functools import cached_property
from typing import Any

import numpy as np

from weyl import _core
from weyl._annotate import annotate, color_labels
from weyl._arrays import Array, is_dask, is_sparse, narrowed
from weyl._certificate import Certificate
from weyl._diagnosis import Diagnosis
from weyl._files import FilePath, replacing
from weyl._inputs import Input
from weyl._labels import is_annotated, split
from weyl._matching import matched_covariance
from weyl._model import Model
from weyl._run import Progress, split_options
from weyl._sparse import compressed
from weyl._stack import DenoisedStack


class Denoised(Model, kind="denoise"):
    """The estimate `(u * s) @ vt`, plus `mean` in every row, and how far to trust it."""

    rows: int
    cols: int
    rank: int
    """The number of components in the estimate."""
    useful_rank: int | None
    """The number to use downstream: `rank`, or if `floorless` those more signal than noise."""
    floorless: bool
    """Whether the spectrum has no flat floor of noise. `sigma` is then a cautious working level."""
    sigma_limit: float | None
    """If `floorless`, an estimate of the most that sigma can be."""
    sigma: float | None
    """Root mean square noise per entry, in the input's units. None if it is `unchanged`."""
    row_noise: Array | None
    """The same for each row, or None for white noise."""
    col_noise: Array | None
    """The same for each column. An entry's level is the product of its two over `sigma`."""
    threshold: float
    """Singular values of the input, once whitened, up to this were dropped."""
    noise: str
    rule: str
    solver: str
    passes: int
    """How often the whole matrix was read."""
    fit: str
    """"good", or "poor" if what was removed does not look like the model's noise."""
    missing: int
    """The number of entries that were filled in."""
    outliers: Array | None
    """The entries that were replaced as outliers, one (row, column) in each row."""
    outlier_values: Array | None
    """What the input had there."""
    outlier_limit: float | None
    """An entry of a new row that is further than this from its fit is taken for a gap."""
    expected_mse: float | None
    """An estimate of the mean squared error per entry."""
    observed: Array
    """The kept singular values of the input, once whitened."""
    s: Array
    """The singular values of the estimate, descending."""
    explained_variance: Array | None
    """The variance of each component's scores. None in a model from a file of format 1."""
    explained_variance_ratio: Array | None
    """The same as a share of the input's variance."""
    u: Array
    vt: Array
    left_cosines: Array
    """The estimated overlap of each column of `u` with the truth."""
    right_cosines: Array
    """The estimated overlap of each row of `vt` with the truth."""
    bounds: Certificate
    """How wrong the estimate can be."""
    filtered: str | None
    """The sides along which `ordered` led to filtering: "none", "rows", "cols" or "both"."""
    symmetric: bool
    """Whether the input was symmetric, and so the estimate is."""
    eigenvalues: Array | None
    """If symmetric, `s` with signs. The rows of `vt` are their vectors."""
    mean: Array | None
    """The column means, with `center=True`."""
    projection: Array
    """A row's scores are `(row - mean) @ projection`."""
    unchanged: Array | None
    """A copy of the input, if noise could not be told from signal."""
    support: str | None
    """The range that estimates are kept in: "real", "counts", "binary" or "ternary" (0 to 2)."""
    empty_rows: Array | None
    """The rows with nothing observed. They are 0 in `u`, and stay NaN in the estimate."""
    empty_cols: Array | None
    """The same for the columns."""

    _shown = ("rows", "cols", "rank", "sigma", "noise", "rule", "fit")

    @cached_property
    def _layout(self) -> tuple[tuple[int, int], np.dtype[Any]]:
        return (self.rows, self.cols), self.u.dtype

    def _attribute(self, name: str) -> Any:
        value = super()._attribute(name)
        if name in ("observed", "s", "eigenvalues", "mean") and value is not None:
            return narrowed(value, self._layout[1])
        return value

    def _described(self, data: tuple[Any, ...]) -> list[dict[str, Any]]:
        sources = data or tuple(source.recall() for source in self._inputs)
        if len(sources) != 1 or not (is_sparse(sources[0]) or is_annotated(sources[0])):
            return super()._described(data)
        values, _ = split(sources[0], fitted=self._folding, keep_sparse=True)
        if not is_sparse(values):
            return super()._described(data)
        parts = compressed(values)
        same = data or self._inputs[0].still_is(parts.values)
        return [self._without_data()[0] | ({"sparse": parts} if same else {})]

    @property
    def _for_new_rows(self) -> "Denoised":
        """Without what is as long as a column. Of `u`, rows with gaps need only the mean."""
        long = ("row_noise", "unchanged", "bounds", "outliers", "outlier_values")
        names = [name for name in _core.fields(self._record) if name not in long]
        values = {name: value for name in names if (value := self._field(name)) is not None}
        u = values["u"]
        mean = u[:1] if u.strides[0] == 0 else u.mean(0, float, keepdims=True).astype(u.dtype)
        model = Denoised.__new__(Denoised)
        model.__setstate__((values | {"rows": 1, "u": mean}, None))
        return model

    def _average_empty_lines(self) -> None:
        """Makes lines with nothing observed get the mean, as scikit-learn pipelines need."""
        empty = self._field("empty_rows")
        if not len(empty):
            _core.update(self._record, {"empty_row_count": -1})
            return
        values = {k: v for k, v in self._stored().items() if not k.startswith("empty_row")}
        u = values["u"] = values["u"].copy()
        u[empty] = np.delete(u, empty, 0).mean(0)
        self._record = _core.restore(self._kind, values, True)

    def matrix(self, *, threads: int | None = None) -> Any:
        """Builds the estimate: a new array or table, of the input's kind and shape."""
        out = np.empty(*self._layout, order=self._labels.order if self._labels else "C")
        self._apply("estimate", (), out, threads)
        return self._labels.restore(out) if self._labels else out

    def transform(self, y: Any, *, threads: int | None = None) -> Any:
        """Cleans new rows and fills their gaps. A DataFrame's columns are matched by name."""
        if is_dask(y):
            return self._lazily("transform", y, threads)
        values, labels = self._new_rows(y, self.cols)
        out = self._map("transform", values, self.cols, threads)
        return labels.restore(out) if labels else out

    def loadings(self) -> Any:
        """The components over the variables, one column each: `vt.T` with the input's labels."""
        values = np.array(self.vt.T)
        return self._labels.by_variable(values, "component_") if self._labels else values

    def _fitted_scores(self, threads: int | None) -> Any:
        out = np.empty((self.rows, self.rank), self._layout[1])
        self._apply("fitted_scores", (), out, threads)
        return self._labels.with_new_columns(out, "component_") if self._labels else out

    def scores(self, y: Any = None, *, threads: int | None = None) -> Any:
        """The component scores of rows, one column each. Without `y`, the fitted rows' `u * s`."""
        if y is None:
            return self._fitted_scores(threads)
        if is_dask(y):
            return self._lazily("scores", y, threads)
        values, labels = self._new_rows(y, self.cols)
        out = self._map("scores", values, self.rank, threads)
        return labels.with_new_columns(out, "component_") if labels else out

    def embedding(self, y: Any = None, *, threads: int | None = None) -> Any:
        """Coordinates of the fitted rows, or of new rows `y`, for neighbours and clusters.

        They are in units of the noise. Under the noise models "poisson" and "counts" they compare
        ratios, and each row has length 1, so that its total plays no part.
        """
        if y is None:
            out = np.empty((self.rows, self.rank), self._layout[1])
            out, labels = self._apply("embedding", (), out, threads), self._labels
        elif is_dask(y):
            return self._lazily("embedding", y, threads)
        else:
            values, labels = self._new_rows(y, self.cols)
            out = self._embed(self._map("scores", values, self.rank, threads), threads)
        return labels.with_new_columns(out, "component_") if labels else out

    def _embed(self, scores: Array, threads: int | None) -> Array:
        return self._map("embedding", scores, self.rank, threads) if scores.size else scores

    def rates(self, y: Any, *, threads: int | None = None) -> Any:
        """The rate behind each of the counts `y`, which are usually the fitted ones.

        Unlike `matrix()`, it keeps the part of an entry's own spread that a second sample would
        repeat. Each column's dispersion is estimated from all the rows of `y`.
        """
        if is_dask(y):
            from weyl._dask.rates import lazy_rates

            return lazy_rates(self._for_new_rows, y, threads or 1)
        values, labels = self._new_rows(y, self.cols)
        out = self._map("rates", values, self.cols, threads)
        return labels.restore(out) if labels else out

    def diagnose(self, y: Any, *, threads: int | None = None) -> Any:
        """How far each row is from the model: `t2`, `q`, `t2_p_values` and `q_p_values`.

        They are a table's columns if `y` is a table, and otherwise a `Diagnosis`.
        """
        values, labels = self._new_rows(y, self.cols)
        out = np.empty((len(values), len(Diagnosis._fields)))
        self._apply("diagnose", (values,), out, threads)
        named = labels.with_columns(out, list(Diagnosis._fields)) if labels else out
        if hasattr(named, "columns"):
            return named
        return Diagnosis(*(named[..., place] for place in range(out.shape[1])))

    def annotate(self, adata: Any) -> None:
        """Writes `obsm["X_weyl"]` (the embedding), `varm["weyl"]` (the loadings) and `uns["weyl"]`.

        Cells and genes are matched by name. Other cells are embedded as new rows, and other genes
        get loadings of 0.
        """
        annotate(self, adata)

    def report(
        self, path: FilePath, *data: Any, color: Any = None, threads: int | None = None
    ) -> None:
        """Writes the result and its figures as one self-contained HTML page.

        Some figures need the input. Pass it as `data` if this result was loaded or unpickled, or if
        the input has been changed or deleted since. `color` colours the scores: a label or number
        for each row, or the name of a column of the input table or of an AnnData's `obs`.
        """
        shown = {} if color is None else color_labels(self, color, data)
        folding = self._folding
        for side, axes in (("row", folding.sample_axes), ("col", folding.variable_axes)):
            lengths = [length for length in folding.lengths(axes) if length > 1]
            shown[f"{side}_map_width"] = lengths[-1] if len(lengths) > 1 else 0
        text = self._rendered(data, False, threads, **shown)
        with replacing(path) as file:
            file.write(text.encode())


def denoise(
    y: Any,
    *,
    rule: str = "shrink",
    noise: str = "auto",
    sigma: float | None = None,
    rank: int | None = None,
    delta: float = 0.01,
    max_rank: int | None = None,
    center: bool = False,
    row_cov: Any = None,
    col_cov: Any = None,
    ordered: str | None = None,
    sample_axes: Any = None,
    layer: str | None = None,
    solver: str = "auto",
    threads: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    device: str = "cpu",
) -> Denoised | Any:
    """Finds the rank and noise level of `y`, and estimates its signal.

    Parameters
    ----------
    y
        A matrix, table, DataArray, AnnData, sparse matrix or Dask array, or a 3-D stack. It is
        never changed. float32 and float64 are read in place; every other real type is converted to
        float64. NaN is a missing value, which is filled in.
    rule
        What becomes of a singular value: "shrink" (least squared error), "svt", "hard", "soft",
        "operator", "nuclear", "screenot" or "optshrink".
    noise
        The noise model: "auto", "white", "unequal", "poisson", "counts", "sparse", "correlated",
        "robust", or "subgaussian", which needs `sigma`.
    sigma
        The noise's standard deviation per entry, if it is known.
    rank
        The number of components to keep, in place of the rule's threshold.
    delta
        The probability with which a bound may fail.
    max_rank
        The bounds assume at most this true rank. By default twice the rank found, plus 2.
    center
        Subtract the column means first, and add them to the estimate.
    row_cov, col_cov
        The noise's covariance between rows, and between columns, if it is known up to a factor: a
        square matrix, or a vector of variances. Its labels are matched to a DataFrame's.
    ordered
        "rows", "cols" or "both", if neighbours on that side are neighbours in time, wavelength or
        space. The vectors are then filtered along it. Never set it for a table sorted by group.
    sample_axes
        The axes of an array that index observations, by number or xarray name. The others are the
        variables. Without it, a 3-D array is a stack.
    layer
        The layer of an AnnData to use in place of its `X`.
    solver
        "auto", "exact", "gram" or "lanczos". All give the same answer.
    threads
        By default OMP_NUM_THREADS or all, or one for each task on a Dask array.
    seed
        Of every random draw.
    progress
        Called with (stage, fraction or None) during long work. An exception from it cancels.
    device
        "cpu". This weyl has no CUDA back end, so "cuda" is refused.

    Returns
    -------
    Denoised, or DenoisedStack for 3-D input.

    Raises
    ------
    ValueError
        If the data or an option cannot be used.
    MemoryError
        If memory runs out.
    """
    options, run = split_options(locals())
    lazy = is_dask(y) and y.ndim == 2 and sample_axes is None and layer is None
    values, labels = (
        (y, None) if lazy else split(y, sample_axes=sample_axes, layer=layer, keep_sparse=True)
    )
    for side, covariance in (("row", row_cov), ("col", col_cov)):
        if covariance is not None:
            names = getattr(labels, f"{side}_names", None)
            options[f"{side}_cov"] = matched_covariance(covariance, f"{side}_cov", names)
    if lazy:
        from weyl._dask.denoised import LazyDenoised

        return LazyDenoised(y, options, threads, run)
    if labels and values.ndim == 2:
        options["row_names"], options["col_names"] = labels.names_for_messages()
    if is_sparse(values):
        parts = compressed(values)
        result = Denoised(_core.compute("denoise", (), options, run, "sparse", parts), labels)
        result._inputs = (Input(y, parts.values),)
        return result
    if values.ndim == 3:
        stack = DenoisedStack(
            _core.compute("stack", (), options, run, "stack", values), values.dtype, labels
        )
        stack._inputs = (Input(y, values),)
        return stack
    if values.ndim != 2:
        raise ValueError(
            f"the matrix has shape {values.shape}; it must be 2-D, or 3-D for a stack of matrices"
        )
    result = Denoised(_core.compute("denoise", (values,), options, run), labels)
    result._layout = values.shape, values.dtype
    result._inputs = (Input(y, values),)
    return result
