"""Tables without an index, such as those of polars and Arrow, through narwhals."""

from dataclasses import dataclass, replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from weyl._arrays import FLOAT32, FLOAT64, Array, as_reals, is_instance
from weyl._containers.columns import BOOLEANS, CELLS, NUMBERS, OTHER, chosen_columns, parsed
from weyl._containers.labels import Labels, is_all, others


@dataclass(frozen=True, eq=False, kw_only=True)
class TableLabels(Labels):
    backend: Any

    def text_columns(self) -> dict[Any, list[Any]]:
        return {} if self.rest is None else dict(self.rest.to_dict(as_series=False))

    def take_rows(self, places: Array) -> Self:
        return self if self.rest is None else replace(self, rest=self.rest[places])

    def _table(self, values: Array, names: list[str], **more: Any) -> Any:
        columns = dict(zip(names, np.ascontiguousarray(values.T), strict=True))
        return nw.from_dict(more | columns, backend=self.backend)

    def restore(self, values: Array) -> Any:
        table = self._table(values, self.col_names or [])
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


def _values(frame: Any, dtypes: list[Any], name: str) -> Array:
    kinds = set(dtypes)
    dtype = FLOAT32 if all(kind == nw.Float32 for kind in kinds) else FLOAT64
    if not all(kind.is_float() for kind in kinds):
        frame = frame.select(nw.all().cast(nw.Float64))
    if is_instance(native := frame.to_native(), "pyarrow", "Table"):
        # Whole columns copy several times faster than narwhals interleaves them.
        return np.array([column.to_numpy() for column in native.columns], dtype).T
    return as_reals(np.asarray(frame.to_numpy(), dtype), name)


def split_table(
    frame: Any, name: str, col_names: list[str] | None, booleans: bool
) -> tuple[Array, Labels]:
    schema = frame.schema
    columns, dtypes = schema.names(), schema.dtypes()
    if not len(frame) or not columns:
        raise ValueError(f"{name} is empty: it has shape {frame.shape}")
    kinds = {dtype: _kind(dtype) for dtype in set(dtypes)}
    index = _index_columns(frame.to_native())
    used, numbers = chosen_columns(
        [OTHER if column in index else kinds[dtype] for column, dtype in schema.items()],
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
    labels = TableLabels(
        index=range(len(frame)), columns=columns, used=used, rest=rest, backend=backend
    )
    return _values(frame, [dtypes[place] for place in used.tolist()], name), labels
