"""Incremental builds of what is timed, under build/bench."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "bench"
PACKAGE = WORK / "site"
NATIVE = WORK / "native"


def output_of(*command: object) -> str:
    """Runs a command, and shows what it printed only if it fails."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def python_package() -> None:
    options = ["--no-build-isolation", "--no-deps", "--upgrade", "--target", PACKAGE]
    for setting in (f"build-dir={WORK / 'extension'}", "install.strip=false"):  # For profilers.
        options.append(f"--config-settings={setting}")
    output_of(sys.executable, "-m", "pip", "install", *options, ROOT)


def libraries_and_command() -> None:
    output_of("cmake", "-G", "Ninja", "-S", ROOT, "-B", NATIVE)
    output_of("cmake", "--build", NATIVE, "--target", "all", "weyl_time_reading")


def c_program(name: str) -> Path:
    """Compiles bench/NAME.c against the shared library."""
    program = WORK / name
    library = [f"-I{ROOT / 'include'}", f"-L{NATIVE}", f"-Wl,-rpath,{NATIVE}", "-lweyl"]
    output_of("cc", "-O2", ROOT / "bench" / f"{name}.c", "-o", program, *library)
    return program
