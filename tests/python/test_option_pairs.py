"""Each option, with each other and each kind of input, changes the result or is refused by name."""

import inspect
from functools import cache
from itertools import combinations

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from planted import assert_close, noisy

import weyl
from weyl.sklearn import Denoiser, FitWarning

SIDE = 36  # Every input is this tall, so that one covariance and one confound fit them all.
LEVELS = np.linspace(1, 1.3, SIDE)
OPTIONS = {
    "denoise": {
        "rule": ["svt", "hard", "soft", "operator", "nuclear", "screenot", "optshrink"],
        "noise": ["white", "unequal", "poisson", "correlated", "subgaussian"],
        "ordered": ["both"],
        "solver": ["exact", "lanczos"],
        "sigma": [0.55],
        "rank": [2],
        "delta": [0.2],
        "max_rank": [9],
        "center": [True],
        "row_cov": [LEVELS],
        "col_cov": [LEVELS],
        "sample_axes": [1],
        "layer": ["counts"],
    },
    "whiten": {
        "method": ["pca", "cholesky", "zca-cor", "pca-cor"],
        "ridge": [0.5, "auto"],
        "center": [False],
        "divisor": [1],
        "components": [2],
    },
    "cca": {
        "components": [1],
        "ridge": [0.5, "auto"],
        "permutations": [9],
        "confounds": [LEVELS],
        "folds": [3],
        "bootstrap": [3],
        "shuffle": ["shift"],
        "groups": [np.arange(SIDE) // 3],
        "center": [False],
    },
    "spectrum": {},
    "compare": {"rank": [2]},
    "angles": {},
}
HOW_IT_RUNS = {"threads", "seed", "progress", "device"}
FORMS = {
    "dense": np.asfortranarray,
    "float32": np.float32,
    "masked": np.ma.masked_invalid,
    "sparse": scipy.sparse.csr_array,
    "frame": lambda y: pd.DataFrame(y).add_prefix("c").assign(site="north"),
    "dask": lambda y: da.from_array(y, (20, 20)),
    "stack": lambda y: np.stack([y, y]),
}


@cache
def numbers(content, seed):
    rng = np.random.default_rng(seed)
    y = noisy(SIDE, SIDE, seed=seed)
    return {
        "plain": y,
        "symmetric": (y + y.T) / 2**0.5,
        "gaps": np.where(rng.random(y.shape) < 0.03, np.nan, y),
        "counts": rng.poisson(rng.gamma(2, 1, (SIDE, 2)) @ rng.gamma(2, 1, (2, SIDE))) * 1.0,
    }[content]


@pytest.fixture(autouse=True)
def _no_dask_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


def settings(function):
    """An option's name and the place of a value in its list."""
    return [(name, i) for name, values in OPTIONS[function].items() for i in range(len(values))]


@cache
def outcome(function, content, form, chosen):
    """The result, or the message of its refusal."""
    width = 5 if function in ("whiten", "cca", "angles") else SIDE
    seeds = range(2 if function in ("cca", "compare", "angles") else 1)
    tables = [numbers(content, seed)[:, :width] for seed in seeds]
    if function == "cca":  # Related tables, or every p-value may be 1 whatever the draws.
        tables[1] = numbers(content, 0)[:, width : 2 * width]
    tables = map(FORMS[form], tables)
    options = {name: OPTIONS[function][name][i] for name, i in chosen}
    try:
        return getattr(weyl, function)(*tables, threads=1, **options)
    except ValueError as error:
        return str(error)


@cache
def findings(result):
    """Without the fields that only repeat an option."""
    fields = result.to_dict()
    (fields.get("bounds") or {}).pop("delta", None)
    echoes = {"rule", "method", "divisor", "ridge", "permutations", "folds", "bootstrap"}
    echoes |= {"shuffle", "groups"}
    return {name: value for name, value in fields.items() if name not in echoes}


def assert_heeded(function, content, form, chosen):
    result = outcome(function, content, form, chosen)
    asked = {name: OPTIONS[function][name][i] for name, i in chosen}
    if isinstance(result, str):
        assert any(name in result or str(asked[name]) in result for name in asked), asked
        return
    for name, value in asked.items():
        without = outcome(function, content, form, tuple(c for c in chosen if c[0] != name))
        if name in ("noise", "solver", "rule") and getattr(result, name) != value:
            assert any("took over" in note or "by the rule" in note for note in result.notes), asked
        elif name in ("noise", "solver") or isinstance(without, str):
            continue  # The default may have chosen the same.
        elif name == "permutations" and without.permutations:  # Series are tested unasked.
            assert result.permutations == value != without.permutations
        elif name in ("delta", "max_rank") and hasattr(result, "bounds") and result.bounds.withheld:
            assert result.bounds.withheld in " ".join(result.summary().split()), asked
        elif name != "rule" or without.rule != value:
            assert findings(result) != findings(without), (name, asked)


def answer(result):
    if hasattr(result, "s"):
        estimate = result.matrix()
        if isinstance(estimate, pd.DataFrame):
            return estimate.drop(columns="site")
        return estimate[1] if estimate.ndim == 3 else estimate
    names = ("matrix", "x_weights", "values", "left_angles", "angles")
    return next(getattr(result, name) for name in names if hasattr(result, name))


@pytest.mark.parametrize("function", OPTIONS)
def test_the_table_has_every_option(function):
    parameters = inspect.signature(getattr(weyl, function)).parameters.values()
    optional = {p.name for p in parameters if p.default is not p.empty}
    assert optional - HOW_IT_RUNS == OPTIONS[function].keys()


@pytest.mark.parametrize("content", ["plain", "symmetric", "gaps", "counts"])
@pytest.mark.parametrize("function", OPTIONS)
def test_each_option_with_each_kind_of_input(function, content):
    for form in FORMS:
        refuses_gaps = content == "gaps" and function in ("compare", "angles")
        if refuses_gaps or (function != "denoise" and form == "stack"):
            assert ("2-D" if form == "stack" else "missing") in outcome(function, content, form, ())
            continue
        tried = settings(function) if content == "plain" or form == "dense" else []
        for chosen in [(), *((setting,) for setting in tried)]:
            assert_heeded(function, content, form, chosen)
            result, dense = (outcome(function, content, f, chosen) for f in (form, "dense"))
            if form == "stack" and ("sample_axes", 0) in chosen:  # Then it is one matrix.
                unfolded = weyl.denoise(np.tile(numbers(content, 0), 2), threads=1)
                assert_close(np.hstack(result.matrix()), unfolded.matrix(), 1e-6)
                continue
            if form == "stack" and not isinstance(result, str) and result.noise == "white":
                white = tuple({("noise", 0), *chosen})  # A stack does not search for a model.
                dense = outcome(function, content, "dense", white)
            if isinstance(result, str):
                assert isinstance(dense, str) or "stack has no bounds" in result, (form, chosen)
            else:
                assert_close(answer(result), answer(dense), 1e-4 if form == "float32" else 1e-6)


@pytest.mark.parametrize("function", ["denoise", "whiten", "cca"])
def test_each_pair_of_options(function):
    for pair in combinations(settings(function), 2):
        if pair[0][0] != pair[1][0]:
            assert_heeded(function, "plain", "dense", pair)


def test_a_dask_array_that_is_computed_whole_keeps_its_kind_of_chunk():
    y = numbers("plain", 0)
    sparse = FORMS["dask"](y).map_blocks(scipy.sparse.csr_array)
    assert_close(weyl.spectrum(sparse).values, np.linalg.svd(y, compute_uv=False))
    masked = da.ma.masked_greater(da.stack([y, y]), np.sort(y, axis=None)[-4])
    assert weyl.denoise(masked).missing == 6


@pytest.mark.parametrize("rule", ["screenot", "optshrink"])
def test_a_rule_without_bounds_refuses_delta(rule):
    with pytest.raises(ValueError, match=f"{rule} has no bounds; leave out delta"):
        weyl.denoise(noisy(), rule=rule, delta=0.2)


@pytest.mark.parametrize(
    ("function", "tables"), [(weyl.denoise, 1), (weyl.whiten, 1), (weyl.cca, 2)]
)
def test_only_the_cpu_is_a_device(function, tables):
    data = np.hsplit(noisy(60, 12), tables)
    assert function(*data, device="cpu").to_dict() == function(*data).to_dict()
    with pytest.raises(ValueError, match="no CUDA back end"):
        function(*data, device="cuda")
    with pytest.raises(ValueError, match="device is 'tpu'"):
        function(*data, device="tpu")


def test_the_seed_decides_only_what_the_data_leaves_open():
    y = np.diag([1.0, 0, 0, 0, 0, 0, 0, 0])[:, :6]
    first, second = (weyl.compare(y, 2 * y, rank=4, seed=seed) for seed in (1, 2))
    assert first.to_dict() != second.to_dict()
    assert_close(weyl.spectrum(noisy(), seed=1).values, np.linalg.svd(noisy(), compute_uv=False))


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")  # The true noise is white.
@pytest.mark.parametrize("shape", ["series", "row", "column", "square"])
def test_a_covariance_is_matched_by_label(shape):
    frame = pd.DataFrame(noisy(SIDE, SIDE)).add_prefix("c").add_prefix("r", axis=0)
    for option, names in (("row_cov", frame.index), ("col_cov", frame.columns)):
        levels = pd.Series([*LEVELS**8, 1], [*names, "spare"])[::-1]
        square = pd.DataFrame(np.diag(levels), levels.index, levels.index)
        given = {"series": levels, "row": levels.to_frame().T, "column": levels.to_frame()}
        given = given.get(shape, square)
        expected = weyl.denoise(frame, **{option: LEVELS**8})
        assert_close(weyl.denoise(frame, **{option: given}).matrix(), expected.matrix())
        with pytest.raises(ValueError, match=f"{option} lacks .*: {names[0]}"):
            weyl.denoise(frame, **{option: levels[:-1]})
    with pytest.warns(FitWarning, match="from column to column"):  # The noise is really white.
        assert_close(Denoiser(col_cov=given).fit(frame).components_, expected.vt)


@pytest.mark.parametrize("function", ["denoise", "whiten", "cca", "compare"])
def test_the_signatures_defaults_are_the_schemas(function):
    """None leaves an option at the library's default."""
    call = getattr(weyl, function)
    data = np.random.default_rng(0).standard_normal((2, 40, 9))[: 1 + (function[0] == "c")] + 1
    unset = dict.fromkeys(OPTIONS[function].keys() - {"divisor"})
    assert call(*data, **unset).to_dict() == call(*data).to_dict()
