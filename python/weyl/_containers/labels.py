"""What a container holds besides its numbers, and how results get it back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from weyl._arrays import Array
from weyl._containers.folding import Folding
from weyl._containers.names import is_numbering, listed, names_of

MOST_NAMES = 5000
COMPONENT = "component"


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number + 1}" for number in range(count)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(ABC):
    """The methods that take `values` may keep and change that array."""

    index: Any  # A pandas Index or a sequence. A range stands for no labels.
    columns: Any
    used: Array  # For each column of the matrix, its place in `columns`.
    rest: Any = None  # A table of the other columns.
    folding: Folding = Folding()  # noqa: RUF009
    order: ClassVar[Literal["C", "F"]] = "C"  # In which `restore` needs no copy.

    @property
    def has_row_names(self) -> bool:
        return not is_numbering(self.index)

    @property
    def row_names(self) -> list[str] | None:
        return names_of(self.index)

    @property
    def col_names(self) -> list[str] | None:
        names = names_of(self.columns)
        return names if not names or self._uses_all else [names[i] for i in self.used.tolist()]

    @property
    def _uses_all(self) -> bool:
        return is_all(self.used, len(self.columns))

    @property
    def notes(self) -> list[str]:
        return [] if self.rest is None else [f"Not used as numbers: {listed(self.rest.columns)}."]

    def names_for_messages(self) -> tuple[list[str] | None, list[str] | None]:
        """Of rows and columns. A long side has none: they would cost more than the computation."""
        return (
            self.row_names if len(self.index) <= MOST_NAMES else None,
            self.col_names if len(self.used) <= MOST_NAMES else None,
        )

    def text_columns(self) -> dict[Any, list[Any]]:
        """The cells of `rest`, by column."""
        return {}

    def take_rows(self, places: Array) -> Self:
        return replace(self, index=self.index[places])

    @abstractmethod
    def restore(self, values: Array) -> Any:
        """A container like the input, with `values` in place of its numbers."""

    @abstractmethod
    def with_columns(self, values: Array, names: list[str], dim: str = "variable") -> Any:
        """One with the same rows and other columns. `dim` is what xarray calls their axis."""

    @abstractmethod
    def _by_variable(self, values: Array, names: list[str]) -> Any: ...

    @abstractmethod
    def square(self, values: Array) -> Any:
        """A matrix with a row and a column for each variable, such as their covariance."""

    def with_new_columns(self, values: Array, prefix: str) -> Any:
        """The same rows, with columns that are numbered from 1, such as scores."""
        return self.with_columns(values, numbered(prefix, values.shape[1]), COMPONENT)

    def by_variable(self, values: Array, prefix: str) -> Any:
        """A row for each variable, with columns that are numbered from 1, such as loadings."""
        return self._by_variable(values, numbered(prefix, values.shape[1]))


def is_all(places: Array, count: int) -> bool:
    return len(places) == count and np.array_equal(places, np.arange(count))


def others(places: Array, count: int) -> Array:
    return np.delete(np.arange(count), places)
