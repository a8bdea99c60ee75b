// Rank, sigma and error against planted signals, with no options unless a theorem needs them.
#include "support/results.h"

static double squared_distance(weyl_matrix a, weyl_matrix b) {
    return pow(distance(a, b), 2);
}

TEST(rank_and_sigma_are_found_on_every_shape) {
    const shape sizes[] = {{20, 20, 2},    {50, 20, 3},    {21, 67, 4},   {100, 100, 5},
                           {1000, 50, 10}, {101, 1203, 7}, {503, 499, 9}, {1500, 700, 20}};
    for (unsigned i = 0; i < COUNT(sizes); i++, release_all()) {
        describe_case("shape %u", i);
        const double sigma = exp(uniform(-5, 5));
        const weyl_matrix signal = affine(clear_signal(sizes[i]), sigma, 0);
        const weyl_denoise_result *found = denoise(noisy(signal, sigma), weyl_denoise_defaults());
        assert_same(found->rank, sizes[i].rank);
        assert_same(found->fit, WEYL_FIT_GOOD);
        assert_same(found->noise, WEYL_NOISE_WHITE);
        assert_relative(found->sigma, sigma, sizes[i].rows >= 100 ? 0.02 : 0.12);
        assert_at_most(distance(estimate_of(found), signal), sigma * error_limit(sizes[i]));
    }
}

TEST(pure_noise_has_rank_zero_98_times_in_100) {
    const struct {
        int64_t rows, cols;
        unsigned draws;
    } cases[] = {{20, 20, 1000}, {9, 40, 1000}, {64, 64, 500}, {300, 15, 500}};
    for (unsigned i = 0; i < COUNT(cases); i++) {
        describe_case("shape %u", i);
        int false_alarms = 0;
        int doubts = 0;
        for (unsigned draw = 0; draw < cases[i].draws; draw++, release_all()) {
            const weyl_matrix y = noise(GAUSSIAN, cases[i].rows, cases[i].cols);
            const weyl_denoise_result *found = denoise(y, weyl_denoise_defaults());
            false_alarms += found->rank > 0;
            doubts += found->fit == WEYL_FIT_POOR;
        }
        assert_at_most(false_alarms, 0.02 * cases[i].draws);
        assert_at_most(doubts, 0.02 * cases[i].draws);
    }
}

// Among many short rows of signs, some are constant by chance.
TEST(two_valued_noise_has_no_constant_component) {
    const shape sizes[] = {{16, 8, 0}, {9, 200, 0}, {3000, 12, 0}};
    int false_alarms = 0;
    for (unsigned draw = 0; draw < 50 * COUNT(sizes); draw++, release_all()) {
        const weyl_matrix y = noise(RADEMACHER, sizes[draw / 50].rows, sizes[draw / 50].cols);
        false_alarms += denoise(y, weyl_denoise_defaults())->rank > 0;
    }
    assert_at_most(false_alarms, 3);
}

// Optimal shrinkage for unit noise, in the form of Gavish and Donoho (2017).
static weyl_matrix shrunk_by_oracle(weyl_matrix y) {
    const factors svd = reference_svd(y);
    const double scale = sqrt((double)weyl_max(y.rows, y.cols));
    const double beta = (double)svd.u.cols / (scale * scale);
    for (int64_t i = 0; i < svd.u.cols; i++) {
        const double x = svd.s[i] / scale;
        svd.s[i] = x > 1 + sqrt(beta) ? scale * sqrt(pow(x * x - beta - 1, 2) - 4 * beta) / x : 0;
    }
    return compose(svd.u, svd.s, svd.vt);
}

TEST(error_is_within_3_percent_of_shrinkage_told_sigma) {
    const shape sizes[] = {{20, 20, 2}, {60, 35, 4}, {400, 30, 5}, {45, 150, 12}};
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        describe_case("shape %u", i);
        double error = 0;
        double oracle_error = 0;
        for (unsigned draw = 0; draw < 60; draw++, release_all()) {
            const weyl_matrix signal = planted(sizes[i], 10, 1.3);
            const weyl_matrix y = noisy(signal, 1);
            error += squared_distance(estimate_of(denoise(y, weyl_denoise_defaults())), signal);
            oracle_error += squared_distance(shrunk_by_oracle(y), signal);
        }
        assert_at_most(error, 1.03 * oracle_error);
    }
}

