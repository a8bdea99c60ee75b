"""Pairing the lines of two tables by their labels."""

from typing import Any

import numpy as np

from weyl._arrays import Array, as_reals, is_instance, require_matrix
from weyl._containers.names import items_of, names_of, places_of
from weyl._labels import Labels, as_table, split

Table = tuple[Array, Labels | None]
FEWEST_NUMBERED = 10


def one_table(
    data: Any, name: str, col_names: list[str] | None = None, *, booleans: bool = False
) -> Table:
    """A vector counts as one column."""
    values, labels = split(as_table(data), name, col_names, booleans=booleans)
    return require_matrix(values[:, None] if values.ndim == 1 else values, name), labels


def _text(labels: list[Any]) -> list[str]:
    return list(map(str, labels))


def _places(own: list[Any], wanted: list[Any]) -> Array | None:
    """Where each wanted label stands, if they pair one to one: by value, or else by their text."""
    for a, b in ((own, wanted), map(_text, (own, wanted))):
        try:
            places = {label: place for place, label in enumerate(a)}
            if len(places) == len(a) and places.keys() == set(b):
                return np.array([places[label] for label in b])
        except TypeError:  # Cells such as lists have no hash.
            continue
    return None


def _text_keys(labels: Labels, lead: Labels) -> tuple[list[Any], list[Any]] | None:
    """Labels from the text columns of both tables: one that identifies the rows, or all."""
    if labels.rest is None or lead.rest is None:
        return None
    own, wanted = labels.text_columns(), lead.text_columns()
    telling = []
    for column in filter(own.__contains__, wanted):
        if _places(own[column], wanted[column]) is not None:
            return own[column], wanted[column]
        a, b = _text(own[column]), _text(wanted[column])
        # Groups without a common value, such as "before" and "after", say nothing.
        if set(a) & set(b) or len(a) == len(set(a)) == len(set(b)):
            telling.append((a, b))
    if not telling:
        return None
    a, b = (list(map(" / ".join, zip(*side, strict=True))) for side in zip(*telling, strict=True))
    return a, b


def _same_labels(a: Any, b: Any) -> bool:
    """A quick test, which may miss."""
    if isinstance(a, range) and isinstance(b, range):
        return a == b
    return hasattr(a, "equals") and bool(a.equals(b))


def refuse_shared_numbering(tables: dict[str, Table]) -> None:
    """An ID that is left among the numbers of two tables would pass for a finding."""
    seen: dict[str, tuple[str, Array]] = {}
    for name, (values, labels) in tables.items():
        for column, numbers in zip((labels and labels.col_names) or (), values.T, strict=False):
            first, other = seen.setdefault(column, (name, numbers))
            if first == name or len(numbers) < FEWEST_NUMBERED or numbers[0] % 1 != 0:
                continue
            distinct = np.unique(numbers[numbers % 1 == 0])
            if len(distinct) == len(numbers) and np.array_equal(distinct, np.sort(other)):
                raise ValueError(
                    f"column {column!r} numbers the rows of both {first} and {name}; make it the "
                    f"labels with set_index({column!r}), or pass arrays to use it as data"
                )


def aligned(table: Table, name: str, lead: Labels | None, lead_name: str) -> Table:
    """`table` with its rows in the order of `lead`, if both have labels."""
    values, labels = table
    if not labels or not lead or len(labels.index) != len(lead.index):
        return table  # The C library refuses unequal counts.
    named = labels.has_row_names and lead.has_row_names
    keys = None if named else _text_keys(labels, lead)
    if not keys and _same_labels(labels.index, lead.index):
        return table
    own, wanted = keys or (items_of(labels.index), items_of(lead.index))
    if _text(own) == _text(wanted):
        return table
    if (places := _places(own, wanted)) is not None:
        return values[places], labels.take_rows(places)
    if not (named or keys):
        return table
    present = set(_text(own))
    absent = [label for label in _text(wanted) if label not in present]
    cause = f"{absent[0]!r} is only in {lead_name}" if len(absent) else "some repeat"
    raise ValueError(
        f"the row labels of {lead_name} and {name} cannot be matched: {cause}; correct them, or "
        "pass arrays to pair rows by position"
    )


def matched_covariance(covariance: Any, name: str, wanted: list[str] | None) -> Array:
    """A covariance or variances, for the lines named `wanted` if it shares names with them."""
    values = np.atleast_2d(as_reals(covariance, name))
    labelled = any(is_instance(covariance, "pandas", kind) for kind in ("Series", "DataFrame"))
    if not wanted or not labelled or not {*values.shape} <= {1, max(values.shape)}:
        return values
    own = names_of(covariance.axes[0 if values.shape[1] == 1 else -1])
    if not own or set(own).isdisjoint(wanted):
        return values
    places = places_of(wanted, own, f"{name} lacks names that the data has")
    rows, cols = (places if side == len(own) else np.arange(1) for side in values.shape)
    return values.take(rows, 0).take(cols, 1)
