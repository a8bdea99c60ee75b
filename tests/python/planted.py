"""Inputs with known answers, and a way to run code in an interpreter of its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def planted(rows=120, cols=60, rank=3, sigma=0.5, seed=0):
    """A noisy matrix and its signal, whose values run from 8 down to 3 times the noise edge."""
    rng = np.random.default_rng(seed)
    u, v = (np.linalg.qr(rng.standard_normal((side, rank)))[0] for side in (rows, cols))
    signal = (u * np.geomspace(8, 3, rank) * sigma * (rows**0.5 + cols**0.5)) @ v.T
    return signal + sigma * rng.standard_normal((rows, cols)), signal


def noisy(*shape, **options):
    return planted(*shape, **options)[0]


def noisy_stack(count=37, rows=40, cols=20):
    """Matrix i has rank i % 4 and sigma 1 + i."""
    return np.stack([noisy(rows, cols, i % 4, sigma=1.0 + i, seed=i) for i in range(count)])


def assert_close(actual, expected, tolerance=1e-6):
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


def output_of(code):
    """What the code prints. A crash or a hang fails the test, not the test run."""
    start = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    start += "import numpy as np, weyl; from planted import *\n"
    command = [sys.executable, "-c", start + textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
