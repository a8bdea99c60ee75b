"""One thread against two"""

from typing import Any

from bench.cases import LARGE, Dense
from bench.harness import Ratio, Settings, print_table
from bench.own import denoise_time


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    one, two = (denoise_time(settings, case, y, threads=threads) for threads in (1, 2))
    return [case.name, one, two, Ratio(one / two)]


def run(settings: Settings) -> None:
    rows = (measure(settings, case) for case in settings.chosen(LARGE))
    print_table("Threads", ["case", "one thread", "two threads", "ratio"], rows)
