"""Trying a theorem on random matrices."""

from weyl import _core
from weyl._result import Result
from weyl._run import Progress, split_options


class Simulation(Result, kind="simulate"):
    """How often a claim failed. A ratio is what happened over its bound."""

    claim: str
    statement: str
    dist: str
    rows: int
    cols: int
    rank: int
    trials: int
    tested: int
    """Trials in which there was a bound to test."""
    violations: int
    allowed_rate: float | None
    mean_ratio: float | None
    worst_ratio: float | None
    lecture_violations: int | None
    lecture_ratio: float | None
    edge_rate: float | None
    law_distance: float | None

    _shown = ("claim", "trials", "tested", "violations", "mean_ratio", "worst_ratio")


def simulate(
    claim: str,
    *,
    rows: int | None = None,
    cols: int | None = None,
    rank: int | None = None,
    trials: int = 1000,
    dist: str = "gaussian",
    delta: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Tries a claim on random matrices, by default 60 x 40 with a signal of rank 3.

    `claim` is "norm", "svt", "weyl", "davis-kahan", "wedin", "semicircle", "marchenko-pastur" or
    "coverage"; `dist` is "gaussian", "rademacher" or "uniform". The result depends on `seed`, and
    not on `threads`.
    """
    return Simulation(_core.compute("simulate", (), *split_options(locals())))
