// The rules and the noise estimate on matrices with chosen singular values, and the options
// `sigma`, `rank` and `center`.
#include "support/results.h"

// 100 x 50, with one singular value `top` over others that unit noise could have made.
static weyl_matrix one_spike(double top) {
    double *values = geometric(16, 3, 50);
    values[0] = top;
    return with_spectrum((shape){100, 50, 50}, values);
}

static weyl_denoise_options told_sigma(weyl_rule rule, weyl_solver solver, double sigma) {
    weyl_denoise_options options = with_solver(solver);
    options.rule = rule;
    options.sigma = sigma;
    options.delta = 0.05;
    return options;
}

TEST(each_rule_gives_its_reference_value) {
    const double weights[RULES] = {[WEYL_RULE_SHRINK] = 18.138357,
                                   [WEYL_RULE_SVT] = 0,
                                   [WEYL_RULE_HARD] = 25,
                                   [WEYL_RULE_SOFT] = 7.928932,
                                   [WEYL_RULE_OPERATOR] = 20.569179,
                                   [WEYL_RULE_NUCLEAR] = 14.856508};
    const double sigma = 3;
    const weyl_matrix tall = affine(one_spike(25), sigma, 0);
    for (unsigned run = 0; run < 2 * RULES * SOLVERS; run++) {
        const weyl_rule rule = run / 2 % RULES;
        describe_case("run %u, rule %s", run, weyl_rule_names()[rule]);
        const weyl_denoise_result *found = denoise(run % 2 ? weyl_transposed(tall) : tall,
                                                   told_sigma(rule, run / 2 / RULES, sigma));
        assert_close(found->sigma, sigma, 0);
        assert_same(found->rank, weights[rule] > 0);
        if (found->rank == 0)
            continue;
        assert_close(found->observed[0] / sigma, 25, 1e-6);
        assert_close(found->s[0] / sigma, weights[rule], 1e-6);
        assert_close(found->left_cosines[0], run % 2 ? 0.939054 : 0.896481, 1e-6);
        assert_close(found->right_cosines[0], run % 2 ? 0.896481 : 0.939054, 1e-6);
        if (rule == WEYL_RULE_SHRINK)
            assert_close(found->expected_mse * 5000 / (sigma * sigma), 135.2295, 1e-4);
    }
}

TEST(each_threshold_divides_kept_from_dropped) {
    const struct {
        weyl_rule rule;
        double threshold;
    } cases[] = {{WEYL_RULE_SVT, 2 * 59.667749},
                 {WEYL_RULE_HARD, 19.785991},
                 {WEYL_RULE_SHRINK, 17.630119},
                 {WEYL_RULE_SOFT, 17.630119},
                 {WEYL_RULE_OPERATOR, 17.630119}};
    for (unsigned i = 0; i < COUNT(cases) * SOLVERS; i++) {
        describe_case("run %u", i);
        const weyl_solver solver = i % SOLVERS;
        const weyl_denoise_options options = told_sigma(cases[i / SOLVERS].rule, solver, 1);
        const double threshold = cases[i / SOLVERS].threshold;
        const bool whole_spectrum = solver == WEYL_SOLVER_EXACT || solver == WEYL_SOLVER_GRAM;
        const double above = threshold * (whole_spectrum ? 1.00001 : 1.021);
        const weyl_denoise_result *kept = denoise(one_spike(above), options);
        assert_same(kept->rank, 1);
        assert_close(kept->threshold, threshold, 1e-5);
        assert_same(denoise(one_spike(0.99999 * threshold), options)->rank, 0);
    }
}

