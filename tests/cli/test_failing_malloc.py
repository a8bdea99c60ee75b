"""Each allocation of the command fails in turn, also inside the libraries that it calls."""

import os
import subprocess
from pathlib import Path

import pytest
from cli_support import WEYL, planted, run, save_table, weyl

pytestmark = pytest.mark.optimised  # The sanitizers replace malloc themselves.
TRIES = 10**6 if "WEYL_EXHAUSTIVE" in os.environ else 15


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("preload") / "failing_malloc.so"
    source = Path(__file__).with_name("failing_malloc.c")
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", path, source)
    return path


def outcome(line, **variables):
    """The finished command and the files that it left, which are then removed."""
    before = set(Path().iterdir())
    command = [WEYL, *line.split(), "--threads", "1"]
    environment = os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, timeout=60, check=False)
    files = {path: path.read_bytes() for path in set(Path().iterdir()) - before}
    for path in files:
        path.unlink()
    return done, files


@pytest.mark.parametrize(
    "line",
    [
        "denoise y.csv -o out.csv.gz --report out.html",
        "cca y.csv y.csv --x-columns 2-4 --y-columns 5-7 --json",
        "whiten y.csv -o out.npy --save out.npz",
        "apply model.npz y.csv -o out.csv",
    ],
)
def test_the_command_gives_the_whole_result_or_a_message(line, library):
    save_table("y.csv", planted(16, 8, 1)[1])
    weyl("denoise", "y.csv", "--save", "model.npz")
    expected, whole = outcome(line, LD_PRELOAD=str(library))
    assert expected.returncode == 0
    count, refusals = int(expected.stderr), 0
    for index in range(count - 1, -1, -(count // TRIES + 1)):
        done, files = outcome(line, LD_PRELOAD=str(library), FAIL_AT=str(index))
        assert files.items() <= whole.items(), index
        if done.returncode == 0:
            assert (done.stdout, files) == (expected.stdout, whole), index
        else:
            assert done.returncode in (1, 2), index
            assert len(done.stderr.strip().splitlines()) == 1, (index, done.stderr)
            assert b"damaged" not in done.stderr, (index, done.stderr)
            refusals += b"out of memory" in done.stderr
    assert refusals > 0
