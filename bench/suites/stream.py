"""Files of 4 GB under --memory 256M, beside the same runs in memory (needs 20 GB of disk)"""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np

from bench import build
from bench.cases import Array
from bench.harness import Ratio, Settings, print_table

LIMIT = "256M"
BLOCK_ENTRIES = 1 << 22
# A child starts with its parent's peak, so a small process stands in between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Data:
    """A signal of 8 to 3 times the noise edge. The file's extension picks the format."""

    rows: int
    cols: int
    rank: int
    dtype: str = "float64"
    order: str = "C"
    noise: str = "white"
    extension: str = "npy"

    @property
    def name(self) -> str:
        kinds = (self.dtype, self.order, self.noise, self.extension)
        unusual = [kind for kind in kinds if kind not in ("float64", "C", "white", "npy")]
        return " ".join([f"{self.rows}x{self.cols} rank {self.rank}", *unusual])

    def blocks(self, lines: int, length: int) -> Iterator[Array]:
        rng = np.random.default_rng(0)
        edge = (lines**0.5 + length**0.5) / (lines * length) ** 0.5
        weights = edge * np.geomspace(8, 3, self.rank)[:, None]
        components = (weights * rng.standard_normal((self.rank, length))).astype("f4")
        spread = 0.4 * (self.noise == "unequal")
        levels = rng.lognormal(0, spread, length).astype("f4")
        height = max(1, BLOCK_ENTRIES // length)
        for first in range(0, lines, height):
            count = min(height, lines - first)
            block = rng.standard_normal((count, length), dtype="f4")
            block *= levels * rng.lognormal(0, spread, (count, 1)).astype("f4")
            block += rng.standard_normal((count, self.rank), dtype="f4") @ components
            yield block.astype(self.dtype)

    def saved_in(self, folder: Path) -> Path:
        path = folder / f"{self.name.replace(' ', '-')}.{self.extension}"
        if not path.exists():
            {"npy": self.save_npy, "h5": self.save_hdf5, "csv": self.save_csv}[self.extension](path)
        return path

    def save_npy(self, path: Path) -> None:
        shape, fortran = (self.rows, self.cols), self.order == "F"
        header = {"descr": np.dtype(self.dtype).str, "fortran_order": fortran, "shape": shape}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for block in self.blocks(*(shape[::-1] if fortran else shape)):
                file.write(block.data)

    def save_hdf5(self, path: Path) -> None:
        with h5py.File(path, "w") as file:
            array = file.create_dataset("y", (self.rows, self.cols), self.dtype, chunks=(128, 1000))
            for i, block in enumerate(self.blocks(self.rows, self.cols)):
                first = i * (BLOCK_ENTRIES // self.cols)
                array[first : first + len(block)] = block

    def save_csv(self, path: Path) -> None:
        """Entries such as -07.125, built as bytes: numpy.savetxt would take minutes."""
        with path.open("wb") as file:
            for block in self.blocks(self.rows, self.cols):
                text = np.tile(np.frombuffer(b"+00.000,", np.uint8), (*block.shape, 1))
                text[..., 0] += np.uint8(ord("-") - ord("+")) * (block < 0)
                digits = np.rint(1000 * abs(block)).astype(np.uint32)
                for place in (6, 5, 4, 2, 1):
                    digits, digit = np.divmod(digits, np.uint32(10))
                    text[..., place] += digit.astype(np.uint8)
                text[:, -1, -1] = ord("\n")
                file.write(text.data)


TALL = Data(500_000, 1000, 20)
NARROW = Data(500_000, 100, 5)


@dataclass(frozen=True)
class Job:
    data: Data
    command: str = "denoise"
    writes: bool = False

    @property
    def name(self) -> str:
        return f"{self.command} {self.data.name}{' -o' * self.writes}"


JOBS = [
    Job(Data(50_000, 1000, 20)),
    Job(TALL),
    Job(TALL, writes=True),
    Job(TALL, "apply", writes=True),
    Job(TALL, "whiten"),
    Job(TALL, "cca", writes=True),
    Job(Data(500_000, 1000, 50)),
    Job(Data(500_000, 1000, 20, noise="unequal")),
    Job(Data(1_000_000, 1000, 20, dtype="float32")),
    Job(Data(5_000_000, 100, 10)),
    Job(Data(5_000_000, 100, 10), writes=True),
    Job(Data(5_000_000, 100, 10), "whiten", writes=True),
    Job(Data(5_000_000, 100, 10, noise="unequal")),
    Job(Data(25_000, 20_000, 20)),
    Job(Data(500_000, 1000, 20, order="F")),
    Job(Data(1000, 500_000, 20)),
    Job(Data(1000, 500_000, 20), writes=True),
    Job(Data(500_000, 1000, 20, extension="h5")),
    Job(Data(500_000, 1000, 20, extension="csv")),
]


def arguments_of(job: Job, folder: Path) -> list[object]:
    source = job.data.saved_in(folder)
    operands = [source, NARROW.saved_in(folder)] if job.command == "cca" else [source]
    if job.command == "apply":
        operands.insert(0, folder / "model.npz")
        build.output_of(build.NATIVE / "weyl", "denoise", source, "--save", operands[0])
    return [job.command, *operands, "--json", *(["-o", folder / "out.npy"] * job.writes)]


def timed(job: Job, folder: Path, *arguments: object) -> tuple[float, int, dict[str, Any]]:
    """Seconds, peak resident bytes and the result, with the input in the file cache."""
    (folder / "out.npy").unlink(missing_ok=True)
    with job.data.saved_in(folder).open("rb", buffering=0) as file:
        room = bytearray(1 << 20)
        while file.readinto(room):
            pass
    printed = build.output_of(sys.executable, "-c", MEASURE, build.NATIVE / "weyl", *arguments)
    result, seconds, kilobytes = printed.rsplit(maxsplit=2)
    return float(seconds), 1024 * int(kilobytes), json.loads(result)


def measure(settings: Settings, job: Job, folder: Path) -> list[Any]:
    arguments = arguments_of(job, folder)
    rounds = [
        [timed(job, folder, *arguments, "--memory", memory) for memory in ("1T", LIMIT)]
        for _ in range(1 if settings.quick else 2)
    ]
    whole, blocks = (min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True))
    if job.command == "denoise" and not whole[2]["rank"] == blocks[2]["rank"] == job.data.rank:
        settings.wrong.append(f"{job.name}: ranks {whole[2]['rank']} and {blocks[2]['rank']}")
    peak = max(runs[1][1] for runs in rounds)
    passes = blocks[2].get("passes", "-")
    return [
        job.name,
        whole[0],
        blocks[0],
        Ratio(blocks[0] / whole[0]),
        passes,
        f"{peak / 1e6:.0f} MB",
    ]


def measure_all(settings: Settings) -> Iterator[list[Any]]:
    jobs = settings.chosen(JOBS)
    for data in dict.fromkeys(job.data for job in jobs):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            yield from (measure(settings, job, Path(folder)) for job in jobs if job.data == data)


def run(settings: Settings) -> None:
    print_table(
        f"The command with --memory {LIMIT}",
        ["job", "in memory", "in blocks", "times as long", "passes", "peak memory"],
        measure_all(settings),
    )
