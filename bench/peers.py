"""The fastest ways to get k leading factors from NumPy and SciPy, when k is known."""

import bisect
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, svds

from bench.cases import Array, Dense, Factors
from bench.harness import Settings, best_time, cached

Call = Callable[[Array, int], Factors]
TOLERANCES = np.geomspace(1, 1e-12, 25).tolist()


def _on_short_side(solve: Call, y: Array, k: int) -> Factors:
    if y.shape[0] >= y.shape[1]:
        return solve(y, k)
    u, s, vt = solve(y.T, k)
    return vt.T, s, u.T


def _full_eigh(y: Array, k: int) -> Factors:
    values, vectors = np.linalg.eigh(y.T @ y)
    s, v = np.sqrt(values[-k:]), vectors[:, -k:]
    return y @ (v / s), s, v.T


def _in_scipy_blas(y: Array) -> LinearOperator:
    """NumPy and SciPy each have a BLAS, and code that calls both has their threads compete."""
    gemv, gemm = scipy.linalg.get_blas_funcs(["gemv", "gemm"], [y])
    stored, transposed = (y, False) if y.flags.f_contiguous else (y.T, True)
    return LinearOperator(
        y.shape,
        dtype=y.dtype,
        matvec=lambda x: gemv(1, stored, x, trans=transposed),
        rmatvec=lambda x: gemv(1, stored, x, trans=not transposed),
        matmat=lambda x: gemm(1, stored, x, trans_a=transposed),
        rmatmat=lambda x: gemm(1, stored, x, trans_a=not transposed),
    )


def _subset_eigh(y: Array, k: int) -> Factors:
    syrk = scipy.linalg.get_blas_funcs("syrk", [y])
    gram = syrk(1, y, trans=True, lower=True) if y.flags.f_contiguous else syrk(1, y.T, lower=True)
    leading = (len(gram) - k, len(gram) - 1)
    values, v = scipy.linalg.eigh(
        gram, subset_by_index=leading, overwrite_a=True, check_finite=False
    )
    s = np.sqrt(values)
    return _in_scipy_blas(y).matmat(v / s), s, v.T


def _svd(y: Array, k: int) -> Factors:
    u, s, vt = np.linalg.svd(y, full_matrices=False)
    return u[:, :k], s[:k], vt[:k]


def _krylov(solver: str, tolerance: float, one_blas: bool, y: Array, k: int) -> Factors:
    # svds squares its tolerance, and by default allows PROPACK only 10 k steps.
    steps = max(10 * k, 300) if solver == "propack" else None
    a = _in_scipy_blas(y) if one_blas else y
    factors: Factors = svds(a, k, tol=tolerance**0.5, solver=solver, maxiter=steps, random_state=0)
    return factors


def _is_accurate(call: Call, case: Dense, y: Array) -> bool:
    try:
        return case.peer_is_accurate(y, call(y, case.told_rank))
    except (np.linalg.LinAlgError, ArpackError):
        return False


def _fastest_accurate(calls: list[Call], case: Dense, y: Array) -> Call | None:
    return min(
        (call for call in calls if _is_accurate(call, case, y)),
        key=lambda call: best_time(lambda: call(y, case.told_rank)),
        default=None,
    )


def _best_gram(case: Dense, y: Array) -> Call | None:
    solves = (_full_eigh, _subset_eigh)
    return _fastest_accurate([partial(_on_short_side, solve) for solve in solves], case, y)


def _loosest_krylov(solver: str, case: Dense, y: Array) -> Call | None:
    def is_enough(tolerance: float) -> bool:
        return _is_accurate(partial(_krylov, solver, tolerance, True), case, y)

    first = 0 if is_enough(TOLERANCES[0]) else bisect.bisect_left(TOLERANCES, True, key=is_enough)
    tolerance = TOLERANCES[min(first, len(TOLERANCES) - 1)]
    calls: list[Call] = [partial(_krylov, solver, tolerance, one) for one in (False, True)]
    return _fastest_accurate(calls, case, y)


TUNERS: dict[str, Callable[[Dense, Array], Call | None]] = {
    "Gram and eigh": _best_gram,
    "PROPACK": partial(_loosest_krylov, "propack"),
    "ARPACK": partial(_loosest_krylov, "arpack"),
    "numpy.linalg.svd": lambda _case, _y: partial(_on_short_side, _svd),
}
TOLD_THE_RANK = ["Gram and eigh", "PROPACK", "ARPACK"]


def tuned(peer: str, case: Dense, y: Array) -> Call | None:
    """The peer's fastest call that is accurate enough on this case, if it has one."""
    return cached(f"call of {peer} on {case.name}", lambda: TUNERS[peer](case, y))


def peer_time(settings: Settings, peer: str, case: Dense, y: Array) -> float:
    """NaN if the peer cannot reach the accuracy."""

    def measure() -> float:
        call = tuned(peer, case, y)
        if call is None:
            return math.nan
        last: dict[str, Factors] = {}
        seconds = best_time(lambda: last.update(answer=call(y, case.told_rank)))
        return seconds if case.peer_is_accurate(y, last["answer"]) else math.nan

    return settings.peer(f"{peer} on {case.name}", measure)
