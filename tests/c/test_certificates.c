// The bounds of a denoised matrix, against planted signals.
#include "bounds/noise.h"
#include "support/results.h"

/// How far the columns of `found` reach outside the span of the orthonormal `truth`.
static double sine_to(weyl_matrix truth, weyl_matrix found) {
    const weyl_matrix inside = product(truth, product(weyl_transposed(truth), found));
    return reference_svd(sum(found, affine(inside, -1, 0))).s[0];
}

/// Whether any bound that was given is false. Comparisons with NaN are.
static bool fails(const weyl_denoise_result *r, weyl_matrix signal, int64_t rank) {
    const weyl_certificate *b = r->bounds;
    const weyl_matrix means = repeated_row(column_means(signal), signal.rows);
    const factors truth = reference_svd(r->mean ? sum(signal, affine(means, -1, 0)) : signal);
    bool failed = b->rank_at_least > rank || distance(estimate_of(r), signal) > b->error;
    for (int64_t i = 0; i < b->components; i++)
        failed |= truth.s[i] < b->signal_low[i] || truth.s[i] > b->signal_high[i];
    if (r->rank == 0)
        return failed;
    const weyl_matrix left = weyl_block_of(truth.u, 0, 0, signal.rows, rank);
    const weyl_matrix right = weyl_transposed(weyl_rows_of(truth.vt, 0, rank));
    return failed || sine_to(left, r->u) > b->left_sin ||
           sine_to(right, weyl_transposed(r->vt)) > b->right_sin;
}

TEST(bounds_hold_for_any_rule_solver_and_type) {
    int angles = 0;
    for (int draw = 0; draw < 150; draw++) {
        const shape size = {whole_number(30, 120), whole_number(20, 70), whole_number(1, 3)};
        weyl_denoise_options options = with_solver(one_of(SOLVERS));
        options.rule = one_of(RULES);
        options.center = one_of(2);
        options.sigma = one_of(2) ? 1 : WEYL_UNKNOWN;
        options.max_rank = one_of(2) ? size.rank : 5;
        const weyl_matrix signal = planted(size, uniform(2, 20), uniform(0.2, 3));
        describe_case("draw %d", draw);
        const weyl_denoise_result *r =
            denoise(stored_as(noisy(signal, 1), one_of(TYPES), one_of(LAYOUTS)), options);
        assert_false(fails(r, signal, size.rank));
        angles += !isnan(r->bounds->right_sin);
        release_all();
    }
    assert_within(angles, 90, 150);
}

TEST(bounds_follow_the_units_and_cover_noise_free_input) {
    const shape size = {90, 50, 3};
    const weyl_matrix signal = clear_signal(size);
    const weyl_matrix y = noisy(signal, 1);
    const weyl_certificate *plain = denoise(y, weyl_denoise_defaults())->bounds;
    const weyl_certificate *huge = denoise(affine(y, 1e200, 0), weyl_denoise_defaults())->bounds;
    assert_relative(huge->error, 1e200 * plain->error, 1e-6);
    assert_relative(huge->noise_norm, 1e200 * plain->noise_norm, 1e-6);
    assert_relative(huge->signal_low[2], 1e200 * plain->signal_low[2], 1e-6);
    assert_relative(huge->right_sin, plain->right_sin, 1e-6);
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        const weyl_denoise_result *r = denoise(signal, with_solver(solver));
        assert_false(fails(r, signal, 3));
        assert_at_most(r->bounds->right_sin, 1e-4);
    }
}

TEST(bounds_cover_lines_that_were_put_back) {
    const weyl_matrix live = planted((shape){120, 60, 2}, 30, 20);
    const weyl_matrix y = noisy(live, 1);
    const weyl_matrix constants = repeated_row(affine(noise(GAUSSIAN, 1, 30), 20, 0), 120);
    const weyl_denoise_result *r =
        denoise(side_by_side(side_by_side(y, y), constants), weyl_denoise_defaults());
    assert_same(r->rank, 3);
    assert_same(r->bounds->components, 3);
    assert_at_most(r->bounds->left_sin, 0.5);
    assert_false(fails(r, side_by_side(side_by_side(live, live), constants), 3));
}

TEST(a_huge_constant_column_leaves_no_false_bound) {
    const weyl_matrix y = noisy(clear_signal((shape){100, 60, 3}), 1);
    const weyl_denoise_result *r =
        denoise(side_by_side(y, affine(zeros(100, 1), 1, 1.7e18)), weyl_denoise_defaults());
    assert_same(r->fit, WEYL_FIT_POOR);
    assert_true(isnan(r->bounds->error) && !r->bounds->proved);
}

