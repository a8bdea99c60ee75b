"""Canonical correlation analysis where a table is a Dask array. Rows are paired by position."""

from functools import partial
from typing import Any

import numpy as np

from weyl import _core
from weyl._arrays import Array, is_dask
from weyl._cca import TABLES, CanonicalPairs, matched_tables
from weyl._dask.arrays import as_matrix, joined, map_rows
from weyl._dask.workers import Workers
from weyl._labels import Labels
from weyl._run import Run


def _matrices(
    given: tuple[Any, ...], col_names: tuple[Any, ...] = (None,) * 3
) -> tuple[dict[str, Any], list[Labels | None]]:
    """Tables in memory are first matched to each other by their labels."""
    local = matched_tables(tuple(None if is_dask(data) else data for data in given), col_names)
    tables = {}
    for data, name, table in zip(given, TABLES, local, strict=True):
        if is_dask(data):
            tables[name] = as_matrix(data[:, None] if data.ndim == 1 else data, name)
        elif table:
            tables[name] = as_matrix(table[0], name)
    if len({len(table) for table in tables.values()}) > 1:
        counts = ", ".join(f"{len(table)} in {name}" for name, table in tables.items())
        raise ValueError(f"the rows number {counts}; each needs one row for each observation")
    return tables, [table[1] if table else None for table in local]


def fit_pairs(
    given: tuple[Any, ...], options: dict[str, Any], threads: int | None, run: Run
) -> CanonicalPairs:
    matrices, labels = _matrices(given)
    tables = list(matrices.values())
    shapes = tuple(np.empty((0, table.shape[1]), table.dtype) for table in tables)
    workers = Workers(joined(tables), threads).described()
    result = CanonicalPairs(_core.compute("cca", shapes, options, run, "workers", workers))
    result._keep_names(x_names=labels[0], y_names=labels[1], confound_names=labels[2])
    return result


def _scores(
    model: CanonicalPairs, side: str, threads: int, rows: Any, confounds: Any = None
) -> Array:
    scores: Array = model.transform(**{side: rows}, confounds=confounds, threads=threads)
    return scores


def lazy_scores(model: CanonicalPairs, given: tuple[Any, ...], threads: int | None) -> Any:
    tables, _ = _matrices(given, (model.x_names, model.y_names, model.confound_names))
    confounds = [tables.pop(TABLES[2])] if TABLES[2] in tables else []
    scores = [
        map_rows(partial(_scores, model, name.lower(), threads or 1), table, *confounds)
        for name, table in tables.items()
    ]
    return tuple(scores) if len(scores) == 2 else scores[0]
