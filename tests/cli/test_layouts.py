"""Labels written as numbers, lines around a table, long tables, and files of other formats."""

import bz2
import gzip
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_support import fields, planted, refusal, weyl

Y = planted(40, 10)[1].round(3)
NAMES = [f"s{j}" for j in range(10)]
DAYS = pd.date_range("1926-07-01", periods=40, freq="MS")
START = np.arange(40) * 7919 + 5000


def assert_reads_y(name, *options):
    found = fields("spectrum", name, *options)
    assert (found["rows"], found["cols"]) == Y.shape
    np.testing.assert_allclose(found["values"], np.linalg.svd(Y, compute_uv=False))


def lines_of(labels, delimiter):
    return [delimiter.join([label, *map(str, row)]) for label, row in zip(labels, Y, strict=True)]


def save(*lines):
    Path("y.txt").write_text("".join(f"{line}\n" for line in lines))


LABELS = {
    "months": {"X1": DAYS.strftime("%Y%m")},
    "floats": {"X1": DAYS.strftime("%Y%m.0")},
    "grouped": {"chr": "1", "pos": [f"{at:,}" for at in START]},
    "days": {"site": "north", "when": DAYS.strftime("%Y%m%d")[::-1]},
    "shuffled": {"a": np.random.default_rng(0).permutation(DAYS.strftime("%Y%m%d%H%M"))},
    "years": {"x": (1990 + np.arange(40) / 12).round(3)},
    "unix": {"x": 1_600_000_000 + START},
    "featureCounts": {"Chr": "chr1", "Start": START, "End": START + 9, "Length": START % 97},
    "exons": {"Chr": "1;1", "Start": ["5;9", *START[1:]], "End": ["7;11", *START[1:]]},
    "plink": {"CHR": START % 22, "SNP": "rs1", "CM": START / 7, "BP": START},
    "ucsc": {"chrom": "chrX", "chromStart": START, "chromEnd": START + 1},
}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("kind", LABELS)
def test_dates_and_positions_are_labels(kind, header):
    labels = pd.DataFrame(LABELS[kind])
    header = header or kind in (
        "featureCounts",
        "exons",
        "plink",
        "grouped",
    )  # Only their names tell.
    labels.join(pd.DataFrame(Y, columns=NAMES)).to_csv(
        "y.tsv", sep="\t", index=False, header=header
    )
    assert_reads_y("y.tsv")
    weyl("denoise", "y.tsv", "-o", "o.tsv")
    before, after = (pd.read_table(name, header=None, dtype=str) for name in ("y.tsv", "o.tsv"))
    assert after.iloc[:, :-10].equals(before.iloc[:, :-10])


def test_measurements_with_such_names_or_sizes_are_data():
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(199000, 202000, 40), "b": rng.integers(200001, 200010, 40)}
    columns |= {"length": START % 97, "position": START % 89, "start": START % 83}
    pd.DataFrame(columns).to_csv("y.csv", index=False)
    assert fields("spectrum", "y.csv")["cols"] == 5


def test_a_table_between_markers():
    rows = lines_of([f'"p{i}"' for i in range(40)], "\t")
    about = ["\t".join([f"!Sample_{i}", *['"1"'] * 10]) for i in range(300)]
    header = "\t".join(["ID_REF", *NAMES])
    save(*about, "!series_matrix_table_begin", header, *rows, "!series_matrix_table_end")
    assert_reads_y("y.txt")
    save("Gain: 2", ">>>Begin Data<<<", *rows[:5], "p\t1", *rows[5:], ">>>End Data<<<", "")
    assert "line 8" in refusal("denoise", "y.txt", status=1)
    save(*lines_of([*"ab" * 19, "weekend", "end"], " "))
    assert_reads_y("y.txt")


@pytest.mark.parametrize("description", ["gene x", "na", "7157"])
@pytest.mark.parametrize("padding", ["", "\t" * 10])
def test_a_gct_file(description, padding):
    rows = lines_of([f"g{i}\t{description}" for i in range(40)], "\t")
    header = "\t".join(["Name", "Description", *NAMES])
    save(f"#1.2{padding}", f"40\t10{padding}", header, *rows)
    assert_reads_y("y.txt")
    moved = [line.split("\t") for line in (header, *rows)]
    save("#1.2", "40\t10", *("\t".join([c[0], *c[2:], c[1]]) for c in moved))
    assert_reads_y("y.txt")
    save("#1.3", "40\t10\t1\t1", header, "\t".join(["dose", "na", *"1234512345"]), *rows)
    assert_reads_y("y.txt")
    save("#1.2", "40\t10", header, *rows[:-1])
    assert "states 40 rows, and 39 follow" in refusal("denoise", "y.txt", status=1)


