#include "laws/canonical.h"
#include "support/allocations.h"
#include "support/results.h"

static weyl_matrix centred(weyl_matrix a) {
    return sum(a, affine(repeated_row(column_means(a), a.rows), -1, 0));
}

static weyl_matrix basis_of(weyl_matrix a) {
    return reference_svd(centred(a)).u;
}

static weyl_matrix mixed(int64_t rows, int64_t cols, double condition) {
    const weyl_matrix mixing =
        with_spectrum((shape){cols, cols, cols}, geometric(1, 1 / condition, cols));
    return affine(product(noise(GAUSSIAN, rows, cols), mixing), 1, 2);
}

static weyl_matrix any_layout(weyl_matrix a, weyl_type type) {
    return stored_as(a, type, one_of(LAYOUTS));
}

static weyl_run any_run(void) {
    return (weyl_run){.threads = (int)whole_number(1, 3), .kernels = one_of(KERNEL_SETS)};
}

static double whiteness_error(weyl_matrix z) {
    return orthonormality_error(affine(z, 1 / sqrt((double)z.rows - 1), 0));
}

TEST(whitening_is_white_and_can_be_undone) {
    for (int draw = 0; draw < 60; draw++, release_all()) {
        const int64_t cols = whole_number(1, 40);
        const int64_t rows = whole_number(2 * cols + 5, 300);
        const weyl_type type = one_of(TYPES);
        const bool ill = type == WEYL_FLOAT64 && draw % 2;
        const double tolerance = type == WEYL_FLOAT32 ? 1e-4 : ill ? 1e-7 : 1e-10;
        const weyl_matrix x = any_layout(mixed(rows, cols, ill ? 1e6 : 5), type);
        const weyl_matrix z = blank(rows, cols, type, one_of(LAYOUTS));
        const weyl_matrix back = blank(rows, cols, type, one_of(LAYOUTS));
        weyl_whiten_options options = weyl_whiten_defaults();
        options.method = one_of(WEYL_METHOD_PCA_COR + 1);
        options.run = any_run();
        describe_case("draw %d", draw);
        weyl_whiten_result result;
        assert_same(weyl_whiten(&x, &options, &result, NULL), WEYL_OK);
        assert_same(weyl_whiten_transform(&result, &x, &z, &options.run, NULL), WEYL_OK);
        assert_same(weyl_whiten_inverse(&result, &z, &back, &options.run, NULL), WEYL_OK);
        weyl_whiten_free(&result);
        assert_at_most(whiteness_error(z), tolerance);
        assert_near(back, x, tolerance);
    }
}

TEST(correlations_are_the_cosines_between_the_spans) {
    for (int draw = 0; draw < 40; draw++, release_all()) {
        const int64_t rows = whole_number(80, 200);
        const weyl_matrix x =
            any_layout(mixed(rows, whole_number(1, 30), draw % 2 ? 1e5 : 5), WEYL_FLOAT64);
        const weyl_matrix y = any_layout(mixed(rows, whole_number(1, 30), 5), one_of(TYPES));
        const double *cosines = reference_svd(product(weyl_transposed(basis_of(x)), basis_of(y))).s;
        weyl_cca_options options = weyl_cca_defaults();
        options.run = any_run();
        describe_case("draw %d", draw);
        weyl_cca_result result;
        assert_same(weyl_cca(&x, &y, &options, &result, NULL), WEYL_OK);
        assert_same(result.components, weyl_min(x.cols, y.cols));
        for (int64_t k = 0; k < result.components; k++)
            assert_close(result.correlations[k], cosines[k], 1e-8);
        const weyl_matrix scores = blank(rows, result.components, WEYL_FLOAT64, one_of(LAYOUTS));
        assert_same(weyl_cca_scores(&result, WEYL_SIDE_X, &x, NULL, &scores, NULL, NULL), WEYL_OK);
        weyl_cca_free(&result);
        assert_at_most(whiteness_error(scores), 1e-8);
    }
}

/// Few distinct values give constant columns, copies and empty folds.
static weyl_matrix coarse(int64_t rows, int64_t cols) {
    const weyl_matrix a = zeros(rows, cols);
    const double density = uniform(0.05, 0.6);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            weyl_set(&a, i, j, uniform(0, 1) < density);
    return any_layout(a, one_of(TYPES));
}

