import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from planted import noisy, output_of

import weyl


def test_threads_get_the_results_that_they_would_alone():
    sizes = {"exact": (60, 30), "gram": (400, 200), "lanczos": (400, 300)}
    jobs = [(noisy(*sizes[solver], seed=seed), solver) for seed in range(4) for solver in sizes]

    def estimate(job):
        return weyl.denoise(job[0], solver=job[1]).matrix()

    with ThreadPoolExecutor(4) as pool:
        for job, together in zip(jobs, list(pool.map(estimate, jobs)), strict=True):
            np.testing.assert_array_equal(together, estimate(job))


@pytest.fixture(scope="module")
def long_job():
    """Many seconds of work, were it not cancelled, from little memory."""
    line = np.random.default_rng(0).standard_normal(400_000)
    return np.lib.stride_tricks.sliding_window_view(line, 1500)


class Enough(Exception):
    pass


def test_an_exception_from_progress_cancels(long_job):
    def progress(stage, fraction):
        raise Enough(stage, fraction)

    with pytest.raises(Enough) as raised:
        weyl.denoise(long_job, progress=progress)
    stage, fraction = raised.value.args
    assert stage
    assert fraction is None or 0 <= fraction <= 1


def test_other_threads_run_during_a_call():
    # With no switching on a timer, only a released GIL lets the main thread leave start().
    printed = output_of("""
        import threading
        y = noisy(1500, 800)
        sys.setswitchinterval(1000)
        done = []
        worker = threading.Thread(target=lambda: done.append(weyl.denoise(y, solver="gram")))
        worker.start()
        print(len(done))
        worker.join()
        print(done[0].rank)
    """)
    assert printed.split() == ["0", "3"]


@pytest.mark.parametrize("shape", ["(3_900_000, 4000)", "(200_000, 500, 250)"])
def test_ctrl_c_interrupts(shape):
    # Left alone, each call would take hours or minutes, and pass the time limit.
    printed = output_of(f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        line = np.random.default_rng(0).standard_normal(4_000_000)
        strides = (8, 8) if len({shape}) == 2 else (8, 2000, 8)
        y = np.lib.stride_tricks.as_strided(line, {shape}, strides)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            weyl.denoise(y)
        except KeyboardInterrupt:
            print("interrupted", weyl.denoise(noisy()).rank)
    """)
    assert printed == "interrupted 3"


@pytest.mark.parametrize("forking_thread", ["main", "other"])
def test_fork_after_the_parent_has_used_threads(forking_thread):
    printed = output_of(f"""
        import multiprocessing, threading

        def work(solver):
            return weyl.denoise(noisy(600, 100), solver=solver, threads=2)

        def fork():
            solvers = ["gram", "lanczos", "exact"]
            before = [work(solver).rank for solver in solvers]
            with multiprocessing.get_context("fork").Pool(2) as pool:
                results = pool.map_async(work, solvers).get(60)
            print(*before, *(result.rank for result in results), work("gram").rank)

        work("gram")
        if {forking_thread!r} == "main":
            fork()
        else:
            threading.Thread(target=fork).start()
    """)
    assert printed.split() == ["3"] * 7


def test_a_limit_on_tasks_means_fewer_threads():
    printed = output_of("""
        import os, resource
        y = noisy(2000, 300)
        expected = weyl.denoise(y, threads=1).s
        if os.getuid() == 0:  # The limit does not bind root.
            os.setuid(2**31 - 7)
        tasks = len(os.listdir("/proc/self/task")) + 5
        resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
        for threads in (32, 32, 2, 9, 32):
            assert_close(weyl.denoise(y, threads=threads).s, expected)
        print("done")
    """)
    assert printed == "done"


def test_the_interpreter_may_fork_and_exit_while_another_thread_is_in_a_call():
    printed = output_of("""
        import os, threading
        line = np.random.default_rng(0).standard_normal(4_000_000)
        y = np.lib.stride_tricks.sliding_window_view(line, 4000)
        working = threading.Event()
        options = {"threads": 2, "progress": lambda *_: working.set()}
        threading.Thread(target=weyl.denoise, args=[y], kwargs=options, daemon=True).start()
        working.wait()
        if os.fork() == 0:
            os._exit(weyl.denoise(noisy(600, 100), threads=2).rank)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert printed == "3"


def test_the_extension_needs_no_openmp_runtime():
    listing = subprocess.check_output(["nm", "-Du", weyl._core.__file__], text=True)
    assert "pthread_create" in listing
    assert not re.search(r"\b(GOMP|omp|__kmpc)_", listing)


@pytest.mark.parametrize(
    ("variables", "started"),
    [
        ({"OMP_NUM_THREADS": "1"}, 0),
        ({"OMP_NUM_THREADS": "3,2"}, 2),
        ({"OMP_NUM_THREADS": "5", "OMP_THREAD_LIMIT": "2"}, 1),
    ],
)
def test_openmps_variables_set_the_default(variables, started, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    printed = output_of("""
        import os
        y = noisy(2000, 300)
        before = len(os.listdir("/proc/self/task"))
        weyl.denoise(y), weyl.denoise(y)
        print(len(os.listdir("/proc/self/task")) - before)
    """)
    assert printed == str(started)


def test_large_stacks_for_openmp_do_not_end_the_process(monkeypatch):
    monkeypatch.setenv("OMP_STACKSIZE", "64G")
    printed = output_of("""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30))
        print(weyl.denoise(noisy(600, 300), solver="exact", threads=2).rank)
    """)
    assert printed == "3"


# Whether threads other than the caller's have been given a processor, by the kernel's own counts.
WATCHING = """
        import glob, os, time

        def others():
            paths = set(glob.glob("/proc/self/task/*")) - {f"/proc/self/task/{os.getpid()}"}
            return {path: open(f"{path}/stat").read().split(") ")[1].split() for path in paths}

        def ticks():
            return sum(int(fields[11]) + int(fields[12]) for fields in others().values())

        def all_come_to_sleep():
            for _ in range(600):
                if all(fields[0] == "S" for fields in others().values()):
                    return True
                time.sleep(0.05)
            return False
"""


def test_one_thread_holds_for_the_blas_too_and_its_setting_comes_back():
    printed = output_of(f"""{WATCHING}
        import threadpoolctl
        y = noisy(900, 600)
        settings = threadpoolctl.threadpool_info()
        all_come_to_sleep()
        before = ticks()
        weyl.denoise(y, solver="exact", noise="white", threads=1)
        print(ticks() - before, threadpoolctl.threadpool_info() == settings)
    """)
    assert printed == "0 True"


def test_waiting_threads_sleep_and_no_affinity_is_set():
    printed = output_of(f"""{WATCHING}
        allowed = os.sched_getaffinity(0)
        line = np.random.default_rng(0).standard_normal(400_000)

        def progress(*_):
            tasks = map(int, os.listdir("/proc/self/task"))
            print(all_come_to_sleep(), all(os.sched_getaffinity(t) == allowed for t in tasks))
            raise KeyboardInterrupt

        try:
            y = np.lib.stride_tricks.sliding_window_view(line, 1500)
            weyl.denoise(y, threads=2, progress=progress)
        except KeyboardInterrupt:
            weyl.denoise(noisy(2000, 300), threads=3)
            print(all_come_to_sleep(), os.sched_getaffinity(0) == allowed)
    """)
    assert printed.split() == ["True"] * 4
