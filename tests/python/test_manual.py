"""Runs the manual's examples on an installed tree, and checks its links and references."""

import contextlib
import inspect
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import PAGES, examples_of, matches
from planted import ROOT

import weyl

DATA = ROOT.parent / "shared" / "data"


def run_shell(code, stdin=""):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", code], input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{stdin or code}\n{done.stderr}"
    return done.stdout


def run_example(page, example, names):
    if example.language == "sh":
        return run_shell(example.code)
    if example.language == "c":
        build = "cc -Wall -Werror -xc - -xnone $(pkg-config --cflags --libs weyl) -lm -o example"
        return run_shell(f"{build} && ./example", example.code)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * example.line + example.code, page, "exec"), names)
    return printed.getvalue()


def sequences():
    for page in PAGES:
        examples = examples_of(page.read_text())
        if plain := [example for example in examples if not example.mark]:
            yield pytest.param(page, plain, id=page.name)
        for example in examples:
            if example.mark:
                yield pytest.param(page, [example], id=f"{page.name}:{example.line}")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = ["cmake", "--install", ROOT / "build", "--prefix", folder]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return folder


@pytest.fixture
def _newcomer(prefix, tmp_path, monkeypatch):
    library = next(prefix.rglob("libweyl.so")).parent
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(library / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(prefix / "share/doc/weyl/examples", "examples")


@pytest.mark.parametrize(("page", "examples"), list(sequences()))
@pytest.mark.usefixtures("_newcomer")
def test_examples(page, examples):
    names = {"__name__": "__main__"}
    for example in examples:
        place = f"{page.name}:{example.line}"
        if example.mark == "not run":
            pytest.skip(f"{place}: {example.detail}")
        if example.mark == "public data":
            for name in example.detail.split():
                if not (DATA / name).exists():
                    pytest.skip(f"{place}: {name} is not in {DATA}")
                Path(Path(name).name).symlink_to(DATA / name)
        if "import scanpy" in example.code:  # It is too large to be a requirement of the tests.
            pytest.importorskip("scanpy")
        printed = run_example(page, example, names)
        if example.output is not None:
            assert matches(example.output, printed), f"{place} printed:\n{printed}"


def test_only_the_dots_in_an_output_are_free():
    assert matches("rank 3\n...\nsolver ....\n", "rank 3\nfit good\nsolver gram.\n")
    assert not matches("rank 3\n...\n", "rank 31\nfit good\n")
    assert not matches("rank 3\n", "rank 3\nfit poor\n")
    assert not matches("sigma 0.5\n", "sigma 015\n")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)


def unnamed(names, *pages):
    code = re.findall(r"```.*?```|`[^`]*`", "".join(p.read_text() for p in pages), re.DOTALL)
    return sorted(set(names) - set(re.findall(r"\w+", " ".join(code))))


def test_c_reference_names_every_function():
    headers = "".join(path.read_text() for path in ROOT.glob("include/weyl/*.h"))
    functions = re.findall(r"^WEYL_API [^(]*\b(weyl_\w+)\(", headers, re.MULTILINE)
    assert unnamed(functions, ROOT / "docs" / "c.md") == []


def test_python_reference_names_every_function_option_and_field():
    public = {name: item for name, item in vars(weyl).items() if name[0] != "_" and callable(item)}
    assert unnamed(public, ROOT / "docs" / "python.md") == []
    for item in public.values():
        names = (
            item.__annotations__ if inspect.isclass(item) else inspect.signature(item).parameters
        )
        assert unnamed([name for name in names if name[0] != "_"], *PAGES) == [], item
