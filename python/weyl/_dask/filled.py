"""Filling a Dask array. One too large to gather gets a model from a sample of its lines."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from weyl import _core
from weyl._arrays import Array, as_reals
from weyl._dask.arrays import as_matrix, in_rows
from weyl._dask.workers import may_gather
from weyl._fill import Filled
from weyl._run import Run

SAMPLE_ENTRIES = 1 << 24  # Chosen so that a fit takes seconds, and under 1 GiB.
FEWEST_SAMPLED = 16  # Observed entries that the sample has of each column, if the array has them.


def _census(chunk: Any, first: int, shape: tuple[int, int]) -> tuple[Array, int]:
    """The observed entries of each column, and the rows that have any."""
    block = as_reals(chunk)
    if np.isinf(block).any():
        row, col = np.argwhere(np.isinf(block))[0] + (first + 1, 1)
        row, col = (col, row) if shape[0] < shape[1] else (row, col)
        raise ValueError(f"infinity at row {row}, column {col}; replace it with a finite number")
    seen = ~np.isnan(block)
    return seen.sum(0), int(seen.any(1).sum())


def _sample(chunk: Any, count: int, needed: Array, seed: tuple[int, int]) -> Array:
    """`count` rows at random, and more until each column has the `needed` observed entries."""
    block = as_reals(chunk)
    chosen = np.random.default_rng(seed).permutation(len(block)) < count
    for col in np.flatnonzero((~np.isnan(block[chosen])).sum(0) < needed):
        chosen[np.flatnonzero(~np.isnan(block[:, col]))[: needed[col]]] = True
    return block[chosen]


def _sampled_rows(tall: Any, seen: Array, seed: int) -> Array:
    """`seen` has each chunk's census. Every chunk gives its share of what a column needs."""
    needed = np.minimum(seen, np.ceil(FEWEST_SAMPLED * seen / np.maximum(seen.sum(0), 1)))
    share = SAMPLE_ENTRIES / tall.size
    counts = np.diff(np.ceil(share * np.cumsum((0, *tall.chunks[0]))))
    parts = (
        dask.delayed(_sample)(chunk, count, needs.astype(int), (seed, index))
        for index, (chunk, count, needs) in enumerate(
            zip(tall.to_delayed().ravel(), counts, needed, strict=True)
        )
    )
    return np.vstack(dask.compute(*parts))


class LazyFilled(Filled):
    """A `Filled` whose tables are Dask arrays. What is saved or pickled is an ordinary result."""

    def __init__(self, y: Any, options: dict[str, Any], run: Run) -> None:
        self._input = y = as_matrix(y)
        self._gathered = may_gather(y)
        self._turned = not self._gathered and y.shape[0] < y.shape[1]
        if self._gathered:
            super().__init__(_core.compute("fill", (as_reals(y),), options, run))
            return
        if options["ordered"] not in (None, "none"):
            raise ValueError(
                "ordered needs the whole matrix in memory, and this Dask array is too large; "
                "leave it out, or fill one stretch at a time"
            )
        self._input = tall = in_rows(y.T if self._turned else y)
        chunks = zip(tall.to_delayed().ravel(), np.cumsum((0, *tall.chunks[0])), strict=False)
        counts = dask.compute(*(dask.delayed(_census)(*chunk, y.shape) for chunk in chunks))
        seen, live = np.array([own for own, _ in counts]), sum(rows for _, rows in counts)
        sample = _sampled_rows(tall, seen, run[1])
        self._model = Filled(_core.compute("fill", (sample,), options, run))._for_new_rows
        fillable = live * int(np.count_nonzero(seen.sum(0)))
        lines = "columns" if self._turned else "rows"
        note = (
            f"The model was fitted to {len(sample)} of the {len(tall)} {lines}, and each is filled "
            "from its own entries."
        )
        totals = {
            "rows": len(tall),
            "missing": fillable - int(seen.sum()),
            "unfilled": y.size - fillable,
            "notes": [note, *(own for own in self._model.notes if "Nothing is obs" not in own)],
        }
        self.__setstate__((self._model._stored() | totals, None))
        self.rows, self.cols = y.shape

    def _require_rows(self) -> None:
        if self._turned:
            raise ValueError(
                "this model is of the columns of a wide Dask array, so it cannot fill new rows or "
                "be saved; fill the transpose to get one that can"
            )

    def _table(self, name: str) -> Any:
        if self._gathered:
            return da.from_array(super()._table(name), self._input.chunks, name=False)
        action = "transform" if name == "filled" else "standard_errors"
        table = self._model._lazily(action, self._input, None)
        return table.T if self._turned else table

    def _of_rows(self, action: str, y: Any, threads: int | None) -> Any:
        self._require_rows()
        return super()._of_rows(action, y, threads)

    def _stored(self) -> dict[str, Any]:
        self._require_rows()
        return super()._stored()

    def __reduce__(self) -> tuple[Any, ...]:
        return Filled.__new__, (Filled,), self.__getstate__()
