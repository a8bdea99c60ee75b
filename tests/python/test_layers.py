"""Holds the includes of the C code to the order of folders in docs/architecture.md."""

import re

import pytest
from planted import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
TABLE = re.search(r"^\| Folder \|.*?\n\n", PAGE, re.MULTILINE | re.DOTALL)[0]
LEVELS = {
    folder: level
    for level, row in enumerate(TABLE.strip().splitlines())
    for folder in re.findall(r"`(.*?)`", row.split("|")[1])
}
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for top in ("include", "src", "cli", "python")
    for path in sorted((ROOT / top).rglob("*"))
    if path.suffix in (".c", ".h", ".inc", ".cpp")
}


def layer_of(file):
    return next((folder for folder in LEVELS if file.startswith(f"{folder}/")), None)


def included_layers(file, text):
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE):
        for folder in ((ROOT / file).parent, ROOT / "src", ROOT / "include"):
            if (folder / name).is_file():
                yield layer_of((folder / name).resolve().relative_to(ROOT).as_posix())
                break


def forbidden_layers(file, text):
    own = layer_of(file)
    return [
        used
        for used in included_layers(file, text)
        if used != own and (LEVELS[used] >= LEVELS[own] or (used == "src/io" and own != "cli"))
    ]


def test_the_table_lists_exactly_the_folders_with_c_code():
    assert [file for file in SOURCES if layer_of(file) is None] == []
    assert {layer_of(file) for file in SOURCES} == set(LEVELS)


def test_each_folder_includes_only_earlier_ones():
    found = {file: forbidden_layers(file, text) for file, text in SOURCES.items()}
    assert {file: layers for file, layers in found.items() if layers} == {}


@pytest.mark.parametrize(
    ("file", "header", "forbidden"),
    [
        ("src/denoise/new.c", '"operator/operator.h"', []),
        ("src/linalg/new.c", '"denoise/fit/candidate.h"', ["src/denoise"]),
        ("src/linalg/new.c", "<denoise/trial.h>", ["src/denoise"]),
        ("include/weyl/new.h", '"base/status.h"', ["src/base"]),
        ("python/binding/new.c", '"../../cli/json.h"', ["cli"]),
        ("python/binding/new.c", '"io/table.h"', ["src/io"]),
    ],
)
def test_a_wrong_include_is_seen(file, header, forbidden):
    assert forbidden_layers(file, f"#include {header}\n") == forbidden
