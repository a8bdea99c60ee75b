"""Labels as text, and finding them among others."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np

from weyl._arrays import Array, is_instance

NAMES_LISTED = 5
LACKS_COLUMNS = "the table lacks columns that the model needs"


def listed(names: Any) -> str:
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(str(name) for name in names[:NAMES_LISTED]) + more


def is_numbering(index: Any) -> bool:
    """What stands for the labels of a side that has none."""
    counts = isinstance(index, range) or is_instance(index, "pandas", "RangeIndex")
    return counts and (index.start, index.step) == (0, 1)


def items_of(index: Any) -> list[Any]:
    return list(index.tolist() if hasattr(index, "tolist") else index)


def names_of(index: Any) -> list[str] | None:
    return None if is_numbering(index) else list(map(str, items_of(index)))


def _plain(name: str) -> str:
    """Without the command's changes: to spaces, before a formula, and to a number's spelling."""
    name = re.sub(r"^'(?=[-=+@\s])", "", name).strip()
    is_number = re.fullmatch(r"-?(0|[1-9]\d{0,20})(\.\d{1,20})?(e[-+]\d\d)?", name)
    return format(Decimal(name).normalize(), "f") if is_number else name


def places_of(wanted: list[str], names: list[str], lack: str) -> Array:
    """Where each wanted name stands among `names`. `lack` begins the error if some do not."""
    if not set(wanted) <= set(names):
        names, wanted = list(map(_plain, names)), list(map(_plain, wanted))
    if names == wanted:
        return np.arange(len(names))
    counts = Counter(names)
    if absent := [name for name in wanted if name not in counts]:
        raise ValueError(f"{lack}: {listed(absent)}")
    counts.update(wanted)
    if repeated := [name for name in dict.fromkeys(wanted) if counts[name] > 2]:
        raise ValueError(f"columns cannot be matched, as names repeat: {listed(repeated)}")
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[name] for name in wanted])


def reordering(wanted: list[str] | None, index: Any, lack: str = LACKS_COLUMNS) -> Array | None:
    """The same for an index. None if either side has no names, or nothing needs to move."""
    names = names_of(index) if wanted else None
    return places_of(wanted, names, lack) if wanted and names and names != wanted else None
