"""Times weyl beside its peers and prints Markdown tables. A ratio above 1 means weyl is faster."""

import argparse
import ast
import importlib
import os
import platform
import sys
from pathlib import Path

import numpy as np
import scipy

from bench import build
from bench.harness import Settings

SUITES = sorted((Path(__file__).parent / "suites").glob("[a-z]*.py"))


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        f"  {path.stem:12}{ast.get_docstring(ast.parse(path.read_text()))}" for path in SUITES
    )
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog=f"suites:\n{listing}\n\nWEYL_KERNELS=avx2 or baseline selects narrower kernels;\n"
        "avx2 holds the peers' BLAS to its AVX2 kernels too.\n"
        "PYTHON names an interpreter to use in place of .venv's.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="which to run (default: all)")
    add("-x", "--skip", action="append", default=[], metavar="SUITE", help="leave this one out")
    add("-k", "--cases", default="", metavar="REGEX", help="only the cases whose names match")
    add("--alone", action="store_true", help="time weyl only, beside the peers' last times")
    add("--quick", action="store_true", help="time the peers on a tenth of each stack")
    add("--no-build", action="store_true", help="use what was built before")
    add("--build-only", action="store_true", help="build, and time nothing")
    arguments = parser.parse_args()
    known = [path.stem for path in SUITES]
    for name in arguments.suites + arguments.skip:
        if name not in known:
            parser.error(f"there is no suite {name!r}; choose from {', '.join(known)}")
    arguments.suites = [name for name in arguments.suites or known if name not in arguments.skip]
    return arguments


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{next(names, platform.machine())}, {len(os.sched_getaffinity(0))} cores, "
        f"kernels: {os.environ.get('WEYL_KERNELS', 'widest')}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, SciPy {scipy.__version__}."
    )


def main() -> None:
    arguments = parse_arguments()
    if not arguments.no_build:
        build.python_package()
        build.libraries_and_command()
    if arguments.build_only:
        return
    sys.path.insert(0, str(build.PACKAGE))
    settings = Settings(arguments.cases, arguments.alone, arguments.quick)
    print(describe_machine(), "Each time is the best of repeated runs.")
    if settings.alone:
        print("The peers' times are from an earlier run, so the ratios are only a guide.")
    for name in arguments.suites:
        importlib.import_module(f"bench.suites.{name}").run(settings)
    if settings.wrong:
        sys.exit("wrong answers: " + "; ".join(settings.wrong))


if __name__ == "__main__":
    main()
