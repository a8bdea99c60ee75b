"""The result of denoising a stack of matrices."""

from typing import Any

import numpy as np

from weyl import _core
from weyl._arrays import FLOAT64, Array, as_reals, narrowed
from weyl._labels import Labels
from weyl._model import Model
from weyl._run import run_options

# In the order of the arguments of _core.stack_factors.
FACTORS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["observed", "s", "left_cosines", "right_cosines"], ("count", "largest_rank")),
    "mean": ("count", "cols"),
    "u": ("count", "rows", "largest_rank"),
    "vt": ("count", "largest_rank", "cols"),
}
VECTORS = ("u", "vt")


class DenoisedStack(Model, kind="stack"):
    """The fields of `Denoised`, with a first axis that runs over the matrices.

    Factors have `largest_rank` components, and are zero past each matrix's own rank.
    """

    count: int
    rows: int
    cols: int
    largest_rank: int
    noise: str
    """The model of most matrices. `noises` has each one's own."""
    noises: Array | None
    outlier_counts: Array | None
    rule: str
    solver: str
    missing: int
    rank: Array
    sigma: Array
    threshold: Array
    fit: Array
    expected_mse: Array
    observed: Array
    s: Array
    u: Array
    vt: Array
    left_cosines: Array
    right_cosines: Array
    mean: Array

    _shown = ("count", "rows", "cols", "rank", "sigma", "rule")

    def __init__(self, record: object, dtype: np.dtype[Any], labels: Labels | None = None) -> None:
        super().__init__(record, labels)
        self._dtype = dtype
        self._restored: dict[str, Array] = {}  # A record from a file or pickle has no factors.

    def _factor(self, name: str) -> Array:
        if self._restored:
            return self._restored[name]
        shape = [getattr(self, side) for side in FACTORS[name]]
        out = np.empty(shape, self._dtype if name in VECTORS else FLOAT64)
        _core.stack_factors(self._record, *(out if other == name else None for other in FACTORS))
        return out

    def _attribute(self, name: str) -> Any:
        if name not in FACTORS:
            return super()._attribute(name)
        return narrowed(self._factor(name), FLOAT64 if name.endswith("cosines") else self._dtype)

    def __dir__(self) -> set[str]:
        return {*super().__dir__(), *FACTORS}

    def matrix(self, *, threads: int | None = None) -> Any:
        """Builds every estimate, as a new array of the input's kind and shape."""
        out = np.empty((self.count, self.rows, self.cols), self._dtype)
        if self._restored:
            factors = (self._restored[name] for name in ("u", "s", "vt", "mean"))
            _core.stack_product(*factors, out, run_options(threads))
        else:
            _core.stack_estimate(self._record, out, run_options(threads))
        return self._labels.restore(out) if self._labels else out

    def _stored(self) -> dict[str, Any]:
        return super()._stored() | {name: self._factor(name) for name in FACTORS}

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        for name, sides in FACTORS.items():
            if name not in values:
                raise ValueError(f"{name} is missing")
            if np.shape(values[name]) != (shape := tuple(map(self._field, sides))):
                raise ValueError(f"{name} has shape {np.shape(values[name])}, not {shape}")
        self._dtype = as_reals(values["u"], "u").dtype
        self._restored = {
            name: np.require(values[name], self._dtype if name in VECTORS else FLOAT64, ["A", "C"])
            for name in FACTORS
        }
