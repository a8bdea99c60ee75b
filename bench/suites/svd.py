"""The same cases beside numpy.linalg.svd (slow)"""

from typing import Any

from bench.cases import DENSE, Dense
from bench.harness import Ratio, Settings, print_table
from bench.own import denoise_time
from bench.peers import peer_time

PEER = "numpy.linalg.svd"


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    own, peer = denoise_time(settings, case, y), peer_time(settings, PEER, case, y)
    return [case.name, own, peer, Ratio(peer / own)]


def run(settings: Settings) -> None:
    rows = (measure(settings, case) for case in settings.chosen(DENSE))
    print_table("Factors: beside the whole SVD", ["case", "weyl", PEER, "ratio"], rows)
