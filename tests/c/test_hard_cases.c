// Inputs on which the usual SVD recipe goes wrong. Every solver must get each one right.
#include "support/results.h"

static const shape usual = {300, 200, 5};

typedef struct {
    weyl_matrix y, signal;
    int64_t rank;
    double sigma, sigma_tolerance;
    double limit; ///< On the error, in units of sigma.
    bool any_fit;
} problem;

static problem in_unit_noise(weyl_matrix signal, int64_t rank) {
    return (problem){.y = noisy(signal, 1),
                     .signal = signal,
                     .rank = rank,
                     .sigma = 1,
                     .sigma_tolerance = 0.05,
                     .limit = error_limit((shape){signal.rows, signal.cols, rank})};
}

static problem rescaled(problem p, double factor, weyl_type type) {
    p.y = stored_as(affine(p.y, factor, 0), type, C_ORDER);
    p.signal = affine(p.signal, factor, 0);
    p.sigma *= factor;
    return p;
}

static void assert_recovered(problem p) {
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        describe_case("%" PRId64 " x %" PRId64 ", sigma %g, type %u, solver %s", p.y.rows, p.y.cols,
                      p.sigma, p.y.type, weyl_solver_names()[solver]);
        const weyl_denoise_result *found = denoise(p.y, with_solver(solver));
        assert_same(found->rank, p.rank);
        assert_relative(found->sigma, p.sigma, p.sigma_tolerance);
        assert_at_most(distance(estimate_of(found), p.signal), p.sigma * p.limit);
        assert_same(p.any_fit || found->fit == WEYL_FIT_GOOD, true);
    }
}

static void assert_recovered_both_ways(problem p) {
    assert_recovered(rescaled(p, uniform(0.5, 2), WEYL_FLOAT64));
    p.y = weyl_transposed(p.y);
    p.signal = weyl_transposed(p.signal);
    assert_recovered(rescaled(p, uniform(0.5, 2), WEYL_FLOAT64));
}

TEST(extreme_scales) {
    const problem p = in_unit_noise(clear_signal(usual), 5);
    assert_recovered(rescaled(p, 1e200, WEYL_FLOAT64));
    assert_recovered(rescaled(p, 1e-200, WEYL_FLOAT64));
    assert_recovered(rescaled(p, 1e25, WEYL_FLOAT32));
    assert_recovered(rescaled(p, 1e-25, WEYL_FLOAT32));
}

TEST(a_signal_far_above_the_noise) {
    assert_recovered_both_ways(in_unit_noise(planted(usual, 1e9, 2), 5));
    assert_recovered(rescaled(in_unit_noise(planted(usual, 1e4, 2), 5), 1, WEYL_FLOAT32));
}

TEST(a_huge_mean_is_one_more_component) {
    assert_recovered_both_ways(in_unit_noise(affine(clear_signal(usual), 1, 1e8), 6));
}

TEST(a_tall_float32_matrix_with_a_large_mean) {
    const weyl_matrix signal = affine(clear_signal((shape){200000, 50, 3}), 1, 20);
    problem p = in_unit_noise(signal, 4);
    p.y = stored_as(p.y, WEYL_FLOAT32, C_ORDER);
    p.sigma_tolerance = 0.002;
    assert_recovered(p);
}

// (I - basis basis') a.
static weyl_matrix project_out(weyl_matrix basis, weyl_matrix a) {
    return sum(a, product(basis, affine(product(weyl_transposed(basis), a), -1, 0)));
}

TEST(forty_equal_singular_values) {
    const shape size = {600, 400, 40};
    const weyl_matrix u = orthonormal(size.rows, size.rank);
    const weyl_matrix v = orthonormal(size.cols, size.rank);
    const weyl_matrix rest = weyl_transposed(project_out(v, noise(GAUSSIAN, size.cols, size.rows)));
    problem p = in_unit_noise(affine(product(u, weyl_transposed(v)), 5 * edge_of(size), 0), 40);
    p.y = sum(p.signal, project_out(u, rest));
    p.sigma_tolerance = 0.1;
    assert_recovered(p);
}

