import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from correlated import METHODS, mixing, near, real_table, units, white
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import LedoitWolf
from sklearn.utils.estimator_checks import parametrize_with_checks

import weyl
from weyl.sklearn import Whitener


def by_definition(covariance, method):
    if method == "cholesky":
        return np.linalg.cholesky(np.linalg.inv(covariance))
    scale = np.diag(covariance) ** -0.5 if method.endswith("cor") else np.ones(len(covariance))
    values, vectors = np.linalg.eigh(covariance * np.outer(scale, scale))
    vectors = vectors[:, ::-1] * np.sign(np.diag(vectors[:, ::-1]))
    matrix = scale[:, None] * vectors / np.sqrt(values[::-1])
    return matrix @ vectors.T if method.startswith("zca") else matrix


@given(st.integers(1, 70), st.sampled_from(METHODS), st.sampled_from([0, 0.3]), st.integers(0, 99))
def test_every_method_meets_its_definition(cols, method, ridge, seed):
    rng = np.random.default_rng(seed)
    x = white(rng, 90 + seed, cols) @ mixing(rng, cols, 20) + rng.standard_normal(cols)
    result = weyl.whiten(np.asfortranarray(x) if seed % 2 else x, method, ridge=ridge)
    covariance = np.atleast_2d(np.cov(x.T)) + ridge * np.eye(cols)
    near(result.matrix, by_definition(covariance, method), 1e-7)
    near(result.transform(x), (x - x.mean(0)) @ result.matrix, 1e-11)
    near(result.inverse_transform(result.transform(x)), x, 1e-10)


@pytest.mark.parametrize("method", ["pca", "zca", "pca-cor", "zca-cor"])
@pytest.mark.parametrize(("rows", "condition"), [(90, 5), (90, 1e3), (90, 1e6), (12, 5)])
def test_components_keeps_the_leading_directions(method, rows, condition):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, 20)) @ mixing(rng, 20, condition)
    scale = x.std(0) if method.endswith("cor") else 1
    u, _, vt = np.linalg.svd((x - x.mean(0)) / scale, full_matrices=False)
    signs = np.sign(vt.diagonal()[:3])
    expected = np.sqrt(rows - 1) * u[:, :3] @ (vt[:3] if "zca" in method else np.diag(signs))
    result = weyl.whiten(x, method, components=3)
    near(result.transform(x), expected, 1e-10)
    near(
        result.inverse_transform(expected) - x.mean(0),
        u[:, :3] @ u[:, :3].T @ (x - x.mean(0)),
        1e-10,
    )


@pytest.mark.parametrize("method", ["pca", "zca"])
@pytest.mark.parametrize("condition", [1e2, 1e3, 1.5e3, 3e3, 1e4])
@pytest.mark.parametrize("shape", [(600, 150), (600, 5), (60, 500)])
def test_the_output_is_white_on_both_sides_of_the_eigenvector_routes_limit(
    method, condition, shape
):
    rng = np.random.default_rng(0)
    rank = min(shape[0] - 1, shape[1])
    basis, axes = white(rng, shape[0], rank), np.linalg.qr(rng.standard_normal((shape[1], rank))).Q
    x = basis * np.geomspace(1, 1 / condition, rank) @ axes.T
    result = weyl.whiten(x, method)
    z = result.transform(x)
    near(np.linalg.svd(z, compute_uv=False)[:rank] ** 2 / (len(x) - 1), 1, 1e-9)
    near(result.inverse_transform(z), x, 1e-12)


# Kessy, Lewin and Strimmer (2018), Table 2.
IRIS = {
    "zca": [0.7137, 0.9018, 0.8843, 0.5743, 2.9829, 3.0742, 3.1163, 1.9817],
    "pca": [0.8974, 0.8252, 0.0121, 0.1526, 1.2405, 1.8874, 4.2282, 2.8943],
    "cholesky": [0.3760, 0.8871, 0.2700, 1.0000, 1.9368, 2.5331, 3.9544, 2.7302],
    "zca-cor": [0.8082, 0.9640, 0.6763, 0.7429, 2.8495, 3.1914, 1.7437, 1.0000],
    "pca-cor": [0.8902, 0.8827, 0.0544, 0.0754, 1.2754, 1.9027, 4.1885, 2.9185],
}


@pytest.mark.parametrize("method", METHODS)
def test_the_published_whitenings_of_iris(method):
    x = real_table("iris.csv")
    phi = weyl.whiten(x, method).matrix.T @ np.cov(x.T)
    psi = phi / x.std(0, ddof=1)
    found = [*np.diag(psi), phi.trace(), psi.trace(), (phi**2).sum(1).max(), (psi**2).sum(1).max()]
    near(found, IRIS[method], 0.5e-4)


