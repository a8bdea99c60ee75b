// A sparse matrix gives the result of the same numbers stored densely.
#include "support/compressed.h"
#include "support/results.h"

static void assert_as_dense(weyl_sparse view, weyl_matrix y, weyl_denoise_options options) {
    weyl_denoise_result *dense = new_result();
    weyl_denoise_result *sparse = new_result();
    assert_same(weyl_denoise(&y, &options, dense, NULL), WEYL_OK);
    assert_same(weyl_denoise_sparse(&view, &options, sparse, NULL), WEYL_OK);
    assert_same(sparse->rank, dense->rank);
    assert_near(estimate_of(sparse), estimate_of(dense), 1e-6);
}

TEST(every_storage_and_solver_gives_the_dense_result) {
    for (int draw = 0; draw < 16; draw++) {
        const shape size = {whole_number(60, 200), whole_number(60, 200), 3};
        const weyl_matrix y = thinned(noisy(planted(size, 12, 8), 1), 0.4);
        const weyl_sparse view = compressed(y, one_of(2));
        weyl_denoise_options options = weyl_denoise_defaults();
        options.noise = WEYL_NOISE_WHITE;
        options.solver = (weyl_solver)(draw % 4);
        options.center = one_of(2);
        assert_as_dense(view, y, options);
        release_all();
    }
}

/// `a` in every `step`-th row and column of a matrix of zeros.
static weyl_matrix spread_out(weyl_matrix a, int64_t step) {
    const weyl_matrix wide = zeros(step * a.rows, step * a.cols);
    copy_into((weyl_matrix){wide.data, WEYL_FLOAT64, a.rows, a.cols, step * wide.cols, step}, a);
    return wide;
}

TEST(empty_lines_change_nothing) {
    for (int draw = 0; draw < 8; draw++, release_all()) {
        const shape size = {whole_number(50, 80), whole_number(50, 80), 2};
        const weyl_matrix y = spread_out(thinned(noisy(planted(size, 12, 8), 1), 0.4), 3);
        const weyl_sparse view = compressed(y, false);
        weyl_denoise_options options = weyl_denoise_defaults();
        options.noise = draw < 4 ? WEYL_NOISE_WHITE : WEYL_NOISE_UNEQUAL;
        options.solver = (weyl_solver)(draw % 4);
        options.center = one_of(2);
        assert_as_dense(view, y, options);
    }
}

TEST(missing_arguments_are_refused) {
    weyl_error error;
    assert_same(weyl_denoise_sparse(NULL, NULL, new_result(), &error), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_sparse(&(weyl_sparse){0}, NULL, NULL, &error), WEYL_ERR_ARGUMENT);
    assert_mentions(error.message, "the result is NULL");
}

RUN_TESTS(CASE(every_storage_and_solver_gives_the_dense_result), CASE(empty_lines_change_nothing),
          CASE(missing_arguments_are_refused))
