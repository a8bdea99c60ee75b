"""--report and --plot. tests/python/test_reports.py checks what the figures show."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cli_support import (
    command_names,
    fields,
    planted,
    real_table,
    refusal,
    save_table,
    summary,
    weyl,
)


def text_of(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.usefixtures("noisy")
def test_both_files_are_written_and_named():
    printed = summary("denoise", "y.csv", "--report", "r.html", "--plot", "p.svg")
    assert "Wrote r.html Wrote p.svg" in printed
    assert "y.csv: 120 rows by 40 columns" in text_of("r.html")
    assert "Singular values: rank 3" in text_of("p.svg")


@pytest.mark.usefixtures("noisy")
def test_a_page_on_standard_output_moves_the_summary():
    done = weyl("denoise", "y.csv", "--report", "-")
    weyl("denoise", Path("y.csv").resolve(), "--report", "r.html")
    assert done.stdout == Path("r.html").read_text()  # So it does not name the folder either.
    assert "Rank 3" in done.stderr


def test_names_in_any_bytes_stay_text():
    name = os.fsdecode(b"<b>&\xff\x01.csv")
    save_table(name, planted(cols=9)[1])
    Path(name).write_text(Path(name).read_text().replace("c2", "<b>&").replace("c3", "=SUM(A1)"))
    weyl("denoise", name, "--quiet", "--report", "r.html")
    assert "<b>&\ufffd .csv" in text_of("r.html")
    labels = [text.text for text in ElementTree.parse("r.html").iter("text")]
    assert {"<b>&", "=SUM(A1)"} <= set(labels)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--report", "y.npy"], 2, "must end in .html"),
        (["--plot", "p.png"], 2, "must end in .svg"),
        (["--report", "link.html"], 2, "would replace the input"),
        (["--report", "-", "-o", "-"], 2, "another output"),
        (["--report", "-", "--plot", "-"], 2, "another output"),
        (["--report", "absent/r.html", "-o", "out.csv"], 1, "absent/r.html"),
    ],
)
@pytest.mark.usefixtures("noisy")
def test_a_wrong_name_is_refused_before_anything_is_written(options, status, cause):
    Path("link.html").symlink_to("y.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refusal("denoise", "y.csv", *options, status=status)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["coffee_ftir.csv", "eeg_biosemi64.csv", "iris.csv"])
def test_real_tables(name):
    weyl("denoise", real_table(name), "--report", "r.html")
    assert "Singular values" in text_of("r.html")


ARGUMENTS = {
    "angles": "y.csv y.npy",
    "apply": "m.npz y.csv",
    "bounds": "--rows 50 --cols 20 --sigma 1",
    "cca": "y.csv y.csv --x-columns 2-5 --y-columns 6-9",
    "compare": "y.csv y.npy",
    "simulate": "norm --trials 10",
}


@pytest.mark.usefixtures("noisy")
def test_every_command_has_a_page_and_a_plot():
    weyl("denoise", "y.csv", "--save", "m.npz")
    for name in command_names():
        arguments = ARGUMENTS.get(name, "y.csv").split()
        result = fields(name, *arguments, "--report", "r.html", "--plot", "p.svg")
        page = ElementTree.parse("r.html")
        assert page.find(".//svg/title").text == ElementTree.parse("p.svg").getroot()[0].text
        assert f"<dt>rows</dt><dd>{result['rows']}</dd>" in Path("r.html").read_text()