TEST(the_noise_estimate_gives_its_reference_value) {
    const weyl_matrix y = with_spectrum((shape){12, 6, 6}, (double[]){40, 15, 4.5, 3.5, 2.5, 1.5});
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        describe_case("solver %s", weyl_solver_names()[solver]);
        const weyl_denoise_result *found = denoise(y, with_solver(solver));
        assert_same(found->rank, 2);
        assert_same(found->fit, WEYL_FIT_GOOD);
        assert_close(found->sigma, 1.015228, 1e-6);
        assert_close(found->s[0], 39.533772, 1e-6);
        assert_close(found->s[1], 13.713686, 1e-6);
    }
}

TEST(a_given_rank_with_the_hard_rule_is_the_truncated_svd) {
    const weyl_matrix y = noisy(clear_signal((shape){90, 61, 4}), 1);
    const factors svd = reference_svd(y);
    const int64_t ranks[] = {0, 2, 4, 9, 60, 61};
    for (unsigned run = 0; run < COUNT(ranks) * SOLVERS; run++) {
        describe_case("run %u", run);
        weyl_denoise_options options = with_solver(run % SOLVERS);
        options.rule = WEYL_RULE_HARD;
        options.rank = ranks[run / SOLVERS];
        const weyl_denoise_result *found = denoise(y, options);
        assert_same(found->rank, options.rank);
        const weyl_matrix truncated = compose(weyl_block_of(svd.u, 0, 0, y.rows, options.rank),
                                              svd.s, weyl_rows_of(svd.vt, 0, options.rank));
        assert_near(estimate_of(found), truncated, 1e-6);
    }
}

TEST(a_given_rank_limits_what_is_shrunk) {
    const weyl_matrix y = noisy(clear_signal((shape){200, 120, 4}), 1);
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        describe_case("solver %s", weyl_solver_names()[solver]);
        weyl_denoise_options options = with_solver(solver);
        const weyl_denoise_result *unknown = denoise(y, options);
        options.rank = 4;
        assert_agree(denoise(y, options), unknown);
        options.rank = 2;
        assert_same(denoise(y, options)->rank, 2);
        options.rank = 30;
        options.sigma = 1;
        const weyl_denoise_result *generous = denoise(y, options);
        assert_same(generous->rank, 30);
        assert_close(generous->s[5], 0, 0); // It lies inside the noise.
    }
}

TEST(a_given_rank_counts_constant_lines) {
    const weyl_matrix y =
        side_by_side(noisy(clear_signal((shape){200, 80, 3}), 1), affine(zeros(200, 1), 0, 5));
    weyl_denoise_options options = weyl_denoise_defaults();
    for (options.rank = 0; options.rank <= 4; options.rank++)
        assert_same(denoise(y, options)->rank, options.rank);
}

TEST(blocks_far_above_a_given_sigma_are_kept) {
    const weyl_matrix y = zeros(100, 100);
    for (int64_t corner = 0; corner < 100; corner += 50)
        copy_into(weyl_block_of(y, corner, corner, 50, 50), affine(zeros(50, 50), 0, 1));
    const weyl_denoise_result *found =
        denoise(y, told_sigma(WEYL_RULE_HARD, WEYL_SOLVER_AUTO, 0.5));
    assert_near(estimate_of(found), y, 1e-12);
}

TEST(sigma_zero_keeps_the_data) {
    const weyl_matrix y = noise(GAUSSIAN, 30, 17);
    for (unsigned run = 0; run < RULES * SOLVERS; run++) {
        describe_case("run %u", run);
        assert_near(estimate_of(denoise(y, told_sigma(run % RULES, run / RULES, 0))), y, 1e-10);
    }
}

static weyl_denoise_options centred(weyl_solver solver) {
    weyl_denoise_options options = with_solver(solver);
    options.center = true;
    return options;
}

