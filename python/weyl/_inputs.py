"""A result's hold on its input, which its report draws."""

import weakref
from typing import Any

from weyl._arrays import Array
from weyl._labels import Labels

MOST_BYTES_HELD = 4 << 20
ENTRIES_CHECKED = 61


def _fingerprint(values: Array) -> tuple[tuple[int, ...], bytes]:
    return values.shape, values.flat[:: values.size // ENTRIES_CHECKED | 1].tobytes()


class Input:
    """What the caller passed. A large one is not kept alive: results would fill the memory."""

    __slots__ = ("_data", "_fingerprint", "_weak")

    def __init__(self, data: Any, values: Array) -> None:
        self._fingerprint = _fingerprint(values)
        self._weak = values.nbytes > MOST_BYTES_HELD
        if self._weak:
            data = weakref.ref(data) if type(data).__weakrefoffset__ else type(None)
        self._data = data

    def recall(self) -> Any:
        """None once it is gone."""
        return self._data() if self._weak else self._data

    def still_is(self, values: Array) -> bool:
        """False if the numbers were overwritten, as far as a sample shows."""
        return _fingerprint(values) == self._fingerprint


def described(values: Array, labels: Labels | None) -> dict[str, Any]:
    """The members of weyl_report_input."""
    stack = values.ndim == 3
    members = {"matrix": values[0] if stack else values, "count": len(values) if stack else 0}
    if labels:
        members |= {name: getattr(labels, name) for name in ("row_names", "col_names", "notes")}
    return members
