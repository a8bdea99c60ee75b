"""Reading and writing files, beside pandas, pyarrow, SciPy and xarray"""

import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
import scipy.io
import xarray

from bench import build
from bench.harness import Ratio, Settings, best_time, print_table
from bench.suites.sparse import noise

RANK = 10
PEER_SCRIPT = f"""
import sys, numpy as np, pandas as pd
table = pd.read_csv(sys.argv[1])
y = table.to_numpy()
v = np.linalg.eigh(y.T @ y)[1][:, -{RANK}:]
pd.DataFrame(y @ v @ v.T, columns=table.columns).to_csv(sys.argv[2], index=False)
"""


def write_table(path: Path, rows: int, cols: int, decimals: int | None) -> Any:
    rng = np.random.default_rng(0)
    y = rng.standard_normal((rows, RANK)) @ rng.standard_normal((RANK, cols))
    y += rng.standard_normal(y.shape)
    y = y if decimals is None else np.round(y, decimals)
    pyarrow.csv.write_csv(pyarrow.table({f"c{j}": y[:, j] for j in range(cols)}), path)
    return y


def reading_time(settings: Settings, path: Path, total: float) -> float:
    found, seconds = map(float, build.output_of(build.NATIVE / "weyl_time_reading", path).split())
    if math.isclose(found, total, rel_tol=1e-9):
        return seconds
    settings.wrong.append(f"{path.name}: the entries add up to {found}, not {total}")
    return math.nan


def row(settings: Settings, name: str, own: float, peer: str, function: Any) -> list[Any]:
    seconds = settings.peer(f"{peer} on {name}", lambda: best_time(function))
    return [name, own, peer, seconds, Ratio(seconds / own)]


def table_rows(settings: Settings, folder: Path, shape: Any, decimals: int | None) -> Iterator[Any]:
    source, target = folder / "noisy.csv", folder / "clean.csv"
    name = f"200 MB CSV, {shape[0]}x{shape[1]}"
    if not (settings.wants(f"read {name}") or settings.wants(f"denoise {name}")):
        return
    total = write_table(source, shape[0], shape[1], decimals).sum()
    if settings.wants(f"read {name}"):
        own = reading_time(settings, source, total)
        yield row(settings, f"read {name}", own, "pyarrow", lambda: pyarrow.csv.read_csv(source))
    if settings.wants(f"denoise {name}"):
        own = settings.own(
            name,
            lambda: build.output_of(
                build.NATIVE / "weyl", "denoise", source, "-o", target, "--json"
            ),
            lambda text: "" if f'"rank": {RANK},' in text else "wrong rank",
        )
        script = [sys.executable, "-c", PEER_SCRIPT, source, target]
        peer = "pandas with NumPy"
        yield row(settings, f"denoise {name}", own, peer, lambda: build.output_of(*script))


def market_matrix(kind: str) -> Any:
    if kind == "dense":
        return np.random.default_rng(0).standard_normal((10_000, 1000))
    y = noise(50_000).tocoo()
    if kind == "counts":
        y.data = np.ceil(y.data**2).astype(int)
    if kind == "shuffled":
        order = np.random.default_rng(0).permutation(y.nnz)
        y = type(y)((y.data[order], (y.row[order], y.col[order])), y.shape)
    return y


def market_rows(settings: Settings, folder: Path, kind: str) -> Iterator[Any]:
    name, path = f"read Matrix Market, 1e7 entries, {kind}", folder / "y.mtx"
    if settings.wants(name):
        y = market_matrix(kind)
        scipy.io.mmwrite(path, y)
        own = reading_time(settings, path, y.sum())
        yield row(settings, name, own, "mmread", lambda: scipy.io.mmread(path))


def netcdf_rows(settings: Settings, folder: Path, kind: str) -> Iterator[Any]:
    name, path = f"read 200 MB NetCDF, {kind}", folder / "y.nc"
    if not settings.wants(name):
        return
    packed = kind == "packed"
    y = np.random.default_rng(0).standard_normal((2000 if packed else 1000, 50_000), np.float32)
    encoding = {"dtype": "i2", "scale_factor": 0.001} if packed else {}
    xarray.DataArray(y, name="y").to_netcdf(
        path,
        format="NETCDF3_64BIT" if kind == "classic" else "NETCDF4",
        encoding={"y": {"_FillValue": -32767, **encoding}},
    )
    own = reading_time(settings, path, xarray.load_dataarray(path).values.sum(dtype=float))
    yield row(settings, name, own, "xarray", lambda: xarray.load_dataarray(path))


def all_rows(settings: Settings, folder: Path) -> Iterator[Any]:
    yield from table_rows(settings, folder, (53_000, 200), None)
    yield from table_rows(settings, folder, (270_000, 100), 4)
    for kind in ("ordered", "counts", "shuffled", "dense"):
        yield from market_rows(settings, folder, kind)
    for kind in ("classic", "version 4", "packed"):
        yield from netcdf_rows(settings, folder, kind)


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Files", ["case", "weyl", "peer", "its time", "ratio"], all_rows(settings, Path(folder))
        )