TEST(centring_removes_column_means_of_any_size) {
    const shape sizes[] = {{300, 80, 3}, {40, 250, 3}};
    const double spreads[] = {5, 1e8};
    for (unsigned run = 0; run < 4 * SOLVERS; run++, release_all()) {
        describe_case("run %u", run);
        const shape size = sizes[run % 2];
        const weyl_matrix means = affine(noise(GAUSSIAN, 1, size.cols), spreads[run / 2 % 2], 0);
        const weyl_matrix signal = sum(clear_signal(size), repeated_row(means, size.rows));
        const weyl_matrix y = noisy(signal, 1);
        const weyl_denoise_result *found = denoise(y, centred(run / 4));
        assert_same(found->rank, size.rank);
        assert_same(found->fit, WEYL_FIT_GOOD);
        assert_close(found->sigma, 1, 0.03);
        assert_near(weyl_doubles(found->mean, 1, size.cols), column_means(y), 1e-13);
        assert_at_most(distance(estimate_of(found), signal),
                       error_limit((shape){size.rows, size.cols, size.rank + 1}));
    }
    assert_null(denoise(noise(GAUSSIAN, 20, 20), weyl_denoise_defaults())->mean);
}

// Rows spanning the complement of the constant vector (Helmert's contrasts).
static weyl_matrix contrasts(int64_t count) {
    const weyl_matrix out = zeros(count - 1, count);
    for (int64_t i = 1; i < count; i++)
        for (int64_t j = 0; j <= i; j++)
            weyl_set(&out, i - 1, j, (double)(j < i ? 1 : -i) / sqrt((double)(i * (i + 1))));
    return out;
}

TEST(centring_costs_exactly_one_row) {
    const shape sizes[] = {{60, 25, 3}, {25, 25, 2}, {14, 70, 2}};
    for (unsigned run = 0; run < COUNT(sizes) * SOLVERS; run++) {
        describe_case("run %u", run);
        const weyl_matrix y = affine(noisy(clear_signal(sizes[run / SOLVERS]), 1), 1, 7);
        const weyl_matrix basis = contrasts(y.rows);
        const weyl_denoise_result *found = denoise(y, centred(run % SOLVERS));
        const weyl_denoise_result *reduced = denoise(product(basis, y), weyl_denoise_defaults());
        assert_same(found->rank, reduced->rank);
        assert_relative(found->sigma, reduced->sigma, 1e-6);
        assert_relative(found->threshold, reduced->threshold, 1e-6);
        assert_near(product(basis, estimate_of(found)), estimate_of(reduced), 1e-6);
    }
}

TEST(names_follow_their_enumerations) {
    assert_string_equal(weyl_rule_names()[WEYL_RULE_SHRINK], "shrink");
    assert_string_equal(weyl_rule_names()[WEYL_RULE_SVT], "svt");
    assert_string_equal(weyl_rule_names()[WEYL_RULE_NUCLEAR], "nuclear");
    assert_string_equal(weyl_noise_names()[WEYL_NOISE_WHITE], "white");
    assert_string_equal(weyl_solver_names()[WEYL_SOLVER_LANCZOS], "lanczos");
    assert_string_equal(weyl_fit_names()[WEYL_FIT_POOR], "poor");
    assert_string_equal(weyl_rule_names()[WEYL_RULE_OPTSHRINK], "optshrink");
    assert_string_equal(weyl_noise_names()[WEYL_NOISE_CORRELATED], "correlated");
    assert_null(weyl_rule_names()[WEYL_RULE_OPTSHRINK + 1]);
    assert_null(weyl_solver_names()[SOLVERS]);
}

RUN_TESTS(CASE(each_rule_gives_its_reference_value), CASE(each_threshold_divides_kept_from_dropped),
          CASE(the_noise_estimate_gives_its_reference_value),
          CASE(a_given_rank_with_the_hard_rule_is_the_truncated_svd),
          CASE(a_given_rank_limits_what_is_shrunk), CASE(a_given_rank_counts_constant_lines),
          CASE(blocks_far_above_a_given_sigma_are_kept), CASE(sigma_zero_keeps_the_data),
          CASE(centring_removes_column_means_of_any_size), CASE(centring_costs_exactly_one_row),
          CASE(names_follow_their_enumerations))
