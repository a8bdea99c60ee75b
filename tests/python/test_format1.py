"""Files that version 0.1 saved. They are never regenerated: every later release must open them."""

from pathlib import Path

import numpy as np
import pytest

import weyl


@pytest.mark.parametrize("kind", ["denoise", "stack", "whiten", "cca"])
def test_a_saved_model_opens_whole(kind, tmp_path):
    path = Path(__file__).parent / "format1" / f"{kind}.npz"
    weyl.load(path).save(tmp_path / "again.npz")
    with np.load(path) as old, np.load(tmp_path / "again.npz") as new:
        assert (old["format_version"], old["kind"]) == (1, kind)
        for name in set(old) - {"format_version"}:
            np.testing.assert_array_equal(new[name], old[name], err_msg=name)
