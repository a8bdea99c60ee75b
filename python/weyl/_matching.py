"""Pairing the rows of two DataFrames by their labels."""

from dataclasses import replace

from weyl._arrays import Array
from weyl._labels import Labels

Table = tuple[Array, Labels | None]


def aligned(table: Table, name: str, lead: Labels | None, lead_name: str) -> Table:
    """`table` with its rows in the order of `lead`, if both have labels."""
    values, labels = table
    if not labels or not lead or len(labels.index) != len(lead.index):
        return table  # The C library refuses unequal counts.
    if labels.index.equals(lead.index):
        return table
    own, wanted = labels.index.map(str), lead.index.map(str)
    if own.equals(wanted):
        return table
    if own.is_unique and wanted.is_unique and (places := own.get_indexer(wanted)).min() >= 0:
        return values[places], replace(labels, index=labels.index[places])
    if labels.row_names is None or lead.row_names is None:
        return table
    absent = wanted[~wanted.isin(own)]
    cause = f"{absent[0]!r} is only in {lead_name}" if len(absent) else "some repeat"
    raise ValueError(
        f"the row labels of {lead_name} and {name} cannot be matched: {cause}; correct them, or "
        "pass to_numpy() to pair rows by position"
    )
