"""Taking the numbers out of any container. Its `Labels` put results back into the same kind."""

from typing import Any

import numpy as np

from weyl._arrays import as_reals, is_instance, is_sparse, keeping_mask
from weyl._containers.folding import Folding, chosen_axes
from weyl._containers.grid import split_grid
from weyl._containers.labels import Labels as Labels
from weyl._containers.transposed import transposed


def is_annotated(data: Any) -> bool:
    return is_instance(data, "anndata", "AnnData")


def as_table(data: Any) -> Any:
    """A vector with labels or a mask, as a table of one column. Anything else stays as it is."""
    if is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        return data.to_frame()
    if is_instance(data, "xarray", "DataArray") and data.ndim == 1:
        return data.expand_dims(f"{data.dims[0]}_column", 1)
    data = keeping_mask(data)
    return data[:, None] if isinstance(data, np.ndarray) and data.ndim == 1 else data


def _split_table(
    data: Any, name: str, col_names: list[str] | None, layer: str | None, booleans: bool
) -> tuple[Any, Labels] | None:
    """None for what is no table. Each library is imported only for a table of its own."""
    if is_annotated(data):
        from weyl._containers.annotated import split_annotated

        return split_annotated(data, name, col_names, layer)
    if not is_instance(data, "pandas", "DataFrame"):
        if not hasattr(type(data), "columns"):
            return None
        from weyl._containers.narwhals_frame import as_frame, split_table

        if (frame := as_frame(data)) is None:
            return None
        if not is_instance(data := frame.to_native(), "pandas", "DataFrame"):
            return split_table(frame, name, col_names, booleans)
    from weyl._containers.pandas_frame import split_frame

    return split_frame(data, name, col_names, booleans)


def split(
    data: Any,
    name: str = "the matrix",
    col_names: list[str] | None = None,
    *,
    sample_axes: Any = None,
    layer: str | None = None,
    fitted: Folding | None = None,
    keep_sparse: bool = False,
    booleans: bool = False,
) -> tuple[Any, Labels | None]:
    """The numbers in any input, as `as_reals` gives them, and its labels if it has any.

    `col_names` and `fitted` are a model's: an input that has names gives those columns, in that
    order, and is unfolded as the model's own input was. With `booleans`, such columns are data.
    """
    if layer is not None and not is_annotated(data):
        raise ValueError(f"layer is for an AnnData, and {name} is a {type(data).__name__}")
    folded = sample_axes is not None or bool(fitted and fitted.shape)
    if type(data) is np.ndarray and not folded:
        return as_reals(data, name), None
    if is_instance(data, "xarray", "Dataset"):
        raise ValueError(f"{name} is a Dataset; pass one of its variables: {list(data.data_vars)}")
    turned = bool(fitted and len(fitted.shape) == 2 and not fitted.is_plain)
    layer = fitted.layer if fitted else layer
    labels: Labels | None = None
    if table := _split_table(data, name, None if turned else col_names, layer, booleans):
        values, labels = table
        values = values if is_sparse(values) else as_reals(values, name)
        if turned or (sample_axes is not None and chosen_axes(sample_axes, 2, ()) == (1,)):
            values, labels = transposed(values, labels, col_names)
    else:
        values = keeping_mask(data)
        masked = is_instance(values, "numpy.ma", "MaskedArray")
        if folded or masked or is_instance(data, "xarray", "DataArray"):
            values, labels = split_grid(values, name, col_names, sample_axes, fitted)
    return values if keep_sparse and is_sparse(values) else as_reals(values, name), labels
