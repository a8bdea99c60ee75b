"""The command and the package read each other's model files."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from correlated import near
from planted import ROOT, noisy

import weyl

COMMAND = ROOT / "build" / "weyl"
pytestmark = pytest.mark.skipif(not COMMAND.exists(), reason="the command is not built")


def command(*arguments):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("kind", ["denoise", "whiten", "cca"])
def test_each_applies_the_others_model(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(noisy()).add_prefix("µ", axis=1).add_prefix("r", axis=0)
    tables = {"x.csv": frame.iloc[:, :40], "y.csv": frame.iloc[:, 40:]}
    for name, table in tables.items():
        table.to_csv(name)
    names = list(tables)[: 2 if kind == "cca" else 1]
    own = getattr(weyl, kind)(*(tables[name] for name in names))
    new = frame[frame.columns[::-1]] * 2
    expected = own.transform(new)

    command(kind, *names, "--save", "theirs.npz")
    own.save("ours.npz")
    assert sorted(np.load("theirs.npz")) == sorted(np.load("ours.npz"))
    near(weyl.load("theirs.npz").transform(new), expected, 1e-5)
    new.to_csv("new.csv")
    command("apply", "ours.npz", "new.csv", "-o", "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", index_col=0), expected, atol=1e-10)


def test_a_saved_stack_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("stack.npy", noisy().reshape(2, 60, 60).astype(np.float32))
    command("denoise", "stack.npy", "-o", "clean.npy", "--save", "m.npz")
    near(weyl.load("m.npz").matrix(), np.load("clean.npy"), 1e-4)
