"""Holds the includes of the C code to the order of folders in docs/architecture.md."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest
from planted import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()


def levels_in(heading):
    table = re.search(rf"^\| {heading} \|.*?\n\n", PAGE, re.MULTILINE | re.DOTALL)[0]
    return {
        folder: level
        for level, row in enumerate(table.strip().splitlines())
        for folder in re.findall(r"`(.*?)`", row.split("|")[1])
    }


LEVELS, SUB_LEVELS = levels_in("Folder"), levels_in("Sub-folder")
# ISO C, the compiler's own, the libraries that weyl links, and string functions of POSIX.
REGION = "pragma omp (?!simd).*"  # A hint for a loop needs no runtime.
PORTABLE = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|std[a-z]+|string|immintrin|Python|hdf5|jansson"
    r"|Rinternals|R_ext/\w+"
    r"|lzf|matio|netcdf|netcdf_mem|popt|zip|zlib|iconv|strings|xlocale|weyl/\w+)\.h|\w+"
)
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for top in ("include", "src", "cli", "python", "r")
    for path in sorted((ROOT / top).rglob("*"))
    if path.suffix in (".c", ".h", ".inc", ".cpp")
}


def layer_of(file, levels=LEVELS):
    return next((folder for folder in levels if file.startswith(f"{folder}/")), None)


def names_in(text):
    return re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE)


def included(file, text):
    for name in names_in(text):
        for folder in ((ROOT / file).parent, ROOT / "src", ROOT / "include", ROOT / "cli"):
            if (folder / name).is_file():
                yield (folder / name).resolve().relative_to(ROOT).as_posix()
                break


INCLUDES = [(file, header) for file, text in SOURCES.items() for header in included(file, text)]


def forbidden_layers(file, text):
    own = layer_of(file)
    return [
        used
        for used in map(layer_of, included(file, text))
        if used != own and (LEVELS[used] >= LEVELS[own] or (used == "src/io" and own != "cli"))
    ]


def circle_in(edges):
    graph = defaultdict(set)
    for user, used in edges:
        graph[user] |= {used} - {user}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def between_files(includes):
    """x.c and x.h are one unit."""
    return [tuple(path.rpartition(".")[0] for path in pair) for pair in includes]


def between_folders(includes):
    """Each include as one between the sibling folders that hold its two files, if there are any."""
    for pair in includes:
        user, used = (path.split("/")[:-1] for path in pair)
        for depth in range(1, min(len(user), len(used)) + 1):
            if user[:depth] != used[:depth]:
                yield "/".join(user[:depth]), "/".join(used[:depth])
                break


def test_the_table_lists_exactly_the_folders_with_c_code():
    assert [file for file in SOURCES if layer_of(file) is None] == []
    assert {layer_of(file) for file in SOURCES} == set(LEVELS)


def test_each_folder_includes_only_earlier_ones():
    found = {file: forbidden_layers(file, text) for file, text in SOURCES.items()}
    assert {file: layers for file, layers in found.items() if layers} == {}


def test_the_sub_folders_of_the_command_are_listed_and_include_only_earlier_ones():
    folders = {"/".join(f.split("/")[: 2 + f.startswith("src/")]) for f in SOURCES}
    assert {f for f in folders if re.fullmatch(r"(src/io|cli)/\w+", f)} == set(SUB_LEVELS)
    pairs = {tuple(layer_of(file, SUB_LEVELS) for file in pair) for pair in INCLUDES}
    assert [(a, b) for a, b in pairs if a and b and SUB_LEVELS[b] > SUB_LEVELS[a]] == []


def test_only_src_os_includes_the_systems_headers_or_opens_a_parallel_region():
    found = [
        (file, name)
        for file, text in SOURCES.items()
        for name in re.findall(r"#\s*include\s*<(.*?)>", text) + re.findall(REGION, text)
        if layer_of(file) != "src/os" and not PORTABLE.fullmatch(name)
    ]
    assert found == []


def test_the_library_includes_nothing_that_only_the_command_links():
    users = {file for file, header in INCLUDES if header.startswith("src/os/command/")}
    assert [f for f in users if not f.startswith(("src/os/command/", "src/io/", "cli/"))] == []


def test_the_binding_includes_only_public_headers():
    used = {header for file, header in INCLUDES if file.startswith("python/")}
    assert [h for h in used if not h.startswith(("include/weyl/", "python/binding/"))] == []


def test_a_circle_is_seen():
    includes = [("x/a/p.c", "x/a/p.h"), ("x/a/p.c", "x/b/q.h"), ("x/b/r.c", "x/a/p.h")]
    assert circle_in(between_files(includes)) == []
    assert set(circle_in(between_folders(includes))) == {"x/a", "x/b"}
    assert set(circle_in(between_files([*includes, ("x/b/q.c", "x/a/p.h")]))) == {"x/a/p", "x/b/q"}


@pytest.mark.parametrize(
    ("file", "header", "forbidden"),
    [
        ("src/denoise/new.c", '"operator/operator.h"', []),
        ("src/linalg/new.c", '"denoise/denoise.h"', ["src/denoise"]),
        ("src/linalg/new.c", "<denoise/denoise.h>", ["src/denoise"]),
        ("include/weyl/new.h", '"base/status.h"', ["src/base"]),
        ("python/binding/new.c", '"../../cli/main.c"', ["cli"]),
        ("python/binding/new.c", '"io/table/table.h"', ["src/io"]),
    ],
)
def test_a_wrong_include_is_seen(file, header, forbidden):
    assert forbidden_layers(file, f"#include {header}\n") == forbidden


def test_no_files_include_each_other():
    assert circle_in(between_files(INCLUDES)) == []


def test_no_folders_include_each_other():
    assert circle_in(between_folders(INCLUDES)) == []


def test_only_the_operator_sees_a_storage():
    found = [
        (file, header)
        for file, header in INCLUDES
        if re.match("src/operator/(dense|sparse|stream)/", header)
        and not file.startswith("src/operator/")
    ]
    assert found == []
