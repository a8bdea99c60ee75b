"""Taking the numbers out of a DataFrame, and putting its labels and text back."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from weyl._arrays import FLOAT32, FLOAT64, Array, as_reals, is_instance

NAMES_LISTED = 5
MOST_NAMES = 5000


def _listed(names: Any) -> str:
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(str(name) for name in names[:NAMES_LISTED]) + more


def _is_numbering(index: Any) -> bool:
    """What pandas gives to what has no names."""
    return is_instance(index, "pandas", "RangeIndex") and (index.start, index.step) == (0, 1)


def names_of(index: Any) -> list[str] | None:
    return None if _is_numbering(index) else [str(label) for label in index.tolist()]


def _is_all(places: Array, columns: Any) -> bool:
    return np.array_equal(places, np.arange(len(columns)))


def _others(places: Array, columns: Any) -> Array:
    return np.delete(np.arange(len(columns)), places)


@dataclass(frozen=True)
class Labels:
    """What a DataFrame holds besides the numbers that were used."""

    index: Any
    columns: Any
    used: Array  # For each column of numbers, its place in `columns`.
    rest: Any  # A DataFrame of the other columns, or None.

    @property
    def has_row_names(self) -> bool:
        return not _is_numbering(self.index)

    @property
    def row_names(self) -> list[str] | None:
        return names_of(self.index)

    @property
    def col_names(self) -> list[str] | None:
        names = names_of(self.columns)
        return names and [names[place] for place in self.used.tolist()]

    @property
    def notes(self) -> list[str]:
        if self.rest is None:
            return []
        return [f"Not used as numbers: {_listed(self.rest.columns)}."]

    def names_for_messages(self) -> tuple[list[str] | None, list[str] | None]:
        """Of rows and columns. A long side has none: they would cost more than the computation."""
        return (
            self.row_names if len(self.index) <= MOST_NAMES else None,
            self.col_names if len(self.used) <= MOST_NAMES else None,
        )

    def restore(self, values: Array) -> Any:
        """The DataFrame, with `values` in place of its numbers."""
        import pandas as pd

        if _is_all(self.used, self.columns):
            return pd.DataFrame(values, self.index, self.columns, copy=False)
        frame = pd.DataFrame(values, self.index, self.used, copy=False)
        if self.rest is not None:
            others = self.rest.set_axis(_others(self.used, self.columns), axis=1)
            frame = pd.concat([frame, others], axis=1)
        frame = frame.sort_index(axis=1)
        frame.columns = self.columns
        return frame

    def with_new_columns(self, values: Array, prefix: str) -> Any:
        """A DataFrame of the same rows, whose columns are numbered from 1."""
        import pandas as pd

        names = [f"{prefix}{number + 1}" for number in range(values.shape[1])]
        return pd.DataFrame(values, self.index, names, copy=False)

    def by_variable(self, values: Array, prefix: str) -> Any:
        """The same with one row for each column that was used."""
        return replace(self, index=self.columns[self.used]).with_new_columns(values, prefix)


def _parsed(column: Any) -> Any:
    """A column of objects or strings as numbers, or None if it is text."""
    import pandas as pd

    if pd.api.types.infer_dtype(column) == "boolean":
        return None
    numbers = pd.to_numeric(column, errors="coerce")
    words = (numbers.isna() & column.notna()).to_numpy()
    if numbers.count() <= words.sum():
        return None
    if words.any():
        row = words.argmax()
        raise ValueError(
            f"column {column.name!r} holds numbers, but {column.iloc[row]!r} in row "
            f"{column.index[row]}; correct it, make it NaN, or move the column to the index"
        )
    return numbers


def _numeric_columns(frame: Any, dtypes: list[Any]) -> tuple[Any, Array]:
    """The frame with numbers parsed where they were objects, and which columns are numbers."""
    used = np.array([dtype.kind in "iufc" for dtype in dtypes], dtype=bool)
    for place in np.flatnonzero(~used):
        dtype = dtypes[place]
        if dtype.kind in "OU" and dtype.name.startswith(("object", "str", "large_str", "decimal")):
            numbers = _parsed(frame.iloc[:, place])
            if numbers is not None:
                frame = frame.copy(deep=False)
                frame.isetitem(place, numbers)
                used[place] = True
    if not used.any():  # A table of nothing but yes and no is data.
        used = np.array([dtype.kind == "b" for dtype in dtypes], dtype=bool)
    return frame, used


def _plain(name: str) -> str:
    """Without the spaces that the command drops, or its apostrophe before a formula."""
    return re.sub(r"^'(?=[-=+@\s])", "", name).strip()


def places_of(wanted: list[str], names: list[str], lack: str) -> Array:
    """Where each wanted name stands among `names`. `lack` begins the error if some do not."""
    if not set(wanted) <= set(names):
        names, wanted = list(map(_plain, names)), list(map(_plain, wanted))
    if names == wanted:
        return np.arange(len(names))
    counts = Counter(names)
    if absent := [name for name in wanted if name not in counts]:
        raise ValueError(f"{lack}: {_listed(absent)}")
    counts.update(wanted)
    if repeated := [name for name in dict.fromkeys(wanted) if counts[name] > 2]:
        raise ValueError(f"columns cannot be matched, as names repeat: {_listed(repeated)}")
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[name] for name in wanted])


def _values(numbers: Any, dtypes: set[Any], name: str) -> Array:
    if any(dtype.kind == "c" for dtype in dtypes):
        raise ValueError(f"{name} is complex; weyl needs real numbers")
    single = all(dtype.kind == "f" and dtype.itemsize == 4 for dtype in dtypes)
    nullable = {} if all(isinstance(dtype, np.dtype) for dtype in dtypes) else {"na_value": np.nan}
    return as_reals(numbers.to_numpy(FLOAT32 if single else FLOAT64, **nullable), name)


def split(
    data: Any, name: str = "the matrix", col_names: list[str] | None = None
) -> tuple[Array, Labels | None]:
    """The numbers in any input, and its labels if it is a DataFrame.

    With `col_names`, a DataFrame that has names gives those columns, in that order.
    """
    if type(data) is np.ndarray or not is_instance(data, "pandas", "DataFrame"):
        return as_reals(data, name), None
    dtypes = data.dtypes.tolist()
    frame, numeric = _numeric_columns(data, dtypes)
    names = names_of(frame.columns) if col_names else None
    used = np.flatnonzero(numeric)
    if names and col_names:
        if [names[place] for place in used] != col_names:
            used = places_of(col_names, names, "the table lacks columns that the model needs")
        if not numeric[used].all():
            text = frame.columns[used[~numeric[used]]]
            raise ValueError(f"the model needs numbers in {_listed(text)}")
    if len(frame.columns) and not len(used):
        raise ValueError(f"{name} has no column of numbers")
    numbers = frame if _is_all(used, frame.columns) else frame.iloc[:, used]
    values = _values(numbers, set(dtypes if numbers is data else numbers.dtypes), name)
    rest = data.iloc[:, _others(used, data.columns)].copy() if len(used) < len(dtypes) else None
    return values, Labels(data.index, data.columns, used, rest)
