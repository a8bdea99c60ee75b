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