def test_word_vectors():
    words = ["the", ",", '"', "1990", '"', *(f"w{i}" for i in range(35))]
    save(*lines_of(words, " "))
    assert_reads_y("y.txt")
    save("40 10", *(f"{line} " for line in lines_of([*words[:-2], "#", "1.5"], " ")))
    assert_reads_y("y.txt")


def test_a_long_table_is_told_how_to_pivot():
    table = pd.DataFrame(Y).rename_axis(index="userId", columns="item").stack().rename("rating")
    table = table.reset_index().sample(frac=0.8, random_state=0)
    for long in (table, table.assign(item="g" + table.item.astype(str))):
        long.to_csv("y.csv", index=False)
        message = refusal("denoise", "y.csv", "--sigma", 1, status=1)
        assert "long form" in message
        assert 'table.pivot(index=["userId"], columns="item", values="rating")' in message
    assert fields("spectrum", "y.csv", "--columns", "1,3")["cols"] == 2
    grid = np.stack(np.meshgrid(range(-2, 3), range(4), np.linspace(9, 1, 20), indexing="ij"), -1)
    np.savetxt("map.txt", np.c_[grid.reshape(-1, 3), Y.ravel()], "%g", "\t")
    assert "index=[0, 1], columns=2, values=3" in refusal("denoise", "map.txt", status=1)
    np.savetxt("answers.txt", np.random.default_rng(0).integers(1, 6, (30, 8)), "%d")
    assert fields("spectrum", "answers.txt")["cols"] == 8


def test_labels_that_a_spreadsheet_would_compute_are_read_back():
    save(*lines_of(["-80C", "=A1", "+x", *(f"r{i}" for i in range(37))], ","))
    weyl("denoise", "y.txt", "-o", "o.csv", "--save", "a.npz")
    assert Path("o.csv").read_text().startswith("'-80C,")
    weyl("compare", "y.txt", "o.csv")
    weyl("denoise", "o.csv", "--rank", 2, "--save", "b.npz", "-o", "again.csv")
    assert np.array_equal(*(np.load(name)["row_names"] for name in ("a.npz", "b.npz")))
    assert Path("again.csv").read_text().startswith("'-80C,")


def test_the_last_letter_of_an_encoding_with_accents():
    text = "\n".join(",".join([*map(str, row), "Hanoi"]) for row in Y)
    Path("y.csv").write_bytes(text.encode("cp1258"))
    done = weyl("denoise", "y.csv", "--encoding", "windows-1258", "-o", "-")
    assert done.stdout.endswith(",Hanoi\n")


def save_zip(path, member):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, "{}")


def save_tar(path):
    Path("a.csv").write_text("1,2\n3,4\n")
    with tarfile.open(path, "w:gz") as archive:
        archive.add("a.csv")


def save_zarr(path):
    path.mkdir()
    (path / "zarr.json").write_text("{}")


TABLE = pd.DataFrame(Y, columns=NAMES)
FOREIGN = {
    "workbook": lambda path: save_zip(path, "xl/workbook.xml"),
    "Parquet": TABLE.to_parquet,
    "Feather": TABLE.to_feather,
    "Stata": lambda path: TABLE.to_stata(path, version=118),
    "RDS": lambda path: path.write_bytes(gzip.compress(b"X\n\0\0\0\3\0\4\2\2" + Y.tobytes())),
    "zarr store": save_zarr,
    "zarr": lambda path: save_zip(path, "x/.zarray"),
    "bzip2": lambda path: path.write_bytes(bz2.compress(b"1,2\n3,4\n", 1)),
    "tar archive": save_tar,
    "pickle": lambda path: path.write_bytes(pickle.dumps(Y)),
    "binary format": np.arange(900, dtype="i2").tofile,
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_other_files_are_named_for_what_they_are(kind):
    FOREIGN[kind](Path("y"))
    message = refusal("denoise", "y", status=1)
    assert kind in message
    assert "utf-16" not in message.lower()


def test_text_is_not_taken_for_them():
    TABLE.rename(columns={"s0": "FEA1"}).to_csv("y.csv", index=False)
    assert_reads_y("y.csv")
    TABLE.to_csv("y.csv", index=False, encoding="utf-16be")
    assert "--encoding utf-16be" in refusal("denoise", "y.csv", status=1)
