"""Running the built command as a user would. WEYL_BUILD names the build folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("WEYL_BUILD", "build")
WEYL = BUILD / "weyl"
DATA = ROOT.parent / "shared" / "data"


def run(*arguments, status=0, **options):
    """Runs any program, and checks its exit status."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(a) for a in arguments], check=False, timeout=120, **options)
    assert done.returncode == status, (done.stdout, done.stderr)
    return done


def weyl(*arguments, **options):
    return run(WEYL, *arguments, **options)


def fields(*arguments, **options):
    """The command's JSON, which must be strict: no NaN or Infinity."""
    return json.loads(weyl(*arguments, "--json", **options).stdout, parse_constant=pytest.fail)


def summary(*arguments, **options):
    """The command's summary on one line, once it is seen to fit a screen."""
    done = weyl(*arguments, **options)
    lines = done.stdout.splitlines()
    assert not done.stderr, done.stderr
    assert len(lines) <= 24, done.stdout
    assert max(map(len, lines)) <= 80, done.stdout
    return " ".join(done.stdout.split())


def refusal(*arguments, status, **options):
    """The one line of a command that fails."""
    done = weyl(*arguments, status=status, **options)
    assert not done.stdout, done.stdout
    assert re.fullmatch(r"weyl: .+\n", done.stderr), done.stderr
    return done.stderr


def peak_bytes(*arguments):
    """From a small parent: a child's peak starts at the size of the process that forked it."""
    script = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    printed = run(sys.executable, "-c", script, WEYL, *arguments, "--quiet").stdout
    return 1024 * int(printed.rsplit(maxsplit=1)[-1])


def command_names():
    listing = weyl("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def real_table(name):
    """A link in the current folder to a published table, which the repository does not hold."""
    if not (DATA / name).exists():
        pytest.skip(f"the real table {name} is not in {DATA}")
    Path(name).symlink_to(DATA / name)
    return name


def planted(rows=120, cols=40, rank=3, sigma=0.5, seed=0):
    """A signal whose singular values are 8 to 3 times the noise edge, and a noisy copy."""
    rng = np.random.default_rng(seed)
    u, v = (np.linalg.qr(rng.standard_normal((side, rank)))[0] for side in (rows, cols))
    signal = (u * np.geomspace(8, 3, rank) * sigma * (rows**0.5 + cols**0.5)) @ v.T
    return signal, signal + sigma * rng.standard_normal((rows, cols))


def save_table(path, matrix, delimiter=","):
    """Writes `matrix` under a header and beside row labels."""
    lines = [["sample", *(f"c{j + 1}" for j in range(matrix.shape[1]))]]
    lines += [[f"s{i + 1}", *map(repr, row)] for i, row in enumerate(matrix.tolist())]
    Path(path).write_text("".join(delimiter.join(line) + "\n" for line in lines))
