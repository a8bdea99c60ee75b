"""The installed tree, moved away from where it was put, and the README's own examples."""

import os
import re
from pathlib import Path

import pytest
from cli_support import BUILD, ROOT, command_names, run, weyl

pytestmark = pytest.mark.optimised

README = (ROOT / "README.md").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_readme_program_builds_through_pkg_config(prefix):
    program = re.search(r"```c\n(.*?)```", README, re.DOTALL)[1]
    assert program == (ROOT / "examples" / "denoise.c").read_text()
    Path("denoise.c").write_text(program)
    library = next(prefix.rglob("libweyl.so")).parent
    paths = {"PKG_CONFIG_PATH": str(library / "pkgconfig"), "LD_LIBRARY_PATH": str(library)}
    command, printed = re.search(r"^(cc denoise\.c .*?) +# (.*)$", README, re.MULTILINE).groups()
    assert run("sh", "-c", command, env=os.environ | paths).stdout == printed + "\n"


def test_examples_build_through_find_package(prefix):
    run("cmake", "-S", ROOT / "examples", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", ".")
    assert run("./denoise").stdout == "rank 1, sigma 0.29\n"
    # The first-order error is 0.29 sqrt(2 (400 + 120) / (400 * 120) + 1 / 400).
    assert re.fullmatch(
        r"rank 2, fit good; error 0.29 before, 0.0[45] after\n", run("./estimate").stdout
    )


def test_header_is_valid_cpp(prefix):
    source = "#include <weyl/weyl.h>"
    run(
        "c++",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        f"-I{prefix}/include",
        "-xc++",
        "-",
        input=source,
    )


def test_only_weyl_symbols_are_exported(prefix):
    listing = run("nm", "-D", "--defined-only", "-j", next(prefix.rglob("libweyl.so"))).stdout
    assert "weyl_denoise" in listing.split()
    assert all(symbol.startswith("weyl_") for symbol in listing.split())


def test_installed_command_runs(prefix):
    assert run(prefix / "bin" / "weyl", "--version").stdout == weyl("--version").stdout


def test_man_page_has_every_option_and_no_warning(prefix):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/weyl.1")
    assert page.stderr == ""
    for name in command_names():
        assert all(o in page.stdout for o in re.findall(r"--[a-z-]+", weyl(name, "-h").stdout))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("den", ["denoise"]),
        ("denoise y.csv --ru", ["--rule"]),
        ("denoise --solver l", ["lanczos"]),
        ("denoise --solver = g", ["gram"]),
        ("denoise y", []),
    ],
)
def test_completion(prefix, typed, offered):
    script = 'source "$0"; COMP_WORDS=(weyl "$@"); COMP_CWORD=$#; _weyl; echo "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/weyl"
    assert run("bash", "-c", script, completion, *typed.split()).stdout.split() == offered


def test_demo_prints_what_the_readme_shows():
    shown = re.search(r"```text\n(.*?)```", README, re.DOTALL)[1]
    printed = run("scripts/demo", cwd=ROOT).stdout
    assert "generated data" in printed
    assert shown in printed
    assert "Wrote     build/demo/example_report.html" in printed
