"""Noise that is unequal, counted or correlated, found with no options or named."""

import numpy as np
import pytest
import scipy.io
from noises import (
    KINDS,
    levels,
    rates,
    sample,
    serial,
    signal,
    squared_error,
    told_the_levels,
    with_gaps,
)
from planted import ROOT, assert_close
from scipy.signal import lfilter

import weyl

SHAPES = [(60, 40, 3), (2000, 30, 4), (40, 1500, 4), (500, 300, 8)]


def draws_for(shape):
    return 12 if shape[0] * shape[1] < 10000 else 1


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "spreads", [(1, 1.5), (1, 30), (1.5, 1), (30, 1), (4, 4), (30, 30), (1, 1e4)]
)
def test_unequal_noise_is_removed_as_if_its_levels_were_known(shape, spreads):
    rng = np.random.default_rng(1)
    own = told = wrong = 0
    for _ in range(draws_for(shape)):
        a, b = levels(rng, shape[0], spreads[0]), levels(rng, shape[1], spreads[1])
        truth = signal(rng, *shape) * (b if spreads[1] > 30 else 1)  # Units scale the signal too.
        y = truth + rng.standard_normal(shape[:2]) * np.outer(a, b)
        result = weyl.denoise(y)
        wrong += result.rank != shape[2] or result.fit != "good"
        own += squared_error(result.matrix(), truth)
        told += squared_error(told_the_levels(y, a, b)[1], truth)
    assert wrong <= draws_for(shape) // 12  # Noise passes the threshold in 1 draw of 100.
    assert own <= 1.1**2 * told


@pytest.mark.parametrize("shape", SHAPES)
def test_counts_are_denoised_as_if_their_levels_were_known(shape):
    rng = np.random.default_rng(2)
    truth = rates(rng, *shape, mean=30)
    b = np.ones(shape[1])
    for _ in range(50):
        a = (truth / b).mean(axis=1)
        b = (truth.T / a).mean(axis=1)
    y = rng.poisson(truth)
    result = weyl.denoise(y)
    assert (result.rank, result.noise, result.fit) == (shape[2], "poisson", "good")
    told = told_the_levels(y, a**0.5, b**0.5)[1]
    assert squared_error(result.matrix(), truth) <= 1.1 * squared_error(told, truth)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("correlation", [0.2, 0.5, 0.9])
@pytest.mark.parametrize("axis", [0, 1])
def test_serial_noise_keeps_the_rank(shape, correlation, axis):
    rng = np.random.default_rng(3)
    result = weyl.denoise(signal(rng, *shape) + serial(rng, *shape[:2], correlation, axis))
    assert (result.rank, result.noise, result.fit) == (shape[2], "correlated", "good")
    assert ["row to row", "column to column"][axis] in result.notes[0]


@pytest.mark.parametrize("shape", SHAPES[:3])
@pytest.mark.parametrize("axis", [0, 1])
def test_serial_noise_may_start_from_rest(shape, axis):
    rng = np.random.default_rng(17)
    noise = lfilter([0.19**0.5], [1, -0.9], rng.standard_normal(shape[:2]), axis)
    result = weyl.denoise(signal(rng, *shape) + noise)
    assert (result.rank, result.noise, result.fit) == (shape[2], "correlated", "good")


@pytest.mark.parametrize("name", ["pbmc700_counts.mtx.gz", "tenx_chr21_counts.mtx.gz"])
def test_counts_with_only_the_totals_of_real_ones_have_rank_1(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the real table {name} is not in {path.parent}")
    real = scipy.io.mmread(path).toarray()
    y = np.random.default_rng(4).poisson(np.outer(real.sum(1), real.sum(0)) / real.sum())
    assert weyl.denoise(y).rank == 1


@pytest.mark.parametrize("kind", ["planted", "peaks", "diagonal"])
def test_white_noise_loses_nothing(kind):
    rng = np.random.default_rng(5)
    auto = white = good = 0
    for _ in range(50):
        truth = signal(rng, 100, 60, 4)
        if kind == "peaks":
            peaks = np.exp(-((np.arange(60) - rng.uniform(0, 60, (4, 1))) ** 2) / 2)
            truth = 8 * rng.random((100, 4)) @ peaks
        elif kind == "diagonal":
            truth = np.eye(100, 60) * np.r_[np.geomspace(100, 15, 6), np.zeros(54)]
        y = truth + rng.standard_normal(truth.shape)
        result = weyl.denoise(y)
        good += result.fit == "good"
        auto += squared_error(result.matrix(), truth)
        white += squared_error(weyl.denoise(y, noise="white").matrix(), truth)
    assert auto <= 1.02 * white
    assert kind != "planted" or good >= 49


@pytest.mark.parametrize("share", [0, 0.05])
def test_a_signal_of_full_rank_is_treated_with_caution(share):
    rng = np.random.default_rng(6)
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(150), np.fft.fftfreq(200))) + 0.005
    texture = np.fft.ifft2(np.fft.fft2(rng.standard_normal((200, 150))) / frequency**1.2).real
    truth = 6 * texture / texture.std()  # It has the spectrum of a photograph.
    y = with_gaps(rng, truth + rng.standard_normal(truth.shape), share)
    result = weyl.denoise(y)
    assert result.fit == "poor"
    white = weyl.denoise(y, noise="white").matrix()
    assert squared_error(result.matrix(), truth) < 0.5 * squared_error(white, truth)