TEST(what_cannot_be_promised_is_withheld_with_a_reason) {
    const weyl_matrix y = noisy(clear_signal((shape){100, 60, 3}), 1);
    weyl_denoise_options options = weyl_denoise_defaults();
    options.max_rank = 2;
    const weyl_certificate *b = denoise(y, options)->bounds;
    assert_true(isnan(b->error));
    assert_same(b->rank_at_least, 3);
    assert_mentions(b->withheld, "max_rank");

    options = weyl_denoise_defaults();
    options.sigma = 0.5;
    b = denoise(y, options)->bounds;
    assert_true(isnan(b->noise_norm) && isnan(b->left_sin) && !b->signal_low && !b->proved);
    assert_mentions(b->withheld, "does not fit");

    b = denoise(y, weyl_denoise_defaults())->bounds;
    assert_null(b->withheld);
    assert_mentions(b->assumes, "if the true rank is at most 8");
}

TEST(subgaussian_bounds_allow_noise_that_is_not_white) {
    const shape size = {100, 50, 2};
    const weyl_matrix signal = planted(size, 30, 20);
    const weyl_matrix uneven =
        compose(noise(RADEMACHER, 100, 50), geometric(1, 0.01, 50), orthonormal(50, 50));
    weyl_denoise_options options = weyl_denoise_defaults();
    options.noise = WEYL_NOISE_SUBGAUSSIAN;
    weyl_denoise_result refused;
    weyl_error error;
    assert_same(weyl_denoise(&signal, &options, &refused, &error), WEYL_ERR_ARGUMENT);
    assert_mentions(error.message, "give sigma");
    options.sigma = 1;
    options.delta = 0.05;
    const weyl_denoise_result *r = denoise(sum(signal, uneven), options);
    assert_same(r->fit, WEYL_FIT_GOOD);
    assert_close(r->bounds->noise_norm, 59.667749, 1e-6);
    assert_same(r->bounds->rank_at_least, 2);
    assert_false(fails(r, signal, 2));
}

TEST(limits_on_noise_fail_no_more_often_than_stated) {
    enum { DRAWS = 2000 };
    const double t = sqrt(-2 * log(0.05));
    int norms = 0;
    int tails = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        const double *s = reference_svd(noise(GAUSSIAN, 2, 18)).s;
        norms += s[0] > weyl_cross_block_norm(20, 2, t);
        const weyl_matrix y = noisy(planted((shape){24, 12, 1}, 0.5, 0.5), 1);
        const double top = reference_svd(y).s[0];
        tails += norm(y) * norm(y) - top * top < weyl_least_tail(24, 12, 1, t);
        release_all();
    }
    assert_within(norms, 0.02 * DRAWS, 0.06 * DRAWS); // This one is nearly exact.
    assert_at_most(tails, 0.05 * DRAWS);
}

TEST(the_short_side_does_not_pay_for_components_that_may_be_hidden) {
    enum { DRAWS = 200 };
    int failures = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        const shape size = {1000, 20, 1 + draw % 2};
        const weyl_matrix signal = planted(size, 2.5, draw % 2 ? uniform(0.1, 0.3) : 2.5);
        const weyl_matrix y = noisy(signal, 1);
        weyl_denoise_options options = weyl_denoise_defaults();
        options.rank = 1;
        options.delta = 0.2;
        options.sigma = 1;
        options.max_rank = size.rank;
        const double informed = denoise(y, options)->bounds->right_sin;
        options.max_rank = size.cols;
        const weyl_denoise_result *r = denoise(y, options);
        assert_false(r->bounds->right_sin > 1.05 * informed);
        failures += isnan(r->bounds->right_sin) || fails(r, signal, size.rank);
        release_all();
    }
    assert_at_most(failures, 0.2 * DRAWS);
}

RUN_TESTS(CASE(bounds_hold_for_any_rule_solver_and_type),
          CASE(bounds_follow_the_units_and_cover_noise_free_input),
          CASE(bounds_cover_lines_that_were_put_back),
          CASE(a_huge_constant_column_leaves_no_false_bound),
          CASE(what_cannot_be_promised_is_withheld_with_a_reason),
          CASE(subgaussian_bounds_allow_noise_that_is_not_white),
          CASE(the_short_side_does_not_pay_for_components_that_may_be_hidden),
          CASE(limits_on_noise_fail_no_more_often_than_stated))