TEST(degenerate_tables_get_an_answer_or_a_refusal) {
    for (int draw = 0; draw < 300; draw++, release_all()) {
        const int64_t rows = whole_number(4, 20);
        const weyl_matrix x = coarse(rows, whole_number(1, draw % 4 ? 4 : 20));
        const weyl_matrix y = coarse(rows, whole_number(1, draw % 3 ? 4 : 20));
        const weyl_cca_options options = {.ridge = draw % 5 ? WEYL_RIDGE_IF_NEEDED : 0.2,
                                          .permutations = 3,
                                          .folds = 2 * whole_number(0, 2),
                                          .bootstrap = 3,
                                          .center = one_of(2),
                                          .confounds =
                                              one_of(2) ? coarse(rows, 2) : (weyl_matrix){0},
                                          .run = {.threads = 1}};
        describe_case("draw %d", draw);
        weyl_cca_result pairs;
        weyl_status status = weyl_cca(&x, &y, &options, &pairs, NULL);
        assert_same(status, status == WEYL_OK ? WEYL_OK : WEYL_ERR_DATA);
        for (int64_t k = 0; k < pairs.components; k++) {
            assert_within(pairs.correlations[k], 0, 1);
            assert_within(pairs.stability[k], 0, 1);
            assert_within(pairs.permutation_p_values[0], 0.25, 1);
            assert_within(
                pairs.p_values ? pairs.p_values[k] + pairs.pillai_p_value + pairs.roy_p_value : 0,
                0, 3);
        }
        weyl_cca_free(&pairs);

        const weyl_whiten_options how = {.method = one_of(WEYL_METHOD_PCA_COR + 1),
                                         .ridge = draw % 2 ? WEYL_RIDGE_AUTO : 0,
                                         .center = options.center};
        weyl_whiten_result white;
        status = weyl_whiten(&x, &how, &white, NULL);
        assert_same(status, status == WEYL_OK ? WEYL_OK : WEYL_ERR_DATA);
        if (status == WEYL_OK) // Whitening and undoing it is a projection of that rank.
            assert_near(product(white.matrix, product(white.inverse, white.matrix)), white.matrix,
                        1e-4);
        weyl_whiten_free(&white);
    }
}

TEST(fitting_makes_no_copy) {
    const weyl_matrix x = affine(noise(UNIFORM, 40000, 40), 1, 1000);
    const weyl_matrix y = noise(UNIFORM, 40000, 40);
    const weyl_run run = {.threads = 2};
    weyl_whiten_result white;
    weyl_cca_result pairs;
    reset_peak_bytes();
    assert_same(weyl_whiten(&x, &(weyl_whiten_options){.center = true, .run = run}, &white, NULL),
                WEYL_OK);
    assert_same(weyl_cca(&x, &y, &(weyl_cca_options){.center = true, .run = run}, &pairs, NULL),
                WEYL_OK);
    assert_at_most((double)peak_bytes(), 40000.0 * 40 * sizeof(double) / 5);
    weyl_whiten_free(&white);
    weyl_cca_free(&pairs);
}

static bool cancel(void *context, const char *stage, double fraction) {
    (void)context;
    (void)stage;
    (void)fraction;
    return false;
}

TEST(endless_resampling_can_be_cancelled) {
    const weyl_matrix x = mixed(200, 20, 3);
    const weyl_matrix y = mixed(200, 20, 3);
    for (int bootstrap = 0; bootstrap < 2; bootstrap++) {
        weyl_cca_options options = weyl_cca_defaults();
        *(bootstrap ? &options.bootstrap : &options.permutations) = 100000;
        options.run.progress = cancel;
        weyl_cca_result result;
        assert_same(weyl_cca(&x, &y, &options, &result, NULL), WEYL_ERR_CANCELLED);
    }
}

TEST(the_tail_of_f_matches_its_closed_form) {
    for (int df2 = 1; df2 < 1000; df2 *= 3) // With two degrees of freedom above.
        assert_relative(weyl_f_tail(40, 2, df2), pow(1 + 80.0 / df2, -df2 / 2.0), 1e-11);
    assert_same(weyl_f_tail(INFINITY, 3, 5), 0);
}

RUN_TESTS(CASE(whitening_is_white_and_can_be_undone),
          CASE(correlations_are_the_cosines_between_the_spans),
          CASE(degenerate_tables_get_an_answer_or_a_refusal), CASE(fitting_makes_no_copy),
          CASE(endless_resampling_can_be_cancelled), CASE(the_tail_of_f_matches_its_closed_form))
