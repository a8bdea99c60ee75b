"""Tables without an index, such as those of polars and Arrow, through narwhals."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from weyl._arrays import FLOAT32, FLOAT64, Array, as_reals, is_instance
from weyl._containers.columns import BOOLEANS, CELLS, NUMBERS, OTHER, chosen_columns, parsed
from weyl._containers.labels import Labels, is_all, others


@dataclass(frozen=True, eq=False, kw_only=True)
class TableLabels(Labels):
    backend: Any
    order = "F"

    def text_columns(self) -> dict[Any, list[Any]]:
        return {} if self.rest is None else dict(self.rest.to_dict(as_series=False))

    def take_rows(self, places: Array) -> Self:
        return self if self.rest is None else replace(self, rest=self.rest[places])

    def _table(self, values: Array, names: list[str], **more: Any) -> Any:
        columns = more | dict(zip(names, np.ascontiguousarray(values.T), strict=True))
        if self.backend.is_pyarrow():  # Several times faster than through narwhals.
            return nw.from_native(self.backend.to_native_namespace().table(columns))
        return nw.from_dict(columns, backend=self.backend)

    def restore(self, values: Array) -> Any:
        table = self._table(values, self.col_names or [])
        if self._uses_all:
            return table.to_native()
        if self.rest is not None:
            table = nw.concat([table, self.rest], how="horizontal")
        return table[:, self.columns].to_native()

    def with_columns(self, values: Array, names: list[str], dim: str = "variable") -> Any:
        return self._table(values, names).to_native()

    def _by_variable(self, values: Array, names: list[str]) -> Any:
        key = "variable"
        while key in names:
            key += "_"
        return self._table(values, names, **{key: self.col_names}).to_native()

    def square(self, values: Array) -> Any:
        return self.with_columns(values, self.col_names or [])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"rest": None if self.rest is None else self.rest.to_native()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, rest=nw.from_native(state["rest"], pass_through=True))


def as_frame(data: Any) -> Any:
    """A narwhals DataFrame, or None for what is no table. A lazy table is collected."""
    if is_instance(data, "pyarrow", "RecordBatch"):
        import pyarrow as pa

        data = pa.Table.from_batches([data])
    frame = nw.from_native(data, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame if isinstance(frame, nw.DataFrame) else None


def _kind(dtype: Any) -> str:
    if dtype.is_numeric():
        return NUMBERS
    if dtype == nw.Boolean:
        return BOOLEANS
    return CELLS if dtype in (nw.String, nw.Object) else OTHER


def _index_columns(native: Any) -> list[Any]:
    """An Arrow table that came from pandas says which of its columns were the index."""
    if not is_instance(native, "pyarrow", "Table"):
        return []
    return list((native.schema.pandas_metadata or {}).get("index_columns", []))


def _parsed(column: Any) -> Any:
    present = ~column.is_null().to_numpy()
    return parsed(column.name, present, lambda rows: column[rows].to_list(), range(len(column)))


def _names_and_types(frame: Any) -> tuple[list[str], list[Any]]:
    """A type is translated once for each run of columns that have it: a schema costs far more."""
    native = frame.to_native()
    if is_instance(native, "pyarrow", "Table"):
        types = native.schema.types
    elif is_instance(native, "polars", "DataFrame"):
        types = native.dtypes
    else:
        return frame.columns, frame.schema.dtypes()
    names, dtypes = frame.columns, list[Any]()
    for _, run in groupby(types):
        dtypes += [frame.get_column(names[len(dtypes)]).dtype] * len(list(run))
    return names, dtypes


def _as_doubles(frame: Any) -> Any:
    if not is_instance(native := frame.to_native(), "pyarrow", "Table"):
        return frame.select(nw.all().cast(nw.Float64))
    import pyarrow as pa

    doubles = pa.schema([(name, pa.float64()) for name in native.column_names])
    return nw.from_native(native.cast(doubles, safe=False))  # Or it refuses integers past 2^53.


def _values(frame: Any, kinds: set[Any], name: str) -> Array:
    dtype = FLOAT32 if all(kind == nw.Float32 for kind in kinds) else FLOAT64
    if not all(kind.is_float() for kind in kinds):
        frame, kinds = _as_doubles(frame), {nw.Float64}
    if not is_instance(native := frame.to_native(), "pyarrow", "Table"):
        return as_reals(np.asarray(frame.to_numpy(), dtype), name)
    # Whole columns copy several times faster than narwhals interleaves them.
    if hasattr(native, "to_tensor") and all(kind in (nw.Float32, nw.Float64) for kind in kinds):
        return np.asarray(native.to_tensor(null_to_nan=True, row_major=False).to_numpy(), dtype)
    return np.array([column.to_numpy() for column in native.columns], dtype).T


def split_table(
    frame: Any, name: str, col_names: list[str] | None, booleans: bool
) -> tuple[Array, Labels]:
    columns, dtypes = _names_and_types(frame)
    if not len(frame) or not columns:
        raise ValueError(f"{name} is empty: it has shape {frame.shape}")
    distinct = {id(dtype): dtype for dtype in dtypes}  # Their own hashes are slow.
    kinds = {key: _kind(dtype) for key, dtype in distinct.items()}
    index = _index_columns(frame.to_native())
    used, numbers = chosen_columns(
        [OTHER if c in index else kinds[id(t)] for c, t in zip(columns, dtypes, strict=True)],
        columns,
        lambda place: _parsed(frame[:, place]),
        name,
        col_names,
        booleans,
    )
    backend = frame.implementation
    rest = frame[:, others(used, len(columns)).tolist()] if len(used) < len(columns) else None
    if numbers:
        frame = frame.with_columns(
            nw.new_series(columns[place], column, backend=backend)
            for place, column in numbers.items()
        )
    if not is_all(used, len(columns)):
        frame = frame[:, used.tolist()]
        distinct = {id(dtypes[place]): dtypes[place] for place in used.tolist()}
    labels = TableLabels(
        index=range(len(frame)), columns=columns, used=used, rest=rest, backend=backend
    )
    return _values(frame, set(distinct.values()), name), labels