def test_the_levels_are_returned_in_the_units_of_the_input():
    rng = np.random.default_rng(7)
    a, b = levels(rng, 400, 5), levels(rng, 300, 20)
    result = weyl.denoise(
        7 * (signal(rng, 400, 300, 4) + rng.standard_normal((400, 300)) * np.outer(a, b))
    )
    assert result.sigma == pytest.approx(7, rel=0.02)
    assert result.row_noise == pytest.approx(7 * a, rel=0.2)
    assert result.col_noise == pytest.approx(7 * b, rel=0.2)
    assert not result.bounds.proved


def test_a_large_matrix_takes_the_short_way_to_the_same_answer():
    rng = np.random.default_rng(8)
    b = levels(rng, 1500, 30)
    y = signal(rng, 2200, 1500, 40) + rng.standard_normal((2200, 1500)) * b
    result = weyl.denoise(y.astype(np.float32))
    assert (result.rank, result.noise, result.fit, result.solver) == (
        40,
        "unequal",
        "good",
        "lanczos",
    )
    assert result.col_noise == pytest.approx(b, rel=0.1)


OPTIONS = [
    {},
    {"center": True},
    {"rank": 3},
    {"max_rank": 6},
    *({"rule": rule} for rule in ("hard", "soft", "operator", "screenot", "optshrink")),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0, 0.005, 0.15])
def test_a_named_model_works_with_every_option(kind, share):
    y, truth, known, model = sample(kind)
    named = known or {"noise": model}
    level = np.sqrt(np.mean((y - truth) ** 2))
    y = with_gaps(np.random.default_rng(9), y, share)
    for options in [*OPTIONS, {"sigma": level}]:
        result = weyl.denoise(y, **named, **options)
        assert (result.rank, result.noise, result.fit) == (3, model, "good"), options
        assert result.sigma == pytest.approx(level, rel=0.1)
        limit = 1 if options.get("rule") == "soft" else 0.45
        assert np.sqrt(np.mean((result.matrix() - truth) ** 2)) < limit * level, options


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0, 0.15])
def test_solvers_types_layouts_and_scales_agree(kind, share):
    y, _, known, model = sample(kind)
    y = with_gaps(np.random.default_rng(10), y, share)
    expected = weyl.denoise(y, solver="exact", **known)
    assert (expected.rank, expected.noise, expected.fit) == (3, model, "good")
    for options in ({"solver": "gram"}, {"solver": "lanczos"}, {"threads": 1}):
        assert_close(weyl.denoise(y, **known, **options).matrix(), expected.matrix())
    assert_close(weyl.denoise(np.asfortranarray(y), **known).matrix(), expected.matrix())
    single = weyl.denoise(y.astype(np.float32), **known).matrix()
    assert single.dtype == np.float32
    assert_close(single, expected.matrix(), 1e-4)
    for scale in (2.0**600, 2.0**-600) if model != "poisson" else ():
        assert_close(weyl.denoise(y * scale, **known).matrix() / scale, expected.matrix())


@pytest.mark.parametrize("kind", ["unequal", "counts", "along columns", "variances"])
@pytest.mark.parametrize("center", [False, True])
def test_a_saved_model_cleans_its_own_rows(kind, center, tmp_path):
    y, _, known, _ = sample(kind)
    result = weyl.denoise(y, center=center, **known)
    result.save(tmp_path / "model.npz")
    loaded = weyl.load(tmp_path / "model.npz")
    assert_close(loaded.transform(y), result.matrix())
    assert_close(loaded.scores(y), result.u * result.s)
    assert np.array_equal(loaded.col_noise, result.col_noise)


def test_known_variances_give_the_published_estimator():
    y, _, known, _ = sample("variances")
    result = weyl.denoise(y, sigma=1, **known)
    _, expected = told_the_levels(y, known["row_cov"] ** 0.5, np.diag(known["col_cov"]) ** 0.5)
    assert_close(result.matrix(), expected)
    assert result.bounds.proved


