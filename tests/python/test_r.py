"""The R package gives Python's numbers, and each opens the other's model files."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import noisy

import weyl

LIBRARY = os.environ.get("WEYL_R_LIBRARY")
pytestmark = pytest.mark.skipif(not LIBRARY, reason="WEYL_R_LIBRARY names no R library with weyl")


def run_r(code, folder):
    command = ["Rscript", "--vanilla", "-e", f"library(weyl); {code}"]
    env = os.environ | {"R_LIBS": LIBRARY, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_job_gives_the_same_model_file_in_both(tmp_path):
    y = pd.DataFrame(noisy(90, 24)).add_prefix("é")
    y.iloc[7, 3] = 80
    gappy = y.mask(np.random.default_rng(0).random(y.shape) < 0.05)
    y.to_csv(tmp_path / "y.csv", index=False)
    gappy.to_csv(tmp_path / "gappy.csv", index=False)
    jobs = {
        "denoise(y, center = TRUE)": weyl.denoise(y, center=True),
        "denoise(gappy)": weyl.denoise(gappy),
        "fill(gappy)": weyl.fill(gappy),
        "covariance(y)": weyl.covariance(y),
        "whiten(y, ridge = 'auto')": weyl.whiten(y, ridge="auto"),
        "cca(y[1:4], y[5:7])": weyl.cca(y.iloc[:, :4], y.iloc[:, 4:7]),
    }
    code = "y <- read.csv('y.csv'); gappy <- read.csv('gappy.csv')"
    for i, (call, model) in enumerate(jobs.items()):
        model.save(tmp_path / f"python{i}.npz")
        code += f"; save_model({call}, 'r{i}.npz')"
        code += f"; save_model(load_model('python{i}.npz'), 'again{i}.npz')"
    run_r(code, tmp_path)
    for i, model in enumerate(jobs.values()):
        expected = np.load(tmp_path / f"python{i}.npz")
        for name, tolerance in (("r", 1e-7), ("again", 0)):
            assert type(weyl.load(tmp_path / f"{name}{i}.npz")) is type(model)
            found = np.load(tmp_path / f"{name}{i}.npz")
            for key in set(expected) - {"row_names"}:
                if key == "loadings":  # Their signs are arbitrary.
                    np.testing.assert_allclose(abs(found[key]), abs(expected[key]), 1e-7, 1e-7)
                elif expected[key].dtype.kind == "f":
                    np.testing.assert_allclose(found[key], expected[key], tolerance, tolerance)
                else:
                    np.testing.assert_array_equal(found[key], expected[key], key)


def test_a_cube_keeps_its_axes_and_empty_lines_through_r(tmp_path):
    cube = noisy(90, 24).reshape(90, 4, 6)
    cube[:, 0, 2] = np.nan
    model = weyl.denoise(cube, sample_axes=0)
    model.save(tmp_path / "m.npz")
    code = "m <- load_model('m.npz'); cat(m$empty_cols); save_model(m, 'm.npz')"
    assert run_r(code, tmp_path) == "3"
    np.testing.assert_array_equal(weyl.load(tmp_path / "m.npz").matrix(), model.matrix())


def test_a_released_model_gives_the_same_numbers(tmp_path):
    path = Path(__file__).parent / "format1" / "denoise.npz"
    printed = run_r(f"cat(sprintf('%.17g', t(fitted(load_model('{path}')))))", tmp_path)
    expected = np.ravel(weyl.load(path).matrix())
    np.testing.assert_allclose(np.array(printed.split(), float), expected, 1e-5, 1e-6)


def test_memory_that_runs_out_is_an_error(tmp_path):
    code = """
        y <- matrix(sin((1:9e6)^2), 3000); invisible(gc())
        line <- grep("VmSize", readLines("/proc/self/status"), value = TRUE)
        size <- as.double(gsub("[^0-9]", "", line))
        system(sprintf('prlimit --pid %d --as=%.0f', Sys.getpid(), 1024 * (size + 30000)))
        cat(tryCatch(denoise(y, solver = 'exact'), weyl_error = conditionMessage))
    """
    (tmp_path / "short.R").write_text(code)
    assert "memory" in run_r("source('short.R')", tmp_path)
