"""One matrix, beside peers that are told the rank"""

from typing import Any

import weyl
from bench.cases import DENSE, Dense
from bench.harness import Ratio, Settings, fastest, print_table
from bench.own import denoise_time
from bench.peers import TOLD_THE_RANK, peer_time


def measure(settings: Settings, case: Dense) -> list[Any]:
    y = case.draw()
    own = denoise_time(settings, case, y)
    peers = [peer_time(settings, peer, case, y) for peer in TOLD_THE_RANK]
    return [case.name, weyl.denoise(y).solver, own, *peers, Ratio(fastest(peers) / own)]


def run(settings: Settings) -> None:
    print_table(
        "Factors: weyl finds the rank, the peers are told it",
        ["case", "solver", "weyl", *TOLD_THE_RANK, "against the fastest"],
        (measure(settings, case) for case in settings.chosen(DENSE)),
    )
