"""Results: views of the C library's structs, whose fields are converted on first use."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from weyl import _core
from weyl._arrays import Array, realigned
from weyl._files import FilePath, replacing
from weyl._inputs import Input, described
from weyl._labels import Labels, split
from weyl._run import run_options

CLASSES: dict[str, type["Record"]] = {}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray):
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


class Result(Record):
    """What one of weyl's functions returns. It can be pickled, and `print` shows its summary."""

    notes: list[str]
    """Sentences about this result that its user should read."""

    _inputs: tuple[Input, ...] = ()

    def __init__(self, record: object, labels: Labels | None = None) -> None:
        self._record = record
        self._labels = labels

    def _attribute(self, name: str) -> Any:
        value = self._field(name)
        return self._labels.notes + value if name == "notes" and self._labels else value

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`: plain numbers, strings, lists and None."""
        fields = super().to_dict()
        return fields | {"notes": list(self.notes)} if "notes" in fields else fields

    def summary(self) -> str:
        """What was found and how far to trust it, in plain words."""
        read = [f"{'Read':10}{note}\n" for note in self._labels.notes] if self._labels else []
        return "".join([*read, _core.summary(self._record)]).rstrip()

    def __str__(self) -> str:
        return self.summary()

    def _tables(self, data: tuple[Any, ...]) -> list[tuple[Array, Labels | None]]:
        """The numbers and labels in the inputs, as the function that made this result saw them."""
        return [split(item) for item in data]

    def _without_data(self) -> list[dict[str, Any]]:
        """What is known of the inputs without their numbers."""
        return [{"notes": self._labels.notes if self._labels else None}]

    def _described(self, data: tuple[Any, ...]) -> list[dict[str, Any]]:
        held = () if data else self._inputs
        data = data or tuple(source.recall() for source in held)
        tables = self._tables(data) if data and all(item is not None for item in data) else []
        if tables and all(a.still_is(b[0]) for a, b in zip(held, tables, strict=False)):
            return [described(*table) for table in tables]
        return self._without_data()

    def _rendered(self, data: tuple[Any, ...], plot: bool, threads: int | None) -> str:
        if len(data) > 2:
            raise TypeError(f"a report takes at most 2 matrices, not {len(data)}")
        inputs = [*self._described(data), {}, {}][:2]
        text: str = _core.report(self._record, plot, *inputs, run_options(threads))
        return text

    def report(self, path: FilePath, *data: Any, threads: int | None = None) -> None:
        """Writes the result and its figures as one self-contained HTML page.

        Some figures need the input. Pass it as `data` if this result was loaded or unpickled, or if
        the input has been changed or deleted since.
        """
        text = self._rendered(data, False, threads)
        with replacing(path) as file:
            file.write(text.encode())

    def plot(self, path: FilePath, *data: Any, threads: int | None = None) -> None:
        """Writes the report's main figure as SVG. A notebook shows the same figure."""
        text = self._rendered(data, True, threads)
        with replacing(path) as file:
            file.write(text.encode())

    def _repr_svg_(self) -> str:
        return self._rendered((), True, None)

    def _restore(self, values: dict[str, Any]) -> None:
        """The inverse of `_stored`."""
        self._record = _core.restore(self._kind, realigned(values))

    def __getstate__(self) -> tuple[dict[str, Any], Labels | None]:
        return self._stored(), self._labels

    def __setstate__(self, state: tuple[dict[str, Any], Labels | None]) -> None:
        values, self._labels = state
        self._restore(values)