def test_a_covariance_counts_only_up_to_a_factor():
    y, _, known, _ = sample("covariances")
    scaled = weyl.denoise(y, row_cov=1e-9 * known["row_cov"], col_cov=40 * known["col_cov"])
    assert_close(scaled.matrix(), weyl.denoise(y, **known).matrix())
    assert_close(
        weyl.denoise(y, col_cov=np.eye(70)).matrix(), weyl.denoise(y, noise="white").matrix()
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_stack_takes_a_named_model(kind):
    first, _, known, model = sample(kind)
    named = known or {"noise": model}
    stack = np.stack([first, with_gaps(np.random.default_rng(11), first, 0.1)])
    result = weyl.denoise(stack, **named)
    assert result.missing == np.isnan(stack).sum()
    alone = [weyl.denoise(y, **named) for y in stack]
    # A stack of counts has a plain floor at 0, where one matrix has a smooth one.
    expected = [
        np.maximum(r.u * r.s @ r.vt, 0) if model == "poisson" else r.matrix() for r in alone
    ]
    assert_close(result.matrix(), expected)


def test_noise_of_no_serial_form_falls_to_optshrink():
    rng = np.random.default_rng(12)
    mixing = np.linalg.qr(rng.standard_normal((150, 150)))[0] * levels(rng, 150, 5)
    y = signal(rng, 300, 150, 4) + rng.standard_normal((300, 150)) @ mixing.T
    result = weyl.denoise(y, noise="correlated")
    assert (result.rank, result.rule) == (4, "optshrink")
    assert weyl.denoise(y, noise="correlated", rule="hard").rule == "screenot"
    with pytest.raises(ValueError, match="no serial model"):
        weyl.denoise(y, noise="correlated", rule="soft")


def test_a_faint_smooth_signal_is_not_taken_for_serial_noise():
    rng = np.random.default_rng(14)
    faint = serial(rng, 300, 200, 0.7, 1)
    y = signal(rng, 300, 200, 3) + 0.55 * faint + rng.standard_normal(faint.shape)
    assert weyl.denoise(y).noise == "white"


@pytest.mark.parametrize("size", [1, 1e3, 1e7])
@pytest.mark.parametrize("spread", [1, 10])
@pytest.mark.parametrize("share", [0, 0.1])
def test_one_large_column_of_its_own_is_kept_and_named(size, spread, share):
    rng = np.random.default_rng(15)
    y = signal(rng, 200, 60, 3) + rng.standard_normal((200, 60)) * levels(rng, 60, spread)
    time = size * np.arange(200)
    result = weyl.denoise(np.c_[time, with_gaps(rng, y, share)])
    assert result.rank == 4
    assert_close(result.matrix()[:, 0], time, 0.01)
    assert "lives in one column: column 1" in " ".join(result.notes)


def test_an_exact_rank_near_the_size_loses_nothing():
    rng = np.random.default_rng(16)
    y = rng.standard_normal((100, 8)) @ rng.standard_normal((8, 10))
    result = weyl.denoise(y)
    assert (result.rank, result.sigma) == (8, 0)
    assert_close(result.matrix(), y, 1e-12)


def test_a_noisy_channel_is_named():
    rng = np.random.default_rng(13)
    noise = rng.standard_normal((300, 100))
    noise[:, 6] *= 12
    assert "column 7" in " ".join(weyl.denoise(signal(rng, 300, 100, 3) + noise).notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": "poisson"}, "negative count at row 1"),
        ({"col_cov": np.ones((70, 70))}, "col_cov is not positive definite"),
        ({"row_cov": np.arange(120)}, "row_cov is not positive definite"),
        ({"col_cov": np.full(70, np.nan)}, "col_cov is not positive definite"),
        ({"col_cov": np.tri(70)}, "col_cov is not finite and symmetric at row 2, column 1"),
        ({"col_cov": np.eye(120)}, "col_cov is 120 x 120; it must be 70 x 70"),
        ({"col_cov": np.eye(70), "noise": "unequal"}, "leave out noise unequal"),
        ({"rule": "screenot", "sigma": 1}, "leave out sigma"),
    ],
)
def test_what_cannot_work_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        weyl.denoise(sample("unequal")[0], **options)


@pytest.mark.parametrize(("rows", "cols", "rank"), [(5000, 12, 2), (20000, 20, 5), (12, 100000, 2)])
def test_levels_are_as_exact_as_very_long_lines_demand(rows, cols, rank):
    # The noise's spectrum is then so narrow that an error of 1% in a level makes a component.
    for seed in range(2):
        rng = np.random.default_rng(seed)
        scale = np.outer(levels(rng, rows, 4), levels(rng, cols, 4))
        y = signal(rng, rows, cols, rank) + scale * rng.standard_normal((rows, cols))
        result = weyl.denoise(y)
        assert (result.noise, result.rank, result.fit) == ("unequal", rank, "good")


def test_a_tall_table_of_high_rank_is_tested_for_serial_noise():
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((301, 301)) / np.arange(1, 302)[:, None]
    y = rng.standard_normal((10030, 301)) @ mixing
    result = weyl.denoise(y)
    assert (result.noise, result.fit) == ("white", "poor")
    assert np.linalg.norm(result.matrix() - y) < 0.1 * np.linalg.norm(y)
