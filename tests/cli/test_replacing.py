"""What an output keeps of the file that it replaces, and the command line that names it."""

import fcntl
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import WEYL, weyl

pytestmark = pytest.mark.usefixtures("noisy")
ACCESS = "system.posix_acl_access"
# Linux's form of u::rw-, u:65534:rw-, g::---, m::rw-, o::---.
ENTRIES = [(1, 6, -1), (2, 6, 65534), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
LIST = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ENTRIES)


@pytest.mark.parametrize("name", ["o.csv", "o.nc"])
def test_the_access_list_is_kept_and_none_is_gained(name):
    for file in (name, f"plain-{name}"):
        Path(file).touch(0o640)
    try:
        os.setxattr(name, ACCESS, LIST)
        os.setxattr(".", "system.posix_acl_default", LIST)
    except OSError:
        pytest.skip("this file system has no access control lists")
    for file in (name, f"plain-{name}"):
        weyl("denoise", "y.csv", "-o", file)
    assert os.getxattr(name, ACCESS) == LIST
    assert ACCESS not in os.listxattr(f"plain-{name}")
    assert Path(f"plain-{name}").stat().st_mode & 0o777 == 0o640


def test_a_pipe_that_does_not_block_gets_everything():
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(writing, False)
    with subprocess.Popen([WEYL, "denoise", "y.csv", "-q", "-o", "-"], stdout=writing) as process:
        os.close(writing)
        text = b"".join(iter(lambda: os.read(reading, 64), b""))
    os.close(reading)
    assert (process.returncode, text.count(b"\n")) == (0, 121)


@pytest.mark.parametrize("name", ["x!#:+.npy", "x!#:_+!#:.npy"])
def test_the_documented_form_works_whatever_popt_would_do(name, monkeypatch):
    monkeypatch.setenv("POSIXLY_CORRECT", "1")
    weyl("denoise", "y.npy", "-o", name)
    weyl("denoise", "-o", f"2{name}", name, "--rank", 1)
    assert np.load(f"2{name}").shape == (120, 40)
