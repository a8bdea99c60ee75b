"""A table whose columns are the observations: `sample_axes=1`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from weyl._arrays import Array
from weyl._containers.labels import Labels, is_all
from weyl._containers.names import reordering


@dataclass(frozen=True, eq=False, kw_only=True)
class TransposedLabels(Labels):
    table: Labels

    @property
    def notes(self) -> list[str]:
        return self.table.notes

    def restore(self, values: Array) -> Any:
        return self.table.restore(self._in_table_order(values.T))

    def with_columns(self, values: Array, names: list[str], dim: str = "variable") -> Any:
        return self.table._by_variable(values, names)

    def _by_variable(self, values: Array, names: list[str]) -> Any:
        return self.table.with_columns(self._in_table_order(values), names)

    def square(self, values: Array) -> Any:
        return values

    def _in_table_order(self, rows: Array) -> Array:
        return rows if is_all(self.used, len(rows)) else rows[np.argsort(self.used)]


def transposed(values: Any, table: Labels, col_names: list[str] | None) -> tuple[Any, Labels]:
    folding = replace(table.folding, shape=values.shape, sample_axes=(1,))
    places = reordering(col_names, table.index, "the table lacks rows that the model needs")
    if places is not None:
        values, table = values[places], table.take_rows(np.sort(places))
    return values.T, TransposedLabels(
        index=np.array(names, object) if (names := table.col_names) else range(values.shape[1]),
        columns=table.index,
        used=np.arange(values.shape[0]) if places is None else np.argsort(np.argsort(places)),
        folding=folding,
        table=table,
    )