TEST(sigma_stays_true_when_half_the_spectrum_is_signal) {
    const shape sizes[] = {{100, 100, 20}, {100, 100, 50}, {1000, 50, 25}};
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        describe_case("shape %u", i);
        enum { DRAWS = 10 };
        double sigma = 0;
        double rank = 0;
        for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
            const weyl_matrix y = noisy(clear_signal(sizes[i]), 1);
            const weyl_denoise_result *found = denoise(y, weyl_denoise_defaults());
            sigma += found->sigma / DRAWS;
            rank += (double)found->rank / DRAWS;
        }
        assert_close(sigma, 1, 0.02);
        assert_close(rank, (double)sizes[i].rank, 0.2);
    }
}

// Rigollet's theorem: if ||E|| <= tau, the squared error is at most 144 sum min(tau^2, d^2).
TEST(svt_keeps_its_error_bound_under_three_laws_of_noise) {
    const shape size = {70, 40, 5};
    weyl_denoise_options options = weyl_denoise_defaults();
    options.rule = WEYL_RULE_SVT;
    options.sigma = 1;
    const double tau = 2 * sqrt(5.0 * (70 + 40)) + 2 * sqrt(2 * log(1 / options.delta));
    for (unsigned draw = 0; draw < 30 * NOISE_LAWS; draw++, release_all()) {
        describe_case("draw %u", draw);
        const double *d = geometric(tau * uniform(1.5, 12), tau * uniform(0.05, 1.5), size.rank);
        const weyl_matrix signal = with_spectrum(size, d);
        const weyl_matrix y = sum(signal, noise(draw % NOISE_LAWS, size.rows, size.cols));
        const weyl_denoise_result *found = denoise(y, options);
        const factors svd = reference_svd(y);
        double bound = 0;
        for (int64_t i = 0; i < size.cols; i++) {
            bound += i < size.rank ? 144 * pow(fmin(tau, d[i]), 2) : 0;
            svd.s[i] = svd.s[i] > 2 * tau ? svd.s[i] : 0;
        }
        const weyl_matrix estimate = estimate_of(found);
        assert_near(estimate, compose(svd.u, svd.s, svd.vt), 1e-6);
        assert_at_most(squared_distance(estimate, signal), bound);
        assert_at_most(squared_distance(estimate, signal), 9 * (double)size.rank * tau * tau);
    }
}

TEST(expected_mse_is_the_mean_error_of_every_rule) {
    const shape size = {240, 80, 3};
    for (weyl_rule rule = 0; rule < RULES; rule++) {
        describe_case("rule %s", weyl_rule_names()[rule]);
        weyl_denoise_options options = weyl_denoise_defaults();
        options.rule = rule;
        double predicted = 0;
        double error = 0;
        for (unsigned draw = 0; draw < 12; draw++, release_all()) {
            const weyl_matrix signal = affine(planted(size, 10, 1.2), 3, 0);
            const weyl_denoise_result *found = denoise(noisy(signal, 3), options);
            predicted += found->expected_mse * (double)(size.rows * size.cols);
            error += squared_distance(estimate_of(found), signal);
        }
        assert_relative(predicted, error, 0.06);
    }
}

TEST(cosines_are_the_mean_overlap_with_the_truth) {
    enum { DRAWS = 20, RANK = 2 };
    const shape sizes[] = {{500, 100, RANK}, {100, 500, RANK}};
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        double bias[2][RANK] = {{0}};
        for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
            const weyl_matrix u = orthonormal(sizes[i].rows, RANK);
            const weyl_matrix v = orthonormal(sizes[i].cols, RANK);
            const weyl_matrix y = noisy(compose(u, (double[]){60, 28}, weyl_transposed(v)), 1);
            const weyl_denoise_result *found = denoise(y, weyl_denoise_defaults());
            const weyl_matrix left = product(weyl_transposed(found->u), u);
            const weyl_matrix right = product(found->vt, v);
            assert_true(found->rank >= RANK);
            for (unsigned k = 0; k < RANK; k++) {
                bias[0][k] += (found->left_cosines[k] - fabs(weyl_get(&left, k, k))) / DRAWS;
                bias[1][k] += (found->right_cosines[k] - fabs(weyl_get(&right, k, k))) / DRAWS;
            }
        }
        assert_at_most(norm(weyl_doubles(&bias[0][0], 2, RANK)), 0.02);
    }
}

RUN_TESTS(CASE(rank_and_sigma_are_found_on_every_shape),
          CASE(pure_noise_has_rank_zero_98_times_in_100),
          CASE(two_valued_noise_has_no_constant_component),
          CASE(error_is_within_3_percent_of_shrinkage_told_sigma),
          CASE(sigma_stays_true_when_half_the_spectrum_is_signal),
          CASE(svt_keeps_its_error_bound_under_three_laws_of_noise),
          CASE(expected_mse_is_the_mean_error_of_every_rule),
          CASE(cosines_are_the_mean_overlap_with_the_truth))
