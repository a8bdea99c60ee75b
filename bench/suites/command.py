"""The command from file to file, its peak memory, and a caller in C"""

import math
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import weyl
from bench import build
from bench.cases import ACCURACY, DENSE, Array, Dense
from bench.harness import Ratio, Settings, best_time, print_table, wait_for_idle_threads
from bench.peers import TOLD_THE_RANK, peer_time, tuned

# A child starts with its parent's peak, so a small process stands in between.
PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
PEER_SCRIPT = """
import pickle, sys, numpy as np
from bench.cases import shrink
call, rank, source, target = pickle.loads(bytes.fromhex(sys.argv[1]))
y = np.load(source, mmap_mode="r")
u, s, vt = call(y, rank)
np.save(target, (u * shrink(s, *y.shape)) @ vt)
"""


def peak_bytes(*command: object) -> int:
    return 1024 * int(build.output_of(sys.executable, "-c", PEAK_KILOBYTES, *command))


def c_time(settings: Settings, case: Dense, y: Array, source: Path) -> float:
    program = build.c_program("caller")
    start = source.stat().st_size - y.nbytes
    wait_for_idle_threads()
    answer = build.output_of(program, source, start, *y.shape, case.dtype, case.order)
    rank, seconds = answer.split()
    if int(rank) == case.rank:
        return float(seconds)
    settings.wrong.append(f"{case.name}: rank {rank} from C")
    return math.nan


def measure(settings: Settings, case: Dense, folder: Path) -> list[Any]:
    y = case.draw()
    source, target = folder / "noisy.npy", folder / "clean.npy"
    np.save(source, y)
    command = [build.NATIVE / "weyl", "denoise", source, "-o", target]

    def fault(_summary: str) -> str:
        result = weyl.denoise(y)
        error = np.linalg.norm(np.load(target) - result.matrix())
        close = error <= ACCURACY[case.dtype] * np.linalg.norm(result.s)
        return case.fault(y, result) if close else "the command and Python differ"

    def script_time() -> float:
        times = [peer_time(settings, peer, case, y) for peer in TOLD_THE_RANK]
        call = tuned(TOLD_THE_RANK[np.nanargmin(times)], case, y)
        job = pickle.dumps((call, case.told_rank, source, target)).hex()
        return best_time(lambda: build.output_of(sys.executable, "-c", PEER_SCRIPT, job))

    own = settings.own(case.name, lambda: build.output_of(*command), fault)
    peak = peak_bytes(*command)
    peer = settings.peer(f"script on {case.name}", script_time)
    memory = f"{peak / 1e6:.0f} MB, {peak / y.nbytes:.2f} of the input"
    return [case.name, c_time(settings, case, y, source), own, peer, Ratio(peer / own), memory]


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "From C, and from one .npy file to another",
            ["case", "C call", "command", "script with the fastest peer", "ratio", "peak memory"],
            (measure(settings, case, Path(folder)) for case in settings.chosen(DENSE[:5])),
        )
