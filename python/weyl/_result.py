"""What every function's result can do: summarise itself, draw itself, and be pickled."""

from functools import cached_property
from typing import Any

from weyl import _core
from weyl._arrays import Array, realigned
from weyl._containers.folding import Folding
from weyl._files import FilePath, replacing
from weyl._inputs import Input, described
from weyl._labels import Labels, split
from weyl._record import Record
from weyl._run import run_options


class Result(Record):
    """What one of weyl's functions returns. It can be pickled, and `print` shows its summary."""

    notes: list[str]
    """Sentences about this result that its user should read."""

    _inputs: tuple[Input, ...] = ()

    def __init__(self, record: object, labels: Labels | None = None) -> None:
        self._record = record
        self._labels = labels

    @cached_property
    def _folding(self) -> Folding:
        return self._labels.folding if self._labels else Folding()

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
        return [split(item, fitted=self._folding) for item in data]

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

    def _rendered(
        self, data: tuple[Any, ...], plot: bool, threads: int | None, **shown: Any
    ) -> str:
        if len(data) > 2:
            raise TypeError(f"a report takes at most 2 matrices, not {len(data)}")
        inputs = [*self._described(data), {}, {}][:2]
        inputs[0] = inputs[0] | shown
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
        self._record = _core.restore(self._kind, realigned(values), True)

    def __getstate__(self) -> tuple[dict[str, Any], Labels | None]:
        return self._stored(), self._labels

    def __setstate__(self, state: tuple[dict[str, Any], Labels | None]) -> None:
        values, self._labels = state
        self._restore(values)
