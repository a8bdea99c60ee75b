"""Nested fields as the arrays of a .npz, which is read with care for damage."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from weyl._arrays import Array

MOST_DEFLATION = 1032  # Deflate cannot pack more bytes than this into one.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
    *(ValueError, TypeError, KeyError, OverflowError),
)


def flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, np.array(value, dtype=str) if isinstance(value, list) else value


def _nested(arrays: dict[str, Array]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, array in arrays.items():
        *parents, last = name.split(".")
        record = values
        for parent in parents:
            record = record.setdefault(parent, {})
        plain = array.ndim == 0 or array.dtype.kind == "U"
        native = array.dtype.newbyteorder("=")
        record[last] = array.tolist() if plain else array.astype(native, copy=False)
    return values


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, file_size: int) -> Array:
    """Checks the shape against the entry's size first: a damaged one must not claim memory."""
    npy = np.lib.format
    with archive.open(entry) as member:
        first_format = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_format else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)
        size = member.tell() + math.prod(shape) * dtype.itemsize
        if dtype.hasobject or size != entry.file_size or size > MOST_DEFLATION * file_size:
            raise ValueError(f"{entry.filename} is not a whole, plain array")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def read_values(file: BinaryIO) -> dict[str, Any]:
    size = file.seek(0, 2)
    with zipfile.ZipFile(file) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"the checksum of {damaged} is wrong")
        if any(b"PK\1\2" in entry.comment for entry in archive.infolist()):
            raise ValueError("a wrong length hides some of its arrays")  # No checksum covers that.
        entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        if not {"format_version", "kind"} <= entries.keys():
            raise ValueError("it has no format_version or no kind")
        return _nested({name: _read_array(archive, entry, size) for name, entry in entries.items()})
