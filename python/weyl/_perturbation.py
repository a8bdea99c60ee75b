"""What a change to a matrix does to its values and subspaces."""

from typing import Any

from weyl import _core
from weyl._arrays import Array
from weyl._labels import Labels
from weyl._matching import aligned, one_table
from weyl._result import Result
from weyl._run import Progress, split_options


class Angles(Result, kind="angles"):
    """The principal angles between two column spans."""

    rows: int
    cols: int
    rank_a: int
    """The dimension of the span of `a`."""
    rank_b: int
    count: int
    angles: Array
    """In radians, ascending: one for each dimension of the smaller span."""
    sin_theta: float
    """The sine of the largest."""

    _shown = ("angles", "sin_theta")


class Comparison(Result, kind="compare"):
    """What changed between two matrices. A bound is None where the gap closes."""

    rows: int
    cols: int
    rank: int
    theorem: str
    """"davis-kahan" if both are symmetric, with signed eigenvalues; else "wedin"."""
    noise_norm: float
    """The largest singular value of `b - a`, which bounds every shift."""
    max_shift: float
    rounding: float
    count: int
    values_a: Array
    values_b: Array
    gap: float
    """From value `rank` of one matrix to the next of the other, whichever way is wider."""
    left_angles: Array
    right_angles: Array
    left_sin: float
    right_sin: float
    bound: float | None
    """On both sines: `noise_norm / gap`."""
    lecture_bound: float | None
    left_distance: float
    """Between the first left vectors, with their signs aligned."""
    right_distance: float
    distance_bound: float | None

    _shown = ("theorem", "noise_norm", "max_shift", "left_sin", "right_sin", "bound")


def _pair(a: Any, b: Any, alike: bool) -> tuple[Array, Array, Labels | None]:
    """With `alike`, columns that have the same names in another order are matched too."""
    (first, labels), second = one_table(a, "A"), one_table(b, "B")
    if alike and labels and second[1]:
        wanted, own = labels.col_names or [], second[1].col_names or []
        if wanted != own and sorted(set(wanted)) == sorted(own):
            second = one_table(b, "B", wanted)
    return first, aligned(second, "B", labels, "A")[0], labels


def angles(a: Any, b: Any, *, threads: int | None = None) -> Angles:
    """The principal angles between the column spans of `a` and `b`.

    The columns need not be orthogonal, independent or equal in number. Angles are accurate near 0
    and near 90 degrees. DataFrames are matched by index.
    """
    options, run = split_options(locals())
    first, second, labels = _pair(a, b, alike=False)
    return Angles(_core.compute("angles", (first, second), options, run), labels)


def compare(
    a: Any,
    b: Any,
    *,
    rank: int = 1,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Comparison:
    """Measures what changed from `a` to `b`, beside what Weyl, Wedin and Davis-Kahan allow.

    `rank` is the dimension of the leading subspaces. DataFrames are matched by their labels.
    """
    options, run = split_options(locals())
    first, second, labels = _pair(a, b, alike=True)
    return Comparison(_core.compute("compare", (first, second), options, run), labels)
