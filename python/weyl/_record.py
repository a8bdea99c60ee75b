"""Views of the C library's structs, whose fields are converted on first use."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from weyl import _core

CLASSES: dict[str, type["Record"]] = {}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "i" and value.ndim == 2:  # Entries, which JSON counts from 1.
            return (value + 1).tolist()
        finite = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if finite else _plain(value.tolist())
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=4, threshold=6, edgeitems=2, separator=", ")
        return " ".join(text.split())
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


class Record:
    """Named, read-only fields. A field that has no value is None.

    A subclass names its table of fields, as in `class Denoised(Result, kind="denoise")`, and
    annotates the fields for type checkers.
    """

    _kind: ClassVar[str]
    _shown: ClassVar[tuple[str, ...]] = ()  # In repr. By default all but the bulky fields.

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            cls._kind = kind
            CLASSES[kind] = cls

    def __init__(self, record: object) -> None:
        self._record = record

    def _field(self, name: str) -> Any:
        """The field as the C library has it."""
        value, kind = _core.field(self._record, name)
        if kind is None:
            return value
        return np.array(value) if kind == "names" else CLASSES.get(kind, Record)(value)

    def _attribute(self, name: str) -> Any:
        """The field as users see it."""
        return self._field(name)

    if not TYPE_CHECKING:  # So that a misspelt field is a type error.

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            value = self.__dict__[name] = self._attribute(name)
            return value

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *_core.fields(self._record)}

    def _small_fields(self) -> list[str]:
        return [name for name, bulky in _core.fields(self._record).items() if not bulky]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`: plain numbers, strings, lists and None."""
        return {name: _plain(self._field(name)) for name in self._small_fields()}

    def _headline(self) -> Sequence[str]:
        return self._shown or self._small_fields()

    def __repr__(self) -> str:
        names = self._headline()
        fields = ", ".join(f"{name}={_brief(getattr(self, name))}" for name in names)
        return f"{type(self).__name__}({fields})"

    def _stored(self) -> dict[str, Any]:
        """Every field that has a value, with nested records as dicts."""
        values = ((name, self._field(name)) for name in _core.fields(self._record))
        return {
            name: value._stored() if isinstance(value, Record) else value
            for name, value in values
            if value is not None
        }
