"""Arrays of any number of axes: plain, masked, or an xarray DataArray."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from weyl._arrays import Array, as_reals, is_instance, is_sparse, keeping_mask
from weyl._containers.folding import Folding, axes_like, chosen_axes, empty_lines
from weyl._containers.labels import COMPONENT, Labels
from weyl._containers.names import names_of, reordering

PACKING = {"_FillValue", "missing_value", "scale_factor", "add_offset"}  # In the CF conventions.


@dataclass(frozen=True, eq=False, kw_only=True)
class GridLabels(Labels):
    """A row or column without a value, such as land in a map of the sea, stays without one."""

    variable_axes: tuple[int, ...]  # In the order of the matrix's columns.
    places: dict[int, Array] = field(default_factory=dict)  # Of the axes that were reordered.
    masked: bool = False
    frame: Any = None  # For a DataArray, a Dataset of its coordinates and attributes.
    dims: tuple[Any, ...] = ()
    name: Any = None

    def take_rows(self, places: Array) -> Self:
        if self.frame is None:
            return self
        moved = self.frame.isel({self.dims[0]: places}, missing_dims="ignore")
        return replace(self, index=moved.indexes.get(self.dims[0], self.index), frame=moved)

    def _wrapped(self, values: Array, axes: tuple[int, ...], **new: Any) -> Any:
        """`values` runs over the input's `axes`, and then over any new one."""
        for place, axis in enumerate(axes):
            if axis in self.places:
                values = values.take(np.argsort(self.places[axis]), place)
        if self.frame is None:
            return values
        import xarray as xr

        dims = [self.dims[axis] for axis in axes]
        coords = {name: c.variable for name, c in self.frame.coords.items() if {*c.dims} <= {*dims}}
        for dim, names in new.items():
            while dim in dims or dim in coords:
                dim += "_"
            dims.append(dim)
            coords[dim] = names
        if new:
            return xr.DataArray(values, coords, dims)
        return xr.DataArray(values, self.frame.coords, dims, self.name, self.frame.attrs)

    def _blanked(self, values: Array, rows: Any, cols: Any = ()) -> Array:
        """Those lines become NaN or, in a masked array, masked like every NaN."""
        if self.masked:
            values = np.ma.MaskedArray(values, np.isnan(values))
        if len(rows) or len(cols):
            values = values if values.flags.writeable else values.copy()
            blank = np.ma.masked if self.masked else np.nan
            values[np.asarray(rows, int)] = values[:, np.asarray(cols, int)] = blank
        return values

    def restore(self, values: Array) -> Any:
        folding = self.folding
        values = self._blanked(values, folding.masked_rows, folding.masked_cols)
        if folding.shape:
            order = (*folding.sample_axes, *self.variable_axes)
            values = values.reshape(folding.lengths(order)).transpose(np.argsort(order))
        return self._wrapped(values, tuple(range(values.ndim)))

    def _over(self, axes: tuple[int, ...], values: Array, dim: str, names: list[str]) -> Any:
        shaped = values.reshape(*self.folding.lengths(axes), len(names))
        return self._wrapped(shaped, axes, **{dim: names})

    def with_columns(self, values: Array, names: list[str], dim: str = "variable") -> Any:
        values = self._blanked(values, self.folding.masked_rows)
        return self._over(self.folding.sample_axes, values, dim, names)

    def _by_variable(self, values: Array, names: list[str]) -> Any:
        values = self._blanked(values.copy(), self.folding.masked_cols)
        return self._over(self.variable_axes, values, COMPONENT, names)

    def square(self, values: Array) -> Any:
        if self.frame is None or len(self.variable_axes) > 1:
            return np.ma.MaskedArray(values) if self.masked else values
        other = {f"{self.dims[self.variable_axes[0]]}_other": np.asarray(self.columns)}
        return self._wrapped(values, self.variable_axes, **other)


def loaded_labels(folding: Folding) -> Labels:
    """For a model from a file, whose results are plain arrays of the input's shape."""
    rows, cols = (
        math.prod(folding.lengths(axes)) for axes in (folding.sample_axes, folding.variable_axes)
    )
    return GridLabels(
        index=range(rows),
        columns=range(cols),
        used=np.arange(cols),
        folding=folding,
        variable_axes=folding.variable_axes,
    )


