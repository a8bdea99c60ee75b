"""Which axes of an array index observations, and the matrix that results."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Self

import numpy as np

from weyl._arrays import Array


def _no_lines() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Folding:
    """Where a matrix lies in its container. A model keeps this, and reads new rows by it.

    Rows run over `sample_axes` and columns over the other axes, each in C order. Without a
    `shape` the container is the matrix itself.
    """

    layer: str | None = None
    shape: tuple[int, ...] = ()
    sample_axes: tuple[int, ...] = ()
    dim_names: tuple[str, ...] = ()
    coordinates: dict[str, list[str]] = field(default_factory=dict)  # By the number of the axis.
    masked_rows: Array = field(default_factory=_no_lines)
    masked_cols: Array = field(default_factory=_no_lines)

    @property
    def variable_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis in range(len(self.shape)) if axis not in self.sample_axes)

    @property
    def is_plain(self) -> bool:
        """Whether the container's rows are the matrix's."""
        return not self.shape or (len(self.shape), self.sample_axes) == (2, (0,))

    def lengths(self, axes: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in axes)

    def stored(self) -> dict[str, Any]:
        """The arrays of a model file."""
        members = {member.name: getattr(self, member.name) for member in fields(self)}
        return {
            name: np.array(value) if isinstance(value, tuple) else value
            for name, value in members.items()
            if value is not None and len(value)
        }

    @classmethod
    def restored(cls, values: dict[str, Any]) -> Self:
        """The inverse of `stored`, checked against the model's `rows` and `cols`."""
        layer = str(values["layer"]) if "layer" in values else None
        if "sample_axes" not in values:
            return cls(layer)
        shape = tuple(_counts(values, "shape", math.inf).tolist())
        self = cls(
            layer,
            shape,
            chosen_axes(_counts(values, "sample_axes", len(shape)).tolist(), len(shape), ()),
            tuple(map(str, values.get("dim_names", ()))),
            dict(values.get("coordinates", {})),
            _counts(values, "masked_rows", values["rows"]),
            _counts(values, "masked_cols", values["cols"]),
        )
        sides = [math.prod(self.lengths(axes)) for axes in (self.sample_axes, self.variable_axes)]
        named = {(str(axis), (side,)) for axis, side in enumerate(shape)}
        if (
            sides != [values["rows"] + values.get("incomplete_rows", 0), values["cols"]]
            or len(self.dim_names) not in (0, len(shape))
            or not {(axis, np.shape(names)) for axis, names in self.coordinates.items()} <= named
        ):
            raise ValueError(f"shape is {shape}, which does not agree with the other arrays")
        return self


def _counts(values: dict[str, Any], name: str, end: float) -> Array:
    counts = np.asarray(values.get(name, _no_lines()))
    if counts.ndim != 1 or counts.dtype.kind != "i" or ((counts < 0) | (counts >= end)).any():
        raise ValueError(f"{name} is not a list of integers in its range")
    return counts


def _axis_number(axis: Any, ndim: int, dim_names: Sequence[Any]) -> int:
    if isinstance(axis, str):
        if axis in dim_names:
            return dim_names.index(axis)
        remedy = f"use {', '.join(map(repr, dim_names))}" if dim_names else "use their numbers"
        raise ValueError(f"sample_axes has {axis!r}, but no axis has that name; {remedy}")
    if isinstance(axis, bool) or not isinstance(axis, Integral):
        raise TypeError(f"sample_axes has {axis!r}; pass the numbers or names of axes")
    if not -ndim <= int(axis) < ndim:
        raise ValueError(f"sample_axes has {axis}, but the input's {ndim} axes count from 0")
    return int(axis) % ndim


def chosen_axes(sample_axes: Any, ndim: int, dim_names: Sequence[Any]) -> tuple[int, ...]:
    """The user's `sample_axes`, as ascending numbers."""
    several = np.iterable(sample_axes) and not isinstance(sample_axes, str)
    given = list(sample_axes) if several else [sample_axes]
    axes = sorted(_axis_number(axis, ndim, dim_names) for axis in given)
    if len(set(axes)) < len(axes):
        raise ValueError(f"sample_axes is {sample_axes!r}, which repeats an axis")
    if not 0 < len(axes) < ndim:
        lacking = "variables" if axes else "observations"
        raise ValueError(f"sample_axes is {sample_axes!r}, which leaves no axis for the {lacking}")
    return tuple(axes)


def axes_like(fitted: Folding, shape: tuple[int, ...], dim_names: Sequence[Any]) -> list[int]:
    """The axes of new data that hold a model's variables, in the model's order."""
    wanted = [fitted.dim_names[axis] for axis in fitted.variable_axes if fitted.dim_names]
    own = list(map(str, dim_names))
    if wanted and set(wanted) <= set(own):
        return [own.index(name) for name in wanted]
    if set(wanted) & set(own):
        raise ValueError(f"the model's variables run over {wanted}, but the array has {own}")
    if len(shape) == len(fitted.shape):
        return list(fitted.variable_axes)
    lengths = fitted.lengths(fitted.variable_axes)
    if shape[-len(lengths) :] == lengths:
        return list(range(len(shape) - len(lengths), len(shape)))
    if len(shape) == 2:  # Rows that are unfolded already.
        return [1]
    raise ValueError(f"the model's variables have shape {lengths}, but the array has {shape}")


def empty_lines(matrix: Array) -> tuple[Array, Array]:
    """The rows and columns that hold only NaN. Each line is read only until it shows a value."""

    def empty(lines: Array) -> Array:
        left, start = np.arange(len(lines)), 0
        while len(left) and start < lines.shape[1]:
            end = 2 * start + 1
            left, start = left[np.isnan(lines[left, start:end]).all(1)], end
        return left

    return empty(matrix), empty(matrix.T)
