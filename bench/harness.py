"""Timing, remembering and printing, for every suite."""

import math
import os
import pickle
import re
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import scipy

from bench.build import WORK

T = TypeVar("T")
SECONDS_PER_CONTESTANT = 0.3
LONG_RUN = 1.0  # One run of this many seconds is steady enough.


class Named(Protocol):
    @property
    def name(self) -> str: ...


Case = TypeVar("Case", bound=Named)


def wait_for_idle_threads() -> None:
    """BLAS and OpenMP threads spin after their work, and would slow the next contestant."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.012)
        if time.process_time() - before < 0.001:
            return


def best_time(function: Callable[[], object]) -> float:
    wait_for_idle_threads()
    times: list[float] = []
    began = time.perf_counter()
    while len(times) < 3 or time.perf_counter() - began < SECONDS_PER_CONTESTANT:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
        if times[-1] > LONG_RUN:
            break
    return min(times)


def _cache_file(key: str) -> Path:
    folder = WORK / f"cache-numpy{np.__version__}-scipy{scipy.__version__}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / re.sub(r"[^\w.]+", "-", key)


def cached(key: str, compute: Callable[[], T]) -> T:
    """Keeps what depends on the case alone: exact answers and the peers' best settings."""
    path = _cache_file(key)
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    value: T = pickle.loads(path.read_bytes())
    return value


@dataclass
class Settings:
    pattern: str
    alone: bool
    quick: bool
    wrong: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return bool(re.search(self.pattern, name))

    def chosen(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if self.wants(case.name)]

    def peer(self, key: str, measure: Callable[[], float]) -> float:
        """A peer's time. With --alone it is the last one measured, or NaN."""
        path = _cache_file(f"time of {key} with {os.environ.get('WEYL_KERNELS', 'widest')}")
        if not self.alone:
            path.write_text(repr(measure()))
        return float(path.read_text()) if path.exists() else math.nan

    def own(self, name: str, function: Callable[[], T], fault: Callable[[T], str]) -> float:
        """weyl's time, or NaN if `fault` has something to say about its answer."""
        if problem := fault(function()):
            self.wrong.append(f"{name}: {problem}")
            return math.nan
        return best_time(function)


def fastest(times: Iterable[float]) -> float:
    return min((seconds for seconds in times if not math.isnan(seconds)), default=math.nan)


class Ratio(float):
    """A cell that prints as 2.10x, and counts towards its column's geometric mean."""


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "-"
    if isinstance(value, Ratio):
        return f"{value:.2f}x"
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def print_table(title: str, columns: list[str], rows: Iterable[list[Any]]) -> None:
    """Prints rows as they come. Floats are seconds."""

    def print_row(cells: Iterable[Any]) -> None:
        print("|", " | ".join(map(_cell, cells)), "|", flush=True)

    print(f"\n### {title}\n")
    print_row(columns)
    print_row("---" for _ in columns)
    seen = []
    for row in rows:
        print_row(row)
        seen.append(row)
    means = [
        Ratio(math.exp(statistics.fmean(map(math.log, column))))
        if isinstance(column[0], Ratio)
        else ""
        for column in zip(*seen, strict=True)
    ]
    if len(seen) > 1 and any(means):
        print_row(["geometric mean", *means[1:]])