TEST(no_noise) {
    const weyl_matrix signal = clear_signal(usual);
    const double spread = norm(signal) / sqrt(300.0 * 200);
    for (unsigned run = 0; run < SOLVERS * TYPES; run++) {
        describe_case("run %u", run);
        const double rounding = run % TYPES == WEYL_FLOAT32 ? 1e-5 : 1e-12;
        const weyl_matrix y = stored_as(signal, run % TYPES, C_ORDER);
        const weyl_denoise_result *found = denoise(y, with_solver(run / TYPES));
        assert_same(found->rank, 5);
        assert_near(estimate_of(found), signal, rounding);
        assert_at_most(found->sigma, rounding * spread);
    }
}

TEST(all_zeros_or_one_constant) {
    for (unsigned run = 0; run < 2 * SOLVERS * TYPES; run++) {
        describe_case("run %u", run);
        const double constant = run % 2 ? -2.5 : 0;
        const weyl_matrix y =
            affine(zeros(whole_number(20, 59), whole_number(20, 59)), 0, constant);
        const weyl_type type = run / 2 % TYPES;
        const weyl_denoise_result *found =
            denoise(stored_as(y, type, C_ORDER), with_solver(run / 2 / TYPES));
        assert_same(found->rank, run % 2);
        assert_close(found->sigma, 0, 0);
        assert_near(estimate_of(found), y, 32 * weyl_epsilon(type));
    }
}

TEST(pure_noise) {
    assert_recovered_both_ways(in_unit_noise(zeros(300, 200), 0));
    assert_recovered(in_unit_noise(zeros(200, 200), 0));
}

TEST(half_of_full_rank) {
    assert_recovered_both_ways(in_unit_noise(clear_signal((shape){300, 200, 100}), 100));
}

// Shuffles `y_extra` in among the columns of the data, and `signal_extra` among the truth's.
static problem widened(problem p, weyl_matrix y_extra, weyl_matrix signal_extra) {
    const int64_t *order = permutation(p.y.cols + y_extra.cols);
    p.y = columns_at(side_by_side(p.y, y_extra), order);
    p.signal = columns_at(side_by_side(p.signal, signal_extra), order);
    return p;
}

static problem with_constant_columns(double spread) {
    const int64_t live = whole_number(80, 130);
    const weyl_matrix dead = repeated_row(affine(noise(GAUSSIAN, 1, 200 - live), spread, 0), 300);
    problem p = widened(in_unit_noise(clear_signal((shape){300, live, 5}), 5), dead, dead);
    p.rank += spread > 0;
    p.limit = error_limit((shape){300, live, p.rank});
    p.any_fit = true;
    return p;
}

TEST(zero_lines) {
    assert_recovered_both_ways(with_constant_columns(0));
}

TEST(constant_lines) {
    assert_recovered_both_ways(with_constant_columns(10));
}

TEST(duplicated_lines) {
    problem p = in_unit_noise(clear_signal((shape){300, 100, 5}), 5);
    p.limit *= sqrt(2);
    assert_recovered_both_ways(widened(p, p.y, p.signal));
}

static weyl_matrix rounded(weyl_matrix a) {
    const weyl_matrix out = zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            weyl_set(&out, i, j, round(weyl_get(&a, i, j)));
    return out;
}

TEST(integers) {
    const double steps[] = {4, 400};
    for (unsigned i = 0; i < COUNT(steps); i++) {
        const weyl_matrix signal = affine(clear_signal(usual), 1, 32);
        problem p = rescaled(in_unit_noise(signal, 6), steps[i], WEYL_FLOAT64);
        p.y = rounded(p.y);
        p.sigma = sqrt(steps[i] * steps[i] + 1.0 / 12);
        assert_recovered(p);
    }
}

TEST(rounding_as_the_only_noise) {
    problem p = in_unit_noise(affine(clear_signal(usual), 20, 0), 5);
    p.y = affine(rounded(affine(p.signal, 1 / sqrt(12), 0)), sqrt(12), 0);
    assert_recovered_both_ways(p);
}

TEST(very_tall_and_very_wide) {
    assert_recovered_both_ways(in_unit_noise(clear_signal((shape){100000, 12, 2}), 2));
}

RUN_TESTS(CASE(extreme_scales), CASE(a_signal_far_above_the_noise),
          CASE(a_huge_mean_is_one_more_component), CASE(a_tall_float32_matrix_with_a_large_mean),
          CASE(forty_equal_singular_values), CASE(no_noise), CASE(all_zeros_or_one_constant),
          CASE(pure_noise), CASE(half_of_full_rank), CASE(zero_lines), CASE(constant_lines),
          CASE(duplicated_lines), CASE(integers), CASE(rounding_as_the_only_noise),
          CASE(very_tall_and_very_wide))
