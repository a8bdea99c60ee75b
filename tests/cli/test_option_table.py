"""Each option of each command, on each kind of file, changes something or is refused by name."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from cli_support import WEYL, command_names, fields, planted, refusal, save_table, summary, weyl

OPERANDS = {
    "denoise": "a{}",
    "spectrum": "a{}",
    "fill": "a{} --output applied.npy",
    "whiten": "a{}",
    "covariance": "a{} --output applied.npy",
    "compare": "a{0} b{0}",
    "angles": "a{0} b{0}",
    "cca": "a{0} b{0}",
    "apply": "model.npz a{} --output applied.npy",
    "bounds": "--rows 9 --cols 8 --sigma 1",
    "simulate": "coverage --trials 2",
}
KINDS = [".csv", "32.npy --memory=1K", "-stack.npy", "-sparse.npz"]  # Only denoise keeps it sparse.
# A value that the default would not come to. Options that are not here are flags.
VALUES = {
    "output": "out.npy",
    "save": "out.npz",
    "report": "out.html",
    "plot": "out.svg",
    "loadings": "out.loadings.npy",
    "denoise scores": "out.scores.npy",
    "rates": "out.rates.npy",
    "embedding": "out.embedding.npy",
    "outliers": "out.outliers.csv",
    "errors": "out.errors.npy",
    "color": "year",
    "rule": "hard",
    "noise": "unequal",
    "ordered": "both",
    "solver": "exact",
    "sigma": 0.55,
    "rank": 2,
    "max_rank": 5,
    "delta": 0.2,
    "row_cov": "rows.npy",
    "col_cov": "cols.npy",
    "method": "pca",
    "ridge": 0.5,
    "divisor": 1,
    "side": "y",
    "components": 1,
    "permutations": 9,
    "confounds": "rows.npy",
    "folds": 3,
    "shuffle": "shift",
    "groups": 2,
    "samples": 50,
    "form": "precision",
    "bootstrap": 3,
    "rows": 20,
    "cols": 10,
    "trials": 3,
    "dist": "uniform",
    "sample_axes": 2,
    "missing": 7,
    "header": "no",
    "labels": "no",
    "delimiter": "tab",
    "decimal": "comma",
    "encoding": "utf-16le",
    **{f"{table}columns": "3-6" for table in ("", "x_", "y_", "confound_")},
    **{f"{table}name": "absent" for table in ("", "x_", "y_", "confound_")},
}
# A wrong way to read a file shows as a fault of the data.
MISREAD = {
    "encoding": "no rows of data",
    "transpose": "the model needs",
    "sample-axes": "the model needs",
}
HOW_IT_RUNS = {"help", "version", "json", "quiet", "threads", "memory", "seed", "device"}


@pytest.fixture
def _files():
    for seed, name in enumerate("ab"):
        y = planted(40, 12, seed=seed)[1]
        header = ",".join(["year", *(f"c{j}" for j in range(12))])
        np.savetxt(f"{name}.csv", np.c_[1990:2030, y], "%g", ",", header=header, comments="")
        np.save(f"{name}32.npy", np.float32(y))
        scipy.sparse.save_npz(f"{name}-sparse.npz", scipy.sparse.csr_array(y))
        np.save(f"{name}-stack.npy", [y, 2 * y])
    np.save("rows.npy", np.linspace(1, 2, 40))
    np.save("cols.npy", np.linspace(1, 2, 12))
    weyl("denoise", "a.csv", "--save", "model.npz")


def outcome(words):
    """The message of a refusal, or the fields and the files that were written."""
    command = [WEYL, *map(str, words), "--json", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 2), words
    written = {path: path.read_bytes() for path in [*Path().glob("out.*"), *Path().glob("app*")]}
    for path in written:
        path.unlink()
    if done.returncode:
        return done.stderr
    found = json.loads(done.stdout)
    (found.get("bounds") or {}).pop("delta", None)
    return found, written


@pytest.mark.optimised
@pytest.mark.usefixtures("_files")
def test_no_option_is_ignored():
    for command in command_names():
        listed = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", weyl(command, "--help").stdout, re.M)
        kinds = KINDS if command == "denoise" else KINDS[:-1]
        for operands in {OPERANDS[command].format(kind) for kind in kinds}:
            words = [command, *operands.split()]
            plain = outcome(words)
            if isinstance(plain, str):
                assert "stack" in operands, plain
                assert "needs one 2-D matrix" in plain
                continue
            for option in set(listed) - HOW_IT_RUNS:
                flag, value = f"--{option}", VALUES.get(option.replace("-", "_"))
                value = VALUES.get(f"{command} {option}", value)
                at = words.index(flag) if flag in words else len(words)
                result = outcome([*words[:at], flag, *([value] if value else []), *words[at + 2 :]])
                assert result != plain, (words, flag)
                if isinstance(result, str):
                    assert "missing argument" not in result, f"add {option} to VALUES"
                    named = option in result.replace("_", "-")
                    assert named or re.search(MISREAD.get(option, "^$"), result), (words, flag)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("cca a.csv b.csv --columns 2-4 --x-columns 2 --y-columns 3", "--columns"),
        ("cca m.npz b.csv --name m --x-name m", "--name"),
        ("apply pairs.npz a32.npy --confounds rows.npy --header yes", "--header"),
    ],
)
@pytest.mark.usefixtures("_files")
def test_an_option_that_others_leave_idle_is_refused(arguments, named):
    np.savez("m.npz", m=np.load("a32.npy"))
    weyl(
        "cca",
        "m.npz",
        "b.csv",
        "--name=m",
        "--header=yes",
        "--confounds=rows.npy",
        "--save=pairs.npz",
    )
    assert named in refusal(*arguments.split(), status=2)


@pytest.mark.parametrize("command", ["denoise y.npy", "whiten y.npy", "cca y.npy y.csv"])
@pytest.mark.usefixtures("noisy")
def test_only_the_cpu_is_a_device(command):
    words = command.split()
    assert fields(*words, "--device", "cpu") == fields(*words)
    assert "no CUDA back end" in refusal(*words, "--device", "cuda", "-o", "out.npy", status=1)
    assert not Path("out.npy").exists()


def test_the_seed_decides_only_what_the_data_leaves_open(noisy):
    np.save("a.npy", np.diag([1.0, 0, 0, 0, 0, 0, 0, 0])[:, :6])
    first, second = (fields("compare", "a.npy", "a.npy", "--rank=4", f"--seed={n}") for n in (1, 2))
    assert first != second
    values = fields("spectrum", "y.npy", "--seed=1")["values"]
    np.testing.assert_allclose(values, np.linalg.svd(noisy, compute_uv=False))


def test_a_simulation_names_what_its_claim_does_not_take():
    text = summary("simulate", "semicircle", "--rows=9", "--cols=5", "--rank=2", "--trials=2")
    assert "cols counts only where rows is not given" in text
    assert "takes no rank" in text


@pytest.mark.parametrize("shape", ["row", "column", "square"])
def test_a_covariance_is_matched_by_name(noisy, shape):
    save_table("y.csv", noisy[:, :12])
    levels = np.geomspace(1, 9, 12)
    np.save("levels.npy", levels[2:])
    names = [f"c{j}" for j in range(12, 0, -1)]
    table = {
        "row": [names, levels[::-1]],
        "column": [["name", "variance"], *zip(names, levels[::-1], strict=True)],
        "square": [names, *np.diag(levels[::-1])],
    }[shape]
    text = "".join(",".join(map(str, line)) + "\n" for line in table)
    Path("cov.csv").write_text(text)
    command = ["denoise", "y.csv", "--columns", "c3:c12", "--col-cov"]
    by_name, by_position = (fields(*command, file)["s"] for file in ("cov.csv", "levels.npy"))
    np.testing.assert_allclose(by_name, by_position)
    Path("cov.csv").write_text(text.replace("c7", "seven"))
    assert "'c7' is not among its names" in refusal(*command, "cov.csv", status=1)
