"""Running the C library's passes as Dask tasks: one for each chunk, then a tree that merges."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain
from threading import Lock
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph

from weyl import _core
from weyl._arrays import Array, as_reals, realigned
from weyl._dask.arrays import bytes_in, in_rows
from weyl._run import run_options

FAN_IN = 8
LARGE_GRAPH_BYTES = 5_000_000  # Half of what Dask warns about.
COPY_BYTES = 1 << 30
CLUSTER_SHARE = 0.5  # An array that takes less of the workers' memory is held there between passes.

_CONFIG_LOCK = Lock()  # Dask has one configuration for all threads.

Reply = tuple[list[Array], Array]  # The per-row values of each chunk, and the merged sums.
Place = tuple[int, int, int, int]  # The first row and column, and the numbers of them.


@dataclass(frozen=True)
class Request:
    """What all chunks share of a pass."""

    head: tuple[Any, ...]
    inputs: tuple[Array, ...]
    threads: int


def _reply(own: tuple[Array, ...], first: int, shape: Any, request: Request, chunk: Any) -> Reply:
    block = as_reals(chunk)
    if block.shape != shape:
        raise ValueError(f"a chunk has shape {block.shape}, but its array declares {shape}")
    run = run_options(request.threads)
    per_row, reduced = _core.reply(request.head, realigned(request.inputs + own), block, first, run)
    return [per_row], reduced


def _merge(own: tuple[Array, ...], request: Request, *replies: Reply) -> Reply:
    reduced = replies[0][1].copy()
    inputs, run = realigned(request.inputs + own), run_options(request.threads)
    for _, later in replies[1:]:
        _core.merge(request.head, inputs, reduced, realigned(later), run)
    return [part for per_row, _ in replies for part in per_row], reduced


def _cut(slices: list[tuple[slice, slice]], chunk: Any) -> list[Array]:
    block = as_reals(chunk)
    return [block[part].copy() for part in slices]


def _per_row_of(reply: Reply) -> list[Array]:
    return reply[0]


def _reduced_only(reply: Reply) -> Reply:
    return [], reply[1]


def may_gather(array: Any) -> bool:
    return bytes_in(array) <= COPY_BYTES


def _fits_on_cluster(array: Any) -> bool:
    client: Any = getattr(get_scheduler(collections=[array]), "__self__", None)
    if not hasattr(client, "scheduler_info"):
        return False
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    room = sum(worker["memory_limit"] or 0 for worker in workers)
    return bool(bytes_in(array) <= CLUSTER_SHARE * room)


def _fused(array: Any) -> Any:
    """Optimising drops the keys of chunks that are futures, and tasks can then not name them."""
    if hasattr(array, "expr"):  # Under array.query-planning, where dask.optimize fails.
        return array.optimize()
    fused = dask.optimize(array)[0]
    return fused if all(key in fused.dask for (key,) in array.__dask_keys__()) else array


@contextmanager
def _allowing_large_graphs() -> Iterator[None]:
    """Dask would advise scattering the rows' scales, but scattered data dies with its worker."""
    threshold = {"distributed.admin.large-graph-warning-threshold": 1 << 60}
    with _CONFIG_LOCK, dask.config.set(threshold):
        yield


class Workers:
    """A matrix as the C library's stream sees it: in chunks along its longer side."""

    def __init__(self, matrix: Any, threads: int | None) -> None:
        self.shape = matrix.shape
        self.tall = in_rows(matrix.T if matrix.shape[0] < matrix.shape[1] else matrix)
        self._held = _fits_on_cluster(self.tall)
        self._array = self.tall.persist() if self._held else _fused(self.tall)
        self._starts = [0, *accumulate(self.tall.chunks[0])]
        self._threads = threads or 1  # Dask runs a task on each of its own threads.

    def described(self) -> tuple[Any, ...]:
        """What the extension's functions take."""
        single = self._array.dtype == np.float32
        speed = math.inf if self._held else 0.0
        blocks = self._array.numblocks[0]
        return *self.shape, single, blocks, speed, COPY_BYTES, self._run, self._gather

    def _chunk(self, index: int) -> tuple[str, int, int]:
        return self._array.name, index, 0

    def _compute(self, name: str, tasks: dict[Any, Any], keys: list[Any]) -> Any:
        graph = HighLevelGraph.from_collections(name, tasks, dependencies=[self._array])
        return get_scheduler(collections=[self._array])(graph.cull(set(keys)), keys)

    def _run(
        self, head: tuple[Any, ...], inputs: tuple[Array, ...], shared: int
    ) -> tuple[Array, Array]:
        """The inputs after the first `shared` have a column for each row."""
        name = f"weyl-{uuid4().hex}"
        request = Request(head, inputs[:shared], self._threads)
        request_key = name, "request"
        tasks: dict[Any, Any] = {request_key: request}

        def add(function: Callable[..., Any], *keys: Any) -> Any:
            key = name, len(tasks)
            tasks[key] = function, *keys
            return key

        keys = []
        for index, height in enumerate(self._array.chunks[0]):
            first = self._starts[index]
            own = tuple(array[:, first : first + height].copy() for array in inputs[shared:])
            shape = height, self._array.shape[1]
            keys.append(add(partial(_reply, own, first, shape), request_key, self._chunk(index)))
        merge = partial(_merge, tuple(array[:, :0].copy() for array in inputs[shared:]))
        early: list[Any] = []
        while len(keys) > FAN_IN:
            keys = [
                add(merge, request_key, *keys[i : i + FAN_IN]) for i in range(0, len(keys), FAN_IN)
            ]
            if (
                len(keys) > FAN_IN and not early
            ):  # No worker should come to hold all per-row values.
                early = [add(_per_row_of, key) for key in keys]
                keys = [add(_reduced_only, key) for key in keys]
        large = sum(array.nbytes for array in inputs) > LARGE_GRAPH_BYTES
        with _allowing_large_graphs() if large else nullcontext():
            replies = self._compute(name, tasks, early + keys)
        per_row, reduced = merge(request, *replies[len(early) :])
        return np.hstack([*chain(*replies[: len(early)]), *per_row]), reduced

    def _slices(self, place: Place) -> Iterator[tuple[int, tuple[slice, slice]]]:
        """The chunks that a piece lies in, and its part of each."""
        row, col, rows, cols = place
        first, last = (bisect_right(self._starts, at) - 1 for at in (row, row + rows - 1))
        for index in range(first, last + 1):
            start = self._starts[index]
            yield index, (slice(max(row - start, 0), row + rows - start), slice(col, col + cols))

    def _gather(self, places: list[Place]) -> list[Array]:
        name = f"weyl-{uuid4().hex}"
        pieces = [list(self._slices(place)) for place in places]
        wanted = defaultdict(list)
        for piece in pieces:
            for index, part in piece:
                wanted[index].append(part)
        tasks = {(name, i): (partial(_cut, parts), self._chunk(i)) for i, parts in wanted.items()}
        cut = dict(zip(wanted, map(iter, self._compute(name, tasks, list(tasks))), strict=True))
        return [np.vstack([next(cut[index]) for index, _ in piece]) for piece in pieces]
