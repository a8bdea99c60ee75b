"""Cells and genes keep their names and their orientation in AnnData, 10x and loom files."""

import gzip
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from cli_support import fields, planted, refusal, summary, weyl

Y = planted()[1].round()
CELLS = [f"cell-{i}" for i in range(120)]
GENES = ["TBCE", "=A1", "TBCE", *(f"G{j}" for j in range(3, 40))]
UNIQUE = ["TBCE", "'=A1", "TBCE-1", *GENES[3:]]
TYPES = ["Gene Expression"] * 20 + ["Antibody Capture"] * 6 + ["Gene Expression"] * 20
FEATURES = [*GENES[:20], *(f"CD{j}" for j in range(6)), *GENES[20:]]
STORED = scipy.sparse.csc_array(np.c_[Y[:, :20], np.full((120, 6), 500), Y[:, 20:]].T.astype(int))


def save_folder(path, ending=".gz"):
    Path(path).mkdir()
    scipy.io.mmwrite(f"{path}/matrix.mtx", STORED)
    Path(path, "barcodes.tsv").write_text("\n".join(CELLS) + "\n")
    rows = enumerate(zip(FEATURES, TYPES, strict=True))
    Path(path, "features.tsv").write_text("".join(f"E{i}\t{a}\t{b}\r\n" for i, (a, b) in rows))
    for file in list(Path(path).iterdir()) if ending else []:
        Path(f"{file}{ending}").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()


def save_tenx(path):
    with h5py.File(path, "w") as file:
        for name in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{name}"] = getattr(STORED, name)
        file["matrix/barcodes"] = np.array(CELLS, "S")
        file["matrix/features/name"] = np.array(FEATURES, "S")
        file["matrix/features/feature_type"] = np.array(TYPES, "S")


def save_loom(path):
    with h5py.File(path, "w") as file:
        file["matrix"], file["layers/spliced"] = Y.T, Y.T
        file["row_attrs/Gene"], file["col_attrs/CellID"] = GENES, CELLS


@pytest.mark.parametrize(
    "save", [save_folder, lambda path: save_folder(path, ""), save_tenx, save_loom]
)
def test_rows_are_cells_and_columns_are_genes_with_unique_names(save):
    save("cells")
    np.save("y.npy", Y)
    weyl("denoise", "y.npy", "-o", "expected.npy")
    weyl("denoise", "cells", "-o", "o.csv")
    out = pd.read_csv("o.csv", index_col=0)
    assert (list(out.index), list(out.columns)) == (CELLS, UNIQUE)
    np.testing.assert_allclose(out, np.load("expected.npy"), atol=1e-4)
    found = fields("spectrum", "cells", "--columns", "TBCE-1")
    assert found["frobenius"] == pytest.approx(np.linalg.norm(Y[:, 2]))


def test_a_folder_is_checked_and_kept():
    save_folder("cells", "")
    assert "not 6 features of other types (Antibody Capture)" in summary("spectrum", "cells")
    assert fields("spectrum", "cells/", "--columns", "1-")["cols"] == 46
    assert "replace the input" in refusal("denoise", "cells", "-o", "cells/barcodes.tsv", status=2)
    Path("cells/barcodes.tsv").write_text("a\nb\n")
    assert "barcodes.tsv: it has 2 lines" in refusal("denoise", "cells", status=1)
    Path("cells/barcodes.tsv").unlink()
    assert "exactly one each" in refusal("denoise", "cells", status=1)


@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")  # AnnData sets it.
@pytest.mark.filterwarnings(r"ignore:\s*AnnData expects .var.index to contain strings")
def test_a_categorical_index_is_decoded():
    names = [f"G{j}" for j in range(40, 0, -1)]
    data = anndata.AnnData(Y, obs=pd.DataFrame(index=pd.Index(CELLS, dtype=object)))
    data.var = pd.DataFrame(index=pd.CategoricalIndex(pd.Index(names, dtype=object), name="gene"))
    data.write_h5ad("y.h5ad", convert_strings_to_categoricals=False)
    with h5py.File("y.h5ad", "a") as file:
        assert "codes" in file["var/gene"]
    assert weyl("denoise", "y.h5ad", "-o", "-").stdout.split("\n")[0].split(",")[1:] == names
    with h5py.File("y.h5ad", "a") as file:
        file["var/gene/codes"][0] = 40
    assert "names in var could not be read" in summary("spectrum", "y.h5ad")
    with h5py.File("y.h5ad", "a") as file:
        file.move("X", "obsm/X_pca")
    assert "no X, so the array obsm/X_pca was read" in summary("spectrum", "y.h5ad")
