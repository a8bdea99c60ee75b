"""Help, and wrong usage: exit status 2 with one message that names the remedy."""

import os
import re
from pathlib import Path

import pytest
from cli_support import ROOT, command_names, refusal, weyl


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("y.csv", "weyl denoise FILE"),
        ("denoise", "FILE is missing"),
        ("denoise y.csv clean.csv", "'clean.csv' is one argument too many"),
        ("denoise y.csv --rnak 3", "--rnak"),
        ("denoise y.csv --rank", "--rank"),
        ("denoise y.csv --rank 2.5", "whole number"),
        ("denoise y.csv --rank -1", "0 or more"),
        ("denoise y.csv --rank 41", "40"),
        ("denoise y.csv --rank 2 --rank 3", "both '2' and '3'"),
        ("denoise y.csv --sigma nan", "finite"),
        ("denoise y.csv --sigma -1", "0 or more"),
        ("denoise y.csv --delta 1", "below 1"),
        ("denoise y.csv --threads 0", "from 1 to"),
        ("denoise y.csv --rule best", "shrink, svt, hard"),
        ("denoise y.csv --center=no", "--center"),
        ("denoise y.csv --columns=", "--columns"),
        ("denoise y.csv --columns weight", "weight"),
        ("denoise y.csv -o clean.xlsx", ".csv"),
        ("denoise y.npy --delimiter tab", "--delimiter"),
    ],
)
@pytest.mark.usefixtures("noisy")
def test_wrong_usage(arguments, named):
    assert named in refusal(*arguments.split(), status=2)


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.usefixtures("noisy")
def test_input_is_never_replaced(link):
    before = Path("y.csv").read_bytes()
    if link:
        link("y.csv", "other.csv")
    output = "other.csv" if link else "./y.csv"
    assert "replace the input" in refusal("denoise", "y.csv", "-o", output, status=2)
    assert Path("y.csv").read_bytes() == before


def test_no_arguments_lists_the_commands():
    assert weyl(status=2).stderr == weyl("--help").stdout
    assert "denoise" in command_names()


def test_version_is_the_one_in_the_changelog():
    version = re.fullmatch(r"weyl (\d+\.\d+\.\d+)\n", weyl("--version").stdout)[1]
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_every_option_is_in_the_manual():
    manual = (ROOT / "docs" / "command.md").read_text()
    for name in command_names():
        text = weyl(name, "--help").stdout
        assert text == weyl("help", name).stdout
        assert max(map(len, text.splitlines())) <= 80
        assert f"weyl {name}" in manual
        for option in re.findall(r"--[a-z-]+", text):
            assert re.search(rf"`(-\w, )?{option}[ `]", manual), option
