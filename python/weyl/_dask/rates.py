"""The rates of counts in a Dask array."""

from functools import partial
from typing import Any

import numpy as np

from weyl._arrays import Array, as_reals
from weyl._dask.arrays import as_matrix, in_rows, map_rows
from weyl._model import Model

DISPERSIONS = 13  # WEYL_DISPERSIONS, which the library checks.


def _evidence(model: Model, cols: int, threads: int, rows: Any) -> Array:
    values = model._new_rows(as_reals(rows), cols)[0]
    return model._apply("dispersion_evidence", (values,), np.empty((DISPERSIONS, cols)), threads)


def _rates(model: Model, evidence: Array, threads: int, rows: Any) -> Array:
    return model._map("rates", as_reals(rows), evidence.shape[1], threads, evidence)


def lazy_rates(model: Model, y: Any, threads: int) -> Any:
    """One pass now weighs the columns' dispersions. The rates themselves are lazy."""
    y = in_rows(as_matrix(y))
    weigh = partial(_evidence, model, model._field("cols"), threads)
    parts = y.map_blocks(weigh, chunks=(DISPERSIONS, y.shape[1]), meta=np.empty((0, 0)))
    evidence = parts.reshape(-1, DISPERSIONS, y.shape[1]).sum(0).compute()
    return map_rows(partial(_rates, model, evidence, threads), y)