def hard_case(name, rng):
    """The table, the rank, the tolerance and a basis of the true span."""
    basis = white(rng, 20, 19) if name == "wide" else white(rng, 500, 6)
    if name == "wide":
        return basis @ rng.standard_normal((19, 50)) + rng.standard_normal(50), basis, 1e-10
    t = basis @ mixing(rng, 6)
    shifted = t + rng.uniform(5e5, 1e6, 6)
    x, tolerance = {
        "collinear": (np.c_[t, t[:, 2], t[:, 0] + t[:, 1]], 1e-10),
        "constant": (np.c_[t, np.full(500, rng.uniform(0.1, 1000))], 1e-10),
        "units": (t * units(rng, 6), 1e-10),
        "extreme units": (t * [1e200, 1e-200, 1, 1e150, 1e-150, 3], 1e-10),
        "collinear units": (np.c_[t, t[:, 0] + t[:, 1]] * units(rng, 7), 1e-10),
        "condition": (basis @ mixing(rng, 6, 1e10), 1e-4),
        "offsets": (t + rng.uniform(5e8, 1e9, 6), 1e-5),
        "collinear offsets": (np.c_[shifted, shifted[:, 0] + shifted[:, 1]], 1e-7),
        "collinear float32": (np.c_[t, t[:, 0] + t[:, 1]].astype(np.float32) + 10, 1e-4),
    }[name]
    return x, basis, tolerance


