"""The installed tree, moved away from where it was put, the Debian package, and the demo."""

import gzip
import re
import shutil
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


def test_static_library_links_through_pkg_config(prefix):
    """The manual's examples link the shared one."""
    folder = next(prefix.rglob("weyl.pc")).parent
    flags = run("pkg-config", f"--with-path={folder}", "--static", "--cflags", "--libs", "weyl")
    flags = ["-l:libweyl.a" if flag == "-lweyl" else flag for flag in flags.stdout.split()]
    run("cc", ROOT / "examples" / "denoise.c", *flags)
    assert run("./a.out").stdout == "rank 1, sigma 0.29\n"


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


def test_shared_library_exports_exactly_what_the_headers_declare(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/weyl/*.h"))
    declared = set(re.findall(r"^WEYL_API [^(]*\b(weyl_\w+)\(", headers, re.MULTILINE))
    listing = run("nm", "-D", "--defined-only", "-j", next(prefix.rglob("libweyl.so"))).stdout
    assert "weyl_denoise" in declared
    assert set(listing.split()) == declared


def test_static_library_defines_only_weyl_symbols(prefix):
    listing = run("nm", "-gA", "--defined-only", next(prefix.rglob("libweyl.a"))).stdout
    symbols = [line.split()[-1] for line in listing.splitlines()]
    assert "weyl_denoise" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("weyl_")] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="it needs Debian's dpkg-dev")
def test_debian_package():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    [package] = Path().glob("weyl_*.deb")
    run("dpkg-deb", "--raw-extract", package, "root")

    def packages(field):
        return run("dpkg-deb", "--field", package, field).stdout

    for name in ["libc6", "libjansson", "libopenblas0-openmp", "libpopt", "libzip"]:
        assert name in packages("Depends")
    assert re.fullmatch(
        r"libhdf5\S+, liblzf\d+, libmatio\d+, libnetcdf\d+\n", packages("Recommends")
    )
    assert Path("root/DEBIAN/triggers").read_text() == "activate-noawait ldconfig\n"
    share = Path("root/usr/share")
    assert (share / "doc/weyl/copyright").read_text() == (ROOT / "LICENSE").read_text()
    assert gzip.decompress((share / "man/man1/weyl.1.gz").read_bytes()).startswith(b".TH")
    assert (share / "bash-completion/completions/weyl").is_file()
    assert run("root/usr/bin/weyl", "--version").stdout == weyl("--version").stdout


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


def test_readme_shows_the_example_program():
    assert (ROOT / "examples" / "denoise.c").read_text() in README


def test_demo_prints_what_the_readme_shows():
    shown = re.search(r"```text\n(.*?)```", README, re.DOTALL)[1]
    printed = run("scripts/demo", cwd=ROOT).stdout
    assert "generated data" in printed
    assert shown in printed
    assert "Wrote     build/demo/example_report.html" in printed
