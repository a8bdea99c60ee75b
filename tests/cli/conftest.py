import numpy as np
import pytest
from cli_support import planted, save_table


def pytest_configure(config):
    config.addinivalue_line("markers", "optimised: needs the build without sanitizers")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def noisy():
    """A 120 x 40 matrix of rank 3 with sigma 0.5, which is also in y.csv and y.npy."""
    _, y = planted()
    save_table("y.csv", y)
    np.save("y.npy", y)
    return y
