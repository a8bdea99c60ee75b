"""The installed extension, and the ways to install, each of which needs a package index."""

import os
import shutil
import subprocess
import sys

import pytest
from planted import ROOT

from weyl import _core

DENOISE = """
import sys, numpy as np, weyl
rng = np.random.default_rng(0)
y = rng.standard_normal((200, 2)) @ rng.standard_normal((2, 90)) + rng.standard_normal((200, 90))
assert weyl.__file__.startswith(sys.prefix)
print(weyl.denoise(y).rank, weyl.denoise(y, solver="exact").rank)
"""
slow = pytest.mark.skipif(
    not os.environ.get("WEYL_TEST_EVERY_INSTALL"), reason="set WEYL_TEST_EVERY_INSTALL=1 to run it"
)


def run(folder, *command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel_made_from_the_sdist(folder):
    if made := os.environ.get("WEYL_WHEEL"):  # scripts/test has made it in the same way.
        shutil.copy(made, folder)
    else:
        run(folder, sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    [wheel] = folder.glob("weyl-*-cp311-abi3-*.whl")
    return wheel


def sdist(folder):
    run(folder, sys.executable, "-m", "build", "--no-isolation", "--sdist", "-o", folder, ROOT)
    [archive] = folder.glob("weyl-*.tar.gz")
    return archive


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize(
    "source",
    [wheel_made_from_the_sdist, pytest.param(sdist, marks=slow), pytest.param(git_url, marks=slow)],
)
def test_installs_into_a_clean_environment(source, tmp_path):
    python = tmp_path / "environment" / "bin" / "python"
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "environment")
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(tmp_path, *pip, "install", "--no-compile", source(tmp_path))
    assert run(tmp_path, python, "-c", DENOISE).split() == ["2", "2"]


def test_the_extension_exports_only_its_entry_point(tmp_path):
    assert run(tmp_path, "nm", "-D", "--defined-only", "-j", _core.__file__) == "PyInit__core\n"
