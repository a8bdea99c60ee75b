"""Which columns of a table are numbers, whichever library holds it."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np

from weyl._arrays import Array
from weyl._containers.names import LACKS_COLUMNS, listed, names_of, places_of

NUMBERS, BOOLEANS, CELLS, OTHER = "nbco"  # CELLS may hold numbers, as text or as objects.
CELLS_SAMPLED = 101  # Chosen so that most text is known for text without reading all of it.


def _number(cell: Any) -> float | None:
    if isinstance(cell, str):
        try:
            return float(cell) if cell.isascii() and "_" not in cell else None  # "1_2" is a label.
        except ValueError:
            return None
    if isinstance(cell, Real | Decimal):
        return None if isinstance(cell, bool | np.timedelta64) else float(cell)
    if isinstance(cell, Complex):
        raise ValueError(f"the table holds {cell}, which is complex; weyl needs real numbers")
    return None


def parsed(name: Any, present: Array, cells: Callable[[Array], list[Any]], index: Any) -> Any:
    """A column as numbers, or None if it is mostly words. `cells` gives those of chosen rows."""
    rows = np.flatnonzero(present)
    if all(_number(cell) is None for cell in cells(rows[:: len(rows) // CELLS_SAMPLED | 1])):
        return None
    found = cells(rows)
    numbers = list(map(_number, found))
    if 2 * (words := numbers.count(None)) >= len(numbers):
        return None
    if words:
        first = numbers.index(None)
        raise ValueError(
            f"column {name!r} holds numbers, but {found[first]!r} in row {index[rows[first]]}; "
            "correct it, make it NaN, or move the column to the index"
        )
    column = np.full(len(present), math.nan)
    column[rows] = numbers
    return column


def chosen_columns(
    kinds: Sequence[str],
    columns: Any,
    parse: Callable[[int], Any],
    name: str,
    col_names: list[str] | None,
    booleans: bool,
) -> tuple[Array, dict[int, Array]]:
    """The places of the matrix's columns, and the numbers of those that had to be parsed.

    With `col_names`, a table that has names gives those columns, in that order.
    """
    kind = np.frombuffer("".join(kinds).encode(), np.uint8)
    numeric, flags = kind == ord(NUMBERS), kind == ord(BOOLEANS)
    names = names_of(columns) if col_names else None
    candidates = np.flatnonzero(kind == ord(CELLS)).tolist()
    numbers = {place: column for place in candidates if (column := parse(place)) is not None}
    numeric[list(numbers)] = True
    if booleans or not numeric.any():  # A table of nothing but yes and no is data.
        numeric |= flags
    used = np.flatnonzero(numeric)
    if names and col_names and [names[place] for place in used.tolist()] != col_names:
        used = places_of(col_names, names, LACKS_COLUMNS)
        if text := [names[place] for place in used[~(numeric | flags)[used]]]:
            raise ValueError(f"the model needs numbers in {listed(text)}")
    if len(kinds) and not len(used):
        raise ValueError(f"{name} has no column of numbers")
    return used, numbers
