"""The R package, beside irlba and RSpectra told the rank (all three must be installed in R)"""

from tempfile import NamedTemporaryFile
from typing import Any

from bench.build import ROOT, output_of
from bench.cases import DENSE, Dense
from bench.harness import Ratio, Settings, print_table

# R has no float32, and its peers need a component to find.
CASES = [case for case in DENSE if case.dtype == "float64" and case.rank > 0]


def measure(case: Dense) -> list[Any]:
    with NamedTemporaryFile() as file:
        file.write(case.draw().tobytes(order="F"))
        file.flush()
        script = ROOT / "bench" / "time_in_r.R"
        printed = output_of("Rscript", script, file.name, case.rows, case.cols, case.rank)
    own, *peers = map(float, printed.split())
    return [case.name.split(", float")[0], own, *peers, Ratio(min(peers) / own)]


def run(settings: Settings) -> None:
    print_table(
        "From R: weyl finds the rank, the peers are told it and run at a tolerance of 1e-5",
        ["case", "weyl", "irlba", "RSpectra", "against the faster"],
        map(measure, settings.chosen(CASES)),
    )
