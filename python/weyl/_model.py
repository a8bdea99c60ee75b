"""Results that can be saved and loaded. docs/python.md has the format."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from weyl import _core
from weyl._arrays import Array, require_matrix
from weyl._containers.folding import Folding
from weyl._containers.grid import loaded_labels
from weyl._files import FilePath, replacing
from weyl._labels import Labels, split
from weyl._npz import DAMAGE, flattened, read_values
from weyl._record import CLASSES
from weyl._result import Result
from weyl._run import run_options

FORMAT_VERSION = _core.model_format


class Model(Result):
    """A result that can be saved and loaded."""

    @cached_property
    def row_names(self) -> list[str] | None:
        """The labels of the input's rows, as text, if it had any."""
        return self._labels.row_names if self._labels else None

    @cached_property
    def col_names(self) -> list[str] | None:
        """The names of the columns that were used, as text, if they had any."""
        return self._labels.col_names if self._labels else None

    def _without_data(self) -> list[dict[str, Any]]:
        names = {"row_names": self.row_names, "col_names": self.col_names}
        return [super()._without_data()[0] | names]

    def _keep_names(self, **tables: Labels | None) -> None:
        """For a model that keeps its inputs' column names, and nothing of their rows."""
        for name, labels in tables.items():
            self.__dict__[name] = labels.col_names if labels else None
        if unused := [note for labels in tables.values() if labels for note in labels.notes]:
            _core.update(self._record, {"notes": unused + self._field("notes")})

    def _new_rows(self, data: Any, cols: int) -> tuple[Array, Labels | None]:
        """Rows to apply the model to, their columns matched by name where both have names."""
        values, labels = split(data, col_names=self.col_names, fitted=self._folding)
        if require_matrix(values).shape[1] != cols:
            raise ValueError(f"the model has {cols} columns, but the matrix has {values.shape[1]}")
        return values, labels

    def _apply(
        self, action: str, inputs: tuple[Any, ...], out: Array, threads: int | None
    ) -> Array:
        """Fills `out` by one of the actions in the job's schema."""
        _core.apply(self._record, action, inputs, out, run_options(threads))
        return out

    def _map(self, action: str, rows: Array, cols: int, threads: int | None, *more: Any) -> Array:
        """An action that gives `cols` numbers for each row."""
        return self._apply(action, (rows, *more), np.empty((len(rows), cols), rows.dtype), threads)

    def _lazily(self, method: str, data: Any, threads: int | None) -> Any:
        """A method that maps rows, for a Dask array of them."""
        from weyl._dask.arrays import as_matrix, map_rows

        if not self._folding.is_plain:
            return getattr(self, method)(data.compute(), threads=threads)
        function = partial(getattr(self._for_new_rows, method), threads=threads or 1)
        return map_rows(function, as_matrix(data))

    @property
    def _for_new_rows(self) -> Self:
        """As little of the model as workers need."""
        return self

    def _stored(self) -> dict[str, Any]:
        names = {name: getattr(self, name) for name in _core.labels(self._record)}
        named = {name: value for name, value in names.items() if value}
        return super()._stored() | named | self._folding.stored()

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        if not self._labels:
            self._folding = folding = Folding.restored(values)
            self._labels = loaded_labels(folding) if folding.shape else None
        for name, length in _core.labels(self._record).items():
            names = self.__dict__[name] = values.get(name)
            if names is not None and np.shape(names) != (length,):
                raise ValueError(f"{name} has shape {np.shape(names)}, not {(length,)}")

    def save(self, path: FilePath) -> None:
        """Writes a plain `.npz` to exactly `path`, whole or not at all. `weyl.load` reads it."""
        header = {"format_version": FORMAT_VERSION, "kind": self._kind}
        arrays = dict(flattened(header | self._stored() | {"notes": self.notes}))
        with replacing(path) as file:
            np.savez(file, **arrays)


def load(path: FilePath) -> Any:
    """Reads a model that `save` or the command's `--save` wrote, and returns it as a result.

    Raises ValueError if the file is damaged, is not a model, or comes from a newer weyl.
    """
    with open(path, "rb") as file:
        try:
            values = read_values(file)
            version, kind = values["format_version"], values["kind"]
            if type(version) is not int or version < 1:
                raise ValueError(f"its format_version is {version!r}")
            model_class = CLASSES.get(kind)
            if version <= FORMAT_VERSION and model_class and issubclass(model_class, Model):
                model = model_class.__new__(model_class)
                model.__setstate__((values, None))
                return model
        except DAMAGE as error:
            raise ValueError(f"{path} is damaged or is not a weyl model: {error}") from error
    raise ValueError(
        f"{path} holds a model of kind {kind!r} in format {version}, which needs a newer weyl"
    )