def _decoded(data: Any) -> Any:
    """A DataArray that was opened without unpacking still has the attributes that say how."""
    if PACKING.isdisjoint(data.attrs):
        return data
    import xarray as xr

    numbers = xr.Dataset({"numbers": data.variable})
    decoded = xr.decode_cf(numbers, decode_times=False, decode_timedelta=False)["numbers"]
    return xr.DataArray(decoded.variable, data.coords, name=data.name)


def _wanted_names(fitted: Folding, axes: list[int], col_names: Any) -> list[list[str] | None]:
    if len(axes) == 1 and (col_names or len(fitted.variable_axes) != 1):
        return [col_names]
    return [fitted.coordinates.get(str(axis)) for axis in fitted.variable_axes]


def split_grid(
    data: Any, name: str, col_names: list[str] | None, sample_axes: Any, fitted: Folding | None
) -> tuple[Any, Labels]:
    """Without `sample_axes`, an array that is not 2-D keeps its shape. Sparse data stays sparse."""
    kind: dict[str, Any] = {}
    indexes: dict[int, Any] = {}
    if is_instance(data, "xarray", "DataArray"):
        data = _decoded(data)
        frame = data.coords.to_dataset().assign_attrs(data.attrs)
        kind = {"frame": frame, "dims": data.dims, "name": data.name}
        indexes = {i: data.indexes[dim] for i, dim in enumerate(data.dims) if dim in data.indexes}
        data = data.data
    else:
        data = keeping_mask(data)
        kind["masked"] = is_instance(data, "numpy.ma", "MaskedArray")
    values = data if is_sparse(data) else as_reals(data, name)
    dims, ndim = kind.get("dims", ()), values.ndim
    if sample_axes is not None:
        samples = chosen_axes(sample_axes, ndim, dims)
        variables = [axis for axis in range(ndim) if axis not in samples]
    elif fitted and fitted.shape:
        variables = axes_like(fitted, values.shape, dims)
    elif ndim == 2:
        variables = [1]
    else:
        nothing: dict[str, Any] = {"index": range(0), "columns": range(0), "used": np.arange(0)}
        return values, GridLabels(**nothing, variable_axes=(), **kind)
    samples = tuple(axis for axis in range(ndim) if axis not in variables)

    moved = {}
    wanted = _wanted_names(fitted or Folding(), variables, col_names)
    for axis, names in zip(variables, wanted, strict=False):
        lack = f"the array lacks values of {dims[axis]!r} that the model needs" if dims else ""
        if axis in indexes and (places := reordering(names, indexes[axis], lack)) is not None:
            values, moved[axis] = values.take(places, axis), places
            indexes[axis] = indexes[axis][places]
            kind["frame"] = kind["frame"].isel({dims[axis]: np.sort(places)})
    folding = Folding(None, values.shape, samples, tuple(map(str, dims)))
    lengths = folding.lengths(variables)
    if fitted and len(variables) > 1 and lengths != (own := fitted.lengths(fitted.variable_axes)):
        raise ValueError(f"the model's variables have shape {own}, but the array's have {lengths}")

    rows, cols = math.prod(folding.lengths(samples)), math.prod(lengths)
    if is_sparse(values):
        values = values if samples == (0,) else values.T
    else:
        values = values.transpose(*samples, *variables).reshape(rows, cols)
        masked_rows, masked_cols = empty_lines(values)
        if fitted:  # A gap in each of a few new rows is still a gap to fill.
            masked_cols = np.intersect1d(masked_cols, fitted.masked_cols)
        folding = replace(folding, masked_rows=masked_rows, masked_cols=masked_cols)
    if len(variables) > 1:
        named = {str(axis): names_of(indexes[axis]) for axis in variables if axis in indexes}
        folding = replace(folding, coordinates={axis: n for axis, n in named.items() if n})
    return values, GridLabels(
        index=indexes.get(samples[0], range(rows)) if len(samples) == 1 else range(rows),
        columns=indexes.get(variables[0], range(cols)) if len(variables) == 1 else range(cols),
        used=np.arange(cols),
        folding=folding,
        variable_axes=tuple(variables),
        places=moved,
        **kind,
    )
