"""What noise does: in a given spectrum, and in a planned experiment."""

from typing import Any

from weyl import _core
from weyl._arrays import Array, require_matrix
from weyl._labels import split
from weyl._result import Result
from weyl._run import Progress, split_options


class Spectrum(Result, kind="spectrum"):
    """Every value of a matrix. From `sigma` on, fields are None if the matrix is too small."""

    rows: int
    cols: int
    count: int
    values: Array
    """Descending: the singular values or, if `symmetric`, the eigenvalues."""
    frobenius: float
    symmetric: bool
    law: str
    sigma: float | None
    edge: float | None
    """About where the values of white noise of that level end."""
    rank: int | None
    numerical_rank: int
    """The values that are more than rounding."""
    parallel_rank: int | None
    """The count of Horn's parallel analysis on standardised columns."""
    fit: str | None
    law_distance: float | None
    """The largest gap between the law's distribution and that of the values past `rank`."""
    bins: int | None
    bin_centers: Array | None
    bin_counts: Array | None
    bin_expected: Array | None

    _shown = ("values", "symmetric", "sigma", "edge", "rank", "fit")


class Plan(Result, kind="bounds"):
    """What to expect of an experiment. Levels are singular values; errors are mean squares."""

    rows: int
    cols: int
    rank: int
    sigma: float
    delta: float
    tau: float
    """Bounds the norm of sub-Gaussian noise."""
    gaussian_norm: float
    """Bounds the norm of independent Gaussian noise."""
    tracy_widom_edge: float
    """An estimate of the level that this norm exceeds with probability `delta`."""
    edge: float
    threshold: float
    weakest_detectable: float
    """A weaker true singular value leaves no trace in the spectrum."""
    weakest_kept: float
    """The default rule keeps this one in about half of all draws."""
    expected_mse: float
    svt_mse_bound: float
    lecture_mse_bound: float


def spectrum(
    y: Any, *, threads: int | None = None, seed: int = 0, progress: Progress | None = None
) -> Spectrum:
    """All singular values of `y`, or eigenvalues if it is symmetric, beside the law of noise."""
    options, run = split_options(locals())
    values, labels = split(y)
    return Spectrum(_core.compute("spectrum", (require_matrix(values),), options, run), labels)


def bounds(rows: int, cols: int, sigma: float, *, rank: int = 1, delta: float = 0.01) -> Plan:
    """Plans an experiment: thresholds, the weakest signal that shows, and the error to expect."""
    return Plan(_core.compute("bounds", (), *split_options(locals())))
