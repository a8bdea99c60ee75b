"""Giving back whole numbers that float64 rounds, such as long IDs, as they came."""

import math
import re
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from weyl._arrays import Array, is_instance, keeping_mask

EXACT = 2**53  # float64 holds every whole number up to this.


def may_be_rounded(values: Array) -> bool:
    greatest, least = (extreme.reduce(values, None, initial=0) for extreme in (np.fmax, np.fmin))
    return bool(greatest >= EXACT or least <= -EXACT)


def _whole(cell: Any) -> int | None:
    if isinstance(cell, str | Decimal):
        return int(cell) if re.fullmatch(r"\s*[-+]?\d+\s*", str(cell)) else None
    return int(cell) if isinstance(cell, Integral) else None


def _merged(cells: list[Any], filled: list[Any]) -> list[Any] | None:
    """`cells` with their gaps filled in their own type, or None if float64 holds them all."""
    wholes = list(map(_whole, cells))
    known = [whole for whole in wholes if whole is not None]
    if not known or max(map(abs, known)) <= EXACT:
        return None
    least, greatest = min(known), max(known)  # The type holds whatever lies between.
    kind = type(cells[wholes.index(greatest)])

    def merge(cell: Any, whole: int | None, value: Any) -> Any:
        if value is None or math.isnan(value):
            return None
        if whole is not None and float(whole) == value:
            return cell
        if isinstance(cell, float | str | Decimal) and float(cell) == value:
            return cell
        return kind(min(max(round(value), least), greatest))

    return list(map(merge, cells, wholes, filled))


def _into_pandas(data: Any, filled: Any) -> Any:
    import pandas as pd

    for place, (given, own) in enumerate(zip(data.dtypes, filled.dtypes, strict=True)):
        if own.kind == "f" and given.kind != "f":
            column = data.iloc[:, place]
            if cells := _merged(column.tolist(), filled.iloc[:, place].tolist()):
                filled.isetitem(place, pd.Series(cells, filled.index, given))
    return filled


def _into_table(data: Any, filled: Any) -> Any:
    import narwhals.stable.v2 as nw

    for name, given in data.schema.items():
        column = filled[name]
        changed = column.dtype.is_float() and not given.is_float()
        if changed and (cells := _merged(data[name].to_list(), column.to_list())):
            exact = nw.new_series(name, cells, given, backend=data.implementation)
            filled = filled.with_columns(exact)
    return filled.to_native()


def _into_array(data: Any, filled: Any) -> Any:
    given = np.asanyarray(data, object if isinstance(data, list | tuple) else None)
    if given.dtype.kind not in "iuO" or given.shape != filled.shape:
        return filled
    if not (cells := _merged(given.ravel().tolist(), filled.ravel().tolist())):
        return filled
    exact = np.array(cells, object).reshape(filled.shape)
    gaps = np.isnan(np.ma.filled(filled, np.nan))
    if np.ma.isMaskedArray(filled):
        return np.ma.MaskedArray(np.where(gaps, 0, exact).astype(given.dtype), gaps)
    return np.where(gaps, np.nan, exact) if gaps.any() else exact.astype(given.dtype)


def with_exact_integers(data: Any, filled: Any) -> Any:
    """`filled`, perhaps changed in place. A column or array with such numbers gets its own type."""
    if is_instance(filled, "pandas", "DataFrame"):
        return _into_pandas(data, filled) if data.shape == filled.shape else filled
    if is_instance(filled, "xarray", "DataArray"):
        return filled.copy(data=_into_array(data.to_numpy(), filled.to_numpy()))
    if isinstance(filled, np.ndarray):
        return _into_array(keeping_mask(data), filled)
    if not hasattr(type(filled), "columns"):
        return filled
    from weyl._containers.narwhals_frame import as_frame

    given, own = as_frame(data), as_frame(filled)
    return _into_table(given, own) if given.shape == own.shape else filled
