"""pandas DataFrames. They keep what narwhals has no place for: an index, and any column labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from weyl._arrays import FLOAT32, FLOAT64, Array, as_reals
from weyl._containers.columns import BOOLEANS, CELLS, NUMBERS, OTHER, chosen_columns, parsed
from weyl._containers.labels import Labels, is_all, others


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameLabels(Labels):
    def text_columns(self) -> dict[Any, list[Any]]:
        return {} if self.rest is None else {name: c.tolist() for name, c in self.rest.items()}

    def take_rows(self, places: Array) -> Self:
        rest = None if self.rest is None else self.rest.iloc[places]
        return replace(self, index=self.index[places], rest=rest)

    def restore(self, values: Array) -> Any:
        if self._uses_all:
            return pd.DataFrame(values, self.index, self.columns, copy=False)
        frame = pd.DataFrame(values, self.index, self.used, copy=False)
        if self.rest is not None:
            rest = self.rest.set_axis(others(self.used, len(self.columns)), axis=1)
            frame = pd.concat([frame, rest], axis=1)
        frame = frame.sort_index(axis=1)
        frame.columns = self.columns
        return frame

    def with_columns(self, values: Array, names: list[str], dim: str = "variable") -> Any:
        return pd.DataFrame(values, self.index, names, copy=False)

    def _by_variable(self, values: Array, names: list[str]) -> Any:
        return pd.DataFrame(values, self.columns[self.used], names, copy=False)

    def square(self, values: Array) -> Any:
        return pd.DataFrame(values, self.columns[self.used], self.columns[self.used], copy=False)


def _kind(dtype: Any) -> str:
    if dtype.kind in "iufc":
        return NUMBERS
    if dtype.kind == "b":
        return BOOLEANS
    dtype = dtype.subtype if isinstance(dtype, pd.SparseDtype) else dtype
    return CELLS if dtype.name.startswith(("object", "str", "large_str", "decimal")) else OTHER


def _is_single(dtype: Any) -> bool:
    stored = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
    return bool(stored == FLOAT32)


def _parsed(column: Any) -> Any:
    cells = column.array
    return parsed(
        column.name, ~np.asarray(cells.isna()), lambda rows: cells[rows].tolist(), column.index
    )


def _values(frame: Any, dtypes: set[Any], name: str) -> Array:
    if any(dtype.kind == "c" for dtype in dtypes):
        raise ValueError(f"{name} is complex; weyl needs real numbers")
    dtype = FLOAT32 if all(map(_is_single, dtypes)) else FLOAT64
    if all(isinstance(each, np.dtype) for each in dtypes):
        return as_reals(frame.to_numpy(dtype), name)
    values = np.empty(frame.shape, dtype, order="F")
    for out, (_, column) in zip(values.T, frame.items(), strict=True):
        out[:] = column.to_numpy(dtype, na_value=np.nan)
    return values


def split_frame(
    data: Any, name: str, col_names: list[str] | None, booleans: bool
) -> tuple[Array, Labels]:
    dtypes = data.dtypes.tolist()
    kinds = {dtype: _kind(dtype) for dtype in set(dtypes)}
    used, numbers = chosen_columns(
        list(map(kinds.__getitem__, dtypes)),
        data.columns,
        lambda place: _parsed(data.iloc[:, place]),
        name,
        col_names,
        booleans,
    )
    frame = data.copy(deep=False) if numbers else data
    for place, column in numbers.items():
        frame.isetitem(place, column)
    if not is_all(used, len(dtypes)):
        frame = frame.iloc[:, used]
    values = _values(frame, set(kinds if frame is data else frame.dtypes.tolist()), name)
    rest = data.iloc[:, others(used, len(dtypes))].copy() if len(used) < len(dtypes) else None
    return values, FrameLabels(index=data.index, columns=data.columns, used=used, rest=rest)
