"""Bad data, full disks and interrupts: one message, and no output but a whole one."""

import os
import pty
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from cli_support import WEYL, fields, peak_bytes, planted, refusal, save_table, weyl


@pytest.fixture
def fails_cleanly():
    """Runs a denoising that must fail with status 1 and leave the folder as it was."""

    def check(*arguments, **options):
        Path("clean.csv").write_text("earlier work")
        before = set(Path().iterdir())
        message = refusal("denoise", *arguments, "-o", "clean.csv", status=1, **options)
        assert set(Path().iterdir()) == before
        assert Path("clean.csv").read_text() == "earlier work"
        return message

    return check


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def hear_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def bytes_written(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split("wchar:")[1].split()[0])


def test_infinity_is_placed_in_the_file(noisy, fails_cleanly):
    noisy[5, 2] = np.inf
    save_table("y.csv", noisy)
    np.save("y.npy", noisy)
    for arguments, place in [
        (["y.csv"], "line 7, column 4 (c3)"),
        (["y.npy"], "row 6, column 3"),
        (["y.npy", "--transpose"], "row 6, column 3"),
    ]:
        message = fails_cleanly(*arguments)
        assert arguments[0] in message
        assert place in message
        assert message.count("column") == 1
        assert "infinit" in message


@pytest.mark.usefixtures("noisy")
def test_ragged_row_is_named(fails_cleanly):
    lines = Path("y.csv").read_text().splitlines()
    lines[30] = lines[30].rsplit(",", 1)[0]
    Path("y.csv").write_text("\n".join(lines))
    assert "line 31" in fails_cleanly("y.csv")


@pytest.mark.usefixtures("noisy")
def test_absent_empty_and_cut_off_files(fails_cleanly):
    Path("empty.csv").touch()
    os.truncate("y.npy", 5000)
    assert "absent.csv" in fails_cleanly("absent.csv")
    assert "empty" in fails_cleanly("empty.csv").replace("empty.csv", "")
    assert "y.npy" in fails_cleanly("y.npy")


def test_a_name_cannot_steer_the_terminal(fails_cleanly):
    assert "\x1b" not in fails_cleanly("two\nlines\x1b[2J.csv")


@pytest.mark.usefixtures("noisy")
def test_full_disk(fails_cleanly):
    assert "clean.csv" in fails_cleanly("y.csv", preexec_fn=limited(resource.RLIMIT_FSIZE, 4096))
    with Path("/dev/full").open("w") as full:
        assert "standard output" in refusal("denoise", "y.csv", status=1, stdout=full)


def test_unwritable_output_is_refused_before_reading():
    message = refusal("denoise", "absent.csv", "-o", "nowhere/clean.csv", status=1)
    assert "nowhere/clean.csv" in message


def test_progress_shows_on_a_terminal_and_interrupt_ends_it():
    Path("clean.csv").write_text("earlier work")
    screen, terminal = pty.openpty()
    command = [WEYL, "denoise", "-", "-o", "clean.csv"]
    # The input never ends, so the work outlasts the second after which progress shows.
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=hear_interrupts,
    ) as process:
        shown = b""
        while b" s)" not in shown and select.select([screen], [], [], 30)[0]:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
    os.close(screen)
    os.close(terminal)
    assert b"reading" in shown
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("clean.csv", "earlier work")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_while_writing_leaves_no_trace(number):
    np.save("y.npy", planted(20000, 100)[1])
    Path("out").mkdir()
    Path("out/clean.csv.gz").write_text("earlier work")
    command = [WEYL, "denoise", "y.npy", "-o", "out/clean.csv.gz"]
    with subprocess.Popen(command, preexec_fn=hear_interrupts) as process:
        while process.poll() is None and bytes_written(process) == 0:
            time.sleep(0.002)
        process.send_signal(number)
        assert process.wait(30) == -number
    assert [p.read_bytes() for p in Path("out").iterdir()] == [b"earlier work"]


@pytest.mark.optimised
def test_memory_stays_near_the_size_of_the_input():
    def peak(name):
        return peak_bytes("denoise", name, "--threads", 2, "-o", "clean.npy")

    large = planted(20000, 600)[1]
    np.save("small.npy", planted()[1])
    for values, allowed in ((large, 1.6), (np.float32(large), 1.3)):  # Doubles get a float copy.
        np.save("large.npy", values)
        assert peak("large.npy") - peak("small.npy") < allowed * values.nbytes
    for name in ("large.npy", "clean.npy"):
        Path(name).unlink()


@pytest.mark.usefixtures("noisy")
def test_same_input_gives_the_same_bytes():
    assert len({weyl("denoise", "y.csv", "-o", "-").stdout for _ in range(3)}) == 1


@pytest.mark.optimised
@pytest.mark.parametrize("megabytes", [100, 150, 300])
def test_too_little_address_space_gives_an_answer_or_an_error(megabytes):
    limit = limited(resource.RLIMIT_AS, megabytes << 20)
    done = subprocess.run(
        [WEYL, "--version"], capture_output=True, text=True, timeout=60, preexec_fn=limit
    )
    assert done.stdout.startswith("weyl ") if done.returncode == 0 else "ulimit -v" in done.stderr


@pytest.mark.optimised
def test_large_stacks_for_openmp_mean_fewer_threads(monkeypatch):
    monkeypatch.setenv("OMP_STACKSIZE", "64G")
    np.save("y.npy", planted(600, 300)[1])
    limit = limited(resource.RLIMIT_AS, 32 << 30)
    assert fields("denoise", "y.npy", "--solver", "exact", preexec_fn=limit)["rank"] == 3
