"""The result of denoising a Dask array."""

from copy import copy
from functools import cached_property, partial
from typing import Any

import dask.array as da
import numpy as np

from weyl import _core
from weyl._arrays import Array, as_reals, realigned
from weyl._dask.arrays import as_matrix, map_rows
from weyl._dask.workers import Workers, may_gather
from weyl._denoise import Denoised
from weyl._run import Run, run_options


def _left_vectors(model: Denoised, threads: int | None, rows: Any) -> Array:
    scores: Array = model.scores(rows, threads=threads or 1)
    scores /= model._field("s")
    return scores


BY_COLUMN = ("mean", "col_leverage", "col_means")


def _estimate(
    shared: dict[str, Any], threads: int | None, u: Array, vt: Array, *by_column: Array | None
) -> Array:
    parts = shared | {"rank": len(vt), "cols": vt.shape[1], "u": u, "vt": vt}
    parts |= zip(BY_COLUMN, by_column, strict=True)
    part = _core.restore("denoise", realigned(parts), False)
    out = np.empty((len(u), vt.shape[1]), u.dtype)
    _core.apply(part, "estimate", (), out, run_options(threads or 1))
    return out


class LazyDenoised(Denoised):
    """A `Denoised` whose `u` and `matrix()` are Dask arrays.

    Saving, pickling and reports compute `u`, and what is loaded again is an ordinary result.
    """

    def __init__(self, y: Any, options: dict[str, Any], threads: int | None, run: Run) -> None:
        workers = Workers(as_matrix(y), threads)
        super().__init__(_core.compute("denoise", (), options, run, "workers", workers.described()))
        self._rows = workers.tall.T if self.rows < self.cols else workers.tall
        self._threads = threads

    def _lacks_u(self) -> bool:
        """Whether the record's `u` only repeats its mean."""
        u = self._field("u")
        return bool(u.size and u.strides[0] == 0)

    def _attribute(self, name: str) -> Any:
        if name != "u":
            return super()._attribute(name)
        if self._lacks_u():
            return map_rows(partial(_left_vectors, self._for_new_rows, self._threads), self._rows)
        return da.from_array(self._field("u"), (self._rows.chunks[0], -1), name=False)

    @cached_property
    def _layout(self) -> tuple[tuple[int, int], np.dtype[Any]]:
        return (self.rows, self.cols), self.vt.dtype

    def matrix(self, *, threads: int | None = None) -> Any:
        """The estimate, as a Dask array."""
        if self.unchanged is not None:
            return self._rows
        widths = self._rows.chunks[1]
        vt = da.from_array(self.vt, (-1, widths), name=False)
        means: list[Any] = []
        for line in map(self._field, BY_COLUMN):
            means += (
                (None, None) if line is None else (da.from_array(line, (widths,), name=False), "j")
            )
        names = ("s", "symmetric", "support", "depth_weights")
        estimate = partial(_estimate, {name: copy(self._field(name)) for name in names}, threads)
        meta = np.empty((0, 0), self.vt.dtype)
        out = da.blockwise(
            estimate, "ij", self.u, "ik", vt, "kj", *means, concatenate=True, meta=meta
        )
        for axis, empty in enumerate((self._field("empty_rows"), self._field("empty_cols"))):
            if len(empty):
                blank = np.isin(np.arange(out.shape[axis]), empty)
                lines = da.from_array(blank, (out.chunks[axis],), name=False)
                out = da.where(da.expand_dims(lines, 1 - axis), meta.dtype.type(np.nan), out)
        return out

    def _fitted_scores(self, threads: int | None) -> Any:
        del threads
        return self.u * self.s

    def embedding(self, y: Any = None, *, threads: int | None = None) -> Any:
        """The coordinates of the rows; those of the fitted ones as a Dask array."""
        if y is not None or self.rank == 0:
            return super().embedding(y, threads=threads)
        return map_rows(partial(self._for_new_rows._embed, threads=threads or 1), self.u * self.s)

    def _settle_u(self) -> None:
        if self._lacks_u():
            _core.update(self._record, {"u": np.array(as_reals(self.u), order="C")})

    def _stored(self) -> dict[str, Any]:
        self._settle_u()
        return super()._stored()

    def __reduce__(self) -> tuple[Any, ...]:
        return Denoised.__new__, (Denoised,), self.__getstate__()

    def _rendered(
        self, data: tuple[Any, ...], plot: bool, threads: int | None, **shown: Any
    ) -> str:
        if not plot:
            self._settle_u()
            data = data or ((self._rows,) if may_gather(self._rows) else ())
        return super()._rendered(data, plot, threads, **shown)