FULL_RANK = ["units", "extreme units", "condition", "offsets"]
DEFICIENT = ["collinear", "constant", "wide", "collinear units", "collinear offsets"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", [*FULL_RANK, *DEFICIENT, "collinear float32"])
def test_hard_tables_come_out_white(name, method):
    for seed in range(10):
        x, basis, tolerance = hard_case(name, np.random.default_rng(seed))
        if (method == "cholesky" and name not in FULL_RANK) or (name, method[-3:]) == (
            "constant",
            "cor",
        ):
            with pytest.raises(ValueError, match=r"is constant|needs full rank"):
                weyl.whiten(x, method)
            return
        result = weyl.whiten(x, method)
        z = result.transform(x)
        rank, freedom = basis.shape[1], len(x) - 1
        assert (result.rank, z.dtype) == (rank, x.dtype)
        near(np.linalg.eigvalsh(np.cov(z.T))[::-1], np.arange(z.shape[1]) < rank, tolerance)
        near(basis @ (basis.T @ z) / freedom, z, 5 * tolerance)
        near((result.inverse_transform(z) - x) / np.abs(x).max(0), 0, tolerance)


@pytest.mark.parametrize("method", ["pca", "zca"])
def test_a_wide_table_with_one_quiet_column_gets_the_pseudo_inverse(method):
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((300, 19))
    axes[7, 0] = 0  # The dominant factor passes this column by.
    axes = np.linalg.qr(axes)[0]
    spreads = np.r_[1e5, np.ones(18)]
    x = white(rng, 20, 19) * spreads @ axes.T
    result = weyl.whiten(x, method)
    near(result.matrix @ result.matrix.T, axes / spreads**2 @ axes.T, 1e-9)
    near(np.linalg.svd(result.transform(x), compute_uv=False)[:19] ** 2, 19, 2e-8)


def test_zca_of_dependent_columns_is_the_root_of_the_pseudo_inverse():
    x = hard_case("collinear", np.random.default_rng(0))[0]
    matrix = weyl.whiten(x).matrix
    near(matrix, matrix.T, 1e-12)
    near(matrix @ matrix, np.linalg.pinv(np.cov(x.T), 1e-10), 1e-10)


@pytest.mark.parametrize("shape", [(200, 8), (15, 40)])
def test_the_automatic_ridge_is_ledoit_and_wolfs(shape):
    rng = np.random.default_rng(1)
    x = rng.standard_normal(shape) @ mixing(rng, shape[1], 10) + 5
    peer, result = LedoitWolf().fit(x), weyl.whiten(x, ridge="auto")
    near(result.shrinkage, peer.shrinkage_, 1e-12)
    near(result.matrix, by_definition(peer.covariance_, "zca"), 1e-10)


def test_magnified_decimals_get_a_note():
    x = hard_case("collinear", np.random.default_rng(0))[0]
    assert not any("magnifies" in note for note in weyl.whiten(x).notes)
    assert "magnifies" in weyl.whiten(x.round(6)).notes[0]


@pytest.mark.parametrize("cols", [6, 30])
def test_unequal_units_keep_the_methods_apart(cols):
    """Being white is not enough: the rotation must be the one that 60-digit arithmetic finds."""
    rng = np.random.default_rng(cols)
    x = white(rng, 200, cols) @ mixing(rng, cols) * units(rng, cols)
    with mpmath.workdps(60):
        values, vectors = mpmath.eigsy(mpmath.matrix(np.cov(x.T)))
        pca = vectors * mpmath.diag([value**-0.5 for value in values])
        zca, pca = (np.array(w.tolist(), float) for w in (pca * vectors.T, pca))
    near(weyl.whiten(x).transform(x), x @ zca, 1e-9)
    near(np.abs(weyl.whiten(x, "pca").transform(x)), np.abs(x @ pca[:, ::-1]), 1e-9)


def test_a_tiny_ridge_on_dependent_columns():
    x = hard_case("collinear", np.random.default_rng(0))[0]
    result = weyl.whiten(x, "pca", ridge=1e-12)
    assert result.solver == "exact"
    near(np.linalg.norm(result.matrix[:, -2:], axis=0), 1e6, 1e-2)


def test_the_uncentred_sum_of_outer_products_can_be_the_identity():
    x = np.random.default_rng(2).standard_normal((30, 4)) + 3
    z = weyl.whiten(x, "pca", center=False, divisor=1).transform(x)
    near(z.T @ z, np.eye(4), 1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weights_too_large_for_the_cache(dtype):
    x = np.random.default_rng(3).standard_normal((1200, 400)).astype(dtype)
    result = weyl.whiten(x)
    z = result.transform(x)
    assert z.dtype == result.matrix.dtype == result.mean.dtype == dtype
    near(np.cov(z.T), np.eye(400), 1e-5 if dtype is np.float32 else 1e-11)
    near(result.inverse_transform(z), x, 1e-4)


@pytest.mark.parametrize("method", ["zca", "pca"])
def test_frames_files_and_pickles(method, tmp_path):
    values = np.random.default_rng(4).standard_normal((30, 3))
    frame = pd.DataFrame(values, [f"r{i}" for i in range(30)], list("abc")).assign(group="g")
    result = weyl.whiten(frame, method)
    result.save(tmp_path / "m.npz")
    assert "row_names" not in np.load(tmp_path / "m.npz")
    for model in (result, weyl.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(result))):
        assert "group" in model.notes[0]
        z = model.transform(frame[["c", "a", "b"]])
        back = model.inverse_transform(z[z.columns[::-1]])
        assert back.index.equals(frame.index)
        near(back[list("abc")], values, 1e-13)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 2], [3, np.nan], [np.nan, 1]], {}, "1 of the 3 rows have no missing value"),
        (np.eye(3), {"components": 3}, "components is 3; a table of rank 2"),
        (np.eye(3), {"components": 1, "method": "cholesky"}, "leave out components"),
        (np.eye(3, 40000), {}, "transpose.*limit"),
        ([[1, 2], [np.inf, 1], [0, 1]], {}, "infinity at row 2, column 1"),
        ([[1, 2]], {}, "1 row"),
        (np.ones((5, 2)), {}, "constant"),
        (np.eye(3), {"ridge": -2}, "ridge is -2"),
        (np.eye(3), {"method": "ica"}, "zca, pca"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises(ValueError, match=message):
        weyl.whiten(x, **options)


def test_new_rows_are_checked():
    result = weyl.whiten(np.random.default_rng(5).standard_normal((9, 2)))
    with pytest.raises(ValueError, match="2 columns"):
        result.transform(np.ones((4, 3)))
    with pytest.raises(ValueError, match="row 2, column 2"):
        result.transform([[1, 2], [3, np.inf]])


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
@parametrize_with_checks([Whitener(), Whitener("pca", ridge="auto")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimator_names_its_columns():
    frame = pd.DataFrame(np.random.default_rng(6).standard_normal((30, 2)), columns=["a", "b"])
    for method, names in (("zca", ["a", "b"]), ("pca", ["whitener0", "whitener1"])):
        whitener = Whitener(method).set_output(transform="pandas")
        z = whitener.fit_transform(frame)
        assert z.columns.tolist() == names
        near(whitener.inverse_transform(z), frame, 1e-13)


@pytest.mark.parametrize("method", ["pca", "zca"])
@pytest.mark.parametrize("condition", [1e5, 1e9])
def test_ill_conditioned_columns_keep_every_direction(method, condition):
    rng = np.random.default_rng(0)
    scores = np.linalg.qr(rng.standard_normal((400, 60))).Q
    values = np.geomspace(1, 1 / condition, 60)
    x = scores * values @ np.linalg.qr(rng.standard_normal((60, 60))).Q
    model = weyl.whiten(x, method=method, center=False, divisor="1")
    z = model.transform(x)
    assert np.abs(z.T @ z - np.eye(60)).max() < 1e-14 * condition
    gains = np.linalg.svd(model.matrix, compute_uv=False)
    assert np.abs(gains[::-1] * values - 1).max() < 1e-14 * condition


@pytest.mark.parametrize("method", ["zca", "pca"])
def test_the_report_has_correlations_beside_an_empty_column(method, tmp_path):
    x = np.random.default_rng(0).standard_normal((50, 6))
    x[:, 2] = x[7, 0] = np.nan
    weyl.whiten(x, method).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Correlations of the output" in page
