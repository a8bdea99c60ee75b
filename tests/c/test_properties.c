// Symmetries of the problem, on random shapes, options and layouts.
#include "support/results.h"

enum { DRAWS = 60 };

typedef struct {
    weyl_matrix y;
    weyl_denoise_options options;
    const weyl_denoise_result *result;
    weyl_matrix estimate;
} sample;

static sample draw_sample(unsigned draw, bool may_center) {
    shape size = {whole_number(9, 140), whole_number(9, 140), 0};
    size.rank = whole_number(0, weyl_min(size.rows, size.cols) / 4);
    sample s = {.options = with_solver(draw % SOLVERS)};
    s.y = stored_as(noisy(planted(size, uniform(2, 50), 1.5), 1), one_of(TYPES), one_of(LAYOUTS));
    s.options.rule = one_of(RULES);
    s.options.center = may_center && one_of(2);
    s.options.sigma = one_of(4) ? WEYL_UNKNOWN : 1;
    describe_case("draw %u, %" PRId64 " x %" PRId64, draw, size.rows, size.cols);
    s.result = denoise(s.y, s.options);
    s.estimate = estimate_of(s.result);
    return s;
}

// Asserts that `y`, made from the sample's data, gives `expected` and `factor` times its sigma.
static void assert_maps_to(sample s, weyl_matrix y, weyl_matrix expected, double factor) {
    if (s.options.sigma > 0)
        s.options.sigma *= factor;
    const weyl_denoise_result *found = denoise(stored_as(y, s.y.type, C_ORDER), s.options);
    assert_same(found->rank, s.result->rank);
    assert_relative(found->sigma, factor * s.result->sigma, 10 * accuracy_of(s.y.type));
    assert_relative(found->threshold, factor * s.result->threshold, 10 * accuracy_of(s.y.type));
    assert_near(estimate_of(found), expected, 2 * accuracy_of(s.y.type));
}

TEST(scaling_the_data_scales_the_result) {
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const sample s = draw_sample(draw, true);
        const double reach = s.y.type == WEYL_FLOAT32 ? 30 : 290;
        const double factor = copysign(pow(10, uniform(-reach, reach)), uniform(-1, 1));
        assert_maps_to(s, affine(s.y, factor, 0), affine(s.estimate, factor, 0), fabs(factor));
    }
}

TEST(transposing_the_data_transposes_the_estimate) {
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const sample s = draw_sample(draw, false);
        assert_maps_to(s, weyl_transposed(s.y), weyl_transposed(s.estimate), 1);
    }
}

static weyl_matrix shuffled(weyl_matrix a, const int64_t *rows, const int64_t *cols) {
    return columns_at(weyl_transposed(columns_at(weyl_transposed(a), rows)), cols);
}

TEST(the_order_of_rows_and_columns_does_not_matter) {
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const sample s = draw_sample(draw, true);
        const int64_t *rows = permutation(s.y.rows);
        const int64_t *cols = permutation(s.y.cols);
        assert_maps_to(s, shuffled(s.y, rows, cols), shuffled(s.estimate, rows, cols), 1);
    }
}

TEST(rotating_the_rows_rotates_the_estimate) {
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const sample s = draw_sample(draw, true);
        const weyl_matrix rotation = orthonormal(s.y.cols, s.y.cols);
        assert_maps_to(s, product(s.y, rotation), product(s.estimate, rotation), 1);
    }
}

TEST(observed_values_are_the_leading_singular_values_and_are_never_stretched) {
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const sample s = draw_sample(draw, false);
        const double *values = reference_svd(s.y).s;
        for (int64_t k = 0; k < s.result->rank; k++) {
            assert_relative(s.result->observed[k], values[k], accuracy_of(s.y.type));
            assert_within(s.result->observed[k], fmax(s.result->s[k], s.result->threshold),
                          INFINITY);
        }
    }
}

RUN_TESTS(CASE(scaling_the_data_scales_the_result),
          CASE(transposing_the_data_transposes_the_estimate),
          CASE(the_order_of_rows_and_columns_does_not_matter),
          CASE(rotating_the_rows_rotates_the_estimate),
          CASE(observed_values_are_the_leading_singular_values_and_are_never_stretched))
