"""Dask arrays on a local cluster, beside Dask's svd and svd_compressed told the rank"""

import copy
import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
from distributed import Client, wait

import weyl
from bench.cases import Dense, Factors
from bench.harness import Ratio, Settings, best_time, cached, fastest, print_table

CASES = [Dense(400_000, 200, 10), Dense(8000, 6000, 10)]
CHUNKS_PER_WORKER = 4
MOST_ITERATIONS = {"QR": 64, "power": 8}  # Without QR, more would round the weak components away.
WIDEST_FULL_SVD = 2000  # Past this a full SVD takes minutes, and cannot be the faster peer.


def held(*arrays: Any) -> Any:
    """Computes the arrays, and leaves them on the workers."""
    results = dask.persist(*arrays)
    wait(results)
    return results


def full(y: Any, rank: int) -> Any:
    u, s, vt = da.linalg.svd(y)
    return held(u[:, :rank], s[:rank], vt[:rank])


def compressed(y: Any, rank: int, iterator: str, iterations: int) -> Any:
    return held(*da.linalg.svd_compressed(y, rank, iterator, iterations, seed=0))


def least_iterations(is_enough: Callable[[int], bool], most: int) -> int | None:
    low, high = -1, 1
    while not is_enough(high):
        if high == most:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def measure(settings: Settings, client: Client, case: Dense) -> list[Any]:
    numbers = case.draw()
    height = math.ceil(case.rows / (CHUNKS_PER_WORKER * len(client.nthreads())))
    parts = client.scatter([numbers[top : top + height] for top in range(0, case.rows, height)])
    shapes = (numbers[top : top + height].shape for top in range(0, case.rows, height))
    (y,) = held(da.vstack([*map(partial(da.from_delayed, dtype=case.dtype), parts, shapes)]))
    del parts

    def own() -> Any:
        result = weyl.denoise(y)
        held(result.u)
        return result

    def is_enough(iterator: str, iterations: int) -> bool:
        factors: Factors = dask.compute(*compressed(y, case.rank, iterator, iterations))
        return case.peer_is_accurate(numbers, factors)

    def time_compressed(iterator: str) -> float:
        search = partial(least_iterations, partial(is_enough, iterator), MOST_ITERATIONS[iterator])
        iterations = cached(f"{iterator} iterations on {case.name}", search)
        if iterations is None:
            return math.nan
        return best_time(lambda: compressed(y, case.rank, iterator, iterations))

    def time_full() -> float:
        return best_time(lambda: full(y, case.rank)) if case.cols <= WIDEST_FULL_SVD else math.nan

    def fault(result: Any) -> str:
        return case.fault(numbers, copy.copy(result))  # A copy has u in memory.

    seconds = settings.own(case.name, own, fault)
    peers = [
        settings.peer(f"dask svd on {case.name}", time_full),
        settings.peer(
            f"dask svd_compressed on {case.name}",
            lambda: fastest(map(time_compressed, MOST_ITERATIONS)),
        ),
    ]
    return [case.name, own().passes, seconds, *peers, Ratio(fastest(peers) / seconds)]


def run(settings: Settings) -> None:
    cores = len(os.sched_getaffinity(0))
    with Client(
        n_workers=cores, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        print_table(
            f"Dask: {cores} worker processes, with the array and u on the workers",
            ["case", "passes", "weyl", "svd", "svd_compressed", "ratio"],
            (measure(settings, client, case) for case in settings.chosen(CASES)),
        )
