"""Each option does to a stack what it does to one matrix, or is refused by name."""

import numpy as np
import pytest
from planted import assert_close, noisy, noisy_stack

import weyl

STACK = noisy_stack(5)
COUNTS = np.random.default_rng(0).poisson(
    np.outer(np.arange(40) + 5, np.arange(20) + 1), (5, 40, 20)
)
SERIAL = 0.6 ** abs(np.subtract.outer(np.arange(20), np.arange(20)))


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "svt", "delta": 1e-200},
        {"rule": "screenot"},
        {"rule": "screenot", "max_rank": 1},
        {"rule": "optshrink", "rank": 2, "center": True},
        {"noise": "subgaussian", "sigma": 2.0, "rule": "svt"},
        {"noise": "subgaussian", "sigma": 2.0},
        {"noise": "unequal", "center": True},
        {"noise": "poisson"},
        {"noise": "correlated", "max_rank": 4},
        {"row_cov": np.arange(1.0, 41), "sigma": 3.0},
        {"col_cov": SERIAL, "rank": 2},
        {"noise": "white", "solver": "exact"},
        {"noise": "white", "solver": "lanczos", "seed": 7},
    ],
    ids=lambda options: "-".join(options),
)
def test_an_option_does_what_it_does_to_one_matrix(options):
    y = COUNTS if options.get("noise") == "poisson" else STACK
    together = weyl.denoise(y, **options)
    white = {"noise": "white"} if options.get("rule") == "svt" else {}
    alone = [weyl.denoise(one, **white | options) for one in y]
    assert list(together.rank) == [one.rank for one in alone]
    assert_close(together.matrix(), [one.matrix() for one in alone])
    assert_close(together.threshold, [one.threshold for one in alone])
    assert_close(together.sigma, [one.sigma for one in alone])
    assert {together.noise} == {one.noise for one in alone}
    for name in ("rule", "solver"):
        used = [getattr(one, name) for one in alone]
        assert used.count(getattr(together, name)) == max(map(used.count, used))


def test_a_rank_limit_that_serves_only_the_bounds_is_refused():
    with pytest.raises(ValueError, match=r"stack has no bounds.*max_rank"):
        weyl.denoise(STACK, max_rank=3)


def test_every_delta_is_accepted_and_noted_as_idle():
    usual, other = (weyl.denoise(STACK, delta=delta) for delta in (0.01, 0.02))
    assert np.array_equal(usual.matrix(), other.matrix())
    assert any("delta changed nothing" in note for note in other.notes)


def test_a_rule_or_solver_that_gave_way_is_noted():
    mixing = np.random.default_rng(0).standard_normal((60, 60))
    y = np.stack([noisy(seed=seed) @ mixing for seed in range(2)])
    correlated = weyl.denoise(y, noise="correlated")
    assert correlated.rule == "optshrink"
    assert any("optshrink took over from shrink" in note for note in correlated.notes)
    crowded = weyl.denoise(np.stack([noisy(400, 300)] * 2), rank=290, solver="lanczos")
    assert crowded.solver == "gram"
    assert any("took over from lanczos in 2 of 2" in note for note in crowded.notes)
